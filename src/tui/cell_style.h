/* How a cell is shown: coloured by rules of thumb, or as its change from a baseline. */
#pragma once

#include "model/frame.h"
#include "tui/canvas.h"

struct styled_cell {
	char text[CELL_TEXT_MAX];
	char mark;
	enum style style;
};

/* The baseline may be NULL. The text fits the column's width. */
struct styled_cell cell_style(const struct column *column, const struct frame *frame,
			      const struct row *row, const struct frame *baseline);
/* The text and its mark, after the column's heading; nothing if that does not fit. */
bool cell_draw_labelled(struct canvas *canvas, const struct column *column,
			struct styled_cell styled);
