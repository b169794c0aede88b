/* A ring for each CPU, which all the events on that CPU share. */
#pragma once

#include <time.h>

#include "base/error.h"
#include "base/ids.h"
#include "sample/decoder.h"
#include "sample/ordered_events.h"
#include "sys/ring.h"

/* Events that share a ring must use its clock. */
#define RING_CLOCK CLOCK_MONOTONIC

struct ring_sizes {
	size_t size; /* of each CPU's ring */
	/* Of a second one, for samples whose loss must cost no other record; 0 for none. */
	size_t lossy_size;
	bool drains_often;
};

struct ring {
	int cpu;
	bool is_lossy;
	int fd; /* an idle event on pmtop itself, so that the ring outlives tasks and hotplug */
	struct ring_memory memory;
};

struct rings {
	VEC_FIELDS(struct ring);
	struct ring_alarm alarm;
	struct ring_sizes sizes;
};

/* What to add to a record's time to get sys_now_ns's, modulo 2^64: a time namespace's offset. */
uint64_t rings_clock_offset_ns(void);
/* An event that counts nothing, and that anyone who may open events may open. */
struct perf_event_attr rings_dummy_attr(void);

/* Must be followed by rings_deinit, even if it fails. */
struct error *rings_init(struct rings *rings, struct ring_sizes sizes);
void rings_deinit(struct rings *rings);
/* Adds the rings that are lacking. The first time, all shrink until the allowance covers them. */
struct error *rings_cover(struct rings *rings, const struct id_list *cpus);
/* Has the kernel drop all that comes for the lossy rings, or stop doing so. */
void rings_pause_lossy(const struct rings *rings, bool paused);
/* Moves every record that the kernel has written into the order. Counts those of lossy rings. */
size_t rings_drain(struct rings *rings, const struct decoder *decoder,
		   struct ordered_events *order);
/* Returns how many records there were. */
size_t ring_drain(const struct ring_memory *ring, const struct decoder *decoder,
		  struct ordered_events *order);
