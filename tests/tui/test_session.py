"""Counting and sampling together in the dashboard, on the simulated machine."""

import pathlib

import harness
import scenes
import sim
from terminal import needs_tmux

CODE = {"main;fast": (3, 2.0), "main;slow": (1, 0.5)}
FUNCTIONS = r" 75\.0 .* 2\.00 +u +app +fast\n(.*└.*\n)? +25\.0 .* 0\.50 +u +app +slow\n"


@needs_tmux
class Together(scenes.TestCase):
    def start(self, *args, machine=None, until="app$"):
        """app has one CPU of four to itself. Time is stepped to 2.5 s, and ticks fall on x.2 s."""
        self.machine = (machine or sim.Machine()).task(100, "app", {0: 1}, code=CODE)
        self.terminal = self.open(self.machine, "-F", 1000, *args, until="")
        self.advance(2.5, 12)
        self.terminal.wait_for(until)

    def advance(self, seconds, clock):
        """Returns once the last tick is drawn, and pmtop sleeps at the end of the given time."""
        stat = pathlib.Path(f"/proc/{self.terminal.pid}/stat")
        self.machine.advance(seconds)
        self.terminal.wait_for(f"14:02:{clock}(.|\n)*q Quit")
        harness.eventually(lambda: ") S " in stat.read_text(), "pmtop to sleep")
        return self.terminal.screen()

    def press(self, key, shown):
        self.terminal.press(key)
        return self.terminal.wait_for(shown)

    def assert_history_has_app(self, *clocks):
        for clock in clocks:
            self.assertRegex(self.press("[", f"14:02:{clock}(.|\n)*FROZEN"), r" 100\.0 .* app\n")

    def test_the_summary_and_the_history_go_on_under_the_samples(self):
        machine = sim.Machine()
        machine.at(3.7).task(200, "other", {1: 1})
        self.start("-P", machine=machine)
        self.assertRegex(self.terminal.screen(), r"BUSY% 25\.0")
        self.press("Enter", "app 100 › +Waiting +Functions")
        screen = self.advance(4, 15)
        self.assertRegex(screen, r"BUSY% 50\.0  ▃▃▃▃▅▅ .*\n Sampling cycles, instructions")
        self.assertRegex(screen, FUNCTIONS)
        self.assertRegex(self.press("Escape", "Overview"), r"14:02:15(.|\n)* 100\.0 .* other\n")
        self.assertRegex(self.press("z", "TOTAL"), r"TOTAL 5\.7s(.|\n)* 100\.0 .* app\n")
        self.assert_history_has_app(14, 13, 12)

    def test_samples_reopen_no_counter_and_are_closed_on_the_way_back(self):
        self.start("-P")
        counters = [call["fd"] for call in self.machine.opens(pid=-1, closed=None)
                    if call["fd"] >= 0]
        self.press("s", "Functions")
        self.assertRegex(self.advance(2, 13), FUNCTIONS)
        self.press("s", "Overview")
        self.assertGreater(len(counters), 4)
        self.assertEqual([call["fd"] for call in self.machine.opens(pid=-1, closed=None)
                          if call["fd"] >= 0], counters)

    def test_the_functions_go_on_under_their_callers(self):
        self.start("-S", "--call-graph", until=FUNCTIONS)
        self.press("Enter", "fast › +Callers")
        self.assertRegex(self.advance(3, 15), r" 75\.0 .* main\n")
        self.assertRegex(self.press("Escape", "Functions"), "14:02:15(.|\n)*" + FUNCTIONS)
        self.assertRegex(self.press("z", "TOTAL"), r"TOTAL 5\.2s(.|\n)*" + FUNCTIONS)

    def test_another_tab_leaves_no_hole_in_the_history_of_processes(self):
        self.start("-P")
        self.press("Tab", "CPU▴")
        self.advance(3, 15)
        self.assertRegex(self.press("BTab", "COMMAND"), r" 100\.0 .* app\n")
        self.assert_history_has_app(14, 13, 12)

    def test_nor_do_the_threads_of_a_process(self):
        self.start("-P")
        self.press("t", "app 100 › +Threads")
        self.assertRegex(self.advance(3, 14), r"100 +100 .* app\n")
        self.press("Escape", "Overview")
        self.assert_history_has_app(13, 12, 12)

    def test_tasks_are_not_counted_before_they_are_shown(self):
        self.start("-A", until="CPU▴")
        self.assertEqual(self.machine.opens(pid=100), [])

    def test_enter_on_a_frozen_frame_says_that_it_samples_the_present(self):
        self.start("-P")
        self.assertNotIn("present", self.press("Enter", "Functions"))
        self.press("Escape", "Overview")
        self.press("Space", "FROZEN")
        self.assertNotIn("FROZEN", self.press("Enter", "Functions(.|\n)*of the present"))
        self.advance(2, 13)
        self.press("Escape", r"14:02:12(.|\n)*FROZEN -1\.5s")

    def test_too_few_counters_for_both_are_reported(self):
        self.start("-A", machine=sim.Machine("zen4").pin(2), until="CPU▴")
        self.assertNotIn("~", self.terminal.screen())
        self.press("s", "Functions")
        screen = self.advance(3, 14)
        self.assertRegex(screen, r"IPC 1\.6\d~")
        self.assertIn("events had a counter only part of the time", screen)
        self.assertRegex(screen, r" 75\.0\+ .* 2\.00\+ u +app +fast\n")
        self.press("s", "Overview")
        self.assertNotIn("~", self.advance(2, 16))

    def test_the_last_figures_stay_once_the_target_has_ended(self):
        machine = sim.Machine().task(100, "app", {0: 1}, code=CODE)
        machine.at(1.7).exit(100)
        terminal = self.open(machine, "-S", "-F", 1000, "-p", 100, until="")
        machine.advance(5)
        self.assertRegex(terminal.wait_for("The target has ended"), "14:02:12(.|\n)*" + FUNCTIONS)
        terminal.press("Escape")
        self.assertRegex(terminal.wait_for("Overview"), r"14:02:12(.|\n)* app \(exited\)")
        terminal.press("s")
        terminal.wait_for("Overview(.|\n)*there is no process 100")
