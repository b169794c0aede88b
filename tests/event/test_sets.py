"""The groups that each set opens on each kind of machine, and the figures that come of them."""

import harness
import sim
from sim_pmus import HARDWARE, HW_CACHE, RAW, SOFTWARE

IPC = [(HARDWARE, 0), (HARDWARE, 1)]
CACHE = [(HARDWARE, 2), (HARDWARE, 3)]
SWITCHES = [(SOFTWARE, 3)]
APERF = [(11, 1), (11, 2), (11, 0)]
ZEN_SLOTS = [(RAW, 0x1000001a0), (RAW, 0x100001ea0), (RAW, 0x7aa), (RAW, 0xc1)]
LEVEL_1 = ("frontend_pct", "bad_spec_pct", "backend_pct", "retiring_pct")
GIGA = 1e9


class SetCase(sim.TestCase):
    def count(self, name, model, rates=None, on=None, rows=("-A",), **options):
        """One task at 3 GHz and IPC 2, by default on half of CPU 0. rates are for each cycle."""
        self.machine = sim.Machine(model, **options)
        self.machine.task(100, "work", on or {0: 0.5}, ipc=2,
                          rates={event: rate * 3 * GIGA for event, rate in (rates or {}).items()})
        self.recording = self.machine.record(*rows, "-n", 1, *(("-g", name) if name else ()))
        return self.recording.rows()[0]

    def assertFigures(self, row, **expected):
        for key, value in expected.items():
            with self.subTest(key):
                self.assertWithin(row[key], value, 0.1)

    def assertLevel1(self, row, *percentages):
        self.assertFigures(row, **dict(zip(LEVEL_1, percentages)))


class Default(SetCase):
    def test_intel_and_amd_take_the_busy_frequency_from_aperf(self):
        for model in ("skylake", "icelake", "zen4"):
            self.count(None, model, rows=("-A", "-P"))
            self.assertFigures(self.recording.rows("cpu", cpu=0)[0], ghz=1.5, busy_ghz=3, ipc=2,
                               cache_miss_pct=20, cache_mpki=2)
            self.assertGroups([IPC, CACHE, SWITCHES, APERF])
            self.assertEqual(self.machine.opens(pid=100, type=11), [])

    def test_a_virtual_intel_takes_it_from_ref_cycles(self):
        self.assertFigures(self.count(None, "icelake", virtual=True), busy_ghz=3)
        self.assertGroups([IPC, CACHE, SWITCHES, [(HARDWARE, 9)], [(11, 0)]])

    def test_it_is_left_out_where_it_would_take_a_counter(self):
        for model, options in (("zen4", {"virtual": True}), ("neoverse_v2", {}), ("unknown", {})):
            self.assertNotIn("busy_ghz", self.count(None, model, **options))
            self.assertGroups([IPC, CACHE, SWITCHES])
            self.assertEqual(self.recording.notes, {})

    def test_the_heading_names_the_cache_level(self):
        for model, heading in (("icelake", "L3MISS%"), ("zen5", "L2MISS%"),
                               ("neoverse_n1", "L1DMISS%"), ("unknown", "MISS%")):
            self.assertIn(heading, sim.busy(model).run("-b", "-n", 1).stdout.split())

    def test_without_a_pmu(self):
        row = self.count(None, "no_pmu")
        self.assertGroups([[(SOFTWARE, 3), (SOFTWARE, 4), (SOFTWARE, 2)]])
        self.assertEqual(harness.count(row, "page-faults"), 500)
        self.assertIn("virtual machine", self.recording.notes["no_pmu"])


class Others(SetCase):
    def test_branch_cache_and_tlb(self):
        self.assertFigures(self.count("branch", "icelake"), branch_miss_pct=2)
        self.assertGroups([IPC, [(HARDWARE, 4), (HARDWARE, 5)]])
        self.assertFigures(self.count("cache", "icelake"), l1d_miss_pct=5, llc_miss_pct=25)
        self.assertGroups([IPC, [(HW_CACHE, 0), (HW_CACHE, 0x10000)],
                           [(HW_CACHE, 2), (HW_CACHE, 0x10002)]])
        self.assertFigures(self.count("tlb", "icelake"), dtlb_miss_pct=0.1)

    def test_zen_divides_its_page_walks_by_loads_and_stores(self):
        self.assertFigures(self.count("tlb", "zen4"), dtlb_miss_pct=0.1)
        self.assertGroups([IPC, [(RAW, 0x729), (HW_CACHE, 0x10003)], [(HW_CACHE, 0x10004)]])
        self.assertIn("stores", self.recording.notes["set_caveat"])

    def test_zens_dtlb_loads_give_no_ratio(self):
        self.assertNotIn("dtlb_miss_pct", self.count(
            None, "zen4", rows=("-e", "dTLB-loads,dTLB-load-misses")))
        self.assertGreater(harness.count(self.recording.rows()[0], "dTLB-loads"), 0)
        self.assertIn("-g tlb", self.recording.notes["no_ratio"])

    def test_amd_has_its_l2_in_place_of_the_last_level(self):
        row = self.count("cache", "zen4")
        self.assertFigures(row, l1d_miss_pct=5, cache_miss_pct=20)
        self.assertNotIn("llc_miss_pct", row)
        self.assertEqual(self.recording.notes, {})

    def test_power(self):
        row = self.count("power", "icelake", sockets=2, rows=("--per-socket",))
        self.assertFigures(row, watts=200, core_watts=120, ram_watts=30)
        self.assertFigures(self.recording.rows("socket", socket=1)[0], watts=100)
        row = self.count("power", "zen4")
        self.assertFigures(row, watts=100)
        self.assertNotIn("ram_watts", row)

    def test_a_set_that_the_machine_lacks_or_that_is_mistyped(self):
        machine = sim.Machine("neoverse_v2")
        self.assertIn("lacks", machine.run("-b", "-n", 1, "-g", "power", status=1).stderr)
        self.assertIn("'branch'?", machine.run("-b", "-n", 1, "-g", "brnch", status=2).stderr)


class TopDown(SetCase):
    """The rates for each cycle are in sim.default_rates."""

    SLOTS = [(RAW, config) for config in (0x400, 0x8000, 0x8100, 0x8200, 0x8300)]
    FLUSHES = {"branch-misses": 0.01, "stall_frontend_flush": 0.02}

    def test_ice_lake(self):
        self.assertLevel1(self.count("topdown", "icelake", rows=("-A", "-P")), 20, 10, 30, 40)
        self.assertLevel1(self.recording.rows("process", pid=100)[0], 20, 10, 30, 40)
        self.assertGroups([IPC, self.SLOTS])

    def test_hybrid_has_slots_only_on_the_big_cores(self):
        self.count("topdown", "alderlake", on={0: 0.25, 3: 0.75}, rows=("-A", "-P"))
        self.assertGroups([[(HARDWARE, 4 << 32), (HARDWARE, 4 << 32 | 1)], self.SLOTS], 0)
        self.assertGroups([[(HARDWARE, 10 << 32), (HARDWARE, 10 << 32 | 1)],
                           [(10, config) for config in (0xc2, 0x73, 0x71, 0x74)]], 3)
        for row in (*self.recording.rows("cpu", cpu=0), *self.recording.rows("cpu", cpu=3),
                    *self.recording.rows(), *self.recording.rows("process", pid=100)):
            self.assertLevel1(row, 20, 10, 30, 40)

    def test_skylake(self):
        self.assertLevel1(self.count("topdown", "skylake"), 20, 10, 30, 40)
        self.assertGroups([IPC, [(RAW, 0x3c), (RAW, 0x19c)],
                           [(RAW, 0x10e), (RAW, 0x2c2), (RAW, 0x100030d)]])

    def test_skylake_with_smt_is_for_cores_only(self):
        self.count("topdown", "skylake", smt=True, rows=("--per-core", "-A", "-P"))
        self.assertIn([(RAW, 0x20003c), (RAW, 0x19c)], self.machine.groups(pid=-1, cpu=0))
        self.assertIn("--per-core", self.recording.notes["set_caveat"])
        self.assertIsNotNone(self.recording.rows("core", core=0)[0]["frontend_pct"])
        self.assertIsNone(self.recording.rows("cpu", cpu=0)[0]["frontend_pct"])
        self.assertIsNone(self.recording.rows("process", pid=100)[0].get("frontend_pct"))
        self.assertFigures(self.recording.rows("process", pid=100)[0], ipc=2)

    def test_zen(self):
        for model, width in (("zen4", 6), ("zen5", 8)):
            shares = {"frontend-slots": 0.2, "backend-slots": 0.3, "dispatched-ops": 0.45,
                      "retired-ops": 0.35}
            row = self.count("topdown", model, {k: v * width for k, v in shares.items()})
            self.assertLevel1(row, 20, 10, 30, 35)
            self.assertFigures(row, smt_pct=5)
            self.assertGroups([IPC + ZEN_SLOTS])
            self.assertFigures(row, ipc=2, running_pct=100)

    def test_zen_beside_the_watchdog_is_multiplexed_and_still_right(self):
        self.count("topdown", "zen4")
        row = self.machine.watchdog().record("-n", 1, "-g", "topdown").rows()[0]
        self.assertFigures(row, frontend_pct=20, retiring_pct=35, ipc=2, running_pct=50)
        self.assertGroups([IPC, [(RAW, 0x76), *ZEN_SLOTS]])

    def test_tasks_get_their_turn_when_the_set_needs_every_counter(self):
        for model, frontend in (("zen4", 20), ("neoverse_v1", 11)):
            self.count("topdown", model, self.FLUSHES, rows=("-A", "-P"))
            self.assertFigures(self.recording.rows("process", pid=100)[0], frontend_pct=frontend)
            self.assertFigures(self.recording.rows("cpu", cpu=0)[0], frontend_pct=frontend)
            self.assertNotIn("not_counted", self.recording.notes)

    def test_neoverse(self):
        for model, expected in (("neoverse_n2", (23, 14, 33, 30)),
                                ("neoverse_n2_r0p0", (3, 19, 33, 45)),
                                ("neoverse_v1", (11, 19.625, 22.5, 46.875)),
                                ("neoverse_v3", (10, 19.5, 18, 52.5)),
                                ("neoverse_v2", (14, 19.625, 19.5, 46.875))):
            with self.subTest(model):
                self.assertLevel1(self.count("topdown", model, self.FLUSHES), *expected)
        self.assertGroups([[IPC[0], (8, 0x3e), (8, 0x3d), (8, 0x3f), (8, 0x10)],
                           [(8, 0x3a), (8, 0x3b)]])

    def test_stall_ratios_where_there_is_nothing_better(self):
        for model in ("neoverse_n1", "big_little"):
            self.assertFigures(self.count("topdown", model), stall_frontend_pct=10,
                               stall_backend_pct=40)
        for model in ("zen3", "unknown"):
            row = self.count("topdown", model)
            self.assertFigures(row, stall_frontend_pct=10)
            self.assertNotIn("stall_backend_pct", row)

    def test_an_idle_cpu_has_no_figures(self):
        for model in ("icelake", "skylake", "zen4", "neoverse_v2"):
            self.count("topdown", model)
            row = self.recording.rows("cpu", cpu=1)[0]
            self.assertEqual([row[key] for key in LEVEL_1], [None] * 4)


class Topology(harness.TestCase):
    def test_cores_sockets_and_nodes_with_holes(self):
        machine = sim.Machine("zen4", cpus=[0, 1, 2, 3, 8, 9, 10, 11], sockets=2, smt=True)
        machine.task(100, "work", {10: 0.5, 11: 0.25})
        recording = machine.record("--per-core", "--per-socket", "--per-node", "-n", 1)
        self.assertEqual([(row["socket"], row["core"], harness.count(row, "cycles"))
                          for row in recording.rows("core")],
                         [(0, 0, 0), (0, 1, 0), (1, 0, 0), (1, 1, 2.25 * GIGA)])
        for scope in ("socket", "node"):
            self.assertEqual([harness.count(row, "cycles") for row in recording.rows(scope)],
                             [0, 2.25 * GIGA])

    def test_clusters_that_reuse_core_numbers_stay_apart(self):
        machine = sim.busy("big_little")
        for cpu in range(4):
            machine.file(f"{sim.CPUS}/cpu{cpu}/topology/core_id", cpu % 2)
        rows = machine.record("--per-core", "-n", 1).rows("core")
        self.assertEqual([(row["core"], row["ipc"]) for row in rows],
                         [(0, 0.5), (1, 2), (2, 1), (3, None)])

    def test_a_hybrid_without_its_small_cores_is_plain(self):
        machine = sim.Machine("alderlake").offline(2).offline(3).task(100, "work", {0: 1})
        machine.file("/sys/bus/event_source/devices/cpu_atom/cpus", "")
        rows = machine.record("-A", "-n", 1, "-g", "ipc").rows("cpu")
        self.assertIn(IPC, machine.groups(pid=-1, cpu=0))
        self.assertEqual([row.get("core_type") for row in rows], [None, None])
        self.assertNotIn("cpu_atom", machine.run("--list").stdout)
