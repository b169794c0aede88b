"""Whole screens, for machines and terminals of every size."""

import re
import unicodedata

import scenes
import sim
from bare_terminal import BareTerminal
from terminal import needs_tmux

SIZES = (40, 10), (80, 24), (200, 60)
NUMBER = r"(-|\d+(\.\d+)?[kMGT]?)"
# What a worker's row must show, to the last digit, by the worker's CPU.
KNOWN = {"IPC": lambda cpu: f"{0.5 + cpu % 3:.2f}", "GHz": lambda cpu: "3.00",
         "MPKI": lambda cpu: "2.00", "PID": lambda cpu: str(1000 + cpu)}


def figures(heading, line):
    """The figures of a table's line by heading, each of which must end where its heading does."""
    found = {}
    for word in re.finditer(r"[^ ▴▾]+", heading):
        if word[0] not in ("USER", "COMMAND", "TYPE"):
            cell = re.search(rf"(?:^|[ ~+]){NUMBER}$", line[:word.end()])
            if not cell or line[word.end():word.end() + 1] not in ("", " ", "~", "+"):
                raise AssertionError(f"{word[0]} is out of line:\n{heading}\n{line}")
            found[word[0]] = cell[1]
    return found


@needs_tmux
class Screens(scenes.TestCase):
    def check_cpus(self, lines, cpus, complete):
        if "CPU▴" in lines[0]:
            shown = [int(figures(lines[0], line)["CPU"]) for line in lines[1:]]
            self.assertEqual(shown, list(range(cpus)))
            return
        self.assertRegex(lines[0], "^ CPUs BUSY%  0 ▁▂▃▄▅▆▇█ 100.0")
        spots = [re.fullmatch(r"(S\d )?[PE]? +\d+ (.*)", line)[2] for line in lines[1:]]
        counts = [len(spot.split()) if " " in spot else len(spot) for spot in spots]
        if complete:
            self.assertIn(sum(counts), (cpus, 2 * cpus), "a spot is one or two cells wide")

    def check_tasks(self, lines, has_pmu):
        self.assertIn("IPC" if has_pmu else "CPU%", lines[0])
        rows = [line for line in lines[1:] if not line.startswith(" └")]
        for line in rows:
            cells = figures(lines[0], line)
            worker = re.search(r" worker(\d+)$|\[other\]$", line)
            for heading in KNOWN.keys() & cells.keys() if worker[1] else ():
                self.assertEqual(cells[heading], KNOWN[heading](int(worker[1])), line)
        return len(rows)

    def check(self, model, cpus, **options):
        terminal = self.open(scenes.crowd(model, cpus, **options), until=r"14:02:1[2-9]")
        for width, height in SIZES:
            terminal.resize(width, height)
            screen = terminal.wait_until(
                lambda screen: re.match(rf" pmtop.{{{width - 14}}}(14:02:\d\d|ery 1.0s)\n", screen)
                and re.search(r"\n \? Help .* q Quit\n\Z", screen), "the new size")
            with self.subTest(size=(width, height), screen=screen):
                lines = [line for line in screen.splitlines() if line]
                tabs = next(i for i, line in enumerate(lines) if line.startswith(" Overview "))
                tasks = next(i for i, line in enumerate(lines) if line.endswith("COMMAND"))
                self.assertRegex(lines[1], r" BUSY% \d+\.\d")
                self.assertEqual("no PMU" in screen, model == "no_pmu")
                self.check_cpus(lines[tabs + 1:tasks], cpus, complete=width > 40)
                rows = self.check_tasks(lines[tasks:-1], model != "no_pmu")
                self.assertGreaterEqual(rows, min(cpus, height // 4 - 1))
        return screen

    def test_2_cpus(self):
        self.check("icelake", 2)

    def test_64_cpus(self):
        self.check("icelake", 64, sockets=2)

    def test_512_cpus(self):
        self.assertRegex(self.check("icelake", 512, sockets=2), r"\nS1 +256 ")

    def test_hybrid(self):
        self.assertRegex(self.check("alderlake", 16), r"\n +7 +P .*\n +8 +E ")

    def test_without_a_pmu(self):
        self.check("no_pmu", 2)

    def test_topdown_bar(self):
        machine = sim.Machine("skylake").task(1, "cc1", {0: 1})
        screen = self.open(machine, "-g", "topdown", until="■.*cc1").screen()
        # 40% retiring, 10% bad speculation, 20% front end and 30% back end.
        self.assertRegex(screen, r"RET%■ ?SPEC%▤ +FE%▨ +BE%▣.*\n +0 .*■▤+▨+▣+ ")
        self.assertRegex(screen, "[ ~]■■■■▤▨▨▣▣▣ .*cc1")

    def test_names_stay_text(self):
        machine = sim.Machine().task(1, b'a) b,"\n\x1b[31m\xe2\x82', {0: 1})
        machine.task(2, "数据库", {1: 0.9}, cmdline="数据库" * 40)
        terminal = self.open(machine, "-P", until="数据库")
        self.assertRegex(terminal.screen(), r'\d a\) b,"��\[31m�\n')
        terminal.press("c")
        line = re.search(".*数…", terminal.tick("…").replace("据…", "数…").replace("库…", "数…"))[0]
        self.assertIn(sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line), (79, 80))


class Colours(scenes.TestCase):
    def output(self, **env):
        machine = scenes.office()
        with BareTerminal(*machine.command(sim.INSTANT), "-n", 3, env=env) as terminal:
            self.assertEqual(terminal.wait_exit(), 0, terminal.output[-500:])
            self.assertIn(b"postgres", terminal.output)
            return terminal.output

    def test_as_many_as_the_terminal_has(self):
        self.assertIn(b"[38;5;203m", self.output(NO_COLOR=""))
        self.assertIn(b"[38;5;160m", self.output(NO_COLOR="", COLORFGBG="0;15"))
        basic = self.output(NO_COLOR="", TERM="xterm")
        self.assertIn(b"[31m", basic)
        self.assertNotIn(b"38;5", basic)

    def test_no_color_keeps_the_selection(self):
        output = self.output(NO_COLOR="1")
        self.assertNotRegex(output, rb"\[[34][0-8][;m]")
        self.assertRegex(output, rb"7m +2290 postgres")

    def test_ascii_outside_utf8(self):
        self.assertRegex(self.output(LC_ALL="C").decode("ascii"), r"CPU\^(.|\n)*\|")
