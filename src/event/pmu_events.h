/* One CPU's vendor events and metrics, from the JSON of Linux's tools/perf/pmu-events. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct pmu_event {
	char *name; /* in lower case */
	char *pmu;  /* NULL for the core's; else a name, a family such as uncore_cha, or a glob */
	char *terms;
	char *description; /* may be NULL */
	const char *file;
	bool deprecated;
};

struct pmu_metric {
	char *name;
	char *pmu; /* on a hybrid machine, the core PMU that it is for; else NULL */
	char *expression;
	double scale;			      /* from the expression's value to the unit */
	char *unit, *threshold, *description; /* each may be NULL */
	struct string_list groups;
	const char *file;
};

/* A file or an entry that was left out. */
struct pmu_fault {
	char *name; /* NULL if it is not known which names are missing */
	char *text;
};

/* Entries never move, but the lists grow when the uncore files are read. */
struct pmu_events {
	char *origin; /* the folder or file, or the perf that gave them */
	VEC(struct pmu_event *) events;
	VEC(struct pmu_metric *) metrics;
	VEC(struct pmu_fault) faults;
	struct string_list files, unread_files;
};

/* From a CPU's folder, or one file. The uncore files, most of a server's, are left unread. */
struct error *pmu_events_read(const char *path, struct pmu_events **out);
/* From the text of one file. */
struct error *pmu_events_parse(const char *origin, const char *text, struct pmu_events **out);
/* Reads the files that are left. Returns whether there were any. */
bool pmu_events_read_rest(struct pmu_events *table);
void pmu_events_destroy(struct pmu_events *table);
DEFINE_CLEANUP(struct pmu_events *, pmu_events_destroy)

/* Steps *position, from 0, through the events of that name, one for each PMU; then gives NULL. */
const struct pmu_event *pmu_events_next(struct pmu_events *table, const char *name,
					size_t *position);
/* Among those for that core PMU and those for any. The name's case counts. */
const struct pmu_metric *pmu_events_find_metric(const struct pmu_events *table, const char *name,
						const char *pmu);
/* What is wrong with the entry of that name, or with a file that may have held it; or NULL. */
struct error *pmu_events_fault(const struct pmu_events *table, const char *name);
