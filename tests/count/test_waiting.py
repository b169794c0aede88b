"""The sets wait and vmstat on the simulated machine, whose files in /proc the tests move."""

import os
import pathlib
import sys

import harness
import sim

PAGE = os.sysconf("SC_PAGE_SIZE")


def counters(machine, step):
    """The kernel's totals after so many steps, each a second's worth."""
    machine.file("/proc/vmstat", f"pgpgin {100 * step}\npgpgout {300 * step}\n"
                 f"pswpin {10 * step}\npswpout {20 * step}")
    cpu = f"{20 * step} 0 {10 * step} {25 * step} {40 * step} 0 0 {5 * step} 0 0"
    machine.file("/proc/stat", f"cpu {cpu}\ncpu0 {cpu}\nprocs_running 4\nprocs_blocked 2")
    for name, share in ("cpu", 0.1), ("memory", 0.2), ("io", 0.3):
        machine.file(f"/proc/pressure/{name}",
                     f"some avg10=9.00 total={share * step * 1e6:.0f}\nfull avg10=0.00 total=0")
    for path in "/proc/7/io", "/proc/7/task/7/io":
        machine.file(path, f"read_bytes: {5000 * step}\nwrite_bytes: {7000 * step}")


def loaded(model="icelake"):
    machine = sim.Machine(model, cpus=1).task(7, "writer", {0: 0.3}, user="alice")
    machine.file("/proc/meminfo", "MemFree: 1000 kB\nSwapCached: 7 kB\nCached: 2000 kB\n"
                 "SwapTotal: 900 kB\nSwapFree: 400 kB\nSReclaimable: 48 kB")
    counters(machine, 1)
    counters(machine.at(0.5), 2)
    return machine


class Sets(harness.TestCase):
    def assertHas(self, row, **expected):
        for key, value in expected.items():
            self.assertWithin(row[key], value, 0.1)

    def test_vmstat(self):
        recording = loaded().record("-g", "vmstat", "-P", "-n", 1)
        self.assertHas(recording.rows()[0], runnable=3, blocked=2, free_bytes=1024000,
                       cache_bytes=2048 << 10, swap_bytes=512000, read_rate=102400,
                       write_rate=307200, swap_in_rate=10 * PAGE, swap_out_rate=20 * PAGE,
                       iowait_pct=40, steal_pct=5, ipc=1)
        (row,) = recording.rows("process", pid=7)
        self.assertHas(row, read_rate=5000, write_rate=7000)
        self.assertEqual(row["task_state"], "R")

    def test_vmstat_fits_80_columns(self):
        heading, line = loaded().run("-b", "-g", "vmstat", "-n", 1).stdout.splitlines()
        self.assertLessEqual(max(len(heading), len(line)), 80)
        self.assertEqual(heading.split(), "TIME BUSY% WA% ST% GHz IPC R B FREE CACHE SWAP READ/s "
                         "WRITE/s".split())

    def test_vmstats_shares_are_all_of_the_machine(self):
        heading = loaded("no_pmu").run("-b", "-g", "vmstat", "-n", 1).stdout.splitlines()[0]
        self.assertEqual([word for word in heading.split() if "%" in word], ["BUSY%", "WA%", "ST%"])

    def test_both_work_with_no_event_at_all(self):
        machine = loaded().user("alice").paranoid(3)
        recording = machine.record("-g", "wait", "-P", "-n", 1)
        self.assertHas(recording.rows()[0], cpu_pressure_pct=10, memory_pressure_pct=20,
                       io_pressure_pct=30)
        self.assertHas(recording.rows("process", pid=7)[0], voluntary_rate=30, cpu_pct=30)
        self.assertHas(machine.record("-g", "vmstat", "-n", 1).rows()[0], blocked=2)

    def test_shares_are_of_cpu_time_also_for_tasks_without_counters(self):
        machine = sim.Machine().task(7, "own", {0: 0.2}, user="alice").task(8, "other", {1: 0.6})
        for name in "wait", "vmstat":
            run = machine.user("alice").record("-g", name, "-P", "-n", 1)
            self.assertHas(run.rows("process", pid=8)[0], share_pct=75)

    def test_what_is_not_accounted_is_missing_with_a_reason(self):
        recording = sim.busy().unreadable("/proc/812/io").record("-g", "wait", "-P", "-n", 1)
        self.assertIsNone(recording.rows()[0]["io_pressure_pct"])
        self.assertIsNone(recording.rows("process", pid=812)[0]["disk_wait_pct"])
        self.assertLessEqual({"no_pressure", "no_disk_wait"}, recording.notes.keys())
        recording = sim.busy().unreadable("/proc/812/io").record("-g", "vmstat", "-P", "-n", 1)
        self.assertIsNone(recording.rows("process", pid=812)[0]["read_rate"])
        self.assertIn("io_denied", recording.notes)

    def test_a_quota_on_several_cpus_is_not_counted_several_times(self):
        machine = sim.Machine().task(7, "app", {0: 0.5}, cgroup="/app")
        machine.file("/proc/self/mounts", "none /cg cgroup2 rw 0 0")
        machine.file("/cg/app/cpu.max", "200000 100000")
        for step, when in (1, 0), (2, 0.5):
            machine.at(when).file("/cg/app/cpu.stat",
                                  f"nr_throttled {10 * step}\nthrottled_usec {2000000 * step}")
        (row,) = machine.record("-g", "wait", "--per-cgroup", "-n", 1).rows("cgroup", cgroup="/app")
        self.assertHas(row, throttled_pct=50)

    def test_only_the_default_without_a_pmu_gains_columns(self):
        self.assertNotIn("quantities", loaded().record("-P", "-n", 1).header)
        self.assertHas(loaded("no_pmu").record("-n", 1).rows()[0], free_bytes=1024000,
                       write_rate=307200, iowait_pct=40)

    @harness.needs_library("JANSSON", "jansson")
    def test_replay(self):
        for name in "wait", "vmstat":
            path = self.scratch() / "recording"
            loaded().run("-j", "-o", path, "-g", name, "-P", "-n", 2, "--summary")
            stored = harness.Recording(path.read_text())
            again = harness.record("-i", path, "-P", "-d", 1)
            self.assertEqual(again.select("row"), stored.select("row"))
            self.assertEqual(again.select("total"), stored.select("total"))

    def test_prometheus(self):
        path = self.scratch() / "pmtop.prom"
        loaded().run("--prometheus", path, "-g", "vmstat", "-n", 2)
        for line in ("pmtop_target_free_bytes 1024000", "# TYPE pmtop_target_free_bytes gauge",
                     "pmtop_target_read_bytes_total 102400"):
            self.assertIn(line, path.read_text().splitlines())

    def test_a_users_set_and_columns_win(self):
        home = self.scratch()
        (home / "pmtop").mkdir()
        (home / "pmtop/config").write_text("set wait = cycles,instructions\n"
                                           "column blocked = instructions / cycles * 7\n"
                                           "column read_rate = instructions / cycles * 9\n")
        env = {"XDG_CONFIG_HOME": str(home)}
        self.assertNotIn("wait_pct", loaded().record("-g", "wait", "-n", 1, env=env).rows()[0])
        self.assertHas(loaded().record("-g", "vmstat", "-n", 1, env=env).rows()[0], blocked=7,
                       read_rate=9, write_rate=307200)


@harness.needs_own_events
class Host(harness.TestCase):
    def test_memory_of_a_process_whose_first_thread_has_exited(self):
        process = self.spawn(sys.executable, "-c", """if True:
            import ctypes, threading, time
            held = b"x" * (50 << 20)
            threading.Thread(target=time.sleep, args=(600,)).start()
            ctypes.CDLL(None).pthread_exit(0)""")
        stat = pathlib.Path(f"/proc/{process.pid}/stat")
        harness.eventually(lambda: ") Z " in stat.read_text(), "the first thread to exit")
        run = harness.record("-g", "vmstat", "-p", process.pid, "-P", "--idle", 0.05, 1)
        for row in *run.rows(), *run.rows("process", pid=process.pid):
            self.assertGreater(row["rss_bytes"], 50 << 20)
