/* sys/clock.h in virtual time, which passes only while pmtop waits. */
#include "sys/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/units.h"
#include "sim/world.h"

/* 2026-03-01 14:02:10 UTC */
#define START_WALL_NS (UINT64_C(1772373730) * NS_PER_S)

/* When stepped, time goes no further than this until the test sends a later one. */
static uint64_t horizon_ns;

struct timer {
	int fd;
	uint64_t period_ns, due_ns;
};

static VEC(struct timer) timers;

uint64_t sys_now_ns(void)
{
	return BOOT_NS + world.now_ns;
}

uint64_t sys_suspended_ns(void)
{
	return 0;
}

uint64_t sys_wall_ns(void)
{
	return START_WALL_NS + world.now_ns;
}

int sys_process_cpu_ns(pid_t pid, uint64_t *out)
{
	const struct thread *thread = world_thread(pid);

	if (!thread || thread->pid != pid)
		return -ESRCH;

	struct usage usage = process_usage(thread);

	*out = (uint64_t)round(fmax(usage.user_ns + usage.kernel_ns - usage.unaccounted_ns, 0));
	return 0;
}

static int poll_really(struct pollfd *fds, nfds_t count, int timeout_ms)
{
	int ready = poll(fds, count, timeout_ms);

	if (ready < 0)
		return -errno;
	/* The real kernel answers POLLNVAL for an event's descriptor. */
	for (nfds_t i = 0; i < count; i++) {
		const struct descriptor *event = world_descriptor(fds[i].fd);

		if (event)
			fds[i].revents = descriptor_has_hung_up(event) ? POLLHUP : 0;
		ready -= event && !fds[i].revents;
	}
	return ready;
}

/* Waits for the descriptors or for a new horizon, and returns how many of the first are ready. */
static int await_horizon(struct pollfd *fds, nfds_t count)
{
	static int pipe_fd = -1;
	AUTO_FREE char *path = xasprintf("%s/horizon", world.directory);
	AUTO_FREE struct pollfd *all = xcalloc(count + 1, sizeof(*all));

	if (pipe_fd < 0)
		pipe_fd = open(path, O_RDWR | O_CLOEXEC);
	for (nfds_t i = 0; i < count; i++)
		all[i] = fds[i];
	all[count] = (struct pollfd){ .fd = pipe_fd, .events = POLLIN };
	poll_really(all, count + 1, -1);
	if (all[count].revents && read(pipe_fd, &horizon_ns, sizeof(horizon_ns)) < 0)
		abort();
	return poll_really(fds, count, 0);
}

int sys_timer_open(uint64_t period_ns)
{
	struct timer timer = { eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC), period_ns,
			       sys_now_ns() + period_ns };

	if (timer.fd < 0)
		return -errno;
	vec_push(&timers, timer);
	return timer.fd;
}

bool sys_timer_take(int fd)
{
	eventfd_t times;

	return !eventfd_read(fd, &times);
}

void world_forget_timer(int fd)
{
	for (size_t i = timers.count; i-- > 0;)
		if (timers.items[i].fd == fd)
			vec_remove(&timers, i);
}

int sys_pidfd_open(pid_t id UNUSED, bool is_thread UNUSED)
{
	return -ENOSYS;
}

/* Makes the timers that are due readable, and returns when the next one will be. */
static uint64_t fire_timers(void)
{
	uint64_t next_ns = NO_DEADLINE;

	vec_foreach (timer, &timers) {
		for (; timer->due_ns <= sys_now_ns(); timer->due_ns += timer->period_ns)
			eventfd_write(timer->fd, 1);
		next_ns = MIN(next_ns, timer->due_ns);
	}
	return next_ns;
}

static int wait_until(struct pollfd *fds, nfds_t count, uint64_t deadline_ns)
{
	uint64_t until_ns = deadline_ns > sys_now_ns() ? deadline_ns - BOOT_NS : world.now_ns;
	int real_ms = world.pace == PACE_REAL ? (int)((until_ns - world.now_ns) / NS_PER_MS) : 0;

	if (deadline_ns == NO_DEADLINE)
		return poll_really(fds, count, -1);

	int ready = poll_really(fds, count, real_ms);

	while (!ready && world.pace == PACE_STEPPED && horizon_ns < until_ns) {
		world_advance(horizon_ns);
		if (world.woken)
			return 0;
		ready = await_horizon(fds, count);
	}
	if (!ready)
		world_advance(until_ns);
	return ready;
}

int sys_poll_until(struct pollfd *fds, nfds_t count, uint64_t deadline_ns)
{
	for (;;) {
		uint64_t timer_ns = fire_timers();
		uint64_t command_ns = saturating_add(BOOT_NS, command_run_due());
		int ready = wait_until(fds, count, MIN(MIN(timer_ns, command_ns), deadline_ns));

		if (ready || sys_now_ns() >= deadline_ns)
			return ready;
	}
}
