#include "count/process_threads.h"

#include <sys/param.h>

#include "sys/clock.h"
#include "task/proc.h"

/* A larger process is searched only when its attached threads do not explain its CPU time. */
#define FEW_THREADS 16

struct search {
	uint64_t process_ran_ns;
	bool knows_threads; /* so one that is found has started since the last search */
	bool lost_threads;  /* one besides the first is gone, which may have called exec */
	bool has_ended;
};

int thread_attach(const struct thread_round *shared, struct counted_thread *thread,
		  struct refusal *refusal)
{
	struct attach_point at = { .pid = thread->tid, .cpu = NO_ID };
	int failure = counter_fds_open(shared->groups, &at, NULL, &thread->counters, refusal);

	if (failure)
		return failure;
	task_read_runtime(thread->process->pid, thread->tid, &thread->runtime_ns);
	thread->values = xcalloc(shared->groups->event_count, sizeof(*thread->values));
	groups_fill(shared->groups, thread->values, VALUE_EXACT);
	thread->values_ns = 0;
	if (!thread->process->attached++)
		task_read_credentials(thread->process->pid, &thread->process->credentials);
	thread->counted_ns = 0;
	thread->ahead_ns = 0;
	thread->baseline_error_ns = shared->runtime_age_ns;
	thread->ran_at_ns = shared->now_ns;
	thread->ran_in_round = shared->round;
	return 0;
}

void thread_detach(struct counted_thread *thread)
{
	if (!thread->counters)
		return;
	counter_fds_close(steal(thread->counters));
	free(steal(thread->values));
	thread->process->attached--;
	task_read_runtime(thread->process->pid, thread->tid, &thread->runtime_ns);
}

static struct task_usage usage_of(const struct thread_round *shared,
				  const struct counted_process *process, uint64_t cpu_ns)
{
	return (struct task_usage){ .pid = process->pid,
				    .tid = NO_ID,
				    .process_serial = process->birth,
				    .process_born_by_ns = process->found_at_ns,
				    .ppid = NO_ID,
				    .uid = NO_UID,
				    .cpu_ns = cpu_ns,
				    .values = shared->values };
}

static void report(const struct thread_round *shared, struct counted_thread *thread,
		   uint64_t cpu_ns, bool exited)
{
	struct task_usage usage = usage_of(shared, thread->process, cpu_ns);

	usage.tid = thread->tid;
	usage.serial = thread->serial;
	usage.born_by_ns = thread->found_at_ns;
	usage.exited = exited;
	shared->sink->add(shared->sink, &usage);
	thread->process->unexplained_ns -= (int64_t)cpu_ns;
	thread->ran_ns = cpu_ns + (thread->ran_in_round == shared->round ? thread->ran_ns : 0);
	thread->ran_at_ns = shared->now_ns;
	thread->ran_in_round = shared->round;
}

void thread_read(struct counted_thread *thread)
{
	if (thread->counters)
		thread->values_ns += counter_fds_read(thread->counters, thread->values).enabled_ns;
}

static void report_counts(const struct thread_round *shared, struct counted_thread *thread,
			  bool exited)
{
	uint64_t cpu_ns = thread->values_ns;

	memcpy(shared->values, thread->values, shared->groups->event_count * sizeof(struct value));
	groups_fill(shared->groups, thread->values, VALUE_EXACT);
	thread->values_ns = 0;
	thread->counted_ns += cpu_ns;
	thread->ahead_ns += (int64_t)cpu_ns;
	if (cpu_ns || exited)
		report(shared, thread, cpu_ns, exited);
	else if (thread->ran_in_round != shared->round)
		thread->ran_ns = 0;
}

static void read_counters(const struct thread_round *shared, struct counted_thread *thread,
			  bool exited)
{
	thread_read(thread);
	report_counts(shared, thread, exited);
}

/* A thread that calls exec takes over the first one's id, and brings its own CPU time along. */
static bool may_be_replaced(const struct counted_thread *thread, const struct search *search)
{
	return search->lost_threads && thread->tid == thread->process->pid;
}

/* Leaves out what such a thread has reported under its former id. */
static uint64_t unreported_part(const struct counted_thread *thread, const struct search *search,
				uint64_t ns)
{
	uint64_t left_ns = (uint64_t)MAX(thread->process->unexplained_ns, 0);

	return may_be_replaced(thread, search) && ns > left_ns + SCHEDULER_TICK_NS ? left_ns : ns;
}

/* The time that the scheduler has seen since the thread was attached, and its counters have not. */
static uint64_t time_unseen(struct counted_thread *thread)
{
	if (thread->ahead_ns >= 0)
		return 0;
	/* The scheduler was asked later. */
	thread_read(thread);

	uint64_t unseen_ns = excess((uint64_t)-thread->ahead_ns, thread->values_ns);
	uint64_t past_ns = MIN(unseen_ns, thread->baseline_error_ns);

	thread->baseline_error_ns -= past_ns;
	thread->ahead_ns += (int64_t)past_ns;
	thread->process->unexplained_ns -= (int64_t)past_ns;
	return unseen_ns - past_ns;
}

/* Counters that work also see less than the scheduler, as they stop during context switches. */
static bool counters_have_ended(struct counted_thread *thread, const struct search *search,
				uint64_t unseen_ns)
{
	struct counted_process *process = thread->process;
	uint64_t seen_ns = thread->counted_ns + thread->values_ns;

	if (unseen_ns <= SCHEDULER_TICK_NS + seen_ns / 4)
		return false;

	bool is_setuid = task_credentials_changed(process->pid, &process->credentials);

	process->was_detached |= is_setuid;
	return is_setuid || !seen_ns || may_be_replaced(thread, search);
}

/* Adds the time of the context switches to the thread's CPU time. Its counts are whole. */
static void follow_scheduler(const struct thread_round *shared, struct counted_thread *thread,
			     const struct search *search, uint64_t unseen_ns)
{
	/* Frozen counters show only once enough time has gone by unseen. */
	if (unseen_ns && thread->counted_ns) {
		groups_fill(shared->groups, shared->values, VALUE_EXACT);
		report(shared, thread, unreported_part(thread, search, unseen_ns), false);
		thread->ahead_ns += (int64_t)unseen_ns;
	}
	/* Counters also run during interrupts and stolen time, which the scheduler may leave out.
	 */
	thread->ahead_ns = MIN(thread->ahead_ns, (int64_t)shared->runtime_age_ns);
	thread->counted_ns = 0;
}

/* Asks the scheduler, and reports what no counter saw. Returns whether the thread needs some. */
static bool check_thread(const struct thread_round *shared, struct counted_thread *thread,
			 const struct search *search)
{
	uint64_t before_ns = thread->runtime_ns;
	bool had_counters = thread->counters;

	task_read_runtime(thread->process->pid, thread->tid, &thread->runtime_ns);

	uint64_t unseen_ns = excess(thread->runtime_ns, before_ns);

	if (had_counters) {
		thread->ahead_ns -= (int64_t)unseen_ns;
		unseen_ns = time_unseen(thread);
		/* A time that has gone back is another thread's. */
		if (thread->runtime_ns >= before_ns &&
		    !counters_have_ended(thread, search, unseen_ns)) {
			follow_scheduler(shared, thread, search, unseen_ns);
			return false;
		}
		report_counts(shared, thread, false);
		thread_detach(thread);
	}
	unseen_ns = unreported_part(thread, search, unseen_ns);
	if (unseen_ns) {
		groups_fill(shared->groups, shared->values, VALUE_NOT_COUNTED);
		report(shared, thread, unseen_ns, search->has_ended);
	}
	return unseen_ns || had_counters;
}

static bool drop_unlisted_thread(void *item, void *context)
{
	const struct thread_round *shared = context;
	struct counted_thread *thread = item;

	if (thread->listed_in_round == shared->round)
		return false;
	if (thread->counters && shared->sink)
		read_counters(shared, thread, true);
	thread_detach(thread);
	free(thread);
	return true;
}

/* Whether to attach a thread whose past is unknown, rather than wait and see if it runs. */
static bool is_likely_to_run(const struct thread_round *shared, const struct counted_thread *thread)
{
	const struct counted_process *process = thread->process;
	struct task_stat stat;

	if (process->thread_count <= FEW_THREADS || shared->target->kind == TARGET_THREADS)
		return true;
	return !task_read_stat(process->pid, thread->tid, &stat) && stat.state == 'R';
}

static void visit_thread(struct thread_round *shared, struct counted_process *process, pid_t tid,
			 const struct search *search)
{
	struct counted_thread *thread = table_get(&process->threads, (uint64_t)tid);
	bool has_unknown_past = !thread && !search->knows_threads;

	if (!thread) {
		thread = xcalloc(1, sizeof(*thread));
		*thread = (struct counted_thread){ .process = process,
						   .tid = tid,
						   .serial = shared->round,
						   .found_at_ns = sys_now_ns() };
		table_add(&process->threads, (uint64_t)tid, thread);
	}
	if (has_unknown_past) {
		task_read_runtime(process->pid, tid, &thread->runtime_ns);
		if (process->thread_count == 1)
			thread->runtime_ns = excess(thread->runtime_ns, search->process_ran_ns);
	}
	thread->listed_in_round = shared->round;
	if (search->has_ended && thread->counters) {
		read_counters(shared, thread, true);
		thread_detach(thread);
		return;
	}

	bool ran_unseen = (!has_unknown_past || process->thread_count == 1) &&
			  check_thread(shared, thread, search);

	if (!thread->counters && !process->is_denied && !search->has_ended &&
	    (ran_unseen || (has_unknown_past && is_likely_to_run(shared, thread))))
		vec_push(&shared->waiting, thread);
}

static void search_threads(struct thread_round *shared, struct counted_process *process,
			   struct search *search)
{
	const struct target *target = shared->target;
	AUTO_VEC struct id_list tids = { 0 };

	task_list_threads(process->pid, &tids);
	table_foreach (const struct counted_thread *, thread, &process->threads)
		search->lost_threads |= !id_list_has(&tids, thread->tid);
	vec_foreach (tid, &tids)
		if (target->kind != TARGET_THREADS || id_list_has(&target->ids, *tid))
			visit_thread(shared, process, *tid, search);
	table_sweep(&process->threads, drop_unlisted_thread, shared);
}

/* What counters saw after the interval's end. The process's clock was read later, and has it. */
static int64_t time_after_interval(const struct counted_process *process)
{
	uint64_t ns = 0;

	table_foreach (const struct counted_thread *, thread, &process->threads)
		if (thread->counters)
			ns += thread->values_ns;
	return (int64_t)ns;
}

/* Threads that came and went between two rounds show only in the process's own clock. */
static void report_unexplained(const struct thread_round *shared, struct counted_process *process,
			       uint64_t ran_ns, int64_t tolerance_ns)
{
	uint64_t late_ns = (shared->runtime_age_ns - SCHEDULER_TICK_NS) * process->attached;
	bool explains_nothing = !process->attached && process->unexplained_ns >= (int64_t)ran_ns;

	process->unexplained_ns = MAX(process->unexplained_ns, -tolerance_ns - (int64_t)late_ns);
	if (!ran_ns || shared->target->kind == TARGET_THREADS ||
	    (process->unexplained_ns <= tolerance_ns && !explains_nothing))
		return;

	int64_t after_ns = time_after_interval(process);
	int64_t unseen_ns = process->unexplained_ns - after_ns;

	if (unseen_ns <= tolerance_ns && !explains_nothing)
		return;

	struct task_usage usage = usage_of(shared, process, MIN((uint64_t)unseen_ns, ran_ns));

	groups_fill(shared->groups, shared->values, VALUE_NOT_COUNTED);
	shared->sink->add(shared->sink, &usage);
	process->unexplained_ns = after_ns;
}

/* False if the process is gone. One that has taken over its pid starts afresh. */
static bool identify(struct thread_round *shared, struct counted_process *process,
		     struct task_stat *stat)
{
	if (task_read_stat(process->pid, NO_ID, stat))
		return false;
	if (process->threads.count && stat->birth != process->birth) {
		process_finish(shared, process);
		*process = (struct counted_process){ .pid = process->pid,
						     .cpu_ns = process->cpu_ns,
						     .listed_in_round = shared->round,
						     .is_new = true };
	}
	process->birth = stat->birth;
	if (!process->found_at_ns)
		process->found_at_ns = sys_now_ns();
	return true;
}

void process_follow(struct thread_round *shared, struct counted_process *process, uint64_t ran_ns)
{
	int64_t tolerance_ns = (int64_t)(SCHEDULER_TICK_NS + ran_ns / 50);
	bool is_quiet = !ran_ns && process->threads.count;
	struct task_stat stat;

	if (!is_quiet && !identify(shared, process, &stat))
		return;
	process->unexplained_ns += (int64_t)ran_ns;
	if (process->attached)
		table_foreach (struct counted_thread *, thread, &process->threads)
			if (thread->counters)
				report_counts(shared, thread, false);
	if (is_quiet)
		return;

	struct search search = { .process_ran_ns = ran_ns,
				 .knows_threads = process->threads.count || process->is_new,
				 .has_ended = task_has_ended(&stat, NO_ID) };
	bool is_explained = process->attached && stat.threads == process->thread_count &&
			    process->unexplained_ns <= tolerance_ns;

	process->thread_count = stat.threads;
	if (stat.threads <= FEW_THREADS || !is_explained)
		search_threads(shared, process, &search);
	report_unexplained(shared, process, ran_ns, tolerance_ns);
}

void process_finish(struct thread_round *shared, struct counted_process *process)
{
	table_sweep(&process->threads, drop_unlisted_thread, shared);
	table_deinit(&process->threads);
}
