"""What counting costs: on this kernel in CPU time, and on the emulated PMU in instructions."""

import math

import bench
import harness
import sim
import vm

SOFTWARE = "task-clock,context-switches,cpu-migrations,page-faults"
PINGPONG_ROUNDS = 10000


def require_bpf():
    if not harness.built_with("BPF"):
        raise bench.Skip("built without libbpf")


def n_log_n(small, large):
    return large * math.log(large) / (small * math.log(small))


def report_growth(name, small, large, usages):
    """The peer is pmtop itself at the smaller size."""
    allowed = n_log_n(small, large)
    title = f"{large:,} {name} against {small:,}"
    bench.ratio(f"{title}: CPU", usages[1].cpu_ms, usages[0].cpu_ms, "ms", allowed)
    bench.ratio(f"{title}: memory", usages[1].memory_mb, usages[0].memory_mb, "MB", allowed)


def guest_instructions(script):
    """Runs a script in which `count NAME ARGS...` is perf stat, and returns the counts by name."""
    out = vm.run('count() { name=$1; shift; perf stat -x, -o /out/$name -e instructions "$@" '
                 '>/dev/null || exit; }\n' + script, timeout=900)
    return {name: harness.perf_stat_count(out.text(name)) for name in out.files}


def bench_cpu_rows():
    bench.require("perf", root=True)
    ours, peer, floor = bench.medians(
        [bench.PMTOP, "-b", "-A", "-d", 0.1, "-n", 50, "-e", SOFTWARE],
        ["perf", "stat", "-a", "-A", "-I", 100, "--interval-count", 50, "-e", SOFTWARE],
        [bench.FLOOR, 50, 4, "/proc/stat"])
    bench.ratio("CPU rows against perf stat: CPU", ours.cpu_ms, peer.cpu_ms, "ms", 0.25)
    bench.ratio("the same wakeups and reads alone", floor.cpu_ms, peer.cpu_ms, "ms")
    bench.ratio("CPU rows against perf stat: memory", ours.memory_mb, peer.memory_mb, "MB", 0.5)


def bench_sleeping_threads():
    require_bpf()
    bench.require("top", root=True)
    with bench.sleepers(10000):
        rows = bench.PMTOP, "-b", "-H", "-d", 0.5
        ours, plain, start, peer = bench.medians(
            [*rows, "-n", 10], [*rows, "-n", 10, "-e", SOFTWARE], [*rows, "-n", 1, "-e", SOFTWARE],
            ["top", "-H", "-b", "-d", 0.5, "-n", 10])
    bench.ratio("10,000 sleeping threads against top: CPU", ours.cpu_ms, peer.cpu_ms, "ms", 0.007)
    bench.ratio("the same without waiting, memory and I/O", plain.cpu_ms, peer.cpu_ms, "ms")
    bench.ratio("its start and first interval alone", start.cpu_ms, peer.cpu_ms, "ms")


def bench_guest_refresh():
    """The difference between a long run and a short one leaves out the start."""
    require_bpf()
    counts = guest_instructions("""
        ulimit -n 20000
        mkfifo /tmp/ready
        sleepers 1000 >/tmp/ready &
        read line </tmp/ready
        for n in 2 6; do
            count pmtop$n pmtop -b -H -d 1 -n $n
            count tiptop$n tiptop -b -H -d 1 -n $n
        done
    """)
    ours, peer = ((counts[f"{name}6"] - counts[f"{name}2"]) / 4e3 for name in ("pmtop", "tiptop"))
    bench.ratio("A refresh with 1,000 sleeping threads against tiptop", ours, peer, "k insn", 0.02)


def bench_guest_switch():
    require_bpf()
    counts = guest_instructions(f"""
        count alone -a pingpong {PINGPONG_ROUNDS}
        watched() {{
            name=$1; shift
            pmtop -b -P -d 1000 "$@" >/dev/null &
            sleep 2
            count $name -a pingpong {PINGPONG_ROUNDS}
            kill $! && wait
        }}
        watched none -e task-clock
        watched one -e cycles
        watched ipc -e cycles,instructions
        watched default
    """)
    for name, title, target in (("none", "no counter", None), ("one", "cycles", None),
                                ("ipc", "cycles and instructions", 900),
                                ("default", "the default set", 2000)):
        added = (counts[name] - counts["alone"]) / (2 * PINGPONG_ROUNDS)
        bench.limit(f"Added to a switch, {title}", added, "insn", target)


def bench_running_tasks():
    require_bpf()
    bench.require(root=True)
    usages = []
    for threads in 200, 2000:
        with bench.sleepers(threads, period_ms=400):
            usages += bench.medians([bench.PMTOP, "-b", "-H", "-d", 0.5, "-n", 6], runs=1)
    report_growth("running threads", 200, 2000, usages)


def bench_guest_cgroups():
    """Each has one task, which wakes in every interval."""
    require_bpf()
    counts = guest_instructions("""
        for number in $(seq 1000); do
            within pods/$number sleepers 1 900 >/dev/null &
            case $number in 100 | 1000)
                sleep 3
                count $number pmtop -b --per-cgroup -d 1 -n 10
            esac
        done
    """)
    bench.ratio("1,000 cgroups against 100", counts["1000"] / 1e6, counts["100"] / 1e6, "M insn",
                n_log_n(100, 1000))


def bench_simulated_cpus():
    machines = [sim.busy("zen4", cpus=cpus) for cpus in (64, 512)]
    commands = [[*machine.command(sim.INSTANT), "-b", "-A", "-n", 200] for machine in machines]
    report_growth("simulated CPUs", 64, 512, bench.medians(*commands))
