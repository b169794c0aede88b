"""BPF attribution on this kernel, with software events."""

import errno
import os
import pathlib
import re
import signal
import sys
import time
import unittest

import harness
import terminal
from harness import count, record, workload

SLEEPERS = harness.BUILD / "tests/bpf/sleepers"
EVENTS = "task-clock,context-switches,page-faults"


def bpf_note():
    notes = record("-a", "-P", "-e", EVENTS, "--", "true").notes.values()
    return next((text for text in notes if "BPF" in text), None)


def bpf_objects(pid):
    """The (kind, id) of each program, map and link that a process holds."""
    found = set()
    for path in pathlib.Path(f"/proc/{pid}/fdinfo").iterdir():
        try:
            found.update(re.findall(r"^(prog|map|link)_id:\s*(\d+)", path.read_text(), re.M))
        except FileNotFoundError:
            continue
    return found


def is_loaded(kind, number):
    """By the message, as bpftool 7.5 fails for any one link. A list fails while others load."""
    done = harness.run(kind, "show", "id", number, program="bpftool", status=None)
    return os.strerror(errno.ENOENT) not in done.stderr


@harness.needs_root
@unittest.skipIf(harness.built_with("BPF"), "built with libbpf")
class BuiltOut(harness.TestCase):
    def test_the_note_names_the_library(self):
        self.assertIn("libbpf", bpf_note())


@harness.needs_root
@harness.needs_library("BPF", "libbpf")
class ThisKernel(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        note = bpf_note()
        if note and ("CAP_BPF" in note or "forbids" in note):
            raise unittest.SkipTest(note)

    def test_a_commands_own_kernel_time_is_not_cut_to_the_ticks_of_proc(self):
        (row,) = record("-P", "--", workload("pages"), 50000).totals("process")
        self.assertGreater(row["sys_ns"], row["cpu_ns"] / 2)
        self.assertNotEqual(row["sys_ns"] % 10_000_000, 0)

    def watching_pmtop(self, *options):
        return self.watch("-d", 0.2, "-e", EVENTS, *options).process

    def test_faults_go_to_the_task_that_took_them(self):
        pages = workload("pages")
        run = record("-P", "-e", EVENTS, "--", "sh", "-c", f"{pages} 20000 & {pages} 5000; wait")
        few, many = sorted(count(row, "page-faults") for row in run.totals("process", comm="pages"))
        self.assertWithin(many - few, 15000, 0.5)
        self.assertWithin(few, 5100, 2)

    def test_threads_add_up_to_their_process(self):
        run = record("-P", "-H", "-e", EVENTS, "--", workload("threads"), 8, 2_000_000)
        process, threads = run.total("process"), run.totals("thread")
        self.assertEqual((process["comm"], process["tasks"]), ("threads", 9))
        self.assertTrue(process["exited"])
        self.assertEqual({row["comm"] for row in threads},
                         {"threads", *(f"worker-{i}" for i in range(8))})
        self.assertEqual(sum(count(row, "task-clock") for row in threads),
                         count(process, "task-clock"))

    def test_exec_from_a_thread_stays_one_process(self):
        script = ("import os, sys, threading; "
                  "threading.Thread(target=os.execv, args=(sys.argv[1], sys.argv[1:])).start(); "
                  "threading.Event().wait()")
        run = record("-P", "-e", EVENTS, "--", sys.executable, "-c", script,
                     workload("pages"), 9000)
        self.assertEqual(run.total("process")["comm"], "pages")
        self.assertGreater(count(run.total("process"), "page-faults"), 9000)

    def test_no_switch_is_lost_between_intervals(self):
        cpu = min(os.sched_getaffinity(0))
        run = record("--per-comm", "-d", 0.01, "-e", EVENTS, "--", "taskset", "-c", cpu,
                     workload("pingpong"), 20000)
        self.assertGreater(len(run.rows("comm", comm="pingpong")), 1)
        self.assertGreaterEqual(count(run.total(), "context-switches"), 40000)

    def test_events_past_the_64th_have_no_count_and_a_note(self):
        names = [f"faults{number}" for number in range(65)]
        run = record("-a", "-P", "-e", ",".join(f"page-faults/name={name}/" for name in names),
                     "--", workload("pages"), 5000)
        row = run.total("process", comm="pages")
        self.assertWithin(count(row, names[63]), 5000, 5)
        self.assertIsNone(count(row, names[64]))
        self.assertIn("first 64 events", run.notes["too_many_events"])

    def test_a_full_map_sends_the_rest_to_other(self):
        load = pathlib.Path("/proc/loadavg").read_text()
        threads = int(re.search(r"/(\d+)", load)[1]) + 1024 * os.cpu_count() + 6000
        if threads > 20000:
            self.skipTest("the maps on this machine take too many threads to fill")
        run = record("--per-comm", "-d", 100, "-e", EVENTS, "--", workload("children"), threads, 1)
        child, other = run.total("comm", comm="child"), run.total("comm", comm="[other]")
        self.assertIn("too_many_tasks", run.notes)
        self.assertLess(child["tasks"], threads)
        self.assertWithin(count(other, "page-faults") / (threads - child["tasks"]),
                          count(child, "page-faults") / child["tasks"], 10)

    def test_descriptors_do_not_grow_with_tasks(self):
        self.spawn_ready(SLEEPERS, 500, 50)
        descriptors = os.listdir(f"/proc/{self.watching_pmtop('-H').pid}/fd")
        self.assertLess(len(descriptors), 40 + 4 * os.cpu_count())

    @harness.needs_program("strace")
    def test_proc_is_not_asked_about_a_sleeper(self):
        sleeper = self.spawn_ready("sh", "-c", "echo; exec sleep 600")
        runner = self.spawn(workload("loop"))
        stat = pathlib.Path(f"/proc/{sleeper.pid}/stat")
        harness.eventually(lambda: "(sleep) S" in stat.read_text(), "the sleeper to sleep")
        time.sleep(0.2)
        trace = harness.run("-e", "trace=%file", harness.PMTOP, "-b", "-P", "-d", 0.2, "-n", 2,
                            "-g", "sched", program="strace",
                            env={"ASAN_OPTIONS": "detect_leaks=0"}).stderr
        self.assertIn(f'"/proc/{runner.pid}/', trace)
        self.assertNotIn(f'"/proc/{sleeper.pid}/', trace)

    @harness.needs_program("strace")
    def test_proc_is_asked_only_once_about_what_top_hides(self):
        light = self.spawn_ready(SLEEPERS, 200, 50)
        runner = self.spawn(workload("loop"), 0)
        for events in ("-g", "sched"), ():
            done = harness.run("-e", "trace=%file", harness.PMTOP, "-j", "-H", "--top", 30,
                               "-d", 0.2, "-n", 10, *events, program="strace",
                               env={"ASAN_OPTIONS": "detect_leaks=0"})
            rows = harness.Recording(done.stdout).rows("thread")
            self.assertEqual((len(rows), sum(row["pid"] == runner.pid for row in rows)), (300, 10))
            self.assertNotIn(None, [row["sys_pct"] for row in rows if row["pid"] == light.pid])
            reads = re.findall(rf'"/proc/{light.pid}/task/\d+/stat"', done.stderr)
            self.assertLess(len(reads), 1500)

    def test_nothing_is_attached_without_task_rows(self):
        self.assertEqual(bpf_objects(self.watching_pmtop("-A").pid), set())

    @harness.needs_program("bpftool")
    def test_nothing_is_left_after_any_exit(self):
        held = set()
        for ending in signal.SIGINT, signal.SIGKILL:
            pmtop = self.watching_pmtop("-P")
            objects = bpf_objects(pmtop.pid)
            self.assertEqual({kind for kind, _ in objects}, {"prog", "map", "link"})
            self.assertTrue(all(is_loaded(*item) for item in objects))
            held |= objects
            pmtop.send_signal(ending)
            pmtop.communicate()
        harness.eventually(lambda: not any(is_loaded(*item) for item in held), f"the end of {held}")

    @terminal.needs_tmux
    @unittest.skipUnless({0, 1} <= os.sched_getaffinity(0), "needs CPUs 0 and 1")
    def test_the_dashboard_narrows_to_a_cpu_and_switches_events(self):
        for cpu in 0, 1:
            program = self.scratch() / f"pinned-{cpu}"
            program.symlink_to(SLEEPERS)
            self.spawn_ready("taskset", "-c", cpu, program, 2, 10)
        with terminal.Terminal(harness.PMTOP, "-A", "-d", 0.3, "-g", "sched",
                               size=(120, 30)) as screen:
            screen.wait_for("BUSY%")
            screen.press("Home", "t")
            screen.wait_for("CPU 0 ›")
            screen.type("/pinned-\r")
            screen.wait_for(r"[1-9].* pinned-0")
            self.assertNotIn("pinned-1", screen.screen())
            screen.press("e")
            screen.wait_for_no("events: sched")
            screen.wait_for(r"[1-9].* pinned-0")
            self.assertNotIn("pinned-1", screen.screen())
