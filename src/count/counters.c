#include "count/counters.h"

#include <sched.h>

#include "base/nls.h"
#include "base/units.h"
#include "count/health.h"
#include "count/idle_parent.h"
#include "count/remainder.h"
#include "count/stats/cgroups.h"
#include "count/stats/machine.h"
#include "count/task_side.h"
#include "event/evlist.h"
#include "event/metrics.h"
#include "sys/clock.h"
#include "task/cgroup.h"
#include "task/target.h"

#define WARM_UP_GAP_NS (10 * NS_PER_MS)

struct counters {
	struct source source;
	struct host *host;
	char *cgroup;
	struct counting counting;
	struct health health;
	struct task_side tasks;
	struct machine_stats machine;
	struct cgroup_stats cgroups;
	struct idle_parent parent; /* for -p without descendants */
	uint64_t read_at_ns;
};

static struct counters *counters_of(struct source *source)
{
	return container_of(source, struct counters, source);
}

bool counters_use_bpf(struct source *source)
{
	return counting_reads_cpus(&counters_of(source)->counting);
}

static void use_as_totals(const struct counting *counting, const struct row *tasks, struct row *all)
{
	bool is_complete =
		counting_reads_cpus(counting) ||
		(target_names_tasks(&counting->target) && !target_has_tree(&counting->target));

	if (!counting->strategy->has_cpu_rows) {
		all->cpu_time = tasks->cpu_time;
		all->sys_time = tasks->sys_time;
		if (!tasks->cpu_time.amount)
			all->sys_time.state = VALUE_EXACT;
	}
	for (size_t i = 0; i < counting->groups->event_count; i++) {
		all->values[i] = tasks->values[i];
		if (!is_complete && all->values[i].state != VALUE_ABSENT)
			value_mark_partial(&all->values[i]);
	}
}

/* The CPUs' own figure covers more, but has each wait in the interval in which it ends. */
static void adopt_task_quantities(const struct row *tasks, struct row *all)
{
	for (size_t i = QUANTITY_FIRST_OPTIONAL; i < QUANTITY_COUNT; i++)
		if (all->quantities[i].state == VALUE_ABSENT ||
		    (i == QUANTITY_WAIT && tasks->wait.state == VALUE_EXACT))
			all->quantities[i] = tasks->quantities[i];
}

static void balance_tasks(const struct counting *counting, struct frame *frame,
			  const struct row *sum)
{
	if (counting->strategy->sums_tasks)
		use_as_totals(counting, sum, frame_all(frame));
	if (counting->demand.focus.scope == SCOPE_ALL && !counting_reports_everything(counting))
		remainder_add_rows(counting->groups, frame, counting_task_scopes(counting));
}

static struct frame *begin_frame(const struct event_groups *groups, uint64_t interval_ns)
{
	struct frame *frame = frame_create(groups->host->machine, groups->list);

	frame->interval_ns = interval_ns;
	notes_add_all(&frame->notes, &groups->notes);
	return frame;
}

/* Reads every counter, and starts the next interval. With actions, checks their health too. */
static struct error *read_interval(struct counters *counters, struct frame **out,
				   struct health_actions *actions)
{
	struct counting *counting = &counters->counting;
	struct cpu_counters *cpus = counting->cpus;
	quantity_set wanted = counting_quantities(counting);

	/* Nothing slow may come between the clock and the counters, or rates would be off. */
	if (cpus)
		cpu_counters_look_for_hotplug(cpus);
	if (counting->tree.pids.count)
		descendants_update(&counting->tree);

	uint64_t now_ns = sys_now_ns(), interval_ns = now_ns - counters->read_at_ns;
	CLEANUP(frame_unref) struct frame *frame = begin_frame(counting->groups, interval_ns);
	/* CPUs that are counted only for BPF to read give the frame nothing but their notes. */
	CLEANUP(frame_unref)
	struct frame *cpu_frame = counting->strategy->has_cpu_rows || !cpus
					  ? frame_ref(frame)
					  : begin_frame(counting->groups, interval_ns);
	CLEANUP(frame_unref) struct frame *task_sum = begin_frame(counting->groups, interval_ns);
	const struct row *on_tasks = counting->inherited ? frame_all(frame) : NULL;

	counters->read_at_ns = now_ns;
	if (cpus)
		cpu_counters_read(cpus, cpu_frame);
	if (counting->inherited)
		inherited_read(counting->inherited, &counting->demand, frame);
	if (counting->target.kind == TARGET_MACHINE)
		machine_stats_read(&counters->machine, wanted, !counting->target.cpus.count, frame);
	TRY(task_side_read(&counters->tasks, counting, now_ns, frame, frame_all(task_sum)));
	if (cpus)
		cpu_counters_sum(cpus, wanted, cpu_frame);
	adopt_task_quantities(frame_all(task_sum), frame_all(frame));
	cgroup_stats_read(&counters->cgroups, &counting->target, &counting->demand, wanted, frame);
	if (counting->breakdown)
		balance_tasks(counting, frame, frame_all(task_sum));
	if (counting->breakdown && !counting->breakdown->reads_cpus && !on_tasks)
		on_tasks = frame_all(task_sum);
	if (actions)
		*actions = health_check(
			&counters->health, cpu_frame,
			counting->strategy->counts_cpus || counting_reads_cpus(counting), on_tasks);
	if (cpu_frame != frame)
		notes_add_all(&frame->notes, &cpu_frame->notes);
	if (cpus)
		cpu_counters_follow_hotplug(cpus);
	*out = steal(frame);
	return NULL;
}

/* Drops what has been counted so far. Tasks that are busy now are found on the way. */
static struct error *begin_interval(struct counters *counters)
{
	const struct counting *counting = &counters->counting;
	bool warms_up = counting->breakdown && counting->target.kind != TARGET_COMMAND;

	/* Opening uses up a time slice, and preemption after reading the clock would skew rates. */
	sched_yield();
	for (int i = 0; i < (warms_up ? counting->breakdown->warm_up_reads : 1); i++) {
		CLEANUP(frame_unref) struct frame *dropped = NULL;

		if (i)
			sys_poll_until(NULL, 0, sys_now_ns() + WARM_UP_GAP_NS);
		TRY(read_interval(counters, &dropped, NULL));
	}
	counters->tasks.began_ns = counters->read_at_ns;
	return NULL;
}

static struct error *start(struct counters *counters)
{
	struct counting *counting = &counters->counting;

	free(counters->health.events);
	counters->health = (struct health){
		.groups = counting->groups,
		.events = xcalloc(counting->groups->event_count, sizeof(struct event_health)),
		/* Reopening would lose the descendants that a command has by then. */
		.can_regroup = counting->target.kind != TARGET_COMMAND,
	};
	task_side_reset(&counters->tasks);
	TRY(counting_open(counting));
	return begin_interval(counters);
}

static bool asks_for_same_events(const struct demand *kept, const struct demand *demand)
{
	CLEANUP(name_unref) name_t events = name_new(demand->events);
	CLEANUP(name_unref) name_t set = name_new(demand->set);
	CLEANUP(name_unref) name_t metrics = name_new(demand->metrics);
	CLEANUP(name_unref) name_t category = name_new(demand->category);

	return events == kept->events && (events || set == kept->set) && metrics == kept->metrics &&
	       category == kept->category && demand->quantities == kept->quantities;
}

static struct event_request request_of(const struct target *target, const struct demand *demand)
{
	return (struct event_request){
		.events = demand->events,
		.set = demand->set,
		.metrics = demand->metrics,
		.category = demand->category,
		.on_whole_cores = target->kind == TARGET_MACHINE && !target->cpus.count &&
				  !(demand->scopes & (TASK_SCOPES | SCOPE_BIT(SCOPE_CPU))),
	};
}

static struct error *configure(struct source *source, const struct demand *demand)
{
	struct counters *counters = counters_of(source);
	struct counting *counting = &counters->counting;
	struct event_request request = request_of(&counting->target, demand);
	struct evlist *evlist;

	if (counting->groups && asks_for_same_events(&counting->demand, demand)) {
		demand_copy(&counting->demand, demand);
		if (!counting_follow_demand(counting))
			return NULL;
		task_side_reset(&counters->tasks);
		return begin_interval(counters);
	}
	TRY(evlist_create_for(counters->host, &request, &evlist));
	vec_foreach (metric, &evlist->metrics)
		if (metric->scopes)
			metric_definition_withhold(
				metric,
				target_whole_scopes(&counting->target, counters->host->machine));
	evlist->quantities |= demand->quantities & ~QUANTITY_BIT(LIFETIME);
	if (counting->target.kind == TARGET_COMMAND && demand->scopes & PID_SCOPES)
		evlist->quantities |= QUANTITY_BIT(LIFETIME);
	counting_close(counting);
	groups_destroy(counting->groups);
	demand_copy(&counting->demand, demand);
	counting->groups = groups_create(counters->host, evlist, &counting->target);
	return start(counters);
}

static void finish_cpu_rows(const struct counting *counting, struct frame *frame)
{
	scope_set wanted = counting->demand.scopes & CPU_SCOPES;

	if (!counting->strategy->has_cpu_rows) {
		if (wanted && !counting->config->optional_scopes)
			notes_add(&frame->notes, "no_cpu_rows",
				  _("tasks are counted wherever they run, so there are no rows "
				    "for CPUs: use -a or -C"));
		return;
	}
	frame_sum_cpus(frame, wanted);
	frame->scopes |= wanted;
	if (!(wanted & SCOPE_BIT(SCOPE_CPU))) {
		frame_drop_rows(frame, SCOPE_CPU, NULL, NULL);
		frame->scopes &= ~SCOPE_BIT(SCOPE_CPU);
	}
}

/* Leaves the rows that were asked for, and says why figures are missing. */
static void finish_frame(struct counters *counters, struct frame *frame)
{
	const struct counting *counting = &counters->counting;

	if (counting->strategy->has_process_rows)
		frame->scopes |= counting->demand.scopes & SCOPE_BIT(SCOPE_PROCESS);
	health_hide_silence(&counters->health, frame);
	finish_cpu_rows(counting, frame);
	for (size_t i = 0; i < frame->events->events.count; i++)
		if (frame->events->events.items[i].unsupported)
			frame_void_event(frame, i, VALUE_NOT_SUPPORTED);
	metrics_note_scopes(frame, counting->groups->on_cpus);
	notes_add_all(&frame->notes, &counting->breakdown_notes);
	if (counting->sharing_timer >= 0)
		notes_add(
			&frame->notes, "counters_shared",
			_("too few counters are free for both CPUs and tasks, so they take turns"));
}

static struct error *read_frame(struct source *source, struct frame **out)
{
	struct counters *counters = counters_of(source);
	struct counting *counting = &counters->counting;
	CLEANUP(frame_unref) struct frame *frame = NULL;
	struct health_actions actions;

	TRY(read_interval(counters, &frame, &actions));
	finish_frame(counters, frame);
	if (counters->parent.looks)
		idle_parent_check(&counters->parent, &counting->target.ids, frame);
	if (actions.regroup && !target_has_ended(&counting->target)) {
		counting_close(counting);
		groups_regroup(counting->groups);
		TRY(start(counters));
	} else if (actions.tasks_starve || actions.tasks_run_fully) {
		counting_share(counting, actions.tasks_starve);
	}
	*out = steal(frame);
	return NULL;
}

static int descriptor(struct source *source)
{
	const struct counting *counting = &counters_of(source)->counting;

	return counting->polling_timer >= 0 ? counting->polling_timer : counting->sharing_timer;
}

static bool work(struct source *source)
{
	struct counters *counters = counters_of(source);

	counting_take_turns(&counters->counting);
	task_side_poll(&counters->tasks, &counters->counting);
	return false;
}

static void destroy(struct source *source)
{
	struct counters *counters = counters_of(source);

	counting_close(&counters->counting);
	groups_destroy(counters->counting.groups);
	demand_copy(&counters->counting.demand, &(struct demand){ 0 });
	descendants_deinit(&counters->counting.tree);
	task_side_reset(&counters->tasks);
	machine_stats_deinit(&counters->machine);
	cgroup_stats_deinit(&counters->cgroups);
	idle_parent_deinit(&counters->parent);
	free(counters->health.events);
	free(counters->cgroup);
	free(counters);
}

struct error *counters_open(struct host *host, struct task_table *tasks,
			    const struct source_config *config, struct source **out)
{
	static const struct source_ops ops = {
		.configure = configure,
		.read = read_frame,
		.descriptor = descriptor,
		.work = work,
		.destroy = destroy,
	};
	struct target target = config->target;
	char *cgroup = NULL;

	if (target.cpus.count && (target_names_tasks(&target) || target.kind == TARGET_COMMAND))
		return error_new(
			ERROR_USAGE,
			_("tasks are counted wherever they run, so -C cannot go with -p or -t"));
	TRY(target_check(&target));
	if (target.kind == TARGET_CGROUP)
		TRY(cgroup_resolve(target.cgroup, &cgroup));
	target.cgroup = cgroup;
	/* The idle task belongs to the root, whose clock would therefore always read 100%. */
	if (cgroup && cgroup_is_machine(cgroup))
		target.kind = TARGET_MACHINE;

	struct counters *counters = xcalloc(1, sizeof(*counters));

	*counters = (struct counters){
		.source.ops = &ops,
		.host = host,
		.cgroup = cgroup,
		.counting = { config, target, .task_rows = { .tasks = tasks }, .only_cpu = NO_ID,
			      .sharing_timer = -1, .polling_timer = -1 },
		.tasks.named_at_ns = sys_now_ns(),
	};
	if (target.kind == TARGET_PROCESSES && !target.descendants)
		idle_parent_init(&counters->parent, &target.ids);
	*out = &counters->source;
	return NULL;
}
