"""Files that the first release wrote, and what it printed for them; see released/README."""

import csv
import io
import re
import shutil

import harness
import sim
from terminal import Terminal, needs_tmux

FILES = harness.SOURCE / "tests/file/released"
# Each recording, with the options that show all of its rows.
RECORDINGS = {
    "counted.jsonl": ("-d", 1, "-A", "-P", "-H"),
    "sampled.jsonl": ("-d", 0.2, "-S", "--per-dso", "--per-comm"),
    "runs.jsonl": (),
    "calls.data": ("-d", 0.2, "-S", "--per-dso", "-A", "-H"),
}


def stored(name):
    return (FILES / name).read_text()


def read(name, *args):
    return harness.run("-i", FILES / name, *args).stdout


def without_callers(rows):
    """Functions that only call others have since gained rows, for their TOTAL%."""
    return [row for row in rows if row.get("scope") != "symbol" or int(row["samples"])]


def figures(text):
    return without_callers(line for line in harness.Recording(text).lines if line["type"] != "note")


class Recordings(harness.TestCase):
    def assertKept(self, actual, expected, path=""):
        """Keys may be added, but the old ones keep their order and their values."""
        if isinstance(expected, dict):
            self.assertEqual([key for key in actual if key in expected], list(expected), path)
            # A birth only tells tasks apart.
            for key in expected.keys() - {"birth"}:
                self.assertKept(actual[key], expected[key], f"{path}/{key}")
        elif isinstance(expected, list):
            self.assertEqual(len(actual), len(expected), path)
            for index, pair in enumerate(zip(actual, expected)):
                self.assertKept(*pair, f"{path}/{index}")
        else:
            self.assertEqual(actual, expected, path)

    def assertReads(self, name):
        text = read(name, "-j", *RECORDINGS[name])
        self.assertFalse({"truncated", "damaged"} & harness.Recording(text).notes.keys())
        self.assertKept(figures(text), figures(stored(f"{name}.json")))
        tables = read(name, "-x", ",", *RECORDINGS[name]), stored(f"{name}.csv")
        self.assertKept(*(without_callers(csv.DictReader(io.StringIO(table))) for table in tables))

    @harness.needs_library("JANSSON", "jansson")
    def test_counted_and_multiplexed(self):
        self.assertReads("counted.jsonl")

    @harness.needs_library("JANSSON", "jansson")
    def test_sampled(self):
        self.assertReads("sampled.jsonl")

    @harness.needs_library("JANSSON", "jansson")
    def test_a_series_of_runs(self):
        self.assertReads("runs.jsonl")

    def test_perf_data(self):
        self.assertReads("calls.data")

    def test_stacks_in_perf_data(self):
        self.assertEqual(read("calls.data", "--folded"),
                         stored("calls.data.folded").replace("[unknown]", "[truncated]"))


class Interface(harness.TestCase):
    def settings(self):
        home = self.scratch()
        (home / "pmtop").mkdir()
        shutil.copyfile(FILES / "config", home / "pmtop/config")
        return home / "pmtop/config", {"XDG_CONFIG_HOME": str(home)}

    def test_every_option_still_exists(self):
        def options(text):
            return set(re.findall(r"^ (?:-(\w),|   ) (--[\w-]+)", text, re.M))
        released = options(stored("help.txt"))
        self.assertEqual(len(released), 50)
        self.assertEqual(released - options(harness.run("--help").stdout), set())

    def test_the_settings_sets_and_columns(self):
        _, env = self.settings()
        done = sim.busy().run("-j", "-n", 1, "-g", "memory", env=env)
        self.assertEqual(done.stderr, "")
        self.assertWithin(harness.Recording(done.stdout).rows()[0]["tlb_mpki"], 0.3, 1)

    @needs_tmux
    def test_the_settings_are_all_taken_and_saved_again(self):
        path, env = self.settings()
        machine = sim.busy()
        with Terminal(*machine.command(), env=env) as terminal:
            terminal.wait_until(lambda screen: "IPC▴" in screen or machine.advance(1), "the sort")
            terminal.wait_for(r"events: memory +every 0\.5s(.|\n)*PID.*IPC▴")
            terminal.type("W")
            terminal.wait_for("Saved")
        saved = path.read_text().splitlines()
        for line in stored("config").splitlines():
            if not line.startswith("#"):
                self.assertIn(line, saved)
