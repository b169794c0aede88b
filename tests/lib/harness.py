"""What the end-to-end tests share: running pmtop and reading its JSON."""

import json
import os
import pathlib
import re
import shutil
import subprocess
import tempfile
import time
import unittest

SOURCE = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("PMTOP_BUILD", ".")).resolve()
PMTOP = BUILD / "pmtop"
CORPUS = os.environ.get("PMTOP_CORPUS")
PATIENCE_SECONDS = 90

# Neither pmtop nor perf nor binutils may ask the user's servers.
os.environ.pop("DEBUGINFOD_URLS", None)


def workload(name):
    """The path of a program from tests/workloads."""
    return BUILD / "tests/workloads" / name


def environment(**extra):
    """The caller's environment, without their language, time zone or settings."""
    fixed = {"LC_ALL": "C.UTF-8", "LANGUAGE": "", "TZ": "UTC", "XDG_CONFIG_HOME": "/nonexistent"}
    return {**os.environ, **fixed, **extra}


def run(*args, program=PMTOP, status=0, env=None, timeout=120, **options):
    """Runs pmtop to its end, and checks its exit status unless that is None."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("encoding", "utf-8")
    done = subprocess.run([program, *map(str, args)], stderr=subprocess.PIPE, timeout=timeout,
                          env=environment(**(env or {})), check=False, **options)
    if status is not None and done.returncode != status:
        raise AssertionError(f"{args} exited with {done.returncode}, not {status}:\n{done.stderr}")
    return done


def eventually(attempt, what):
    """Returns the first true result of attempt(). what is the text, or a function that gives it."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := attempt()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited in vain for {what() if callable(what) else what}")
        time.sleep(0.02)
    return result


class Recording:
    """The JSON Lines that pmtop -j printed."""

    def __init__(self, text):
        self.lines = [json.loads(line) for line in text.split("\n") if line]

    def select(self, kind, **fields):
        return [line for line in self.lines
                if line["type"] == kind and all(line.get(k) == v for k, v in fields.items())]

    def _some(self, kind, **fields):
        """Fails rather than let a loop over nothing pass; select() is for what may be absent."""
        found = self.select(kind, **fields)
        if not found:
            raise AssertionError(f"there is no {kind} with {fields}; the notes are {self.notes}")
        return found

    def rows(self, scope="all", **fields):
        return self._some("row", scope=scope, **fields)

    def totals(self, scope="all", **fields):
        return self._some("total", scope=scope, **fields)

    def total(self, scope="all", **fields):
        (only,) = self.totals(scope, **fields)
        return only

    @property
    def header(self):
        return self.select("header")[0]

    @property
    def notes(self):
        return {note["code"]: note["text"] for note in self.select("note")}


def record(*args, **options):
    """Runs pmtop -j, with or without a command, and returns its Recording."""
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as output:
        run("-j", "-o", output.name, *args, **options)
        return Recording(output.read())


def count(row, event):
    return row["events"][event]["count"]


def state(row, event):
    return row["events"][event]["state"]


def perf_stat_count(text):
    """The count in the output of perf stat -x, for one event."""
    return int(text.splitlines()[-1].split(",")[0])


def configured(macro):
    return f"#define {macro} 1" in (BUILD / "config.h").read_text()


def built_with(feature):
    return configured(f"HAVE_{feature}")


def needs_library(feature, library):
    return unittest.skipUnless(built_with(feature), f"built without {library}")


def needs_program(name):
    return unittest.skipUnless(shutil.which(name), f"{name} is not installed")


def paranoid_level():
    try:
        return int(pathlib.Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    except OSError:
        return 99


needs_root = unittest.skipUnless(os.geteuid() == 0, "needs root")
needs_own_events = unittest.skipUnless(os.geteuid() == 0 or paranoid_level() <= 2,
                                       "perf_event_paranoid refuses this user all events")


class Watch:
    """A pmtop -j in the background that has finished its first interval."""

    def __init__(self, process):
        self.process = process
        self._text = ""
        for line in process.stdout:
            self._text += line
            if json.loads(line)["type"] == "row":
                return
        raise AssertionError(f"pmtop exited with {process.wait()} before its first interval")

    def finish(self):
        """Waits for it to succeed, and returns its Recording."""
        text = self._text + self.process.stdout.read()
        if self.process.wait():
            raise AssertionError(f"pmtop exited with {self.process.returncode}")
        return Recording(text)


class TestCase(unittest.TestCase):
    @classmethod
    def class_scratch(cls):
        """A directory that is removed after the class's last test."""
        directory = tempfile.TemporaryDirectory()
        cls.addClassCleanup(directory.cleanup)
        return pathlib.Path(directory.name)

    def scratch(self):
        """A directory that is removed after the test."""
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        return pathlib.Path(directory.name)

    def cgroup(self):
        """A new cgroup that is removed after the test."""
        mount = re.search(r"^\S+ (\S+) cgroup2 ", pathlib.Path("/proc/mounts").read_text(), re.M)
        if not mount or not os.access(mount[1], os.W_OK):
            self.skipTest("no cgroup2 file system can be written to")
        group = pathlib.Path(mount[1]) / f"pmtop-test.{os.getpid()}"
        group.mkdir()
        self.addCleanup(group.rmdir)
        return group

    def spawn(self, *args, **options):
        """A background process that is killed after the test."""
        process = subprocess.Popen(list(map(str, args)), **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def spawn_ready(self, *args, **options):
        """As spawn, once the process has printed a line."""
        process = self.spawn(*args, stdout=subprocess.PIPE, **options)
        self.assertTrue(process.stdout.readline(), f"{args} ended without a word")
        return process

    def spawn_pmtop(self, *args, **options):
        return self.spawn(PMTOP, *args, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          encoding="utf-8", env=environment(), **options)

    def watch(self, *args):
        return Watch(self.spawn_pmtop("-j", "--summary", *args))

    def assertWithin(self, actual, expected, percent):
        self.assertIsNotNone(actual)
        self.assertAlmostEqual(actual, expected, delta=abs(expected) * percent / 100)
