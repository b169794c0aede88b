/* A line of typing in the key bar's place. */
#pragma once

#include "tui/ui.h"

enum prompt_kind { PROMPT_FILTER, PROMPT_USER, PROMPT_DELAY, PROMPT_TIME };

void prompt_open(struct ui *ui, int kind);

/* Applies a character, Backspace or Ctrl-U to the text. False for any other input. */
bool prompt_edit(struct buffer *typed, const struct input *input);
/* The label, then the end of the text and a cursor. */
void prompt_draw_field(struct canvas *canvas, const char *label, const struct buffer *typed);
