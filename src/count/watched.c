#include "count/watched.h"

#include <sys/param.h>

#include "base/units.h"
#include "task/proc.h"

/* A larger process is searched only when its attached threads do not explain its CPU time. */
#define FEW_THREADS 16
/* The scheduler's figure for a running thread is up to a tick old. */
#define TICK_NS (10 * NS_PER_MS)

int watched_attach(const struct watch *watch, struct watched_thread *thread,
		   struct refusal *refusal)
{
	struct place place = { .pid = thread->tid, .cpu = NO_ID };
	int failure = tally_open(watch->scheme, &place, &thread->tally, refusal);

	if (failure)
		return failure;
	task_read_runtime(thread->process->pid, thread->tid, &thread->runtime_ns);
	thread->process->attached++;
	thread->counted_ns = 0;
	thread->ran_at_ns = watch->now_ns;
	thread->ran_in_round = watch->round;
	return 0;
}

void watched_detach(struct watched_thread *thread)
{
	if (!thread->tally)
		return;
	tally_close(steal(thread->tally));
	thread->process->attached--;
	thread->runtime_ns += thread->counted_ns;
	task_read_runtime(thread->process->pid, thread->tid, &thread->runtime_ns);
}

static struct task_usage usage_of(const struct watch *watch, const struct watched_process *process,
				  uint64_t cpu_ns)
{
	return (struct task_usage){ .pid = process->pid,
				    .tid = NO_ID,
				    .process_birth = process->birth,
				    .ppid = NO_ID,
				    .uid = NO_UID,
				    .cpu_ns = cpu_ns,
				    .values = watch->values };
}

static void report(const struct watch *watch, struct watched_thread *thread, uint64_t cpu_ns,
		   bool exited)
{
	struct task_usage usage = usage_of(watch, thread->process, cpu_ns);

	usage.tid = thread->tid;
	usage.birth = thread->birth;
	usage.exited = exited;
	watch->sink->add(watch->sink, &usage);
	thread->process->unexplained_ns -= (int64_t)cpu_ns;
	thread->ran_ns = cpu_ns + (thread->ran_in_round == watch->round ? thread->ran_ns : 0);
	thread->ran_at_ns = watch->now_ns;
	thread->ran_in_round = watch->round;
}

static void read_counters(const struct watch *watch, struct watched_thread *thread, bool exited)
{
	scheme_fill(watch->scheme, watch->values, VALUE_EXACT);

	uint64_t cpu_ns = tally_read(thread->tally, watch->values).enabled_ns;

	thread->counted_ns += cpu_ns;
	if (cpu_ns || exited)
		report(watch, thread, cpu_ns, exited);
	else if (thread->ran_in_round != watch->round)
		thread->ran_ns = 0;
}

static bool counters_lag(const struct watched_thread *thread, uint64_t ran_ns)
{
	return ran_ns > thread->counted_ns + 2 * TICK_NS + ran_ns / 4;
}

/* Asks the scheduler, and reports the time that no counter saw. Returns whether there was any. */
static bool check_thread(const struct watch *watch, struct watched_thread *thread, bool exited)
{
	uint64_t runtime_ns = thread->runtime_ns;

	task_read_runtime(thread->process->pid, thread->tid, &runtime_ns);

	uint64_t unseen_ns = excess(runtime_ns, thread->runtime_ns);

	if (thread->tally) {
		if (counters_lag(thread, unseen_ns))
			read_counters(watch, thread, false);
		if (!counters_lag(thread, unseen_ns)) {
			/* Frozen counters show only once enough time has gone by unseen. */
			if (thread->counted_ns)
				thread->runtime_ns = runtime_ns;
			thread->counted_ns = 0;
			return false;
		}
		unseen_ns -= thread->counted_ns;
		thread->process->was_cut_off = true;
		watched_detach(thread);
	}
	thread->runtime_ns = MAX(thread->runtime_ns, runtime_ns);
	if (!unseen_ns)
		return false;
	scheme_fill(watch->scheme, watch->values, VALUE_NOT_COUNTED);
	report(watch, thread, unseen_ns, exited);
	return true;
}

static bool drop_unlisted_thread(void *item, void *context)
{
	const struct watch *watch = context;
	struct watched_thread *thread = item;

	if (thread->listed_in_round == watch->round)
		return false;
	if (thread->tally && watch->sink)
		read_counters(watch, thread, true);
	watched_detach(thread);
	free(thread);
	return true;
}

/* Whether to attach a thread whose past is unknown, rather than wait and see if it runs. */
static bool is_likely_to_run(const struct watch *watch, const struct watched_thread *thread)
{
	const struct watched_process *process = thread->process;
	struct task_stat stat;

	if (process->thread_count <= FEW_THREADS || watch->target->kind == TARGET_THREADS)
		return true;
	return !task_read_stat(process->pid, thread->tid, &stat) && stat.state == 'R';
}

struct search {
	uint64_t process_ran_ns;
	bool knows_threads; /* so one that is found has started since the last search */
	bool has_ended;
};

static void visit_thread(struct watch *watch, struct watched_process *process, pid_t tid,
			 const struct search *search)
{
	struct watched_thread *thread = table_get(&process->threads, (uint64_t)tid);
	bool is_stranger = !thread && !search->knows_threads;

	if (!thread) {
		thread = xcalloc(1, sizeof(*thread));
		*thread = (struct watched_thread){ .process = process,
						   .tid = tid,
						   .birth = watch->round };
		table_add(&process->threads, (uint64_t)tid, thread);
	}
	if (is_stranger) {
		task_read_runtime(process->pid, tid, &thread->runtime_ns);
		if (process->thread_count == 1)
			thread->runtime_ns = excess(thread->runtime_ns, search->process_ran_ns);
	}
	thread->listed_in_round = watch->round;
	if (search->has_ended && thread->tally) {
		read_counters(watch, thread, true);
		watched_detach(thread);
		return;
	}

	bool ran_unseen = (!is_stranger || process->thread_count == 1) &&
			  check_thread(watch, thread, search->has_ended);

	if (!thread->tally && !process->is_denied && !search->has_ended &&
	    (ran_unseen || (is_stranger && is_likely_to_run(watch, thread))))
		vec_push(&watch->waiting, thread);
}

static void search_threads(struct watch *watch, struct watched_process *process,
			   const struct search *search)
{
	const struct target *target = watch->target;
	AUTO_VEC struct id_list tids = { 0 };

	task_list_threads(process->pid, &tids);
	vec_foreach (tid, &tids)
		if (target->kind != TARGET_THREADS || id_list_has(&target->ids, *tid))
			visit_thread(watch, process, *tid, search);
	table_sweep(&process->threads, drop_unlisted_thread, watch);
}

/* Threads that came and went between two rounds show only in the process's own clock. */
static void report_unexplained(const struct watch *watch, struct watched_process *process,
			       uint64_t ran_ns, int64_t tolerance_ns)
{
	bool explains_nothing = !process->attached && process->unexplained_ns >= (int64_t)ran_ns;

	process->unexplained_ns = MAX(process->unexplained_ns, -tolerance_ns);
	if (!ran_ns || watch->target->kind == TARGET_THREADS ||
	    (process->unexplained_ns <= tolerance_ns && !explains_nothing))
		return;

	struct task_usage usage =
		usage_of(watch, process, MIN((uint64_t)process->unexplained_ns, ran_ns));

	scheme_fill(watch->scheme, watch->values, VALUE_NOT_COUNTED);
	watch->sink->add(watch->sink, &usage);
	process->unexplained_ns = 0;
}

/* False if the process is gone. One that has taken over its pid starts afresh. */
static bool identify(struct watch *watch, struct watched_process *process, struct task_stat *stat)
{
	if (task_read_stat(process->pid, NO_ID, stat))
		return false;
	if (process->threads.count && stat->birth != process->birth) {
		watched_finish(watch, process);
		*process = (struct watched_process){ .pid = process->pid,
						     .cpu_ns = process->cpu_ns,
						     .listed_in_round = watch->round,
						     .is_new = true };
	}
	process->birth = stat->birth;
	return true;
}

void watched_follow(struct watch *watch, struct watched_process *process, uint64_t ran_ns)
{
	int64_t tolerance_ns = (int64_t)(TICK_NS + ran_ns / 50);
	bool is_quiet = !ran_ns && process->threads.count;
	struct task_stat stat;

	if (!is_quiet && !identify(watch, process, &stat))
		return;
	process->unexplained_ns += (int64_t)ran_ns;
	if (process->attached)
		table_foreach (struct watched_thread *, thread, &process->threads)
			if (thread->tally)
				read_counters(watch, thread, false);
	if (is_quiet)
		return;

	struct search search = { .process_ran_ns = ran_ns,
				 .knows_threads = process->threads.count || process->is_new,
				 .has_ended = task_has_ended(&stat, NO_ID) };
	bool is_explained = process->attached && stat.threads == process->thread_count &&
			    process->unexplained_ns <= tolerance_ns;

	process->thread_count = stat.threads;
	if (stat.threads <= FEW_THREADS || !is_explained)
		search_threads(watch, process, &search);
	report_unexplained(watch, process, ran_ns, tolerance_ns);
}

void watched_finish(struct watch *watch, struct watched_process *process)
{
	table_sweep(&process->threads, drop_unlisted_thread, watch);
	table_deinit(&process->threads);
}
