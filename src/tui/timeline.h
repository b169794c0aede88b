/* All of a file's time on one line, with the moment on show marked. */
#pragma once

#include "tui/state.h"

void timeline_draw(struct ui *ui);
/* The index in the history of the moment at a cell; it may be out of range. */
ptrdiff_t timeline_moment_at(struct ui *ui, int cell);
