#include "count/stats/task_figures.h"

#include "count/stats/thread_waits.h"

static bool has_start(const void *task, const void *tick)
{
	return ((const struct task *)task)->start_tick == *(const uint64_t *)tick;
}

static bool has_parent(const void *task, const void *process)
{
	return ((const struct task *)task)->parent == process;
}

static bool has_birth(const void *task, const void *birth)
{
	return ((const struct task *)task)->id.birth == *(const uint64_t *)birth;
}

/* The counters may have seen it end, and then the table no longer has it among the living. */
static struct task *find_task(const struct figure_sink *sink, struct task *process, pid_t id,
			      uint64_t start_tick)
{
	unsigned int details = task_rows_details(sink->request);
	struct task *task =
		process ? task_table_find(sink->tasks, false, id, has_parent, process)
			: task_table_find(sink->tasks, true, id, has_start, &start_tick);
	struct task_stat stat;

	if (!task)
		task = task_table_get(sink->tasks, process, id);
	if (!task->start_tick && !task->id.exited)
		task_refresh(sink->tasks, task, &stat);
	if (!task->id.exited && !task_is_described(sink->tasks, task, details))
		task_describe(sink->tasks, task, details);
	return task_mark_seen(sink->tasks, task);
}

static void add_to(struct row *row, const struct quantity *figures)
{
	for (size_t i = QUANTITY_FIRST_OPTIONAL; i < QUANTITY_COUNT; i++)
		quantity_add(&row->quantities[i], figures[i]);
}

static void add_to_row(const struct figure_sink *sink, const struct identity *id,
		       const struct quantity *figures, bool needs_row)
{
	const struct event_groups *groups = sink->request->groups;

	if (!(sink->request->scopes & SCOPE_BIT(id->scope)) || id->kind)
		return;

	struct row *row = frame_find(sink->frame, id);

	if (!row && needs_row) {
		row = frame_row(sink->frame, id);
		row->cpu_time = row->sys_time = quantity_exact(0);
		groups_fill(groups, row->values, groups->count ? VALUE_EXACT : VALUE_NOT_COUNTED);
	}
	if (row)
		add_to(row, figures);
}

void task_figures_add(const struct figure_sink *sink, pid_t pid, uint64_t start_tick, pid_t tid,
		      const struct quantity *figures, bool is_waiting)
{
	const struct task_rows_request *request = sink->request;
	struct task *process = find_task(sink, NULL, pid, start_tick), *task = process;
	bool needs_row =
		is_waiting || figures[QUANTITY_WAIT].amount || figures[QUANTITY_DISK_WAIT].amount;

	if (tid != NO_ID && (task_rows_need_threads(request) ||
			     (tid != pid && task_rows_details(request) & DETAIL_FRESH_CGROUP)))
		task = find_task(sink, process, tid, 0);
	if (!task_rows_admit(request, sink->tasks, process, task))
		return;
	add_to(sink->total, figures);

	struct identity id = task_identity(task, task->id.scope);
	struct identity cgroup = task_identity(task, SCOPE_CGROUP), comm = identity_of(SCOPE_COMM);

	if (!focus_has_task(&request->demand->focus, &id))
		return;
	comm.comm = id.comm;
	needs_row &= !task->id.exited && id.comm;
	add_to_row(sink, &process->id, figures, needs_row);
	add_to_row(sink, &cgroup, figures, needs_row);
	add_to_row(sink, &comm, figures, needs_row);
	if (task != process)
		add_to_row(sink, &id, figures, needs_row);
}

static bool is_read_since(const void *task, const void *time_ns)
{
	return ((const struct task *)task)->stat_ns >= *(const uint64_t *)time_ns;
}

int task_figures_stat(const struct figure_sink *sink, pid_t pid, struct task_stat *out)
{
	const struct task *process =
		task_table_find(sink->tasks, true, pid, is_read_since, &sink->began_ns);

	if (!process)
		return task_read_stat(pid, NO_ID, out);
	*out = process->stat;
	return 0;
}

static bool is_fresh(const struct figure_sink *sink, struct task *task)
{
	struct task_stat stat;

	return task->stat_ns >= sink->began_ns || task_identify(sink->tasks, task, &stat);
}

void task_figures_add_levels(const struct figure_sink *sink, struct row *row)
{
	bool is_process = row->id.scope == SCOPE_PROCESS;
	struct task *task =
		task_table_find(sink->tasks, is_process, is_process ? row->id.pid : row->id.tid,
				has_birth, &row->id.birth);

	if (!task || row->id.exited)
		return;

	struct task *process = is_process ? task : task->parent;
	bool slept_on = !is_process && task->stat.state && !state_is_waiting(task->stat.state) &&
			row_is_idle(row, 0) && row->cpu_time.state == VALUE_EXACT;

	if (slept_on || is_fresh(sink, task))
		row->id.state[0] = task->stat.state;
	if (is_fresh(sink, process) && !task_has_ended(&process->stat, NO_ID))
		row->rss_bytes = quantity_exact(process->stat.rss_bytes);
}
