#include "model/measurement.h"

#include "model/rename.h"
#include "model/total.h"

void measurement_deinit(struct measurement *measurement)
{
	frame_unref(measurement->total);
	run_list_deinit(&measurement->parts);
	*measurement = (struct measurement){ 0 };
}

static void merge_parts(struct measurement *measurement)
{
	struct frame **parts = measurement->parts.items;

	measurement->parts.count /= 2;
	measurement->merges++;
	for (size_t i = 0; i < measurement->parts.count; i++) {
		parts[i] = parts[2 * i];
		total_add(&parts[i], parts[2 * i + 1]);
		frame_unref(parts[2 * i + 1]);
	}
}

static void add_interval(struct measurement *measurement, const struct frame *interval)
{
	if (!measurement->room) {
		if (measurement->parts.count == MEASUREMENT_MAX_PARTS)
			merge_parts(measurement);
		vec_push(&measurement->parts, NULL);
		measurement->room = (size_t)1 << measurement->merges;
	}
	total_add(&measurement->parts.items[measurement->parts.count - 1], interval);
	measurement->room--;
}

static void keep_parts(struct measurement *measurement, size_t count)
{
	while (measurement->parts.count > count)
		frame_unref(measurement->parts.items[--measurement->parts.count]);
}

static void finish(struct measurement *measurement, struct frame *total)
{
	struct run_list *parts = &measurement->parts;

	measurement->total = frame_ref(total);
	if (!measurement_has_intervals(measurement)) {
		/* A run that failed comes last, and is not in the mean. */
		keep_parts(measurement, parts->count < total->runs ? 0 : total->runs);
		return;
	}
	/* A short part varies more than the others. */
	if (parts->items[parts->count - 1]->interval_ns < parts->items[0]->interval_ns / 2)
		keep_parts(measurement, parts->count - 1);
	vec_foreach (part, parts)
		frame_rename_code(*part, &total->late_names);
}

static bool starts_afresh(const struct measurement *measurement, const struct frame *next)
{
	const struct frame *first = measurement->parts.count ? measurement->parts.items[0] : NULL;

	if (measurement->total || !first)
		return true;
	if (first->kind == FRAME_RUN)
		return first->machine != next->machine;
	return next->kind == FRAME_RUN || first->machine != next->machine ||
	       !event_list_same(first->events, next->events);
}

void measurement_add(struct measurement *measurement, struct frame *frame)
{
	if (starts_afresh(measurement, frame))
		measurement_deinit(measurement);
	if (frame->kind == FRAME_TOTAL)
		finish(measurement, frame);
	else if (frame->kind == FRAME_RUN)
		vec_push(&measurement->parts, frame_ref(frame));
	else if (!measurement->parts.count || measurement_has_intervals(measurement))
		add_interval(measurement, frame);
}
