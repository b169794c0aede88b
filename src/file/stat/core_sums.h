/* perf stat counts an event once for each core type of a hybrid machine. These are their sums. */
#pragma once

#include "file/stat/line.h"
#include "model/frame.h"

#define CORE_TYPES_MAX 8

struct core_sum {
	size_t parts[CORE_TYPES_MAX]; /* indexes of stored events */
	size_t count;
};

/* The nth sum is a frame's nth event, and the stored events follow the last. */
struct core_sums {
	VEC_FIELDS(struct core_sum);
};

/* Finds the sums, and makes the finished list for frames, in which they have the roles. */
struct event_list *core_sums_list(struct core_sums *sums, const struct event_list *stored);

struct printed_counts {
	enum stat_target target;
	bool has_run_times;  /* if not, a value's times are shares of the elapsed time */
	bool may_lack_parts; /* -G gives each part a cgroup of its own */
};

/* Fills in a row's sums from scaled counts. False if that needs a target that cannot be told. */
bool core_sums_fill_printed(const struct core_sums *sums, const struct frame *frame,
			    struct row *row, struct printed_counts printed);
/* The same from the kernel's own counts and times. It also scales a task's parts. */
void core_sums_fill_counted(const struct core_sums *sums, struct row *row, enum stat_target target);
