#include "tui/pane.h"

#include <sys/param.h>

#include "model/stacks.h"

static bool belongs_to(const struct identity *id, const struct identity *whole)
{
	/* A row that sums several groups of tasks cannot be filtered by them. */
	bool can_tell =
		SCOPE_BIT(id->scope) & TASK_SCOPES && id->scope <= MAX(whole->scope, SCOPE_THREAD);

	return !can_tell || focus_has_task(whole, id);
}

static void keep_parts_of(struct row_list *rows, const struct identity *whole, size_t top)
{
	size_t kept = 0;

	vec_foreach (row, rows)
		if (belongs_to(&(*row)->id, whole))
			rows->items[kept++] = *row;
	rows->count = top ? MIN(kept, top) : kept;
}

/* Puts the column after the last figure. */
static void insert_column(struct column_list *columns, const struct column *column)
{
	size_t at = columns->count;

	while (at && columns->items[at - 1]->format == FORMAT_TEXT)
		at--;
	vec_insert(columns, at, column);
}

static void choose_columns(struct pane *pane)
{
	const struct view_context *context = pane->view->context;
	const struct column *cmdline = column_find(pane->frame->events, "cmdline");

	pane->columns.count = 0;
	if (context->setup.columns && !view_shows_samples(pane->view))
		layout_from_keys(pane->frame, pane->scope, context->setup.columns, &pane->columns);
	if (!pane->columns.count)
		layout_default(pane->frame, pane->scope, &pane->columns);
	vec_foreach (column, &pane->columns)
		if (context->preferences.cmdlines && !strcmp((*column)->key, "comm") && cmdline &&
		    cmdline->scopes & SCOPE_BIT(pane->scope))
			*column = cmdline;
	if (pane->sort_was_chosen && !pane->sort->stretches &&
	    !layout_has(&pane->columns, pane->sort))
		insert_column(&pane->columns, pane->sort);
}

struct selection pane_take_frame(struct pane *pane, const struct frame *frame, enum scope scope,
				 bool follows_sort)
{
	const struct view *view = pane->view;
	struct selection selection = view->context->setup.selection;

	selection.sort = follows_sort ? view->sort : NULL;
	selection.reverse = follows_sort && view->reverse;
	selection.filter = view->filter;
	selection.user = view->context->user;
	selection.show_idle =
		view->context->preferences.show_idle || view_page(view) == PAGE_DETAIL;
	pane->frame = frame;
	pane->scope = scope;
	pane->sort = selection_sort_column(&selection, frame, scope);
	pane->reverse = selection.reverse;
	pane->sort_was_chosen = selection.sort;
	choose_columns(pane);
	return selection;
}

/* The frame of the callers or callees of the view's function; NULL without stacks. */
static const struct frame *make_neighbours(struct pane *pane, enum scope scope)
{
	struct function_id function = function_of(&pane->view->query.subject);
	const struct frame *frame = view_stacks(pane->view);

	if (frame)
		pane->made_frame = frame_neighbours(frame, &function, SCOPE_BIT(scope));
	if (pane->baseline)
		pane->baseline = pane->made_baseline =
			frame_neighbours(pane->baseline, &function, SCOPE_BIT(scope));
	return pane->made_frame;
}

static bool is_folded(const struct identity *id, const void *folds)
{
	return folds_get(folds, id) == FOLD_CLOSED;
}

static void fill_tree(struct pane *pane, const struct selection *selection)
{
	static const struct selection everything = { .show_idle = true };
	struct task_tree_request request = { &everything, pane->scope, is_folded,
					     &pane->view->folds };

	/* A folded row is compared with the same sum. */
	if (pane->baseline)
		pane->baseline = pane->made_baseline =
			task_tree_select(pane->baseline, &request, &pane->rows, &pane->branches);
	request.selection = selection;
	pane->made_frame = task_tree_select(pane->frame, &request, &pane->rows, &pane->branches);
}

void pane_fill(struct pane *pane, enum scope scope, bool follows_sort)
{
	const struct view *view = pane->view;
	const struct view_context *context = view->context;
	const struct frame *frame = SCOPE_BIT(scope) & NEIGHBOUR_SCOPES
					    ? make_neighbours(pane, scope)
					    : view_frame(view);
	bool is_detail = view_page(view) == PAGE_DETAIL;
	const struct identity *whole = is_detail ? &view->query.subject : &view->query.focus;
	/* The main feed has every task, whatever the focus. */
	bool filters = is_detail || (whole->scope != SCOPE_ALL && feeds_show_main(&context->feeds));

	pane->scope = scope;
	if (!frame || !(frame->scopes & SCOPE_BIT(scope)))
		return;

	struct selection selection = pane_take_frame(pane, frame, scope, follows_sort);

	if (context->preferences.tree && SCOPE_BIT(scope) & TASK_TREE_SCOPES && !filters) {
		fill_tree(pane, &selection);
		return;
	}
	if (filters || SCOPE_BIT(scope) & CPU_SCOPES)
		selection.top = 0;
	selection_apply(&selection, frame, scope, &pane->rows);
	if (filters)
		keep_parts_of(&pane->rows, whole, context->setup.selection.top);
}

void pane_reset(struct pane *pane, struct view *view, enum pane_role role)
{
	view->panes[role] = pane;
	pane->view = view;
	pane->cursor = &view->cursors[role];
	pane->frame = NULL;
	pane->baseline = view_baseline(view);
	frame_unref(steal(pane->made_frame));
	frame_unref(steal(pane->made_baseline));
	pane->sort = NULL;
	pane->scope = SCOPE_ALL;
	pane->area = (struct rect){ 0 };
	pane->rows.count = pane->columns.count = pane->slots.count = pane->tiles.count = 0;
	pane->branches.count = 0;
}

void pane_deinit(struct pane *pane)
{
	vec_free(&pane->rows);
	vec_free(&pane->columns);
	vec_free(&pane->slots);
	vec_free(&pane->tiles);
	vec_free(&pane->branches);
	frame_unref(pane->made_frame);
	frame_unref(pane->made_baseline);
}

void pane_list_columns(const struct pane *pane, struct column_list *out)
{
	if (!pane->frame || !pane->area.height)
		return;
	vec_foreach (slot, &pane->slots)
		if (slot->kind == SLOT_CELL)
			vec_push(out, slot->column);
	/* A heat map and a flame graph have a line of the selected row's figures instead. */
	for (size_t i = 0; !pane->slots.count && i < pane->columns.count; i++)
		vec_push(out, pane->columns.items[i]);
}

int pane_capacity(const struct pane *pane)
{
	return MAX(1, pane->area.height - 1 - pane->has_advice);
}

const struct row *pane_selected(const struct pane *pane)
{
	return pane->rows.count ? pane->rows.items[pane->cursor->index] : NULL;
}

static int line_of(const struct pane *pane, int index)
{
	return pane_is_heatmap(pane) ? pane->tiles.items[index].line : index;
}

static void scroll_to_cursor(struct pane *pane)
{
	struct cursor *cursor = pane->cursor;
	int last = (int)pane->rows.count - 1, capacity = pane_capacity(pane);

	cursor->index = MAX(0, MIN(cursor->index, last));

	int line = line_of(pane, cursor->index);

	cursor->top = MIN(cursor->top, line_of(pane, last) + 1 - capacity);
	cursor->top = MAX(MIN(cursor->top, line), MAX(0, line + 1 - capacity));
}

void pane_restore_cursor(struct pane *pane)
{
	struct cursor *cursor = pane->cursor;

	if (!pane->rows.count)
		return;
	/* Instructions are listed among lines. */
	if (cursor->follows && cursor->id.scope != pane->scope &&
	    !(cursor->id.scope == SCOPE_INSTRUCTION && pane->scope == SCOPE_LINE))
		cursor_reset(cursor);

	const struct frame *holder = pane->made_frame ? pane->made_frame : pane->frame;
	const struct row *followed = cursor->follows ? frame_find(holder, &cursor->id) : NULL;

	for (size_t i = 0; followed && i < pane->rows.count; i++)
		if (pane->rows.items[i] == followed)
			cursor->index = (int)i;
	scroll_to_cursor(pane);
}

void pane_select(struct pane *pane, int index)
{
	if (!pane->rows.count)
		return;
	pane->cursor->index = index;
	scroll_to_cursor(pane);
	pane->cursor->follows = true;
	identity_copy(&pane->cursor->id, &pane_selected(pane)->id);
}

static void click_heading(struct pane *pane, int cell)
{
	struct view *view = pane->view;

	vec_foreach (slot, &pane->slots) {
		if (cell - pane->area.left > slot->left + slot->width)
			continue;
		view->reverse = slot->column == pane->sort && !view->reverse;
		name_set(&view->sort, slot->column->key);
		view->is_laid_out = false;
		return;
	}
}

bool pane_click(struct pane *pane, const struct input *click, int index)
{
	if (click->line == pane->area.top)
		click_heading(pane, click->cell);
	if (index < 0)
		return false;
	if (pane_is_active(pane) && pane->cursor->follows && index == pane->cursor->index)
		return true;
	pane_select(pane->view->active = pane, index);
	return false;
}
