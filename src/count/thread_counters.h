/* Attribution by counters on each thread: it attaches to those that run, and detaches from
 * sleepers. */
#pragma once

#include "count/attribution.h"
#include "count/event_groups.h"
#include "model/source.h"

/*
 * The target's cgroup must be resolved. If it has descendants, the tree lists its processes as they
 * change; else that is NULL. All three arguments have to outlast it.
 */
struct attribution *thread_counters_open(struct event_groups *groups, const struct target *target,
					 const struct id_list *tree);
