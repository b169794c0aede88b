"""Runs the sh blocks of docs/ on the emulated PMU."""

import re

import harness
import vm

PAGES = "".join(page.read_text() for page in sorted((harness.SOURCE / "docs").glob("*.md")))
COMMANDS = "".join(re.findall(r"```sh\n(.*?)```", PAGES, re.S)).splitlines()
SETUP = """
printf '#!/bin/sh\\nexec loop 3000000\\n' >program && chmod +x program
loop 0 & PID=$!
"""


@vm.needs_guest("arm")
@harness.needs_library("BPF", "libbpf")
@harness.needs_library("JANSSON", "jansson")
class Recipes(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        # With slow instructions, the busy seconds of the recipes take little real time.
        script = SETUP + "".join(
            f"{command} >/out/{number} 2>&1; echo $? >/out/{number}.status\n"
            for number, command in enumerate(COMMANDS)) + "cp night.csv stacks.txt flame.svg /out\n"
        (gate,) = [command for command in COMMANDS if "--fail-if" in command]
        script += f"sed -i s/3000000/4500000/ program; ({gate}; echo status $?) >/out/slower 2>&1\n"
        cls.out = vm.run(script, shift=5)

    def output_of(self, part):
        (number,) = [n for n, command in enumerate(COMMANDS) if part in command]
        return self.out.text(str(number))

    def test_every_command_succeeds(self):
        self.assertGreater(len(COMMANDS), 10)
        for number, command in enumerate(COMMANDS):
            self.assertEqual(self.out.text(f"{number}.status"), "0\n",
                             f"{command}\n{self.out.text(str(number))}")

    def test_they_answer_their_questions(self):
        self.assertRegex(self.output_of("-s ipc"), r"0\.03 .* loop\n")
        self.assertRegex(self.output_of("--per-comm"), r" loop\n")
        self.assertRegex(self.output_of("-p $PID"), r" spin\n")
        self.assertRegex(self.output_of("--baseline before"), r"instructions .*[+-]\d\.\d\d%")
        self.assertRegex(self.output_of("--fail-if"), r"CPU time .*%")
        self.assertRegex(self.out.text("slower"), r"change\(cpu_ns\): \+\d+.*\n.*\nstatus 3\n")
        self.assertRegex(self.output_of("-b -i night.json"), r" loop\n")
        self.assertEqual(self.out.text("night.csv").count("\n"), 4)
        self.assertRegex(self.out.text("stacks.txt"), r"(?m)^loop;.*spin \d+$")
        self.assertIn("<title>spin (loop)", self.out.text("flame.svg"))
        self.assertRegex(self.output_of("-S --tree"), r" spin\n")
        self.assertRegex(self.output_of("-g wait"), r"WAIT%(.|\n)* loop\n")
        self.assertRegex(self.output_of("--off-cpu"), r"Time off the CPU(.|\n)* 2\d\dms +busybox")
        self.assertRegex(self.output_of("-g vmstat"), r"FREE +CACHE")
        self.assertRegex(self.output_of("-P --tree"), r" loop\n")
        self.assertRegex(self.output_of("-P -- sh"), r" loop 3000000\n")
        self.assertIn("Shares of spin", self.output_of("--annotate"))
