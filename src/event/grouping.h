/* Deciding which events are counted over the same time. */
#pragma once

#include "event/evsel.h"

/* Gives a group to each event that has none, keeping a ratio's two events together. */
struct error *grouping_complete(struct host *host, struct evlist *evlist);
/* Whether it is one of Intel's top-down events that open only in a group led by "slots". */
bool event_needs_slots(const struct evsel *event);
bool event_is_slots(const struct evsel *event);
