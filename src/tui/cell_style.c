#include "tui/cell_style.h"

#include <math.h>
#include <stdio.h>

#include "base/nls.h"
#include "model/compare.h"
#include "model/metric.h"

#define HIGH_IPC 2.0

/* Rules of thumb. */
static const struct rule {
	const char *key; /* of a column; or else the rate of the event with the role */
	enum event_role role;
	double notable, alarming;
} rules[] = {
	{ NULL, ROLE_MAJOR_FAULTS, 50, 500 },
	{ NULL, ROLE_FAULTS, 50e3, 200e3 },
	{ NULL, ROLE_SWITCHES, 20e3, 100e3 },
	{ "cache_mpki", ROLE_NONE, 5, 15 },
	{ "branch_miss_pct", ROLE_NONE, 3, 8 },
	{ "dtlb_miss_pct", ROLE_NONE, 1, 5 },
	{ "l1d_miss_pct", ROLE_NONE, 10, 25 },
	{ "backend_pct", ROLE_NONE, 40, 60 },
	{ "frontend_pct", ROLE_NONE, 25, 40 },
	{ "bad_spec_pct", ROLE_NONE, 15, 25 },
	{ "ipc", ROLE_NONE, 0.8, 0.5 },
	{ "cache_miss_pct", ROLE_NONE, 30, 60 },
	{ "llc_miss_pct", ROLE_NONE, 30, 60 },
	{ "stall_backend_pct", ROLE_NONE, 40, 60 },
	{ "stall_frontend_pct", ROLE_NONE, 25, 40 },
	{ "running_pct", ROLE_NONE, 99, 20 },
	{ "wait_pct", ROLE_NONE, 20, 50 },
	{ "disk_wait_pct", ROLE_NONE, 20, 50 },
	{ "cpu_pressure_pct", ROLE_NONE, 20, 50 },
	{ "io_pressure_pct", ROLE_NONE, 20, 50 },
	{ "memory_pressure_pct", ROLE_NONE, 10, 25 },
	{ "throttled_pct", ROLE_NONE, 10, 25 },
	{ "steal_pct", ROLE_NONE, 10, 25 },
};

static bool applies(const struct rule *rule, const struct column *column, const struct frame *frame)
{
	if (rule->key)
		return column->kind == COLUMN_METRIC && !strcmp(rule->key, column->key);
	return column->kind == COLUMN_RATE &&
	       frame->events->events.items[column->event].role == rule->role;
}

static enum style judge(const struct rule *rule, const struct frame *frame, const struct row *row,
			double number)
{
	double direction = rule->alarming > rule->notable ? 1 : -1;

	/* The limits on rates are for one CPU. */
	if (!rule->key && row->capacity.amount > frame->interval_ns)
		number *= (double)frame->interval_ns / (double)row->capacity.amount;
	if (number * direction > rule->alarming * direction)
		return STYLE_BAD;
	return number * direction > rule->notable * direction ? STYLE_WARNING : STYLE_PLAIN;
}

static bool barely_ran(const struct frame *frame, const struct row *row)
{
	return row->id.kind == ROW_IDLE || frame_row_barely_ran(frame, row, DEFAULT_MIN_CPU_PCT);
}

static enum style advice_style(const struct column *column, const struct frame *frame,
			       const struct row *row, struct cell cell)
{
	if (column->kind == COLUMN_IDENTITY)
		return STYLE_PLAIN;
	if (cell.number == 0 || (column->is_ratio && barely_ran(frame, row)))
		return STYLE_DIM;
	if (!strcmp(column->key, "ipc") && cell.number >= HIGH_IPC)
		return STYLE_GOOD;
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (applies(&rules[i], column, frame))
			return judge(&rules[i], frame, row, cell.number);
	return STYLE_PLAIN;
}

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

/* Rates, sizes and costs change in percent, and ratios and percentages by their difference. */
static void show_change(struct styled_cell *styled, const struct column *column,
			struct change change)
{
	static const enum style styles[] = { [TREND_NONE] = STYLE_DIM,
					     [TREND_NEUTRAL] = STYLE_PLAIN,
					     [TREND_BETTER] = STYLE_GOOD,
					     [TREND_WORSE] = STYLE_BAD };

	styled->style = styles[change.trend];
	styled->mark = state_mark(change.difference.state);
	if (column->kind < COLUMN_RATE && column->format != FORMAT_SI &&
	    column->format != FORMAT_DURATION)
		format_signed(change.difference.number, column->format == FORMAT_PERCENT ? 1 : 2,
			      "", column->width, styled->text);
	else if (change_is_from_zero(change))
		snprintf(styled->text, sizeof(styled->text), "%s", _("new"));
	else
		format_signed(change.percent.number, 0, "%", column->width, styled->text);
}

/* Counts grow with the interval, and coverage is about the measurement, so neither compares. */
static bool is_comparable(const struct column *column)
{
	return column->kind == COLUMN_RATE ||
	       (column->kind == COLUMN_METRIC && column->format != FORMAT_COVERAGE &&
		strcmp(column->key, "samples") != 0);
}

struct styled_cell cell_style(const struct column *column, const struct frame *frame,
			      const struct row *row, const struct frame *baseline)
{
	struct cell cell = column_cell(column, frame, row);
	struct styled_cell styled = { .mark = state_mark(cell.state), .style = STYLE_DIM };

	if (state_has_number(cell.state) && baseline && is_comparable(column)) {
		struct comparison comparison = comparison_of_frames(baseline, frame);
		struct column compared = column_for_comparing(frame, column);

		/* A task or function has no row while it costs nothing. */
		comparison.is_paired = SCOPE_BIT(row->id.scope) & (TASK_SCOPES | CODE_SCOPES);

		struct change change = compare_row(&comparison, row, &compared);

		if (state_has_number(change.difference.state)) {
			show_change(&styled, &compared, change);
			return styled;
		}
		return (struct styled_cell){ .text = "-", .mark = ' ', .style = STYLE_DIM };
	}
	if (metric_is_over_threshold(column, frame, row) && !barely_ran(frame, row)) {
		struct column narrower = column_after_mark(column);
		char figure[CELL_TEXT_MAX];

		cell_format(&narrower, cell, figure);
		snprintf(styled.text, sizeof(styled.text), "*%.*s", CELL_TEXT_MAX - 2, figure);
		styled.style = STYLE_WARNING;
		return styled;
	}
	cell_format(column, cell, styled.text);
	if (state_has_number(cell.state))
		styled.style = advice_style(column, frame, row, cell);
	return styled;
}

bool cell_draw_labelled(struct canvas *canvas, const struct column *column,
			struct styled_cell styled)
{
	if (cells(column->heading) + cells(styled.text) + 2 > canvas_room(canvas))
		return false;
	canvas_printf(canvas, STYLE_LABEL, "%s ", column->heading);
	return canvas_printf(canvas, styled.style == STYLE_PLAIN ? STYLE_STRONG : styled.style,
			     "%s%c", styled.text, styled.mark);
}
