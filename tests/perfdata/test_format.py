"""Recordings that are forged here, so that every figure is known."""

import csv
import io
import json
import random
import struct

import forge
import harness
from forge import SECOND, Event, Forge
from harness import count

START = 5 * SECOND


def two_events(**options):
    return Forge(Event("cycles", [1, 2], period=100, flags=["freq"]),
                 Event("instructions", [3, 4], config=1, period=500,
                       fields=forge.USUAL & ~forge.PERIOD | forge.CALLCHAIN | forge.RAW), **options)


def story(f):
    """Over 2.5 s, a shell forks a child that takes another name. CPU 1's records come first."""
    return [
        f.comm(10, "shell"), f.mmap(10, 0x1000, 0x1000, "/nonexistent/shell"),
        f.sample(2, START + 2 * SECOND + SECOND // 2, 4000, pid=11, cpu=1, ip=0x5010),
        f.round(),
        f.sample(1, START, 1000), f.sample(3, START + 1, chain=[0x1000, 0x1100]),
        f.fork(10, 11, START + 2), f.sample(1, START + 3, 2000, pid=11),
        f.comm(11, "worker", START + 4),
        f.mmap(11, 0x5000, 0x1000, "/nonexistent/lib.so", START + 5),
        f.sample(3, START + 6, pid=11, ip=0x5020), f.lost(1, 7, START + 7),
        f.throttle(3, START + 8), f.round(),
    ]


class Case(harness.TestCase):
    def save(self, data):
        path = self.scratch() / "perf.data"
        path.write_bytes(data)
        return path

    def read(self, data, *args):
        return harness.record("-i", self.save(data), *args)

    def refusal(self, data):
        return harness.run("-b", "-i", self.save(data), status=1).stderr

    def counts(self, rows, key, event="cycles"):
        return {row[key]: count(row, event) for row in rows}

    def assertStory(self, out):
        total = out.total()
        cycles, instructions = total["events"]["cycles"], total["events"]["instructions"]
        self.assertEqual((cycles["count"], cycles["samples"], cycles["lost"], cycles["state"]),
                         (7000, 3, 7, "sampled"))
        self.assertEqual((instructions["count"], instructions["throttled"]), (1000, 1))
        self.assertWithin(total["ipc"], 1 / 7, 5)
        self.assertEqual(total["time_sampled"], 2.5)
        self.assertWithin(total["sampling_ratio_pct"], 1.2, 1)
        self.assertEqual(total["records"]["SAMPLE"], 5)
        self.assertEqual(out.header["host"], "example")
        self.assertEqual(self.counts(out.totals("cpu"), "cpu"), {0: 3000, 1: 4000})
        self.assertEqual(self.counts(out.totals("process"), "comm"),
                         {"shell": 1000, "worker": 6000})
        self.assertEqual(self.counts(out.totals("comm"), "comm"), {"shell": 3000, "worker": 4000})
        self.assertEqual(self.counts(out.totals("dso"), "dso"), {"shell": 3000, "lib.so": 4000})
        self.assertNotIn("truncated", out.notes)


ROWS = ("-A", "-P", "--per-comm", "--per-dso")


class Containers(Case):
    def test_every_mode_byte_order_and_attribute_size(self):
        for order, attr_size, long_size in (("<", 64, 8), ("<", 136, 8), ("<", 256, 4),
                                            (">", 112, 8), (">", 80, 4)):
            f = two_events(order=order, attr_size=attr_size, long_size=long_size)
            for wrap in (f.file, f.pipe):
                with self.subTest(order=order, attr_size=attr_size, mode=wrap.__name__):
                    self.assertStory(self.read(wrap(story(f)), *ROWS))

    def test_both_modes_through_standard_input(self):
        f = two_events()
        filler = [f.record(40, bytes(60000))] * 5
        for wrap in (f.file, f.pipe):
            self.assertStory(harness.record("-i", "-", *ROWS, input=wrap(filler + story(f)),
                                            encoding=None))

    @harness.needs_library("ZSTD", "libzstd")
    def test_compressed_pieces_that_split_records(self):
        for order, second_kind in (("<", False), ("<", True), (">", True)):
            f = two_events(order=order)
            pieces = f.compressed(story(f), second_kind=second_kind)
            out = self.read(f.file(pieces), *ROWS)
            self.assertStory(out)
            self.assertEqual(out.total()["records"]["TOTAL"], len(pieces) + len(story(f)))
            self.assertIn("truncated", self.read(f.file(pieces[:-2])).notes)

    def test_payloads_outside_records_and_unknown_types_are_skipped(self):
        f = two_events()
        extras = [f.record(71, f.words([24]) + bytes(32)) + b"\xff" * 24,
                  f.record(66, f.pack("II", 16, 0)) + b"\xff" * 16, f.record(200, b"odd")]
        out = self.read(f.pipe(extras + story(f)), *ROWS)
        self.assertStory(out)
        self.assertEqual(out.total()["records"]["UNKNOWN"], 1)

    def test_a_pipe_saved_with_perfs_messages(self):
        f = two_events()
        records = story(f)
        records.insert(5, b"[ perf record: Woken up 1 times to write data ]\n")
        records.append(b"[ perf record: Captured and wrote 0.000 MB - ]\n")
        self.assertStory(self.read(f.pipe(records), *ROWS))

    def test_events_without_names_and_ids_in_the_old_place(self):
        fields = forge.IP | forge.TID | forge.TIME | forge.ID
        for order in "<>":
            f = Forge(Event(None, [1], fields=fields, flags=["exclude_kernel"]),
                      Event(None, [2], forge.TRACEPOINT, 77, 1, fields | forge.CPU), order=order)
            records = [f.record(65, f.words([77]) + forge.padded("sched:sched_switch")),
                       f.sample(1, 1), f.sample(2, 2, cpu=1), f.sample(9, 3)]
            out = self.read(f.pipe(records), "-A")
            events = out.total()["events"]
            self.assertEqual({name: event["count"] for name, event in events.items()},
                             {"cycles:u": 1000, "sched:sched_switch": 1})
            self.assertEqual(self.counts(out.totals("cpu"), "cpu", "sched:sched_switch"), {1: 1})
            self.assertIn("unknown_samples", out.notes)

    def test_the_machine_and_the_time_of_day(self):
        f = two_events()
        cores = (f.pack("I", 1) + f.string("0-1")) * 2 + f.pack("4I", 6, 3, 6, 3)
        nodes = f.pack("IIQQ", 1, 2, 0, 0) + f.string("0-1")
        clock = f.pack("IIQQ", 1, 1, 86400 * SECOND, START - SECOND)
        out = self.read(f.file(story(f), {7: f.pack("II", 2, 2), 13: cores, 14: nodes, 29: clock}),
                        "--per-core", "--per-node")
        self.assertEqual(count(out.total("core", core=6, socket=3), "cycles"), 7000)
        self.assertEqual(count(out.total("node", node=2), "cycles"), 7000)
        self.assertEqual(out.header["start"], "1970-01-02T00:00:01.000Z")


class Figures(Case):
    def test_no_rate_comes_from_a_span_of_a_few_periods(self):
        """Thirty CPUs' clocks fire within microseconds of each other, ten times a second."""
        for options in {"period": 10, "flags": ["freq"]}, {"period": SECOND // 10}:
            f = Forge(Event("cpu-clock", [1], kind=forge.SOFTWARE, **options))
            samples = [f.sample(1, START + tick * SECOND // 10 + cpu * 1000, SECOND // 10, cpu=cpu)
                       for tick in range(31) for cpu in range(30)]
            out = self.read(f.file(samples), "-d", 1)
            *whole, last, total = (row["events"]["cpu-clock"] for row in out.rows() + out.totals())
            for clock in *whole, total:
                self.assertWithin(clock["rate"], 30 * SECOND, 5)
            self.assertEqual((last["samples"], last.get("rate")), (29, None))
            self.assertNotIn("rate", self.read(f.file(samples[:90])).total()["events"]["cpu-clock"])

    def test_intervals_start_at_the_first_sample(self):
        f = two_events()
        out = self.read(f.file(story(f)), "-d", 1, *ROWS)
        self.assertEqual([(row["time"], row["interval"], count(row, "cycles"))
                          for row in out.rows()], [(1, 1, 3000), (2, 1, 0), (2.5, 0.5, 4000)])
        self.assertEqual([bool(row.get("cut_short")) for row in out.rows()], [False, False, True])
        self.assertStory(out)

    def test_a_wild_time_does_not_make_endless_intervals(self):
        f = two_events()
        out = self.read(f.file([f.sample(1, START, 1), f.sample(1, 1 << 62, 2)]), "-d", 0.01)
        self.assertEqual([count(row, "cycles") for row in out.rows()], [1, 0, 2])

    def test_group_reads_count_growth_for_each_id(self):
        options = {"fields": forge.USUAL | forge.READ, "reads": forge.GROUP | forge.FORMAT_ID}
        for order in "<>":
            f = Forge(Event("cycles", [1, 2], **options),
                      Event("instructions", [3, 4], config=1, period=0, **options), order=order)
            total = self.read(f.file([f.sample(1, 1, 9, reads=[2, 100, 1, 300, 3]),
                                      f.sample(2, 2, 9, reads=[2, 50, 2, 100, 4]),
                                      f.sample(1, 3, 9, reads=[2, 250, 1, 500, 3])])).total()
            self.assertEqual((count(total, "cycles"), count(total, "instructions"), total["ipc"]),
                             (300, 600, 2))

    def test_choosing_events(self):
        f = Forge(Event("cycles:P", [1]), Event("cpu/a=1,b=2/", [2], kind=4))
        data = f.file([f.sample(1, 1, 5), f.sample(2, 2, 6)])
        self.assertEqual(list(self.read(data, "-e", "cpu/a=1,b=2/,cycles").total()["events"]),
                         ["cpu/a=1,b=2/", "cycles:P"])
        self.assertEqual(list(self.read(data, "-e", "cpu-cycles").total()["events"]), ["cycles:P"])
        self.assertIn("cycles:P", harness.run("-i", self.save(data), "-e", "cs", status=2).stderr)

    def test_what_the_samples_lack_is_said(self):
        f = Forge(Event("cycles", [1], fields=forge.IP | forge.TID))
        out = self.read(f.file([f.sample(1, 0)] * 3), "-A", "-d", 1)
        self.assertEqual((count(out.total(), "cycles"), out.select("row")), (3000, []))
        self.assertLessEqual({"no_cpus", "no_times"}, set(out.notes))

    def test_dump_records(self):
        f = two_events()
        records = story(f)
        path = self.save(f.file(records))
        lines = [json.loads(line) for line in
                 harness.run("-i", path, "--dump-records", "-j").stdout.splitlines()]
        self.assertEqual([line["size"] for line in lines], [len(record) for record in records])
        self.assertEqual(lines[1]["offset"], f.data_offset + len(records[0]))
        self.assertEqual((lines[0]["record"], lines[0]["fields"]), ("COMM", "exec=0 comm=shell"))
        self.assertEqual((lines[2]["event"], lines[2]["pid"], lines[2]["fields"]),
                         ("cycles", 11, "period=4000 ip=0x5010"))

    def test_dump_samples_is_in_order_of_time(self):
        f = two_events()
        text = harness.run("-i", self.save(f.file(story(f))), "--dump-samples", "-x,").stdout
        self.assertEqual([(line["event"], line["period"], line["pid"])
                          for line in csv.DictReader(io.StringIO(text))],
                         [("cycles", "1000", "10"), ("instructions", "500", "10"),
                          ("cycles", "2000", "11"), ("instructions", "500", "11"),
                          ("cycles", "4000", "11")])


class RecordedCpu(Case):
    def test_the_dtlb_loads_of_amd_give_no_miss_ratio(self):
        cache, dtlb, miss = 3, 3, 1 << 16
        f = Forge(Event("dTLB-loads", [1], cache, dtlb),
                  Event("dTLB-load-misses", [2], cache, dtlb | miss))
        records = [f.sample(1, START, 4000), f.sample(2, START + 1, 1000)]
        for model, ratio in ("Intel(R) Xeon(R)", 25), ("AMD EPYC 9R14", None):
            total = self.read(f.file(records, {8: f.string(model)})).total()
            self.assertEqual(total.get("dtlb_miss_pct"), ratio)


class LargeRounds(Case):
    def read_late_mapping(self, cpus):
        """The mapping is in the ring that is read last, behind 40 MB of other rings' samples."""
        f = two_events()
        samples = [f.sample(3, START + 1, chain=[0x5010] * 4000, ip=0x5010)] * 1250
        records = [*samples, f.mmap(10, 0x5000, 0x1000, "/nonexistent/lib.so", START), f.round()]
        return self.read(f.file(records, {7: f.pack("II", cpus, cpus)}), "--per-dso")

    def test_a_round_of_many_cpus_is_sorted_whole(self):
        out = self.read_late_mapping(64)
        self.assertEqual([row["dso"] for row in out.totals("dso")], ["lib.so"])
        self.assertNotIn("out_of_order", out.notes)

    def test_a_record_that_comes_too_late_is_noted(self):
        self.assertIn("(1)", self.read_late_mapping(1).notes["out_of_order"])


class ThreadCounts(Case):
    OPTIONS = {"reads": forge.TIMES | forge.FORMAT_ID, "flags": ["inherit", "inherit_stat"]}

    def threads(self, out, event):
        return {row["tid"]: (count(row, event), harness.state(row, event))
                for row in out.totals("thread")}

    def test_one_total_for_each_thread(self):
        for order in "<>":
            f = Forge(Event("cycles", [1, 2], **self.OPTIONS), order=order)
            out = self.read(f.file([
                f.sample(1, 1, 1000), f.sample(1, 2, 1000, tid=11),
                f.read(1, 3, 10, 11, 1200, 100, 60), f.read(2, 4, 10, 11, 34, 100, 40),
                f.read(1, 5, 10, 12, 5, 100, 100), f.read(2, 6, 10, 12, 0, 100, 0),
                f.read(1, 7, 10, 13, 40, 100, 30), f.read(2, 8, 10, 13, 10, 100, 20)]), "-H")
            self.assertEqual(self.threads(out, "cycles"),
                             {10: (1000, "sampled"), 11: (1234, "exact"), 12: (5, "exact"),
                              13: (100, "scaled")})

    def test_without_read_records_it_says_so(self):
        f = Forge(Event("cycles", [1], **self.OPTIONS))
        out = self.read(f.file([f.sample(1, 1, 1000)]), "-H")
        self.assertEqual(self.threads(out, "cycles"), {10: (1000, "sampled")})
        self.assertIn("no_thread_counts", out.notes)

    def test_counts_that_the_kernel_mixed_up_are_not_shown(self):
        f = Forge(Event("cpu-clock", [1, 2], forge.SOFTWARE, 0, **self.OPTIONS),
                  Event("page-faults", [3, 4], forge.SOFTWARE, 2, **self.OPTIONS))
        out = self.read(f.file([
            f.sample(3, 1, 500, tid=11),
            f.read(1, 2, 10, 11, 800, 2900, 800), f.read(2, 3, 10, 11, 0, 2900, 0),
            f.read(3, 4, 10, 11, 503, 2900, 2900), f.read(4, 5, 10, 11, 2100, 2900, 2100)]), "-H")
        self.assertEqual(self.threads(out, "page-faults"), {11: (500, "sampled")})
        self.assertIn("thread_counts_mixed", out.notes)


class StatRecord(Case):
    def forge(self, order):
        return Forge(Event("cycles", [1, 2], period=0), Event("branches", [3], config=4, period=0),
                     Event("power/energy-pkg/", [4], kind=9, period=0), order=order)

    def test_intervals_are_differences_and_each_is_scaled(self):
        for order in "<>":
            f = self.forge(order)
            last = [f.stat(1, 0, 300, 20, 15), f.stat(2, 1, 70, 20, 20), f.stat(4, 0, 12, 20, 20)]
            records = [
                f.record(78, f.words([0, 4]) + forge.padded("Joules")),
                f.record(78, f.pack("QQd", 1, 4, 0.25)),
                f.record(74, f.pack("4H", 0, 2, 2, 5)), f.record(75, f.words([1, 1, 1000])),
                f.stat(1, 0, 100, 10, 10), f.stat(2, 1, 50, 10, 10), f.stat(4, 0, 4, 10, 10),
                f.stat_round(SECOND), *last, f.stat_round(SECOND * 3 // 2), *last]
            for wrap in (f.file, f.pipe):
                out = self.read(wrap(records), "-d", 1, "-A")
                self.assertEqual([(row["interval"], count(row, "cycles"), "cut_short" in row,
                                   row["events"]["cycles"]["state"]) for row in out.rows()],
                                 [(1, 150, False, "exact"), (0.5, 420, True, "scaled")])
                self.assertEqual(self.counts(out.totals("cpu"), "cpu"), {2: 500, 5: 70})
                events = out.total()["events"]
                self.assertEqual((events["cycles"]["raw"], events["branches"]["state"],
                                  events["power/energy-pkg/"]["count"]), (370, "not_supported", 3))

    def test_what_is_read_after_the_last_interval_has_no_time_and_is_left_out(self):
        f = self.forge("<")
        records = [f.stat(1, 0, 100, 10, 10), f.stat_round(SECOND), f.stat(1, 0, 900, 90, 90)]
        total = self.read(f.file(records)).total()
        self.assertEqual((count(total, "cycles"), total["interval"]), (100, 1))
        self.assertEqual(count(self.read(f.file(records[2:])).total(), "cycles"), 900)

    def test_a_task_that_moves_between_core_types_is_not_scaled_for_that(self):
        f = Forge(Event("cpu_atom/cycles/", [1], config=8 << 32, period=0),
                  Event("cpu_core/cycles/", [2], config=4 << 32, period=0))
        for core_ns, expected in ((90, [280, 10, 270]), (40, [560, 20, 540])):
            total = self.read(f.file([f.stat(1, -1, 10, 100, 10), f.stat(2, -1, 270, 100, core_ns),
                                      f.stat_round(100, final=True)])).total()
            self.assertEqual([event["count"] for event in total["events"].values()], expected)

    def test_a_clock_has_a_mode_only_when_sampled(self):
        for period, mode in (0, "all"), (1000, "user"):
            f = Forge(Event("task-clock:u", [1], kind=forge.SOFTWARE, config=1, period=period,
                            flags=["exclude_kernel"]))
            record = f.sample(1, START, period) if period else f.stat(1, -1, 10, 10, 10)
            self.assertEqual(self.read(f.file([record])).header["events"][0]["mode"], mode)


class Hybrid(Case):
    ATOM, CORE = 8, 7

    def forged(self, *names):
        """Ids count from 1. A name is that of a generic event, or else a vendor's."""
        events = []
        for name in names:
            pmu = self.ATOM if name.startswith("cpu_atom") else self.CORE
            generic = [config for config, word in enumerate(("cycles", "instructions"))
                       if word in name]
            events.append(Event(name, [len(events) + 1], kind=0 if generic else pmu,
                                config=pmu << 32 | generic[0] if generic else 0xc4,
                                flags=["freq"]))
        return Forge(*events)

    def test_both_core_types_are_one_event(self):
        for spelling, name in ("{}/{}/P", "{}:P"), ("{}/{}:ppp/", "{}:ppp"), ("{}/{}/", "{}"):
            f = self.forged(*(spelling.format(pmu, event) for event in ("cycles", "instructions")
                              for pmu in ("cpu_atom", "cpu_core")))
            data = f.file([f.sample(1, 1, 100), f.sample(2, 2, 300),
                           f.sample(3, 3, 50), f.sample(4, 4, 750)])
            total = self.read(data).total()
            self.assertEqual({key: event["count"] for key, event in total["events"].items()},
                             {name.format("cycles"): 400, name.format("instructions"): 800})
            self.assertEqual(total["ipc"], 2)
            self.assertEqual(count(self.read(data, "-e", "cycles").total(), "cycles"), 400)
            one = spelling.format("cpu_atom", "cycles")
            self.assertEqual(count(self.read(data, "-e", one).total(), one), 100)

    def test_a_vendors_event_is_joined_by_its_name_but_not_by_its_code(self):
        f = self.forged("cpu_atom/br_inst_retired.all/", "cpu_core/br_inst_retired.all/",
                        "cpu_atom/event=0xc4/", "cpu_core/event=0xc4/")
        total = self.read(f.file([f.sample(n, n, 10 * n) for n in (1, 2, 3, 4)])).total()
        self.assertEqual([event["count"] for event in total["events"].values()], [30, 30, 40])

    def test_a_ratio_takes_both_terms_from_the_same_cores(self):
        f = self.forged("cpu_atom/cycles/", "cpu_core/cycles/", "cpu_core/instructions/")
        data = f.file([f.sample(1, 1, 100), f.sample(2, 2, 300), f.sample(3, 3, 900)])
        for args in (), ("-e", "cycles,instructions"):
            self.assertEqual(self.read(data, *args).total()["ipc"], 3)

    def test_stacks_and_the_sampling_ratio_have_both(self):
        for more in (), ("cpu_core/instructions/",):
            f = self.forged("cpu_atom/cycles/", "cpu_core/cycles/", *more)
            data = f.file([f.sample(1 + (ms >= 100), START + ms * 10**6, 7) for ms in range(1001)])
            self.assertWithin(self.read(data).total()["sampling_ratio_pct"], 100, 0.2)
            folded = harness.run("--folded", "-i", self.save(data)).stdout
            self.assertEqual(sum(int(line.split()[-1]) for line in folded.splitlines()), 7007)


class MissingFields(Case):
    def test_a_clocks_period_follows_from_its_frequency(self):
        f = Forge(Event("cpu-clock", [1], kind=forge.SOFTWARE, period=1000, flags=["freq"],
                        fields=forge.USUAL & ~forge.PERIOD))
        out = self.read(f.file([f.sample(1, START + n) for n in range(3)]))
        self.assertEqual(count(out.total(), "cpu-clock"), 3 * 10**6)

    def test_other_events_have_samples_and_shares_but_no_count(self):
        f = Forge(*(Event(name, [config + 1], config=config, flags=["freq"],
                          fields=forge.USUAL & ~forge.PERIOD)
                    for config, name in enumerate(("cycles", "instructions"))))
        data = f.file([f.sample(1, START + n, pid=10 + n // 3) for n in range(4)]
                      + [f.sample(2, START + 5)])
        for args in (), ("-d", 1):
            out = self.read(data, "-P", *args)
            cycles = out.total()["events"]["cycles"]
            self.assertEqual((cycles["count"], cycles["samples"], out.total()["ipc"]),
                             (None, 4, None))
            self.assertEqual([row["share_pct"] for row in out.totals("process")], [75, 25])
            self.assertIn("no_periods", out.notes)
        folded = harness.run("--folded", "-i", self.save(data)).stdout
        self.assertEqual(sum(int(line.split()[-1]) for line in folded.splitlines()), 4)

    def test_an_event_has_no_figure_in_rows_that_it_lacks_the_field_for(self):
        f = Forge(Event("cycles", [1]),
                  Event("instructions", [2], config=1, fields=forge.IDENTIFIER | forge.PERIOD))
        out = self.read(f.file([f.sample(1, START, 10), f.sample(2, 0, 30),
                                f.sample(1, START + 2 * SECOND, 10)]), "-A", "-P", "-S", "-d", 1)
        self.assertEqual(count(out.total(), "instructions"), 30)
        for row in (*out.rows(), out.total("cpu"), out.total("process", pid=10),
                    *out.totals("symbol")):
            self.assertEqual(harness.state(row, "instructions"), "not_counted", row)
        self.assertIn("no_times", out.notes)


class OffCpu(Case):
    def test_perfs_sums_at_the_end_are_no_part_of_the_time_sampled(self):
        f = Forge(Event("cpu-clock", [1], kind=forge.SOFTWARE),
                  Event("offcpu-time", [2], kind=forge.SOFTWARE, config=10))
        data = f.file([f.sample(1, START + n * SECOND, SECOND) for n in range(3)]
                      + [f.sample(2, 0xffffffff << 32, SECOND // 2)])
        out = self.read(data, "-d", 1)
        self.assertEqual((out.total()["time_sampled"], count(out.total(), "offcpu-time")),
                         (2, SECOND // 2))
        self.assertEqual([count(row, "offcpu-time") for row in out.rows()], [None, None])


class Mappings(Case):
    def test_a_module_does_not_cover_its_neighbour_in_either_order(self):
        f = Forge(Event("cycles", [1]))
        modules = [f.module(0xf000, 0x8000, "[high]"), f.module(0xc000, 0x9000, "[low]")]
        samples = [f.sample(1, START, period, ip=ip, mode=forge.KERNEL_MODE)
                   for ip, period in ((0xc100, 1), (0xf100, 2))]
        for order in modules, modules[::-1]:
            out = self.read(f.file(order + samples), "--per-dso")
            self.assertEqual(self.counts(out.totals("dso"), "dso"), {"[low]": 1, "[high]": 2})

    def test_maps_last_until_the_last_thread_has_ended(self):
        f = Forge(Event("cycles", [1]))
        others = [record for pid in range(100, 4100)
                  for record in (f.fork(10, pid, START + pid), f.exit(pid, START + pid))]
        out = self.read(f.file([
            f.comm(10, "app"), f.mmap(10, 0x1000, 0x1000, "/nonexistent/app"),
            f.fork(10, 10, START, tid=11), f.exit(10, START + 1), *others,
            f.sample(1, START + SECOND, 5, tid=11)]), "--per-dso")
        self.assertEqual(self.counts(out.totals("dso"), "dso"), {"app": 5})


class Directory(Case):
    """As perf record --threads writes it."""

    def setUp(self):
        self.forge = f = two_events()
        self.directory = self.scratch()
        (self.directory / "data").write_bytes(f.file(story(f)[:2], {24: f.words([1])}))

    def test_the_parts_are_merged_by_time(self):
        records = [record for record in story(self.forge)[2:] if record != self.forge.round()]
        for number, part in enumerate((records[1::2], [], records[2::2] + records[:1])):
            (self.directory / f"data.{5 * number}").write_bytes(b"".join(part))
        for path in self.directory, self.directory / "data":
            self.assertStory(harness.record("-i", path, "-A", "-P", "--per-comm", "--per-dso"))

    def test_the_main_file_alone_is_refused(self):
        self.assertIn("data.0", harness.run("-b", "-i", self.directory, status=1).stderr)


class Damage(Case):
    def test_a_cut_file_gives_what_it_holds(self):
        f = two_events()
        records = story(f)
        for wrap in (f.file, f.pipe):
            data = wrap(records)
            seventh = data.index(records[7])
            for cut in (seventh + 3, seventh + 20):
                out = self.read(data[:cut])
                self.assertEqual(count(out.total(), "cycles"), 5000)
                self.assertIn("truncated", out.notes)
        for data in (f.file(records)[:-1], f.file(records)[:f.data_end]):
            out = self.read(data)
            self.assertEqual(count(out.total(), "cycles"), 7000)
            self.assertIn("truncated", out.notes)

    def test_a_file_whose_writer_was_killed(self):
        f = two_events()
        data = bytearray(f.file(story(f))[:f.data_end])
        data[48:56] = bytes(8)
        out = self.read(data)
        self.assertEqual(count(out.total(), "cycles"), 7000)
        self.assertIn("truncated", out.notes)

    def test_a_file_cut_within_its_header(self):
        f = two_events()
        for data in (f.file([])[:12], f.file([])[:60], f.file([])[:200], f.pipe([])[:30]):
            self.assertIn("truncated", self.refusal(data))

    def test_damaged_records_are_named_by_offset(self):
        f = two_events()
        good = f.sample(1, 1, 1)
        long_chain = bytearray(f.sample(3, 1))
        long_chain[48:56] = f.words([1 << 60])
        for bad in (f.pack("IHH", 9, 0, 0), f.pack("IHH", 9, 0, 60000), f.record(9, f.words([1])),
                    f.record(1 << 30), bytes(long_chain), f.record(71, f.words([1 << 63]))):
            data = f.file([good, bad, good])
            self.assertIn(f"offset {f.data_offset + len(good)}:", self.refusal(data))

    def test_sizes_are_checked_against_limits(self):
        f = two_events()
        data = f.file(story(f))
        ids_size = f.data_offset - 8
        for at, value, words in ((8, 1 << 40, "offset 8:"), (16, 0, "offset 16:"),
                                 (32, 1 << 50, "1024 events"), (40, 1 << 63, "offset 40:"),
                                 (24, 1 << 40, "offset 24"), (ids_size, 1 << 40, "67108864 bytes")):
            self.assertIn(words, self.refusal(data[:at] + f.words([value]) + data[at + 8:]))
        self.assertIn("16384 CPUs", self.refusal(f.file([f.sample(1, 1, cpu=1 << 30)])))

    def test_a_damaged_feature_costs_no_samples(self):
        f = two_events()
        out = self.read(f.file(story(f), {12: f.pack("II", 1 << 31, 1 << 31)}))
        self.assertEqual(count(out.total(), "cycles"), 7000)
        self.assertRegex(out.notes["damaged"], r"offset \d+")

    def test_random_damage_never_crashes(self):
        generator = random.Random(7)
        path = self.scratch() / "perf.data"
        for attempt in range(120):
            f = two_events(order=generator.choice("<>"))
            data = bytearray(generator.choice((f.file, f.pipe))(story(f)))
            for _ in range(3):
                value = generator.choice((0, 1, 9, 64, 0xffff, 0x7fffffff, 0xffffffff))
                struct.pack_into("I", data, generator.randrange(8, len(data) - 4, 4), value)
            path.write_bytes(data)
            done = harness.run("-j", "-i", path, "-H", "-S", *ROWS, status=None)
            self.assertTrue(done.returncode == 0 or done.stderr.startswith("pmtop: "), attempt)
            self.assertIn(done.returncode, (0, 1), attempt)
            self.assertNotRegex(done.stderr, "Sanitizer|runtime error", attempt)
