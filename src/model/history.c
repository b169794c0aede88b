#include "model/history.h"

#include "model/stacks.h"
#include "model/total.h"

static void weigh(struct history *history, struct moment *moment)
{
	history->bytes -= moment->bytes;
	moment->bytes = sizeof(*moment) + frame_bytes(moment->frame);
	if (moment->peaks)
		moment->bytes += moment->frame->events->columns.count * sizeof(struct peak);
	history->bytes += moment->bytes;
}

static void release(struct history *history, struct moment *moment)
{
	history->bytes -= moment->bytes;
	frame_unref(moment->frame);
	free(moment->peaks);
}

struct idle_filter {
	size_t event_count;
	struct table unneeded; /* by pid: the idle processes from which no active one descends */
};

static void find_unneeded(struct idle_filter *filter, const struct row_list *processes)
{
	vec_foreach (row, processes)
		if (row_is_idle(*row, filter->event_count))
			table_add(&filter->unneeded, (uint64_t)(*row)->id.pid, *row);
	vec_foreach (row, processes)
		for (const struct row *needed = row_is_idle(*row, filter->event_count) ? NULL
										       : *row;
		     needed;)
			needed = table_take(&filter->unneeded, (uint64_t)needed->id.ppid);
}

/* Idle ancestors stay, as they hold the tree of processes together. */
static bool is_idle(const struct row *row, void *context)
{
	const struct idle_filter *filter = context;

	return row_is_idle(row, filter->event_count) &&
	       (row->id.scope != SCOPE_PROCESS ||
		table_get(&filter->unneeded, (uint64_t)row->id.pid));
}

static void drop_idle_tasks(struct history *history, struct moment *moment)
{
	struct idle_filter filter = { .event_count = moment->frame->events->events.count };

	if (moment->frame->references > 1)
		return;
	find_unneeded(&filter, &moment->frame->rows[SCOPE_PROCESS]);
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		if (SCOPE_BIT(scope) & TASK_SCOPES)
			frame_drop_rows(moment->frame, scope, is_idle, &filter);
	table_deinit(&filter.unneeded);
	weigh(history, moment);
}

static struct peak peak_of_interval(const struct frame *frame, const struct column *column)
{
	struct cell cell = { .state = VALUE_ABSENT };

	if (column && column->kind != COLUMN_IDENTITY && column->scopes & SCOPE_BIT(SCOPE_ALL))
		cell = column_cell(column, frame, frame_all(frame));
	return (struct peak){ state_has_number(cell.state) ? cell.number : NAN,
			      frame_middle(frame) };
}

struct peak moment_peak(const struct moment *moment, const char *key)
{
	const struct event_list *events = moment->frame->events;
	const struct column *column = column_find(events, key);

	return column && moment->peaks ? moment->peaks[column - events->columns.items]
				       : peak_of_interval(moment->frame, column);
}

static void merge_peaks(struct moment *earlier, const struct moment *later)
{
	const struct event_list *events = earlier->frame->events;
	bool is_first = !earlier->peaks;

	if (is_first)
		earlier->peaks = xcalloc(events->columns.count, sizeof(struct peak));
	for (size_t i = 0; i < events->columns.count; i++) {
		const struct column *column = &events->columns.items[i];
		struct peak *kept = &earlier->peaks[i];
		struct peak next = later->peaks ? moment_peak(later, column->key)
						: peak_of_interval(later->frame, column);

		if (is_first)
			*kept = peak_of_interval(earlier->frame, column);
		if (next.figure > kept->figure || isnan(kept->figure))
			*kept = next;
	}
}

static bool is_after_gap(const struct frame *before, const struct frame *frame)
{
	return frame_span(frame).from_ns >= frame_span(before).to_ns + HISTORY_GAP_NS;
}

static bool is_after_step_back(const struct frame *before, const struct frame *frame)
{
	return frame_span(frame).from_ns + HISTORY_GAP_NS <= frame_span(before).to_ns;
}

/* An interval that is about as long as the step stays alone. */
static bool share_step(uint64_t step_ns, const struct frame *before, const struct frame *frame)
{
	return frame->interval_ns + frame->interval_ns / 2 < step_ns &&
	       frame_middle(before) / step_ns == frame_middle(frame) / step_ns &&
	       !is_after_step_back(before, frame);
}

/* Adds the later moment into the earlier and releases it, if the two may be one. */
static bool merge(struct history *history, struct moment *earlier, struct moment *later)
{
	if ((earlier->intervals + later->intervals > history->stride &&
	     !share_step(history->step_ns, earlier->frame, later->frame)) ||
	    !event_list_same(earlier->frame->events, later->frame->events))
		return false;

	bool is_own_sum = earlier->peaks && earlier->frame->references == 1;
	struct frame *sum = is_own_sum ? frame_ref(earlier->frame) : NULL;

	merge_peaks(earlier, later);
	if (!sum)
		total_add(&sum, earlier->frame);
	total_add(&sum, later->frame);
	sum->kind = FRAME_INTERVAL;
	frame_unref(earlier->frame);
	earlier->frame = sum;
	earlier->intervals += later->intervals;
	earlier->has_gap |= later->has_gap;
	weigh(history, earlier);
	release(history, later);
	return true;
}

/* Halves the resolution. False if no two neighbours could be added up. */
static bool coarsen(struct history *history)
{
	size_t before = history->count, stride = history->stride, kept = 1;

	history->stride = stride ? 2 * stride : 2;
	for (size_t i = 1; i < before; i++)
		if (!merge(history, &history->items[kept - 1], &history->items[i]))
			history->items[kept++] = history->items[i];
	history->count = kept;
	if (kept == before)
		history->stride = stride;
	return kept < before;
}

void history_add(struct history *history, struct frame *frame)
{
	struct moment moment = { .frame = frame_ref(frame), .intervals = 1 };
	struct moment *previous = history->count ? &history->items[history->count - 1] : NULL;

	moment.has_gap = previous && (is_after_gap(previous->frame, frame) ||
				      is_after_step_back(previous->frame, frame));
	weigh(history, &moment);
	if (previous)
		drop_idle_tasks(history, previous);
	if (!previous || !merge(history, previous, &moment))
		vec_push(history, moment);
	while (history->bytes > history->budget && history->count > 1) {
		if (history->policy == HISTORY_COARSEN && coarsen(history))
			continue;
		release(history, &history->items[0]);
		vec_remove(history, 0);
	}
}

void history_clear(struct history *history)
{
	vec_foreach (moment, history)
		release(history, moment);
	free(history->items);
	*history = (struct history){ .budget = history->budget, .policy = history->policy };
}

struct frame *history_newest(const struct history *history)
{
	return history->count ? history->items[history->count - 1].frame : NULL;
}

/* A figure that was collected for only a part of the time would be divided by all of it. */
static bool has_same_figures(const struct row *earlier, const struct row *later)
{
	for (size_t i = QUANTITY_FIRST_OPTIONAL; i < QUANTITY_COUNT; i++)
		if (state_has_number(later->quantities[i].state) &&
		    !state_has_number(earlier->quantities[i].state))
			return false;
	return true;
}

/* The advice for all rows together may name a throttled one, which is followed only once seen. */
static bool has_throttled_rows(const struct frame *earlier, const struct frame *later)
{
	for (enum scope scope = SCOPE_PROCESS; scope <= SCOPE_CGROUP; scope++) {
		vec_foreach (row, &later->rows[scope]) {
			if (!(*row)->throttled.amount)
				continue;

			const struct row *before = frame_find(earlier, &(*row)->id);

			if (!before || !state_has_number(before->throttled.state))
				return false;
		}
	}
	return true;
}

static void add_judged_rows(struct frame **sum, const struct frame *frame,
			    const struct identity *id)
{
	CLEANUP(frame_unref) struct frame *part = frame_like(frame);
	size_t event_count = frame->events->events.count;

	if (id->scope != SCOPE_ALL)
		row_add(frame_row(part, id), frame_find(frame, id), event_count);
	for (enum scope scope = SCOPE_PROCESS; id->scope == SCOPE_ALL && scope <= SCOPE_CGROUP;
	     scope++)
		vec_foreach (row, &frame->rows[scope])
			if ((*row)->throttled.amount)
				row_add(frame_row(part, &(*row)->id), *row, event_count);
	total_add(sum, part);
}

struct frame *history_recent(const struct history *history, size_t last, const struct identity *id,
			     uint64_t span_ns)
{
	const struct frame *newest = history->items[last].frame;
	struct frame *sum = NULL;
	size_t first = last;

	for (uint64_t length_ns = newest->interval_ns; first && length_ns < span_ns; first--) {
		const struct frame *earlier = history->items[first - 1].frame;
		const struct row *row = frame_find(earlier, id);

		if (!row || !event_list_same(earlier->events, newest->events) ||
		    !has_same_figures(row, frame_find(newest, id)) ||
		    (id->scope == SCOPE_ALL && !has_throttled_rows(earlier, newest)))
			break;
		length_ns += earlier->interval_ns;
	}
	for (size_t i = first; i <= last; i++)
		add_judged_rows(&sum, history->items[i].frame, id);
	return sum;
}

struct time_range history_span(const struct history *history)
{
	struct time_range span = { 0 };

	vec_foreach (moment, history)
		span = moment == history->items ? frame_span(moment->frame)
						: range_join(span, frame_span(moment->frame));
	return span;
}

ptrdiff_t history_find_time(const struct history *history, uint64_t time_ns)
{
	ptrdiff_t found = 0;
	uint64_t latest_ns = 0;

	vec_foreach (moment, history) {
		uint64_t from_ns = frame_span(moment->frame).from_ns;

		if (from_ns <= time_ns && from_ns >= latest_ns) {
			latest_ns = from_ns;
			found = moment - history->items;
		}
	}
	return found;
}

ptrdiff_t history_find(const struct history *history, const struct frame *frame)
{
	ptrdiff_t index = (ptrdiff_t)history->count - 1;

	while (index >= 0 && history->items[index].frame != frame)
		index--;
	return index;
}
