/*
 * On a hybrid CPU, perf records an event once for each core type. A ratio of one type's events
 * would pass for the machine's, so their sums come first in the list.
 */
#pragma once

#include "model/frame.h"

/* For each event of a list, the index of the sum that it is part of, or NO_ID. */
struct hybrid_sums {
	VEC_FIELDS(int);
};

/*
 * Makes a list, still to be finished, of the sums and then the recorded events. There are no sums
 * unless at least min_sums are possible.
 */
struct event_list *hybrid_list(const struct event_list *recorded, size_t min_sums,
			       struct hybrid_sums *out);
/* Fills in the sums of every row. Where a task is counted, the core types took turns. */
void hybrid_add_up(const struct hybrid_sums *sums, struct frame *frame, bool of_tasks);
