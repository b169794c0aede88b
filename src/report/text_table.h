/* The tables of the text format. Private to report/. */
#pragma once

#include "report/report.h"

struct table_layout {
	struct report *report;
	const struct frame *frame;
	struct column_list columns;
	VEC(size_t) widths;	/* of those; a name's is that of the longest */
	struct column compared; /* whose change from the baseline is shown, if it has a key */
	struct table functions; /* of identities, to find those that share a name */
	bool timed;		/* lines begin with the time */
	bool is_listing;	/* instructions stand under their lines */
};

void table_layout_init(struct table_layout *layout, struct report *report,
		       const struct frame *frame, enum scope scope);
void table_layout_deinit(struct table_layout *layout);

void table_put_heading(struct buffer *out, const struct table_layout *layout);
/* The branches come before the row's name. */
void table_put_row(const struct table_layout *layout, const struct row *row, const char *branches);
/* A line with text only in the last column. */
void table_put_remark(const struct table_layout *layout, const char *format, ...) PRINTF_LIKE(2, 3);

/* Appends a table for each scope from the first on that was asked for and has rows. */
void text_write_tables(struct report *report, const struct frame *frame, enum scope first);

struct tree_cut {
	double under_pct; /* smaller calls were left out; or 0 */
	size_t others;	  /* and so many larger ones */
};

/* Appends the rows of the call tree within max_lines. */
struct tree_cut text_write_tree(const struct table_layout *layout, size_t max_lines);
