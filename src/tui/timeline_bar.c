#include "tui/timeline_bar.h"

#include <limits.h>
#include <sys/param.h>

#include "base/nls.h"
#include "base/units.h"
#include "tui/chart.h"
#include "tui/overview.h"

#define LABEL_WIDTH 18
#define LEAST_STEPS 16
#define LEAST_TICK_CELLS 10
#define SECONDS_PER_DAY 86400

/* The least heights of screen that have room for each. */
#define HEIGHT_FOR_PEAKS 9
#define HEIGHT_FOR_AXIS 12
#define HEIGHT_FOR_MEANS 30

enum plot { PLOT_PEAK, PLOT_MEAN, PLOT_COUNT };

struct bar_cell {
	double figures[PLOT_COUNT]; /* NAN where nothing was counted */
	bool is_shown;
	bool has_gap;
};

struct cell_span {
	int first, end;
};

static const struct timeline *axis_of(const struct feeds *feeds)
{
	return feeds_can_seek(feeds) ? &feeds->overview : feeds->shown;
}

static int bar_width(void)
{
	return screen_area().width - LABEL_WIDTH - 1;
}

int timeline_bar_steps(void)
{
	return MAX(LEAST_STEPS, bar_width());
}

int timeline_bar_height(const struct view *view)
{
	const struct feeds *feeds = &view->context->feeds;
	int height = screen_area().height;

	if (view_can(view, SOURCE_LIVE) || height < HEIGHT_FOR_PEAKS)
		return 0;
	if (!feeds_can_seek(feeds))
		return feeds->shown->history.count > 1;
	return 1 + (height >= HEIGHT_FOR_AXIS) + (height >= HEIGHT_FOR_MEANS);
}

const char *timeline_bar_key(const struct history *history, const char *sort)
{
	const struct frame *frame = history_newest(history);
	const struct column *column = sort ? column_find(frame->events, sort) : NULL;
	AUTO_VEC struct column_list metrics = { 0 };

	if (column && column->kind != COLUMN_IDENTITY && column->scopes & SCOPE_BIT(SCOPE_ALL) &&
	    column_cell(column, frame, frame_all(frame)).state != VALUE_ABSENT)
		return column->key;
	chart_list_metrics(frame, SCOPE_ALL, &metrics);
	return metrics.count ? metrics.items[0]->key : "";
}

static double cell_of_time(struct time_range window, uint64_t time_ns)
{
	return fmin(1, (double)excess(time_ns, window.from_ns) /
			       (double)(window.to_ns - window.from_ns + 1)) *
	       bar_width();
}

/* A recording's moments stand at their times, so that gaps stay open; others stand in a row. */
static struct cell_span cells_of(const struct feeds *feeds, size_t index)
{
	const struct history *history = &axis_of(feeds)->history;
	struct time_range span = frame_span(history->items[index].frame);
	double each = (double)bar_width() / (double)history->count;
	double from = (double)index * each, to = from + each;

	/* The jitter of stamps must not look like a gap. */
	if (index && !history->items[index].has_gap)
		span.from_ns = frame_span(history->items[index - 1].frame).to_ns;
	if (feeds_can_seek(feeds)) {
		from = cell_of_time(feeds->window, span.from_ns);
		to = cell_of_time(feeds->window, span.to_ns);
	}
	if (lround(from) < lround(to))
		return (struct cell_span){ (int)lround(from), (int)lround(to) };

	int cell = MIN((int)((from + to) / 2), bar_width() - 1);

	return (struct cell_span){ cell, cell + 1 };
}

ptrdiff_t timeline_bar_moment_at(const struct view *view, int cell)
{
	const struct feeds *feeds = &view->context->feeds;
	ptrdiff_t nearest = 0;
	int least = INT_MAX;

	cell -= LABEL_WIDTH;
	for (size_t i = 0; i < axis_of(feeds)->history.count; i++) {
		struct cell_span span = cells_of(feeds, i);
		int distance = MAX(0, MAX(span.first - cell, cell - (span.end - 1)));

		if (distance < least) {
			least = distance;
			nearest = (ptrdiff_t)i;
		}
	}
	return nearest;
}

/* A total of the whole timeline marks none of it. */
static bool is_shown(const struct feeds *feeds, const struct frame *frame)
{
	struct time_range span = frame_span(frame);

	if (feeds_can_seek(feeds))
		return !range_equal(feeds->range, feeds->window) &&
		       (frame_is_within(frame, feeds->range) ||
			(span.from_ns <= feeds->range.from_ns && feeds->range.to_ns <= span.to_ns));
	if (feeds->shows_totals)
		return false;
	return feeds->marked ? frame_is_within(frame, feeds->range)
			     : frame == timeline_shown(feeds->shown);
}

/* Returns the highest peak. */
static double fill_cells(const struct feeds *feeds, const char *key, struct bar_cell *cells)
{
	const struct history *history = &axis_of(feeds)->history;
	struct series series = { history, 0, &frame_all(history_newest(history))->id, key };
	double highest = NAN;

	for (int i = 0; i < bar_width(); i++)
		cells[i] = (struct bar_cell){ .figures = { NAN, NAN } };
	for (size_t i = 0; i < history->count; i++) {
		const struct moment *moment = &history->items[i];
		struct cell_span span = cells_of(feeds, i);
		double peak = moment_peak(moment, key).figure;
		double mean = series_at(&series, (ptrdiff_t)i);

		highest = fmax(highest, peak);
		cells[span.first].has_gap |= moment->has_gap;
		for (struct bar_cell *cell = cells + span.first; cell < cells + span.end; cell++) {
			cell->figures[PLOT_PEAK] = fmax(cell->figures[PLOT_PEAK], peak);
			cell->figures[PLOT_MEAN] = fmax(cell->figures[PLOT_MEAN], mean);
			cell->is_shown |= is_shown(feeds, moment->frame);
		}
	}
	return highest;
}

static void draw_plot(struct canvas canvas, const struct bar_cell *cells, enum plot plot,
		      double highest)
{
	for (const struct bar_cell *cell = cells; cell < cells + bar_width(); cell++) {
		double figure = cell->figures[plot];

		canvas.selected = cell->is_shown;
		canvas_put(&canvas, isnan(figure) ? STYLE_DIM : STYLE_CHART,
			   isnan(figure) ? glyphs->trough
					 : glyphs->rising[chart_level(
						   figure, CHART_HEADROOM * highest, BAR_STEPS)]);
	}
}

static void draw_position(struct canvas canvas, const struct feeds *feeds)
{
	double last = ns_to_seconds(history_newest(&feeds->shown->history)->time_ns);
	const struct frame *frame = feeds_frame(feeds);

	if (feeds->shows_totals)
		canvas_printf(&canvas, STYLE_LABEL, " 0-%.1fs", last);
	else if (feeds->marked)
		canvas_printf(&canvas, STYLE_STRONG, " %.1f-%.1fs",
			      ns_to_seconds(excess(frame->time_ns, frame->interval_ns)),
			      ns_to_seconds(frame->time_ns));
	else if (canvas_printf(&canvas, STYLE_STRONG, " %.1fs", ns_to_seconds(frame->time_ns)))
		canvas_printf(&canvas, STYLE_LABEL, " / %.1fs", last);
}

static void draw_scale(struct canvas canvas, const struct column *column, double highest)
{
	char text[CELL_TEXT_MAX];

	if (!column || isnan(highest))
		return;
	cell_format(column, cell_exact(highest), text);
	canvas_printf(&canvas, STYLE_LABEL, " %s", column->heading);
	/* TRANSLATORS: the highest figure on the timeline; there is room for five letters. */
	canvas_printf(&canvas, STYLE_DIM, " %s %s", _("peak"), text);
}

static void draw_step(struct canvas canvas, uint64_t step_ns)
{
	static const struct {
		double seconds;
		char unit;
	} units[] = { { SECONDS_PER_DAY, 'd' }, { 3600, 'h' }, { 60, 'm' }, { 1, 's' } };
	double seconds = ns_to_seconds(step_ns);
	size_t i = 0;

	while (i + 1 < ARRAY_SIZE(units) && fmod(seconds, units[i].seconds) > 0)
		i++;
	canvas_printf(&canvas, STYLE_DIM, " %s %g%c", _("step"), seconds / units[i].seconds,
		      units[i].unit);
}

static bool has_gap_within(const struct bar_cell *cells, int first, int count)
{
	for (int i = first; i < MIN(first + count, bar_width()); i++)
		if (cells[i].has_gap)
			return true;
	return false;
}

/* Round times of the local clock, with the date at midnight. Gaps take precedence. */
static void draw_axis(struct canvas line, struct time_range window, const struct bar_cell *bar)
{
	uint64_t cell_ns = (window.to_ns - window.from_ns) / (uint64_t)bar_width();
	time_t tick = (time_t)(step_at_least(MAX(NS_PER_S, LEAST_TICK_CELLS * cell_ns)) / NS_PER_S);
	time_t time = (time_t)howmany(window.from_ns, NS_PER_S);
	struct tm local = { 0 };

	localtime_r(&time, &local);
	for (time = roundup(time + local.tm_gmtoff, tick) - local.tm_gmtoff;
	     (uint64_t)time * NS_PER_S < window.to_ns && localtime_r(&time, &local); time += tick) {
		int cell = (int)lround(cell_of_time(window, (uint64_t)time * NS_PER_S));
		struct canvas canvas = line;
		char text[sizeof("00:00:00")] = "";

		if (tick < 60)
			strftime(text, sizeof(text), "%T", &local);
		else if (tick < SECONDS_PER_DAY && (local.tm_hour || local.tm_min))
			strftime(text, sizeof(text), "%H:%M", &local);
		else
			strftime(text, sizeof(text), "%m-%d", &local);
		canvas_take(&canvas, cell);
		if (!has_gap_within(bar, cell, cells(text) + 1))
			canvas_printf(&canvas, STYLE_DIM, "%s%s", glyphs->branch, text);
	}
	for (int i = 0; i < bar_width(); i++) {
		struct canvas canvas = canvas_take(&line, 1);

		if (bar[i].has_gap)
			canvas_put(&canvas, STYLE_WARNING, "!");
	}
}

void timeline_bar_draw(const struct view *view, struct rect area)
{
	const struct feeds *feeds = &view->context->feeds;
	const struct history *history = &axis_of(feeds)->history;

	if (!area.height || bar_width() <= 0 || !history->count)
		return;

	AUTO_FREE struct bar_cell *cells = xcalloc((size_t)bar_width(), sizeof(*cells));
	const char *key = timeline_bar_key(history, view->sort);
	double highest = fill_cells(feeds, key, cells);

	for (int line = 0; line < area.height; line++) {
		struct canvas canvas = canvas_in(area, line);

		canvas_fill(canvas, STYLE_PLAIN);

		struct canvas label = canvas_take(&canvas, LABEL_WIDTH);

		if (line && line == area.height - 1) {
			draw_step(label, history->step_ns);
			draw_axis(canvas, feeds->window, cells);
			continue;
		}
		if (!feeds_can_seek(feeds))
			draw_position(label, feeds);
		else if (line)
			canvas_printf(&label, STYLE_DIM, " %s", _("mean"));
		else
			draw_scale(label, column_find(history_newest(history)->events, key),
				   highest);
		draw_plot(canvas, cells, line ? PLOT_MEAN : PLOT_PEAK, highest);
	}
}
