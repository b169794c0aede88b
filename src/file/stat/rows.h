/* From the lines of one interval or report to a frame's rows. */
#pragma once

#include "file/stat/inventory.h"

/* 0 if the file does not say. */
uint64_t stat_block_length_ns(const struct block *block);

/* The frame is new, and has the inventory's events. Sets its length too. */
void stat_fill_frame(struct frame *frame, const struct inventory *inventory,
		     const struct block *block);
