#include "tui/arrange.h"

#include <sys/param.h>

#include "tui/detail.h"
#include "tui/grid.h"
#include "tui/header.h"
#include "tui/heatmap.h"
#include "tui/pane.h"
#include "tui/place.h"

/* The least heights of screen that have room for each. */
#define HEIGHT_FOR_BAR 3
#define HEIGHT_FOR_TITLE 5
#define HEIGHT_FOR_TABS 7
#define HEIGHT_FOR_SUMMARY 9
#define HEIGHT_FOR_ADVICE 14
#define HEIGHT_FOR_LONG_NOTES 20
#define HEIGHT_FOR_CHARTS 36

#define SUMMARY_CHART_HEIGHT 4
#define LEAST_TABLE_HEIGHT 2

static void arrange_frame(struct ui *ui)
{
	struct plan *plan = &ui->plan;
	struct rect rest = ui->screen;
	int height = rest.height;
	enum view view = ui_place(ui)->view;
	bool has_charts = view == VIEW_TARGET || ui_page(ui) == PAGE_DETAIL;
	bool tall = height >= HEIGHT_FOR_CHARTS && !ui_shows_samples(ui);
	int note_lines = (height >= HEIGHT_FOR_SUMMARY) + (height >= HEIGHT_FOR_LONG_NOTES);

	*plan = (struct plan){ .bar = rect_take_bottom(&rest, height >= HEIGHT_FOR_BAR) };
	plan->title = rect_take_top(&rest, height >= HEIGHT_FOR_TITLE);
	if (height >= HEIGHT_FOR_SUMMARY && !has_charts)
		plan->summary = rect_take_top(&rest, tall ? SUMMARY_CHART_HEIGHT : 1);
	plan->notes = rect_take_top(&rest, MIN(note_lines, header_note_height(ui)));
	plan->timeline = rect_take_top(&rest, ui->setup.recorded && height >= HEIGHT_FOR_SUMMARY &&
						      ui_track(ui)->history.count > 1);
	rect_take_top(&rest,
		      height >= (plan->notes.height ? HEIGHT_FOR_CHARTS : HEIGHT_FOR_LONG_NOTES));
	plan->tabs = rect_take_top(&rest, height >= HEIGHT_FOR_TABS);
	plan->body = rest;
}

/* Takes what the CPUs need from the top of the area, but no more than most lines. */
static void arrange_cpus(struct ui *ui, struct rect *area, int most)
{
	struct pane *pane = &ui->panes[PANE_CPUS];
	int margin = 1 + pane->advises, lines = (int)pane->rows.count;
	bool crowded = lines + margin > most && ui_place(ui)->view == VIEW_OVERVIEW;

	if (pane->scope == SCOPE_CPU && lines &&
	    (ui->map == MAP_ALWAYS || (ui->map == MAP_IF_NEEDED && crowded))) {
		pane->advises = ui->screen.height >= HEIGHT_FOR_SUMMARY;
		margin = 1 + pane->advises;
		lines = heatmap_arrange(pane, area->width, most - margin);
	}
	pane->area = rect_take_top(area, most == area->height ? most : MIN(most, lines + margin));
}

static void arrange_overview(struct ui *ui, struct rect *area)
{
	const struct frame *frame = ui_frame(ui);
	bool has_tasks =
		!ui->setup.recorded || (frame && frame->scopes & SCOPE_BIT(ui_place(ui)->tasks));

	if (area->height < 2 * LEAST_TABLE_HEIGHT && has_tasks)
		return;
	pane_fill(ui, PANE_CPUS, SCOPE_CPU);
	if (ui->panes[PANE_CPUS].rows.count)
		arrange_cpus(ui, area,
			     has_tasks ? area->height / 2 + (area->height > 2 * LEAST_TABLE_HEIGHT)
				       : area->height);
}

static void arrange_panes(struct ui *ui)
{
	struct place *place = ui_place(ui);
	enum scope scope = view_scope(ui, place->view);
	struct rect rest = ui->plan.body;

	if (place->view == VIEW_OVERVIEW)
		arrange_overview(ui, &rest);
	if (SCOPE_BIT(scope) & CPU_SCOPES) {
		pane_fill(ui, PANE_CPUS, scope);
		arrange_cpus(ui, &rest, rest.height);
	} else if (scope != SCOPE_ALL) {
		pane_fill(ui, PANE_MAIN, scope);
	}
	if (place->view == VIEW_TARGET || place->view == VIEW_CHARTS || place->view == VIEW_EVENTS)
		detail_arrange(ui, &rest);
	if (ui->panes[PANE_MAIN].scope != SCOPE_ALL)
		ui->panes[PANE_MAIN].area = rest;
}

void arrange(struct ui *ui)
{
	struct place *place = ui_place(ui);
	struct rect screen = screen_area();

	if (!ui->stale && !memcmp(&screen, &ui->screen, sizeof(screen)))
		return;
	ui->stale = false;
	ui->screen = screen;
	for (enum pane_role role = 0; role < PANE_COUNT; role++) {
		pane_empty(&ui->panes[role]);
		ui->panes[role].cursor = &place->cursors[role];
		ui->panes[role].advises =
			screen.height >= HEIGHT_FOR_ADVICE && ui_page(ui) != PAGE_DETAIL;
	}
	arrange_frame(ui);
	arrange_panes(ui);
	for (enum pane_role role = 0; role < PANE_COUNT; role++) {
		struct pane *pane = &ui->panes[role];

		if (pane->frame && !pane_is_map(pane))
			grid_arrange(pane);
		pane_settle(pane);
	}
	if (!ui_pane(ui)->area.height)
		place->active = ui->panes[PANE_CPUS].area.height ? PANE_CPUS : PANE_MAIN;
}
