"""The full screen: how soon a key is answered, and what it costs to leave open."""

import pathlib
import re
import statistics
import subprocess
import sys
import tempfile
import time

import bench
import harness
from bare_terminal import BareTerminal

SIZE = (160, 50)
OPEN_SECONDS = 20
KEYS = {"cursor": (b"\x1bOB", b"\x1bOA"), "page": (b"\x1b[6~", b"\x1b[5~"),
        "sort": (b">", b"R", b"<", b"R")}


def answer_ms(terminal, key):
    """From the key to the last byte of the new screen."""
    start = end = time.perf_counter()
    terminal.send(key)
    while terminal.read(0.05 if end > start else 5):
        end = time.perf_counter()
    return (end - start) * 1e3


def cpu_ms(pid):
    return int(pathlib.Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e6


def bench_keys():
    with bench.sleepers(10000):
        with BareTerminal(bench.PMTOP, "-H", "--idle", "--filter", "sleepers", "-d", 3600,
                          size=SIZE) as terminal:
            terminal.wait_until(lambda: terminal.output.count(b"sleepers") > 20, "the rows")
            answer_ms(terminal, KEYS["page"][0])
            for name, keys in KEYS.items():
                before = cpu_ms(terminal.process.pid)
                times = [answer_ms(terminal, key) for key in keys * (40 // len(keys))]
                bench.limit(f"{name} key with 10,000 rows, mean CPU time",
                            (cpu_ms(terminal.process.pid) - before) / len(times), "ms", 16)
                bench.limit(f"{name} key with 10,000 rows, 90th percentile",
                            statistics.quantiles(times, n=10)[-1], "ms", 16)


def first_byte_ms(terminal, key):
    """From the key until it has been read, and the answer begins. Ticks draw too, so both count."""
    while terminal.read():
        pass
    start = time.perf_counter()
    terminal.send(key)
    terminal.read(5)
    while terminal.keys_waiting():
        terminal.read(5)
    return (time.perf_counter() - start) * 1e3


def report_keys(name, terminal, keys, seconds):
    """Presses the keys in turn, 50 a second. Each must change the screen."""
    times, cpu_times, deadline = [], [], time.monotonic() + seconds
    while time.monotonic() < deadline:
        for key in keys:
            before = cpu_ms(terminal.process.pid)
            times.append(first_byte_ms(terminal, key))
            cpu_times.append(cpu_ms(terminal.process.pid) - before)
            time.sleep(0.02)
    bench.limit(f"key {name}, median", statistics.median(times), "ms")
    bench.limit(f"key {name}, longest", max(times), "ms", 50)
    bench.limit(f"key {name}, most CPU", max(cpu_times), "ms", 50)


def bench_keys_while_loading():
    """Python has megabytes of DWARF, if it was built with it or python3-dbg is installed."""
    work = "import json\nwhile True: json.loads(json.dumps([{'a': str(n)} for n in range(9999)]))"
    with bench.background(sys.executable, "-c", work) as python:
        with BareTerminal(bench.PMTOP, "-S", "--call-graph", "-p", python.pid,
                          size=SIZE) as terminal:
            terminal.wait_for(b"Functions")
            report_keys("while symbols and tables load", terminal, (b"?", b"x"), 4)
            terminal.send(b"\t")
            terminal.wait_for(b"_start")
            while terminal.read(0.2):
                pass
            if b"(inlined)" not in terminal.output:
                raise bench.Skip(f"{sys.executable} has no debug information")
            terminal.send(b"\x1b[Z")
            for size, function in ("usual", b"dict_dealloc"), ("huge", b"_PyEval_EvalFrameDefault"):
                terminal.output = b""
                terminal.send(b"/\x15" + function + b"\ra")
                report_keys(f"annotating a {size} function", terminal, (b"?", b"x"), 3)
                terminal.wait_until(lambda: re.search(rb"\.[ch]:\d", terminal.output), "the source")
                terminal.send(b"\x1b\x0c")


def bench_keys_with_many_stacks():
    """Each sample's stack is one of a million, and 20 calls deep."""
    source = """
        static unsigned long seed = 1;
        static void step(int depth);
        static void left(int depth) { step(depth); }
        static void right(int depth) { step(depth); }
        static inline __attribute__((always_inline)) void step(int depth) {
            seed = seed * 6364136223846793005 + 1;
            if (depth) (seed >> 63 ? left : right)(depth - 1);
            else for (volatile int i = 0; i < 9999; i++);
        }
        int main(void) { for (;;) left(20); }
    """
    bench.require("gcc")
    with tempfile.TemporaryDirectory() as directory:
        program = f"{directory}/branches"
        subprocess.run(["gcc", "-w", "-xc", "-o", program, "-"], input=source.encode(), check=True)
        with bench.background(program) as process, \
                BareTerminal(bench.PMTOP, "-S", "--call-graph=fp", "-F", 4000, "-p", process.pid,
                             size=SIZE) as terminal:
            deadline = time.monotonic() + 6
            while time.monotonic() < deadline:
                terminal.read(0.1)
            terminal.send(b"z\t" + KEYS["cursor"][0])
            report_keys("in a tree of 20,000 stacks", terminal, (b"-", b"+"), 3)
            terminal.send(b"\t\t")
            report_keys("in their flame graph", terminal, (b"?", b"x"), 3)


def bench_left_open():
    bench.require("htop")
    with tempfile.TemporaryDirectory() as directory:
        def start(name, *command):
            return BareTerminal(bench.MEASURE, f"{directory}/{name}", *command, size=SIZE,
                                env={"HTOPRC": f"{directory}/htoprc"})

        churn = "sh", "-c", f"while :; do {harness.workload('children')} 5 1000; sleep 0.05; done"
        with bench.background(*churn, stdout=subprocess.DEVNULL), \
                start("ours", bench.PMTOP, "-d", 1) as ours, \
                start("peer", "htop", "-d", 10) as peer:
            deadline = time.monotonic() + OPEN_SECONDS
            while time.monotonic() < deadline:
                ours.read(0.02)
                peer.read(0.02)
            for terminal in ours, peer:
                terminal.send(b"q")
                terminal.wait_exit()
        bench.ratio(f"dashboard open for {OPEN_SECONDS} s under churn, against htop: CPU",
                    bench.read_usage(f"{directory}/ours").cpu_ms,
                    bench.read_usage(f"{directory}/peer").cpu_ms, "ms", 0.33)
