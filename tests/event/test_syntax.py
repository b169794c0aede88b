"""What -e opens, attribute by attribute, on simulated machines."""

import platform
import unittest

import harness
import sim
from sim_pmus import HARDWARE, HW_CACHE, RAW, SOFTWARE, TRACEPOINT

CYCLES, INSTRUCTIONS = (HARDWARE, 0), (HARDWARE, 1)


class SyntaxCase(sim.TestCase):
    def count(self, events, model="icelake", env=None, **options):
        self.machine = sim.busy(model, **options)
        self.recording = self.machine.record("-A", "-n", 1, "-e", events, env=env)
        return self.recording.rows()[0]

    def opened(self, *fields, cpu=0):
        return [tuple(call[field] for field in fields)
                for call in self.machine.opens(pid=-1, cpu=cpu) if call["closed"] != call["time"]]

    def assertRefused(self, events, *words, machine=None, status=2):
        done = (machine or sim.Machine()).run("-b", "-n", 1, "-e", events, status=status)
        self.assertEqual(done.stderr.count("\n"), 1, done.stderr)
        for word in words:
            self.assertIn(word, done.stderr)


class Generic(SyntaxCase):
    def test_a_ratio_shares_a_group_and_the_rest_stand_alone(self):
        row = self.count("cycles,branch-misses,cs,instructions,LLC-loads,branches")
        self.assertGroups([[CYCLES, INSTRUCTIONS], [(HARDWARE, 5), (HARDWARE, 4)],
                           [(SOFTWARE, 3)], [(HW_CACHE, 2)]])
        self.assertWithin(row["branch_miss_pct"], 2, 0.1)
        self.assertEqual(list(row["events"]),
                         ["cycles", "branch-misses", "cs", "instructions", "LLC-loads", "branches"])

    def test_different_modes_make_no_ratio(self):
        row = self.count("cycles:k,instructions:u")
        self.assertGroups([[CYCLES], [INSTRUCTIONS]])
        self.assertNotIn("ipc", row)

    def test_braces_are_kept_and_pass_on_their_modifiers(self):
        row = self.count("{ cycles, branches:k }:u, instructions")
        self.assertGroups([[CYCLES, (HARDWARE, 4)], [INSTRUCTIONS]])
        self.assertEqual(list(row["events"]), ["cycles:u", "branches:ku", "instructions"])
        self.assertEqual(self.opened("exclude_user", "exclude_kernel", "exclude_hv"),
                         [(0, 1, 1), (0, 0, 1), (0, 0, 0)])

    def test_guest_host_idle_and_precision(self):
        self.count("cycles:G,cycles:H,cycles:I,cycles:ppp")
        self.assertEqual(self.opened("exclude_host", "exclude_guest", "exclude_idle", "precise_ip"),
                         [(1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 0)])

    def test_a_generic_event_can_be_renamed(self):
        row = self.count("cycles/name=clock/u,instructions:u")
        self.assertIn("clock", row["events"])
        self.assertIn("ipc", row)

    def test_perfs_other_spellings(self):
        row = self.count("pair{cycles :u, instructions: u},cs//,faults:,"
                         "branches/ period = 0x1000, name = 'a,b/c', metric-id=x /")
        self.assertEqual(list(row["events"]),
                         ["cycles :u", "instructions: u", "cs//", "faults:", "a,b/c"])
        self.assertGroups([[CYCLES, INSTRUCTIONS], [(SOFTWARE, 3), (SOFTWARE, 2)],
                           [(HARDWARE, 4)]])
        self.assertEqual(set(self.opened("sample_period")), {(0,)})


class Timers(SyntaxCase):
    def test_they_are_the_frames_own_times(self):
        row = self.count("duration_time,user_time,system_time")
        self.assertEqual([round(event["count"] / 1e9, 2) for event in row["events"].values()],
                         [1, 2.1, 0.2])
        cpus = self.recording.rows("cpu")
        self.assertWithin(sum(harness.count(cpu, "user_time") for cpu in cpus), 2.1e9, 0.1)

    def test_they_cannot_be_sampled(self):
        done = sim.busy().run("-S", "-e", "cycles,user_time", "-n", 1, status=2)
        self.assertIn("cpu-clock", done.stderr)


@harness.needs_own_events
@unittest.skipUnless(platform.machine() == "x86_64", "emulators may lack debug registers")
class Breakpoints(harness.TestCase):
    @harness.needs_program("cc")
    def test_writes_to_a_variable(self):
        program = self.scratch() / "writes"
        source = ("volatile long *const cell = (long *)0x10000000;\n#include <sys/mman.h>\n"
                  "int main(void) { mmap((void *)cell, 8, 3, MAP_PRIVATE | MAP_ANON | MAP_FIXED,"
                  " -1, 0); for (int i = 0; i < 100; i++) *cell = i; return *cell != 99; }")
        harness.run("-x", "c", "-o", program, "-", program="cc", input=source)
        total = harness.record("-e", "mem:0x10000000/8:w:u,mem:0x10000000:u", program).total()
        self.assertEqual([event["count"] for event in total["events"].values()], [100, 101])


class Sysfs(SyntaxCase):
    def test_raw_codes_and_terms(self):
        row = self.count("r412e,cpu/event=0xa3,umask=20,cmask=0x14,inv,name=stalls/,"
                         "cpu/config=0x1b7,offcore_rsp=0x10001/,cpu/r1a8/")
        self.assertEqual(self.opened("type", "config", "config1"),
                         [(RAW, 0x412e, 0), (RAW, 0x148014a3, 0), (RAW, 0x1b7, 0x10001),
                          (RAW, 0x1a8, 0)])
        self.assertIn("stalls", row["events"])

    def test_a_field_in_two_pieces(self):
        self.count("cpu/event=0x1a0,umask=0x1e/", "zen4")
        self.assertGroups([[(RAW, 0x100001ea0)]])

    def test_a_term_overrides_its_alias(self):
        self.count("mem-loads,cpu/mem-loads,ldlat=30/,mem-loads/ldlat=9/")
        self.assertEqual(self.opened("config", "config1"), [(0x1cd, 3), (0x1cd, 30), (0x1cd, 9)])

    def test_an_alias_keeps_its_role_until_terms_change_it(self):
        self.assertIn("ipc", self.count("cpu/cpu-cycles/,cpu/instructions/"))
        self.assertIn("ipc", self.count("cpu_cycles,inst_retired", "neoverse_n1"))
        self.assertNotIn("ipc", self.count("cpu/cpu-cycles/,cpu/instructions,cmask=1/"))

    def test_package_events_open_on_their_cpumask_with_scale_and_unit(self):
        row = self.count("power/energy-pkg/", sockets=2)
        self.assertEqual(self.opened("type", "config"), [(12, 2)])
        self.assertEqual([len(self.opened(cpu=cpu)) for cpu in range(4)], [1, 0, 1, 0])
        self.assertWithin(harness.count(row, "power/energy-pkg/"), 200, 0.001)
        self.assertEqual(self.recording.header["events"][0]["unit"], "Joules")

    def test_uncore_units_are_added(self):
        for name in ("uncore_imc/cas_count_read/", "imc/cas_count_read/", "cas_count_read"):
            self.assertWithin(harness.count(self.count(name), name), 2000, 0.001)
            self.assertGroups([[(20, 0xf04)], [(21, 0xf04)]])

    def test_slots_leads_its_fractions_wherever_it_was_typed(self):
        group = [(RAW, 0x400), (RAW, 0x8000), (RAW, 0x8200)]
        for events in ("topdown-retiring,cycles,topdown-fe-bound",
                       "cycles,topdown-retiring,topdown-fe-bound,slots",
                       "{topdown-retiring,slots,topdown-fe-bound},cycles"):
            self.count(events)
            self.assertGroups([group, [CYCLES]])


class Hybrid(SyntaxCase):
    def test_each_core_type_gets_its_own_group(self):
        self.count("cycles,instructions,L1-dcache-loads,rc0", "alderlake")
        for cpu, pmu in ((0, 4), (3, 10)):
            self.assertGroups([[(HARDWARE, pmu << 32), (HARDWARE, pmu << 32 | 1)],
                               [(HW_CACHE, pmu << 32)], [(pmu, 0xc0)]], cpu)
        self.assertEqual([row["core_type"] for row in self.recording.rows("cpu")], list("PPEE"))

    def test_a_named_pmu_counts_only_its_cores(self):
        row = self.count("cpu_atom/cycles/,cpu_core/instructions/", "alderlake")
        self.assertGroups([[(RAW, 0xc0)]], 0)
        self.assertGroups([[(HARDWARE, 10 << 32)]], 2)
        self.assertWithin(harness.count(row, "cpu_atom/cycles/"), 1.2e9, 0.001)
        self.assertNotIn("ipc", row)

    def test_a_task_is_not_scaled_for_its_time_on_the_other_cores(self):
        machine = sim.Machine("alderlake").task(100, "work", {0: 0.25, 3: 0.75})
        row = machine.record("-p", 100, "-n", 1, "-e", "cpu_core/cycles/,cycles").rows()[0]
        self.assertWithin(harness.count(row, "cpu_core/cycles/"), 0.75e9, 0.001)
        self.assertWithin(harness.count(row, "cycles"), 3e9, 0.001)
        self.assertEqual([value["state"] for value in row["events"].values()], ["exact", "exact"])
        self.assertEqual(row["running_pct"], 100)

    def test_big_little_with_and_without_extended_types(self):
        self.count("cycles,instructions", "big_little")
        self.assertGroups([[(HARDWARE, 9 << 32), (HARDWARE, 9 << 32 | 1)]], 3)
        self.machine.refuse_extended_types()
        rows = self.machine.record("-A", "-n", 1, "-e", "cycles,instructions").rows("cpu")
        self.assertGroups([[(8, 0x11), (8, 0x08)]], 0)
        self.assertGroups([[(9, 0x11), (9, 0x08)]], 3)
        self.assertEqual([(row["core_type"], row["ipc"]) for row in rows],
                         [("A55", 0.5), ("A55", 2), ("A76", 1), ("A76", None)])


class Tracepoints(SyntaxCase):
    def test_by_name_and_by_pattern(self):
        row = self.count("syscalls:sys_enter_read:k,sched:*")
        self.assertGroups([[(TRACEPOINT, 700)], [(TRACEPOINT, 316)], [(TRACEPOINT, 318)]])
        self.assertEqual(list(row["events"]),
                         ["syscalls:sys_enter_read:k", "sched:sched_switch", "sched:sched_wakeup"])

    def test_a_pattern_with_terms(self):
        self.count("sched:*/period=1/")
        self.assertGroups([[(TRACEPOINT, 316)], [(TRACEPOINT, 318)]])

    def test_unreadable_tracefs_is_named(self):
        self.assertRefused("sched:sched_switch", "read access to /sys/kernel/tracing", status=1,
                           machine=sim.Machine().unreadable("/sys/kernel/tracing"))


class Vendor(SyntaxCase):
    @harness.needs_library("PFM", "libpfm4")
    @unittest.skipUnless(platform.machine() == "x86_64", "needs x86 tables")
    def test_names_in_both_styles(self):
        self.count("uops_issued.any,skx::LONGEST_LAT_CACHE:MISS:u", "skylake",
                   env={"LIBPFM_FORCE_PMU": "skx"})
        self.assertEqual([(kind, config & 0xffff, mode) for kind, config, mode in
                          self.opened("type", "config", "exclude_kernel")],
                         [(RAW, 0x10e, 0), (RAW, 0x412e, 1)])


class Mistakes(SyntaxCase):
    def test_the_nearest_name_is_offered(self):
        for typed, nearest in (("cycels", "cycles"), ("L1-dcache-load-mises", "dcache-load-misses"),
                               ("topdown-retirng", "topdown-retiring"), ("cpu/evnt=1/", "event"),
                               ("powr/energy-pkg/", "power"), ("power/energy-pk/", "energy-pkg"),
                               ("sched:sched_swich", "sched:sched_switch"),
                               ("power/energy-pkg.scale/", "energy-pkg")):
            with self.subTest(typed):
                self.assertRefused(typed, f"{nearest}'?")

    def test_malformed_lists(self):
        for typed in ("{cycles", "cycles}", "cycles,,cs", "{}", "{{cycles}}", "cpu/event=1"):
            with self.subTest(typed):
                self.assertRefused(typed, "cannot read")

    def test_bad_modifiers_and_values(self):
        for typed, word in (("cycles:x", "modifier"), ("{cycles}:z", "modifier"),
                            ("cpu/event=1/q", "modifier"), ("cycles:D", "other programs"),
                            ("cpu/event=0x100/", "fits"), ("cpu/event=-1/", "fits"),
                            ("cycles/period=0/", "fits"), ("cycles/config=1/", "name="),
                            ("cycles/percore/", "--per-core"), ("mem:0x10:q", "mem:0x1000/8:w"),
                            ("cycles/call-graph=fp/", "--call-graph"),
                            (",".join(["cs"] * 1025), "at most 1024")):
            with self.subTest(typed[:20]):
                self.assertRefused(typed, word)

    def test_terms_without_a_pmu(self):
        self.assertRefused("cpu/event=0x3c/", "no PMU", machine=sim.Machine("no_pmu"), status=1)
