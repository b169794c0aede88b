#include "tui/pane.h"

#include <sys/param.h>

#include "tui/place.h"

/* A source need not narrow what it has already counted, nor can every file. */
static bool belongs_to(const struct identity *id, const struct identity *whole)
{
	/* Rows that sum many tasks do not say which. */
	bool can_tell =
		SCOPE_BIT(id->scope) & TASK_SCOPES && id->scope <= MAX(whole->scope, SCOPE_THREAD);

	return !can_tell || focus_has_task(whole, id);
}

static void keep_parts_of(struct row_list *rows, const struct identity *whole)
{
	size_t kept = 0;

	vec_foreach (row, rows)
		if (belongs_to(&(*row)->id, whole))
			rows->items[kept++] = *row;
	rows->count = kept;
}

/* Puts the column after the last figure. */
static void insert_column(struct column_list *columns, const struct column *column)
{
	size_t at = columns->count;

	while (at && columns->items[at - 1]->format == FORMAT_TEXT)
		at--;
	vec_insert(columns, at, column);
}

static void choose_columns(const struct ui *ui, struct pane *pane)
{
	const struct column *cmdline = column_find(pane->frame->events, "cmdline");

	pane->columns.count = 0;
	if (ui->setup.columns && !ui_shows_samples(ui))
		layout_from_keys(pane->frame, pane->scope, ui->setup.columns, &pane->columns);
	if (!pane->columns.count)
		layout_default(pane->frame, pane->scope, &pane->columns);
	vec_foreach (column, &pane->columns)
		if (ui->preferences.cmdlines && !strcmp((*column)->key, "comm") && cmdline &&
		    cmdline->scopes & SCOPE_BIT(pane->scope))
			*column = cmdline;
	if (pane->sort_was_chosen && !pane->sort->stretches &&
	    !layout_has(&pane->columns, pane->sort))
		insert_column(&pane->columns, pane->sort);
}

void pane_fill(struct ui *ui, enum pane_role role, enum scope scope)
{
	struct place *place = ui_place(ui);
	struct pane *pane = &ui->panes[role];
	struct selection selection = ui->setup.selection;
	/* Above the tasks, the CPUs keep their places. */
	bool sorted = role == PANE_MAIN || place->view != VIEW_OVERVIEW;

	pane->scope = scope;
	pane->frame = ui_frame(ui);
	if (pane->frame && !(pane->frame->scopes & SCOPE_BIT(scope)))
		pane->frame = NULL;
	if (!pane->frame)
		return;
	selection.sort = sorted ? place->sort : NULL;
	selection.reverse = sorted && place->reverse;
	selection.filter = place->filter;
	selection.user = ui->user;
	selection.show_idle = ui->preferences.show_idle || ui_page(ui) == PAGE_DETAIL;
	if (role == PANE_CPUS)
		selection.top = 0;
	selection_apply(&selection, pane->frame, scope, &pane->rows);
	if (ui_page(ui) == PAGE_DETAIL)
		keep_parts_of(&pane->rows, &place->subject);
	else if (!ui_can_narrow(ui))
		keep_parts_of(&pane->rows, &place->focus);
	pane->sort = selection_sort_column(&selection, pane->frame, scope);
	pane->reverse = selection.reverse;
	pane->sort_was_chosen = selection.sort;
	choose_columns(ui, pane);
}

void pane_empty(struct pane *pane)
{
	pane->frame = NULL;
	pane->sort = NULL;
	pane->scope = SCOPE_ALL;
	pane->area = (struct rect){ 0 };
	pane->rows.count = pane->columns.count = pane->slots.count = pane->spots.count = 0;
}

void pane_deinit(struct pane *pane)
{
	vec_free(&pane->rows);
	vec_free(&pane->columns);
	vec_free(&pane->slots);
	vec_free(&pane->spots);
}

int pane_capacity(const struct pane *pane)
{
	return MAX(1, pane->area.height - 1 - pane->advises);
}

const struct row *pane_selected(const struct pane *pane)
{
	return pane->rows.count ? pane->rows.items[pane->cursor->index] : NULL;
}

static int line_of(const struct pane *pane, int index)
{
	return pane_is_map(pane) ? pane->spots.items[index].line : index;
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

void pane_settle(struct pane *pane)
{
	struct cursor *cursor = pane->cursor;

	if (!pane->rows.count)
		return;
	if (cursor->follows && cursor->id.scope != pane->scope)
		cursor_reset(cursor);

	const struct row *followed = cursor->follows ? frame_find(pane->frame, &cursor->id) : NULL;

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
