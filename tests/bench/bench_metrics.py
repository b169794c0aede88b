"""Starting with -M, beside perf stat -M, on the emulated Ice Lake server."""

import pathlib
import re
import tempfile

import bench
import event_tables
import vm

RUNS = 3


def bench_start():
    """A guest's time follows its instructions, so it does not depend on the host's load."""
    if not event_tables.CORPUS.exists():
        raise bench.Skip(f"PMTOP_CORPUS has no {event_tables.CORPUS.name}")
    commands = {
        "perf": "perf stat -o /dev/null -M TopdownL2 true",
        "tables": "pmtop --event-tables tables -o /dev/null -M TopdownL2 -- true",
        "perf's cached list": "pmtop -o /dev/null -M TopdownL2 -- true",
    }
    script = "export XDG_CACHE_HOME=/tmp/cache; set -e\n" + "".join(
        f"{command}\nperf stat -x, -r {RUNS} -e task-clock -o /out/{number} {command}\n"
        for number, command in enumerate(commands.values()))
    with tempfile.TemporaryDirectory() as scratch:
        folder = event_tables.unpack_corpus(pathlib.Path(scratch)) / "x86/icelakex"
        out = vm.run(script, {f"tables/{path.name}": path for path in folder.iterdir()},
                     model="icelake", kernel="6.12")
    peer, *ours = (float(re.search(r"([\d.]+),msec", out.text(str(number)))[1])
                   for number in range(len(commands)))
    for source, ms in zip(list(commands)[1:], ours):
        bench.ratio(f"start with -M, from {source}: CPU", ms, peer, "ms", 1)
