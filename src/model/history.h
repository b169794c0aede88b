/* Past frames, within a budget of memory. */
#pragma once

#include "model/frame.h"

/* What gives way when the budget is spent. */
enum history_policy {
	HISTORY_FORGET,	 /* the oldest frames */
	HISTORY_COARSEN, /* detail: neighbours are added up, so that all of the time stays */
};

struct moment {
	struct frame *frame;
	size_t bytes;
	size_t intervals; /* how many were added up into the frame */
};

/* Set budget and policy in a zeroed one. The newest frame is kept whatever its size. */
struct history {
	VEC_FIELDS(struct moment); /* oldest first */
	size_t budget;
	enum history_policy policy;
	size_t bytes;
	size_t stride; /* how many intervals a moment may now hold */
};

/* Takes a new reference. The frame before it loses its idle tasks, unless it is in use. */
void history_add(struct history *history, struct frame *frame);
/* Releases every frame; the history can be used again. */
void history_clear(struct history *history);
/* NULL if it is empty. */
struct frame *history_newest(const struct history *history);
/* The frame's index, or -1. */
ptrdiff_t history_find(const struct history *history, const struct frame *frame);
