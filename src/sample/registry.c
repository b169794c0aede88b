#include "sample/registry.h"

#include "task/proc.h"

/* A task is sampled for a moment after its EXIT record, so it is kept into the next interval. */
#define EXITED_ROUNDS 2
/* An EXIT may have been lost, so /proc is asked now and then about the tasks that are quiet. */
#define DOUBT_ROUNDS 32

void sampled_task_ref(struct sampled_task *task)
{
	task->references++;
}

void sampled_task_unref(struct sampled_task *task)
{
	if (--task->references)
		return;
	if (task->leader != task)
		sampled_task_unref(task->leader);
	identity_deinit(&task->id);
	free(task);
}

struct identity sampled_task_identity(const struct sampled_task *task, enum scope scope)
{
	struct identity id = identity_of(scope);

	if (task->id.kind != ROW_NORMAL || (scope == SCOPE_CGROUP && !task->id.cgroup)) {
		id.kind = ROW_OTHER;
	} else if (scope == SCOPE_CGROUP) {
		id.cgroup = task->id.cgroup;
		id.cgroup_label = task->id.cgroup_label;
	} else if (scope == SCOPE_THREAD) {
		id = task->id;
	} else {
		id = task->leader->id;
		id.scope = scope;
		id.tid = NO_ID;
		id.exited = !task->leader->live_threads;
	}
	return id;
}

void registry_deinit(struct registry *registry)
{
	table_foreach (struct sampled_task *, task, &registry->tasks)
		sampled_task_unref(task);
	table_deinit(&registry->tasks);
}

static void set_exited(struct sampled_task *task, bool exited)
{
	if (task->id.exited == exited)
		return;
	task->id.exited = exited;
	if (exited)
		task->leader->live_threads--;
	else
		task->leader->live_threads++;
}

static struct sampled_task *find_or_add(struct registry *registry, pid_t pid, pid_t tid);

/* Takes the place of any task that had the tid before. */
static struct sampled_task *add(struct registry *registry, pid_t pid, pid_t tid)
{
	struct sampled_task *former = table_take(&registry->tasks, (uint64_t)tid);
	struct sampled_task *task = xcalloc(1, sizeof(*task));

	if (former) {
		set_exited(former, true);
		sampled_task_unref(former);
	}
	task->references = 1;
	task->id = identity_of(SCOPE_THREAD);
	task->id.pid = pid;
	task->id.tid = tid;
	task->id.birth = ++registry->births;
	/* Live, 0 is whatever runs outside our PID namespace. */
	if (pid == NO_ID || (registry->live && !pid))
		task->id.kind = ROW_OTHER;
	else if (!pid)
		task->id.comm = name_new("swapper");
	task->leader = pid == tid ? task : find_or_add(registry, pid, pid);
	if (task->leader != task)
		sampled_task_ref(task->leader);
	task->leader->live_threads++;
	table_add(&registry->tasks, (uint64_t)tid, task);
	return task;
}

static struct sampled_task *find_or_add(struct registry *registry, pid_t pid, pid_t tid)
{
	/* A thread that has been reaped has no number any more. */
	if (tid == NO_ID || pid == NO_ID)
		tid = pid;

	struct sampled_task *task = table_get(&registry->tasks, (uint64_t)tid);

	return task && task->id.pid == pid ? task : add(registry, pid, tid);
}

/* What /proc says replaces what was inherited, but records know better what the name was then. */
static void describe(const struct registry *registry, struct sampled_task *task)
{
	struct identity id = identity_of(SCOPE_THREAD);

	task->described = true;
	if (task->id.kind != ROW_NORMAL)
		return;
	id.pid = task->id.pid;
	id.tid = task->id.tid;
	id.ppid = task->id.ppid;
	id.birth = task->id.birth;
	id.exited = task->id.exited;
	id.comm = name_ref(task->id.comm);
	if (task_describe(&id, registry->cmdlines))
		identity_copy(&task->id, &id);
	identity_deinit(&id);
}

struct sampled_task *registry_get(struct registry *registry, pid_t pid, pid_t tid)
{
	struct sampled_task *task = find_or_add(registry, pid, tid);

	task->quiet_rounds = 0;
	if (registry->details && !task->described)
		describe(registry, task);
	if (registry->details && !task->leader->described)
		describe(registry, task->leader);
	return task;
}

void registry_want_cmdlines(struct registry *registry, bool wanted)
{
	if (wanted && !registry->cmdlines)
		table_foreach (struct sampled_task *, task, &registry->tasks)
			task->described = false;
	registry->cmdlines = wanted;
}

static void apply_fork(struct registry *registry, const struct record *record)
{
	struct identity id = identity_of(SCOPE_THREAD);

	identity_copy(&id, &registry_get(registry, record->parent.pid, record->parent.tid)->id);

	/* perf makes up records, without a time, for what ran already. */
	struct sampled_task *child = record->time_ns
					     ? add(registry, record->pid, record->tid)
					     : find_or_add(registry, record->pid, record->tid);

	child->id.ppid = record->pid == record->parent.pid ? id.ppid : record->parent.pid;
	if (!child->id.comm && !(record->misc & PERF_RECORD_MISC_FORK_EXEC))
		name_set(&child->id.comm, id.comm);
	name_set(&child->id.user, id.user);
	name_set(&child->id.cgroup, id.cgroup);
	name_set(&child->id.cgroup_label, id.cgroup_label);
	identity_deinit(&id);
}

static void apply_comm(struct registry *registry, const struct record *record)
{
	struct sampled_task *task = find_or_add(registry, record->pid, record->tid);

	name_set(&task->id.comm, record->comm);
	if (!(record->misc & PERF_RECORD_MISC_COMM_EXEC))
		return;
	/* Any thread that calls exec becomes the main one, whose EXIT came just before. */
	set_exited(task, false);
	name_set(&task->id.cmdline, NULL);
	task->described = false;
}

void registry_apply(struct registry *registry, const struct record *record)
{
	if (record->pid == NO_ID || record->tid == NO_ID)
		return;
	if (record->type == PERF_RECORD_FORK) {
		apply_fork(registry, record);
	} else if (record->type == PERF_RECORD_COMM) {
		apply_comm(registry, record);
	} else if (record->type == PERF_RECORD_EXIT) {
		struct sampled_task *task = find_or_add(registry, record->pid, record->tid);

		set_exited(task, true);
		task->quiet_rounds = 0;
	}
}

static bool drop_if_gone(void *item, void *context)
{
	const struct registry *registry = context;
	struct sampled_task *task = item;
	struct task_stat stat;

	if (++task->quiet_rounds % DOUBT_ROUNDS == 0 && registry->live &&
	    task_read_stat(task->id.pid, task->id.tid, &stat))
		set_exited(task, true);
	if (!task->id.exited || task->live_threads || task->quiet_rounds < EXITED_ROUNDS)
		return false;
	sampled_task_unref(task);
	return true;
}

void registry_sweep(struct registry *registry)
{
	table_sweep(&registry->tasks, drop_if_gone, registry);
}
