"""The inputs that each fuzz target starts from: the other tests' fixtures, and what it found."""

import json
import pathlib
import struct
import subprocess
import sys
import tempfile

TESTS = pathlib.Path(__file__).resolve().parents[1]
sys.path += [str(TESTS / name) for name in ("lib", "file", "perfdata", "symbol")]
SIZE_MAX = 16 << 10

TEXTS = {
    "events": [
        "cycles,instructions:u,{cache-references,cache-misses}:k",
        "L1-dcache-load-misses:upp,dTLB-loads,r412e:G,task-clock",
        "software/config=2,name=faults,period=10/u,msr/tsc/,cpu/event=0x3c,umask=1,edge/",
        "sched:sched_switch,{page-faults,cs}:S,INST_RETIRED.ANY",
    ],
    "formula": [
        "100 * [cycles] / max(1, [a])",
        "min(-[a] + 1.5e300, ([cycles] - 2) / seconds) * clock_ns",
        "$1 = [a] % 3; d_ratio($1, [cycles]) if $1 >= 0 and [a] < 2 ^ 1 else #smt_on | f(x\\-y)",
    ],
    "settings": [
        "view = tasks\nrows = cgroup\nsort = ipc # why\nreverse = yes\ndelay = 0,5\ntheme=mono\n",
        "\ufeffset memory = cycles, page-faults\r\nevents = 'memory'\r\nmouse = off\r\n",
        "column mpki2 = cpu/event=1/ / instructions * 1000\nidle = 1\ncommand_lines = no",
    ],
    "proc": [
        "42 (a) b) S 1 42 42 0 -1 4194304 90 0 0 0 7 3 1 2 20 0 2 0 1234 5000 100 0 0 0 0\n",
        "Name:\tloop\nTgid:\t42\nUid:\t0\t1000\t0\t0\nGid:\t0\t1000\t0\t0\nNSpid:\t42\t1\n",
        "1234567 89 10\n",
        "loop\0--rounds\0005\0",
        "4:perf_event:/docker/" + "3f" * 32 + "\n0::/system.slice/a\\x2db.service\n",
        "0::/kubepods.slice/cri-containerd-" + "3f" * 32 + ".scope (deleted)\n",
        "cgroup2 /sys/fs/c\\040group cgroup2 rw 0 0\ncgroup /c cgroup rw,perf_event 0 0\n",
        "cpu  10 0 5 90 1 0 0 0 0 0\ncpu0 10 0 5 90 1 0 0 0 0 0\ncpu2 1 2 3 4 5 6 7 8\nctxt 5\n",
        "55d0-55e0 r-xp 00002000 fe:01 1234   /usr/bin/loop (deleted)\n1-2 rwxp 0 00:00 0\n",
        "ext4 999424 1 - Live 0xffffffffc0400000 (E)\n",
        "ffff1000 T _text\nffff2000 T _etext\nffffc000 t ext4_open\t[ext4]\nffffd000 d data\n",
        "0-3,8,10-11\n",
        "vendor_id\t: AuthenticAMD\ncpu family\t: 25\nmodel\t\t: 17\nflags\t: fpu hypervisor\n"
        "model name\t: Some(R) Chip(TM) CPU @ 2.00GHz\n",
    ],
    "jit": [
        "1000 20 LazyCompile:*spin loop.js:3\n0x1010 0x8 Ljava/lang/String;::hashCode\r\n",
        "7f0000001000 40 old\n7f0000001000 10 new\nffffffffffffffff ffff wraps\n2000 8 unfinished",
    ],
}


def _read(*patterns):
    paths = sorted(path for pattern in patterns for path in TESTS.glob(pattern) if path.is_file())
    return [path.read_bytes()[:SIZE_MAX] for path in paths]


# These import late: the tests need a configured build, which tests/fuzz/run makes first.
def _perfdata():
    import forge
    from test_format import story, two_events

    for order in "<>":
        samples = two_events(order=order)
        counts = forge.Forge(forge.Event("cycles", [1], reads=forge.TIMES | forge.FORMAT_ID),
                             order=order)
        for writer, records in (
                (samples, story(samples)),
                (samples, samples.compressed(story(samples), second_kind=order == "<")),
                (counts, [counts.comm(7, "loop"), counts.read(1, 5, 7, 7, 900, 100, 50)]),
                (counts, [counts.stat(1, 0, 900, 100, 50), counts.stat_round(100, final=True)])):
            yield from (writer.file(records), writer.pipe(records))


def _perfstat():
    from test_stat import CSV, JSON, TEXT

    return [TEXT.encode(), CSV.encode(), JSON.encode(), *_read("file/fixtures/*")]


def _replay():
    import harness

    for content in [next(_perfdata()), *_perfstat()]:
        for rows in (["-A", "-H", "-S"], ["-A", "-d", 1], []):
            done = harness.run("-j", "-i", "-", *rows, input=content, encoding=None, status=None)
            if done.returncode == 0:
                yield done.stdout[:SIZE_MAX]
                break


def _recorder():
    import blocks

    for segment in _read("file/recorder-1/*.pmrec"):
        yield segment
        yield from (blocks.content(segment, block) for block in blocks.parse(segment))


def _tables():
    from event_tables import EVENTS, METRICS, UNCORE, event, metric, share

    # Software events resolve on any machine.
    own = [event("F", "0x0", ConfigCode="2", Unit="software", Filter="config1=1"),
           {"ArchStdEvent": "CPU_CYCLES"},
           share("a", r"F / task\-clock if has_event(F) else software@config\=3@", "G", "a > b"),
           metric("b", "a * #num_cores + source_count(cs:u) / duration_time", "G;a_group"),
           metric("b", "TSC if strcmp_cpuid_str(0x410fd493) else #slots", Unit="cpu_atom")]
    listed = [{"Unit": "uncore_imc_0", "EventName": "rd", "EventType": "Kernel PMU event",
               "Encoding": "uncore_imc_0/event=0x4,period=0x100,(null)=1/"},
              metric("twice", "2 * cpu_core@rd@", "A"), metric("twice", "2 * cpu_core@rd@", "B")]
    return [json.dumps(entries).encode()
            for entries in (EVENTS[:6] + UNCORE + METRICS[:8], METRICS[8:13], own, listed)]


def _library(options):
    with tempfile.NamedTemporaryFile() as library:
        subprocess.run(["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-Wl,-z,noseparate-code",
                        "-Wl,-z,max-page-size=4096", *options.split(), "-o", library.name,
                        TESTS / "workloads/pages.c"], check=True)
        return pathlib.Path(library.name).read_bytes()


def _elf():
    yield from map(_library, ("-g", "-s -Wl,-z,now", "-gdwarf-4 -gz -Wl,--build-id=none"))
    # A finding, made afresh as it holds paths: the last header's name lacks its NUL.
    yield _library("-gdwarf-5").replace(b".h\0", b".hh")


def _dwarf():
    yield from map(_library, ("-O2 -g -D_FORTIFY_SOURCE=2", "-O2 -s", "-O2 -gdwarf-4 -gz",
                              "-O2 -g -fno-asynchronous-unwind-tables"))


def _gopclntab():
    import go_tables

    with tempfile.NamedTemporaryFile() as file:
        path = pathlib.Path(file.name)
        for layout in go_tables.MAGICS:
            yield go_tables.library(path, go_tables.table(layout)).read_bytes()
        yield go_tables.library(path, go_tables.table("1.20"), ".data.rel.ro").read_bytes()


def _jitdump():
    for order in "<>":
        def record(kind, time, *fields, tail=b""):
            size = 16 + 8 * len(fields) + len(tail)
            return struct.pack(f"{order}2I{len(fields) + 1}Q", kind, size, time, *fields) + tail

        yield b"".join([
            struct.pack(f"{order}6I2Q", 0x4a695444, 1, 40, 62, 0, 7, 0, 0),
            record(0, 1, 0, 0x10, 0x10, 32, 1, tail=b"JS:*spin\0" + bytes(32)),
            record(2, 1, 0x10, 0),
            record(1, 2, 0, 0x80, 0x10, 0x80, 32, 1),
            record(0, 3, 0, 0x20, 0x20, 16, 2, tail=b"_ZN1a1bEv\0" + bytes(16)),
            record(3, 3)])


MAKERS = {"perfdata": _perfdata, "perfstat": _perfstat, "replay": _replay, "elf": _elf,
          "dwarf": _dwarf, "gopclntab": _gopclntab, "jitdump": _jitdump, "recorder": _recorder,
          "tables": _tables}
TARGETS = [*MAKERS, *TEXTS]


def seeds(target):
    return list(MAKERS[target]() if target in MAKERS else map(str.encode, TEXTS[target]))


def findings(target):
    return _read(f"fuzz/findings/{target}-*")


def write(inputs, directory):
    """One file for each input; returns their paths."""
    directory.mkdir(parents=True, exist_ok=True)
    paths = [directory / f"seed-{number}" for number in range(len(inputs))]
    for path, content in zip(paths, inputs):
        path.write_bytes(content)
    return paths
