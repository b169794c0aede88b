#include "tui/figure.h"

#include <math.h>
#include <stdio.h>

#include "tui/advice.h"

/* A smaller change, as a part of the baseline's figure, is not coloured. */
#define NOTABLE_CHANGE 0.05

/* With as many decimals as fit. */
static void format_signed(double number, int decimals, const char *unit, int width,
			  char out[CELL_TEXT_MAX])
{
	for (; isfinite(number) && decimals >= 0; decimals--) {
		double shown = fabs(number) * pow(10, decimals) < 0.5 ? 0 : number;

		if (snprintf(out, CELL_TEXT_MAX, "%+.*f%s", decimals, shown, unit) <= width)
			return;
	}
	snprintf(out, CELL_TEXT_MAX, number > 0 ? "+++" : "---");
}

static enum style style_of_change(const struct column *column, double now, double before)
{
	if (fabs(now - before) <= NOTABLE_CHANGE * fabs(before))
		return STYLE_DIM;
	if (column->sense == SENSE_NEUTRAL)
		return STYLE_PLAIN;
	return (now > before) == (column->sense == SENSE_HIGH_IS_BAD) ? STYLE_BAD : STYLE_GOOD;
}

/* Rates change in percent, and ratios and percentages by their difference. */
static void show_change(struct figure *figure, const struct column *column, struct cell now,
			struct cell before)
{
	double change = now.number - before.number;

	figure->style = style_of_change(column, now.number, before.number);
	figure->mark = state_mark(state_combine(now.state, before.state));
	if (column->kind == COLUMN_RATE)
		format_signed(change != 0 ? 100 * change / before.number : 0, 0, "%", column->width,
			      figure->text);
	else
		format_signed(change, column->format == FORMAT_PERCENT ? 1 : 2, "", column->width,
			      figure->text);
}

/* Counts grow with the interval, and coverage is about the measurement, so neither compares. */
static bool is_comparable(const struct column *column)
{
	return column->kind == COLUMN_RATE ||
	       (column->kind == COLUMN_METRIC && column->format != FORMAT_COVERAGE &&
		strcmp(column->key, "samples") != 0);
}

struct figure figure_of(const struct column *column, const struct frame *frame,
			const struct row *row, const struct frame *baseline)
{
	struct cell cell = column_cell(column, frame, row);
	struct figure figure = { .mark = state_mark(cell.state), .style = STYLE_DIM };

	if (state_has_number(cell.state) && baseline && is_comparable(column)) {
		struct cell before = frame_cell(baseline, &row->id, column->key);

		if (state_has_number(before.state)) {
			show_change(&figure, column, cell, before);
			return figure;
		}
		return (struct figure){ .text = "-", .mark = ' ', .style = STYLE_DIM };
	}
	cell_format(column, cell, figure.text);
	if (state_has_number(cell.state))
		figure.style = advice_style(column, frame, row, cell);
	return figure;
}

bool figure_draw_labelled(struct pen *pen, const struct column *column, struct figure figure)
{
	if (cells(column->heading) + cells(figure.text) + 2 > pen_room(pen))
		return false;
	pen_printf(pen, STYLE_LABEL, "%s ", column->heading);
	return pen_printf(pen, figure.style == STYLE_PLAIN ? STYLE_STRONG : figure.style, "%s%c",
			  figure.text, figure.mark);
}
