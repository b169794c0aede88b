"""Vendor events and metrics on the emulated PMUs with Linux 6.12, beside perf.

make check takes one machine, some of its events and three metrics, from perf's own tables.
PMTOP_X86=all takes four machines, every core event and thirty metrics, from the corpus if it is
there.
"""

import json
import os
import re

import event_tables
import harness
import machines
import vm

EVERYTHING = os.environ.get("PMTOP_X86") == "all"
BATCH = 3
SPIN = "spin 1 plain:1000"


def tma(*names):
    return [f"tma_{name}" for each in names for name in each.split()]


INTEL = tma(
    "retiring frontend_bound info_thread_ipc backend_bound bad_speculation info_thread_cpi",
    "info_memory_l1mpki info_memory_l2mpki info_memory_l3mpki info_inst_mix_ipbranch",
    "info_inst_mix_ipcall info_inst_mix_ipload info_inst_mix_ipstore info_inst_mix_iptb",
    "info_bad_spec_ipmispredict info_thread_uoppi info_thread_uptb info_core_ilp",
    "info_frontend_dsb_coverage info_memory_mlp info_memory_fb_hpki info_memory_l2hpki_load",
    "info_system_turbo_utilization dsb_switches lcp itlb_misses divider store_bound",
    "fetch_latency heavy_operations")
ZEN = """retiring frontend_bound backend_bound bad_speculation frontend_bound_latency
    frontend_bound_bandwidth bad_speculation_mispredicts bad_speculation_pipeline_restarts
    backend_bound_memory backend_bound_cpu retiring_fastpath retiring_microcode
    branch_misprediction_ratio total_dispatch_slots all_l2_cache_accesses all_l2_cache_misses
    all_l2_cache_hits l2_cache_accesses_from_l1_ic_misses l2_cache_accesses_from_l1_dc_misses
    l2_cache_misses_from_l1_dc_miss l2_cache_hits_from_l1_dc_miss op_cache_fetch_miss_ratio
    ic_fetch_miss_ratio l1_data_cache_fills_from_memory all_l1_data_cache_fills l1_itlb_misses
    l2_itlb_misses l1_dtlb_misses l2_dtlb_misses macro_ops_retired""".split()
MODELS = {"skylake": ("skylakex", INTEL), "sapphirerapids": ("sapphirerapids", INTEL),
          "alderlake": ("alderlake", INTEL), "zen4": ("amdzen4", ZEN)}

# Nothing uses config2, so it carries each event's number through both tools.
EVENTS = r"""
perf list -j | awk -F'"' '/"EventName"/ { name = $4 } /"EventAlias"/ { alias = 1 }
    /"Encoding"/ && $4 ~ /^cpu/ && (!alias || name ~ /\./) && name !~ /[\/-]/ &&
        !seen[name]++ { print name }
    /^}/ { alias = 0 }' | awk "NR % $step == 0" >/out/names
awk '{ printf "%s%s/config2=%d/", NR % 100 == 1 ? "\n" : ",", $1, NR }
    END { print "" }' /out/names |
while read list; do
    [ "$list" ] || continue
    perf stat -vv -e $list true >>/out/perf-attrs 2>&1
    strace -v -X raw -e perf_event_open pmtop $tables -o /dev/null -e $list -- true 2>>/out/attrs
done
"""
# perf makes a group for each metric and does not allow for the watchdog. So that its groups run,
# and PERF_METRICS is not rounded at every turn, it gets one metric at a time and all the counters.
METRICS = f"""
number=0
for list in $batches; do
    number=$((number + 1))
    echo 0 >/proc/sys/kernel/nmi_watchdog
    for name in ${{list//,/ }}; do on 0 perf stat -j -o /out/perf-$name -M $name {SPIN}; done
    echo 1 >/proc/sys/kernel/nmi_watchdog
    on 0 pmtop $tables -j -o /out/command-$number -M $list -- {SPIN}
    on 0 pmtop $tables -j -o /out/rows-$number -P -M $list -- {SPIN}
    sleep 0.1 # the kernel frees the counters that BPF held only after a while
done
"""
LEVEL_2 = "on 0 pmtop -j -o /out/level-2 -g topdown2 -- spin 1 slow:600\n"


class Vendor:
    model = None

    @classmethod
    def setUpClass(cls):
        folder, metrics = MODELS[cls.model]
        metrics = metrics if EVERYTHING else metrics[:BATCH]
        cls.batches = [metrics[at:at + BATCH] for at in range(0, len(metrics), BATCH)]
        files = {}
        if EVERYTHING and event_tables.CORPUS.exists():
            root = event_tables.unpack_corpus(cls.class_scratch())
            files = {f"tables/{path.name}": path for path in (root / "x86" / folder).iterdir()}
        cls.core_events = {
            entry["EventName"].lower() for path in files.values() if path.stem != "metricgroups"
            for entry in json.loads(path.read_text())
            if "EventName" in entry and entry.get("Unit", "cpu").startswith("cpu")}
        variables = {"tables": "--event-tables tables" if files else "",
                     "step": 1 if EVERYTHING else 10,
                     "batches": " ".join(map(",".join, cls.batches))}
        script = "".join(f"{name}='{value}'\n" for name, value in variables.items())
        script += "export XDG_CACHE_HOME=/tmp/cache\n" + machines.PRELUDE + EVENTS + METRICS
        cls.out = vm.run(script + LEVEL_2 + "true", files, model=cls.model, kernel="6.12",
                         timeout=1800 if EVERYTHING else 600)

    def test_attributes_equal_perfs(self):
        names = self.out.text("names").split()
        ours, theirs = ({name: set() for name in names} for _ in range(2))
        for text, attrs, start in ((self.out.text("attrs"), ours, "perf_event_open("),
                                   (self.out.text("perf-attrs"), theirs, "perf_event_attr:")):
            for attr in text.split(start)[1:]:
                fields = {key: int(value, 0) for key, value in re.findall(
                    r"\b(type|config[12]?)(?:=|(?: })? +)(0x[0-9a-f]+|\d+)",
                    attr.split("\n---")[0] if attrs is theirs else attr.split("\n")[0])}
                if fields.get("config2"):
                    attrs[names[fields["config2"] - 1]].add(
                        tuple(fields.get(key, 0) for key in ("type", "config", "config1")))
        print(f"# {self.model}: {len(names)} events, {sum(map(len, theirs.values()))} attributes")
        self.assertGreater(len(names), 200 if EVERYTHING else 20)
        self.assertEqual(self.core_events - set(names), set())
        self.assertEqual({name: (ours[name], theirs[name]) for name in names
                          if ours[name] != theirs[name] or not ours[name]}, {})

    def perf_metric(self, name):
        lines = map(json.loads, re.findall(r"(?m)^{.*}", self.out.text(f"perf-{name}")))
        return next(float(line["metric-value"]) for line in lines
                    if name in line.get("metric-unit", "").split()
                    and float(line["metric-value"]) > 0)

    def test_metrics_agree_with_perf(self):
        deviations = []
        for number, batch in enumerate(self.batches, 1):
            for name in batch:
                with self.subTest(name):
                    theirs = self.perf_metric(name)
                    for row in (self.out.recording(f"command-{number}").total(),
                                self.out.recording(f"rows-{number}").total("process", comm="spin")):
                        deviations.append((100 * abs(row[name] / theirs - 1), name, row["scope"]))
                        self.assertWithin(row[name], theirs, 2)
        print(f"# {self.model}: {len(deviations)} figures; the worst is off by "
              "{:.2f}%: {}, {}".format(*max(deviations)))

    def test_level_2(self):
        if self.model == "skylake":
            self.assertNotIn("level-2", [name for name, data in self.out.files.items() if data])
            return
        total = self.out.recording("level-2").total()
        for whole, share, first, second in zip(
                machines.PROFILES["slow"][2], (0.25, 0.8, 0.6, 0.7),
                ("heavy_operations", "branch_mispredicts", "fetch_latency", "memory_bound"),
                ("light_operations", "machine_clears", "fetch_bandwidth", "core_bound")):
            # Zen's groups take turns, and the kernel's work of that has a profile of its own.
            delta = 1.5 if self.model == "zen4" else 0.5
            self.assertAlmostEqual(total[f"{first}_pct"], whole * share, delta=delta)
            self.assertAlmostEqual(total[f"{second}_pct"], whole * (1 - share), delta=delta)


for name in MODELS if EVERYTHING else ("sapphirerapids",):
    globals()[name] = event_tables.needs_json(vm.needs_guest("x86")(
        type(name, (Vendor, harness.TestCase), {"model": name})))
