/* From the id by which BPF knows a cgroup, which is its directory's inode, to its path. */
#pragma once

#include <sys/types.h>

#include "base/table.h"

struct cgroup_ids {
	char *mount; /* NULL unless perf events use the unified hierarchy, which has the ids */
	bool has_v1;
	struct table known;
	uint64_t interval;
	bool walked; /* in this interval */
};

void cgroup_ids_init(struct cgroup_ids *ids);
void cgroup_ids_deinit(struct cgroup_ids *ids);

/*
 * The thread is one that ran there, and is asked first. NULL if the cgroup was removed before it
 * was first seen. The path lasts until the interval ends.
 */
const char *cgroup_ids_path(struct cgroup_ids *ids, uint64_t id, pid_t pid, pid_t tid);
void cgroup_ids_end_interval(struct cgroup_ids *ids);
