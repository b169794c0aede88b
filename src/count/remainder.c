#include "count/remainder.h"

#include <sys/param.h>

#include "base/units.h"

/* A smaller difference between two estimates is only their error. */
#define ESTIMATE_ERROR 0.02

static struct value value_remainder(const struct value *whole, const struct value *rows)
{
	if (!state_has_number(whole->state))
		return (struct value){ .state = whole->state };

	struct value rest = { .count = MAX(0, whole->count - rows->count),
			      .raw = excess(whole->raw, rows->raw),
			      .enabled_ns = excess(whole->covered_ns, rows->covered_ns),
			      .state = whole->state };
	bool is_estimate =
		whole->running_ns < whole->enabled_ns || rows->running_ns < rows->covered_ns;

	if (is_estimate && rest.count < whole->count * ESTIMATE_ERROR)
		return (struct value){ .state = VALUE_NOT_COUNTED };
	if (is_estimate && rest.state == VALUE_EXACT)
		rest.state = VALUE_SCALED;
	rest.covered_ns = rest.running_ns = rest.enabled_ns;
	if (whole->running_ns < whole->enabled_ns)
		rest.running_ns = (uint64_t)((double)rest.enabled_ns * (double)whole->running_ns /
					     (double)whole->enabled_ns);
	return rest;
}

static void add_row(const struct event_groups *groups, struct frame *frame, enum scope scope)
{
	size_t event_count = frame->events->events.count;
	const struct row *all = frame_all(frame);
	struct identity id = identity_of(scope);
	struct row *rest = row_create(&id, event_count);

	vec_foreach (row, &frame->rows[scope])
		row_add(rest, *row, event_count);
	rest->tasks = rest->tasks_exited = quantity_exact(0);
	rest->cpu_time = (struct quantity){ excess(all->cpu_time.amount, rest->cpu_time.amount),
					    all->cpu_time.state };
	rest->sys_time = (struct quantity){ .state = VALUE_ABSENT };
	for (size_t i = 0; i < event_count; i++) {
		const struct value *whole = &all->values[i];
		struct value *value = &rest->values[i];

		if (!groups->events[i].on_tasks)
			continue;
		/* A sum of the rows themselves says nothing about the time that they lack. */
		if (whole->state == VALUE_PARTIAL && whole->covered_ns <= value->covered_ns)
			*value = (struct value){ .state = VALUE_NOT_COUNTED };
		else
			*value = value_remainder(whole, value);
		/* What is left of whole CPUs' time is mostly idle, and gives no frequency. */
		if (all->capacity.amount)
			value->covered_ns = 0;
	}
	id.kind = ROW_OTHER;
	if (!row_is_idle(rest, event_count)) {
		struct row *other = frame_row(frame, &id);

		other->cpu_time = rest->cpu_time;
		memcpy(other->values, rest->values, event_count * sizeof(*other->values));
	}
	row_free(rest);
}

void remainder_add_rows(const struct event_groups *groups, struct frame *frame, scope_set scopes)
{
	for (enum scope scope = SCOPE_PROCESS; scope <= SCOPE_CGROUP; scope++)
		if (scopes & SCOPE_BIT(scope))
			add_row(groups, frame, scope);
}
