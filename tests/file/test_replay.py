"""pmtop's own JSON Lines, read back."""

import re

import harness
import sim
from terminal import Terminal, needs_tmux

FORMAT_1 = harness.SOURCE / "tests/file/format-1.jsonl"
ROWS = ("-A", "--per-core", "--per-socket", "-P", "-H", "--per-comm")


def replay(text, *args, **options):
    return harness.run("-j", "-i", "-", *args, input=text, **options)


@harness.needs_library("JANSSON", "jansson")
class Replay(harness.TestCase):
    def assertSame(self, actual, expected, path=""):
        """A scaled count is stored rounded, so what is made from it may differ a little."""
        if isinstance(expected, dict):
            self.assertEqual(list(actual), list(expected), path)
            for key in expected:
                self.assertSame(actual[key], expected[key], f"{path}/{key}")
        elif isinstance(expected, float):
            self.assertAlmostEqual(actual, expected, delta=abs(expected) * 1e-5, msg=path)
        else:
            self.assertEqual(actual, expected, path)

    def assertReplays(self, text, *args):
        lines = harness.Recording(text).lines
        again = harness.Recording(replay(text, *args).stdout).lines
        self.assertGreater(len(lines), 2)
        self.assertEqual(len(again), len(lines))
        for actual, expected in zip(again, lines):
            self.assertSame(actual, expected)

    def measured(self, *args):
        path = self.scratch() / "recording"
        harness.run("-j", "-o", path, *args)
        return path.read_text()

    @staticmethod
    def simulated(model="icelake", args=()):
        return sim.busy(model).run("-j", "-d", 1, "-n", 3, "--summary", *ROWS, *args).stdout

    def test_a_recording_in_format_1_keeps_every_key_and_figure(self):
        """The file is from the simulated machine. Never write it again: users hold ones like it."""
        stored = FORMAT_1.read_text()
        again = harness.Recording(replay(stored, "-P", "-d", 1).stdout)
        rows = [line for line in harness.Recording(stored).lines if "scope" in line]
        self.assertEqual(len(rows), 6)
        for row in rows:
            (same,) = again.select(row["type"], scope=row["scope"], frame=row["frame"])
            self.assertSame({key: same[key] for key in row}, row)

    def test_the_start_may_have_any_offset(self):
        stored = FORMAT_1.read_text()
        start = harness.Recording(stored).header["start"]
        for written in "2026-03-01 14:02:10Z", "2026-03-01T19:32:10.000+05:30", \
                "2026-03-01T09:02:10-0500":
            again = harness.Recording(replay(stored.replace(start, written)).stdout)
            self.assertEqual(again.header["start"], "2026-03-01T14:02:10.000Z")

    def test_rows_that_top_left_out_of_some_intervals_are_partial(self):
        machine = sim.Machine("icelake").task(1, "steady", {0: 0.9}).task(2, "ousted", {1: 0.5})
        machine.at(1).task(3, "late", {2: 0.7})
        log = machine.run("-j", "-P", "--top", 2, "-d", 1, "-n", 3).stdout
        again = harness.Recording(replay(log, "-P").stdout)
        self.assertEqual({row["comm"]: harness.state(row, "cycles")
                          for row in again.totals("process") if row["pid"]},
                         {"steady": "exact", "ousted": "partial", "late": "partial"})

    def test_top_marks_only_the_scopes_that_it_cut(self):
        machine = sim.Machine("icelake").task(1, "make", {0: 0.9}).task(2, "make", {1: 0.5})
        machine.task(3, "make", {2: 0.4}).task(4, "make", {2: 0.4}).task(5, "make", {1: 0.4})
        machine.task(6, "early", {3: 0.7}).at(1.5).exit(6)
        log = machine.run("-j", "-P", "--per-comm", "--top", 4, "-d", 1, "-n", 3).stdout
        again = harness.Recording(replay(log, "-P", "--per-comm", "-d", 1).stdout)
        self.assertEqual([row["top_only"] for row in again.rows()], [{"process": True}] * 3)
        self.assertEqual(harness.state(again.total("comm", comm="early"), "cycles"), "exact")

    def test_an_interval_without_a_length_leaves_the_total_without_one(self):
        log = sim.busy().run("-j", "-d", 1, "-n", 3).stdout
        again = harness.Recording(replay(re.sub(r'"interval":[\d.]+', '"interval":1e30', log,
                                                count=1)).stdout)
        self.assertEqual((again.total()["interval"], again.total()["cpu_pct"]), (None, None))

    def test_appended_runs_each_have_their_totals(self):
        log = sim.busy().run("-j", "-d", 1, "-n", 3).stdout + self.simulated()
        totals = harness.Recording(replay(log).stdout).totals()
        self.assertEqual([round(total["interval"]) for total in totals], [3, 3])

    @needs_tmux
    def test_the_screen_does_not_add_up_appended_runs(self):
        path = self.scratch() / "runs.jsonl"
        line = "{}.000000000,{},,page-faults,9,100.00,,\n".format
        runs = "".join(replay(line(1, faults) + line(2, faults), "-d", 1).stdout
                       for faults in (100, 321))
        path.write_text(re.sub('.*"type":"total".*\n', "", runs))
        with Terminal(harness.PMTOP, "-i", path) as terminal:
            self.assertNotIn("842", terminal.wait_for("642"))

    def test_the_last_of_appended_runs_is_the_baseline(self):
        log, path = sim.busy().run("-j", "-d", 1, "-n", 3).stdout, self.scratch() / "baseline"
        path.write_text(log * 2)
        total = harness.Recording(replay(log, "--baseline", path).stdout).total()
        self.assertEqual(total["changes"]["interval"]["change_pct"], 0)

    def test_elapsed_time_is_not_taken_for_the_counters_own(self):
        text = " 1.000000000 3,000 cycles\n 2.000000000 3,000 cycles\n"
        recording = harness.run("-j", "-d", 1, "-i", "-", input=text).stdout
        self.assertNotIn('"ghz"', recording)
        self.assertReplays(recording, "-d", 1)

    def test_counters(self):
        for model, args in (("icelake", ["-g", "topdown"]), ("alderlake", []), ("no_pmu", []),
                            ("zen4", ["-e", ",".join(["cycles", "instructions"] * 6)])):
            with self.subTest(model):
                self.assertReplays(self.simulated(model, args), "-d", 1, *ROWS)

    @harness.needs_own_events
    def test_samples(self):
        text = self.measured("-S", "--per-dso", "-e", "cpu-clock", "--", harness.workload("loop"),
                             50000000)
        self.assertReplays(text, "-S", "--per-dso")

    @harness.needs_own_events
    def test_repeated_runs(self):
        self.assertReplays(self.measured("-r", 3, "-e", "task-clock,page-faults", "--", "true"))

    def test_a_total_is_added_up_if_none_was_stored(self):
        text = self.simulated()
        rows = "".join(line for line in text.splitlines(True) if '"type":"total"' not in line)
        self.assertSame(harness.Recording(replay(rows).stdout).total(),
                        harness.Recording(text).total())

    def test_a_delay_that_cannot_apply_is_said(self):
        log = self.simulated()
        self.assertNotIn("own_intervals", harness.Recording(replay(log, "-d", 1).stdout).notes)
        self.assertIn("of 1 s",
                      harness.Recording(replay(log, "-d", 0.5).stdout).notes["own_intervals"])
        self.assertIn("no_intervals",
                      harness.Recording(replay(replay(log).stdout, "-d", 1).stdout).notes)

    def test_what_is_unknown_or_foreign_is_ignored(self):
        text = self.simulated()
        kept = ("\ufeffmake: {building}\n" + text.replace('"scope":', '"new":[1],"scope":')
                .replace("\n", '\r\n{"type":"new"}\nprogress: '))
        self.assertEqual(replay(kept).stdout, replay(text).stdout)

    def test_rows_of_an_unknown_scope_are_skipped_with_a_note(self):
        text = self.simulated()
        again = harness.Recording(replay(text.replace('"scope":"cpu"', '"scope":"new"')).stdout)
        self.assertSame(again.total(), harness.Recording(text).total())
        self.assertIn("unknown_scope", again.notes)

    def test_a_cut_file_gives_what_it_holds(self):
        lines = self.simulated().splitlines(True)
        second = next(i for i, line in enumerate(lines) if '"frame":2' in line)
        recording = harness.Recording(replay("".join(lines[:second + 1])[:-20], "-d", 1).stdout)
        self.assertEqual(len(recording.rows()), 1)
        self.assertIn("truncated", recording.notes)

    def test_an_impossible_interval_gives_no_rates(self):
        text = re.sub(r'"interval":[\d.]+', '"interval":1e30', self.simulated())
        total = harness.Recording(replay(text).stdout).total()
        self.assertEqual([total["interval"], total["cpu_pct"]], [None, None])

    def test_reformatted_json_is_refused(self):
        self.assertIn("line of its own", replay('[\n{\n"type": "header"\n}\n]\n', status=1).stderr)

    def test_damage_names_the_line(self):
        text = self.simulated()
        for old, new, message in (('"format":1', '"format":2', "line 1: .*use a newer pmtop"),
                                  ('"format":1', '"format":"1"', "line 1: .*lacks the number"),
                                  ('"format":1,', "", "line 1: .*lacks the number"),
                                  ('"scope":"all"', '"scope":all', r"line \d: invalid JSON"),
                                  ('"scope":"all"', '"scope":"cpu"', r"line \d: a row must follow"),
                                  ('"scope":"all"', '"scope":"ALL"', r"line \d: a row must follow"),
                                  ('"type":"row"', '"type":"ROW"', r"line \d: .*'ROW'"),
                                  ('"type":"row",', "", r"line \d: a row's type"),
                                  ('"name":"cycles"', '"name":"x"', r"line \d: .*does not name"),
                                  ('1,"time":', '1,"time":"1s","y":', r"line \d: 'time' must"),
                                  ('1,"time":', '1,"time":null,"y":', r"line \d: 'time' must"),
                                  ('"interval":', '"interval":-', r"line \d: 'interval' must"),
                                  ('"cpu_ns":', '"cpu_ns":"x","y":', r"line \d: 'cpu_ns' must"),
                                  ('"raw":', '"raw":[],"y":', r"line \d: 'raw' must"),
                                  ('"count":', '"count":"x","y":', r"line \d: cycles lacks")):
            self.assertRegex(replay(text.replace(old, new, 1), status=1).stderr, message)
