"""The manual page and the docs describe what exists."""

import re
import subprocess

import harness
import sim
import tables

PAGE = harness.SOURCE / "man/pmtop.1"
README = harness.SOURCE / "README"
DOCS = harness.SOURCE / "docs"


def entries(section):
    """The tags and texts of a section's tagged paragraphs, without markup."""
    text = PAGE.read_text().split(f".SH {section}\n")[1].split("\n.SH ")[0]
    found = []
    for paragraph in text.split(".TP\n")[1:]:
        tag, *body = paragraph.replace("\\-", "-").replace("\\&", "").split("\n")
        found.append((tag.split(" ", 1)[1].replace('"', ""), " ".join(body).strip()))
    return found


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors(page):
    return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", prose(page), re.M)]


def part(name, title):
    """A page's text from that heading to the next."""
    return prose(DOCS / name).split(f"# {title}\n")[1].split("\n#")[0]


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
        table = part("numbers.md", "Sets")
        self.assertEqual(re.findall(r"^\| `(\w+)`", table, re.M), sets)

    @harness.needs_program("man")
    def test_renders_without_warnings(self):
        done = subprocess.run(["man", "--warnings", "-l", PAGE], capture_output=True, text=True,
                              env=harness.environment(), check=True)
        self.assertEqual(done.stderr, "")
        self.assertIn("--per-cgroup", done.stdout)


class Docs(harness.TestCase):
    def test_the_readme_lists_every_page(self):
        self.assertEqual(set(re.findall(r"\(docs/([\w-]+\.md)\)", README.read_text())),
                         {page.name for page in DOCS.glob("*.md")})

    def test_every_link_leads_to_a_file_and_to_one_heading(self):
        links = [(page, *link) for page in [README, *DOCS.glob("*.md")]
                 for link in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page))]
        self.assertGreater(len(links), 40)
        broken = []
        for page, path, anchor in links:
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchors(target).count(anchor) != 1):
                broken.append(f"{page.name}: {path}#{anchor}")
        self.assertEqual(broken, [])

    def test_the_pages_that_the_source_names_exist(self):
        files = [*harness.SOURCE.glob("src/**/*.[ch]"), *harness.SOURCE.glob("tests/**/*.py"),
                 *harness.SOURCE.glob("contrib/*/*.yml"), *DOCS.glob("*.md")]
        named = {name for file in files
                 for name in re.findall(r"\bdocs/([\w-]+\.md)", file.read_text())}
        self.assertIn("formats.md", named)
        self.assertLessEqual(named, {page.name for page in DOCS.glob("*.md")})

    def test_has_every_prometheus_family_and_no_other(self):
        source = (harness.SOURCE / "src/report/prometheus.c").read_text()
        families = re.findall(r'\] = \{ "(\w+)"', source)
        own = re.findall(r'put_heading\(out, "(\w+)"', source)
        self.assertGreater(len(families), 20)
        text = part("formats.md", "Prometheus")
        first_cells = " ".join(re.findall(r"^\| (.*?) \|", text, re.M))
        self.assertCountEqual(re.findall(r"`(?!pmtop_)(\w+)`", first_cells), families)
        self.assertCountEqual(re.findall(r"`(pmtop_\w*[a-z])`", text), own)

    def test_lists_only_note_codes_that_exist(self):
        source = "".join(file.read_text() for file in harness.SOURCE.glob("src/**/*.[ch]"))
        codes = re.findall(r"`(\w+)`", part("formats.md", "Notes"))
        self.assertGreater(len(codes), 50)
        self.assertEqual([code for code in codes if f'"{code}"' not in source], [])

    def test_has_every_fuzz_target(self):
        source = (harness.SOURCE / "tests/fuzz/fuzz.c").read_text()
        targets = re.findall(r'\{ "(\w+)", fuzz_', source)
        listed = re.search(r"The targets are (.*?)\.", part("architecture.md", "Testing"), re.S)
        self.assertCountEqual(re.findall(r"`(\w+)`", listed[1]), targets)


class Keys(harness.TestCase):
    def test_the_common_uses_fit_a_screen_and_are_accepted(self):
        text = harness.run("--help").stdout
        uses = re.findall(r"^  (pmtop.*?)  ", "\n".join(text.splitlines()[:22]), re.M)
        self.assertEqual(len(uses), text.count("\n  pmtop"))
        self.assertGreater(len(uses), 8)
        for words in map(str.split, uses):
            for option in (word for word in words if word.startswith("-") and word != "--"):
                self.assertIn(option.lstrip("-"), sum(tables.options(), ()))

    def test_every_csv_heading_is_a_listed_key_that_columns_and_sort_take(self):
        listed = re.findall(r"^  (\S+)", harness.run("--list", "column").stdout, re.M)
        self.assertLessEqual({key for key, _, _ in tables.columns()}, set(listed))
        machine = sim.busy().task(7, "app", {3: 1}, code={"main;work": 1})
        for rows in (("-A", "-H", "--per-cgroup"), ("-P", "-g", "vmstat"), ("-P", "-g", "wait"),
                     ("-S", "--tree"), ("-S", "--per-dso")):
            run = ("-x", ",", "-n", 1, *rows)
            headings = machine.run(*run).stdout.split("\n")[0].split(",")
            events = [event["name"] for event in machine.record("-n", 1, *rows).header["events"]]
            self.assertLessEqual(set(headings), {*listed, *events})
            again = machine.run(*run, "--columns", ",".join(headings), "-s", headings[1])
            self.assertLessEqual(set(headings), set(again.stdout.split("\n")[0].split(",")))
            self.assertNotIn("there is no", again.stderr)
