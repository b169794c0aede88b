/* One line of perf stat: one event's count, for one row, over one interval or run. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "base/name.h"
#include "model/row.h"

/* perf gives a time this many decimals, and no other figure. */
#define TIME_DECIMALS 9

/* Numbers as perf stat prints them in any locale, and as a spreadsheet saves them again. */

struct number {
	double value;
	size_t decimals;
	bool doubtful; /* "1.234", taken as 1234: perf gives no count three decimals */
};

/* Reads a count, whose digits may be grouped, and moves past it. */
bool number_scan(const char **text, struct number *out);
/* Reads a time or a percentage, in which a point or comma is always the decimal mark. */
bool decimal_scan(const char **text, struct number *out);

/* As above, for a number that must be all of the text. */
bool number_parse(const char *text, struct number *out);
bool decimal_parse(const char *text, struct number *out);

enum stat_target { STAT_TARGET_UNKNOWN, STAT_TARGET_TASKS, STAT_TARGET_CPUS };

/* Figures that the line lacks are negative. */
struct stat_line {
	double time;	   /* seconds to the interval's end */
	bool summary;	   /* "summary" stands in place of the time */
	name_t aggr_id;	   /* "CPU3", "S0-D0-C1", "N0", "comm-4711"; NULL for the whole target */
	unsigned int cpus; /* that it aggregates; 0 if it does not say */
	name_t cgroup;
	name_t event;
	name_t unit;
	enum value_state state; /* exact if there is a count */
	struct number count;
	double run_ns;
	double running_pct;
	double error_pct;     /* the standard error of a mean of runs */
	double cpus_utilized; /* the metric of a clock; 0 if the line lacks it */
	unsigned int repeat;  /* how many like it came before it in its report */
};

#define STAT_LINE_EMPTY \
	((struct stat_line){ .time = -1, .run_ns = -1, .running_pct = -1, .error_pct = -1 })

void stat_line_deinit(struct stat_line *line);

/* Takes a count, "<not counted>" or "<not supported>", and moves past it. */
bool stat_line_scan_count(struct stat_line *line, const char **text);
bool stat_line_parse_count(struct stat_line *line, const char *text);
/* Puts a clock's count in nanoseconds, and refuses a count that could be read two ways. */
struct error *stat_line_settle_unit(struct stat_line *line);

/* The row that an aggregation id stands for. The caller owns its names. False if it is no such id.
 */
bool aggr_id_parse(const char *aggr_id, struct identity *out);
/* The scope of that row; SCOPE_ALL if there is none. */
enum scope aggr_id_scope(const char *aggr_id);

/* Whether a word is a name that only perf would use: "cycles:u", "msr/tsc/", "r412e". */
bool is_known_event(const char *word);
bool is_clock_event(const char *event);
