/* The change of a figure from a baseline. Every format and view, and --fail-if, use this one. */
#pragma once

#include "model/measurement.h"
#include "model/noise.h"

struct comparison {
	struct measurement before, now;
	bool per_second; /* they are stretches of time, and not the same work done twice */
	bool is_paired;	 /* by model/pairing.h: a row that a side lacks cost nothing there */
};

void comparison_deinit(struct comparison *comparison);
/* Why no figure of the whole can be compared, translated; or NULL. */
const char *comparison_why_unlike(const struct comparison *comparison);

/* Of two intervals or sums, without their parts. It borrows them. */
static inline struct comparison comparison_of_frames(const struct frame *before,
						     const struct frame *now)
{
	return (struct comparison){ .before.total = (struct frame *)before,
				    .now.total = (struct frame *)now,
				    .per_second = true };
}

/* Times that any frame can be compared by, whatever columns its events have. */
enum { TIME_CPU, TIME_USER, TIME_KERNEL, TIME_ELAPSED, TIME_COLUMN_COUNT };

extern const struct column time_columns[TIME_COLUMN_COUNT];

/* By its exact key; or NULL. */
const struct column *time_column_find(const char *key);
/* An event's count on all types of core. That of a call includes its callees'. */
struct column column_of_event_cost(const struct frame *frame, int event);
/* What rows cost: CPU time where both sides have it, or else the first event. */
struct column comparison_cost(const struct comparison *comparison);
/* A share changes when other rows do, so this gives the cost behind it; or else the column. */
struct column column_for_comparing(const struct frame *frame, const struct column *column);
/* Whether it grows with the length of a frame. */
bool column_is_amount(const struct column *column);

enum trend { TREND_NONE, TREND_NEUTRAL, TREND_BETTER, TREND_WORSE };

struct compared_figure {
	struct cell cell; /* as it is compared */
	double whole;	  /* the same, but never per second */
	double stddev;	  /* of the cell, over runs or parts; NAN if unknown */
};

struct change {
	struct compared_figure before, now;
	bool is_per_second;
	struct cell difference; /* missing if the two cannot be compared */
	struct cell percent;	/* also missing for a change from 0 */
	enum trend trend;
	enum significance significance;
};

/* The row and the column are of the later side's total. */
struct change compare_row(const struct comparison *comparison, const struct row *row,
			  const struct column *column);

static inline bool change_is_from_zero(struct change change)
{
	return state_has_number(change.difference.state) && !state_has_number(change.percent.state);
}

/* Both are to be freed: "+20.1%" or "new"; and that with its significance in words. */
char *change_format(struct change change, int decimals);
char *change_describe(struct change change);
/* "within the noise" */
const char *significance_name(enum significance significance);

/* What a flame graph's colours stand for. "Perhaps" is for an unknown significance. */
enum change_shade {
	SHADE_LESS,
	SHADE_PERHAPS_LESS,
	SHADE_SAME,
	SHADE_PERHAPS_MORE,
	SHADE_MORE,
	CHANGE_SHADE_COUNT
};

enum change_shade change_shade(struct change change);
const char *change_shade_name(enum change_shade shade);
