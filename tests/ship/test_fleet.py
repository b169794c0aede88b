"""--prometheus, judged by node_exporter, Prometheus and promtool."""

import json
import os
import pathlib
import re
import signal
import time
import unittest
import urllib.error
import urllib.parse
import urllib.request

import harness
import sim
import vm
from harness import PATIENCE_SECONDS, eventually

RULES = harness.SOURCE / "contrib/prometheus/pmtop.rules.yml"
UNIT = harness.SOURCE / "contrib/systemd/pmtop-prometheus.service"
RECORDER_UNIT = UNIT.with_name("pmtop-record.service")

# Where ./quickstart unpacks them, rather than install servers that start by themselves.
CACHE = pathlib.Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
os.environ["PATH"] += f":{CACHE}/pmtop/prometheus/usr/bin"


@harness.needs_program("promtool")
class FleetCase(harness.TestCase):
    def promtool(self, *args, **options):
        done = harness.run(*args, program="promtool", status=None, **options)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def assertRulesGive(self, textfile, expected):
        """Has each counter grow by its value every minute, and evaluates the rules on that."""
        self.promtool("check", "metrics", input=textfile)
        samples = [line.rsplit(" ", 1) for line in textfile.splitlines() if line[0] != "#"]
        checks = [{"expr": f"sum(abs({series} / {value} - 1) < bool 0.02)", "eval_time": "6m",
                   "exp_samples": [{"labels": "{}", "value": 1}]}
                  if value else {"expr": series, "eval_time": "6m", "exp_samples": []}
                  for series, value in expected.items()]
        self.assertPasses({series: f"0+{float(value):f}x6" for series, value in samples},
                          promql_expr_test=checks)

    def assertPasses(self, inputs, **tests):
        plan = self.scratch() / "plan.yml"
        plan.write_text(json.dumps({"rule_files": [str(RULES)], "tests": [{
            "interval": "1m", **tests,
            "input_series": [{"series": name, "values": text} for name, text in inputs.items()]}]}))
        self.promtool("test", "rules", plan)


class Rules(FleetCase):
    def test_promtool_accepts_them(self):
        self.promtool("check", "rules", RULES)

    def exported(self, machine, *args):
        textfile = self.scratch() / "pmtop.prom"
        machine.run("--prometheus", textfile, "-n", 20, *args)
        return textfile.read_text()

    def test_ratios_agree_with_pmtops_own(self):
        by_core_type = ",".join(f"cpu_{core}/{event}/" for core in ("core", "atom")
                                for event in ("cycles", "instructions"))
        for model, args in (("icelake", ()), ("icelake", ("-p", 812)), ("alderlake", ()),
                            ("alderlake", ("-e", by_core_type))):
            with self.subTest(model=model, args=args):
                row = sim.busy(model).record("-n", 1, *args).rows()[0]
                self.assertRulesGive(self.exported(sim.busy(model), *args), {
                    "instance:pmtop_ipc:rate5m": row["ipc"],
                    "instance:pmtop_ghz:rate5m": row["ghz"],
                    "instance:pmtop_cache_miss_ratio:rate5m":
                        row.get("cache_miss_pct", 0) / 100})

    def test_ratios_hold_when_one_event_of_a_pair_loses_its_counter(self):
        row = sim.busy("neoverse_n1").record("-n", 1).rows()[0]
        machine = sim.busy("neoverse_n1")
        machine.at(5).pin(6, fixed=False)
        self.assertRulesGive(self.exported(machine), {
            "instance:pmtop_ipc:rate5m": row["ipc"],
            "instance:pmtop_cache_miss_ratio:rate5m": row["cache_miss_pct"] / 100,
            "instance:pmtop_running_ratio:rate5m": 0.25})

    def test_no_ratio_mixes_modes(self):
        self.assertRulesGive(self.exported(sim.busy(), "-e", "cycles,instructions:u"),
                             {"instance:pmtop_ipc:rate5m": None})

    def test_alerts_tell_a_hang_and_an_exit_from_a_host_that_is_down(self):
        stamps = {"well": "0+60x30", "hung": "0x30", "ended": "0 60 stale", "down": "0 60 stale"}
        inputs = {f'pmtop_timestamp_seconds{{instance="{host}"}}': values
                  for host, values in stamps.items()}
        inputs |= {f'up{{instance="{host}"}}': f"{int(host != 'down')}x30" for host in stamps}
        self.assertPasses(inputs, promql_expr_test=[{
            "expr": 'count by (alertname, instance) (ALERTS{alertstate="firing"})',
            "eval_time": "20m",
            "exp_samples": [{"labels": f'{{alertname="{alert}",instance="{host}"}}', "value": 1}
                            for alert, host in (("PmtopStale", "hung"), ("PmtopGone", "ended"))]}])

    @vm.needs_guest("arm")
    def test_known_answers_from_the_emulated_pmu(self):
        """As an ordinary user with the unit's capabilities, at Debian's paranoid level."""
        held = re.search("^AmbientCapabilities=(.*)", UNIT.read_text(), re.M)[1].replace(" ", ",")
        out = vm.run(rf"""
            mkdir '/sys/fs/cgroup/a"b\c'
            loop & echo $! >'/sys/fs/cgroup/a"b\c/cgroup.procs'
            capsh --keep=1 --user=user --inh={held} --addamb={held} --shell=/job/pmtop -- \
                --prometheus /out/pmtop.prom --per-cgroup -d 0.1 -n 3""")
        cgroup = r'{cgroup="/a\"b\\c"}'
        self.assertRulesGive(out.text("pmtop.prom"), {
            "instance:pmtop_ipc:rate5m": 0.5, "instance:pmtop_ghz:rate5m": 1,
            "instance:pmtop_running_ratio:rate5m": 1,
            "instance:pmtop_cache_miss_ratio:rate5m": None,
            "cgroup:pmtop_ipc:rate5m" + cgroup: 0.5, "cgroup:pmtop_ghz:rate5m" + cgroup: 1,
            "cgroup:pmtop_running_ratio:rate5m" + cgroup: 1})


@vm.needs_guest("arm")
class UnderSystemd(FleetCase):
    SCRIPT = r"""
        textfiles=/var/lib/prometheus/node-exporter
        echo 'prometheus:x:99:99::/:/bin/false' >>/etc/passwd
        mkdir -p $textfiles /var/tmp && chown prometheus $textfiles
        cp pmtop /usr/bin
        echo 'PMTOP_OPTIONS="--delay 0.1 --per-cgroup"' >/etc/default/pmtop

        container=other SYSTEMD_UNIT_PATH=/job unshare -pf --mount-proc \
            $(find /lib /usr/lib -maxdepth 2 -name systemd -type f) \
            --unit=load.service --default-standard-output=inherit &
        await grep -q load.service $textfiles/pmtop.prom
        cp $textfiles/pmtop.prom /proc/$(pidof pmtop)/status /out
        killall pmtop
        await test ! -e $textfiles/pmtop.prom"""
    # The load starts first: this PMU counts cycles while idle, which would lower the host's IPC.
    LOAD = (f"[Unit]\nWants={UNIT.name}\nBefore={UNIT.name}\n"
            "[Service]\nType=exec\nExecStart=/job/loop 0\nCPUWeight=5\n")

    def test_the_unit_counts_in_its_sandbox_and_takes_its_file_away(self):
        units = {UNIT.name: UNIT, "load.service": self.LOAD, "sysinit.target": "[Unit]\n"}
        out = vm.run(self.SCRIPT, units, shift=3)
        self.assertRegex(out.text("status"), r"(?s)Uid:\t99\t.*NoNewPrivs:\t1\nSeccomp:\t2")
        self.assertRulesGive(out.text("pmtop.prom"), {
            "instance:pmtop_ipc:rate5m": 1 / 8,
            'cgroup:pmtop_ipc:rate5m{name="load.service"}': 1 / 8})


@vm.needs_guest("arm")
@harness.needs_library("ZSTD", "libzstd")
class RecorderUnderSystemd(harness.TestCase):
    SCRIPT = r"""
        mkdir -p /var/tmp /var/log /etc/default
        cp pmtop /usr/bin
        echo 'PMTOP_RECORD_OPTIONS="--delay 0.02 --freq 499"' >/etc/default/pmtop
        container=other SYSTEMD_UNIT_PATH=/job unshare -pf --mount-proc \
            $(find /lib /usr/lib -maxdepth 2 -name systemd -type f) \
            --unit=load.service --default-standard-output=inherit &
        until pmtop -i /var/log/pmtop -j -o /out/counts --per-cgroup 2>/dev/null; do sleep 0.1; done
        pmtop -i /var/log/pmtop --folded -p loop >/out/stacks
        stat -c %a /var/log/pmtop >/out/mode"""

    def test_the_unit_records_counts_and_stacks_in_its_sandbox(self):
        load = UnderSystemd.LOAD.replace(UNIT.name, RECORDER_UNIT.name)
        out = vm.run(self.SCRIPT, {RECORDER_UNIT.name: RECORDER_UNIT, "load.service": load,
                                   "sysinit.target": "[Unit]\n"}, shift=3)
        groups = harness.Recording(out.text("counts")).totals("cgroup")
        (loop,) = (row for row in groups if (row["cgroup"] or "").endswith("load.service"))
        self.assertWithin(loop["ipc"], 1 / 8, 1)
        self.assertRegex(out.text("stacks"), r"(?m)^loop;.*;main")
        self.assertEqual(out.text("mode"), "700\n")


def stop_after_faults(process, least):
    """Lets it run until it has had so many page faults, and returns how many it has had."""
    def faults():
        fields = pathlib.Path(f"/proc/{process.pid}/stat").read_text().split()
        return int(fields[9]) + int(fields[11])

    process.send_signal(signal.SIGCONT)
    eventually(lambda: faults() >= least, f"{least} page faults")
    process.send_signal(signal.SIGSTOP)
    os.waitpid(process.pid, os.WUNTRACED)
    return faults()


@harness.needs_own_events
@harness.needs_program("prometheus")
@harness.needs_program("prometheus-node-exporter")
class Loopback(FleetCase):
    def serve(self, directory, program, *args):
        """Starts a server on a free port, and returns its address."""
        log = directory / f"{program}.log"
        with log.open("w") as output:
            self.spawn(program, "--web.listen-address=127.0.0.1:0", *args, stderr=output)
        return eventually(lambda: re.search(r"address=(127\.0\.0\.1:[1-9]\d*)", log.read_text()),
                          log.read_text)[1]

    def query(self, address, expression):
        url = f"http://{address}/api/v1/query?" + urllib.parse.urlencode({"query": expression})
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(url, timeout=PATIENCE_SECONDS) as response:
                return [float(found["value"][1]) for found in json.load(response)["data"]["result"]]
        except urllib.error.HTTPError as error:
            self.assertEqual(error.code, 503, "only a server that is still starting may refuse")
            return []

    def test_promql_gives_a_known_fault_rate(self):
        """The faults all fall between two stops, so that no load can change their number."""
        directory = self.scratch()
        textfile = directory / "pmtop.prom"
        pages = self.spawn(harness.workload("pages"), 100, 20)
        before = stop_after_faults(pages, 500)
        pmtop = self.spawn_pmtop("--prometheus", textfile, "-d", 0.02, "-p", pages.pid,
                                 "-e", "page-faults")
        exporter = self.serve(directory, "prometheus-node-exporter", "--collector.disable-defaults",
                              "--collector.textfile", f"--collector.textfile.directory={directory}")
        configuration = directory / "prometheus.yml"
        configuration.write_text(json.dumps({
            "global": {"scrape_interval": "250ms"}, "rule_files": [str(RULES)],
            "scrape_configs": [{"job_name": "node", "static_configs": [{"targets": [exporter]}]}]}))
        server = self.serve(directory, "prometheus", f"--config.file={configuration}",
                            f"--storage.tsdb.path={directory}/data")

        def await_fresh_reading():
            fresh = f"pmtop_timestamp_seconds > {time.time() + 0.1}"
            eventually(lambda: self.query(server, fresh), fresh)

        await_fresh_reading()
        faults = stop_after_faults(pages, before + 5000) - before
        await_fresh_reading()
        # From a first sample of 0 to a window's very end, rate() has nothing to extrapolate.
        series = 'pmtop_target_events_total{event="page-faults"}'
        (end,) = self.query(server, f"timestamp({series})")
        (rate,) = self.query(server, f"rate({series}[5m] @ {end})")
        self.assertWithin(rate, faults / 300, 0.01)
        self.assertEqual(self.query(server, "max_over_time(node_textfile_scrape_error[5m])"), [0])
        self.assertEqual(self.query(server, "sum(resets(pmtop_target_events_total[5m]))"), [0])

        pmtop.terminate()
        self.assertEqual(pmtop.communicate()[0], "")
        self.assertEqual(pmtop.returncode, 0)
        self.assertEqual(list(directory.glob("pmtop.prom*")), [textfile])
        self.promtool("check", "metrics", input=textfile.read_text())


@harness.needs_program("systemd-analyze")
class Unit(harness.TestCase):
    def analyze(self, *args, shipped=UNIT):
        unit = self.scratch() / shipped.name
        unit.write_text(shipped.read_text().replace("=pmtop ", f"={harness.PMTOP} "))
        return harness.run("--man=no", *args, unit, program="systemd-analyze")

    def test_systemd_has_no_complaint(self):
        for unit in UNIT, RECORDER_UNIT:
            self.assertNotIn(unit.name, self.analyze("verify", shipped=unit).stderr)

    def test_exposure_is_low(self):
        self.analyze("security", "--offline=yes", "--threshold=25")

    @harness.needs_root
    @harness.needs_program("strace")
    @unittest.skipIf(harness.built_with("SANITIZERS"), "the sanitizers make calls of their own")
    def test_the_filter_allows_every_call_that_pmtop_makes(self):
        def expand(name):
            if not name.startswith("@"):
                return {name}
            listing = harness.run("syscall-filter", name, program="systemd-analyze").stdout
            return set().union(*map(expand, re.findall(r"^ +([@\w-]+)$", listing, re.M)))

        allowed = set()
        for denied, names in re.findall(r"^SystemCallFilter=(~?)(.*)", UNIT.read_text(), re.M):
            calls = set().union(*map(expand, names.split()))
            allowed = allowed - calls if denied else allowed | calls
        directory = self.scratch()
        harness.run("-o", directory / "trace", harness.PMTOP, "--prometheus", directory / "p.prom",
                    "--per-cgroup", "-d", 0.05, "-n", 2, program="strace")
        made = set(re.findall(r"^(\w+)\(", (directory / "trace").read_text(), re.M))
        self.assertIn("perf_event_open", made)
        self.assertEqual(made - allowed, set())
