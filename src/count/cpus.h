/* Counters on whole CPUs and packages, kept open while CPUs come and go. */
#pragma once

#include "count/attribution.h"
#include "count/scheme.h"
#include "model/source.h"

enum cpus_mode {
	CPUS_TIMES_ONLY, /* nothing is opened */
	CPUS_EVERYTHING,
	CPUS_CGROUP, /* only while the target's cgroup runs */
};

struct cpus;

/* A CPU that refuses its counters gets a note in each frame. The target must outlast them. */
struct cpus *cpus_open(struct scheme *scheme, const struct target *target, enum cpus_mode mode);
void cpus_close(struct cpus *cpus);
/* Whether any CPU has its counters. */
bool cpus_are_counting(const struct cpus *cpus);

/* Before a read: learns which CPUs have left or come. */
void cpus_look_for_hotplug(struct cpus *cpus);
/* Adds the CPU rows, with their counts. */
void cpus_read(struct cpus *cpus, struct frame *frame);
/* The slow part of a read: gives those rows their times, and sums them in the "all" row. */
void cpus_sum(struct cpus *cpus, struct frame *frame);
/* After a read: closes the counters of CPUs that left, and opens those of CPUs that came. */
struct error *cpus_follow_hotplug(struct cpus *cpus);
/* Keeps a mechanism, or none, told of the descriptors. */
struct error *cpus_lend(struct cpus *cpus, struct attribution *borrower);
void cpus_pause(struct cpus *cpus, bool paused);
