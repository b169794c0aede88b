#include "model/runs.h"

#include <math.h>

#include "base/units.h"

void run_list_deinit(struct run_list *runs)
{
	vec_foreach (run, runs)
		frame_unref(*run);
	vec_free(runs);
}

void moments_add(struct moments *moments, double number)
{
	double step = number - moments->mean;

	moments->min = moments->count > 0 ? fmin(moments->min, number) : number;
	moments->max = moments->count > 0 ? fmax(moments->max, number) : number;
	moments->mean += step / ++moments->count;
	moments->squares += step * (number - moments->mean);
}

struct spread moments_spread(const struct moments *moments)
{
	double variance = moments->count > 1 ? moments->squares / (moments->count - 1) : 0;

	return (struct spread){ sqrt(variance), moments->min, moments->max };
}

/* A run without the row counted nothing there; a run that could not count is left out. */
static void average_event(const struct run_list *runs, const struct identity *id, struct row *row,
			  size_t event)
{
	struct value *value = &row->values[event];
	struct moments moments = { 0 };
	bool is_inclusive = id != &row->id;

	vec_foreach (run, runs) {
		const struct row *part = frame_find(*run, id);

		if (part && is_inclusive)
			part = part->inclusive;
		if (!part)
			moments_add(&moments, 0);
		else if (state_has_number(part->values[event].state))
			moments_add(&moments, part->values[event].count);
	}

	uint64_t counted = moments.count > 0 ? (uint64_t)moments.count : 1;

	row->spread[event] = moments_spread(&moments);
	value->count = moments.mean;
	value->raw /= counted;
	value->samples = (value->samples + counted - 1) / counted;
	value->covered_ns /= counted;
	value->enabled_ns /= runs->count;
	value->running_ns /= runs->count;
}

static void average_row(const struct run_list *runs, struct row *row, size_t event_count)
{
	for (struct row *sums = row; sums; sums = sums->inclusive) {
		for (size_t i = 0; i < QUANTITY_COUNT; i++)
			sums->quantities[i].amount /= runs->count;
		sums->spread = xcalloc(event_count, sizeof(*sums->spread));
		for (size_t event = 0; event < event_count; event++)
			average_event(runs, &row->id, sums, event);
	}
}

struct frame *runs_mean(const struct run_list *runs)
{
	const struct frame *last = runs->items[runs->count - 1];
	struct frame *mean = frame_create(last->machine, last->events);
	size_t event_count = last->events->events.count;
	struct moments elapsed = { 0 }, cpu_time = { 0 };

	vec_foreach (run, runs) {
		moments_add(&elapsed, ns_to_seconds((*run)->interval_ns));
		if (state_has_number(frame_all(*run)->cpu_time.state))
			moments_add(&cpu_time, (double)frame_all(*run)->cpu_time.amount);
		notes_add_all(&mean->notes, &(*run)->notes);
		mean->scopes |= (*run)->scopes;
		for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
			vec_foreach (row, &(*run)->rows[scope])
				row_add(frame_row(mean, &(*row)->id), *row, event_count);
	}
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		vec_foreach (row, &mean->rows[scope])
			average_row(runs, *row, event_count);

	mean->kind = FRAME_TOTAL;
	mean->runs = (unsigned int)runs->count;
	mean->number = last->number;
	mean->time_ns = last->time_ns;
	mean->wall_ns = last->wall_ns;
	mean->interval_ns = (uint64_t)llround(elapsed.mean * (double)NS_PER_S);
	mean->interval_spread = moments_spread(&elapsed);
	mean->cpu_spread = moments_spread(&cpu_time);
	return mean;
}
