/* A stream as lines of text, however they end, and without byte order marks. */
#pragma once

#include "base/buffer.h"
#include "file/stream.h"
#include "model/source.h"

#define LINE_BYTES_MAX (1 << 20)

struct lines {
	struct stream *stream;
	const struct source_config *config; /* is told of progress */
	struct buffer text;
	unsigned long number;
	bool unfinished; /* the stream ended within the line */
};

/* *out is NULL at the end. The line may be changed, and lasts until the next call. */
struct error *lines_next(struct lines *lines, char **out);
struct error *lines_rewind(struct lines *lines);
/* Puts the number of the last line in front. NULL passes through. */
struct error *lines_blame(const struct lines *lines, struct error *error);
/* Closes the stream. */
void lines_deinit(struct lines *lines);
