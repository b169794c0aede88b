/*
 * Holds the samples of the lossy rings to a rate, by pausing them whenever they are ahead of it.
 * So below that rate every one is taken, whatever came before.
 */
#pragma once

#include "sample/sampled_events.h"

/* A zeroed one is for events that were just started. */
struct budget {
	uint64_t spent_until_ns; /* when the samples so far would have been due */
	bool is_paused, is_disabled;
};

/* Call after each drain, with the samples that it gave and the threads that have the events. */
void budget_spend(struct budget *budget, const struct sampled_events *sampled, size_t samples,
		  size_t threads);
/* Ends a pause, which the rings would keep for other events. */
void budget_reset(struct budget *budget, const struct rings *rings);
