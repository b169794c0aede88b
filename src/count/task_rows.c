#include "count/task_rows.h"

#include <sys/param.h>

#include "base/units.h"
#include "count/accounting.h"
#include "model/selection.h"
#include "sys/clock.h"
#include "task/cgroup.h"
#include "task/target.h"

struct builder {
	struct usage_sink sink;
	const struct task_rows_request *request;
	struct task_rows *rows;
	unsigned int details; /* of enum task_detail */
	struct frame *frame;
	struct row *total;
	bool has_waits;
	size_t top;	      /* if not 0, rows beyond so many of a scope are dropped */
	struct table counted; /* which threads each row has counted */
};

static bool is_reported(const void *task, const void *unused UNUSED)
{
	return accounting_of(task) && accounting_of(task)->is_reported;
}

static void release_reported(struct task_rows *rows)
{
	vec_foreach (task, &rows->reported) {
		accounting_of(*task)->is_reported = false;
		task_unref(*task);
	}
	rows->reported.count = 0;
	rows->had_others = false;
	table_deinit(&rows->accounted);
}

void task_rows_reset(struct task_rows *rows)
{
	release_reported(rows);
	vec_free(&rows->reported);
	rows->scopes = 0;
	task_table_forget_serials(rows->tasks);
}

/* True the first time in an interval. */
static bool mark_reported(struct task_rows *rows, struct task *task)
{
	if (is_reported(task, NULL))
		return false;
	accounting_begin(task);
	vec_push(&rows->reported, task_ref(task));
	return true;
}

/* A process's I/O is a difference of two readings, so it cannot wait until the row is seen. */
static bool can_defer(const struct builder *builder, const struct task *task)
{
	return builder->top && task->start_tick && !task->id.exited &&
	       !(task_is_process(task) && builder->frame->events->quantities);
}

/* The usage's thread in the process, or if that is NULL, its process. */
static struct task *find_task(const struct builder *builder, const struct task_usage *usage,
			      struct task *process)
{
	struct task_table *tasks = builder->rows->tasks;
	struct task_claim claim = { usage->tid, usage->serial, usage->start_ns, usage->exited,
				    usage->born_by_ns };

	if (!process)
		claim = (struct task_claim){ usage->pid, usage->process_serial,
					     usage->process_start_ns, usage->exited,
					     usage->process_born_by_ns };

	struct task *task = task_table_claim(tasks, process, &claim);
	bool is_first = mark_reported(builder->rows, task), is_own = usage->tid == claim.id;
	struct accounting *own = task->accounting;

	/* A short-lived task brings its own description, and its id may be in use again. */
	if (is_first && own->is_new && usage->exited && claim.start_ns && is_own)
		task->id.exited = task->has_key = true;
	else if (is_first && !usage->exited && can_defer(builder, task))
		own->is_deferred = true;
	/* What seemed a process's end may have been only that of its main thread. */
	else if (is_first && (!task->id.exited || !usage->exited))
		accounting_refresh(tasks, task);
	if (!own->is_in_proc && usage->comm && (!task->id.comm || is_own))
		name_set(&task->id.comm, usage->comm);
	if (process && !task->id.comm)
		name_set(&task->id.comm, process->id.comm);
	if (process)
		task->id.exited |= usage->exited;
	if (is_first && own->is_in_proc)
		task_describe(tasks, task,
			      usage->cgroup ? builder->details & (DETAIL_USER_NAME | DETAIL_CMDLINE)
					    : builder->details);
	task_set_cgroup(task, usage->cgroup);
	if (!process && usage->cmdline && !(own->is_in_proc && !task->id.exited))
		name_set(&task->id.cmdline, usage->cmdline);
	own->start_ns = claim.start_ns;
	own->end_ns = MAX(own->end_ns, usage->end_ns);
	return task;
}

static struct task *find_process(const struct builder *builder, const struct task_usage *usage)
{
	struct task *process = find_task(builder, usage, NULL);

	if (process->id.ppid == NO_ID)
		task_set_parent(builder->rows->tasks, process, usage->ppid);
	if (!process->has_own_uid && usage->uid != NO_UID) {
		task_set_owner(process, usage->uid, builder->details);
		process->has_own_uid = true;
	}
	return process;
}

static void add_usage_to(const struct builder *builder, struct row *row,
			 const struct task_usage *usage)
{
	quantity_add(&row->cpu_time, (struct quantity){ usage->cpu_ns, VALUE_EXACT });
	for (size_t i = 0; i < builder->request->groups->event_count; i++)
		value_add(&row->values[i], &usage->values[i]);
	if (!builder->has_waits || usage->kind == ROW_IDLE)
		return;

	enum value_state state = usage->kind ? VALUE_NOT_COUNTED : VALUE_EXACT;

	quantity_add(&row->wait, (struct quantity){ usage->wait_ns, state });
	quantity_add(&row->disk_wait, (struct quantity){ usage->disk_wait_ns, state });
	quantity_add(&row->voluntary, (struct quantity){ usage->voluntary, state });
	quantity_add(&row->involuntary, (struct quantity){ usage->involuntary, state });
}

static bool is_first_time(struct builder *builder, struct row *row, const struct task_usage *usage,
			  bool exited)
{
	uint64_t key = hash_mix(hash_mix(hash_mix(exited, (uintptr_t)row), (uint64_t)usage->tid),
				usage->serial);

	if (table_get(&builder->counted, key))
		return false;
	table_add(&builder->counted, key, row);
	return true;
}

/* NULL if the scope is not wanted. */
static struct row *charge(struct builder *builder, const struct identity *id,
			  const struct task_usage *usage)
{
	if (!(builder->request->scopes & SCOPE_BIT(id->scope)))
		return NULL;

	struct row *row = frame_row(builder->frame, id);

	add_usage_to(builder, row, usage);
	if (usage->tid != NO_ID && !usage->lingering && !usage->only_waited) {
		quantity_add(&row->tasks,
			     quantity_exact(is_first_time(builder, row, usage, false)));
		quantity_add(
			&row->tasks_exited,
			quantity_exact(usage->exited && is_first_time(builder, row, usage, true)));
	}
	return row;
}

bool task_rows_admit(const struct task_rows_request *request, const struct task_table *tasks,
		     const struct task *process, const struct task *thread)
{
	const struct target *target = request->target;
	name_t cgroup = task_identity(thread ? thread : process, SCOPE_CGROUP).cgroup;

	if (target_names_tasks(target) && !request->tree)
		return !task_began_after(
			tasks, target->kind == TARGET_THREADS && thread ? thread : process,
			request->named_at_ns);
	if (target->kind == TARGET_CGROUP)
		return cgroup && cgroup_contains(target->cgroup, cgroup);
	return target->kind != TARGET_USER || process->uid == target->uid;
}

static bool is_in_target(const struct builder *builder, const struct task *process,
			 const struct task *thread)
{
	return task_rows_admit(builder->request, builder->rows->tasks, process, thread);
}

bool task_rows_need_threads(const struct task_rows_request *request)
{
	scope_set scopes = request->scopes | SCOPE_BIT(request->demand->focus.scope);

	return scopes & (SCOPE_BIT(SCOPE_THREAD) | SCOPE_BIT(SCOPE_COMM));
}

/* A process's kernel time cannot be divided among the cgroups that it ran in. */
static void set_cgroup_row(struct accounting *process, struct row *row)
{
	const struct quantity unknown = { .state = VALUE_NOT_COUNTED };

	if (process->summary_row && process->summary_row != row) {
		quantity_add(&process->summary_row->sys_time, unknown);
		quantity_add(&row->sys_time, unknown);
		process->spans_cgroups = true;
	}
	process->summary_row = row;
}

static void add_task(struct builder *builder, const struct task_usage *usage)
{
	const struct target *target = builder->request->target;

	if (builder->has_waits)
		table_add(&builder->rows->accounted, (uint64_t)usage->tid, builder->rows);
	if (target->kind == TARGET_THREADS && !id_list_has(&target->ids, usage->tid))
		return;

	struct task *process = find_process(builder, usage), *thread = NULL;
	struct accounting *of_process = process->accounting;

	/* Threaded cgroups and v1 place each thread by itself. */
	if (builder->details & DETAIL_FRESH_CGROUP && !usage->cgroup && usage->tid != NO_ID &&
	    usage->tid != usage->pid)
		thread = find_task(builder, usage, process);
	if (!is_in_target(builder, process, thread))
		return;
	add_usage_to(builder, builder->total, usage);
	accounting_add(of_process, usage);
	of_process->has_other_threads |= usage->tid != usage->pid;
	of_process->has_unplaced_time |= usage->tid == NO_ID;
	if (!thread && usage->tid != NO_ID && task_rows_need_threads(builder->request))
		thread = find_task(builder, usage, process);
	if (thread)
		accounting_add(accounting_of(thread), usage);

	struct identity task = thread ? task_identity(thread, SCOPE_THREAD) : process->id;
	struct identity cgroup = task_identity(thread ? thread : process, SCOPE_CGROUP),
			comm = identity_of(SCOPE_COMM);

	if (!focus_has_task(&builder->request->demand->focus, &task))
		return;
	of_process->row = charge(builder, &process->id, usage);
	if (cgroup.cgroup || builder->request->is_exhaustive)
		set_cgroup_row(of_process, charge(builder, &cgroup, usage));
	comm.comm = task.comm;

	struct row *comm_row = comm.comm ? charge(builder, &comm, usage) : NULL;

	if (thread) {
		accounting_of(thread)->row = charge(builder, &task, usage);
		accounting_of(thread)->summary_row = comm_row;
	}
}

static void add_to_special_rows(const struct builder *builder, const struct task_usage *usage)
{
	for (enum scope scope = SCOPE_PROCESS; scope <= SCOPE_CGROUP; scope++) {
		struct identity id = identity_of(scope);

		if (!(builder->request->scopes & SCOPE_BIT(scope)))
			continue;
		id.kind = usage->kind;

		struct row *row = frame_row(builder->frame, &id);

		add_usage_to(builder, row, usage);
		/* Idle time is no CPU time, here as in a CPU's row. */
		if (usage->kind == ROW_IDLE)
			row->cpu_time = (struct quantity){ .state = VALUE_ABSENT };
	}
}

static void add_usage(struct usage_sink *sink, const struct task_usage *usage)
{
	struct builder *builder = container_of(sink, struct builder, sink);
	enum target_kind kind = builder->request->target->kind;

	builder->rows->had_others |= usage->kind == ROW_OTHER;
	if (usage->kind == ROW_NORMAL) {
		add_task(builder, usage);
	} else if (kind == TARGET_MACHINE || (builder->request->tree && usage->kind == ROW_OTHER)) {
		add_usage_to(builder, builder->total, usage);
		if (!(SCOPE_BIT(builder->request->demand->focus.scope) & TASK_SCOPES))
			add_to_special_rows(builder, usage);
	}
}

static bool shows_lifetimes(const struct task_rows_request *request)
{
	return request->groups->list->quantities & QUANTITY_BIT(LIFETIME);
}

/* Without BPF, its start is known to a clock tick, and its end to the time between two looks. */
static struct quantity lifetime_of(const struct builder *builder, const struct task *task)
{
	const struct accounting *own = accounting_of(task);
	const struct task_rows_request *request = builder->request;
	uint64_t start_ns = own->start_ns ? own->start_ns
					  : excess(ticks_to_ns(task->start_tick),
						   builder->rows->tasks->suspended_ns);
	uint64_t end_ns = task->id.exited && own->end_ns ? own->end_ns : sys_now_ns();

	return (struct quantity){ excess(end_ns, MAX(start_ns, request->began_ns)),
				  request->is_exhaustive ? VALUE_EXACT : VALUE_SCALED };
}

static void read_deferred(const struct builder *builder, struct task *task)
{
	struct accounting *own = accounting_of(task);

	if (!own->is_deferred)
		return;
	own->is_deferred = false;
	accounting_refresh(builder->rows->tasks, task);
	if (own->is_in_proc)
		task_describe(builder->rows->tasks, task,
			      builder->details & (DETAIL_USER_NAME | DETAIL_CMDLINE));
}

/* One more than are seen, which tells a front end that some are left out. */
static size_t rows_to_keep(const struct task_rows_request *request,
			   const struct attribution *attribution)
{
	bool ranks_without_proc =
		request->is_exhaustive && request->target->kind == TARGET_MACHINE &&
		!(request->scopes & (SCOPE_BIT(SCOPE_COMM) | SCOPE_BIT(SCOPE_CGROUP))) &&
		!request->demand->idle_tasks &&
		(attribution->gives_waits || !request->groups->list->quantities);

	return request->demand->top && ranks_without_proc ? request->demand->top + 1 : 0;
}

/* Which of these is the default order is known only once the frame is complete. */
static void find_top_rows(const struct builder *builder, enum scope scope, struct table *seen)
{
	const struct event_list *events = builder->frame->events;
	int cycles = event_list_find_role(events, ROLE_CYCLES);
	const char *const keys[] = { "cpu_pct", "wait_pct",
				     cycles == NO_ID ? "" : events->events.items[cycles].name };
	AUTO_VEC struct row_list rows = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (!column_find(events, keys[i]))
			continue;
		selection_apply(&(struct selection){ .sort = keys[i], .top = builder->top },
				builder->frame, scope, &rows);
		vec_foreach (row, &rows)
			table_add(seen, (uintptr_t)*row, *row);
	}
}

static bool is_unseen(const struct row *row, void *seen)
{
	return !row->id.kind && !table_get(seen, (uintptr_t)row);
}

static void keep_top_rows(const struct builder *builder)
{
	struct table seen = { 0 };

	find_top_rows(builder, SCOPE_PROCESS, &seen);
	find_top_rows(builder, SCOPE_THREAD, &seen);
	vec_foreach (task, &builder->rows->reported) {
		struct accounting *own = accounting_of(*task);

		own->row = table_get(&seen, (uintptr_t)own->row);
		if (own->row)
			read_deferred(builder, *task);
		if (own->row && !task_is_process(*task))
			read_deferred(builder, (*task)->parent);
	}
	for (enum scope scope = SCOPE_PROCESS; scope <= SCOPE_THREAD; scope++)
		frame_drop_rows(builder->frame, scope, is_unseen, &seen);
	table_deinit(&seen);
}

/* Names and times that are known only once every thread has been reported. */
static void complete_rows(const struct builder *builder)
{
	const struct task_rows_request *request = builder->request;
	enum scope focus = request->demand->focus.scope;

	vec_foreach (task, &builder->rows->reported) {
		struct accounting *own = accounting_of(*task);
		struct identity id = task_identity(*task, (*task)->id.scope);
		bool is_process = id.scope == SCOPE_PROCESS;
		struct quantity sys_time = accounting_end(
			*task, request->target->kind == TARGET_COMMAND && !request->is_exhaustive);
		bool is_whole = !is_process || (focus != SCOPE_THREAD && focus != SCOPE_COMM);

		if (own->row)
			identity_copy(&own->row->id, &id);
		/* BPF ends its interval a moment after the frame's. */
		if (own->row && !own->has_other_threads) {
			own->row->wait.amount =
				MIN(own->row->wait.amount, builder->frame->interval_ns);
			own->row->disk_wait.amount =
				MIN(own->row->disk_wait.amount, builder->frame->interval_ns);
		}
		if (own->row && (shows_lifetimes(request) || request->demand->advice))
			own->row->lifetime = lifetime_of(builder, *task);
		if (request->on_some_cpus)
			continue;
		if (own->row && is_whole)
			own->row->sys_time = sys_time;
		if (own->summary_row && is_whole && !own->spans_cgroups)
			quantity_add(&own->summary_row->sys_time, sys_time);
		if (own->cpu_ns && is_process != (request->target->kind == TARGET_THREADS))
			quantity_add(&builder->total->sys_time, sys_time);
	}
}

/* Gives a row to a listed task that was not reported. Returns it either way. */
static struct task *add_sleeper(const struct builder *builder, struct task *process, pid_t id)
{
	const struct task_rows_request *request = builder->request;
	struct task_table *tasks = builder->rows->tasks;
	struct task *task = table_find(process ? &tasks->threads : &tasks->processes, (uint64_t)id,
				       is_reported, NULL);

	if (task)
		return task;
	task = task_table_get(tasks, process, id);
	mark_reported(builder->rows, task);
	/* A task changes only by running, which is seen only while its scope is wanted. */
	if (!task->start_tick || builder->rows->scopes != request->scopes)
		accounting_refresh(tasks, task);
	if (!task->id.exited &&
	    (!task->described_ns || (!process && request->demand->cmdlines && !task->has_cmdline)))
		task_describe(tasks, task, builder->details);
	if (!process)
		task_set_owner(task, task->uid, builder->details);

	struct identity row_id = task_identity(task, task->id.scope);

	if (task->id.exited || !is_in_target(builder, process ? process : task, task) ||
	    !(request->scopes & SCOPE_BIT(row_id.scope)) ||
	    !focus_has_task(&request->demand->focus, &row_id))
		return task;

	struct row *row = frame_row(builder->frame, &row_id);
	bool may_have_run =
		process && accounting_of(process)->has_unplaced_time && accounting_of(task)->is_new;
	enum value_state state = may_have_run ? VALUE_NOT_COUNTED : VALUE_EXACT;

	row->cpu_time.state = row->sys_time.state = state;
	groups_fill(request->groups, row->values,
		    request->groups->count ? state : VALUE_NOT_COUNTED);
	return task;
}

static void add_sleepers(const struct builder *builder)
{
	const struct target *target = builder->request->target;
	const struct identity *focus = &builder->request->demand->focus;
	AUTO_VEC struct id_list pids = { 0 };
	AUTO_VEC struct id_list tids = { 0 };
	bool by_thread = target_splits_processes(target);

	if (target_names_tasks(target) && builder->request->tree)
		vec_foreach (pid, builder->request->tree)
			vec_push(&pids, *pid);
	else if (target_names_tasks(target))
		target_list_processes(target, &pids);
	else if (target->kind != TARGET_COMMAND)
		task_list_processes(&pids);
	vec_foreach (pid, &pids) {
		if (focus->scope == SCOPE_PROCESS && focus->pid != *pid)
			continue;

		struct task *process = add_sleeper(builder, NULL, *pid);

		if (!(by_thread || is_in_target(builder, process, NULL)) ||
		    !(builder->request->scopes & SCOPE_BIT(SCOPE_THREAD)))
			continue;
		task_list_threads(*pid, &tids);
		vec_foreach (tid, &tids)
			if (target->kind != TARGET_THREADS || id_list_has(&target->ids, *tid))
				add_sleeper(builder, process, *tid);
	}
}

unsigned int task_rows_details(const struct task_rows_request *request)
{
	unsigned int details =
		DETAIL_CGROUP |
		(request->demand->cmdlines || shows_lifetimes(request) ? DETAIL_CMDLINE : 0);

	if (request->scopes & PID_SCOPES)
		details |= DETAIL_USER_NAME;
	if (request->target->kind == TARGET_CGROUP || request->scopes & SCOPE_BIT(SCOPE_CGROUP))
		details |= DETAIL_FRESH_CGROUP;
	return details;
}

struct error *task_rows_collect(struct task_rows *rows, const struct task_rows_request *request,
				struct attribution *attribution, struct frame *frame,
				struct row *total)
{
	struct builder builder = { .sink = { add_usage, &frame->notes },
				   .request = request,
				   .rows = rows,
				   .details = task_rows_details(request),
				   .has_waits = attribution->gives_waits,
				   .top = rows_to_keep(request, attribution),
				   .frame = frame,
				   .total = total };

	/* Only now, as an exit can straddle two intervals and must be the same task's in both. */
	release_reported(rows);

	struct error *error = attribution->ops->collect(attribution, &builder.sink);

	table_deinit(&builder.counted);
	if (error)
		return error;
	if (builder.top)
		keep_top_rows(&builder);
	complete_rows(&builder);
	if (request->demand->idle_tasks && request->scopes)
		add_sleepers(&builder);
	frame->scopes |= rows->scopes = request->scopes;
	return NULL;
}

bool task_rows_list_processes(const struct task_rows *rows, struct id_list *out)
{
	vec_foreach (task, &rows->reported)
		if (task_is_process(*task))
			id_list_add(out, (*task)->id.pid);
	return !rows->had_others;
}
