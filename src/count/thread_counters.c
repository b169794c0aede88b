#include "count/thread_counters.h"

#include <errno.h>
#include <sys/param.h>

#include "base/nls.h"
#include "base/units.h"
#include "count/inherited_counters.h"
#include "count/process_threads.h"
#include "sys/clock.h"
#include "task/proc.h"
#include "task/target.h"

/* A thread is detached once it has slept for both. */
#define DETACH_AFTER_NS (5 * NS_PER_S)
#define DETACH_AFTER_ROUNDS 3
/* A thread takes another's descriptors only if it is this many times as busy. */
#define EVICTION_RATIO 2

struct thread_counters {
	struct attribution attribution;
	struct thread_round shared;
	struct id_list pids;
	const struct id_list *tree; /* stands in for those, unless it is NULL */
	struct table processes;
	VEC(struct counted_thread *) attached;
	size_t room;	     /* for how many threads there are descriptors */
	size_t most_threads; /* that the processes which ran have had at one time */
	bool lacked_room;
	bool splits_processes;
	struct note_list notes;
};

static bool is_running(pid_t pid)
{
	struct task_stat stat;

	return !task_read_stat(pid, NO_ID, &stat) && stat.state == 'R';
}

static void visit_process(struct thread_counters *self, pid_t pid)
{
	struct thread_round *shared = &self->shared;
	struct counted_process *process = table_get(&self->processes, (uint64_t)pid);
	bool is_first_round = shared->round == 1;
	uint64_t cpu_ns;

	if (sys_process_cpu_ns(pid, &cpu_ns))
		return;
	if (!process) {
		process = xcalloc(1, sizeof(*process));
		*process = (struct counted_process){ .pid = pid,
						     .cpu_ns = is_first_round ? cpu_ns : 0,
						     .is_new = !is_first_round };
		table_add(&self->processes, (uint64_t)pid, process);
	}

	/* A clock that has gone back belongs to a new process with the same pid. */
	uint64_t ran_ns = cpu_ns >= process->cpu_ns ? cpu_ns - process->cpu_ns : cpu_ns;
	bool is_active = ran_ns || (is_first_round && (shared->is_named || is_running(pid)));

	process->cpu_ns = cpu_ns;
	process->listed_in_round = shared->round;
	if (is_active && !target_admits(shared->target, pid, self->splits_processes)) {
		/* It may join the target later, but its past does not come with it. */
		struct usage_sink *sink = steal(shared->sink);

		process_finish(shared, process);
		shared->sink = sink;
		process->is_new = false;
	} else if (is_active || process->attached) {
		process_follow(shared, process, ran_ns);
	}
	if (process->was_detached && shared->is_named)
		note_counting_ended(&self->notes, pid);
}

static bool drop_unlisted_process(void *item, void *context)
{
	struct thread_round *shared = context;
	struct counted_process *process = item;

	if (process->listed_in_round == shared->round)
		return false;
	process_finish(shared, process);
	free(process);
	return true;
}

static int busiest_first(const void *a, const void *b)
{
	const struct counted_thread *const *first = a, *const *second = b;

	if ((*first)->ran_ns != (*second)->ran_ns)
		return ORDER((*second)->ran_ns, (*first)->ran_ns);
	return ORDER((*first)->tid, (*second)->tid);
}

static bool has_slept_long(const struct thread_round *shared, const struct counted_thread *thread)
{
	return !shared->is_named && shared->now_ns - thread->ran_at_ns >= DETACH_AFTER_NS &&
	       shared->round - thread->ran_in_round >= DETACH_AFTER_ROUNDS;
}

/* Detaches from sleepers, and lists the threads that stay attached. */
static void review_attached(struct thread_counters *self)
{
	const struct thread_round *shared = &self->shared;
	size_t threads = 0, cost = counter_fds_task_cost(shared->groups);

	self->attached.count = 0;
	table_foreach (struct counted_process *, process, &self->processes) {
		threads += process->threads.count;
		if (!process->attached)
			continue;
		table_foreach (struct counted_thread *, thread, &process->threads) {
			if (thread->counters && has_slept_long(shared, thread))
				thread_detach(thread);
			if (thread->counters)
				vec_push(&self->attached, thread);
		}
	}
	self->most_threads = MAX(self->most_threads, threads);
	self->room = cost ? self->attached.count + event_descriptors_left() / cost : SIZE_MAX;
}

static bool attach(struct thread_counters *self, struct counted_thread *thread, size_t attached)
{
	const struct thread_round *shared = &self->shared;
	struct refusal refusal;
	int failure = thread_attach(shared, thread, &refusal);

	if (failure == -EMFILE || failure == -ENFILE || failure == -ENOMEM) {
		self->room = attached;
		self->lacked_room = true;
	} else if (failure && failure != -ESRCH) {
		/* Whoever lacks access to the machine has been told whose tasks are counted. */
		bool is_expected =
			failure == -EACCES && (thread->process->was_detached ||
					       (shared->target->kind == TARGET_MACHINE &&
						shared->groups->access != ACCESS_MACHINE));

		if (!is_expected && !self->notes.count)
			diagnose_note(shared->groups->host, &refusal, &self->notes);
		thread->process->is_denied = true;
	}
	return !failure;
}

static void attach_busiest(struct thread_counters *self)
{
	struct thread_round *shared = &self->shared;
	size_t attached = self->attached.count, weakest = attached;

	vec_sort(&shared->waiting, busiest_first);
	if (attached + shared->waiting.count > self->room)
		vec_sort(&self->attached, busiest_first);
	vec_foreach (thread, &shared->waiting) {
		if ((*thread)->process->is_denied)
			continue;
		if (attached >= self->room) {
			self->lacked_room = true;
			if (!weakest || self->attached.items[--weakest]->ran_ns * EVICTION_RATIO >=
						(*thread)->ran_ns)
				break;
			thread_detach(self->attached.items[weakest]);
			attached--;
		}
		attached += attach(self, *thread, attached);
	}
}

static struct error *collect(struct attribution *attribution, struct usage_sink *sink)
{
	struct thread_counters *self =
		container_of(attribution, struct thread_counters, attribution);
	struct thread_round *shared = &self->shared;

	/* Before the slow look at /proc, so that they end the interval together with the CPUs'. */
	vec_foreach (thread, &self->attached)
		thread_read(*thread);
	vec_foreach (thread, &shared->waiting)
		thread_read(*thread);
	shared->waiting.count = 0;
	shared->round++;
	shared->now_ns = sys_now_ns();
	shared->sink = sink;
	if (!shared->is_named)
		task_list_processes(&self->pids);
	vec_foreach (pid, self->tree ? self->tree : &self->pids)
		visit_process(self, *pid);
	table_sweep(&self->processes, drop_unlisted_process, shared);
	review_attached(self);
	if (shared->groups->count)
		attach_busiest(self);
	shared->sink = NULL;

	notes_add_all(sink->notes, &self->notes);
	if (self->most_threads > self->room && (self->lacked_room || shared->is_named))
		notes_add(sink->notes, "descriptors",
			  _("only the busiest %zu of %zu threads are counted: raise the limit on "
			    "open files (ulimit -n)"),
			  self->room, self->most_threads);
	return NULL;
}

static void destroy(struct attribution *attribution)
{
	struct thread_counters *self =
		container_of(attribution, struct thread_counters, attribution);

	self->shared.round++;
	table_sweep(&self->processes, drop_unlisted_process, &self->shared);
	table_deinit(&self->processes);
	vec_free(&self->pids);
	vec_free(&self->attached);
	vec_free(&self->shared.waiting);
	notes_deinit(&self->notes);
	free(self->shared.values);
	free(self);
}

struct attribution *thread_counters_open(struct event_groups *groups, const struct target *target,
					 const struct id_list *tree)
{
	static const struct attribution_ops ops = { .collect = collect, .destroy = destroy };
	struct thread_counters *self = xcalloc(1, sizeof(*self));

	self->attribution.ops = &ops;
	self->tree = tree;
	self->splits_processes = target_splits_processes(target);
	self->shared = (struct thread_round){
		.groups = groups,
		.target = target,
		.runtime_age_ns = task_runtime_age_ns(),
		.is_named = target_names_tasks(target) || tree,
		.values = xcalloc(groups->event_count, sizeof(struct value)),
	};
	if (self->shared.is_named)
		target_list_processes(target, &self->pids);
	return &self->attribution;
}
