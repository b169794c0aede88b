"""The flight recorder: its cost beside atop's, seeking, and its memory over a long run."""

import contextlib
import ctypes
import pathlib
import re
import tempfile
import time

import bench
import blocks
import harness
import sim

SECONDS = 30
MINUTE_NS = 60 * 10 ** 9


def require_zstd():
    if not harness.built_with("ZSTD"):
        raise bench.Skip("built without libzstd")


def bench_against_atop():
    require_zstd()
    bench.require("atop", root=True)
    active = harness.workload("spin"), 10 ** 6, "plain:1", "idle:400"
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as processes:
        for command in [active] * 200 + [("sleep", 1000)] * 2000:
            processes.enter_context(bench.background(*command))
        ours = bench.measure([bench.PMTOP, "--record", f"{folder}/ours", "-n", SECONDS])
        # Or atop would switch the kernel's process accounting on.
        peer = bench.measure(["atop", "-w", f"{folder}/atop", 1, SECONDS], env={"ATOPACCT": ""})
        bench.ratio("recording 2,200 processes, against atop: CPU", ours.cpu_ms, peer.cpu_ms, "ms",
                    0.5)
        bench.ratio("the same: memory", ours.memory_mb, peer.memory_mb, "MB")
        size = sum(path.stat().st_size for path in pathlib.Path(folder, "ours").iterdir())
        bench.ratio("the same: bytes", size / 1e3,
                    pathlib.Path(folder, "atop").stat().st_size / 1e3, "kB", 0.25)


def _moved(content, around_ns, by_ns):
    """The content with its times since the epoch, which take nine bytes each, made later."""
    def move(match):
        number = sum((byte & 127) << 7 * at for at, byte in enumerate(match[0]))
        if abs(number - around_ns) > 2 * MINUTE_NS:
            return match[0]
        return bytes((number + by_ns) >> 7 * at & 127 | (128 if at < 8 else 0) for at in range(9))

    return re.sub(rb"[\x80-\xff]{8}[\x01-\x7f]", move, content)


def lengthen(segment, directory, minutes):
    """Repeats a recorded minute, as if it had gone on for longer."""
    zstd, room = ctypes.CDLL("libzstd.so.1"), ctypes.create_string_buffer(1 << 20)
    originals = [(block, blocks.content(segment, block)) for block in blocks.parse(segment)]
    directory.mkdir()
    for minute in range(minutes):
        by_ns = minute * MINUTE_NS
        if minute % 10 == 0:
            stamp = time.gmtime((originals[0][0].from_ns + by_ns) // 10 ** 9 + 1)
            path = directory / time.strftime(f"{minute + 1:08}-%Y%m%dT%H%M%SZ.pmrec", stamp)
        with path.open("ab") as out:
            for block, content in originals:
                content = _moved(content, block.to_ns, by_ns)
                size = zstd.ZSTD_compress(room, ctypes.c_size_t(len(room)), content,
                                          ctypes.c_size_t(len(content)), 1)
                out.write(blocks.pack(room[:size], size=len(content), collector=block.collector,
                                      span=(block.from_ns + by_ns, block.to_ns + by_ns)))


def bench_seeking():
    require_zstd()
    with tempfile.TemporaryDirectory() as folder:
        minute, hour, day = (pathlib.Path(folder, name) for name in ("minute", "hour", "day"))
        sim.busy().run("--record", minute, "-n", 60)
        segment = next(minute.glob("*.pmrec")).read_bytes()
        lengthen(segment, hour, 60)
        lengthen(segment, day, 24 * 60)
        part = "-b", "-P", "--from", "-35m", "--to", "-34m"
        assert harness.record("-i", day, *part).total()["interval"] == 60
        short, long = bench.medians([bench.PMTOP, "-i", hour, *part],
                                    [bench.PMTOP, "-i", day, *part], runs=15)
    bench.ratio("a minute of a day, against an hour's: CPU", long.cpu_ms, short.cpu_ms, "ms", 1.5)
    bench.ratio("the same: memory", long.memory_mb, short.memory_mb, "MB", 1.5)


def bench_memory_beside_compilers():
    """An hour's intervals and samples, twenty times as fast."""
    require_zstd()
    with tempfile.TemporaryDirectory() as folder, bench.compilers(), \
            bench.background(bench.PMTOP, "--record", folder, "-d", 0.05, "-F", 380) as recorder:
        early, late = bench.peak_heaps_mb(recorder.pid, 15, 180)
    bench.ratio("recorder's heap after an hour, against five minutes", late, early, "MB", 1.2)
