/* From a tally to a frame's rows. This is where code gets its names. */
#pragma once

#include "model/source.h"
#include "sample/tally.h"

/* Code whose symbols the tally has not loaded yet is named "[loading]". */
void rows_from_tally(struct frame *frame, const struct tally *tally, const struct demand *demand);
