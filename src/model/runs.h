/* Repeated runs: their mean and spread. */
#pragma once

#include "model/frame.h"

/* Welford's running mean and sum of squared differences. */
struct moments {
	double count, mean, squares, min, max;
};

void moments_add(struct moments *moments, double number);
struct spread moments_spread(const struct moments *moments);

struct run_list {
	VEC_FIELDS(struct frame *);
};

void run_list_deinit(struct run_list *runs);
/* A total that holds the means of one or more totals of the same events. */
struct frame *runs_mean(const struct run_list *runs);
