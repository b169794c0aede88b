"""The engine on simulated machines, where every count is known."""

import csv
import errno
import itertools

import harness
import sim
from harness import count, state


class Metrics(harness.TestCase):
    def test_cache_and_branch_ratios_for_cpus_and_processes(self):
        expected = {"default": {"cache_miss_pct": 20, "cache_mpki": 2, "ipc": 2},
                    "branch": {"branch_miss_pct": 2},
                    "cache": {"l1d_miss_pct": 5, "llc_miss_pct": 25},
                    "tlb": {"dtlb_miss_pct": 0.1}}
        for name, metrics in expected.items():
            recording = sim.busy().record("-g", name, "-A", "-P", "-n", 1)
            rows = recording.rows("cpu", cpu=1) + recording.rows("process", comm="cc1")
            self.assertEqual(len(rows), 2)
            for row in rows:
                for key, value in metrics.items():
                    with self.subTest(key, scope=row["scope"]):
                        self.assertWithin(row[key], value, 1)

    def test_times_and_identity(self):
        recording = sim.busy().record("-A", "-P", "-n", 1)
        (nginx,) = recording.rows("process", pid=812)
        (cpu,) = recording.rows("cpu", cpu=2)
        self.assertEqual((nginx["user"], nginx["ppid"], nginx["cgroup"]), ("www-data", 1, "/web"))
        for row in nginx, cpu:
            self.assertWithin(row["cpu_pct"], 40, 3)
            self.assertWithin(row["sys_pct"], 10, 11)
        self.assertWithin(nginx["ghz"], 3, 0.1)
        self.assertWithin(cpu["ghz"], 1.2, 0.1)
        self.assertWithin(cpu["busy_ghz"], 3, 0.1)

    def test_an_event_that_never_ran_is_not_0(self):
        machine = sim.busy().starve("cache-misses")
        recording = machine.record("-A", "-P", "-n", 2)
        for row in (recording.rows() + recording.rows("cpu", cpu=0)
                    + recording.rows("process", pid=812)):
            self.assertEqual(state(row, "cache-misses"), "not_counted")
            self.assertIsNone(count(row, "cache-misses"))
            self.assertIsNone(row["cache_miss_pct"])
            self.assertIsNotNone(row["ipc"])
        self.assertIn("cache-misses", recording.notes["not_counted"])
        text = machine.run("-b", "-n", 1, "--columns", "ipc,cache_miss_pct").stdout
        self.assertEqual(text.split()[-1], "-")

    def test_a_pmu_that_counts_nothing_gives_no_ipc(self):
        recording = sim.busy(virtual=True).silence().record("-A", "-P", "-n", 1)
        self.assertIn("pmu_silent", recording.notes)
        for row in recording.rows() + recording.rows("cpu") + recording.rows("process"):
            self.assertIsNone(row["ipc"])
            self.assertIsNone(row["ghz"])
            self.assertIsNone(count(row, "cache-misses"))
        self.assertWithin(recording.rows("process", pid=2290)[0]["cpu_pct"], 100, 1)

    def test_without_a_pmu_the_software_events_count(self):
        recording = sim.busy("no_pmu").record("-P", "-n", 1)
        (row,) = recording.rows("process", pid=2290)
        self.assertIn("no_pmu", recording.notes)
        self.assertWithin(count(row, "page-faults"), 1000, 1)


class Topology(harness.TestCase):
    def test_both_sides_of_a_ratio_come_from_the_same_core_types(self):
        machine = sim.Machine("alderlake", cpus=4)
        for cpu in range(4):
            machine.task(100 + cpu, "busy", {cpu: 1}, ghz=3, ipc=2)
        (row,) = machine.record("-n", 1, "-e", "cpu_core/cycles/,task-clock").rows()
        self.assertWithin(row["ghz"], 3, 0.1)
        (row,) = machine.record(
            "-n", 1, "-e", "cpu_core/cycles/,cpu_atom/cycles/,cpu_core/instructions/").rows()
        self.assertWithin(row["ipc"], 2, 0.1)

    def test_no_ratio_divides_one_core_type_by_both(self):
        (row,) = sim.busy("alderlake").record("-g", "cache", "-n", 1).rows()
        self.assertNotIn("l1d_miss_pct", row)
        self.assertWithin(row["llc_miss_pct"], 25, 1)

    def test_a_task_on_two_core_types_is_the_plain_sum(self):
        for model in "alderlake", "big_little":
            machine = sim.Machine(model).task(100, "mover", {0: 0.25, 3: 0.75}, ghz=2, ipc=1.5)
            for target in [], ["-p", 100], ["-t", 100]:
                with self.subTest(model, target=target):
                    recording = machine.record(*target, "-g", "ipc", "-P", "-n", 1)
                    (row,) = recording.rows("process", pid=100)
                    self.assertWithin(count(row, "cycles"), 2e9, 0.01)
                    self.assertWithin(count(row, "instructions"), 3e9, 0.01)
                    self.assertEqual((state(row, "cycles"), row["running_pct"]), ("exact", 100))

    def test_multiplexing_on_a_hybrid_machine_is_scaled_once(self):
        machine = sim.Machine("alderlake").task(100, "mover", {0: 0.25, 3: 0.75}, ghz=2)
        (row,) = machine.record("-p", 100, "-e", ",".join(["branches"] * 16), "-n", 1).rows()
        self.assertEqual(state(row, "branches"), "scaled")
        self.assertWithin(count(row, "branches"), 0.4e9, 1)

    def test_one_core_types_event_is_not_scaled_for_the_others_time(self):
        machine = sim.Machine("alderlake").task(100, "mover", {0: 0.25, 3: 0.75}, ghz=2)
        (row,) = machine.record("-p", 100, "-e", "cpu_core/cpu-cycles/", "-n", 1).rows()
        self.assertWithin(count(row, "cpu_core/cpu-cycles/"), 0.5e9, 0.01)
        self.assertWithin(row["ghz"], 2, 0.1)

    def test_a_core_type_that_lacks_an_event_makes_sums_partial(self):
        machine = sim.Machine("alderlake").task(100, "mover", {0: 0.25, 3: 0.75})
        machine.task(101, "big", {1: 1}).task(102, "small", {2: 1})
        recording = machine.record("-e", "cycles,L1-dcache-load-misses", "-A", "-P", "-n", 1)
        rows = [recording.rows()[0], recording.rows("cpu", cpu=1)[0],
                *(recording.rows("process", pid=pid)[0] for pid in (100, 101, 102))]
        self.assertEqual([state(row, "L1-dcache-load-misses") for row in rows],
                         ["partial", "exact", "partial", "exact", "not_counted"])
        self.assertEqual([row["running_pct"] for row in rows], [100] * 5)
        self.assertIn("E cores", recording.notes["core_type_lacks_event"])

    def test_csv_names_the_partial_figures(self):
        machine = sim.Machine("alderlake").task(100, "mover", {0: 0.25, 3: 0.75})
        machine.task(101, "big", {1: 1})
        for columns in (), ("--columns", "cycles,L1-dcache-load-misses,partial_keys"):
            text = machine.run("-e", "cycles,L1-dcache-load-misses", "-P", "-n", 1, "-x,",
                               *columns).stdout
            self.assertEqual({row["comm"]: row["partial_keys"]
                              for row in csv.DictReader(text.splitlines()) if row["pid"]},
                             {"mover": "L1-dcache-load-misses", "big": ""})

    def test_one_core_types_events_are_scaled_for_their_own_multiplexing(self):
        machine = sim.Machine("alderlake").task(100, "mover", {0: 0.25, 3: 0.75}, ghz=2)
        events = ",".join(["cpu_core/branches/"] * 16)
        (row,) = machine.record("-p", 100, "-e", events, "-n", 1).rows()
        self.assertEqual(state(row, "cpu_core/branches/"), "scaled")
        self.assertWithin(count(row, "cpu_core/branches/"), 0.1e9, 0.1)
        self.assertWithin(row["events"]["cpu_core/branches/"]["enabled_ns"], 0.25e9, 0.1)

    def test_under_a_hypervisor_a_zero_counts_only_once_the_event_has_counted(self):
        for virtual, first in (True, "not_counted"), (False, "exact"):
            machine = sim.Machine(virtual=virtual)
            machine.task(100, "work", {0: 1}, rates={"cache-misses": 0})
            machine.at(1).change(100, rates={"cache-misses": 500})
            machine.at(2).change(100, rates={"cache-misses": 0})
            recording = machine.record("--summary", "-n", 3)
            rows = recording.rows() + recording.totals()
            self.assertEqual([state(row, "cache-misses") for row in rows], [first] + ["exact"] * 3)
            self.assertEqual(count(rows[-1], "cache-misses"), 500)
            self.assertEqual(rows[0]["cache_miss_pct"], None if virtual else 0)
            self.assertEqual("event_silent" in recording.notes, virtual)

    def test_a_total_has_a_zero_once_the_event_has_counted_elsewhere(self):
        machine = sim.Machine("icelake", cpus=2, virtual=True)
        for cpu in 0, 1:
            machine.task(100 + cpu, "app", on={cpu: 1}, rates={"branch-misses": 0})
        machine.at(1.5).change(101, rates={"branch-misses": 1e6})
        for frames, expected in (1, None), (3, 0):
            recording = machine.record("-A", "-e", "branch-misses", "-n", frames, "--summary")
            self.assertEqual(count(recording.total("cpu", cpu=0), "branch-misses"), expected)

    def test_the_machine_is_counted_while_a_type_of_core_is_offline(self):
        machine = sim.Machine("big_little").offline(0).offline(1).task(100, "app", on={2: 1})
        recording = machine.record("-A", "-e", "cycles", "-n", 1)
        self.assertEqual([(row["cpu"], state(row, "cycles")) for row in recording.rows("cpu")],
                         [(2, "exact"), (3, "exact")])

    def test_each_package_is_counted_once(self):
        machine = sim.busy(cpus=8, sockets=2)
        recording = machine.record("-g", "power", "--per-socket", "-P", "-n", 1)
        self.assertWithin(recording.rows()[0]["watts"], 200, 0.1)
        self.assertEqual([round(row["watts"]) for row in recording.rows("socket")], [100, 100])
        self.assertEqual({row.get("watts") for row in recording.rows("process")}, {None})
        (second_socket,) = machine.record("-g", "power", "-C", "6,7", "-n", 1).rows()
        self.assertWithin(second_socket["watts"], 100, 0.1)

    def test_a_task_cannot_count_a_package(self):
        recording = sim.busy().record("-p", 812, "-e", "cycles,power/energy-pkg/", "-n", 1)
        self.assertEqual(state(recording.rows()[0], "power/energy-pkg/"), "not_supported")
        self.assertIn("package_event", recording.notes)

    def test_cores_sockets_and_nodes_add_up_with_holes_in_the_ids(self):
        machine = sim.busy(cpus=[0, 1, 4, 5, 8, 9, 64, 65], sockets=2, smt=True)
        recording = machine.record("-A", "--per-core", "--per-socket", "--per-node", "-n", 1)
        for scope, rows in ("cpu", 8), ("core", 4), ("socket", 2), ("node", 2):
            self.assertEqual(len(recording.rows(scope)), rows)
            cycles = sum(count(row, "cycles") for row in recording.rows(scope))
            self.assertWithin(cycles, 6.9e9, 0.01)

    def test_cpus_beyond_the_descriptor_limit_make_the_total_partial(self):
        recording = sim.busy(cpus=64).limits(64, 64).record("-n", 1)
        self.assertEqual(state(recording.rows()[0], "cycles"), "partial")
        self.assertIn("descriptors", recording.notes)


class Tasks(harness.TestCase):
    def test_only_tasks_that_run_are_attached_and_sleepers_are_let_go(self):
        machine = sim.busy()
        machine.at(1.5).change(812, on={})
        machine.record("-P", "-n", 12)
        self.assertEqual(machine.opens(pid=1), [])
        let_go = max(call["closed"] for call in machine.opens(pid=812))
        self.assertLess(let_go, min(call["closed"] for call in machine.opens(pid=2290)) - 3)

    def test_no_counter_is_pinned(self):
        machine = sim.busy()
        machine.record("-A", "-P", "-n", 1)
        self.assertEqual({call["pinned"] for call in machine.opens()}, {0})

    def test_nothing_is_opened_on_tasks_unless_they_are_shown(self):
        machine = sim.busy()
        machine.record("-A", "-n", 2)
        self.assertEqual([call for call in machine.opens() if call["pid"] > 0], [])

    def test_a_task_that_is_found_running_has_its_time_but_no_counts(self):
        machine = sim.busy()
        machine.at(1.52).task(900, "late", {3: 1})
        recording = machine.record("-P", "-n", 3)
        found, attached = recording.rows("process", pid=900)
        self.assertWithin(found["cpu_pct"], 50, 5)
        self.assertEqual((state(found, "cycles"), state(attached, "cycles")),
                         ("not_counted", "exact"))
        (other,) = recording.rows("process", pid=None, frame=2)
        self.assertWithin(count(other, "cycles"), 1.5e9, 5)

    def test_a_slow_look_at_proc_leaves_counts_whole_and_times_single(self):
        for threads in 1, 3, 20:
            machine = sim.Machine().task(100, "server", {0: 1})
            for tid in range(101, 100 + threads):
                machine.task(tid, "worker", {1: 1 / (threads - 1)}, pid=100)
            machine.at(1.5).slow_listings(0.05)
            machine.at(3.5).slow_listings(0)
            rows = machine.record("-P", "-g", "ipc", "-n", 5).rows("process", pid=100)
            self.assertEqual([state(row, "cycles") for row in rows], ["exact"] * 5)
            for row in rows:
                self.assertWithin(row["cpu_pct"], 100 * min(threads, 2), 0.1)

    def test_a_reused_pid_is_another_row(self):
        machine = sim.busy()
        machine.at(1.3).exit(812)
        machine.at(1.6).task(812, "second", {2: 1})
        totals = machine.record("-P", "--summary", "-n", 3).totals("process", pid=812)
        self.assertEqual({row["comm"]: bool(row.get("exited")) for row in totals},
                         {"nginx": True, "second": False})
        self.assertWithin(sum(row["cpu_pct"] * row["interval"] for row in totals), 52 + 142, 3)

    def test_a_named_pid_does_not_pass_to_its_next_process(self):
        for reused_at in 1.6, 2.2:
            machine = sim.busy()
            machine.at(1.3).exit(812)
            machine.at(reused_at).task(812, "second", {2: 1})
            totals = machine.record("-p", "812,2290", "-H", "--summary", "-n", 4).totals("thread")
            self.assertEqual({row["comm"] for row in totals if row["pid"]}, {"nginx", "postgres"})

    def test_the_busiest_threads_get_the_descriptors(self):
        machine = sim.Machine().limits(64, 64).task(100, "server")
        for tid in range(101, 1100):
            machine.task(tid, "worker", {0: 0.0005}, pid=100)
        machine.at(1.5).change(700, on={1: 1})
        recording = machine.record("-p", 100, "-H", "-g", "ipc", "-n", 3)
        self.assertEqual(state(recording.rows("thread", tid=700)[-1], "cycles"), "exact")
        self.assertEqual(state(recording.rows()[-1], "cycles"), "partial")
        self.assertIn("20 of 1000 threads", recording.notes["descriptors"])

    def test_a_cgroup_is_the_sum_of_its_tasks_where_the_kernel_will_not_count_it(self):
        machine = sim.busy().file("/proc/self/mounts", "cgroup2 /sys/fs/cgroup cgroup2 rw 0 0")
        machine.file("/sys/fs/cgroup/web/cgroup.procs", 812)
        recording = machine.record("-G", "web", "--per-cgroup", "-n", 1)
        self.assertEqual([row["cgroup"] for row in recording.rows("cgroup")], ["/web"])
        self.assertWithin(count(recording.rows()[0], "cycles"), 1.2e9, 0.1)
        self.assertIn("no cgroup 'db'", machine.run("-b", "-G", "db", status=2).stderr)

    def test_the_cgroups_may_be_mounted_under_a_name_with_a_space(self):
        machine = sim.busy().file("/proc/self/mounts", r"none /my\040groups cgroup2 rw 0 0")
        machine.file("/my groups/web/cgroup.procs", 812)
        self.assertWithin(count(machine.record("-G", "web", "-n", 1).rows()[0], "cycles"), 1.2e9, 1)

    def test_some_cpus_are_not_broken_down_without_bpf(self):
        recording = sim.busy().record("-C", 0, "-P", "-n", 1)
        self.assertWithin(recording.rows()[0]["ipc"], 0.5, 0.1)
        self.assertEqual(recording.select("row", scope="process"), [])
        self.assertIn("no_breakdown", recording.notes)


class Refusals(harness.TestCase):
    def test_what_happens_in_the_kernel_is_not_zero_in_user_mode(self):
        machine = sim.busy().user("build")
        (row,) = machine.record("-p", 4711, "-e", "faults,cgroup-switches", "-n", 1).rows()
        self.assertEqual(row["events"]["cgroup-switches"]["state"], "not_supported")

    def test_one_refused_event_leaves_the_others(self):
        for answer in errno.ENOENT, errno.EINVAL, errno.EOPNOTSUPP, errno.EBUSY, errno.EACCES:
            with self.subTest(errno.errorcode[answer]):
                machine = sim.busy().refuse("branch-misses", answer)
                recording = machine.record("-e", "{cycles,branch-misses,instructions}", "-n", 1)
                self.assertIsNone(count(recording.rows()[0], "branch-misses"))
                self.assertIsNotNone(recording.rows()[0]["ipc"])
                self.assertIn("branch-misses", "".join(recording.notes.values()))

    def test_each_level_and_right_gives_the_most_that_it_allows(self):
        rights = [("root",), ("postgres",), ("postgres", "perfmon"), ("postgres", "perfmon", "bpf"),
                  ("postgres", "sys_admin")]
        for level, who in itertools.product(range(-1, 4), rights):
            with self.subTest(level=level, who=who):
                machine = sim.busy().paranoid(level).user(*who)
                if level == 3 and not {"root", "sys_admin"} & set(who):
                    self.assertIn("paranoid is 3", machine.run("-b", "-n", 1, status=1).stderr)
                    continue
                recording = machine.record("-A", "-P", "-g", "ipc", "-n", 1)
                rows = [recording.rows("process", pid=2290), recording.rows("cpu", cpu=0),
                        recording.rows("process", pid=4711)]
                privileged = who != ("postgres",)
                self.assertEqual([row["ipc"] is not None for (row,) in rows],
                                 [True, privileged or level <= 0, privileged])
                self.assertEqual("user_mode_only" in recording.notes, not privileged and level == 2)

    def test_user_mode_is_labelled(self):
        recording = sim.busy().user("postgres").record("-P", "-n", 1)
        (own,), (theirs,) = recording.rows("process", pid=2290), recording.rows("process", pid=4711)
        self.assertWithin(own["user_ghz"], 2.7, 0.1)
        self.assertWithin(theirs["cpu_pct"], 90, 1)
        self.assertEqual(state(theirs, "cycles"), "not_counted")


class Sharing(harness.TestCase):
    def test_a_formula_is_of_the_time_that_all_of_its_events_had(self):
        """The TSC needs no counter, and so goes on while cycles have none."""
        machine = sim.Machine("icelake", cpus=2, virtual=True).task(100, "busy", {0: 1}, ghz=3)
        machine.at(2).pin(8)
        recording = machine.record("-A", "--summary", "-n", 4)
        for row in recording.total(), recording.total("cpu", cpu=0):
            self.assertEqual(state(row, "cycles"), "partial")
            self.assertWithin(row["busy_ghz"], 3, 0.1)

    def test_cpus_and_tasks_take_turns_on_five_free_counters(self):
        recording = sim.busy("zen4").watchdog().record("-A", "-P", "-n", 2)
        rows = recording.rows("cpu", cpu=1) + recording.rows("process", pid=4711)
        self.assertEqual(len(rows), 4)
        for row in rows:
            self.assertEqual(state(row, "cycles"), "scaled")
            self.assertWithin(count(row, "cycles"), 2.7e9, 0.5)
            self.assertWithin(row["ipc"], 2, 0.1)
            self.assertWithin(row["cache_miss_pct"], 20, 0.1)
        self.assertNotIn("not_counted", recording.notes)

    def test_they_stop_when_counters_come_free(self):
        machine = sim.busy("zen4").pin(3)
        machine.at(1.5).pin(0)
        rows = machine.record("-g", "ipc", "-P", "-n", 4).rows()
        self.assertEqual([state(rows[0], "cycles"), state(rows[-1], "cycles")],
                         ["scaled", "exact"])
