/* Putting the screen together. */
#include <math.h>
#include <sys/param.h>

#include "base/nls.h"
#include "tui/advice.h"
#include "tui/arrange.h"
#include "tui/chart.h"
#include "tui/detail.h"
#include "tui/drill.h"
#include "tui/grid.h"
#include "tui/header.h"
#include "tui/heatmap.h"
#include "tui/help.h"
#include "tui/keys.h"
#include "tui/pane.h"
#include "tui/picker.h"
#include "tui/prompt.h"

#define MOST_MESSAGE_LINES 4

static void draw_advice(struct ui *ui, const struct pane *pane)
{
	const struct row *row = pane_selected(pane);
	struct pen pen = pen_in(grid_advice_area(pane), 0);
	AUTO_FREE char *advice = advice_for(pane->frame, row);
	const char *next = drill_hint(ui, row);

	pen_printf(&pen, STYLE_DIM, " %s ", glyphs->branch);
	pen_words(&pen, STYLE_LABEL, advice);
	if (next)
		pen_printf(&pen, STYLE_DIM, " %s", next);
}

static const char *reason_for_no_rows(struct ui *ui, const struct pane *pane)
{
	const struct track *track = ui_track(ui);

	if (pane->scope == SCOPE_CALLER && !pane->frame && !ui->setup.call_graph)
		return _("Callers need call stacks: sample with --call-graph.");
	if (!pane->frame && (track->held || ui->setup.recorded))
		return _("These rows were not collected at that time.");
	if (!pane->frame)
		return ui->course.answered ? _("These rows are not available here.")
					   : _("No figures yet.");
	if (pane->frame->rows[pane->scope].count && (ui_place(ui)->filter || ui->user))
		return _("No row matches the filter.");
	return ui_shows_samples(ui) ? _("No samples fell here.") : _("Nothing ran.");
}

static void draw_pane(struct ui *ui, const struct pane *pane)
{
	struct pen pen = pen_in(pane->area, MIN(1, pane->area.height - 1));

	if (pane_is_map(pane)) {
		heatmap_draw(ui, pane);
		return;
	}
	if (pane->frame)
		grid_draw(ui, pane);
	if (pane->rows.count && pane == ui_pane(ui))
		draw_advice(ui, pane);
	if (!pane->rows.count && pen_whole(&pen, STYLE_DIM, " "))
		pen_words(&pen, STYLE_DIM, reason_for_no_rows(ui, pane));
}

/* Over the foot of the tables, so that nothing moves. */
static void draw_message(struct ui *ui)
{
	struct rect rest = ui->screen, unseen = { .width = rest.width - 2 };
	int lines = draw_paragraph(unseen, 0, STYLE_BADGE, ui->message);

	rect_take_bottom(&rest, ui->plan.bar.height);

	struct rect area = rect_take_bottom(&rest, MIN(lines, MOST_MESSAGE_LINES));

	for (int line = 0; line < area.height; line++) {
		struct pen pen = pen_in(area, line);

		pen_fill(&pen, STYLE_BADGE);
	}
	draw_paragraph((struct rect){ area.top, 1, area.height, unseen.width }, 0, STYLE_BADGE,
		       ui->message);
}

static void draw_page(struct ui *ui)
{
	header_draw(ui);
	detail_draw(ui);
	for (size_t i = 0; i < PANE_COUNT; i++)
		if (ui->panes[i].area.height)
			draw_pane(ui, &ui->panes[i]);
}

void ui_draw(struct ui *ui)
{
	arrange(ui);
	screen_erase();
	if (ui->overlay == OVERLAY_PICKER)
		picker_draw(ui);
	else if (ui->overlay)
		help_draw(ui);
	else
		draw_page(ui);
	if (ui->prompt)
		prompt_draw(ui);
	else if (!ui->overlay)
		keys_draw_bar(ui);
	if (ui->message)
		draw_message(ui);
	screen_update();
}

void ui_draw_progress(const char *file, double fraction)
{
	struct rect screen = screen_area();
	struct rect area = { screen.height / 2 - (screen.height > 2), screen.width / 8, 2,
			     screen.width * 3 / 4 };
	struct pen label = pen_in(area, 0), bar = pen_in(area, 1), track = bar;
	struct pen percent = pen_take_right(&label, cells(" 100%"));
	AUTO_FREE char *text = xasprintf(_("Reading %s"), file);

	screen_erase();
	pen_text(&label, STYLE_STRONG, text);
	pen_repeat(&track, STYLE_DIM, glyphs->track, area.width);
	if (fraction > 0) {
		pen_printf(&percent, STYLE_PLAIN, " %3.0f%%", floor(100 * fraction));
		chart_bar(bar, STYLE_CHART, fraction);
	}
	screen_update();
}
