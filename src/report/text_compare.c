#include "report/text_compare.h"

#include <math.h>
#include <sys/param.h>

#include "base/calendar.h"
#include "base/nls.h"
#include "base/text.h"
#include "base/units.h"
#include "report/encode.h"

#define MIN_NAME_WIDTH 16
#define MAX_NAME_WIDTH 36
#define FIGURE_WIDTH 8
#define SPREAD_WIDTH 8
#define CHANGE_WIDTH 8

struct changes_writer {
	struct buffer *out;
	const struct comparison *comparison;
	size_t name_width;
};

static void put_figure(struct buffer *out, const struct column *column, struct cell cell, int width)
{
	char text[CELL_TEXT_MAX];

	if (column == &time_columns[TIME_ELAPSED])
		cell.number *= (double)NS_PER_S;
	cell_format(column, cell, text);
	buffer_printf(out, "%*s%c", width, text, state_mark(cell.state));
}

static void put_side(struct buffer *out, const struct column *column, struct compared_figure figure)
{
	put_figure(out, column, figure.cell, FIGURE_WIDTH);
	if (isfinite(figure.stddev) && figure.cell.number > 0) {
		double pct = 100 * figure.stddev / figure.cell.number;

		buffer_printf(out, "+-%4.*f%% ", pct < 99.95, pct);
	} else {
		buffer_repeat(out, ' ', SPREAD_WIDTH);
	}
}

static void put_line(const struct changes_writer *writer, const struct column *column,
		     const char *name)
{
	const struct comparison *comparison = writer->comparison;
	struct change change = compare_row(comparison, frame_all(comparison->now.total), column);
	AUTO_FREE char *amount = change_format(change, 2);
	struct buffer *out = writer->out;

	if (change.now.cell.state == VALUE_ABSENT)
		return;
	buffer_puts(out, " ");
	text_put_left(out, name, writer->name_width);
	put_side(out, column, change.before);
	put_side(out, column, change.now);
	text_put_right(out, amount, CHANGE_WIDTH);
	if (state_has_number(change.difference.state))
		buffer_printf(out, " (%s)", significance_name(change.significance));
	encode_line_end(out);
}

/* Which baseline it is, as far as its figures say. */
static void put_baseline(struct buffer *out, const struct comparison *comparison)
{
	const struct frame *baseline = comparison->before.total;

	buffer_puts(out, " ");
	if (comparison->per_second) {
		buffer_printf(out, _("For each second of %.1f s, and of the baseline's %.1f s"),
			      ns_to_seconds(comparison->now.total->interval_ns),
			      ns_to_seconds(baseline->interval_ns));
	} else {
		unsigned int runs = MAX(baseline->runs, 1);

		buffer_printf(
			out,
			P_("The baseline is %u run", "The baseline is the mean of %u runs", runs),
			runs);
	}
	if (comparison->per_second && baseline->wall_ns && !baseline->runs) {
		AUTO_FREE char *span =
			calendar_format_range(frame_span(baseline).from_ns, baseline->wall_ns);

		buffer_printf(out, ", %s", span);
	}
	buffer_puts(out, "\n\n");
}

static bool is_shown(const struct event_list *events, const struct column *column)
{
	if (column->kind == COLUMN_COUNT)
		return !events->events.items[column->event].auxiliary;
	return column_is_event_metric(column) ||
	       (column->needs && !events->quantities_are_minor && column->kind == COLUMN_METRIC);
}

static char *label_of(const struct event_list *events, const struct column *column)
{
	if (column->kind != COLUMN_COUNT)
		return xstrdup(column->heading);

	const struct event_info *event = &events->events.items[column->event];

	return xasprintf("%s%s", event->name, event_suffix(event));
}

static void put_columns(const struct changes_writer *writer, enum column_kind kind)
{
	const struct event_list *events = writer->comparison->now.total->events;

	vec_foreach (column, &events->columns) {
		AUTO_FREE char *label = label_of(events, column);

		if (column->kind == kind && is_shown(events, column))
			put_line(writer, column, label);
	}
}

void text_put_changes(struct buffer *out, const struct comparison *comparison)
{
	const struct event_list *events = comparison->now.total->events;
	struct changes_writer writer = { out, comparison, MIN_NAME_WIDTH };

	vec_foreach (column, &events->columns) {
		AUTO_FREE char *label = label_of(events, column);

		if (is_shown(events, column))
			writer.name_width =
				MAX(writer.name_width, MIN(text_width(label), MAX_NAME_WIDTH));
	}
	put_baseline(out, comparison);
	buffer_printf(out, " %*s%*s %*s%*s %*s%*s\n", (int)writer.name_width, "", FIGURE_WIDTH,
		      "BASELINE", SPREAD_WIDTH, "", FIGURE_WIDTH, "NOW", SPREAD_WIDTH, "",
		      CHANGE_WIDTH, "CHANGE%");
	put_line(&writer, &time_columns[TIME_CPU], _(time_columns[TIME_CPU].heading));
	put_line(&writer, &time_columns[TIME_KERNEL], _(time_columns[TIME_KERNEL].heading));
	put_columns(&writer, COLUMN_COUNT);
	put_columns(&writer, COLUMN_METRIC);
	if (!comparison->per_second)
		put_line(&writer, &time_columns[TIME_ELAPSED],
			 _(time_columns[TIME_ELAPSED].heading));
}

void text_put_change_headings(struct buffer *out)
{
	buffer_printf(out, "%*s %*s %*s  ", FIGURE_WIDTH, "BASELINE", FIGURE_WIDTH - 1, "NOW",
		      CHANGE_WIDTH, "CHANGE%");
}

void text_put_change_cells(struct buffer *out, const struct comparison *comparison,
			   const struct row *row, const struct column *column)
{
	static const char marks[] = {
		[SIGNIFICANCE_UNKNOWN] = ' ', [SIGNIFICANCE_NOISE] = '?', [SIGNIFICANCE_REAL] = '*'
	};
	struct change change = compare_row(comparison, row, column);
	bool is_gone = change.difference.number < 0 &&
		       row_is_idle(row, comparison->now.total->events->events.count);
	AUTO_FREE char *amount = is_gone ? xstrdup(_("gone")) : change_format(change, 1);

	put_figure(out, column, change.before.cell, FIGURE_WIDTH);
	put_figure(out, column, change.now.cell, FIGURE_WIDTH - 1);
	text_put_right(out, amount, CHANGE_WIDTH);
	buffer_printf(out, "%c ", marks[change.significance]);
}

void text_put_change_legend(struct buffer *out)
{
	buffer_printf(
		out, "\n %s\n",
		_("* significant   ? within the noise   neither: noise unknown; -r measures it"));
}
