"""A pseudo-terminal with no emulator behind it, for when bytes, modes or timing matter."""

import fcntl
import os
import select
import struct
import subprocess
import termios
import time

from harness import PATIENCE_SECONDS, environment


class BareTerminal:
    def __init__(self, *command, size=(80, 24), env=None):
        self.master, self.slave = os.openpty()
        self.resize(*size)
        self.first_modes = self.modes()
        self.output = b""
        settings = environment(**{"TERM": "xterm-256color", **(env or {})})
        for name in ("LINES", "COLUMNS"):
            settings.pop(name, None)
        self.process = subprocess.Popen(
            list(map(str, command)), stdin=self.slave, stdout=self.slave, stderr=self.slave,
            env=settings, start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.hang_up()

    def hang_up(self):
        if self.master is not None:
            os.close(self.master)
            os.close(self.slave)
            self.master = None

    def modes(self):
        return termios.tcgetattr(self.slave)

    def resize(self, width, height):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", height, width, 0, 0))

    def read(self, timeout=0):
        """Adds to output what arrives first within the time; false if nothing does."""
        if not select.select([self.master], [], [], timeout)[0]:
            return False
        self.output = self.output[-(1 << 20):] + os.read(self.master, 1 << 16)
        return True

    def send(self, keys):
        os.write(self.master, keys)

    def wait_until(self, condition, what):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            if not self.read(0.002) and self.process.poll() is not None and not condition():
                deadline = 0
            if time.monotonic() > deadline:
                raise AssertionError(f"waited in vain for {what} (status {self.process.poll()}): "
                                     f"{self.output[-4000:]}")

    def wait_for(self, text):
        self.wait_until(lambda: text in self.output, text)

    def keys_waiting(self):
        return struct.unpack("i", fcntl.ioctl(self.slave, termios.FIONREAD, bytes(4)))[0]

    def wait_exit(self):
        self.wait_until(lambda: self.process.poll() is not None, "the program to end")
        while self.read():
            pass
        return self.process.returncode
