"""Sampling on the running kernel, with software events."""

import collections
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import unittest

import harness
from profiles import assert_split_by_caller, folded, sampled_events, shares, value

CALLS = harness.workload("calls")
RAMP = harness.BUILD / "tests/sample/ramp"
CLOCK = ("-e", "cpu-clock")
# A lap of calls.c is about as long as the default period, and the two would alias.
FINE_CLOCK = ("-e", "cpu-clock:u", "-F", 9973)
BRIEFLY = ("-d", 0.3, "-n", 2, "--summary")


def wait_for_threads(pid, count):
    harness.eventually(lambda: len(os.listdir(f"/proc/{pid}/task")) >= count, f"{count} threads")
    return sorted(map(int, os.listdir(f"/proc/{pid}/task")))


def follow_until_sampled(watch, *pids):
    """Ends a watch of processes once each has had a row, and returns its Recording."""
    unseen = set(pids)
    for line in watch.process.stdout:
        unseen.discard(json.loads(line).get("pid"))
        if not unseen:
            watch.process.send_signal(signal.SIGINT)
            return watch.finish()
    raise AssertionError(f"{unseen} had no samples")


@harness.needs_own_events
class Commands(harness.TestCase):
    def test_a_ramping_period_is_weighted(self):
        run = harness.record("-S", "-e", "page-faults", "-F", 4000, "--", RAMP)
        flood = run.total("symbol", symbol="flood")
        by_count = 100 * value(flood)["samples"] / value(run.total())["samples"]
        self.assertAlmostEqual(flood["share_pct"], 75, delta=5)
        self.assertWithin(value(run.total())["count"], 40000, 10)
        self.assertGreater(abs(by_count - 75), 10, "counting samples would pass too")

    def test_a_fixed_period_takes_every_nth_occurrence(self):
        run = harness.record("-S", "-e", "page-faults", "-c", 100, "--",
                             harness.workload("pages"), 20000)
        touch = value(run.total("symbol", symbol="touch"))
        self.assertAlmostEqual(touch["samples"], 200, delta=1 + os.cpu_count())
        self.assertEqual(touch["count"], 100 * touch["samples"])

    def test_short_lived_children_keep_their_names_and_symbols(self):
        run = harness.record("-S", "-P", "--per-comm", "-e", "cpu-clock:u", "--",
                             harness.workload("children"), 40, 10000000)
        self.assertGreater(shares(run)["spin"], 85)
        self.assertGreater(shares(run, "comm", "comm")["child"], 85)
        children = run.totals("process", comm="child")
        self.assertGreater(len(children), 30)
        self.assertEqual(len({child["ppid"] for child in children}), 1)
        self.assertTrue(all(child["exited"] for child in children))

    def test_folded_stacks_split_by_caller(self):
        output = self.scratch() / "stacks"
        harness.run("--call-graph", "--folded", *FINE_CLOCK, "-o", output, "--", CALLS, 600)
        stacks = folded(output.read_text())
        self.assertEqual({stack[0] for stack in stacks if "leaf" in stack}, {"calls"})
        assert_split_by_caller(self, stacks, points=3)

    def test_every_sample_is_listed_in_order(self):
        output = self.scratch() / "samples"
        harness.run("--dump-samples", "-j", "-e", "page-faults", "-c", 10, "-o", output, "--",
                    harness.workload("pages"), 5000)
        samples = [line for line in map(json.loads, output.read_text().splitlines())
                   if line.get("symbol") == "touch"]
        self.assertAlmostEqual(len(samples), 500, delta=1 + os.cpu_count())
        self.assertEqual({(s["period"], s["comm"], s["dso"]) for s in samples},
                         {(10, "pages", "pages")})
        times = [sample["time"] for sample in samples]
        self.assertEqual(times, sorted(times))

    def test_a_clock_that_stands_in_for_cycles_keeps_their_mode(self):
        run = harness.record("-S", "-e", "cycles:u", "--", CALLS, 20)
        event = "cpu-clock:u" if "fallback" in run.notes else "cycles:u"
        self.assertEqual(sampled_events(run), {event: "user"})

    def test_limits_are_applied_with_a_note(self):
        self.assertIn("frequency_clamped",
                      harness.record("-S", *CLOCK, "-F", 10000000, "--", "true").notes)
        run = harness.record("-S", *CLOCK, "-c", 1, "--", CALLS, 5)
        self.assertIn("period_clamped", run.notes)
        self.assertEqual(value(run.total())["count"], 10000 * value(run.total())["samples"])

    def test_what_a_full_ring_drops_is_reported(self):
        script = f"kill -STOP $PPID; {harness.workload('pages')} 40000; kill -CONT $PPID"
        cpu = min(os.sched_getaffinity(0))
        run = harness.record("-S", "-e", "page-faults", "-c", 1, "--", "sh", "-c", script,
                             preexec_fn=lambda: os.sched_setaffinity(0, {cpu}))
        total = value(run.total())
        self.assertIn("samples_lost", run.notes)
        self.assertGreater(total["lost"], 10000)
        self.assertWithin(total["samples"] + total["lost"], 40000, 3)


@harness.needs_own_events
class Targets(harness.TestCase):
    def test_a_process_and_one_of_its_threads(self):
        process = self.spawn(harness.workload("threads"), 2, 0)
        tids = [tid for tid in wait_for_threads(process.pid, 3) if tid != process.pid]
        run = harness.record("-S", "-H", *CLOCK, *BRIEFLY, "-p", process.pid)
        self.assertLessEqual(set(tids), set(shares(run, "thread", "tid")))
        self.assertGreater(shares(run)["spin"], 80)
        run = harness.record("-S", "-H", *CLOCK, *BRIEFLY, "-t", tids[0])
        self.assertEqual(set(shares(run, "thread", "tid")), {tids[0]})

    @harness.needs_root
    def test_the_root_cgroups_clock_is_not_taken_for_multiplexed(self):
        self.spawn(harness.workload("loop"))
        done = harness.run("-j", "-S", *CLOCK, *BRIEFLY, "-G", "/", status=None)
        if done.returncode and "cgroup" in done.stderr:
            self.skipTest(done.stderr.strip())
        run = harness.Recording(done.stdout)
        self.assertGreater(value(run.total())["samples"], 0)
        self.assertNotIn("multiplexed", run.notes)

    @harness.needs_root
    def test_a_cgroup_that_is_made_anew_is_followed(self):
        group = self.cgroup()
        refusal = harness.run("-b", "-S", *CLOCK, "-G", group, "-d", 0.01, "-n", 1, status=None)
        if refusal.returncode and "cgroup" in refusal.stderr:
            self.skipTest(refusal.stderr.strip())
        watch = self.watch("-S", "-P", *CLOCK, "-d", 0.1, "-n", 200, "-G", group)
        group.rmdir()
        group.mkdir()
        process = self.spawn(harness.workload("loop"), 0)
        (group / "cgroup.procs").write_text(str(process.pid))
        run = follow_until_sampled(watch, process.pid)
        self.assertEqual(set(shares(run, "process", "pid")), {process.pid})

    def test_descendants_present_and_future(self):
        loop = f"{harness.workload('loop')} 0 & echo $!"
        shell = self.spawn("sh", "-c", f"{loop}; read go; {loop}; read end; kill 0", text=True,
                           stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
        self.addCleanup(os.killpg, shell.pid, signal.SIGKILL)
        present = int(shell.stdout.readline())
        watch = self.watch("-S", "-P", *CLOCK, "-d", 0.1, "-n", 200, "-p", shell.pid,
                           "--descendants")
        print(file=shell.stdin, flush=True)
        run = follow_until_sampled(watch, present, int(shell.stdout.readline()))
        self.assertGreater(shares(run)["spin"], 80)

    def test_threads_that_start_later_count_once_and_the_end_is_seen(self):
        program = ("import mmap, sys, threading, time\n"
                   "def fault():\n"
                   "    time.sleep(1.2)\n"
                   "    memory = mmap.mmap(-1, 5000 * mmap.PAGESIZE)\n"
                   "    for page in range(5000): memory[page * mmap.PAGESIZE] = 1\n"
                   "sys.stdin.read()\n"
                   "threading.Thread(target=fault).start()\n")
        process = self.spawn(sys.executable, "-c", program, stdin=subprocess.PIPE)
        watch = self.watch("-S", "-H", "-e", "page-faults", "-c", 10, "-d", 0.1, "-p", process.pid)
        process.stdin.close()
        run = watch.finish()
        (thread,) = [row for row in run.totals("thread") if row["tid"] != process.pid]
        self.assertWithin(value(thread)["count"], 5000, 10)

    def test_the_default_target_shows_a_running_process_but_not_idle(self):
        process = self.spawn(CALLS)
        run = harness.record("-S", "-P", *CLOCK, *BRIEFLY)
        self.assertEqual(run.total("process", pid=process.pid)["comm"], "calls")
        self.assertTrue(run.totals("symbol", symbol="leaf", dso="calls"))
        self.assertEqual([name for name in shares(run) if re.search("^default_idle|_halt", name)],
                         [])

    def test_a_thread_runs_what_another_thread_loaded(self):
        program = ("import sys, threading\n"
                   "loaded = threading.Event()\n"
                   "def work():\n"
                   "    print(threading.get_native_id(), flush=True)\n"
                   "    while not loaded.wait(0.001): sum(range(50000))\n"
                   "    while True: lzma.compress(bytes(1000000))\n"
                   "threading.Thread(target=work, daemon=True).start()\n"
                   "sys.stdin.readline()\n"
                   "import lzma\n"
                   "loaded.set()\n"
                   "sys.stdin.readline()\n")
        process = self.spawn(sys.executable, "-c", program, stdin=subprocess.PIPE,
                             stdout=subprocess.PIPE, bufsize=0)
        path = self.scratch() / "perf.data"
        watch = self.watch("--per-dso", "-w", path, "-e", "cpu-clock:u", "-d", 0.2, "-n", 6, "-t",
                           int(process.stdout.readline()))
        process.stdin.write(b"\n")
        for run in watch.finish(), harness.record("-i", path, "--per-dso"):
            objects = shares(run, "dso", "dso")
            self.assertTrue(any(name.startswith("liblzma") for name in objects), objects)
            self.assertNotIn("[unknown]", objects)

    @harness.needs_root
    def test_a_time_namespace_changes_nothing(self):
        for offset in -10, 86400:
            unshare = "--time", f"--monotonic={offset}"
            if harness.run(*unshare, "true", program="unshare", status=None).returncode:
                self.skipTest("time namespaces are refused")
            process = self.spawn(CALLS)
            done = harness.run(*unshare, harness.PMTOP, "-j", "-S", *CLOCK, *BRIEFLY, "-p",
                               process.pid, program="unshare")
            for row in harness.Recording(done.stdout).rows():
                self.assertGreater(value(row)["samples"], 0)

    def test_only_the_chosen_cpus_are_sampled_but_maps_come_from_all(self):
        if len(os.sched_getaffinity(0)) < 2:
            self.skipTest("needs two CPUs")
        first, second = sorted(os.sched_getaffinity(0))[:2]
        program = (f"import os, zlib; os.sched_setaffinity(0, [{second}]);"
                   "open('/proc/self/comm', 'w').write('moved'); zlib.compress(bytes(30000000))")
        run = harness.record("--dump-samples", "-e", "cpu-clock:u", "-C", second, "--",
                             sys.executable, "-c", program,
                             preexec_fn=lambda: os.sched_setaffinity(0, {first}))
        self.assertEqual({sample["cpu"] for sample in run.select("sample")}, {second})
        own = [sample["dso"] for sample in run.select("sample", comm="moved")]
        self.assertGreater(len(own), 20)
        self.assertLess(sum(dso in (None, "[unknown]") for dso in own), len(own) / 100)


@unittest.skipIf(harness.paranoid_level() > 2, "perf_event_paranoid refuses a user all events")
class OrdinaryUser(harness.TestCase):
    def stacks(self, *args):
        """Root becomes the user "nobody", who gets copies: the build may be out of reach."""
        directory = self.scratch()
        directory.chmod(0o777)
        pmtop, calls = (shutil.copy(program, directory) for program in (harness.PMTOP, CALLS))
        become = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}
        harness.run("--call-graph", "--folded", *FINE_CLOCK, "-o", "stacks", *args, "--", calls,
                    600, program=pmtop, cwd=directory, **become)
        # With -C, the command only sets the duration, so others are sampled too.
        stacks = folded((directory / "stacks").read_text())
        return {stack: weight for stack, weight in stacks.items() if stack[0] == "calls"}

    def test_call_chains_with_and_without_a_choice_of_cpus(self):
        """Only newer kernels refuse a user the kernel's part of a chain; the guest's does not."""
        for args in (), ("-C", ",".join(map(str, os.sched_getaffinity(0)))):
            with self.subTest(args=args):
                assert_split_by_caller(self, self.stacks(*args), points=3)


@harness.needs_own_events
class RealPrograms(harness.TestCase):
    @harness.needs_program("node")
    def test_node_names_its_compiled_functions(self):
        script = ("function hotSum(n) { let s = 0; for (let i = 0; i < n; i++) "
                  "s = (s * 31 + i) | 0; return s }"
                  "while (process.cpuUsage().user < 700000) hotSum(3000000)")
        run = harness.record("-S", "-P", *CLOCK, "--", "node", "--perf-basic-prof", "-e", script,
                             cwd=self.scratch())
        for pid in shares(run, "process", "pid"):
            if os.path.exists(f"/tmp/perf-{pid}.map"):
                os.unlink(f"/tmp/perf-{pid}.map")
        hot = [share for name, share in shares(run).items() if "hotSum" in name]
        self.assertGreater(sum(hot), 30)

    @harness.needs_program("perf")
    def test_the_top_ten_agree_with_perf_report(self):
        """Both watch one run of Python, each with its own events."""
        data = self.scratch() / "perf.data"
        program = ("import time\n"
                   "while time.process_time() < 1.5:\n"
                   "    sorted({str(i): i * 3 for i in range(20000)})")
        python = self.spawn(sys.executable, "-c", "input()\n" + program, stdin=subprocess.PIPE)
        sampling = (*FINE_CLOCK, "-p", python.pid)
        perf = self.spawn("perf", "record", "-qN", "-o", data, *sampling)
        watch = self.watch("-S", "-d", 0.2, *sampling)
        harness.eventually(lambda: data.exists() and data.stat().st_size,
                           lambda: f"perf to start (status {perf.poll()})")
        python.stdin.write(b"\n")
        python.stdin.close()
        ours = shares(watch.finish())
        perf.send_signal(signal.SIGINT)
        perf.wait()
        report = harness.run("report", "-i", data, "--stdio", "--sort", "sym", program="perf")
        theirs = collections.Counter()
        # perf 6.12 can list a name more than once.
        for share, name in re.findall(r"(?m)^ *([\d.]+)% +\[\.\] +(?!0x|0{8})(\S+)", report.stdout):
            theirs[name] += float(share)
        self.assertGreaterEqual(len(theirs), 10)
        for name, share in theirs.most_common(10):
            self.assertAlmostEqual(ours.get(name, 0), share, delta=max(1.5, share / 4), msg=name)
