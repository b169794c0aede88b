/* Fills the task table from what BPF and counters on threads report. */
#include "task/task_table.h"

struct search {
	const struct task_claim *claim;
	uint64_t tick; /* of its start; 0 if unknown */
	uint64_t born_by_tick;
};

static bool has_serial(const void *item, const void *serial)
{
	const struct task *task = item;

	return task->has_serial && task->serial == *(const uint64_t *)serial;
}

static bool is_unclaimed(const void *item, const void *context)
{
	const struct task *task = item;
	const struct search *search = context;

	if (search->born_by_tick && task->id.birth > search->born_by_tick)
		return false;
	return !task->has_serial && (search->tick ? task_began_near(task, search->tick)
						  : !task->id.exited || search->claim->exited);
}

struct task *task_table_claim(struct task_table *table, struct task *process,
			      const struct task_claim *claim)
{
	struct task *task = task_table_find(table, !process, claim->id, has_serial, &claim->serial);
	uint64_t born_by_tick = claim->exited && claim->born_by_ns
					? task_table_tick(table, claim->born_by_ns) + 1
					: 0;

	if (!task) {
		struct search search = { claim, task_table_tick(table, claim->start_ns),
					 born_by_tick };

		task = task_table_find(table, !process, claim->id, is_unclaimed, &search);
		if (!task || (!search.tick && !claim->exited && task_was_replaced(task)))
			task = task_table_add(table, process, claim->id, search.tick);
		task->has_serial = true;
		task->serial = claim->serial;
	}
	if (born_by_tick)
		task->born_by_tick = born_by_tick;
	return task_mark_seen(table, task);
}

static void forget_serial(struct task *task)
{
	task->has_serial = false;
}

void task_table_forget_serials(struct task_table *table)
{
	task_table_for_each(table, forget_serial);
}
