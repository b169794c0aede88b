"""Trees, the flame graph, callers and callees, on a simulated machine whose stacks are known."""

import gzip
import re

import scenes
import sim
from scenes import click
from terminal import needs_tmux

CODE = {"main;parse;lex": (200, 2.5), "main;parse": (100, 1.0), "main;run;probe": (400, 0.3),
        "main;run;sort;compare": (199, 1.5), "main;run;lex": (100, 0.6), "main;rare": (1, 1.0)}
PLAIN = {"NO_COLOR": "1"}


def names(screen):
    """A tree's names, with their indents and markers."""
    lines = screen.splitlines()
    top = next(number for number, line in enumerate(lines) if "SYMBOL" in line)
    return [line[lines[top].index("SYMBOL"):] for line in lines[top + 1:-1]
            if line and not line.startswith(" └")]


def boxes(screen, name):
    """The first cell and the width of each box of a function, in a flame graph without colour."""
    return [(box.start(), len(box[0])) for line in screen.splitlines()
            for box in re.finditer(rf"[│|*]{name} [\d.]* ?[─-]*", line)]


class TestCase(scenes.TestCase):
    def start(self, *keys, until, code=CODE, options=("--call-graph",), model="icelake", later=None,
              **more):
        """Shows the tenth second. later changes the task from the eleventh."""
        self.machine = sim.Machine(model).task(100, "app", {0: 1}, code=code)
        if later:
            self.machine.at(10.4).change(100, **later)
        self.terminal = self.open(self.machine, "-S", "-F", 1000, *options, until="", **more)
        self.machine.advance(10.5)
        self.terminal.wait_for("14:02:20(.|\n)*SYMBOL")
        return self.press(*keys, until=until)

    def press(self, *keys, until):
        self.terminal.press(*keys)
        return self.terminal.wait_for(until)

    def expect_names(self, *expected):
        self.terminal.wait_until(
            lambda screen: "SYMBOL" in screen and names(screen) == list(expected), expected)


@needs_tmux
class Functions(TestCase):
    def test_a_key_turns_stacks_on_and_off(self):
        for options in (), ("--call-graph",):
            screen = self.start("C-l", options=options, until="probe")
            for has_stacks in bool(options), not options, bool(options):
                self.assertEqual("TOTAL%" in screen, has_stacks)
                self.assertEqual(bool(re.search(r"^ 100\.0 .* main$", screen, re.M)), has_stacks)
                self.press("g", until="No figures yet")
                self.machine.advance(0.5)
                screen = self.terminal.wait_for("probe")

    def test_a_view_turns_them_on_itself(self):
        self.start("Tab", options=(), until="No figures yet")
        self.terminal.tick("▾ main")
        self.press("BTab", until=r"TOTAL% SHARE%▾")

    def test_callers_and_callees_can_be_walked(self):
        self.start("Down", "Enter", until=r"lex › .*\n.*\n +20\.0 .* parse\n.*\n +10\.0 .* run\n")
        self.press("Down", "Enter", until=r"run › .*\n.*\n +69\.9 .* main\n")
        self.press("Tab", until=r" 40\.0 .* probe\n.*\n +19\.9 .* sort\n +10\.0 .* lex\n")
        self.press("Down", "Enter", until=r"sort › .*\n.*\n +19\.9 .* compare\n.*Enter: callees")
        self.press("Escape", until="run › ")

    def test_faults_lead_to_the_program_s_own_function(self):
        machine = sim.Machine("no_pmu").task(100, "app", {0: 1}, rates={"page-faults": 5000},
                                             code={"main;grow;fault_[k]": 1})
        terminal = self.open(machine, "-S", until="fault\n")
        terminal.press("e")
        terminal.tick(r"Sampling page-faults(.|\n)*SYMBOL\n 100\.0 +100\.0 .* grow\n")

    def test_a_long_name_keeps_its_end_and_is_whole_when_selected(self):
        name = "store::Table<" + "std::pair<int, long>, " * 4 + "int>::find(int)"
        screen = self.start("Down", code={"main;hot": 2, f"main;{name}": 1}, until="std::pair")
        self.assertRegex(screen, r" store::Table<\.\.>::find\(int\)\n")
        self.assertIn("".join(name.split()), "".join(screen.split()))
        self.press("Up", until=r"hot\n └(?!(.|\n)*std::pair)")


@needs_tmux
class Tree(TestCase):
    def test_top_down(self):
        screen = self.start("Tab", until="▾ main")
        self.assertRegex(screen, r"\n +30\.0 +10\.0 +2\.00 +app +▾ parse\n")
        self.expect_names("▾ app", "  ▾ main", "    ▾ run", "        probe", "      ▾ sort",
                          "          compare", "        lex", "    ▾ parse", "        lex",
                          "      rare")
        self.terminal.press("Down", "Right", "Right", "Left", "Left")
        folded = ["▾ app", "  ▾ main", "    ▸ run", "    ▾ parse", "        lex", "      rare"]
        self.expect_names(*folded)
        self.terminal.tick("14:02:2[2-9]")
        self.expect_names(*folded)
        self.press("Enter", until=r"run › +Callers(.|\n)* main\n")
        self.terminal.press("Escape")
        self.expect_names(*folded)

    def test_search_keeps_the_paths_to_its_matches(self):
        self.start("Tab", "/", "S", "o", "Enter", until=r"/So(.|\n)* 69\.9 .* run\n")
        self.expect_names("▾ app", "  ▾ main", "    ▾ run", "      ▾ sort", "          compare")

    def test_bottom_up_and_the_mouse(self):
        self.start("Tab", "Tab", "Down", "+", until="▾ lex", env={"TERM": "xterm-256color"})
        self.expect_names("▸ probe", "▾ lex", "  ▾ parse", "      main", "  ▾ run", "      main",
                          "▸ compare", "▸ parse", "▸ rare")
        self.assertRegex(self.terminal.screen(), r"\n +10\.0 +0\.0 +0\.60 +app +▾ run\n")
        click(self.terminal, "▾ lex")
        self.expect_names("▸ probe", "▸ lex", "▸ compare", "▸ parse", "▸ rare")

    def test_change_from_a_baseline(self):
        self.start("Tab", "b", until="CHANGE", later={"code": {"main;run;probe": (1, 0.3)}})
        # From 70% of the same time to all of it: the change is in its cost.
        self.terminal.tick(r"^ +\+4[23]% .* run$", 10)

    def test_a_deep_tree_keeps_its_names_in_sight(self):
        self.start("Tab", "End", code={";".join(f"f{n}" for n in range(60)): 1},
                   until=r" f58\n.* f59\n └")


@needs_tmux
class Flame(TestCase):
    def start(self, *keys, until="Enter: zoom", size=(100, 24), env=PLAIN, **more):
        return super().start("Tab", "Tab", "Tab", *keys, until=until, size=size, env=env, **more)

    def test_widths_are_shares_and_places_stay(self):
        screen = self.start(later={"code": {"main;parse": 9, "main;run": 1}})
        self.assertEqual([boxes(screen, name) for name in ("main", "parse", "run", "lex", "probe")],
                         [[(0, 100)], [(0, 30)], [(30, 70)], [(0, 20), (30, 10)], [(40, 40)]])
        self.terminal.tick(r"^│parse [\d.]+ ─{70,}│run ", 10)

    def test_a_baseline_gives_each_call_its_change(self):
        self.start("b", until="CHANGE", later={"code": {"main;parse": 9, "main;run": 1}})
        self.terminal.tick(r"^│main ─+\n│parse \+(19\d|20\d)% ─+│run -8\d%", 10)

    def test_a_narrow_frame_has_the_start_of_its_function_s_own_name(self):
        self.start(code={"main;store::Table<a::b>::rebuild_index()": 9, "main;wide": 91},
                   until="│rebuild…│wide")

    def test_keys_and_zoom(self):
        self.start("End", until=r"probe  TOTAL% 40\.0  SHARE% 40\.0  IPC 0\.30  app")
        self.press("Right", until=r"sort  TOTAL% 19\.9  SHARE% 0\.0  IPC 1\.50")
        screen = self.press("Enter", until="Enter: callers")
        self.assertEqual((boxes(screen, "compare"), boxes(screen, "probe")), ([(0, 100)], []))
        self.assertEqual(boxes(self.press("-", until="│probe"), "probe"), [(14, 58)])
        self.press("Escape", until="│parse")
        self.press("+", "Enter", until="sort › +Callers")
        self.press("Escape", until="│compare")
        self.press("a", until="sort › ")

    def test_search_counts_each_stack_once(self):
        screen = self.start("/", "e", "Enter", until=r"matches: 100\.0%")
        self.assertEqual(len(re.findall(r"\*(parse|lex|probe|compare) ", screen)), 5)
        self.press("/", "x", "Enter", "n", "n", until=r"matches: 30\.0%.*\n lex  TOTAL% 10\.0")

    def test_the_mouse_selects_and_zooms(self):
        self.start(env={**PLAIN, "TERM": "xterm-256color"})
        click(self.terminal, "│parse", offset=25)
        self.terminal.wait_for(r"parse  TOTAL% 30\.0")
        click(self.terminal, "│parse")
        self.assertEqual(boxes(self.terminal.wait_for_no("│run"), "lex"), [(0, 67)])

    def test_colours_follow_the_legend(self):
        self.start(until="few samples", env={}, later={"on": {0: 0.05}})

        def background(text):
            screen = self.terminal.screen("-e")
            return re.findall(r"48;5;(\d+)m", screen[:screen.rindex(text)])[-1]
        for box, level in [("│probe", "<0.5"), ("│run", "<0.8"), ("│main", "<1.2"),
                           ("│compare", "<2 "), ("│lex 2.5", ">=2")]:
            self.assertEqual(background(box), background(level), box)
        self.press("g", "Tab", "Tab", "Tab", until="No figures yet(.|\n)*Zoom")
        self.machine.advance(0.3)
        self.terminal.wait_for("│main(.|\n)*IPC -")
        self.assertEqual(background("│main"), background("few samples"))

    def test_ascii_and_small_screens(self):
        screen = self.start(env={**PLAIN, "LC_ALL": "C"}, model="no_pmu")
        self.assertTrue(screen.isascii())
        self.assertEqual(boxes(screen, "run"), [(30, 70)])
        for size in (30, 8), (5, 3), (1, 1), (100, 24):
            self.terminal.resize(*size)
            self.terminal.press("End", "Tab", "BTab", "BTab", "BTab", "Tab", "Tab")
        self.terminal.wait_for(r"\|probe")

    def test_writing_what_is_zoomed_into(self):
        folder = self.scratch()
        picture, profile = folder / "a.svg", folder / "a.pb.gz"
        picture.write_text("precious")
        self.start("Down", "Down", "Enter", until="Enter: callers", env={**PLAIN, "HOME": folder})
        self.terminal.type("w~/a.txt\r")
        self.terminal.wait_for("end the name with")
        self.terminal.type("\x15~/a.svg\r")
        self.terminal.wait_for("That file exists")
        self.press("Enter", until="Write to")
        self.assertEqual(picture.read_text(), "precious")
        self.press("Enter", "y", until="Wrote")
        self.terminal.type("w~/a.pb.gz\r")
        self.terminal.wait_for(r"Wrote ~/a\.pb\.gz")
        for content in picture.read_bytes(), gzip.decompress(profile.read_bytes()):
            self.assertIn(b"compare", content)
            self.assertNotIn(b"rare", content)
