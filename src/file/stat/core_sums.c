#include "file/stat/core_sums.h"

#include <math.h>
#include <sys/param.h>

#include "base/text.h"
#include "event/stored_metrics.h"
#include "model/binding.h"
#include "model/hybrid.h"

/* Times and shares that perf prints for the same stretch agree within this. */
#define TOLERANCE 0.03
/* Shares this close to each other could as well come from multiplexing alike on every CPU. */
#define SHARE_TOLERANCE 0.05

/* The name between the slashes, if it is a core PMU's event. A code means different things. */
static const char *core_term(const struct event_info *event)
{
	const char *slash = event->pmu ? strchr(event->name, '/') : NULL;

	if (!slash || event->role >= ROLE_CLOCK)
		return NULL;
	if (event->role)
		return slash + 1;

	bool is_raw =
		slash[1] == 'r' && strchr("/:", slash[2 + strspn(slash + 2, "0123456789abcdefx")]);
	bool is_core = starts_with(event->pmu, "cpu_") || starts_with(event->pmu, "armv");

	return is_core && !is_raw && !strchr(slash, '=') ? slash + 1 : NULL;
}

static bool is_same_event(const struct event_info *a, const struct event_info *b)
{
	if (a->role || b->role)
		return a->role == b->role && a->mode == b->mode;
	return core_term(b) && strcmp(core_term(a), core_term(b)) == 0;
}

/* Empty for all but an event's first part, and if perf has added the parts up itself. */
static struct core_sum find_parts(const struct event_list *stored, size_t first)
{
	const struct event_info *events = stored->events.items;
	struct core_sum sum = { 0 };

	for (size_t i = 0; i < stored->events.count; i++) {
		bool is_repeat = false;

		if (events[i].unsupported || !is_same_event(&events[first], &events[i]))
			continue;
		if (i < first || !events[i].pmu)
			return (struct core_sum){ 0 };
		for (size_t part = 0; part < sum.count; part++)
			is_repeat |= events[sum.parts[part]].pmu == events[i].pmu;
		if (!is_repeat && sum.count < CORE_TYPES_MAX)
			sum.parts[sum.count++] = i;
	}
	return sum;
}

/* From "cpu_core/cycles:Pu/" to "cycles:u". */
static void add_sum_event(struct event_list *events, const struct event_info *part)
{
	const char *term = core_term(part);
	AUTO_FREE char *name =
		xasprintf("%.*s%s", (int)strcspn(term, "/:,"), term, mode_suffix(part->mode));

	event_list_add(events, &(struct event_info){ .name = name,
						     .unit = part->unit,
						     .role = part->role,
						     .mode = part->mode });
}

static void define_ipc_by_type(const struct event_list *stored, struct event_list *events)
{
	vec_foreach (above, &stored->events) {
		vec_foreach (below, &stored->events) {
			if (above->role != ROLE_INSTRUCTIONS || below->role != ROLE_CYCLES ||
			    !above->pmu || above->pmu != below->pmu || above->mode != below->mode)
				continue;

			AUTO_FREE char *key = xasprintf("ipc_%s", above->pmu);
			AUTO_FREE char *formula =
				xasprintf("[%s] / [%s]", above->name, below->name);

			event_list_define(events, key, NULL, formula);
		}
	}
}

/* Whether events with roles are on more than one PMU. */
static bool has_several_types(const struct event_list *stored)
{
	name_t pmu = NULL;

	vec_foreach (event, &stored->events) {
		if (!event->role || !core_term(event) || event->unsupported)
			continue;
		if (pmu && event->pmu != pmu)
			return true;
		pmu = event->pmu;
	}
	return false;
}

struct event_list *core_sums_list(struct core_sums *sums, const struct event_list *stored)
{
	struct event_list *events = event_list_create();
	bool is_hybrid = has_several_types(stored);

	for (size_t i = 0; i < stored->events.count; i++) {
		const struct event_info *event = &stored->events.items[i];

		if (!core_term(event) || event->unsupported ||
		    sums->count + stored->events.count >= EVENTS_MAX)
			continue;

		struct core_sum sum = find_parts(stored, i);

		if (sum.count < 2)
			continue;
		add_sum_event(events, event);
		vec_push(sums, sum);
	}
	if (is_hybrid)
		define_ipc_by_type(stored, events);
	vec_foreach (event, &stored->events) {
		struct event_info part = *event;

		/* No ratio is to be made of one type's count and another's, or all types'. */
		if (is_hybrid && core_term(event))
			part.role = ROLE_NONE;
		event_list_add(events, &part);
	}
	events->times_are_elapsed = stored->times_are_elapsed;
	stored_metrics_add_obvious(events);
	event_list_finish(events);
	return events;
}

/* Those of a sum's parts that counted. */
struct parts {
	struct value *items[CORE_TYPES_MAX];
	size_t count;
	const struct value *longest; /* whose time enabled suffers least from a rounded share */
};

static struct parts gather(const struct core_sum *sum, struct value *stored)
{
	struct parts parts = { 0 };

	for (size_t i = 0; i < sum->count; i++) {
		struct value *value = &stored[sum->parts[i]];

		if (!state_has_number(value->state))
			continue;
		parts.items[parts.count++] = value;
		if (!parts.longest || value->running_ns > parts.longest->running_ns)
			parts.longest = value;
	}
	return parts;
}

static bool is_near(double a, double b)
{
	return fabs(a - b) <= TOLERANCE * fmax(a, b);
}

/* A task's events are all enabled for as long as its clock, and take turns to run. */
static enum stat_target guess_target(const struct parts *parts, const struct value *clock,
				     bool has_run_times)
{
	double enabled_ns = fmax((double)parts->longest->enabled_ns, 1), shares = 0;
	double first_share = value_running_share(parts->items[0]);
	bool uneven = parts->count == 1;

	for (size_t i = 0; i < parts->count; i++) {
		double share = value_running_share(parts->items[i]);

		if (fabs((double)parts->items[i]->running_ns / enabled_ns - share) > TOLERANCE)
			return STAT_TARGET_CPUS;
		shares += share;
		uneven |= fabs(share - first_share) > SHARE_TOLERANCE;
	}
	if (shares > 1 + TOLERANCE)
		return STAT_TARGET_CPUS;

	double clocks = clock && state_has_number(clock->state) ? clock->count / enabled_ns : 0;

	/* A share is cut to whole percents, which lengthens the time enabled, but not twofold. */
	if (clocks > 0 && has_run_times)
		return clocks < 1 + TOLERANCE ? STAT_TARGET_TASKS : STAT_TARGET_CPUS;
	/* The clocks of CPUs add up to a multiple of the elapsed time. */
	if (clocks > 0 && (clocks < 2 - 2 * TOLERANCE || !is_near(clocks, round(clocks))))
		return STAT_TARGET_TASKS;
	return uneven && (shares > 1 - TOLERANCE || parts->count == 1) ? STAT_TARGET_TASKS
								       : STAT_TARGET_UNKNOWN;
}

/* One event that shows CPUs settles it for the row, as others may have been multiplexed. */
static enum stat_target guess_row_target(const struct core_sums *sums, const struct frame *frame,
					 struct row *row, bool has_run_times)
{
	int clock = event_list_find_role(frame->events, ROLE_CLOCK);
	enum stat_target target = STAT_TARGET_UNKNOWN;

	vec_foreach (sum, sums) {
		struct parts parts = gather(sum, row->values + sums->count);
		enum stat_target guess =
			parts.count ? guess_target(&parts, clock < 0 ? NULL : &row->values[clock],
						   has_run_times)
				    : STAT_TARGET_UNKNOWN;

		if (guess == STAT_TARGET_CPUS)
			return guess;
		if (guess == STAT_TARGET_TASKS)
			target = guess;
	}
	return target;
}

/* A CPU or a core is of one type, and perf lists the others as not counted there. */
static struct value add_cpus(const struct core_sum *sum, struct value *stored, bool is_of_one_type,
			     bool may_lack_parts)
{
	struct value total = { 0 };
	bool lacks_part = false, skips_others = is_of_one_type && gather(sum, stored).count;

	for (size_t i = 0; i < sum->count; i++) {
		struct value *value = &stored[sum->parts[i]];

		if (skips_others && value->state == VALUE_NOT_COUNTED && !value->enabled_ns)
			*value = (struct value){ 0 };
		lacks_part |= may_lack_parts && value->state == VALUE_ABSENT;
		if (!skips_others || state_has_number(value->state))
			value_add(&total, value);
	}
	if (lacks_part && state_has_number(total.state))
		value_mark_partial(&total);
	return total;
}

static struct value add_tasks(const struct core_sum *sum, struct value *stored, struct parts parts)
{
	uint64_t enabled_ns = parts.longest->enabled_ns;

	for (size_t i = 0; i < parts.count; i++)
		parts.items[i]->enabled_ns = enabled_ns;
	/* A core type that the task never ran on was not short of counters. */
	for (size_t i = 0; i < sum->count; i++)
		if (stored[sum->parts[i]].state == VALUE_NOT_COUNTED)
			stored[sum->parts[i]].enabled_ns = 0;

	struct value total = hybrid_sum_task((const struct value *const *)parts.items, parts.count);

	total.covered_ns = parts.longest->covered_ns;
	return total;
}

bool core_sums_fill_printed(const struct core_sums *sums, const struct frame *frame,
			    struct row *row, struct printed_counts printed)
{
	struct value *stored = row->values + sums->count;
	bool is_of_one_type = row->id.scope == SCOPE_CPU || row->id.scope == SCOPE_CORE;
	enum stat_target target = printed.may_lack_parts ? STAT_TARGET_CPUS : printed.target;
	bool told = true;

	if (target == STAT_TARGET_UNKNOWN)
		target = guess_row_target(sums, frame, row, printed.has_run_times);
	for (size_t i = 0; i < sums->count; i++) {
		const struct core_sum *sum = &sums->items[i];
		struct parts parts = gather(sum, stored);

		if (target == STAT_TARGET_CPUS || !parts.longest) {
			row->values[i] =
				add_cpus(sum, stored, is_of_one_type, printed.may_lack_parts);
		} else if (target == STAT_TARGET_TASKS) {
			row->values[i] = add_tasks(sum, stored, parts);
		} else {
			row->values[i].state = VALUE_NOT_COUNTED;
			told = false;
		}
	}
	return told;
}

/* A task's event stays enabled while the task is on another type of core. */
static void scale_task(const struct core_sum *sum, struct value *stored, struct value *total)
{
	uint64_t enabled_ns = 0, running_ns = total->running_ns;

	for (size_t i = 0; i < sum->count; i++) {
		struct value *part = &stored[sum->parts[i]];

		if (part->state == VALUE_ABSENT)
			continue;
		enabled_ns = MAX(enabled_ns, part->enabled_ns);
		hybrid_scale_task(part, running_ns - part->running_ns);
	}
	*total = value_from_deltas(total->raw, enabled_ns, running_ns);
}

void core_sums_fill_counted(const struct core_sums *sums, struct row *row, enum stat_target target)
{
	struct value *stored = row->values + sums->count;

	for (size_t i = 0; i < sums->count; i++) {
		row->values[i] = add_cpus(&sums->items[i], stored, false, false);
		if (target == STAT_TARGET_TASKS && row->values[i].state != VALUE_ABSENT)
			scale_task(&sums->items[i], stored, &row->values[i]);
	}
}
