"""pmtop ends when it is told to, whatever it is waiting for."""

import contextlib
import fcntl
import os
import pathlib
import pty
import re
import select
import signal
import struct
import subprocess
import termios
import time
import tty

import harness

WATCH = "-e", "page-faults", "-p", os.getpid(), "-d", 0.01


def status_of(process):
    lines = pathlib.Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return dict(line.split(":\t", 1) for line in lines if ":\t" in line)


def reads_signals_itself(process):
    return int(status_of(process)["SigBlk"], 16) >> (signal.SIGTERM - 1) & 1


def is_asleep(process):
    status = status_of(process)
    return status["Name"] == "pmtop" and status["State"].startswith("S")


def drain(master):
    shown = b""
    while select.select([master], [], [], 0)[0]:
        shown += os.read(master, 1 << 16)
    return shown


def status_at_end(process, master):
    harness.eventually(lambda: not drain(master) and process.poll() is not None, "the end")
    return process.returncode


def unread_keys(terminal):
    return struct.unpack("i", fcntl.ioctl(terminal, termios.FIONREAD, bytes(4)))[0]


def writes_by_guard(trace):
    """The writes to standard output and error in strace's lines: with the timer on, and off."""
    writes, is_timed = {True: [], False: []}, False
    for line in trace.splitlines():
        if line.startswith("timer_settime("):
            is_timed = "it_value={tv_sec=0, tv_nsec=0}" not in line
        elif re.match(r"write\([12],", line):
            writes[is_timed].append(line)
    return writes[True], writes[False]


@harness.needs_own_events
class Signals(harness.TestCase):
    def start(self, *args, **streams):
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        return self.spawn(harness.PMTOP, *args, env=harness.environment(TERM="xterm"),
                          **{**quiet, **streams})

    def closing(self, *descriptors):
        for fd in descriptors:
            self.addCleanup(os.close, fd)
        return descriptors

    def full_pipe(self):
        reader, writer = self.closing(*os.pipe())
        os.write(writer, b"\n" * fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096))
        return reader, writer

    def terminate(self, pmtop):
        harness.eventually(lambda: reads_signals_itself(pmtop), "pmtop to start")
        pmtop.terminate()
        return pmtop.wait(30)

    def test_a_stalled_reader_still_leaves_a_complete_recording(self):
        path = self.scratch() / "perf.data"
        pmtop = self.start(*WATCH, "--summary", "-w", path, stdout=self.full_pipe()[1],
                           stderr=subprocess.PIPE)
        self.assertEqual(self.terminate(pmtop), 143)
        self.assertIn(b"output is incomplete", pmtop.stderr.read())
        self.assertNotEqual(path.read_bytes()[48:56], bytes(8), "the header's size of the data")

    def test_stalled_standard_error(self):
        pmtop = self.start("-e", "page-faults", "--", "sleep", 60, stderr=self.full_pipe()[1])
        self.assertEqual(self.terminate(pmtop), 143)

    def test_a_stopped_terminal_gets_its_modes_back(self):
        master, terminal = self.closing(*pty.openpty())
        modes = termios.tcgetattr(terminal)
        pmtop = self.start(*WATCH, stdin=terminal, stdout=terminal, stderr=terminal)
        harness.eventually(lambda: termios.tcgetattr(terminal) != modes and
                           select.select([master], [], [], 0)[0], "the screen")
        termios.tcflow(terminal, termios.TCOOFF)
        self.assertEqual(self.terminate(pmtop), 143)
        self.assertEqual(termios.tcgetattr(terminal), modes)

    @harness.needs_program("strace")
    def test_any_write_to_the_terminal_could_be_broken_off(self):
        """A terminal may stop before any of them."""
        for args in WATCH, (*WATCH, "-b", "-n", 3, "--summary"), ("-S", "--", "sleep", 0.3):
            with self.subTest(args):
                master, terminal = self.closing(*pty.openpty())
                trace = self.scratch() / "trace"
                os.write(master, b"\fq")
                strace = self.spawn(
                    "strace", "-o", trace, "-e", "write,timer_settime", harness.PMTOP, *args,
                    env=harness.environment(TERM="xterm", ASAN_OPTIONS="detect_leaks=0"),
                    stdin=terminal, stdout=terminal, stderr=terminal)
                self.assertEqual(status_at_end(strace, master), 0)
                guarded, unguarded = writes_by_guard(trace.read_text())
                self.assertTrue(guarded)
                self.assertEqual(unguarded, [])

    def test_a_mouse_report_that_breaks_off(self):
        master, terminal = self.closing(*pty.openpty())
        tty.setcbreak(terminal)
        modes = termios.tcgetattr(terminal)
        os.write(master, b"\033[<")
        harness.eventually(lambda: unread_keys(terminal), "the keys to arrive")
        pmtop = self.start(*WATCH, stdin=terminal, stdout=terminal, stderr=terminal)
        harness.eventually(lambda: not drain(master) and not unread_keys(terminal), "the read")
        pmtop.terminate()
        self.assertEqual(status_at_end(pmtop, master), 0)
        self.assertEqual(termios.tcgetattr(terminal), modes)

    @harness.needs_program("setsid")
    def test_the_shell_kills_a_stopped_job(self):
        kill = """
            until pid=$(jobs -ps); [ "$pid" ]; do sleep 0.02; done
            kill %1; while kill -0 $pid; do sleep 0.02; done; stty -tostop"""
        for script in '"$@"', '"$@" &', 'stty tostop; "$@" -b &':
            with self.subTest(script):
                master, terminal = self.closing(*pty.openpty())
                modes = termios.tcgetattr(terminal)
                shell = self.spawn("setsid", "--ctty", "bash", "-m", "-c", script + kill, "bash",
                                   harness.PMTOP, *WATCH, env=harness.environment(TERM="xterm"),
                                   stdin=terminal, stdout=terminal, stderr=terminal)
                if "&" not in script:
                    harness.eventually(lambda: b"Quit" in drain(master), "the screen")
                    os.write(master, modes[-1][termios.VSUSP])
                self.assertEqual(status_at_end(shell, master), 0)
                self.assertEqual(termios.tcgetattr(terminal), modes)

    def test_a_signal_that_the_command_outlives_drops_no_output(self):
        reader, writer = os.pipe()
        os.write(writer, b"\n" * fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096))
        pmtop = self.start("-e", "page-faults", "-j", "-o", "-", "--", "sh", "-c",
                           "trap 'echo reloaded >&2; sleep 1.1; exit 0' HUP; echo up >&2;"
                           "while kill -0 $PPID; do sleep 0.01; done",
                           stdout=writer, stderr=subprocess.PIPE)
        os.close(writer)
        pmtop.stderr.readline()
        pmtop.send_signal(signal.SIGHUP)
        self.assertEqual(pmtop.stderr.readline(), b"reloaded\n")
        time.sleep(3)
        with open(reader) as output:
            self.assertGreater(harness.count(harness.Recording(output.read()).total(),
                                             "page-faults"), 0)
        self.assertEqual(pmtop.wait(), 0)

    @harness.needs_library("JANSSON", "jansson")
    def test_a_perf_that_does_not_answer(self):
        directory = self.scratch()
        directory.chmod(0o755)
        (directory / "perf").write_text("#!/bin/sh\nexec /bin/sleep 600\n")
        (directory / "perf").chmod(0o755)
        pmtop = self.spawn(harness.PMTOP, "-b", "-e", "vendor.event", stderr=subprocess.PIPE,
                           env=harness.environment(PATH=directory, XDG_DATA_HOME=directory,
                                                   XDG_DATA_DIRS=directory,
                                                   PERF_CPUID="GenuineIntel-6-6A-6"))
        self.terminate(pmtop)
        self.assertIn(b"Interrupted", pmtop.stderr.read())

    def explore(self, terminal):
        """A command that succeeds on a signal, as servers do."""
        pmtop = self.start("--explore", "--", "sh", "-c",
                           "trap 'exit 0' TERM INT; echo up >&2; while kill -0 $PPID; do :; done",
                           stdin=terminal, stdout=terminal, stderr=subprocess.PIPE)
        pmtop.stderr.readline()
        return pmtop

    def test_no_screen_follows_a_command_that_was_terminated(self):
        master, terminal = self.closing(*pty.openpty())
        self.assertEqual(self.terminate(self.explore(terminal)), 0)
        self.assertEqual(drain(master), b"")

    def test_the_screen_forgets_the_signal_that_ended_the_command(self):
        master, terminal = self.closing(*pty.openpty())
        pmtop = self.explore(terminal)
        pmtop.send_signal(signal.SIGINT)
        harness.eventually(lambda: drain(master), "the screen")
        termios.tcflow(terminal, termios.TCOOFF)
        os.write(master, b"\f")
        time.sleep(2)
        termios.tcflow(terminal, termios.TCOON)
        os.write(master, b"q")
        self.assertEqual(status_at_end(pmtop, master), 0)

    def test_a_stopped_terminal_while_the_screen_waits_for_a_pipe(self):
        master, terminal = self.closing(*pty.openpty())
        reader, _ = self.closing(*os.pipe())
        modes = termios.tcgetattr(terminal)
        pmtop = self.start("-i", f"/dev/fd/{reader}", pass_fds=[reader], stdin=terminal,
                           stdout=terminal)
        harness.eventually(lambda: select.select([master], [], [], 0)[0] and
                           not reads_signals_itself(pmtop), "the first read")
        termios.tcflow(terminal, termios.TCOOFF)
        pmtop.terminate()
        self.assertEqual(pmtop.wait(30), -signal.SIGTERM)
        self.assertEqual(termios.tcgetattr(terminal), modes)

    def test_a_fifo_that_nobody_opens_and_a_silent_pipe(self):
        fifo = self.scratch() / "fifo"
        os.mkfifo(fifo)
        for args in ("-i", fifo), ("-o", fifo), ("--baseline", fifo), ("-i", "-"):
            with self.subTest(args):
                pmtop = self.start(*args, stdin=subprocess.PIPE)
                harness.eventually(lambda: is_asleep(pmtop), "pmtop to wait")
                pmtop.terminate()
                self.assertEqual(pmtop.wait(30), -signal.SIGTERM)

    def test_a_command_that_ignores_the_signal_is_left_at_the_second(self):
        pmtop = self.start("-e", "page-faults", "-o", "-", "-j", "--", "sh", "-c",
                           "trap '' TERM; echo up >&2; read line", stdin=subprocess.PIPE,
                           stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        pmtop.stderr.readline()
        began = time.monotonic()

        def ended():
            pmtop.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                return pmtop.wait(0.2)
        self.assertEqual(harness.eventually(ended, "pmtop to end"), 143)
        self.assertGreaterEqual(time.monotonic() - began, 1)
        pmtop.stdin.close()
        recording = harness.Recording(pmtop.stdout.read().decode())
        self.assertIn("command_running", recording.notes)
        self.assertGreater(harness.count(recording.total(), "page-faults"), 0)
