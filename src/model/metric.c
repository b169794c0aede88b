#include "model/metric.h"

#include <sys/param.h>

#include "base/units.h"
#include "model/formula.h"
#include "model/hybrid.h"

/* Counters that watched the same time differ by less, as they are read one after another. */
#define SAME_TIME_SHARE 0.99

static struct cell percent(struct cell part, struct cell whole)
{
	part.number *= 100;
	return cell_divide(part, whole);
}

struct cell cell_of_quantity(enum quantity_kind kind, struct quantity quantity,
			     const struct frame *frame)
{
	struct cell cell = { .state = quantity.state, .number = (double)quantity.amount };

	if (kind == QUANTITY_COUNTER)
		return cell_divide(cell, frame_seconds(frame));
	return kind == QUANTITY_DURATION ? percent(cell, cell_exact((double)frame->interval_ns))
					 : cell;
}

struct cell metric_quantity(const struct column *column, const struct frame *frame,
			    const struct row *row)
{
	return cell_of_quantity(quantity_table[column->quantity].kind,
				row->quantities[column->quantity], frame);
}

struct cell metric_amount(const struct column *column, const struct frame *frame,
			  const struct row *row)
{
	return cell_of_quantity(QUANTITY_LEVEL, row->quantities[column->quantity], frame);
}

struct cell metric_of_capacity(const struct column *column, const struct frame *frame,
			       const struct row *row)
{
	return percent(metric_amount(column, frame, row), cell_exact((double)row->capacity.amount));
}

/* Less a kernel time that is only a lower bound, it could be anything. */
struct cell metric_user_time(const struct column *column UNUSED, const struct frame *frame UNUSED,
			     const struct row *row)
{
	enum value_state kernel =
		row->sys_time.state == VALUE_PARTIAL ? VALUE_NOT_COUNTED : row->sys_time.state;

	return (struct cell){ .state = state_combine(row->cpu_time.state, kernel),
			      .number =
				      (double)excess(row->cpu_time.amount, row->sys_time.amount) };
}

struct cell metric_busy(const struct column *column UNUSED, const struct frame *frame UNUSED,
			const struct row *row)
{
	if (!row->capacity.amount && !(SCOPE_BIT(row->id.scope) & CPU_SCOPES))
		return (struct cell){ .state = VALUE_ABSENT };
	return percent((struct cell){ .state = row->cpu_time.state,
				      .number = (double)row->cpu_time.amount },
		       cell_exact((double)row->capacity.amount));
}

/* Not if the cycles lack some time or some core type: they are then divided by their own time. */
static bool clock_fits(const struct value *clock, const struct value *cycles, bool names_pmu)
{
	if (!state_has_number(clock->state))
		return false;
	if (!cycles->covered_ns)
		return true;
	return cycles->state != VALUE_PARTIAL && clock->state != VALUE_PARTIAL &&
	       (!names_pmu || (double)cycles->covered_ns >= SAME_TIME_SHARE * clock->count);
}

struct cell metric_ghz(const struct column *column, const struct frame *frame,
		       const struct row *row)
{
	const struct event_info *event = &frame->events->events.items[column->event];
	struct value cycles = hybrid_sum(frame->events, row, column->event, NO_ID);
	const struct value *clock = column->divisor == NO_ID ? NULL : &row->values[column->divisor];

	/* The cycles of [other] are a remainder, for which no counted time is known. */
	if (clock && clock_fits(clock, &cycles, event->pmu) &&
	    (cycles.covered_ns || row->id.kind != ROW_OTHER))
		return cell_divide(cell_of_input(row, &cycles), cell_of_input(row, clock));
	if (event->sampled)
		return (struct cell){ .state = VALUE_ABSENT };
	return cell_divide(cell_of_value(&cycles), cell_exact((double)cycles.covered_ns));
}

struct cell metric_ratio(const struct column *column, const struct frame *frame,
			 const struct row *row)
{
	struct cell ratio = formula_ratio(column->event, column->divisor, frame, row);

	ratio.number *= column->factor;
	return ratio;
}

struct cell metric_formula(const struct column *column, const struct frame *frame,
			   const struct row *row)
{
	scope_set scopes = column->metric->scopes;

	if (!column->formula || (scopes && !(scopes & SCOPE_BIT(row->id.scope))))
		return (struct cell){ .state = VALUE_NOT_SUPPORTED };
	return formula_evaluate(column->formula, frame, row);
}

bool metric_is_over_threshold(const struct column *column, const struct frame *frame,
			      const struct row *row)
{
	if (!column->threshold || !state_has_number(column_cell(column, frame, row).state))
		return false;

	struct cell over = formula_evaluate(column->threshold, frame, row);

	return state_has_number(over.state) && over.number != 0;
}

struct cell metric_running(const struct column *column UNUSED, const struct frame *frame,
			   const struct row *row)
{
	struct cell lowest = { .state = VALUE_ABSENT };

	for (size_t i = 0; i < frame->events->events.count; i++) {
		const struct value *value = &row->values[i];

		if (value->state == VALUE_ABSENT || value->state == VALUE_NOT_SUPPORTED ||
		    frame->events->events.items[i].sampled)
			continue;
		if (!value->enabled_ns) {
			if (lowest.state == VALUE_ABSENT)
				lowest.state = VALUE_NOT_COUNTED;
			continue;
		}

		double share = value_running_pct(value);

		if (lowest.state != VALUE_EXACT || share < lowest.number)
			lowest = cell_exact(share);
	}
	return lowest;
}

/* The whole may be from /proc/stat, whose ticks are coarser than a task's time. */
static struct cell share_of_cpu_time(const struct frame *frame, const struct row *row)
{
	struct quantity part = row->cpu_time, whole = frame_all(frame)->cpu_time;

	return percent((struct cell){ .state = part.state, .number = (double)part.amount },
		       (struct cell){ .state = whole.state,
				      .number = (double)MAX(whole.amount, part.amount) });
}

/* Samples without periods have no count, and then each weighs the same. */
struct cell metric_weight(const struct frame *frame, const struct row *row, int event)
{
	struct value sum = hybrid_sum(frame->events, row, event, NO_ID);
	const struct value *all = &frame_all(frame)->values[event];

	if (sum.state == VALUE_NOT_COUNTED && all->state == VALUE_NOT_COUNTED && all->samples)
		return (struct cell){ .state = VALUE_SAMPLED, .number = (double)sum.samples };
	return cell_of_value(&sum);
}

/* The row that a line or an instruction is a part of, if it is one; or else NULL. */
static const struct row *annotated_function(const struct frame *frame, const struct row *row)
{
	const struct row_list *rows = &frame->rows[SCOPE_ANNOTATED];
	bool is_part = row->id.scope == SCOPE_LINE || row->id.scope == SCOPE_INSTRUCTION;

	return is_part && rows->count ? rows->items[0] : NULL;
}

/*
 * Without a PMU the first event is context switches, which say little about load. In -g wait and
 * -g vmstat it is task-clock, which cannot be opened on other users' tasks.
 */
bool metric_share_is_of_time(const struct event_list *events, const struct column *column)
{
	const struct event_info *first = &events->events.items[column->event];
	bool has_quantities = events->set && events->quantities & ~QUANTITY_BIT(LIFETIME);

	return !first->sampled &&
	       (events->lacks_pmu || (has_quantities && first->role == ROLE_CLOCK));
}

struct cell metric_share(const struct column *column, const struct frame *frame,
			 const struct row *row)
{
	if (metric_share_is_of_time(frame->events, column))
		return share_of_cpu_time(frame, row);

	const struct row *function = annotated_function(frame, row);

	return percent(metric_weight(frame, row, column->event),
		       metric_weight(frame, function ? function : frame_all(frame), column->event));
}

struct cell metric_total(const struct column *column, const struct frame *frame,
			 const struct row *row)
{
	const struct row *function = annotated_function(frame, row);
	const struct row *whole = function ? function->inclusive : frame_all(frame);

	if (!row->inclusive || !whole)
		return (struct cell){ .state = VALUE_ABSENT };
	return percent(metric_weight(frame, row->inclusive, column->event),
		       metric_weight(frame, whole, column->event));
}

struct cell metric_samples(const struct column *column, const struct frame *frame,
			   const struct row *row)
{
	if (!frame->events->events.items[column->event].sampled)
		return (struct cell){ .state = VALUE_ABSENT };
	return cell_exact((double)hybrid_sum(frame->events, row, column->event, NO_ID).samples);
}

struct cell metric_rate(const struct column *column, const struct frame *frame,
			const struct row *row)
{
	return cell_divide(cell_of_value(&row->values[column->event]), frame_seconds(frame));
}

struct cell metric_count(const struct column *column, const struct frame *frame UNUSED,
			 const struct row *row)
{
	return cell_of_value(&row->values[column->event]);
}

const char *metric_unit(const struct column *column)
{
	return column->metric && column->format != FORMAT_PERCENT ? column->metric->unit : NULL;
}
