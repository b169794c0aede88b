"""Reading perf.data, against perf report."""

import pathlib
import struct
import tempfile

import bench
import harness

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
        ours, tenfold, peer = bench.medians([bench.PMTOP, "-b", "-S", "-i", large],
                                            [bench.PMTOP, "-b", "-S", "-i", huge],
                                            ["perf", "report", "--stdio", "-i", large])
    bench.ratio("500,000 samples, to perf report: CPU", ours.cpu_ms, peer.cpu_ms, "ms", 1 / 3)
    bench.ratio("500,000 samples, to perf report: memory", ours.memory_mb, peer.memory_mb, "MB")
    bench.ratio("5,000,000 samples, to 500,000: CPU", tenfold.cpu_ms, ours.cpu_ms, "ms", 10)
    bench.ratio("5,000,000 samples, to 500,000: memory", tenfold.memory_mb, ours.memory_mb, "MB",
                1.25)
