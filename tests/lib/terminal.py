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


class Terminal:
    """Runs a program in a pane, which stays readable after the program has ended."""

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

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def wait_until(self, condition, what):
        """Returns the first screen for which condition(screen) is true."""
        def matching_screen():
            screen = self.screen()
            return condition(screen) and screen
        return eventually(matching_screen, lambda: f"{what}:\n{self.screen()}")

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
        self.wait_until(lambda _: ending() != "/", "the program to end")
        status, number = ending().split("/")
        return int(status) if status else -int(number)
