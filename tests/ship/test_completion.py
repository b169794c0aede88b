"""Types at real shells, and presses Tab."""

import os
import re
import unittest

import event_tables
import harness
from terminal import Terminal, needs_tmux

COMPLETIONS = harness.SOURCE / "contrib/completion"
BASH_COMPLETION = "/usr/share/bash-completion/bash_completion"


class Completes:
    def setUp(self):
        home = self.scratch()
        (home / "recorded.jsonl").touch()
        (home / "cgroups/web.slice").mkdir(parents=True)
        (home / "findmnt").write_text(f"#!/bin/sh\necho {home}/cgroups\n")
        (home / "findmnt").chmod(0o755)
        path = f"{home}:{harness.BUILD}:{os.environ['PATH']}"
        self.terminal = Terminal(*self.shell, env={
            "PATH": path, "HOME": home, "HISTFILE": "", "XDG_DATA_HOME": home,
            "PERF_CPUID": "GenuineIntel-6-6A"})
        event_tables.write(home / "pmtop/pmu-events")
        self.addCleanup(self.terminal.close)
        self.terminal.type(f"cd; {self.start}; PS1='ready> '\n")
        self.terminal.wait_for("^ready>")

    def assertCompletes(self, typed, completed):
        self.terminal.press("C-u", "C-l")
        self.terminal.type(f"pmtop {typed}\t")
        self.terminal.wait_for(f"^ready> pmtop {re.escape(completed)}[ ,=/]?$")

    def test_options_and_their_arguments(self):
        self.assertCompletes("--per-cg", "--per-cgroup")
        self.assertCompletes("-b -i reco", "-b -i recorded.jsonl")
        self.assertCompletes("--call-graph=dw", "--call-graph=dwarf")
        self.assertCompletes("--tree=bo", "--tree=bottom-up")
        self.assertCompletes("--tree --flame reco", "--tree --flame recorded.jsonl")
        self.assertCompletes("-u roo", "-u root")
        self.assertCompletes("-G /we", "-G /web.slice")
        self.assertCompletes("-b -- printen", "-b -- printenv")

    def test_a_process_by_name(self):
        program = self.scratch() / "xq-server"
        program.symlink_to(harness.workload("pages"))
        self.spawn(program, 1, 1000)
        self.assertCompletes("-p 1,xq-s", "-p 1,xq-server")

    @event_tables.needs_json
    def test_metrics(self):
        self.assertCompletes("-M clks,tma_mem", "-M clks,tma_memory_bound")
        self.assertCompletes("--metrics Summ", "--metrics Summary")

    def test_events_and_sets(self):
        self.assertCompletes("-e context-sw", "-e context-switches")
        self.assertCompletes("--event=cycles:u,minor-f", "--event=cycles:u,minor-faults")
        self.assertCompletes("-be context-sw", "-be context-switches")
        self.assertCompletes("--columns pid,disk_wait_p", "--columns pid,disk_wait_pct")
        self.assertCompletes("--list context-sw", "--list context-switches")
        self.assertCompletes("-g bra", "-g branch")
        self.assertCompletes("--set sch", "--set sched")


@needs_tmux
@unittest.skipUnless(os.path.exists(BASH_COMPLETION), "bash-completion is not installed")
class Bash(Completes, harness.TestCase):
    shell = ("bash", "--norc")
    start = f". {BASH_COMPLETION}; . '{COMPLETIONS}/pmtop.bash'"


@needs_tmux
@harness.needs_program("zsh")
class Zsh(Completes, harness.TestCase):
    shell = ("zsh", "-f")
    start = f"bindkey -e; fpath=('{COMPLETIONS}' $fpath); autoload compinit; compinit -uD"
