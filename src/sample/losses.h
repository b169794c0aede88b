/* Counts of lost samples and of throttling. */
#pragma once

#include "model/frame.h"
#include "sample/record.h"

/* A zeroed one is empty. */
struct losses {
	VEC(struct sample_losses) by_event; /* in this interval */
	/*
	 * A full ring is reported twice: by LOST, but only once there is room again, and by the
	 * LOST_SAMPLES that a recorder makes from the counters. The greater total counts.
	 */
	uint64_t told_by_rings, told_by_counters;
};

/* Ignores all but LOST, LOST_SAMPLES and THROTTLE. */
void losses_apply(struct losses *losses, const struct decoder *decoder,
		  const struct record *record);
/* Moves the interval's losses into the frame, with their notes. */
void losses_report(struct losses *losses, struct frame *frame);
