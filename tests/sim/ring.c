/* sys/ring.h, and the kernel's side of a ring. */
#include "sys/ring.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "sim/world.h"
#include "sys/clock.h"
#include "sys/descriptor.h"
#include "sys/privilege.h"

#define PAGE_BYTES 4096U

struct sim_ring {
	struct perf_event_mmap_page control;
	size_t size;
	int alarm_fd;
	bool paused;
	uint64_t woken_at; /* a position, which moves by half the ring */
	uint64_t lost;	   /* since the last PERF_RECORD_LOST */
	unsigned char data[];
};

static size_t locked_bytes;

static bool may_lock(size_t bytes)
{
	size_t allowance = (size_t)world.locked_limit;

	vec_foreach (cpu, &world.cpus)
		allowance += cpu->online ? (size_t)world.mlock_kb * 1024 : 0;
	return locked_bytes + bytes <= allowance || world.paranoid < 0 ||
	       sys_has_capability(CAP_IPC_LOCK);
}

int sys_ring_map(int fd, size_t size, struct ring_memory *out)
{
	struct descriptor *owner = world_descriptor(fd);

	size = MAX(size, PAGE_BYTES);
	if (!owner)
		return -EBADF;
	if (!powerof2(size) || owner->ring || (owner->cpu < 0 && owner->attr.inherit))
		return -EINVAL;
	if (!may_lock(PAGE_BYTES + size))
		return -EPERM;

	struct sim_ring *ring = xcalloc(1, sizeof(*ring) + size);

	ring->size = size;
	ring->alarm_fd = -1;
	owner->ring = ring;
	locked_bytes += PAGE_BYTES + size;
	log_call("\"call\":\"map\",\"cpu\":%d,\"size\":%zu", owner->cpu, size);
	*out = (struct ring_memory){ &ring->control, ring->data, size };
	return 0;
}

void sys_ring_unmap(struct ring_memory *ring)
{
	if (!ring->control)
		return;

	struct sim_ring *old = container_of(ring->control, struct sim_ring, control);

	vec_foreach (descriptor, &world.descriptors)
		if ((*descriptor)->ring == old)
			(*descriptor)->ring = NULL;
	locked_bytes -= PAGE_BYTES + old->size;
	free(old);
	ring->control = NULL;
}

int sys_ring_redirect(int fd, int ring_fd)
{
	struct descriptor *from = world_descriptor(fd);
	const struct descriptor *to = world_descriptor(ring_fd);

	if (!from || !to)
		return -EBADF;
	if (!to->ring || from->cpu != to->cpu || (from->cpu < 0 && from->thread != to->thread) ||
	    from->attr.use_clockid != to->attr.use_clockid ||
	    from->attr.clockid != to->attr.clockid)
		return -EINVAL;
	from->ring = to->ring;
	return 0;
}

int sys_ring_pause(int ring_fd, bool paused)
{
	const struct descriptor *owner = world_descriptor(ring_fd);

	if (!owner || !owner->ring)
		return -EINVAL;
	owner->ring->paused = paused;
	return 0;
}

int sys_ring_event_id(int fd, uint64_t *out)
{
	const struct descriptor *descriptor = world_descriptor(fd);

	if (!descriptor)
		return -EBADF;
	*out = descriptor->id;
	return 0;
}

/* A simulated timer is an eventfd, so the rings can make the same descriptor readable. */
int sys_ring_alarm_open(uint64_t every_ns, struct ring_alarm *out)
{
	*out = (struct ring_alarm){ .fd = sys_timer_open(every_ns), .timer_fd = -1 };
	return MIN(out->fd, 0);
}

void sys_ring_alarm_close(struct ring_alarm *alarm)
{
	sys_close(&alarm->fd);
}

int sys_ring_alarm_add(struct ring_alarm *alarm, int ring_fd)
{
	const struct descriptor *owner = world_descriptor(ring_fd);

	if (!owner || !owner->ring)
		return -EBADF;
	owner->ring->alarm_fd = alarm->fd;
	return 0;
}

void sys_ring_alarm_reset(struct ring_alarm *alarm)
{
	sys_timer_take(alarm->fd);
}

static void append(struct sim_ring *ring, const struct buffer *record)
{
	size_t offset = (size_t)(ring->control.data_head & (ring->size - 1));
	size_t before_end = MIN(record->count, ring->size - offset);

	memcpy(ring->data + offset, record->items, before_end);
	memcpy(ring->data, record->items + before_end, record->count - before_end);
	ring->control.data_head += record->count;
}

void ring_write(const struct origin *origin, const struct buffer *record)
{
	struct sim_ring *ring = origin->descriptor->ring;
	AUTO_VEC struct buffer lost = { 0 };

	if (!ring)
		return;
	if (ring->lost)
		record_encode_lost(&lost, origin, ring->lost);

	uint64_t used = ring->control.data_head - ring->control.data_tail;

	/* The kernel leaves one byte free. */
	if (ring->paused || used + lost.count + record->count >= ring->size) {
		ring->lost++;
		origin->descriptor->lost++;
		return;
	}
	if (ring->lost)
		append(ring, &lost);
	ring->lost = 0;
	append(ring, record);
	if (ring->control.data_head - ring->woken_at <= ring->size / 2)
		return;
	ring->woken_at += ring->size / 2;
	if (ring->alarm_fd >= 0 && !eventfd_write(ring->alarm_fd, 1))
		world.woken = true;
}
