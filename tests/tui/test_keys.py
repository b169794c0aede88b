"""Every key, on a simulated machine whose figures are known."""

import re

import scenes
import sim
from scenes import click
from terminal import needs_tmux

NAMES = "postgres|cc1|nginx-io|nginx|init"


def order(screen):
    return re.findall(rf" ({NAMES})$", screen, re.M)


@needs_tmux
class Tables(scenes.TestCase):
    def expect_order(self, terminal, *names):
        terminal.wait_until(lambda screen: order(screen) == list(names), names)

    def test_sorting(self):
        terminal = self.open(scenes.office(), until="postgres$")
        for key, heading, names in [
                ("I", "IPC▾", "cc1 nginx postgres"), ("R", "IPC▴", "postgres nginx cc1"),
                ("P", "CPU%▾", "postgres cc1 nginx"), ("M", "L3MISS%▾", "postgres nginx cc1"),
                ("<", "IPC▾", "cc1 nginx postgres"), (">", "L3MISS%▾", "postgres nginx cc1")]:
            terminal.press(key)
            terminal.wait_for(heading)
            self.expect_order(terminal, *names.split())
        terminal.press("q")
        self.assertEqual(terminal.wait_exit(), 0)

    def test_the_selection_stays_on_its_process(self):
        machine = scenes.office()
        machine.at(30).change(4711, ipc=0.1)
        terminal = self.open(machine, until="postgres$")
        terminal.press("Down", "I")
        terminal.wait_for("IPC▾.*\n.*cc1\n └")
        terminal.tick("postgres\n.*cc1\n └", 10)

    def test_filters(self):
        terminal = self.open(scenes.office(), until="postgres$")
        terminal.type("/NGIx")
        terminal.wait_for("No row matches")
        terminal.press("BSpace")
        self.expect_order(terminal, "nginx")
        terminal.press("Enter")
        terminal.wait_for("Charts +/NGI")
        terminal.press("Escape")
        self.expect_order(terminal, "postgres", "cc1", "nginx")
        terminal.type("ubuild\r")
        self.expect_order(terminal, "cc1")

    def test_kinds_of_row(self):
        terminal = self.open(scenes.office())
        for key, shown in [("c", "cc1 -O2 main.c"), ("i", " init$"), ("c", "COMMAND"),
                           ("H", r"812 +813 .*nginx-io"), ("N", r"Names(.|\n)*TASKS(.|\n)*cc1"),
                           ("G", r"UNIT(.|\n)* /db$"), ("G", r"Processes(.|\n)* PID")]:
            terminal.press(key)
            terminal.tick(shown)

    def test_views_and_scrolling(self):
        terminal = self.open(scenes.crowd("icelake", 32, sockets=2, smt=True), "-P",
                             until="worker31")
        for key, row in ("End", r"\[other\]"), ("Home", "worker31"), ("NPage", "worker1[456]"):
            terminal.press(key)
            terminal.wait_for(f"{row}\n └")
        for key, heading in [("Tab", "^ +CPU▴"), ("Tab", "SOCK▴ *CORE"), ("Tab", "SOCK▴ *BUSY"),
                             ("Tab", "NODE▴"), ("Tab", "EVENT +COUNT"), ("BTab", "NODE▴")]:
            terminal.press(key)
            terminal.tick(heading)

    def test_heat_map(self):
        terminal = self.open(scenes.crowd("icelake", 64, sockets=2), until="worker63")
        terminal.press("I", "Up")
        terminal.wait_for(r"CPUs IPC  0 .* 2\.50(.|\n)*└ CPU 63  BUSY% 100\.0")
        terminal.press("Home", "Right", "Right", "Left")
        terminal.tick(r"└ CPU 1  BUSY% +3\.\d .* IPC 1\.50")
        terminal.press("m")
        terminal.wait_for(r"^ +1 +3\.\d .*\n └")
        terminal.press("m", "Enter")
        # That takes BPF, which the simulated machine lacks; all CPUs' tasks must not stand in.
        screen = terminal.tick(r"CPU 1 › +Processes\s+These rows are not available")
        self.assertNotIn("worker", screen)

    def test_details(self):
        terminal = self.open(scenes.office(), until="nginx")
        terminal.press("Down", "Down", "v")
        screen = terminal.tick(r"^ instructions +1500000000 +1\.50G +100 +exact(.|\n)*nginx-io")
        self.assertRegex(screen, r"nginx 812 ›(.|\n)* IPC 1\.00")
        self.assertNotIn("postgres", screen)
        terminal.press("Escape")
        terminal.wait_for("Overview")
        terminal.press("t")
        self.assertNotIn("cc1", terminal.tick(r"nginx 812 › +Threads(.|\n)*nginx-io"))

    def test_details_mark_a_scaled_count_where_the_state_has_no_room(self):
        terminal = self.open(scenes.office("zen4").pin(3), "-P", "-e", "cycles,instructions,faults",
                             until="postgres$")
        terminal.press("v")
        terminal.tick(r"^ cycles +\d+ .* scaled$(.|\n)*^ faults +\d+ .* exact$")
        terminal.resize(50, 24)
        screen = terminal.wait_for(r"MUX%\n cycles ")
        self.assertRegex(screen, r"\n cycles +\d+~ (.|\n)*\n faults +\d+ ")

    def test_mouse(self):
        terminal = self.open(scenes.office(), "-P", "--columns", "pid,ipc,comm", until="cc1",
                             env={"TERM": "xterm-256color"})
        click(terminal, "PID")
        terminal.wait_for("PID▴.*\n.*nginx")
        click(terminal, "cc1")
        terminal.wait_for("cc1\n └")
        click(terminal, "cc1", button=64)
        terminal.wait_for("nginx\n └")
        click(terminal, "Charts")
        terminal.wait_for("EVENT")
        click(terminal, "Quit")
        self.assertEqual(terminal.wait_exit(), 0)

    def test_help_explains_every_column(self):
        terminal = self.open(scenes.office(), size=(120, 150))
        headings = {word for line in terminal.screen().splitlines() if "MUX%" in line
                    for word in re.split("[ ▴▾]+", line) if word}
        for key in "?", "h", "F1":
            terminal.press(key)
            screen = terminal.wait_for("Keys(.|\n)*Esc Back")
            terminal.press("x")
            terminal.wait_for("Overview")
        self.assertGreater(len(headings), 10)
        for heading in headings:
            self.assertRegex(screen, rf"\n {re.escape(heading)} +[A-Z].*\.\n")

    def test_help_begins_with_the_columns_on_show_each_in_its_own_words(self):
        settings = self.scratch()
        (settings / "pmtop").mkdir()
        (settings / "pmtop/config").write_text("column cpi = cycles / instructions\n")
        terminal = self.open(scenes.office(), "-P", "-e", "cycles,instructions,cs,alignment-faults",
                             "--columns", "cpi,cycles/s,instructions/s,instructions,cs/s,"
                             "alignment-faults/s,comm", size=(120, 150),
                             env={"XDG_CONFIG_HOME": settings})
        terminal.press("?")
        shown = terminal.wait_for("Other columns").split("Columns shown\n")[1].split(" - ~ +")[0]
        entries = dict(re.findall(r"^ (\S+)\s+(.*)", shown, re.M))
        self.assertEqual(list(entries)[:7], ["cpi", "CYC/s", "INSN/s", "INSN", "CS/s",
                                             "alignment-faults/s", "COMMAND"])
        self.assertIn("BUSY%", entries)
        self.assertNotIn("PID", entries)
        self.assertEqual(len(set(entries.values())), len(entries), entries)
        self.assertIn("cycles / instructions", entries["cpi"])
        self.assertIn("Context switches", entries["CS/s"])
        self.assertNotIn("How often", entries["alignment-faults/s"])

    def test_advice_rests_on_counted_values(self):
        terminal = self.open(scenes.office(), until="postgres$")
        terminal.wait_for("└ 18.00 misses per 1,000 instructions.*Enter: cache-misses")
        terminal = self.open(scenes.office().starve("cache-misses"), "-s", "cpu_pct",
                             until="postgres$")
        terminal.tick("postgres\n └ An IPC of 0.50 is low")


@needs_tmux
class FromTop(scenes.TestCase):
    """The keys of top and htop. Those that mean something else here have their own tests."""

    def test_their_usual_jobs(self):
        terminal = self.open(scenes.office(sockets=2), "-P", until="postgres$")
        for key in "/", "F3", "F4", "\\", "L", "O":
            terminal.press(key, "c", "c", "Enter")
            terminal.wait_until(lambda screen: order(screen) == ["cc1"], key)
            terminal.press("=")
            terminal.wait_for("postgres$")
        for key, shown in [("u", "User"), ("U", "User"), ("d", "Delay"), ("h", "Keys"),
                           ("F1", "Keys")]:
            terminal.press(key)
            terminal.wait_for(shown)
            terminal.press("Escape")
            terminal.wait_for_no(shown)
        for key, shown in [("Z", "FROZEN"), ("p", "cc1 -O2"), ("c", "cc1 -O2"), ("V", "▾ init"),
                           ("F5", "▾ init"), ("1", "CPU▴"), ("2", "NODE▴"), ("H", "TID"),
                           ("i", " init$"), ("R", "▴")]:
            terminal.press(key)
            terminal.tick(shown)
            terminal.press(key)
            terminal.wait_for_no(shown)
        terminal.press("F10")
        self.assertEqual(terminal.wait_exit(), 0)

    def test_the_others_say_in_one_line_what_does(self):
        terminal = self.open(scenes.office(), until="postgres$")
        for keys, answer in [("k F9", "kill"), ("r F7 F8", "renice"), ("T S", "z shows"),
                             ("F6 , .", "< and >"), ("f", "--columns"), ("F", "follows"),
                             ("F2 C A B J j X y 0 4", "settings file"), ("K", "u and /"),
                             ("l", "vmstat"), ("Y", "v shows"), ("n #", "--top"), ("&", "Down"),
                             ("+ - *", "F5"), ("2 3", "1 shows")]:
            for key in keys.split():
                terminal.press(key)
                terminal.wait_for(rf"^ (?=[A-Za-z</]).*(?<={re.escape(answer)}).*\.\n \? Help")
                terminal.press("Home")
                terminal.wait_for(r"\A(?!(.|\n)*\.\n \? Help)")


@needs_tmux
class Time(scenes.TestCase):
    def speeding_up(self):
        """cc1 alone, whose IPC is 1 for ten seconds and then 1.5. It is now 5.5 s."""
        machine = sim.Machine().task(4711, "cc1", {0: 1})
        machine.at(10).change(4711, ipc=1.5)
        terminal = self.open(machine, "--columns", "ipc,instructions/s,comm", "-P", until="")
        machine.advance(5.5)
        terminal.wait_for("14:02:15")
        return machine, terminal

    def test_freezing_and_history(self):
        machine, terminal = self.speeding_up()
        terminal.press("Space")
        terminal.wait_for("FROZEN")
        machine.advance(7)
        self.assertRegex(terminal.wait_for(r"FROZEN -7\.0s"), r"14:02:15(.|\n)* 1\.00 .* cc1")
        terminal.press("[", "[", "]")
        terminal.wait_for(r"14:02:14(.|\n)*FROZEN -8\.0s")
        terminal.press("}")
        terminal.wait_for(r"14:02:22(.|\n)* 1\.50 .* cc1")
        terminal.press("{", "/", "z")
        terminal.wait_for(r"14:02:12(.|\n)*No row matches")
        terminal.press("BSpace", "Enter", "Space")
        self.assertNotIn("FROZEN", terminal.wait_for("14:02:22"))

    def test_baseline_and_totals(self):
        machine, terminal = self.speeding_up()
        terminal.press("b")
        terminal.wait_for("CHANGE")
        machine.advance(15)
        terminal.wait_for(r"14:02:30(.|\n)*\+0\.50 +\+50% +cc1")
        terminal.press("b", "z")
        terminal.wait_for(r"TOTAL 20\.2s(.|\n)* 1\.2[56] +3\.7\dG +cc1")

    def test_delay(self):
        machine, terminal = self.speeding_up()
        terminal.type("dsoon\r")
        terminal.wait_for("soon")
        terminal.type("d5\r")
        terminal.wait_for_no("Delay|soon")
        machine.advance(14)
        terminal.wait_for(r"every 5\.0s  14:02:25")


@needs_tmux
class Events(scenes.TestCase):
    def test_sets_that_cannot_count_are_skipped(self):
        terminal = self.open(sim.busy("no_pmu"))
        terminal.press("I")
        terminal.wait_for("There is no IPC")
        seen = [re.search(r"events: (\w+)", terminal.screen())[1]]
        while seen.count(seen[0]) < 2:
            terminal.press("e")
            seen.append(re.search(r"events: (\w+)", terminal.tick(rf"events: (?!{seen[-1]})"))[1])
        self.assertEqual(set(seen) - {"software"}, {"sched", "faults", "wait", "vmstat"})

    def test_picker(self):
        terminal = self.open(scenes.office("zen4"), "-e", "cycles,instructions,branches,"
                             "cache-misses,cache-references,dTLB-load-misses")
        terminal.type("Emispredicted hardware")
        terminal.wait_for(r"6 of 6 counters: not multiplexed(.|\n)*\[ \] branch-misses")
        terminal.press("Enter")
        terminal.tick(r"7 events on 6 counters: multiplexed(.|\n)*\[x\] branch-misses")
        terminal.press("C-u")
        terminal.type("cache-misses\r")
        terminal.tick(r"6 of 6(.|\n)*\[ \] cache-misses")
        terminal.press("C-u")
        terminal.type("cylces\r")
        self.assertIn("6 of 6", terminal.tick("cylces.*cycles"))
        terminal.press("Escape")
        self.assertNotIn("L2MISS", terminal.tick("BRMISS%(.|\n)*COMMAND"))

    def test_a_refusal_changes_nothing(self):
        terminal = self.open(scenes.office().seccomp(1), until="postgres$")
        terminal.press("!")
        terminal.wait_for("Notes\n !")
        terminal.press("x")
        self.assertNotIn("seccomp", terminal.wait_for(r"Overview.* ! \d"))
        terminal.press("s")
        terminal.wait_for(r"Overview(.|\n)*\n.*(seccomp|sandbox|container).*(\n.*)?\n \? Help")
        terminal.press("C-l")
        terminal.tick("14:02:[2-5](.|\n)*postgres$", 5)
