/* What a machine offers to count, as a catalog for --list and the event picker. */
#pragma once

#include "event/host.h"
#include "model/catalog.h"

/* Appends the sets, in the order that a key steps through them. Costs a few opens each. */
void offer_sets(struct host *host, struct catalog *catalog);

enum offer_depth {
	OFFER_COMMON, /* generic events and those that the PMUs name: about a hundred */
	OFFER_ALL,    /* tracepoints and libpfm4's vendor names too: thousands */
};

/* Whether the pattern is its kind, part of its name, or a glob for that. NULL matches all. */
bool offer_matches(const struct catalog_entry *entry, const char *pattern);
/* Appends the events that match, and fills in catalog->counters. */
void offer_events(struct host *host, enum offer_depth depth, const char *pattern,
		  struct catalog *catalog);
