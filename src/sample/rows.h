/* From an interval's sums to a frame's rows. This is where code gets its names. */
#pragma once

#include "model/source.h"
#include "sample/sums.h"

/* Code whose symbols were not loaded yet is named "[loading]". */
void rows_from_sums(struct frame *frame, const struct sums *sums, const struct demand *demand);
