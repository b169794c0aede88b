#include "tui/tree_pane.h"

#include "tui/grid.h"

static void set_fold(struct pane *pane, int index, enum fold fold)
{
	pane_select(pane, index);
	folds_set(&pane->view->folds, &pane->rows.items[index]->id, fold);
	pane->view->is_laid_out = false;
}

/* The row itself if it is at the top. */
static int parent_of(const struct pane *pane, int index)
{
	for (int i = index; i >= 0; i--)
		if (pane->branches.items[i].depth < pane->branches.items[index].depth)
			return i;
	return index;
}

static bool click(struct pane *pane, const struct input *input)
{
	int index = grid_index_at(pane, input->line);

	if (index < 0 || !pane->branches.items[index].has_children ||
	    input->cell != grid_name_cell(pane, index))
		return pane_click(pane, input, index);
	set_fold(pane, index, pane->branches.items[index].is_open ? FOLD_CLOSED : FOLD_OPEN);
	return false;
}

bool tree_pane_input(struct pane *pane, const struct input *input)
{
	if (!pane->rows.count)
		return false;

	int index = pane->cursor->index, lines = input_scroll_lines(input, pane_capacity(pane));
	const struct branch *branch = &pane->branches.items[index];
	bool closes = input_is(input, "Left") || input_is(input, "-");

	if (input_is(input, "Click"))
		return input_is_in(input, pane->area) && click(pane, input);
	if (lines)
		pane_select(pane, index + lines);
	else if (closes && branch->is_open)
		set_fold(pane, index, FOLD_CLOSED);
	else if (closes)
		pane_select(pane, parent_of(pane, index));
	else if (input_is(input, "+"))
		set_fold(pane, index, FOLD_OPEN_ALL);
	else if (input_is(input, "Right") && branch->is_open)
		pane_select(pane, index + 1);
	else if (input_is(input, "Right") && branch->has_children)
		set_fold(pane, index, FOLD_OPEN);
	return false;
}
