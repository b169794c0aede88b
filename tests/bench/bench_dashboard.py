"""The full screen: how soon a key is answered, and what it costs to leave open."""

import pathlib
import statistics
import tempfile
import time

import bench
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


def bench_left_open():
    bench.require("htop")
    with tempfile.TemporaryDirectory() as directory:
        def start(name, *command):
            return BareTerminal(bench.MEASURE, f"{directory}/{name}", *command, size=SIZE,
                                env={"HTOPRC": f"{directory}/htoprc"})

        with start("ours", bench.PMTOP, "-d", 1) as ours, start("peer", "htop", "-d", 10) as peer:
            deadline = time.monotonic() + OPEN_SECONDS
            while time.monotonic() < deadline:
                ours.read(0.02)
                peer.read(0.02)
            for terminal in ours, peer:
                terminal.send(b"q")
                terminal.wait_exit()
        bench.ratio(f"dashboard open for {OPEN_SECONDS} s, against htop: CPU",
                    bench.read_usage(f"{directory}/ours").cpu_ms,
                    bench.read_usage(f"{directory}/peer").cpu_ms, "ms", 0.5)
