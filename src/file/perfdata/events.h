/* From a recording's attributes to the events of its frames. */
#pragma once

#include "file/perfdata/metadata.h"

/*
 * The events that a list in -e syntax names, or all of them for NULL. Each attribute is given its
 * index in the list. The samples of a hybrid CPU's core types make one event.
 */
struct error *recorded_events_list(struct metadata *metadata, const char *wanted,
				   struct event_list **out);
/* Whether perf opened it only to get records other than samples. */
bool recorded_event_is_dummy(const struct perf_event_attr *attr);
/* The PMU that a hybrid CPU's generic event is bound to; else 0. */
uint32_t recorded_core_type(const struct perf_event_attr *attr);
/* Whether they are the same event on two core types. */
bool recorded_events_are_twins(const struct perf_event_attr *a, const struct perf_event_attr *b);
