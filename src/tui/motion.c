#include "tui/motion.h"

#include <limits.h>
#include <sys/param.h>

#include "tui/drill.h"
#include "tui/grid.h"
#include "tui/header.h"
#include "tui/heatmap.h"
#include "tui/pane.h"
#include "tui/place.h"
#include "tui/timeline.h"

#define WHEEL_LINES 3
#define ALL_THE_WAY (INT_MAX / 2)

int motion_lines(const struct input *input, int page)
{
	const struct {
		const char *back, *forth;
		int lines;
	} motions[] = {
		{ "Up", "Down", 1 },
		{ "WheelUp", "WheelDown", WHEEL_LINES },
		{ "PgUp", "PgDn", MAX(1, page) },
		{ "Home", "End", ALL_THE_WAY },
	};

	for (size_t i = 0; i < ARRAY_SIZE(motions); i++) {
		if (input_is(input, motions[i].back))
			return -motions[i].lines;
		if (input_is(input, motions[i].forth))
			return motions[i].lines;
	}
	return 0;
}

/* The index that lies so many lines from the cursor; out of range beyond either end. */
static int index_after(const struct pane *pane, int lines)
{
	if (!pane_is_map(pane))
		return (pane->rows.count ? pane->cursor->index : 0) + lines;

	struct spot from = pane->spots.items[pane->cursor->index];
	int index = heatmap_index_at(pane, from.line + lines, from.left);

	return index < 0 && lines > 0 ? (int)pane->rows.count : index;
}

static void activate_pane_at(struct ui *ui, const struct input *input)
{
	for (enum pane_role role = 0; role < PANE_COUNT; role++)
		if (rect_contains(ui->panes[role].area, input->line, input->cell))
			ui_place(ui)->active = role;
}

void motion_move(struct ui *ui, const struct input *input)
{
	if (input_is(input, "WheelUp") || input_is(input, "WheelDown"))
		activate_pane_at(ui, input);

	struct place *place = ui_place(ui);
	struct pane *pane = ui_pane(ui), *cpus = &ui->panes[PANE_CPUS];
	struct pane *tasks = &ui->panes[PANE_MAIN];
	int lines = motion_lines(input, pane_capacity(pane)), index = index_after(pane, lines);

	if (!pane->area.height) {
		ui->scroll += lines;
		ui->scroll = MAX(0, MIN(ui->scroll, EVENTS_MAX));
	} else if (!lines && pane_is_map(pane)) {
		pane_select(pane, pane->cursor->index + (input_is(input, "Left") ? -1 : 1));
	} else if (lines == -1 && index < 0 && pane == tasks && cpus->rows.count) {
		place->active = PANE_CPUS;
		pane_select(cpus, ALL_THE_WAY);
	} else if (lines == 1 && index >= (int)pane->rows.count && pane == cpus &&
		   tasks->area.height) {
		place->active = PANE_MAIN;
		pane_select(tasks, 0);
	} else if (lines) {
		pane_select(pane, index);
	}
}

static void click_heading(struct ui *ui, const struct column *column, const struct pane *pane)
{
	struct place *place = ui_place(ui);

	place->reverse = column == pane->sort && !place->reverse;
	name_set(&place->sort, column->key);
	ui->stale = true;
}

static void click_pane(struct ui *ui, struct pane *pane, const struct input *input)
{
	bool was_active = pane == ui_pane(ui);
	int line = input->line - pane->area.top - 1, index = -1;
	const struct column *column = grid_column_at(pane, input->cell);

	if (line < 0 && column)
		click_heading(ui, column, pane);
	if (!pane_is_map(pane))
		index = grid_row_at(pane, was_active, input->line);
	else if (line >= 0 && line < pane_capacity(pane))
		index = heatmap_index_at(pane, pane->cursor->top + line, input->cell);
	if (index < 0)
		return;
	activate_pane_at(ui, input);
	if (was_active && pane->cursor->follows && index == pane->cursor->index)
		drill_into_row(ui);
	else
		pane_select(pane, index);
}

void motion_click(struct ui *ui, const struct input *input)
{
	if (rect_contains(ui->plan.tabs, input->line, input->cell)) {
		enum view view = header_tab_at(ui, input->cell);

		if (view != VIEW_COUNT)
			view_choose(ui, view);
	} else if (rect_contains(ui->plan.timeline, input->line, input->cell)) {
		track_seek(ui_track(ui), timeline_moment_at(ui, input->cell));
		ui->totals = false;
		ui->stale = true;
	}
	for (size_t i = 0; i < PANE_COUNT; i++)
		if (rect_contains(ui->panes[i].area, input->line, input->cell))
			click_pane(ui, &ui->panes[i], input);
}
