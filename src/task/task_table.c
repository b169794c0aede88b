#include "task/task_table.h"

#include <sys/param.h>

#include "base/units.h"
#include "sys/clock.h"
#include "task/cgroup.h"

#define FORGET_NS (60 * NS_PER_S)
/* A task is sampled and counted for a moment after its exit, so it is kept for another interval. */
#define EXITED_SWEEPS 2

static pid_t own_id(const struct task *task)
{
	return task_is_process(task) ? task->id.pid : task->id.tid;
}

struct task *task_table_find(const struct task_table *table, bool process, pid_t id,
			     bool (*fits)(const void *task, const void *context),
			     const void *context)
{
	return table_find(process ? &table->processes : &table->threads, (uint64_t)id, fits,
			  context);
}

struct task *task_ref(struct task *task)
{
	if (task)
		task->references++;
	return task;
}

void task_unref(struct task *task)
{
	while (task && !--task->references) {
		struct task *parent = task->parent;

		identity_deinit(&task->id);
		free(task->accounting);
		free(task);
		task = parent;
	}
}

struct identity task_identity(const struct task *task, enum scope scope)
{
	const struct task *process = task_is_process(task) ? task : task->parent;
	const struct identity *placed = task->id.cgroup ? &task->id : &process->id;
	struct identity id = identity_of(scope);

	if (task->id.kind != ROW_NORMAL || (scope == SCOPE_CGROUP && !placed->cgroup)) {
		id.kind = task->id.kind == ROW_IDLE ? ROW_IDLE : ROW_OTHER;
		return id;
	}
	if (scope == SCOPE_PROCESS)
		return process->id;
	if (scope == SCOPE_THREAD) {
		id = task->id;
		id.ppid = process->id.ppid;
		id.user = process->id.user;
		id.cmdline = process->id.cmdline;
	}
	id.cgroup = placed->cgroup;
	id.cgroup_label = placed->cgroup_label;
	return id;
}

static bool has_same_birth(const void *item, const void *context)
{
	const struct task *other = item, *task = context;

	return other != task && other->id.birth == task->id.birth;
}

/* An id can be used twice within one tick. An unknown start is tick 1, as 0 is no birth at all. */
void task_set_birth(const struct task_table *table, struct task *task, uint64_t tick)
{
	task->id.birth = MAX(tick, 1);
	while (task_table_find(table, task_is_process(task), own_id(task), has_same_birth, task))
		task->id.birth++;
}

uint64_t task_table_tick(const struct task_table *table, uint64_t start_ns)
{
	return start_ns ? (start_ns + table->suspended_ns) / ticks_to_ns(1) : 0;
}

struct task *task_mark_seen(const struct task_table *table, struct task *task)
{
	task->seen_ns = table->now_ns;
	task->idle_sweeps = 0;
	return task;
}

struct task *task_table_add(struct task_table *table, struct task *process, pid_t id, uint64_t tick)
{
	struct task *task = xcalloc(1, sizeof(*task));

	task->id = identity_of(process ? SCOPE_THREAD : SCOPE_PROCESS);
	task->id.pid = process ? process->id.pid : id;
	task->id.tid = process ? id : NO_ID;
	/* Within a PID namespace, 0 is also whatever runs outside it. */
	if (id == NO_ID || (!id && table->in_namespace)) {
		task->id.kind = ROW_OTHER;
	} else if (!id) {
		task->id.kind = table->live ? ROW_IDLE : ROW_NORMAL;
		task->id.comm = name_new("swapper");
	}
	task->uid = NO_UID;
	task->parent = task_ref(process);
	task_set_birth(table, task, process && id == process->id.pid ? process->id.birth : tick);
	table_add(process ? &table->threads : &table->processes, (uint64_t)id, task_ref(task));
	return task_mark_seen(table, task);
}

static bool is_alive_in(const void *item, const void *process)
{
	const struct task *task = item;

	return !task->id.exited && (!process || task->parent == process);
}

struct task *task_table_get(struct task_table *table, struct task *process, pid_t id)
{
	struct task *task = task_table_find(table, !process, id, is_alive_in, process);

	return task ? task_mark_seen(table, task) : task_table_add(table, process, id, 0);
}

void task_link_parent(struct task *process, struct task *parent)
{
	/* A record can name a parent whose id one of its own descendants has had. */
	for (const struct task *above = parent; above;
	     above = process->has_children ? above->parent : NULL)
		if (above == process)
			return;
	if (parent)
		parent->has_children = true;
	task_ref(parent);
	task_unref(process->parent);
	process->parent = parent;
}

void task_set_parent(struct task_table *table, struct task *process, pid_t ppid)
{
	if (ppid != process->id.ppid || !process->parent)
		task_link_parent(process, task_table_find(table, true, ppid, is_alive_in, NULL));
	process->id.ppid = ppid;
}

void task_set_comm(struct task *task, const char *comm, bool exec)
{
	if (exec) {
		name_set(&task->id.cmdline, NULL);
		task->described_ns = 0;
	}
	name_set(&task->id.comm, comm);
}

void task_set_cgroup(struct task *task, const char *path)
{
	if (!path || (task->id.cgroup && !strcmp(task->id.cgroup, path)))
		return;
	name_set(&task->id.cgroup, path);
	name_unref(task->id.cgroup_label);
	task->id.cgroup_label = cgroup_label(path);
}

void task_set_owner(struct task *process, uid_t uid, unsigned int details)
{
	if (uid != process->uid)
		name_set(&process->id.user, NULL);
	process->uid = uid;
	if (details & DETAIL_USER_NAME && !process->id.user && uid != NO_UID)
		process->id.user = user_name(uid);
}

void task_table_for_each(struct task_table *table, void (*visit)(struct task *task))
{
	table_foreach (struct task *, thread, &table->threads)
		visit(thread);
	table_foreach (struct task *, process, &table->processes)
		visit(process);
}

static bool drop_if_over(void *item, void *context)
{
	struct task_table *table = context;
	struct task *task = item;
	bool is_quiet = table->live && table->now_ns - task->seen_ns >= FORGET_NS;
	struct task_stat stat;

	/* Its EXIT may have been lost. Its name is kept, as no record would tell it again. */
	if (is_quiet && task->lives_in_records) {
		task->seen_ns = table->now_ns;
		if (task_read_stat(task->id.pid, task->id.tid, &stat))
			task_exit(task);
		return false;
	}
	if (!(task->id.exited && !task->lives_in_records && ++task->idle_sweeps >= EXITED_SWEEPS) &&
	    !is_quiet)
		return false;
	/* Otherwise each link of a chain of forks would keep all before it. */
	if (task_is_process(task) && task->id.exited)
		task_link_parent(task, NULL);
	if (task->references > 1)
		return false;
	task_unref(task);
	return true;
}

void task_table_sweep(struct task_table *table)
{
	if (table->live) {
		table->now_ns = sys_now_ns();
		table->suspended_ns = sys_suspended_ns();
	}
	table_sweep(&table->threads, drop_if_over, table);
	table_sweep(&table->processes, drop_if_over, table);
}

void task_table_init_live(struct task_table *table)
{
	*table = (struct task_table){ .live = true,
				      .in_namespace = task_own_namespace(&(struct stat){ 0 }) };
	task_table_sweep(table);
}

void task_table_deinit(struct task_table *table)
{
	task_table_for_each(table, task_unref);
	table_deinit(&table->threads);
	table_deinit(&table->processes);
}
