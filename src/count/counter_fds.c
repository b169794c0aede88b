#include "count/counter_fds.h"

#include <errno.h>
#include <sys/param.h>

#include "base/units.h"
#include "event/hotplug.h"
#include "sys/clock.h"
#include "sys/perf.h"

/* The groups of a hybrid machine's PMUs are read in turn, so their times differ a little. */
#define SKEW_NS (100 * NS_PER_US)
#define SKEW_SHARE 200

struct open_group {
	const struct group *group;
	int *fds;
	struct group_values *last;
	bool last_is_old; /* a read failed, so the next difference would span two intervals */
};

/* One event's growth, over all the PMUs that count it here. */
struct delta {
	struct value sum;
	bool has_skew; /* its times are of several groups, which were read in turn */
};

/* The running times of the groups on one core PMU. */
struct core_time {
	uint64_t longest_ns, sum_ns;
};

struct counter_fds {
	struct event_groups *groups;
	VEC(struct open_group) open;
	int cpu; /* NO_ID on a task */
	bool on_package;
	bool times_by_clocks;
	bool paused;
	uint64_t read_at_ns;
	uint64_t paused_at_ns, paused_ns;
};

static bool applies(const struct group *group, const struct attach_point *at,
		    const struct pmu *package)
{
	if (package || group_is_on(group, PMU_PACKAGE))
		return group->pmu == package;
	if (at->cpu == NO_ID)
		return group->on_tasks;
	return !group->only_time && (!group->pmu || pmu_serves(group->pmu, at->cpu));
}

size_t counter_fds_task_cost(const struct event_groups *groups)
{
	size_t cost = 0;

	vec_foreach (group, groups)
		if (group->on_tasks)
			cost += group->members.count;
	return cost;
}

static int add_group(struct counter_fds *counters, const struct group *group,
		     const struct attach_point *at, const struct member **refused)
{
	AUTO_FREE int *fds = xcalloc(group->members.count, sizeof(*fds));

	int failure = group_open(group, at, fds, refused);

	if (failure)
		return failure;
	vec_push(&counters->open,
		 (struct open_group){ .group = group,
				      .fds = steal(fds),
				      .last = xcalloc(1, group_values_size(group)) });
	return 0;
}

int counter_fds_open(struct event_groups *groups, const struct attach_point *at,
		     const struct pmu *package, struct counter_fds **out, struct refusal *refusal)
{
	struct counter_fds *counters = xcalloc(1, sizeof(*counters));

	counters->groups = groups;
	counters->cpu = at->cpu;
	counters->on_package = package;
	counters->times_by_clocks = at->cgroup && groups->cgroup_clock != NO_ID;
	vec_foreach (group, groups) {
		const struct member *refused;
		int failure =
			applies(group, at, package) ? add_group(counters, group, at, &refused) : 0;

		if (failure) {
			*refusal =
				(struct refusal){ groups->list->events.items[refused->event].name,
						  &refused->attr, at->pid, failure };
			counter_fds_close(counters);
			return failure;
		}
	}
	counters->read_at_ns = sys_now_ns();
	*out = counters;
	return 0;
}

void counter_fds_close(struct counter_fds *counters)
{
	if (!counters)
		return;
	vec_foreach (open, &counters->open) {
		group_close(open->group, open->fds);
		free(open->fds);
		free(open->last);
	}
	vec_free(&counters->open);
	free(counters);
}

/* Turns a total into its growth since the last one. */
static void advance(uint64_t *last, uint64_t *total)
{
	*total = excess(*total, *last);
	*last += *total;
}

/* Reads a group's totals, and leaves the differences from the last ones. */
static bool read_differences(const struct counter_fds *counters, struct open_group *open,
			     struct group_values *out)
{
	struct group_values *last = open->last;

	if (!group_read(open->group, open->fds[0], out)) {
		open->last_is_old = true;
		return false;
	}
	advance(&last->enabled_ns, &out->enabled_ns);
	advance(&last->running_ns, &out->running_ns);
	for (size_t i = 0; i < out->members; i++)
		if (!counters->groups->evlist->events.items[open->group->members.items[i].event]
			     .snapshot)
			advance(&last->counts[i], &out->counts[i]);

	bool spans_one_interval = !open->last_is_old;

	open->last_is_old = false;
	return spans_one_interval;
}

/*
 * A task's group on each core type is enabled throughout, but runs only on its own cores. So
 * counts and running times add up, and only a shortfall in that sum is multiplexing.
 */
static void merge(struct delta *deltas, const struct group *group,
		  const struct group_values *reading)
{
	for (size_t i = 0; i < group_counted_members(group); i++) {
		size_t event = group->members.items[i].event;
		struct value *delta = &deltas[event].sum;

		if (!reading || delta->state == VALUE_NOT_COUNTED) {
			*delta = (struct value){ .state = VALUE_NOT_COUNTED };
			continue;
		}
		deltas[event].has_skew |= delta->state == VALUE_EXACT;
		delta->raw += reading->counts[i];
		delta->running_ns += reading->running_ns;
		delta->enabled_ns = MAX(delta->enabled_ns, reading->enabled_ns);
		delta->state = VALUE_EXACT;
	}
}

static void add_core_time(const struct host *host, struct core_time *times, const struct pmu *pmu,
			  uint64_t running_ns)
{
	for (size_t core = 0; core < host->cores.count; core++) {
		if (host->cores.items[core] == pmu) {
			times[core].longest_ns = MAX(times[core].longest_ns, running_ns);
			times[core].sum_ns += running_ns;
		}
	}
}

static bool is_skew(uint64_t running_ns, uint64_t enabled_ns)
{
	return running_ns && excess(enabled_ns, running_ns) <=
				     MIN(enabled_ns / 10, SKEW_NS) + enabled_ns / SKEW_SHARE;
}

/*
 * The part of the enabled time that was spent on one core type. For a task, that is how long a
 * group ran there. If all were multiplexed, it is an estimate, and at least what the other types'
 * groups leave unexplained.
 */
static uint64_t time_on_core_type(const struct counter_fds *counters, const struct core_time *times,
				  size_t core, uint64_t enabled_ns)
{
	const struct pmu_list *cores = &counters->groups->host->cores;
	uint64_t seen_ns = 0, elsewhere_ns = 0;

	if (counters->cpu != NO_ID)
		return pmu_serves(cores->items[core], counters->cpu) ? enabled_ns : 0;
	for (size_t i = 0; i < cores->count; i++) {
		seen_ns += times[i].longest_ns;
		elsewhere_ns += i == core ? 0 : times[i].sum_ns;
	}
	if (!seen_ns)
		return enabled_ns;
	if (is_skew(seen_ns, enabled_ns))
		return times[core].longest_ns;

	uint64_t share_ns =
		(uint64_t)((double)enabled_ns * (double)times[core].longest_ns / (double)seen_ns);

	return MAX(share_ns,
		   is_skew(elsewhere_ns, enabled_ns) ? 0 : excess(enabled_ns, elsewhere_ns));
}

/* Limits an event's enabled time to its own core types. Returns whether others ran the target. */
static bool confine(const struct counter_fds *counters, const struct core_time *times, size_t event,
		    uint64_t enabled_ns, struct delta *delta)
{
	const struct pmu_list *cores = &counters->groups->host->cores;
	uint64_t own_ns = 0, other_ns = 0;

	for (size_t core = 0; core < cores->count; core++) {
		uint64_t ns = time_on_core_type(counters, times, core, enabled_ns);

		*(evsel_is_on(&counters->groups->evlist->events.items[event], cores->items[core])
			  ? &own_ns
			  : &other_ns) += ns;
	}
	delta->sum.enabled_ns = MIN(delta->sum.enabled_ns, own_ns);
	delta->has_skew |= counters->cpu == NO_ID;
	return other_ns;
}

static struct value scale(const struct counter_fds *counters, size_t event,
			  const struct delta *delta)
{
	uint64_t enabled_ns = delta->sum.enabled_ns,
		 running_ns = MIN(delta->sum.running_ns, enabled_ns);

	if (delta->sum.state != VALUE_EXACT)
		return delta->sum;
	if (delta->has_skew && is_skew(running_ns, enabled_ns))
		running_ns = enabled_ns;

	struct value value = value_from_deltas(delta->sum.raw, enabled_ns, running_ns);

	value.count *= counters->groups->evlist->events.items[event].scale;
	return value;
}

static void add_event(const struct counter_fds *counters, const struct core_time *times,
		      size_t event, uint64_t enabled_ns, struct delta delta, struct value *sum)
{
	const struct event_groups *groups = counters->groups;
	bool ran_elsewhere = groups->events[event].confined && !counters->on_package &&
			     confine(counters, times, event, enabled_ns, &delta);
	struct value value = scale(counters, event, &delta);

	value_add(sum, &value);
	if (ran_elsewhere && groups->evlist->events.items[event].info.lacks_core_type)
		value_add(sum, &(struct value){ .state = VALUE_NOT_SUPPORTED });
}

/* Makes the cgroup's clock every event's enabled time, and returns it. */
static uint64_t enable_by_clock(const struct event_groups *groups, struct delta *deltas)
{
	uint64_t clock_ns = deltas[groups->cgroup_clock].sum.raw;

	for (size_t i = 0; i < groups->event_count; i++) {
		if (deltas[i].sum.state != VALUE_EXACT)
			continue;
		deltas[i].sum.enabled_ns = clock_ns;
		deltas[i].has_skew = true;
		if (!groups->events[i].needs_counter)
			deltas[i].sum.running_ns = clock_ns;
	}
	return clock_ns;
}

/* Returns how long the core groups were paused since the last call. */
static uint64_t take_pause(struct counter_fds *counters, uint64_t now_ns)
{
	uint64_t paused_ns =
		counters->paused_ns + (counters->paused ? now_ns - counters->paused_at_ns : 0);

	counters->paused_ns = 0;
	counters->paused_at_ns = now_ns;
	return paused_ns;
}

struct counter_times counter_fds_read(struct counter_fds *counters, struct value *values)
{
	const struct host *host = counters->groups->host;
	size_t event_count = counters->groups->event_count;
	AUTO_FREE struct delta *deltas = xcalloc(event_count, sizeof(*deltas));
	AUTO_FREE struct group_values *reading =
		xcalloc(1, sizeof(*reading) + event_count * sizeof(uint64_t));
	AUTO_FREE struct core_time *core_times = xcalloc(host->cores.count, sizeof(*core_times));
	uint64_t now_ns = sys_now_ns(), passed_ns = now_ns - counters->read_at_ns;
	uint64_t paused_ns = take_pause(counters, now_ns);
	struct counter_times times = { 0 };

	vec_foreach (open, &counters->open) {
		bool was_paused = paused_ns && group_is_on(open->group, PMU_CORE);
		bool valid = read_differences(counters, open, reading);

		times.broken |= !valid;
		if (!valid || (was_paused && paused_ns >= passed_ns)) {
			merge(deltas, open->group, NULL);
			continue;
		}
		if (counters->times_by_clocks && open->group->ends_with_clock)
			reading->running_ns = reading->counts[reading->members - 1];
		/* Software is never multiplexed, though a cgroup's enabled time may suggest it. */
		if (!open->group->pmu)
			reading->enabled_ns = reading->running_ns;
		if (was_paused)
			reading->enabled_ns =
				(uint64_t)((double)reading->enabled_ns * (double)passed_ns /
					   (double)(passed_ns - paused_ns));
		if (!was_paused || !reading->enabled_ns)
			times.fell_behind |= hotplug_froze(reading->enabled_ns, passed_ns);
		times.enabled_ns = MAX(times.enabled_ns, reading->enabled_ns);
		add_core_time(host, core_times, open->group->pmu, reading->running_ns);
		merge(deltas, open->group, reading);
	}
	counters->read_at_ns = sys_now_ns();
	if (counters->times_by_clocks)
		times.enabled_ns = enable_by_clock(counters->groups, deltas);
	for (size_t i = 0; i < event_count; i++)
		add_event(counters, core_times, i, times.enabled_ns, deltas[i], &values[i]);
	return times;
}

void counter_fds_pause(struct counter_fds *counters, bool paused)
{
	if (paused == counters->paused)
		return;
	vec_foreach (open, &counters->open)
		if (group_is_on(open->group, PMU_CORE))
			(paused ? sys_perf_disable : sys_perf_enable)(open->fds[0]);
	counters->paused_ns = take_pause(counters, sys_now_ns());
	counters->paused = paused;
}

void counter_fds_descriptors(const struct counter_fds *counters, int *fds)
{
	vec_foreach (open, &counters->open)
		for (size_t i = 0; open->group->on_tasks && i < group_counted_members(open->group);
		     i++)
			fds[open->group->members.items[i].event] = open->fds[i];
}
