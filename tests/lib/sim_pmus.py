"""The PMUs of the simulated machines: their sysfs files, and what each encoding counts.

Encodings are written here as numbers, apart from sysfs's text, so that a test can tell whether
pmtop read that text rightly.
"""

import collections
import dataclasses

HARDWARE, SOFTWARE, TRACEPOINT, HW_CACHE, RAW = range(5)
# As in tests/sim/world.h.
CORE, ALWAYS_RUNS, MSR, PACKAGE = range(4)
NOWHERE, GENERAL, FIXED_OR_GENERAL, FIXED, BEHIND_SLOTS = range(5)
BY_MODE, IN_KERNEL, ALWAYS = range(3)

TSC_HZ = 2e9
JOULES_PER_COUNT = 2.0 ** -32
TRACEPOINTS = {"sched:sched_switch": 316, "sched:sched_wakeup": 318,
               "syscalls:sys_enter_read": 700}

Event = collections.namedtuple("Event", "type config quantity placement fixed visibility wall_rate")

GENERIC = {
    "cycles": (HARDWARE, 0), "instructions": (HARDWARE, 1),
    "cache-references": (HARDWARE, 2), "cache-misses": (HARDWARE, 3),
    "branches": (HARDWARE, 4), "branch-misses": (HARDWARE, 5),
    "stalled-cycles-frontend": (HARDWARE, 7), "stalled-cycles-backend": (HARDWARE, 8),
    "ref-cycles": (HARDWARE, 9),
    "L1-dcache-loads": (HW_CACHE, 0), "L1-dcache-load-misses": (HW_CACHE, 0x10000),
    "LLC-loads": (HW_CACHE, 2), "LLC-load-misses": (HW_CACHE, 0x10002),
    "dTLB-loads": (HW_CACHE, 3), "dTLB-load-misses": (HW_CACHE, 0x10003),
    "iTLB-load-misses": (HW_CACHE, 0x10004),
}


@dataclasses.dataclass
class Pmu:
    name: str
    type: int
    kind: int
    general: int = 0
    fixed: tuple = ()  # the quantities that have a counter of their own
    cpus: tuple = ()
    files: dict = dataclasses.field(default_factory=dict)
    events: list = dataclasses.field(default_factory=list)

    def count(self, config, quantity, kind=None, placement=None, visibility=BY_MODE, wall_rate=0):
        bit = 1 << self.fixed.index(quantity) if quantity in self.fixed else 0
        if placement is None and self.kind != CORE:
            placement = NOWHERE
        elif placement is None and quantity in ("ref-cycles", "slots"):
            placement = FIXED
        elif placement is None:
            placement = FIXED_OR_GENERAL if bit else GENERAL
        self.events.append(Event(self.type if kind is None else kind, config, quantity, placement,
                                 bit, visibility, wall_rate))

    def alias(self, name, terms, config, quantity=None, scale=None, unit=None, **how):
        self.files[f"events/{name}"] = terms
        for suffix, text in (("scale", scale), ("unit", unit)):
            if text:
                self.files[f"events/{name}.{suffix}"] = text
        self.count(config, quantity or name, **how)

    def formats(self, **fields):
        self.files.update({f"format/{name}": bits for name, bits in fields.items()})

    def generic(self, without=()):
        for name, (kind, config) in GENERIC.items():
            if name not in without:
                self.count(config, name, kind)


def software():
    pmu = Pmu("software", SOFTWARE, ALWAYS_RUNS)
    for config in (0, 1):
        pmu.count(config, "clock", visibility=ALWAYS, wall_rate=1e9)
    for config, name in ((3, "context-switches"), (4, "cpu-migrations"), (11, "cgroup-switches")):
        pmu.count(config, name, visibility=IN_KERNEL)
    for config, name in ((2, "page-faults"), (5, "minor-faults"), (6, "major-faults"),
                         (7, "alignment-faults"), (8, "emulation-faults"), (9, "dummy")):
        pmu.count(config, name)
    return pmu


def tracepoint():
    pmu = Pmu("tracepoint", TRACEPOINT, ALWAYS_RUNS)
    for name, number in TRACEPOINTS.items():
        pmu.count(number, name, visibility=IN_KERNEL)
    return pmu


def msr(aperf=True):
    pmu = Pmu("msr", 11, MSR)
    pmu.formats(event="config:0-63")
    pmu.alias("tsc", "event=0x00", 0, visibility=ALWAYS, wall_rate=TSC_HZ)
    if aperf:
        pmu.alias("aperf", "event=0x01", 1, "cycles", visibility=ALWAYS)
        pmu.alias("mperf", "event=0x02", 2, "ref-cycles", visibility=ALWAYS)
    return pmu


def power(readers, **watts):
    pmu = Pmu("power", 12, PACKAGE, cpus=readers)
    pmu.formats(event="config:0-7")
    for domain, amount in watts.items():
        code = ("cores", "pkg", "ram", "gpu", "psys").index(domain) + 1
        pmu.alias(f"energy-{domain}", f"event={code:#04x}", code, unit="Joules",
                  scale="2.3283064365386962890625e-10", wall_rate=amount / JOULES_PER_COUNT)
    return pmu


def cstate_core(readers):
    """Each core's sleep advances it by 1,000 a second."""
    pmu = Pmu("cstate_core", 13, PACKAGE, cpus=readers)
    pmu.formats(event="config:0-63")
    pmu.alias("c6-residency", "event=0x02", 2, wall_rate=1000)
    return pmu


def memory_controller(number, readers):
    """Each reads 1,000 MiB a second on each socket, and writes 250."""
    pmu = Pmu(f"uncore_imc_{number}", 20 + number, PACKAGE, cpus=readers)
    pmu.formats(event="config:0-7", umask="config:8-15")
    pmu.alias("cas_count_read", "event=0x04,umask=0x0f", 0x0f04, scale="6.103515625e-5",
              unit="MiB", wall_rate=1000 * 2 ** 14)
    pmu.alias("cas_count_write", "event=0x04,umask=0x30", 0x3004, scale="6.103515625e-5",
              unit="MiB", wall_rate=250 * 2 ** 14)
    return pmu


def amd_memory_controller(number, reader):
    """One socket's. It reads 3 million cache lines a second, and writes 1 million."""
    pmu = Pmu(f"amd_umc_{number}", 30 + number, PACKAGE, cpus=(reader,))
    pmu.formats(event="config:0-7", rdwrmask="config:8-9")
    pmu.count(0x10a, "umc-reads", wall_rate=3e6)
    pmu.count(0x20a, "umc-writes", wall_rate=1e6)
    return pmu


def _intel(name, number, general, fixed, cpus=()):
    pmu = Pmu(name, number, CORE, general, ("cycles", "instructions", "ref-cycles", *fixed), cpus)
    pmu.formats(event="config:0-7", umask="config:8-15", edge="config:18", inv="config:23",
                cmask="config:24-31", offcore_rsp="config1:0-63", ldlat="config1:0-15")
    pmu.generic(without=("stalled-cycles-frontend", "stalled-cycles-backend"))
    pmu.alias("cpu-cycles", "event=0x3c", 0x3c, "cycles")
    pmu.alias("instructions", "event=0xc0", 0xc0)
    pmu.alias("cache-misses", "event=0x2e,umask=0x41", 0x412e)
    pmu.alias("mem-loads", "event=0xcd,umask=0x1,ldlat=3", 0x1cd)
    return pmu


def skylake(smt):
    pmu = _intel("cpu", RAW, 4 if smt else 8, ())
    pmu.formats(any="config:21")
    any_term, any_bit, scale = (",any=1", 1 << 21, "2") if smt else ("", 0, "4")
    pmu.alias("topdown-total-slots", "event=0x3c,umask=0x0" + any_term, 0x3c | any_bit,
              "cycles", scale)
    pmu.alias("topdown-recovery-bubbles", "event=0xd,umask=0x3,cmask=1" + any_term,
              0x100030d | any_bit, "recovery-cycles", scale)
    pmu.alias("topdown-slots-issued", "event=0xe,umask=0x1", 0x10e)
    pmu.alias("topdown-slots-retired", "event=0xc2,umask=0x2", 0x2c2)
    pmu.alias("topdown-fetch-bubbles", "event=0x9c,umask=0x1", 0x19c)
    return pmu


TOPDOWN_PARTS = ("topdown-retiring", "topdown-bad-spec", "topdown-fe-bound", "topdown-be-bound")


def icelake(name="cpu", cpus=()):
    pmu = _intel(name, RAW, 8, ("slots",), cpus)
    pmu.alias("slots", "event=0x00,umask=0x4", 0x400)
    for umask, part in enumerate(TOPDOWN_PARTS, 0x80):
        pmu.alias(part, f"event=0x00,umask={umask:#x}", umask << 8, placement=BEHIND_SLOTS)
    return pmu


def gracemont(cpus):
    pmu = _intel("cpu_atom", 10, 6, (), cpus)
    pmu.events = [event for event in pmu.events if event.quantity != "L1-dcache-load-misses"]
    for code, part in zip((0xc2, 0x73, 0x71, 0x74), TOPDOWN_PARTS):
        pmu.alias(part, f"event={code:#x},umask=0x0", code)
    return pmu


def zen():
    pmu = Pmu("cpu", RAW, CORE, 6)
    pmu.formats(event="config:0-7,32-35", umask="config:8-15", edge="config:18", inv="config:23",
                cmask="config:24-31")
    pmu.generic(without=("LLC-loads", "LLC-load-misses", "ref-cycles", "stalled-cycles-backend"))
    pmu.alias("cpu-cycles", "event=0x76", 0x76, "cycles")
    for config, name in ((0x1000001a0, "frontend-slots"), (0x100001ea0, "backend-slots"),
                         (0x729, "dTLB-loads"), (0x7aa, "dispatched-ops"),
                         (0xc1, "retired-ops"), (0x1060001a0, "empty-cycles-of-6"),
                         (0x1080001a0, "empty-cycles-of-8"), (0xc3, "branch-misses"),
                         (0x96, "zen4-restarts"), (0x19f, "zen5-restarts"),
                         (0x2d6, "backend-stalls"), (0xa2d6, "memory-stalls"),
                         (0x1000000c2, "microcode-ops")):
        pmu.count(config, name)
    return pmu


def armv8(name, number, cpus, slots):
    pmu = Pmu(name, number, CORE, 6, ("cycles",), cpus)
    pmu.formats(event="config:0-15", long="config1:0")
    pmu.generic(without=("ref-cycles",))
    aliases = [("cpu_cycles", 0x11, "cycles"), ("inst_retired", 0x08, "instructions"),
               ("l1d_cache", 0x04, "cache-references"), ("l1d_cache_refill", 0x03, "cache-misses"),
               ("br_retired", 0x21, "branches"), ("br_mis_pred", 0x10, "branch-misses")]
    if slots:
        aliases += [("op_retired", 0x3a, None), ("op_spec", 0x3b, None), ("stall_slot", 0x3f, None),
                    ("stall_slot_backend", 0x3d, None), ("stall_slot_frontend", 0x3e, None)]
        pmu.count(0x8162, "stall_frontend_flush")
        pmu.count(0x24, "backend-stalls")
        pmu.count(0x4005, "memory-stalls")
        pmu.count(0x8164, "membound-stalls")
    for alias, code, quantity in aliases:
        pmu.alias(alias, f"event={code:#06x}", code, quantity)
    return pmu
