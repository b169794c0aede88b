"""However the dashboard ends or pauses, the terminal is left as it was found."""

import os
import shlex
import signal
import termios

import harness
import scenes
from bare_terminal import BareTerminal
from terminal import Terminal, needs_tmux

LEAVE_SCREEN, SHOW_CURSOR, MOUSE_OFF = b"\033[?1049l", b"\033[?25h", b"1000l"


class Endings(scenes.TestCase):
    def start(self, *args, **options):
        machine = scenes.office()
        terminal = BareTerminal(*machine.command(), *args, **options)
        self.addCleanup(terminal.__exit__)
        # Holds on to the machine, whose directory goes when it does.
        self.addCleanup(machine.advance, 0)
        machine.advance(1)
        return terminal

    def test_keys_signals_and_crashes(self):
        for ending in (b"q", b"\033[21~", b"\3", signal.SIGTERM, signal.SIGSEGV, signal.SIGABRT):
            with self.subTest(ending):
                terminal = self.start("-d", 100)
                terminal.wait_for(b"COMMAND")
                self.assertFalse(terminal.modes()[3] & termios.ECHO)
                if isinstance(ending, bytes):
                    terminal.send(ending)
                else:
                    terminal.process.send_signal(ending)
                crashed = ending in (signal.SIGSEGV, signal.SIGABRT)
                self.assertEqual(terminal.wait_exit() != 0, crashed)
                self.assertEqual(terminal.modes(), terminal.first_modes)
                for sequence in LEAVE_SCREEN, SHOW_CURSOR, MOUSE_OFF:
                    self.assertIn(sequence, terminal.output.split(b"COMMAND")[-1])

    def test_interrupting_a_read_that_waits(self):
        path = self.scratch() / "silent"
        os.mkfifo(path)
        # As a shell's background job has it.
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN))
        with open(path, "r+b", buffering=0):
            terminal = self.start("-i", path)
            terminal.wait_for(b"Reading")
            terminal.send(b"\3")
            terminal.wait_exit()
        self.assertEqual(terminal.modes(), terminal.first_modes)
        self.assertIn(LEAVE_SCREEN, terminal.output)

    def test_hang_up(self):
        terminal = self.start()
        terminal.wait_for(b"COMMAND")
        terminal.hang_up()
        self.assertEqual(terminal.process.wait(60), 0)

    def test_mistakes_are_plain_lines(self):
        # ncurses leaks a block of its own when it does not know the terminal.
        unknown = {"TERM": "none", "ASAN_OPTIONS": "detect_leaks=0"}
        for args, env, message in [(("-e", "cylces"), {}, b"cycles"), (("-s", "icp"), {}, b"icp"),
                                   ((), {"TERM": "dumb"}, b"-b"), ((), unknown, b"TERM")]:
            with self.subTest(args=args, env=env):
                terminal = self.start(*args, env=env)
                self.assertNotEqual(terminal.wait_exit(), 0)
                self.assertRegex(terminal.output, rb"\A\s*pmtop: [^\033\n]*%s.*\n\Z" % message)

    @needs_tmux
    def test_suspend_resize_and_continue(self):
        machine = scenes.office()
        with Terminal("sh", "-i", env={"PS1": "ready> ", "ENV": os.devnull}) as terminal:
            terminal.wait_for("ready>")
            terminal.type(shlex.join(machine.command()) + "\r")
            machine.advance(1)
            terminal.wait_for("COMMAND")
            terminal.press("C-z")
            terminal.wait_for("Stopped(.|\n)*ready>")
            self.assertEqual(terminal.query("alternate_on}#{cursor_flag}#{mouse_any_flag"), "010")
            terminal.type("echo $((6 * 7))\r")
            terminal.wait_for(r"echo \$.*\n42")
            terminal.resize(100, 30)
            terminal.type("fg\r")
            terminal.wait_for(r"\A pmtop.{86}14:02:10\n(.*\n){28} \? Help")
            terminal.press("Down")
            terminal.wait_for("cc1\n └")
            terminal.press("q")
            terminal.wait_for_no("COMMAND")


class Redraws(scenes.TestCase):
    @needs_tmux
    @harness.needs_program("strace")
    def test_the_cursor_shows_when_a_screen_is_whole(self):
        machine = scenes.office()
        slowly = 'exec strace -o /dev/null -P "$(tty)" -e inject=write:delay_exit=200000 "$@"'
        with Terminal("sh", "-c", slowly, "sh", *machine.command(), size=(80, 12)) as terminal:
            machine.advance(1)
            self.assertIn("nginx", terminal.wait_for(r"BUSY% 60\.0"))
