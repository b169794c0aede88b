#include "tui/timeline.h"

#include <math.h>
#include <sys/param.h>

#include "base/units.h"
#include "tui/chart.h"
#include "tui/summary.h"

#define LABEL_WIDTH 18

static struct pen strip_of(const struct ui *ui)
{
	struct pen pen = pen_in(ui->plan.timeline, 0);

	pen_take(&pen, LABEL_WIDTH);
	pen_take_right(&pen, 1);
	return pen;
}

ptrdiff_t timeline_moment_at(struct ui *ui, int cell)
{
	struct pen strip = strip_of(ui);

	return (cell - strip.cell) * (ptrdiff_t)ui_track(ui)->history.count /
	       MAX(1, pen_room(&strip));
}

/* The sorted figure if the target has it, and else its first that is a rate or a ratio. */
static const char *plotted_key(const struct ui *ui, const struct frame *frame)
{
	const char *sort = ui_place(ui)->sort;
	const struct column *column = sort ? column_find(frame->events, sort) : NULL;
	AUTO_VEC struct column_list metrics = { 0 };

	if (column && column->kind != COLUMN_IDENTITY && column->scopes & SCOPE_BIT(SCOPE_ALL))
		return column->key;
	summary_metrics(frame, SCOPE_ALL, &metrics);
	return metrics.count ? metrics.items[0]->key : "";
}

static void draw_position(struct ui *ui, const struct frame *shown, const struct frame *last)
{
	struct pen pen = pen_in(ui->plan.timeline, 0);

	pen = pen_take(&pen, LABEL_WIDTH);
	if (ui->totals)
		pen_printf(&pen, STYLE_LABEL, " 0-%.1fs", ns_to_seconds(last->time_ns));
	else if (pen_printf(&pen, STYLE_STRONG, " %.1fs", ns_to_seconds(shown->time_ns)))
		pen_printf(&pen, STYLE_LABEL, " / %.1fs", ns_to_seconds(last->time_ns));
}

void timeline_draw(struct ui *ui)
{
	const struct track *track = ui_track(ui);
	const struct frame *last = history_newest(&track->history);
	struct pen strip = strip_of(ui);
	int width = pen_room(&strip), start = strip.cell;

	if (!width || !last)
		return;

	struct series series = { &track->history, 0, &frame_all(last)->id, plotted_key(ui, last) };
	ptrdiff_t position = ui->totals ? -1 : track_position(track);
	AUTO_FREE double *figures = xcalloc((size_t)width, sizeof(*figures));
	double full = 0;

	draw_position(ui, track_shown(track), last);
	for (int i = 0; i < width; i++) {
		figures[i] = series_at(&series, timeline_moment_at(ui, start + i));
		full = fmax(full, figures[i]);
	}
	for (int i = 0; i < width; i++) {
		ptrdiff_t first = timeline_moment_at(ui, start + i);

		strip.selected =
			position == first ||
			(position > first && position < timeline_moment_at(ui, start + i + 1));
		pen_whole(&strip, STYLE_CHART,
			  strip.selected || isnan(figures[i])
				  ? glyphs->track
				  : glyphs->rising[chart_level(figures[i], CHART_HEADROOM * full,
							       BAR_STEPS)]);
	}
}
