#include "count/strategy.h"

#include <errno.h>

#include "base/nls.h"
#include "base/units.h"
#include "count/counter_fds.h"
#include "count/thread_counters.h"
#include "sys/clock.h"
#include "sys/descriptor.h"
#include "task/target.h"

/* No multiple of a tick, so that the turns do not lock in phase with the kernel's. */
#define SHARING_TURN_NS (23 * NS_PER_MS)
/* How often a command's tasks are looked for without BPF. */
#define POLLING_MS 25

void counting_share(struct counting *counting, bool sharing)
{
	if (sharing && counting->sharing_timer < 0) {
		counting->sharing_timer = sys_timer_open(SHARING_TURN_NS);
	} else if (!sharing && counting->sharing_timer >= 0) {
		sys_close(&counting->sharing_timer);
		cpu_counters_pause(counting->cpus, counting->cpus_paused = false);
	}
}

void counting_take_turns(struct counting *counting)
{
	if (counting->sharing_timer >= 0 && sys_timer_take(counting->sharing_timer))
		cpu_counters_pause(counting->cpus, counting->cpus_paused = !counting->cpus_paused);
}

const struct id_list *counting_tree(struct counting *counting)
{
	const struct target *target = &counting->target;

	if (!target_has_tree(target))
		return NULL;
	if (!counting->tree.pids.capacity)
		descendants_init(&counting->tree, &target->ids, target->kind == TARGET_COMMAND);
	return &counting->tree.pids;
}

static bool is_best_effort(const struct counting *counting)
{
	return counting->config->best_effort || counting->groups->evlist->needs_no_event;
}

static bool needs_task_counts(const struct counting *counting)
{
	return counting_task_scopes(counting) || counting->strategy->sums_tasks;
}

static bool bpf_fits(const struct counting *counting)
{
	const struct target *target = &counting->target;

	return counting->strategy->needs_bpf ||
	       !(target_names_tasks(target) || target->kind == TARGET_COMMAND);
}

static struct error *attach_bpf(struct counting *counting)
{
	const struct target *target = &counting->target;
	quantity_set shown = counting->groups->list->quantities;
	AUTO_VEC struct id_list named = { 0 };
	struct attribution_setup setup = {
		.evlist = counting->groups->evlist,
		.groups = counting->groups->group_of,
		.ancestor = target->kind == TARGET_COMMAND ? target->ids.items[0] : NO_ID,
		.only_cpu = counting->only_cpu,
		.descendants = target_has_tree(target),
		/* States are of no use without rows for the tasks that only wait. */
		.wants_waits = shown & (QUANTITY_BIT(WAIT) | QUANTITY_BIT(DISK_WAIT) |
					SWITCH_QUANTITIES | QUANTITY_BIT(RSS)) &&
			       !counting_is_on_some_cpus(counting),
		.wants_args_and_times =
			target->kind == TARGET_COMMAND && counting_task_scopes(counting),
	};

	if (target_names_tasks(target)) {
		target_list_processes(target, &named);
		setup.processes = setup.descendants ? counting_tree(counting) : &named;
	}
	TRY(bpf_attribution_open(&setup, &counting->attribution));
	/* A process that started while the program was loaded did not inherit being followed. */
	if (setup.processes && setup.descendants && descendants_update(&counting->tree))
		bpf_attribution_follow(counting->attribution, setup.processes);
	if (counting->groups->access != ACCESS_MACHINE)
		return error_new(ERROR_DENIED, _("whole CPUs may not be counted"));
	if (!counting->cpus)
		counting->cpus = cpu_counters_open(counting->groups, target, CPUS_EVERYTHING);
	cpu_counters_set_reader(counting->cpus, counting->attribution);
	return NULL;
}

static struct error *open_bpf(struct counting *counting)
{
	struct note_list *notes = &counting->breakdown_notes;
	struct error *error = attach_bpf(counting);

	if (!error)
		return NULL;
	if (counting->target.kind == TARGET_COMMAND)
		notes_add(notes, "no_bpf",
			  _("tasks that live for less than %d ms may be missed without BPF (%s)"),
			  POLLING_MS, error->text);
	else if (counting_is_on_some_cpus(counting))
		notes_add(notes, "no_breakdown",
			  _("a CPU cannot be broken down by task without BPF (%s)"), error->text);
	else if (counting->groups->access != ACCESS_NONE)
		notes_add(
			notes, "no_bpf",
			_("tasks that live for less than an interval are missed without BPF (%s)"),
			error->text);
	return error;
}

static bool thread_counters_fit(const struct counting *counting)
{
	return !counting->strategy->needs_bpf && !counting_is_on_some_cpus(counting) &&
	       needs_task_counts(counting);
}

static struct error *open_thread_counters(struct counting *counting)
{
	counting_share(counting,
		       counting->strategy->counts_cpus && groups_crowd_out_tasks(counting->groups));
	counting->attribution =
		thread_counters_open(counting->groups, &counting->target, counting_tree(counting));
	return NULL;
}

/* The first that fits and opens is used. */
static const struct breakdown breakdowns[] = {
	/* One read for the baseline, and one for the kernel time of the tasks that run. */
	{ bpf_fits, open_bpf, .warm_up_reads = 2, .reads_cpus = true },
	/* One each for the processes' clocks, their threads', and the counters. */
	{ thread_counters_fit, open_thread_counters, .warm_up_reads = 3 },
};

static void close_breakdown(struct counting *counting)
{
	counting_share(counting, false);
	if (counting->attribution)
		counting->attribution->ops->destroy(counting->attribution);
	counting->attribution = NULL;
	if (counting->cpus && counting->strategy->has_cpu_rows)
		cpu_counters_set_reader(counting->cpus, NULL);
	else
		cpu_counters_close(steal(counting->cpus));
	counting->breakdown = NULL;
	task_rows_reset(&counting->task_rows);
}

static int focused_cpu(const struct counting *counting)
{
	const struct identity *focus = &counting->demand.focus;

	return focus->scope == SCOPE_CPU && counting->strategy->has_cpu_rows ? focus->cpu : NO_ID;
}

static bool open_breakdown(struct counting *counting)
{
	counting->only_cpu = focused_cpu(counting);
	for (size_t i = 0; i < ARRAY_SIZE(breakdowns) && !counting->breakdown; i++) {
		if (!breakdowns[i].fits(counting))
			continue;

		CLEANUP(error_free) struct error *error = breakdowns[i].open(counting);

		if (error)
			close_breakdown(counting);
		else
			counting->breakdown = &breakdowns[i];
	}
	return counting->breakdown;
}

static void forget_breakdown(struct counting *counting)
{
	close_breakdown(counting);
	counting->only_cpu = NO_ID;
	notes_deinit(&counting->breakdown_notes);
}

scope_set counting_task_scopes(const struct counting *counting)
{
	scope_set scopes = counting->demand.scopes & TASK_SCOPES;

	return counting->strategy->has_process_rows ? scopes & ~SCOPE_BIT(SCOPE_PROCESS) : scopes;
}

/* A command's descendants can be followed only from its start, so its breakdown never changes. */
bool counting_follow_demand(struct counting *counting)
{
	bool is_wanted = needs_task_counts(counting) || counting_is_about_waits(counting);

	if (counting->target.kind == TARGET_COMMAND ||
	    (is_wanted && counting->breakdown && counting->only_cpu == focused_cpu(counting)))
		return false;
	forget_breakdown(counting);
	return is_wanted && open_breakdown(counting);
}

static struct error *access_error(const struct counting *counting)
{
	__attribute__((cleanup(notes_deinit))) struct note_list limits = { 0 };

	diagnose_limit(counting->groups->host, ACCESS_MACHINE, &limits);
	return error_new(ERROR_DENIED, "%s", limits.items[0].text);
}

static struct error *open_cpus(struct counting *counting, bool *opened)
{
	bool counts = counting->strategy->counts_cpus;

	if (!counts && counting->target.cpus.count && !is_best_effort(counting))
		return access_error(counting);
	counting->cpus = cpu_counters_open(counting->groups, &counting->target,
					   counts ? CPUS_EVERYTHING : CPUS_TIMES_ONLY);
	*opened = true;
	return NULL;
}

static struct error *open_cgroup(struct counting *counting, bool *opened)
{
	if (!counting->groups->count)
		return NULL;
	counting->cpus = cpu_counters_open(counting->groups, &counting->target, CPUS_CGROUP);
	*opened = cpu_counters_are_counting(counting->cpus);
	if (!*opened)
		cpu_counters_close(steal(counting->cpus));
	return NULL;
}

static struct error *open_command_by_task(struct counting *counting, bool *opened)
{
	*opened = (counting_task_scopes(counting) || counting_is_about_waits(counting)) &&
		  open_breakdown(counting);
	return NULL;
}

/* BPF slows every switch on the machine, so it is used only for what nothing else can tell. */
static struct error *open_named_by_task(struct counting *counting, bool *opened)
{
	*opened = (target_has_tree(&counting->target) || counting_is_about_waits(counting)) &&
		  open_breakdown(counting);
	return NULL;
}

/* Counters on each thread may still work, or at least show what /proc gives. */
static struct error *open_inherited(struct counting *counting, bool *opened)
{
	struct refusal refusal;
	int failure = inherited_open(counting->groups, counting->task_rows.tasks, counting->config,
				     &counting->tree, &counting->inherited, &refusal);
	bool may_pass = counting->target.kind != TARGET_COMMAND &&
			(is_best_effort(counting) || failure == -EMFILE || failure == -ENFILE);

	*opened = !failure;
	return failure && !may_pass ? diagnose_error(counting->groups->host, &refusal) : NULL;
}

static struct error *open_command(struct counting *counting, bool *opened)
{
	TRY(open_inherited(counting, opened));
	if (counting_task_scopes(counting))
		open_breakdown(counting);
	if (counting->breakdown || counting_is_about_waits(counting))
		counting->polling_timer = sys_timer_open(POLLING_MS * NS_PER_MS);
	return NULL;
}

static struct error *open_tree(struct counting *counting, bool *opened)
{
	return counting_tree(counting) ? open_inherited(counting, opened) : NULL;
}

static struct error *open_processes(struct counting *counting, bool *opened)
{
	return counting_tree(counting) ? NULL : open_inherited(counting, opened);
}

/* The breakdown opens the counters. This only fails early for a thread that is refused. */
static struct error *open_task_sum(struct counting *counting, bool *opened)
{
	*opened = true;
	if (counting->target.kind != TARGET_THREADS || is_best_effort(counting))
		return NULL;
	vec_foreach (tid, &counting->target.ids) {
		struct attach_point at = { .pid = *tid, .cpu = NO_ID };
		struct counter_fds *counters = NULL;
		struct refusal refusal;
		int failure = counter_fds_open(counting->groups, &at, NULL, &counters, &refusal);

		counter_fds_close(counters);
		if (failure && failure != -ESRCH)
			return diagnose_error(counting->groups->host, &refusal);
	}
	return NULL;
}

#define FOR(kind) (1U << TARGET_##kind)

/* The first that serves the target, is allowed and opens is used. */
static const struct strategy strategies[] = {
	{ FOR(MACHINE), ACCESS_MACHINE, open_cpus, .has_cpu_rows = true, .counts_cpus = true },
	{ FOR(MACHINE), ACCESS_NONE, open_cpus, .has_cpu_rows = true, .sums_tasks = true },
	{ FOR(CGROUP), ACCESS_MACHINE, open_cgroup, .has_cpu_rows = true, .counts_cpus = true },
	{ FOR(COMMAND), ACCESS_NONE, open_command_by_task, .sums_tasks = true, .needs_bpf = true },
	{ FOR(COMMAND), ACCESS_NONE, .open = open_command },
	{ FOR(PROCESSES) | FOR(THREADS), ACCESS_MACHINE, open_named_by_task, .sums_tasks = true,
	  .needs_bpf = true },
	{ FOR(PROCESSES), ACCESS_NONE, .open = open_tree },
	{ FOR(PROCESSES), ACCESS_NONE, open_processes, .has_process_rows = true },
	{ ~0U, ACCESS_NONE, open_task_sum, .sums_tasks = true },
};

struct error *counting_open(struct counting *counting)
{
	enum access access = counting->groups->access;
	bool opened = false;

	if (access == ACCESS_NONE && !is_best_effort(counting))
		return access_error(counting);
	for (size_t i = 0; i < ARRAY_SIZE(strategies) && !opened; i++) {
		counting->strategy = &strategies[i];
		if (strategies[i].targets & 1U << counting->target.kind &&
		    access >= strategies[i].access)
			TRY(strategies[i].open(counting, &opened));
	}
	counting_follow_demand(counting);
	if (counting->strategy->sums_tasks && !counting->strategy->has_cpu_rows &&
	    !counting->breakdown)
		return error_new(ERROR_UNSUPPORTED, "%s", counting->breakdown_notes.items[0].text);
	return NULL;
}

void counting_close(struct counting *counting)
{
	forget_breakdown(counting);
	sys_close(&counting->polling_timer);
	inherited_close(steal(counting->inherited));
	cpu_counters_close(steal(counting->cpus));
}
