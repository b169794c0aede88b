"""Runs shell scripts on the emulated PMUs. docs/architecture.md has their answers and limits.

    @vm.needs_guest("arm")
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
import terminal

PMU_VM = harness.SOURCE / "tests/vm/pmu-vm"
CANNOT_RUN_HERE = 77
PRELUDE = f"is_whole='{terminal.IS_WHOLE}'" + r"""
# Copies of pmtop that a script gives capabilities go in /inst.
as_user() { su user -c "PATH=/inst:$PATH; $1"; }

# within CGROUP COMMAND... makes the cgroup if need be, and runs the command in it.
within() {
    local group=/sys/fs/cgroup/$1; shift
    mkdir -p $group && sh -c "echo 0 >$group/cgroup.procs; exec $*"
}

# In the cgroup "slow", /dev/ram0 takes 4 MiB a second each way. "small" has 8 MiB, and then swaps.
add_disks() {
    local cg=/sys/fs/cgroup
    insmod /brd.ko rd_nr=2 rd_size=65536 && mkswap /dev/ram1 >/dev/null && swapon /dev/ram1 &&
        echo +io +memory >$cg/cgroup.subtree_control && mkdir $cg/slow $cg/small &&
        echo "1:0 rbps=$((4 << 20)) wbps=$((4 << 20))" >$cg/slow/io.max &&
        echo 8M >$cg/small/memory.high || exit
}

# await COMMAND... runs it until it succeeds. After a minute it ends the script instead.
await() {
    local uptime deadline
    while ! "$@" 2>/dev/null; do
        read uptime </proc/uptime
        if [ ${uptime%%.*} -gt ${deadline:=$((${uptime%%.*} + 60))} ]; then
            echo "waited in vain for: $*"
            tmux capture-pane -p 2>/dev/null
            exit 99
        fi
        sleep 0.03
    done
}

screen_shows() {
    local captured=$1 pattern; shift
    tmux if-shell -F "$is_whole" 'capture-pane -p' >"$captured"
    for pattern; do grep -q -- "$pattern" "$captured" || return; done
}

# capture NAME PATTERN... leaves in /out/NAME the first whole screen that has every pattern.
capture() { local name=$1; shift; await screen_shows "/out/$name" "$@"; }
"""


def _output_of(*command, **options):
    done = subprocess.run(list(map(str, command)), stdin=subprocess.DEVNULL, check=False,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
    return done.returncode, done.stdout.decode(errors="replace")


@functools.lru_cache(maxsize=None)
def _why_not(kind):
    """PMTOP_GUEST=no skips these tests; with yes, they fail where only the set-up is missing."""
    wish = os.environ.get("PMTOP_GUEST")
    if wish == "no":
        return "PMTOP_GUEST=no leaves out the emulated PMUs"
    status, reason = _output_of(PMU_VM, "check", kind)
    return reason.strip() if status == CANNOT_RUN_HERE or wish != "yes" else ""


def needs_guest(kind):
    """kind is "arm" or "x86"."""
    return unittest.skipIf(_why_not(kind), _why_not(kind))


@functools.lru_cache(maxsize=None)
def programs(kind):
    """The directory of the guest's programs, brought up to date."""
    if _why_not(kind):
        raise unittest.SkipTest(_why_not(kind))
    status, output = _output_of("make", "-s", "-C", harness.BUILD, f"guest-{kind}",
                                env={**os.environ, "MAKEFLAGS": ""})
    if status:
        raise AssertionError(f"the guest's build failed:\n{output}")
    return harness.BUILD / f"guest-{kind}/bin"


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


def _flags(options):
    for name, value in options.items():
        if value is not False:
            yield from [f"--{name}"] if value is True else [f"--{name}", value]


def run(script, files=None, status=0, model="arm", **options):
    """Boots the guest, and runs the script as root under busybox sh, in /job, after PRELUDE.

    files maps names in /job to text, bytes or a Path to copy. The script's exit status is checked
    unless status is None. The options are pmu-vm's, such as smp=2 or cloud=True.
    """
    with tempfile.TemporaryDirectory() as scratch:
        scratch = pathlib.Path(scratch)
        job = scratch / "job"
        job.mkdir()
        built = programs("arm" if model == "arm" else "x86")
        contents = {path.name: path for path in built.iterdir() if path.exists()}
        for name, content in {**contents, **(files or {})}.items():
            path = job / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, pathlib.Path):
                path.symlink_to(content.resolve())
            else:
                path.write_bytes(content.encode() if isinstance(content, str) else content)
                path.chmod(0o755)
        (scratch / "script").write_text(PRELUDE + script)
        flags = _flags({"model": model, **options})
        out = Output(scratch / "out", *_output_of(PMU_VM, "run", "--in", job, "--out",
                                                  scratch / "out", *flags, scratch / "script"))
    if status is not None and out.status != status:
        raise AssertionError(f"the guest exited with {out.status}, not {status}:\n{out.console}")
    return out
