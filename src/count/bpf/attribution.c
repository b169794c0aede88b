/* Turns what the BPF program charged into each thread's usage of the events. */
#include "count/attribution.h"

#include <sys/param.h>

#include "base/nls.h"
#include "base/units.h"
#include "count/bpf/cgroup_ids.h"
#include "count/bpf/task_counts.h"
#include "sys/clock.h"

/* A wait this long is checked against /proc, as a switch can pass without its tracepoint. */
#define LONG_WAIT_NS (50 * NS_PER_MS)

/* Where a task's value of an event comes from. A read costs some 300 instructions a switch. */
enum origin {
	ORIGIN_NONE,
	ORIGIN_TIME,
	ORIGIN_SWITCHES,
	ORIGIN_COUNTER,
	ORIGIN_NO_ROOM,
};

/* An entry of the map without its counters. A thread has one for each cgroup and kind of core. */
struct charge {
	struct task_counts_task task;
	uint64_t time_ns, last_ns;
	uint64_t cgroup;
	size_t first_value;
	struct task_counts_waits waits;
	uint32_t switches, sleeps;
	bool only_waited; /* it stands for a wait that has not ended, and its task has only ids */
	bool is_last;	  /* of its thread's */
};

struct bpf_attribution {
	struct attribution base;
	const struct evlist *evlist;
	const unsigned int *groups;
	int only_cpu;
	enum origin *origins; /* one for each event */
	uint32_t counter_count;
	bool lacks_room;
	bool started;
	bool gives_args_and_times;
	uint64_t attached_at_ns;
	uint64_t latest_unknown_ns, told_until_ns; /* when waiters without an id were woken */
	struct table
		cmdlines; /* names, by the serial number of a task that has yet to be reported */
	struct task_counts *counts;
	struct cgroup_ids cgroups;
	/* These three serve one collect. */
	struct usage_sink *sink;
	VEC(struct charge) charges;
	VEC(struct value) values;
};

static struct bpf_attribution *self_of(const struct attribution *attribution)
{
	return container_of(attribution, struct bpf_attribution, base);
}

static enum origin origin_of(const struct evsel *event)
{
	if (event->info.unsupported || event->cpus_only || event->snapshot ||
	    !event->encodings.count || event->encodings.items[0].pmu->kind == PMU_PACKAGE)
		return ORIGIN_NONE;
	if (event->info.role == ROLE_CLOCK)
		return ORIGIN_TIME;
	/* The kernel's counter moves just after the program has run: one task too late. */
	if (event->info.role == ROLE_SWITCHES && event->info.mode != MODE_USER)
		return ORIGIN_SWITCHES;
	return ORIGIN_COUNTER;
}

static void choose_origins(struct bpf_attribution *self)
{
	self->origins = xcalloc(self->evlist->events.count, sizeof(*self->origins));
	for (size_t i = 0; i < self->evlist->events.count; i++) {
		enum origin origin = origin_of(&self->evlist->events.items[i]);

		if (origin == ORIGIN_COUNTER && self->counter_count == TASK_COUNTS_COUNTERS_MAX)
			origin = ORIGIN_NO_ROOM;
		self->counter_count += origin == ORIGIN_COUNTER;
		self->lacks_room |= origin == ORIGIN_NO_ROOM;
		self->origins[i] = origin;
	}
}

static const struct pmu *pmu_on(const struct evsel *event, int cpu)
{
	for (size_t i = 0; i < event->encodings.count; i++) {
		const struct pmu *pmu = event->encodings.items[i].pmu;

		if (pmu_serves(pmu, cpu))
			return pmu;
	}
	return NULL;
}

/* Core PMUs multiplex differently, so a task's counts on each are scaled apart. */
static void add_cpu(struct bpf_attribution *self, int cpu, const int *fds)
{
	struct task_counts_counter counters[TASK_COUNTS_COUNTERS_MAX];
	uint32_t count = 0, pmu_type = 0;

	for (size_t i = 0; i < self->evlist->events.count; i++) {
		if (self->origins[i] != ORIGIN_COUNTER)
			continue;

		const struct pmu *pmu = pmu_on(&self->evlist->events.items[i], cpu);

		if (pmu && pmu->kind == PMU_CORE)
			pmu_type = pmu->type;
		counters[count++] =
			(struct task_counts_counter){ fds[i], self->groups[i], pmu != NULL };
	}
	task_counts_add_cpu(self->counts, cpu, pmu_type, counters);
}

static void set_cpu(struct attribution *attribution, int cpu, const int *fds)
{
	struct bpf_attribution *self = self_of(attribution);

	if (!fds)
		task_counts_remove_cpu(self->counts, cpu);
	else if (self->only_cpu == NO_ID || self->only_cpu == cpu)
		add_cpu(self, cpu, fds);
}

static struct value not_counted(const struct task_counts_entry *entry)
{
	return (struct value){ .enabled_ns = entry->time_ns, .state = VALUE_NOT_COUNTED };
}

static struct value counter_value(const struct task_counts_entry *entry, uint32_t counter,
				  const struct evsel *event)
{
	const struct bpf_perf_event_value *deltas = &entry->counters[counter];
	bool unread = entry->unread & UINT64_C(1) << counter;

	if (!deltas->enabled && unread)
		return not_counted(entry);
	/* The entry is of a core type that does not count the event. */
	if (!deltas->enabled && event->info.lacks_core_type)
		return (struct value){ .state = VALUE_NOT_SUPPORTED };

	struct value value = value_from_deltas(deltas->counter, deltas->enabled, deltas->running);

	value.count *= event->scale;
	if (unread)
		value_mark_partial(&value);
	return value;
}

/* Appends a value for each event, and returns the index of the first. */
static size_t push_values(struct bpf_attribution *self, const struct task_counts_entry *entry)
{
	size_t first = self->values.count;
	uint64_t ns = entry->time_ns;
	uint32_t counter = 0;

	for (size_t i = 0; i < self->evlist->events.count; i++) {
		struct value value = { .state = VALUE_ABSENT };

		switch (self->origins[i]) {
		case ORIGIN_NONE:
			break;
		case ORIGIN_TIME:
			value = value_from_deltas(ns, ns, ns);
			break;
		case ORIGIN_SWITCHES:
			value = value_from_deltas(entry->switches, ns, ns);
			break;
		case ORIGIN_COUNTER:
			value = counter_value(entry, counter++, &self->evlist->events.items[i]);
			break;
		case ORIGIN_NO_ROOM:
			value = not_counted(entry);
			break;
		}
		vec_push(&self->values, value);
	}
	return first;
}

static void take_task(void *context, const struct task_counts_entry *entry)
{
	struct bpf_attribution *self = context;

	vec_push(&self->charges,
		 (struct charge){ entry->task, entry->time_ns, entry->last_ns, entry->task.cgroup,
				  push_values(self, entry), entry->waits, entry->switches,
				  .sleeps = entry->sleeps });
}

static void take_waiter(void *context, const struct task_state *task,
			struct task_counts_waits waits)
{
	static const struct task_counts_entry nothing;
	struct bpf_attribution *self = context;
	bool is_long = waits.wait_ns + waits.disk_wait_ns >= LONG_WAIT_NS;

	/* Once for each, as one of another PID namespace is never found. */
	if (!task->tid && is_long && task->ready_ns > self->told_until_ns) {
		self->base.has_unknown_waiter = true;
		self->latest_unknown_ns = MAX(self->latest_unknown_ns, task->ready_ns);
	}
	if (!task->tid || task->exiting)
		return;
	vec_push(&self->charges, (struct charge){ .task = { .birth = task->birth,
							    .process_birth = task->process_birth,
							    .serial = task->serial,
							    .pid = task->pid,
							    .tid = task->tid,
							    .ppid = task->ppid,
							    .uid = NO_UID },
						  .first_value = push_values(self, &nothing),
						  .waits = waits,
						  .only_waited = true });
}

static void take_arguments(void *context, const struct task_counts_arguments *arguments)
{
	struct bpf_attribution *self = context;
	struct task_counts_arguments copy = *arguments;
	name_t cmdline = cmdline_from_arguments(copy.text, MIN(copy.length, sizeof(copy.text)));

	name_unref(table_take(&self->cmdlines, copy.serial));
	if (cmdline)
		table_add(&self->cmdlines, copy.serial, (void *)cmdline);
}

static void take_bucket(void *context, enum cpu_bucket bucket,
			const struct task_counts_entry *entry)
{
	struct bpf_attribution *self = context;
	size_t first = push_values(self, entry);
	const struct task_usage usage = {
		.kind = bucket == BUCKET_IDLE ? ROW_IDLE : ROW_OTHER,
		.pid = NO_ID,
		.tid = NO_ID,
		.ppid = NO_ID,
		.uid = NO_UID,
		.cpu_ns = entry->time_ns,
		.values = &self->values.items[first],
	};

	self->sink->add(self->sink, &usage);
	if (bucket == BUCKET_FOREIGN)
		notes_add(
			self->sink->notes, "pid_namespace",
			_("Tasks of other PID namespaces are in [other]; run pmtop on the host to "
			  "see them."));
	if (bucket == BUCKET_OVERFLOW)
		notes_add(self->sink->notes, "too_many_tasks",
			  _("More tasks ran than the BPF maps hold, so some are in [other]; a "
			    "shorter delay or a restart makes room."));
}

static int compare_by_thread(const void *left, const void *right)
{
	const struct charge *a = left, *b = right;
	int order = ORDER(a->task.serial, b->task.serial);

	return order ? order : ORDER(a->last_ns, b->last_ns);
}

static int compare_for_report(const void *left, const void *right)
{
	const struct charge *a = left, *b = right;
	int order = ORDER(a->task.life != LIFE_RUNNING, b->task.life != LIFE_RUNNING);

	return order ? order : ORDER(a->last_ns, b->last_ns);
}

/* The program sees only the unified hierarchy. If v1 may differ, /proc is asked while it can be. */
static const char *cgroup_of(struct bpf_attribution *self, const struct charge *charge)
{
	const struct task_counts_task *task = &charge->task;

	if (charge->only_waited && !charge->cgroup)
		return NULL;
	if (self->cgroups.has_v1 && task->life == LIFE_RUNNING)
		return NULL;

	const char *path =
		cgroup_ids_path(&self->cgroups, charge->cgroup, (pid_t)task->pid, (pid_t)task->tid);

	return self->cgroups.has_v1 && path && !strcmp(path, "/") ? NULL : path;
}

static void report_charge(struct bpf_attribution *self, const struct charge *charge)
{
	const struct task_counts_task *task = &charge->task;
	pid_t pid = (pid_t)task->pid, tid = (pid_t)task->tid;
	bool has_tick_times = self->gives_args_and_times && task->life != LIFE_RUNNING;
	bool adds_tick_times = has_tick_times && task->life == LIFE_ENDED && charge->is_last;
	CLEANUP(name_unref) name_t cmdline = table_take(&self->cmdlines, task->serial);
	const struct task_usage usage = {
		.kind = ROW_NORMAL,
		.pid = pid,
		.tid = tid,
		.serial = task->birth,
		.process_serial = task->process_birth,
		.start_ns = task->birth,
		.process_start_ns = task->process_birth,
		.born_by_ns = task->birth ? task->birth : self->attached_at_ns,
		.process_born_by_ns =
			task->process_birth ? task->process_birth : self->attached_at_ns,
		.exited = task->life != LIFE_RUNNING,
		.lingering = task->life == LIFE_LINGERING,
		.ppid = task->ppid ? (pid_t)task->ppid : NO_ID,
		.uid = task->uid,
		.only_waited = charge->only_waited,
		.comm = *task->comm || !charge->only_waited ? task->comm : NULL,
		.cmdline = cmdline,
		.cgroup = cgroup_of(self, charge),
		.cpu_ns = charge->time_ns,
		.wait_ns = charge->waits.wait_ns,
		.disk_wait_ns = charge->waits.disk_wait_ns,
		.voluntary = charge->sleeps,
		.involuntary = charge->switches - charge->sleeps,
		.end_ns = task->life == LIFE_RUNNING ? 0 : charge->last_ns,
		.has_tick_times = has_tick_times,
		.tick_user_ns = adds_tick_times ? task->utime : 0,
		.tick_sys_ns = adds_tick_times ? task->stime : 0,
		.values = &self->values.items[charge->first_value],
	};

	self->sink->add(self->sink, &usage);
}

/* Whether /proc agrees that a task which did not run is waiting, or has got a CPU since. */
static bool is_still_waiting(const struct charge *charge)
{
	struct task_stat stat;

	return charge->waits.wait_ns + charge->waits.disk_wait_ns < LONG_WAIT_NS ||
	       (!task_read_stat((pid_t)charge->task.pid, (pid_t)charge->task.tid, &stat) &&
		(stat.state == 'R' || stat.state == 'D'));
}

/*
 * A thread's charges all take the name and ids that it had last. The living go first, as a process
 * can outlive its main thread; the rest go by time, as an exec can give a process a new one.
 */
static void report_charges(struct bpf_attribution *self)
{
	struct charge *charges = self->charges.items;

	vec_sort(&self->charges, compare_by_thread);
	for (size_t i = self->charges.count; i-- > 0;) {
		charges[i].is_last = i + 1 == self->charges.count ||
				     charges[i].task.serial != charges[i + 1].task.serial;
		if (charges[i].is_last)
			continue;
		charges[i].task = charges[i + 1].task;
		if (charges[i].only_waited)
			charges[i].cgroup = charges[i].task.cgroup;
	}
	vec_sort(&self->charges, compare_for_report);
	vec_foreach (charge, &self->charges)
		if (!charge->only_waited || !charge->is_last || is_still_waiting(charge))
			report_charge(self, charge);
}

static struct error *collect(struct attribution *attribution, struct usage_sink *sink)
{
	struct bpf_attribution *self = self_of(attribution);
	const struct task_counts_reader reader = { take_task, take_bucket, take_waiter,
						   take_arguments, self };

	if (!self->started) {
		self->started = true;
		return task_counts_read(self->counts, NULL);
	}
	self->sink = sink;
	attribution->has_unknown_waiter = false;
	self->told_until_ns = self->latest_unknown_ns;
	self->charges.count = self->values.count = 0;
	TRY(task_counts_read(self->counts, &reader));
	report_charges(self);
	cgroup_ids_end_interval(&self->cgroups);
	if (self->lacks_room)
		notes_add(sink->notes, "too_many_events",
			  _("Task rows count only the first %d events; ask for fewer."),
			  TASK_COUNTS_COUNTERS_MAX);
	return NULL;
}

static void destroy(struct attribution *attribution)
{
	struct bpf_attribution *self = self_of(attribution);

	task_counts_close(self->counts);
	cgroup_ids_deinit(&self->cgroups);
	table_foreach (name_t, cmdline, &self->cmdlines)
		name_unref(cmdline);
	table_deinit(&self->cmdlines);
	vec_free(&self->charges);
	vec_free(&self->values);
	free(self->origins);
	free(self);
}

static const struct attribution_ops ops = {
	.set_cpu = set_cpu,
	.collect = collect,
	.destroy = destroy,
};

void bpf_attribution_follow(struct attribution *attribution, const struct id_list *processes)
{
	vec_foreach (pid, processes)
		task_counts_follow(self_of(attribution)->counts, (uint32_t)*pid);
}

struct error *bpf_attribution_open(const struct attribution_setup *setup, struct attribution **out)
{
	struct bpf_attribution *self = xcalloc(1, sizeof(*self));

	self->base.ops = &ops;
	self->evlist = setup->evlist;
	self->groups = setup->groups;
	self->only_cpu = setup->only_cpu;
	choose_origins(self);

	struct task_counts_setup program = {
		.counter_count = self->counter_count,
		.ancestor = setup->ancestor == NO_ID ? 0 : (uint32_t)setup->ancestor,
		.only_named = setup->processes != NULL,
		.descendants = setup->descendants,
		.waits = setup->wants_waits,
		.args_and_times = setup->wants_args_and_times,
	};
	struct error *error = task_counts_open(&program, &self->counts);

	if (error) {
		destroy(&self->base);
		return error;
	}
	if (setup->processes)
		bpf_attribution_follow(&self->base, setup->processes);
	self->base.gives_waits = program.waits;
	self->gives_args_and_times = program.args_and_times;
	self->attached_at_ns = sys_now_ns();
	cgroup_ids_init(&self->cgroups);
	*out = &self->base;
	return NULL;
}
