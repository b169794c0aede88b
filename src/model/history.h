/* Past frames, within a budget of memory. */
#pragma once

#include "base/units.h"
#include "model/frame.h"

/* Less than this between two intervals is the jitter of their stamps. */
#define HISTORY_GAP_NS NS_PER_S

/* What gives way when the budget is spent. */
enum history_policy {
	HISTORY_FORGET,	 /* the oldest frames */
	HISTORY_COARSEN, /* detail: neighbours are added up, so that all of the time stays */
};

/* The highest figure of the "all" row in any one interval, or NAN; and that interval's middle. */
struct peak {
	double figure;
	uint64_t time_ns;
};

struct moment {
	struct frame *frame;
	size_t bytes;
	size_t intervals;   /* how many were added up into the frame */
	struct peak *peaks; /* of a sum, one for each of its columns; else NULL */
	bool has_gap;	    /* time is missing, or the clock stepped, within it or just before */
};

/* Set budget and policy in a zeroed one. The newest frame is kept whatever its size. */
struct history {
	VEC_FIELDS(struct moment); /* oldest first */
	size_t budget;
	enum history_policy policy;
	uint64_t step_ns; /* if not 0, the intervals of each such step of the clock are added up */
	size_t bytes;
	size_t stride; /* how many intervals a moment may now hold */
};

/* Takes a new reference. The frame before it loses its idle tasks, unless it is in use. */
void history_add(struct history *history, struct frame *frame);
/* Releases every frame; the history can be used again. */
void history_clear(struct history *history);
/* NULL if it is empty. */
struct frame *history_newest(const struct history *history);
/*
 * A new frame that adds up the latest span_ns until the frame at an index, as far as they have the
 * row, and the same figures for it. It holds that row, "all", and any that were throttled.
 */
struct frame *history_recent(const struct history *history, size_t last, const struct identity *id,
			     uint64_t span_ns);
/* From the earliest start to the latest end; not set if it is empty. */
struct time_range history_span(const struct history *history);
/* The index of the moment that began last, at or before a time; 0 if none did. */
ptrdiff_t history_find_time(const struct history *history, uint64_t time_ns);
struct peak moment_peak(const struct moment *moment, const char *key);
/* The frame's index, or -1. */
ptrdiff_t history_find(const struct history *history, const struct frame *frame);
