"""No output is an input or another output, and a run that fails harms nothing."""

import os
import subprocess

import harness
import sim

OUTPUTS = "-o", "-w", "--prometheus", "--flame", "--pprof"
STAT = "".join(f"{n}.000000000,{n}00,,faults,1000000000,100.00,,\n" for n in (1, 2, 3))
SPINNER = """#include <time.h>
#include <unistd.h>
void spin(void) { for (volatile int i = 0; i < 1000000; i++); }
int main(void) { for (usleep(100000); clock() < CLOCKS_PER_SEC / 10;) spin(); }
"""


class FileCase(harness.TestCase):
    def setUp(self):
        self.directory = self.scratch()

    def make(self, name, text, mode=0o644):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(mode)
        return path

    def contents(self):
        return {path: (path.read_bytes(), path.stat().st_mode)
                for path in self.directory.rglob("*") if path.is_file()}

    def assertFailsHarmlessly(self, why, *args, **options):
        before = self.contents()
        done = harness.run(*args, cwd=self.directory, status=None, **options)
        self.assertIn(done.returncode, (1, 2, 125, 127), args)
        self.assertIn(why, done.stderr)
        self.assertEqual(self.contents(), before, args)


class SameFile(FileCase):
    def refused(self, *args, **options):
        self.assertFailsHarmlessly("are the same file", *args, **options)

    def test_an_input_by_any_name(self):
        log = self.make("log", STAT)
        os.link(log, self.directory / "hard")
        (self.directory / "soft").symlink_to("log")
        for name in "log", "./log", "hard", "soft":
            self.refused("-i", "log", "-o", name)
        with open(log) as stdin:
            self.refused("-i", "-", "-o", "log", stdin=stdin)
            self.refused("-i", "/dev/stdin", "-o", "log", stdin=stdin)
        with open(log, "a") as stdout:
            self.refused("-i", "log", stdout=stdout)
        self.make("recording/data", STAT)
        self.refused("-i", "recording", "-o", "recording/data")

    def test_anything_in_an_input_that_is_a_directory(self):
        self.make("recording/data", STAT)
        part = self.make("recording/data.0", "samples")
        os.link(part, self.directory / "hard")
        (self.directory / "soft").symlink_to("recording")
        self.make("elsewhere", "samples")
        (self.directory / "recording/data.1").symlink_to("../elsewhere")
        for source in "recording", "soft", "recording/data":
            for name in "recording/data.0", "soft/data.0", "hard", "elsewhere":
                self.refused("-i", source, "-o", name)
        self.refused("--baseline", "recording", "-o", "hard", "-n", 1)
        self.assertFailsHarmlessly("within the directory", "-i", "recording", "-o", "soft/data.2")

    def test_a_binary_which_symbols_may_be_read_from(self):
        self.make("log", STAT)
        (self.directory / "app").write_bytes(harness.workload("loop").read_bytes())
        for option in "-o", "--flame":
            self.assertFailsHarmlessly("would replace a program", "-i", "log", option, "app")

    def test_each_output_against_each_input(self):
        data = self.make("data", STAT)
        self.make("program", "#!/bin/sh\n", 0o755)
        self.make("pmtop/config", "delay = 2\n")
        env = {"XDG_CONFIG_HOME": str(self.directory), "PATH": f"/usr/bin:/bin:{self.directory}"}
        for option in OUTPUTS:
            with self.subTest(option), open(data) as stdin:
                self.refused(option, "data", "--baseline", "data", "-n", 1)
                self.refused(option, "pmtop/config", "-n", 1, env=env)
                self.refused(option, "program", "--", "program", env=env)
                self.refused(option, "program", "./program")
                self.refused(option, "data", "--", "cat", "data")
                self.refused(option, "data", "--", "cat", stdin=stdin)

    @harness.needs_own_events
    @harness.needs_program("gcc")
    @harness.needs_library("DW", "libdw")
    def test_the_source_of_an_annotation(self):
        self.make("app.c", SPINNER)
        os.link(self.directory / "app.c", self.directory / "hard")
        harness.run("-g", "-o", "app", "app.c", program="gcc", cwd=self.directory)
        for option in "-o", "--flame", "--pprof":
            self.refused("--annotate", "spin", option, "hard", "./app")
        # The first intervals have no line yet.
        self.refused("--annotate", "spin", "-o", "app.c", "-d", 0.02, "./app")
        old = self.make("old", "an earlier result\n")
        harness.run("--annotate", "spin", "-o", old, "-d", 0.02, "./app", cwd=self.directory)
        self.assertRegex(old.read_text(), r"(?s)\A +TIME.*void spin")

    def test_event_tables(self):
        self.make("list.json", "[]")
        self.refused("--event-tables", "list.json", "-o", "list.json", "-n", 1)
        for table in "x86/icelakex/cache.json", "arm64/arm/neoverse-n1/cache.json":
            path = self.make(f"linux/tools/perf/pmu-events/arch/{table}", "[]")
            self.make(f"linux/tools/perf/pmu-events/arch/{table.split('/')[0]}/mapfile.csv", "")
            for tables in "linux", "linux/tools/perf/pmu-events", path.parent:
                self.refused("--event-tables", tables, "-o", path, "-n", 1)
        report = self.make("linux/report.json", "")
        sim.busy().run("--event-tables", report.parent, "-o", report, 1, 1)
        self.assertIn("TIME", report.read_text())

    def test_installed_event_tables(self):
        table = self.make("share/pmtop/pmu-events/x86/icelakex/cache.json", "[]")
        (self.directory / "link").symlink_to(table)
        os.link(table, self.directory / "hard")
        table.with_name("linked.json").symlink_to(self.make("elsewhere", "[]"))
        for variable in "XDG_DATA_HOME", "XDG_DATA_DIRS":
            env = {variable: str(self.directory / "share")}
            for path in table, "link", "hard", "elsewhere":
                self.refused("-o", path, "-n", 1, env=env)
            self.assertFailsHarmlessly("lies within", "-o", table.with_name("new.json"), env=env)

    def test_what_a_runtime_wrote_about_its_code(self):
        self.make("log", STAT)
        for name in "tmp/perf-42.map", "jit-42.dump":
            self.make(name, "1000 10 generated\n")
            for option in "-o", "--flame":
                self.refused("-i", "log", option, name)
        harness.run("-i", "log", "-o", self.make("jit-42.dump.json", ""), cwd=self.directory)

    @harness.needs_library("ZSTD", "libzstd")
    def test_the_files_of_the_recorder_but_no_other_in_its_directory(self):
        record = "--record", self.directory, "-b", "-n", 1
        sim.busy().run(*record)
        stored = list(self.directory.iterdir())
        self.assertEqual({path.suffix for path in stored}, {".pmrec", ".lock"})
        for path in stored:
            self.refused(*record, "-o", path)
        log = self.make("log", "an earlier result\n")
        sim.busy().run(*record, "-o", log)
        self.assertIn("TIME", log.read_text())

    def test_two_outputs_that_do_not_exist_yet(self):
        (self.directory / "dangling").symlink_to("new")
        for option in OUTPUTS[1:]:
            for name in "./new", "dangling":
                self.refused("-o", name, option, "new", "-n", 1)
            with open(self.directory / "stdout", "w") as stdout:
                self.refused(option, "stdout", "-n", 1, stdout=stdout)

    def test_a_log_that_the_shell_opened_is_appended_to(self):
        log = self.make("log", "before\n")
        with open(log, "a") as stdout:
            sim.busy().run("-o", "/dev/stdout", 1, 1, stdout=stdout)
        self.assertRegex(log.read_text(), r"\Abefore\n +TIME")


class Failure(FileCase):
    def test_what_was_there_stays(self):
        self.make("old", "an earlier result\n")
        self.make("empty", "")
        for option, name in (("-o", "old"), ("-o", "new"), ("--prometheus", "old"), ("-w", "new"),
                             ("-w", "empty")):
            with self.subTest(option=option, name=name):
                self.assertFailsHarmlessly("typo", option, name, "-e", "typo", "-n", 1)
                self.assertFailsHarmlessly("pmtop: ", option, name, "--", "no-such-program")

    def test_events_that_strict_misses(self):
        old = self.make("old", "an earlier result\n")
        sim.busy("no_pmu").run("--strict", "-j", "-o", old, 1, 1, status=1)
        self.assertEqual(old.read_text(), "an earlier result\n")

    def test_an_input_that_fails_halfway(self):
        self.make("old", "an earlier result\n")
        self.make("log", STAT + "4.000000000,<not counted>,,faults,0,0.00,,\n")
        self.assertFailsHarmlessly("--strict", "-i", "log", "-d", 1, "--strict", "-o", "old")

    @harness.needs_root
    def test_a_disk_with_room_for_the_report_only_once(self):
        if subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode:
            self.skipTest("there are no mount namespaces")
        self.make("log", "".join(f"{n}.000000000,1,,faults,9,100.00,,\n" for n in range(1, 3000)))
        size = len(harness.run("-i", self.directory / "log", "-d", 1, "-j").stdout)
        script = (f"mkdir small; mount -t tmpfs -o size={size * 3 // 2} none small; "
                  f"echo earlier >small/old; {harness.PMTOP} -i log -d 1 -j -o small/old; "
                  "head -c 99 small/old")
        done = harness.run("-m", "sh", "-c", script, program="unshare", cwd=self.directory)
        self.assertIn("No space left", done.stderr)
        self.assertEqual(done.stdout, "earlier\n")

    def test_a_link_that_cannot_be_replaced_has_a_remedy(self):
        self.make("old", "an earlier result\n")
        (self.directory / "link").symlink_to("old")
        self.assertFailsHarmlessly("name the file that it leads to", "--flame", "link", "-n", 1)

    def test_success_replaces_all_of_the_content_through_links(self):
        log = self.make("log", STAT)
        for run in (lambda *args: harness.run("-i", log, *args),
                    lambda *args: sim.busy().run(1, 1, *args)):
            old = self.make("old", "x" * 100000)
            other = self.scratch() / "other"
            os.link(old, other)
            run("-o", old)
            self.assertEqual(other.read_text(), run().stdout)

    def test_a_textfile_that_cannot_be_written_is_refused_before_the_command_runs(self):
        self.assertFailsHarmlessly("cannot write", "--prometheus", "no/where", "--", "touch", "ran")
        self.assertFailsHarmlessly("needs a file", "--prometheus", "-", "-n", 1)

    def test_a_recording_is_announced(self):
        path = self.directory / "perf.data"
        machine = sim.Machine().task(100, "app", {0: 1})
        done = machine.run("-w", path, "-e", "cycles", "-n", 1, stdout=subprocess.DEVNULL)
        samples = harness.record("-i", path).total()["events"]["cycles"]["samples"]
        self.assertIn(f"wrote {samples} samples as perf.data", done.stderr)
