/* Changes from a baseline in the text format. Private to report/. */
#pragma once

#include "base/buffer.h"
#include "model/compare.h"

/* A line for each figure of the whole, in place of its totals. */
void text_put_changes(struct buffer *out, const struct comparison *comparison);

/* What stands before each row of a table, and what its marks mean. */
#define CHANGE_CELLS_WIDTH 27U
void text_put_change_headings(struct buffer *out);
void text_put_change_cells(struct buffer *out, const struct comparison *comparison,
			   const struct row *row, const struct column *column);
void text_put_change_legend(struct buffer *out);
