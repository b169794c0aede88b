"""Symbols of programs that were not written for these tests, and of recordings."""

import pathlib
import re
import shutil
import subprocess

import harness
import kinds

SAMPLE = ("-S", "-e", "cpu-clock")
SCRIPT = """
function churn(n) { let x = 0; for (let i = 0; i < n; i++) x = (x * 31 + i) | 0; return x; }
console.log(process.pid);
for (;;) churn(1e6);
"""


@harness.needs_own_events
class Programs(harness.TestCase):
    @harness.needs_program("node")
    def test_node(self):
        node = self.spawn("node", "--perf-basic-prof", "-e", SCRIPT, cwd=self.scratch(),
                          stdout=subprocess.PIPE)
        self.addCleanup(pathlib.Path(f"/tmp/perf-{int(node.stdout.readline())}.map").unlink)
        recording = harness.record(*SAMPLE, "-p", node.pid, "-d", 0.5, "-n", 1)
        names = [row["symbol"] for row in recording.rows("symbol", dso="[jit]")]
        self.assertRegex(" ".join(names), r"churn .*:2")

    @harness.needs_root
    def test_kernel_names_are_those_of_kallsyms(self):
        kallsyms = pathlib.Path("/proc/kallsyms").read_text()
        listed = set(re.findall(r"^0*[1-9a-f]\w* \w (\S+)", kallsyms, re.M))
        if not listed:
            self.skipTest("kernel addresses are hidden")
        recording = harness.record(*SAMPLE, "--", "dd", "if=/dev/zero", "of=/dev/null",
                                   "count=300000")
        names = {row["symbol"] for row in recording.totals("symbol", dso="[kernel]")}
        self.assertGreater(len(names & listed), 0.9 * len(names))

    @harness.needs_program("gcc")
    @harness.needs_program("perf")
    def test_a_recording_takes_names_only_from_the_same_build(self):
        scratch = self.scratch()
        kinds.Kinds(scratch)
        program, data, home = scratch / "bfd-pie", scratch / "perf.data", {"HOME": str(scratch)}
        harness.run("record", "-e", "cpu-clock:u", "--no-bpf-event", "-o", data,
                    program, 4000000, 5, program="perf", env=home)

        def read():
            recording = harness.record("-S", "-i", data, env=home)
            hottest = recording.totals("symbol")[0]
            return hottest["symbol"], recording.notes.get("binary_missing", "")

        self.assertEqual(read(), ("hot_function", ""))
        program.unlink()
        shutil.copy(scratch / "cxx", program)
        self.assertEqual(read(), ("hot_function", ""), "perf's copy was not used")
        shutil.rmtree(scratch / ".debug")
        symbol, note = read()
        self.assertRegex(symbol, "^0x")
        self.assertIn(str(program), note)
