/* The frames that one line of enquiry has produced, and which of them is on show. */
#pragma once

#include "model/history.h"

/* Rows are counted only while they are shown, so each set of scopes has a time of its own. */
struct total {
	scope_set scopes;
	struct frame *frame;
};

struct track {
	struct history history;
	struct frame *held; /* on show while frozen; else NULL */
	struct frame *baseline;
	VEC(struct total) totals;
	struct frame *total;	  /* the one that the newest frame went into */
	struct frame *held_total; /* a copy of it from when a live track froze */
};

void track_add_counts(struct track *track, struct frame *frame);
/* The history gets the frame together with what is left of those before it. */
void track_add_samples(struct track *track, struct frame *frame);
/* A file's intervals, and its total if it has one. */
void track_add_recorded(struct track *track, struct frame *frame);
/* Releases every frame; the track can be used again. */
void track_clear(struct track *track);

/* The interval on show, or NULL. */
struct frame *track_shown(const struct track *track);
/* Its index in the history, or -1 if it has dropped out. */
ptrdiff_t track_position(const struct track *track);
/* Keeps the newest frame and the totals on show while more are added. */
void track_freeze(struct track *track);
void track_thaw(struct track *track);
/* Holds the frame nearest to an index. */
void track_seek(struct track *track, ptrdiff_t index);
/* NULL if there is none. */
struct frame *track_total(const struct track *track);
