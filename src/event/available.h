/* What a machine offers to count, as a catalog for --list and the event picker. */
#pragma once

#include "event/host.h"
#include "model/catalog.h"

/* Appends the sets, in the order that a key steps through them. Costs a few opens each. */
void list_available_sets(struct host *host, struct catalog *catalog);

enum list_depth {
	LIST_COMMON, /* generic events and those that the PMUs name: about a hundred */
	LIST_ALL,    /* tracepoints and vendor names too: thousands */
};

/* Whether the pattern is its kind, part of its name, or a glob for that. NULL matches all. */
bool catalog_entry_matches(const struct catalog_entry *entry, const char *pattern);
/* Appends the events that match, and fills in catalog->counters. */
void list_available_events(struct host *host, enum list_depth depth, const char *pattern,
			   struct catalog *catalog);
/* Appends the metrics and metric groups of the vendor tables that match. */
void list_available_metrics(struct host *host, const char *pattern, struct catalog *catalog);
