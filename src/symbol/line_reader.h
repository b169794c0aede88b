/* Reading a text file a piece at a time, and again later for what was appended. */
#pragma once

#include "base/buffer.h"
#include "sys/regular.h"

struct line_reader {
	struct regular_file file;
	uint64_t position;     /* in the file, of the first byte that is pending */
	struct buffer pending; /* a line that has no end yet */
	bool skipping;	       /* the line was too long, and the rest of it is dropped */
};

typedef void line_fn(char *line, uint64_t position, void *context);

/* Calls back for the lines that one more read completes. True at the end of the file. */
bool line_reader_step(struct line_reader *reader, line_fn *each, void *context);
void line_reader_close(struct line_reader *reader);
