"""On the emulated PMU's real kernel: event syntax, and the remedies of --doctor."""

import harness
import vm

SCRIPT = r"""
mkdir /inst && cp pmtop /inst

pmtop -j -o /out/syntax -e instructions:u,r8:u,inst_retired:u,cpu/event=0x08,name=terms/u \
    -e 'sched:sched_process_e*' -- loop 1000000
pmtop -j -o /out/start-up -e instructions:u -- loop 1

# Follow the doctor from a fresh Debian, where an ordinary user may count nothing.
pmtop --doctor >/out/doctor-root
pmtop --list >/out/list
as_user 'pmtop --doctor' >/out/doctor-before
sed -n 's/^ *\$ *sudo //p' /out/doctor-before | sh -e
as_user 'pmtop --doctor' >/out/doctor-after
as_user 'pmtop -j -o /out/machine -A -P -d 0.1 -n 1'

echo 3 >/proc/sys/kernel/perf_event_paranoid
setcap cap_perfmon=p /inst/pmtop
as_user 'pmtop -b -d 0.01 -n 1' 2>/out/debian; echo "status $?" >>/out/debian
setcap cap_sys_admin=p /inst/pmtop
as_user 'pmtop -j -o /out/admin -A -d 0.01 -n 1'
"""


@vm.needs_guest("arm")
class Guest(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.out = vm.run(SCRIPT)

    def test_four_spellings_count_the_same(self):
        total = self.out.recording("syntax").total()
        start_up = harness.count(self.out.recording("start-up").total(), "instructions:u")
        expected = harness.count(total, "instructions:u")
        self.assertWithin(expected - start_up, 2_000_000, 0.1)
        for name in ("r8:u", "inst_retired:u", "terms"):
            self.assertWithin(harness.count(total, name), expected, 0.01)

    def test_tracepoints_count(self):
        total = self.out.recording("syntax").total()
        self.assertEqual(harness.count(total, "sched:sched_process_exec"), 1)

    def test_the_doctor_finds_the_emulated_pmu(self):
        self.assertRegex(self.out.text("doctor-root"), r"PMU +ok .* has 6 general counters\nHyp")
        self.assertRegex(self.out.text("list"), r"\n  instructions +Instr")
        self.assertRegex(self.out.text("list"), r"\n  branch +\[not supported\]")

    def test_the_doctors_remedies_work(self):
        self.assertRegex(self.out.text("doctor-before"), r"Access +FAIL perf_event_paranoid is 3")
        after = self.out.text("doctor-after")
        # The guest has no kernel source to take event tables from.
        self.assertNotRegex(after, r"FAIL|\$(?! pmtop-tables\n)")
        for topic in ("Access", "Symbols"):
            self.assertRegex(after, rf"{topic} +ok")
        self.assertGreater(harness.count(self.out.recording("machine").rows("cpu")[0], "cycles"), 0)

    def test_debians_level_wants_cap_sys_admin(self):
        self.assertRegex(self.out.text("debian"), r"(?s)even with CAP_PERFMON.*status 1")
        self.assertGreater(harness.count(self.out.recording("admin").rows("cpu")[0], "cycles"), 0)
