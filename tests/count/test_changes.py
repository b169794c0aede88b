"""Targets that change while they are counted, and limits, on the kernel that runs the tests."""

import os
import resource
import signal
import subprocess
import sys

import harness
from harness import state, workload

# A second thread works, waits for a line and calls exec.
EXEC_FROM_THREAD = """
import os, sys, threading, time
def work():
    while time.thread_time() < 0.3:
        pass
    print(flush=True), input()
    os.execv("/bin/sh", ["sh", "-c", "echo; read line"])
print(flush=True), input()
threading.Thread(target=work).start()
threading.Event().wait()
"""


class Follower:
    """A pmtop -j that writes to a file, so that a test can wait for its intervals."""

    def __init__(self, case, *args):
        self.path = case.scratch() / "output"
        self.process = case.spawn_pmtop("-j", "--summary", "-d", 0.05, "-o", self.path, *args)
        self.await_interval()

    def _intervals(self):
        return self.path.read_text().count('"scope":"all"') if self.path.exists() else 0

    def await_interval(self):
        """One that began after this call."""
        wanted = self._intervals() + 2
        harness.eventually(lambda: self._intervals() >= wanted, "an interval")

    def finish(self):
        self.await_interval()
        self.process.send_signal(signal.SIGINT)
        self.process.wait()
        return harness.Recording(self.path.read_text())


@harness.needs_own_events
class Exec(harness.TestCase):
    def test_a_thread_that_calls_exec_is_counted_once(self):
        process = self.spawn_ready(sys.executable, "-c", EXEC_FROM_THREAD, stdin=subprocess.PIPE)
        pmtop = Follower(self, "-p", process.pid, "-H", "-e", "task-clock")
        for _ in range(2):
            process.stdin.write(b"\n")
            process.stdin.flush()
            process.stdout.readline()
            pmtop.await_interval()
        recording = pmtop.finish()
        self.assertWithin(sum(row["cpu_ns"] for row in recording.totals("thread", pid=process.pid)),
                          recording.total()["cpu_ns"], 30)
        self.assertNotIn("counting_ended", recording.notes)


@harness.needs_root
class Cgroup(harness.TestCase):
    def test_one_that_is_made_anew_is_followed(self):
        group = self.cgroup()
        pmtop = Follower(self, "-G", group, "-e", "task-clock")
        group.rmdir()
        try:
            pmtop.await_interval()
        finally:
            group.mkdir()
        (group / "cgroup.procs").write_text(str(self.spawn(workload("loop"), 0).pid))
        for _ in range(3):
            pmtop.await_interval()
        recording = pmtop.finish()
        self.assertGreater(recording.total()["cpu_ns"], 0)
        self.assertEqual(state(recording.total(), "task-clock"), "partial")
        self.assertLessEqual({"cgroup_removed", "cgroup_replaced"}, set(recording.notes))


@harness.needs_root
class Descriptors(harness.TestCase):
    def test_running_out_is_named(self):
        for limit, passed_on in (26, 0), (29, 0), (32, 0), (64, 40):
            inherited = [os.open("/", os.O_PATH) for _ in range(passed_on)]
            for fd in inherited:
                self.addCleanup(os.close, fd)
            with self.subTest(limit):
                notes = harness.record(
                    "-P", "-d", 0.03, "-n", 2, pass_fds=inherited,
                    preexec_fn=lambda n=limit: resource.setrlimit(resource.RLIMIT_NOFILE, (n, n))
                ).notes
                self.assertNotIn("cpu_offline", notes)
                self.assertIn("ulimit -n", "".join(notes.values()))
