#include "model/compare.h"

#include <math.h>

#include "base/nls.h"
#include "base/units.h"
#include "model/hybrid.h"
#include "model/metric.h"

/* A smaller change, as a part of the baseline, has no trend. */
#define NOTABLE_CHANGE 0.05

/* One side of a change. */
struct side {
	const struct comparison *comparison;
	const struct measurement *measurement;
	struct column column;  /* bound to its events */
	const struct row *row; /* NULL if the total lacks it */
	const struct identity *id;
};

void comparison_deinit(struct comparison *comparison)
{
	measurement_deinit(&comparison->before);
	measurement_deinit(&comparison->now);
}

const char *comparison_why_unlike(const struct comparison *comparison)
{
	const struct frame *baseline = comparison->before.total;

	if (row_is_idle(frame_all(baseline), baseline->events->events.count))
		return _("nothing ran in the baseline; if pids differ, give -p a name");
	if (state_has_number(frame_all(baseline)->cpu_time.state) &&
	    state_has_number(frame_all(comparison->now.total)->cpu_time.state) &&
	    !frame_all(baseline)->capacity.amount !=
		    !frame_all(comparison->now.total)->capacity.amount)
		return _(
			"one of the baseline and this run is of whole CPUs, and the other of tasks");
	return NULL;
}

static struct cell elapsed(const struct column *column UNUSED, const struct frame *frame,
			   const struct row *row UNUSED)
{
	return frame->interval_ns ? cell_exact(ns_to_seconds(frame->interval_ns))
				  : (struct cell){ .state = VALUE_ABSENT };
}

static struct cell event_cost(const struct column *column, const struct frame *frame,
			      const struct row *row)
{
	struct value sum = hybrid_sum(frame->events, row, column->event, NO_ID);

	return cell_of_value(&sum);
}

static struct cell inclusive_cost(const struct column *column, const struct frame *frame,
				  const struct row *row)
{
	if (!row->inclusive && SCOPE_BIT(row->id.scope) & (CODE_SCOPES & ~TREE_SCOPES))
		return (struct cell){ .state = VALUE_ABSENT };
	return event_cost(column, frame, row_with_callees(row));
}

/* Unlike other counts, it leaves out the callees in a tree too: see cell_of_row. */
static struct cell own_cost(const struct column *column, const struct frame *frame,
			    const struct row *row)
{
	return event_cost(column, frame, row);
}

#define TIME(key_, heading_, scopes_, ...)                                                \
	{                                                                                 \
		.key = key_, .heading = heading_, .kind = COLUMN_METRIC,                  \
		.format = FORMAT_DURATION, .width = 6, .scopes = scopes_, .event = NO_ID, \
		.divisor = NO_ID, __VA_ARGS__                                             \
	}

const struct column time_columns[TIME_COLUMN_COUNT] = {
	[TIME_CPU] = TIME("cpu_ns", N_("CPU time"), EVERY_SCOPE, .compute = metric_amount,
			  .quantity = QUANTITY_CPU_TIME),
	[TIME_USER] = TIME("user_ns", N_("in user mode"), EVERY_SCOPE, .compute = metric_user_time),
	[TIME_KERNEL] = TIME("sys_ns", N_("in the kernel"), EVERY_SCOPE, .compute = metric_amount,
			     .quantity = QUANTITY_SYS_TIME),
	[TIME_ELAPSED] = TIME("interval", N_("elapsed"), SCOPE_BIT(SCOPE_ALL), .compute = elapsed),
};

const struct column *time_column_find(const char *key)
{
	for (size_t i = 0; i < TIME_COLUMN_COUNT; i++)
		if (!strcmp(time_columns[i].key, key))
			return &time_columns[i];
	return NULL;
}

struct column column_of_event_cost(const struct frame *frame, int event)
{
	vec_foreach (column, &frame->events->columns) {
		struct column cost = *column;

		cost.compute = event_cost;
		if (cost.kind == COLUMN_COUNT && cost.event == event)
			return cost;
	}
	return time_columns[TIME_CPU];
}

struct column comparison_cost(const struct comparison *comparison)
{
	const struct frame *now = comparison->now.total;
	const struct column *share = column_find(now->events, "share_pct");

	if (!share || (state_has_number(frame_all(now)->cpu_time.state) &&
		       state_has_number(frame_all(comparison->before.total)->cpu_time.state)))
		return time_columns[TIME_CPU];
	return column_of_event_cost(now, share->event);
}

struct column column_for_comparing(const struct frame *frame, const struct column *column)
{
	if (column->compute != metric_share && column->compute != metric_total)
		return *column;

	bool is_of_time = metric_share_is_of_time(frame->events, column);
	struct column cost =
		is_of_time ? time_columns[TIME_CPU] : column_of_event_cost(frame, column->event);

	if (cost.event != NO_ID)
		cost.compute = column->compute == metric_total ? inclusive_cost : own_cost;
	cost.kind = COLUMN_COUNT;
	cost.width = column->width;
	cost.sense = SENSE_HIGH_IS_BAD;
	return cost;
}

bool column_is_amount(const struct column *column)
{
	return column->kind == COLUMN_COUNT || column->compute == metric_samples ||
	       column->compute == metric_user_time ||
	       (column->compute == metric_amount &&
		quantity_table[column->quantity].kind != QUANTITY_LEVEL);
}

/* Whether it is 0 for what did not run. */
static bool adds_up(const struct column *column)
{
	return column_is_amount(column) || column->kind == COLUMN_RATE ||
	       (column->compute == metric_quantity &&
		quantity_table[column->quantity].kind != QUANTITY_LEVEL);
}

/* perf names the same event cycles:P or cycles:u, so its role will do. */
static int find_event(const struct event_list *list, const struct event_info *wanted)
{
	int found = event_list_find(list, wanted->name);

	if (found == NO_ID && wanted->role) {
		found = event_list_find_role(list, wanted->role);
		if (found != NO_ID && list->events.items[found].pmu && wanted->pmu &&
		    list->events.items[found].pmu != wanted->pmu)
			return NO_ID;
	}
	return found != NO_ID && list->events.items[found].mode == wanted->mode ? found : NO_ID;
}

/* False if the baseline did not count the same. */
static bool bind_column(const struct event_list *old, const struct event_list *events,
			const struct column *column, struct column *out)
{
	const struct event_info *event =
		column->event == NO_ID ? NULL : &events->events.items[column->event];

	*out = *column;
	if (time_column_find(column->key) && !column->formula)
		return true;
	if (event && column->kind >= COLUMN_RATE)
		return (out->event = find_event(old, event)) != NO_ID;

	const struct column *found = column_find(old, column->key);

	if (!found)
		return false;
	*out = *found;
	return !event || found->event == NO_ID ||
	       old->events.items[found->event].mode == event->mode;
}

static struct cell cell_of_row(const struct column *column, const struct frame *frame,
			       const struct row *row)
{
	return column->compute == own_cost ? own_cost(column, frame, row)
					   : column_cell(column, frame, row);
}

static struct cell whole_cell(const struct side *side, const struct frame *frame,
			      const struct row *row)
{
	scope_set scope = SCOPE_BIT(side->id->scope);

	if (row)
		return cell_of_row(&side->column, frame, row);
	if (!side->comparison->is_paired || !adds_up(&side->column) ||
	    !(side->measurement->total->scopes & ~frame_incomplete_scopes(frame) &
	      side->column.scopes & scope))
		return (struct cell){ .state = VALUE_ABSENT };
	return (struct cell){
		.state = side->column.compute(&side->column, frame, frame_all(frame)).state
	};
}

static bool is_per_second(const struct side *side)
{
	return side->comparison->per_second && column_is_amount(&side->column);
}

static struct cell compared_cell(const struct side *side, const struct frame *frame,
				 const struct row *row)
{
	struct cell cell = whole_cell(side, frame, row);

	return is_per_second(side) ? cell_divide(cell, frame_seconds(frame)) : cell;
}

/* For a mean whose runs are not at hand. NAN if it has none. */
static double stored_stddev(const struct side *side)
{
	const struct frame *total = side->measurement->total;
	const struct column *column = &side->column;
	const struct row *row = side->row;

	if (total->runs < 2 || !row || is_per_second(side))
		return NAN;
	if (column->compute == elapsed)
		return total->interval_spread.stddev;
	if (column->compute == metric_amount && column->quantity == QUANTITY_CPU_TIME)
		return row->id.scope == SCOPE_ALL ? total->cpu_spread.stddev : NAN;
	if (column->kind != COLUMN_COUNT || !row->spread || column->compute == inclusive_cost ||
	    SCOPE_BIT(row->id.scope) & TREE_SCOPES)
		return NAN;
	return row->spread[column->event].stddev;
}

/* The intervals of one run say nothing of how long another would take. */
static void find_spread(const struct side *side, struct estimate *estimate)
{
	const struct measurement *measurement = side->measurement;
	struct moments moments = { 0 };

	if (!measurement_has_intervals(measurement) ||
	    (side->comparison->per_second && side->column.compute != elapsed)) {
		vec_foreach (part, &measurement->parts) {
			struct cell cell = compared_cell(side, *part, frame_find(*part, side->id));

			if (state_has_number(cell.state))
				moments_add(&moments, cell.number);
		}
	}
	estimate->stddev =
		moments.count > 1 ? moments_spread(&moments).stddev : stored_stddev(side);
	if (isfinite(estimate->stddev))
		estimate->count = moments.count > 1 ? moments.count : measurement->total->runs;
}

static double period_of(const struct side *side, const struct row *row)
{
	struct value sum =
		hybrid_sum(side->measurement->total->events, row, side->column.event, NO_ID);

	return sum.samples ? sum.count / (double)sum.samples : 0;
}

/* A timer takes the samples of the whole, so only their division among rows is by chance. */
static void find_step(const struct side *side, struct estimate *estimate)
{
	const struct frame *total = side->measurement->total;
	const struct row *all = frame_all(total);

	if (side->column.kind < COLUMN_RATE || side->column.event == NO_ID ||
	    side->id->scope == SCOPE_ALL)
		return;
	/* Waits are timed, so their number does not limit the precision of their length. */
	if (role_is_off_cpu(total->events->events.items[side->column.event].role))
		return;
	estimate->step = fmax(period_of(side, all), side->row ? period_of(side, side->row) : 0) /
			 fmax(total->runs, 1);
	if (is_per_second(side) || side->column.kind == COLUMN_RATE)
		estimate->step /= ns_to_seconds(total->interval_ns);
	estimate->whole = compared_cell(side, total, all).number;
}

static bool is_time(const struct side *side)
{
	const struct column *column = &side->column;
	const struct event_info *events = side->measurement->total->events->events.items;

	return column->format == FORMAT_DURATION || column->compute == metric_quantity ||
	       (column->event != NO_ID && events[column->event].role == ROLE_CYCLES) ||
	       (column->divisor != NO_ID && events[column->divisor].role == ROLE_CYCLES);
}

static struct estimate measure(const struct side *side, struct compared_figure *out)
{
	const struct frame *total = side->measurement->total;
	struct cell cell = compared_cell(side, total, side->row);
	struct estimate estimate = { .mean = cell.number, .stddev = NAN, .is_time = is_time(side) };

	if (state_has_number(cell.state)) {
		find_spread(side, &estimate);
		find_step(side, &estimate);
	}
	*out = (struct compared_figure){ cell, whole_cell(side, total, side->row).number,
					 estimate.stddev };
	return estimate;
}

/* The row's part of all that both sides cost. */
static double share_of(struct side before, struct side now)
{
	struct column cost = comparison_cost(now.comparison);
	const struct frame *old = before.measurement->total, *total = now.measurement->total;

	if (now.id->scope == SCOPE_ALL)
		return 1;
	if (now.column.kind < COLUMN_RATE) {
		now.column = cost;
		if (!bind_column(old->events, total->events, &cost, &before.column))
			return 0;
	}

	double part = compared_cell(&before, old, before.row).number +
		      compared_cell(&now, total, now.row).number;
	double whole = compared_cell(&before, old, frame_all(old)).number +
		       compared_cell(&now, total, frame_all(total)).number;

	return whole > 0 ? fmin(part / whole, 1) : 0;
}

static enum trend trend_of(const struct column *column, const struct change *change)
{
	if (change->significance == SIGNIFICANCE_NOISE ||
	    fabs(change->difference.number) <= NOTABLE_CHANGE * fabs(change->before.cell.number))
		return TREND_NONE;
	if (column->sense == SENSE_NEUTRAL)
		return TREND_NEUTRAL;
	return (change->difference.number > 0) == (column->sense == SENSE_HIGH_IS_BAD)
		       ? TREND_WORSE
		       : TREND_BETTER;
}

struct change compare_row(const struct comparison *comparison, const struct row *row,
			  const struct column *column)
{
	const struct frame *baseline = comparison->before.total;
	struct side now = { comparison, &comparison->now, *column, row, &row->id };
	struct side before = { comparison, &comparison->before, *column,
			       frame_find(baseline, &row->id), &row->id };
	struct change change = { .before.stddev = NAN, .is_per_second = is_per_second(&now) };
	struct estimate later = measure(&now, &change.now);

	if (!bind_column(baseline->events, comparison->now.total->events, column, &before.column))
		return change;

	struct estimate earlier = measure(&before, &change.before);

	change.difference.state = state_combine(change.now.cell.state, change.before.cell.state);
	if (!state_has_number(change.difference.state))
		return change;
	change.difference.number = later.mean - earlier.mean;
	change.percent =
		change.difference.number == 0
			? change.difference
			: cell_divide(change.difference, cell_exact(fabs(earlier.mean) / 100));
	/* A partial figure may differ by what it lacks. */
	if (change.difference.state != VALUE_PARTIAL)
		change.significance = noise_judge(earlier, later, share_of(before, now));
	change.trend = trend_of(column, &change);
	return change;
}

char *change_format(struct change change, int decimals)
{
	if (change_is_from_zero(change))
		return xstrdup(_("new"));
	if (!state_has_number(change.percent.state))
		return xstrdup("-");

	double size = fabs(change.percent.number);

	return xasprintf("%+.*f%%", size < 1000 ? decimals : 0,
			 size * pow(10, decimals) < 0.5 ? 0 : change.percent.number);
}

const char *significance_name(enum significance significance)
{
	static const char *const names[] = { [SIGNIFICANCE_UNKNOWN] = N_("noise unknown"),
					     [SIGNIFICANCE_NOISE] = N_("within the noise"),
					     [SIGNIFICANCE_REAL] = N_("significant") };

	return _(names[significance]);
}

char *change_describe(struct change change)
{
	AUTO_FREE char *amount = change_format(change, 2);

	if (!state_has_number(change.difference.state))
		return steal(amount);
	return xasprintf("%s (%s)", amount, significance_name(change.significance));
}

enum change_shade change_shade(struct change change)
{
	bool is_more = change.difference.number > 0;

	if (change.significance == SIGNIFICANCE_REAL)
		return is_more ? SHADE_MORE : SHADE_LESS;
	if (change.trend == TREND_NONE)
		return SHADE_SAME;
	return is_more ? SHADE_PERHAPS_MORE : SHADE_PERHAPS_LESS;
}

const char *change_shade_name(enum change_shade shade)
{
	static const char *const names[CHANGE_SHADE_COUNT] = {
		[SHADE_LESS] = N_("less"),
		[SHADE_PERHAPS_LESS] = N_("perhaps less"),
		[SHADE_SAME] = N_("within the noise"),
		[SHADE_PERHAPS_MORE] = N_("perhaps more"),
		[SHADE_MORE] = N_("more"),
	};

	return _(names[shade]);
}
