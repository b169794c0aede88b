#include "event/timers.h"

#include "base/nls.h"
#include "base/units.h"
#include "event/syntax.h"

const struct timer_info timer_table[TIMER_COUNT] = {
	[TIMER_DURATION] = { "duration_time", N_("Elapsed time") },
	[TIMER_USER] = { "user_time", N_("CPU time in user mode") },
	[TIMER_SYSTEM] = { "system_time", N_("CPU time in the kernel") },
};

enum event_timer timer_find(const char *name)
{
	for (enum event_timer timer = TIMER_DURATION; timer < TIMER_COUNT; timer++)
		if (!strcmp(name, timer_table[timer].name))
			return timer;
	return TIMER_NONE;
}

struct error *timers_refuse_sampling(const char *events)
{
	AUTO_SPECS struct event_specs specs = { 0 };

	TRY(event_specs_parse(events, &specs));
	vec_foreach (spec, &specs)
		if (timer_find(spec->head))
			return error_new(ERROR_USAGE,
					 _("%s can only be counted; to sample time, use cpu-clock"),
					 spec->head);
	return NULL;
}

static struct quantity read_timer(enum event_timer timer, const struct frame *frame,
				  const struct row *row)
{
	/* Elapsed time does not add up across rows, so only the target has it. */
	if (timer == TIMER_DURATION)
		return row->id.scope == SCOPE_ALL ? quantity_exact(frame->interval_ns)
						  : (struct quantity){ 0 };
	if (!state_has_number(row->cpu_time.state) || !state_has_number(row->sys_time.state))
		return (struct quantity){ 0, VALUE_NOT_COUNTED };
	if (timer == TIMER_SYSTEM)
		return row->sys_time;
	return (struct quantity){ excess(row->cpu_time.amount, row->sys_time.amount),
				  state_combine(row->cpu_time.state, row->sys_time.state) };
}

static void fill_row(const struct frame *frame, struct row *row, size_t event)
{
	struct quantity time = read_timer(frame->events->events.items[event].timer, frame, row);
	struct value *value = &row->values[event];

	value->count = (double)time.amount;
	value->raw = time.amount;
	value->state = time.state;
}

void timers_fill(struct frame *frame)
{
	for (size_t i = 0; i < frame->events->events.count; i++) {
		const struct event_info *event = &frame->events->events.items[i];

		if (!event->timer || event->unsupported)
			continue;
		for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
			vec_foreach (row, &frame->rows[scope])
				fill_row(frame, *row, i);
	}
}
