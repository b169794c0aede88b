#include "count/bpf/cgroup_ids.h"

#include "sys/fs.h"
#include "task/cgroup.h"
#include "task/proc.h"

/* A path is forgotten when nothing has run there for this many intervals, or up to twice that. */
#define KEPT_INTERVALS 256

struct known_cgroup {
	name_t path; /* NULL if it could not be found */
	uint64_t used_in;
};

void cgroup_ids_init(struct cgroup_ids *ids)
{
	AUTO_FREE char *mount = cgroup_mount();
	struct stat status;

	*ids = (struct cgroup_ids){ .has_v1 = cgroup_has_v1() };
	if (mount && !sys_stat(&status, "%s/cgroup.controllers", mount))
		ids->mount = steal(mount);
}

static void known_free(struct known_cgroup *known)
{
	name_unref(known->path);
	free(known);
}

void cgroup_ids_deinit(struct cgroup_ids *ids)
{
	table_foreach (struct known_cgroup *, known, &ids->known)
		known_free(known);
	table_deinit(&ids->known);
	free(ids->mount);
}

static struct known_cgroup *entry_for(struct cgroup_ids *ids, uint64_t id)
{
	struct known_cgroup *known = table_get(&ids->known, id);

	if (!known) {
		known = xcalloc(1, sizeof(*known));
		table_add(&ids->known, id, known);
	}
	known->used_in = ids->interval;
	return known;
}

/* Returns whether the path is a cgroup with others below it. */
static bool learn(struct cgroup_ids *ids, const char *path)
{
	struct stat status;

	if (sys_stat(&status, "%s%s", ids->mount, path) || !S_ISDIR(status.st_mode))
		return false;

	struct known_cgroup *known = entry_for(ids, status.st_ino);

	if (!known->path)
		known->path = name_new(path);
	return status.st_nlink > 2;
}

static void walk(struct cgroup_ids *ids, const char *path)
{
	AUTO_STRING_LIST struct string_list names = { 0 };

	if (!learn(ids, *path ? path : "/"))
		return;
	sys_list_names(&names, "%s%s", ids->mount, path);
	vec_foreach (name, &names) {
		AUTO_FREE char *child = xasprintf("%s/%s", path, *name);

		walk(ids, child);
	}
}

const char *cgroup_ids_path(struct cgroup_ids *ids, uint64_t id, pid_t pid, pid_t tid)
{
	if (!ids->mount)
		return NULL;

	bool is_new = !table_get(&ids->known, id);
	const struct known_cgroup *known = entry_for(ids, id);

	if (!is_new)
		return known->path;

	CLEANUP(name_unref) name_t current = task_read_cgroup(pid, tid);

	if (current && cgroup_contains("/", current))
		learn(ids, current);
	if (!known->path && !ids->walked) {
		ids->walked = true;
		walk(ids, "");
	}
	return known->path;
}

static bool forget_if_unused(void *item, void *context)
{
	const struct cgroup_ids *ids = context;
	struct known_cgroup *known = item;

	if (known->used_in + KEPT_INTERVALS > ids->interval)
		return false;
	known_free(known);
	return true;
}

void cgroup_ids_end_interval(struct cgroup_ids *ids)
{
	ids->walked = false;
	if (++ids->interval % KEPT_INTERVALS == 0)
		table_sweep(&ids->known, forget_if_unused, ids);
}
