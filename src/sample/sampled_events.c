#include "sample/sampled_events.h"

#include <errno.h>

#include "base/nls.h"
#include "base/units.h"
#include "sample/sizing.h"
#include "sys/attribute.h"
#include "sys/clock.h"
#include "task/proc.h"

/* With less time than this, an event may simply not have had its turn yet. */
#define USAGE_MIN_NS (50 * NS_PER_MS)
#define FULL_USAGE_PCT 97

void sampled_events_stop(struct sampled_events *sampled)
{
	vec_foreach (fds, &sampled->open)
		sample_fds_close(fds, NO_ID);
	vec_free(&sampled->open);
	table_foreach (uint64_t *, scan, &sampled->known)
		free(scan);
	table_deinit(&sampled->known);
	cgroup_watch_deinit(&sampled->cgroup);
	vec_free(&sampled->cpus);
}

void sampled_events_destroy(struct sampled_events *sampled)
{
	if (!sampled)
		return;
	sampled_events_stop(sampled);
	descendants_deinit(&sampled->tree);
	vec_free(&sampled->listed);
	vec_free(&sampled->hung_up);
	vec_free(&sampled->adopted);
	vec_free(&sampled->incomplete);
	vec_free(&sampled->silent);
	vec_free(&sampled->counting);
	notes_deinit(&sampled->notes);
	sample_attrs_deinit(&sampled->attrs);
	free(sampled);
}

/* The first refusal that matters goes to *failure, if that is not NULL. */
static bool open_on(struct sampled_events *sampled, pid_t tid, int cpu, struct error **failure)
{
	const struct target *target = sampled->target;
	struct attach_point at = { tid, cpu, sampled->cgroup.directory,
				   .from_exec =
					   target->kind == TARGET_COMMAND && !sampled->began_ns };
	struct refusal refusal;
	struct sample_fds fds;

	if (sample_fds_open(&fds, &at, &sampled->attrs, sampled->rings, &refusal)) {
		vec_push(&sampled->open, fds);
		if (!sampled->began_ns)
			sampled->began_ns = sys_now_ns();
		return true;
	}
	if (refusal.errnum == -ESRCH || refusal.errnum == -ENODEV)
		return false;
	if (refusal.errnum == -ENOENT && at.cgroup && failure && !*failure)
		*failure = error_new(
			ERROR_UNSUPPORTED,
			_("this kernel cannot sample the cgroup %s alone; use -a with --per-cgroup"),
			target->cgroup);
	diagnose_note(sampled->host, &refusal, &sampled->notes);
	if (failure && !*failure)
		*failure = diagnose_error(sampled->host, &refusal);
	return false;
}

/* Opens the events of the CPUs that are stale and online. True if there were any. */
static bool open_on_cpus(struct sampled_events *sampled, struct error **failure)
{
	bool any = false;

	vec_foreach (cpu, &sampled->cpus) {
		if (!cpu->stale || !cpu->online)
			continue;

		CLEANUP(error_free)
		struct error *error =
			rings_cover(sampled->rings, &(struct id_list){ &cpu->id, 1, 1 });

		if (error)
			notes_add(&sampled->notes, "open_failed", "%s", error->text);
		cpu->stale = false;
		any |= !error && open_on(sampled, NO_ID, cpu->id, failure);
	}
	return any;
}

/* Returns whether it was known before. */
static bool mark_known(struct sampled_events *sampled, pid_t tid)
{
	uint64_t *scan = table_get(&sampled->known, (uint64_t)tid);
	bool known = scan;

	if (!known) {
		scan = xcalloc(1, sizeof(*scan));
		table_add(&sampled->known, (uint64_t)tid, scan);
	}
	*scan = sampled->scans;
	return known;
}

/* A command is held until its events are open, and those of -t are not inherited. */
static bool gains_threads(const struct sampled_events *sampled)
{
	return sampled->target->kind == TARGET_PROCESSES || sampled->target->kind == TARGET_USER;
}

static void list_threads(const struct sampled_events *sampled, struct thread_list *out)
{
	struct target target = *sampled->target;

	if (target.descendants)
		target.ids = sampled->tree.pids;
	target_list_threads(&target, out);
}

static void scan_threads(struct sampled_events *sampled)
{
	if (sampled->target->descendants)
		descendants_update(&sampled->tree);
	list_threads(sampled, &sampled->listed);
}

void sampled_events_scan(struct sampled_events *sampled)
{
	if (gains_threads(sampled))
		scan_threads(sampled);
	sampled->scans++;
}

void sampled_events_saw_fork(struct sampled_events *sampled, const struct record *fork)
{
	if (gains_threads(sampled))
		mark_known(sampled, fork->tid);
}

static bool has_known_parent(const struct sampled_events *sampled, const struct thread_id *thread)
{
	struct task_stat stat;
	pid_t parent = thread->pid;

	if (thread->pid == thread->tid && !task_read_stat(thread->pid, NO_ID, &stat))
		parent = stat.ppid;
	return parent != thread->tid && table_get(&sampled->known, (uint64_t)parent);
}

static bool forget_if_gone(void *scan, void *sampled)
{
	if (*(uint64_t *)scan + 1 >= ((struct sampled_events *)sampled)->scans)
		return false;
	free(scan);
	return true;
}

static void adopt_listed(struct sampled_events *sampled, bool records_were_lost,
			 struct error **failure)
{
	vec_foreach (thread, &sampled->listed) {
		if (mark_known(sampled, thread->tid) ||
		    (records_were_lost && has_known_parent(sampled, thread)))
			continue;
		if (open_on(sampled, thread->tid, NO_ID, failure))
			id_list_add(&sampled->adopted, thread->pid);
	}
	sampled->listed.count = 0;
	table_sweep(&sampled->known, forget_if_gone, sampled);
}

void sampled_events_adopt(struct sampled_events *sampled, bool records_were_lost)
{
	adopt_listed(sampled, records_were_lost, NULL);
}

static struct error *find_cgroup(struct sampled_events *sampled)
{
	AUTO_FREE char *path = NULL;

	TRY(cgroup_resolve(sampled->target->cgroup, &path));
	if (cgroup_is_machine(path))
		return NULL;
	TRY(cgroup_check_controller(path));
	cgroup_watch_init(&sampled->cgroup, path);
	return NULL;
}

static struct error *open_on_target(struct sampled_events *sampled, struct error **failure)
{
	AUTO_VEC struct id_list cpus = { 0 };

	if (sampled->target->kind == TARGET_CGROUP)
		TRY(find_cgroup(sampled));
	sys_read_online_cpus(&cpus);
	hotplug_update(&sampled->cpus, sampled->host, &(struct id_list){ 0 });
	/* A child cannot inherit events later, so CPUs that may yet come online get theirs now. */
	if (!target_is_cpu_wide(sampled->target))
		sys_read_ids(&cpus, CPU_DIRECTORY "/present");
	TRY(rings_cover(sampled->rings, &cpus));
	sizing_fit_rate(&sampled->attrs, sampled->rings->sizes.size);
	if (target_is_cpu_wide(sampled->target)) {
		open_on_cpus(sampled, failure);
		target_list_processes(sampled->target, &sampled->adopted);
		return NULL;
	}
	vec_foreach (cpu, &sampled->cpus)
		cpu->stale = false;
	scan_threads(sampled);
	adopt_listed(sampled, false, failure);
	return NULL;
}

struct error *sampled_events_create(struct host *host, const struct target *target,
				    const char *events, const struct sampling_options *options,
				    struct rings *rings, struct sampled_events **out)
{
	CLEANUP(sampled_events_destroy)
	struct sampled_events *sampled = xcalloc(1, sizeof(*sampled));

	*sampled = (struct sampled_events){ .host = host, .target = target, .rings = rings };
	TRY(sample_attrs_init(&sampled->attrs, host, events, target, options));
	sizing_choose(&sampled->attrs, target, host->machine->cpus.count);
	if (target->descendants)
		descendants_init(&sampled->tree, &target->ids, false);
	*out = steal(sampled);
	return NULL;
}

struct error *sampled_events_start(struct sampled_events *sampled)
{
	CLEANUP(error_free) struct error *failure = NULL;

	TRY(open_on_target(sampled, &failure));
	if (!sampled->began_ns)
		sampled->began_ns = sys_now_ns();
	return sampled->open.count ? NULL : steal(failure);
}

static void note_usage(struct sampled_events *sampled, const struct event_times *usage,
		       struct note_list *notes)
{
	const struct event_list *events = sampled->attrs.events;

	for (size_t i = 0; i < events->events.count; i++) {
		if (usage[i].has_counted)
			id_list_add(&sampled->counting, (int)i);
		if (usage[i].enabled_ns < USAGE_MIN_NS)
			continue;
		if (!usage[i].running_ns) {
			diagnose_starved(events->events.items[i].name, notes);
			id_list_add(&sampled->incomplete, (int)i);
		} else if (events->events.items[i].doubtful_zero &&
			   !id_list_has(&sampled->counting, (int)i)) {
			diagnose_silent_events(sampled->host, events->events.items[i].name, notes);
			id_list_add(&sampled->silent, (int)i);
		} else if (usage[i].running_ns < usage[i].enabled_ns / 100 * FULL_USAGE_PCT) {
			notes_add(
				notes, "multiplexed",
				_("events had a counter only part of the time, so counts are too low; use fewer events, or stop other profilers"));
			id_list_add(&sampled->incomplete, (int)i);
		}
	}
}

/* Still alive an interval after its events hung up, so it did not merely exit. */
static void note_detached(struct sampled_events *sampled)
{
	struct task_stat stat;

	vec_foreach (tid, &sampled->hung_up)
		if (!task_read_stat(*tid, *tid, &stat) && !task_has_ended(&stat, *tid))
			notes_add(
				&sampled->notes, "detached",
				_("sampling of %d ended when it ran a setuid program; sample the whole machine to see it"),
				*tid);
	sampled->hung_up.count = 0;
}

/* Whether a thread's events will never count again. */
static bool has_ended(struct sampled_events *sampled, const struct sample_fds *fds,
		      bool time_passed)
{
	if (!fds->count)
		return fds->cpu != NO_ID;
	if (time_passed || !sample_fds_has_hung_up(fds))
		return false;
	if (id_list_has(&sampled->target->ids, fds->tid))
		id_list_add(&sampled->hung_up, fds->tid);
	return true;
}

/* A CPU's events stay frozen once it has been offline. A cgroup's also stand still without it. */
static bool is_stale(struct sampled_events *sampled, const struct sample_fds *fds)
{
	vec_foreach (cpu, &sampled->cpus)
		if (cpu->id == fds->cpu)
			return cpu->stale |= fds->fell_behind && !sampled->cgroup.directory;
	return false;
}

static bool descends_from(pid_t pid, const struct id_list *ancestors)
{
	struct task_stat stat;

	for (; !id_list_has(ancestors, pid); pid = stat.ppid)
		if (pid <= 1 || task_read_stat(pid, NO_ID, &stat))
			return false;
	return true;
}

/* The threads that have the events or inherited them. A command's orphans cannot be found. */
static void list_sampled_threads(const struct sampled_events *sampled, struct id_list *out)
{
	AUTO_VEC struct thread_list threads = { 0 };
	const struct target *target = sampled->target;
	bool is_command = target->kind == TARGET_COMMAND;

	if (is_command)
		target_list_threads(&(struct target){ .kind = TARGET_MACHINE }, &threads);
	else
		list_threads(sampled, &threads);
	vec_foreach (thread, &threads)
		if (is_command ? descends_from(thread->pid, &target->ids)
			       : !gains_threads(sampled) ||
					 table_get(&sampled->known, (uint64_t)thread->tid))
			id_list_add(out, thread->tid);
}

/*
 * Intel's hybrid PMUs refuse a thread's event for a CPU that is offline. A child cannot inherit it
 * late, so each thread gets its own there. False if no event was lacking.
 */
static bool cover_threads_on(struct sampled_events *sampled, int cpu)
{
	AUTO_VEC struct id_list tids = { 0 };
	bool lacking = false;

	vec_foreach (fds, &sampled->open)
		lacking |= fds->cpu == NO_ID && sample_fds_lacks_event(fds, cpu, &sampled->attrs);
	if (!lacking)
		return false;
	list_sampled_threads(sampled, &tids);
	vec_foreach (fds, &sampled->open)
		sample_fds_close(fds, cpu);
	vec_foreach (tid, &tids)
		open_on(sampled, *tid, cpu, NULL);
	return true;
}

/* True if a CPU is sampled that was not. */
static bool follow_hotplug(struct sampled_events *sampled, struct note_list *notes)
{
	const struct id_list *wanted = &sampled->target->cpus;
	bool cpu_wide = target_is_cpu_wide(sampled->target), picked_up = false;

	vec_foreach (cpu, &sampled->cpus) {
		bool has_gap = cpu->stale &&
			       (cpu_wide || (cpu->online && cover_threads_on(sampled, cpu->id)));

		if (has_gap && (!wanted->count || id_list_has(wanted, cpu->id)))
			diagnose_offline(cpu->id, notes);
		picked_up |= has_gap && !cpu_wide;
		cpu->stale &= cpu_wide && cpu->online;
	}
	return cpu_wide ? open_on_cpus(sampled, NULL) : picked_up;
}

/* Events stay with a cgroup that was removed. True if they are now open on its successor. */
static bool follow_cgroup(struct sampled_events *sampled, struct note_list *notes)
{
	if (cgroup_watch_check(&sampled->cgroup, notes) != CGROUP_REPLACED)
		return false;
	vec_foreach (fds, &sampled->open)
		sample_fds_close(fds, NO_ID);
	sampled->open.count = 0;
	vec_foreach (cpu, &sampled->cpus)
		cpu->stale = cpu->online;
	open_on_cpus(sampled, NULL);
	target_list_processes(sampled->target, &sampled->adopted);
	return true;
}

bool sampled_events_check(struct sampled_events *sampled, lost_fn *on_loss, void *context,
			  struct note_list *notes)
{
	AUTO_FREE struct event_times *usage =
		xcalloc(sampled->attrs.events->events.count, sizeof(*usage));
	size_t kept = 0;

	note_detached(sampled);
	hotplug_update(&sampled->cpus, sampled->host, &(struct id_list){ 0 });
	vec_foreach (fds, &sampled->open) {
		bool time_passed = sample_fds_check(fds, &sampled->attrs, usage, on_loss, context);

		if (fds->tid == NO_ID ? is_stale(sampled, fds)
				      : has_ended(sampled, fds, time_passed))
			sample_fds_close(fds, NO_ID);
		else
			sampled->open.items[kept++] = *fds;
	}
	sampled->open.count = kept;

	bool picked_up = follow_cgroup(sampled, notes);

	picked_up |= follow_hotplug(sampled, notes);
	for (size_t i = 0; picked_up && i < sampled->attrs.events->events.count; i++)
		id_list_add(&sampled->incomplete, (int)i);
	notes_add_all(notes, &sampled->notes);
	notes_add_all(notes, &sampled->attrs.notes);
	note_usage(sampled, usage, notes);
	return picked_up;
}
