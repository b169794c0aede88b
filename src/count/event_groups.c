#include "count/event_groups.h"

#include <errno.h>

#include <limits.h>
#include <sys/param.h>

#include "base/nls.h"
#include "event/evlist.h"
#include "event/fallback.h"
#include "event/probe.h"

/* Leaves no encodings to an event that cannot be counted for this target, whatever the PMU. */
static void restrict_to_target(struct event_groups *groups, struct evsel *event)
{
	bool lacks_cpus = evsel_count_pmus(event, PMU_PACKAGE) && !groups->on_cpus;

	if (groups->access == ACCESS_NONE || lacks_cpus || (event->cpus_only && !groups->on_cpus))
		event->encodings.count = 0;
	event->info.denied =
		groups->access == ACCESS_NONE || (lacks_cpus && groups->access != ACCESS_MACHINE);
	if (lacks_cpus && groups->access != ACCESS_NONE && !event->optional)
		notes_add(&groups->notes, "package_event",
			  _("%s counts whole packages, so it needs -a and the right to "
			    "count whole CPUs"),
			  event->info.name);
	/* These are for sampling. Some PMUs refuse precision, and a period would interrupt. */
	vec_foreach (encoding, &event->encodings) {
		encoding->attr.precise_ip = 0;
		encoding->attr.freq = 0;
		encoding->attr.sample_period = 0;
	}
}

static void add_event(struct event_groups *groups, struct fallback *fallback, size_t index)
{
	struct evsel *event = &groups->evlist->events.items[index];
	struct grouped_event *out = &groups->events[index];

	restrict_to_target(groups, event);
	fallback_apply(fallback, groups->evlist, event);
	if (event_widen_clock(&event->info) && event->mode_given && !event->info.unsupported)
		notes_add(
			&groups->notes, "clock_mode",
			_("%s counts both user and kernel time, as clocks do; SYS%% is the kernel's part"),
			event->info.name);

	size_t core_types = evsel_count_pmus(event, PMU_CORE);

	out->needs_counter = core_types;
	out->confined = core_types && core_types < groups->host->cores.count;
	out->per_package = evsel_count_pmus(event, PMU_PACKAGE);
	out->on_tasks = !event->info.unsupported && !out->per_package && !event->cpus_only;
}

static void drop_groups(struct event_groups *groups)
{
	vec_foreach (group, groups)
		vec_free(&group->members);
	groups->count = 0;
}

/* Adds the part of a group that belongs on a PMU. Software members go with core ones. */
static void add_group(struct event_groups *groups, size_t first, const struct pmu *pmu,
		      bool software)
{
	struct group group = { .pmu = pmu };

	for (size_t i = first; i < groups->event_count; i++) {
		if (groups->group_of[i] != first)
			continue;
		vec_foreach (encoding, &groups->evlist->events.items[i].encodings)
			if (encoding->pmu->kind == PMU_SOFTWARE ? software : encoding->pmu == pmu)
				vec_push(&group.members, (struct member){ i, encoding->attr });
	}
	vec_foreach (member, &group.members)
		group.on_tasks |= groups->events[member->event].on_tasks;
	group.ends_with_clock = groups->cgroup_clock != NO_ID && pmu && pmu->kind == PMU_CORE;
	if (group.ends_with_clock) {
		size_t clock = (size_t)groups->cgroup_clock;

		vec_push(&group.members,
			 (struct member){
				 clock,
				 groups->evlist->events.items[clock].encodings.items[0].attr });
	}
	if (group.members.count)
		vec_push(groups, group);
}

static bool uses_core_pmu(const struct event_groups *groups, size_t first, const struct pmu *pmu)
{
	for (size_t i = first; i < groups->event_count; i++)
		if (groups->group_of[i] == first &&
		    evsel_is_on(&groups->evlist->events.items[i], pmu))
			return pmu->kind == PMU_CORE;
	return false;
}

static bool is_lone_software(const struct event_groups *groups, size_t index)
{
	const struct evsel *events = groups->evlist->events.items;

	for (size_t i = 0; i < groups->event_count; i++)
		if (i != index && events[i].info.group == events[index].info.group)
			return false;
	return events[index].encodings.count == 1 && groups->events[index].on_tasks &&
	       events[index].encodings.items[0].attr.type == PERF_TYPE_SOFTWARE;
}

/* Each read of another CPU's group interrupts that CPU, and these need no counter. */
static void join_software(struct event_groups *groups)
{
	for (unsigned int i = 0, first = UINT_MAX; i < groups->event_count; i++) {
		if (is_lone_software(groups, i)) {
			first = MIN(first, i);
			groups->group_of[i] = first;
		}
	}
}

static void make_groups(struct event_groups *groups)
{
	const struct evsel *events = groups->evlist->events.items;

	drop_groups(groups);
	for (unsigned int i = 0; i < groups->event_count; i++) {
		unsigned int first = groups->events[i].grouping == GROUPING_WHOLE ? 0 : i;

		while (events[first].info.group != events[i].info.group)
			first++;
		groups->group_of[i] = first;
	}
	if (groups->on_cpus)
		join_software(groups);
	for (size_t first = 0; first < groups->event_count; first++) {
		bool on_core = false;

		if (groups->group_of[first] != first)
			continue;
		vec_foreach (pmu, &groups->host->pmus) {
			bool used = uses_core_pmu(groups, first, *pmu);

			if (used || (*pmu)->kind == PMU_PACKAGE)
				add_group(groups, first, *pmu, used);
			on_core |= used;
		}
		if (!on_core)
			add_group(groups, first, NULL, true);
	}
}

bool groups_set_grouping(struct event_groups *groups, size_t event, enum grouping grouping)
{
	const struct evsel *events = groups->evlist->events.items;
	size_t members = 0;

	for (size_t i = 0; i < groups->event_count; i++) {
		if (events[i].info.group != events[event].info.group)
			continue;
		if (events[i].keep_group)
			return false;
		members += !events[i].info.unsupported;
	}
	if (members < 2 || groups->events[event].grouping == grouping)
		return false;
	for (size_t i = 0; i < groups->event_count; i++)
		if (events[i].info.group == events[event].info.group)
			groups->events[i].grouping = grouping;
	return true;
}

/* A command's counters cannot be reopened later, so what is known to fail is split now. */
static bool split_if_unschedulable(struct event_groups *groups, struct group *group)
{
	struct attach_point at = trial_point(groups->on_cpus, group->pmu);
	struct group leader = { .members = { group->members.items, 1, 1 } };
	size_t event = group->members.items[0].event;
	int result = group_try(group, &at);

	group->ran = result > 0;
	if (result == -EINVAL || result == -ENOSPC || result == -E2BIG)
		return groups_set_grouping(groups, event, GROUPING_REFUSED);
	return !result && group_try(&leader, &at) > 0 &&
	       groups_set_grouping(groups, event, GROUPING_SPLIT);
}

static bool has_task_group(const struct event_groups *groups, const struct pmu *pmu)
{
	vec_foreach (group, groups)
		if (group->pmu == pmu && group->on_tasks)
			return true;
	return false;
}

/* A task's time on another core type looks like multiplexing, unless a counter runs there too. */
static void time_other_core_types(struct event_groups *groups, size_t event)
{
	vec_foreach (pmu, &groups->host->cores) {
		if (has_task_group(groups, *pmu))
			continue;

		struct group group = { .pmu = *pmu, .on_tasks = true, .only_time = true };
		struct member member = { event,
					 encode_named(groups->host, *pmu, "instructions").attr };

		member.attr.exclude_kernel = member.attr.exclude_hv = true;
		vec_push(&group.members, member);
		if (group_try(&group, THIS_THREAD) >= 0)
			vec_push(groups, group);
		else
			vec_free(&group.members);
	}
}

void groups_regroup(struct event_groups *groups)
{
	for (bool changed = true; changed;) {
		changed = false;
		make_groups(groups);
		vec_foreach (group, groups)
			if (group->pmu)
				changed |= split_if_unschedulable(groups, group);
	}
	for (size_t i = 0; i < groups->event_count; i++)
		if (groups->events[i].confined && groups->events[i].on_tasks)
			time_other_core_types(groups, i);
}

bool groups_crowd_out_tasks(const struct event_groups *groups)
{
	bool any_tried = false, any_fits = false;

	/* On a hybrid machine, only the groups for the core that pmtop is on can run at all. */
	vec_foreach (pmu, &groups->host->cores) {
		size_t tried = 0, fit = 0;

		vec_foreach (group, groups) {
			if (group->pmu != *pmu || !group->ran || !group->on_tasks)
				continue;
			tried++;
			fit += group_try(group, THIS_THREAD) > 0;
		}
		if (fit && fit < tried)
			return true;
		any_tried |= tried > 0;
		any_fits |= fit > 0;
	}
	return any_tried && !any_fits;
}

/* One that the user put in braces with a hardware event runs only when that does. */
static int find_lone_clock(const struct event_groups *groups)
{
	int clock = event_list_find_role(groups->list, ROLE_CLOCK);
	const struct event_info *events = groups->list->events.items;

	for (size_t i = 0; clock != NO_ID && i < groups->event_count; i++)
		if (groups->events[i].needs_counter && events[i].group == events[clock].group)
			return NO_ID;
	return clock;
}

struct event_groups *groups_create(struct host *host, struct evlist *evlist,
				   const struct target *target)
{
	enum target_kind kind = target->kind;
	struct event_groups *groups = xcalloc(1, sizeof(*groups));

	/*
	 * Some kernels keep a cgroup event's times wrongly: on 6.12 they stand still until the CPU
	 * next switches cgroups. So clocks take their place, one alone and one in each group.
	 */
	if (kind == TARGET_CGROUP)
		evlist_add_clock(host, evlist);
	groups->host = host;
	groups->evlist = evlist;
	groups->event_count = evlist->events.count;
	groups->events = xcalloc(groups->event_count, sizeof(*groups->events));
	groups->group_of = xcalloc(groups->event_count, sizeof(*groups->group_of));
	groups->access = diagnose_access(host);
	groups->on_cpus = kind == TARGET_MACHINE && groups->access == ACCESS_MACHINE;

	struct fallback fallback = { host, &target->cpus, groups->access, groups->on_cpus,
				     .notes = &groups->notes };

	if (groups->access != ACCESS_NONE)
		notes_add_all(&groups->notes, &evlist->notes);
	for (size_t i = 0; i < groups->event_count; i++)
		add_event(groups, &fallback, i);
	error_free(fallback_finish(&fallback));
	if (groups->access != ACCESS_MACHINE)
		diagnose_limit(host, kind == TARGET_MACHINE ? ACCESS_MACHINE : ACCESS_OWN_TASKS,
			       &groups->notes);
	/* Switches happen in the kernel, so that only /proc has them for this user. */
	if (evlist->quantities_are_minor && groups->access <= ACCESS_USER_MODE)
		evlist->quantities |= SWITCH_QUANTITIES;
	groups->list = evlist_describe(evlist);
	groups->cgroup_clock = kind == TARGET_CGROUP ? find_lone_clock(groups) : NO_ID;
	groups_regroup(groups);
	return groups;
}

void groups_destroy(struct event_groups *groups)
{
	if (!groups)
		return;
	drop_groups(groups);
	vec_free(groups);
	notes_deinit(&groups->notes);
	event_list_unref(groups->list);
	evlist_destroy(groups->evlist);
	free(groups->events);
	free(groups->group_of);
	free(groups);
}

void groups_fill(const struct event_groups *groups, struct value *values, enum value_state state)
{
	for (size_t i = 0; i < groups->event_count; i++)
		values[i] = (struct value){ .state = groups->events[i].on_tasks ? state
										: VALUE_ABSENT };
}
