/* Putting the events of many metrics into few groups, with those of each metric in one. */
#pragma once

#include "event/evsel.h"

/* The events, in -e syntax, that one formula would have counted over the same time. */
struct event_wishes {
	VEC_FIELDS(struct string_list);
};

void event_wishes_deinit(struct event_wishes *wishes);
/* Appends the events as auxiliary ones. An event that several groups need is in each of them. */
struct error *packing_add(struct host *host, const struct event_wishes *wishes,
			  struct evlist *evlist);
