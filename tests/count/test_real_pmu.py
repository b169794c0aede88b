"""Hardware counters against perf stat, on a machine that has them."""

import harness
from harness import count, record, workload


@harness.needs_own_events
@harness.needs_program("perf")
class RealPmu(harness.TestCase):
    def test_instructions_match_perf_stat(self):
        command = [workload("loop"), 200_000_000]
        perf = harness.run("stat", "-x,", "-e", "instructions:u", *command, program="perf",
                           status=None)
        counts = [line.split(",")[0] for line in perf.stderr.splitlines()]
        counted = [int(figure) for figure in counts if figure.isdigit() and int(figure)]
        # On a hybrid machine perf scales each core type to the whole run.
        if len(counted) != 1:
            self.skipTest("perf stat -e instructions does not count on one PMU here")
        total = record("-e", "cycles:u,instructions:u", "--", *command).total()
        self.assertWithin(count(total, "instructions:u"), counted[0], 3)
        self.assertWithin(count(total, "instructions:u"), 400_000_000, 3)
        self.assertGreater(total["ipc"], 0.2)
