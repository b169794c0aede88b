/* Reading a recorder's directory, or one of its segments, also while it is being written. */
#pragma once

#include "model/source.h"

/* Whether the path is a directory with segments or the recorder's lock, or is itself a segment. */
bool recorder_recognize(const char *path);
/* From the start of the earliest interval to the end of the latest, by a few headers alone. */
struct error *recorder_read_span(const char *path, struct time_range *out);
/*
 * As those of file/readers.h. It gives the intervals of the demand's collector as they were stored,
 * and reads no block outside the demand's range.
 */
struct error *recorder_source_create(const char *path, const struct source_config *config,
				     const struct demand *demand, struct source **out);
