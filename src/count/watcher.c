#include "count/watcher.h"

#include <errno.h>
#include <sys/param.h>

#include "base/nls.h"
#include "base/units.h"
#include "count/family.h"
#include "count/watched.h"
#include "sys/clock.h"
#include "task/proc.h"
#include "task/target.h"

/* A thread is let go once it has slept for both. */
#define LET_GO_NS (5 * NS_PER_S)
#define LET_GO_ROUNDS 3
/* A thread takes another's descriptors only if it is this many times as busy. */
#define EVICTION_RATIO 2

struct watcher {
	struct attribution attribution;
	struct watch watch;
	struct id_list pids;
	struct table processes;
	VEC(struct watched_thread *) attached;
	size_t room;	     /* for how many threads there are descriptors */
	size_t most_threads; /* that the processes which ran have had at one time */
	bool lacked_room;
	struct note_list notes;
};

static bool is_running(pid_t pid)
{
	struct task_stat stat;

	return !task_read_stat(pid, NO_ID, &stat) && stat.state == 'R';
}

static void visit_process(struct watcher *watcher, pid_t pid)
{
	struct watch *watch = &watcher->watch;
	struct watched_process *process = table_get(&watcher->processes, (uint64_t)pid);
	bool is_first_round = watch->round == 1;
	uint64_t cpu_ns;

	if (sys_process_cpu_ns(pid, &cpu_ns))
		return;
	if (!process) {
		process = xcalloc(1, sizeof(*process));
		*process = (struct watched_process){ .pid = pid,
						     .cpu_ns = is_first_round ? cpu_ns : 0,
						     .is_new = !is_first_round };
		table_add(&watcher->processes, (uint64_t)pid, process);
	}

	/* A clock that has gone back belongs to a new process with the same pid. */
	uint64_t ran_ns = cpu_ns >= process->cpu_ns ? cpu_ns - process->cpu_ns : cpu_ns;
	bool is_active = ran_ns || (is_first_round && (watch->is_named || is_running(pid)));

	process->cpu_ns = cpu_ns;
	process->listed_in_round = watch->round;
	if (is_active && !target_admits(watch->target, pid)) {
		/* It may join the target later, but its past does not come with it. */
		struct usage_sink *sink = steal(watch->sink);

		watched_finish(watch, process);
		watch->sink = sink;
		process->is_new = false;
	} else if (is_active || process->attached) {
		watched_follow(watch, process, ran_ns);
	}
	if (process->was_cut_off && watch->is_named)
		note_counting_ended(&watcher->notes, pid);
}

static bool drop_unlisted_process(void *item, void *context)
{
	struct watch *watch = context;
	struct watched_process *process = item;

	if (process->listed_in_round == watch->round)
		return false;
	watched_finish(watch, process);
	free(process);
	return true;
}

static int busiest_first(const void *a, const void *b)
{
	const struct watched_thread *const *first = a, *const *second = b;

	if ((*first)->ran_ns != (*second)->ran_ns)
		return ORDER((*second)->ran_ns, (*first)->ran_ns);
	return ORDER((*first)->tid, (*second)->tid);
}

static bool has_slept_long(const struct watch *watch, const struct watched_thread *thread)
{
	return !watch->is_named && watch->now_ns - thread->ran_at_ns >= LET_GO_NS &&
	       watch->round - thread->ran_in_round >= LET_GO_ROUNDS;
}

/* Lets sleepers go, and lists the threads that stay attached. */
static void review_attached(struct watcher *watcher)
{
	const struct watch *watch = &watcher->watch;
	size_t threads = 0;

	watcher->attached.count = 0;
	table_foreach (struct watched_process *, process, &watcher->processes) {
		threads += process->threads.count;
		if (!process->attached)
			continue;
		table_foreach (struct watched_thread *, thread, &process->threads) {
			if (thread->tally && has_slept_long(watch, thread))
				watched_detach(thread);
			if (thread->tally)
				vec_push(&watcher->attached, thread);
		}
	}
	watcher->most_threads = MAX(watcher->most_threads, threads);
}

static bool attach(struct watcher *watcher, struct watched_thread *thread, size_t attached)
{
	const struct watch *watch = &watcher->watch;
	struct refusal refusal;
	int failure = watched_attach(watch, thread, &refusal);

	if (failure == -EMFILE || failure == -ENFILE || failure == -ENOMEM) {
		watcher->room = attached;
		watcher->lacked_room = true;
	} else if (failure && failure != -ESRCH) {
		/* Whoever lacks access to the machine has been told whose tasks are counted. */
		bool is_expected =
			failure == -EACCES &&
			(thread->process->was_cut_off || (watch->target->kind == TARGET_MACHINE &&
							  watch->scheme->access != ACCESS_MACHINE));

		if (!is_expected && !watcher->notes.count)
			diagnose_note(watch->scheme->host, &refusal, &watcher->notes);
		thread->process->is_denied = true;
	}
	return !failure;
}

static void attach_busiest(struct watcher *watcher)
{
	struct watch *watch = &watcher->watch;
	size_t attached = watcher->attached.count, weakest = attached;

	vec_sort(&watch->waiting, busiest_first);
	if (attached + watch->waiting.count > watcher->room)
		vec_sort(&watcher->attached, busiest_first);
	vec_foreach (thread, &watch->waiting) {
		if ((*thread)->process->is_denied)
			continue;
		if (attached >= watcher->room) {
			watcher->lacked_room = true;
			if (!weakest ||
			    watcher->attached.items[--weakest]->ran_ns * EVICTION_RATIO >=
				    (*thread)->ran_ns)
				break;
			watched_detach(watcher->attached.items[weakest]);
			attached--;
		}
		attached += attach(watcher, *thread, attached);
	}
}

static struct error *collect(struct attribution *attribution, struct usage_sink *sink)
{
	struct watcher *watcher = container_of(attribution, struct watcher, attribution);
	struct watch *watch = &watcher->watch;

	watch->round++;
	watch->now_ns = sys_now_ns();
	watch->sink = sink;
	if (!watch->is_named)
		task_list_processes(&watcher->pids);
	vec_foreach (pid, &watcher->pids)
		visit_process(watcher, *pid);
	table_sweep(&watcher->processes, drop_unlisted_process, watch);
	review_attached(watcher);
	if (watch->scheme->groups.count)
		attach_busiest(watcher);
	watch->waiting.count = 0;
	watch->sink = NULL;

	notes_add_all(sink->notes, &watcher->notes);
	if (watcher->most_threads > watcher->room && (watcher->lacked_room || watch->is_named))
		notes_add(sink->notes, "descriptors",
			  _("only the busiest %zu of %zu threads are counted: raise the limit on "
			    "open files (ulimit -n)"),
			  watcher->room, watcher->most_threads);
	return NULL;
}

static void destroy(struct attribution *attribution)
{
	struct watcher *watcher = container_of(attribution, struct watcher, attribution);

	watcher->watch.round++;
	table_sweep(&watcher->processes, drop_unlisted_process, &watcher->watch);
	table_deinit(&watcher->processes);
	vec_free(&watcher->pids);
	vec_free(&watcher->attached);
	vec_free(&watcher->watch.waiting);
	notes_deinit(&watcher->notes);
	free(watcher->watch.values);
	free(watcher);
}

struct attribution *watcher_open(struct scheme *scheme, const struct target *target)
{
	static const struct attribution_ops ops = { .collect = collect, .destroy = destroy };
	struct watcher *watcher = xcalloc(1, sizeof(*watcher));
	size_t cost = tally_task_cost(scheme);

	watcher->attribution.ops = &ops;
	watcher->room = cost ? scheme->descriptors_left / cost : SIZE_MAX;
	watcher->watch = (struct watch){
		.scheme = scheme,
		.target = target,
		.is_named = target_names_tasks(target),
		.values = xcalloc(scheme->event_count, sizeof(struct value)),
	};
	if (watcher->watch.is_named)
		target_list_processes(target, &watcher->pids);
	return &watcher->attribution;
}
