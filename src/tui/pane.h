/* A pane's rows, columns and cursor, whether it is drawn as a table or as a heat map. */
#pragma once

#include "tui/state.h"

/* Chooses and sorts the rows and columns of a scope, from the frame on show. */
void pane_fill(struct ui *ui, enum pane_role role, enum scope scope);
void pane_empty(struct pane *pane);
void pane_deinit(struct pane *pane);

static inline bool pane_is_map(const struct pane *pane)
{
	return pane->spots.count;
}

/* How many lines of rows its area shows. */
int pane_capacity(const struct pane *pane);
/* NULL if it has no rows. */
const struct row *pane_selected(const struct pane *pane);
/* Puts the cursor back on its row, and scrolls that into view. */
void pane_settle(struct pane *pane);
/* Moves to the row nearest to an index, and follows it from now on. */
void pane_select(struct pane *pane, int index);
