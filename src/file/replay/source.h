/* pmtop's own JSON Lines as a source of the frames that they were written from. */
#pragma once

#include "file/stream.h"
#include "model/source.h"

/* Whether the bytes hold the start of a header line. */
bool replay_recognize(const void *bytes, size_t length);
/* Takes over the stream, which is at its start, even on failure. */
struct error *replay_source_create(struct stream *stream, const struct source_config *config,
				   struct source **out);
