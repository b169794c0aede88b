"""Software events on the kernel that runs the tests, against perf stat and /proc."""

import errno
import os
import pathlib
import re
import resource
import signal
import subprocess
import time
import unittest

import harness
from harness import count, record, state, workload

CROWD = harness.BUILD / "tests/count/crowd"
FORBID = harness.BUILD / "tests/count/forbid"
EVENTS = "task-clock,page-faults,minor-faults,major-faults"


def record_forbidding(call, *args, **options):
    done = harness.run(call, errno.EPERM, harness.PMTOP, "-j", *args, program=FORBID, **options)
    return harness.Recording(done.stdout)


def cpu_seconds(row):
    return (row["cpu_pct"] or 0) / 100 * row["interval"]


def proc_seconds(pid):
    return sum(int(path.read_text().split()[0]) / 1e9
               for path in pathlib.Path(f"/proc/{pid}/task").glob("*/schedstat"))


def awaits_exit(pid):
    try:
        return any("pidfd" in os.readlink(fd) for fd in pathlib.Path(f"/proc/{pid}/fd").iterdir())
    except FileNotFoundError:
        return False


def stolen_seconds():
    ticks = int(pathlib.Path("/proc/stat").read_text().split()[8])
    return ticks / os.sysconf("SC_CLK_TCK")


@harness.needs_own_events
class Targets(harness.TestCase):
    @harness.needs_program("perf")
    def test_page_faults_match_perf_stat(self):
        command = [workload("pages"), 50000]
        perf = harness.run("stat", "-x,", "-e", "page-faults:u", *command, program="perf")
        faults = count(record("-e", "page-faults:u", "--", *command).total(), "page-faults:u")
        self.assertWithin(faults, harness.perf_stat_count(perf.stderr), 1)
        self.assertGreaterEqual(faults, 50000)

    def test_a_clock_is_not_passed_off_as_user_time(self):
        recording = record("-e", "task-clock:u", "--", workload("syscalls"), 1000)
        self.assertEqual(recording.header["events"][0]["mode"], "all")
        self.assertIn("both user and kernel", recording.notes["clock_mode"])

    def test_cpu_time_of_threads_matches_proc(self):
        process = self.spawn_ready(CROWD, 3, 3)
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        before, stolen = proc_seconds(process.pid), stolen_seconds()
        watch = self.watch("-d", 0.05, "-p", process.pid, "-e", "task-clock")
        process.send_signal(signal.SIGCONT)
        harness.eventually(lambda: proc_seconds(process.pid) > before + 1, "a second of work")
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        expected = proc_seconds(process.pid) - before
        watch.process.send_signal(signal.SIGINT)
        total = watch.finish().total()
        # A hypervisor's stolen time is on the counters' clock, but not on the scheduler's.
        margin = expected * 0.02 + stolen_seconds() - stolen
        self.assertAlmostEqual(cpu_seconds(total), expected, delta=margin)
        self.assertAlmostEqual(count(total, "task-clock") / 1e9, expected, delta=margin)

    def test_final_counts_are_kept_when_the_target_exits(self):
        for option in "-p", "-t":
            with self.subTest(option):
                process = self.spawn("sh", "-c", 'read go; exec "$0" 5000', workload("pages"),
                                     stdin=subprocess.PIPE)
                watch = self.watch("-d", 0.05, option, process.pid, "-P", "-e", "page-faults")
                process.communicate(b"\n")
                recording = watch.finish()
                self.assertWithin(count(recording.total(), "page-faults"), 5100, 5)
                self.assertTrue(recording.total("process", pid=process.pid)["exited"])

    def test_the_interval_ends_with_the_last_target(self):
        try:
            os.close(os.pidfd_open(os.getpid()))
        except OSError as error:
            self.skipTest(f"pidfds are refused: {error}")
        for option in "-p", "-t", "-Sp", "-St":
            with self.subTest(option):
                targets = [self.spawn("sleep", 600) for _ in range(2)]
                pmtop = self.spawn_pmtop("-j", "--summary", "-d", 30, "-e", "task-clock", option,
                                         ",".join(str(target.pid) for target in targets))
                harness.eventually(lambda: awaits_exit(pmtop.pid), "pmtop to open a pidfd")
                for target in targets:
                    time.sleep(0.2)
                    self.assertIsNone(pmtop.poll())
                    target.kill()
                (row,) = harness.Recording(pmtop.communicate()[0]).rows()
                self.assertLess(row["interval"], 15)

    def test_a_target_that_keeps_creating_threads(self):
        process = self.spawn_ready(CROWD, 0, 0, 200000)
        recording = record("-p", process.pid, "-P", "-H", "--summary", "-d", 0.1, "-n", 5,
                           "-e", "task-clock")
        total = recording.total()
        self.assertGreater(count(total, "task-clock"), 0)
        self.assertEqual(recording.total("process")["events"], total["events"])
        self.assertWithin(sum(map(cpu_seconds, recording.totals("thread"))), cpu_seconds(total), 25)

    def test_one_thread_leaves_out_its_siblings(self):
        process = self.spawn_ready(CROWD, 0, 2)
        tid = max(map(int, os.listdir(f"/proc/{process.pid}/task")), key=lambda t: t != process.pid)
        recording = record("-t", tid, "-H", "-d", 0.3, "-n", 1, "-e", "task-clock")
        (thread,) = recording.rows("thread")
        self.assertEqual((thread["tid"], thread["pid"]), (tid, process.pid))
        self.assertEqual(recording.rows()[0]["events"], thread["events"])

    def test_a_target_that_does_not_exist_is_named(self):
        process = self.spawn_ready(CROWD, 1, 0)
        (tid,) = set(os.listdir(f"/proc/{process.pid}/task")) - {str(process.pid)}
        for args, text in [(["-p", 99999999], "no process 99999999"),
                           (["-t", 99999999], "no thread 99999999"),
                           (["-p", tid], f"thread of process {process.pid}"),
                           (["-C", 9999], "CPU 9999")]:
            self.assertIn(text, harness.run("-b", "-n", 1, *args, status=2).stderr)


@harness.needs_own_events
class WithoutBpf(harness.TestCase):
    def test_a_busy_process_has_figures_in_the_first_interval(self):
        process = self.spawn(workload("loop"), 0)
        recording = record_forbidding("bpf", "-P", "-d", 0.3, "-n", 1, "-e", "task-clock")
        (row,) = recording.rows("process", pid=process.pid)
        self.assertEqual(state(row, "task-clock"), "exact")
        self.assertWithin(count(row, "task-clock") / 1e9, cpu_seconds(row), 2)
        self.assertIn("no_bpf", recording.notes)

    def test_a_user_leaves_out_other_users(self):
        process = self.spawn(workload("loop"), 0)
        args = "-P", "-d", 0.2, "-n", 1, "-e", "task-clock"
        mine = record_forbidding("bpf", "-u", os.geteuid(), *args)
        self.assertEqual(len(mine.rows("process", pid=process.pid)), 1)
        theirs = record_forbidding("bpf", "-u", 3999999, *args)
        self.assertEqual(theirs.select("row", scope="process"), [])

    def test_a_commands_brief_children_are_in_other(self):
        output = self.scratch() / "output"
        record_forbidding("bpf", "-o", output, "-P", "-e", "page-faults", "--",
                          workload("children"), 3, 1000)
        recording = harness.Recording(output.read_text())
        self.assertGreater(count(recording.total(), "page-faults"), 0)
        self.assertGreater(count(recording.total("process", comm="[other]"), "page-faults"), 0)
        self.assertIn("no_bpf", recording.notes)


@harness.needs_own_events
class DescriptorLimit(harness.TestCase):
    def setUp(self):
        crowd = self.spawn_ready(CROWD, 998, 1)
        self.args = "-p", crowd.pid, "-H", "-e", EVENTS, "-d", 0.2, "-n", 2
        self.hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]

    @staticmethod
    def limit(soft, hard):
        return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))}

    def assert_busy_thread_is_counted(self, recording):
        (busy,) = recording.rows("thread", comm="busy", frame=2)
        self.assertEqual(state(busy, "task-clock"), "exact")
        self.assertGreater(count(recording.rows()[1], "task-clock"), 0)

    def test_a_soft_limit_is_raised(self):
        if self.hard < 4200:
            self.skipTest("the hard limit on descriptors is too low")
        recording = record(*self.args, **self.limit(64, self.hard))
        self.assert_busy_thread_is_counted(recording)
        self.assertNotIn("descriptors", recording.notes)

    def test_under_a_hard_limit_the_busiest_are_counted(self):
        recording = record(*self.args, **self.limit(64, 64))
        self.assert_busy_thread_is_counted(recording)
        self.assertIn("10 of 1000 threads", recording.notes["descriptors"])

    @unittest.skipIf(harness.built_with("SANITIZERS"), "the sanitizers need setrlimit")
    def test_setrlimit_may_be_refused(self):
        recording = record_forbidding("setrlimit", *self.args, **self.limit(64, self.hard))
        self.assert_busy_thread_is_counted(recording)
        self.assertIn("10 of 1000 threads", recording.notes["descriptors"])


class Sandbox(harness.TestCase):
    def test_the_message_names_the_sandbox(self):
        for answer in errno.EPERM, errno.ENOSYS, errno.ENODEV:
            done = harness.run("perf", answer, harness.PMTOP, "-b", "-n", 1, program=FORBID,
                               status=1)
            self.assertRegex(done.stderr, r"\A.*sandbox.*\n\Z")
            self.assertNotIn("paranoid", done.stderr)


@harness.needs_root
class Cgroup(harness.TestCase):
    def test_the_root_cgroup_has_all_of_a_busy_cpu(self):
        mounts = pathlib.Path("/proc/mounts").read_text()
        if not re.search(" cgroup2 | cgroup .*perf_event", mounts):
            self.skipTest("no cgroup file system that perf can use is mounted")
        cpu = min(os.sched_getaffinity(0))
        os.sched_setaffinity(self.spawn(workload("loop"), 0).pid, {cpu})
        for row in record("-G", "/", "-C", cpu, "-e", "page-faults", 0.2, 3).rows():
            self.assertWithin(row["cpu_pct"], 100, 10)
