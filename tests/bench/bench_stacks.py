"""Whole stacks, against perf's DWARF call graphs."""

import os
import pathlib
import re
import statistics
import sys
import tempfile

import bench
import harness

SECONDS = 10
WORK = r"""
import json, re, time
while time.process_time() < {}:
    re.sub(r"\d+", "x", json.dumps(json.loads(json.dumps({{str(n): [n] for n in range(999)}}))))
"""
PERF_RECORD = "perf", "record", "-qN", "-e", "cpu-clock", "-F", 999, "--call-graph", "dwarf", "-o"


def bench_reading_copied_stacks():
    bench.require("perf")
    with tempfile.TemporaryDirectory() as folder:
        path = pathlib.Path(folder, "perf.data")
        harness.run(*PERF_RECORD[1:], path, sys.executable, "-c", WORK.format(8), program="perf")
        bench.compare("python3's DWARF stacks, perf report", [bench.PMTOP, "-b", "-S", "-i", path],
                      ["perf", "report", "--stdio", "-i", path], cpu=0.1, memory=0.5)


def bench_live_stacks():
    bench.require("perf")
    with tempfile.TemporaryDirectory() as folder, \
            bench.background(sys.executable, "-c", WORK.format(1000)) as python:
        ours, theirs = pathlib.Path(folder, "ours"), pathlib.Path(folder, "theirs")
        sampling = bench.PMTOP, "-S", "--call-graph", "-e", "cpu-clock", "-F", 999, "-p", python.pid
        live = bench.measure([*sampling, "-b", "-d", SECONDS, "-n", 1])
        record = bench.measure([*PERF_RECORD, theirs, "-p", python.pid, "sleep", SECONDS])
        report = bench.measure(["perf", "report", "--stdio", "-i", theirs])
        bench.measure([*sampling, "-w", ours, "-d", SECONDS, "-n", 1])
        bench.ratio("live stacks, perf record and report: CPU", live.cpu_ms,
                    record.cpu_ms + report.cpu_ms, "ms", 0.2)
        bench.ratio("the file of -w, to perf's", ours.stat().st_size / 1e6,
                    theirs.stat().st_size / 1e6, "MB", 0.05)


def printed_seconds(program, *args):
    return float(re.search(r"(?m)^\d+\.\d+$", harness.run(*args, program=program).stderr)[0])


def bench_off_cpu_slowdown():
    """Both processes share one CPU, and the tool has the others."""
    bench.require("perf", "taskset", root=True)
    timed = ("taskset", "-c", min(os.sched_getaffinity(0)), "bash", "-c",
             f"TIMEFORMAT=%R; time {harness.workload('pingpong')} 100000")
    with tempfile.TemporaryDirectory() as folder:
        tools = ((), (bench.PMTOP, "-S", "-e", "off-cpu", "-o", "/dev/null", "--"),
                 ("perf", "record", "-qN", "-e", "context-switches", "-c", 1,
                  "--call-graph", "dwarf", "-o", pathlib.Path(folder, "perf.data"), "--"),
                 ("perf", "record", "-qN", "-e", "dummy", "--switch-events",
                  "-o", pathlib.Path(folder, "perf.data"), "--"))
        rounds = [[printed_seconds(*tool, *timed) for tool in tools] for _ in range(3)]
    alone, ours, theirs, floor = map(statistics.median, zip(*rounds))
    bench.ratio("time that --off-cpu adds to two processes, perf record", 1e3 * (ours - alone),
                1e3 * (theirs - alone), "ms", 0.25)
    bench.ratio("the kernel's records of switches alone", 1e3 * (floor - alone),
                1e3 * (theirs - alone), "ms")
