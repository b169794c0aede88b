"""Stacks weighted by time off the CPU."""

import os
import shutil
import subprocess
import unittest

import harness
import vm
from harness import count
from profiles import build, can_unwind, folded

SOURCE = harness.SOURCE / "tests/sample/waits.c"
OFF_CPU = "-S", "-e", "off-cpu"
ANSWERS = {"long_nap": ("sleep", 0.6), "short_nap": ("sleep", 0.2), "take_lock": ("lock", 0.8)}


class Case(harness.TestCase):
    def assertWaited(self, row, kind, seconds):
        self.assertWithin(count(row, "off-cpu") / 1e9, seconds, 5)
        self.assertWithin(count(row, f"off-cpu-{kind}") / 1e9, seconds, 5)

    def assertAnswers(self, run):
        for function, answer in ANSWERS.items():
            with self.subTest(function):
                self.assertWaited(run.total("symbol", symbol=function), *answer)


@can_unwind
@harness.needs_root
@harness.needs_program("gcc")
class Host(Case):
    """What a loaded machine cannot stretch: threads that wait for the whole of a run."""

    def setUp(self):
        program = build(self.scratch() / "waits", SOURCE, "-pthread")
        self.process = self.spawn_ready(program, "stuck", stdin=subprocess.PIPE)
        tasks = f"/proc/{self.process.pid}/task"
        harness.eventually(lambda: all(open(f"{tasks}/{tid}/stat").read().split()[2] == "S"
                                       for tid in os.listdir(tasks)), "the threads to block")
        self.options = *OFF_CPU, "-p", self.process.pid, "-d", 0.2, "-n", 3, "--summary"

    def test_threads_that_were_asleep_before_and_stay_so_are_in_every_interval(self):
        run = harness.record(*self.options, "-H")
        for function, kind in ("await_input", "sleep"), ("take_lock", "lock"):
            for row in *run.rows("symbol", symbol=function), run.total("symbol", symbol=function):
                self.assertWaited(row, kind, row["interval"])
        self.assertEqual(len(run.totals("thread")), 2)

    def test_a_recording_has_the_rate_in_every_interval_of_any_length(self):
        path = self.scratch() / "perf.data"
        live = harness.record(*self.options, "-w", path).total()
        for delay in 0.2, 0.05:
            stored = harness.record("-S", "-i", path, "-d", delay, "--summary")
            self.assertEqual(count(stored.total(), "off-cpu"), count(live, "off-cpu"))
            self.assertWithin(stored.total()["interval"], live["interval"], 1)
            for row in stored.rows()[:-1]:
                self.assertWithin(count(row, "off-cpu") / 1e9, 2 * delay, 1)

    def test_its_columns_are_keys(self):
        for key in "LOCK", "off-cpu-lock":
            run = harness.record(*self.options, "-s", key, "--fail-if", "[off-cpu-disk] > 1")
            self.assertEqual(run.totals("symbol")[0]["symbol"], "take_lock")

    @harness.needs_program("perf")
    def test_a_recording_gives_the_same_here_and_in_perf(self):
        path = self.scratch() / "perf.data"
        live = harness.record(*self.options, "-w", path)
        stored = harness.record("-S", "-i", path)
        for function in "await_input", "take_lock":
            rows = (run.total("symbol", symbol=function) for run in (live, stored))
            self.assertEqual(*([count(row, name) for name in live.total()["events"]]
                               for row in rows))
        stacks = folded(harness.run("--folded", "-i", path).stdout)
        self.assertEqual({stack[1] for stack in stacks}, {"[lock]", "[sleep]"})
        script = harness.run("script", "-i", path, program="perf").stdout
        self.assertRegex(script, r"(?s)off-cpu-lock: *\n((?!\n\n).)* take_lock")


@can_unwind
@harness.needs_root
@harness.needs_program("gcc")
class Plugins(Case):
    def test_a_wait_stays_with_its_library_when_another_takes_its_addresses(self):
        folder = self.scratch()
        (folder / "plugin.c").write_text("#include <unistd.h>\n"
                                         "void plugin_wait(void) { if (usleep(100000)) _exit(1); }")
        libraries = [build(folder / name, folder / "plugin.c", "-shared", "-fPIC")
                     for name in ("first.so", "second.so")]
        program = build(folder / "waits", SOURCE, "-pthread")
        for rows in ("-S", "--per-dso"), ("--per-dso",):
            run = harness.record("-e", "off-cpu", *rows, "--", program, "plugins", *libraries)
            for library in libraries:
                self.assertGreater(count(run.total("dso", dso=library.name), "off-cpu"), 0.09e9)


PINGPONG_SWITCHES, SWITCH_NS_MAX = 10000, 5000
GUEST = r"""
off_cpu() { local name=$1; shift; pmtop -j -o /out/$name -S -e off-cpu "$@"; }
off_cpu root -- waits
off_cpu phases -w /tmp/phases -- waits phases
pmtop -j -o /out/stored -S -i /tmp/phases
off_cpu late -w /tmp/late -- waits late
pmtop -j -o /out/stored_late -S -i /tmp/late -d 0.1 --summary
off_cpu machine -a -P -- waits
off_cpu spinners -P -- sh -c 'for n in 1 2 3; do loop 20000000 & done; wait'
off_cpu pingpong --per-comm -- pmtop -j -o /out/counted -e task-clock -- pingpong 5000
off_cpu newborn -P -- sh -c 'for n in 1 2 3 4; do true & done; wait'
pmtop -S -e off-cpu -C 0 -- true 2>/out/refused
echo 2 >/proc/sys/kernel/perf_event_paranoid
as_user 'pmtop -j -o /out/user -S -e off-cpu -- waits'
as_user 'pmtop -j -o /out/kindless -S -e off-cpu -w /tmp/kindless -- waits phases'
pmtop -j -o /out/stored_kindless -S -i /tmp/kindless
"""


@vm.needs_guest("arm")
class Guest(Case):
    @classmethod
    def setUpClass(cls):
        if not shutil.which("aarch64-linux-gnu-gcc"):
            raise unittest.SkipTest("aarch64-linux-gnu-gcc is not installed")
        program = build(cls.class_scratch() / "waits", SOURCE, "-pthread",
                        compiler=["aarch64-linux-gnu-gcc"])
        cls.out = vm.run(GUEST, {"waits": program})

    def test_sleeps_and_a_lock_come_out_under_their_functions(self):
        for name in "root", "machine":
            self.assertAnswers(self.out.recording(name))

    def test_an_ordinary_user_gets_them_from_proc(self):
        self.assertAnswers(self.out.recording("user"))

    def test_three_spinners_on_one_cpu_wait_for_it_two_thirds_of_the_time(self):
        run = self.out.recording("spinners")
        self.assertWaited(run.total("symbol", symbol="spin"), "runnable",
                          2 * run.total()["interval"])

    def test_every_wait_is_timed_though_few_have_their_stack_taken(self):
        run = self.out.recording("pingpong")
        # By name, as the process also waits before its exec, when nothing is counted.
        waited = count(run.total("comm", comm="pingpong"), "off-cpu")
        counted = self.out.recording("counted").total()
        # The kernel writes a switch's records while the task's clock runs, so a part is in both.
        in_both = waited + counted["cpu_ns"] - 2e9 * counted["interval"]
        self.assertTrue(0 <= in_both / PINGPONG_SWITCHES <= SWITCH_NS_MAX, in_both)
        self.assertIn("waits_estimated", run.notes)
        main = run.total("symbol", symbol="main", dso="pingpong")
        self.assertEqual(harness.state(main, "off-cpu"), "scaled")
        # While pmtop has the only CPU, both wait for longer than any wait that may be sampled.
        for_each_other = waited - 2 * (1e9 * counted["interval"] - counted["cpu_ns"])
        self.assertGreater(for_each_other, waited / 3)
        self.assertGreater(count(main, "off-cpu"), 0.99 * for_each_other)

    def test_waits_after_a_burst_of_switches_keep_their_function_and_kind(self):
        run = self.out.recording("phases")
        self.assertWaited(run.total("symbol", symbol="naps"), "sleep", 0.3)
        self.assertWaited(run.total("symbol", symbol="take_lock"), "lock", 0.3)
        self.assertWithin(count(run.total(), "off-cpu-lock") / 1e9, 0.3, 5)

    def test_the_delay_after_a_wake_up_is_waiting_for_a_cpu(self):
        for name in "late", "stored_late":
            row = self.out.recording(name).total("symbol", symbol="late_naps")
            self.assertWithin(count(row, "off-cpu-sleep") / 1e9, 0.3, 5)
            self.assertWithin(count(row, "off-cpu-runnable") / 1e9, 0.6, 5)

    def test_a_barrier_is_no_lock(self):
        row = self.out.recording("phases").total("symbol", symbol="meet")
        self.assertGreater(count(row, "off-cpu-sleep"), 0)
        self.assertEqual(count(row, "off-cpu-lock"), 0)

    def test_a_recording_keeps_the_marks(self):
        for name in "phases", "stored":
            run = self.out.recording(name)
            self.assertEqual([harness.state(run.total("symbol", symbol=function), "off-cpu")
                              for function in ("naps", "burst")], ["sampled", "scaled"])

    def test_waits_of_no_known_kind_leave_no_zero_for_locks(self):
        for name in "kindless", "stored_kindless":
            total = self.out.recording(name).total()
            self.assertEqual([harness.state(total, f"off-cpu-{kind}") for kind in ("disk", "lock")],
                             ["not_counted"] * 2)

    def test_a_new_process_waits_for_its_first_run(self):
        rows = self.out.recording("newborn").totals("process")
        self.assertEqual([count(row, "off-cpu-runnable") > 0 for row in
                          sorted(rows, key=lambda row: row["pid"])[1:]], [True] * 4)

    def test_a_choice_of_cpus_is_refused(self):
        self.assertIn("-C", self.out.text("refused"))
