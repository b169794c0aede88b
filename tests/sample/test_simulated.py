"""Sampling on the simulated machine. At 3 GHz and -F 1000, a millisecond is a sample."""

import harness
import sim
from profiles import folded, sampled_events, value
from terminal import Terminal, needs_tmux

KHZ = ("-S", "-F", 1000)
# One sample of 48 bytes for each millisecond on a CPU.
EVERY_MS = ("-S", "-e", "cycles", "-c", 3000000)
APP = {"main;fast": (5, 2.0), "main;slow": (3, 0.5), "main;read;vfs_read_[k]": (2, 1.0)}
APP_SAMPLES = {"fast": 500, "slow": 300, "vfs_read": 200}
KALLSYMS = "/proc/kallsyms"


def samples(rows, key, event=None):
    return {row[key]: value(row, event)["samples"] for row in rows}


def totals(run, scope, key=None):
    return samples(run.totals(scope), key or scope)


def by_interval(run, scope="all", **fields):
    return list(samples(run.rows(scope, **fields), "frame").values())


def for_seconds(count):
    return ("-n", count, "--summary")


def app(model="icelake", **options):
    return sim.Machine(model, **options).task(100, "app", {0: 1}, code=APP)


class Functions(harness.TestCase):
    def test_shares_and_ipc(self):
        for model in ("icelake", "zen4", "neoverse_n1"):
            with self.subTest(model):
                run = app(model).record(*KHZ, *for_seconds(2))
                self.assertEqual(
                    [(row["dso"], row["symbol"], row["samples"], row["share_pct"],
                      round(row["ipc"], 2)) for row in run.totals("symbol")],
                    [("app", "fast", 1000, 50, 2), ("app", "slow", 600, 30, 0.5),
                     ("[kernel]", "vfs_read", 400, 20, 1)])
                self.assertEqual(harness.count(run.total(), "cycles"), 6e9)
                self.assertEqual(run.notes, {})

    def test_samples_at_a_frequency_are_weighted_by_their_periods(self):
        run = app().record(*KHZ, "-e", "instructions", *for_seconds(1))
        self.assertEqual(totals(run, "symbol"), APP_SAMPLES)
        self.assertEqual({row["symbol"]: value(row)["count"] for row in run.totals("symbol")},
                         {"fast": 3e9, "slow": 0.45e9, "vfs_read": 0.6e9})

    def test_a_fixed_period(self):
        run = app().record("-S", "-c", 3000000, *for_seconds(1))
        self.assertEqual(samples(run.totals("symbol"), "symbol", "cycles"), APP_SAMPLES)
        self.assertEqual(samples(run.totals("symbol"), "symbol", "instructions"),
                         {"fast": 1000, "slow": 150, "vfs_read": 200})
        run = app().record("-S", "-e", "page-faults", "-c", 10, *for_seconds(1))
        self.assertEqual(totals(run, "symbol"), {"fast": 50, "slow": 30, "vfs_read": 20})

    def test_modes(self):
        for event in ("cycles", "cpu-clock"):
            for mode, expected in ("u", {"fast": 500, "slow": 300}), ("k", {"vfs_read": 200}):
                with self.subTest(event=event, mode=mode):
                    run = app().record(*KHZ, "-e", f"{event}:{mode}", *for_seconds(1))
                    self.assertEqual(totals(run, "symbol"), expected)

    def test_a_clock_stands_in_without_a_pmu(self):
        run = app("no_pmu").record(*KHZ, *for_seconds(1))
        self.assertEqual(sampled_events(run), {"cpu-clock": "all"})
        self.assertEqual(totals(run, "symbol"), APP_SAMPLES)
        self.assertIn("fallback", run.notes)

    def test_precision_steps_down(self):
        for level in range(3):
            machine = app().max_precise(level)
            self.assertEqual(totals(machine.record(*KHZ, *for_seconds(1)), "symbol"), APP_SAMPLES)
            self.assertEqual({call["precise_ip"] for call in machine.opens(type=0, closed=1)},
                             {level})

    def test_stacks(self):
        done = app().run("--folded", "-F", 1000, "-n", 1)
        self.assertEqual(folded(done.stdout), {("app", "main", "fast"): 1.5e9,
                                               ("app", "main", "slow"): 0.9e9,
                                               ("app", "main", "read", "vfs_read"): 0.6e9})

    def test_the_listing_is_in_order_across_cpus(self):
        machine = app().task(200, "other", {1: 0.7})
        done = machine.run("--dump-samples", "-j", *EVERY_MS[1:], "-n", 1)
        listed = harness.Recording(done.stdout).select("sample")
        times = [sample["time"] for sample in listed]
        self.assertEqual(times, sorted(times))
        self.assertEqual([sum(sample["symbol"] == name for sample in listed)
                          for name in (*APP_SAMPLES, "main")], [500, 300, 200, 700])

    def test_an_event_that_cannot_interrupt(self):
        run = app().record(*KHZ, "-e", "cycles,msr/aperf/", *for_seconds(1))
        self.assertEqual(sampled_events(run), {"cycles": "all"})
        self.assertEqual(list(run.notes), ["not_sampled"])


class Counters(harness.TestCase):
    def test_groups_that_take_turns_are_not_scaled(self):
        for target in (), ("-p", 100):
            run = app("zen4").pin(4).record(
                "-S", "-c", 300000, "-e", "{cycles,instructions},{branches,branch-misses}",
                *target, *for_seconds(1))
            self.assertEqual(value(run.total(), "cycles")["samples"], 5000)
            self.assertEqual(value(run.total(), "cycles")["state"], "partial")
            self.assertEqual(run.total("symbol", symbol="fast")["ipc"], 2)
            self.assertEqual(list(run.notes), ["multiplexed"])

    def test_only_an_event_without_a_counter_is_not_counted(self):
        run = app().starve("branches").record(*KHZ, "-e", "cycles,branches,alignment-faults",
                                              *for_seconds(1))
        self.assertEqual([each["state"] for each in run.total()["events"].values()],
                         ["sampled", "not_counted", "sampled"])
        self.assertEqual(list(run.notes), ["not_counted"])

    def test_a_total_that_lacks_some_seconds_is_partial(self):
        machine = sim.Machine("zen4").held_task(5, 100, "app", on={0: 1})
        machine.at(2).pin(6)
        run = machine.record(*KHZ, "-e", "cycles", "--", "app")
        self.assertEqual((value(run.total())["samples"], value(run.total())["state"]),
                         (2000, "partial"))

    def test_throttling(self):
        run = app().max_sample_rate(2000).record("-S", "-e", "cycles", "-c", 300000,
                                                 *for_seconds(1))
        self.assertEqual((value(run.total())["samples"], value(run.total())["throttled"]),
                         (2000, 1000))
        self.assertEqual(list(run.notes), ["throttled"])

    def test_the_frequency_is_clamped(self):
        run = app().max_sample_rate(1000).record("-S", "-e", "cpu-clock:k", "-F", 5000,
                                                 *for_seconds(1))
        self.assertEqual(totals(run, "symbol"), {"vfs_read": 200})
        self.assertEqual(list(run.notes), ["frequency_clamped"])


class Targets(harness.TestCase):
    def setUp(self):
        """alice's process has two threads, and later a third and a child. Others are root's."""
        self.machine = sim.Machine().task(1, "init", {3: 0.1}, ppid=0)
        self.machine.task(100, "app", {0: 0.5, 1: 0.25}, user="alice", code=APP)
        self.machine.task(101, "early", {1: 0.5}, pid=100, user="alice", code={"first": 1})
        self.machine.at(0.5).task(102, "late", {2: 1}, pid=100, user="alice", code={"second": 1})
        self.machine.at(1.2).task(200, "child", {0: 0.5}, ppid=100, user="alice")
        self.machine.at(1.4).exit(200).at(2.5).exit(102)
        self.process = {100: 2250, 101: 1500, 102: 2000}

    def threads(self, *args):
        self.run_ = self.machine.record(*KHZ, "-H", *for_seconds(3), *args)
        return totals(self.run_, "thread", "tid")

    def test_the_machine(self):
        self.assertEqual(self.threads(), {1: 300, **self.process, 200: 100})
        child = self.run_.total("thread", tid=200)
        self.assertEqual((child["comm"], child["exited"]), ("child", True))
        self.assertEqual(self.run_.total("symbol", dso="child", symbol="main")["samples"], 100)

    def test_sampled_and_counted_rows_have_the_same_identity(self):
        machine = sim.Machine().task(1, "init", ppid=0).task(50, "shell", user="alice")
        machine.at(0.5).task(100, "app", {0: 1}, ppid=50, user="alice", code=APP)
        machine.at(0.7).task(101, "worker", {1: 1}, pid=100, ppid=50, user="alice", code=APP)

        def identities(*options):
            run = machine.record(*options, "-P", "-H", *for_seconds(2))
            return sorted((row["scope"], row.get("tid", 0), row["birth"], row["ppid"], row["user"])
                          for row in run.select("total") if row.get("pid") == 100)

        # In ticks of 10 ms since boot, which was 1000 s before the start.
        expected = [("process", 0, 100050, 50, "alice"), ("thread", 100, 100050, 50, "alice"),
                    ("thread", 101, 100070, 50, "alice")]
        self.assertEqual(identities(), expected)
        self.assertEqual(identities(*KHZ), expected)

    def test_a_process_includes_later_threads_once_but_no_children(self):
        self.assertEqual(self.threads("-p", 100), self.process)
        self.assertEqual(by_interval(self.run_, "symbol", symbol="second"), [500, 1000, 500])
        self.assertEqual(self.run_.total("thread", tid=102)["comm"], "late")
        self.assertEqual(self.machine.opens(pid=102), [])

    def test_a_thread(self):
        self.assertEqual(self.threads("-t", 100), {100: 2250})

    def test_a_user_includes_children_at_once_and_others_from_the_next_interval(self):
        self.machine.at(1.5).task(300, "login", {3: 0.5}, user="alice")
        self.assertEqual(self.threads("-u", "alice"), {**self.process, 200: 100, 300: 500})

    def test_cpus(self):
        self.assertEqual(self.threads("-C", "1,3"), {1: 300, 100: 750, 101: 1500})
        self.assertEqual(self.threads("-C", 1, "-p", 100), {100: 750, 101: 1500})
        self.assertEqual(self.run_.notes, {})

    def test_a_thread_without_a_counter_on_the_chosen_cpus(self):
        run = self.machine.starve("cycles").record(*EVERY_MS, "-C", 1, "-p", 100, *for_seconds(1))
        self.assertEqual(value(run.total())["state"], "not_counted")

    def test_an_ordinary_user_gets_their_own_user_mode(self):
        self.machine.user("alice")
        self.assertEqual(self.threads(), {**self.process, 100: 1800, 200: 100})
        self.assertEqual(set(sampled_events(self.run_).values()), {"user"})

    def test_the_end_of_the_process_ends_the_run(self):
        self.machine.at(2.4).exit(100, 101)
        run = self.machine.record(*KHZ, "-p", 100, "-n", 9)
        self.assertEqual(by_interval(run), [1750, 2250, 1000])

    def test_the_events_of_a_thread_that_ended_are_closed(self):
        self.machine.at(2.5).exit(101)
        self.machine.record(*KHZ, "-p", 100, "-n", 5)
        self.assertEqual({call["closed"] for call in self.machine.opens(pid=101)}, {4})

    def test_a_command_includes_its_descendants(self):
        machine = sim.busy().held_task(2.5, 100, "app", on={3: 0.4}, code=APP)
        machine.at(1).task(200, "child", {3: 0.5}, ppid=100).at(2).exit(200)
        run = machine.record(*KHZ, "--", "app")
        self.assertEqual(totals(run, "symbol"), {**APP_SAMPLES, "main": 500})
        self.assertEqual(run.total()["interval"], 2.5)


class Hybrids(harness.TestCase):
    MODELS = {"alderlake": "cpu_core/cycles/", "big_little": "armv8_cortex_a55/cpu_cycles/"}

    def test_both_types_of_core_add_up(self):
        for model in self.MODELS:
            for target in (), ("-p", 100):
                with self.subTest(model=model, target=target):
                    machine = sim.Machine(model).task(100, "app", {0: 0.6, 3: 0.4}, code=APP)
                    run = machine.record(*KHZ, "-A", *target, *for_seconds(1))
                    self.assertEqual(totals(run, "symbol"), APP_SAMPLES)
                    self.assertEqual(totals(run, "cpu"), {0: 600, 3: 400})
                    self.assertEqual(run.notes, {})

    def test_time_on_the_other_type_of_core_is_not_time_without_a_counter(self):
        for model, event in self.MODELS.items():
            for events in event, f"cpu-clock,{event}":
                with self.subTest(model=model, events=events):
                    machine = sim.Machine(model).task(100, "app", {0: 0.25, 3: 0.75})
                    machine.at(1).change(100, on={3: 1})
                    run = machine.record(*KHZ, "-e", events, "-p", 100, "-n", 2)
                    self.assertEqual([(value(row, event)["samples"], value(row, event)["state"])
                                      for row in run.rows()], [(250, "sampled"), (0, "sampled")])
                    self.assertEqual(run.notes, {})

    def test_time_without_a_counter_on_the_events_own_type_still_is(self):
        machine = sim.Machine("alderlake").task(100, "app", {0: 0.25, 3: 0.75}).starve("cycles")
        run = machine.record(*KHZ, "-e", "cpu_core/cycles/", "-p", 100, "-n", 1)
        self.assertEqual(list(run.notes), ["not_counted"])


class Hotplug(harness.TestCase):
    def test_a_cpu_that_goes_and_comes_back(self):
        machine = app().task(200, "other", {1: 1})
        machine.at(1.25).offline(1).at(2.5).online(1)
        run = machine.record(*KHZ, "-A", "-n", 4)
        self.assertEqual(samples(run.rows("cpu", cpu=1), "frame"), {1: 1000, 2: 250, 4: 1000})
        self.assertEqual(by_interval(run, "cpu", cpu=0), [1000] * 4)
        self.assertEqual(list(run.notes), ["cpu_offline"])

    def test_a_short_absence_is_noticed_in_its_own_interval(self):
        machine = app()
        machine.at(1.25).offline(0).at(1.5).online(0)
        run = machine.record(*KHZ, "-n", 4)
        self.assertEqual(by_interval(run), [1000, 250, 1000, 1000])
        self.assertEqual(list(run.notes), ["cpu_offline"])

    def test_a_threads_events_outlast_it(self):
        machine = app()
        machine.at(1.2).offline(0).at(1.4).online(0)
        run = machine.record(*KHZ, "-p", 100, "-n", 3)
        self.assertEqual(by_interval(run), [1000, 800, 1000])

    def late_machine(self, model, offline, held=False):
        """CPU 3 comes online at 1.5 s, for a thread that was started at 0.5 s."""
        machine = sim.Machine(model)
        for cpu in offline:
            machine.offline(cpu)
        if held:
            machine.held_task(4, 100, "app", on={0: 1})
        else:
            machine.task(100, "app", {0: 1})
        machine.at(0.5).task(101, "late", {3: 1}, pid=100, code={"moved": 1})
        return machine.at(1.5).online(3)

    def test_a_cpu_that_was_offline_at_the_start(self):
        for model in ("icelake", "alderlake", "big_little"):
            for offline in (3,), (2, 3):
                for target in ("-a",), ("-p", 100), ("-u", "root"), ("-d", 1, "--", "app"):
                    with self.subTest(model=model, offline=offline, target=target):
                        held = "--" in target
                        run = self.late_machine(model, offline, held).record(
                            *KHZ, *(() if held else for_seconds(4)), *target)
                        waits = target == ("-a",) or model == "alderlake"
                        self.assertEqual(totals(run, "symbol"),
                                         {"main": 4000, "moved": 2000 if waits else 2500})
                        self.assertEqual(list(run.notes), ["cpu_offline"] * waits)
                        self.assertEqual(value(run.total())["state"],
                                         "partial" if waits else "sampled")

    def test_a_cpu_that_comes_online_twice_is_sampled_once(self):
        machine = self.late_machine("alderlake", (3,))
        machine.at(2.5).offline(3).at(3.5).online(3)
        run = machine.record(*KHZ, "-p", 100, "-n", 5)
        self.assertEqual(samples(run.rows("symbol", symbol="moved"), "frame"),
                         {3: 500, 4: 500, 5: 1000})

    def test_a_recording_of_a_core_type_that_came_late(self):
        machine = sim.Machine("big_little").offline(0).offline(1)
        machine.task(100, "app", {0: 1}, code=APP).task(200, "other", {2: 1})
        machine.at(0.5).online(0)
        path = self.scratch() / "perf.data"
        self.assertNotIn("own tasks", machine.run("-w", path, "-F", 1000, "-n", 2).stderr)
        # The CPU is picked up at the end of the first interval.
        self.assertEqual(totals(machine.record("-S", "-e", "cycles", "-i", path), "symbol"),
                         {"fast": 500, "slow": 300, "vfs_read": 200, "main": 2000})

    def test_a_recording_of_nothing_can_be_read(self):
        machine = app()
        path = self.scratch() / "perf.data"
        machine.run("-w", path, "-u", 4711, "-n", 1)
        self.assertEqual(list(machine.record("-S", "-i", path).notes), ["no_samples"])


class Rings(harness.TestCase):
    # The least ring holds 4,095 bytes.
    ROOM = 85

    def small_rings(self, pages):
        """Each of the four rings may have a control page and that many more."""
        return app().user("alice", "perfmon").limits(locked=0).mlock_kb(4 + 4 * pages)

    def test_they_shrink_to_the_allowance(self):
        for pages, size in (128, 256 << 10), (63, 128 << 10), (2, 8 << 10):
            machine = self.small_rings(pages)
            run = machine.record(*KHZ, "-e", "cycles", *for_seconds(1))
            self.assertEqual([(call["cpu"], call["size"]) for call in machine.calls("map")[-4:]],
                             [(cpu, size) for cpu in range(4)])
            self.assertEqual(totals(run, "symbol"), APP_SAMPLES)

    def test_without_locked_memory(self):
        self.assertIn("no locked memory", self.small_rings(0).run("-S", status=1).stderr)

    def test_a_ring_is_read_when_half_full_and_across_its_end(self):
        run = self.small_rings(1).record(*EVERY_MS, *for_seconds(1))
        self.assertEqual(totals(run, "symbol"), APP_SAMPLES)
        self.assertEqual(run.notes, {})

    def stalled(self, machine, *args):
        """The ring is empty when pmtop stops for half a second."""
        machine.change(100, on={}, code=None).at(0.25).stall(0.5).change(100, on={0: 1})
        run = machine.record(*EVERY_MS, *for_seconds(2), *args)
        return run, [(value(row)["samples"], value(row)["lost"]) for row in run.rows()]

    def test_losses_are_counted_once(self):
        for name, machine in (("by both", self.small_rings(1)),
                              ("by the ring", self.small_rings(1).refuse_format_lost())):
            with self.subTest(name):
                run, intervals = self.stalled(machine)
                self.assertEqual(intervals, [(250 + self.ROOM, 500 - self.ROOM), (1000, 0)])
                self.assertEqual(list(run.notes), ["samples_lost"])

    def test_losses_are_known_before_the_next_write(self):
        for machine, lost in ((self.small_rings(1), [500 - self.ROOM, 0]),
                              (self.small_rings(1).refuse_format_lost(), [0, 500 - self.ROOM])):
            machine.at(0.75).change(100, on={}, code=None).at(1.5).change(100, on={0: 1})
            _, intervals = self.stalled(machine)
            self.assertEqual(intervals, list(zip((self.ROOM, 500), lost)))

    def test_a_thread_whose_fork_was_lost_is_not_sampled_twice(self):
        machine = self.small_rings(1)
        machine.at(0.5).task(101, "late", {1: 0.1}, pid=100, code={"second": 1})
        run, _ = self.stalled(machine, "-p", 100)
        self.assertEqual(by_interval(run, "symbol", symbol="second"), [50, 100])

    def test_a_process_whose_maps_were_lost_gets_its_names(self):
        machine = self.small_rings(1).task(1, "init", ppid=0)
        machine.at(0.5).task(200, "late", {0: 0}, code={"second": 1})
        machine.at(1).change(200, on={1: 1})
        run, _ = self.stalled(machine)
        self.assertEqual(run.total("symbol", symbol="second", dso="late")["samples"], 1000)

    def test_a_recording_has_its_losses_once(self):
        path, machine = self.scratch() / "perf.data", self.small_rings(1)
        self.stalled(machine, "-w", path)
        total = value(machine.record("-S", "-i", path).total())
        self.assertEqual((total["samples"], total["lost"]), (1250 + self.ROOM, 500 - self.ROOM))


class Recordings(harness.TestCase):
    def test_what_is_written_reads_back_the_same(self):
        def figures(run):
            return [(row.get("symbol"), row.get("dso"), row.get("comm"), row["samples"], row["ipc"])
                    for scope in ("symbol", "process") for row in run.totals(scope)]

        for model in ("icelake", "alderlake"):
            with self.subTest(model):
                path, machine = self.scratch() / "perf.data", app(model)
                machine.at(0.5).task(200, "late", {3: 0.2}, ipc=3)
                live = machine.record(*KHZ, "-P", "--call-graph", "-w", path, *for_seconds(1))
                sampled = [row for row in live.totals("symbol") if row["samples"]]
                self.assertEqual(samples(sampled, "symbol"), {**APP_SAMPLES, "main": 100})
                stored = machine.record("-S", "-P", "-e", "cycles,instructions", "-i", path)
                self.assertEqual(figures(stored), figures(live))
                stacks = folded(machine.run("--folded", "-i", path).stdout)
                self.assertEqual(stacks["app", "main", "read", "vfs_read"], 0.6e9)

    def test_a_hybrids_events_are_named_after_their_pmus(self):
        path, machine = self.scratch() / "perf.data", app("alderlake")
        machine.run("-w", path, "-e", "cycles,branches:u", "-n", 1)
        names = [f"{pmu}/{event}" for pmu in ("cpu_core", "cpu_atom")
                 for event in ("cycles/", "branches/u")]
        apart = machine.record("-i", path, "-e", ",".join(names))
        self.assertCountEqual(sampled_events(apart), names)
        self.assertCountEqual(sampled_events(machine.record("-i", path)),
                              ["cycles", "branches:u", "dummy:u"])


class SetUp(harness.TestCase):
    """Symbols are not read while the measurement runs, where that can be helped."""

    SECONDS = 2.5

    def command(self, seconds=SECONDS, **task):
        return sim.Machine().held_task(seconds, 100, "app", **{"on": {0: 1}, "code": APP, **task})

    def phases(self, machine, path):
        """When the file was read, beyond an ELF header: before sampling, during it or after."""
        calls = machine.calls()
        began = next(i for i, call in enumerate(calls) if call["call"] == "map")
        return {"before" if i < began else "after" if call["time"] >= self.SECONDS else "during"
                for i, call in enumerate(calls) if call["call"] == "read"
                and call["path"].endswith(path) and (call["offset"] or path == KALLSYMS)}

    def test_a_total_is_named_after_the_end(self):
        for target in (), ("--folded",):
            with self.subTest(target):
                machine = self.command()
                machine.run(*KHZ, *target, "--", "app")
                self.assertEqual(self.phases(machine, KALLSYMS), {"after"})
                self.assertEqual(self.phases(machine, "/app"), {"after"})

    def test_the_kernel_is_read_first_where_it_cannot_wait(self):
        for args in (("-S", "-d", 1), ("--per-dso", "-d", 1, "-a"), ("--dump-samples",),
                     ("-S", "-a"), ("-S", "-w", self.scratch() / "perf.data")):
            with self.subTest(args):
                machine = self.command()
                machine.run(*args, "--", "app")
                reads = [call["time"] for call in machine.calls("read", path=KALLSYMS)]
                self.assertIn("before", self.phases(machine, KALLSYMS))
                self.assertEqual(set(reads), {0})

    def test_a_named_process_is_read_first_too(self):
        machine = app().slow_reads(0.25)
        run = machine.record(*KHZ, "-p", 100, "-n", 1)
        self.assertEqual(samples(run.rows("symbol"), "symbol"), APP_SAMPLES)
        self.assertEqual(run.rows()[0]["interval"], 1)
        start = machine.calls("map")[0]["time"]
        self.assertEqual([call["path"] for call in machine.calls("read")
                          if start <= call["time"] < start + 1], [])

    def test_describing_the_machine_to_a_recording_is_not_measured(self):
        path, machine = self.scratch() / "perf.data", app().slow_reads(0.02)
        run = machine.record(*KHZ, "-w", path, *for_seconds(1))
        self.assertEqual((run.total()["interval"], totals(run, "symbol")), (1, APP_SAMPLES))
        self.assertEqual(totals(machine.record("-S", "-i", path), "symbol"), APP_SAMPLES)

    def test_a_run_that_needs_no_kernel_names_reads_none(self):
        machine = self.command()
        machine.run(*KHZ, "-e", "cycles:u", "-d", 1, "--", "app")
        self.assertEqual(machine.calls("read", path=KALLSYMS), [])

    def test_a_recording_of_user_mode_reads_only_where_the_kernel_starts(self):
        machine = self.command()
        machine.run("-e", "cycles:u", "-w", self.scratch() / "perf.data", "--", "app")
        self.assertEqual({call["offset"] for call in machine.calls("read", path=KALLSYMS)}, {0})

    def test_a_program_that_is_gone_by_the_end_keeps_its_names(self):
        machine = self.command(on={})
        machine.at(0.2).task(200, "conftest", {1: 1}, ppid=100, code=APP)
        machine.at(1.2).exit(200).delete("conftest")
        self.assertEqual(totals(machine.record(*KHZ, "--", "app"), "symbol"), APP_SAMPLES)

    def test_generated_code_is_named_before_its_addresses_are_used_again(self):
        machine = self.command(3, code={"main;old_[j]": 1})
        machine.at(0.5).change(100, on={})
        machine.at(2).change(100, on={0: 1}, code={"main;new_[j]": 1})
        self.assertEqual(totals(machine.record(*KHZ, "--", "app"), "symbol"),
                         {"old": 500, "new": 1000})

    def test_a_total_lets_go_of_programs_before_descriptors_run_out(self):
        machine = self.command(6, on={}).limits(64, 64)
        for number in range(50):
            start = 0.1 * number + 0.05
            machine.at(start).task(200 + number, f"test{number}", {1: 1}, ppid=100)
            machine.at(start + 0.1).exit(200 + number)
        run = machine.record(*KHZ, "--", "app")
        self.assertEqual(samples(run.totals("symbol", symbol="main"), "dso"),
                         {f"test{number}": 100 for number in range(50)})
        self.assertEqual(run.total()["interval"], 6)
        self.assertEqual(self.phases(machine, "/test0"), {"during"})

    def test_a_total_is_named_early_rather_than_grow_without_limit(self):
        """These stacks have 70,000 frames in all."""
        machine = self.command(on={}).max_sample_rate(200000)
        deep = ";".join(f"f{depth}" for depth in range(100))
        for number in range(70):
            machine.task(200 + number, f"t{number}", {number % 4: 0.05}, pid=100,
                         code={f"root{branch};{deep}": 1 for branch in range(10)})
        done = machine.run("--folded", "-o", "-", "-a", "-e", "cycles", "-c", 3000000, "--", "app")
        self.assertEqual(self.phases(machine, "/app"), {"during"})
        self.assertEqual(list(folded(done.stdout).values()), [12 * 3e6] * 700)

    def test_a_total_ends_with_the_process_that_it_is_of(self):
        machine = self.command(9).task(200, "other", {1: 1})
        machine.at(1.5).exit(200)
        total = machine.record(*KHZ, "-p", 200, "--", "app").total()
        self.assertEqual((total["interval"], total["samples"]), (2, 1500))


@needs_tmux
class Screen(harness.TestCase):
    def test_the_sample_view(self):
        machine = app()
        with Terminal(*machine.command(), *KHZ, "-d", 1) as terminal:
            harness.eventually(lambda: machine.calls("map"), "the rings")
            self.assertEqual(machine.calls("read"), [], "keys would wait for symbols")
            machine.advance(3)
            terminal.wait_for(r"Sampling cycles, instructions +1000 samples/s(.|\n)*"
                              r"50\.0 .* 2\.00 +u +app +fast\n(.*└.*\n)?"
                              r" +30\.0 .* 0\.50 +u +app +slow\n"
                              r" +20\.0 .* 1\.00 +k +\[kernel\] +vfs_read\n")
