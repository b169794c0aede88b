"""Fresh recordings on this kernel, with perf as the judge in both directions."""

import collections
import itertools
import resource
import shutil
import signal
import stat
import subprocess

import harness
from harness import count, workload

CLOCK = "cpu-clock:u"
ROUNDS = 100_000_000
WORK = ("--", "sh", "-c",
        f"{workload('threads')} 2 {ROUNDS} & {workload('children')} 3 {ROUNDS // 3}; wait")


def perf(*args, **options):
    return harness.run(*args, program="perf", env={"PERF_CONFIG": "/dev/null"}, **options).stdout


def perf_table(path, key):
    """The sum of periods for each value of one of perf report's sort keys."""
    text = perf("report", "-i", path, "--stdio", "-q", "--no-children", "-g", "none", "-t", "\t",
                "-F", f"period,{key}")
    table = collections.Counter()
    for period, name in (line.split("\t") for line in text.splitlines() if "\t" in line):
        table[name.strip()] += int(period)
    return table


def our_table(rows, key, event=CLOCK):
    table = collections.Counter()
    for row in rows:
        table[row[key]] += count(row, event)
    return table


@harness.needs_own_events
@harness.needs_program("perf")
class Case(harness.TestCase):
    def setUp(self):
        self.path = self.scratch() / "perf.data"

    def perf_record(self, *args):
        perf("record", "-q", "--no-buildid-cache", "-o", self.path, *args)

    def assertAgreesWithPerf(self):
        out = harness.record("-i", self.path, "-P", "-H", "--per-comm", "--per-dso", "-S")
        threads = collections.Counter()
        for name, period in perf_table(self.path, "pid").items():
            threads[int(name.split(":")[0])] += period
        self.assertEqual(our_table(out.totals("thread"), "tid"), threads)
        self.assertEqual(our_table(out.totals("comm"), "comm"), perf_table(self.path, "comm"))
        for scope, key, names in (("dso", "dso", {"threads": "threads", "children": "children"}),
                                  ("symbol", "sym", {"spin": "[.] spin"})):
            ours, theirs = our_table(out.totals(scope), scope), perf_table(self.path, key)
            for our_name, their_name in names.items():
                self.assertGreater(ours[our_name], 0, (our_name, out.notes))
                self.assertEqual(ours[our_name], theirs[their_name])
        return out


class Reading(Case):
    def test_tables_agree_with_perf_report(self):
        self.perf_record("-e", CLOCK, "-g", "--user-callchains", *WORK)
        out = self.assertAgreesWithPerf()
        process = out.total("process", comm="threads")
        self.assertEqual(count(process, CLOCK),
                         sum(count(row, CLOCK) for row in out.totals("thread", pid=process["pid"])))
        folded = harness.run("-i", self.path, "--folded").stdout
        self.assertRegex(folded, r"(?m)^worker-0;.*spin \d+$")

    @harness.needs_library("ZSTD", "libzstd")
    def test_compressed(self):
        if "zstd: [ on" not in perf("version", "--build-options"):
            self.skipTest("perf was built without zstd")
        self.perf_record("-z", "-m", 8, "-e", CLOCK, *WORK)
        self.assertAgreesWithPerf()

    def test_pipe(self):
        with self.path.open("wb") as pipe:
            perf("record", "-q", "-o", "-", "-e", CLOCK, *WORK, stdout=pipe)
        self.assertAgreesWithPerf()

    def test_a_file_for_each_thread(self):
        self.perf_record("--threads", "-e", CLOCK, *WORK)
        self.assertAgreesWithPerf()

    def test_a_fixed_period_gives_perf_stats_total(self):
        event, work = "page-faults:u", (workload("pages"), 30000)
        self.perf_record("-e", event, "-c", 20, *work)
        stat_path = self.scratch() / "stat"
        perf("stat", "-x,", "-o", stat_path, "-e", event, *work)
        counted = harness.perf_stat_count(stat_path.read_text())
        self.assertWithin(count(harness.record("-i", self.path).total(), event), counted, 1)

    def test_another_build_gets_no_names(self):
        program = self.scratch() / "program"
        shutil.copy(workload("loop"), program)
        self.perf_record("-e", CLOCK, program, ROUNDS)
        self.assertTrue(harness.record("-i", self.path, "-S").totals("symbol", symbol="spin"))
        shutil.copy(workload("threads"), program)
        rows = harness.record("-i", self.path, "-S").totals("symbol", dso="program")
        self.assertEqual({row["symbol"][:2] for row in rows}, {"0x"})

    def test_counts_for_each_thread(self):
        self.perf_record("-s", "-e", CLOCK, workload("threads"), 4, ROUNDS // 4)
        report = perf("report", "-i", self.path, "-T", "--stdio")
        table = report.partition("PID")[2].splitlines()[1:]
        theirs = {int(tid): int(value) for _, tid, value in map(str.split, filter(None, table))}
        rows = harness.record("-i", self.path, "-H").totals("thread")
        ours = {row["tid"]: count(row, CLOCK) for row in rows
                if row["events"][CLOCK]["state"] == "exact"}
        self.assertGreaterEqual(len(theirs), 3)
        self.assertEqual(ours, theirs)

    def test_perf_stat_record(self):
        """Against what perf printed then: its stat report gives running totals in 6.12."""
        # The command goes on faulting after the last interval, and ends when told.
        process = self.spawn("perf", "stat", "-x,", "record", "-I", 10, "--interval-count", 5,
                             "-o", self.path, "-e", "page-faults:u", "sh", "-c",
                             '"$0" 10000; read -r _; "$0" 10000', workload("pages"),
                             stdin=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8",
                             env=harness.environment())
        lines = (line for line in process.stderr if "page-faults" in line)
        theirs = [line.split(",")[1] for line in itertools.islice(lines, 5)]
        process.communicate("\n")
        self.assertEqual((process.returncode, len(theirs)), (0, 5))
        out = harness.record("-i", self.path, "-d", 0.01)
        ours = [count(row, next(iter(row["events"]))) for row in out.rows()]
        self.assertEqual(ours, [int(value) if value.isdigit() else 0 for value in theirs])
        self.assertEqual([event["count"] for event in out.total()["events"].values()], [sum(ours)])


class Writing(Case):
    def test_perf_and_pmtop_read_it_alike(self):
        live = harness.record("-w", self.path, "-e", CLOCK, "--call-graph", *WORK)
        self.assertEqual(stat.S_IMODE(self.path.stat().st_mode), 0o600)
        out = self.assertAgreesWithPerf()
        self.assertEqual(count(out.total(), CLOCK), count(live.total(), CLOCK))
        self.assertNotIn("truncated", out.notes)
        script = harness.run("script", "-i", self.path, program="perf")
        self.assertRegex(script.stdout, r"cpu-clock:u: *\n\s*[0-9a-f]+ spin\+0x")
        self.assertEqual(script.stderr, "")
        self.assertIn(str(workload("threads")), perf("buildid-list", "-i", self.path))

    def test_a_process_that_was_already_running(self):
        process = self.spawn(workload("threads"), 2, 0)
        harness.record("-w", self.path, "-e", CLOCK, "-p", process.pid, "-d", 0.3, "-n", 2)
        self.assertEqual(perf_table(self.path, "sym").most_common(1)[0][0], "[.] spin")

    def test_nothing_is_overwritten(self):
        link = self.scratch() / "link"
        link.symlink_to(self.path)
        for content, path in (("precious", self.path), ("precious", link), ("", link)):
            self.path.write_text(content)
            done = harness.run("-w", path, "-e", CLOCK, "--", "true", status=125)
            self.assertIn("exists", done.stderr)
            self.assertEqual(self.path.read_text(), content)

    def test_a_failed_start_leaves_no_file(self):
        harness.run("-w", self.path, "-e", "no-such-event", "--", "true", status=125)
        self.assertFalse(self.path.exists())

    def assertUnfinishedButReadable(self):
        out = harness.record("-i", self.path, "-S")
        self.assertIn("truncated", out.notes)
        self.assertEqual(our_table(out.totals("symbol"), "symbol").most_common(1)[0][0], "spin")

    def test_after_a_kill(self):
        busy = self.spawn(workload("loop"), 0)
        pmtop = self.spawn(harness.PMTOP, "-w", self.path, "-e", CLOCK, "-p", busy.pid, "-d", 0.05,
                           stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        harness.eventually(lambda: self.path.exists() and self.path.stat().st_size > 40000,
                           "the recording to grow")
        pmtop.kill()
        pmtop.wait()
        self.assertUnfinishedButReadable()

    def test_after_the_disk_filled(self):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (40001, 40001))

        busy = self.spawn(workload("loop"), 0)
        done = harness.run("-w", self.path, "-e", CLOCK, "-p", busy.pid, "-d", 0.05, status=1,
                           preexec_fn=limit_files, restore_signals=False)
        self.assertEqual(done.stderr.count(f"cannot write {self.path}"), 1)
        self.assertUnfinishedButReadable()

    @harness.needs_root
    def test_kernel_symbols(self):
        harness.record("-w", self.path, "-e", "cpu-clock:k", "--", workload("pages"), 50000)
        rows = harness.record("-i", self.path, "-S").totals("symbol")
        name, period = our_table(rows, "symbol", "cpu-clock:k").most_common(1)[0]
        if name == "[kernel]":
            self.skipTest("kernel addresses are hidden")
        self.assertEqual(perf_table(self.path, "sym")[f"[k] {name}"], period)
