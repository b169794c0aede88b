/* Reading the numbers: which deserve a look, and what they suggest. */
#pragma once

#include "tui/state.h"

/* For a cell that has a number. */
enum style advice_style(const struct column *column, const struct frame *frame,
			const struct row *row, struct cell cell);
/* One translated sentence, which rests only on what was counted. To be freed. */
char *advice_for(const struct frame *frame, const struct row *row);
