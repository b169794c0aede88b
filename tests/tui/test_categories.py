"""Opening the categories of top-down, and vendor names in the picker."""

import event_tables
import harness
import scenes
import sim
from terminal import needs_tmux


@needs_tmux
class Categories(scenes.TestCase):
    @event_tables.needs_json
    def test_level_by_level_through_the_tables(self):
        slots = {"topdown-retiring": 3e9, "topdown-be-bound": 7.5e9, **event_tables.RATES}
        machine = event_tables.teach(sim.Machine()).task(100, "app", {0: 1}, rates=slots)
        terminal = self.open(machine, "-P", "-g", "topdown", "--event-tables",
                             event_tables.write(self.scratch()), until="BE%(.|\n)*app")
        for key, shown in (("+", r"memory_bound%.*\n.* \*50\.0[ ~]+\*37\.5[ ~]+12\.5.*app"),
                           ("+", r"dram_bound%.*\n.* \*37\.5[ ~]+\*12\.5[ ~]+5\.0.*app"),
                           ("+", "dram_bound% is the largest, and has no parts"),
                           ("-", "core_bound%"), ("-", "BE%")):
            terminal.type(key)
            terminal.tick(shown)
        terminal.type("Eocr.m")
        terminal.wait_for(r"ocr\.miss +vendor +Counts ocr\.miss")

    def test_the_built_in_level_needs_no_tables(self):
        rates = {"backend-slots": 9e9, "backend-stalls": 1e9, "memory-stalls": 0.9e9}
        machine = sim.Machine("zen4").task(100, "app", {0: 1}, rates=rates)
        terminal = self.open(machine, "-P", "-g", "topdown", until="BE%(.|\n)*app")
        terminal.type("+")
        terminal.tick(r"MEM% +CORE%.*\n.*\*45\.0[ ~]+5\.0.*app")
        terminal.type("+")
        terminal.wait_for("no event tables" if harness.built_with("JANSSON") else "lacks jansson")

    def test_advice_that_names_a_set_leaves_the_category(self):
        rates = {"backend-slots": 9e9, "backend-stalls": 1e9, "memory-stalls": 0.9e9}
        machine = sim.Machine("zen4").task(100, "app", {0: 1}, rates=rates)
        for second in range(20):
            machine.at(second).file("/proc/pressure/io", f"some total={second * 900000}")
        terminal = self.open(machine, "-P", "-g", "topdown", until="BE%(.|\n)*app")
        terminal.type("+")
        terminal.tick(r"x: the \w+ columns(.|\n)*MEM% +CORE%", 10)
        terminal.type("x")
        terminal.tick(r"WAIT%.*\n.*app")
