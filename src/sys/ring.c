#include "sys/ring.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sys/clock.h"
#include "sys/descriptor.h"
#include "sys/privilege.h"

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

int sys_ring_map(int fd, size_t size, struct ring_memory *out)
{
	if (size < page_size())
		size = page_size();
	sys_privilege_raise(PRIVILEGE_PERF);

	/* Were it not writable, the kernel would overwrite what has not been read. */
	void *memory = mmap(NULL, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	sys_privilege_lower();
	if (memory == MAP_FAILED)
		return -errno;
	*out = (struct ring_memory){ memory, (unsigned char *)memory + page_size(), size };
	return 0;
}

void sys_ring_unmap(struct ring_memory *ring)
{
	if (ring->control)
		munmap(ring->control, page_size() + ring->size);
	ring->control = NULL;
}

int sys_ring_redirect(int fd, int ring_fd)
{
	return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring_fd) ? -errno : 0;
}

int sys_ring_pause(int ring_fd, bool paused)
{
	return ioctl(ring_fd, PERF_EVENT_IOC_PAUSE_OUTPUT, (unsigned long)paused) ? -errno : 0;
}

int sys_ring_event_id(int fd, uint64_t *out)
{
	return ioctl(fd, PERF_EVENT_IOC_ID, out) ? -errno : 0;
}

int sys_ring_alarm_open(uint64_t every_ns, struct ring_alarm *out)
{
	out->timer_fd = sys_timer_open(every_ns);
	out->fd = epoll_create1(EPOLL_CLOEXEC);
	if (out->fd < 0)
		return -errno;
	return out->timer_fd < 0 ? out->timer_fd : sys_ring_alarm_add(out, out->timer_fd);
}

void sys_ring_alarm_close(struct ring_alarm *alarm)
{
	sys_close(&alarm->fd);
	sys_close(&alarm->timer_fd);
}

int sys_ring_alarm_add(struct ring_alarm *alarm, int ring_fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	return epoll_ctl(alarm->fd, EPOLL_CTL_ADD, ring_fd, &event) ? -errno : 0;
}

/* Polling a ring is what clears its readiness, so only the timer is left to read. */
void sys_ring_alarm_reset(struct ring_alarm *alarm)
{
	sys_timer_take(alarm->timer_fd);
}
