/* What a cgroup's own files say: throttling, pressure, memory and storage I/O. */
#pragma once

#include "model/source.h"

/* A zeroed one is ready. */
struct cgroup_stats {
	uint64_t round;
	char *unified, *v1_cpu; /* where they are mounted, or NULL */
	struct table groups;	/* by path */
};

/*
 * Fills the rows of cgroups, and the target's if it is one. Tasks' rows, whose waits must be known
 * by now, get their part of the throttling. The target's cgroup must be resolved.
 */
void cgroup_stats_read(struct cgroup_stats *stats, const struct target *target,
		       const struct demand *demand, quantity_set wanted, struct frame *frame);
void cgroup_stats_deinit(struct cgroup_stats *stats);
