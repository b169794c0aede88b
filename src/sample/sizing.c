#include "sample/sizing.h"

#include <sys/param.h>

#include "model/machine.h"
#include "task/proc.h"

#define KIB ((size_t)1024)
#define MIB (KIB * KIB)
/* A second of plain samples at 4,000 Hz; and the allowance that every user has for each CPU. */
#define RING_SIZE (256 * KIB)
#define RING_SIZE_LARGE (512 * KIB)
#define RING_SIZE_ENOUGH_HZ 4000

/* For samples with a copy of the stack: */
#define COPYING_FREQUENCY_HZ 999
#define COPYING_FREQUENCY_MIN_HZ 19
/* what all CPUs may write in a second when they are busy, and the most that their rings take; */
#define COPIED_BYTES_PER_S (256 * MIB)
#define ALL_RINGS_BYTES_MAX (256 * MIB)
/* and how often in a second a ring should fill, and may: pmtop is woken when one is half full. */
#define RING_FILLS_WANTED 3
#define RING_FILLS_MAX 8

/* A fifth of a second of records, at half a million switches a second. */
#define SWITCH_RING_SIZE (8 * MIB)
/* What a burst of switches leaves in the lossy rings is paid for by a pause, so they are small. */
#define LOSSY_RING_SIZE (4 * MIB)
#define ALL_LOSSY_BYTES_MAX (16 * MIB)

static void find_frequency(struct sample_attrs *attrs)
{
	attrs->frequency_hz = 0;
	vec_foreach (recorded, &attrs->decoder.attrs)
		if (recorded->attr.freq && recorded->event != NO_ID)
			attrs->frequency_hz = MAX(attrs->frequency_hz, recorded->attr.sample_freq);
}

/* Events keep their ratios to each other, and an odd rate beats less with timers. */
static void limit_default_rate(struct sample_attrs *attrs, uint64_t limit_hz)
{
	limit_hz = MAX(limit_hz, COPYING_FREQUENCY_MIN_HZ) | 1;
	if (!attrs->rate_is_default || attrs->frequency_hz <= limit_hz)
		return;
	vec_foreach (recorded, &attrs->decoder.attrs)
		if (recorded->attr.freq)
			recorded->attr.sample_freq =
				MAX(1, recorded->attr.sample_freq * limit_hz / attrs->frequency_hz);
	find_frequency(attrs);
}

void sizing_fit_rate(struct sample_attrs *attrs, size_t ring_size)
{
	if (attrs->copied_bytes)
		limit_default_rate(attrs, ring_size * RING_FILLS_MAX / attrs->copied_bytes);
}

/* How many CPUs the target can keep busy. */
static size_t count_cpus(const struct target *target, size_t machine_cpus)
{
	AUTO_VEC struct id_list own = { 0 };
	size_t count = target->cpus.count ? target->cpus.count : machine_cpus;

	if (target->kind == TARGET_COMMAND)
		task_read_own_cpus(&own);
	if (own.count)
		count = MIN(count, own.count);
	return MAX(1, target->kind == TARGET_THREADS ? MIN(count, target->ids.count) : count);
}

/* Doubles a size until it is what is wanted, or would be more than the most. */
static size_t grow(size_t size, uint64_t wanted, size_t most)
{
	while (size < wanted && 2 * size <= most)
		size *= 2;
	return size;
}

static struct ring_sizes sizes_off_cpu(const struct sample_attrs *attrs, size_t busy_cpus,
				       size_t most)
{
	struct ring_sizes sizes = { .size = grow(RING_SIZE_LARGE, SWITCH_RING_SIZE, most / 2),
				    .drains_often = true };

	if (sample_attrs_samples_kernel(attrs))
		sizes.lossy_size =
			attrs->lossy_per_s
				? grow(RING_SIZE, LOSSY_RING_SIZE, ALL_LOSSY_BYTES_MAX / busy_cpus)
				: grow(RING_SIZE, SWITCH_RING_SIZE * RING_FILLS_WANTED, most / 2);
	return sizes;
}

void sizing_choose(struct sample_attrs *attrs, const struct target *target, size_t machine_cpus)
{
	const struct perf_event_attr *first = &attrs->decoder.attrs.items[0].attr;
	size_t most = ALL_RINGS_BYTES_MAX / MAX(1, machine_cpus);

	if (attrs->is_off_cpu) {
		attrs->rings = sizes_off_cpu(attrs, count_cpus(target, machine_cpus), most);
		return;
	}
	find_frequency(attrs);
	attrs->rings.size = first->sample_type & PERF_SAMPLE_CALLCHAIN || !attrs->frequency_hz ||
					    attrs->frequency_hz > RING_SIZE_ENOUGH_HZ
				    ? RING_SIZE_LARGE
				    : RING_SIZE;
	vec_foreach (event, &attrs->events->events)
		attrs->copied_bytes += event->sampled ? first->sample_stack_user : 0;
	if (!attrs->copied_bytes)
		return;
	limit_default_rate(attrs,
			   MIN(COPYING_FREQUENCY_HZ, COPIED_BYTES_PER_S / attrs->copied_bytes /
							     count_cpus(target, machine_cpus)));

	uint64_t hz = attrs->frequency_hz ? attrs->frequency_hz : RING_SIZE_ENOUGH_HZ;

	attrs->rings.size =
		grow(attrs->rings.size, attrs->copied_bytes * hz / RING_FILLS_WANTED, most);
}
