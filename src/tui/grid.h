/* A pane as a table of text. */
#pragma once

#include "tui/pane.h"

/* Fits the columns and bars to the pane's width. */
void grid_layout(struct pane *pane);
/* With the line of advice, or the reason why there are no rows. */
void grid_draw(const struct pane *pane);
/* That reason alone. */
void grid_draw_empty(const struct pane *pane);
/* Where a row's name begins on the screen; in a tree, that is its fold marker. */
int grid_name_cell(const struct pane *pane, int index);
/* The index of the row on a line of the screen, or -1. */
int grid_index_at(const struct pane *pane, int line);
