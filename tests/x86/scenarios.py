"""What every emulated x86 machine must get right, by the known answer and beside perf."""

import re

import harness
from harness import count, state
from machines import SHARES, OnMachine, scenario

has_bpf = harness.built_with("BPF")


def in_cloud(machine):
    return machine.cloud


def on_metal(machine):
    return not machine.cloud


def has_topdown(machine):
    return machine.model != "zen3" and not machine.cloud


def rate(event):
    """For each second that the event was counted."""
    return event["raw"] / event["running_ns"] * 1e9


# Each set, on CPUs and with BPF, then on counters of the task's own, then by perf.
SET = """
start $last slow:100
record {0} -g {0} -A -P --per-core -d 0.3 -n 1
sleep 0.1 # the kernel frees the counters that BPF held only after a while
record {0}-task -g {0} -p $pid -d 0.3 -n 1
perf_stat {0}-perf -C $last -e {1} sleep 0.3
"""

TASKS = """
start $last slow:100 + fast:100
{0} pmtop -j -o /out/{1} -P -H -d 1 -n 1
perf_stat {1}-perf --per-thread -p $pid -e cycles,instructions sleep 0.4
"""

LAPS = "spin 1 fast:500 slow:500"
# Far from any divisor of the timer's tick, in whose handler samples would otherwise pile up.
PERIOD = 2_718_283


class Scenarios(OnMachine):
    @classmethod
    def variables(cls):
        machine = cls.machine
        outer = "cache-references,cache-misses" if machine.amd else "LLC-loads,LLC-load-misses"
        loads = "cpu/config=0x729,name=loads-and-stores/" if machine.amd else "dTLB-loads"
        parts = "topdown-retiring,topdown-bad-spec,topdown-fe-bound,topdown-be-bound"
        topdown = {
            "skylake": "topdown-fetch-bubbles,topdown-slots-retired",
            "alderlake": ",".join(f"cpu_atom/{part}/" for part in parts.split(",")),
            "zen4": "cpu/config=0x1000001a0,name=frontend-slots/,cpu/config=0xc1,name=retired-ops/",
        }.get(machine.model, f"{{slots,{parts}}}")
        # How many samples fall in interrupts is chance. IBS cannot leave them out, so stacks
        # give them back to the function.
        precise = "cycles:p" if machine.amd and not machine.cloud else "cycles:pu"
        return {**super().variables(), "outer": outer, "loads": loads, "topdown": topdown,
                "precise": precise}

    def assertFigures(self, row, profile, *keys, cpu=None):
        known = self.machine.figures(profile, cpu)
        # The kernel stops the counters while it rotates them, which takes a guest up to 3%.
        scale = 1 if row["running_pct"] == 100 else 3
        for key in keys:
            # PERF_METRICS has steps of 0.4 points, and the kernel stalls far more than spin.
            is_share = key in SHARES or key == "stall_frontend_pct"
            with self.subTest(key, scope=row["scope"]):
                self.assertIsNotNone(row.get(key))
                self.assertAlmostEqual(row[key], known[key],
                                       delta=scale * (0.5 if is_share else known[key] / 100))

    def assertRatesAsPerf(self, row, name, *events, **fields):
        theirs = self.perf_counts(name, **fields)
        for event in events or theirs:
            ours = row["events"][event]
            with self.subTest(event, scope=row["scope"]):
                self.assertWithin(rate(ours), theirs[event][0] / theirs[event][1],
                                  1 if ours["state"] == "exact" else 3)
        self.assertTrue(theirs)

    def assertSet(self, name, *keys):
        """Returns the rows of the workload's CPU, of its process, and of -p."""
        run = self.out.recording(name)
        rows = (run.rows("cpu", cpu=self.machine.last) + run.rows("process", comm="spin")
                + self.out.recording(f"{name}-task").rows())
        for row in rows:
            self.assertFigures(row, "slow", "ghz", "ipc", *keys)
            self.assertRatesAsPerf(row, f"{name}-perf")
        return rows

    # Counting

    @scenario("""
        on $last pmtop -j -o /out/command -- spin 1 slow:1000
        on $last perf stat -j --no-scale -o /out/command-perf -e cycles,instructions \\
            spin 1 slow:1000""")
    def test_a_command(self):
        total, known = self.out.recording("command").total(), self.machine.figures("slow")
        self.assertFigures(total, "slow", "ghz", "ipc")
        self.assertEqual(total["running_pct"], 100)
        for event, expected in (("cycles", known["ghz"] * 1e9),
                                ("instructions", known["ghz"] * known["ipc"] * 1e9)):
            self.assertEqual(state(total, event), "exact")
            self.assertWithin(count(total, event), expected, 1)
            self.assertWithin(count(total, event), self.perf_counts("command-perf")[event][0], 1)

    @scenario("""
        start 0 fast:100
        start $last slow:100
        record cpus -A --per-core --per-socket -d 0.5 -n 1
        perf_stat cpus-perf -a -A -e cycles,instructions sleep 0.5""")
    def test_cpu_rows(self):
        run = self.out.recording("cpus")
        (last,) = run.rows("cpu", cpu=self.machine.last)
        (first,) = run.rows("cpu", cpu=0)
        self.assertFigures(last, "slow", "ghz", "ipc")
        self.assertFigures(first, "fast", "ghz", cpu=0)
        self.assertRatesAsPerf(last, "cpus-perf", cpu=str(self.machine.last))
        self.assertRatesAsPerf(first, "cpus-perf", "cycles", cpu="0")
        # pmtop shares the first CPU, at a lower IPC.
        self.assertTrue(2.9 < first["ipc"] <= 3, first["ipc"])
        self.assertEqual([row.get("core_type") for row in (first, last)],
                         ["P", "E"] if self.machine.hybrid else [None, None])
        self.assertEqual(len(run.rows("core")), 2)
        for scope in "cpu", "core", "socket":
            self.assertEqual(sum(count(row, "instructions") for row in run.rows(scope)),
                             count(run.rows()[0], "instructions"))

    @scenario("""
        start $last slow:10 idle:30
        record busy -C $last -d 0.8 -n 1""", on=lambda machine: not (machine.cloud and machine.amd))
    def test_the_frequency_while_not_idle(self):
        (row,) = self.out.recording("busy").rows()
        self.assertWithin(row["busy_ghz"], self.machine.figures("slow")["ghz"], 1)
        self.assertLess(row["ghz"], row["busy_ghz"] / 3)

    def assertTasks(self, name):
        run = self.out.recording(name)
        (process,) = run.rows("process", comm="spin")
        threads = run.rows("thread", pid=process["pid"])
        self.assertEqual(len(threads), 2)
        for row in threads:
            self.assertFigures(row, "fast" if row["comm"] == "fast" else "slow", "ghz", "ipc")
            self.assertRatesAsPerf(row, f"{name}-perf", thread=f"{row['comm']}-{row['tid']}")
            self.assertEqual(row["running_pct"], 100)
        self.assertWithin(process["cpu_pct"], 100, 0.2)
        self.assertWithin(count(process, "cycles") / process["interval"],
                          self.machine.figures("slow")["ghz"] * 1e9, 1)
        self.assertEqual(count(process, "instructions"),
                         sum(count(row, "instructions") for row in threads))
        self.assertWithin(sum(count(row, "cycles") or 0 for row in run.rows("process")),
                          count(run.rows()[0], "cycles"), 1)
        return run.notes

    @scenario(TASKS.format("", "bpf"), on=lambda machine: has_bpf)
    def test_processes_and_threads_with_bpf(self):
        self.assertNotIn("no_bpf", self.assertTasks("bpf"))

    @scenario(TASKS.format("forbid bpf 1", "own").replace("-P -H", "-P -H -g ipc"))
    def test_processes_and_threads_without_bpf(self):
        self.assertIn("no_bpf", self.assertTasks("own"))

    @scenario("""
        start 0 fast:100
        start $last slow:100
        record process -p $pid -d 0.3 -n 1
        record thread -t $pid -d 0.3 -n 1
        perf_stat process-perf -p $pid -e cycles,instructions sleep 0.3""")
    def test_a_process_and_a_thread_as_the_target(self):
        for name in "process", "thread":
            (row,) = self.out.recording(name).rows()
            self.assertFigures(row, "slow", "ghz", "ipc")
            self.assertRatesAsPerf(row, "process-perf")
            self.assertEqual((state(row, "cycles"), row["running_pct"]), ("exact", 100))

    @scenario("""
        # Linux 6.1 gives cgroups their perf controller only once another has been turned on.
        echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
        mkdir /sys/fs/cgroup/web
        start 0 fast:100
        start $last slow:100
        echo $pid >/sys/fs/cgroup/web/cgroup.procs
        record cgroup -G web -d 0.3 -n 1
        record cgroup-twelve -G web -e cycles$(printf ',branches%.0s' $(seq 12)) -d 0.3 -n 1
        record cgroups --per-cgroup -g ipc -d 0.3 -n 1
        perf_stat cgroup-perf -C $last -e cycles,instructions --for-each-cgroup web sleep 0.3""")
    def test_a_cgroup(self):
        for row in (self.out.recording("cgroup").rows()
                    + self.out.recording("cgroups").rows("cgroup", cgroup="/web")):
            self.assertFigures(row, "slow", "ghz", "ipc")
            self.assertWithin(row["cpu_pct"], 100, 1)
            self.assertEqual((state(row, "cycles"), row["running_pct"]), ("exact", 100))
            self.assertRatesAsPerf(row, "cgroup-perf")
        (row,) = self.out.recording("cgroup-twelve").rows()
        self.assertFigures(row, "slow", "ghz")
        self.assertEqual(state(row, "branches"), "scaled")

    @scenario("""
        start $last slow:100
        twelve=branches$(printf ',branches%.0s' $(seq 11))
        record twelve -e $twelve -p $pid -d 0.5 -n 1
        pmtop -o /out/table -A -P -e $twelve,cycles,instructions,branch-misses -d 0.3 -n 1 \\
            --columns busy_pct,cpu_pct,ghz,ipc,branch_miss_pct,cycles/s,comm""")
    def test_multiplexed_counts_are_estimated_and_marked(self):
        (row,) = self.out.recording("twelve").rows()
        known = self.machine.figures("slow")
        for event in row["events"].values():
            self.assertEqual(event["state"], "scaled")
            self.assertWithin(event["count"] / row["interval"],
                              known["ghz"] * known["ipc"] * 0.2e9, 3)
        self.assertEqual(len(row["events"]), 12)
        self.assertRegex(self.out.text("table"), r"~ spin")
        self.assertNotRegex(self.out.text("table"), r"~\S")

    # The built-in sets

    @scenario(SET.format("default", "cycles,instructions,cache-references,cache-misses"), on_metal)
    def test_set_default(self):
        self.assertSet("default", "cache_miss_pct", "cache_mpki")

    @scenario(SET.format("ipc", "cycles,instructions"))
    def test_set_ipc(self):
        self.assertEqual([row["running_pct"] for row in self.assertSet("ipc")], [100] * 3)

    @scenario(SET.format("branch", "branches,branch-misses"))
    def test_set_branch(self):
        self.assertSet("branch", "branch_miss_pct")

    @scenario(SET.format("cache", "L1-dcache-loads,$outer"), on_metal)
    def test_set_cache(self):
        outer = "cache_miss_pct" if self.machine.amd else "llc_miss_pct"
        if not self.machine.hybrid:
            self.assertSet("cache", outer, "l1d_miss_pct")
            return
        for row in self.assertSet("cache", outer):
            self.assertIsNone(count(row, "L1-dcache-load-misses"))
            self.assertEqual(row["running_pct"], 100)
        run = self.out.recording("cache")
        self.assertEqual(state(run.rows()[0], "L1-dcache-load-misses"), "partial")
        self.assertEqual(state(run.rows("cpu", cpu=0)[0], "L1-dcache-load-misses"), "exact")
        self.assertRegex(run.notes["core_type_lacks_event"], "E cores.*L1-dcache-load-misses")

    @scenario(SET.format("tlb", "$loads,dTLB-load-misses"), on_metal)
    def test_set_tlb(self):
        self.assertSet("tlb", "dtlb_miss_pct")

    # Zen 4 needs every counter. Rotation is kernel work, which perf's two events would not cause.
    @scenario("echo 0 >/proc/sys/kernel/nmi_watchdog" + SET.format("topdown", "$topdown"),
              on=lambda machine: has_topdown(machine)
              and not (machine.smt and machine.model == "skylake"))
    def test_set_topdown(self):
        for row in self.assertSet("topdown", *SHARES):
            self.assertAlmostEqual(sum(row.get(key, 0) for key in (*SHARES, "smt_pct")), 100,
                                   delta=0.1)
            if self.machine.model != "skylake":
                self.assertEqual(row["running_pct"], 100)

    @scenario(SET.format("topdown", "stalled-cycles-frontend"),
              on=lambda machine: machine.model == "zen3" and not machine.cloud)
    def test_set_topdown_from_stalls(self):
        self.assertSet("topdown", "stall_frontend_pct")

    @scenario("""
        start $((last - 1)) slow:100
        start $last slow:100
        record smt -g topdown -A -P --per-core -d 0.4 -n 1""",
              on=lambda machine: has_topdown(machine) and machine.smt)
    def test_topdown_with_both_threads_of_a_core_busy(self):
        run = self.out.recording("smt")
        (core,) = run.rows("core", core=run.rows("cpu", cpu=self.machine.last)[0]["core"])
        if self.machine.amd:
            self.assertAlmostEqual(core["smt_pct"], 50, delta=0.5)
            core = {**core, **{key: 2 * core[key] for key in SHARES}}
        self.assertFigures(core, "slow", "ipc", *SHARES)
        if self.machine.model == "skylake":
            self.assertIn("--per-core", run.notes["set_caveat"])
            self.assertIsNone(run.rows("process", comm="spin")[0].get("backend_pct"))

    @scenario("""
        start $last slow:3 idle:2 fast:1 idle:5
        record watchdog -g topdown -A -P -d 0.2 -n 3
        echo 0 >/proc/sys/kernel/nmi_watchdog
        record no-watchdog -g topdown -A -P -d 0.2 -n 3""",
              on=lambda machine: machine.model == "zen4" and not machine.cloud)
    def test_zen_shares_add_up_on_every_row(self):
        for name in "watchdog", "no-watchdog":
            run = self.out.recording(name)
            for row in run.rows() + run.rows("cpu") + run.rows("process"):
                shares = [row[key] for key in (*SHARES, "smt_pct")]
                running_ns = row["events"]["retired-ops"]["running_ns"]
                self.assertEqual(shares.count(None), 0 if running_ns else 5)
                # Another CPU's turn of 20 us can fall between the reads of two counters.
                if running_ns > 5e6:
                    self.assertAlmostEqual(sum(shares), 100, delta=0.5, msg=row)
            for row in run.rows("process", comm="spin"):
                self.assertIsNotNone(row["ipc"])
                self.assertEqual(row["running_pct"] == 100, name == "no-watchdog")

    @scenario("""
        start $last slow:100
        record power -g power -d 0.3 -n 1
        perf_stat power-perf -a -e power/energy-pkg/ sleep 0.3""", on_metal)
    def test_set_power(self):
        (row,) = self.out.recording("power").rows()
        joules, seconds = self.perf_counts("power-perf")["power/energy-pkg/"]
        self.assertWithin(row["watts"], 50, 1)
        self.assertWithin(row["watts"], joules / seconds, 1)
        if not self.machine.amd:
            self.assertWithin(row["core_watts"], 30, 1)
            self.assertWithin(row["ram_watts"], 8, 1)

    @scenario("""
        for set in software sched faults; do
            record $set -g $set -- sh -c 'pages 5000; spin 200 idle:1'
        done
        perf_stat software-perf -e context-switches,page-faults,minor-faults \\
            sh -c 'pages 5000; spin 200 idle:1'""")
    def test_the_software_sets(self):
        theirs = self.perf_counts("software-perf")
        for name, event in (("software", "page-faults"), ("faults", "minor-faults")):
            self.assertWithin(count(self.out.recording(name).total(), event), theirs[event][0], 1)
            self.assertTrue(5000 < theirs[event][0] < 5400, theirs)
        for name in "software", "sched":
            # Beside the 200 sleeps, a few switches depend on the schedule.
            switches = count(self.out.recording(name).total(), "context-switches")
            self.assertTrue(200 <= switches <= 215, switches)
            self.assertAlmostEqual(switches, theirs["context-switches"][0], delta=8)

    # A hybrid

    @scenario("""
        start 0 slow:100
        (while :; do
            taskset -p $((1 << last)) $pid; sleep 0.07; taskset -p 1 $pid; sleep 0.07
        done) >/dev/null & mover=$!
        events=cycles,instructions,cpu_core/branches/,cpu_atom/branches/,L1-dcache-load-misses
        record mover -e $events -p $pid -d 0.5 -n 1
        record mover-rows -e $events -P -d 0.5 -n 1
        record mover-alone -e cpu_core/cycles/ -p $pid -d 0.5 -n 1
        record mover-samples -S -e L1-dcache-load-misses -p $pid -d 0.2 -n 1
        record mover-topdown -g topdown -p $pid -d 0.5 -n 1
        kill $mover""", on=lambda machine: machine.hybrid)
    def test_a_task_that_moves_between_core_types(self):
        for row in (self.out.recording("mover").rows()
                    + self.out.recording("mover-rows").rows("process", comm="spin")):
            events = row["events"]
            self.assertEqual([event["state"] for event in events.values()],
                             ["exact"] * 4 + ["partial"])
            self.assertEqual(row["running_pct"], 100)
            on_p, on_e = events["cpu_core/branches/"], events["cpu_atom/branches/"]
            self.assertWithin(rate(on_p), 3.0 * 0.4 * 0.2e9, 1)
            self.assertWithin(rate(on_e), 2.4 * 0.2 * 0.2e9, 1)
            self.assertWithin(on_p["count"] + on_e["count"], 0.2 * count(row, "instructions"), 1)
            self.assertWithin(count(row, "L1-dcache-load-misses"), on_p["count"] * 1.5 * 0.3, 1)
        (alone,) = self.out.recording("mover-alone").rows()
        self.assertEqual((state(alone, "cpu_core/cycles/"), alone["running_pct"]), ("exact", 100))
        self.assertWithin(alone["ghz"], 3, 1)
        run = self.out.recording("mover-samples")
        self.assertEqual(state(run.rows()[0], "L1-dcache-load-misses"), "partial")
        self.assertIn("E cores", run.notes["core_type_lacks_event"])
        self.assertNotIn("not_supported", run.notes)
        (topdown,) = self.out.recording("mover-topdown").rows()
        self.assertEqual(topdown["running_pct"], 100)
        self.assertFigures(topdown, "slow", *SHARES)

    # A cloud

    @scenario("""
        start $last slow:100
        for set in default cache tlb topdown power; do
            record cloud-$set -g $set -A -P --summary -d 0.1 -n 2 || touch /out/cloud-$set
        done
        record cloud-command -- spin 1 slow:10
        record cloud-samples -e cache-misses --per-dso -- spin 1 slow:200""", in_cloud)
    def test_events_that_a_cloud_blocks_give_no_figure(self):
        blocked = re.compile(r"(cache|l1d|llc|dtlb)_(miss_pct|mpki)|stall_.*|watts|smt_pct|"
                             + "|".join(SHARES))
        for name in "default", "cache", "tlb", "topdown", "power", "command":
            run = self.out.recording(f"cloud-{name}")
            for row in run.select("row") + run.select("total"):
                self.assertEqual([key for key, value in row.items()
                                  if blocked.fullmatch(key) and value is not None], [], name)
        for name in "default", "command":
            run = self.out.recording(f"cloud-{name}")
            self.assertIn("cache-misses", run.notes["event_silent"])
            self.assertEqual(state(run.total(), "cache-misses"), "not_counted")
            self.assertEqual(state(run.total(), "instructions"), "exact")
        self.assertFigures(self.out.recording("cloud-default").total("process", comm="spin"),
                           "slow", "ghz", "ipc")
        run = self.out.recording("cloud-samples")
        self.assertIsNone(count(run.total(), "cache-misses"))
        self.assertIn("cache-misses", run.notes["event_silent"])

    # Sampling

    def perf_samples(self, name):
        """The samples of each of spin's functions in the output of perf report -n."""
        found = re.findall(r"(?m)^ *[\d.]+% +(\d+) +\[\.\] (fast|slow)\b", self.out.text(name))
        return {function: sum(int(samples) for samples, each in found if each == function)
                for function in ("fast", "slow")}

    def assertHalves(self, run, event):
        """Returns the samples of the functions that LAPS runs for 0.5 s each."""
        samples = {}
        for function in "fast", "slow":
            row = run.total("symbol", symbol=function)
            samples[function] = row.get("inclusive_events", row["events"])[event]["samples"]
            # The guest's sampling interrupts add up to 1% to a function's cycles.
            self.assertWithin(samples[function] * PERIOD,
                              1.005 * 0.5e9 * self.machine.figures(function)["ghz"], 1)
        return samples

    @scenario(f"on $last pmtop -j -o /out/samples -S -- {LAPS}")
    def test_sampling_gives_each_function_its_share_and_ipc(self):
        run = self.out.recording("samples")
        for function in "fast", "slow":
            row = run.total("symbol", symbol=function)
            self.assertAlmostEqual(row["share_pct"], 50, delta=2)
            self.assertWithin(row["ipc"], self.machine.figures(function)["ipc"], 5)

    @scenario("on $last pmtop -j -o /out/alone -a -S -P -e cycles -c 3000000 -- spin 1 slow:1000")
    def test_loading_symbols_does_not_compete_with_the_command(self):
        run = self.out.recording("alone")
        self.assertWithin(run.total()["interval"], 1, 3)
        self.assertGreater(run.total("process", comm="spin")["share_pct"], 98)

    @scenario(f"""
        cd /tmp
        on $last pmtop -j -o /out/written -S -e cycles:u -c {PERIOD} -w ours.data -- {LAPS}
        on $last perf record -q -B -N -e cycles:u -c {PERIOD} -o theirs.data {LAPS}
        for file in ours theirs; do
            perf report --stdio -n --sort sym -i $file.data >/out/$file.report
        done
        record read-back -S -i ours.data""")
    def test_a_fixed_period_beside_perf_and_read_by_perf(self):
        ours = self.assertHalves(self.out.recording("written"), "cycles:u")
        self.assertEqual(self.perf_samples("ours.report"), ours)
        for function, samples in self.perf_samples("theirs.report").items():
            self.assertWithin(ours[function], samples, 1)
            self.assertEqual(
                self.out.recording("read-back").total("symbol", symbol=function)["samples"],
                ours[function])

    @scenario(f"""
        strace -o /out/opens -e perf_event_open pmtop -o /dev/null -a -S -e cycles:p -- true
        on $last pmtop -j -o /out/precise -a -S --call-graph=fp -e $precise -c {PERIOD} -- {LAPS}
        on $last pmtop -j -o /out/precise-task -S --call-graph=fp -e $precise -c {PERIOD} \\
            -- {LAPS}""")
    def test_precise_sampling(self):
        """AMD sends it to IBS. Elsewhere there is no PEBS, and pmtop steps down."""
        for name in "precise", "precise-task":
            self.assertHalves(self.out.recording(name), self.variables()["precise"])
        precise = re.search(r"(?m)precise_ip=1.* = \d+$", self.out.text("opens"))
        self.assertEqual(bool(precise), self.machine.amd and not self.machine.cloud)

    # An ordinary user

    @scenario(f"""
        echo 2 >/proc/sys/kernel/perf_event_paranoid
        as_user "taskset $((1 << last)) sh -ec '
            pmtop -j -o /out/user -- spin 1 slow:500
            perf stat -j --no-scale -o /out/user-perf -e cycles:u,instructions:u spin 1 slow:500
            pmtop -o /out/user-text -g sched -- true 2>/out/user-notes
            pmtop -j -o /out/user-samples -S -c {PERIOD} -- {LAPS}
            pmtop -S -e context-switches -- true 2>/out/user-refusal && exit 1
            spin 0 slow:100 &
            taskset 1 pmtop -j -o /out/user-rows -P -d 0.3 -n 2'"
        """)
    def test_an_ordinary_user_at_paranoid_2(self):
        run = self.out.recording("user")
        self.assertIn("user_mode_only", run.notes)
        self.assertFigures(run.total(), "slow", "ipc")
        for event, (theirs, _) in self.perf_counts("user-perf").items():
            self.assertWithin(count(run.total(), event), theirs, 1)
        self.assertRegex(self.out.text("user-text"), "<not permitted> +context-switches")
        for name in "user-notes", "user-refusal":
            self.assertRegex(self.out.text(name), "context-switches happens in the kernel.*sudo")
        self.assertHalves(self.out.recording("user-samples"), "cycles")
        (row,) = self.out.recording("user-rows").rows("process", comm="spin", frame=2)
        self.assertFigures(row, "slow", "ipc")

    # The screen

    @scenario("""
        start $last fast:100
        tmux -u new-session -d -x 80 -y 24 'pmtop -g ipc -d 0.3 -c 10300001'
        capture overview ' spin$'
        tmux send-keys Enter
        capture functions '[0-9] .* fast$'
        tmux send-keys q
        tmux -u new-session -d -x 80 -y 24 \\
            "pmtop -d 0.3 -e cycles,instructions$(printf ',branches%.0s' $(seq 10)),branch-misses"
        capture multiplexed '~.* spin$'""")
    def test_the_screen(self):
        known = self.machine.figures("fast")
        ghz, ipc = re.search(r" (\d\.\d\d) +(\d\.\d\d) .* 100 spin\n",
                             self.out.text("overview")).groups()
        self.assertWithin(float(ghz), known["ghz"], 1)
        self.assertWithin(float(ipc), known["ipc"], 1)
        share, sampled_ipc = re.search(r"(\S+) +\S+ +(\S+) +u +spin +fast\n",
                                       self.out.text("functions")).groups()
        self.assertGreater(float(share), 95)
        # The first interval has some 50 samples of cycles.
        self.assertWithin(float(sampled_ipc), known["ipc"], 5)
        (ipc,) = re.search(r" (\d\.\d\d)~ .* spin\n", self.out.text("multiplexed")).groups()
        self.assertWithin(float(ipc), known["ipc"], 3)
        self.assertNotRegex(self.out.text("multiplexed"), r"\d~\S")
