"""Waiting, throttling and a command's steps on real kernels, where nothing else runs."""

import pathlib
import re
import shutil
import subprocess

import harness
import vm

WHO = ("root", "user", "barred")

SCRIPT = r"""
cg=/sys/fs/cgroup
paranoid() { echo $1 >/proc/sys/kernel/perf_event_paranoid; }
# Each watches as root, as a user, and as one who may open no event.
watch() {
    name=$1; shift
    pmtop -j -o /out/$name.root "$@"
    paranoid 2; su user -c "/job/pmtop -j -o /out/$name.user $*"
    paranoid 3; su user -c "/job/pmtop -j -o /out/$name.barred $*"
}

loop 0 & loop 0 & loop 0 &
watch three -g wait -P -d 2 -n 1
killall loop

# The later one runs more, and waits less.
loop 0 & threads 1 0 &
sleep 0.2; renice -n -10 $(ls /proc/$!/task)
pmtop -j -o /out/order.cpu -g wait -P -C 0 -d 1 -n 1
pmtop --record /tmp/night -g software -d 1 -n 1 &&
    pmtop -j -o /out/order.stored -i /tmp/night -P -d 1 &&
    pmtop -j -o /out/order.wait -i /tmp/night -P -d 1 -g wait
killall loop threads

echo +cpu >$cg/cgroup.subtree_control
mkdir -p $cg/capped/inner $cg/starved
echo 20000 100000 >$cg/capped/cpu.max
within capped/inner loop 0 &
sleep 0.3
# pmtop must not keep it waiting, and the kernel accounts throttling a period at a time.
renice -n -20 $(pidof loop)
watch capped -g wait -P --per-cgroup -d 4 -n 1
pmtop -j -o /out/capped.target -g wait -G capped -d 4 -n 1
killall loop

within starved loop 0 &
stuck &
sleep 0.3
echo 1000 1000000 >$cg/starved/cpu.max
sleep 1.2
watch never -g wait -H -d 0.25 -n 8
echo max >$cg/starved/cpu.max
killall loop stuck

pmtop -j -o /out/disk -g wait -P -d 0.2 -- sh -c 'stuck 900; true'

pmtop -o /out/step.wait -g wait -P -- sleep 0.2
pmtop -o /out/step.vmstat -g vmstat -P -- sleep 0.2
pmtop -j -o /out/reaped -g vmstat -d 0.2 -- sh -c 'sleep 0.3; sleep 0.3; true'

steps='sh -c "loop 5000000; syscalls 40000; loop 1; sleep 0.5; true"'
eval "pmtop -j -o /out/steps.root -P -- $steps"
eval "pmtop -j -o /out/steps.names --per-comm -- $steps"
eval "pmtop -o /out/steps.text -P -- $steps"
paranoid 2; su user -c "PATH=/job:$PATH; pmtop -j -o /out/steps.user -P -- $steps"

# An orphan comes and goes within the interval.
su user -c 'sh -c "sleep 1; (/job/syscalls 40000 &); sleep 3; true" &
    /job/pmtop -j -o /out/gone -p $! --descendants -g faults -d 3 -n 1 --summary; wait'

sh -c 'loop 0; true' & sleep 0.3
pmtop -j -o /out/wrapper -p $! -d 0.5 -n 1
killall loop

# The CPU is shared by a child that exists, later ones in turn, and a stranger.
su user -c 'exec sh -c "/job/loop 0 & while :; do /job/loop 1000000; done"' & wrapper=$!
threads 1 0 &
sleep 0.5
watch tree -g wait -p $wrapper --descendants -P -d 1 -n 1
"""


@vm.needs_guest("arm")
class Waiting(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.out = vm.run(SCRIPT, shift=5)

    def each(self, name):
        return [(who, self.out.recording(f"{name}.{who}")) for who in WHO]

    def test_three_spinners_run_a_third_and_wait_two(self):
        for who, recording in self.each("three"):
            rows = recording.rows("process", comm="loop")
            self.assertEqual(len(rows), 3)
            for row in rows:
                self.assertAlmostEqual(row["cpu_pct"], 33.3, delta=3, msg=who)
                self.assertAlmostEqual(row["wait_pct"], 66.7, delta=3, msg=who)
                self.assertEqual((row["voluntary_rate"], row["disk_wait_pct"]), (0, 0), who)
                self.assertGreater(row["involuntary_rate"], 10, who)
            self.assertGreater(recording.rows()[0]["cpu_pressure_pct"], 95)

    def first_of(self, name):
        return self.out.recording(name).rows("process")[0]

    @harness.needs_library("ZSTD", "libzstd")
    def test_a_recording_goes_by_waiting_only_with_that_set(self):
        self.assertEqual([self.first_of(name)["comm"] for name in ("order.stored", "order.wait")],
                         ["threads", "loop"])

    @harness.needs_library("BPF", "libbpf")
    def test_tasks_of_a_cpu_have_no_waits_and_go_by_cpu_time(self):
        self.assertEqual(self.first_of("order.cpu")["comm"], "threads")
        self.assertEqual({row.get("throttled_pct") for row in
                          self.out.recording("order.cpu").rows("process")}, {None})

    def test_a_cgroup_capped_at_a_fifth_is_throttled_for_the_rest(self):
        rows = self.out.recording("capped.target").rows()
        for _, recording in self.each("capped"):
            rows += [recording.rows("cgroup", cgroup="/capped/inner")[-1],
                     recording.rows("process", comm="loop")[-1]]
        for row in rows:
            self.assertAlmostEqual(row["cpu_pct"], 20, delta=3, msg=row)
            self.assertAlmostEqual(row["throttled_pct"], 80, delta=3, msg=row)

    def test_a_thread_that_never_runs_has_its_wait_in_every_interval(self):
        for who, recording in self.each("never"):
            for comm, key, state in ("loop", "wait_pct", "R"), ("stuck", "disk_wait_pct", "D"):
                rows = recording.rows("thread", comm=comm)
                self.assertEqual([row["task_state"] for row in rows], [state] * 8, who)
                for row in rows:
                    self.assertTrue(95 < row[key] <= 100, (who, row))

    @harness.needs_library("BPF", "libbpf")
    def test_a_sleep_that_ends_is_spread_over_its_intervals(self):
        recording = self.out.recording("disk")
        self.assertWithin(recording.total("process", comm="stuck")["disk_wait_ns"], 9e8, 3)
        shares = [row["disk_wait_pct"] for row in recording.rows("process", comm="stuck")]
        self.assertLessEqual(max(shares), 100)
        self.assertGreaterEqual(sum(share > 97 for share in shares), 3)

    @harness.needs_library("BPF", "libbpf")
    def test_every_step_has_its_times_and_arguments(self):
        step = {row["cmdline"]: row for row in self.out.recording("steps.root").totals("process")}
        self.assertLess(step["loop 5000000"]["sys_ns"], step["loop 5000000"]["cpu_ns"] / 5)
        self.assertGreater(step["syscalls 40000"]["sys_ns"], step["syscalls 40000"]["user_ns"])
        self.assertLess(step["loop 1"]["lifetime_ns"], 1e8)
        self.assertWithin(step["sleep 0.5"]["lifetime_ns"], 5.5e8, 10)
        self.assertRegex(self.out.text("steps.text"), r"CPUTIME +UTIME +STIME +LIFE.*CMDLINE")

    def test_steps_keep_the_columns_of_their_set_in_80_columns(self):
        self.assertRegex(self.out.text("step.wait"), "CPUTIME.* WAIT% DISK% THROT%")
        self.assertRegex(self.out.text("step.vmstat"), "CPUTIME.* READ/s WRITE/s")

    def test_the_io_of_ended_steps_is_missing_with_a_reason(self):
        self.assertIn("io_of_exited", self.out.recording("reaped").notes)

    @harness.needs_library("BPF", "libbpf")
    def test_steps_by_name_have_their_kernel_time(self):
        row = self.out.recording("steps.names").total("comm", comm="syscalls")
        self.assertGreater(row["sys_ns"], row["cpu_ns"] / 2)
        self.assertNotIn("sys_state", row)

    def test_kernel_time_that_an_orphan_took_away_is_marked(self):
        total = self.out.recording("gone").total()
        self.assertGreater(total["cpu_ns"], 5e8)
        self.assertIn(total.get("sys_state"), ("partial", "not_counted"))

    def test_a_user_has_the_steps_that_last(self):
        recording = self.out.recording("steps.user")
        step = {row.get("cmdline"): row for row in recording.totals("process")}
        self.assertWithin(step["loop 5000000"]["cpu_ns"], 1e7 * 32, 15)
        self.assertGreater(step["syscalls 40000"]["sys_ns"],
                           step["syscalls 40000"]["user_ns"])
        self.assertIn("no_bpf", recording.notes)

    def test_descendants_present_and_future(self):
        for who, recording in self.each("tree"):
            self.assertAlmostEqual(recording.rows()[0]["cpu_pct"], 65, delta=7, msg=who)
            self.assertGreater(max(row["cpu_pct"] for row in
                                   recording.rows("process", comm="loop")), 25, who)
            self.assertEqual(recording.select("row", comm="threads"), [])
            self.assertNotIn("busy_descendants", recording.notes)

    def test_an_idle_wrapper_is_noted(self):
        self.assertIn("--descendants", self.out.recording("wrapper").notes["busy_descendants"])


PEERS = r"""
peer() { name=$1; shift; /job/lib/ld-linux* --library-path /job/lib /job/$name "$@"; }
loop 0 & loop 0 & loop 0 &
# pidstat divides by a time that includes its own reading of /proc.
peer pidstat -u -C loop 4 1 >/out/pidstat & peer=$!
pmtop -j -o /out/wait -g wait -P -d 4 -n 1
wait $peer
reading() { peer vmstat >/out/$1.vmstat; pmtop -j -o /out/$1 -g vmstat -d 0.02 -n 1; }
reading busy
killall loop
dd if=/dev/zero of=/tmp/ballast bs=1M count=100
reading full

add_disks
# The load begins and ends within the interval of both.
around() {
    peer vmstat 4 2 >/out/$1.vmstat &
    pmtop -j -o /out/$1 -g vmstat -d 4 -n 1 &
    sleep 0.5; eval "$2"; wait
}
around disk 'within slow dd if=/dev/ram0 of=/dev/null bs=256k count=24 iflag=direct
             within slow dd if=/dev/zero of=/dev/ram0 bs=256k count=12 oflag=direct'
around swap 'within small dd if=/dev/zero of=/tmp/large bs=1M count=24
             within small dd if=/tmp/large of=/dev/null bs=1M count=10'
within slow dd if=/dev/ram0 of=/dev/null bs=8M iflag=direct &
sleep 0.3
reading blocked
"""


def with_libraries(*programs):
    files = {name: pathlib.Path(shutil.which(name)) for name in programs}
    listed = subprocess.run(["ldd", *files.values()], capture_output=True, text=True, check=True)
    paths = map(pathlib.Path, re.findall(r"(/\S+) \(0x", listed.stdout))
    return {**files, **{f"lib/{path.name}": path for path in paths}}


@vm.needs_guest("x86")
@harness.needs_program("pidstat")
@harness.needs_program("vmstat")
class Peers(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.out = vm.run(PEERS, files=with_libraries("pidstat", "vmstat"), model="skylake")

    def test_waiting_agrees_with_pidstat(self):
        heading, *lines = (line.split() for line in self.out.text("pidstat").splitlines()
                           if line.startswith("Average"))
        self.assertEqual(len(lines), 3)
        for theirs in (dict(zip(heading, line)) for line in lines):
            (ours,) = self.out.recording("wait").rows("process", pid=int(theirs["PID"]))
            self.assertAlmostEqual(ours["wait_pct"], float(theirs["%wait"]), delta=3)
            self.assertAlmostEqual(ours["cpu_pct"], float(theirs["%CPU"]), delta=3)

    def beside_vmstat(self, name):
        _, heading, *_, line = map(str.split, self.out.text(f"{name}.vmstat").splitlines())
        (ours,) = self.out.recording(name).rows()
        return ours, dict(zip(heading, map(int, line)))

    def test_levels_agree_with_vmstat(self):
        seen = []
        for name in "busy", "full", "blocked":
            ours, theirs = self.beside_vmstat(name)
            # Some versions of vmstat count themselves, and a kernel thread may be runnable too.
            self.assertAlmostEqual(ours["runnable"], theirs["r"], delta=1)
            self.assertEqual(ours["blocked"], theirs["b"])
            self.assertEqual(ours["swap_bytes"], theirs["swpd"] * 1024)
            self.assertWithin(ours["free_bytes"], theirs["free"] * 1024, 1)
            self.assertWithin(ours["cache_bytes"], theirs["cache"] * 1024, 1)
            seen.append(ours)
        self.assertGreaterEqual(seen[0]["runnable"], 3)
        self.assertWithin(seen[1]["cache_bytes"] - seen[0]["cache_bytes"], 100 << 20, 5)
        self.assertEqual(seen[2]["blocked"], 1)
        self.assertGreaterEqual(seen[2]["swap_bytes"], 16 << 20)

    def test_storage_agrees_with_vmstat(self):
        ours, theirs = self.beside_vmstat("disk")
        self.assertEqual((ours["read_bytes"], ours["write_bytes"]), (6 << 20, 3 << 20))
        self.assertWithin(ours["read_rate"], theirs["bi"] * 1024, 1)
        self.assertWithin(ours["write_rate"], theirs["bo"] * 1024, 1)
        self.assertGreater(ours["iowait_pct"], 50)
        self.assertAlmostEqual(ours["iowait_pct"], theirs["wa"], delta=1)

    def test_swapping_agrees_with_vmstat(self):
        ours, theirs = self.beside_vmstat("swap")
        self.assertGreaterEqual(ours["swap_in_bytes"], 10 << 20)
        self.assertGreaterEqual(ours["swap_out_bytes"], 16 << 20)
        self.assertWithin(ours["swap_in_rate"], theirs["si"] * 1024, 1)
        self.assertWithin(ours["swap_out_rate"], theirs["so"] * 1024, 1)
