/* Opening events, for counting and sampling alike, within one budget of descriptors. */
#pragma once

#include "event/evsel.h"

enum inheritance { INHERIT_NOTHING, INHERIT_THREADS, INHERIT_ALL };

/* A task, a CPU, a task on a CPU, or a cgroup on a CPU. */
struct attach_point {
	pid_t pid;	    /* 0 for pmtop itself; NO_ID for any task */
	int cpu;	    /* NO_ID for any CPU */
	const char *cgroup; /* its directory, or NULL */
	enum inheritance inheritance;
	bool from_exec; /* the kernel enables it at the next exec */
};

#define THIS_THREAD (&(const struct attach_point){ .pid = 0, .cpu = NO_ID })

/* A leader, for which leader_fd is -1, opens disabled. -EMFILE once the budget is spent. */
int event_open(const struct perf_event_attr *attr, const struct attach_point *at, int leader_fd);
/* Leaves -1, which it also accepts. */
void event_close(int *fd);
size_t event_descriptors_left(void);
/* Takes descriptors out of the budget for another use. False if too few are left. */
bool event_reserve_descriptors(size_t count);
void event_release_descriptors(size_t count);

/* Opens it and closes it. Returns 0 or a negative errno. The leader may be NULL. */
int event_probe(const struct perf_event_attr *attr, const struct attach_point *at,
		const struct perf_event_attr *leader);
/*
 * As event_probe, but changes the attribute until the kernel takes it: less precision, the other
 * exclude_guest and, if that is allowed, user mode alone.
 */
int event_fall_back(struct encoding *encoding, const struct attach_point *at,
		    const struct perf_event_attr *leader, bool may_exclude_kernel);

/* Such an event would open in user mode, and always read 0. */
bool happens_in_kernel(const struct perf_event_attr *attr);
/* Whether the errno says that the machine lacks the event. */
bool errno_means_unsupported(int errnum);
