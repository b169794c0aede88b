"""Live sampling against perf top, and its memory over a long run."""

import os
import subprocess
import time

import bench
import harness
from bare_terminal import BareTerminal

SECONDS = 10
SOAK_SECONDS = int(os.environ.get("BENCH_SOAK_SECONDS", 600))


def against_perf_top(name, load, **targets):
    bench.require("perf", "timeout", root=True)
    ours = [bench.PMTOP, "-b", "-S", "--top", 20, "-F", 4000, "-d", 2, "-n", SECONDS // 2]
    peer = ["timeout", "--preserve-status", "-s", "INT", SECONDS,
            "perf", "top", "--stdio", "-F", 4000, "-d", 2]
    keys, idle = os.pipe()  # perf top spins on an input that has ended
    with open(keys) as stdin, open(idle, "w"), load:
        bench.compare(name, ours, peer, runs=1, stdin=stdin, **targets)


def bench_against_perf_top():
    against_perf_top("sampling at 4,000 Hz, perf top",
                     bench.background(harness.workload("loop"), 0), cpu=0.15, memory=0.5)


def bench_against_perf_top_beside_compilers():
    against_perf_top("the same beside compilers", bench.compilers(), cpu=0.25)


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


def bench_memory_beside_compilers():
    with bench.compilers(), \
            bench.background(bench.PMTOP, "-b", "-S", "-P", stdout=subprocess.DEVNULL) as pmtop:
        early, late = bench.peak_heaps_mb(pmtop.pid, SOAK_SECONDS / 5, SOAK_SECONDS)
    bench.ratio(f"sampling heap at {SOAK_SECONDS} s, against {SOAK_SECONDS // 5} s", late, early,
                "MB", 1.1)
