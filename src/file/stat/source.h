/* Saved perf stat output as a source of frames. */
#pragma once

#include "file/stream.h"
#include "model/source.h"

/* Takes over the stream, which is at its start, even on failure. */
struct error *stat_source_create(struct stream *stream, const struct source_config *config,
				 struct source **out);
