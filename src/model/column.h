/*
 * Columns: who a row is, the metrics, and each event's rate and count. Screens, batch formats
 * and help all read these, so a new metric is one row of column_table.
 */
#pragma once

#include "model/row.h"

struct formula;
struct frame;
struct metric_definition;

enum column_kind {
	COLUMN_IDENTITY,
	COLUMN_METRIC,
	COLUMN_RATE,  /* an event per second of wall time; its key is "cycles/s" */
	COLUMN_COUNT, /* an event's count; its key is the event's name */
};

enum column_format {
	FORMAT_TEXT,
	FORMAT_FLAG,	 /* number is 0 or 1 */
	FORMAT_INTEGER,	 /* 4711 */
	FORMAT_PERCENT,	 /* 97.0 */
	FORMAT_COVERAGE, /* 100, or rounded down: 99 */
	FORMAT_RATIO,	 /* 1.95 */
	FORMAT_REAL,	 /* of any size: 0.00412, 1.95, 6.15G */
	FORMAT_SI,	 /* 6.15G */
	FORMAT_DURATION, /* nanoseconds, as 998ms */
};

/* Which way a metric is bad news. */
enum column_sense { SENSE_NEUTRAL, SENSE_HIGH_IS_BAD, SENSE_LOW_IS_BAD };

/* A figure or a name. It is shown only if state_has_number(state), text included. */
struct cell {
	enum value_state state;
	double number;
	const char *text; /* untrusted; lives as long as the row */
};

static inline struct cell cell_exact(double number)
{
	return (struct cell){ .state = VALUE_EXACT, .number = number };
}

static inline struct cell cell_of_value(const struct value *value)
{
	return (struct cell){ .state = value->state, .number = value->count };
}

/* The same as the input of a ratio, for which a few samples are not enough. */
struct cell cell_of_input(const struct row *row, const struct value *value);
/* Every division is this one: missing if an input is, or if the divisor is 0. */
struct cell cell_divide(struct cell numerator, struct cell divisor);

struct column;
typedef struct cell column_fn(const struct column *, const struct frame *, const struct row *);

struct column {
	const char *key;
	const char *heading; /* never translated */
	const char *help;    /* a sentence, marked with N_() */
	enum column_kind kind;
	enum column_format format;
	enum column_sense sense;
	unsigned char width;	/* in cells, wide enough for the heading and any number */
	unsigned char priority; /* narrow displays drop the lowest first; 0 is never a default */
	bool is_ratio;		/* means little for a row that barely ran */
	bool stretches;		/* text that goes last and takes what width is left */
	bool is_stored;		/* it is a quantity as that is, under the same key */
	scope_set scopes;
	quantity_set needs;    /* if not empty, it exists only where one of these is collected */
	unsigned int quantity; /* for the functions that read one */
	column_fn *compute;
	/* In the table, the roles that it needs; in an event list, indexes. NO_ID where unused. */
	int event; /* the numerator: the event to sample to learn where the figure comes from */
	int divisor;
	double factor;
	struct formula *formula, *threshold;	/* each is one allocation, which the column owns */
	const struct metric_definition *metric; /* the list's, if the column was made from one */
};

/* Batch output grows wider rather than drop a column of this priority or more. */
#define PRIORITY_ESSENTIAL 80
/* Without a column of this priority or more, a table's rows could not be told apart. */
#define PRIORITY_NAMES_ROW 240

struct cell column_cell(const struct column *column, const struct frame *frame,
			const struct row *row);

#define CELL_TEXT_MAX 32

/* A number as tables show it, within the column's width; "-" if it is missing. */
void cell_format(const struct column *column, struct cell cell, char out[CELL_TEXT_MAX]);
void format_si(double number, char out[CELL_TEXT_MAX]);
/* What follows a number: '~' if scaled, '+' if partial, else ' '. */
char state_mark(enum value_state state);

/*
 * A mark stands in the gap after its column. So that columns never touch, a figure that follows a
 * mark gives up its first cell, and if need be a decimal. Anything else has a wider gap.
 */
static inline struct column column_after_mark(const struct column *column)
{
	struct column narrower = *column;

	narrower.width--;
	return narrower;
}

/* Whether it is a figure of the whole that is made from events, as a ratio is. */
static inline bool column_is_event_metric(const struct column *column)
{
	return column->kind == COLUMN_METRIC && column->event != NO_ID &&
	       column->scopes & SCOPE_BIT(SCOPE_ALL) && column->format != FORMAT_SI;
}

static inline bool column_has_marks(const struct column *column)
{
	return column->kind != COLUMN_IDENTITY && column->format != FORMAT_COVERAGE;
}

/* The cells between a column and the next, which is NULL after the last. */
static inline unsigned int column_gap(const struct column *column, const struct column *next)
{
	return 1U + (column_has_marks(column) && next && next->kind == COLUMN_IDENTITY);
}
