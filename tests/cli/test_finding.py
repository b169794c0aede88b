"""Finding the process: by name, by command line, and in the tree."""

import re

import harness
import sim


def family():
    """make sleeps, and so does the shell between it and a compiler."""
    return (sim.Machine().task(1, "init", ppid=0).task(50, "cron").task(100, "make")
            .task(101, "sh", ppid=100).task(102, "cc1", {0: 0.4}, ppid=101, cmdline="cc1 a.c",
                                            cgroup="/ci/job/1")
            .task(103, "cc1", {1: 0.3}, ppid=100, cmdline="cc1 b.c", cgroup="/ci/job/2")
            .task(200, "python3", {2: 0.5}, cmdline="python3 -u /srv/app.py", cgroup="/web"))


def names(text, heading):
    lines = text.splitlines()
    start = next(i for i, line in enumerate(lines) if line.endswith(heading))
    return [line[lines[start].index(heading):] for line in lines[start + 1:]
            if "[other]" not in line]


class Names(harness.TestCase):
    def pids(self, *args):
        rows = family().record("-P", *args, 1, 1).rows("process")
        return sorted(row["pid"] for row in rows if row.get("pid"))

    def test_a_name_is_every_process_that_has_it(self):
        self.assertEqual(self.pids("-p", "cc1"), [102, 103])
        self.assertEqual(self.pids("-p", "cron, 200,cc1"), [50, 102, 103, 200])

    def test_a_script_is_found_by_its_file(self):
        self.assertEqual(self.pids("-p", "app.py"), [200])

    def test_an_unknown_name_gets_the_nearest(self):
        self.assertIn("the nearest name is 'python3'",
                      family().run("-p", "python", 1, 1, status=2).stderr)

    def test_pmtop_does_not_find_itself(self):
        program = self.scratch() / "xq-self"
        program.symlink_to(harness.PMTOP)
        done = harness.run("-p", "xq-self", 1, 1, program=program, status=2)
        self.assertIn("no process is named 'xq-self'", done.stderr)

    def test_the_filter_reads_command_lines_and_stores_none(self):
        (row,) = family().record("-P", "--filter", "b.c", 1, 1).rows("process")
        self.assertEqual(row["pid"], 103)
        self.assertNotIn("cmdline", row)


class Trees(harness.TestCase):
    def tree(self, *args, heading="COMMAND"):
        return names(family().run("--tree", *args, 1, 1).stdout, heading)

    def test_idle_ancestors_connect_it_and_the_busiest_branch_is_first(self):
        self.assertEqual(self.tree("-P"),
                         ["init", "|- make", "|  |- sh", "|  |  `- cc1", "|  `- cc1", "`- python3"])

    def test_a_filter_and_top_keep_the_ancestors(self):
        self.assertEqual(self.tree("-P", "--filter", "b.c"), ["init", "`- make", "   `- cc1"])
        self.assertEqual(self.tree("-P", "--top", 1), ["init", "`- python3"])

    def test_rows_keep_their_own_figures(self):
        rows = family().record("-P", "--tree", 1, 1).rows("process")
        self.assertEqual([round(row["cpu_pct"]) for row in rows if row.get("pid")],
                         [0, 0, 0, 40, 30, 50])

    def test_cgroups_get_the_parents_that_have_no_tasks(self):
        self.assertEqual([re.sub(r"/.*/", "", name) for name in
                          self.tree("--per-cgroup", heading="UNIT")],
                         ["/", "|- /ci", "|  `- job", "|     |- 1", "|     `- 2", "`- /web"])
