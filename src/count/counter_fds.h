/* The descriptors of all groups at one attach point, and what they counted since the last read. */
#pragma once

#include "count/event_groups.h"

struct counter_fds;

struct counter_times {
	uint64_t enabled_ns; /* for a task or a cgroup, its time on a CPU */
	bool broken;	     /* a group could not be read */
	bool fell_behind;    /* the counters were enabled for less than the time that passed */
};

/*
 * Opens all or nothing: the groups of a package's PMU, or if that is NULL, all others. On failure
 * the refusal points into the groups.
 */
int counter_fds_open(struct event_groups *groups, const struct attach_point *at,
		     const struct pmu *package, struct counter_fds **out, struct refusal *refusal);
void counter_fds_close(struct counter_fds *counters);

/* Adds to values, which has one for each event. */
struct counter_times counter_fds_read(struct counter_fds *counters, struct value *values);
/* Frees the core PMU's counters, or takes them again. Counts are scaled up for the pause. */
void counter_fds_pause(struct counter_fds *counters, bool paused);
/* Gives the descriptor of each event that tasks can be charged with, and leaves the others. */
void counter_fds_descriptors(const struct counter_fds *counters, int *fds);
/* How many descriptors a task takes. */
size_t counter_fds_task_cost(const struct event_groups *groups);
