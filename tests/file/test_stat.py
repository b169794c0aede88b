"""Saved perf stat output, in each format and as people keep it."""

import json
import pathlib
import re
import unittest

import harness
from harness import count
from terminal import Terminal, needs_tmux

FIXTURES = pathlib.Path(__file__).resolve().parent / "fixtures"

TEXT = """
 Performance counter stats for './loop':

          1,234.56 msec task-clock                #    0.617 CPUs utilized
             1,500      page-faults               #    1.215 K/sec
     2,000,000,000      cycles                    #    1.620 GHz                      (75.00%)
     3,000,000,000      instructions              #    1.50  insn per cycle
                                                  #    0.10  stalled cycles per insn
   <not supported>      branches

       2.000000000 seconds time elapsed
"""
CSV = """\
1234.56,msec,task-clock,1234560000,100.00,0.617,CPUs utilized
1500,,page-faults,1234560000,100.00,1.215,K/sec
2000000000,,cycles,925920000,75.00,1.620,GHz
3000000000,,instructions,1234560000,100.00,9.99,insn per cycle
,,,,,0.10,stalled cycles per insn
<not supported>,,branches,0,100.00,,
"""
JSON = "".join(
    f'{{"counter-value" : "{value}", "unit" : "{unit}", "event" : "{event}", '
    f'"event-runtime" : {run}, "pcnt-running" : {share}, '
    '"metric-value" : nan, "metric-unit" : ""}\n'
    for value, unit, event, run, share, *_ in (line.split(",") for line in CSV.splitlines())
    if event)


def decimal_commas(text):
    return re.sub(r"(\d)\.(\d)", r"\1,\2", text)


def regroup(mark):
    return decimal_commas(re.sub(r"(\d),(\d)", r"\1_\2", TEXT)).replace("_", mark)


def read(text, *args):
    return harness.record("-i", "-", *args, input=text)


def refusal(text, *args):
    return harness.run("-j", "-i", "-", *args, input=text, status=1).stderr


def counts(row):
    return {name: value["count"] for name, value in row["events"].items()}


class Forms(harness.TestCase):
    def assertRead(self, text, notes=()):
        recording = read(text)
        total = recording.total()
        self.assertEqual(counts(total), {"task-clock": 1234560000, "page-faults": 1500,
                                         "cycles": 2e9, "instructions": 3e9, "branches": None})
        self.assertEqual([total["events"][name]["state"]
                          for name in ("cycles", "instructions", "branches")],
                         ["scaled", "exact", "not_supported"])
        self.assertEqual((total["ipc"], total["running_pct"], round(total["ghz"], 3)),
                         (1.5, 75, 1.62))
        self.assertCountEqual(recording.notes, notes)

    def test_text_in_any_locale(self):
        for text in TEXT, *map(regroup, ["", ".", " ", "\u202f", "\xa0", "'", "\u2019"]):
            with self.subTest(text):
                self.assertRead(text)
        self.assertRead(TEXT.replace("2,000,000,000", "2,00,00,00,000"))

    def test_any_separator(self):
        for separator in ",", ";", "\t", " ", "/", ":", "|", "::", " | ":
            with self.subTest(separator):
                self.assertRead(CSV.replace(",", separator))
                self.assertRead(decimal_commas(CSV.replace(",", "\0")).replace("\0", separator))

    @harness.needs_library("JANSSON", "jansson")
    def test_json(self):
        self.assertRead(JSON)
        self.assertRead(decimal_commas(JSON))
        self.assertRead(JSON.replace("\n", '\n{"metric-value" : "0.1", "metric-unit" : "x"}\n'))

    def test_as_people_keep_it(self):
        for text in TEXT, CSV:
            self.assertRead("\ufeff" + text.replace("\n", "\r\n"))
            self.assertRead(text.replace("\n", "\r"))
            self.assertRead(text.rstrip())
            self.assertRead(text.replace(" ", "\xa0"))
            self.assertRead(text.replace("75.00", "\033[1;31m75.00\033[m"))
            self.assertRead(re.sub("(?m)^ +", "", text))
            self.assertRead("$ perf stat -e cycles,instructions ./loop\n1000 cycles\n5,cycles\n"
                            + text.replace("\n", "\n12 files copied\n5 out.txt\n7,8,9\n"),
                            ["lines_skipped"])
            self.assertRead("$ perf stat -e cycles ./loop\n12 files copied\n" + text)
        self.assertRead("".join('"' + line.replace(",", '","') + '"\n'
                                for line in CSV.splitlines()))
        self.assertRead(CSV.replace(".00,", ","))
        self.assertRead(CSV.replace("000,", "000.0,"))
        self.assertRead(CSV.replace("1500", "1.500E+03").replace("1234.56", "1.23456e+3")
                        .replace(",0,100.00", ",0E+00,100.00"))
        self.assertRead(f"```\n{CSV}```\n")
        self.assertRead("value,unit,event,time,percent\n" + CSV)

    @harness.needs_library("JANSSON", "jansson")
    def test_keys_may_have_any_order(self):
        objects = [json.loads(line.replace("nan", "0")) for line in JSON.splitlines()]
        self.assertRead("".join(json.dumps(one, sort_keys=True) + "\n" for one in objects))

    def test_a_task_may_have_any_name(self):
        forms = ["{}-12,5,,cs,9,100.00,,\n", "     1.000000000,{}-12,5,,cs,9,100.00,,\n",
                 " Performance counter stats for process id '12':\n{0:>16}-12     5      cs\n"
                 "{0:>16}-12                # 0.70 stalled cycles per insn\n",
                 "     1.000000000 {:>16}-12     5      cs\n"]
        if harness.built_with("JANSSON"):
            forms.append('{{"thread" : "{}-12", "counter-value" : "5.000000", "unit" : "", '
                         '"event" : "cs", "event-runtime" : 9, "pcnt-running" : 100.00}}\n')
        for name in ("1,2;3", 'x"y\\n', "#7 cycles", "# started on x", "a-1 5 cs #", "CPU0", "12",
                     "1.5,CPU0,5,,cs", "a-1,5,,cs,1,1,", '"a', "<not counted>", ",,x", "Topdown"):
            for form in forms:
                with self.subTest(form.format(name)):
                    recording = read(form.format(name), "-H")
                    row = recording.total("thread")
                    self.assertEqual((row["comm"], row["tid"], counts(row), recording.notes),
                                     (name, 12, {"cs": 5}, {}))

    def test_a_report_without_counts_has_its_elapsed_time(self):
        text = (" Performance counter stats for 'x' (2 runs):\n\n"
                "   # Table of individual measurements:\n   0.4900 (-0.0100) #\n"
                "   0.5100 (+0.0100) ##\n\n   # Final result:\n"
                "   0.50000 +- 0.01000 seconds time elapsed  ( +-  2.00% )\n")
        recording = read(text)
        self.assertEqual((recording.total()["interval"], recording.total()["runs"],
                          set(recording.notes)), (0.5, 2, {"means"}))

    def test_the_share_of_a_metric_group_is_not_that_of_the_count_before(self):
        self.assertRead(TEXT.replace("   <not supported>", """\
             TopdownL1 (cpu_atom)                 #     32.3 %  tma_retiring
                                                  #     45.7 %  tma_frontend_bound   (50.00%)
   <not supported>"""))

    def test_one_cgroup_may_be_split_by_cpu(self):
        recording = read("CPU0,4,,cs,A,10,100.00,,\nCPU1,5,,cs,A,10,100.00,,\n", "-A")
        self.assertEqual([count(row, "cs") for row in (recording.total("cpu", cpu=1),
                                                       recording.total())], [5, 9])

    def test_run_time_and_percentage_get_their_names(self):
        cycles = read(CSV).total()["events"]["cycles"]
        self.assertEqual((cycles["running_ns"], cycles["enabled_ns"]), (925920000, 1234560000))

    def test_the_running_share_may_follow_a_second_metric(self):
        total = read(" Performance counter stats for 'x':\n\n"
                     "     1,000      instructions   #    0.50  insn per cycle\n"
                     "                               #    0.30  stalled cycles per insn  (80.00%)\n"
                     "     2,000      cycles\n\n     1.0 seconds time elapsed\n").total()
        self.assertEqual({name: event["state"] for name, event in total["events"].items()},
                         {"instructions": "scaled", "cycles": "exact"})
        self.assertAlmostEqual(total["running_pct"], 80, delta=0.01)

    def test_a_cgroup_is_not_added_to_the_root(self):
        lines = "{0}1000,,cycles,/,10,100.00,,\n{0}400,,cycles,A,10,100.00,,\n"
        self.assertEqual(counts(read(lines.format("")).total()), {"cycles": 1000})
        self.assertIn("split by CPU", refusal(lines.format("CPU0,")))

    def test_the_clock_of_the_root_cgroup_is_not_cpu_time(self):
        line = "1.000000000,500.00,msec,cpu-clock,{},500000000,100.00,,\n"
        self.assertEqual(read(line.format("A")).total()["cpu_pct"], 50)
        self.assertNotIn("cpu_pct", read(line.format("/")).total())

    def test_cgroups_are_not_added_to_what_was_counted_without_one(self):
        recording = read("400,,cycles,A,10,100.00,,\n1000,,cycles,,10,100.00,,\n", "--per-cgroup")
        self.assertEqual(counts(recording.total()), {"cycles": 1000})
        self.assertEqual(counts(recording.total("cgroup")), {"cycles": 400})
        self.assertEqual(recording.notes, {})

    def test_no_ratio_is_made_of_events_from_different_cgroups(self):
        for other, instructions in ("B", None), ("", 1000):
            with self.subTest(other):
                recording = read(f"400,,cycles,A,10,100.00,,\n"
                                 f"1000,,instructions,{other},10,100.00,,\n")
                self.assertEqual(counts(recording.total()),
                                 {"cycles": None, "instructions": instructions})
                self.assertIsNone(recording.total()["ipc"])
                self.assertIn("--per-cgroup", recording.notes["cgroups_differ"])

    def test_perf_csv_keeps_threads_apart_without_quotes(self):
        text = harness.run("--perf-csv", "-H", "-i", "-", input="a,b-13;5;;cycles;10;100.00;;\n")
        self.assertTrue(text.stdout.startswith("a_b-13,5,,cycles,"), text.stdout)

    def test_clocks_of_every_version(self):
        for line in ("1.500000,,task-clock,1500100,100.00", "1500000,,task-clock,1500100,100.00",
                     "1.500000,task-clock", "   1.500000   task-clock (msec)  # 0.9 CPUs utilized",
                     "   1,500,000   task-clock  # 0.9 CPUs utilized"):
            with self.subTest(line):
                self.assertEqual(counts(read(line + "\n").total()), {"task-clock": 1500000})

    def test_names(self):
        lines = ("7,,cha/event=0x34,umask=0x1/,5,100.00,,\n10,,cycles:u,5,100.00,,\n"
                 "20,,instructions,5,100.00,,\n30,,ref-cycles,5,100.00,,\n"
                 "21,,instructions,5,100.00,,\n"
                 "1.25,Joules,power/energy-pkg/,5,100.00,,\n,225849327050,100.00,,,,TopdownL1\n")
        total = read(lines).total()
        self.assertEqual(counts(total),
                         {"cha/event=0x34,umask=0x1/": 7, "cycles:u": 10, "instructions": 20,
                          "ref-cycles": 30, "instructions#2": 21, "power/energy-pkg/": 1.25})
        self.assertNotIn("ipc", total)

    def test_repeated_runs(self):
        text = TEXT.replace("':", "' (4 runs):").replace("K/sec", "K/sec ( +-  2.00% )")
        total = read(text).total()
        self.assertEqual((total["runs"], total["events"]["page-faults"]["stddev"]), (4, 60))
        for line in "75,,cs,2.00%,9,50.00,,", "75,,cs,9,50.00,2.00%,,", "75,,cs,2,00%,9,50,00,,":
            recording = read(line + "\n")
            self.assertEqual((count(recording.total(), "cs"), recording.total()["running_pct"]),
                             (75, 50))
            self.assertIn("means", recording.notes)

    def test_appended_reports_are_added_up_and_say_so(self):
        for text in TEXT, CSV, "# started on Sat Jan  1 00:00:00 2000\n\n" + CSV:
            recording = read("".join(text.replace("1234560000", f"123456000{run}")
                                     for run in range(3)), "-d", 1)
            self.assertEqual([count(row, "page-faults") for row in recording.rows()], [1500] * 3)
            self.assertEqual(count(recording.total(), "page-faults"), 4500)
            self.assertIn("3", recording.notes["several_reports"])

    def test_an_event_that_is_given_twice_is_not_a_second_report(self):
        recording = read("201.86,msec,task-clock,201858690,100.00,0.997,CPUs utilized\n" * 2)
        self.assertEqual((counts(recording.total()), recording.notes),
                         ({"task-clock": 201860000, "task-clock#2": 201860000}, {}))

    def test_unlike_reports_keep_their_own_rates_and_have_none_in_common(self):
        self.assertEqual(read(TEXT * 2).total()["cpu_pct"], read(TEXT).total()["cpu_pct"])
        for other, cpu_state in ((re.sub(r".*elapsed\n", "", TEXT), None),
                                 (re.sub(r".*task-clock.*\n", "", TEXT), "partial"),
                                 (TEXT.replace("./loop", "system wide"), "partial")):
            recording = read(TEXT + other, "-d", 1)
            first, total = recording.rows()[0], recording.total()
            self.assertEqual((first["interval"], first["events"]["page-faults"]["rate"]), (2, 750))
            self.assertEqual((count(total, "page-faults"), total["interval"], total["cpu_pct"],
                              total.get("cpu_state")), (3000, None, None, cpu_state))
            self.assertIn("reports_differ", recording.notes)

    def test_no_frequency_comes_from_one_reports_clock_and_two_reports_cycles(self):
        total = read(TEXT + re.sub(r".*task-clock.*\n", "", TEXT)).total()
        self.assertEqual((total["ipc"], total.get("ghz")), (1.5, None))

    def test_reports_on_other_threads_are_alike_and_the_busiest_comes_first(self):
        reports = ["# started on Sat Jan  1 00:00:00 2000\n" + "".join(
            f"a-{tid},{tid}.00,msec,task-clock,9,100.00,,\n" for tid in tids)
            for tids in ((1, 2), (3,))]
        recording = read("".join(reports), "-H")
        self.assertNotIn("reports_differ", recording.notes)
        self.assertEqual([row["tid"] for row in recording.totals("thread")], [3, 2, 1])

    def test_a_counted_clock_has_no_mode(self):
        self.assertEqual(read("5.00,msec,task-clock:u,9,100.00,,\n").header["events"][0]["mode"],
                         "all")

    def test_a_small_mean_keeps_its_fraction(self):
        text = " Performance counter stats for 'x' (5 runs):\n\n 0.20 cpu-migrations\n"
        self.assertRegex(harness.run("-b", "-i", "-", input=text).stdout, r" 0\.20 +cpu-migrations")

    def test_threads_and_cgroups(self):
        for text in ("my, 1-x-12,5,,cs,9,100.00,,\nb-13,6,,cs,9,100.00,,\n",
                     " Performance counter stats for process id '12':\n"
                     " my, 1-x-12   5   cs\n b-13   6   cs\n"):
            recording = read(text.replace(", ", ","), "-H")
            self.assertEqual(recording.total("thread", tid=12)["comm"], "my,1-x")
            self.assertEqual(count(recording.total(), "cs"), 11)
        recording = read("9,,cs,a,9,100.00,,\n4,,cs,a/b,9,100.00,,\n1,,cs,c,9,100.00,,\n",
                         "--per-cgroup")
        self.assertEqual(count(recording.total("cgroup", cgroup="a/b"), "cs"), 4)
        self.assertEqual(count(recording.total(), "cs"), 10)


class Intervals(harness.TestCase):
    LINES = "".join(f"     {time:.9f},CPU{cpu},{value + cpu},,cs,1000,100.00,,\n"
                    for time, value in ((1, 10), (2, 20), (2.5, 30)) for cpu in (0, 1))

    def test_intervals(self):
        recording = read(self.LINES, "-d", 1, "-A")
        self.assertEqual([(row["time"], row["interval"], count(row, "cs"), row.get("cut_short"))
                          for row in recording.rows()],
                         [(1, 1, 21, None), (2, 1, 41, None), (2.5, 0.5, 61, True)])
        self.assertEqual(count(recording.total("cpu", cpu=1), "cs"), 63)

    def test_a_summary_is_not_added_again_but_another_report_is(self):
        for prefix, value, expected in ("summary,", 60, 123), ("", 60, 123), ("", 7, 193):
            text = (f"{self.LINES}{prefix}CPU0,{value},,cs,1,100.00,,\n"
                    f"{prefix}CPU1,63,,cs,1,100.00,,\n")
            self.assertEqual(count(read(text).total(), "cs"), expected)

    def test_time_goes_on_over_appended_series(self):
        self.assertEqual([row["time"] for row in read(self.LINES * 2, "-d", 1).rows()],
                         [1, 2, 2.5, 3.5, 4.5, 5])

    def test_the_tail_of_a_log_has_no_rates_for_its_first_interval(self):
        tail = "".join(f"{time}.000000000,10,,cs,1000,100.00,,\n" for time in (7, 8, 9))
        recording = read(tail, "-d", 1)
        self.assertEqual([(row["time"], row["interval"]) for row in recording.rows()],
                         [(7, None), (8, 1), (9, 1)])
        total = recording.total()
        self.assertEqual((count(total, "cs"), total["interval"]), (30, None))
        self.assertIn("no_start", recording.notes)
        self.assertEqual(read("# started on Sat Jan  1 00:00:00 2000\n" + tail).notes, {})

    @staticmethod
    def log(*intervals):
        """Each has its end, and the seconds for which its counter was enabled."""
        return "".join(f"{time:.9f},10,,cs,{round(enabled * 1e9)},100.00,,\n"
                       for time, enabled in intervals)

    def assertLengths(self, text, lengths, notes=()):
        recording = read(text, "-d", 1)
        self.assertEqual([row["interval"] for row in recording.rows()], lengths)
        self.assertEqual(recording.total()["interval"], None if None in lengths else sum(lengths))
        self.assertCountEqual(recording.notes.keys() - {"own_intervals"}, notes)

    def test_counters_on_cpus_tell_a_gap_from_a_late_interval(self):
        self.assertLengths(self.log((1, 4), (2, 4), (5, 4), (6, 4)), [1, 1, 1, 1])
        self.assertLengths(self.log((1, 4), (2, 4), (5, 12), (6, 4)), [1, 1, 3, 1])
        self.assertLengths(self.log((120, 4), (121, 4)), [1, 1])
        self.assertLengths(self.log((5, 20), (7, 8)), [5, 2])

    def test_a_tasks_interval_after_a_gap_has_no_length(self):
        self.assertLengths(self.log((1, .3), (2, .4), (5, .3), (6, .2)), [1, 1, None, 1], ["gap"])
        self.assertLengths(self.log((1, .3), (2, .4), (5.5, .1)), [1, 1, None], ["gap"])
        self.assertLengths(self.log((1, .3), (2, .4), (4.5, .3), (5.5, .2)), [1, 1, 2.5, 1])

    def test_a_lone_interval_has_a_length_only_if_it_can_be_the_first(self):
        line = "{:.9f},4000.00,msec,cpu-clock,4000000000,100.00,{:.3f},CPUs utilized\n"
        self.assertLengths(line.format(120, 4), [None], ["no_start"])
        self.assertLengths(line.format(8, 0.5), [8])

    def test_a_log_too_short_to_show_its_delay_begins_at_0(self):
        self.assertLengths(self.log((2, .003), (2.25, .001)), [2, 0.25])
        self.assertLengths(self.log((60, .003)), [60])

    def test_a_summary_may_differ_by_what_its_intervals_lost_in_rounding(self):
        text = "".join(f"{time}.000000000,0.04,msec,task-clock,44000,100.00,,\n" for time in (1, 2))
        total = read(text + "0.09,msec,task-clock,88000,100.00,,\n").total()
        self.assertEqual(count(total, "task-clock"), 80000)

    def test_the_summary_of_a_tail_is_not_added(self):
        text = self.log((7, .3), (8, .4), (9, .3)) + "90,,cs,1,100.00,,\n"
        self.assertEqual(count(read(text).total(), "cs"), 30)

    def test_a_second_metric_has_a_line_of_its_own(self):
        for metric in ",,,,,0.20,stalled cycles per insn", ",900,100.00,,,,TopdownL1 (cpu_core)":
            text = "".join(f"{time}.000000000,2000,,instructions,9,100.00,2.00,insn per cycle\n"
                           f"{time}.000000000,{metric}\n" for time in (1, 2))
            self.assertLengths(text, [1, 1])
            self.assertEqual(counts(read(text).total()), {"instructions": 4000})

    def test_a_tail_that_starts_within_an_interval(self):
        recording = read(self.LINES.partition("\n")[2] + self.LINES, "-d", 1)
        self.assertEqual([(row["interval"], row["events"]["cs"]["state"])
                          for row in recording.rows()[:2]], [(None, "partial"), (1, "exact")])
        self.assertEqual(set(recording.notes), {"no_start", "several_reports"})

    def test_ratios_are_of_the_intervals_that_each_event_was_counted_in(self):
        """3 GHz at an IPC of 2, with cycles in two intervals and instructions in one."""
        lines = [(time, event, value if time <= last else None)
                 for time in (1, 2, 3)
                 for event, value, last in (("cycles", 3 * 10**9, 2),
                                            ("instructions", 6 * 10**9, 1))]
        csv = "".join(f"{time}.000000000,{value},,{event},1000000000,100.00,,\n" if value else
                      f"{time}.000000000,<not counted>,,{event},0,0.00,,\n"
                      for time, event, value in lines)
        text = [f" {time}.000000000 {value:,} {event}\n" if value else
                f" {time}.000000000 <not counted> {event} (0.00%)\n"
                for time, event, value in lines]
        clocked = sorted(text + [f" {time}.000000000 1,000.00 msec task-clock\n"
                                 for time in (1, 2, 3)])
        for form, ghz in (csv, 3), ("".join(clocked), 3), ("".join(text), None):
            recording = read(form, "-d", 1)
            self.assertEqual((recording.total()["ipc"], recording.total().get("ghz")), (2, ghz))
            self.assertEqual([row["running_pct"] for row in recording.rows()], [100, 0, 0])

    def test_a_cut_file_gives_what_it_holds(self):
        for cut in 8, 12, 25:
            recording = read(self.LINES[:-cut])
            self.assertEqual(count(recording.total(), "cs"), 92)
            self.assertEqual(recording.total()["events"]["cs"]["state"], "partial")
            self.assertIn("truncated", recording.notes)


@needs_tmux
class Pipelines(harness.TestCase):
    def start(self, writer_traps):
        """The writer says when pmtop has begun to read: no pipe holds this many blank lines."""
        writer = (f"trap {writer_traps} INT; echo 1500,,cs,9,100.00,,; yes '' | head -n 2000000; "
                  "echo waiting >&2; sleep 600")
        script = f'trap : INT; ({writer}) | "$0" -b -i -; echo status $?; read -r _'
        terminal = Terminal("sh", "-c", script, harness.PMTOP)
        self.addCleanup(terminal.close)
        terminal.wait_for("waiting")
        return terminal

    def test_ctrl_c_ends_the_writer_and_gives_the_totals(self):
        terminal = self.start("-")
        terminal.press("C-c")
        self.assertRegex(terminal.wait_for("status 0"), r"1,500 +cs")

    def test_a_second_ctrl_c_ends_pmtop(self):
        terminal = self.start("''")
        shell = pathlib.Path(f"/proc/{terminal.pid}/task/{terminal.pid}/children")
        terminal.wait_until(lambda _: terminal.press("C-c") or len(shell.read_text().split()) < 2,
                            "pmtop to end")
        self.assertNotIn("1,500", terminal.screen())


class Hybrid(harness.TestCase):
    @staticmethod
    def lines(core, atom):
        return "".join(f"{value * times},,cpu_{kind}/{event}/,{run},{share:.2f},,\n"
                       for event, times in (("cycles", 1), ("instructions", 2))
                       for kind, (value, run, share) in (("core", core), ("atom", atom)))

    def test_a_machines_cores_are_added(self):
        total = read(self.lines((4000, 800, 100), (2000, 800, 100))).total()
        self.assertEqual((count(total, "cycles"), total["ipc"], total["ipc_cpu_atom"]),
                         (6000, 2, 2))

    def test_a_tasks_counts_are_scaled_once(self):
        total = read(self.lines((4000, 750, 75), (2000, 250, 25))).total()
        self.assertEqual((count(total, "cycles"), count(total, "cpu_core/cycles/")), (3500, 4000))

    def test_a_task_that_stays_on_one_kind_of_core_is_not_multiplexed(self):
        text = ("1.000000000,1000.00,msec,task-clock,1000000000,100.00,,\n"
                "1.000000000,<not counted>,,cpu_atom/cycles/,0,0.00,,\n"
                "1.000000000,3000000000,,cpu_core/cycles/,1000000000,100.00,,\n")
        self.assertEqual(read(text).total()["running_pct"], 100)

    def test_a_share_that_was_cut_to_whole_percents_does_not_make_a_task_a_machine(self):
        total = read(self.lines((4000, 951, 95), (2000, 49, 4))).total()
        self.assertEqual(count(total, "cycles"), 3902)

    def test_a_tasks_intervals_in_text(self):
        text = (" 1.000000000  400.00 msec task-clock\n"
                " 1.000000000  4,000   cpu_core/cycles/  (75.00%)\n"
                " 1.000000000  2,000   cpu_atom/cycles/  (25.00%)\n")
        self.assertEqual(count(read(text).total(), "cycles"), 3500)

    def test_the_title_of_perf_stat_report_does_not_say_what_was_counted(self):
        text = (" Performance counter stats for '/usr/bin/perf stat record -a sleep 1':\n"
                "  6,000   cpu_core/cycles/  (80.00%)\n  2,000   cpu_atom/cycles/  (60.00%)\n"
                "  1.000000000 seconds time elapsed\n")
        self.assertEqual(count(read(text).total(), "cycles"), 8000)

    def test_any_named_event_is_added_but_no_code(self):
        total = read("".join(f"{value},,cpu_{kind}/{event}/,800,100.00,,\n"
                             for event in ("ref-cycles", "event=0x3c", "r3c")
                             for kind, value in (("core", 4), ("atom", 2)))).total()
        self.assertEqual({name: value for name, value in counts(total).items()
                          if "/" not in name}, {"ref-cycles": 6})

    def test_no_ratio_is_made_of_different_cores(self):
        line = "{},,{},800,100.00,,\n".format
        apart = read(line(4000, "cpu_core/cycles/") + line(1000, "cpu_atom/instructions/"))
        self.assertNotIn("ipc", apart.total())
        unnamed = read(self.lines((4000, 800, 100), (2000, 800, 100))
                       + line(100, "L1-dcache-loads") + line(50, "L1-dcache-loads")
                       + line(10, "L1-dcache-load-misses")
                       + line("<not supported>", "L1-dcache-load-misses")).total()
        self.assertEqual([count(unnamed, "L1-dcache-loads"), unnamed.get("l1d_miss_pct"),
                          count(unnamed, "cpu_core/L1-dcache-load-misses/")], [150, None, 10])

    def test_the_threads_of_perf_6_1_lack_their_pmus(self):
        line = "a-1,{},,cycles,{},{:.2f},,\n".format
        self.assertEqual(counts(read(line(4000, 750, 75) + line(2000, 250, 25)
                                     + "a-1,1,,cs,1000,100.00,,\n").total()),
                         {"cycles": 3500, "cpu_core/cycles/": 4000, "cpu_atom/cycles/": 2000,
                          "cs": 1})

    def test_a_cpu_is_not_missing_from_another_types_count(self):
        total = read("CPU0,<not counted>,,cpu_atom/cycles/,0,100.00,,\n"
                     "CPU1,2,,cpu_atom/cycles/,9,100.00,,\nCPU0,4,,cpu_core/cycles/,9,100.00,,\n"
                     "CPU1,<not counted>,,cpu_core/cycles/,0,100.00,,\n").total()
        self.assertEqual([event["state"] for event in total["events"].values()], ["exact"] * 3)

    def test_the_clock_decides_what_is_otherwise_unclear(self):
        halves = self.lines((4000, 500000, 50), (2000, 500000, 50))
        self.assertIsNone(count(read(halves).total(), "cycles"))
        self.assertIn("hybrid_unclear", read(halves).notes)
        for clock, expected in (1, 3000), (2, 6000):
            text = f"{halves}{clock}.00,msec,task-clock,{clock}000000,100.00,,\n"
            self.assertEqual(count(read(text).total(), "cycles"), expected)


class Refusals(harness.TestCase):
    def test_the_line_and_the_cause_are_named(self):
        self.assertRegex(refusal(CSV.replace("1234.56", "1.234")), "line 1: .*1234 or 1.234")
        self.assertRegex(refusal(CSV.replace("2000000000", "2E+09")), r"line 3: .*2E\+09")
        self.assertRegex(refusal(TEXT.replace("2,000,000,000", "2,000,0,00")),
                         "line 6: .*2,000,0,00")

    def test_no_damaged_line_is_dropped_or_read_in_another_way(self):
        for head in "", "1.001159974,", "1.001159974,CPU0,", "1.001159974,S0,2,", "a-1,":
            good = f"{head}5,,cs,9,100.00,,\n"
            for bad in ("n/a,msec,task-clock,9,100.00,,", ",msec,task-clock,9,100.00,,",
                        "1.2E+04,,faults,9,100.00,,", "#N/A,,my_event,9,100.00,,",
                        "-5,,faults,9,100.00,,", "5,,faults,n/a,100.00,,"):
                with self.subTest(head + bad):
                    self.assertIn("line 1: cannot read", refusal(f"{head}{bad}\n{good}"))
                    self.assertIn("line 2: cannot read", refusal(f"{good}{head}{bad}\n"))

    @harness.needs_library("JANSSON", "jansson")
    def test_json_without_a_count(self):
        self.assertIn("line 2", refusal(JSON.replace('"counter-value" : "1500", ', "")))

    def test_a_line_is_held_to_the_fields_of_the_first(self):
        for line in "1.000000000,5,,cs,9,100.00,,", ",CPU1,5,,cs,9,100.00,,":
            self.assertRegex(refusal(f"1.000000000,CPU0,5,,cs,9,100.00,,\n{line}\n"),
                             "line 2: .* fields of line 1")

    def test_a_prefix_on_every_line(self):
        for text, line in (TEXT, 2), (CSV, 1), ("  1.000000000   300   page-faults\n", 1):
            self.assertIn(f"line {line}: cannot read",
                          refusal(re.sub("(?m)^", "1700000002 ", text)))

    def test_other_tools_and_metrics_alone(self):
        self.assertIn("line 1: cannot read",
                      refusal("Performance counter statistics:\n  400  context-switches\n"))
        self.assertRegex(refusal(" Performance counter stats for 'x':\n %  tma_retiring\n  19.2\n"
                                 "  0.5 seconds time elapsed\n"), "line 2: .*--metric-only")

    def test_a_clock_in_an_unknown_unit(self):
        self.assertRegex(refusal(CSV.replace("msec", "sec")), "line 1: task-clock .*'sec'")

    def test_rows_that_the_file_lacks(self):
        self.assertIn("'process'", read(CSV, "-P").notes["rows_not_stored"])

    def test_other_files(self):
        self.assertIn("no counts found", refusal(""))
        self.assertIn("no counts found", refusal("name,age\nAda,36\n"))
        self.assertIn("UTF-8", refusal("\0".join(CSV)))

    def test_limits(self):
        self.assertIn("limit", refusal("1" * 2000000))
        self.assertIn("at most", refusal("".join(f"1,,event{i},1,100.00\n" for i in range(2000))))


class FromPerf(harness.TestCase):
    """fixtures/README has the commands, and the page faults that each file adds up to."""

    def test_fixtures(self):
        table = re.findall(r"(?m)^(\w+\.\w+) +(\d+) +(\S+)", (FIXTURES / "README").read_text())
        self.assertCountEqual([name for name, _, _ in table],
                              [path.name for path in FIXTURES.glob("*.*")])
        for name, faults, rows in table:
            with self.subTest(name):
                path = FIXTURES / name
                if path.suffix == ".json" and not harness.built_with("JANSSON"):
                    self.skipTest("built without jansson")
                recording = harness.record("-i", path, *[f"--per-{rows}"] * (rows != "all"))
                self.assertEqual(sum(count(row, "page-faults") or 0
                                     for row in recording.totals(rows)),
                                 int(faults))
                self.assertEqual(count(recording.total(), "page-faults"), int(faults))
                self.assertEqual(list(recording.total()["events"]),
                                 ["task-clock", "page-faults", "cycles"])
                self.assertLessEqual(set(recording.notes), {"means"})


@unittest.skipUnless(harness.CORPUS and pathlib.Path(harness.CORPUS, "perfstat").is_dir(),
                     "PMTOP_CORPUS names no folder with perfstat/")
class Corpus(harness.TestCase):
    def test_totals_are_those_in_its_readme(self):
        """Its table's rows end with cycles, instructions and IPC, each with the sum last."""
        table = pathlib.Path(harness.CORPUS, "README.md").read_text()
        paths = list(pathlib.Path(harness.CORPUS, "perfstat").iterdir())
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                cells = re.search(rf"(?m)^\| `{re.escape(path.name)}`.*", table)[0].split("|")
                cycles, instructions, ipc = (float(cell.split()[-1]) for cell in cells[-4:-1])
                recording = harness.record("-i", path)
                by_role = {event.get("role"): count(recording.total(), event["name"])
                           for event in recording.header["events"]}
                self.assertEqual((by_role["cycles"], by_role["instructions"]),
                                 (cycles, instructions))
                self.assertAlmostEqual(recording.total()["ipc"], ipc, places=4)
