"""The settings file: saving, reading as people write it, and its mistakes."""

import scenes
from terminal import needs_tmux

DEFINITIONS = """\
# Mine.
set memory = cycles,instructions,dTLB-load-misses
column tlb_mpki = dTLB-load-misses / instructions * 1000
"""


class Settings(scenes.TestCase):
    def setUp(self):
        home = self.scratch()
        self.env = {"XDG_CONFIG_HOME": str(home)}
        self.path = home / "pmtop/config"

    def write(self, content):
        self.path.parent.mkdir(exist_ok=True)
        self.path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def batch(self, *args):
        return scenes.office().run("-b", "-n", 1, *args, env=self.env)

    def test_sets_and_columns_however_they_are_typed(self):
        clean = DEFINITIONS
        for text in [clean, "\ufeff" + clean.replace("\n", "\r\n"), clean.replace(" ", "\xa0"),
                     clean.replace(" = ", "=").replace(" / ", "/").replace(" * ", "*").strip(),
                     clean.replace(",", ", ").replace("set ", "\tSet  ").replace("\n", " # x\n"),
                     clean.replace("= ", '= "').replace("s\n", 's"\n').replace("0\n", '0"\n')]:
            with self.subTest(text):
                self.write(text)
                recording = scenes.office().record("-g", "memory", "-n", 1, env=self.env)
                self.assertWithin(recording.rows()[0]["tlb_mpki"], 0.3, 1)

    def test_a_saved_view_leaves_batch_output_alone(self):
        plain = self.batch("-P").stdout
        self.write("view = cpus\nsort = ipc\nreverse = yes\ndelay = 5\nevents = tlb\nidle = yes\n")
        self.assertEqual(self.batch("-P").stdout, plain)

    def test_mistakes_are_reported_by_line(self):
        mistakes = {"dleay = 1": "'delay'", "delay = soon": "soon", "view = task": "'tasks'",
                    "ipc": "KEY = VALUE", "column x = cycles": "EVENT / EVENT",
                    "column y = a / b * 1,000": "EVENT / EVENT", "column z = a / b / c": "EVENT",
                    "column ipc = a / b": "built-in", "set a b = cs": "a name", "set e =": "'e'"}
        self.write("\n".join(mistakes) + "\n" + DEFINITIONS)
        errors = self.batch("-g", "memory").stderr.splitlines()
        for number, expected in enumerate(mistakes.values()):
            self.assertRegex(errors[number], f"config:{number + 1}: .*{expected}")

    def test_a_file_that_is_no_text_is_ignored(self):
        for content, cause in (DEFINITIONS.encode("utf-16"), "UTF-8"), (b"#" * 70000, "larger"):
            self.write(content)
            self.assertIn(cause, self.batch().stderr)

    @needs_tmux
    def test_saving_and_starting_again(self):
        terminal = self.open(scenes.office(), "-e", "cycles,instructions", env=self.env)
        terminal.type("IR\td0.5\rW")
        terminal.wait_for("Saved")
        self.assertRegex(self.path.read_text(), "\n# Seconds.*\ndelay = 0.5\n")
        terminal = self.open(scenes.office(), env=self.env, until="postgres$")
        self.assertRegex(terminal.screen(), r"events: mine1 +every 0\.5s(.|\n)*Charts\n +PID.*IPC▴")

    @needs_tmux
    def test_idle_rows_that_a_target_implies_are_not_saved(self):
        terminal = self.open(scenes.office(), "-p", 812, env=self.env)
        terminal.type("W")
        terminal.wait_for("Saved")
        self.assertIn("\nidle = no\n", self.path.read_text())

    @needs_tmux
    def test_saving_keeps_what_the_user_wrote(self):
        self.write("sort = ghz  # why not\noops\nevents = gone\n" + DEFINITIONS)
        target = self.path.rename(self.path.with_name("dotfile"))
        self.path.symlink_to(target)
        terminal = self.open(scenes.office(), env=self.env)
        terminal.wait_for("gone")
        terminal.press("!")
        terminal.wait_for("config:2:")
        terminal.type("xIW")
        terminal.wait_for("Saved")
        self.assertTrue(target.read_text().startswith(
            "sort = ipc  # why not\noops\nevents =\n" + DEFINITIONS), target.read_text())
        target.chmod(0o400)
        terminal.press("W")
        terminal.wait_for("read-only")

    @needs_tmux
    def test_saving_names_the_directory_that_cannot_be_made(self):
        self.write("")
        terminal = self.open(scenes.office(), env={"XDG_CONFIG_HOME": str(self.path / "below")})
        terminal.press("W")
        terminal.wait_for("config/below: Not a directory")
