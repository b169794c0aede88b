/* Whether two figures differ by more than chance would explain. docs/recording.md has the rules. */
#pragma once

#include <stdbool.h>

enum significance {
	SIGNIFICANCE_UNKNOWN, /* nothing says how much the figure varies */
	SIGNIFICANCE_NOISE,
	SIGNIFICANCE_REAL,
};

/* What is known of a figure on one side. */
struct estimate {
	double mean;
	double stddev, count; /* over runs or parts; unknown with a count under 2 */
	double step;	      /* by how much one sample moves the mean; 0 if it was counted */
	double whole;	      /* if sampled, the same figure for all rows together */
	bool is_time; /* it follows the machine's speed, as a count of instructions does not */
};

/*
 * The rows of a table share one chance of a false alarm: share is this row's part of it, from 0
 * to 1.
 */
enum significance noise_judge(struct estimate before, struct estimate now, double share);
