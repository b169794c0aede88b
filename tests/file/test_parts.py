"""--from, --to, -d and targets on files other than the recorder's."""

import harness
import sim

STAT = "".join(f"{second}.000000000,CPU{cpu},{second * 10 + cpu},,page-faults,1000000000,100.00,,\n"
               for second in range(1, 7) for cpu in range(2))


def story():
    machine = sim.Machine("icelake").task(812, "server", {0: 0.5}, code={"main;serve": 1})
    machine.at(2).task(900, "burst", {1: 1}, code={"main;crunch": 1})
    return machine.at(4).exit(900)


class PerfStat(harness.TestCase):
    def faults(self, *args):
        read = harness.record("-i", "-", *args, input=STAT)
        return [harness.count(row, "page-faults") for row in [*read.select("row"), read.total()]]

    def test_a_range_a_cpu_and_a_delay(self):
        self.assertEqual(self.faults("--from", 2, "--to", "-2s"), [61 + 81])
        self.assertEqual(self.faults("--from", "-1s", "-C", 1), [61])
        self.assertEqual(self.faults("-d", 3, "-C", 0), [60, 150, 210])

    def test_what_it_cannot_tell_is_refused(self):
        for args, why in ((("--from", "14:00"), "does not say the time of day"),
                          (("--from", "1m"), "it lasts 6.0 s"),
                          (("-p", 1), "no rows of processes for -p")):
            self.assertIn(why, harness.run("-b", "-i", "-", *args, input=STAT, status=2).stderr)
        done = harness.run("-b", "-i", "-", "--to", 1,
                           input="5,,page-faults,9,100.00,,\n", status=2)
        self.assertIn("only totals", done.stderr)


@harness.needs_library("JANSSON", "jansson")
class JsonLines(harness.TestCase):
    def test_a_stored_total_gives_way_to_that_of_the_part(self):
        log = story().run("-j", "-P", "-n", 6, "--summary").stdout
        for args, cycles in ((("--from", "14:02:11"), 5 * 1.5e9 + 6e9), (("-p", "server"), 9e9),
                             (("-p", 812, "--to", "2s"), 3e9)):
            total = harness.record("-i", "-", *args, input=log).total()
            self.assertWithin(harness.count(total, "cycles"), cycles, 0.01)

    def test_a_time_of_day_outside_the_file_is_the_nearest(self):
        log = story().run("-j", "-n", 6).stdout
        for args in (("--from", "14:10"), ("--to", "14:00"), ("--from", "1s", "--to", "14:00"),
                     ("--from", "14:02:14", "--to", "14:02:12"),
                     ("--from", "4s", "--to", "14:02:12")):
            done = harness.run("-b", "-i", "-", *args, input=log, status=2)
            self.assertIn("nothing lies in that range", done.stderr)
        for args in (("--from", "14:00"), ("--to", "14:10"), ("--to", "01:00"),
                     ("--from", "23:00", "--to", "15:00")):
            self.assertEqual(harness.record("-i", "-", *args, input=log).total()["interval"], 6)

    def test_a_process_by_name_has_threads_of_other_names(self):
        machine = story().at(0).task(813, "worker", {2: 0.25}, pid=812)
        log = machine.run("-j", "-P", "-H", "-n", 2).stdout

        def read(name):
            return harness.record("-i", "-", "-p", name, "-H", "--per-comm", input=log)
        for scope in "thread", "comm":
            self.assertEqual([(row["comm"], row["cpu_pct"])
                              for row in read("server").totals(scope)],
                             [("server", 50), ("worker", 25)])
        self.assertEqual(read("worker").select("total", scope="thread"), [])

    def test_a_sum_of_rows_that_a_filter_took_from_is_partial(self):
        machine = story().at(0).task(813, "worker", {2: 0.25}, pid=812)
        for rows, name, state in ("-H", "worker", "partial"), ("-P", "server", "exact"):
            log = machine.run("-j", rows, "--filter", name, "-n", 2).stdout
            total = harness.record("-i", "-", "-p", 812, input=log).total()
            self.assertEqual(harness.state(total, "cycles"), state)

    def test_names_that_are_summed_from_the_top_rows_are_partial(self):
        log = story().at(0).task(813, "server", {2: 0.25}, pid=812).run(
            "-j", "-H", "--top", 1, "-n", 2).stdout
        row = harness.record("-i", "-", "-p", 812, "--per-comm", input=log).total("comm")
        self.assertEqual(harness.state(row, "cycles"), "partial")

    def test_rows_that_a_log_lacks_have_a_note(self):
        for stored in (), ("-P",):
            log = story().at(2).exit(812).run("-j", *stored, "-n", 6).stdout
            notes = harness.record("-i", "-", "-P", input=log).notes
            self.assertEqual("rows_not_stored" in notes, not stored)

    def test_by_the_minute(self):
        log = sim.busy().run("-j", "-d", 10, "-n", 12).stdout
        text = harness.run("-b", "-i", "-", "-d", 60, input=log).stdout
        self.assertRegex(text, r"\n14:03:00 .*\n14:04:00 .*\n14:04:10 ")


class PerfData(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.file = cls.class_scratch() / "perf.data"
        story().run("-w", cls.file, "-e", "cpu-clock", "-F", 1000, "-n", 6)

    def seconds(self, *args):
        read = harness.record("-i", self.file, "-P", *args)
        return read, {row["comm"]: round(harness.count(row, "cpu-clock") / 1e9, 1)
                      for row in read.totals("process")}

    def test_samples_are_cut_at_the_ends_of_the_range(self):
        read, seconds = self.seconds("--from", 1.5, "--to", 3.5)
        self.assertEqual(seconds, {"server": 1, "burst": 1.5})
        self.assertEqual(read.total()["interval"], 2)
        self.assertEqual(self.seconds("--from", "14:02:13")[1], {"server": 1.5, "burst": 1})

    def test_intervals_begin_with_the_range(self):
        read, _ = self.seconds("--from", 1.5, "--to", 4, "-d", 1)
        self.assertEqual([(row["time"], row["interval"]) for row in read.rows()],
                         [(2.5, 1), (3.5, 1), (4, 0.5)])

    def test_targets(self):
        for target in ("-p", 900), ("-t", 900), ("-p", "burst"), ("-C", 1):
            self.assertEqual(self.seconds(*target)[1], {"burst": 2}, target)
        self.assertIn("cgroup", harness.run("-b", "-i", self.file, "-G", "/", status=2).stderr)
