"""Annotation and --explore, on a real program with debug information."""

import subprocess

import harness
from terminal import Terminal, needs_tmux

FIRST = """#include <stdlib.h>
void other(long rounds);
static inline __attribute__((always_inline)) void tucked(long rounds)
{
    for (long t = 0; t < rounds; t++) __asm__ volatile("" : "+r"(t));
}
static __attribute__((noinline)) void work(long rounds)
{
    for (long warm = 0; warm < rounds; warm++) __asm__ volatile("" : "+r"(warm));
    for (long hot = 0; hot < 9 * rounds; hot++) __asm__ volatile("" : "+r"(hot));
}
int main(int argc, char **argv)
{
    for (long laps = atol(argv[argc - 1]); laps; laps--) {
        work(100000);
        other(100000);
        tucked(100000);
    }
    return 7;
}
"""
SECOND = """static __attribute__((noinline)) void work(long rounds)
{
    for (long i = 0; i < rounds; i++) __asm__ volatile("" : "+r"(i));
}
void other(long rounds) { work(rounds); }
"""
LAPS = 600


@needs_tmux
@harness.needs_own_events
@harness.needs_program("gcc")
@harness.needs_library("DW", "libdw")
class Annotation(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = cls.class_scratch()
        (cls.folder / "first.c").write_text(FIRST)
        (cls.folder / "second.c").write_text(SECOND)
        for name, *flags in ("app", "-g"), ("bare",):
            subprocess.run(["gcc", "-O1", *flags, "-o", name, "first.c", "second.c"],
                           cwd=cls.folder, check=True)

    def open(self, *args, **options):
        terminal = Terminal(harness.PMTOP, *args, size=(110, 40), **options)
        self.addCleanup(terminal.close)
        return terminal

    def test_exploring_a_command(self):
        scratch = self.scratch()
        terminal = self.open("--explore", "--", self.folder / "app", LAPS, env={"TMPDIR": scratch})
        screen = terminal.wait_for(r" work@0x\w+\n └(.|\n)* tucked \(inlined\)\n")
        self.assertEqual(list(scratch.iterdir()), [])
        self.assertEqual(screen.count(" work@0x"), 2)
        for key, shown in [("a", r" 10 +for \(long hot(.|\n)*first\.c:10\n"),
                           ("n", r"first\.c:9\n"), ("-", r"long warm.*\n.*long hot"),
                           ("+", r"long warm.*\n.* [\da-f]{3,} "),
                           ("Tab", r"SYMBOL\n.* main\n"), ("Escape", "Functions"),
                           ("Tab", r"▾ main\n.* work@"), ("Tab", "▸ work@"), ("Tab", "│main")]:
            terminal.press(key)
            terminal.wait_for(shown)
        terminal.press("q")
        self.assertEqual(terminal.wait_exit(), 7)

    def test_a_command_that_cannot_run_opens_nothing(self):
        scratch = self.scratch()
        terminal = self.open("--explore", "--", scratch / "missing", env={"TMPDIR": scratch})
        self.assertEqual(terminal.wait_exit(), 127)
        self.assertEqual(list(scratch.iterdir()), [])

    def test_live_with_and_without_source(self):
        for name, shown in [("app", r"^ +\d\d\.\d .* 10 +for \(long hot"),
                            ("bare", r"^ +\d\d\.\d .* [\da-f]{3,}\b(.|\n)*No source lines")]:
            process = self.spawn(self.folder / name, -1)
            terminal = self.open("-S", "-p", process.pid, "-d", 0.1)
            terminal.wait_for(r"SYMBOL\n.* work@0x\w+\n")
            terminal.press("a")
            terminal.wait_for(shown)
            process.kill()

    def test_a_file_without_stacks_leads_to_the_source(self):
        path = self.scratch() / "data.gz"
        harness.run("-w", path, "-o", "/dev/null", "--", self.folder / "app", LAPS, status=7)
        terminal = self.open("-i", path, "-S")
        self.assertNotIn("Flame", terminal.wait_for("Enter: annotate"))
        for key, shown in ("w", "recorded with --call-graph"), ("Enter", "long hot"):
            terminal.press(key)
            terminal.wait_for(shown)

    def test_the_recording_is_not_written_over(self):
        path = self.scratch() / "data.gz"
        terminal = self.open("--explore", "-w", path, "--", self.folder / "app", 50)
        terminal.wait_for("SYMBOL\n.*\n └")
        terminal.type(f"w{path}\r")
        terminal.wait_for(r"the\s+same\s+file")
        self.assertEqual(path.read_bytes()[:8], b"PERFILE2")
