/* The hardware, cache and software events that Linux names alike on every machine. */
#pragma once

#include <linux/perf_event.h>

#include "model/events.h"

struct generic_event {
	char name[32];
	uint32_t type;
	uint64_t config;
	enum event_role role;
	const char *description; /* marked with N_(); NULL for cache events */
};

/* By any of perf's spellings, in any case, without modifiers: "cpu-cycles", "l1d-load-misses". */
bool generic_find(const char *name, struct generic_event *out);
/* Ignores the PMU that a hybrid machine puts in the top half of config. */
bool generic_find_config(uint32_t type, uint64_t config, struct generic_event *out);
/* Each in turn, from index 0 until it returns false. */
bool generic_at(size_t index, struct generic_event *out);

/* Also knows the names that Arm gives to cycles and instructions. */
enum event_role generic_role(const char *name);
enum event_mode attr_mode(const struct perf_event_attr *attr);

/*
 * For the readers of files, which have no host. Both fill in the name, role, mode and unit, and
 * the PMU if the name has one, with new references that event_info_release gives up.
 */
/* From a stored name, which is kept as it is: "cpu-cycles", "cpu_core/cycles:ppp/", "cs:k". */
struct event_info event_info_from_name(const char *name);
/* From an attribute and its stored name. If that is NULL, one is made: "cycles:u", "r412e". */
struct event_info event_info_from_attr(const struct perf_event_attr *attr, const char *name);
void event_info_release(struct event_info *info);
