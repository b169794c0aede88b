"""perf stat runs in the guests with seeded options, and pmtop must read the figures it printed.

The test knows each run's options and the tasks' names, so it reads perf's lines without guessing.
PMTOP_X86=all gives more machines and more runs, and PMU_VM_SEED other options.
"""

import collections
import itertools
import os
import random
import re
import shlex

import harness
import vm
from harness import count

THOROUGH = os.environ.get("PMTOP_X86") == "all"
MACHINES = [("zen3", "6.1"), ("alderlake", "6.12")] + THOROUGH * [("alderlake", "6.1"),
                                                                  ("icelake", "6.12")]
RUNS = 32 if THOROUGH else 8
NAMES = ["1,2;3", 'x"y\\z', "#7 cycles", "a-1 5 cs #", "1.5,CPU0,5,,cs"]
CORE_PMUS = "cpu_atom", "cpu_core"

# The options of perf, and the scope of the rows that they give.
TARGETS = [("", "all"), ("-a", "all"), ("-a -A", "cpu"), ("-a --per-core", "core"),
           ("--per-thread -p $tasks", "thread"), ("-a --per-socket", "socket"),
           ("-a --for-each-cgroup web,web/db", "cgroup"), ("-a -e cs,cs -G web,", "cgroup")]
FORMATS = ["", "-x,", "-j", "'-x;'"]
EVENTS = ["-e task-clock,cycles,instructions,stalled-cycles-frontend", "-d", "",
          "-e cycles:u,instructions:u,cpu-clock,duration_time", "--topdown"]
TIMING = ["", "-I 30", "-r 2", "-I 30 --summary"]

SETUP = f"""
cd /out
mkfifo /tmp/never
echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
mkdir -p /sys/fs/cgroup/web/db
group=web
for name in {shlex.join(NAMES)}; do
    sh -c 'printf %s "$0" >/proc/$$/comm; while :; do read -t 0.025 <>/tmp/never; done' "$name" &
    tasks=$tasks${{tasks:+,}}$!
    echo $! >/sys/fs/cgroup/$group/cgroup.procs
    await grep -qFx -e "$name" /proc/$!/comm
    group=web/db
done
"""

Run = collections.namedtuple("Run", "target scope format events timing")
Line = collections.namedtuple("Line", "time row event count percent")


def choose_runs(seed):
    """Deals out each list of options in turn, so that a few runs cover all of them."""
    chance = random.Random(seed)

    def deal(options):
        while True:
            yield from chance.sample(options, len(options))

    for (target, scope), form, events, timing in itertools.islice(
            zip(*map(deal, (TARGETS, FORMATS, EVENTS, TIMING))), RUNS):
        if scope == "cgroup":
            events = "" if "-G" in target else EVENTS[0]
        if scope == "thread" and ("-r" in timing or events == "--topdown"):
            events, timing = EVENTS[0], ""
        yield Run(target, scope, form, events, timing)


def command(run):
    return f"perf stat {run.format} {run.events} {run.timing} {run.target}"


def pattern_of(run):
    """Matches a line that has a count."""
    names = "|".join(map(re.escape, NAMES))
    place = {"cpu": r"\d+", "core": r"S\d+-D\d+-C\d+", "socket": r"S\d+",
             "thread": rf"(?:{names})-\d+"}.get(run.scope)
    figure = r"(?P<count>[\d.]+|<not \w+>)"
    if run.format == "-j":
        return (r'{(?:"interval" : (?P<time>[\d.]+), )?'
                + (rf'"{run.scope}" : "(?P<row>{place})", ' if place else "")
                + rf'(?:"aggregate-number" : \d+, )?"counter-value" : "{figure}", '
                r'"unit" : "(?P<unit>\w*)", "event" : "(?P<event>[^"]+)", '
                + r'"cgroup" : "(?P<row>[^"]*)", ' * (run.scope == "cgroup")
                + r'.*"pcnt-running" : (?P<percent>[\d.]+)')
    gap = run.format.strip("'")[2:] or " +"
    head = (rf" *(?:(?P<time>\d+\.\d{{9}}){gap}|summary{gap})?" + "CPU" * (run.scope == "cpu")
            + (f"(?P<row>{place}){gap}" if place else "")
            + rf"\d+{gap}" * (run.scope in ("core", "socket")) + figure)
    event = r"(?P<event>[a-zA-Z][\w./:@=-]*(?: \[\w+\])?)"
    if run.format:
        return (rf"{head}{gap}(?P<unit>\w*){gap}{event}{gap}"
                + rf"(?P<row>[\w/]*){gap}" * (run.scope == "cgroup")
                + rf"(?:[\d.]+%{gap})?\d+{gap}(?P<percent>[\d.]+)")
    return (rf"{head} (?P<unit>\w*) +(?!time |user|sys){event}"
            + r"(?: +(?P<row>web[\w/]*))?" * (run.scope == "cgroup")
            + r"(?:.*(?:\n.*stalled cycles per insn.*)?\((?P<percent>[\d.]+)%\))?")


def printed(run, text):
    for match in re.finditer("(?m)^" + pattern_of(run), text):
        found = collections.defaultdict(str, {k: v for k, v in match.groupdict().items() if v})
        if "-I" in run.timing and not found["time"]:
            continue
        scale = 1e6 if found["unit"] == "msec" else 1
        yield Line(float(found["time"] or 0), found["row"], found["event"],
                   None if "<" in found["count"] else round(float(found["count"]) * scale),
                   float(found["percent"] or 100))


def place_of(row):
    return {"all": "", "cpu": "{cpu}", "core": "S{socket}-D0-C{core}", "socket": "S{socket}",
            "thread": "{comm}-{tid}", "cgroup": "{cgroup}"}[row["scope"]].format(**row)


def grouped(lines, key):
    groups = collections.defaultdict(list)
    for line in lines:
        groups[key(line)].append(line)
    return groups


class AgainstPerf(harness.TestCase):
    model = kernel = None

    @classmethod
    def setUpClass(cls):
        cls.runs = list(choose_runs(f"{cls.model} {cls.kernel} {os.environ.get('PMU_VM_SEED')}"))
        cls.recorded = [Run(target, scope, "", "-e task-clock,cycles,instructions", timing)
                        for target, scope, timing in [("", "all", ""), ("-a", "all", "")]
                        + THOROUGH * [("-a -A", "cpu", "-I 30"), ("", "all", "-I 30")]]
        script = SETUP + "".join(f"{command(run)} sleep 0.07 2>{i}\n"
                                 for i, run in enumerate(cls.runs))
        for i, run in enumerate(cls.recorded):
            script += (command(run).replace("stat", f"stat record -o {i}.data")
                       + f" sleep 0.07 2>{i}.printed\n"
                       + f"perf stat report -i {i}.data 2>{i}.report\n" * (not run.timing))
        cls.out = vm.run(script, model=cls.model, kernel=cls.kernel, smp=2, timeout=1200)

    def read(self, name, run):
        path = self.scratch() / name
        path.write_bytes(self.out.files[name])
        option = {"all": [], "cpu": ["-A"]}.get(run.scope, [f"--per-{run.scope}"])
        recording = harness.record("-i", path, *option, *["-d", 0.01] * ("-I" in run.timing))
        self.assertLessEqual(set(recording.notes), {"means", "own_intervals"})
        return recording

    @staticmethod
    def rows(recording, run):
        kind = "row" if "-I" in run.timing else "total"
        return {(round(row["time"], 3) * (kind == "row"), place_of(row)): row
                for row in recording.select(kind)}

    def assertCounts(self, row, lines):
        for event, same in grouped(lines, lambda line: line.event).items():
            names = [event] + [f"{event}#{i + 1}" for i in range(1, len(same))]
            if len(same) == 2 and self.model == "alderlake" and "/" not in event:
                order = reversed if self.kernel == "6.1" else iter
                names = [f"{pmu}/{event}/" for pmu in order(CORE_PMUS)]
            for name, line in zip(names, same):
                value = row["events"].get(name, {})
                self.assertEqual(value.get("count"), line.count, line)
                if line.count is not None:
                    self.assertEqual(value["state"], "exact" if line.percent == 100 else "scaled",
                                     line)

    def assertCoreTypesAdded(self, row, lines, of_tasks):
        for event in "cycles", "instructions":
            parts = [line for line in lines if line.count is not None
                     and line.event in [f"{pmu}/{event}/" for pmu in CORE_PMUS]]
            if parts and of_tasks:
                # perf scaled each part to the whole time. -x cuts a share to whole percents.
                shares = sum(line.percent for line in parts)
                self.assertAlmostEqual(
                    count(row, event), sum(line.count * line.percent for line in parts) / shares,
                    delta=max(line.count for line in parts) * 2 / shares)
            elif parts:
                self.assertEqual(count(row, event), sum(line.count for line in parts))

    def assertReads(self, name, run):
        text = self.out.text(name)
        lines = list(printed(run, text))
        if run.events == "--topdown" and not lines:
            # perf 6.12 prints only metrics, and for AMD only that it cannot.
            self.assertRegex(text, "tma_|retiring|(?i:top ?down)")
            self.assertIn("no counts found",
                          harness.run("-b", "-i", "-", input=text, status=1).stderr)
            return
        self.assertTrue(lines)
        recording = self.read(name, run)
        rows = self.rows(recording, run)
        for (time, place), same in grouped(lines, lambda line: line[:2]).items():
            # A thread that did not run has no row.
            if run.scope == "thread" and not any(line.count for line in same):
                continue
            (row,) = [row for key, row in rows.items()
                      if key[1] == place and abs(key[0] - time) < 0.002]
            self.assertCounts(row, same)
            self.assertCoreTypesAdded(row, same, not run.target.startswith("-a"))

        # web holds web/db, and the whole machine holds both.
        whole = min(line.row for line in lines) if run.scope == "cgroup" else None
        first = [line.count or 0 for line in lines
                 if line.event == lines[0].event and whole in (None, line.row)]
        self.assertEqual(count(recording.total(), lines[0].event) or 0, sum(first))
        elapsed = re.search(r"([\d.]+) (\+- [\d.]+ )?seconds time elapsed", text)
        if lines[-1].time or elapsed:
            self.assertAlmostEqual(recording.total()["interval"],
                                   lines[-1].time or float(elapsed[1]), places=5)

    def test_what_it_prints(self):
        for i, run in enumerate(self.runs):
            with self.subTest(command(run)):
                if run.format == "-j" and not harness.built_with("JANSSON"):
                    self.skipTest("built without jansson")
                self.assertReads(str(i), run)

    def test_what_it_records(self):
        for i, run in enumerate(self.recorded):
            with self.subTest(command(run)):
                self.assertReads(f"{i}.printed", run)
                if not run.timing:
                    self.assertReads(f"{i}.report", run)
                text, data = (self.read(f"{i}.{kind}", run).totals(run.scope)
                              for kind in ("printed", "data"))
                for expected, row in zip(sorted(text, key=place_of), sorted(data, key=place_of)):
                    self.assertWithin(row["ipc"], expected["ipc"], 0.1)
                    self.assertWithin(row["interval"], expected["interval"], 0.1)
                    for event in "cycles", "instructions":
                        self.assertWithin(count(row, event), count(expected, event), 0.1)


def on_machines(tests):
    for model, kernel in MACHINES:
        name = f"{model}_{kernel.replace('.', '_')}"
        yield name, vm.needs_guest("x86")(type(name, (tests,), {"model": model, "kernel": kernel}))


globals().update(on_machines(AgainstPerf))
del AgainstPerf
