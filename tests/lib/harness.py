"""What the end-to-end tests share: running pmtop and reading its JSON."""

import json
import os
import pathlib
import shutil
import subprocess
import tempfile
import unittest

SOURCE = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("PMTOP_BUILD", ".")).resolve()
PMTOP = BUILD / "pmtop"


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


class Recording:
    """The JSON Lines that pmtop -j printed."""

    def __init__(self, text):
        self.lines = [json.loads(line) for line in text.split("\n") if line]

    def select(self, kind, **fields):
        return [line for line in self.lines
                if line["type"] == kind and all(line.get(k) == v for k, v in fields.items())]

    def rows(self, scope="all", **fields):
        return self.select("row", scope=scope, **fields)

    def totals(self, scope="all", **fields):
        return self.select("total", scope=scope, **fields)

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


def built_with(feature):
    """Whether configure defined HAVE_<feature>."""
    return f"#define HAVE_{feature} 1" in (BUILD / "config.h").read_text()


def needs_library(feature, library):
    return unittest.skipUnless(built_with(feature), f"built without {library}")


def needs_program(name):
    return unittest.skipUnless(shutil.which(name), f"{name} is not installed")


def _paranoid():
    try:
        return int(pathlib.Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    except OSError:
        return 99


needs_root = unittest.skipUnless(os.geteuid() == 0, "needs root")
needs_own_events = unittest.skipUnless(os.geteuid() == 0 or _paranoid() <= 2,
                                       "perf_event_paranoid refuses this user all events")


class TestCase(unittest.TestCase):
    def scratch(self):
        """A directory that is removed after the test."""
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        return pathlib.Path(directory.name)

    def spawn(self, *args, **options):
        """A background process that is killed after the test."""
        process = subprocess.Popen(list(map(str, args)), **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def assertWithin(self, actual, expected, percent):
        self.assertIsNotNone(actual)
        self.assertAlmostEqual(actual, expected, delta=abs(expected) * percent / 100)
