"""Times and ranges on the screen: in the recorder's directory, in other files, and live."""

import re
import shutil

import blocks
import harness
import scenes
import sim
from scenes import click
from terminal import Terminal, needs_tmux

PEAKS = 18  # the cell at which they begin


def night():
    """From 14:02:10, a server whose work changes at 14:06:10; and two bursts, which are deleted."""
    machine = sim.Machine("icelake").task(1, "init", ppid=0)
    machine.task(812, "server", {0: 0.5}, ipc=2, cgroup="/web", code={"main;serve;parse": 1})
    machine.at(66).task(900, "burst", {1: 1}, cgroup="/batch", code={"main;crunch": 1})
    machine.at(68).exit(900).delete("burst")
    machine.at(126).task(901, "blip", {2: 0.6}, code={"main;blink": 1})
    machine.at(127).exit(901).delete("blip")
    machine.at(240).change(812, ipc=1)
    return machine


def drop(directory, is_dropped, collectors=(0, 1)):
    """Takes out the blocks by the second of the run at which they end."""
    (segment,) = directory.glob("*.pmrec")
    content = segment.read_bytes()
    whole = blocks.parse(content)
    segment.write_bytes(b"".join(
        content[block.start:block.end] for block in whole if block.collector not in collectors or
        not is_dropped(round((block.to_ns - whole[0].from_ns) / 1e9))))


def period(start, end):
    return rf"\A pmtop .*2026-03-01 {start} - {end}\n"


class TestCase(scenes.TestCase):
    def read(self, path, *args, until="COMMAND", **options):
        terminal = Terminal(harness.PMTOP, "-i", path, *args, **options)
        self.addCleanup(terminal.close)
        terminal.wait_for(until)
        return terminal

    def expect(self, terminal, *steps):
        """Each step is what to type, and then the patterns that one screen must match."""
        for typed, *patterns in steps:
            terminal.press("Escape") if typed == "Esc" else terminal.type(typed)
            screen = terminal.wait_until(
                lambda screen: all(re.search(pattern, screen, re.M) for pattern in patterns),
                (typed, patterns))
        return screen


@needs_tmux
@harness.needs_library("ZSTD", "libzstd")
class Recording(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.directory = cls.class_scratch() / "night"
        night().run("--record", cls.directory, "-n", 360)

    def copy(self):
        return shutil.copytree(self.directory, self.scratch() / "copy")

    def test_a_burst_in_a_deleted_program_is_found_by_keys_alone(self):
        terminal = self.read(self.directory, until=period("14:02:10", "14:08:10"))
        self.expect(terminal,
                    ("^", period("14:03:15", "14:03:30"), r"BUSY% peak 37\.5", "step 15s"),
                    ("))", period("14:03:16", "14:03:17"), "step 1s", r" 100\.0 .* burst\n └"),
                    (")", "one recorded interval"),
                    ("|]|", period("14:03:16", "14:03:18"), r"RANGE 2\.0s"),
                    ("\r", period("14:03:16", "14:03:18"), "burst 900 ›", r"100\.0 .* crunch\n"),
                    ("\t\t\t", "│main.*\n│crunch"),
                    ("]]", period("14:03:18", "14:03:19"), "No samples fell here"),
                    ("Esc", period("14:03:18", "14:03:19"), r"server\n"))

    def test_the_bars_are_peaks_and_the_next_is_one_key_away(self):
        terminal = self.read(self.directory, size=(80, 30), env={"TERM": "xterm-256color"})
        screen = terminal.wait_for("^ mean")
        peaks, means = (re.search(f"^ {label}.*", screen, re.M)[0][PEAKS:]
                        for label in ("BUSY% peak", "mean"))
        self.assertRegex(peaks, "^▃+▇+▃+▅+▃+$")
        self.assertRegex(means, "^▃+$")
        self.expect(terminal, ("^^", period("14:04:15", "14:04:30"), "blip"), ("z", "burst"))
        click(terminal, "▇▃")
        terminal.wait_for(period("14:03:15", "14:03:30"))

    def test_times_and_ranges_are_typed(self):
        self.expect(self.read(self.directory),
                    ("@14:04:16..14:04:18\r", period("14:04:16", "14:04:18"), r" 29\.\d .* blip"),
                    ("@14:07\r", period("14:07:00", "14:07:01")),
                    ("@-5m\r", period("14:03:10", "14:03:11")),
                    ("@2026-03-01 14:03:00 - 14:05:00\r", period("14:03:00", "14:05:00")),
                    ("@\r", period("14:08:05", "14:08:10")),
                    ("@soon\r", "'soon' is not a time", period("14:08:05", "14:08:10")),
                    ("@2026-03-02\r", "nothing lies in that range"))

    def test_a_range_is_the_baseline_in_every_view(self):
        terminal = self.read(self.directory, "-P", "--columns", "ipc,cpu_pct,comm")
        self.expect(terminal,
                    ("@14:05..14:06\rb@14:07..14:07:20\r", period("14:07:00", "14:07:20"),
                     "CHANGE", r"-1\.00 +\+0\.0 +server"),
                    ("\r", "server 812 ›.*CHANGE", "parse"), ("b", "› [^C]*$"))
        self.assertNotIn("CHANGE", self.expect(terminal, ("Esc", r" 1\.00 +50\.0 +server")))

    def test_what_the_baseline_lacks_is_new(self):
        terminal = self.read(self.directory, "-P", "--columns", "cpu_pct,cycles/s,comm")
        self.expect(terminal,
                    ("@14:02:20..14:03\rb@14:03:16..14:03:18\r", r"\+99\.0 +new +burst"),
                    ("s", r"new .* crunch"))

    def test_the_options_for_a_part(self):
        screen = self.read(self.directory, "--from", "14:03:16", "--to", "14:03:20", "-G", "/batch",
                           until=r" 49\.\d .* burst").screen()
        self.assertRegex(screen, period("14:03:16", "14:03:20"))
        self.assertNotRegex(screen, "server|has no")
        self.expect(self.read(self.directory, "-p", "blip", "-d", 60, until="step 1m"),
                    ("^", period("14:04:00", "14:05:00"), r"CPU% peak 5\d\.\d", r" 1\.0 .* blip"))
        self.expect(self.read(self.directory, "-C", 1, "-S", until="crunch"),
                    ("Esc", r"^ +1 +0\.6 "))

    def test_a_cpu_has_only_its_own_tasks(self):
        terminal = self.read(self.directory, "-A", until="CPU▴")
        terminal.press("Down", "t")
        self.assertNotIn("server", terminal.wait_for(r"CPU 1 ›(.|\n)* burst"))

    def test_gaps_stay_open_and_steps_cross_them(self):
        directory = self.copy()
        drop(directory, lambda end: end == 24 or 140 < end <= 300)
        terminal = self.read(directory)
        self.expect(terminal, ("", "▅·{20,}▃", r"^ step 15s .*!.*!", r"RANGE 196\.0s"),
                    ("@14:04:28..14:04:30\r]]", period("14:04:29", "14:04:30")),
                    ("]", period("14:07:10", "14:07:11"), "step 1s"),
                    ("[", period("14:04:29", "14:04:30"), "step 1s"),
                    ("@14:06\r", period("14:07:10", "14:07:11"), "Nothing was recorded"),
                    ("@14:05..14:06\r", "no interval in that range", "server"))

    def test_a_step_back_of_the_clock_is_marked(self):
        directory = self.copy()
        drop(directory, lambda end: end > 20)
        night().run("--record", directory, "-n", 30)
        self.read(directory, until="^ step 1s +!(.|\n)*server")

    def test_a_time_without_stacks_is_survived(self):
        directory = self.copy()
        drop(directory, lambda end: end > 300, collectors=(1,))
        self.expect(self.read(directory), ("]\r", "no interval in that range"),
                    ("{", "parse"), ("}", "no interval in that range"), ("Esc", "Overview"))

    def test_a_long_read_is_cancelled(self):
        directory = self.copy()
        (segment,) = directory.glob("*.pmrec")
        terminal = self.read(directory)
        self.expect(terminal, ("]", period("14:08:00", "14:08:10")))
        # A million intervals.
        copies = [directory / f"{number:08}{segment.name[8:]}" for number in range(2, 3000)]
        for copy in copies:
            copy.hardlink_to(segment)
        self.expect(terminal, ("z", "Esc Cancel"), ("Esc", "interrupted", r"\A(?![\s\S]*server)"))
        for copy in copies:
            copy.unlink()
        self.expect(terminal, ("]", period("14:08:00", "14:08:10"), "server"))

    def test_what_is_written_meanwhile_is_reached(self):
        directory = self.copy()
        drop(directory, lambda end: end > 20)
        terminal = self.read(directory, until=period("14:02:10", "14:02:30"))
        self.expect(terminal, ("]]", period("14:02:29", "14:02:30")))
        shutil.copytree(self.directory, directory, dirs_exist_ok=True)
        self.expect(terminal, ("]", period("14:02:30", "14:02:31")),
                    ("@\r", period("14:08:09", "14:08:10")),
                    ("(((", "step 15s", "whole recording already"))


@needs_tmux
class Others(TestCase):
    def speeding_up(self):
        """cc1, whose IPC is 1 for four seconds and then 3; and make."""
        machine = sim.Machine().task(4711, "cc1", {0: 1}).task(100, "make", {1: 0.1})
        machine.at(4).change(4711, ipc=3)
        return machine

    @harness.needs_library("JANSSON", "jansson")
    def test_a_file_has_ranges_a_target_and_a_delay(self):
        path = self.scratch() / "run.json"
        self.speeding_up().run("-j", "-A", "-P", "-n", 8, "-o", path)
        self.expect(self.read(path, "-s", "ipc", "--columns", "ipc,comm"),
                    ("@2.5\r|]]]", period("14:02:12", "14:02:16"), r"MARKING 4\.0s",
                     r" 2\.0[01] +cc1"),
                    ("|b@14:02:16..\r", period("14:02:16", "14:02:18"), r"^\+(1\.00|0\.99) +cc1"),
                    ("b^", period("14:02:14", "14:02:15")), (")", "--record"))
        screen = self.expect(self.read(path, "-p", "cc1", "-d", 4, "--from", "14:02:12"),
                             ("]]", period("14:02:14", "14:02:18"), r" 3\.00 .*cc1"))
        self.assertNotRegex(screen, "make|has no")

    def test_live_history_has_ranges(self):
        machine = self.speeding_up()
        terminal = self.open(machine, "-P", "--columns", "ipc,comm", until="")
        machine.advance(10.5)
        terminal.wait_for("14:02:20")
        self.expect(terminal, ("|{", r"MARKING 10\.2s", r" 2\.2\d +cc1"))
        self.assertNotIn("MARKING", self.expect(terminal, (" ", r" 3\.00 +cc1")))
