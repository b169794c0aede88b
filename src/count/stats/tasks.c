#include "count/stats/tasks.h"

#include <errno.h>

#include "base/nls.h"
#include "count/stats/thread_waits.h"
#include "sys/attribute.h"
#include "sys/clock.h"
#include "task/target.h"

/* A larger process is searched only when its busy threads do not explain its CPU time. */
#define FEW_THREADS 64
/* A larger one is left alone until it runs, unless the request is thorough. */
#define MANY_THREADS 256
/* How many sleepers a round looks at, for one that was woken and has yet to run. */
#define SCAN_THREADS 1024
/* Processes that have gone are forgotten when all are listed. */
#define ROUNDS_PER_LISTING 64

struct thread {
	pid_t tid;
	uint64_t visited_in_round, listed_in_round;
	bool was_busy;
	struct thread_waits waits;
	struct task_io io;
};

struct process {
	pid_t pid;
	uint64_t start_tick, cpu_ns, listed_in_round;
	uint64_t major_faults, reaped_faults;
	struct task_io io;
	struct table threads;
	quantity_set known; /* those with baselines, so that a thread that is found starts from 0 */
	quantity_set whole; /* in this round, a thread that was not reported has none of these */
	bool has_waiters;
	bool is_outside; /* the target, when it last ran */
};

struct round {
	struct task_stats *stats;
	const struct task_stats_request *request;
	const struct figure_sink *sink;
	const struct target *target;
	struct wait_rules rules;
	quantity_set from_proc;
	bool splits_processes;
	bool lacks_tasks; /* some came and went unseen */
	size_t runnable;
};

/* One look at a process. */
struct visit {
	struct process *process;
	quantity_set reads; /* of each thread */
	uint64_t explained_ns;
	struct task_io io; /* its threads' growth */
};

static void report(const struct round *round, const struct process *process, pid_t tid,
		   const struct quantity *figures, bool is_waiting)
{
	if (round->stats->round > 1)
		task_figures_add(round->sink, process->pid, process->start_tick, tid, figures,
				 is_waiting);
}

static void set_all(struct quantity *figures, quantity_set set, struct quantity figure)
{
	for (size_t i = 0; i < QUANTITY_COUNT; i++)
		if (quantity_is_in(set, i))
			figures[i] = figure;
}

static struct thread *thread_of(struct process *process, pid_t tid)
{
	struct thread *thread = table_get(&process->threads, (uint64_t)tid);

	if (!thread) {
		thread = xcalloc(1, sizeof(*thread));
		thread->tid = tid;
		table_add(&process->threads, (uint64_t)tid, thread);
	}
	return thread;
}

static bool is_waiting(const struct thread *thread)
{
	return state_is_waiting(thread->waits.last.status.state);
}

/* BPF knows a thread from its first switch. How long it was stuck until then is not known. */
static void hand_over(struct thread *thread, char former_state, struct quantity *figures)
{
	set_all(figures, WAIT_QUANTITIES, (struct quantity){ 0 });
	if (former_state == 'D')
		figures[QUANTITY_DISK_WAIT] = NOT_COUNTED;
	thread->waits = (struct thread_waits){ 0 };
}

static bool is_accounted(const struct round *round, pid_t tid)
{
	return round->request->accounted && table_get(round->request->accounted, (uint64_t)tid);
}

/* Returns whether there is anything to report. */
static bool follow_waits(struct round *round, struct visit *visit, struct thread *thread,
			 struct quantity *figures)
{
	const struct thread_reading before = thread->waits.last;
	bool has_past = before.at_ns || visit->process->known & QUANTITY_BIT(WAIT);
	struct thread_reading now;

	if (thread_waits_read(&thread->waits, &round->rules, visit->process->pid, thread->tid,
			      &now)) {
		thread->waits.last.status.state = '\0';
		return false;
	}
	thread_waits_advance(&thread->waits, &round->rules, &now, figures);
	thread->was_busy = now.sched.run_ns != before.sched.run_ns && has_past;
	if (has_past)
		visit->explained_ns += excess(now.sched.run_ns, before.sched.run_ns);
	else
		set_all(figures, WAIT_QUANTITIES, NOT_COUNTED);
	/* One that first ran after BPF was read is BPF's only from the next interval on. */
	if (is_accounted(round, thread->tid))
		hand_over(thread, before.status.state, figures);
	round->runnable += now.status.state == 'R';
	return thread->was_busy || state_is_waiting(before.status.state) || is_waiting(thread);
}

static bool follow_io(struct visit *visit, struct thread *thread, struct quantity *figures)
{
	struct task_io before = thread->io;

	if (task_read_io(visit->process->pid, thread->tid, &thread->io) ||
	    !(visit->process->known & IO_QUANTITIES))
		return false;

	struct task_io grown = { excess(thread->io.read, before.read),
				 excess(thread->io.written, before.written) };

	figures[QUANTITY_READ] = quantity_exact(grown.read);
	figures[QUANTITY_WRITE] = quantity_exact(grown.written);
	visit->io.read += grown.read;
	visit->io.written += grown.written;
	return grown.read || grown.written;
}

static void visit_thread(struct round *round, struct visit *visit, struct thread *thread)
{
	struct quantity figures[QUANTITY_COUNT] = { 0 };
	bool has_news = false;

	if (thread->visited_in_round == round->stats->round)
		return;
	thread->visited_in_round = round->stats->round;
	if (visit->reads & WAIT_QUANTITIES || is_waiting(thread))
		has_news = follow_waits(round, visit, thread, figures);
	if (visit->reads & IO_QUANTITIES)
		has_news |= follow_io(visit, thread, figures);
	visit->process->has_waiters |= is_waiting(thread);
	if (has_news)
		report(round, visit->process, thread->tid, figures, is_waiting(thread));
}

static bool drop_unlisted_thread(void *item, void *context)
{
	bool is_gone = ((struct thread *)item)->listed_in_round != *(const uint64_t *)context;

	if (is_gone)
		free(item);
	return is_gone;
}

static void list_threads(const struct round *round, const struct process *process,
			 struct id_list *tids)
{
	task_list_threads(process->pid, tids);
	for (size_t i = tids->count; round->target->kind == TARGET_THREADS && i-- > 0;)
		if (!id_list_has(&round->target->ids, tids->items[i]))
			vec_remove(tids, i);
}

static void visit_every_thread(struct round *round, struct visit *visit)
{
	AUTO_VEC struct id_list tids = { 0 };

	list_threads(round, visit->process, &tids);
	vec_foreach (tid, &tids) {
		struct thread *thread = thread_of(visit->process, *tid);

		thread->listed_in_round = round->stats->round;
		visit_thread(round, visit, thread);
	}
	table_sweep(&visit->process->threads, drop_unlisted_thread, &round->stats->round);
}

static void visit_busy_threads(struct round *round, struct visit *visit)
{
	table_foreach (struct thread *, thread, &visit->process->threads)
		if (is_waiting(thread) || (thread->was_busy && visit->reads))
			visit_thread(round, visit, thread);
}

static void forget_threads(struct process *process)
{
	table_foreach (struct thread *, thread, &process->threads)
		free(thread);
	table_deinit(&process->threads);
	process->known = process->whole = 0;
	process->has_waiters = false;
}

/* False if it is gone. One that has started since the last round has totals from 0. */
static bool identify(const struct round *round, struct process *process, struct task_stat *stat)
{
	if (task_figures_stat(round->sink, process->pid, stat))
		return false;
	if (stat->birth == process->start_tick)
		return true;
	forget_threads(process);
	*process = (struct process){ .pid = process->pid,
				     .start_tick = stat->birth,
				     .listed_in_round = process->listed_in_round };
	if (round->stats->round > 1 &&
	    stat->birth + 1 >= task_table_tick(round->sink->tasks, round->stats->round_ns))
		process->known = process->whole = TASK_TOTALS;
	return true;
}

/* Returns whether it is known, and if so gives its growth. */
static bool read_process_io(const struct round *round, struct process *process, struct task_io *out)
{
	const struct event_list *events = round->sink->frame->events;
	struct task_io before = process->io;
	int failure = task_read_io(process->pid, NO_ID, &process->io);

	if (failure == -EACCES && events->quantities & IO_QUANTITIES &&
	    !events->quantities_are_minor)
		notes_add(&round->sink->frame->notes, "io_denied",
			  _("the I/O of other users' tasks may be read only by root"));
	if (failure)
		process->known &= ~IO_QUANTITIES;
	*out = (struct task_io){ excess(process->io.read, before.read),
				 excess(process->io.written, before.written) };
	return !failure;
}

static bool is_explained(const struct round *round, const struct visit *visit, uint64_t ran_ns)
{
	return ran_ns <= visit->explained_ns + ran_ns / 50 + round->rules.runtime_age_ns;
}

static void visit_active(struct round *round, struct process *process, const struct task_stat *stat,
			 uint64_t ran_ns)
{
	quantity_set wanted = round->from_proc, had = process->known;
	struct visit visit = { process, .reads = wanted & WAIT_QUANTITIES };
	struct quantity figures[QUANTITY_COUNT] = { 0 };
	struct task_io io = { 0 };
	bool has_io = wanted & IO_QUANTITIES && read_process_io(round, process, &io);
	bool has_reaped = stat->reaped_faults != process->reaped_faults;
	bool is_whole = round->target->kind != TARGET_THREADS;

	if (io.read || io.written)
		visit.reads |= IO_QUANTITIES;
	if (round->stats->round == 1 && stat->threads > MANY_THREADS &&
	    !round->request->is_thorough) {
		wanted &= ~visit.reads;
		visit.reads = 0;
	}
	visit_busy_threads(round, &visit);
	if (visit.reads && (stat->threads <= FEW_THREADS || visit.reads & (IO_QUANTITIES | ~had) ||
			    !is_explained(round, &visit, ran_ns)))
		visit_every_thread(round, &visit);
	process->whole = process->known;
	process->known = has_io ? wanted : wanted & ~IO_QUANTITIES;
	set_all(figures, round->from_proc, NOT_COUNTED);
	set_all(figures, round->from_proc & process->whole, quantity_exact(0));
	/* Threads that came and went show only in the process's own totals. */
	if (is_whole && !is_explained(round, &visit, ran_ns))
		set_all(figures, round->from_proc & WAIT_QUANTITIES, NOT_COUNTED);
	/* Those gain the I/O of each child that is reaped. */
	if (is_whole && !has_reaped) {
		figures[QUANTITY_READ].amount = excess(io.read, visit.io.read);
		figures[QUANTITY_WRITE].amount = excess(io.written, visit.io.written);
	}
	if (is_whole)
		figures[QUANTITY_MAJOR_FAULTS].amount =
			excess(stat->major_faults, process->major_faults);
	round->lacks_tasks |= has_reaped;
	process->major_faults = stat->major_faults;
	process->reaped_faults = stat->reaped_faults;
	report(round, process, NO_ID, figures, false);
}

static void visit_process(struct round *round, pid_t pid)
{
	struct process *process = table_get(&round->stats->processes, (uint64_t)pid);
	bool is_new = !process;
	struct task_stat stat;
	uint64_t cpu_ns;

	if (sys_process_cpu_ns(pid, &cpu_ns))
		return;
	if (is_new) {
		process = xcalloc(1, sizeof(*process));
		process->pid = pid;
		table_add(&round->stats->processes, (uint64_t)pid, process);
	}
	process->listed_in_round = round->stats->round;
	process->whole = TASK_TOTALS;
	process->has_waiters &= cpu_ns == process->cpu_ns;
	if (!is_new && cpu_ns == process->cpu_ns) {
		if (process->has_waiters) {
			process->has_waiters = false;
			visit_busy_threads(round, &(struct visit){ .process = process });
		}
	} else if (identify(round, process, &stat) &&
		   target_admits(round->target, pid, round->splits_processes)) {
		process->is_outside = false;
		visit_active(round, process, &stat, excess(cpu_ns, process->cpu_ns));
	} else {
		process->is_outside = true;
		forget_threads(process);
	}
	process->cpu_ns = cpu_ns;
}

/* Returns how many threads it looked at. */
static size_t scan_process(struct round *round, struct process *process, size_t most_threads)
{
	const struct quantity nothing[QUANTITY_COUNT] = { 0 };
	AUTO_VEC struct id_list tids = { 0 };
	struct task_stat stat;

	if (process->is_outside)
		return 0;
	/* The process's own file would add up the times of all its threads. */
	if (task_read_stat(process->pid, process->pid, &stat) || stat.threads > most_threads ||
	    (stat.threads == 1 && !state_is_waiting(stat.state)))
		return 1;
	list_threads(round, process, &tids);
	vec_foreach (tid, &tids) {
		struct thread *thread = table_get(&process->threads, (uint64_t)*tid);
		struct thread_reading now;

		if ((thread && is_waiting(thread)) || is_accounted(round, *tid) ||
		    task_read_stat(process->pid, *tid, &stat) || !state_is_waiting(stat.state))
			continue;
		thread = thread_of(process, *tid);
		if (thread_waits_read(&(struct thread_waits){ 0 }, &round->rules, process->pid,
				      *tid, &now))
			continue;
		/* If it has run since the last reading, the next round reports that. */
		if (!thread->waits.last.at_ns ||
		    now.sched.run_ns == thread->waits.last.sched.run_ns)
			thread->waits.last = now;
		process->has_waiters = true;
		report(round, process, *tid, nothing, true);
	}
	return tids.count;
}

/* Nothing in /proc moves when a sleeper is woken, so the states of all have to be read. */
static void scan(struct round *round, const struct id_list *pids)
{
	struct task_stats *stats = round->stats;
	size_t left = stats->round == 1 ? SIZE_MAX : SCAN_THREADS;

	vec_foreach (pid, pids) {
		struct process *process = table_get(&stats->processes, (uint64_t)*pid);

		if (process && *pid > stats->scanned_to)
			left = excess(left,
				      scan_process(round, process,
						   round->request->is_thorough ? SIZE_MAX
									       : MANY_THREADS));
		if (!left) {
			stats->scanned_to = *pid;
			return;
		}
	}
	stats->scanned_to = 0;
}

static bool may_lack_waiters(const struct round *round)
{
	const struct task_stats_request *request = round->request;

	/* With nothing else runnable, BPF has missed a switch, or the waiter is throttled. */
	if (request->accounted)
		return round->stats->round == 1 || round->stats->scanned_to ||
		       (request->has_unknown_waiter &&
			(request->is_thorough || task_count_runnable() > 1));
	if (!(round->from_proc & WAIT_QUANTITIES) || round->stats->round == 1 ||
	    !(request->is_thorough || target_names_tasks(round->target)))
		return false;
	return task_count_runnable() > round->runnable;
}

static bool drop_unlisted_process(void *item, void *context)
{
	struct round *round = context;
	struct process *process = item;

	if (process->listed_in_round == round->stats->round)
		return false;
	round->lacks_tasks = true;
	forget_threads(process);
	free(process);
	return true;
}

/* What nothing was reported for is 0 if all of the row's tasks were followed, and else unknown. */
static void complete_row(const struct round *round, struct row *row)
{
	const struct process *process = table_get(&round->stats->processes, (uint64_t)row->id.pid);
	bool is_sum = row->id.scope == SCOPE_COMM || row->id.scope == SCOPE_CGROUP;
	bool is_followed = process || !round->request->is_for_some_rows;
	quantity_set whole = process && !row->id.exited ? process->whole : 0;

	if (is_followed && (is_sum ? !row->tasks_exited.amount : row_is_idle(row, 0)))
		whole = TASK_TOTALS;
	for (size_t i = QUANTITY_FIRST_OPTIONAL; i < QUANTITY_COUNT; i++) {
		bool is_absent = row->quantities[i].state == VALUE_ABSENT;

		if (quantity_is_in(round->from_proc, i) && (is_absent || is_sum))
			quantity_add(&row->quantities[i],
				     quantity_is_in(whole, i) ? quantity_exact(0) : NOT_COUNTED);
		else if (is_absent && quantity_is_in(round->request->wanted & WAIT_QUANTITIES, i))
			row->quantities[i] = quantity_exact(0);
	}
	if (is_followed && !is_sum &&
	    round->request->wanted & (QUANTITY_BIT(RSS) | QUANTITY_BIT(DISK_WAIT)))
		task_figures_add_levels(round->sink, row);
}

static void complete_total(const struct round *round, const struct id_list *pids)
{
	const struct target *target = round->target;
	bool is_whole = round->request->pids && !(round->lacks_tasks && target_has_tree(target));
	struct row *total = round->sink->total;
	struct task_stat stat;

	for (size_t i = QUANTITY_FIRST_OPTIONAL; i < QUANTITY_COUNT; i++)
		if (quantity_is_in(round->request->wanted & TASK_TOTALS, i))
			quantity_add(&total->quantities[i],
				     is_whole || !quantity_is_in(round->from_proc, i)
					     ? quantity_exact(0)
					     : NOT_COUNTED);
	if (!round->request->pids || !(round->request->wanted & QUANTITY_BIT(RSS)))
		return;
	vec_foreach (pid, pids)
		if (!task_read_stat(*pid, NO_ID, &stat) && !task_has_ended(&stat, NO_ID))
			quantity_add(&total->rss_bytes, quantity_exact(stat.rss_bytes));
}

static void note_limits(const struct round *round)
{
	struct frame *frame = round->sink->frame;
	quantity_set shown = frame->events->quantities & round->from_proc;
	struct task_schedstat own;

	if (shown & QUANTITY_BIT(DISK_WAIT))
		notes_add(
			&frame->notes, "no_disk_wait",
			_("without BPF on Linux 5.18 or later, DISK%% is known only for tasks that "
			  "are stuck or never sleep; sysctl kernel.task_delayacct=1 adds block I/O"));
	if (shown & IO_QUANTITIES && !frame->events->quantities_are_minor && round->lacks_tasks &&
	    target_has_tree(round->target))
		notes_add(&frame->notes, "io_of_exited",
			  _("the I/O of tasks that ended is not known, as /proc has it only while "
			    "they live; count their cgroup with -G"));
	if (shown & QUANTITY_BIT(WAIT) && round->request->is_thorough &&
	    !task_read_schedstat(1, 1, &own) && !own.is_accounted)
		notes_add(&frame->notes, "no_run_delay",
			  _("the kernel does not account waiting for a CPU; it needs "
			    "CONFIG_SCHED_INFO"));
}

static void visit_those_that_ran(struct round *round)
{
	vec_foreach (pid, round->request->ran)
		visit_process(round, *pid);
	table_foreach (struct process *, process, &round->stats->processes)
		if (process->has_waiters && process->listed_in_round != round->stats->round)
			visit_process(round, process->pid);
}

void task_stats_read(struct task_stats *stats, const struct task_stats_request *request,
		     const struct figure_sink *sink)
{
	AUTO_VEC struct id_list listed = { 0 };
	const struct id_list *pids = request->pids ? request->pids : &listed;
	long is_on = 0;

	if (!stats->round++) {
		stats->runtime_age_ns = task_runtime_age_ns();
		sys_read_long(&is_on, "/proc/sys/kernel/task_delayacct");
		stats->has_delay_accounting = is_on && request->wanted & QUANTITY_BIT(DISK_WAIT);
	}

	struct round round = {
		.stats = stats,
		.request = request,
		.sink = sink,
		.target = sink->request->target,
		.rules = { sink->frame->interval_ns, stats->runtime_age_ns,
			   stats->has_delay_accounting },
		.from_proc =
			request->wanted & TASK_TOTALS & ~(request->accounted ? WAIT_QUANTITIES : 0),
		.splits_processes = target_splits_processes(sink->request->target),
	};

	if (request->ran && !request->pids && stats->round % ROUNDS_PER_LISTING != 1 &&
	    !may_lack_waiters(&round)) {
		visit_those_that_ran(&round);
	} else {
		if (!request->pids)
			task_list_processes(&listed);
		vec_foreach (pid, pids)
			visit_process(&round, *pid);
		table_sweep(&stats->processes, drop_unlisted_process, &round);
		if (may_lack_waiters(&round))
			scan(&round, pids);
	}
	for (enum scope scope = SCOPE_PROCESS; scope <= SCOPE_CGROUP; scope++)
		vec_foreach (row, &sink->frame->rows[scope])
			if (!(*row)->id.kind)
				complete_row(&round, *row);
	if (!request->is_for_some_rows)
		complete_total(&round, pids);
	note_limits(&round);
	stats->round_ns = sink->began_ns;
}

void task_stats_deinit(struct task_stats *stats)
{
	stats->round++;
	table_sweep(&stats->processes, drop_unlisted_process, &(struct round){ .stats = stats });
	table_deinit(&stats->processes);
	*stats = (struct task_stats){ 0 };
}
