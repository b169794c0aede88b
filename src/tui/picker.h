/* Searching all events, and adding or removing one. Each change takes effect at once. */
#pragma once

#include "tui/state.h"

request_set picker_open(struct ui *ui);
void picker_input(struct ui *ui, const struct input *input);
void picker_draw(struct ui *ui);
