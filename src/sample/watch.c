#include "sample/watch.h"

#include <errno.h>
#include <limits.h>

#include "base/nls.h"
#include "base/units.h"
#include "sys/attribute.h"
#include "sys/clock.h"
#include "sys/limit.h"
#include "task/cgroup.h"
#include "task/proc.h"

/* For /proc and for binaries. */
#define SPARE_DESCRIPTORS 64
/* With less time than this, an event may simply not have had its turn yet. */
#define USAGE_MIN_NS (50 * NS_PER_MS)
#define FULL_USAGE_PCT 90

void watch_destroy(struct watch *watch)
{
	if (!watch)
		return;
	vec_foreach (tap, &watch->taps)
		tap_close(tap);
	vec_free(&watch->taps);
	table_foreach (uint64_t *, scan, &watch->known)
		free(scan);
	table_deinit(&watch->known);
	vec_free(&watch->listed);
	vec_free(&watch->hung_up);
	vec_free(&watch->adopted);
	notes_deinit(&watch->notes);
	recipe_deinit(&watch->recipe);
	free(watch->cgroup_directory);
	free(watch);
}

/* The first refusal that matters goes to *failure, if that is not NULL. */
static bool add_tap(struct watch *watch, pid_t tid, int cpu, struct error **failure)
{
	const struct target *target = watch->target;
	struct tap_site site = {
		.tid = tid,
		.cpu = cpu,
		.cgroup = watch->cgroup_directory,
		.only_cpus = &target->cpus,
		.at_exec = target->kind == TARGET_COMMAND,
		.fd_limit = watch->fd_limit,
	};
	struct refusal refusal;
	struct tap tap;

	if (tap_open(&tap, &site, &watch->recipe, watch->rings, &refusal)) {
		vec_push(&watch->taps, tap);
		return true;
	}
	if (refusal.errnum == -ESRCH || refusal.errnum == -ENODEV)
		return false;
	diagnose_note(watch->host, &refusal, &watch->notes);
	if (failure && !*failure)
		*failure = diagnose_error(watch->host, &refusal);
	return false;
}

static bool has_tap_on(const struct watch *watch, int cpu)
{
	for (size_t i = 0; i < watch->taps.count; i++)
		if (watch->taps.items[i].cpu == cpu)
			return true;
	return false;
}

static struct error *cover_cpus(struct watch *watch, const struct id_list *online,
				struct error **failure)
{
	TRY(rings_cover(watch->rings, online));
	for (size_t i = 0; i < online->count; i++)
		if (!has_tap_on(watch, online->items[i]))
			add_tap(watch, NO_ID, online->items[i], failure);
	return NULL;
}

/* Returns whether it was known before. */
static bool mark_known(struct watch *watch, pid_t tid)
{
	uint64_t *scan = table_get(&watch->known, (uint64_t)tid);
	bool known = scan;

	if (!known) {
		scan = xcalloc(1, sizeof(*scan));
		table_add(&watch->known, (uint64_t)tid, scan);
	}
	*scan = watch->scans;
	return known;
}

/* A command is held until its taps are open, and named threads have no heirs. */
static bool gains_threads(const struct watch *watch)
{
	return watch->target->kind == TARGET_PROCESSES || watch->target->kind == TARGET_USER;
}

void watch_scan(struct watch *watch)
{
	if (gains_threads(watch))
		target_list_threads(watch->target, &watch->listed);
	watch->scans++;
}

void watch_saw_fork(struct watch *watch, const struct record *fork)
{
	if (gains_threads(watch))
		mark_known(watch, fork->tid);
}

static bool has_known_parent(const struct watch *watch, const struct thread_id *thread)
{
	struct task_stat stat;
	pid_t parent = thread->pid;

	if (thread->pid == thread->tid && !task_read_stat(thread->pid, NO_ID, &stat))
		parent = stat.ppid;
	return parent != thread->tid && table_get(&watch->known, (uint64_t)parent);
}

static bool forget_if_gone(void *scan, void *watch)
{
	if (*(uint64_t *)scan + 1 >= ((struct watch *)watch)->scans)
		return false;
	free(scan);
	return true;
}

static void adopt_listed(struct watch *watch, bool records_were_lost, struct error **failure)
{
	vec_foreach (thread, &watch->listed) {
		if (mark_known(watch, thread->tid) ||
		    (records_were_lost && has_known_parent(watch, thread)))
			continue;
		if (add_tap(watch, thread->tid, NO_ID, failure))
			id_list_add(&watch->adopted, thread->pid);
	}
	watch->listed.count = 0;
	table_sweep(&watch->known, forget_if_gone, watch);
}

void watch_adopt(struct watch *watch, bool records_were_lost)
{
	adopt_listed(watch, records_were_lost, NULL);
}

static struct error *find_cgroup(struct watch *watch)
{
	AUTO_FREE char *mount = cgroup_mount();
	AUTO_FREE char *path = NULL;

	TRY(cgroup_resolve(watch->target->cgroup, &path));
	watch->cgroup_directory = xasprintf("%s%s", mount, path);
	return NULL;
}

static struct error *open_taps(struct watch *watch, struct error **failure)
{
	AUTO_VEC struct id_list cpus = { 0 };

	if (watch->target->kind == TARGET_CGROUP)
		TRY(find_cgroup(watch));
	target_list_cpus(&(struct target){ 0 }, &cpus);
	if (target_is_cpu_wide(watch->target)) {
		target_list_processes(watch->target, &watch->adopted);
		return cover_cpus(watch, &cpus, failure);
	}
	/* Heirs cannot be given events later, so CPUs that may yet come online get theirs now. */
	sys_read_ids(&cpus, "/sys/devices/system/cpu/present");
	TRY(rings_cover(watch->rings, &cpus));
	target_list_threads(watch->target, &watch->listed);
	adopt_listed(watch, false, failure);
	return NULL;
}

struct error *watch_create(struct host *host, const struct target *target, const char *events,
			   const struct sampling_options *options, struct rings *rings,
			   struct watch **out)
{
	CLEANUP(watch_destroy) struct watch *watch = xcalloc(1, sizeof(*watch));
	CLEANUP(error_free) struct error *failure = NULL;
	size_t limit = sys_raise_descriptor_limit();

	*watch = (struct watch){ .host = host, .target = target, .rings = rings };
	if (limit > INT_MAX)
		limit = INT_MAX;
	watch->fd_limit = (int)(limit / 4 < SPARE_DESCRIPTORS ? limit - limit / 4
							      : limit - SPARE_DESCRIPTORS);
	TRY(recipe_init(&watch->recipe, host, events, target, options));
	watch->began_ns = sys_now_ns();
	TRY(open_taps(watch, &failure));
	if (failure && !watch->taps.count)
		return steal(failure);
	*out = steal(watch);
	return NULL;
}

static void note_usage(const struct watch *watch, const struct tap_usage *usage,
		       struct note_list *notes)
{
	const struct event_list *events = watch->recipe.events;

	/* A thread that runs on CPUs that were left out looks like one that gets no counter. */
	if (watch->target->cpus.count && !target_is_cpu_wide(watch->target))
		return;
	for (size_t i = 0; i < events->events.count; i++) {
		const char *name = events->events.items[i].name;

		if (usage[i].enabled_ns < USAGE_MIN_NS)
			continue;
		if (!usage[i].running_ns)
			diagnose_starved(name, notes);
		else if (usage[i].running_ns < usage[i].enabled_ns / 100 * FULL_USAGE_PCT)
			notes_add(
				notes, "multiplexed",
				_("%s had a counter only part of the time, so its counts are too low; sample fewer events, or stop other users of the counters."),
				name);
	}
}

/* Still alive an interval after the kernel let go: it was not merely on its way out. */
static void note_detached(struct watch *watch)
{
	struct task_stat stat;

	vec_foreach (tid, &watch->hung_up)
		if (!task_read_stat(*tid, *tid, &stat) && !task_has_ended(&stat, *tid))
			notes_add(
				&watch->notes, "detached",
				_("Sampling of %d ended when it ran a setuid program; sample the whole machine to see it."),
				*tid);
	watch->hung_up.count = 0;
}

/* A CPU's events stay frozen once it has been offline. A cgroup's also stand still without it. */
static bool is_spent(struct watch *watch, const struct tap *tap, bool time_passed,
		     const struct id_list *online)
{
	if (tap->cpu != NO_ID)
		return !id_list_has(online, tap->cpu) ||
		       (!time_passed && watch->target->kind == TARGET_MACHINE);
	if (time_passed || !tap_has_hung_up(tap))
		return false;
	if (id_list_has(&watch->target->ids, tap->tid))
		id_list_add(&watch->hung_up, tap->tid);
	return true;
}

void watch_check(struct watch *watch, tap_loss_fn *on_loss, void *context, struct note_list *notes)
{
	AUTO_FREE struct tap_usage *usage =
		xcalloc(watch->recipe.events->events.count, sizeof(*usage));
	AUTO_VEC struct id_list online = { 0 };
	size_t kept = 0;

	note_detached(watch);
	target_list_cpus(&(struct target){ 0 }, &online);
	vec_foreach (tap, &watch->taps) {
		bool time_passed = tap_check(tap, &watch->recipe, usage, on_loss, context);

		if (is_spent(watch, tap, time_passed, &online))
			tap_close(tap);
		else
			watch->taps.items[kept++] = *tap;
	}
	watch->taps.count = kept;
	if (target_is_cpu_wide(watch->target)) {
		CLEANUP(error_free) struct error *error = cover_cpus(watch, &online, NULL);

		if (error)
			notes_add(notes, "open_failed", "%s", error->text);
	}
	notes_add_all(notes, &watch->notes);
	notes_add_all(notes, &watch->recipe.notes);
	note_usage(watch, usage, notes);
}
