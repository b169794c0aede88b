"""--baseline and --fail-if. Counts come from a simulated machine, and noise from a seed."""

import json
import os
import random
import re
import statistics

import harness
import sim
from stack_rows import ONE_SECOND, call, recording

needs_json = harness.needs_library("JANSSON", "jansson")
PERIOD = 500_000
HEADER = {"type": "header", "format": 1,
          "events": [{"name": "cpu-clock", "role": "clock", "unit": "ns", "sampled": True}]}


def lines(objects):
    return "".join(json.dumps(each) + "\n" for each in objects)


def sampled_runs(runs):
    """What -r -S -j saves of runs, each of which has the samples of its functions."""
    def rows(kind, number, samples):
        for scope, name, count in [("all", None, sum(samples.values())),
                                   *(("symbol", *each) for each in samples.items() if each[1])]:
            yield {"type": kind, "frame": number, "time": 1, "interval": 1, "scope": scope,
                   **(call(name) if name else {}), "runs": len(runs) if kind == "total" else 0,
                   "events": {"cpu-clock": {"count": count * PERIOD, "samples": -(-count // 1),
                                            "state": "sampled"}}}
    mean = {name: statistics.mean(run[name] for run in runs) for name in runs[0]}
    return lines([HEADER, *(row for number, run in enumerate(runs, 1)
                            for row in rows("run", number, run)), *rows("total", len(runs), mean)])


def counted_runs(*milliseconds, faults=100, state="exact"):
    """As the first release saved them: without a spread of CPU time."""
    def row(kind, number, ms):
        return {"type": kind, "frame": number, "time": 1, "interval": 1, "scope": "all",
                "cpu_ns": round(ms * 1e6), "runs": len(milliseconds) if kind == "total" else 0,
                "events": {"page-faults": {"count": faults, "state": state}}}
    return lines([{**HEADER, "events": [{"name": "page-faults", "role": "faults"}]},
                  *(row("run", number, ms) for number, ms in enumerate(milliseconds, 1)),
                  row("total", len(milliseconds), statistics.mean(milliseconds))])


def table(text):
    """The baseline, the later figure and the change of each row, by its last word."""
    rows = text.split("\nBASELINE")[-1].split("\n\n")[0].splitlines()[1:]
    return {row.split()[-1]: " ".join(row.split()[:3]) for row in rows}


@needs_json
class TestCase(harness.TestCase):
    def saved(self, text):
        path = self.scratch() / "before.json"
        path.write_text(text)
        return path

    def compare(self, before, now, *args, **options):
        return harness.run("-i", "-", "--baseline", self.saved(before), *args, input=now, **options)

    def changes(self, before, now, *args):
        return harness.Recording(self.compare(before, now, "-j", *args).stdout)


class Totals(TestCase):
    def test_cpu_time_comes_first_with_both_values_and_spreads(self):
        text = self.compare(counted_runs(99, 100, 101), counted_runs(82, 83, 84)).stdout
        self.assertRegex(text, r"CHANGE%\n CPU time +100ms \+- 1\.0% +83\.0ms \+- 1\.2% "
                               r"+-17\.00% \(significant\)\n")

    def test_single_counted_runs_have_no_verdict(self):
        self.assertRegex(self.compare(counted_runs(100), counted_runs(200)).stdout,
                         r"CPU time .*\+100\.00% \(noise unknown\)")

    def test_the_stored_spread_serves_without_the_runs(self):
        path = self.scratch() / "runs.json"
        harness.run("-r", 3, "-e", "faults", "-j", "-o", path, "--", "true")
        saved = harness.Recording(path.read_text())
        stddev = statistics.stdev(run["cpu_ns"] for run in saved.select("run"))
        bare = lines(line for line in saved.lines if line["type"] != "run")
        change = self.changes(bare, bare).total()["changes"]["cpu_ns"]
        self.assertAlmostEqual(change["baseline_stddev"], stddev, delta=0.01)
        self.assertIs(change["within_noise"], True)

    def test_its_own_text_is_refused_with_the_remedy(self):
        for options in (), ("-r", 2), ("--baseline", self.saved(counted_runs(1))):
            text = harness.run(*options, "-e", "faults,cs", "--", "true").stderr
            self.assertIn("save it with -j", self.compare(text, counted_runs(1), status=1).stderr)


class Rows(TestCase):
    def test_functions_go_by_cost_and_not_by_share(self):
        before = recording(functions=[(1000, call("same")), (1000, call("grows", "0x1")),
                                      (300, call("old"))])
        now = recording(functions=[(1000, call("same")), (3000, call("grows", "0x2")),
                                   (200, call("young"))])
        self.assertEqual(list(table(self.compare(before, now, "-S").stdout).items()),
                         [("grows", "10.0k 30.0k +200.0%*"), ("old", "3.00k 0 gone*"),
                          ("young", "0 2.00k new*"), ("same", "10.0k 10.0k +0.0%?")])
        (gone,) = self.changes(before, now, "-S").select("change")
        self.assertEqual((gone["symbol"], gone["changes"]["cycles"]["change_pct"]), ("old", -100))

    def test_a_wait_is_timed_so_one_in_a_run_is_enough(self):
        def waits(*milliseconds):
            text = sampled_runs([{"query": 2 * ms, "idle": 400} for ms in milliseconds])
            text = text.replace("cpu-clock", "off-cpu").replace('"clock"', '"off_cpu"')
            return re.sub(r'"samples": [\d.]+', '"samples": 1', text)
        rows = table(self.compare(waits(100, 101, 99), waits(500, 501, 499), "-S").stdout)
        self.assertEqual(rows["query"], "100ms 500ms +400.0%*")

    def test_a_slower_machine_is_not_a_slower_function(self):
        def verdicts(*samples):
            before, now = (recording(functions=list(zip(each, map(call, "abc"))))
                           for each in ((9000,) * 3, samples))
            return [row["changes"]["cycles"]["within_noise"]
                    for row in self.changes(before, now, "-S", "-s", "symbol").totals("symbol")]
        self.assertEqual(verdicts(10800, 10800, 10800), [None] * 3)
        self.assertEqual(verdicts(10800, 9000, 9050), [False, True, True])

    def test_processes_go_by_name_where_pids_differ(self):
        def machine(*tasks):
            made = sim.Machine()
            for cpu, (pid, name, share) in enumerate(tasks):
                made.task(pid, name, {cpu: share})
            return made
        before = machine((10, "db", 0.5), (11, "cc", 0.1), (12, "cc", 0.3), (13, "cron", 0.2))
        now = machine((20, "db", 0.75), (21, "cc", 0.4), (13, "backup", 0.9))
        path = self.saved(before.run("-j", "-P", 1, 4).stdout)
        rows = table(now.run("-P", "--baseline", path, 1, 8).stdout)
        self.assertEqual((rows["db"], rows["cc"]), ("500ms 750ms +50.0%*", "400ms 400ms +0.0%?"))

    def test_rows_that_top_left_out_are_not_new(self):
        path = self.saved(sim.busy().run("-j", "-P", "--top", 1, 1, 2).stdout)
        self.assertNotIn("new", " ".join(
            table(sim.busy().run("-P", "--baseline", path, 1, 2).stdout).values()))

    def test_the_flame_graph_has_the_colours_of_the_change(self):
        def app(share, code):
            return sim.Machine().task(100, "app", {0: share}, code=code)
        directory = self.scratch()
        before = app(0.6, {"main;same": 2, "main;more": 1, "main;less": 3})
        before.run("--call-graph=fp", "-S", "-j", "-o", directory / "json", *ONE_SECOND)
        before.run("--call-graph=fp", "-w", directory / "data", *ONE_SECOND)
        for baseline in "json", "data":
            app(0.8, {"main;a_new_one": 1, "main;same": 2, "main;more": 4, "main;less": 1}).run(
                "--call-graph=fp", "--baseline", directory / baseline, "--flame",
                directory / "svg", *ONE_SECOND)
            fills = dict(re.findall(r'<title>(\w+) .*?fill="#(\w+)"',
                                    (directory / "svg").read_text()))
            self.assertEqual([fills[name] for name in ("a_new_one", "more", "same", "less")],
                             ["ee6a5b", "ee6a5b", "d0d0d0", "6fa8e0"], baseline)


@harness.needs_library("ZSTD", "libzstd")
class Ranges(TestCase):
    RANGES = ("--baseline-to", "40s", "--from", "40s")

    @classmethod
    def setUpClass(cls):
        """From 40 s on, parse takes twice as long. The job comes and goes throughout."""
        cls.directory = cls.class_scratch() / "night"
        machine = sim.Machine().task(1, "init", ppid=0).task(30, "job", {1: 0.1})
        machine.task(20, "server", {0: 0.5}, code={"main;parse": 1, "main;send": 1})
        draw = random.Random(1)
        for second in range(1, 60):
            machine.at(second).change(30, on={1: draw.uniform(0.05, 0.9)})
            if second == 40:
                machine.at(second).change(20, on={0: 0.75}, code={"main;parse": 2, "main;send": 1})
        machine.run("--record", cls.directory, "-F", 100, "-n", 60)

    def test_unequal_ranges_are_compared_per_second(self):
        rows = table(harness.run("-i", self.directory, "-P", *self.RANGES).stdout)
        self.assertEqual(rows["server"], "500ms 750ms +50.0%*")
        self.assertRegex(rows["job"], r"[1-9]\.\d%\?$")

    def test_a_target_applies_to_both(self):
        change = harness.record("-i", self.directory, "-p", "server",
                                *self.RANGES).total()["changes"]["cpu_ns"]
        self.assertEqual([round(change[key] / 1e9) for key in ("baseline", "now")], [20, 15])
        self.assertEqual([round(change[key] / 1e6) for key in ("baseline_rate", "now_rate")],
                         [500, 750])

    def test_a_short_range_shows_a_process_that_a_long_one_lacks(self):
        machine = sim.Machine().task(20, "server", {0: 1, 1: 1}).at(16).task(30, "burst", {2: 0.2})
        for second, share in (17, 0.35), (18, 0.35), (19, 0.2):
            machine.at(second).change(30, on={2: share})
        directory = self.scratch()
        machine.run("--record", directory, "-n", 20)
        text = harness.run("-i", directory, "-P", "--baseline-to", "16s", "--from", "16s").stdout
        self.assertRegex(table(text)["burst"], r" 275ms \S+\*$")

    def test_the_function_is_named(self):
        rows = table(harness.run("-i", self.directory, "-S", "-p", "server", *self.RANGES).stdout)
        self.assertRegex(rows["parse"], r"\+(9\d|10\d)\.\d%\*")
        self.assertRegex(rows["send"], r"[+-]\d\.\d%\?")


class Subtrees(TestCase):
    """The kernel's pressure and memory of a cgroup include those of the groups below it."""

    def figures(self, cgroup):
        def row(pressure, rss, **identity):
            return {"type": "row", "frame": 1, "time": 1, "interval": 1, "events": {},
                    "scope": "cgroup" if identity else "all", "cpu_ns": 10,
                    "cpu_pressure_ns": pressure, "rss_bytes": rss, **identity}
        log = lines([{**HEADER, "events": [],
                      "quantities": {"cpu_pressure_ns": True, "rss_bytes": True}},
                     row(900, 99), row(500, 30, cgroup="/a"), row(400, 20, cgroup="/a/b/c"),
                     row(300, 5, cgroup="/d/e"), row(200, 6, cgroup="/d/f")])
        total = harness.record("-i", "-", "-G", cgroup, input=log).total()
        return [total.get(key) for key in ("cpu_ns", "cpu_pressure_ns", "cpu_pressure_state",
                                           "rss_bytes", "rss_state")]

    def test_they_are_not_counted_twice(self):
        self.assertEqual(self.figures("/a"), [20, 500, None, 30, None])
        self.assertEqual(self.figures("/"), [40, 900, None, 99, None])

    def test_without_the_groups_own_row_they_are_lower_bounds(self):
        self.assertEqual(self.figures("/d"), [20, 300, "partial", 11, "partial"])


class FalseAlarms(TestCase):
    """Five runs of 200 samples. The machine's speed varies by 2% between series, and as much again
    between runs. Each of 100 small functions has a sample in a fifth of the runs."""

    def series(self, draw, slower=1):
        speed = draw.gauss(1, 0.02 / 2 ** 0.5)
        runs = []
        for _ in range(5):
            run = draw.gauss(speed, 0.02)
            large = {"parse": 60 * slower, "sort": 80, "emit": 40}
            runs.append({**{name: round(draw.gauss(n * run, 1.5)) for name, n in large.items()},
                         **{f"small{n}": int(draw.random() < 0.2) for n in range(100)}})
        return sampled_runs(runs)

    def named(self, draw, slower=1):
        rows = table(self.compare(self.series(draw), self.series(draw, slower), "-S").stdout)
        return [name for name, figures in rows.items() if figures.endswith("*")]

    def test_at_most_5_of_50_unchanged_pairs_have_a_changed_function(self):
        draw = random.Random(1)
        self.assertLessEqual(sum(bool(self.named(draw)) for _ in range(50)), 5)

    def test_at_most_5_of_50_unchanged_pairs_have_a_changed_cpu_time(self):
        draw = random.Random(2)

        def series():
            speed = draw.gauss(100, 2 / 2 ** 0.5)
            return counted_runs(*(draw.gauss(speed, 2) for _ in range(5)))
        verdicts = [self.changes(series(), series()).total()["changes"]["cpu_ns"]["within_noise"]
                    for _ in range(50)]
        self.assertGreaterEqual(verdicts.count(True), 45)

    def test_a_function_that_is_a_fifth_slower_is_named_first(self):
        draw = random.Random(3)
        self.assertEqual([self.named(draw, 1.2)[:1] for _ in range(10)], [["parse"]] * 10)


class Gate(TestCase):
    BEFORE, SLOWER = counted_runs(99, 100, 101), counted_runs(119, 120, 121)

    def judge(self, expression, status, before=BEFORE, now=SLOWER):
        return self.compare(before, now, "--fail-if", expression, status=status).stderr

    def test_it_exits_with_3_and_prints_the_figures(self):
        text = self.judge("change(cpu_ns) > 5 and [page-faults] >= 100", 3)
        self.assertIn("change(cpu_ns): +20.00% (significant), from 100000000 to 120000000", text)
        self.assertIn("page-faults: 100\n", text)

    def test_operators_and_keys(self):
        for expression, holds in [
                ("change(cpu_ns) > 25", False), ("change(cpu_ns) <= 20", True),
                ("change(page-faults) > 0 or change([page-faults]) < 0", False),
                ("cpu_pct < 10 or cpu_pct > 11 and seconds < 2", True),
                ("significant(cpu_ns)", True), ("change(seconds) > 0", False)]:
            self.assertEqual(bool(self.judge(expression, 3 * holds)), holds, expression)
        self.judge("change(page-faults) > 1000", 3, before=counted_runs(100, faults=0))

    def test_noise_enters_only_through_significant(self):
        noisy = counted_runs(80, 110, 140)
        self.judge("change(cpu_ns) > 5", 3, now=noisy)
        self.judge("change(cpu_ns) > 5 and significant(cpu_ns)", 0, now=noisy)

    def test_what_cannot_be_judged_never_passes(self):
        other = self.BEFORE.replace("page-faults", "cs").replace('"faults"', '"switches"')
        for why, expression, sides in [
                ("ipc was not counted", "cpu_ns > 0 or ipc < 1", {}),
                ("baseline did not count", "change(page-faults) > 5", {"before": other}),
                ("only a part", "[page-faults] > 500", {"now": counted_runs(1, state="partial")}),
                ("baseline counted only a part", "change(page-faults) > 5",
                 {"before": counted_runs(1, state="partial")}),
                ("noise of cpu_ns is unknown", "significant(cpu_ns)",
                 {"before": counted_runs(1), "now": counted_runs(1)}),
                ("divides by 0", "1 / change(page-faults) > 1", {})]:
            self.assertRegex(self.judge(expression, 4, **sides), f"cannot be judged: .*{why}")

    def test_a_cut_file_never_passes(self):
        for cut in self.SLOWER + '{"type":"tot', "1,,cs,1,100.00,,\n2":
            done = harness.run("-i", "-", "--fail-if", "seconds > 99", input=cut, status=4)
            self.assertIn("a part of the file is missing", done.stderr)

    def test_a_process_that_top_left_out_at_times_never_passes(self):
        machine = sim.Machine().task(20, "server", {0: 0.5}).at(1).task(21, "job", {1: 1})
        log = machine.run("-j", "-P", "--top", 1, "-n", 2).stdout
        done = harness.run("-i", "-", "-p", "server", "--fail-if", "cpu_ns > 7e8", input=log,
                           status=4)
        self.assertIn("only a part of cpu_ns", done.stderr)

    @harness.needs_own_events
    def test_an_interrupted_count_of_intervals_never_passes(self):
        running = self.spawn_pmtop("-j", "-p", os.getpid(), "-n", 1000, "-d", 0.1, "--fail-if",
                                   "seconds > 999")
        running.stdout.readline()
        running.terminate()
        running.communicate()
        self.assertEqual(running.returncode, 4)

    def test_mistakes_are_refused_before_the_command_runs(self):
        witness = self.scratch() / "ran"
        for expression, status, why in [
                ("cpu_ns >", 2, "ends too soon"), ("cpu_ns", 2, "must compare"),
                ("1 > 0", 2, "must compare"), ("change(cpu_ns) > 5", 2, "needs --baseline"),
                ("ipcc < 1", 125, "nearest is 'ipc'")]:
            self.assertIn(why, harness.run("--fail-if", expression, "--", "touch", witness,
                                           status=status).stderr)
        self.assertFalse(witness.exists())

    def test_the_clock_that_is_sampled_in_place_of_cycles_is_a_key(self):
        machine = sim.Machine("no_pmu").task(7, "app", {0: 1}, code={"main": 1})
        machine.run("-S", "--summary", "--fail-if", "[cpu-clock] > 1", 1, 1, status=3)

    def test_3_is_never_the_commands(self):
        for script, expression, status in [("exit 3", "cpu_ns < 0", 1), ("exit 3", "cpu_ns > 0", 1),
                                           ("kill $$", "cpu_ns > 0", 1), (":", "cpu_ns > 0", 3),
                                           (":", "cpu_ns < 0", 0)]:
            for repeat in (), ("-r", 2):
                harness.run("--fail-if", expression, *repeat, "--", "sh", "-c", script,
                            status=status)
        harness.run("--fail-if", "cpu_ns > 0", "--", "/no/such/program", status=127)

    def test_a_column_that_it_names_is_counted(self):
        harness.run("-e", "faults", "--fail-if", "voluntary_rate >= 0", "--", "sleep", 0.1,
                    status=3)
