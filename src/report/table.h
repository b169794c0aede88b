/* Aligned tables for the text format. Private to report/. */
#pragma once

#include "report/writer.h"

/* Drops trailing spaces, and ends the line. */
void table_end_line(struct buffer *out);

/* Appends a table, with its heading, for each scope asked for that has rows. */
void table_write_scopes(struct report *report, const struct frame *frame, enum scope first);
