/* A view's rows of one scope, with their columns and cursor; drawn as a grid or a heat map. */
#pragma once

#include "model/layout.h"
#include "model/task_tree.h"
#include "tui/view.h"

/* The least height of screen that has room for a line under the selected row. */
#define HEIGHT_FOR_ADVICE 14

enum slot_kind { SLOT_CELL, SLOT_BAR, SLOT_STACK };

/* Where a column or a bar is on a grid's lines. */
struct grid_slot {
	enum slot_kind kind;
	const struct column *column;
	int left, width; /* one more cell follows, for a mark */
};

/* Where a CPU is in the heat map. */
struct tile {
	int line, left;
};

/* It points into its frame, and is filled again at each layout. */
struct pane {
	struct view *view;
	struct cursor *cursor;
	const struct frame *frame;    /* NULL if it is not shown, or has no figures yet */
	const struct frame *baseline; /* or NULL */
	struct frame *made_frame, *made_baseline; /* hold the rows of either, if it made them */
	enum scope scope;
	struct rect area;
	struct row_list rows;
	struct column_list columns; /* all of them, whether they fit or not */
	const struct column *sort;
	bool sort_was_chosen;
	bool reverse;
	bool is_unsorted; /* the rows have an order of their own, so no heading is marked */
	bool has_advice;  /* a line under the selected row says what it suggests */
	VEC(struct grid_slot) slots;
	VEC(struct tile) tiles; /* one for each row in a heat map; else empty */
	int tile_width, label_width;
	struct branch_list branches; /* one for each row in a tree; else empty */
};

/* Empties it, and gives it one of the view's cursors. */
void pane_reset(struct pane *pane, struct view *view, enum pane_role role);
/* Chooses the rows and columns from the frame on show, in the view's order or the default one. */
void pane_fill(struct pane *pane, enum scope scope, bool follows_sort);
/* As above, from a frame of the caller's, and without the rows. Returns what would choose them. */
struct selection pane_take_frame(struct pane *pane, const struct frame *frame, enum scope scope,
				 bool follows_sort);
void pane_deinit(struct pane *pane);

static inline bool pane_is_heatmap(const struct pane *pane)
{
	return pane->tiles.count;
}

static inline bool pane_is_active(const struct pane *pane)
{
	return pane == pane->view->active;
}

/* Appends those that are on show. */
void pane_list_columns(const struct pane *pane, struct column_list *out);
/* How many lines of rows its area shows. */
int pane_capacity(const struct pane *pane);
/* NULL if it has no rows. */
const struct row *pane_selected(const struct pane *pane);
/* Puts the cursor back on its row, and scrolls that into view. */
void pane_restore_cursor(struct pane *pane);
/* Moves to the row nearest to an index, and follows it from now on. */
void pane_select(struct pane *pane, int index);
/* Sorts by a heading, or selects the row at index, if not -1. True if it was selected already. */
bool pane_click(struct pane *pane, const struct input *click, int index);
