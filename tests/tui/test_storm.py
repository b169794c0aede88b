"""Seeded storms of keys, clicks and resizes, after which q must still end pmtop cleanly."""

import random

import harness
import scenes
from bare_terminal import BareTerminal

ESCAPE = b"\x1b\x0c"  # Ctrl-L tells it from the start of a sequence
KEYS = [*(bytes([key]) for key in b"?hesEvt<>IPMRHNG/uicmd []{}bz!W\t\t\t\r\r\r\r\x7f\x15\x1515x"),
        *(bytes([key]) for key in b"gaan+-w^()@||V12=Zk"),
        *(b"\x1bO" + bytes([key]) for key in b"AAABBBCDHF"), b"\x1b[5~", b"\x1b[6~", b"\x1b[Z",
        b"\x1b[99;9z", *[ESCAPE] * 10, "ü数".encode()]
WIDTHS = 1, 2, 7, 20, 40, 80, 200
HEIGHTS = 1, 2, 9, 10, 14, 24, 60
# No key bar, whose Quit could be clicked, is ever on one of these.
CLICKED_LINES = 1, 3, 4, 5, 6, 7, 8, 12, 13
KEYS_PER_RESIZE = 16


def random_key(dice):
    if dice.random() > 0.1:
        return dice.choice(KEYS)
    return b"\x1b[<%d;%d;%dM" % (dice.choice((0, 0, 64, 65)), dice.randint(1, 80),
                                 dice.choice(CLICKED_LINES))


class Storm(harness.TestCase):
    def storm(self, count, *command, advance=lambda seconds: None, until=b"COMMAND"):
        dice = random.Random(6)
        with BareTerminal(*command, env={"XDG_CONFIG_HOME": str(self.scratch())}) as terminal:
            advance(1)
            terminal.wait_for(until)
            for _ in range(count // KEYS_PER_RESIZE):
                terminal.resize(dice.choice(WIDTHS), dice.choice(HEIGHTS))
                terminal.send(b"".join(random_key(dice) for _ in range(KEYS_PER_RESIZE)))
                terminal.wait_until(lambda: advance(0.05) or not terminal.keys_waiting(), "reading")
            terminal.send(ESCAPE * 2 + b"q")
            terminal.wait_until(lambda: advance(0.05) or terminal.process.poll() is not None, "q")
            self.assertEqual(terminal.wait_exit(), 0, terminal.output[-3000:])

    def test_10000_on_the_simulated_machine(self):
        machine = scenes.office("alderlake", cpus=12)
        machine.at(40).exit(4711).offline(3)
        machine.at(80).online(3)
        self.storm(10000, *machine.command(), advance=machine.advance)

    def test_among_live_stacks(self):
        machine = scenes.office().task(100, "app", {0: 0.1}, code={
            "main;parse;lex": 2, "main;run;run;lex": 3, "main;read;vfs_read_[k]": 1})
        self.storm(2000, *machine.command(), "-S", "--call-graph", "-F", 200,
                   advance=machine.advance, until=b"SYMBOL")

    @harness.needs_library("ZSTD", "libzstd")
    def test_on_a_recording(self):
        directory = self.scratch()
        machine = scenes.office().task(100, "app", {0: 0.1}, code={"main;parse;lex": 2})
        machine.at(40).exit(4711)
        machine.run("--record", directory, "-n", 90)
        self.storm(1600, harness.PMTOP, "-i", directory)

    @harness.needs_own_events
    def test_on_a_file_of_samples(self):
        path = self.scratch() / "threads.data"
        harness.run("-w", path, "--call-graph", "-o", "/dev/null", "--",
                    harness.workload("threads"), 3, 30_000_000)
        self.storm(800, harness.PMTOP, "-i", path, "-d", 0.01)
