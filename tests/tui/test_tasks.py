"""The tree of processes, the filter on command lines, and the keys that follow advice."""

import harness
import scenes
import sim
from terminal import Terminal, needs_tmux, printed


def build():
    return (sim.Machine().task(1, "init", ppid=0).task(50, "cron").task(100, "make")
            .task(102, "cc1", {0: 0.4}, ppid=100, cmdline="cc1 a.c", ipc=1)
            .task(103, "cc1", {1: 0.4}, ppid=100, cmdline="cc1 b.c", ipc=3)
            .task(200, "web", {2: 0.5}))


@needs_tmux
class Tree(scenes.TestCase):
    def test_a_folded_parent_has_the_sums_of_its_children(self):
        terminal = self.open(build(), "-P", until="web$")
        terminal.press("F5")
        screen = terminal.tick(r"▾ init\n.*\n.* 0\.0 .* ▾ make\n.* cc1\n.* cc1\n.* web\n")
        self.assertNotIn("cron", screen)
        terminal.press("Down", "Left")
        screen = terminal.wait_for(r" 80\.0 .* 2\.00 .* ▸ make\n └ These figures include")
        self.assertNotIn("cc1", screen)
        terminal.press("b")
        terminal.tick(r" \+0\.0 .* ▸ make\n")
        terminal.press("b", "Right")
        terminal.wait_for("▾ make")
        terminal.press("V")
        terminal.wait_for_no("make")

    def test_the_history_keeps_the_idle_ancestors(self):
        terminal = self.open(build(), "-P", "--tree", until="14:02:1[3-9]")
        terminal.press("[", "[")
        self.assertRegex(terminal.wait_for("FROZEN"), "▾ init(.|\n)*▾ make")

    def test_the_filter_finds_a_command_line_and_shows_it(self):
        terminal = self.open(build(), "-P", until="web$")
        terminal.type("/b.c\r")
        self.assertNotIn("102", terminal.tick(r" 103 .* cc1 b\.c$"))


@needs_tmux
class Advice(scenes.TestCase):
    def test_enter_samples_the_event_that_is_named(self):
        terminal = self.open(scenes.office(), until="memory-bound. Enter: cache-misses")
        terminal.press("Enter")
        terminal.tick("Sampling cache-misses(.|\n)*postgres 2290 ›")

    def test_x_follows_the_advice_for_the_machine(self):
        machine = sim.Machine(cpus=2).task(7, "a", {0: 1}).task(8, "b", {1: 1})
        terminal = self.open(machine, until=r"^ CPU-bound: 100% busy\. x: functions\n Overview")
        terminal.press("x")
        self.assertNotIn("›", terminal.tick("Sampling cycles"))

    def test_one_odd_interval_is_not_a_cause(self):
        machine = sim.Machine().task(7, "app", {0: 0.5})
        machine.at(4.2).change(7, on={0: 1})
        terminal = self.open(machine, "-P", until="")
        machine.advance(5.5)
        terminal.wait_for(r" 100\.0 .* app\n └ Enter: functions")
        machine.advance(2)
        terminal.wait_for(r"└ CPU-bound: it uses 100% of a CPU")


@needs_tmux
@harness.needs_own_events
class Header(harness.TestCase):
    def test_a_figure_stands_once(self):
        process = self.spawn("sleep", 600)
        for size in (60, 24), (80, 24), (160, 40):
            with self.subTest(size), Terminal(harness.PMTOP, "-p", process.pid, "-g", "software",
                                              "-d", 0.1, size=size) as terminal:
                header = terminal.wait_for("READ/s(.|\n)* Overview ").split(" Overview ")[0]
                self.assertEqual(header.count(" RSS "), 1, header)


@needs_tmux
@harness.needs_root
class Waiting(harness.TestCase):
    def setUp(self):
        self.process = self.spawn("sleep", 600)

    def test_the_views_of_stacks_and_the_export_follow_it(self):
        svg = self.scratch() / "waits.svg"
        with Terminal(harness.PMTOP, "-p", self.process.pid, "-d", 0.1) as terminal:
            terminal.wait_for("Enter: where it waits")
            for key, shown in [("Enter", r"Functions +Waiting(.|\n)*100% of its waiting is plain"),
                               ("Tab", r"▾ \[sleep\]"), ("Tab", "▸ "),
                               ("Tab", "width: off-cpu +runnable +disk +lock +sleep"),
                               ("w", "Write to")]:
                terminal.press(key)
                terminal.wait_for(shown)
            terminal.type(f"{svg}\r")
            terminal.wait_for("Wrote")
            terminal.press("o")
            terminal.wait_for("Sampling c(.|\n)*Waiting +Functions +Tree")
        self.assertRegex(svg.read_text(), r'\[sleep\]: 100.00%, [\d.]+ ms</title>.*fill="#7db4e6"')

    def test_a_recording_and_its_report(self):
        path = self.scratch() / "waits.data"
        options = "--off-cpu", "-p", self.process.pid, "-d", 0.1, "-n", 2
        harness.run(*options, "-w", path)
        with Terminal(harness.PMTOP, "-i", path, "--off-cpu") as terminal:
            self.assertNotIn("Functions", terminal.wait_for("Waiting(.|\n)*plain sleep"))
        text = printed(harness.PMTOP, "-b", "-i", path, "--off-cpu")
        self.assertRegex(text, r"Time off the CPU: waits.data\n\n.*SYMBOL\n.* 100\.0.*\n \d+ more")

    def test_a_recording_of_something_else_is_refused(self):
        path = self.scratch() / "cpu.data"
        harness.run("-w", path, "--", harness.workload("loop"), 1000000)
        self.assertIn("no time off the CPU", harness.run("--off-cpu", "-i", path, status=2).stderr)
