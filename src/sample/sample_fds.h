/* The descriptors of the sampled events on one CPU, or on one thread and those that it starts. */
#pragma once

#include "event/diagnose.h"
#include "sample/rings.h"
#include "sample/sample_attrs.h"

struct sample_fd {
	int fd;
	int cpu;
	size_t attr;
	bool leads;
	uint64_t id;
	uint64_t enabled_ns, running_ns, lost; /* at the last read */
};

struct sample_fds {
	VEC_FIELDS(struct sample_fd);
	pid_t tid; /* both as in its attach point */
	int cpu;
	uint64_t read_at_ns;
	bool fell_behind; /* at that read, by hotplug_froze */
};

/* An event's times since the last read, on the CPUs where it is open. */
struct event_times {
	uint64_t enabled_ns, running_ns;
	bool has_counted; /* since it was opened */
};

/* Adds the new ids to the decoder. On failure says why, and leaves nothing open. */
bool sample_fds_open(struct sample_fds *fds, const struct attach_point *at,
		     struct sample_attrs *attrs, const struct rings *rings,
		     struct refusal *refusal);
/* Also reaches the events that were inherited, which a change of period does not. */
void sample_fds_enable_lossy(const struct sample_fds *fds, const struct sample_attrs *attrs,
			     bool enabled);
/* Closes its events on one CPU, or with NO_ID on all. */
void sample_fds_close(struct sample_fds *fds, int cpu);
/* Whether an event that now belongs on the CPU is not open there. */
bool sample_fds_lacks_event(const struct sample_fds *fds, int cpu,
			    const struct sample_attrs *attrs);

typedef void lost_fn(void *context, uint64_t id, uint64_t lost);
/*
 * Adds to usage, which has an item for each event, and reports what full rings dropped. False if
 * no time passed for any event: the thread slept, or the CPU was offline.
 */
bool sample_fds_check(struct sample_fds *fds, const struct sample_attrs *attrs,
		      struct event_times *usage, lost_fn *on_loss, void *context);
/* Whether the thread and all that inherited from it have gone, or the kernel has detached them. */
bool sample_fds_has_hung_up(const struct sample_fds *fds);
