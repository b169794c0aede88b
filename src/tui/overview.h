/* Reads a window of a recording's "all" row, which is what its timeline shows. */
#pragma once

#include "tui/feeds.h"

/* The nearest step of a round length that is at least so long; and the next below one. */
uint64_t step_at_least(uint64_t ns);
uint64_t step_below(uint64_t ns);

/* The first interval of a range. It is an error if there is none. */
struct error *overview_find_first(struct feeds *feeds, struct time_range range,
				  struct time_range *out);
/* A time within a step of the last interval before another. False if there is none. */
bool overview_find_before(struct feeds *feeds, uint64_t limit_ns, uint64_t *out_ns);
/*
 * Reads so many steps around a time, with what has been recorded since the last call. The steps are
 * made longer if the window would be empty. After an error, nothing has changed.
 */
struct error *overview_read(struct feeds *feeds, uint64_t centre_ns, uint64_t step_ns, int steps);
