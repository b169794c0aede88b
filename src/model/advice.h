/* The line of advice: the one cause that stands out in a row, and how to learn more about it. */
#pragma once

#include "model/frame.h"

/* What it reads besides events. A demand's "advice" collects them. */
#define ADVICE_QUANTITIES                                                                         \
	(QUANTITY_BIT(WAIT) | QUANTITY_BIT(DISK_WAIT) | QUANTITY_BIT(THROTTLED) |                 \
	 PRESSURE_QUANTITIES | QUANTITY_BIT(IOWAIT) | QUANTITY_BIT(STEAL) | SWAPPING_QUANTITIES | \
	 IO_QUANTITIES | QUANTITY_BIT(MAJOR_FAULTS))

enum advice_cause {
	ADVICE_NONE, /* nothing stands out */
	ADVICE_THROTTLED,
	ADVICE_SWAPPING,
	ADVICE_STEAL,
	ADVICE_DISK,
	ADVICE_STARVED,
	ADVICE_ASLEEP, /* or blocked, as on a lock */
	ADVICE_MEMORY_BOUND,
	ADVICE_BAD_SPECULATION,
	ADVICE_FRONTEND_BOUND,
	ADVICE_TLB,
	ADVICE_FAULTS,
	ADVICE_SWITCHES,
	ADVICE_LOW_IPC,
	ADVICE_KERNEL,
	ADVICE_CPU_BOUND,
};

enum advice_lead {
	LEAD_NONE,
	LEAD_SET,     /* count the set that is named */
	LEAD_SAMPLE,  /* sample the event that is named, or with no name the default ones */
	LEAD_OFF_CPU, /* take off-CPU stacks */
};

struct advice {
	enum advice_cause cause;
	char *text; /* one translated sentence, which may quote a task's name; NULL for no cause */
	enum advice_lead lead;
	const char *name; /* lives as long as the frame */
};

/* The frame should sum a few seconds. The row is any of its own, such as frame_all's. */
struct advice advice_of(const struct frame *frame, const struct row *row);
/* The column of a LEAD_SET that puts the tasks concerned first; or NULL. */
const char *advice_sort_key(const struct advice *advice);
void advice_deinit(struct advice *advice);
#define AUTO_ADVICE __attribute__((cleanup(advice_deinit)))
