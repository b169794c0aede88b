/* The time that a file covers, and what typed times mean within it. */
#pragma once

#include "model/source.h"

struct file_span {
	struct time_range range;
	bool has_clock; /* otherwise its times count from its start */
};

/* Reads all of a reader's frames. */
struct error *span_read(struct source *reader, struct file_span *out);
/*
 * Gives both ends, within the span. A time of day is the last that the file has, or for the end of
 * a range, the first after its start. Fails, naming the span, if nothing is left of it.
 */
struct error *span_resolve(const struct file_span *span, struct typed_moment from,
			   struct typed_moment to, struct time_range *out);
