"""How often --baseline calls an unchanged program changed, and finds a slower function."""

import pathlib
import tempfile

import bench
import harness

STAGES = harness.BUILD / "tests/workloads/stages"
PAIRS = 50
LAPS = 12


def compare(*options, slower_pct=0):
    with tempfile.TemporaryDirectory() as directory:
        before = pathlib.Path(directory) / "before.json"
        harness.run("-r", 5, *options, "-j", "-o", before, "--", STAGES, LAPS)
        return harness.record("-r", 5, *options, "--baseline", before, "--", STAGES, LAPS,
                              slower_pct)


def changed_functions(recording):
    event = recording.header["events"][0]["name"]
    return {row["symbol"]: row["changes"][event]["change_pct"]
            for row in recording.totals("symbol") + recording.select("change")
            if row["changes"].get(event, {}).get("within_noise") is False}


def bench_unchanged_cpu_time():
    changed = sum(not compare().total()["changes"]["cpu_ns"]["within_noise"] for _ in range(PAIRS))
    bench.limit(f"CPU time called changed, of {PAIRS} equal pairs", changed, "pairs", 5)


def bench_unchanged_functions():
    changed = sum(bool(changed_functions(compare("-S"))) for _ in range(PAIRS))
    bench.limit(f"any function called changed, of {PAIRS} equal pairs", changed, "pairs", 5)


def bench_slower_function():
    missed = sum(changed_functions(compare("-S", slower_pct=20)).get("parse", 0) <= 0
                 for _ in range(20))
    bench.limit("a function 20% slower not named, of 20 pairs", missed, "pairs", 1)
