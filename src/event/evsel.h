/* An event as the attributes to open, and a list of them. */
#pragma once

#include <linux/perf_event.h>

#include "base/note.h"
#include "event/host.h"
#include "model/events.h"

/* How to open an event on one PMU. */
struct encoding {
	const struct pmu *pmu;
	struct perf_event_attr attr;
};

struct evsel {
	/*
	 * Every event has a group, whose members need not be neighbours. On each PMU, the first
	 * that has an encoding there leads. Software and hardware events share a group only where
	 * the user's braces said so.
	 */
	struct event_info info;
	VEC(struct encoding) encodings; /* one for each core PMU or uncore unit that has it */
	double scale;			/* from a raw count to info.unit */
	bool snapshot;			/* a level, not a running total */
	bool mode_given; /* :u or :k was typed, so stepping down must not change it */
	bool pmu_given;	 /* its PMU was typed, so other core types are not meant */
	bool optional;	 /* a set's extra: dropped without a note if it cannot count */
	bool cpus_only;	 /* means nothing for a task, so it is opened only on CPUs */
	bool keep_group; /* its group is useless when split, as top-down's slots is */
};

struct evlist {
	name_t set;
	name_t cache_level;
	/* As in struct event_list. */
	bool lacks_pmu;
	quantity_set quantities;
	bool quantities_are_minor;
	bool needs_no_event; /* it is of use even if the kernel refuses them all */
	VEC(struct evsel) events;
	VEC(struct metric_definition) metrics;
	struct note_list notes; /* for every frame */
};

void evsel_deinit(struct evsel *event);
#define AUTO_EVENT __attribute__((cleanup(evsel_deinit)))
bool evsel_is_on(const struct evsel *event, const struct pmu *pmu);
size_t evsel_count_pmus(const struct evsel *event, enum pmu_kind kind);

void evlist_destroy(struct evlist *evlist);
DEFINE_CLEANUP(struct evlist *, evlist_destroy)
/* A number that no group of the list has yet. */
unsigned int evlist_new_group(const struct evlist *evlist);
/* The finished list for frames, index for index, once each info says what was really opened. */
struct event_list *evlist_describe(const struct evlist *evlist);
