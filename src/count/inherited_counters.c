#include "count/inherited_counters.h"

#include <errno.h>
#include <sys/param.h>

#include "base/nls.h"
#include "base/units.h"
#include "count/counter_fds.h"
#include "sys/clock.h"
#include "task/proc.h"

#define ATTACH_ATTEMPTS 8
/* Of a sum of many times that are each cut down to clock ticks. */
#define TREE_ERROR_NS (100 * NS_PER_MS)
#define STALE_NS (2 * SCHEDULER_TICK_NS)
/* The scheduler charges a task for being switched in, before its counters start: at most this. */
#define SWITCH_NS (10 * NS_PER_US)

/* What the scheduler says of a process: the check on its counters. */
struct proc_times {
	uint64_t cpu_ns, sys_ns;
	uint64_t reaped_ns; /* its descendants' part of cpu_ns */
	uint64_t age_ns;    /* how much of its running threads' time may be missing */
};

struct process {
	struct task *task;
	struct task_credentials credentials; /* when it was attached */
	VEC(struct counter_fds *) counters;  /* one for each thread that it had then */
	struct proc_times accounted;
	uint64_t counted_ns; /* seen by the counters, and not in those times */
	bool has_ended;	     /* and that was read */
	uint64_t switches;   /* of a command, if they are counted */
	bool has_descendants;
	bool may_lack_threads;
	bool was_detached;
};

struct inherited_counters {
	struct event_groups *groups;
	struct task_table *tasks;
	const struct id_list *named;
	bool is_command;
	struct descendants *tree; /* of processes that are counted with them; else NULL */
	struct tree_times tree_times;
	bool may_lack_processes;
	bool shows_intervals;
	uint64_t runtime_age_ns;
	VEC(struct process) processes;
};

void note_counting_ended(struct note_list *notes, pid_t pid)
{
	notes_add(notes, "counting_ended",
		  _("counting of process %d ended: the kernel detaches counters when a setuid "
		    "program is executed"),
		  pid);
}

static void detach(struct process *process)
{
	vec_foreach (counters, &process->counters)
		counter_fds_close(*counters);
	vec_free(&process->counters);
}

static int attach_thread(struct inherited_counters *inherited, struct process *process, pid_t tid,
			 struct refusal *refusal)
{
	struct attach_point at = { .pid = tid,
				   .cpu = NO_ID,
				   .inheritance = inherited->is_command || inherited->tree
							  ? INHERIT_ALL
							  : INHERIT_THREADS,
				   .from_exec = inherited->is_command };
	AUTO_FREE struct value *unused = xcalloc(inherited->groups->event_count, sizeof(*unused));
	struct counter_fds *counters;
	int failure = 0;

	/* A thread that clones while its group is half built leaves it unreadable, or invalid. */
	for (int attempt = 0; attempt < ATTACH_ATTEMPTS; attempt++) {
		failure = counter_fds_open(inherited->groups, &at, NULL, &counters, refusal);
		if (!failure && !counter_fds_read(counters, unused).broken) {
			vec_push(&process->counters, counters);
			return 0;
		}
		if (!failure)
			counter_fds_close(counters);
		else if (failure != -EINVAL && failure != -ENODEV)
			break;
		/* Before Linux 5.13, threads cannot inherit without child processes doing so. */
		if (failure == -EINVAL && attempt >= ATTACH_ATTEMPTS / 2)
			at.inheritance = INHERIT_ALL;
	}
	return failure == -ESRCH ? 0 : failure;
}

static bool has_new_threads(pid_t pid, const struct id_list *known)
{
	AUTO_VEC struct id_list tids = { 0 };

	task_list_threads(pid, &tids);
	vec_foreach (tid, &tids)
		if (!id_list_has(known, *tid))
			return true;
	return false;
}

/*
 * A thread that starts meanwhile may or may not have inherited counters, so it cannot be given
 * its own. Start again; if the process never pauses, what is missed shows as a partial count.
 */
static int attach(struct inherited_counters *inherited, struct process *process,
		  struct refusal *refusal)
{
	AUTO_VEC struct id_list tids = { 0 };

	for (int attempt = 0; attempt < ATTACH_ATTEMPTS; attempt++) {
		detach(process);
		task_list_threads(process->task->id.pid, &tids);
		/* With hidepid, /proc may not show it. */
		if (!tids.count)
			id_list_add(&tids, process->task->id.pid);
		vec_foreach (tid, &tids) {
			int failure = attach_thread(inherited, process, *tid, refusal);

			if (failure)
				return failure;
		}
		if (!has_new_threads(process->task->id.pid, &tids))
			return 0;
	}
	process->may_lack_threads = true;
	return 0;
}

/* Updates who the process is. False once it has been reaped. */
static bool read_proc_times(const struct inherited_counters *inherited, struct process *process,
			    struct proc_times *out)
{
	struct task_stat stat;

	process->has_ended = true;
	if (!task_refresh(inherited->tasks, process->task, &stat) ||
	    sys_process_cpu_ns(process->task->id.pid, &out->cpu_ns))
		return false;
	process->has_ended = process->task->id.exited;
	out->sys_ns = stat.sys_ns;
	out->reaped_ns = stat.reaped_ns;
	out->age_ns = inherited->runtime_age_ns *
		      MIN(stat.threads, inherited->groups->host->machine->cpus.count);
	if (inherited->is_command) {
		out->cpu_ns += stat.reaped_ns;
		out->sys_ns += stat.reaped_sys_ns;
	}
	return true;
}

static void detach_all(struct inherited_counters *inherited)
{
	vec_foreach (process, &inherited->processes) {
		detach(process);
		task_unref(process->task);
	}
	vec_free(&inherited->processes);
}

static int attach_all(struct inherited_counters *inherited, const struct id_list *pids,
		      struct refusal *refusal)
{
	detach_all(inherited);
	vec_foreach (pid, pids) {
		struct process process = { .task = task_ref(
						   task_table_get(inherited->tasks, NULL, *pid)) };

		task_read_credentials(*pid, &process.credentials);

		int failure = attach(inherited, &process, refusal);

		read_proc_times(inherited, &process, &process.accounted);
		/* What the first figure lacks will show up later, though it is of the past. */
		if (!inherited->is_command && inherited->groups->count)
			process.counted_ns = process.accounted.age_ns;
		vec_push(&inherited->processes, process);
		inherited->may_lack_processes |= failure || process.may_lack_threads;
		/* A descendant may be another user's, as under sudo. */
		if (failure && !(errno_means_denied(failure) && inherited->tree &&
				 !id_list_has(inherited->named, *pid)))
			return failure;
	}
	return 0;
}

/* As with threads, a process that starts meanwhile means starting again. */
static int attach_tree(struct inherited_counters *inherited, struct refusal *refusal)
{
	int failure = 0;
	bool has_grown = true;

	descendants_update(inherited->tree);
	for (int attempt = 0; attempt < ATTACH_ATTEMPTS && has_grown && !failure; attempt++) {
		inherited->may_lack_processes = false;
		failure = attach_all(inherited, &inherited->tree->pids, refusal);
		has_grown = descendants_update(inherited->tree);
	}
	inherited->may_lack_processes |= has_grown;
	inherited->tree_times = descendants_read_times(inherited->tree);
	return failure;
}

int inherited_open(struct event_groups *groups, struct task_table *tasks,
		   const struct source_config *config, struct descendants *tree,
		   struct inherited_counters **out, struct refusal *refusal)
{
	const struct target *target = &config->target;
	struct inherited_counters *inherited = xcalloc(1, sizeof(*inherited));

	inherited->groups = groups;
	inherited->tasks = tasks;
	inherited->named = &target->ids;
	inherited->runtime_age_ns = task_runtime_age_ns();
	inherited->shows_intervals = config->delay_ns;
	inherited->is_command = target->kind == TARGET_COMMAND;
	inherited->tree = target->descendants && !inherited->is_command ? tree : NULL;

	int failure = inherited->tree ? attach_tree(inherited, refusal)
				      : attach_all(inherited, &target->ids, refusal);

	if (failure)
		inherited_close(inherited);
	else
		*out = inherited;
	return failure;
}

void inherited_close(struct inherited_counters *inherited)
{
	if (!inherited)
		return;
	detach_all(inherited);
	free(inherited);
}

static bool is_large(uint64_t part_ns, uint64_t ran_ns)
{
	return part_ns > STALE_NS + ran_ns / 10;
}

static bool is_detached(const struct process *process, uint64_t ran_ns, uint64_t seen_ns,
			const struct row *row)
{
	uint64_t unseen_ns = excess(ran_ns, seen_ns);
	bool stood_still = ran_ns > STALE_NS && !row->cpu_time.amount;

	if (is_large(unseen_ns, ran_ns) && !seen_ns && !process->has_ended)
		return true;
	return (is_large(unseen_ns, ran_ns) || unseen_ns > seen_ns || stood_still) &&
	       task_credentials_changed(process->task->id.pid, &process->credentials);
}

/*
 * The scheduler also sees context switches and the end of an exit, which no task's counters do. So
 * more time there means missing counts only if some thread or descendant can lack counters.
 */
static bool has_uncounted_tasks(const struct inherited_counters *inherited,
				const struct process *process, struct proc_times now,
				uint64_t ran_ns, uint64_t seen_ns)
{
	uint64_t unseen_ns = excess(ran_ns, seen_ns);

	if (inherited->is_command)
		unseen_ns = MIN(excess(unseen_ns, process->switches * SWITCH_NS), now.reaped_ns);
	else if (!process->may_lack_threads)
		return false;
	return is_large(unseen_ns, ran_ns) && (!process->has_ended || unseen_ns > seen_ns);
}

/*
 * A descendant's kernel time is known only once it is reaped. The run's total is right if it is
 * all charged then; an interval gets what it has room for, as an estimate.
 */
static struct quantity charge_sys_time(const struct inherited_counters *inherited,
				       struct process *process, struct proc_times now,
				       const struct row *row)
{
	uint64_t owed_ns = excess(now.sys_ns, process->accounted.sys_ns);
	struct quantity sys_time = { owed_ns, VALUE_EXACT };

	if (!inherited->is_command || inherited->shows_intervals)
		sys_time.amount = MIN(owed_ns, row->cpu_time.amount);
	if (inherited->is_command && inherited->shows_intervals && process->has_descendants)
		sys_time.state =
			owed_ns > sys_time.amount + STALE_NS ? VALUE_PARTIAL : VALUE_SCALED;
	process->accounted.sys_ns += sys_time.amount;
	return sys_time;
}

/* For the same reason, a command's counters can be checked only from the start of the run. */
static void reconcile(const struct inherited_counters *inherited, struct process *process,
		      struct proc_times now, struct row *row)
{
	uint64_t ran_ns = excess(now.cpu_ns, process->accounted.cpu_ns);
	uint64_t seen_ns = process->counted_ns + row->cpu_time.amount;
	uint64_t unseen_ns = excess(ran_ns, seen_ns),
		 ahead_ns = excess(row->cpu_time.amount, ran_ns);
	int switches = event_list_find_role(inherited->groups->list, ROLE_SWITCHES);

	if (switches != NO_ID)
		process->switches += row->values[switches].raw;
	if (inherited->groups->count && !process->was_detached)
		process->was_detached = is_detached(process, ran_ns, seen_ns, row);

	bool has_run_unseen = inherited->is_command ? unseen_ns > 0 : ran_ns > row->cpu_time.amount;
	bool lacks_counts = !inherited->groups->count ||
			    (process->was_detached && has_run_unseen) ||
			    has_uncounted_tasks(inherited, process, now, ran_ns, seen_ns);

	for (size_t i = 0; lacks_counts && i < inherited->groups->event_count; i++)
		if (row->values[i].state != VALUE_ABSENT)
			value_mark_partial(&row->values[i]);
	/* A command's time from the scheduler begins before its exec. */
	if (!inherited->is_command || lacks_counts || is_large(unseen_ns, ran_ns))
		row->cpu_time.amount += unseen_ns;
	process->has_descendants |= now.reaped_ns || is_large(excess(seen_ns, ran_ns), ran_ns);
	row->sys_time = charge_sys_time(inherited, process, now, row);
	if (inherited->is_command) {
		process->counted_ns += row->cpu_time.amount;
	} else {
		/* The counters stay ahead by the age of /proc's figure, or by being read later. */
		process->counted_ns = MAX(ahead_ns, MIN(excess(seen_ns, ran_ns), now.age_ns));
		process->accounted.cpu_ns = now.cpu_ns;
	}
}

static void read_process(const struct inherited_counters *inherited, struct process *process,
			 struct row *row)
{
	struct proc_times now;
	bool exists = read_proc_times(inherited, process, &now);

	row->cpu_time.state = VALUE_EXACT;
	row->sys_time.state = VALUE_NOT_COUNTED;
	groups_fill(inherited->groups, row->values, VALUE_EXACT);
	vec_foreach (counters, &process->counters)
		row->cpu_time.amount += counter_fds_read(*counters, row->values).enabled_ns;
	if (exists)
		reconcile(inherited, process, now, row);
	else if (!inherited->groups->count)
		row->cpu_time.state = VALUE_NOT_COUNTED;
}

/* A child's time moves into its parent's figures when it is reaped, so only their sum is steady. */
static void read_tree(struct inherited_counters *inherited, struct row *all)
{
	struct tree_times before = inherited->tree_times;
	uint64_t counted_ns = 0;

	groups_fill(inherited->groups, all->values, VALUE_EXACT);
	vec_foreach (process, &inherited->processes)
		vec_foreach (counters, &process->counters)
			counted_ns += counter_fds_read(*counters, all->values).enabled_ns;
	inherited->tree_times = descendants_read_times(inherited->tree);

	struct tree_times now = inherited->tree_times;
	uint64_t ran_ns = excess(now.cpu_ns, before.cpu_ns);
	bool lacks_counts = !inherited->groups->count || inherited->may_lack_processes ||
			    ran_ns > 2 * counted_ns + TREE_ERROR_NS;
	/* An orphan takes its times away with it. */
	enum value_state state = now.cpu_ns < before.cpu_ns ? VALUE_NOT_COUNTED : VALUE_EXACT;

	for (size_t i = 0; lacks_counts && i < inherited->groups->event_count; i++)
		if (all->values[i].state != VALUE_ABSENT)
			value_mark_partial(&all->values[i]);
	all->cpu_time = lacks_counts ? (struct quantity){ MAX(ran_ns, counted_ns), state }
				     : quantity_exact(counted_ns);
	all->sys_time =
		(struct quantity){ MIN(excess(now.sys_ns, before.sys_ns), all->cpu_time.amount),
				   state };
	/* The counters saw more than /proc: an orphan, or the whole tree, has ended meanwhile. */
	if (state == VALUE_EXACT && is_large(excess(counted_ns, ran_ns), counted_ns))
		all->sys_time.state = all->sys_time.amount ? VALUE_PARTIAL : VALUE_NOT_COUNTED;
}

static bool is_shown(const struct demand *demand, const struct identity *id)
{
	const struct identity *focus = &demand->focus;

	return (demand->scopes & SCOPE_BIT(SCOPE_PROCESS)) &&
	       (focus->scope == SCOPE_THREAD ? focus->pid == id->pid : focus_has_task(focus, id));
}

void inherited_read(struct inherited_counters *inherited, const struct demand *demand,
		    struct frame *frame)
{
	size_t event_count = inherited->groups->event_count;

	if (inherited->tree) {
		read_tree(inherited, frame_all(frame));
		return;
	}
	vec_foreach (process, &inherited->processes) {
		/* A command's descendants may outlive it. */
		if (process->has_ended && !inherited->is_command)
			continue;

		struct row *row = row_create(&process->task->id, event_count);

		read_process(inherited, process, row);
		row_add(frame_all(frame), row, event_count);
		if (process->was_detached)
			note_counting_ended(&frame->notes, process->task->id.pid);
		if (!inherited->is_command && !process->has_ended &&
		    demand->scopes & SCOPE_BIT(SCOPE_PROCESS))
			task_describe(inherited->tasks, process->task,
				      DETAIL_USER_NAME | DETAIL_CGROUP |
					      (demand->cmdlines ? DETAIL_CMDLINE : 0));
		if (!inherited->is_command && is_shown(demand, &process->task->id))
			row_add(frame_row(frame, &process->task->id), row, event_count);
		row_free(row);
	}
}
