/* The keys and the mouse in a grid that has branches, whatever its rows stand for. */
#pragma once

#include "tui/pane.h"

/* Moves the cursor, or changes the view's folds. True drills into the selected row. */
bool tree_pane_input(struct pane *pane, const struct input *input);
