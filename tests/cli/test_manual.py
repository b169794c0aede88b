"""The manual page and the docs describe what exists."""

import re
import subprocess

import harness
import tables

PAGE = harness.SOURCE / "man/pmtop.1"


def entries(section):
    """The tags and texts of a section's tagged paragraphs, without markup."""
    text = PAGE.read_text().split(f".SH {section}\n")[1].split("\n.SH ")[0]
    found = []
    for paragraph in text.split(".TP\n")[1:]:
        tag, *body = paragraph.replace("\\-", "-").replace("\\&", "").split("\n")
        found.append((tag.split(" ", 1)[1].replace('"', ""), " ".join(body).strip()))
    return found


class Manual(harness.TestCase):
    def test_has_every_option_and_no_other(self):
        documented = [re.match(r"(?:-(\w) ,  )?--([\w-]+)", tag).groups("")
                      for tag, _ in entries("OPTIONS")]
        self.assertEqual(documented, tables.options())

    def test_help_has_every_option_within_80_columns(self):
        lines = harness.run("--help").stdout.splitlines()
        self.assertEqual(re.findall(r"^ (?:-(\w),|   ) --([\w-]+)", "\n".join(lines), re.M),
                         tables.options())
        self.assertLessEqual(max(map(len, lines)), 80)

    def test_has_every_key(self):
        self.assertGreater(len(tables.keys()), 25)
        self.assertEqual([tag for tag, _ in entries("KEYS")], [names for names, _ in tables.keys()])

    def test_explains_every_column_as_the_help_screen_does(self):
        self.assertGreater(len(tables.columns()), 30)
        self.assertEqual(entries("COLUMNS"), [(f"{key}  ({heading})", sentence)
                                              for key, heading, sentence in tables.columns()])

    def test_names_every_event_set_as_the_page_on_events_does(self):
        sets = re.findall(r"^  (\w+)", harness.run("--list", "set").stdout.split("\n\n")[0], re.M)
        (text,) = [text for tag, text in entries("OPTIONS") if "--set" in tag]
        self.assertEqual(re.findall(r"\\fB(\w+)", text), sets)
        table = (harness.SOURCE / "docs/events.md").read_text().split("## ")[1]
        self.assertEqual(re.findall(r"^\| `(\w+)`", table, re.M), sets)

    @harness.needs_program("man")
    def test_renders_without_warnings(self):
        done = subprocess.run(["man", "--warnings", "-l", PAGE], capture_output=True, text=True,
                              env=harness.environment(), check=True)
        self.assertEqual(done.stderr, "")
        self.assertIn("--per-cgroup", done.stdout)

    def test_the_readme_lists_every_page_and_links_lead_somewhere(self):
        pages = sorted((harness.SOURCE / "docs").glob("*.md"))
        readme = harness.SOURCE / "README"
        for page in pages:
            self.assertIn(f"(docs/{page.name})", readme.read_text())
        for page in [readme, *pages]:
            for link in re.findall(r"\]\(([\w./-]+)(?:#[^)]*)?\)", page.read_text()):
                self.assertTrue((page.parent / link).exists(), f"{page.name}: {link}")
