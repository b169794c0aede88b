/* A cell as the dashboard shows it: coloured, or as its change from a baseline. */
#pragma once

#include "tui/state.h"

struct figure {
	char text[CELL_TEXT_MAX];
	char mark;
	enum style style;
};

/* The baseline may be NULL. The text fits the column's width. */
struct figure figure_of(const struct column *column, const struct frame *frame,
			const struct row *row, const struct frame *baseline);
/* The figure and its mark, after its heading; nothing if that does not fit. */
bool figure_draw_labelled(struct pen *pen, const struct column *column, struct figure figure);
