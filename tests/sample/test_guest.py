"""Sampling hardware events, on the emulated PMU."""

import collections

import harness
import vm
from profiles import assert_split_by_caller, folded, sampled_events, shares, value

ONE_CPU = r"""
pmtop -j -o /out/default -S -d 0.05 -- loop 50000000
pmtop -j -o /out/period -S -e cycles:u,instructions:u -c 1000000 -- loop 50000000
pmtop -j -o /out/partial -S -e cycles,branch-misses -- loop 5000000
pmtop -S -e branch-misses -- true 2>/out/refused; echo $? >>/out/refused
pin 6 pmtop -j -o /out/starved --per-dso -- loop 50000000
pmtop -j -o /out/crowded --per-dso -F 200 -e cycles$(printf ',cycles%.0s' $(seq 11)) \
    -- loop 30000000
pmtop -o /out/stacks --call-graph --folded -- calls 30

naps='for nap in $(seq 40); do usleep 2000; done'
pmtop -j -o /out/switches -a -e context-switches -- \
    pmtop -w /tmp/switches -o /dev/null -a -e context-switches -c 1 -- sh -c "$naps"
pmtop -j -o /out/switches-sampled -i /tmp/switches --per-comm
pages 1 1 & waker=$!
pmtop -j -o /out/idle -a -S -P -e cpu-clock -F 20000 -w /tmp/idle -- sleep 5
kill $waker
pmtop -j -o /out/asleep -a -S -e cpu-clock -- sleep 3
pmtop -j -o /out/idle-stored -i /tmp/idle -P
pmtop -w /tmp/traced -j -o /out/traced -e 'sched:sched_process_e*,raw_syscalls:sys_enter' -c 1 \
    -- sleep 0
perf script -i /tmp/traced -F event >/out/traced-by-perf

echo 1000000 >/proc/sys/kernel/perf_event_max_sample_rate
pmtop -j -o /out/too-fast -S -e cpu-clock -F 1000000 -- loop 2000000

loop 0 & spinner=$!
# This kernel gives cgroups their perf controller only once another has been turned on.
mkdir /sys/fs/cgroup/job
echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
sh -c 'echo $$ >/sys/fs/cgroup/job/cgroup.procs; exec calls' & member=$!
sleep 0.05
pmtop -j -o /out/cgroup -S -G job -d 0.1 -n 2 --summary
kill $spinner $member

su user -c '/job/pmtop -S -- true' 2>/out/denied
echo 2 >/proc/sys/kernel/perf_event_paranoid
su user -c 'loop 0 & pmtop -j -o /out/own -S -P -d 0.1 -n 2 --summary; kill $!'
cp /job/loop /tmp/setuid; chmod u+s /tmp/setuid
su user -c '/job/pmtop -j -o /out/setuid --per-dso -d 0.02 -- /tmp/setuid 30000000'
echo 64 >/proc/sys/kernel/perf_event_mlock_kb
su user -c 'ulimit -l 0; pmtop -j -o /out/small -S -- loop 50000000'
echo 0 >/proc/sys/kernel/perf_event_mlock_kb
su user -c 'ulimit -l 0; /job/pmtop -S -- true' 2>/out/locked
true
"""

# A period that divides the tick could put sample after sample in its handler.
TWO_CPUS = r"""
taskset -p 1 $$
pmtop -j -o /out/default -S -d 0.1 -- spin 1 fast:500
pmtop -j -a -S -e cycles -c 6180339 -d 1 -n 5 | tee /out/hotplug | {
    grep -q '"frame":1,'
    for state in 0 1; do echo $state >/sys/devices/system/cpu/cpu1/online; done
    taskset 2 spin 0 slow:1000 &
    cat >/dev/null
    kill $!
}
limit=/proc/sys/kernel/perf_event_max_sample_rate
echo 0 >/sys/devices/system/cpu/cpu1/online
pmtop -j -a -A -S -e cpu-clock -d 0.2 -n 8 | tee /out/lowered | {
    grep -q '"frame":1,'
    echo 500 >$limit
    echo 1 >/sys/devices/system/cpu/cpu1/online
    taskset 2 spin 0 slow:1000 &
    cat >/dev/null
    kill $!
}
pmtop -j -o /out/unwatched -C 0 -S -e cpu-clock -F 500 \
    -- sh -c 'echo 0 >/sys/devices/system/cpu/cpu1/online'
"""


@vm.needs_guest("arm")
class OneCpu(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.out = vm.run(ONE_CPU)

    def test_cycles_and_instructions_are_the_default_and_few_samples_give_no_ipc(self):
        run = self.out.recording("default")
        spin = run.total("symbol", symbol="spin")
        self.assertEqual(sampled_events(run), {"cycles": "all", "instructions": "all"})
        self.assertWithin(value(spin, "cycles")["count"], 200e6, 5)
        rare = [row["ipc"] for row in run.totals("symbol") if value(row)["samples"] < 20]
        self.assertEqual(set(rare), {None})

    def test_a_fixed_period(self):
        """In user mode only, so that no sample goes to the kernel."""
        row = self.out.recording("period").total("symbol", symbol="spin")
        self.assertEqual([(event["samples"], event["count"]) for event in row["events"].values()],
                         [(200, 200_000_000), (100, 100_000_000)])
        self.assertEqual(row["ipc"], 0.5)

    def test_a_clock_is_sampled_no_faster_than_the_kernels_timer_runs(self):
        """Asked for more, the kernel would credit each 10 us with the period of 1 us."""
        run = self.out.recording("too-fast")
        self.assertEqual(run.total()["frequency_hz"], 100_000)
        self.assertIn("10000 ns", run.notes["period_clamped"])
        self.assertWithin(value(run.total())["count"] / 1e9, run.total()["interval"], 25)

    def test_the_idle_tasks_switches_are_sampled_and_saved(self):
        run = self.out.recording("switches-sampled")
        self.assertGreaterEqual(value(run.total("comm", comm="swapper"))["count"], 40)
        self.assertLess(value(run.total())["count"],
                        value(self.out.recording("switches").total())["count"])

    def test_a_clock_samples_the_interrupts_of_an_idle_cpu_but_not_its_waiting(self):
        run = self.out.recording("idle")
        (idle,) = (value(row)["count"] for row in run.totals("process")
                   if row.get("kind") == "idle")
        self.assertGreater(idle, 0)
        self.assertLess(idle / 1e9, run.total()["interval"] / 20)

    def test_a_clock_is_not_throttled_while_its_cpu_is_idle(self):
        self.assertEqual(value(self.out.recording("asleep").total())["throttled"], 0)

    def test_a_file_has_the_idle_tasks_samples_in_the_clocks_event(self):
        live, stored = (self.out.recording(name).total() for name in ("idle", "idle-stored"))
        self.assertEqual(list(stored["events"]), ["cpu-clock"])
        self.assertEqual(value(stored)["count"], value(live)["count"])

    def test_perf_reads_a_recording_of_tracepoints(self):
        ours = {f"{name}:": event["count"]
                for name, event in self.out.recording("traced").total()["events"].items()}
        self.assertEqual(collections.Counter(self.out.text("traced-by-perf").split()),
                         +collections.Counter(ours))

    def test_an_event_that_the_pmu_lacks_is_named_and_never_zero(self):
        run = self.out.recording("partial")
        self.assertEqual(list(sampled_events(run)), ["cycles"])
        self.assertIsNone(value(run.total(), "branch-misses")["count"])
        self.assertIn("branch-misses", run.notes["not_supported"])
        self.assertRegex(self.out.text("refused"), r"(?s)branch-misses.*\n125\n$")

    def test_a_lack_of_counters_is_told(self):
        self.assertIn("not_counted", self.out.recording("starved").notes)
        self.assertIsNone(harness.count(self.out.recording("starved").total(), "instructions"))
        self.assertIn("multiplexed", self.out.recording("crowded").notes)
        self.assertNotIn("multiplexed", self.out.recording("default").notes)

    def test_stacks(self):
        assert_split_by_caller(self, folded(self.out.text("stacks")), points=2)

    def test_a_cgroup_leaves_out_bystanders(self):
        functions = shares(self.out.recording("cgroup"))
        self.assertGreater(functions["leaf"], 90)
        self.assertNotIn("spin", functions)

    def test_an_ordinary_user_samples_their_own_processes(self):
        run = self.out.recording("own")
        self.assertEqual(sampled_events(run), {"cycles": "user", "instructions": "user"})
        self.assertGreater(shares(run)["spin"], 80)
        self.assertEqual(set(shares(run, "process", "user")), {"user"})
        self.assertLessEqual({"own_tasks_only", "user_mode_only"}, set(run.notes))
        self.assertIn("perf_event_paranoid", self.out.text("denied"))

    def test_a_setuid_program_is_not_shown_as_idle_without_a_word(self):
        self.assertIn("detached", self.out.recording("setuid").notes)
        self.assertNotIn("detached", self.out.recording("own").notes)

    def test_rings_shrink_to_the_locked_memory_allowance(self):
        self.assertGreater(shares(self.out.recording("small"))["spin"], 95)
        self.assertIn("perf_event_mlock_kb", self.out.text("locked"))


@vm.needs_guest("x86")
class TwoCpus(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.out = vm.run(TWO_CPUS, model="icelake", smp=2)

    def test_cycles_and_instructions_give_a_function_its_ipc(self):
        """Not on Arm, where the samples of instructions at a frequency fall up to 5% short."""
        run = self.out.recording("default")
        self.assertWithin(run.total("symbol", symbol="fast")["ipc"], 3, 4)
        for row in run.rows()[1:4]:
            self.assertWithin(row["ipc"], 3, 2)

    def test_a_cpu_that_comes_back_is_sampled_again(self):
        """spin starts before the CPU is picked up, so no record tells of its exec."""
        run = self.out.recording("hotplug")
        for frame in 3, 4, 5:
            (row,) = run.rows("symbol", symbol="slow", frame=frame)
            self.assertWithin(value(row)["count"], 3e9 * row["interval"], 2)
        self.assertIn("CPU 1", run.notes["cpu_offline"])
        self.assertNotIn("cpu_offline", self.out.recording("unwatched").notes)

    def test_a_cpu_is_sampled_after_the_kernel_has_lowered_its_limit(self):
        run = self.out.recording("lowered")
        self.assertIn("to 500,", run.notes["frequency_clamped"])
        self.assertWithin(value(run.rows("cpu", cpu=1)[-1])["count"], 0.2e9, 5)
