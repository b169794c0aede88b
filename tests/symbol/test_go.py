"""Go programs, whose names, lines and frame sizes survive stripping in .gopclntab."""

import platform
import re
import struct
import unittest

import go_tables
import harness
import kinds
import vm
from test_elf import resolve

SAMPLE = ("-e", "cpu-clock:u", "-F", 2000)
STEPS = 50_000_000
# The runtime's goroutines begin in a wrapper, which some releases name differently or leave out.
STACK = r"^\w+;runtime.goexit(.abi0)?;(main.main.\w+;)?main.worker;(main.descend;){%d}main.leaf$"


def build(directory, name, *flags, **env):
    harness.run("build", "-o", directory / name, *flags, kinds.HERE / "spin.go", program="go",
                env={"GOCACHE": str(directory / "cache"), "HOME": str(directory), "GOFLAGS": "",
                     "CGO_ENABLED": "0", "GOTOOLCHAIN": "local", **env})
    return directory / name


def leaf_stacks(folded):
    return {line.rsplit(" ", 1)[0] for line in folded.splitlines() if ";main.leaf " in line}


@harness.needs_program("cc")
@unittest.skipUnless(struct.pack("P", 1) == struct.pack("<Q", 1), "the tables are little-endian")
class Layouts(harness.TestCase):
    offsets = range(go_tables.TEXT, go_tables.TEXT + 4 * go_tables.SIZE, go_tables.SIZE // 2)
    nameless = [(hex(offset), "") for offset in offsets]
    named = [(name, f"a.go:{line}") for name in go_tables.FUNCTIONS for line in (10, 12)]
    named += nameless[-2:]

    def found(self, *args):
        return resolve(self.offsets, go_tables.library(self.scratch() / "library", *args))

    def test_each_layout(self):
        for layout in go_tables.MAGICS:
            with self.subTest(layout):
                self.assertEqual(self.found(go_tables.table(layout)), self.named)

    def test_a_table_that_was_merged_into_other_data(self):
        table = go_tables.table("1.20")
        self.assertEqual(self.found(table[:12] + b"\xff" * 4 + table, ".data.rel.ro"), self.named)

    def test_a_function_that_starts_elsewhere_than_its_record_says(self):
        table = bytearray(go_tables.table("1.20"))
        table[72 + 8] += 1
        self.assertEqual(self.found(table), self.nameless)


@harness.needs_own_events
@harness.needs_program("go")
class Programs(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.directory = cls.class_scratch()
        cls.whole = build(cls.directory, "whole")
        cls.stripped = build(cls.directory, "stripped", "-ldflags=-s -w")

    def test_names_agree_with_the_symbol_table(self):
        listing = harness.run("tool", "nm", self.whole, program="go").stdout
        headers = harness.run("-lW", self.whole, program="readelf").stdout
        offset, address = re.search(r"LOAD +(\w+) (\w+) .* R E ", headers).groups()
        expected = {int(start, 16) - int(address, 16) + int(offset, 16): name for start, name
                    in re.findall(r"^ *(\w+) T ((?:main|strconv)\.[\w.]+)$", listing, re.M)}
        self.assertIn("main.leaf", expected.values())
        harness.run("--strip-all", self.whole, self.directory / "copy", program="objcopy")
        found = resolve(expected, self.directory / "copy")
        self.assertEqual([name for name, _ in found], list(expected.values()))
        self.assertEqual(dict(found)["main.worker"], "spin.go:30")

    def test_a_stripped_program(self):
        recording = harness.record("-S", *SAMPLE, "--", self.stripped, 1, STEPS)
        self.assertEqual(recording.totals("symbol")[0]["symbol"], "main.leaf")

    def test_damage_costs_the_names_and_has_a_note(self):
        content = self.stripped.read_bytes()
        magic = re.search(rb"[\xf0\xf1\xfa\xfb]\xff\xff\xff\0\0[\1\4]\x08", content)
        damaged = self.scratch() / "damaged"
        # Only the section's header changes, so that the program still runs.
        place = struct.pack("Q", magic.start())
        at = content.rindex(place + struct.pack("Q", self.size_of_table()))
        damaged.write_bytes(content[:at + 8] + struct.pack("Q", 200) + content[at + 16:])
        damaged.chmod(0o700)
        recording = harness.record("-S", *SAMPLE, "--", damaged, 1, STEPS)
        self.assertRegex(recording.totals("symbol")[0]["symbol"], "^0x")
        self.assertIn(str(damaged), recording.notes["gopclntab_damaged"])

    def size_of_table(self):
        sections = harness.run("-SW", self.stripped, program="readelf").stdout
        return int(re.search(r"\.gopclntab +\w+ +\w+ \w+ (\w+)", sections)[1], 16)

    @harness.needs_library("DW", "libdw")
    @unittest.skipUnless(platform.machine() in ("x86_64", "aarch64"), "has no unwinder")
    def test_whole_stacks(self):
        for program, depth in (self.whole, 3), (self.stripped, 3), (self.stripped, 100):
            with self.subTest(program=program.name, depth=depth):
                done = harness.run("--folded", "-o", "-", *SAMPLE, "--", program, depth, STEPS)
                (stack,) = leaf_stacks(done.stdout)
                self.assertRegex(stack, STACK % depth)


@vm.needs_guest("arm")
@harness.needs_program("go")
class Arm64(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.directory = cls.class_scratch()

    def check(self, depth):
        program = build(self.directory, "spin", "-ldflags=-s -w", GOARCH="arm64")
        out = vm.run("pmtop --folded -o /out/folded -e cycles:u -c 100003 -- "
                     f"./spin {depth} 1000000", files={"spin": program})
        (stack,) = leaf_stacks(out.text("folded"))
        self.assertRegex(stack, STACK % depth)

    def test_whole_stacks(self):
        self.check(3)

    def test_a_stack_that_is_deeper_than_the_copy(self):
        if int(re.search(r"go1\.(\d+)", harness.run("version", program="go").stdout)[1]) < 21:
            self.skipTest("before 1.21, Go leaves stale frame pointers in a stack that grew")
        self.check(100)
