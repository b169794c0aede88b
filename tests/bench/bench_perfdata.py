"""Reading perf.data, against perf report."""

import pathlib
import struct
import sys
import tempfile

import bench
import harness

sys.path.append(str(harness.SOURCE / "tests/perfdata"))

import forge  # noqa: E402

SAMPLES = 500_000
SAMPLE, FINISHED_ROUND = 9, 68
TIME_AT = 24  # after the header, the address and the thread
WORK = r"""
import json, re, time
while time.process_time() < 3:
    re.sub(r"\d+", "x", json.dumps(json.loads(json.dumps({str(n): [n] for n in range(999)}))))
"""


def records_in(data):
    at = 0
    while at < len(data):
        kind, _, size = struct.unpack_from("IHH", data, at)
        yield kind, bytearray(data[at:at + size])
        at += size


def lengthen(short, path, wanted):
    """Repeats a recording's samples, each time later, as if it had gone on for longer."""
    offset, size = struct.unpack_from("QQ", short, 40)
    records = list(records_in(short[offset:offset + size]))
    samples = [(struct.unpack_from("Q", record, TIME_AT)[0], record)
               for kind, record in records if kind == SAMPLE]
    span = max(samples)[0] - min(samples)[0] + 1
    round_end = struct.pack("IHH", FINISHED_ROUND, 0, 8)
    with path.open("wb") as out:
        out.write(short[:offset] + b"".join(record for kind, record in records if kind != SAMPLE))
        for turn in range(0, wanted, len(samples)):
            for time, record in samples[:wanted - turn]:
                struct.pack_into("Q", record, TIME_AT, time + span * (turn // len(samples)))
                out.write(record)
            out.write(round_end)
        growth = out.tell() - offset - size

        features = bytearray(short[offset + size:])
        for at in range(0, 16 * bin(int.from_bytes(short[72:104], "little")).count("1"), 16):
            struct.pack_into("Q", features, at, struct.unpack_from("Q", features, at)[0] + growth)
        out.write(features)
        out.seek(48)
        out.write(struct.pack("Q", size + growth))


def bench_reading():
    bench.require("perf", "python3")
    with tempfile.TemporaryDirectory() as folder:
        short, large, huge = (pathlib.Path(folder, name) for name in ("short", "large", "huge"))
        harness.run("record", "-q", "-N", "-e", "cpu-clock", "-F", 10000, "-o", short,
                    "python3", "-c", WORK, program="perf")
        lengthen(short.read_bytes(), large, SAMPLES)
        lengthen(short.read_bytes(), huge, 10 * SAMPLES)
        ours, tenfold, peer, floor = bench.medians([bench.PMTOP, "-b", "-S", "-i", large],
                                                   [bench.PMTOP, "-b", "-S", "-i", huge],
                                                   ["perf", "report", "--stdio", "-i", large],
                                                   ["cat", "/proc/kallsyms"])
    bench.ratio("500,000 samples, to perf report: CPU", ours.cpu_ms, peer.cpu_ms, "ms", 0.12)
    bench.ratio("reading /proc/kallsyms alone, to the same", floor.cpu_ms, peer.cpu_ms, "ms")
    bench.ratio("500,000 samples, to perf report: memory", ours.memory_mb, peer.memory_mb, "MB")
    bench.ratio("5,000,000 samples, to 500,000: CPU", tenfold.cpu_ms, ours.cpu_ms, "ms", 10)
    bench.ratio("5,000,000 samples, to 500,000: memory", tenfold.memory_mb, ours.memory_mb, "MB",
                1.25)


def mappings(f, count):
    """From the top down, as the kernel places them."""
    for n in range(count):
        start = (count - n) << 12
        yield from (f.mmap(10, start, 4096, f"/absent/{n % 100}", 1 + 2 * n),
                    f.sample(1, 2 + 2 * n, 1, ip=start))


def forks(f, count):
    """Of a process with 1,000 mappings. Each child maps one more, and ends."""
    yield from mappings(f, 1000)
    for pid in range(100, 100 + count):
        time = 10 * pid + 3000
        yield from (f.fork(10, pid, time), f.mmap(pid, 0, 4096, "/absent/own", time + 1),
                    f.sample(1, time + 2, 1, pid=pid), f.exit(pid, time + 3), f.round())


def threads(f, count):
    for tid in range(100, 100 + count):
        yield from (f.fork(10, 10, 10 * tid, tid=tid), f.sample(1, 10 * tid + 1, 1, tid=tid))


def stacks(f, count):
    """Each is another path of 18 calls through two functions."""
    yield f.mmap(10, 0x1000, 4096, "/absent/left", 1) + f.mmap(10, 0x2000, 4096, "/absent/right", 1)
    for n in range(count):
        chain = [0x1010 + (n >> bit & 1) * 0x1000 for bit in range(18)]
        yield f.sample(1, 2 + n, 1, ip=chain[0], chain=[2 ** 64 - 512, *chain])


def intervals(f, count):
    """Of a second each, with one sample."""
    return (f.sample(1, (1 + n) * 10 ** 9, 1) + f.round() for n in range(count))


def bench_growth():
    f = forge.Forge(forge.Event("cycles", [1], fields=forge.USUAL | forge.CALLCHAIN))
    with tempfile.TemporaryDirectory() as folder:
        for records, rows in ((mappings, "--per-dso"), (forks, "--per-dso"), (threads, "-H"),
                              (stacks, "--folded"), (intervals, "-d1")):
            paths = [pathlib.Path(folder, str(count)) for count in (20_000, 200_000)]
            for path in paths:
                path.write_bytes(f.file(list(records(f, int(path.name)))))
            usual, tenfold = bench.medians(*([bench.PMTOP, "-b", rows, "-i", path]
                                             for path in paths))
            name = f"200,000 {records.__name__}, to 20,000"
            bench.ratio(f"{name}: CPU", tenfold.cpu_ms, usual.cpu_ms, "ms", 15)
            bench.ratio(f"{name}: memory", tenfold.memory_mb, usual.memory_mb, "MB", 10)
