/* Moving about: the cursor keys and the mouse. */
#pragma once

#include "tui/state.h"

/* How many lines a cursor key or the wheel moves, given a page's; 0 for any other input. */
int motion_lines(const struct input *input, int page);

void motion_move(struct ui *ui, const struct input *input);
void motion_click(struct ui *ui, const struct input *input);
