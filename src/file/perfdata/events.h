/* From a recording's attributes to the events of its frames. */
#pragma once

#include "file/perfdata/hybrid.h"
#include "file/perfdata/metadata.h"

/*
 * The events that a list in -e syntax names, or all of them for NULL. Each attribute is given its
 * index in the list, and the name that it has there.
 */
struct error *recorded_events_list(struct metadata *metadata, const char *wanted,
				   struct hybrid_sums *sums, struct event_list **out);
/* Whether perf opened it only to get records other than samples. */
bool recorded_event_is_dummy(const struct perf_event_attr *attr);
