/* Repeated runs: their mean and spread, and whether a change from a baseline is just noise. */
#pragma once

#include "model/frame.h"

struct run_list {
	VEC_FIELDS(struct frame *);
};

void run_list_deinit(struct run_list *runs);
/* A total that holds the means of one or more totals of the same events. */
struct frame *runs_mean(const struct run_list *runs);

enum verdict {
	VERDICT_UNKNOWN, /* neither side was repeated */
	VERDICT_NOISE,
	VERDICT_REAL, /* by Welch's t-test at 95% */
};

struct change {
	struct cell before;
	struct cell percent;
	enum verdict verdict;
};

/* The change in a column, or with NULL in the elapsed time, from the baseline's same row. */
struct change runs_compare(const struct frame *baseline, const struct frame *frame,
			   const struct row *row, const struct column *column);
