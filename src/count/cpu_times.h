/* How busy each CPU is, from /proc/stat. A clock that is opened on a CPU counts idle time too. */
#pragma once

#include "base/table.h"
#include "model/frame.h"

struct cpu_times {
	struct table last; /* by CPU */
};

void cpu_times_deinit(struct cpu_times *times);
/* Sets the times of those CPU rows that the frame has, for the time since the last call. */
void cpu_times_read(struct cpu_times *times, struct frame *frame);
