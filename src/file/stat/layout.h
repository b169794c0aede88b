/*
 * The fields that all lines of a report have, and the reading of one line by them:
 *
 *	[time] [aggr_id [cpus]] count ...
 *
 * layout.c reads up to the count, and text.c and csv.c from there on.
 */
#pragma once

#include "file/stat/line.h"

/* perf's lines are shorter, apart from a title. */
#define STAT_LINE_MAX 4096
/* Past this, a time does not fit in 64 bits of nanoseconds. */
#define STAT_SECONDS_MAX 1e9
#define STAT_JSON_KEY "\"counter-value\""
#define SEPARATOR_MAX 4
#define FIELDS_MAX 64

enum stat_format { STAT_UNDECIDED, STAT_TEXT, STAT_CSV, STAT_JSON };

/* Both are tried in this order, since a line that fits one may fit a later one too. */
enum aggr_fields {
	AGGR_THREAD,
	AGGR_CPUS, /* a core, socket or node, and the number of its CPUs */
	AGGR_CPU,
	AGGR_NONE,
};

enum csv_fields {
	CSV_USUAL,
	CSV_CGROUP,
	CSV_NO_TIMES, /* perf 3.x ended with the event or its error */
	CSV_NO_UNIT,  /* and at first it had no unit either */
};

struct stat_layout {
	enum stat_format format;
	bool is_framed;	 /* a title says that the lines are perf's */
	bool is_excerpt; /* nothing in the file does */
	bool is_timed;
	enum aggr_fields aggr;
	enum csv_fields csv;
	char separator[SEPARATOR_MAX + 1]; /* empty in text, where blanks separate */
	bool splits_decimals; /* commas both separate and mark decimals: "100,00" is two fields */
};

enum line_kind {
	LINE_UNKNOWN,
	LINE_METRIC,	   /* a further metric of the line before */
	LINE_METRIC_GROUP, /* a heading for metrics that belong to no count */
	LINE_COUNT,
};

/*
 * Decides an undecided layout if the line is a count. Lines that any program might have printed,
 * such as "1000 cycles", are counts only after a title or in an excerpt.
 */
enum line_kind stat_layout_detect(struct stat_layout *layout, const char *line, bool is_excerpt,
				  struct stat_line *out);
/* Among intervals, a line may also lack its time, as those of --summary do. */
enum line_kind stat_layout_parse(const struct stat_layout *layout, const char *line,
				 struct stat_line *out);

/* These three are for a line that did not parse. Filler is blank, a comment or perf's footer. */
bool stat_line_is_filler(const char *line);
bool stat_line_names_event(const char *line);
/* Whether it was meant as perf's, and is damaged or from another tool. */
bool stat_line_resembles_perf(const struct stat_layout *layout, const char *line);

/* What the default format says around a report's counts. */

struct stat_title {
	bool is_given;
	enum stat_target target;
	unsigned int runs; /* 0 without -r */
};

struct stat_elapsed {
	double seconds;
	double error_pct; /* negative without -r */
};

bool stat_parse_title(const char *line, struct stat_title *out);
bool stat_parse_elapsed(const char *line, struct stat_elapsed *out);

/* For the formats. A field past the last is empty. */

struct fields {
	const struct stat_layout *layout;
	const char *line;
	char copy[STAT_LINE_MAX + 1];
	const char *items[FIELDS_MAX];
	size_t count;
	size_t at;
};

const char *fields_peek(const struct fields *fields, size_t ahead);
const char *fields_take(struct fields *fields);
/* The line from the next field on. */
const char *fields_rest(const struct fields *fields);
/* The fields taken since the first, with what stood between them. */
name_t fields_join(const struct fields *fields, size_t first);

bool is_unit_name(const char *word);
bool is_event_name(const char *word);

enum line_kind stat_parse_text(struct fields *fields, struct stat_line *out);
enum line_kind stat_parse_csv(struct fields *fields, struct stat_line *out);
/* Reads the whole line, whose keys say which fields it has. */
enum line_kind stat_parse_json(const char *line, struct stat_line *out);
