/* One line of perf stat: one event's count, in one place, over one interval or run. */
#pragma once

#include "base/error.h"
#include "base/name.h"
#include "file/stat/number.h"
#include "model/row.h"

/* Figures that the line lacks are negative. */
struct reading {
	double time;	   /* seconds to the interval's end */
	bool summary;	   /* it repeats the sum of the intervals */
	name_t place;	   /* "CPU3", "S0-D0-C1", "N0", "comm-4711"; NULL for the whole target */
	unsigned int cpus; /* that the place has; 0 if it does not say */
	name_t cgroup;
	name_t event;
	name_t unit;
	enum value_state state; /* exact if there is a count */
	struct number count;
	double run_ns;
	double running_pct;
	double error_pct;    /* the standard error of a mean of runs */
	unsigned int repeat; /* how many like it came before it in its report */
};

/* How well a line fits a format. */
enum fit {
	FIT_NONE,
	FIT_LOOSE, /* "1000 cycles", which any program might have printed */
	FIT_DAMAGED,
	FIT_SURE,
};

#define READING_EMPTY \
	((struct reading){ .time = -1, .run_ns = -1, .running_pct = -1, .error_pct = -1 })

void reading_deinit(struct reading *reading);

/* Takes a count, "<not counted>" or "<not supported>", and moves past it. */
bool reading_scan_count(struct reading *reading, const char **text);
bool reading_parse_count(struct reading *reading, const char *text);
/* Puts a clock's count in nanoseconds, and refuses a count that could be read two ways. */
struct error *reading_settle_unit(struct reading *reading);

/* The row that a place stands for. The caller owns its names. False if it is no place. */
bool place_parse(const char *place, struct identity *out);
/* The scope of that row; SCOPE_ALL if there is none. */
enum scope place_scope(const char *place);
/* Whether perf prints the number of CPUs after such a place. */
bool scope_counts_cpus(enum scope scope);

/* Whether a word is a name that only perf would use: "cycles:u", "msr/tsc/", "r412e". */
bool is_known_event(const char *word);
