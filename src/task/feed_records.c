/* Fills the task table from FORK, COMM and EXIT records. */
#include "task/task_table.h"

#include <sys/param.h>

static bool has_other_threads(const struct task *process)
{
	struct task_stat stat;

	return process->start_tick && !task_read_stat(process->id.pid, NO_ID, &stat) &&
	       stat.birth == process->start_tick && stat.threads > 1;
}

/* Only a task whose FORK was seen has a birth before /proc is asked. */
static void fix_birth(struct task *task)
{
	if (task->id.exited && task->id.birth > 1)
		task->born_by_tick = task->id.birth + 1;
}

/* A process exits with its last thread, but records say nothing of threads that sleep. */
static void set_lives(struct task *thread, bool lives)
{
	struct task *process = thread->parent;

	thread->id.exited = !lives;
	if (thread->lives_in_records == lives)
		return;
	thread->lives_in_records = lives;
	if (lives)
		process->live_threads++;
	else
		process->live_threads--;
	process->id.exited = !process->live_threads && !has_other_threads(process);
	process->idle_sweeps = 0;
	fix_birth(thread);
	fix_birth(process);
}

void task_exit(struct task *thread)
{
	set_lives(thread, false);
}

static bool is_in_records(const void *task, const void *unused UNUSED)
{
	return ((const struct task *)task)->in_records;
}

static bool is_new_to_records(const void *item, const void *tick)
{
	const struct task *task = item;

	return !task->was_in_records &&
	       (*(const uint64_t *)tick ? task_began_near(task, *(const uint64_t *)tick)
					: !task->id.exited);
}

/* Makes a task, which the counters may know already, the one that records mean by the id. */
static struct task *follow(struct task_table *table, struct task *process, pid_t id, uint64_t tick)
{
	struct task *former = task_table_find(table, !process, id, is_in_records, NULL);
	struct task *task = task_table_find(table, !process, id, is_new_to_records, &tick);

	if (former && process)
		task_exit(former);
	if (former) {
		former->id.exited = true;
		former->in_records = false;
		if (!former->born_by_tick && tick > 2)
			former->born_by_tick = tick - 2;
	}
	if (!task || (process && task->parent != process) || (!tick && task_was_replaced(task)))
		task = task_table_add(table, process, id, tick);
	task->in_records = task->was_in_records = true;
	if (process)
		set_lives(task, true);
	return task_mark_seen(table, task);
}

static struct task *follow_thread(struct task_table *table, pid_t pid, pid_t tid, uint64_t tick)
{
	struct task *process = task_table_find(table, true, pid, is_in_records, NULL);

	if (!process || (tick && pid == tid)) {
		process = follow(table, NULL, pid, pid == tid ? tick : 0);
		if (pid != tid)
			follow(table, process, pid, 0);
	}
	return follow(table, process, tid, tick);
}

struct task *task_table_thread(struct task_table *table, pid_t pid, pid_t tid)
{
	/* A thread that has been reaped has no id any more. */
	if (tid == NO_ID || pid == NO_ID)
		tid = pid;

	struct task *thread = task_table_find(table, false, tid, is_in_records, NULL);

	if (!thread || thread->id.pid != pid)
		return follow_thread(table, pid, tid, 0);
	thread->parent->seen_ns = table->now_ns;
	return task_mark_seen(table, thread);
}

struct task *task_table_fork(struct task_table *table, const struct task *creator, pid_t pid,
			     pid_t tid, uint64_t time_ns)
{
	uint64_t tick = time_ns ? MAX(1, task_table_tick(table, time_ns)) : 0;
	struct task *child =
		tick ? follow_thread(table, pid, tid, tick) : task_table_thread(table, pid, tid);
	struct task *process = child->parent, *parent = creator->parent;

	if (!child->id.cgroup)
		task_set_cgroup(child, creator->id.cgroup);
	if (pid != tid || pid == parent->id.pid)
		return child;
	process->id.ppid = parent->id.pid;
	task_link_parent(process, parent);
	/* It is like its parent until /proc or BPF says otherwise. */
	if (!process->described_ns && !process->has_own_uid) {
		task_set_owner(process, parent->uid, parent->id.user ? DETAIL_USER_NAME : 0);
		task_set_cgroup(process, creator->id.cgroup);
	}
	return child;
}

void task_rename(struct task *thread, const char *comm, bool exec)
{
	task_set_comm(thread, comm, exec);
	if (thread->id.tid == thread->id.pid)
		task_set_comm(thread->parent, comm, exec);
	/* Any thread that calls exec becomes the main one, whose EXIT came just before. */
	if (exec)
		set_lives(thread, true);
}

static void forget_records(struct task *task)
{
	task->in_records = task->was_in_records = task->lives_in_records = false;
	task->live_threads = 0;
	if (!task_is_process(task))
		name_set(&task->id.cgroup, NULL);
}

void task_table_forget_records(struct task_table *table)
{
	task_table_for_each(table, forget_records);
}
