/* From event names or a set to the attributes and groups to open. */
#pragma once

#include "event/evsel.h"

/* From a list in -e syntax; if that is NULL, from a set; if both are, the best that counts here. */
struct error *evlist_create(struct host *host, const char *events, const char *set,
			    struct evlist **out);

/* The strings are as in struct demand. */
struct event_request {
	const char *events, *set, *metrics, *category;
	bool on_whole_cores; /* no row will be of a task, or of one thread of a core */
};

struct error *evlist_create_for(struct host *host, const struct event_request *request,
				struct evlist **out);
/* Adds an auxiliary task-clock, in a group of its own, unless the list has a clock. */
void evlist_add_clock(struct host *host, struct evlist *evlist);
/* A set's events in -e syntax. Fails for one whose figures can only be counted. */
struct error *evlist_of_sampled_set(struct host *host, const char *name, const char **out);
