"""Small vendor tables for the simulated machines, and Linux's own from the corpus."""

import json
import pathlib
import subprocess
import unittest

import harness

CORPUS = pathlib.Path(harness.CORPUS or "/nonexistent", "pmu-events-6.12.tar.xz")
needs_corpus = unittest.skipUnless(CORPUS.exists(), f"PMTOP_CORPUS has no {CORPUS.name}")
needs_json = harness.needs_library("JANSSON", "jansson")

SLOTS = r"(topdown\-fe\-bound + topdown\-bad\-spec + topdown\-retiring + topdown\-be\-bound)"


def event(name, code, umask="0x0", **fields):
    return {"EventName": name, "EventCode": code, "UMask": umask,
            "BriefDescription": f"Counts {name.lower()}.", **fields}


def metric(name, formula, groups="", **fields):
    return {"MetricName": name, "MetricExpr": formula, "MetricGroup": groups,
            "BriefDescription": f"The figure {name}.", **fields}


def share(name, formula, groups, threshold):
    return metric(name, formula, groups, ScaleUnit="100%", MetricThreshold=threshold)


# WORK.N is event 0x70 with that mask, and happens N million times in a second on a CPU.
WORK = range(1, 21)
EVENTS = [event("INST_RETIRED.ANY", "0x0", "0x1"), event("CPU_CLK_UNHALTED.THREAD", "0x0", "0x2"),
          event("CPU_CLK_UNHALTED.THREAD_ANY", "0x0", "0x2", AnyThread="1"),
          event("OCR.MISS", "0xB7, 0xBB", "0x1", MSRIndex="0x1a6,0x1a7", MSRValue="0x3FBFC00001"),
          event("STALLS.EDGE", "0xa3", "0x14", CounterMask="20", Invert="1", EdgeDetect="1"),
          *(event(f"WORK.{n}", "0x70", hex(n)) for n in WORK)]
UNCORE = [event("UNC_M_CAS_COUNT.RD", "0x04", "0x0f", Unit="iMC"),
          event("UNC_CHA_CLOCKTICKS", "0x01", Unit="CHA")]
METRICS = [
    metric("clks", "CPU_CLK_UNHALTED.THREAD"),
    metric("tma_info_ipc", "INST_RETIRED.ANY / clks", "Summary"),
    metric("work_rate", "WORK.1 / duration_time / 1e6", "Summary", ScaleUnit="1M/s"),
    metric("core_ipc", "INST_RETIRED.ANY / (CPU_CLK_UNHALTED.THREAD_ANY if #SMT_on else clks)"),
    metric("read_mb", "UNC_M_CAS_COUNT.RD * 64 / 1e6 / duration_time", ScaleUnit="1MB/s"),
    metric("per_unit", "UNC_M_CAS_COUNT.RD / source_count(UNC_M_CAS_COUNT.RD) / #num_packages"),
    metric("uncore_ghz", "UNC_CHA_CLOCKTICKS / 1e9 / duration_time", "Summary"),
    metric("tsx", r"cycles\-t / cycles if has_event(cycles\-t) else 0"),
    share("tma_backend_bound", rf"topdown\-be\-bound / {SLOTS}", "TopdownL1",
          "tma_backend_bound > 0.2"),
    share("tma_memory_bound", "tma_backend_bound * WORK.3 / WORK.4", "tma_backend_bound_group",
          "tma_memory_bound > 0.2 & tma_backend_bound > 0.2"),
    share("tma_core_bound", "tma_backend_bound - tma_memory_bound", "tma_backend_bound_group",
          "tma_core_bound > 0.2"),
    share("tma_dram_bound", "WORK.1 / WORK.8", "tma_memory_bound_group", "tma_dram_bound > 0.1"),
    share("tma_l1_bound", "WORK.1 / WORK.20", "tma_memory_bound_group", "tma_l1_bound > 0.1"),
    *(metric(f"triple_{n}", f"(WORK.{n} + WORK.{n + 1}) / WORK.20", "Triples")
      for n in range(1, 14, 2)),
    metric("wide", " + ".join(f"WORK.{n}" for n in WORK).join("()") + " / WORK.1"),
]
RATES = {f"work-{n}": n * 1e6 for n in WORK}


def write(root, **files):
    """Linux's layout, for Intel's models 85, 106 and 151. A file is its entries, or its text."""
    folder = root / "x86/test"
    folder.mkdir(parents=True)
    (root / "x86/mapfile.csv").write_text(
        "Family-model,Version,Filename,EventType\nGenuineIntel-6-55-[5-9],v1,other,core\n"
        "GenuineIntel-6-(55|6A|97),v1,test,core\n")
    for name, content in {"core": EVENTS, "uncore": UNCORE, "metrics": METRICS, **files}.items():
        (folder / f"{name}.json").write_text(
            content if isinstance(content, str) else json.dumps(content, indent=1))
    return root


def teach(machine):
    """Has a simulated Intel machine count the events of these tables."""
    for pmu in machine.pmus:
        if pmu.general:
            for n in WORK:
                machine.count(pmu, n << 8 | 0x70, f"work-{n}")
            machine.count(pmu, 0x1b7, "offcore").count(pmu, 0x148414a3, "stalls")
    return machine


def unpack_corpus(root):
    subprocess.run(["tar", "-xf", CORPUS, "-C", root], check=True)
    return root
