/* Counters on whole CPUs and packages, kept open while CPUs come and go. */
#pragma once

#include "count/attribution.h"
#include "count/event_groups.h"
#include "model/source.h"

enum cpus_mode {
	CPUS_TIMES_ONLY, /* nothing is opened */
	CPUS_EVERYTHING,
	CPUS_CGROUP, /* only while the target's cgroup runs */
};

struct cpu_counters;

/* A CPU that refuses its counters gets a note in each frame. The target must outlast them. */
struct cpu_counters *cpu_counters_open(struct event_groups *groups, const struct target *target,
				       enum cpus_mode mode);
void cpu_counters_close(struct cpu_counters *cpus);
/* Whether any CPU has its counters. */
bool cpu_counters_are_counting(const struct cpu_counters *cpus);

/* Before a read: learns which CPUs have left or come. */
void cpu_counters_look_for_hotplug(struct cpu_counters *cpus);
/* Adds the CPU rows, with their counts. */
void cpu_counters_read(struct cpu_counters *cpus, struct frame *frame);
/* The slow part of a read: gives those rows their times, and sums them in the "all" row. */
void cpu_counters_sum(struct cpu_counters *cpus, quantity_set wanted, struct frame *frame);
/* After a read: follows CPUs that left or came, and a cgroup that was made anew. */
void cpu_counters_follow_hotplug(struct cpu_counters *cpus);
/* Tells an attribution, or NULL for none, of each CPU's descriptors from now on. */
void cpu_counters_set_reader(struct cpu_counters *cpus, struct attribution *reader);
void cpu_counters_pause(struct cpu_counters *cpus, bool paused);
