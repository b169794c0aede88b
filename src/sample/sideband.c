#include "sample/sideband.h"

#include <sys/param.h>

/* A recording's ended tasks are forgotten once they are this many, and a quarter of all. */
#define EXITS_PER_SWEEP 1024

void sideband_init(struct sideband *sideband, struct symbolizer *symbolizer,
		   struct task_table *live_tasks)
{
	*sideband = (struct sideband){ .symbolizer = symbolizer,
				       .tasks = live_tasks ? live_tasks : &sideband->own_tasks };
}

void sideband_deinit(struct sideband *sideband)
{
	task_table_forget_records(sideband->tasks);
	task_table_deinit(&sideband->own_tasks);
}

/* Records know best what a task was called at the time, so /proc only adds to them. */
struct task *sideband_thread(struct sideband *sideband, pid_t pid, pid_t tid)
{
	struct task *thread = task_table_thread(sideband->tasks, pid, tid);
	struct task *both[] = { thread->parent, thread };
	struct task_stat stat;

	if (!sideband->tasks->live || thread->id.kind != ROW_NORMAL || !sideband->details)
		return thread;
	for (size_t i = 0; i < ARRAY_SIZE(both); i++) {
		if (task_is_described(sideband->tasks, both[i], sideband->details))
			continue;
		task_identify(sideband->tasks, both[i], &stat);
		task_describe(sideband->tasks, both[i], sideband->details);
	}
	return thread;
}

void sideband_tidy(struct sideband *sideband)
{
	sideband->exits = 0;
	/* A live table is shared, and is swept once for all collectors. */
	if (sideband->tasks->live)
		symbolizer_tick(sideband->symbolizer);
	else
		task_table_sweep(sideband->tasks);
}

static void feed_mmap(struct sideband *sideband, const struct record *record)
{
	unsigned int mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct mapping mapping = record->mmap.mapping;

	if (!record->mmap.executable || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return;
	if (sideband->tasks->live)
		mapping.time_ns = record->time_ns;
	if (mode == PERF_RECORD_MISC_KERNEL)
		symbolizer_map(sideband->symbolizer, KERNEL_PID, &mapping);
	else if (record->pid > 0)
		symbolizer_map(sideband->symbolizer, record->pid, &mapping);
}

static void follow_exit(struct sideband *sideband, struct task *thread)
{
	struct task_table *tasks = sideband->tasks;

	task_exit(thread);
	if (tasks->live ? thread->id.pid == thread->id.tid : !thread->parent->live_threads)
		symbolizer_exit(sideband->symbolizer, thread->id.pid);
	if (!tasks->live && ++sideband->exits >= MAX(EXITS_PER_SWEEP, tasks->threads.count / 4))
		sideband_tidy(sideband);
}

static void follow_task(struct sideband *sideband, const struct record *record)
{
	struct task_table *tasks = sideband->tasks;

	if (record->type == PERF_RECORD_COMM) {
		task_rename(task_table_thread(tasks, record->pid, record->tid), record->comm,
			    record->misc & PERF_RECORD_MISC_COMM_EXEC);
	} else if (record->type == PERF_RECORD_EXIT) {
		follow_exit(sideband, task_table_thread(tasks, record->pid, record->tid));
	} else {
		const struct task *creator =
			sideband_thread(sideband, record->parent.pid, record->parent.tid);
		struct task *child =
			task_table_fork(tasks, creator, record->pid, record->tid, record->time_ns);

		if (!child->id.comm && !(record->misc & PERF_RECORD_MISC_FORK_EXEC))
			task_rename(child, creator->id.comm, false);
	}
}

static void feed_task(struct sideband *sideband, const struct record *record)
{
	struct symbolizer *symbolizer = sideband->symbolizer;
	/* On a FORK the same bit marks a process that ran already, and has maps of its own. */
	bool exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;

	if (record->pid != NO_ID && record->tid != NO_ID)
		follow_task(sideband, record);
	if (record->pid <= 0)
		return;
	if (record->type == PERF_RECORD_COMM && exec)
		symbolizer_exec(symbolizer, record->pid);
	else if (record->type == PERF_RECORD_FORK && !exec && record->parent.pid != NO_ID)
		symbolizer_fork(symbolizer, record->parent.pid, record->pid);
}

void sideband_feed(struct sideband *sideband, const struct record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		feed_mmap(sideband, record);
		break;
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		feed_task(sideband, record);
		break;
	case PERF_RECORD_KSYMBOL:
		symbolizer_kernel_symbol(sideband->symbolizer, record->ksymbol.start,
					 record->ksymbol.length, record->ksymbol.name,
					 record->ksymbol.removed);
		break;
	case PERF_RECORD_LOST:
		if (sideband->tasks->live)
			symbolizer_lost_records(sideband->symbolizer);
		break;
	default:
		break;
	}
}
