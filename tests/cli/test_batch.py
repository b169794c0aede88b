"""Batch mode's text, CSV and JSON, on the simulated machine."""

import csv
import io

import harness
import sim

HOSTILE = b'a )b,"\n\x1b[2J\xe2\x82'


def read_csv(text, delimiter=","):
    return list(csv.DictReader(io.StringIO(text), delimiter=delimiter, strict=True))


class Text(harness.TestCase):
    def test_one_aligned_line_an_interval(self):
        self.assertEqual(sim.busy().run("-b", "-d", 1, "-n", 2).stdout.splitlines(), [
            "    TIME BUSY%  CPU%  SYS%   GHz BzyGHz   IPC L3MISS%  MPKI INSN/s   CS/s MUX%",
            "14:02:11  57.5 230.0  20.0  1.73   3.00  1.17    20.0  2.00  8.10G    230  100",
            "14:02:12  57.5 230.0  20.0  1.73   3.00  1.17    20.0  2.00  8.10G    230  100"])

    def test_the_heading_comes_again_on_each_screen(self):
        lines = sim.busy().run(1, 50).stdout.splitlines()
        self.assertEqual([n for n, line in enumerate(lines) if "IPC" in line], [0, 23, 46])
        self.assertEqual(len(lines), 53)

    def test_every_set_and_scope_fits_80_columns(self):
        for name in "default", "ipc", "branch", "cache", "tlb", "topdown", "sched", "faults":
            text = sim.busy("zen4").run("-g", name, "-A", "-P", "-H", "--per-comm", "--per-core",
                                        "--summary", 1, 1).stdout
            self.assertLessEqual(max(map(len, text.splitlines())), 80, text)

    def test_a_mark_never_joins_two_columns(self):
        machine = sim.Machine("zen4", cpus=200).watchdog()
        for cpu in range(200):
            machine.task(100 + cpu, "work", {cpu: 1}, ipc=0.4, rates={"cache-misses": 14.38e6})
        text = machine.run("-g", "cache", "-P", "--top", 1, 1, 1).stdout
        self.assertIn("119.8~ 12.0~", text)
        text += machine.run("-g", "cache", "-P", "--columns", "ipc,cpu_pct,ghz,pid,ipc,comm", 1,
                            1).stdout
        self.assertRegex(text, r"0\.40~ +20k .*(.|\n)*0\.40~ +100 +3\.00~ +\d+ +0\.40~ work")
        self.assertNotRegex(text, r"~\S")

    def test_every_event_named_gets_a_column(self):
        names = ",".join(["instructions"] * 12)
        heading, line = sim.busy().run("-e", names, 1, 1).stdout.splitlines()
        self.assertEqual(heading.count("/s"), 12)
        self.assertEqual(line.count("~"), 12)

    def test_intervals_do_not_drift_after_a_stall(self):
        machine = sim.busy()
        machine.at(1.2).stall(2.3)
        self.assertEqual([round(row["time"], 2) for row in machine.record(1, 4).rows()],
                         [1, 3.5, 4, 5])

    def test_choice_options(self):
        def names(*args):
            return [row["comm"] for row in sim.busy().record("-P", 1, 1, *args).rows("process")
                    if row["pid"]]
        self.assertEqual(names(), ["postgres", "cc1", "nginx"])
        self.assertEqual(names("-s", "ipc"), ["cc1", "nginx", "postgres"])
        self.assertEqual(names("-s", "ipc", "--reverse", "--top", 2), ["postgres", "nginx"])
        self.assertEqual(names("-s", "ipc", "--min-cpu", 50), ["cc1", "postgres", "nginx"])
        self.assertEqual(names("--filter", "GIN"), ["nginx"])
        self.assertEqual(names("--idle")[-1], "init")

    def test_a_sort_by_what_is_not_counted_says_so_and_keeps_the_busiest_first(self):
        out = sim.busy("no_pmu").record("-P", "-s", "ipc", "--reverse", "--top", 1, 1, 1)
        self.assertIn("'ipc'", out.notes["column_lacking"])
        self.assertEqual([row["cpu_pct"] for row in out.rows("process")], [100])

    def test_named_columns_keep_the_rows_apart(self):
        lines = sim.busy().run("-P", "--columns", "ipc, cpu_pct", "--top", 1, 1, 1).stdout
        self.assertEqual(lines.splitlines()[-2:], ["    PID   IPC  CPU%  COMMAND",
                                                   "   2290  0.50 100.0  postgres"])

    def test_a_name_in_the_middle_of_a_line_is_whole(self):
        machine = sim.Machine().task(7, "a", {0: 1}, cgroup="/system.slice/a-long-name.service")
        self.assertIn("\n/system.slice/a-long-name.service  1.00\n",
                      machine.run("-P", "--columns", "cgroup,ipc", 1, 1).stdout)

    def test_totals_put_metrics_beside_their_events(self):
        text = sim.busy().run("--summary", 1, 2).stdout
        self.assertRegex(text, r"\n +16,200,000,000 +instructions +# +1\.17 IPC\n")
        self.assertRegex(text, r"\n +2\.000000 s +elapsed\n")


class Formats(harness.TestCase):
    def test_csv_has_one_heading_and_the_same_figures_as_json(self):
        args = "-A", "-P", "--summary", 1, 2
        rows = read_csv(sim.busy().run("-x", ";", *args).stdout, ";")
        lines = [line for line in sim.busy().record(*args).lines if "scope" in line]
        self.assertEqual(list(rows[0])[:5], ["timestamp", "time", "interval", "type", "scope"])
        self.assertRegex(rows[0]["timestamp"], r"^2026-03-01T14:02:11\.\d{3}Z$")
        self.assertEqual(len(rows), len(lines))
        for row, line in zip(rows, lines):
            self.assertEqual((row["type"], row["scope"]), (line["type"], line["scope"]))
            self.assertEqual(row["ipc"] and float(row["ipc"]), line["ipc"] or "")
            self.assertEqual(int(row["cycles"]), harness.count(line, "cycles"))

    def test_what_was_not_counted_is_never_zero(self):
        def machine():
            return sim.busy().starve("cache-misses")
        self.assertRegex(machine().run("--columns", "cache_miss_pct", 1, 1).stdout, r"11 +-\n")
        self.assertEqual(read_csv(machine().run("-x,", 1, 1).stdout)[0]["cache-misses"], "")
        row = machine().record(1, 1).rows()[0]
        self.assertIsNone(row["cache_miss_pct"])
        self.assertIsNone(harness.count(row, "cache-misses"))
        self.assertIn("cache-misses was not counted",
                      machine().run("-e", "cache-misses", "--strict", 1, 1, status=1).stderr)

    def test_strict_fails_where_software_events_stand_in_for_cycles(self):
        for options in (), ("-S",):
            done = sim.busy("no_pmu").run(*options, "--strict", 1, 1, status=1)
            self.assertIn("--strict: cycles was not counted", done.stderr)
        sim.busy("no_pmu").run("-g", "software", "--strict", 1, 1)

    @harness.needs_library("JANSSON", "jansson")
    def test_strict_fails_on_a_recording_of_that_too(self):
        recorded = sim.busy("no_pmu").run("-j", 1, 1).stdout
        done = harness.run("-i", "-", "--strict", input=recorded, status=1)
        self.assertIn("--strict: cycles was not counted", done.stderr)

    def test_csv_keeps_the_place_of_a_column_that_cannot_be_counted(self):
        done = sim.busy("no_pmu").run("-x,", "--columns", "ipc,cycles,busy_pct", 1, 1)
        self.assertEqual(done.stdout.splitlines()[1].split(",")[5:], ["", "", "57.5"])
        self.assertIn("'ipc'", done.stderr)

    def test_names_stay_text(self):
        def machine():
            return sim.Machine().task(7, HOSTILE, {0: 1}).task(8, "=1+1", {1: 0.5})
        self.assertEqual(machine().record("-P", 1, 1).rows("process")[0]["comm"],
                         HOSTILE.decode(errors="replace"))
        rows = read_csv(machine().run("-P", "-x,", 1, 1).stdout)
        self.assertEqual([row["comm"] for row in rows[1:3]],
                         ['a )b,"\ufffd\ufffd[2J\ufffd', "'=1+1"])
        self.assertIn('a )b,"\ufffd\ufffd[2J\ufffd\n', machine().run("-P", 1, 1).stdout)
        self.assertIn('a )b,"??[2J?\n', machine().run("-P", 1, 1, env={"LC_ALL": "C"}).stdout)

    def test_a_separator_that_occurs_in_numbers(self):
        self.assertEqual(read_csv(sim.busy().run("-x.", 1, 1).stdout, ".")[0]["busy_pct"], "57.5")

    def test_perf_csv_has_perfs_field_order(self):
        text = sim.busy().run("--perf-csv", "-x;", "-A", "-C", 0, "-e",
                              "task-clock,cycles,instructions", "-I", 1000, "-n", 1).stdout
        self.assertEqual(text.split("     1.000000000;CPU0;")[1:], [
            "1000.00;msec;task-clock;1000000000;100.00;1.000;CPUs utilized\n",
            "3000000000;;cycles;1000000000;100.00;3.000;GHz\n",
            "1500000000;;instructions;1000000000;100.00;0.500;insn per cycle\n"])

    def test_counts_limited_to_user_mode_say_so(self):
        def text(*args):
            machine = sim.busy().user("build")
            return machine.run("-p", 4711, "-e", "cycles,faults:u", "--summary", *args, 1, 1).stdout
        self.assertRegex(text("--perf-csv"), r",cycles:u,.*\n.*,faults:u,")
        self.assertRegex(text(), r" cycles:u .*\n.* faults:u ")

    @harness.needs_library("JANSSON", "jansson")
    def test_an_unlike_baseline_is_pointed_out(self):
        before = self.scratch() / "before.json"
        sim.busy().run("-j", "-o", before, "-e", "cycles", 1, 3)

        def notes(*args):
            return {code for code in sim.busy().record("--baseline", before, *args).notes
                    if code.startswith("baseline")}
        self.assertEqual(notes("-e", "cycles", 1, 3), set())
        self.assertEqual(notes("-e", "cycles", 1, 1), {"baseline_length"})
        self.assertEqual(notes("-e", "faults", "-p", 4711, 1, 3),
                         {"baseline_target", "baseline_event"})
        sim.busy().run("--baseline", before, "-o", before, 1, 1, status=2)

    def test_a_note_is_printed_once(self):
        self.assertEqual(len(sim.busy("no_pmu").run("--summary", 1, 3).stderr.splitlines()), 1)


class BadInput(harness.TestCase):
    def test_one_line_names_the_mistake(self):
        for args, expected in [
            (["-e", "cycels"], "'cycels'.*'?cycles"), (["-g", "brunch"], "brunch.*branch"),
            (["-Ps", "ipx"], "'ipx'.*'ipc'"), (["--columns", "pid,gz"], "'gz'.*'ghz'"),
            (["-p", 999], "999"), (["-C", 9], "9"), (["-C", "1-"], "'1-'"),
            (["-u", "no-such-user"], "no-such-user"), (["--jsn"], "'--jsn'.*'--json'"),
            (["-d", "0.001"], "0.001"), (["-d", "nan"], "nan"), (["-n", "-1"], "'-1'"),
            (["-d"], "--delay"), (["make"], "'make'.*--"), (["-j", "-x,"], "only one"),
            (["-p", 1, "-a"], "only one"), (["-r", 3], "command"), (["-i", "x", "-u", 0], "-i"),
            (["-e", "\x1b[2J"], "\ufffd"),
        ]:
            with self.subTest(args=args):
                done = sim.busy().run("-n", 1, *args, status=2)
                self.assertRegex(done.stderr, rf"\Apmtop: .*{expected}.*\n\Z")
                self.assertEqual(done.stdout, "")

    def test_a_decimal_comma_is_a_delay_too(self):
        self.assertEqual(sim.busy().record("-d", "0,5", "-n", 1).rows()[0]["interval"], 0.5)

    def test_a_full_disk_is_an_error(self):
        with open("/dev/full", "w") as full:
            for args in (1, 1), ("--help",), ("-o", "/dev/full", 1, 1):
                self.assertIn("No space left", sim.busy().run(*args, stdout=full, status=1).stderr)
