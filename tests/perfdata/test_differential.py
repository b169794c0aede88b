"""perf record with seeded combinations of its options, read by perf script and by pmtop.

PMTOP_X86=all tries more of them on more machines, and PMU_VM_SEED picks others.
"""

import collections
import os
import random
import re

import harness
import vm

THOROUGH = os.environ.get("PMTOP_X86") == "all"
COMBINATIONS = 16 if THOROUGH else 4
MACHINES = (("skylake", "6.1"), ("alderlake", "6.12"), ("skylake", "6.12"), ("alderlake", "6.1"))
EVENTS = ("cycles:u", "cycles", "cycles:u,instructions:u", "{cycles:u,instructions:u}",
          "{cycles:u,instructions:u}:S", "cpu-clock", "cpu-clock,page-faults")
OPTIONS = "-s", "-z", "-a", "-g", "--no-period", "--threads", "--sample-cpu", "-d", "pipe"
# perf refuses each of these pairs.
CLASHES = {"--threads", "pipe"}, {"-s", "{cycles:u,instructions:u}:S"}
NAMES = "a b", "x,y;z", "12:34", "(q) [0]"

PRELUDE = "cd /tmp\n" + "".join(f"cp /job/spin '{name}'\n" for name in NAMES) + """
cat >work <<'END'
taskset 1 './a b' 1 fast:8 & taskset 2 './x,y;z' 1 slow:8; wait
taskset 2 ./12:34 1 fast:5; taskset 1 './(q) [0]' 1 slow:5
END
"""
RUN = """
rm -rf data; perf record -q -N {options} sh work {redirect} 2>/out/{n}.log || continue
perf script -i data -G -F comm,tid,period,event,ip,sym >/out/{n}.perf 2>>/out/{n}.log
pmtop -j -o /out/{n}.pmtop -i data -H --per-comm -S 2>>/out/{n}.log
"""
TABLES = ("comm", "comm", 0), ("thread", "tid", 1), ("symbol", "symbol", 4)
LINE = re.compile(r" *(.*?) +(-?\d+) +(\d+) +(\S+): +[0-9a-f]+ (.*)")


def combinations(seed):
    generator = random.Random(seed)
    while True:
        chosen = [generator.choice(EVENTS), *(o for o in OPTIONS if generator.random() < 0.3)]
        # Children do not inherit a group that is read.
        if ":S" in chosen[0] and "-a" not in chosen:
            chosen.append("-a")
        if not any(clash <= set(chosen) for clash in CLASHES):
            yield chosen + [generator.choice(("-F 2000", "-c 1000003"))]


def script_for(number, chosen):
    events, *options = chosen
    piped = "pipe" in options
    options = [f"-e '{events}'", *(option for option in options if option != "pipe"),
               "-o", "-" if piped else "data"]
    run = RUN.format(n=number, options=" ".join(options), redirect=">data" * piped)
    return f"for once in 1; do{run}done\n"


def plain(event):
    """The name without its core type and modifiers."""
    return re.sub(r"^cpu_(core|atom)/|[:/].*", "", event)


def parse_script(script):
    """A thread runs on after its EXIT. perf 6.12 then calls it :TID, and pmtop keeps its name."""
    names = {}
    for line in filter(str.strip, script.splitlines()):
        comm, tid, *rest = LINE.fullmatch(line).groups()
        if comm != f":{tid}":
            names[tid] = comm
        yield names.get(tid, comm), tid, *rest


class Differential:
    def test_pmtop_reads_what_perf_reports(self):
        seed = f"{type(self).__name__} {os.environ.get('PMU_VM_SEED', 0)}"
        tried = dict(zip(range(COMBINATIONS), combinations(seed)))
        out = vm.run(PRELUDE + "".join(script_for(*item) for item in tried.items()), smp=2,
                     model=self.model, kernel=self.kernel, timeout=3600)
        # perf refuses some, above all 6.1 on a hybrid.
        recorded = [number for number in tried if f"{number}.perf" in out.files]
        self.assertGreaterEqual(len(recorded), len(tried) / 3, out.text("0.log"))
        for number in recorded:
            with self.subTest(tried[number]):
                self.compare(tried[number], out.text(f"{number}.perf"),
                             out.recording(f"{number}.pmtop"))

    def compare(self, chosen, script, ours):
        samples = list(parse_script(script))
        self.assertLessEqual(set(NAMES), {sample[0] for sample in samples})
        # There perf takes the frequency for a period.
        has_periods = not {"--no-period", "-F 2000"} <= set(chosen) or ":S" in chosen[0]
        for scope, key, column in TABLES:
            theirs, mine = collections.Counter(), collections.Counter()
            # With -s, pmtop has a thread's exact count in place of its periods.
            weighs = has_periods and not (scope == "thread" and "-s" in chosen)
            for sample in samples:
                theirs[sample[column], plain(sample[3])] += int(sample[2]) if weighs else 1
            for row in ours.totals(scope):
                for name, event in row["events"].items():
                    mine[str(row[key]), plain(name)] += event["count" if weighs else "samples"] or 0
            self.assertEqual(self.comparable(scope, +mine), self.comparable(scope, +theirs))

    @staticmethod
    def comparable(scope, sums):
        """Each has its own text for what has no name, and its own choice among aliases."""
        if scope == "symbol":
            return {key: weight for key, weight in sums.items() if key[0] in ("fast", "slow")}
        return {key: weight for key, weight in sums.items()
                if not re.fullmatch(r":?-1|None", key[0])}


for model, kernel in MACHINES if THOROUGH else MACHINES[:2]:
    name = f"{model}_{kernel.replace('.', '_')}"
    globals()[name] = vm.needs_guest("x86")(type(
        name, (Differential, harness.TestCase), {"model": model, "kernel": kernel}))
