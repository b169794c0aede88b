/* Fills the task table from /proc. */
#include "task/task_table.h"

#include "sys/clock.h"

/* How old a running task's user, cgroup and command line may get. */
#define DESCRIPTION_NS (3 * NS_PER_S)

static bool is_same_task(const struct task *task, const struct task_stat *stat)
{
	if (task->start_tick)
		return task->start_tick == stat->birth;
	return !task->born_by_tick || stat->birth <= task->born_by_tick;
}

bool task_identify(struct task_table *table, struct task *task, struct task_stat *out)
{
	bool exists = !task_read_stat(task->id.pid, task->id.tid, out) && is_same_task(task, out);

	if (exists && !task->has_key)
		task_set_birth(table, task, out->birth);
	task->has_key = true;
	if (!exists)
		return false;
	task->start_tick = out->birth;
	task->stat = *out;
	task->stat_ns = sys_now_ns();
	if (!task->id.comm)
		task->id.comm = name_new(out->comm);
	if (task_is_process(task) && task->id.ppid == NO_ID)
		task_set_parent(table, task, out->ppid);
	return true;
}

bool task_refresh(struct task_table *table, struct task *task, struct task_stat *out)
{
	bool exists = task_identify(table, task, out);

	task->id.exited = !exists || task_has_ended(out, task->id.tid);
	if (exists && strcmp(task->id.comm, out->comm) != 0)
		task_set_comm(task, out->comm, !task->id.exited);
	if (exists && task_is_process(task))
		task_set_parent(table, task, out->ppid);
	return exists;
}

bool task_began_after(const struct task_table *table, const struct task *task, uint64_t time_ns)
{
	return task->start_tick > task_table_tick(table, time_ns) + 1;
}

static bool is_due(const struct task_table *table, const struct task *task)
{
	return !task->described_ns || table->now_ns - task->described_ns >= DESCRIPTION_NS;
}

static bool lacks_cmdline(const struct task *task, unsigned int details)
{
	return details & DETAIL_CMDLINE && task_is_process(task) && !task->has_cmdline;
}

bool task_is_described(const struct task_table *table, const struct task *task,
		       unsigned int details)
{
	return !is_due(table, task) && !lacks_cmdline(task, details);
}

void task_describe(const struct task_table *table, struct task *task, unsigned int details)
{
	bool due = is_due(table, task);
	struct task_owner owner;

	if (due) {
		task->described_ns = table->now_ns;
		task->has_cmdline = false;
	}
	if (task_is_process(task)) {
		bool is_read = due && !task_read_owner(task->id.pid, &owner);

		task_set_owner(task, is_read ? owner.uid : task->uid, details);
		task->has_own_uid |= is_read;
	}
	/* A zombie's cgroup reads as the root. */
	if (!task->id.exited &&
	    (details & DETAIL_FRESH_CGROUP || (due && details & DETAIL_CGROUP))) {
		CLEANUP(name_unref) name_t path = task_read_cgroup(task->id.pid, task->id.tid);

		task_set_cgroup(task, path);
	}
	if (lacks_cmdline(task, details)) {
		CLEANUP(name_unref) name_t cmdline = task_read_cmdline(task->id.pid);

		if (cmdline)
			name_set(&task->id.cmdline, cmdline);
		task->has_cmdline = true;
	}
}

bool task_was_replaced(struct task *task)
{
	struct task_stat stat;

	if (!task->start_tick || task_read_stat(task->id.pid, task->id.tid, &stat))
		return false;
	if (stat.birth == task->start_tick && strcmp(task->id.comm, stat.comm) != 0)
		task_set_comm(task, stat.comm, true);
	task->id.exited |= stat.birth != task->start_tick;
	return stat.birth != task->start_tick;
}
