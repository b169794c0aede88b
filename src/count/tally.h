/* All of a scheme's groups that apply at one place, and what they have counted since last time. */
#pragma once

#include "count/group.h"

struct tally;

struct tally_times {
	uint64_t enabled_ns; /* for a task or a cgroup, its time on a CPU */
	bool broken;	     /* a group could not be read */
	bool fell_behind;    /* the counters were enabled for less than the time that passed */
};

/* Opens all or nothing. On failure the refusal points into the scheme. */
int tally_open(struct scheme *scheme, const struct place *place, struct tally **out,
	       struct refusal *refusal);
void tally_close(struct tally *tally);

/* Adds to values, which has one for each event. */
struct tally_times tally_read(struct tally *tally, struct value *values);
/* Frees the core PMU's counters, or takes them again. Counts are scaled up for the pause. */
void tally_pause(struct tally *tally, bool paused);
/* Gives the descriptor of each event that tasks can be charged with, or -1. */
void tally_descriptors(const struct tally *tally, int *fds);
/* How many descriptors a task takes. */
size_t tally_task_cost(const struct scheme *scheme);
