"""The simulated machines and the terminal session that the dashboard's tests share."""

import re

import harness
import sim
from terminal import Terminal


def office(model="icelake", **options):
    """sim.busy, where postgres misses the cache and nginx has a second thread."""
    machine = sim.busy(model, **options)
    machine.change(2290, rates={"cache-references": 45e6, "cache-misses": 27e6})
    return machine.task(813, "nginx-io", {machine.cpus[2]: 0.1}, pid=812, user="www-data",
                        cgroup="/web")


def crowd(model, cpus, **options):
    """A machine whose CPUs are ever busier: the nth runs the nth worker."""
    machine = sim.Machine(model, cpus=cpus, **options)
    for cpu in range(0, cpus, max(1, cpus // 64)):
        machine.task(1000 + cpu, f"worker{cpu}", {cpu: (cpu + 1) / cpus}, ipc=0.5 + cpu % 3)
    return machine


def click(terminal, text, button=0, offset=0):
    lines = terminal.wait_for(re.escape(text)).splitlines()
    line = next(number for number, line in enumerate(lines) if text in line)
    place = f"{button};{lines[line].index(text) + offset + 1};{line + 1}"
    terminal.type(f"\033[<{place}M" + (f"\033[<{place}m" if button == 0 else ""))


class Session(Terminal):
    """The dashboard on a simulated machine, where time passes only in tick()."""

    def __init__(self, machine, *args, **options):
        self.machine = machine
        super().__init__(*machine.command(), *args, **options)

    def tick(self, until, seconds=1):
        """Lets time pass, a step at a time, until the screen matches."""
        def matches(screen):
            found = re.search(until, screen, re.M)
            if not found:
                self.machine.advance(seconds)
            return found
        return self.wait_until(matches, repr(until))


class TestCase(harness.TestCase):
    def open(self, machine, *args, until="COMMAND", **options):
        session = Session(machine, *args, **options)
        self.addCleanup(session.close)
        session.tick(until)
        return session
