/* A total together with its parts, whose spread says how far it would vary by chance. */
#pragma once

#include "model/runs.h"

/*
 * Neighbouring intervals are added up into at most this many parts. That bounds their memory, and
 * long parts depend less on each other than intervals do.
 */
#define MEASUREMENT_MAX_PARTS 16

/* A zeroed one is empty. */
struct measurement {
	struct frame *total;   /* NULL until it has come */
	struct run_list parts; /* the runs of a mean, or else sums of intervals; may be empty */
	size_t merges;	       /* a full part has two to the power of this many intervals */
	size_t room;	       /* for further intervals in the last part */
};

/* Takes a source's frames in order. Whatever follows a total starts the measurement afresh. */
void measurement_add(struct measurement *measurement, struct frame *frame);
void measurement_deinit(struct measurement *measurement);

static inline bool measurement_has_intervals(const struct measurement *measurement)
{
	return measurement->parts.count && measurement->parts.items[0]->kind != FRAME_RUN;
}
