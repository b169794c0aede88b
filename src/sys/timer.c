#include "sys/timer.h"

#include <errno.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/units.h"

int sys_timer_open(uint64_t period_ns)
{
	struct timespec period = ns_to_timespec(period_ns);
	int fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);

	if (fd < 0)
		return -errno;
	timerfd_settime(fd, 0, &(struct itimerspec){ period, period }, NULL);
	return fd;
}

bool sys_timer_take(int fd)
{
	uint64_t times;

	return read(fd, &times, sizeof(times)) == sizeof(times);
}
