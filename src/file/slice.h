/* A part of what a reader gives: the intervals of a range, for a target, added up to a delay. */
#pragma once

#include "model/source.h"

/* Takes over the reader. With is_recorder, its frames are the recorder's, and hold every row. */
struct source *slice_create(struct source *reader, const struct source_config *config,
			    const struct demand *demand, bool is_recorder);
