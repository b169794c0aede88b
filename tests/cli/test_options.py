"""Every option and argument takes effect, or is refused with the form that works."""

import harness
import sim
import tables


class Refusals(harness.TestCase):
    def refused(self, words, remedy, **options):
        with self.subTest(words):
            done = harness.run(*words.split(), status=2, timeout=30, **options)
            self.assertRegex(done.stderr, r"\Apmtop: .*\n\Z")
            self.assertIn(remedy, done.stderr)

    def test_options_that_would_have_no_effect(self):
        for words, remedy in [
            ("--call-graph", "add -S"), ("-F 99", "add -S"), ("-c 1", "-C"), ("--top 3", "add -P"),
            ("-s ipc", "add -P"), ("-i x -u 0", "-i"), ("-i x -F 9", "-i"),
            ("-j --columns ipc", "use -x"), ("--perf-csv --columns ipc", "use -x"),
            ("--folded -P", "--folded"), ("--dump-samples --summary", "dump"),
            ("--dump-samples -S --filter x", "dump"), ("--prometheus x -P", "add -b"),
            ("--prometheus x -S", "not samples"), ("-G a -G b", "once"), ("-i a -i b", "once"),
            ("-d 1 5", "-n 5"), ("-n 1 1 5", "not both"), ("-i - --baseline -", "only one"),
            ("--list --doctor", "alone"), ("--doctor -- true", "alone"),
            ("--selftest 1", "too many"), ("--", "must follow"),
        ]:
            self.refused(words, remedy)

    def test_two_values_for_one_option(self):
        for words in ("-d 1 -d 2", "-d 1 -I 50", "-n 1 -n 2", "-S -F 9 -F 99", "-S -c 1 -c 2",
                      "-P --top 1 --top 2", "-x, -x;", "-S --call-graph --call-graph=fp"):
            self.refused(words, "give only one")
        self.assertEqual(len(sim.busy().record("-d", 1, "-I", 1000, "-n", 2, "-n", 2).rows()), 2)

    def test_options_for_stacks(self):
        for words, remedy in [
            ("-S --call-graph lbr", "use auto, fp, dwarf"), ("-S --call-graph=fp,8", "dwarf,SIZE"),
            ("-S --call-graph dwarf,70000", "65528"), ("-S --call-graph=dwarf,", "whole number"),
            ("--tree", "give -S"), ("-H --tree", "-P or"), ("-P --tree=bottom-up", "only calls"),
            ("--off-cpu -e cycles", "drop -e"), ("--off-cpu -g sched", "drop -e"),
            ("--perf-csv -P -H", "its first thread"),
            ("--descendants", "for -p"), ("-p 3-", "list of numbers"),
            ("-S --tree=up", "bottom-up"), ("-S --tree --folded", "--folded"),
            ("--callers a --annotate b", "same function"), ("--callers=", "empty"),
            ("--annotate a --perf-csv", "use -x"), ("-S --tree --baseline x", "-S alone"),
            ("--from 1m", "add -i"), ("-i x --to noon", "not a time"), ("--keep 1d", "--record"),
            ("--record x --keep 500", "neither an age"), ("--record x --keep 1K", "too little"),
            ("--record x --keep 500m", "minutes or megabytes"),
            ("--record x --keep 1d --keep 2d", "one age"), ("--record x -w y", "second pmtop"),
            ("--record x -P", "add -b"), ("--record x -b -S -e cs", "samples only the clock"),
            ("-i x -S --call-graph=fp", "no method"), ("-i x --call-graph", "use -S"),
            ("--flame -", "needs a file"), ("--explore", "command"),
            ("--explore -- true", "terminal"),
        ]:
            self.refused(words, remedy)

    def test_the_reports_take_no_other_option(self):
        allowed = {"batch", "doctor", "event-tables", "help", "version"}
        for name in {name for _, name in tables.options()} - allowed:
            self.assertEqual(harness.run("--doctor", f"--{name}", "1", status=2).stdout, "")

    def test_an_option_is_not_taken_for_an_argument(self):
        for words, remedy in [("-S -g -p 1", "--call-graph"), ("-g -- true", "--call-graph"),
                              ("-g ./program", "--call-graph"), ("-o -x,", "FILE"),
                              ("-w --call-graph", "FILE"), ("-x -P", "SEP")]:
            self.refused(words, remedy, cwd=self.scratch())
        machine = sim.Machine().task(7, "-bash", {0: 1}).task(8, "bash", {1: 1})
        rows = machine.record("-P", "--filter", "-bash", 1, 1).rows("process")
        self.assertEqual(rows[0]["pid"], 7)

    def test_a_second_pid_is_not_taken_for_a_delay(self):
        one, two = (self.spawn("sleep", 60).pid for _ in range(2))
        self.refused(f"-p {one} {two}", f"-p {one},{two}")

    def test_perfs_subcommands(self):
        for words, remedy in [("stat -ddd true", "-- COMMAND"), ("top -g", "pmtop -S"),
                              ("record -g true", "pmtop -w"), ("report --stdio", "pmtop -i")]:
            self.refused(words, remedy)

    def test_a_file_or_a_bare_name(self):
        self.refused("/etc/passwd", "-i /etc/passwd")
        self.refused("true", "-- true")


class Effects(harness.TestCase):
    @harness.needs_own_events
    def test_a_path_begins_the_command(self):
        done = harness.run("-e", "faults", "/bin/echo", "-j", "--", "x")
        self.assertEqual(done.stdout, "-j -- x\n")
        self.assertIn("faults", done.stderr)

    def test_call_graph_takes_a_method_but_not_a_delay(self):
        self.assertEqual([row["interval"] for row in
                          sim.busy().record("-S", "--call-graph", 2, 3).rows()], [2] * 3)
        for words in ("--call-graph=fp", "--call-graph fp", "--call-graph auto,8192"):
            run = sim.busy().record("-S", *words.split(), 1, 1)
            self.assertIn("total_pct", run.rows("symbol")[0])

    def test_a_set_is_sampled(self):
        events = sim.busy().record("-S", "-g", "branch", "-n", 1).header["events"]
        self.assertEqual([event["name"] for event in events],
                         ["cycles", "instructions", "branches", "branch-misses"])
        self.assertIn("-e cycles", sim.busy().run("-S", "-g", "topdown", "-n", 1, status=2).stderr)
