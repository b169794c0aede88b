/* Attribution by counters on each thread: it attaches to those that run, and lets sleepers go. */
#pragma once

#include "count/attribution.h"
#include "count/scheme.h"
#include "model/source.h"

/* The scheme and the target, whose cgroup must be resolved, have to outlast it. */
struct attribution *watcher_open(struct scheme *scheme, const struct target *target);
