#include "model/column.h"

#include <math.h>
#include <stdio.h>
#include <sys/param.h>

/* Fewer samples than this give no ratio for a part of a profile. */
#define RATIO_MIN_SAMPLES 20

struct cell cell_of_input(const struct row *row, const struct value *value)
{
	if (value->state == VALUE_SAMPLED && row->id.scope != SCOPE_ALL &&
	    value->samples < RATIO_MIN_SAMPLES)
		return (struct cell){ .state = VALUE_NOT_COUNTED };
	return cell_of_value(value);
}

struct cell cell_divide(struct cell numerator, struct cell divisor)
{
	struct cell quotient = { .state = state_combine(numerator.state, divisor.state) };

	if (!state_has_number(quotient.state))
		return quotient;
	if (divisor.number == 0)
		return (struct cell){ .state = VALUE_NOT_COUNTED };
	quotient.number = numerator.number / divisor.number;
	return quotient;
}

struct cell column_cell(const struct column *column, const struct frame *frame,
			const struct row *row)
{
	if (!(column->scopes & SCOPE_BIT(row->id.scope)))
		return (struct cell){ .state = VALUE_ABSENT };

	if ((column->is_ratio || column->kind >= COLUMN_RATE) && row->inclusive &&
	    SCOPE_BIT(row->id.scope) & TREE_SCOPES)
		row = row->inclusive;

	struct cell cell = column->compute(column, frame, row);

	if (state_has_number(cell.state) && !isfinite(cell.number))
		return (struct cell){ .state = VALUE_NOT_COUNTED };
	return cell;
}

/* Three significant digits, in the largest fitting unit. Each unit is 1,000 of the one before. */
static void format_scaled(double number, const char *const *units, int width,
			  char out[CELL_TEXT_MAX])
{
	bool whole = number == floor(number);

	for (; fabs(number) >= 999.5 && units[1]; units++) {
		number /= 1000;
		whole = false;
	}
	if (fabs(number) >= 1e5) {
		snprintf(out, CELL_TEXT_MAX, "%.0e%s", number, *units);
		return;
	}

	int decimals = whole ? 0 : (fabs(number) < 99.95) + (fabs(number) < 9.995);

	while (snprintf(out, CELL_TEXT_MAX, "%.*f%s", decimals, number, *units) > width && decimals)
		decimals--;
}

static const char *const si_units[] = { "", "k", "M", "G", "T", "P", "E", NULL };
static const char *const time_units[] = { "ns", "us", "ms", "s", NULL };

void format_si(double number, char out[CELL_TEXT_MAX])
{
	format_scaled(number, si_units, CELL_TEXT_MAX, out);
}

/* Gives up decimals, never leading digits. */
static void format_fixed(double number, int decimals, int width, char out[CELL_TEXT_MAX])
{
	for (; decimals >= 0; decimals--)
		if (snprintf(out, CELL_TEXT_MAX, "%.*f", decimals, number) <=
		    MIN(width, CELL_TEXT_MAX - 1))
			return;
	format_scaled(number, si_units, width, out);
}

static void format_real(double number, int width, char out[CELL_TEXT_MAX])
{
	if (fabs(number) >= 999.5)
		format_scaled(number, si_units, width, out);
	else if (fabs(number) >= 0.1 || snprintf(out, CELL_TEXT_MAX, "%#.3g", number) > width)
		format_fixed(number, 2, width, out);
}

void cell_format(const struct column *column, struct cell cell, char out[CELL_TEXT_MAX])
{
	if (!state_has_number(cell.state)) {
		snprintf(out, CELL_TEXT_MAX, "-");
		return;
	}
	switch (column->format) {
	case FORMAT_TEXT:
		snprintf(out, CELL_TEXT_MAX, "%s", cell.text);
		break;
	case FORMAT_FLAG:
	case FORMAT_INTEGER:
		snprintf(out, CELL_TEXT_MAX, "%.0f", cell.number);
		break;
	case FORMAT_COVERAGE:
		snprintf(out, CELL_TEXT_MAX, "%.0f", floor(cell.number));
		break;
	case FORMAT_PERCENT:
		format_fixed(cell.number, 1, column->width, out);
		break;
	case FORMAT_RATIO:
		format_fixed(cell.number, 2, column->width, out);
		break;
	case FORMAT_REAL:
		format_real(cell.number, column->width, out);
		break;
	case FORMAT_SI:
		format_scaled(cell.number, si_units, column->width, out);
		break;
	case FORMAT_DURATION:
		format_scaled(cell.number, time_units, column->width, out);
		break;
	}
}

char state_mark(enum value_state state)
{
	if (state == VALUE_SCALED)
		return '~';
	return state == VALUE_PARTIAL ? '+' : ' ';
}
