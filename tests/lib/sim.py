"""Runs pmtop on a simulated machine, where every count is known and time is virtual.

    machine = sim.Machine("zen4", cpus=4)
    machine.task(100, "cc1", on={0: 1.0}, ghz=3, ipc=2)
    machine.at(1.5).offline(3)
    recording = machine.record("-A", "-P", "-n", 3)

For the full screen, time stands still but for advance():

    with Terminal(*machine.command(), "-d", 1) as terminal:
        machine.advance(1)
        terminal.wait_for("14:02:11")

A task says where it spends its time, and so what its samples are:

    machine.task(100, "app", on={0: 1}, code={"main;often": 3, "main;read;vfs_read_[k]": (1, 0.5)})
    machine.record("-S", "-F", 1000, "-n", 1).rows("symbol", symbol="often")  # 750 of each event

The wall clock starts at 2026-03-01 14:02:10 UTC. BPF and cgroup events are refused, and an idle
CPU gives no samples. To look around: python3 tests/lib/sim.py MODEL [OPTION...]
"""

import copy
import errno
import json
import os
import pathlib
import re
import struct
import subprocess
import sys
import tempfile
import urllib.parse

import harness
import sim_code
import sim_pmus

PROGRAM = harness.BUILD / "tests/sim/pmtop-sim"
USERS = {"root": 0, "www-data": 33, "postgres": 70, "alice": 1000, "build": 1002}
CAPABILITIES = {"ipc_lock": 14, "sys_admin": 21, "perfmon": 38, "bpf": 39}
CPUS = "/sys/devices/system/cpu"
INSTANT, STEPPED, REAL = range(3)

# Vendor, family, model and name, as /proc/cpuinfo has them.
X86 = {
    "skylake": ("GenuineIntel", 6, 85, "Intel(R) Xeon(R) Gold 6148 CPU @ 2.40GHz"),
    "icelake": ("GenuineIntel", 6, 106, "Intel(R) Xeon(R) Platinum 8375C CPU @ 2.90GHz"),
    "alderlake": ("GenuineIntel", 6, 151, "12th Gen Intel(R) Core(TM) i7-12700"),
    "zen3": ("AuthenticAMD", 25, 1, "AMD EPYC 7763 64-Core Processor"),
    "zen4": ("AuthenticAMD", 25, 17, "AMD EPYC 9654 96-Core Processor"),
    "zen5": ("AuthenticAMD", 26, 2, "AMD EPYC 9755 128-Core Processor"),
    "unknown": ("SomeoneElse", 7, 1, "Future 9000"),
    "no_pmu": ("GenuineIntel", 6, 106, "Intel(R) Xeon(R) Processor"),
}
# The main id register of the first half of the CPUs, and of the second.
ARM = {
    "neoverse_n1": (0x413fd0c1,) * 2, "neoverse_n2_r0p0": (0x410fd490,) * 2,
    "neoverse_n2": (0x410fd493,) * 2, "neoverse_v1": (0x411fd401,) * 2,
    "neoverse_v2": (0x410fd4f1,) * 2, "neoverse_v3": (0x410fd841,) * 2,
    "big_little": (0x412fd050, 0x414fd0b0),
}


def _list(ids):
    return ",".join(map(str, ids))


def _ns(seconds):
    return round(seconds * 1e9)


def default_rates(ghz, ipc):
    """Events for each second on a CPU. The miss ratios are 20% (cache), 2% (branch), 5% (L1D),
    25% (LLC) and 0.1% (dTLB); MPKI is 2."""
    cycles, instructions = ghz * 1e9, ghz * 1e9 * ipc
    per_instruction = {
        "instructions": 1, "cache-references": 0.01, "cache-misses": 0.002, "branches": 0.2,
        "branch-misses": 0.004, "L1-dcache-loads": 0.3, "L1-dcache-load-misses": 0.015,
        "LLC-loads": 0.004, "LLC-load-misses": 0.001, "dTLB-loads": 0.3,
        "dTLB-load-misses": 0.0003, "iTLB-load-misses": 0.0001}
    per_cycle = {
        "slots": 5, **dict(zip(sim_pmus.TOPDOWN_PARTS, (2, 0.5, 1, 1.5))),
        "topdown-fetch-bubbles": 0.8, "topdown-slots-issued": 1.8, "topdown-slots-retired": 1.6,
        "recovery-cycles": 0.05, "frontend-slots": 1.2, "backend-slots": 1.8,
        "dispatched-ops": 2.7, "retired-ops": 2.1, "stall_slot_frontend": 1.2,
        "stall_slot_backend": 1.8, "stall_slot": 3, "op_spec": 2, "op_retired": 1.5,
        "stalled-cycles-frontend": 0.1, "stalled-cycles-backend": 0.4}
    return {**{name: part * instructions for name, part in per_instruction.items()},
            **{name: part * cycles for name, part in per_cycle.items()},
            "cycles": cycles, "ref-cycles": sim_pmus.TSC_HZ, "context-switches": 100,
            "cpu-migrations": 10, "page-faults": 1000, "minor-faults": 990, "major-faults": 10}


class Machine:
    """A model from X86 or ARM. On alderlake and big_little, the first half of the CPUs is of one
    type (P; A55) and the second of the other. cpus is a number or a list of ids.

    Every method that changes the machine acts from the start, or at a time given with at().
    """

    def __init__(self, model="icelake", cpus=4, sockets=1, smt=False, virtual=False):
        self._directory = tempfile.TemporaryDirectory()
        self._path = pathlib.Path(self._directory.name)
        self._script, self._time, self._horizon = [], 0, 0
        self._quantities = {"context-switches": 0}
        self._tasks, self._programs, self._jit_maps = {}, {}, {}
        self._kernel = sim_code.Kernel()
        # Intel's hybrid PMUs know only the CPUs that are online.
        self._pmus_follow_hotplug = model == "alderlake"
        self.cpus = list(range(cpus)) if isinstance(cpus, int) else list(cpus)
        self._online = set(self.cpus)
        virtual = virtual or model == "no_pmu"
        self._add_cpus(model, sockets, smt, virtual)
        self.pmus = self._choose_pmus(model, sockets, smt, virtual)
        for pmu in self.pmus:
            self._add_pmu(pmu)
        self._add_system()

    def at(self, seconds):
        """The same machine, with changes taking effect at that time. Give times in order."""
        later = copy.copy(self)
        later._time = _ns(seconds)
        return later

    def pmu(self, pmu):
        """Adds one from sim_pmus."""
        self.pmus.append(pmu)
        self._add_pmu(pmu)
        return self

    def count(self, pmu, config, quantity):
        """Gives one of its PMUs a further event."""
        pmu.count(config, quantity)
        event = pmu.events[-1]._replace(quantity=self._quantity(quantity))
        # An event belongs to the PMU before it.
        declared = [words[:2] for _, words in self._script].index(("pmu", pmu.type))
        self._script.insert(declared + 1, (0, ("event", *event)))
        return self

    # Tasks

    def task(self, tid, comm, on=None, pid=None, ppid=1, user="root", sys=0.0, ghz=3.0, ipc=1.0,
             rates=None, cmdline=None, cgroup="/", code=None):
        """Starts a process, or with pid a thread of one. on maps CPUs to its share of each;
        without it the task sleeps. sys is the part of its time and events in the kernel. rates
        adds to default_rates, by the quantities' names in sim_pmus.

        code, in place of sys, maps folded stacks to their weight in its time, or to a weight and
        an IPC. A frame is in a program named after the process, or with _[k] in the kernel, or
        with _[j] in generated code, whose addresses are used again after each change()."""
        self._tasks[tid] = {"comm": comm, "on": on or {}, "user": user, "sys": sys, "ghz": ghz,
                            "ipc": ipc, "rates": rates or {}, "cmdline": cmdline, "cgroup": cgroup,
                            "code": code, "pid": pid or tid}
        self._do("start", tid, pid or tid, ppid)
        if pid not in (None, tid):
            self._tasks[tid]["program"] = self._tasks[pid]["program"]
            return self.change(tid)
        is_file_name = isinstance(comm, str) and re.fullmatch(r"\w{1,99}", comm, re.ASCII)
        self._tasks[tid]["program"] = comm if is_file_name else "program"
        return self.change(tid)._do("exec", tid, self._program_path(self._tasks[tid]["program"]))

    def held_task(self, seconds, tid, comm, **task):
        """A process for `pmtop -- comm` to sample. It runs so long once pmtop lets it start."""
        return self.task(tid, comm, **task)._do("hold", tid, _ns(seconds))

    def change(self, tid, **changes):
        """Changes any of task()'s arguments but the ids."""
        task = self._tasks[tid]
        task.update(changes)
        self._do("shares", tid, *(word for pair in task["on"].items() for word in pair))
        self._do("describe", tid, USERS[task["user"]], task["comm"],
                 task["cmdline"] or task["comm"], task["cgroup"])
        return self._do("stacks", tid, *self._stacks(task))

    def exit(self, *tids):
        for tid in tids:
            self._do("exit", tid)
        return self

    def delete(self, program):
        return self._do("unlink", self._program_path(program))

    # Rights and limits

    def user(self, name, *capabilities):
        """Who runs pmtop; at first root. For example user("alice", "perfmon")."""
        self._set("uid", USERS[name])
        bits = sum(1 << CAPABILITIES[each] for each in capabilities)
        return self._set("capabilities", 2 ** 41 - 1 if name == "root" else bits)

    def paranoid(self, level):
        """At first 2. From 3, it behaves as Debian's kernel does."""
        return self._set("paranoid", level).sysctl("perf_event_paranoid", level)

    def seccomp(self, errnum):
        """Has perf_event_open fail with this errno; with 0, a filter that allows it."""
        return self._set("seccomp_errno", errnum).file("/proc/self/status", "Name:\tx\nSeccomp:\t2")

    def limits(self, soft=1024, hard=524288, locked=8 << 20):
        return self._set("soft_limit", soft)._set("hard_limit", hard)._set("locked_limit", locked)

    def mlock_kb(self, size):
        """What each CPU adds to the locked-memory limit, for rings; at first 516."""
        return self._set("mlock_kb", size).sysctl("perf_event_mlock_kb", size)

    def max_sample_rate(self, hz):
        """At first 100,000. An event that goes beyond it in a millisecond is throttled."""
        return self._set("max_sample_rate", hz).sysctl("perf_event_max_sample_rate", hz)

    def max_precise(self, level):
        """The highest precise_ip that the core PMUs take; at first 2."""
        return self._set("max_precise", level)

    # Faults

    def pin(self, general, fixed=True):
        """Another program holds that many general counters and, if any, the fixed ones."""
        return self._set("held_general", general)._set("held_fixed", -1 if general and fixed else 0)

    def watchdog(self):
        """The NMI watchdog holds the cycle counter, or a general one where there is none."""
        self._set("held_fixed" if self.pmus[0].fixed else "held_general", 1)
        return self.sysctl("nmi_watchdog", 1)

    def refuse(self, quantity, errnum=errno.ENOENT):
        """Opening the event fails."""
        return self._set("refusals", errnum, self._quantity(quantity))

    def starve(self, quantity):
        """A group with the event opens, but never runs."""
        return self._set("starved", 1, self._quantity(quantity))

    def silence(self):
        """The core PMU reports running time, and counts nothing."""
        return self._set("silent", 1)

    def refuse_extended_types(self):
        """As Arm kernels before 6.6 do."""
        return self._set("no_extended_types", 1)

    def predate_extended_types(self):
        """As before 5.13: they make a hardware event invalid, and are ignored in a cache event."""
        return self._set("predates_extended_types", 1)

    def nohz_full(self):
        """The scheduler's CPU times move only once a second."""
        return self._set("nohz_full", 1).file(f"{CPUS}/nohz_full", _list(self.cpus))

    def slow_switches(self, seconds):
        """The scheduler charges so much for each switch, while a task's counters stand still."""
        return self._set("switch_ns", _ns(seconds))

    def refuse_format_lost(self):
        """As kernels before 6.0 do."""
        return self._set("no_format_lost", 1)

    def offline(self, cpu):
        self._online.discard(cpu)
        return self._do("cpu", cpu, 0)._list_online()

    def online(self, cpu):
        self._online.add(cpu)
        return self._do("cpu", cpu, 1)._list_online()

    def slow_reads(self, seconds):
        """Each read of a program, a JIT's map or /proc/kallsyms takes so long."""
        return self._set("read_ns", _ns(seconds))

    def slow_listings(self, seconds):
        """Each listing of processes or threads takes so long."""
        return self._set("list_ns", _ns(seconds))

    def stall(self, seconds):
        """pmtop is stopped for so long."""
        return self._do("stall", _ns(seconds))

    def file(self, path, content):
        return self._do("file", path, f"{content}\n")

    def link(self, path, target):
        return self._do("file", path, target)

    def sysctl(self, name, value):
        return self.file(f"/proc/sys/kernel/{name}", value)

    def unreadable(self, prefix):
        return self._do("unreadable", prefix)

    # Running

    def run(self, *args, env=None, **options):
        """As harness.run. Waiting takes no real time, so give -n."""
        return harness.run(*args, **self._options(env), **options)

    def record(self, *args, env=None, **options):
        return harness.record(*args, **self._options(env), **options)

    def command(self, pace=STEPPED):
        """The words that start pmtop. With sim.REAL, intervals take as long as they say."""
        self._write(pace)
        return ["env", *(f"{name}={value}" for name, value in self._variables().items()),
                str(PROGRAM)]

    def advance(self, seconds):
        """Lets so much time pass for a pmtop started with command(). Does not wait for it."""
        self._horizon += _ns(seconds)
        self._pipe.write(struct.pack("=Q", self._horizon))

    def calls(self, call=None, **fields):
        """The last run's calls that have these fields, in order and with their times: open and
        close of events, map of rings, read of symbols, and exec of the command."""
        calls = map(json.loads, (self._path / "log").read_text().splitlines())
        return [each for each in calls if call in (None, each["call"])
                and all(each[name] == value for name, value in fields.items())]

    def opens(self, **fields):
        """The last run's calls of perf_event_open that have these fields. Each has its
        arguments, the time, fd (or a negative errno), and closed (a time, or None)."""
        closed = {call["fd"]: call["time"] for call in self.calls("close")}
        calls = [{**call, "closed": closed.get(call["fd"])} for call in self.calls("open")]
        return [call for call in calls if all(call[k] == v for k, v in fields.items())]

    def groups(self, **fields):
        """The groups that stayed open for some time, each a list of (type, config)."""
        groups = {}
        for call in self.opens(**fields):
            if call["fd"] >= 0 and call["closed"] != call["time"]:
                leader = call["fd"] if call["group_fd"] < 0 else call["group_fd"]
                groups.setdefault(leader, []).append((call["type"], call["config"]))
        return list(groups.values())

    # The script

    def _do(self, *words):
        self._script.append((self._time, words))
        return self

    def _set(self, name, value, *index):
        return self._do("set", name, int(value), *index)

    def _quantity(self, name):
        return self._quantities.setdefault(name, len(self._quantities))

    def _program_path(self, name):
        return self._path / "bin" / name

    def _stacks(self, task):
        program = self._programs.setdefault(task["program"], sim_code.Program())
        jit = sim_code.Jit()
        code = task["code"] or {"main": 1 - task["sys"], "main;do_syscall_[k]": task["sys"]}
        code = {stack: how if isinstance(how, tuple) else (how, task["ipc"])
                for stack, how in code.items() if how}

        def address(frame):
            for mark, functions in (sim_code.KERNEL_MARK, self._kernel), (sim_code.JIT_MARK, jit):
                if frame.endswith(mark):
                    return functions.address(frame.removesuffix(mark))
            return program.address(frame)

        words, whole = [], sum(weight for weight, _ in code.values())
        for stack, (weight, ipc) in code.items():
            frames = [address(frame) for frame in reversed(stack.split(";"))]
            rates = {**default_rates(task["ghz"], ipc), **task["rates"]}
            words += [weight / whole, len(frames), *frames, len(rates)]
            words += [word for name, rate in rates.items() for word in (self._quantity(name), rate)]
        if jit.starts:
            path = "/proc/{0}/root/tmp/perf-{0}.map".format(task["pid"])
            self._jit_maps[path] = self._jit_maps.get(path, "") + jit.map()
            self._do("file", path, self._jit_maps[path])
        return words

    def _list_online(self):
        for pmu in self.pmus:
            if self._pmus_follow_hotplug and pmu.kind == sim_pmus.CORE:
                self.file(f"/sys/bus/event_source/devices/{pmu.name}/cpus",
                          _list(sorted(self._online.intersection(pmu.cpus))))
        return self.file(f"{CPUS}/online", _list(sorted(self._online)))

    def _write(self, pace):
        def field(word):
            return urllib.parse.quote(word if isinstance(word, bytes) else str(word))

        (self._path / "bin").mkdir(exist_ok=True)
        for name, program in self._programs.items():
            self._program_path(name).write_bytes(program.elf())
        lines = [(0, ("set", "pace", pace)),
                 (0, ("file", "/proc/kallsyms", self._kernel.kallsyms())),
                 *sorted(self._script, key=lambda line: line[0])]
        (self._path / "script").write_text("".join(
            "\t".join(map(field, (time, *words))) + "\n" for time, words in lines))
        (self._path / "log").write_text("")
        if pace == STEPPED:
            (self._path / "horizon").unlink(missing_ok=True)
            os.mkfifo(self._path / "horizon")
            self._pipe = open(self._path / "horizon", "r+b", buffering=0)
            self._horizon = 0

    def _options(self, env):
        self._write(INSTANT)
        return {"program": PROGRAM, "env": {**self._variables(), **(env or {})}}

    def _variables(self):
        """The vendor tables that the real machine has installed stay out of sight."""
        return dict.fromkeys(("PMTOP_SIM", "XDG_DATA_HOME", "XDG_DATA_DIRS"), str(self._path))

    def _halves(self):
        middle = len(self.cpus) // 2
        return self.cpus[:middle], self.cpus[middle:]

    def _sockets(self, sockets):
        size = len(self.cpus) // sockets
        return [self.cpus[start:start + size] for start in range(0, len(self.cpus), size)]

    def _add_cpus(self, model, sockets, smt, virtual):
        for socket, members in enumerate(self._sockets(sockets)):
            self.file(f"/sys/devices/system/node/node{socket}/cpulist", _list(members))
            for index, cpu in enumerate(members):
                self._do("cpu", cpu, 1)
                self.file(f"{CPUS}/cpu{cpu}/topology/physical_package_id", socket)
                self.file(f"{CPUS}/cpu{cpu}/topology/core_id", index // 2 if smt else index)
                self.file(f"{CPUS}/cpu{cpu}/topology/thread_siblings_list",
                          _list(members[index & ~1:][:2] if smt else [cpu]))
                self.file(f"{CPUS}/cpu{cpu}/cache/index3/level", 3)
                self.file(f"{CPUS}/cpu{cpu}/cache/index3/shared_cpu_list", _list(members))
        self.file("/sys/devices/system/node/online", _list(range(sockets)))
        self.file(f"{CPUS}/online", _list(self.cpus)).file(f"{CPUS}/smt/active", int(smt))
        self.file(f"{CPUS}/possible", f"0-{max(self.cpus)}")
        self.file(f"{CPUS}/present", _list(self.cpus))
        if virtual:
            self.file("/sys/class/dmi/id/sys_vendor", "QEMU")
        for midr, members in zip(ARM.get(model, ()), self._halves()):
            for cpu in members:
                self.file(f"{CPUS}/cpu{cpu}/regs/identification/midr_el1", f"{midr:#018x}")
        if model not in ARM:
            self.file("/proc/cpuinfo", "processor\t: 0\nvendor_id\t: {}\ncpu family\t: {}\n"
                      "model\t\t: {}\nmodel name\t: {}\nflags\t\t: fpu".format(*X86[model])
                      + " hypervisor" * virtual)

    def _choose_pmus(self, model, sockets, smt, virtual):
        """The core PMUs come first. A virtual machine has no aperf, RAPL or uncore."""
        first, second = self._halves()
        readers = [members[0] for members in self._sockets(sockets)]
        if model == "big_little":
            pmus = [sim_pmus.armv8("armv8_cortex_a55", 8, first, slots=False),
                    sim_pmus.armv8("armv8_cortex_a76", 9, second, slots=False)]
        elif model in ARM:
            pmus = [sim_pmus.armv8("armv8_pmuv3_0", 8, self.cpus, model != "neoverse_n1")]
        elif model == "alderlake":
            pmus = [sim_pmus.icelake("cpu_core", first), sim_pmus.gracemont(second)]
        else:
            pmus = {"skylake": [sim_pmus.skylake(smt)], "icelake": [sim_pmus.icelake()],
                    "no_pmu": []}.get(model, [sim_pmus.zen()])
        if model in X86 and model != "unknown":
            pmus.append(sim_pmus.msr(aperf=not virtual))
            if model.startswith("zen") and not virtual:
                pmus.append(sim_pmus.power(readers, pkg=100))
            elif not virtual:
                pmus += [sim_pmus.power(readers, pkg=100, cores=60, ram=15),
                         *(sim_pmus.memory_controller(each, readers) for each in (0, 1))]
        return [*pmus, sim_pmus.software(), sim_pmus.tracepoint()]

    def _add_pmu(self, pmu):
        files = {"type": pmu.type, **pmu.files}
        if pmu.cpus:
            files["cpus" if pmu.kind == sim_pmus.CORE else "cpumask"] = _list(pmu.cpus)
        for name, content in files.items():
            self.file(f"/sys/bus/event_source/devices/{pmu.name}/{name}", content)
        # RAPL opens on any CPU, and then counts the whole package again.
        cpus = pmu.cpus if pmu.kind == sim_pmus.CORE else ()
        self._do("pmu", pmu.type, pmu.kind, pmu.general, 2 ** len(pmu.fixed) - 1, _list(cpus),
                 int(self._pmus_follow_hotplug and pmu.kind == sim_pmus.CORE))
        for event in pmu.events:
            self._do("event", *event._replace(quantity=self._quantity(event.quantity)))

    def _add_system(self):
        for name, uid in USERS.items():
            self._do("user", uid, name)
        for name, number in sim_pmus.TRACEPOINTS.items():
            self.file(f"/sys/kernel/tracing/events/{name.replace(':', '/')}/id", number)
        self.file("/proc/self/status", "Name:\tx\nSeccomp:\t0")
        self._do("file", "/sys/kernel/notes", sim_code.build_id_note(b"sim"))
        self.file("/proc/meminfo", "MemFree: 4000000 kB\nCached: 900000 kB\nSwapTotal: 0 kB\n"
                  "SwapFree: 0 kB\nSReclaimable: 100000 kB")
        self.file("/proc/vmstat", "pgpgin 0\npgpgout 0\npswpin 0\npswpout 0")
        self.link("/proc/self/exe", "/usr/bin/pmtop")
        self.sysctl("hostname", "sim").sysctl("nmi_watchdog", 0).sysctl("kptr_restrict", 0)
        self.mlock_kb(516).max_sample_rate(100000).max_precise(2)
        self.user("root").paranoid(2).limits()


class TestCase(harness.TestCase):
    def assertGroups(self, expected, cpu=0):
        """What the last run on self.machine opened on the whole CPU, in any order."""
        self.assertCountEqual(self.machine.groups(pid=-1, cpu=cpu), expected)


def busy(model="icelake", **options):
    """A machine with three processes at work on its first CPUs, and one asleep."""
    machine = Machine(model, **options)
    first, second, third = machine.cpus[:3]
    machine.task(1, "init", ppid=0)
    machine.task(812, "nginx", {third: 0.4}, user="www-data", sys=0.25, ipc=1, cgroup="/web")
    machine.task(2290, "postgres", {first: 1}, user="postgres", sys=0.1, ipc=0.5, cgroup="/db")
    return machine.task(4711, "cc1", {second: 0.9}, user="build", ipc=2, cmdline="cc1 -O2 main.c")


if __name__ == "__main__":
    demonstration = busy(sys.argv[1])
    sys.exit(subprocess.call([*demonstration.command(REAL), *sys.argv[2:]]))
