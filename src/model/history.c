#include "model/history.h"

#include "model/total.h"

static void weigh(struct history *history, struct moment *moment)
{
	history->bytes -= moment->bytes;
	moment->bytes = sizeof(*moment) + frame_bytes(moment->frame);
	history->bytes += moment->bytes;
}

static void release(struct history *history, struct moment *moment)
{
	history->bytes -= moment->bytes;
	frame_unref(moment->frame);
}

static bool is_idle(const struct row *row, void *frame)
{
	return row_is_idle(row, ((const struct frame *)frame)->events->events.count);
}

static void drop_idle_tasks(struct history *history, struct moment *moment)
{
	if (moment->frame->references > 1)
		return;
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		if (SCOPE_BIT(scope) & TASK_SCOPES)
			frame_drop_rows(moment->frame, scope, is_idle, moment->frame);
	weigh(history, moment);
}

/* Adds the later moment into the earlier and releases it, if the two may be one. */
static bool merge(struct history *history, struct moment *earlier, struct moment *later)
{
	struct frame *sum = NULL;

	if (earlier->intervals + later->intervals > history->stride ||
	    !event_list_same(earlier->frame->events, later->frame->events))
		return false;
	total_add(&sum, earlier->frame);
	total_add(&sum, later->frame);
	sum->kind = FRAME_INTERVAL;
	sum->number = later->frame->number;
	frame_unref(earlier->frame);
	earlier->frame = sum;
	earlier->intervals += later->intervals;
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
		frame_unref(moment->frame);
	free(history->items);
	*history = (struct history){ .budget = history->budget, .policy = history->policy };
}

struct frame *history_newest(const struct history *history)
{
	return history->count ? history->items[history->count - 1].frame : NULL;
}

ptrdiff_t history_find(const struct history *history, const struct frame *frame)
{
	ptrdiff_t index = (ptrdiff_t)history->count - 1;

	while (index >= 0 && history->items[index].frame != frame)
		index--;
	return index;
}
