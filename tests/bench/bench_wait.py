"""What the sets wait and vmstat cost."""

import bench


def bench_vmstat():
    """vmstat takes only whole seconds, so the cost of its ten readings is scaled to a hundred."""
    bench.require("vmstat", "perf", root=True)
    ours, floor, perf, short, long = bench.medians(
        [bench.PMTOP, "-b", "-g", "vmstat", "-d", 0.1, "-n", 100],
        [bench.FLOOR, 100, 1, "/proc/stat", "/proc/meminfo", "/proc/vmstat"],
        ["perf", "stat", "-a", "-I", 100, "--interval-count", 100],
        ["vmstat"], ["vmstat", 1, 11], runs=1)
    vmstat_ms = short.cpu_ms + 10 * max(long.cpu_ms - short.cpu_ms, 0)
    bench.ratio("-g vmstat against vmstat and perf stat: CPU", ours.cpu_ms,
                perf.cpu_ms + vmstat_ms, "ms", 0.3)
    bench.ratio("the same wakeups and reads alone", floor.cpu_ms, perf.cpu_ms + vmstat_ms, "ms")


def bench_wait_of_sleeping_threads():
    bench.require(root=True)
    with bench.sleepers(10000):
        bench.compare("-g wait, 10,000 threads, against pidstat",
                      [bench.PMTOP, "-b", "-H", "-g", "wait", "-d", 1, "-n", 5],
                      ["pidstat", "-t", "-u", "-w", 1, 5], cpu=0.1, runs=1)
