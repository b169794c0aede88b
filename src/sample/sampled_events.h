/* Keeps the sampled events open on a target while its CPUs and threads come and go. */
#pragma once

#include "event/hotplug.h"
#include "sample/record.h"
#include "sample/sample_fds.h"
#include "task/cgroup.h"
#include "task/descendants.h"
#include "task/target.h"

struct sampled_events {
	struct host *host;
	const struct target *target;
	struct rings *rings;
	struct sample_attrs attrs;
	VEC(struct sample_fds) open;
	struct table known; /* the threads that have the events, inherited them or were refused */
	uint64_t scans;
	uint64_t began_ns;	   /* when the first event was open, which can take a while */
	struct descendants tree;   /* zeroed unless the target has them */
	struct thread_list listed; /* by the last scan */
	struct id_list hung_up;	   /* named threads whose events the last check closed */
	struct id_list adopted;	   /* processes that got events; for the caller to read and empty */
	struct id_list incomplete; /* events that lacked a counter or a CPU for a while; likewise */
	struct id_list silent;	   /* events whose count is a doubtful 0; likewise */
	struct id_list counting;   /* events whose count has left 0 */
	struct hotplug cpus;
	struct note_list notes;
	struct cgroup_watch cgroup; /* zeroed unless events are opened on a cgroup */
};

/* Settles the attributes with the kernel. All but the events' text must outlast the result. */
struct error *sampled_events_create(struct host *host, const struct target *target,
				    const char *events, const struct sampling_options *options,
				    struct rings *rings, struct sampled_events **out);
/* Opens the events on the target. */
struct error *sampled_events_start(struct sampled_events *sampled);
/* Closes them. They may be started again. */
void sampled_events_stop(struct sampled_events *sampled);
void sampled_events_destroy(struct sampled_events *sampled);
DEFINE_CLEANUP(struct sampled_events *, sampled_events_destroy)

/*
 * A thread that inherited its events must not get its own too, or it would count twice. So first
 * scan, then pass on every FORK record up to that moment, and only then adopt the rest.
 */
void sampled_events_scan(struct sampled_events *sampled);
void sampled_events_saw_fork(struct sampled_events *sampled, const struct record *fork);
void sampled_events_adopt(struct sampled_events *sampled, bool records_were_lost);

/*
 * Call once an interval. Reports losses, follows hotplug, closes what has ended, and adds notes.
 * True if it picked up a CPU or a cgroup, whose execs and mappings until now went unseen.
 */
bool sampled_events_check(struct sampled_events *sampled, lost_fn *on_loss, void *context,
			  struct note_list *notes);
