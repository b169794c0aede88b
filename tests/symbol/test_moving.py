"""Code that is not where a loader put it, and files that are not where a reader would look."""

import json
import os
import shutil
import subprocess
import time

import harness
import kinds

SAMPLE = ("-S", "-e", "cpu-clock:u", "-F", 4000)
STEPS = 100_000_000


def samples(recording):
    return {row["symbol"]: row["samples"] for row in recording.totals("symbol")}


@harness.needs_own_events
@harness.needs_program("gcc")
class Workload(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.built = cls.class_scratch()
        for name, flags in (("moving", ["-Wl,--build-id"]),
                            ("no-id", ["-Wl,--build-id=none", "-no-pie"]),
                            ("renamed", ["-Wl,--build-id=uuid", "-Dmoved_loop=other_loop"])):
            harness.run("-O1", *flags, "-o", cls.built / name, kinds.HERE / "moving.c",
                        program="gcc")
        cls.program = cls.built / "moving"

    def setUp(self):
        self.home = self.scratch()
        self.options = {"cwd": self.home, "env": {"HOME": str(self.home)}}

    def record(self, *args):
        return harness.record(*SAMPLE, *args, **self.options)

    def read(self):
        return harness.record("-S", "-i", "data", **self.options)

    def assertHottest(self, recording, symbol):
        counts = samples(recording)
        self.assertGreater(counts.get(symbol, 0), 0.8 * sum(counts.values()), counts)

    def contained(self, script):
        """The command that runs a script in a mount namespace of its own."""
        (self.home / "inside").mkdir(exist_ok=True)
        return "unshare", "-rm", "sh", "-ec", script

    def needs_mount(self, script):
        done = harness.run(*self.contained(script)[1:], program="unshare", status=None,
                           **self.options)
        if done.returncode:
            self.skipTest(f"mounting is refused: {done.stderr.strip()}")

    def follow(self, *args, until, then):
        """Runs pmtop in intervals until the rows so far satisfy a test, and on to its end."""
        process = subprocess.Popen(
            list(map(str, [harness.PMTOP, "-j", "-o", "-", "--summary", "-d", 0.05, *SAMPLE,
                           *args])),
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True,
            cwd=self.home, env=harness.environment(HOME=str(self.home)))
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        text, rows = "", []
        deadline = time.monotonic() + harness.PATIENCE_SECONDS
        for line in process.stdout:
            text += line
            rows += [row for row in [json.loads(line)] if row.get("scope") == "symbol"]
            if until(rows):
                break
            self.assertLess(time.monotonic(), deadline, rows[-5:])
        then(process)
        text += process.stdout.read()
        self.assertEqual(process.wait(), 0)
        return harness.Recording(text)

    def attach(self, pids, *args):
        def each_has_samples(rows):
            return len({row["symbol"] for row in rows if row["samples"] > 5}) >= len(pids)

        return self.follow("-p", ",".join(map(str, pids)), *args, until=each_has_samples,
                           then=lambda pmtop: pmtop.terminate())


class Remapped(Workload):
    def test_a_command(self):
        for copy in [], ["huge"]:
            with self.subTest(copy):
                live = self.record("-w", "data", "--", self.program, "remap", STEPS, *copy)
                self.assertHottest(live, "moved_loop")
                self.assertHottest(self.read(), "moved_loop")
                (self.home / "data").unlink()

    def test_a_process_that_moved_its_text_earlier(self):
        for name, *copy in ["moving"], ["no-id"], ["moving", "huge"]:
            with self.subTest([name, *copy]):
                process = self.spawn_ready(self.built / name, "remap", 0, *copy, cwd=self.home)
                self.assertHottest(self.attach([process.pid], "-w", "data"), "moved_loop")
                process.kill()
                self.assertHottest(self.read(), "moved_loop")
                (self.home / "data").unlink()


class Recorded(Workload):
    def test_a_binary_without_a_build_id_is_told_from_its_successor(self):
        program = self.home / "program"
        self.record("-w", "data", "--", "sh", "-c",
                    f"cp {self.built}/no-id program && ./program remap {STEPS}")
        self.assertHottest(self.read(), "moved_loop")
        self.assertFalse((self.home / ".debug").exists(), "what is in reach needs no copy")
        os.utime(program, (1, 1))
        self.assertNotIn("moved_loop", samples(self.read()))
        self.assertIn(str(program), self.read().notes["binary_missing"])

    def start_contained(self, name):
        self.needs_mount("mount -t tmpfs none inside")
        return self.spawn_ready(*self.contained(
            f"mount -t tmpfs none inside; cp {self.built / name} inside/program; "
            "exec inside/program remap 0"), cwd=self.home)

    def test_containers_with_different_programs_at_one_path(self):
        processes = [self.start_contained(name) for name in ("moving", "renamed")]
        live = samples(self.attach([process.pid for process in processes], "-w", "data"))
        for process in processes:
            process.kill()
            process.wait()
        read = samples(self.read())
        for name in "moved_loop", "other_loop":
            self.assertGreaterEqual(read[name], live[name])
        copies = list((self.home / ".debug/.build-id").glob("*/*/elf"))
        self.assertEqual([copy.stat().st_mode & 0o777 for copy in copies], [0o600] * 2)

    def test_a_container_without_build_ids(self):
        process = self.start_contained("no-id")
        self.attach([process.pid], "-w", "data")
        process.kill()
        process.wait()
        self.assertHottest(self.read(), "moved_loop")

    @harness.needs_program("perf")
    def test_perf_reads_the_copies(self):
        process = self.start_contained("moving")
        self.attach([process.pid], "-w", "data")
        process.kill()
        process.wait()
        report = harness.run("report", "--stdio", "-i", "data", program="perf", **self.options)
        self.assertIn("moved_loop", report.stdout)

    @harness.needs_program("perf")
    def test_a_library_that_is_only_a_caller(self):
        (self.home / "relay.c").write_text("void relay(void (*work)(void)) { work(); }")
        (self.home / "main.c").write_text(
            "void relay(void (*)(void));"
            f"void grind(void) {{ for (volatile long i = 0; i < {STEPS // 4}; i++); }}"
            "int main(void) { relay(grind); }")
        for words in ("-shared -fPIC relay.c -o librelay.so",
                      "main.c -o main -L. -lrelay -Wl,-rpath,$ORIGIN"):
            harness.run("-O0", *words.split(), program="gcc", **self.options)
        harness.run("record", "-g", "--user-callchains", "-e", "cpu-clock:u", "--no-bpf-event",
                    "-o", "data", "./main", program="perf", **self.options)
        self.assertIn("main;relay;grind",
                      harness.run("-i", "data", "--folded", **self.options).stdout)

    def test_a_program_that_overlayfs_copied_up(self):
        """The record is as kernels before 6.18 write it, whichever this one is."""
        mount = ("mount -t tmpfs none inside; cd inside; mkdir lower upper work merged; "
                 f"cp {self.program} lower; mount -t overlay none merged "
                 "-o lowerdir=lower,upperdir=upper,workdir=work; chmod 700 merged/moving; ")
        self.needs_mount(mount)
        process = self.spawn_ready(*self.contained(mount + "exec merged/moving remap 0"),
                                   cwd=self.home)
        inside = f"/proc/{process.pid}/root{self.home}/inside"
        upper = os.stat(f"{inside}/upper/moving").st_ino
        if upper == os.stat(f"{inside}/merged/moving").st_ino:
            self.skipTest("this overlay does not keep the lower inode's number")

        def opens():
            done = harness.run(process.pid, upper, "/merged/moving",
                               program=harness.BUILD / "tests/symbol/reopen")
            return done.stdout.strip()

        self.assertEqual(opens(), "opened")
        shutil.copy(self.built / "renamed", f"{inside}/merged/newer")
        os.rename(f"{inside}/merged/newer", f"{inside}/merged/moving")
        self.assertEqual(opens(), "refused")


class Generated(Workload):
    def assertAllNamed(self, recording, *names):
        rows = recording.totals("symbol", dso="[jit]")
        self.assertCountEqual([row["symbol"] for row in rows], names)

    def test_a_jitdump_live_and_recorded(self):
        live = self.record("-w", "data", "--", self.program, "dump", STEPS)
        self.assertAllNamed(live, "first", "second")
        self.assertEqual(samples(self.read()), samples(live))
        (dump,) = self.home.glob("jit-*.dump")
        with dump.open("r+b") as file:
            file.write(b"junk")
        self.assertIn(dump.name, self.read().notes["jitdump_damaged"])
        dump.unlink()
        self.assertIn(dump.name, self.read().notes["jitdump_missing"])

    def test_a_jitdump_that_is_written_at_exit(self):
        self.assertAllNamed(self.record("--summary", "-d", 0.01, "--", self.program, "dump", STEPS,
                                        "held"), "first")

    def name_at_exit(self, *command):
        def some_intervals_are_unnamed(rows):
            return len({row["time"] for row in rows if row["dso"] == "[jit]"}) >= 3

        recording = self.follow("--", *command, until=some_intervals_are_unnamed,
                                then=lambda pmtop: pmtop.stdin.close())
        self.assertAllNamed(recording, "late_loop")
        self.assertEqual(samples(recording)["late_loop"],
                         sum(row["samples"] for row in recording.rows("symbol", dso="[jit]")))

    def test_a_map_that_is_written_at_exit(self):
        script = f"echo $$ >pid; exec {self.program} late {STEPS // 100}"
        self.name_at_exit("sh", "-c", script)
        os.unlink(f"/tmp/perf-{int((self.home / 'pid').read_text())}.map")

    def test_a_map_that_is_written_at_exit_in_a_container(self):
        self.needs_mount("mount -t tmpfs none /tmp")
        self.name_at_exit(*self.contained(f"exec 3<{self.program}; mount -t tmpfs none /tmp; "
                                          f"exec /proc/self/fd/3 late {STEPS // 100}"))
