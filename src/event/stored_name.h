/*
 * What an event of a file is, with no host to ask. Both functions fill in the name, role, mode and
 * unit, and the PMU if the name has one, with new references that event_info_release gives up.
 */
#pragma once

#include <linux/perf_event.h>

#include "model/events.h"

/* From a stored name, which is kept as it is: "cpu-cycles", "cpu_core/cycles:ppp/", "cs:k". */
struct event_info event_info_from_name(const char *name);
/* From an attribute and its stored name. If that is NULL, one is made: "cycles:u", "r412e". */
struct event_info event_info_from_attr(const struct perf_event_attr *attr, const char *name);
