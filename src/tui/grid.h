/* A pane as a table. */
#pragma once

#include "tui/state.h"

/* Fits the columns and bars to the pane's width. */
void grid_arrange(struct pane *pane);
void grid_draw(struct ui *ui, const struct pane *pane);

/* The line of the screen that is left free under the selected row, as an area. */
struct rect grid_advice_area(const struct pane *pane);
/* What is at a place on the screen: a row's index or -1; a heading's column or NULL. */
int grid_row_at(const struct pane *pane, bool active, int line);
const struct column *grid_column_at(const struct pane *pane, int cell);
