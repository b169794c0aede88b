/* The kinds of time off the CPU, as events, and how far their figures hold. */
#pragma once

#include "model/frame.h"
#include "sample/wait_kind.h"

/* The event to ask for. Its count is that of the other kinds, and of waits of no known kind. */
#define OFF_CPU_EVENT "off-cpu"

/* One event for each kind, in their order. */
struct event_list *waits_list_events(void);
/* Adds attributes for the samples that pmtop makes: of each kind, and of its estimates. */
void waits_add_attrs(struct decoder *decoder, const struct perf_event_attr *like);
uint64_t wait_sample_id(enum wait_kind kind, bool is_estimate);

/* Gives a recording's event its role and unit, if it is one of these or perf's offcpu-time. */
void waits_recognize(struct event_info *event);
/* One of these, or perf's. */
bool waits_is_off_cpu(const struct recorded_attr *recorded);
/* Such an attribute is no event of its own. */
bool waits_is_estimate(const struct recorded_attr *recorded);
/* Once a recording's attributes have their events, has each kind count as OFF_CPU_EVENT too. */
void waits_link_attrs(struct decoder *decoder);

/* Of a frame's samples. */
struct wait_sums {
	uint64_t total_ns, stackless_ns, kindless_ns;
};

void wait_sums_add(struct wait_sums *sums, const struct recorded_attr *event,
		   const struct record *sample);
/* Marks the figures that were estimated or lack something, and says why. */
void waits_mark(struct frame *frame, const struct wait_sums *sums);
