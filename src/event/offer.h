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

/*
 * Appends the events whose name or kind holds the pattern or matches it as a glob, ignoring
 * case; NULL matches all. Also fills in catalog->counters.
 */
void offer_events(struct host *host, enum offer_depth depth, const char *pattern,
		  struct catalog *catalog);
