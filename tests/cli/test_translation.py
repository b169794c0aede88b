"""pmtop in German, on the simulated machine: words change, while layout and formats do not."""

import gettext
import re
import subprocess
import unittest

import harness
import sim
import tables
from terminal import Terminal, needs_tmux

LOCALE = "de_DE.UTF-8"
ROWS = ("-A", "-P", "-n", 2, "--summary")


def figures(text):
    """Each number with a fraction, and the column where it ends."""
    return [(match[0], match.end())
            for line in text.splitlines() for match in re.finditer(r"\d[\d,]*\.\d+", line)]


@unittest.skipUnless(harness.configured("ENABLE_NLS"), "built without translations")
@harness.needs_program("localedef")
@harness.needs_program("msgfmt")
class German(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        root = cls.class_scratch()
        made = subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", root / LOCALE],
                              capture_output=True, text=True, check=False)
        if made.returncode:
            raise unittest.SkipTest(f"localedef cannot make {LOCALE}: {made.stderr.strip()}")
        catalogue = root / "de/LC_MESSAGES/pmtop.mo"
        catalogue.parent.mkdir(parents=True)
        subprocess.run(["msgfmt", "-o", catalogue, harness.SOURCE / "po/de.po"], check=True)
        cls.translate = gettext.translation("pmtop", root, ["de"]).gettext
        cls.german = {"LC_ALL": LOCALE, "LOCPATH": str(root), "PMTOP_SIM_LOCALEDIR": str(root)}

    def both(self, *args, model="icelake"):
        """The same run in English and in German."""
        return [sim.busy(model).run(*args, env=env) for env in ({}, self.german)]

    def screen(self, env, *keys, until):
        machine = sim.busy()
        with Terminal(*machine.command(), "-d", 1, env=env) as terminal:
            machine.advance(1.5)
            terminal.wait_for("14:02:11")
            if keys:
                terminal.press(*keys)
            return terminal.wait_for(until)

    def test_errors_and_notes_are_german(self):
        self.assertIn("unbekannte Option '--jsno'",
                      sim.busy().run("--jsno", env=self.german, status=2).stderr)
        self.assertIn("keine PMU", sim.busy("no_pmu").run("-b", "-n", 1, env=self.german).stderr)

    def test_help_fits_80_columns(self):
        english, german = (run.stdout.splitlines() for run in self.both("--help"))
        self.assertRegex(german[0], "^Aufruf: pmtop")
        self.assertEqual([line for line in german if len(line) > 80], [])
        self.assertEqual(*([line[:29] for line in lines if line.startswith(" ")]
                           for lines in (english, german)))

    def test_doctor_lines_up(self):
        english, german = (run.stdout for run in self.both("--doctor"))
        self.assertEqual([line for line in german.splitlines() if len(line) > 80], [])
        column = re.search("^(.*)sample buffers", english, re.M)[1]
        self.assertRegex(german, rf"(?m)^.{{{len(column) - 1}}} Sample-Puffer")

    def test_batch_tables_are_unchanged(self):
        english, german = self.both("-b", "-A", "-P", "-n", 2)
        self.assertIn("postgres", german.stdout)
        self.assertEqual(german.stdout, english.stdout)

    def test_totals_line_up(self):
        english, german = (run.stdout for run in self.both(
            "-b", *ROWS, "-e", "cycles,task-clock", model="no_pmu"))
        self.assertIn("Summen", german)
        self.assertTrue(figures(english))
        self.assertEqual(figures(german), figures(english))
        # A letter of two bytes takes one cell.
        self.assertEqual(len(re.search(".*<nicht verfügbar>", german)[0]),
                         len(re.search(".*<not supported>", english)[0]))

    def test_csv_is_unchanged(self):
        for options in (["-x,"], ["-x;"], ["--perf-csv"]):
            for model in ("icelake", "no_pmu"):
                with self.subTest(options=options, model=model):
                    english, german = self.both(*options, "-A", "-n", 2, "--summary", model=model)
                    self.assertTrue(figures(english.stdout))
                    self.assertEqual(german.stdout, english.stdout)

    def test_json_is_unchanged_with_its_notes(self):
        for model in ("icelake", "no_pmu"):
            with self.subTest(model=model):
                english, german = self.both("-j", *ROWS, model=model)
                self.assertTrue(harness.Recording(english.stdout).notes)
                self.assertEqual(german.stdout, english.stdout)

    @needs_tmux
    def test_screen_lines_up(self):
        english = self.screen({}, until="Quit")
        german = self.screen(self.german, until="Ende")
        self.assertIn("Übersicht", german)
        rows = [[line for line in screen.splitlines() if re.search("COMMAND|cc1|nginx", line)]
                for screen in (english, german)]
        self.assertGreaterEqual(len(rows[0]), 3)
        self.assertEqual(*rows)
        self.assertEqual(*(len(screen.splitlines()[-1].split()) for screen in (english, german)))

    @needs_tmux
    def test_help_screen_shows_every_key_in_full(self):
        screen = self.screen(self.german, "?", until="Zurück")
        self.assertTrue(tables.keys())
        for _, text in tables.keys():
            self.assertIn(self.translate(text), screen)
