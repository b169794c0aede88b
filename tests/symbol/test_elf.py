"""Names and lines against binutils, and files that are damaged or hostile."""

import lzma
import os
import platform
import random
import re
import shutil
import unittest

import harness
import kinds

RESOLVE = harness.BUILD / "tests/symbol/resolve"


def resolve(offsets, *paths):
    """The function and the line at each offset, in each file in turn."""
    done = harness.run(*paths, program=RESOLVE, errors="replace", timeout=60,
                       input="".join(f"{offset:x}\n" for offset in offsets))
    return [tuple(line.rsplit("\t", 1)) for line in done.stdout.split("\n")[:-1]]


class Checks:
    """Needs the prefix of the compiler's and binutils' names."""

    @classmethod
    def setUpClass(cls):
        cls.directory = cls.class_scratch()
        cls.kinds = kinds.Kinds(cls.directory, cls.prefix)
        cls.hot = cls.labels("bfd-pie")["hot_function"]

    @classmethod
    def labels(cls, kind):
        """Where objdump finds each function and stub, as an offset in the file."""
        listing = cls.kinds.tool("objdump", "-d", "-F", kind)
        return {name: int(offset, 16) for name, offset
                in re.findall(r"^\w+ <(.*)> \(File Offset: (\w+)\):", listing, re.M)}

    def name_at(self, path, offset):
        return resolve([offset], self.directory / path)[0][0]

    def test_stubs_agree_with_objdump(self):
        x86 = not self.prefix and platform.machine() == "x86_64"
        variants = {"lazy": [], "now": ["-Wl,-z,now"], "fixed": ["-no-pie"],
                    "guarded": ["-Wl,-z,ibtplt" if x86 else "-Wl,-z,pac-plt"]}
        if self.kinds.has_lld:
            variants["lld"] = ["-B.", "-fuse-ld=lld"]
        for name, flags in variants.items():
            with self.subTest(name):
                self.kinds.link_to_library(name, "bfd", *flags)
                stubs = {stub: offset for stub, offset in self.labels(name).items()
                         if stub.endswith("@plt")}
                self.assertIn("cold_function@plt", stubs)
                for within in 0, 4:
                    found = resolve([offset + within for offset in stubs.values()],
                                    self.directory / name)
                    self.assertEqual([symbol for symbol, _ in found], list(stubs))

    def test_padding_does_not_take_a_neighbours_name(self):
        self.assertEqual(self.name_at("bfd-pie", self.hot), "hot_function")
        self.assertEqual(self.name_at("bfd-pie", self.hot + 60), hex(self.hot + 60))

    def test_a_symbol_without_a_size_reaches_to_the_next(self):
        (self.directory / "labels.s").write_text("""
            .text
            .globl typed
            .type typed, %function
            typed: .fill 16
            bare: nop; .balign 16; .word 0; .balign 16; nop; .balign 16
            .type sized, %function
            sized: .fill 8
            inner: .fill 8
            .size sized, 16
            .fill 16
            last: .fill 16
            .section other, "ax"
            .fill 16
            """)
        self.kinds.tool("gcc", "-shared", "-nostdlib", "-o", "labels", "labels.s")
        self.kinds.tool("objcopy", "--strip-all", "labels", "labels-stripped")
        start = self.labels("labels")["typed"]
        offsets = range(start + 12, start + 128, 16)
        names = [name for name, _ in resolve(offsets, self.directory / "labels")]
        self.assertEqual(names, ["typed", "bare", "bare", "bare", "sized", hex(offsets[5]),
                                 "last", hex(offsets[7])])
        self.assertEqual(self.name_at("labels-stripped", offsets[1]), hex(offsets[1]))

    @harness.needs_library("DW", "libdw")
    def test_source_lines_agree_with_addr2line(self):
        offsets = range(self.hot, self.hot + 8, 4)
        expected = self.kinds.tool("addr2line", "-s", "-e", "bfd-pie", *map(hex, offsets))
        self.kinds.tool("objcopy", "--compress-debug-sections", "bfd-pie", "compressed")
        self.kinds.tool("objcopy", "-R", ".debug_aranges", "bfd-pie", "unindexed")
        self.kinds.tool("objcopy", "-g", "--add-gnu-debuglink=debuglink.debug", "bfd-pie", "apart")
        for kind in "bfd-pie", "debuglink", "compressed", "unindexed", "apart":
            with self.subTest(kind):
                self.assertEqual([line for _, line in resolve(offsets, self.directory / kind)],
                                 re.findall(r"split_functions.c:\d+", expected))

    def test_a_debug_file_of_another_build_is_ignored(self):
        scratch = self.scratch()
        for kind in "debuglink", "checksum":
            shutil.copy(self.directory / kind, scratch)
            shutil.copy(self.directory / "cxx", scratch / f"{kind}.debug")
            self.assertEqual(self.name_at(scratch / kind, self.hot), hex(self.hot))

    def test_a_fifo_is_not_waited_for(self):
        scratch = self.scratch()
        os.mkfifo(scratch / "debuglink.debug")
        shutil.copy(self.directory / "debuglink", scratch)
        self.assertEqual(self.name_at(scratch / "debuglink.debug", 1), "0x1")
        self.assertEqual(self.name_at(scratch / "debuglink", self.hot), hex(self.hot))

    def test_packed_symbols_that_are_damaged(self):
        for packed in b"", b"not xz", lzma.compress(bytes(100000))[:-9], lzma.compress(b"not ELF"):
            self.kinds.pack("broken", packed)
            self.assertEqual(self.name_at("broken", self.hot), hex(self.hot))

    def test_damaged_files_are_survived(self):
        scratch, chance = self.scratch(), random.Random(1)
        whole = (self.directory / "bfd-shared").read_bytes()
        for number in range(400):
            damaged = bytearray(whole[:chance.randrange(len(whole))] if number < 40 else whole)
            for _ in range(chance.randrange(1, 30) * bool(damaged)):
                # Headers and tables lie at the two ends.
                at = chance.choice([chance.randrange(64), chance.randrange(-6000, 2500)])
                damaged[at % len(damaged)] = chance.choice([0, 0xff, chance.randrange(256)])
            (scratch / str(number)).write_bytes(damaged)
        labels = self.labels("bfd-shared")
        names = [found[0] for found in resolve(labels.values(), *scratch.iterdir())]
        self.assertIn("main", names)
        self.assertIn(hex(labels["main"]), names)


@harness.needs_program("gcc")
class Native(Checks, harness.TestCase):
    prefix = ""

    @unittest.skipUnless(platform.machine() == "x86_64", "needs a compiler for x86")
    def test_32_bit_library(self):
        (self.directory / "narrow.c").write_text("void far(void); void near(void) { far(); }")
        self.kinds.tool("gcc", "-m32", "-fPIC", "-shared", "-nostdlib", "-o", "narrow", "narrow.c")
        for name in "near", "far@plt":
            self.assertEqual(self.name_at("narrow", self.labels("narrow")[name]), name)


@harness.needs_program(kinds.GUEST_PREFIX + "gcc")
class Arm64(Checks, harness.TestCase):
    prefix = kinds.GUEST_PREFIX
