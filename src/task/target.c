#include "task/target.h"

#include "base/nls.h"
#include "sys/attribute.h"
#include "sys/clock.h"
#include "task/cgroup.h"
#include "task/proc.h"

static struct error *check_cpus(const struct id_list *cpus)
{
	AUTO_VEC struct id_list online = { 0 };
	AUTO_VEC struct buffer text = { 0 };

	sys_read_online_cpus(&online);
	if (!online.count)
		return error_new(ERROR_SYSTEM, _("cannot list the CPUs: is /sys mounted?"));
	id_list_format(&online, &text);
	vec_foreach (cpu, cpus)
		if (!id_list_has(&online, *cpu))
			return error_new(ERROR_USAGE, _("CPU %d is not online; these are: %s"),
					 *cpu, buffer_text(&text));
	return NULL;
}

bool target_names_tasks(const struct target *target)
{
	return target->kind == TARGET_PROCESSES || target->kind == TARGET_THREADS;
}

bool target_has_tree(const struct target *target)
{
	return target->kind == TARGET_COMMAND ||
	       (target->kind == TARGET_PROCESSES && target->descendants);
}

static bool is_alive(const struct target *target, pid_t id)
{
	pid_t tid = target->kind == TARGET_THREADS ? id : NO_ID;
	struct task_stat stat;

	return !task_read_stat(id, tid, &stat) && !task_has_ended(&stat, tid);
}

static struct error *check_task(const struct target *target, pid_t id)
{
	struct task_owner owner;

	if (!is_alive(target, id) || task_read_owner(id, &owner))
		return error_new(ERROR_USAGE,
				 target->kind == TARGET_THREADS ? _("there is no thread %d")
								: _("there is no process %d"),
				 id);
	if (target->kind == TARGET_PROCESSES && owner.pid != id)
		return error_new(ERROR_USAGE,
				 _("%d is a thread of process %d: use -t for a thread"), id,
				 owner.pid);
	return NULL;
}

struct error *target_check(const struct target *target)
{
	AUTO_FREE char *path = NULL;

	if (!task_ids_match_proc())
		return error_new(
			ERROR_SYSTEM,
			_("cannot name tasks: /proc is missing or of another PID namespace; "
			  "run pmtop under unshare --mount-proc"));
	TRY(check_cpus(&target->cpus));
	if (target->kind == TARGET_CGROUP)
		return cgroup_resolve(target->cgroup, &path);
	if (target_names_tasks(target))
		vec_foreach (id, &target->ids)
			TRY(check_task(target, *id));
	return NULL;
}

static bool is_in_cgroup(const struct target *target, pid_t pid, pid_t tid)
{
	CLEANUP(name_unref) name_t path = task_read_cgroup(pid, tid);

	return path && cgroup_contains(target->cgroup, path);
}

bool target_splits_processes(const struct target *target)
{
	return target->kind == TARGET_CGROUP && cgroup_places_threads(target->cgroup);
}

bool target_admits(const struct target *target, pid_t pid, bool by_thread)
{
	AUTO_VEC struct id_list tids = { 0 };
	struct task_owner owner;

	if (target->kind == TARGET_USER)
		return !task_read_owner(pid, &owner) && owner.uid == target->uid;
	if (target->kind != TARGET_CGROUP || is_in_cgroup(target, pid, NO_ID))
		return true;
	if (by_thread)
		task_list_threads(pid, &tids);
	vec_foreach (tid, &tids)
		if (*tid != pid && is_in_cgroup(target, pid, *tid))
			return true;
	return false;
}

void target_list_processes(const struct target *target, struct id_list *out)
{
	AUTO_VEC struct id_list all = { 0 };
	AUTO_FREE char *cgroup = NULL;
	struct target resolved = *target;
	struct task_owner owner;

	out->count = 0;
	if (target_names_tasks(target) || target->kind == TARGET_COMMAND) {
		vec_foreach (id, &target->ids)
			if (!task_read_owner(*id, &owner))
				id_list_add(out, owner.pid);
		return;
	}
	if (target->kind == TARGET_CGROUP) {
		CLEANUP(error_free) struct error *removed = cgroup_resolve(target->cgroup, &cgroup);

		if (removed)
			return;
		resolved.cgroup = cgroup;
	}

	bool by_thread = target_splits_processes(&resolved);

	task_list_processes(&all);
	vec_foreach (pid, &all)
		if (target_admits(&resolved, *pid, by_thread))
			vec_push(out, *pid);
}

void target_list_threads(const struct target *target, struct thread_list *out)
{
	AUTO_VEC struct id_list pids = { 0 };
	AUTO_VEC struct id_list tids = { 0 };

	out->count = 0;
	target_list_processes(target, &pids);
	vec_foreach (pid, &pids) {
		task_list_threads(*pid, &tids);
		vec_foreach (tid, &tids)
			if (target->kind != TARGET_THREADS || id_list_has(&target->ids, *tid))
				vec_push(out, (struct thread_id){ *pid, *tid });
	}
}

bool target_has_ended(const struct target *target)
{
	if (!target_names_tasks(target))
		return false;
	vec_foreach (id, &target->ids)
		if (is_alive(target, *id))
			return false;
	return true;
}

static int await_task(const struct target *target, pid_t id)
{
	int fd = sys_pidfd_open(id, target->kind == TARGET_THREADS);
	struct task_owner owner;

	/* An older kernel tells only of the whole process's exit. */
	if (fd < 0 && target->kind == TARGET_THREADS && !task_read_owner(id, &owner))
		fd = sys_pidfd_open(owner.pid, false);
	return fd;
}

int target_await_exit(const struct target *target, size_t *next)
{
	while (target_names_tasks(target) && *next < target->ids.count) {
		pid_t id = target->ids.items[(*next)++];
		int fd = is_alive(target, id) ? await_task(target, id) : -1;

		if (fd >= 0)
			return fd;
	}
	return -1;
}
