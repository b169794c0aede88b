#include "tui/chart.h"

#include <math.h>
#include <sys/param.h>

#include "base/nls.h"
#include "tui/cell_style.h"
#include "tui/terminal.h"

#define LEAST_METRIC_WIDTH 19
#define USUAL_FIGURE_WIDTH 5
#define LEAST_CHART_WIDTH 30

double series_at(const struct series *series, ptrdiff_t index)
{
	if (index < 0)
		return NAN;

	struct cell cell = frame_cell(series->history->items[index].frame, series->id, series->key);

	return state_has_number(cell.state) ? cell.number : NAN;
}

int chart_level(double figure, double full, int steps)
{
	return full > 0 ? (int)fmax(0, fmin(figure / full * steps, steps - 1)) : 0;
}

void chart_bar(struct canvas canvas, enum style style, double fraction)
{
	int halves = (int)lround(fmax(0, fmin(fraction, 1)) * canvas_room(&canvas) * 2);

	canvas_repeat(&canvas, style, glyphs->bar, halves / 2);
	canvas_repeat(&canvas, style, glyphs->half_bar, halves % 2);
}

void chart_stack(struct canvas canvas, const double percentages[SHADE_COUNT])
{
	int start = canvas.cell, width = canvas_room(&canvas);
	double sum = 0;

	/* Rounding the running sum keeps the errors of the parts from adding up. */
	for (unsigned int part = 0; part < SHADE_COUNT; part++) {
		sum = fmin(100, sum + fmax(0, percentages[part]));
		canvas_repeat(&canvas, STYLE_SHADE + part, glyphs->shades[part],
			      start + (int)lround(sum * width / 100) - canvas.cell);
	}
}

static void draw_pillar(struct rect area, double figure, double full)
{
	int level = isnan(figure) ? -1 : chart_level(figure, full, area.height * BAR_STEPS);

	for (int line = area.height - 1; level >= 0; line--, level -= BAR_STEPS) {
		struct canvas canvas = canvas_in(area, line);

		canvas_repeat(&canvas,
			      STYLE_CHART + (unsigned int)(line * CHART_TONES / area.height),
			      glyphs->rising[MIN(level, BAR_STEPS - 1)], 1);
	}
}

static double round_top(double highest)
{
	static const double steps[] = { 1.5, 2, 3, 4, 5, 6, 8, 10, 15 };
	double decade = pow(10, floor(log10(highest)));
	size_t step = 0;

	while (step + 1 < ARRAY_SIZE(steps) && steps[step] * decade < CHART_HEADROOM * highest)
		step++;
	return steps[step] * decade;
}

/*
 * Draws from zero up, newest at the right, with a gap where nothing was counted. Returns the
 * figure at the top: at_least, or a round one above the highest shown.
 */
static double chart_series(struct rect area, const struct series *series, double at_least)
{
	if (area.width <= 0 || area.height <= 0)
		return at_least;

	AUTO_FREE double *figures = xcalloc((size_t)area.width, sizeof(*figures));
	double full = at_least;

	for (int i = 0; i < area.width; i++) {
		figures[i] = series_at(series, series->last - (area.width - 1 - i));
		full = fmax(full, figures[i]);
	}
	if (full > at_least)
		full = round_top(full);
	canvas_trough(canvas_in(area, area.height - 1));
	for (int i = 0; i < area.width; i++)
		draw_pillar((struct rect){ area.top, area.left + i, area.height, 1 }, figures[i],
			    full);
	return full;
}

void chart_list_metrics(const struct frame *frame, enum scope scope, struct column_list *out)
{
	size_t kept = 0;

	layout_default(frame, scope, out);
	vec_foreach (column, out)
		if ((*column)->kind != COLUMN_IDENTITY && (*column)->format != FORMAT_COVERAGE &&
		    !(kept && !strcmp((*column)->key, "cpu_pct") &&
		      !strcmp(out->items[kept - 1]->key, "busy_pct")))
			out->items[kept++] = *column;
	out->count = kept;
}

static struct series series_of(const struct view *view, const struct row *row,
			       const struct column *column)
{
	const struct feeds *feeds = &view->context->feeds;
	const struct history *history = &feeds->shown->history;
	ptrdiff_t last = feeds->shows_totals ? (ptrdiff_t)history->count - 1
					     : timeline_position(feeds->shown);

	if (feeds_can_seek(feeds) && row->id.scope == SCOPE_ALL && feeds_show_main(feeds)) {
		history = &feeds->overview.history;
		last = history_find_time(history, feeds->range.to_ns - 1);
	}
	if (feeds->summary.count && row->id.scope == SCOPE_ALL)
		return (struct series){ &feeds->summary, feeds_summary_position(feeds), &row->id,
					column->key };
	return (struct series){ history, last, &row->id, column->key };
}

void chart_metric(const struct view *view, struct rect area, const struct frame *frame,
		  const struct row *row, const struct column *column)
{
	struct series series = series_of(view, row, column);
	struct styled_cell styled = cell_style(
		column, frame, row, view_shows_samples(view) ? NULL : view_baseline(view));
	double at_least =
		!strcmp(column->key, "busy_pct") || !strcmp(column->key, "cpu_pct") ? 100 : 0;
	struct canvas canvas = canvas_in(area, 0);
	char top[CELL_TEXT_MAX];

	if (!cell_draw_labelled(&canvas, column, styled))
		return;
	if (area.height == 1) {
		/* The chart stays put while the figure grows and shrinks. */
		canvas_take(&canvas,
			    MAX(styled.mark != ' ', USUAL_FIGURE_WIDTH - cells(styled.text)));
		chart_series((struct rect){ area.top, canvas.cell, 1, canvas_room(&canvas) },
			     &series, at_least);
		return;
	}
	rect_take_top(&area, 1);

	struct cell full = { VALUE_EXACT, chart_series(area, &series, at_least), "" };

	cell_format(column, full, top);

	AUTO_FREE char *scale = xasprintf("0-%s", top);

	if (full.number > 0)
		canvas_right(&canvas, STYLE_DIM, canvas_room(&canvas), scale);
}

static const struct frame *summary_frame(const struct view *view)
{
	const struct feeds *feeds = &view->context->feeds;
	ptrdiff_t position = feeds_summary_position(feeds);

	if (!view_shows_samples(view))
		return view_frame(view);
	return position < 0 ? NULL : feeds->summary.items[position].frame;
}

const struct frame *chart_list_summary(const struct view *view, struct rect area,
				       struct column_list *out)
{
	const struct frame *frame = area.height ? summary_frame(view) : NULL;
	int room = MAX(1, area.width / (area.height > 1 ? LEAST_CHART_WIDTH : LEAST_METRIC_WIDTH));

	out->count = 0;
	if (frame)
		chart_list_metrics(frame, SCOPE_ALL, out);
	while (out->count > (size_t)room)
		layout_fit(out, layout_width(out, 0) - 1, NULL);
	return frame;
}

void chart_summary(const struct view *view, struct rect area)
{
	AUTO_VEC struct column_list columns = { 0 };
	const struct frame *frame = chart_list_summary(view, area, &columns);

	for (int i = 0, count = (int)columns.count; i < count; i++) {
		int width = area.width / count;

		chart_metric(view, (struct rect){ area.top, i * width + 1, area.height, width - 2 },
			     frame, frame_all(frame), columns.items[i]);
	}
}

void chart_progress_line(struct canvas canvas, double fraction)
{
	canvas_fill(canvas, STYLE_PLAIN);
	canvas_key_label(&canvas, "Esc", _("Cancel"));
	canvas_printf(&canvas, STYLE_STRONG, " %3.0f%% ", floor(100 * fraction));
	canvas_trough(canvas);
	chart_bar(canvas, STYLE_CHART, fraction);
}

void chart_progress(const char *file, double fraction)
{
	struct rect screen = screen_area();
	struct rect area = { screen.height / 2 - (screen.height > 2), screen.width / 8, 2,
			     screen.width * 3 / 4 };
	struct canvas label = canvas_in(area, 0), bar = canvas_in(area, 1);
	struct canvas percent = canvas_take_right(&label, cells(" 100%"));
	AUTO_FREE char *text = xasprintf(_("Reading %s"), file);

	screen_erase();
	canvas_text(&label, STYLE_STRONG, text);
	canvas_trough(bar);
	if (fraction > 0) {
		canvas_printf(&percent, STYLE_PLAIN, " %3.0f%%", floor(100 * fraction));
		chart_bar(bar, STYLE_CHART, fraction);
	}
	terminal_update();
}
