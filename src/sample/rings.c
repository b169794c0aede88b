#include "sample/rings.h"

#include <errno.h>

#include "base/nls.h"
#include "base/units.h"
#include "event/open.h"
#include "sample/record.h"
#include "sys/attribute.h"

/* Often enough that a new process's files can still be reached through /proc. */
#define DRAIN_EVERY_NS (100 * NS_PER_MS)
#define DRAIN_OFTEN_NS (20 * NS_PER_MS)
#define RING_SIZE_MIN 4096
/* The sooner a burst is seen in a lossy ring, the shorter is the pause that pays for it. */
#define LOSSY_WAKE_PART 8

uint64_t rings_clock_offset_ns(void)
{
	/* "monotonic -86400 0" comes first. */
	AUTO_FREE char *offsets = sys_read_string("/proc/self/timens_offsets");
	char *at = offsets ? strchr(offsets, ' ') : NULL;

	if (!at)
		return 0;

	uint64_t seconds = (uint64_t)strtoll(at, &at, 10);

	return seconds * NS_PER_S + strtoull(at, NULL, 10);
}

struct perf_event_attr rings_dummy_attr(void)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.use_clockid = 1,
		.clockid = RING_CLOCK,
	};
}

struct error *rings_init(struct rings *rings, struct ring_sizes sizes)
{
	*rings = (struct rings){ .sizes = sizes };

	int result = sys_ring_alarm_open(sizes.drains_often ? DRAIN_OFTEN_NS : DRAIN_EVERY_NS,
					 &rings->alarm);

	return result ? error_errno(result, _("cannot set up buffers for samples")) : NULL;
}

static void close_ring(struct ring *ring)
{
	sys_ring_unmap(&ring->memory);
	event_close(&ring->fd);
}

static void close_all(struct rings *rings)
{
	vec_foreach (ring, rings)
		close_ring(ring);
	rings->count = 0;
}

void rings_deinit(struct rings *rings)
{
	close_all(rings);
	free(rings->items);
	sys_ring_alarm_close(&rings->alarm);
}

static bool has_ring(const struct rings *rings, int cpu, bool is_lossy)
{
	vec_foreach (ring, rings)
		if (ring->cpu == cpu && ring->is_lossy == is_lossy)
			return true;
	return false;
}

/* Without a watermark, the kernel wakes us when a ring is half full. */
static int add_ring(struct rings *rings, int cpu, bool is_lossy)
{
	size_t size = is_lossy ? rings->sizes.lossy_size : rings->sizes.size;

	if ((is_lossy && !size) || has_ring(rings, cpu, is_lossy))
		return 0;

	struct perf_event_attr attr = rings_dummy_attr();

	attr.watermark = is_lossy;
	attr.wakeup_watermark = is_lossy ? (uint32_t)(size / LOSSY_WAKE_PART) : 0;

	struct ring ring = { .cpu = cpu,
			     .is_lossy = is_lossy,
			     .fd = event_open(&attr, &(struct attach_point){ .cpu = cpu }, -1) };
	int result = ring.fd < 0 ? ring.fd : sys_ring_map(ring.fd, size, &ring.memory);

	if (!result)
		result = sys_ring_alarm_add(&rings->alarm, ring.fd);
	if (result)
		close_ring(&ring);
	else
		vec_push(rings, ring);
	return result;
}

static int add_lacking(struct rings *rings, const struct id_list *cpus)
{
	vec_foreach (cpu, cpus) {
		/* A sample then comes before another record of the same time. */
		int result = add_ring(rings, *cpu, true);

		if (!result)
			result = add_ring(rings, *cpu, false);
		if (result && result != -ENODEV)
			return result;
	}
	return 0;
}

struct error *rings_cover(struct rings *rings, const struct id_list *cpus)
{
	bool first = !rings->count;
	int result;

	while ((result = add_lacking(rings, cpus)) == -EPERM || result == -ENOMEM) {
		if (rings->sizes.size <= RING_SIZE_MIN)
			return error_new(
				ERROR_DENIED,
				_("no locked memory is left for samples; stop other profilers, or raise ulimit -l or kernel.perf_event_mlock_kb"));
		if (first)
			close_all(rings);
		rings->sizes.size /= 2;
		rings->sizes.lossy_size /= 2;
	}
	return result ? error_errno(result, _("cannot set up buffers for samples")) : NULL;
}

void rings_pause_lossy(const struct rings *rings, bool paused)
{
	vec_foreach (ring, rings)
		if (ring->is_lossy)
			sys_ring_pause(ring->fd, paused);
}

size_t ring_drain(const struct ring_memory *ring, const struct decoder *decoder,
		  struct ordered_events *order)
{
	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->control->data_tail;
	unsigned char joined[UINT16_MAX];
	struct perf_event_header header;
	size_t count = 0;

	/* Sizes are multiples of 8, so a header never straddles the end. */
	for (; head - tail >= sizeof(header); tail += header.size, count++) {
		size_t offset = (size_t)(tail & (ring->size - 1));
		size_t before_end = ring->size - offset;
		const unsigned char *record = ring->data + offset;

		memcpy(&header, record, sizeof(header));
		if (!header.size || header.size % sizeof(header) || header.size > head - tail)
			break;
		if (header.size > before_end) {
			memcpy(joined, record, before_end);
			memcpy(joined + before_end, ring->data, header.size - before_end);
			record = joined;
		}
		ordered_events_add(order, record_time(decoder, record, header.size), record,
				   header.size);
	}
	__atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
	return count;
}

size_t rings_drain(struct rings *rings, const struct decoder *decoder, struct ordered_events *order)
{
	size_t lossy = 0;

	sys_ring_alarm_reset(&rings->alarm);
	vec_foreach (ring, rings) {
		size_t count = ring_drain(&ring->memory, decoder, order);

		lossy += ring->is_lossy ? count : 0;
	}
	return lossy;
}
