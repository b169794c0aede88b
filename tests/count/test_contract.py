"""Kernels and containers that behave otherwise than the usual ones."""

import harness
import sim
import sim_pmus
import vm
from harness import count, state

UNIFIED = "cgroup2 /sys/fs/cgroup cgroup2 rw 0 0"


def cgroup_cycles(recording):
    return {row["cgroup"]: round(count(row, "cycles") / 1e8) for row in recording.rows("cgroup")
            if count(row, "cycles")}


class Scheduler(harness.TestCase):
    def test_the_time_of_context_switches_leaves_counts_whole(self):
        machine = sim.Machine().slow_switches(2e-6).task(100, "rally")
        for tid in 101, 102:
            machine.task(tid, "player", {0: 0.3}, pid=100, rates={"context-switches": 250_000})
        for target in ["-p", 100], ["-u", "root"]:
            recording = machine.record(*target, "-P", "-H", "-g", "ipc", "-n", 2)
            (process,) = recording.rows("process", pid=100, frame=2)
            threads = recording.rows("thread", comm="player", frame=2)
            self.assertWithin(process["cpu_pct"], 90, 0.1)
            self.assertWithin(sum(row["cpu_pct"] for row in threads), 90, 0.1)
            rows = recording.rows("process", pid=100) + recording.rows("thread", comm="player")
            self.assertEqual({state(row, "cycles") for row in rows}, {"exact"})
            self.assertNotIn("counting_ended", recording.notes)

    def test_a_thread_on_a_cpu_without_ticks_has_no_spikes(self):
        machine = sim.Machine().nohz_full().task(100, "poll", {1: 1})
        for target in ["-p", 100], ["-t", 100], []:
            with self.subTest(target):
                recording = machine.record(*target, "-P", "-H", "-g", "ipc", "-d", 0.2, "-n", 16)
                for scope in "process", "thread":
                    self.assertEqual([(round(row["cpu_pct"]), state(row, "cycles"))
                                      for row in recording.rows(scope, pid=100)],
                                     [(100, "exact")] * 16)

    def test_without_a_pmu_a_share_is_of_cpu_time(self):
        machine = sim.Machine("no_pmu").task(100, "busy", {0: 0.75})
        machine.task(101, "chatty", {1: 0.25}, rates={"context-switches": 1e5})
        for events, expected in ([], 75), (["-e", "context-switches"], 0.3):
            (row,) = machine.record(*events, "-P", "-n", 1).rows("process", pid=100)
            self.assertWithin(row["share_pct"], expected, 2)


class Cgroups(harness.TestCase):
    def test_v1_names_the_tasks_that_it_places(self):
        machine = sim.busy().file("/proc/self/mounts", "none /unified cgroup2 rw 0 0\n"
                                  "none /v1 cgroup rw,perf_event 0 0")
        machine.file("/v1/box/tasks", 812).file("/unified/db/cgroup.procs", 2290)
        machine.file("/proc/812/cgroup", "5:perf_event:/box\n0::/")
        machine.file("/proc/2290/cgroup", "5:perf_event:/\n0::/db")
        self.assertEqual(cgroup_cycles(machine.record("--per-cgroup", "-n", 1)),
                         {"/box": 12, "/db": 30, "/": 27})
        for typed, expected in ("box", 1.2e9), ("/v1/box", 1.2e9), ("db", 3e9):
            (row,) = machine.record("-G", typed, "-n", 1).rows()
            self.assertWithin(count(row, "cycles"), expected, 1)

    def test_a_containers_root_leaves_out_the_host(self):
        machine = sim.busy().file("/proc/self/mounts", UNIFIED)
        machine.file("/sys/fs/cgroup/cgroup.events", "populated 1")
        machine.change(2290, cgroup="/../db").change(4711, cgroup="/..")
        recording = machine.record("-G", "/", "-P", "-n", 1)
        self.assertEqual([row["pid"] for row in recording.rows("process")], [812])

    def test_a_thread_is_charged_to_its_own_cgroup(self):
        machine = sim.Machine().file("/proc/self/mounts", UNIFIED)
        machine.file("/sys/fs/cgroup/vm/vcpu0/cgroup.type", "threaded")
        machine.task(100, "qemu", {0: 0.1}, cgroup="/vm")
        machine.task(101, "vcpu", {1: 1}, pid=100, cgroup="/vm/vcpu0")
        self.assertEqual(cgroup_cycles(machine.record("--per-cgroup", "-n", 1)),
                         {"/vm": 3, "/vm/vcpu0": 30})
        (row,) = machine.record("-G", "vm/vcpu0", "-n", 1).rows()
        self.assertWithin(count(row, "cycles"), 3e9, 0.1)


class Cpus(harness.TestCase):
    def test_a_cores_pmu_counts_only_the_watched_cores(self):
        machine = sim.busy(cpus=8, smt=True).pmu(sim_pmus.cstate_core([0, 2, 4, 6]))
        event = "cstate_core/c6-residency/"
        for cpus, cores in ("2", 1), ("3", 1), ("2-5", 2), ("0-7", 4):
            (row,) = machine.record("-C", cpus, "-e", event, "-n", 1).rows()
            self.assertWithin(count(row, event), cores * 1000, 0.1)

    def test_big_little_before_extended_types(self):
        machine = sim.Machine("big_little").predate_extended_types()
        machine.task(100, "mover", {0: 0.25, 3: 0.75}, ghz=2)
        (row,) = machine.record("-p", 100, "-n", 1, "-e",
                                "cycles,L1-dcache-loads,iTLB-load-misses").rows()
        self.assertWithin(count(row, "cycles"), 2e9, 0.1)
        # The simulated l1d_cache counts cache-references.
        self.assertWithin(count(row, "L1-dcache-loads"), 2e7, 0.1)
        self.assertEqual(state(row, "iTLB-load-misses"), "not_supported")

    def test_lxcfs_numbers_a_containers_cpus_from_0(self):
        for allowed, expected in ("2", {2: 40}), ("1-2", {}):
            machine = sim.Machine().file("/proc/self/status",
                                         f"Name:\tx\nCpus_allowed_list:\t{allowed}")
            machine.file("/proc/stat", "cpu 0\ncpu0 0 0 0 0 0 0 0 0")
            machine.at(0.5).file("/proc/stat", "cpu 0\ncpu0 10 0 30 60 0 0 0 0")
            recording = machine.record("-A", "-n", 1)
            self.assertEqual({row["cpu"]: round(row["busy_pct"]) for row in recording.rows("cpu")
                              if row["busy_pct"] is not None}, expected)
            self.assertIn("container_cpus", recording.notes)

    def test_a_list_that_cannot_be_read_takes_no_cpu_offline(self):
        machine = sim.busy()
        machine.at(0.5).unreadable(f"{sim.CPUS}/online")
        recording = machine.record("-n", 2)
        self.assertEqual([state(row, "cycles") for row in recording.rows()], ["exact"] * 2)
        self.assertNotIn("cpu_offline", recording.notes)

    @harness.needs_library("BPF", "libbpf")
    def test_bpf_on_5_10_names_the_limit_on_locked_memory(self):
        for release, cause in ("5.10.0-30-amd64", "ulimit -l"), ("5.15.0", "policy"):
            machine = sim.busy().user("alice", "bpf", "perfmon").sysctl("osrelease", release)
            self.assertIn(cause, machine.record("-P", "-n", 1).notes["no_bpf"])


@vm.needs_guest("arm")
class CgroupsOfLinux(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.out = vm.run("""
            cd /sys/fs/cgroup
            both() {
                name=$1; shift
                pmtop -j -o /out/$name-bpf -g ipc -d 0.2 -n 2 "$@"
                forbid bpf 1 pmtop -j -o /out/$name -g ipc -d 0.2 -n 2 "$@"
            }
            mkdir -p vm/vcpu && echo threaded >vm/vcpu/cgroup.type
            threads 1 0 & pid=$!
            find_worker() { worker=$(grep -l worker /proc/$pid/task/*/comm); }
            await find_worker
            echo $pid >vm/cgroup.procs && echo $worker | cut -d/ -f5 >vm/vcpu/cgroup.threads
            both threaded --per-cgroup
            both threaded-target -G vm/vcpu -H

            mkdir /tmp/v1 && mount -t cgroup -o perf_event none /tmp/v1 && mkdir /tmp/v1/box
            both service --per-cgroup
            echo $pid >/tmp/v1/box/cgroup.procs
            both v1 --per-cgroup
            both v1-target -G box -A -H
            kill $pid
            """, shift=4)

    def test_the_busy_threads_group_has_its_time(self):
        for name, cgroup in ("threaded", "/vm/vcpu"), ("service", "/vm/vcpu"), ("v1", "/box"):
            for way in name, f"{name}-bpf":
                with self.subTest(way):
                    (row,) = self.out.recording(way).rows("cgroup", cgroup=cgroup, frame=2)
                    self.assertGreater(row["cpu_pct"], 50)

    def test_that_group_as_the_target(self):
        for name in "threaded-target", "threaded-target-bpf", "v1-target", "v1-target-bpf":
            with self.subTest(name):
                recording = self.out.recording(name)
                (thread,) = recording.rows("thread", comm="worker-0", frame=2)
                self.assertGreater(thread["cpu_pct"], 50)
                self.assertWithin(recording.rows(frame=2)[0]["cpu_pct"], thread["cpu_pct"], 10)
                self.assertNotIn("no_cpu_rows", recording.notes)
