/* Busy and kernel time from /proc/stat, as a clock on a CPU counts idle time too. */
#pragma once

#include "model/frame.h"

struct cpu_times {
	bool is_renumbered; /* /proc/stat is a container's */
	struct table ticks; /* of each CPU, at the last read */
};

/* Gives the frame's CPU rows their times since the last call, and "all" its thread counts. */
void cpu_times_read(struct cpu_times *times, quantity_set wanted, struct frame *frame);
void cpu_times_deinit(struct cpu_times *times);
