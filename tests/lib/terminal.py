"""A real terminal for tests: one tmux pane on a private socket.

    with Terminal(PMTOP, "-d", 0.2) as terminal:
        terminal.wait_for("COMMAND")
        terminal.press("I", "Down", "Enter")
"""

import os
import pathlib
import re
import shlex
import signal
import subprocess
import tempfile

from harness import PATIENCE_SECONDS, environment, eventually, needs_program

needs_tmux = needs_program("tmux")

CONFIGURATION = """
set -g status off
set -g escape-time 0
set -g remain-on-exit on
set -g remain-on-exit-format ""
set -g default-shell /bin/sh
set -g default-terminal tmux-256color
"""
# A format of tmux that is false during a redraw: pmtop ends one with its cursor in the last cell.
IS_WHOLE = ("#{||:#{cursor_flag},"
            "#{==:#{e|-:#{pane_width},#{cursor_x}} #{e|-:#{pane_height},#{cursor_y}},1 1}}")


class Terminal:
    """Runs a program in a pane. For what it prints as it ends, use printed()."""

    def __init__(self, *command, size=(80, 24), env=None):
        self._directory = tempfile.TemporaryDirectory()
        self._socket = pathlib.Path(self._directory.name, "socket")
        configuration = self._socket.with_name("tmux.conf")
        configuration.write_text(CONFIGURATION)
        settings = [f"{name}={value}" for name, value in (env or {}).items()]
        self.tmux("-f", configuration, "new-session", "-d", "-x", size[0], "-y", size[1],
                  "exec " + shlex.join(["env", *settings, *map(str, command)]))
        self.pid = int(self.query("pane_pid"))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        """Hangs the terminal up."""
        if self._socket.exists():
            self.tmux("kill-server", check=False)
        self._directory.cleanup()

    def tmux(self, *args, check=True):
        env = environment()
        for name in ("TMUX", "NO_COLOR", "COLORFGBG", "COLUMNS", "LINES"):
            env.pop(name, None)
        return subprocess.run(["tmux", "-u", "-S", self._socket, *map(str, args)], env=env,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=check,
                              encoding="utf-8", timeout=PATIENCE_SECONDS).stdout

    def query(self, variable):
        """One of tmux's format variables, such as alternate_on."""
        return self.tmux("display-message", "-p", "#{" + variable + "}").strip()

    def press(self, *keys):
        """Keys by tmux's names: q, Enter, Escape, BTab, NPage, C-z."""
        self.tmux("send-keys", "--", *keys)

    def type(self, text):
        self.tmux("send-keys", "-H", *(f"{byte:02x}" for byte in text.encode()))

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def _whole_screen(self, *options):
        return self.tmux("if-shell", "-F", IS_WHOLE, shlex.join(["capture-pane", "-p", *options]))

    def _eventually(self, attempt, what):
        return eventually(attempt, lambda: f"{what}:\n{self.tmux('capture-pane', '-p')}")

    def screen(self, *options):
        """The options are those of capture-pane."""
        return self._eventually(lambda: self._whole_screen(*options), "the end of a redraw")

    def wait_until(self, condition, what):
        """Returns the first screen for which condition(screen) is true."""
        def matching_screen():
            screen = self._whole_screen()
            return screen and condition(screen) and screen
        return self._eventually(matching_screen, what)

    def wait_for(self, pattern):
        """Returns the first screen that matches; ^ and $ match at each line."""
        return self.wait_until(lambda screen: re.search(pattern, screen, re.M), repr(pattern))

    def wait_for_no(self, pattern):
        return self.wait_until(lambda screen: not re.search(pattern, screen, re.M),
                               f"the end of {pattern!r}")

    def wait_exit(self):
        """The exit status, or minus the signal that ended the program."""
        server = int(self.query("pid"))

        def ending():
            # tmux 3.3 can lose the signal that tells it of the end.
            os.kill(server, signal.SIGCHLD)
            return self.query("pane_dead_status}/#{pane_dead_signal")
        self._eventually(lambda: ending() != "/", "the program to end")
        status, number = ending().split("/")
        return int(status) if status else -int(number)


def printed(*command):
    """All that a command prints in a terminal, with wrapped lines joined. It must succeed."""
    # tmux drops what it has not read when a pane's program ends, so the shell stays.
    with Terminal("sh", "-c", '"$@"; echo "[status $?]"; read -r _', "sh", *command) as terminal:
        screen = terminal.wait_for(r"\[status \d+\]")
        if "[status 0]" not in screen:
            raise AssertionError(f"{command} failed:\n{screen}")
        return terminal.tmux("capture-pane", "-p", "-J", "-S", "-").split("[status 0]")[0]
