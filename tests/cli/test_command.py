"""Running a command, signals, repeats and baselines, on this kernel."""

import os
import signal
import subprocess

import harness

FAULTS = "-e", "page-faults"


def pages(count):
    return "--", harness.workload("pages"), count


@harness.needs_own_events
class Command(harness.TestCase):
    def start(self, *args):
        return self.spawn_pmtop(*args, stderr=subprocess.PIPE)

    def test_exit_statuses_are_those_of_env(self):
        harness.run("--", "sh", "-c", "exit 7", status=7)
        harness.run("--", "sh", "-c", "kill -TERM $$", status=143)
        self.assertIn("no-such-program", harness.run("--", "no-such-program", status=127).stderr)
        harness.run("--", "/dev/null", status=126)
        harness.run("-n", 1, "--", "true", status=2)

    def test_the_command_does_not_run_after_a_mistake(self):
        witness = self.scratch() / "ran"
        for mistake in ("-e", "nonsense"), ("-Ps", "nonsense"), ("-o", "/nonexistent/x"):
            harness.run(*mistake, "--", "touch", witness, status=125)
        self.assertFalse(witness.exists())

    def test_the_command_keeps_its_output_signals_and_limits(self):
        script = "ulimit -n; ls /proc/self/fd; exec grep -E 'SigBlk|SigIgn' /proc/self/status"
        done = harness.run(*FAULTS, "--", "sh", "-c", script)
        self.assertEqual(done.stdout, harness.run("-c", script, program="sh").stdout)
        self.assertIn("page-faults", done.stderr)

    def test_a_signal_reaches_the_command_and_totals_follow(self):
        pmtop = self.start(*FAULTS, "--", "sh", "-c", "echo up; exec sleep 60")
        pmtop.stdout.readline()
        pmtop.terminate()
        self.assertEqual(pmtop.wait(30), 143)
        self.assertIn("elapsed", pmtop.stderr.read())

    def test_summary_follows_an_interrupt_and_adds_up(self):
        watch = self.watch(*FAULTS, "-p", self.spawn(harness.workload("pages"), 100, 10).pid,
                           "-d", 0.05)
        watch.process.send_signal(signal.SIGINT)
        recording = watch.finish()
        self.assertGreater(harness.count(recording.total(), "page-faults"), 0)
        self.assertEqual(harness.count(recording.total(), "page-faults"),
                         sum(harness.count(row, "page-faults") for row in recording.rows()))

    def test_a_closed_pipe_is_quiet(self):
        pmtop = self.start(*FAULTS, "-p", os.getpid(), "-d", 0.01)
        pmtop.stdout.readline()
        pmtop.stdout.close()
        self.assertEqual(pmtop.wait(30), 0)
        self.assertNotIn("pipe", pmtop.stderr.read())

    def test_a_short_command_has_its_kernel_time(self):
        runs = harness.record("-r", 5, *FAULTS, *pages(20000)).select("run")
        self.assertTrue(any(run["sys_ns"] % 10_000_000 for run in runs))
        self.assertTrue(all(run["sys_ns"] <= run["cpu_ns"] for run in runs))

    def test_repeats_give_mean_and_spread(self):
        recording = harness.record("-r", 4, *FAULTS, *pages(2000))
        counts = [harness.count(run, "page-faults") for run in recording.select("run")]
        mean = recording.total()["events"]["page-faults"]
        self.assertEqual((len(counts), recording.total()["runs"]), (4, 4))
        self.assertEqual((mean["count"], mean["min"], mean["max"]),
                         (sum(counts) / 4, min(counts), max(counts)))
        self.assertWithin(mean["count"], 2000, 10)

    def test_a_failed_run_stops_the_series(self):
        witness = self.scratch() / "ran"
        recording = harness.record("-r", 5, *FAULTS, "--", "mkdir", witness, status=1)
        self.assertEqual(len(recording.select("run")), 2)
        self.assertEqual(recording.total()["runs"], 1)
        self.assertIn("series_stopped", recording.notes)

    @harness.needs_library("JANSSON", "jansson")
    def test_a_baseline_gives_the_change(self):
        before = self.scratch() / "before.json"
        harness.run("-j", "-o", before, "-r", 3, *FAULTS, *pages(10000))
        args = "--baseline", before, "-r", 3, *FAULTS, *pages(15000)
        change = harness.record(*args).total()["changes"]["page-faults"]
        self.assertAlmostEqual(change["change_pct"], 50, delta=1)
        self.assertIs(change["within_noise"], False)
        self.assertRegex(harness.run(*args).stderr, r"page-faults(:u)? .* \+49\.\d\d% \(signif")
        self.assertRegex(harness.run("--baseline", before, "-i", before).stdout,
                         r"page-faults(:u)? .*\+0\.00% \(within the noise\)")
