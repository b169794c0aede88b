"""Live sampling against perf top, and its memory over a long run."""

import os
import pathlib
import subprocess
import time

import bench
import harness
from bare_terminal import BareTerminal

SECONDS = 10
SOAK_SECONDS = int(os.environ.get("BENCH_SOAK_SECONDS", 600))


def bench_against_perf_top():
    bench.require("perf", "timeout", root=True)
    ours = [bench.PMTOP, "-b", "-S", "--top", 20, "-F", 4000, "-d", 2, "-n", SECONDS // 2]
    peer = ["timeout", "--preserve-status", "-s", "INT", SECONDS,
            "perf", "top", "--stdio", "-F", 4000, "-d", 2]
    keys, idle = os.pipe()  # perf top spins on an input that has ended
    with open(keys) as stdin, open(idle, "w"), bench.background(harness.workload("loop"), 0):
        bench.compare("sampling at 4,000 Hz, perf top", ours, peer, cpu=1 / 3, memory=0.5, runs=1,
                      stdin=stdin)


def bench_keys_while_symbols_load():
    """Node.js is one binary of about 100 MB. Its symbols and the kernel's load meanwhile."""
    bench.require("node")
    with bench.background("node", "-e", "for (;;) JSON.stringify(process.versions)"), \
            BareTerminal(bench.PMTOP, "-S", "-d", 0.2) as terminal:
        terminal.wait_for(b"Quit")
        times = []
        for _ in range(150):
            while terminal.read(0.005):
                pass
            start = time.perf_counter()
            # Unlike a sort key, this one changes the screen even before there are figures.
            terminal.send(b"?")
            terminal.read(5)
            times.append((time.perf_counter() - start) * 1e3)
        bench.limit("slowest key while symbols load", max(times), "ms", 50)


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
