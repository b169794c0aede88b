"""Whole stacks of code without frame pointers, against known answers and against perf."""

import collections
import itertools
import os
import random
import re
import shutil
import subprocess

import harness
import profiles
import vm
from profiles import can_unwind, folded

SOURCE = harness.SOURCE / "tests/sample/frames.c"
CLOCK = "-e", "cpu-clock:u"
TABLELESS = harness.SOURCE / "tests/sample/tableless.c"
NO_TABLES = ("-O0", "-g0", "-fno-omit-frame-pointer", "-fno-asynchronous-unwind-tables",
             "-fno-unwind-tables")
HOST_WORK = 10, 1_000_000
START = r"_start;[^;]+;(?:[^;]+;)?main;"
LOOP = "leaf;inlined_loop"
# The C library's own frames have names only where its debug files are installed.
ANSWERS = {f"(?:recurse;){{20}}{LOOP}": 30, f"sort;(?:[^;]+;)+compare;{LOOP}": 25,
           f"interrupted;(?:[^;]+;)+handler;{LOOP}": 20, "outer;inlined_loop": 15,
           f"roomy;{LOOP}": 10}


def build(path, *flags, sources=(SOURCE,), **options):
    return profiles.build(path, *sources, *flags, **options)


def share(stacks, pattern):
    """The percentage of the weight whose stacks, after the task's name, match."""
    return 100 * sum(weight for stack, weight in stacks.items()
                     if re.fullmatch(pattern, ";".join(stack[1:]))) / sum(stacks.values())


class Case(harness.TestCase):
    def stacks(self, *args, **options):
        path = self.scratch() / "stacks"
        self.errors = harness.run("--folded", "-o", path, *args, **options).stderr
        return folded(path.read_text())

    def assertTableless(self, stacks):
        """Each function has samples, and none has a caller left out."""
        found = [share(stacks, START + "middle;" + name) for name in ("leaf", "frameless")]
        self.assertGreater(min(found), 5, stacks)
        self.assertGreater(sum(found), 90, stacks)
        self.assertEqual(share(stacks, ".*main;(leaf|frameless)"), 0)

    def assertAnswers(self, stacks, points):
        found = {pattern: share(stacks, START + pattern) for pattern in ANSWERS}
        self.assertGreater(sum(found.values()), 98, stacks)
        for pattern, expected in ANSWERS.items():
            self.assertAlmostEqual(found[pattern], expected, delta=points, msg=pattern)


@can_unwind
@harness.needs_own_events
@harness.needs_program("gcc")
class Host(Case):
    def sample(self, program, *options):
        return self.stacks(*CLOCK, *options, "--", program, *HOST_WORK)

    def test_gcc(self):
        self.assertAnswers(self.sample(build(self.scratch() / "frames")), 5)

    @harness.needs_program("clang")
    def test_clang(self):
        self.assertAnswers(self.sample(build(self.scratch() / "frames", compiler=["clang"])), 5)

    def test_a_static_program_has_no_index_of_its_table(self):
        self.assertAnswers(self.sample(build(self.scratch() / "frames", "-static")), 5)

    def test_debug_frame_in_a_separate_file(self):
        program = build(self.scratch() / "frames", "-fno-asynchronous-unwind-tables",
                        "-fno-unwind-tables")
        harness.run("--only-keep-debug", program, f"{program}.debug", program="objcopy")
        harness.run("--strip-debug", f"--add-gnu-debuglink={program}.debug", program,
                    program="objcopy")
        self.assertAnswers(self.sample(program), 5)

    def test_frame_pointers_without_a_table(self):
        program = build(self.scratch() / "tableless", *NO_TABLES, sources=[TABLELESS])
        self.assertTableless(self.stacks(*CLOCK, "--", program, 20_000_000))

    def test_a_stack_deeper_than_the_copy_is_truncated(self):
        stacks = self.sample(build(self.scratch() / "frames", "-DLOCAL_BYTES=100000"))
        self.assertAlmostEqual(share(stacks, r"\[truncated\];roomy;" + LOOP), 10, delta=5)
        self.assertEqual(share(stacks, ".*main;roomy.*"), 0)

    def test_frame_pointers_lead_on_beyond_the_copy(self):
        program = build(self.scratch() / "frames", "-DLOCAL_BYTES=100000",
                        "-fno-omit-frame-pointer")
        self.assertAlmostEqual(share(self.sample(program), ".*;main;roomy;" + LOOP), 10, delta=5)

    def test_frame_pointers_alone_make_up_no_caller(self):
        stacks = self.sample(build(self.scratch() / "frames"), "--call-graph=fp")
        self.assertEqual(share(stacks, r".*\[unknown\].*"), 0)
        self.assertGreater(share(stacks, ".*inlined_loop"), 98)

    def test_total_counts_a_recursion_once(self):
        run = harness.record("-S", "--call-graph", *CLOCK, "--", build(self.scratch() / "frames"),
                             *HOST_WORK)
        expected = {"main": (100, 0), "recurse": (30, 0), "leaf": (85, 85), "outer": (15, 15),
                    "inlined_loop": (100, 0)}
        for symbol, (total, own) in expected.items():
            row = run.total("symbol", symbol=symbol)
            self.assertAlmostEqual(row["total_pct"], total, delta=5, msg=symbol)
            self.assertAlmostEqual(row["share_pct"], own, delta=5, msg=symbol)
            self.assertEqual(bool(row["inlined"]), symbol == "inlined_loop")

    def test_two_static_functions_of_one_name_are_two_rows(self):
        directory = self.scratch()
        body = ("__attribute__((noinline)) static void work(void) {{ for (volatile long i = 0;"
                " i < {}; i++); }}\n")
        (directory / "a.c").write_text(body.format(30_000_000) + "void a(void) { work(); }")
        (directory / "b.c").write_text(body.format(90_000_000)
                                       + "void a(void); int main(void) { a(); work(); }")
        program = build(directory / "two", sources=list(directory.glob("*.c")))
        listed = re.findall(r"0*(\w+) t work", harness.run(program, program="nm").stdout)
        rows = harness.record("-S", *CLOCK, "--", program).totals("symbol", symbol="work")
        self.assertCountEqual([row["address"] for row in rows], [f"0x{at}" for at in listed])

    @harness.needs_program("g++")
    def test_two_inlined_lambdas_are_two_rows_with_their_scope(self):
        source = self.scratch() / "two.cc"
        loop = "run([] {{ for (long i = 0; i < {}; i++) sum = i; }});\n"
        source.write_text("volatile long sum;\n"
                          "template <class F> __attribute__((noinline)) void run(F f) { f(); }\n"
                          f"int main() {{\n{loop.format(10**8)}{loop.format(2 * 10**8)}}}\n")
        program = build(source.with_suffix(""), sources=[source], compiler=["g++"])
        rows = harness.record("-S", "--call-graph", *CLOCK, "--", program).totals("symbol")
        self.assertCountEqual([(row["symbol"], row["address"].rpartition(":")[0]) for row in rows
                               if row["inlined"] and row["dso"] == "two"],
                              [("main::{unnamed type}::operator()", f"two.cc:{n}") for n in (4, 5)])

    def test_a_stripped_programs_rows_are_its_functions(self):
        for flags in (), ("-static",):
            with self.subTest(flags):
                self.check_stripped(build(self.scratch() / "frames", *flags))

    def check_stripped(self, program):
        starts = {name.partition(".")[0]: f"0x{at}" for at, name in
                  re.findall(r"0*(\w+) t (\S+)", harness.run(program, program="nm").stdout)}
        harness.run(program, program="strip")
        run = harness.record("-S", *CLOCK, "--", program, *HOST_WORK)
        for name, expected in ("leaf", 85), ("outer", 15):
            self.assertAlmostEqual(run.total("symbol", address=starts[name], dso="frames")
                                   ["share_pct"], expected, delta=5)

    def test_a_damaged_table_costs_only_that_files_callers(self):
        program = build(self.scratch() / "frames")
        headers = harness.run("-SW", program, program="readelf").stdout
        offset, size = (int(field, 16) for field in
                        re.search(r"\.eh_frame +\w+ +\w+ (\w+) (\w+)", headers).groups())
        data = bytearray(program.read_bytes())
        data[offset:offset + size] = random.Random(1).randbytes(size)
        program.write_bytes(data)
        self.assertGreater(share(self.sample(program), r"\[truncated\];(leaf|outer);inlined_loop"),
                           98)
        self.assertRegex(self.errors, f"unwind table of {program} is damaged")

    def test_switches_and_faults_are_shown_in_the_programs_own_function(self):
        directory = self.scratch()
        (directory / "own.c").write_text(
            "#include <stdlib.h>\n#include <string.h>\n#include <unistd.h>\n"
            "__attribute__((noinline)) int nap(void) { return usleep(2000) + 1; }\n"
            "__attribute__((noinline)) int fill(char *p) { return !memset(p, 1, 1 << 20); }\n"
            "int main(void) { for (int i = 0; i < 50; i++) nap(), fill(malloc(1 << 20)); }\n")
        program = build(directory / "own", "-O0", sources=[directory / "own.c"])
        events = {"page-faults": "fill"}
        if os.geteuid() == 0:
            events["context-switches"] = "nap"
        for event, function in events.items():
            run = harness.record("-S", "-e", event, "--annotate", function, "--", program)
            first = run.totals("symbol")[0]
            self.assertEqual(first["symbol"], function)
            self.assertEqual(sum(row["samples"] for row in run.totals("instruction")),
                             first["samples"])

    def test_few_samples_of_faults_have_a_note(self):
        faults = "-S", "-e", "page-faults", "--", harness.workload("pages"), 2000
        self.assertIn("-c 1", harness.record("-F", 10, *faults).notes["few_samples"])
        self.assertNotIn("few_samples", harness.record("-c", 100, *faults).notes)


def perf_stacks(path):
    """The objects of each sample's stack by perf script, from the innermost frame."""
    text = harness.run("script", "-i", path, "-F", "ip,dso", "--no-inline", "--max-stack", 1024,
                       program="perf").stdout
    return [tuple(map(os.path.basename, re.findall(r"\((.*)\)", sample)))
            for sample in text.split("\n\n") if sample.strip()]


@can_unwind
@harness.needs_own_events
@harness.needs_program("gcc")
@harness.needs_program("perf")
class Recordings(Case):
    def setUp(self):
        self.program, self.path = build(self.scratch() / "frames"), self.scratch() / "perf.data"

    def test_perfs_copies_of_the_stack(self):
        harness.run("record", "-qN", "-F", 999, *CLOCK, "--call-graph", "dwarf", "-o", self.path,
                    self.program, *HOST_WORK, program="perf")
        self.assertAnswers(self.stacks("-i", self.path), 5)

    def test_our_recording_holds_the_unwound_stacks(self):
        live = self.stacks("-w", self.path, *CLOCK, "--", self.program, *HOST_WORK)
        self.assertEqual(self.stacks("-i", self.path), live)
        theirs = perf_stacks(self.path)
        self.assertLess(self.path.stat().st_size, 20000 + 400 * len(theirs))
        whole = sum(stack[-1] == "frames" and "libc.so.6" in stack for stack in theirs)
        self.assertGreater(whole, 0.98 * len(theirs))

    def test_a_program_that_is_overwritten_before_it_is_opened_gets_no_names(self):
        other = build(self.scratch() / "other", "-Dleaf=other_leaf", "-Douter=other_outer")
        run = f"{self.program} 2 {HOST_WORK[1]}"
        script = (f"kill -STOP $PPID; {run}; sleep 0.02; cp {other} {self.program}; "
                  f"kill -CONT $PPID; {run}")
        live = harness.record("-S", "-P", *CLOCK, "-w", self.path, "--", "sh", "-c", script)
        last = max(live.totals("process", comm="frames"), key=lambda row: row["pid"])
        for recording in live, harness.record("-S", "-i", self.path):
            self.assertIn("binary_missing", recording.notes)
            named = sum(profiles.value(row)["samples"]
                        for row in recording.totals("symbol", dso="frames")
                        if row["symbol"].startswith("other_"))
            self.assertTrue(0 < named <= profiles.value(last)["samples"], named)

    def test_more_stacks_than_are_kept_by_address_give_the_same_figures(self):
        source = self.scratch() / "fib.c"
        source.write_text("long fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n"
                          "int main(void) { return !fib(39); }\n")
        program = build(source.with_suffix(""), "-O0", "-fno-omit-frame-pointer", sources=[source])
        options = "-S", "-P", "--call-graph=fp", *CLOCK, "-F", 20000
        runs = (harness.record(*options, "-w", self.path, "--", program),
                harness.record("-S", "-P", "-i", self.path))
        live, stored = ([(profiles.value(row)["count"], row.get("total_pct")) for row in
                         (run.total("process"), run.total("symbol", symbol="fib"),
                          run.total("symbol", symbol="main"))] for run in runs)
        self.assertEqual(stored, live)

    def test_a_truncated_stack_stays_so(self):
        build(self.program, "-DLOCAL_BYTES=100000")
        live = self.stacks("-w", self.path, *CLOCK, "--", self.program, *HOST_WORK)
        self.assertGreater(share(live, r"\[truncated\].*"), 0)
        self.assertEqual(self.stacks("-i", self.path), live)


def from_main(stack):
    """Without the frames before main, which perf does not always get through."""
    return re.sub(r"(;libc\.so\.6)+(;[^;]+)?$", "", ";".join(stack))


def our_stacks(run):
    """The same from a tree of calls, with how many samples each has."""
    calls = {row["id"]: row for row in run.totals("call")}
    stacks = collections.Counter()
    for row in calls.values():
        stack, samples = [], row["samples"]
        while row["parent"]:
            stack += [] if row["inlined"] else [row.get("dso", row["symbol"])]
            row = calls[row["parent"]]
        stacks[from_main(stack)] += samples
    return +stacks


def cut_short(stacks, whole):
    """How many begin a whole one. With several processes, perf at times stops in libc."""
    left, found = list(whole.elements()), 0
    for stack in stacks.elements():
        if match := next((other for other in left if other.startswith(stack + ";")), None):
            left.remove(match)
            found += 1
    return found


@can_unwind
@harness.needs_own_events
@harness.needs_program("perf")
class Distribution(Case):
    """Programs that the distribution built, stripped and without frame pointers."""

    def check(self, program, *args):
        if not shutil.which(program):
            self.skipTest(f"{program} is not installed")
        directory = self.scratch()
        (directory / "numbers").write_text("".join(f"{n * n % 999983}\n" for n in range(200000)))
        (directory / "source.cc").write_text("#include <map>\nstd::map<int, long> m{{1, 2}};\n")
        options = {"cwd": directory, "stdout": subprocess.DEVNULL}
        live = self.stacks(*CLOCK, "--", program, *args, **options)
        self.assertLess(share(live, r"\[truncated\].*"), 5)

        path = directory / "perf.data"
        harness.run("record", "-qN", "-F", 499, *CLOCK, "--call-graph", "dwarf,32768", "-o", path,
                    program, *args, program="perf", **options)
        ours = our_stacks(harness.record("-i", path, "-S", "--tree"))
        theirs = collections.Counter(map(from_main, perf_stacks(path)))
        same = sum((ours & theirs).values())
        self.assertGreater(same, sum(theirs.values()) / 2)
        self.assertGreater(same + cut_short(theirs - ours, ours - theirs),
                           0.95 * sum(theirs.values()),
                           ((ours - theirs).most_common(2), (theirs - ours).most_common(2)))

    def test_python(self):
        self.check("/usr/bin/python3", "-c",
                   "import json\nfor _ in range(20): json.dumps(sorted(open('numbers')))")

    def test_perl(self):
        self.check("perl", "-ne", r"$h{$_}++ for /(\d)(\d)/g; END { print sort %h }", "numbers")

    def test_xz_with_threads(self):
        self.check("xz", "-T2", "--block-size=500000", "-c", "numbers")

    def test_sort_with_threads(self):
        self.check("sort", "--parallel=2", "-R", "numbers")

    def test_a_compiler_written_in_cxx(self):
        self.check("g++", "-O2", "-S", "source.cc")


@vm.needs_guest("arm")
class Arm(Case):
    def test_gcc_and_clang_with_and_without_pointer_authentication(self):
        compilers = {"gcc": ["aarch64-linux-gnu-gcc"],
                     "clang": ["clang", "--target=aarch64-linux-gnu"]}
        protections = "none", "standard"
        programs = {f"{name}-{protection}": build(
            self.scratch() / "frames", f"-mbranch-protection={protection}", compiler=compiler)
            for (name, compiler), protection in itertools.product(compilers.items(), protections)
            if shutil.which(compiler[0])}
        out = vm.run("".join(f"pmtop --folded -o /out/{name} -e cycles:u -- {name} 2 250000\n"
                             for name in programs), programs)
        for name in programs:
            with self.subTest(name):
                self.assertAnswers(folded(out.text(name)), 2)

    @harness.needs_program("aarch64-linux-gnu-gcc")
    def test_frame_pointers_without_a_table(self):
        program = build(self.scratch() / "tableless", *NO_TABLES, sources=[TABLELESS],
                        compiler=["aarch64-linux-gnu-gcc"])
        out = vm.run("pmtop --folded -o /out/stacks -e cycles:u -- tableless 5000000",
                     {"tableless": program})
        self.assertTableless(folded(out.text("stacks")))
