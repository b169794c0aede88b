/* The frames that one line of enquiry has produced, and which of them is on show. */
#pragma once

#include "model/history.h"

struct track {
	struct history history;
	struct frame *held; /* on show while frozen; else NULL */
	struct frame *baseline;
	/* A scope is counted only while it is shown, so each has a total of its own time. */
	struct frame *totals[SCOPE_COUNT];
	struct frame *held_totals[SCOPE_COUNT]; /* copies from when it froze, if it is live */
};

void track_add_counts(struct track *track, struct frame *frame);
/* The history gets the frame together with what is left of those before it. */
void track_add_samples(struct track *track, struct frame *frame);
/* A file's intervals, and its total if it has one, which then serves every scope. */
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
struct frame *track_total(const struct track *track, enum scope scope);
