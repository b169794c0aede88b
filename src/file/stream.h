/* The bytes of a file or a pipe, with a look ahead. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "model/source.h"

struct stream {
	char *name;	 /* the path, or "standard input" */
	int pipe_fd;	 /* what is still to come; -1 for a file, and once a pipe has ended */
	int file_fd;	 /* what can be read at any offset: the file, or a pipe's copy; or -1 */
	uint64_t origin; /* where offset 0 is in the file, since standard input may be under way */
	uint64_t size;	 /* the file's, or what the pipe has given so far */
	uint64_t modified_ns; /* a file's last write, since the Unix epoch; 0 for a pipe */
	int errnum;
	bool copy_failed;

	VEC(unsigned char) window;
	uint64_t window_offset;
	uint64_t offset; /* of the next byte */
};

/* The file that a path stands for, to be freed: perf record can make a directory around it. */
char *stream_path(const char *path);
/* The path "-" is standard input. If replayable, stream_keep is called at once. */
struct error *stream_open(const char *path, bool replayable, struct stream **out);
void stream_close(struct stream *stream);
DEFINE_CLEANUP(struct stream *, stream_close)

/* Lets a pipe seek, by copying it to a nameless file. Call it before anything is skipped. */
struct error *stream_keep(struct stream *stream);

/*
 * The bytes from the current offset on, without consuming them: at least as many as wanted,
 * unless the stream ends or fails first, and often more. They last until the next peek.
 */
const void *stream_peek(struct stream *stream, size_t wanted, size_t *available);
/* False if the stream ends first. */
bool stream_skip(struct stream *stream, uint64_t length);
/* Fails only for a pipe that was not kept, when the offset is no longer buffered. */
struct error *stream_seek(struct stream *stream, uint64_t offset);
/* Why a peek fell short; NULL if the stream simply ended. */
struct error *stream_error(const struct stream *stream);

/* Of a file or a kept pipe, which is read to its end for this. */
uint64_t stream_size(struct stream *stream);
/* Tells the configuration how much was read, and fails if that gives up. */
struct error *stream_report_progress(const struct stream *stream,
				     const struct source_config *config);
