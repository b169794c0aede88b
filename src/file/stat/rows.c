#include "file/stat/rows.h"

#include <math.h>

#include "base/nls.h"
#include "base/units.h"

uint64_t stat_block_length_ns(const struct block *block)
{
	if (block->elapsed.seconds > 0)
		return round_to_u64(block->elapsed.seconds * (double)NS_PER_S);
	vec_foreach (line, &block->lines)
		if (strcmp(line->event, "duration_time") == 0 && line->count.value > 0)
			return round_to_u64(line->count.value);
	return 0;
}

/*
 * perf prints the scaled count, the time that it ran and the share that this was. The default
 * format has only the share, which is then taken of a length that stands in for the time enabled.
 */
static struct value value_of(const struct stat_line *line, uint64_t stand_in_ns)
{
	double share = fmin(line->running_pct < 0 ? 100 : line->running_pct, 100) / 100;
	struct value value = { .state = line->state };

	if (line->state == VALUE_NOT_COUNTED && line->running_pct == 0)
		value.enabled_ns = stand_in_ns;
	if (line->state != VALUE_EXACT)
		return value;
	value.count = line->count.value;
	value.raw = round_to_u64(value.count * share);
	value.state = share < 1 ? VALUE_SCALED : VALUE_EXACT;
	if (line->run_ns >= 0) {
		value.running_ns = round_to_u64(line->run_ns);
		value.covered_ns = value.enabled_ns =
			share > 0 ? round_to_u64(line->run_ns / share) : 0;
	} else {
		value.enabled_ns = stand_in_ns;
		value.running_ns = round_to_u64((double)stand_in_ns * share);
	}
	return value;
}

static struct row *row_of(struct frame *frame, const struct stat_line *line)
{
	struct identity id = identity_of(SCOPE_ALL);

	if (line->aggr_id) {
		aggr_id_parse(line->aggr_id, &id);
	} else if (line->cgroup) {
		id.scope = SCOPE_CGROUP;
		id.cgroup = name_ref(line->cgroup);
	}

	struct row *row = frame_row(frame, &id);

	identity_deinit(&id);
	return row;
}

/* perf gives the standard error of the mean, and neither the least run nor the greatest. */
static struct spread spread_of(double mean, double error_pct, unsigned int runs)
{
	return (struct spread){ fmax(error_pct, 0) / 100 * mean * sqrt(runs), NAN, NAN };
}

static void add_line(struct frame *frame, const struct stat_line *line, size_t event)
{
	struct row *row = row_of(frame, line);
	struct value value = value_of(line, frame->interval_ns * (line->cpus ? line->cpus : 1));

	value_add(&row->values[event], &value);
	if (!frame->runs)
		return;
	if (!row->spread) {
		row->spread = xcalloc(frame->events->events.count, sizeof(*row->spread));
		for (size_t i = 0; i < frame->events->events.count; i++)
			row->spread[i] = (struct spread){ NAN, NAN, NAN };
	}
	row->spread[event] = spread_of(value.count, line->error_pct, frame->runs);
}

static enum stat_target target_of(const struct block *block, enum scope scope)
{
	if (SCOPE_BIT(scope) & CPU_SCOPES || scope == SCOPE_CGROUP)
		return STAT_TARGET_CPUS;
	return scope == SCOPE_THREAD ? STAT_TARGET_TASKS : block->title.target;
}

/* A CPU's clock also runs while it is idle, and so does the root cgroup's. */
static void take_cpu_time(const struct frame *frame, struct row *row, enum stat_target target)
{
	int clock = event_list_find_role(frame->events, ROLE_CLOCK);
	bool of_tasks =
		row->id.cgroup ? strcmp(row->id.cgroup, "/") != 0 : target == STAT_TARGET_TASKS;

	if (clock >= 0 && of_tasks)
		row->cpu_time = (struct quantity){ round_to_u64(row->values[clock].count),
						   row->values[clock].state };
}

/* A cgroup's counts include those of the cgroups below it. */
static bool has_listed_ancestor(const struct frame *frame, const char *cgroup)
{
	struct identity id = identity_of(SCOPE_CGROUP);

	for (size_t length = strlen(cgroup) + (*cgroup != '/'); length-- > 1;) {
		if (cgroup[length] != '/' && length > 1)
			continue;

		CLEANUP(name_unref) name_t path = name_new_n(cgroup, length);
		CLEANUP(name_unref) name_t root = name_new("/");

		id.cgroup = cgroup[length] == '/' ? path : root;
		if (frame_find(frame, &id))
			return true;
	}
	return false;
}

static bool has_event(const struct row *row, size_t event)
{
	return row->values[event].state != VALUE_ABSENT;
}

/* perf gives each event a cgroup of its own, or none. Only if all are alike is there a sum. */
static bool cgroups_add_up(struct frame *frame)
{
	const struct row_list *cgroups = &frame->rows[SCOPE_CGROUP];
	bool whole_was_counted = false, whole_lacks_some = false, differ = false;

	for (size_t i = 0; i < frame->events->events.count; i++) {
		whole_was_counted |= has_event(frame_all(frame), i);
		vec_foreach (row, cgroups) {
			differ |= has_event(*row, i) != has_event(cgroups->items[0], i);
			whole_lacks_some |= has_event(*row, i) && !has_event(frame_all(frame), i);
		}
	}
	if ((whole_was_counted || differ) && whole_lacks_some)
		notes_add(
			&frame->notes, "cgroups_differ", "%s",
			_("the events were not all counted in the same cgroups, so those are not added up; see --per-cgroup"));
	return !whole_was_counted && !differ;
}

static void add_to_parents(struct frame *frame, const struct row *row)
{
	size_t event_count = frame->events->events.count;
	struct identity parent =
		identity_of(row->id.scope == SCOPE_CORE ? SCOPE_SOCKET : SCOPE_COMM);

	if (row->id.scope == SCOPE_CGROUP && has_listed_ancestor(frame, row->id.cgroup))
		return;
	row_add(frame_all(frame), row, event_count);
	parent.socket = row->id.socket;
	parent.comm = row->id.comm;
	if (row->id.scope == SCOPE_CORE || row->id.scope == SCOPE_THREAD)
		row_add(frame_row(frame, &parent), row, event_count);
}

/* Sums need to know what each count covers, which the default format does not say. */
static void fill_coverage(const struct frame *frame, struct row *row)
{
	int clock = event_list_find_role(frame->events, ROLE_CLOCK);
	uint64_t clock_ns = clock == NO_ID ? 0 : round_to_u64(row->values[clock].count);

	for (size_t i = 0; i < frame->events->events.count; i++) {
		struct value *value = &row->values[i];

		if (state_has_number(value->state) && !value->covered_ns)
			value->covered_ns =
				frame->events->times_are_elapsed ? value->enabled_ns : clock_ns;
	}
}

static void complete_row(struct frame *frame, struct row *row,
			 const struct file_events *file_events, const struct block *block)
{
	enum stat_target target = target_of(block, row->id.scope);
	struct printed_counts printed = {
		.target = target,
		.has_run_times = block->lines.count && block->lines.items[0].run_ns >= 0,
		.may_lack_parts = frame->rows[SCOPE_CGROUP].count,
	};

	if (!core_sums_fill_printed(&file_events->sums, frame, row, printed))
		notes_add(
			&frame->notes, "hybrid_unclear", "%s",
			_("the kinds of core are not added up, as the file does not show whether "
			  "tasks or CPUs were counted; use perf stat -x, and include task-clock"));
	fill_coverage(frame, row);
	take_cpu_time(frame, row, target);
	row->tasks = quantity_exact(row->id.scope == SCOPE_THREAD);
}

void stat_fill_frame(struct frame *frame, const struct file_events *file_events,
		     const struct block *block)
{
	AUTO_VEC struct row_list stored = { 0 };

	frame->interval_ns = stat_block_length_ns(block);
	frame->cpu_spread = (struct spread){ NAN, NAN, NAN };
	if (frame->runs)
		frame->interval_spread =
			spread_of(block->elapsed.seconds, block->elapsed.error_pct, frame->runs);
	vec_foreach (line, &block->lines) {
		const struct file_event *entry = file_events_find(file_events, line);

		if (entry)
			add_line(frame, line, entry->index);
	}

	/* The rows as the file has them, before their parents join them. */
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		vec_foreach (row, &frame->rows[scope])
			vec_push(&stored, *row);

	scope_set unsummed =
		SCOPE_BIT(SCOPE_ALL) | (cgroups_add_up(frame) ? 0 : SCOPE_BIT(SCOPE_CGROUP));

	vec_foreach (row, &stored) {
		complete_row(frame, *row, file_events, block);
		if (!(unsummed & SCOPE_BIT((*row)->id.scope)))
			add_to_parents(frame, *row);
	}

	/* What another report or interval has and this one lacks makes their sum partial. */
	for (size_t i = 0; i < frame->events->events.count; i++)
		if (frame_all(frame)->values[i].state == VALUE_ABSENT)
			frame_all(frame)->values[i].state =
				frame->events->events.items[i].unsupported ? VALUE_NOT_SUPPORTED
									   : VALUE_NOT_COUNTED;
}
