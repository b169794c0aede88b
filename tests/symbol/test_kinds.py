"""The 75% and 25% workload, in each kind of binary, through pmtop -S."""

import os
import re

import harness
import kinds
import vm

PLAIN = ("hot_function", "cold_function")


class Checks:
    """Needs outputs, the text that kinds.sh left by name, and the tolerance in points."""

    def symbols(self, kind):
        for line in self.outputs.get("skipped", "").splitlines():
            names, reason = line.split(": ")
            if kind in names.split():
                self.skipTest(reason)
        return harness.Recording(self.outputs[kind]).totals("symbol")

    def assertSplit(self, kind, dso=None, names=PLAIN):
        shares = {(row["dso"], row["symbol"]): row["share_pct"] for row in self.symbols(kind)}
        for name, expected in zip(names, (75, 25)):
            self.assertAlmostEqual(shares.get((dso or kind, name), 0), expected, delta=self.points,
                                   msg=f"{name} in {shares}")

    def test_bfd(self):
        self.assertSplit("bfd-pie")
        self.assertSplit("bfd-fixed")
        self.assertSplit("bfd-shared", "libbfd.so")

    @harness.needs_program("ld.lld")
    def test_lld(self):
        self.assertSplit("lld-pie")
        self.assertSplit("lld-fixed")
        self.assertSplit("lld-shared", "liblld.so")

    def test_stripped_with_dynamic_symbols(self):
        self.assertSplit("dynsym")

    def test_debug_link(self):
        self.assertSplit("debuglink")
        self.assertSplit("checksum")

    def test_debug_file_by_build_id(self):
        self.assertSplit("build-id")

    @harness.needs_library("LZMA", "liblzma")
    def test_packed_symbols(self):
        self.assertSplit("minidebug")

    def test_stripped_code_is_shown_by_offset(self):
        rows = [row for row in self.symbols("stripped") if row["dso"] == "stripped"]
        self.assertGreater(sum(row["share_pct"] for row in rows
                               if re.fullmatch("0x[0-9a-f]+", row["symbol"])), 90)

    @harness.needs_library("IBERTY", "libiberty")
    def test_demangling(self):
        self.assertSplit("cxx", names=("split::hot", "split::cold<int>"))
        self.assertSplit("rust", names=("split::hot", "split::cold"))

    def test_dlopen_fork_and_exec(self):
        self.assertSplit("dlopen", "libbfd.so")
        self.assertSplit("fork", "bfd-pie")
        self.assertSplit("exec", "bfd-fixed")

    def test_first_thread_has_ended(self):
        self.assertSplit("thread", "bfd-pie")

    def test_deleted_and_replaced(self):
        self.assertSplit("deleted")
        self.assertSplit("replaced")

    def test_deleted_library(self):
        self.assertSplit("deleted-library", "libbfd.so")

    def test_mount_namespace(self):
        self.assertSplit("namespace", "program")

    def test_jit(self):
        self.assertSplit("jit", "[jit]", ("JS: hot loop", "JS: cold loop"))

    def test_jit_with_its_own_tmp(self):
        self.assertSplit("jit-namespace", "[jit]", ("JS: hot loop", "JS: cold loop"))

    def test_vdso(self):
        names = [row["symbol"] for row in self.symbols("vdso") if row["dso"] == "[vdso]"]
        self.assertRegex(" ".join(names), "clock_getres")


@harness.needs_own_events
@harness.needs_program("gcc")
class ThisKernel(Checks, harness.TestCase):
    points = 5

    @classmethod
    def setUpClass(cls):
        scratch = cls.class_scratch()
        kinds.Kinds(scratch)
        (scratch / "out").mkdir()
        harness.run(kinds.HERE / "kinds.sh", "out", 4000000, 25, "-e", "cpu-clock:u", "-F", 5000,
                    program="sh", cwd=scratch, timeout=300,
                    env={"PATH": f"{harness.BUILD}:{os.environ['PATH']}"})
        cls.outputs = {path.name: path.read_text() for path in (scratch / "out").iterdir()}


GUEST_SCRIPT = """
set -e
mkdir -p /usr/lib/debug
sh kinds.sh /out 100000 2 -e cycles:u -c 100003
test ! -e /out/skipped
pmtop -j -S -o /out/kernel -e cycles -c 100003 -- ./bfd-pie 1000 10 kernel
echo 1 >/proc/sys/kernel/perf_event_paranoid
echo 2 >/proc/sys/kernel/kptr_restrict
su user -c 'pmtop -j -S -o /out/hidden -e cycles -c 100003 -- ./bfd-pie 1000 10 kernel'
"""


@vm.needs_guest("arm")
class EmulatedPmu(Checks, harness.TestCase):
    points = 2

    @classmethod
    def setUpClass(cls):
        files = kinds.Kinds(cls.class_scratch(), kinds.GUEST_PREFIX).files()
        out = vm.run(GUEST_SCRIPT, files={**files, "kinds.sh": kinds.HERE / "kinds.sh"})
        cls.outputs = {name: out.text(name) for name in out.files}

    def test_plt(self):
        """Only here, as a real CPU's skid may leave a stub of one instruction without a sample."""
        self.assertIn("cold_function@plt", [row["symbol"] for row in self.symbols("plt")])

    def test_kernel(self):
        rows = [row for row in self.symbols("kernel") if row["dso"] == "[kernel]"]
        self.assertRegex(" ".join(row["symbol"] for row in rows), "getppid|task_pid_nr")
        self.assertEqual([row for row in rows if row["symbol"].startswith("0x")], [])

    def test_hidden_kernel_is_one_row_with_the_reason(self):
        rows = [row for row in self.symbols("hidden") if row["mode"] == "k"]
        self.assertEqual([(row["dso"], row["symbol"]) for row in rows], [("[kernel]", "[kernel]")])
        self.assertIn("kptr_restrict",
                      harness.Recording(self.outputs["hidden"]).notes["kernel_hidden"])
