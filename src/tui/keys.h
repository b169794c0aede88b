/* The one table of keys, behind the bindings, the help screen and the key bar. */
#pragma once

#include "tui/ui.h"

/* Takes the input, and draws the bottom line, whenever no other dialog is open. */
extern const struct dialog key_bar;

/* Whether a key only moves in time, and so needs none of the figures on show. */
bool key_moves_in_time(const struct input *input);
