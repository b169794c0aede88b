/* A file's timeline in the header: each step's peak, what is on show, and a recording's gaps. */
#pragma once

#include "tui/view.h"

/* The lines that it takes on this screen; 0 if there is no timeline. */
int timeline_bar_height(const struct view *view);
/* How many steps it has room for. */
int timeline_bar_steps(void);
/* The sorted figure if the target has it, and else its first. The history must not be empty. */
const char *timeline_bar_key(const struct history *history, const char *sort);
void timeline_bar_draw(const struct view *view, struct rect area);
/* The index in feeds_axis of the moment nearest to a cell. */
ptrdiff_t timeline_bar_moment_at(const struct view *view, int cell);
