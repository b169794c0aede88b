"""--doctor and --list, on simulated machines and on this one."""

import errno
import re
import shlex

import harness
import sim


def sections(text):
    """What --doctor says under each topic."""
    parts = re.split(r"^(\S.*?) {2,}", text, flags=re.MULTILINE)
    return {topic: " ".join(said.split()) for topic, said in zip(parts[1::2], parts[2::2])}


def doctor(machine):
    return sections(machine.run("--doctor").stdout)


def listed(machine, *pattern):
    """Each name that --list shows, with its obstacle or None."""
    text = machine.run("--list", *pattern).stdout.split("Columns, besides")[0]
    return {name: obstacle or None
            for name, obstacle in re.findall(r"^  (\S+) *(?:\[(.*?)\])?", text, re.MULTILINE)}


class Doctor(harness.TestCase):
    def test_this_machine_gets_every_topic(self):
        self.assertEqual(list(sections(harness.run("--doctor").stdout)),
                         ["CPU", "PMU", "Hypervisor", "Access", "Seccomp", "NMI watchdog",
                          "Event tables", "BPF", "Symbols", "Descriptors", "Locked memory"])

    def test_counters_of_each_core_type(self):
        found = doctor(sim.Machine("alderlake"))
        self.assertRegex(found["PMU"], r"cpu_core has 8 .* cpu_atom has 6 ")
        self.assertIn("4 x 12th Gen Intel Core i7-12700", found["CPU"])
        self.assertEqual([topic for topic in found if not found[topic].startswith("ok")],
                         ["Event tables", "BPF"])

    def test_faults_of_the_pmu(self):
        found = doctor(sim.Machine("no_pmu"))
        self.assertIn("virtual machine has no PMU", found["PMU"])
        self.assertIn("QEMU warn it hides the PMU", found["Hypervisor"])
        self.assertIn("counts nothing", doctor(sim.Machine().silence())["PMU"])
        self.assertIn("another program", doctor(sim.Machine().pin(8))["PMU"])
        self.assertIn("nmi_watchdog=0", doctor(sim.Machine().watchdog())["NMI watchdog"])

    def test_each_paranoid_level(self):
        for level, capabilities, present, absent in (
                (0, (), "ok ", "setcap"), (1, (), "own tasks", "user mode"),
                (2, (), "user mode", "sysctl kernel"), (2, ("perfmon",), "ok ", "setcap"),
                (3, ("perfmon",), "sysctl kernel.perf_event_paranoid=2", "own tasks"),
                (3, ("sys_admin",), "ok ", "sysctl")):
            with self.subTest(level=level, capabilities=capabilities):
                found = doctor(sim.Machine().paranoid(level).user("alice", *capabilities))
                self.assertIn(present, found["Access"])
                self.assertNotIn(absent, found["Access"])

    def test_a_sandbox_is_not_blamed_on_the_paranoid_level(self):
        for errnum in (errno.EPERM, errno.ENOSYS, errno.ENODEV, errno.EACCES):
            found = doctor(sim.Machine().user("alice").seccomp(errnum))
            self.assertIn("sandbox", found["Access"])
            self.assertNotIn("paranoid", found["Access"])
            self.assertTrue(found["Seccomp"].startswith("FAIL"))
        self.assertTrue(doctor(sim.Machine().seccomp(0))["Seccomp"].startswith("ok"))

    def test_refusals_that_no_capability_lifts(self):
        machine = sim.Machine().user("alice")
        found = doctor(machine.file("/proc/self/uid_map", "         0     100000      65536"))
        self.assertIn("user namespace", found["Access"])
        self.assertNotIn("setcap", found["Access"])
        self.assertIn("SELinux", doctor(sim.Machine().refuse("clock", errno.EACCES))["Access"])

    def test_a_remedy_can_be_pasted_wherever_pmtop_is_installed(self):
        machine = sim.Machine().user("alice").link("/proc/self/exe", "/opt/Al's tools/pmtop")
        command = doctor(machine)["Access"].split("$ ")[-1]
        self.assertEqual(shlex.split(command),
                         ["sudo", "setcap", "cap_perfmon=p", "/opt/Al's tools/pmtop"])

    def test_symbols_and_limits(self):
        machine = sim.Machine(cpus=64).user("alice").limits(64, 256, locked=65536)
        machine.file("/proc/kallsyms", "0000000000000000 T _text\n0000000000000000 T other")
        found = doctor(machine.sysctl("kptr_restrict", 2).sysctl("perf_event_mlock_kb", 4))
        self.assertRegex(found["Symbols"], r"(?s)hides.*other users.*kptr_restrict=1.*cap_syslog")
        self.assertRegex(found["Descriptors"], r"(?s)^warn 256 .*--nofile=1024")
        self.assertRegex(found["Locked memory"], r"(?s)^warn .* 5 KiB.*mlock_kb=516")


class List(harness.TestCase):
    def test_what_counts_on_intel(self):
        found = listed(sim.Machine())
        for name in ("default", "topdown", "power", "cycles", "LLC-loads", "cpu/topdown-retiring/",
                     "power/energy-pkg/", "uncore_imc/cas_count_read/", "msr/aperf/"):
            self.assertIsNone(found[name], name)
        self.assertEqual(found["stalled-cycles-backend"], "not supported")
        self.assertFalse([name for name in found if ".scale" in name or "imc_0" in name])

    def test_without_a_pmu_or_without_rights(self):
        found = listed(sim.Machine("no_pmu"))
        self.assertEqual([found[name] for name in ("default", "cycles", "sched", "page-faults")],
                         ["no PMU", "no PMU", None, None])
        found = listed(sim.Machine().user("alice"))
        self.assertIsNone(found["cycles"])
        for name in ("power", "msr/tsc/", "context-switches", "sched"):
            self.assertEqual(found[name], "not permitted", name)

    def test_patterns(self):
        machine = sim.Machine()
        self.assertEqual(list(listed(machine, "sched:*")),
                         ["sched:sched_switch", "sched:sched_wakeup"])
        self.assertEqual(len(listed(machine, "tracepoint")), 3)
        self.assertIn("dTLB-loads", listed(machine, "DTLB-LOAD"))
        self.assertIn("no-such", machine.run("--list", "no-such", status=1).stderr)
        machine.unreadable("/sys/kernel/tracing")
        self.assertIn("read access", machine.run("--list", "tracepoint", status=1).stderr)

    def test_all_that_is_said_to_count_does(self):
        for model in ("alderlake", "zen4", "big_little"):
            machine = sim.busy(model)
            sets = listed(machine, "set")
            names = [name for name, obstacle in listed(machine).items()
                     if not obstacle and name not in sets]
            row = machine.record("-n", 1, "-e", ",".join(names)).rows()[0]
            self.assertGreater(len(names), 20)
            self.assertEqual([name for name in names if harness.count(row, name) is None], [])
