/* A line of typing in the key bar's place. */
#pragma once

#include "tui/state.h"

void prompt_open(struct ui *ui, int prompt);
request_set prompt_input(struct ui *ui, const struct input *input);
void prompt_draw(struct ui *ui);

/* Applies a character, Backspace or Ctrl-U to the typed text. False for any other input. */
bool prompt_edit(struct ui *ui, const struct input *input);
/* The label, then the end of the typed text and a cursor. */
void prompt_draw_field(struct ui *ui, struct pen *pen, const char *label);
