"""--record DIR, and reading the directory back."""

import random
import shutil
import signal
import stat
import sys

import blocks
import harness
import sim

COUNTS = ("-A", "--per-core", "-P", "--per-comm")
STACKS = ("-S", "--per-dso", "-P", "-A", "--call-graph")
FORMAT_1 = harness.SOURCE / "tests/file/recorder-1"


def story():
    """A server for 20 s, and from 14:02:16 to 14:02:20 a burst in a program that is then gone."""
    machine = sim.Machine("icelake").task(1, "init", ppid=0)
    machine.task(812, "server", {0: 0.5}, ipc=2, cgroup="/web",
                 code={"main;serve;parse": 3, "main;serve;read;vfs_read_[k]": 1})
    machine.at(6).task(900, "burst", {1: 1}, cmdline="burst --now", cgroup="/batch",
                       code={"main;crunch": 1})
    machine.at(10).exit(900).delete("burst")
    return machine


def segments(directory):
    return sorted(directory.glob("*.pmrec"))


def rows_of(recording):
    return [line for line in recording.lines if line["type"] == "row"]


@harness.needs_library("ZSTD", "libzstd")
class Recorded(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.directory = cls.class_scratch() / "night"
        cls.silent = story().run("--record", cls.directory, "-n", 20)

    def read(self, *args, **options):
        return harness.record("-i", self.directory, *args, **options)

    def test_it_prints_nothing_and_its_files_are_private(self):
        self.assertEqual(self.silent.stdout, "")
        modes = {stat.S_IMODE(path.stat().st_mode) for path in self.directory.iterdir()}
        self.assertEqual((stat.S_IMODE(self.directory.stat().st_mode), modes), (0o700, {0o600}))

    def test_what_is_read_equals_what_was_printed(self):
        for rows in COUNTS, STACKS:
            directory = self.scratch()
            live = story().record("--record", directory, "-n", 20, *rows)
            stored = harness.record("-i", directory, "-d", 1, *rows)
            self.assertEqual(len(live.rows()), 20)
            self.assertEqual(rows_of(stored), rows_of(live))
            self.assertEqual(stored.notes, live.notes)

    def test_it_equals_what_pmtop_gives_without_the_recorder(self):
        """Those rows are made in another way: not from stacks, and not from processes."""
        def figures(recording, scope, key, event):
            return {(row[key], harness.count(row, event), row.get("total_pct"))
                    for row in recording.totals(scope) if row[key] != "[other]"}

        sampled = story().record("-e", "cpu-clock", "-F", 19, "-n", 20, "--summary", *STACKS)
        for scope, key in ("symbol",) * 2, ("dso",) * 2, ("process", "comm"), ("cpu",) * 2:
            self.assertEqual(figures(self.read(*STACKS), scope, key, "cpu-clock"),
                             figures(sampled, scope, key, "cpu-clock"))
        counted = story().record("-n", 20, "--summary", *COUNTS)
        for scope, key in ("comm",) * 2, ("core",) * 2:
            self.assertEqual(figures(self.read(*COUNTS), scope, key, "instructions"),
                             figures(counted, scope, key, "instructions"))

    def test_a_burst_is_found_by_time_process_cpu_and_cgroup(self):
        for part in (("--from", "14:02:16", "--to", "14:02:20", "-p", 900), ("-p", "burst"),
                     ("-C", 1), ("-G", "/batch"), ("-G", "/sys/fs/cgroup/batch/")):
            functions = self.read("-S", *part)
            self.assertEqual({row["symbol"] for row in functions.totals("symbol")},
                             {"main", "crunch"}, part)
            self.assertWithin(harness.count(functions.total(), "cpu-clock"), 4e9, 2)

    def test_counts_are_the_targets_alone(self):
        for target, cycles in (("-C", 1), 12e9), (("-p", "server"), 30e9), (("-p", 99999), 0):
            self.assertWithin(harness.count(self.read(*target).total(), "cycles"), cycles, 0.01)

    def test_each_way_to_give_a_time(self):
        for start, end in (("14:02:16", "14:02:20"), ("6", "10s"), ("-14s", "-10s"),
                           ("2026-03-01T14:02:16", "2026-03-01 15:02:20+01:00")):
            part = self.read("--from", start, "--to", end, "-d", 1)
            self.assertEqual([row["time"] for row in part.rows()], [7, 8, 9, 10], start)
        part = self.read("--from", "09:02:28", "-d", 1, env={"TZ": "EST5"})
        self.assertEqual([row["time"] for row in part.rows()], [19, 20])

    def test_an_empty_range_names_what_there_is(self):
        done = harness.run("-b", "-i", self.directory, "--from", "2026-03-02", status=2)
        self.assertIn("it runs from 2026-03-01 14:02:10 to 2026-03-01 14:02:30", done.stderr)

    def test_a_delay_adds_intervals_up(self):
        rows = self.read("-d", 5, "-C", 1).rows()
        self.assertEqual([(row["time"], round(harness.count(row, "cycles") / 3e9)) for row in rows],
                         [(5, 0), (10, 4), (15, 0), (20, 0)])

    def test_text_has_the_date_and_the_time_of_day(self):
        text = harness.run("-b", "-i", self.directory, "-d", 10).stdout
        self.assertRegex(text, r"^2026-03-01\n.*\n14:02:20 .*\n14:02:30 ")
        self.assertIn("Totals: night, 2026-03-01 14:02:10 - 14:02:30", text)

    def test_trees_and_exports_work_on_it(self):
        flame = self.scratch() / "flame.svg"
        folded = harness.run("-i", self.directory, "--folded", "--flame", flame, "-p", 812).stdout
        self.assertEqual({line.split()[0] for line in folded.splitlines()},
                         {"server;main;serve;parse", "server;main;serve;read;vfs_read"})
        self.assertIn("parse", flame.read_text())
        self.assertEqual(self.read("--callers", "parse").total("caller")["symbol"], "serve")
        self.assertIn("no_lines", self.read("--annotate", "parse").notes)

    def test_rows_that_were_not_recorded_are_said_to_be_missing(self):
        self.assertIn("'thread'", self.read("-H").notes["rows_not_stored"])

    def test_threads_are_kept_on_request(self):
        directory = self.scratch()
        self.assertEqual(story().run("--record", directory, "-H", "-n", 2).stdout, "")
        self.assertWithin(harness.record("-i", directory, "-t", 812).total()["cpu_ns"], 1e9, 0.01)

    def test_the_sets_of_waiting_and_vmstat_choose_its_columns(self):
        for name, shown, hidden in ("wait", "PSIcpu", "FREE"), ("vmstat", "FREE", "PSIcpu"):
            text = harness.run("-i", self.directory, "-g", name).stdout
            self.assertIn(shown, text)
            self.assertNotIn(hidden, text)
        self.assertIn("only the clock",
                      harness.run("-i", self.directory, "-g", "wait", "-S", status=2).stderr)

    def test_json_with_call_graph_has_its_stacks(self):
        self.assertEqual(self.read("--call-graph").total("symbol", symbol="crunch")["dso"], "burst")

    def test_a_target_that_it_lacks_is_said_and_passes_no_gate(self):
        for part in (("-p", "brust"), ("-G", "/none"), ("-C", 99, "-S"),
                     ("-p", "burst", "--to", "3s")):
            self.assertIn("target_not_found", self.read(*part).notes)
            harness.run("-i", self.directory, *part, "--fail-if", "seconds > 99", status=4)
        self.assertNotIn("target_not_found", self.read("-p", "burst").notes)

    def test_a_name_may_be_longer_than_the_kernel_keeps(self):
        directory = self.scratch()
        sim.Machine().task(20, "a-very-long-nam", {0: 1}).task(21, "a-very", {1: 1}).run(
            "--record", directory, "-n", 2)
        stored = harness.record("-i", directory, "-P", "-p", "a-very-long-name-indeed")
        self.assertEqual([row["pid"] for row in stored.totals("process")], [20])

    def test_damage_passes_no_gate_unless_it_is_outside_the_range(self):
        content = bytearray(segments(self.directory)[0].read_bytes())
        third = [block for block in blocks.parse(bytes(content)) if block.collector == 0][2]
        content[third.start] ^= 1
        directory = self.copy_with(content)
        for part, status in (((), 4), (("--from", "6s", "--to", "14s"), 4), (("--to", "3s"), 0),
                             (("--from", "17s"), 0)):
            done = harness.run("-i", directory, *part, "--fail-if", "seconds > 99", status=status)
            self.assertEqual("is damaged" in done.stderr, bool(status), part)
        done = harness.run("-i", self.directory, "--baseline", directory, "--fail-if",
                           "change(cpu_ns) > 99", status=4)
        self.assertIn("a part of the baseline is missing", done.stderr)

    def test_a_change_of_events_passes_no_gate(self):
        directory = self.copy_with(segments(self.directory)[0].read_bytes())
        story().run("--record", directory, "-e", "cs", "-n", 2)
        done = harness.run("-i", directory, "--fail-if", "seconds > 10", status=4)
        self.assertIn("several runs", done.stderr)
        self.assertIn("of which the last is compared",
                      harness.run("-i", self.directory, "--baseline", directory).stderr)

    def copy_with(self, content):
        directory = self.scratch()
        (directory / segments(self.directory)[0].name).write_bytes(content)
        return directory

    def assertHolds(self, content, intact, is_whole=False):
        """intact are the blocks that must be read."""
        times = [time for block in intact if block.collector == 0 for time in
                 range(block.from_ns // 10 ** 9 % 60 - 9, block.to_ns // 10 ** 9 % 60 - 9)]
        done = harness.run("-j", "-d", 1, "-i", self.copy_with(content), status=0 if times else 1)
        self.assertEqual([row["time"] for row in harness.Recording(done.stdout).select("row")],
                         times)
        self.assertEqual("is damaged or cut short" in done.stdout + done.stderr, not is_whole)

    def test_a_cut_costs_only_the_block_that_it_is_in(self):
        content = segments(self.directory)[0].read_bytes()
        whole = blocks.parse(content)
        ends = [block.end for block in whole]
        cuts = {end + step for end in ends[:-1] for step in (-1, 0, 1, 8, 43, 44, 45)}
        for cut in cuts | set(random.Random(1).sample(range(1, len(content)), 40)):
            with self.subTest(cut=cut):
                self.assertHolds(content[:cut], [b for b in whole if b.end <= cut], cut in ends)

    def test_damage_costs_only_the_block_that_it_is_in(self):
        content = segments(self.directory)[0].read_bytes()
        whole = blocks.parse(content)
        for block in (block for block in whole if block.collector == 0):
            for at in *(block.start + field for field in (0, 9, 13, 30)), block.end - 9:
                damaged = content[:at] + bytes([content[at] ^ 0x40]) + content[at + 1:]
                with self.subTest(at=at):
                    self.assertHolds(damaged, [other for other in whole if other != block])

    def test_a_later_format_is_refused_by_name(self):
        done = harness.run("-b", "-i", self.copy_with(blocks.pack(b"x", version=2)), status=None)
        self.assertIn("use a newer pmtop", done.stderr)

    def test_format_1_opens_whole(self):
        """The directory is story()'s. Never write it again: users hold ones like it."""
        counts = harness.record("-i", FORMAT_1, "-P")
        self.assertEqual({row["comm"]: round(harness.count(row, "instructions") / 1e9)
                          for row in counts.totals("process") if row["pid"]},
                         {"server": 60, "burst": 12})
        self.assertIn("burst;main;crunch ", harness.run("-i", FORMAT_1, "--folded").stdout)


@harness.needs_library("ZSTD", "libzstd")
class Keeping(harness.TestCase):
    def setUp(self):
        self.directory = self.scratch()

    def span(self):
        rows = harness.record("-i", self.directory, "-d", 1).rows()
        return rows[0]["time"], rows[-1]["time"]

    def test_by_age(self):
        sim.busy().run("--record", self.directory, "--keep", "100s", "-n", 400)
        first, last = self.span()
        self.assertEqual(last, 400)
        self.assertTrue(270 < first <= 301, first)

    def test_by_size(self):
        sim.busy().run("--record", self.directory, "--keep", "100K", "-n", 300)
        size = sum(path.stat().st_size for path in segments(self.directory))
        self.assertTrue(75 << 10 < size <= 100 << 10, size)
        self.assertEqual(self.span()[1], 300)
        self.assertGreater(self.span()[0], 1)

    def days_left(self, *days):
        """Which of the segments of those days of February 2026 are left after March 1."""
        for day in days:
            (self.directory / f"{day:08}-202602{day:02}T150000Z.pmrec").write_bytes(b"PMTOPBLK")
        sim.busy().run("--record", self.directory, "-n", 1)
        return [int(path.name[15:17]) for path in self.directory.glob("*-202602*")]

    def test_by_default_for_a_week(self):
        self.assertCountEqual(self.days_left(*range(15, 29)), range(22, 29))

    def test_a_clock_that_is_far_ahead_does_not_make_all_old(self):
        self.assertCountEqual(self.days_left(1, 2, 3), (1, 2, 3))

    def test_a_restart_without_keep_keeps_as_much_as_before(self):
        sim.busy().run("--record", self.directory, "--keep", "10d", "-n", 1)
        self.assertCountEqual(self.days_left(*range(15, 29)), range(19, 29))

    def test_only_its_own_files_are_removed(self):
        sim.busy().run("--record", self.directory, "-n", 4)
        (own,) = segments(self.directory)
        others = [self.directory / name for name in (
            "notes.txt", "saved.pmrec", "00000000-20200101T000000Z.pmrec",
            "00000000-20200101T000001Z.pmrec")]
        others[0].write_text("mine")
        shutil.copy(own, others[1])
        others[2].write_text("only named like a segment")
        others[3].symlink_to(others[1])
        sim.busy().run("--record", self.directory, "--keep", "60s", "-n", 200)
        self.assertEqual([path.exists() for path in (own, *others)], [False] + [True] * 4)

    def test_a_pause_and_a_step_back_are_gaps(self):
        sim.busy().run("--record", self.directory, "-n", 12)
        (first,) = segments(self.directory)
        kept = [block for block in blocks.parse(first.read_bytes())
                if block.to_ns // 10 ** 9 % 60 != 18]
        first.write_bytes(b"".join(first.read_bytes()[b.start:b.end] for b in kept))
        sim.busy().run("--record", self.directory, "-n", 2)
        stored = harness.record("-i", self.directory)
        self.assertEqual(stored.total()["interval"], 10)
        gaps = [note["text"] for note in stored.select("note", code="gap")]
        self.assertRegex(gaps[0], "gap from 2026-03-01 14:02:14 to 2026-03-01 14:02:18")
        self.assertRegex(gaps[1], "stepped back from 2026-03-01 14:02:22 to 2026-03-01 14:02:10")
        for expression, status in ("cpu_ns > 1e15", 4), ("busy_pct > 101", 0):
            harness.run("-i", self.directory, "--fail-if", expression, status=status)


@harness.needs_library("ZSTD", "libzstd")
@harness.needs_own_events
class Live(harness.TestCase):
    def start(self, directory, *args):
        recorder = self.spawn_pmtop("--record", directory, "-d", 0.05, *args)
        harness.eventually(lambda: any(p.stat().st_size for p in segments(directory)) or
                           recorder.poll() is not None, "a block")
        return recorder

    def test_it_is_read_while_written_refuses_a_second_and_survives_a_kill(self):
        directory, program = self.scratch(), self.scratch() / "gone"
        shutil.copy(harness.workload("spin"), program)
        spinner = self.spawn(program, 100000, "plain:100")
        recorder = self.start(directory, "-p", spinner.pid, "-F", 199)
        self.assertNotIn("damaged", harness.record("-i", directory).notes)
        done = harness.run("--record", directory, "-n", 1, status=1)
        self.assertIn("another pmtop is recording", done.stderr)
        recorder.send_signal(signal.SIGKILL)
        recorder.wait()
        spinner.kill()
        program.unlink()
        stored = harness.record("-i", directory, "-S", "-p", "gone")
        self.assertGreater(stored.total("symbol", symbol="main")["total_pct"], 90)
        before = segments(directory)[0].read_bytes()
        harness.run("--record", directory, "-d", 0.01, "-n", 1)
        self.assertEqual(segments(directory)[0].read_bytes(), before)

    def test_it_goes_on_when_its_files_are_removed(self):
        directory = self.scratch() / "night"
        self.start(directory, "-p", self.spawn("sleep", 100).pid)
        for remove in lambda: segments(directory)[0].unlink(), lambda: shutil.rmtree(directory):
            remove()
            harness.eventually(lambda: any(p.stat().st_size for p in segments(directory)),
                               "a block")
        self.assertIn("another pmtop", harness.run("--record", directory, "-n", 1, status=1).stderr)

    def test_a_limit_on_the_size_of_files_costs_nothing(self):
        machine, directory = sim.busy(), self.scratch()
        harness.run("-c", 'ulimit -f 16; exec "$@"', "sh", *machine.command(sim.INSTANT),
                    "--record", directory, "-n", 100, program="sh")
        self.assertGreater(len(segments(directory)), 1)
        self.assertEqual([row["time"] for row in harness.record("-i", directory, "-d", 1).rows()],
                         list(range(1, 101)))

    def test_truncated_stacks_are_noted_only_where_they_are_shown(self):
        directory = self.scratch()
        harness.run("--record", directory, "-F", 499, "--call-graph", "dwarf,2048", "--",
                    "sh", "-c", '"$1" 20; "$2" -c "$3"', "sh", harness.workload("stages"),
                    sys.executable,
                    "f = lambda n: sum(map(f, [n - 1])) if n else sum(range(10 ** 7)); f(200)")
        self.assertIn("record again",
                      harness.record("-i", directory, "-S").notes["stacks_truncated"])
        self.assertNotIn("stacks_truncated",
                         harness.record("-i", directory, "-S", "-p", "stages").notes)

    def test_a_full_disk_costs_what_came_meanwhile_and_is_said_once(self):
        if harness.run("-rm", "true", program="unshare", status=None).returncode:
            self.skipTest("this user may not make a mount namespace")
        machine, directory = sim.busy(), self.scratch()
        script = """mount -t tmpfs -o size=32k none "$1"; disk=$1 pmtop=$2; shift 2
                    "$@" --record "$disk" -n 400 || "$pmtop" -j -d 1 -i "$disk" """
        done = harness.run("-rm", "sh", "-ec", script, "sh", directory, harness.PMTOP,
                           *machine.command(sim.INSTANT), program="unshare")
        self.assertEqual(done.stderr.count("intervals are lost"), 1, done.stderr)
        self.assertIn("No space left on device", done.stderr)
        stored = harness.Recording(done.stdout)
        times = [row["time"] for row in stored.rows()]
        self.assertEqual(times[:20], list(range(1, 21)))
        self.assertNotIn("damaged", stored.notes)
