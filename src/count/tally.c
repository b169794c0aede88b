#include "count/tally.h"

#include <errno.h>
#include <sys/param.h>

#include "base/units.h"
#include "sys/clock.h"
#include "sys/perf.h"

/* The groups of a hybrid machine's PMUs are read in turn, so their times differ a little. */
#define SKEW_NS (100 * NS_PER_US)
#define SKEW_SHARE 200

/* The counters' clock and the monotonic one drift apart by far less. */
#define LAG_NS NS_PER_MS
#define LAG_SHARE 50

struct open_group {
	const struct group *group;
	int *fds;
	struct reading *last;
	bool last_is_old; /* a read failed, so the next difference would span two intervals */
};

/* One event's growth, over all the PMUs that count it here. */
struct delta {
	struct value sum;
	unsigned int pmus;
};

struct tally {
	struct scheme *scheme;
	VEC(struct open_group) groups;
	bool on_task;
	bool paused;
	uint64_t read_at_ns;
	uint64_t paused_at_ns, paused_ns;
};

static bool applies(const struct group *group, const struct place *place)
{
	if (place->package || group_is_on(group, PMU_PACKAGE))
		return group->pmu == place->package;
	if (place->cpu == NO_ID)
		return group->on_tasks;
	return !group->pmu || pmu_serves(group->pmu, place->cpu);
}

size_t tally_task_cost(const struct scheme *scheme)
{
	size_t cost = 0;

	vec_foreach (group, &scheme->groups)
		if (group->on_tasks)
			cost += group->members.count;
	return cost;
}

static int add_group(struct tally *tally, const struct group *group, const struct place *place,
		     const struct member **refused)
{
	AUTO_FREE int *fds = xcalloc(group->members.count, sizeof(*fds));

	*refused = group->members.items;
	if (group->members.count > tally->scheme->descriptors_left)
		return -EMFILE;

	int failure = group_open(group, place, fds, refused);

	if (failure)
		return failure;
	tally->scheme->descriptors_left -= group->members.count;
	vec_push(&tally->groups, (struct open_group){ .group = group,
						      .fds = steal(fds),
						      .last = xcalloc(1, reading_size(group)) });
	return 0;
}

int tally_open(struct scheme *scheme, const struct place *place, struct tally **out,
	       struct refusal *refusal)
{
	struct tally *tally = xcalloc(1, sizeof(*tally));

	tally->scheme = scheme;
	tally->on_task = place->cpu == NO_ID;
	vec_foreach (group, &scheme->groups) {
		const struct member *refused;
		int failure = applies(group, place) ? add_group(tally, group, place, &refused) : 0;

		if (failure) {
			*refusal =
				(struct refusal){ scheme->list->events.items[refused->event].name,
						  &refused->attr, place->pid, failure };
			tally_close(tally);
			return failure;
		}
	}
	tally->read_at_ns = sys_now_ns();
	*out = tally;
	return 0;
}

void tally_close(struct tally *tally)
{
	if (!tally)
		return;
	vec_foreach (open, &tally->groups) {
		group_close(open->group, open->fds);
		tally->scheme->descriptors_left += open->group->members.count;
		free(open->fds);
		free(open->last);
	}
	vec_free(&tally->groups);
	free(tally);
}

/* Turns a total into its growth since the last one. */
static void advance(uint64_t *last, uint64_t *total)
{
	*total = excess(*total, *last);
	*last += *total;
}

/* Reads a group's totals, and leaves the differences from the last ones. */
static bool read_differences(const struct tally *tally, struct open_group *open,
			     struct reading *out)
{
	struct reading *last = open->last;

	if (!group_read(open->group, open->fds[0], out)) {
		open->last_is_old = true;
		return false;
	}
	advance(&last->enabled_ns, &out->enabled_ns);
	advance(&last->running_ns, &out->running_ns);
	for (size_t i = 0; i < out->members; i++)
		if (!tally->scheme->plan->events.items[open->group->members.items[i].event]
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
static void merge(struct delta *deltas, const struct group *group, const struct reading *reading)
{
	for (size_t i = 0; i < group->members.count; i++) {
		size_t event = group->members.items[i].event;
		struct value *delta = &deltas[event].sum;

		if (!reading || delta->state == VALUE_NOT_COUNTED) {
			*delta = (struct value){ .state = VALUE_NOT_COUNTED };
			continue;
		}
		deltas[event].pmus++;
		delta->raw += reading->counts[i];
		delta->running_ns += reading->running_ns;
		delta->enabled_ns = MAX(delta->enabled_ns, reading->enabled_ns);
		delta->state = VALUE_EXACT;
	}
}

static struct value scale(const struct tally *tally, size_t event, const struct delta *delta)
{
	uint64_t enabled_ns = delta->sum.enabled_ns,
		 running_ns = MIN(delta->sum.running_ns, enabled_ns);

	if (delta->sum.state != VALUE_EXACT)
		return delta->sum;
	if (delta->pmus > 1 && running_ns &&
	    enabled_ns - running_ns <= MIN(enabled_ns / 10, SKEW_NS) + enabled_ns / SKEW_SHARE)
		running_ns = enabled_ns;

	struct value value = value_from_deltas(delta->sum.raw, enabled_ns, running_ns);

	/* Time on other core types cannot be told from multiplexing, and must not be scaled for. */
	if (tally->on_task && tally->scheme->events[event].confined &&
	    value.state == VALUE_SCALED) {
		value.count = (double)value.raw;
		value.covered_ns = running_ns;
		value.state = VALUE_PARTIAL;
	}
	value.count *= tally->scheme->plan->events.items[event].scale;
	return value;
}

/* Returns how long the core groups were paused since the last call. */
static uint64_t take_pause(struct tally *tally, uint64_t now_ns)
{
	uint64_t paused_ns = tally->paused_ns + (tally->paused ? now_ns - tally->paused_at_ns : 0);

	tally->paused_ns = 0;
	tally->paused_at_ns = now_ns;
	return paused_ns;
}

struct tally_times tally_read(struct tally *tally, struct value *values)
{
	size_t event_count = tally->scheme->event_count;
	AUTO_FREE struct delta *deltas = xcalloc(event_count, sizeof(*deltas));
	AUTO_FREE struct reading *reading =
		xcalloc(1, sizeof(*reading) + event_count * sizeof(uint64_t));
	uint64_t now_ns = sys_now_ns(), passed_ns = now_ns - tally->read_at_ns;
	uint64_t paused_ns = take_pause(tally, now_ns);
	struct tally_times times = { 0 };

	vec_foreach (open, &tally->groups) {
		bool was_paused = paused_ns && group_is_on(open->group, PMU_CORE);
		bool valid = read_differences(tally, open, reading);

		times.broken |= !valid;
		if (!valid || (was_paused && paused_ns >= passed_ns)) {
			merge(deltas, open->group, NULL);
			continue;
		}
		/* Software is never multiplexed, though a cgroup's enabled time may suggest it. */
		if (!open->group->pmu)
			reading->enabled_ns = reading->running_ns;
		if (was_paused)
			reading->enabled_ns =
				(uint64_t)((double)reading->enabled_ns * (double)passed_ns /
					   (double)(passed_ns - paused_ns));
		if (!was_paused || !reading->enabled_ns)
			times.fell_behind |=
				reading->enabled_ns + LAG_NS + passed_ns / LAG_SHARE < passed_ns;
		times.enabled_ns = MAX(times.enabled_ns, reading->enabled_ns);
		merge(deltas, open->group, reading);
	}
	tally->read_at_ns = sys_now_ns();
	for (size_t i = 0; i < event_count; i++) {
		struct value value = scale(tally, i, &deltas[i]);

		value_add(&values[i], &value);
	}
	return times;
}

void tally_pause(struct tally *tally, bool paused)
{
	if (paused == tally->paused)
		return;
	vec_foreach (open, &tally->groups)
		if (group_is_on(open->group, PMU_CORE))
			(paused ? sys_perf_disable : sys_perf_enable)(open->fds[0]);
	tally->paused_ns = take_pause(tally, sys_now_ns());
	tally->paused = paused;
}

void tally_descriptors(const struct tally *tally, int *fds)
{
	for (size_t i = 0; i < tally->scheme->event_count; i++)
		fds[i] = -1;
	vec_foreach (open, &tally->groups)
		for (size_t i = 0; open->group->on_tasks && i < open->group->members.count; i++)
			fds[open->group->members.items[i].event] = open->fds[i];
}
