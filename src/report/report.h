/* The batch formats. A report is given frames, and writes each out whole. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "base/calendar.h"
#include "model/layout.h"
#include "model/listing.h"
#include "model/pairing.h"
#include "model/stacks.h"
#include "model/task_tree.h"

enum report_format {
	REPORT_TEXT,
	REPORT_CSV,
	REPORT_JSON,
	REPORT_PERF_CSV,
	REPORT_FOLDED,
	REPORT_NOTES_ONLY,
};

struct report_config {
	enum report_format format;
	FILE *out;
	FILE *notes; /* where the formats other than JSON put them */
	scope_set scopes;
	struct selection selection;
	enum tree_direction tree_direction;
	scope_set task_trees;	     /* whose rows go under their parents */
	bool hides_cmdlines;	     /* they were read only for the filter */
	bool advises;		     /* totals in text end with the line of advice */
	struct function_id function; /* whose callers, callees and lines these are; borrowed */
	const char *columns;	     /* comma-separated keys; NULL for the defaults */
	const char *separator;	     /* for the CSV formats */
	const char *subject;	     /* what totals are of, such as the command; may be NULL */
	bool intervals;		     /* intervals will be written, not only totals */
	bool clock_times; /* the text format gives the time of day, not seconds from the start */
	bool dates;	  /* and which day it is, for a file that knows */
	const struct comparison
		*comparison; /* whose later side is the total being written; or NULL */
	size_t width;	     /* of the text format's lines */
	size_t height;	     /* its heading is repeated within this many; 0 for never */
	bool fits_screen;    /* text goes to a terminal, so tables and names are cut to its size */
};

struct report {
	struct report_config config;
	struct buffer out;		   /* the frame being written */
	struct event_list *events;	   /* of the frame before; NULL at first */
	struct note_list notes;		   /* likewise */
	struct note_list said;		   /* of any frame so far */
	struct row_list rows[SCOPE_COUNT]; /* of the frame being written: those asked for, sorted */
	struct frame *derived; /* its call tree or folded stacks, which hold those rows; or NULL */
	struct frame *copies[SCOPE_COUNT];	  /* likewise, for rows of tasks */
	struct branch_list branches[SCOPE_COUNT]; /* one for each row in a tree of tasks */
	struct comparison paired; /* the config's, with its rows paired, while a total is written */
	struct string_list keys;  /* CSV: the columns that the heading promised */
	char date[DATE_LENGTH + 1]; /* of the last interval, if it was shown */
	struct buffer heading;	    /* text: the last one written */
	size_t lines_since_heading;
	scope_set top_only; /* where rows lacks some of the frame's */
	scope_set filtered;
	bool wrote_any;
};

struct report *report_create(const struct report_config *config);
void report_destroy(struct report *report);
/* Returns 0 or a negative errno from writing. */
int report_frame(struct report *report, const struct frame *frame);

/* Whether no option picks or orders rows. An annotation then follows the source. */
static inline bool report_has_default_rows(const struct report_config *config)
{
	const struct selection *selection = &config->selection;

	return !selection->sort && !selection->reverse && !selection->top && !selection->filter;
}

/* NULL unless the frame being written is compared with a baseline. */
static inline const struct comparison *report_comparison(const struct report *report)
{
	return report->paired.now.total ? &report->paired : NULL;
}

/* Each appends a frame to report->out. */
void text_write_interval(struct report *report, const struct frame *frame);
void text_write_total(struct report *report, const struct frame *frame);
void csv_write(struct report *report, const struct frame *frame);
void json_write(struct report *report, const struct frame *frame);
void perf_csv_write(struct report *report, const struct frame *frame);

/* Writes a listing of samples or records as text, CSV or JSON Lines. */
struct listing_writer {
	struct listing listing;
	const struct report_config *config;
	const char *type; /* of each line of JSON */
	struct buffer line;
	bool has_heading;
};

void listing_writer_init(struct listing_writer *writer, const struct report_config *config,
			 const char *type);
void listing_writer_deinit(struct listing_writer *writer);
