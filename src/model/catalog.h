/* The events and event sets that a machine offers, for --list and the event picker. */
#pragma once

#include <stdbool.h>

#include "base/name.h"
#include "base/vec.h"

struct catalog_entry {
	name_t name;
	name_t kind;	    /* "hardware", "cache", "software", "tracepoint", a PMU's name, "set" */
	name_t description; /* may be NULL */
	name_t events;	    /* a set's, in -e syntax */
	name_t obstacle;    /* why it does not count here, in a few words; NULL if it does */
	bool needs_counter; /* competes for the PMU's counters */
};

struct catalog {
	VEC_FIELDS(struct catalog_entry);
	unsigned int counters; /* how many events the core PMU counts at once; 0 if unknown */
};

/* The entry's strings are copied. */
void catalog_add(struct catalog *catalog, const struct catalog_entry *entry);
void catalog_deinit(struct catalog *catalog);
