"""Live sampling against perf top, and its memory over a long run."""

import os
import pathlib
import subprocess
import time

import bench
import harness

SECONDS = 10
SOAK_SECONDS = int(os.environ.get("BENCH_SOAK_SECONDS", 600))


def bench_against_perf_top():
    bench.require("perf", "timeout", root=True)
    ours = [bench.PMTOP, "-b", "-S", "-F", 4000, "-d", 2, "-n", SECONDS // 2]
    peer = ["timeout", "--preserve-status", "-s", "INT", SECONDS,
            "perf", "top", "--stdio", "-F", 4000, "-d", 2]
    keys, idle = os.pipe()  # perf top spins on an input that has ended
    with open(keys) as stdin, open(idle, "w"), bench.background(harness.workload("loop"), 0):
        bench.compare("sampling at 4,000 Hz, perf top", ours, peer, cpu=1 / 3, memory=0.5, runs=1,
                      stdin=stdin)


def _heap_mb(pid):
    status = pathlib.Path(f"/proc/{pid}/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0]) / 1e3


def bench_memory_while_processes_come_and_go():
    churn = f"while :; do {harness.workload('children')} 5 2000000; sleep 0.02; done"
    with bench.background("sh", "-c", churn), \
            bench.background(bench.PMTOP, "-b", "-S", "-P", stdout=subprocess.DEVNULL) as pmtop:
        time.sleep(SOAK_SECONDS / 5)
        early = _heap_mb(pmtop.pid)
        time.sleep(SOAK_SECONDS * 4 / 5)
        bench.ratio(f"sampling heap at {SOAK_SECONDS} s, against {SOAK_SECONDS // 5} s",
                    _heap_mb(pmtop.pid), early, "MB", 1.2)
