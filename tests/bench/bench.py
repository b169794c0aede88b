"""Runs the benchmarks: every function named bench_* in the bench_*.py files beside this one.

    bench.py [WORD...]    only those whose file or function name holds one of the words

A benchmark measures pmtop and a peer in the same run, and reports their ratio:

    def bench_counting():
        bench.compare("counting", [bench.PMTOP, "-b", "-n", 3], ["vmstat", 1, 3], cpu=2)

The exit status is 1 if a target was missed or a benchmark failed.
"""

import collections
import contextlib
import importlib
import os
import pathlib
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import traceback
import unittest

HERE = pathlib.Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "lib"))

import harness  # noqa: E402

PMTOP = harness.PMTOP
MEASURE = harness.BUILD / "tests/bench/measure"
FLOOR = harness.BUILD / "tests/bench/floor"

Usage = collections.namedtuple("Usage", "cpu_ms memory_mb")
Skip = unittest.SkipTest
missed = []


def require(*programs, root=False):
    """Skips the benchmark unless the programs are installed, and the user is root if need be."""
    for program in programs:
        if not shutil.which(program):
            raise Skip(f"{program} is not installed")
    if root and os.geteuid() != 0:
        raise Skip("needs root")


def read_usage(path):
    """What `MEASURE path COMMAND...` wrote, for commands that need a terminal."""
    seconds, size = map(float, pathlib.Path(path).read_text().split())
    return Usage(seconds * 1e3, size / 1e6)


def measure(command, status=0, env=None, **options):
    """Runs a command to its end, with its output thrown away, and returns its Usage."""
    options.setdefault("stdout", subprocess.DEVNULL)
    with tempfile.NamedTemporaryFile() as usage:
        harness.run(usage.name, *command, program=MEASURE, status=status, env=env, timeout=900,
                    errors="replace", **options)
        return read_usage(usage.name)


def medians(*commands, runs=3, **options):
    """Each command's median Usage. They take turns, so a change of load touches them alike."""
    rounds = [[measure(command, **options) for command in commands] for _ in range(runs)]
    return [Usage(*map(statistics.median, zip(*usages))) for usages in zip(*rounds)]


@contextlib.contextmanager
def background(*command, **options):
    """Runs a workload for the length of a with statement."""
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def sleepers(threads, period_ms=0):
    with background(harness.BUILD / "tests/bpf/sleepers", threads, period_ms,
                    stdout=subprocess.PIPE) as process:
        if not process.stdout.readline():
            raise Skip(f"cannot start {threads} threads")
        yield


def clean_up_on_sigterm():
    """Otherwise the workloads would run on."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@contextlib.contextmanager
def compilers():
    """Two loops that each compile a program, link it, run it and remove it."""
    require("cc")
    loop = """while :; do
        cc -O2 -g -D_GNU_SOURCE -o "$1/$2" "$0" && "$1/$2" 1 plain:20; rm -f "$1/$2"
    done"""
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        for name in "ab":
            shell = stack.enter_context(background(
                "sh", "-c", loop, harness.SOURCE / "tests/workloads/spin.c", folder, name,
                start_new_session=True))
            stack.callback(os.killpg, shell.pid, signal.SIGKILL)
        yield


def peak_heaps_mb(pid, *seconds):
    """The most anonymous memory that the process had held by each of those times from now."""
    start, peak, peaks = time.monotonic(), 0, []
    for until in seconds:
        while time.monotonic() < start + until:
            status = pathlib.Path(f"/proc/{pid}/status").read_text()
            peak = max(peak, int(status.split("RssAnon:")[1].split()[0]) / 1e3)
            time.sleep(0.1)
        peaks.append(peak)
    return peaks


def _amount(number, unit):
    return f"{number:,.{0 if abs(number) >= 100 else 1}f} {unit}"


def _line(name, ours, peer, ratio, target, verdict):
    print(f"{name:<52} {ours:>15} {peer:>15} {ratio:>8} {target:>9} {verdict}".rstrip(), flush=True)


def _verdict(name, figure, target):
    if target is None:
        return ""
    if figure > target:
        missed.append(name)
    return "ok" if figure <= target else "MISSED"


def ratio(name, ours, peer, unit, target=None):
    """Reports two figures, of which ours is to be at most target times the peer's."""
    _line(name, _amount(ours, unit), _amount(peer, unit), f"{ours / peer:.3f}x",
          "" if target is None else f"{target:.3g}x", _verdict(name, ours / peer, target))


def limit(name, ours, unit, target=None):
    """Reports a figure that has no peer, and is to be at most target."""
    _line(name, _amount(ours, unit), "", "", "" if target is None else f"{target:,g}",
          _verdict(name, ours, target))


def compare(name, ours, peer, cpu=None, memory=None, **options):
    """Runs both commands, and reports CPU time and peak memory against their target ratios."""
    require(peer[0])
    our_usage, peer_usage = medians(ours, peer, **options)
    ratio(f"{name}: CPU", our_usage.cpu_ms, peer_usage.cpu_ms, "ms", cpu)
    ratio(f"{name}: memory", our_usage.memory_mb, peer_usage.memory_mb, "MB", memory)


def _benchmarks(words):
    for path in sorted(HERE.glob("bench_*.py")):
        for name, function in vars(importlib.import_module(path.stem)).items():
            title = f"{path.stem}.{name}"
            if name.startswith("bench_") and (not words or any(word in title for word in words)):
                yield title, function


def main(words):
    clean_up_on_sigterm()
    _line("", "pmtop", "peer", "ratio", "target", "")
    for title, function in _benchmarks(words):
        try:
            function()
        except Skip as reason:
            print(f"{title}: skipped: {reason}", flush=True)
        except Exception:
            traceback.print_exc()
            missed.append(title)
    return 1 if missed else 0


if __name__ == "__main__":
    # The benchmarks import this file by name, and must share its list of misses.
    sys.exit(importlib.import_module("bench").main(sys.argv[1:]))
