"""Trees, callers and annotations in batch mode: in each format, in a terminal, and replayed."""

import csv
import io
import re
import subprocess

import harness
from stack_rows import ONE_SECOND, app, call, recording
from terminal import needs_tmux, printed

needs_json = harness.needs_library("JANSSON", "jansson")
TOP_DOWN = {"app": 100, "app;main": 100, "app;main;often": 60, "app;main;often;leaf": 60,
            "app;main;seldom": 30, "app;main;seldom;leaf": 20, "app;main;read": 10,
            "app;main;read;vfs_read": 10}
FP = "--call-graph=fp"


def paths(rows):
    """The TOTAL% of each call, by its path."""
    path = {}
    for row in rows:
        path[row["id"]] = f"{path[row['parent']]};{row['symbol']}" if row["parent"] \
            else row["symbol"]
    return {path[row["id"]]: round(float(row["total_pct"])) for row in rows}


def shares(rows, key="total_pct"):
    return {row["symbol"]: round(row[key]) for row in rows}


def last_column(text):
    """That of the last table."""
    lines = text.strip("\n").split("\n\n")[-1].splitlines()
    return [line[lines[0].index("SYMBOL"):] for line in lines[1:]]


def replay(text, *args, **options):
    return harness.run("-i", "-", *args, input=text, **options)


class Trees(harness.TestCase):
    def tree(self, *args):
        return paths(app().record("-S", FP, *ONE_SECOND, *args).totals("call"))

    def test_top_down(self):
        self.assertEqual(list(self.tree("--tree").items()), list(TOP_DOWN.items()))

    def test_bottom_up(self):
        self.assertEqual(self.tree("--tree", "bottom-up"), {
            "leaf": 80, "leaf;often": 60, "leaf;often;main": 60, "leaf;seldom": 20,
            "leaf;seldom;main": 20, "seldom": 10, "seldom;main": 10, "vfs_read": 10,
            "vfs_read;read": 10, "vfs_read;read;main": 10})

    def test_top_and_filter_keep_whole_paths(self):
        self.assertEqual(list(self.tree("--tree", "--top", 5)), list(TOP_DOWN)[:5])
        self.assertEqual(list(self.tree("--tree", "--filter", "SELD")),
                         ["app", "app;main", "app;main;seldom", "app;main;seldom;leaf"])

    def test_csv_keeps_the_links_whatever_the_columns(self):
        text = app().run("-S", "--tree", FP, *ONE_SECOND, "-x,", "--columns", "total_pct").stdout
        self.assertEqual(paths([row for row in csv.DictReader(io.StringIO(text))
                                if (row["type"], row["scope"]) == ("total", "call")]), TOP_DOWN)

    def test_text(self):
        self.assertEqual(last_column(app().run("-S", "--tree", FP, *ONE_SECOND).stdout), [
            "app", "`- main", "   |- often", "   |  leaf", "   |- seldom", "   |  leaf",
            "   `- read", "      vfs_read"])

    @needs_json
    def test_text_marks_inlined_functions_and_namesakes(self):
        main = call("main", "0x10")
        stored = recording((3, main, call("step", "0x20"), call("add", inlined=True)),
                           (1, main, call("step", "0x30")))
        self.assertEqual(last_column(replay(stored, "-S", "--tree").stdout), [
            "task", "`- main", "   |- step@0x20", "   |  add (inlined)", "   `- step@0x30"])
        one = harness.Recording(replay(stored, "-j", "--callers", "step@0x30").stdout)
        self.assertEqual(shares(one.totals("caller")), {"main": 25})


class Functions(harness.TestCase):
    def test_callers_and_callees(self):
        run = app().record("--callers", "leaf", FP, *ONE_SECOND)
        self.assertEqual(shares(run.totals("caller")), {"often": 60, "seldom": 20})
        text = app().run("--callees", "main", FP, *ONE_SECOND).stdout
        self.assertRegex(text, r"Called by main:\n.*\n +60.0 .* often\n +30.0 .* seldom\n")

    def test_a_function_without_samples(self):
        machine = app({"main;ns::Parser::parse(int)": 1, "main;pause": 1})
        for option in "--callers", "--callees", "--annotate":
            for typed, nearest in ("mian", "main"), ("parse", "ns::Parser::parse(int)"):
                self.assertIn(f"'{typed}' got no samples; the nearest name that did is '{nearest}'",
                              machine.run(option, typed, FP, *ONE_SECOND).stderr)
        self.assertEqual(list(machine.record("--callees", "pause", FP, *ONE_SECOND).notes),
                         ["no_callees"])


@harness.needs_own_events
@harness.needs_program("cc")
@harness.needs_library("DW", "libdw")
class Compiled(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        directory = cls.class_scratch()
        cls.program, cls.data = directory / "calls", directory / "data"
        cls.source = harness.SOURCE / "tests/workloads/calls.c"
        subprocess.run(["cc", "-g", "-O2", "-D_GNU_SOURCE", "-o", cls.program, cls.source],
                       check=True)
        harness.run("-w", cls.data, "-e", "cpu-clock:u", "--", cls.program, 200)

    def test_the_loop_is_the_hot_line(self):
        run = harness.record("-i", self.data, "--annotate", "leaf")
        lines = run.totals("line")
        hot = max(lines, key=lambda row: row["share_pct"])
        self.assertRegex(hot["text"], "for |__asm__")
        self.assertEqual(self.source.read_text().splitlines()[hot["line"] - 1].strip(),
                         hot["text"].strip())
        for scope in "line", "instruction":
            self.assertAlmostEqual(sum(row["share_pct"] for row in run.totals(scope)), 100, 3)
        text = re.escape(hot["text"].strip())
        self.assertRegex(harness.run("-i", self.data, "--annotate", "leaf").stdout,
                         rf"\n .*calls\.c\n(.*\n)*.* {hot['line']} +{text}\n.* 0x[0-9a-f]+")

    @needs_json
    def test_an_annotation_replays_for_its_function_alone(self):
        stored = harness.run("-i", self.data, "-j", "--annotate", "leaf").stdout
        self.assertEqual(replay(stored, "-j", "--annotate", "leaf").stdout, stored)
        other = harness.Recording(replay(stored, "-j", "--annotate", "main").stdout)
        self.assertEqual(other.select("total", scope="instruction"), [])

    def test_a_file_without_stacks_says_so(self):
        for args in ("-S", "--call-graph"), ("-S", "--tree"), ("--callers", "leaf"):
            self.assertIn("no_stacks", harness.record("-i", self.data, *args).notes)

    def test_the_mean_of_runs_keeps_totals_within_the_whole(self):
        run = harness.record("-S", FP, "-e", "cpu-clock:u", "-r", 2, "--", self.program, 50)
        leaf = run.total("symbol", symbol="leaf")
        self.assertAlmostEqual(leaf["total_pct"], leaf["share_pct"], delta=20)


@needs_json
class Replayed(harness.TestCase):
    def test_intervals_add_up_to_totals_trees_and_callers(self):
        log = app().run("-j", "-S", FP, "-F", 1000, "-n", 3).stdout
        run = harness.Recording(replay(log, "-j", "-S", "--tree", "--callers", "leaf").stdout)
        self.assertEqual(paths(run.totals("call")), TOP_DOWN)
        self.assertEqual(shares(run.totals("caller")), {"often": 60, "seldom": 20})
        self.assertEqual(shares(run.totals("symbol"))["seldom"], 30)
        self.assertEqual(run.notes, {})
        self.assertEqual(sorted(replay(log, "--folded").stdout.splitlines()),
                         sorted(app().run("--folded", FP, "-F", 1000, "-n", 3).stdout.splitlines()))

    def test_every_line_comes_back(self):
        args = "-j", "-S", "--tree", "--callees", "main", "-d", 1
        log = app().run(*args, FP, *ONE_SECOND).stdout
        self.assertEqual(replay(log, *args).stdout, log)

    def test_a_short_log_has_no_stacks_rather_than_some(self):
        log = app().run("-j", "-S", FP, "--top", 2, *ONE_SECOND).stdout
        self.assertIn("no 'stack' rows", replay(log, "-S", "--tree").stderr)

    def test_a_damaged_stack_names_its_line(self):
        for calls in [{}], [{"symbol": "a", "unnamed": True}], [call("a")] * 9000:
            self.assertRegex(replay(recording((1, *calls)), "-S", "--tree", status=1).stderr,
                             "line 3: a (call|stack)")

    def changes(self, before, after):
        path = self.scratch() / "baseline"
        path.write_text(recording(functions=before))
        run = harness.Recording(replay(recording(functions=after), "-j", "-S", "--baseline",
                                       path).stdout)
        return [row["changes"].get("cycles", {}).get("change_pct") for row in run.totals("symbol")]

    def test_a_baseline_finds_a_function_that_moved(self):
        for address in "0x10", None:
            self.assertEqual(self.changes([(2, call("f", address))], [(3, call("f", "0x2"))]), [50])

    def test_a_baseline_does_not_guess_among_namesakes(self):
        one, two = [(4, call("f", "0x30"))], [(2, call("f", "0x10")), (1, call("f", "0x20"))]
        self.assertEqual(self.changes(one, two), [None, None])
        self.assertEqual(self.changes(two, one), [None])
        self.assertEqual(self.changes(two, two), [0, 0])


@needs_tmux
@needs_json
class InATerminal(harness.TestCase):
    def shown(self, stored, *args):
        path = self.scratch() / "profile"
        path.write_text(stored)
        text = printed(harness.PMTOP, "-b", "-i", path, *args)
        self.assertIn("elapsed", text)
        lines = [line.rstrip() for line in text.rstrip().splitlines()]
        self.assertLessEqual(max(map(len, lines)), 80)
        return lines

    def test_a_table_fits_one_screen_and_a_pipe_gets_all(self):
        long = f"std::map<{'std::pair<int, long>, ' * 9}int>::find"
        stored = recording(functions=[(900, call(long)),
                                      *((n, call(f"f{n}")) for n in range(1, 300))])
        lines = self.shown(stored, "-S")
        self.assertLess(len(lines), 24)
        self.assertRegex(lines[4], r"std::map<.*>::find$")
        shown = sum(" app " in line for line in lines)
        self.assertIn(f" {300 - shown} more rows are left out", "\n".join(lines))
        self.assertEqual(sum(" app " in line for line in self.shown(stored, "-S", "--top", 50)), 50)
        whole = replay(stored, "-S").stdout
        self.assertEqual((whole.count(" app "), whole.count(long)), (300, 1))

    def test_a_deep_tree_reaches_its_hot_leaves(self):
        deep = [call(f"level{n}") for n in range(200)]
        stored = recording((600, *deep, call("hot")), (300, *deep, call("warm")),
                           *((1, deep[0], call(f"cold{n}")) for n in range(100)))
        lines = self.shown(stored, "-S", "--tree")
        self.assertLess(len(lines), 48)
        self.assertRegex("\n".join(lines), r"\.\.\. 199 calls\n.* level199\n +60\.0 .*\|- hot\n"
                                           r" +30\.0 .*`- warm\n Calls under 1% are left out")
        self.assertEqual(len(last_column(replay(stored, "-S", "--tree").stdout)), 303)

    def test_a_long_annotation_keeps_what_is_hot_and_what_comes_before(self):
        stored = recording(functions=[(100, call("f"))], instructions=[0] * 500 + [100] + [0] * 9)
        lines = self.shown(stored, "--annotate", "f")
        self.assertRegex("\n".join(lines), r"TEXT\n +0x1f3  nop\n +100\.0 .* 0x1f4  nop\n 508 more")
        self.assertEqual(replay(stored, "--annotate", "f").stdout.count(" nop"), 510)
