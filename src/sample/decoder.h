/* The attributes and sample ids that are needed to parse a stream of records. */
#pragma once

#include <linux/perf_event.h>

#include "base/name.h"
#include "base/table.h"
#include "base/units.h"
#include "base/vec.h"

/* Ends the name of the clock that samples the idle task for the attribute before it. */
#define IDLE_CLOCK_SUFFIX "-idle"

struct recorded_attr {
	struct perf_event_attr attr;
	name_t name; /* change it with name_set; may be NULL */
	/*
	 * Its index among a frame's events, or NO_ID to leave it out. Several may share one, as
	 * on a hybrid machine. At first it is the attribute's own index.
	 */
	int event;
	int sum_event;	   /* another event that its samples count in as well; or NO_ID */
	const char *label; /* the outermost frame of its stacks; or NULL */
	bool is_wait; /* its samples are sample/off_cpu.h's, and their periods end at their times */
	bool is_estimate; /* their stacks are those of similar waits */
	VEC(uint64_t) ids;
};

static inline bool attr_is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

/* What a sample weighs if it does not say; 0 if the kernel varied that to keep a frequency. */
static inline uint64_t attr_fixed_period(const struct perf_event_attr *attr)
{
	if (!attr->freq)
		return attr->sample_period;
	return attr_is_clock(attr) && attr->sample_freq ? NS_PER_S / attr->sample_freq : 0;
}

/* A zeroed one is empty. Attributes and ids may be added at any time. */
struct decoder {
	VEC(struct recorded_attr) attrs;
	struct table attr_by_id; /* holds index + 1 */
};

void decoder_deinit(struct decoder *decoder);
/* Takes an attribute of any size, as other versions of perf write them. Returns its index. */
size_t decoder_add_attr(struct decoder *decoder, const void *attr, size_t size, const char *name);
/* An id that is already known keeps its first attribute. */
void decoder_add_id(struct decoder *decoder, size_t attr, uint64_t id);
/* An index into attrs, or NO_ID. */
int decoder_find_id(const struct decoder *decoder, uint64_t id);
