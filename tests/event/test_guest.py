"""On the emulated PMU's real kernel: event syntax, setcap, and the remedies of --doctor."""

import re

import harness
import sim
import vm

SCRIPT = r"""
mkdir /inst /private && mount -t tmpfs none /inst && chmod 700 /private && chmod 777 /out
cp "$(which pmtop)" "$(which loop)" /inst
as_user() { su user -c "PATH=/inst:$PATH; $1"; }
level() { sysctl -qw kernel.perf_event_paranoid="$1"; }
try() { as_user "$2" >"/out/$1" 2>&1; echo "status $?" >>"/out/$1"; }

pmtop -j -o /out/syntax -e instructions:u,r8:u,inst_retired:u,cpu/event=0x08,name=terms/u \
    -e 'sched:sched_process_e*' -- loop 1000000

# Follow the doctor from a fresh Debian, where an ordinary user may count nothing.
pmtop --doctor >/out/doctor-root
pmtop --list >/out/list
as_user 'pmtop --doctor' >/out/doctor-before
sed -n 's/^ *\$ *sudo //p' /out/doctor-before | sh -e
as_user 'pmtop --doctor' >/out/doctor-after
as_user 'pmtop -j -o /out/machine -A -P -d 0.1 -n 1'

level 3
setcap cap_perfmon=p /inst/pmtop
try debian 'pmtop -b -d 0.01 -n 1'
setcap cap_sys_admin=p /inst/pmtop
as_user 'pmtop -j -o /out/admin -A -d 0.01 -n 1'

# Far more than is needed, and effective from the start.
level 2
setcap cap_perfmon,cap_bpf,cap_dac_override,cap_dac_read_search,cap_net_admin=eip /inst/pmtop
try status 'pmtop -o /dev/null -- sh -c "cat /proc/\$PPID/status; echo; cat /proc/self/status"'
cp /out/machine /private/recording
try write 'pmtop -d 0.01 -n 1 -o /private/new'
try record 'pmtop -w /private/data -- true'
try read 'pmtop -b -i /private/recording'
ls /private >/out/private
as_user 'pmtop -j -o /out/command -e instructions -- loop 1000000'

setcap -r /inst/pmtop
chmod u+s /inst/pmtop
try setuid 'pmtop --doctor'
chmod u-s,g+s /inst/pmtop
try setgid 'pmtop --doctor'
"""


def capability_sets(status):
    return {name: int(bits, 16) for name, bits in re.findall(r"Cap(\w+):\t(\w+)", status)}


@vm.needs_guest
class Guest(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.out = vm.run(SCRIPT)

    def test_four_spellings_count_the_same(self):
        total = self.out.recording("syntax").total()
        self.assertWithin(harness.count(total, "instructions:u"), 2_000_000, 1)
        expected = harness.count(total, "instructions:u")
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
        self.assertNotRegex(after, r"FAIL|\$")
        for topic in ("Access", "Symbols"):
            self.assertRegex(after, rf"{topic} +ok")
        self.assertGreater(harness.count(self.out.recording("machine").rows("cpu")[0], "cycles"), 0)

    def test_debians_level_wants_cap_sys_admin(self):
        self.assertRegex(self.out.text("debian"), r"(?s)even with CAP_PERFMON.*status 1")
        self.assertGreater(harness.count(self.out.recording("admin").rows("cpu")[0], "cycles"), 0)

    def test_only_what_is_needed_is_kept_and_nothing_is_effective(self):
        own = capability_sets(self.out.text("status").split("\n\n")[0])
        self.assertEqual(own["Prm"], sum(1 << sim.CAPABILITIES[c] for c in ("perfmon", "bpf")))
        self.assertEqual([own[name] for name in ("Eff", "Inh", "Amb")], [0, 0, 0])

    def test_a_command_gets_nothing_and_is_counted_in_full(self):
        command = capability_sets(self.out.text("status").split("\n\n")[1])
        self.assertEqual([command[name] for name in ("Prm", "Eff", "Inh", "Amb")], [0, 0, 0, 0])
        recording = self.out.recording("command")
        self.assertEqual(recording.header["events"][0]["mode"], "all")
        self.assertGreater(harness.count(recording.total(), "instructions"), 2_000_000)

    def test_files_are_opened_with_the_users_rights(self):
        for name in ("write", "record", "read"):
            self.assertRegex(self.out.text(name), r"(?s)Permission denied.*status [^0]")
        self.assertEqual(self.out.text("private"), "recording\n")

    def test_setuid_and_setgid_are_refused(self):
        for name in ("setuid", "setgid"):
            self.assertRegex(self.out.text(name), r"\A.*setcap.*\nstatus 1\n\Z")
