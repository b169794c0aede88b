/* The pages of text: help on keys and columns, and every note in full. */
#pragma once

#include "tui/state.h"

void help_open(struct ui *ui);
void help_open_notes(struct ui *ui);
/* Cursor keys scroll, and any other closes the page. */
void help_input(struct ui *ui, const struct input *input);
void help_draw(struct ui *ui);
