"""Vendor events and metrics, top-down level 2 and bandwidth, on simulated machines and files."""

import json
import os
import re
import subprocess

import event_tables
import harness
import sim
import sim_pmus
from event_tables import event, metric

ONCE = "-n", 1


@event_tables.needs_json
class WithTables(harness.TestCase):
    def setUp(self):
        self.tables = "--event-tables", event_tables.write(self.scratch())

    def machine(self, model="icelake", **options):
        return event_tables.teach(sim.Machine(model, **options)).task(
            100, "app", on={0: 1}, ipc=2, rates=event_tables.RATES)

    def refusal(self, *args, machine=None):
        done = (machine or self.machine()).run("-b", *ONCE, *args, status=None)
        self.assertNotEqual(done.returncode, 0)
        return done.stderr


class Events(WithTables):
    def test_names_encode_as_in_perf(self):
        machine = self.machine()
        machine.record(*self.tables, *ONCE, "-C", 0, "-e",
                       "INST_RETIRED.ANY,ocr.miss,stalls.edge:u,cpu/work.1,umask=2/")
        self.assertEqual(sorted(machine.groups()),
                         [[(4, 0xc0)], [(4, 0x1b7)], [(4, 0x270)], [(4, 0x148414a3)]])
        self.assertEqual(machine.opens(config=0x1b7)[0]["config1"], 0x3FBFC00001)

    def test_uncore_event_is_summed_over_units_and_sockets(self):
        run = self.machine(sockets=2).record(*self.tables, *ONCE, "-e", "unc_m_cas_count.rd")
        self.assertEqual(harness.count(run.rows()[0], "unc_m_cas_count.rd"), 4 * 1000 * 2 ** 14)

    def test_list_has_descriptions(self):
        for pattern, line in (("vendor", r"work\.3 +Counts work\.3\."),
                              ("metric", r"tma_info_ipc +The figure tma_info_ipc\."),
                              ("metricgroup", r"-M:\n  Summary")):
            self.assertRegex(self.machine().run(*self.tables, "--list", pattern).stdout, line)

    def test_unknown_names_get_the_nearest(self):
        self.assertIn("'ocr.miss'", self.refusal(*self.tables, "-e", "ocr.mis"))
        self.assertIn("'tma_memory_bound'", self.refusal(*self.tables, "-M", "tma_memry_bound"))
        self.assertIn("'Summary'", self.refusal(*self.tables, "-M", "Sumary"))


class Metrics(WithTables):
    def test_every_scope_has_the_column(self):
        run = self.machine().record(*self.tables, *ONCE, "-A", "-P", "-s", "tma_info_ipc",
                                    "-M", "tma_info_ipc,work_rate", "-M", "topdownl1")
        for row in run.rows() + run.rows("cpu", cpu=0) + run.rows("process", pid=100):
            for key, value in ("tma_info_ipc", 2), ("work_rate", 1), ("tma_backend_bound", 30):
                self.assertWithin(row[key], value, 1)

    def test_a_recording_replays_without_tables(self):
        path = self.scratch() / "run"
        self.machine().run(*self.tables, *ONCE, "-j", "-o", path, "-M", "tma_memory_bound")
        for chosen in (), ("-M", "tma_memory_bound"):
            self.assertRegex(harness.run("-b", "-i", path, *chosen).stdout,
                             r" 22\.5 +memory_bound%")

    def test_ratios_run_together_in_the_fewest_groups(self):
        # Fourteen events and their divisor: three pairs fit beside it on eight counters.
        machine = self.machine()
        run = machine.record(*self.tables, *ONCE, "-C", 0, "-M", "Triples")
        groups = [{config >> 8 for _, config in group} for group in machine.groups()]
        self.assertEqual(len(groups), 3)
        for n in range(1, 14, 2):
            self.assertTrue(any({n, n + 1, 20} <= group for group in groups))
            self.assertWithin(run.rows()[0][f"triple_{n}"], (2 * n + 1) / 20, 0.01)

    def test_the_watchdog_keeps_its_counter(self):
        tables = event_tables.write(self.scratch(), more=[
            metric("all", " + ".join(f"WORK.{n}" for n in range(1, 9)) + " + cycles")])
        for machine, groups in (self.machine(), 1), (self.machine().watchdog(), 2):
            row = machine.record("--event-tables", tables, *ONCE, "-C", 0, "-M", "all").rows()[0]
            self.assertWithin(row["all"], 3.036e9, 0.1)
            self.assertEqual(len(machine.groups()), groups)

    def test_a_metric_larger_than_any_group(self):
        row = self.machine().record(*self.tables, *ONCE, "-M", "wide").rows()[0]
        self.assertWithin(row["wide"], 210, 0.1)

    def test_a_package_has_no_figure_for_a_process(self):
        run = self.machine(sockets=2).record(*self.tables, *ONCE, "-A", "-P", "--per-socket",
                                             "-M", "read_mb,per_unit")
        self.assertWithin(run.rows()[0]["read_mb"], 4000 * 1.048576, 0.01)
        self.assertWithin(run.rows()[0]["per_unit"], 1000 * 2 ** 14, 0.01)
        for row in run.rows("socket"):
            self.assertWithin(row["read_mb"], 2000 * 1.048576, 0.01)
            self.assertIsNone(row["per_unit"])
        for row in run.rows("process", pid=100) + run.rows("cpu"):
            self.assertIsNone(row["read_mb"])
        self.assertRegex(run.select("note", code="metric_scope")[0]["text"],
                         "read_mb: .* whole package")

    def test_a_core_has_no_figure_for_a_task_under_smt(self):
        for smt in False, True:
            run = self.machine("skylake", smt=smt).record(*self.tables, *ONCE, "-P", "--per-core",
                                                          "-M", "core_ipc")
            self.assertWithin(run.rows("core", core=0)[0]["core_ipc"], 2, 1)
            self.assertEqual(run.rows("process", pid=100)[0]["core_ipc"] is None, smt)
            self.assertEqual("with SMT" in run.notes.get("metric_scope", ""), smt)

    def test_a_part_of_a_core_or_of_the_machine_has_no_figure(self):
        for cpus, figure in ("0", None), ("0,1", 2), ("0-2", None):
            machine = self.machine("skylake", smt=True)
            run = machine.record(*self.tables, *ONCE, "-C", cpus, "-M", "core_ipc")
            self.assertEqual(run.rows()[0]["core_ipc"], figure)
            self.assertEqual("metric_scope" in run.notes, figure is None)
            row = machine.record(*ONCE, "-C", cpus, "-g", "topdown").rows()[0]
            self.assertEqual(row["frontend_pct"] is None, figure is None)
        for cpus, keys in ("0", []), ("0,1", ["read_mb"]), ("0-3", ["read_mb", "per_unit"]):
            row = self.machine(sockets=2).record(*self.tables, *ONCE, "-C", cpus,
                                                 "-M", "read_mb,per_unit").rows()[0]
            self.assertEqual([key for key in ("read_mb", "per_unit") if row[key]], keys)

    def with_metric(self, formula, machine, *args):
        tables = event_tables.write(self.scratch(), more=[metric("m", formula)])
        return machine.record("--event-tables", tables, *ONCE, "-M", "m", *args)

    def test_the_clock_of_one_unit_is_not_summed_over_sockets(self):
        formula = r"imc_0@event\=4\,umask\=15@ / duration_time"
        self.assertEqual(self.with_metric(formula, self.machine()).rows()[0]["m"], 1000 * 2 ** 14)
        run = self.with_metric(formula, self.machine(sockets=2), "--per-socket")
        self.assertEqual([row["m"] for row in run.rows() + run.rows("socket")],
                         [None, 1000 * 2 ** 14, 1000 * 2 ** 14])
        self.assertIn("one socket", run.notes["metric_scope"])

    def test_an_alias_is_taken_without_its_scale(self):
        run = self.with_metric("64 * uncore_imc@cas_count_read@", self.machine())
        self.assertWithin(run.rows()[0]["m"], 2000 * 2 ** 20, 0.01)

    def test_frequency_holds_for_many_cpus_and_for_a_task_that_sleeps(self):
        for model, pmu in ("icelake", "cpu"), ("alderlake", "cpu_core"):
            formula = rf"{pmu}@cycles@ / {pmu}@ref\-cycles@ * TSC / 1e9 / duration_time"
            run = self.with_metric(formula, self.machine(model).change(100, on={0: 0.25}), "-P")
            for row in run.rows() + run.rows("process", pid=100):
                self.assertWithin(row["m"], 3, 0.1)

    def test_totals_name_the_unit(self):
        done = self.machine().run(*self.tables, *ONCE, "-b", "--summary", "-M", "read_mb")
        self.assertRegex(done.stdout, r"2\.10k +read_mb +# MB/s")

    def test_a_missing_pmu_fails_a_name_and_not_a_group(self):
        self.assertRegex(self.refusal(*self.tables, "-M", "uncore_ghz"), "uncore_ghz: .* PMU cha")
        run = self.machine().record(*self.tables, *ONCE, "-M", "Summary")
        self.assertIn("uncore_ghz", run.notes["metric_left_out"])
        self.assertWithin(run.rows()[0]["tma_info_ipc"], 2, 1)

    def test_a_branch_that_is_not_taken_needs_no_events(self):
        row = self.machine().record(*self.tables, *ONCE, "-M", "tsx").rows()[0]
        self.assertEqual(row["tsx"], 0)

    def test_each_type_of_core_has_its_formula(self):
        units = ("cpu_core", 1), ("cpu_atom", 2)
        tables = event_tables.write(
            self.scratch(), core=[event("W", "0x70", str(n), Unit=unit) for unit, n in units],
            metrics=[metric("m", f"{n} * W / 1e6", Unit=unit) for unit, n in units])
        machine = self.machine("alderlake").task(101, "e", on={3: 1}, rates=event_tables.RATES)
        row = machine.record("--event-tables", tables, *ONCE, "-M", "m").rows()[0]
        self.assertEqual((row["m"], row["m_cpu_atom"]), (1, 4))

    def test_a_users_column_and_set_win(self):
        home = self.scratch()
        (home / "pmtop").mkdir()
        (home / "pmtop/config").write_text("column work_rate = instructions / cycles * 7\n"
                                           "set bandwidth = cycles,instructions\n")
        row = self.machine().record(*self.tables, *ONCE, "-g", "bandwidth", "-M", "work_rate",
                                    env={"XDG_CONFIG_HOME": str(home)}).rows()[0]
        self.assertWithin(row["work_rate"], 14, 0.01)
        self.assertNotIn("memory_read_rate", row)


@harness.needs_library("ZSTD", "libzstd")
class Recorder(WithTables):
    def record(self, machine, *args):
        self.directory = self.scratch()
        return machine.record(*self.tables, "--record", self.directory, "-n", 3, *args)

    def read(self, *args):
        return harness.record("-i", self.directory, "-d", 1, *args,
                              env={"PERF_CPUID": "GenuineIntel-6-6A"})

    def test_columns_units_and_figures_are_those_of_the_live_run(self):
        rows = "-A", "-P", "--per-socket"
        for machine, chosen in (
                (self.machine(sockets=2), ("-M", "Summary,read_mb,per_unit,tma_memory_bound")),
                (self.machine(sockets=2), ("-g", "bandwidth")),
                (sim.busy("neoverse_n2"), ("-g", "topdown2"))):
            live, stored = self.record(machine, *rows, *chosen), self.read(*rows)
            self.assertTrue(any("unit" in each for each in live.lines[0]["metrics"]))
            self.assertEqual(stored.lines[0]["metrics"], live.lines[0]["metrics"])
            self.assertEqual(stored.select("row"), live.select("row"))

    def test_further_metrics_and_sets_come_from_its_events(self):
        self.record(self.machine(), "-M", "tma_memory_bound,tma_info_ipc")
        for chosen, key, value in ((("-M", "tma_core_bound"), "tma_core_bound", 7.5),
                                   (("-g", "topdown"), "backend_pct", 30),
                                   (("-g", "ipc"), "ipc", 2)):
            run = self.read(*self.tables, "-P", *chosen)
            for row in run.rows() + run.rows("process", pid=100):
                self.assertWithin(row[key], value, 0.1)

    def test_a_target_that_is_no_whole_core_has_no_figure(self):
        for chosen in ("-M", "core_ipc"), ("-e", "inst_retired.any,cpu_clk_unhalted.thread_any"):
            self.record(self.machine("skylake", smt=True), *chosen)
            for target, figure in (("-C", "0,1"), 2), (("-C", 0), None), (("-p", 100), None):
                run = self.read(*self.tables, "-M", "core_ipc", *target)
                self.assertEqual(run.rows()[0]["core_ipc"], figure)
            self.assertIn("with SMT", run.notes["metric_scope"])


class BrokenTables(WithTables):
    def test_the_file_and_entry_are_named_and_the_rest_works(self):
        tables = "--event-tables", event_tables.write(self.scratch(), bad=[
            event("BAD.CODE", "0xZZ"), event("BAD.WIDE", "0x1234"), metric("cut", "WORK.1 +"),
            metric("loop", "1 + loop")])
        for option, name, why in (("-e", "bad.code", "EventCode"), ("-e", "bad.wide", "0x1234"),
                                  ("-M", "cut", "ends too soon"), ("-M", "loop", "of itself")):
            said = self.refusal(*tables, option, name).lower()
            for part in "test/bad.json", name, why.lower():
                self.assertIn(part, said)
        self.assertEqual(self.machine().run(*tables, "--doctor").stdout.count("bad.json"), 4)
        self.assertWithin(self.machine().record(*tables, *ONCE, "-M", "clks").rows()[0]["clks"],
                          3e9, 1)

    def test_invalid_json(self):
        tables = "--event-tables", event_tables.write(self.scratch(), cut='[\n{"EventName": ')
        self.assertIn("cut.json, line 2", self.refusal(*tables, "-M", "other"))
        self.machine().record(*tables, *ONCE, "-M", "clks")

    def test_a_byte_order_mark_and_crlf_change_nothing(self):
        for path in self.tables[1].rglob("*.*"):
            path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
        row = self.machine().record(*self.tables, *ONCE, "-M", "clks").rows()[0]
        self.assertWithin(row["clks"], 3e9, 1)

    def test_a_map_in_another_form_is_not_said_to_lack_the_cpu(self):
        path = self.tables[1] / "x86/mapfile.csv"
        text = path.read_text()
        for old, new in (",", ";"), (",", ", "), (",", '","'), ("\n", "\r"), (",v1,test", ",test"):
            with self.subTest(new):
                path.write_text("# Comment\n\n" + text.replace(old, new))
                self.assertRegex(self.refusal(*self.tables, "-M", "clks"),
                                 rf"mapfile.csv, line {5 if 'test' in new else 3}: not CPU,")

    def test_no_tables_name_the_installer(self):
        self.assertIn("pmtop-tables", self.refusal("-M", "clks"))
        self.assertIn("$ pmtop-tables", self.machine().run("--doctor").stdout)
        self.assertIn("mapfile.csv", self.refusal(*self.tables, "-M", "clks",
                                                  machine=sim.Machine("zen4")))


@event_tables.needs_json
class Sources(harness.TestCase):
    LISTED = [{"Unit": "cpu", "EventName": "work.1", "EventType": "Kernel PMU event",
               "Encoding": "cpu/event=0x70,period=0x100,umask=0x1/"},
              {"Unit": "cpu", "EventName": "work.2", "EventType": "Kernel PMU event",
               "EventAlias": "cpu/work.2/", "Encoding": "cpu/event=0x70,umask=0x2/"},
              metric("twice", "2 * WORK.1", "A"), metric("twice", "2 * WORK.1", "B")]

    def setUp(self):
        self.home = self.scratch()
        self.home.chmod(0o777)
        self.env = {"XDG_DATA_HOME": str(self.home), "XDG_DATA_DIRS": str(self.home),
                    "XDG_CACHE_HOME": str(self.home / "cache"), "PERF_CPUID": "GenuineIntel-6-6A-6",
                    "PATH": f"{self.home}:{os.environ['PATH']}"}
        self.stat = self.home / "stat.csv"
        self.stat.write_text("21,,WORK.1,1000,100.00,,\n"
                             "42,,CPU_CLK_UNHALTED.THREAD,1000,100.00,,\n")

    def install_perf(self, comment=""):
        (self.home / "perf").write_text(
            f"#!/bin/sh\n#{comment}\ngrep -E '^(Uid|CapPrm|NoNewPrivs)' /proc/self/status "
            f">>{self.home}/runs\necho '{json.dumps(self.LISTED)}'\n")
        (self.home / "perf").chmod(0o755)

    def runs(self):
        path = self.home / "runs"
        return re.findall(r"Uid:\s(\d+).*\nCapPrm:\s(\w+)\nNoNewPrivs:\s(\d)",
                          path.read_text() if path.exists() else "")

    def total(self, name, **env):
        return harness.record("-i", self.stat, "-M", name, env={**self.env, **env}).total()

    def test_perf_is_asked_once_for_each_cpu_and_version_without_rights(self):
        self.install_perf()
        for group in "A", "B":
            self.assertEqual(self.total(group)["twice"], 42)
        self.assertEqual(self.runs(), [(str(os.geteuid() or 65534), 16 * "0", "1")])
        self.total("A", PERF_CPUID="GenuineIntel-6-8F-8")
        self.install_perf("a newer one")
        self.total("A")
        self.assertEqual(len(self.runs()), 3)

    def test_perfs_encodings(self):
        path = self.home / "list.json"
        path.write_text(json.dumps(self.LISTED))
        machine = event_tables.teach(sim.Machine())
        machine.record("--event-tables", path, "-n", 1, "-C", 0, "-e", "work.1,work.2")
        self.assertEqual(machine.groups(), [[(4, 0x170)], [(4, 0x270)]])

    @harness.needs_own_events
    def test_a_plain_start_runs_no_perf(self):
        self.install_perf()
        harness.run("--list", env=self.env)
        harness.run("-o", "/dev/null", "--", "true", env=self.env)
        self.assertEqual(self.runs(), [])
        harness.run("--list", "metric", env=self.env)
        self.assertEqual(len(self.runs()), 1)

    def test_installed_tables_that_are_too_old_say_so(self):
        event_tables.write(self.home / "pmtop/pmu-events")
        env = {**self.env, "PERF_CPUID": "AuthenticAMD-26-2-1", "PATH": str(self.home)}
        done = harness.run("-b", "-i", self.stat, "-M", "clks", env=env, status=1)
        self.assertRegex(done.stderr, "lack the CPU 'AuthenticAMD-26-2-1'.* a newer kernel")

    def test_the_installer_takes_a_tree_or_an_archive(self):
        kernel = self.scratch()
        event_tables.write(kernel / "linux/tools/perf/pmu-events/arch")
        subprocess.run(["tar", "-czf", "linux.tar.gz", "linux"], cwd=kernel, check=True)
        installer = harness.SOURCE / "contrib/pmtop-tables"
        for source in "linux", "linux.tar.gz":
            harness.run(kernel / source, program=installer, env=self.env)
            self.assertEqual(self.total("clks")["clks"], 42)
        harness.run(self.stat, program=installer, env=self.env, status=1)
        self.assertEqual(os.listdir(self.home / "pmtop"), ["pmu-events"])
        self.assertEqual(self.total("clks")["clks"], 42)


class Files(WithTables):
    def read(self, counts, *args, **options):
        text = "".join(f"{count},,{name},1000,100.00,,\n" for name, count in counts.items())
        return harness.record("-i", "-", *self.tables, *args, input=text,
                              env={"PERF_CPUID": "GenuineIntel-6-6A"}, **options)

    def test_topdown_needs_no_option(self):
        for form in "{}", "cpu/{}/", "{}:u", "cpu/{}/u":
            counts = dict(zip(map(form.format, sim_pmus.TOPDOWN_PARTS), (4, 1, 2, 3)))
            total = self.read(counts).total()
            self.assertEqual((total["retiring_pct"], total["backend_pct"]), (40, 30))
            self.assertEqual(self.read(counts, "-M", "TopdownL1").total()["tma_backend_bound"], 30)

    def test_a_set(self):
        counts = {"topdown-total-slots": 100, "topdown-fetch-bubbles": 20,
                  "topdown-slots-issued": 45, "topdown-slots-retired": 40,
                  "topdown-recovery-bubbles": 5}
        self.assertEqual(self.read(counts, "-g", "topdown").total()["bad_spec_pct"], 10)
        for name in "topdown2", "branch":
            self.assertIn("the file lacks", harness.run(
                "-b", "-i", "-", "-g", name, input="1,,cycles,1,100.00,,\n", status=None).stderr)

    def test_the_events_tell_whether_smt_was_on(self):
        run = self.read({"instructions": 8, "cycles": 2}, "-M", "core_ipc")
        self.assertEqual(run.total()["core_ipc"], 4)
        self.assertIn("smt_assumed_off", run.notes)
        run = self.read({"instructions": 8, "cycles": 2, "CPU_CLK_UNHALTED.THREAD_ANY": 4},
                        "-M", "core_ipc")
        self.assertEqual(run.total()["core_ipc"], 2)
        self.assertNotIn("smt_assumed_off", run.notes)

    def test_a_scaled_count_is_refused(self):
        done = harness.run("-b", "-i", "-", *self.tables, "-M", "read_mb", status=1,
                           input="2.5,MiB,UNC_M_CAS_COUNT.RD,1000,100.00,,\n",
                           env={"PERF_CPUID": "GenuineIntel-6-6A"})
        self.assertIn("in MiB", done.stderr)

    def test_modes_are_not_mixed(self):
        run = self.read({"instructions:u": 8, "cycles:k": 2}, "-M", "tma_info_ipc", status=1)
        self.assertEqual(run.lines, [])


class BuiltIn(harness.TestCase):
    def test_level_2_on_zen(self):
        for model, width in ("zen4", 6), ("zen5", 8):
            rates = {f"empty-cycles-of-{width}": 3e9 * 1.2 * 0.75 / width, "branch-misses": 9e6,
                     f"{model}-restarts": 1e6, "backend-stalls": 1e9, "memory-stalls": 0.6e9,
                     "microcode-ops": 3e9 * 2.1 * 0.2}
            machine = sim.Machine(model).watchdog().task(100, "app", on={0: 1}, rates=rates)
            row = machine.record(*ONCE, "-g", "topdown2").rows()[0]
            for key, slots in (("fetch_latency", 0.9), ("fetch_bandwidth", 0.3),
                               ("branch_mispredicts", 0.54), ("machine_clears", 0.06),
                               ("memory_bound", 1.08), ("core_bound", 0.72),
                               ("heavy_operations", 0.42), ("light_operations", 1.68)):
                self.assertWithin(row[f"{key}_pct"], 100 * slots / width, 0.1)

    def test_level_2_on_neoverse(self):
        rates = {"backend-stalls": 1e9, "memory-stalls": 0.6e9, "membound-stalls": 0.8e9}
        for model, part in ("neoverse_n2", 0.6), ("neoverse_v1", 0.6), ("neoverse_v3", 0.8):
            machine = sim.Machine(model).task(100, "app", on={0: 1}, rates=rates)
            whole = machine.record(*ONCE, "-g", "topdown").rows()[0]["backend_pct"]
            row = machine.record(*ONCE, "-g", "topdown2").rows()[0]
            self.assertWithin(row["memory_bound_pct"], whole * part, 0.1)
            self.assertWithin(row["core_bound_pct"], whole * (1 - part), 0.1)

    def test_bandwidth(self):
        amd = sim.Machine("zen4", sockets=2)
        for number, reader in enumerate((0, 0, 2, 2)):
            amd.pmu(sim_pmus.amd_memory_controller(number, reader))
        for machine, reads, writes in ((sim.Machine(sockets=2), 2000 * 2 ** 20, 500 * 2 ** 20),
                                       (amd, 6e6 * 64, 2e6 * 64)):
            run = machine.record(*ONCE, "-g", "bandwidth", "--per-socket")
            for row, sockets in zip(run.rows() + run.rows("socket"), (2, 1, 1), strict=True):
                self.assertWithin(row["memory_read_rate"], sockets * reads, 0.01)
                self.assertWithin(row["memory_write_rate"], sockets * writes, 0.01)

    def test_a_machine_without_the_events(self):
        for name in "topdown2", "bandwidth":
            self.assertIn("lacks the events",
                          sim.Machine("zen3").run("-b", *ONCE, "-g", name, status=1).stderr)


@event_tables.needs_json
@event_tables.needs_corpus
class Corpus(harness.TestCase):
    def test_every_metric_parses_and_every_core_event_encodes(self):
        root = event_tables.unpack_corpus(self.scratch())
        intel, arm = sim.Machine("skylake", smt=True), sim.Machine("neoverse_n2")
        intel.file("/sys/bus/event_source/devices/cpu/format/frontend", "config1:0-23")
        arm.file("/sys/bus/event_source/devices/armv8_pmuv3_0/caps/slots", "0x05")
        hybrid = sim.Machine("alderlake")
        hybrid.file("/sys/bus/event_source/devices/cpu_core/format/frontend", "config1:0-23")
        totals = [0, 0, 0]
        for folder in sorted({path.parent for path in root.glob("*/*/**/*.json")}):
            entries = [entry for path in folder.glob("*.json") if path.stem != "metricgroups"
                       for entry in json.loads(path.read_text())]
            units = [entry.get("Unit") for entry in entries if "EventName" in entry]
            machine = (arm if "arm64" in folder.parts else sim.Machine("zen4")
                       if "amd" in folder.name else hybrid if "cpu_atom" in units else intel)
            said = " ".join(machine.run("--doctor", "--event-tables", folder).stdout.split())
            with self.subTest(folder.name):
                self.assertNotRegex(said, r"\.json|is not known here")
                found = re.search(r"(\d+) events, (\d+) of them .* (\d+) metrics", said).groups()
                totals = [total + int(more) for total, more in zip(totals, found)]
        print(f"# {totals[0]} events, {totals[1]} core events, {totals[2]} metrics")
        # The files beside arm64's map have 200 more, which only serve those of the CPUs.
        self.assertEqual(totals, [45397, 19480, 5069])
