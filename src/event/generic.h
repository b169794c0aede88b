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
