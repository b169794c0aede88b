#include "task/descendants.h"

#include "sys/attribute.h"
#include "task/proc.h"

#define TIMES_PASSES_MAX 4

struct link {
	pid_t pid, ppid;
};

static long read_newest_pid(void)
{
	AUTO_FREE char *load = sys_read_string("/proc/loadavg");
	const char *last = load ? strrchr(load, ' ') : NULL;

	return last ? strtol(last, NULL, 10) : 0;
}

void descendants_init(struct descendants *tree, const struct id_list *roots, bool are_new)
{
	*tree = (struct descendants){ 0 };
	vec_foreach (pid, roots)
		id_list_add(&tree->pids, *pid);
	if (are_new)
		task_list_processes(&tree->seen);
	else
		descendants_update(tree);
}

void descendants_deinit(struct descendants *tree)
{
	vec_free(&tree->pids);
	vec_free(&tree->seen);
}

bool descendants_update(struct descendants *tree)
{
	long newest_pid = read_newest_pid();
	bool is_same = newest_pid && newest_pid == tree->newest_pid;

	/* A pid is given out a moment before /proc lists it. */
	if (is_same && tree->is_settled)
		return false;
	tree->is_settled = is_same;
	tree->newest_pid = newest_pid;

	struct id_list listed = { 0 };
	AUTO_VEC VEC(struct link) links = { 0 };
	size_t known = tree->pids.count;
	struct task_stat stat;

	task_list_processes(&listed);
	vec_foreach (pid, &listed)
		if (!id_list_has(&tree->seen, *pid) && !task_read_stat(*pid, NO_ID, &stat))
			vec_push(&links, (struct link){ *pid, stat.ppid });
	/* Once pids have wrapped around, a child can come before its parent. */
	for (size_t before = 0; before != tree->pids.count;) {
		before = tree->pids.count;
		vec_foreach (link, &links)
			if (id_list_has(&tree->pids, link->ppid))
				id_list_add(&tree->pids, link->pid);
	}

	bool has_grown = tree->pids.count > known;

	for (size_t i = tree->pids.count; i-- > 0;)
		if (!id_list_has(&listed, tree->pids.items[i]))
			vec_remove(&tree->pids, i);
	vec_free(&tree->seen);
	tree->seen = listed;
	return has_grown;
}

/* Returns how many are still there. */
static size_t sum_times(const struct id_list *pids, struct tree_times *out)
{
	struct task_stat stat;
	size_t count = 0;

	*out = (struct tree_times){ 0 };
	vec_foreach (pid, pids) {
		if (task_read_stat(*pid, NO_ID, &stat))
			continue;
		out->cpu_ns += stat.user_ns + stat.sys_ns + stat.reaped_ns;
		out->sys_ns += stat.sys_ns + stat.reaped_sys_ns;
		count++;
	}
	return count;
}

/* A child that is reaped after its parent was read is in neither's figures. */
struct tree_times descendants_read_times(const struct descendants *tree)
{
	size_t expected = tree->pids.count;
	struct tree_times sum;

	for (int pass = 1;; pass++) {
		size_t found = sum_times(&tree->pids, &sum);

		if (found == expected || pass == TIMES_PASSES_MAX)
			return sum;
		expected = found;
	}
}
