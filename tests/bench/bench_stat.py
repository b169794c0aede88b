"""Reading saved perf stat output: ten times the input against the usual amount."""

import pathlib
import tempfile

import bench

# Of CPU time and memory. It leaves room for cache misses, and none for a square.
LINEAR = 15


def log(intervals=10, threads=0, cgroups=0, events=10):
    rows = ([(f"worker-{tid},", "") for tid in range(1, threads + 1)]
            or [("", f"pod{number}/app,") for number in range(cgroups)]
            or [(f"CPU{cpu},", "") for cpu in range(4)])
    return "".join(f"{time:16.9f},{thread}{1000 + event},,event_{event},{cgroup}1000000,100.00,,\n"
                   for time in range(1, intervals + 1) for event in range(events)
                   for thread, cgroup in rows)


def bench_tenfold():
    with tempfile.TemporaryDirectory() as folder:
        usual, tenfold = pathlib.Path(folder, "usual"), pathlib.Path(folder, "tenfold")
        for name, amount, others, memory in (("intervals", 1000, {}, 1.25),
                                             ("threads", 1000, {"intervals": 4}, LINEAR),
                                             ("cgroups", 1000, {"intervals": 4}, LINEAR),
                                             ("events", 90, {"intervals": 100}, LINEAR)):
            usual.write_text(log(**{name: amount}, **others))
            tenfold.write_text(log(**{name: 10 * amount}, **others))
            small, large = bench.medians(*([bench.PMTOP, "-b", "-i", path]
                                           for path in (usual, tenfold)))
            title = f"perf stat, {10 * amount:,} {name}, to {amount:,}"
            bench.ratio(f"{title}: CPU", large.cpu_ms, small.cpu_ms, "ms", LINEAR)
            bench.ratio(f"{title}: memory", large.memory_mb, small.memory_mb, "MB", memory)
