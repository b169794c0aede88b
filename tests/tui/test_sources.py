"""The dashboard on what the simulated machine lacks: real samples, files and the emulated PMU."""

import shlex

import harness
import sim
import vm
from terminal import Terminal, needs_tmux


@needs_tmux
@harness.needs_own_events
class Samples(harness.TestCase):
    def watch(self, workload, *args):
        process = self.spawn(harness.workload(workload[0]), *workload[1:])
        terminal = Terminal(harness.PMTOP, "-p", process.pid, "-d", 0.1, *args)
        self.addCleanup(terminal.close)
        return process, terminal

    def test_from_a_process_to_a_function_and_back(self):
        process, terminal = self.watch(("calls", 0), "--call-graph")
        terminal.wait_for(rf"{process.pid} .* calls\n └")
        # On a loaded machine it is starved, and Enter would show where it waits.
        terminal.press("s")
        terminal.wait_for(r"Sampling c.* \d+ samples/s(.|\n)*Functions.*\n.*\n"
                          r" *(9\d|100)\.\d .* u +calls +leaf\n")
        for key, shown in [("z", "TOTAL"), ("Tab", "▾ often"), ("Tab", "▸ leaf"),
                           ("Tab", "│often"), ("Tab", "OBJECT\n.* calls\n"),
                           ("Tab", "COMMAND\n.* calls\n"), ("Tab", "leaf\n └"),
                           ("Enter", "leaf › +Callers.*\n.*SYMBOL\n.* often\n └.*\n.* seldom\n"),
                           ("Escape", "Functions"), ("s", "Overview"), ("s", "Functions"),
                           ("Escape", "Overview")]:
            terminal.press(key)
            terminal.wait_for(shown)
        process.kill()
        terminal.wait_for("The target has ended")

    def test_the_sorted_event_is_sampled(self):
        _, terminal = self.watch(("pages", 100, 10), "-e", "task-clock,page-faults",
                                 "-s", "page-faults/s")
        terminal.wait_for("pages\n └")
        terminal.press("Enter")
        terminal.wait_for("Sampling page-faults")
        terminal.press("e")
        terminal.wait_for("Sampling (?!page-faults)")

    def test_a_file_of_samples(self):
        path = self.scratch() / "loop.data"
        harness.run("-w", path, "-o", "/dev/null", "--", harness.workload("loop"), 200_000_000)
        with Terminal(harness.PMTOP, "-i", path, "-d", 0.02) as terminal:
            terminal.wait_for(r"TOTAL(.|\n)* loop \(exited\)\n └")
            terminal.press("Enter")
            terminal.wait_for(r"loop \d+ ›(.|\n)* spin\n └")
            terminal.press("]", "Escape")
            self.assertNotIn("TOTAL", terminal.wait_for("Overview"))


@needs_tmux
class Replay(harness.TestCase):
    @harness.needs_library("JANSSON", "jansson")
    def test_stepping_and_playing_from_a_pipe(self):
        machine = sim.Machine().task(4711, "cc1", {0: 1})
        machine.at(2).change(4711, ipc=3)
        path = self.scratch() / "run.json"
        machine.run("-j", "-A", "-P", "-n", 4, "-o", path)
        pipeline = f"cat {shlex.quote(str(path))} | {shlex.quote(str(harness.PMTOP))} -i - -d 0.05"
        with Terminal("sh", "-c", pipeline) as terminal:
            terminal.wait_for(r"TOTAL 4\.0s(.|\n)* 2\.00 .*cc1")
            for key, shown in [("]", r" 1\.0s / 4\.0s(.|\n)* 1\.00 .*cc1"), ("]", r" 2\.0s / "),
                               ("s", "no samples"), ("Enter", "cc1 4711 › +Charts"),
                               ("Escape", "Overview"), ("Space", r" 4\.0s / (.|\n)* 3\.00 .*cc1"),
                               ("z", "TOTAL")]:
                terminal.press(key)
                terminal.wait_for(shown)
            terminal.press("q")
            self.assertEqual(terminal.wait_exit(), 0)

    def test_a_file_without_rows_opens_on_its_events(self):
        path = self.scratch() / "stat.csv"
        path.write_text("2000,,cycles,1000,100.00,,\n3000,,instructions,500,50.00,,\n")
        with Terminal(harness.PMTOP, "-i", path) as terminal:
            terminal.wait_for(r"IPC 1\.50~(.|\n)*instructions +3000 .* 50 +scaled")


# A fixed period: at a frequency, IPC reads low until the kernel has found each event's period.
# Sampled cycles need QEMU's cycle counter to themselves, hence the software set.
# Looking at the screen takes the one CPU from loop, so Enter might show where it waits.
GUEST_SCRIPT = """
loop 0 &
tmux -u new-session -d -x 80 -y 24 "pmtop -p $! -d 0.1 -c 200003"
capture counters ' loop$'
tmux send-keys s
capture both ' spin$'
tmux respawn-pane -k "pmtop -p $! -d 0.1 -c 200003 -g software"
capture software 'events: software'
capture software ' loop$'
tmux send-keys s
capture samples ' spin$'
tmux kill-server
kill $!
"""


@vm.needs_guest("arm")
class Guest(harness.TestCase):
    def test_from_the_ipc_of_a_process_to_that_of_a_function(self):
        out = vm.run(GUEST_SCRIPT, shift=1)
        self.assertRegex(out.text("counters"), r" 0\.(49|50) .* loop\n")
        self.assertRegex(out.text("both"), r" IPC 0\.(49|50) .*\n Sampling cycles")
        self.assertRegex(out.text("samples"), r"Sampling cycles, instructions(.|\n)* IPC .*\n"
                                              r" *(9\d|100)\.\d .* 0\.50 .* spin\n")
