/* The content of a block: a machine, its events, and frames. It refers to nothing outside itself.
 */
#pragma once

#include "base/buffer.h"
#include "model/frame.h"

#define BLOCK_FRAMES_MAX 64

struct frame_list {
	VEC_FIELDS(struct frame *); /* a reference to each */
};

void frame_list_deinit(struct frame_list *frames);

/* Appends at least one frame. All have the machine and the events of the first. */
void codec_write(const struct frame_list *frames, struct buffer *out);
/*
 * Fills an empty list, or returns false if the content is damaged. Rows are stored scope by scope,
 * and reading stops once it has the wanted ones.
 */
bool codec_read(const struct buffer *content, scope_set wanted, struct frame_list *out);
