/* A pane of CPUs as a heat map, grouped by socket, core type and cache. */
#pragma once

#include "tui/state.h"

/*
 * Orders the rows by their place in the machine, and gives each the widest spot with which they
 * fit in so many lines. Returns the lines needed, which may be more.
 */
int heatmap_arrange(struct pane *pane, int width, int lines);
void heatmap_draw(struct ui *ui, const struct pane *pane);

/* The CPU nearest to a cell on a line of the map; -1 if there is no such line. */
int heatmap_index_at(const struct pane *pane, int line, int cell);
