"""From bare pmtop, each of six troubles is named on the screen within three keys."""

import harness
import vm

# Looking at the screen takes the guest's one CPU, so that waits until the figures are there.
SCRIPT = r"""
start() { tmux respawn-pane -k pmtop; sleep $1; }
tmux -u new-session -d -x 80 -y 24 'sleep 999'

loop 0 &
start 0.4; capture bound ' loop$'

loop 0 & loop 0 &
start 0.6; capture starved ' loop$'
killall loop

echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/capped
echo 10000 100000 >/sys/fs/cgroup/capped/cpu.max
sh -c 'echo 0 >/sys/fs/cgroup/capped/cgroup.procs; exec loop 0' &
start 3.4; capture throttled ' loop$'
tmux send-keys x; sleep 1.4; capture throttled.x 'THROT%' ' loop$'
killall loop

convoy &
start 2.4; capture lock.first ' convoy$'
tmux send-keys Enter; sleep 3.4; capture lock ' serve$'
killall convoy

add_disks
within slow dd if=/dev/ram0 of=/dev/null bs=256k iflag=direct &
start 3.4; capture disk ' dd$'
tmux send-keys x; sleep 1.4; capture disk.x 'DISK%' ' dd$'
killall dd

within small dd if=/dev/zero of=/tmp/large bs=1M count=24
while sleep 0.5; do within small dd if=/tmp/large of=/dev/null bs=1M count=12; done &
start 3.4; capture swapping ' dd (exited)$'
tmux send-keys x; sleep 1.4; capture swapping.x 'SI/s' ' RSS'
tmux kill-server
"""


@vm.needs_guest("arm")
class Guest(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.out = vm.run(SCRIPT, shift=0)

    def test_cpu_bound(self):
        self.assertRegex(self.out.text("bound"), r" loop\n └ CPU-bound: .* Enter: functions")

    def test_starved(self):
        self.assertRegex(self.out.text("starved"), r"\n Starved: .* x: the wait columns\n")

    def test_throttled(self):
        self.assertRegex(self.out.text("throttled"),
                         r"\n loop is throttled by a CPU quota (8[7-9]|9[0-3])%")
        self.assertRegex(self.out.text("throttled.x"), r" loop\n └ Throttled \d\d% of the time")

    def test_a_lock(self):
        self.assertRegex(self.out.text("lock.first"), r" convoy\n └ .* Enter: where it waits")
        self.assertRegex(self.out.text("lock"), r" serve\n └ 7\d% of its waiting is for a lock")

    def test_a_disk(self):
        self.assertRegex(self.out.text("disk"), r"\n Tasks wait for a disk (9\d|100)% .* x: ")
        self.assertRegex(self.out.text("disk.x"), r"DISK%▾.*\n.* D dd\n └ Waits uninterruptibly")

    def test_swapping(self):
        self.assertRegex(self.out.text("swapping"),
                         r"\n Swapping \d\d\.\dMB a second: memory is short. x: the vmstat")
        self.assertRegex(self.out.text("swapping.x"), r" SI/s [1-9](.|\n)* RSS▾")

    def test_a_short_life_is_not_taken_for_sleep(self):
        self.assertRegex(self.out.text("swapping"), r" dd.*\n └ (?!.*(asleep|Off the CPU))")
