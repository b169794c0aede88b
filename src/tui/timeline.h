/* The frames of one demand: their history and totals, which is on show, and the baseline. */
#pragma once

#include "model/history.h"

#define DECAY_HALF_LIFE_SECONDS 3.0

/* Scopes are not all counted from the start, so each set of them has its own total. */
struct scope_total {
	scope_set scopes;
	struct frame *frame;
};

struct timeline {
	struct history history;
	struct frame *frozen; /* on show in place of the newest; or NULL */
	struct frame *baseline;
	VEC(struct scope_total) totals;
	struct frame *total;	    /* the one that the newest frame went into */
	struct frame *frozen_total; /* a copy of it from when a live timeline froze */
};

void timeline_add_counts(struct timeline *timeline, struct frame *frame);
/* The history gets these scopes of the frame, plus the decayed samples before, as in perf top. */
void timeline_add_samples(struct timeline *timeline, const struct frame *frame, scope_set scopes);
/* A file's intervals, and its total if it has one. */
void timeline_add_recorded(struct timeline *timeline, struct frame *frame);
/* Releases every frame; the timeline can be used again. */
void timeline_clear(struct timeline *timeline);

/* The interval on show, or NULL. */
struct frame *timeline_shown(const struct timeline *timeline);
/* Its index in the history, or -1 if it has dropped out. */
ptrdiff_t timeline_position(const struct timeline *timeline);
/* Keeps the newest frame and the totals on show while more are added. */
void timeline_freeze(struct timeline *timeline);
void timeline_thaw(struct timeline *timeline);
/* Freezes on the frame nearest to an index. */
void timeline_seek(struct timeline *timeline, ptrdiff_t index);
/* A new frame that adds up the shown run's intervals within a range; NULL if there are none. */
struct frame *timeline_sum(const struct timeline *timeline, struct time_range range);
/* NULL if there is none. */
struct frame *timeline_total(const struct timeline *timeline);
