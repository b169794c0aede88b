"""Runs shell scripts on the emulated PMU. docs/testing.md has its known answers and limits.

    @vm.needs_guest
    class Loop(harness.TestCase):
        def test_instructions(self):
            out = vm.run("pmtop -j -o /out/loop -e instructions:u -- loop 50000000")
            total = out.recording("loop").total()
"""

import functools
import os
import pathlib
import subprocess
import tempfile
import unittest

import harness

PMU_VM = harness.SOURCE / "tests/vm/pmu-vm"
PRELUDE = r"""
# Writing the job out later would take the CPU in the middle of a measurement.
sync

# Copies of pmtop that a script gives capabilities go in /inst.
as_user() { su user -c "PATH=/inst:$PATH; $1"; }

# capture NAME PATTERN... leaves in /out/NAME the first screen of tmux that has every pattern.
# A capture can fall in the middle of a repaint, so it takes two that are alike.
capture() {
    captured=/out/$1; shift
    for try in $(seq 60); do
        before=$(tmux capture-pane -p)
        sleep 0.02
        tmux capture-pane -p >"$captured"
        [ "$before" = "$(cat "$captured")" ] || continue
        for pattern; do grep -q -- "$pattern" "$captured" || continue 2; done
        return
    done
}
"""


def _output_of(*command, **options):
    done = subprocess.run(list(map(str, command)), stdin=subprocess.DEVNULL, check=False,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
    return done.returncode, done.stdout.decode(errors="replace")


def _why_not():
    """PMTOP_GUEST=no skips these tests; with PMTOP_GUEST=yes they fail rather than skip."""
    wish = os.environ.get("PMTOP_GUEST")
    if wish:
        return "PMTOP_GUEST=no leaves out the emulated PMU" if wish == "no" else ""
    return _output_of(PMU_VM, "check")[1].strip()


_WHY_NOT = _why_not()


def needs_guest(test):
    test.boots_guest = True
    return unittest.skipIf(_WHY_NOT, _WHY_NOT)(test)


@functools.lru_cache(maxsize=None)
def programs():
    """The directory of the guest's programs, brought up to date."""
    if _WHY_NOT:
        raise unittest.SkipTest(_WHY_NOT)
    status, output = _output_of("make", "-s", "-C", harness.BUILD, "guest",
                                env={**os.environ, "MAKEFLAGS": ""})
    if status:
        raise AssertionError(f"the cross build failed:\n{output}")
    return harness.BUILD / "guest/bin"


class Output:
    """What a script left in /out, by name, and what it printed."""

    def __init__(self, directory, status, console):
        self.status = status
        self.console = console
        self.files = {str(path.relative_to(directory)): path.read_bytes()
                      for path in directory.rglob("*") if path.is_file()}

    def text(self, name):
        if name not in self.files:
            raise AssertionError(f"the guest left no /out/{name}:\n{self.console}")
        return self.files[name].decode()

    def recording(self, name):
        return harness.Recording(self.text(name))


def run(script, files=None, status=0, **options):
    """Boots the guest, and runs the script as root under busybox sh, in /job, after PRELUDE.

    files maps names in /job to text, bytes or a Path to copy. The script's exit status is checked
    unless status is None. The options are pmu-vm's: smp, shift and timeout.
    """
    with tempfile.TemporaryDirectory() as scratch:
        scratch = pathlib.Path(scratch)
        job = scratch / "job"
        job.mkdir()
        contents = {path.name: path for path in programs().iterdir() if path.exists()}
        for name, content in {**contents, **(files or {})}.items():
            path = job / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, pathlib.Path):
                path.symlink_to(content.resolve())
            else:
                path.write_bytes(content.encode() if isinstance(content, str) else content)
                path.chmod(0o755)
        (scratch / "script").write_text(PRELUDE + script)
        flags = [word for name, value in options.items() for word in (f"--{name}", value)]
        out = Output(scratch / "out", *_output_of(PMU_VM, "run", "--in", job, "--out",
                                                  scratch / "out", *flags, scratch / "script"))
    if status is not None and out.status != status:
        raise AssertionError(f"the guest exited with {out.status}, not {status}:\n{out.console}")
    return out
