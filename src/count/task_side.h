/* The tasks' part of an interval: the breakdown's rows, and what /proc adds to them. */
#pragma once

#include "count/stats/tasks.h"
#include "count/strategy.h"

struct task_side {
	uint64_t named_at_ns, began_ns; /* as in struct task_rows_request */
	struct task_stats stats;
	bool stats_had_bpf;
	uint64_t read_at_ns;
	struct frame *polled; /* the sum of the polls since the interval began, or NULL */
};

/* Adds task rows to the frame, which ends at now_ns, and all that the tasks did to sum. */
struct error *task_side_read(struct task_side *side, struct counting *counting, uint64_t now_ns,
			     struct frame *frame, struct row *sum);
/* Call when the polling timer may be readable. */
void task_side_poll(struct task_side *side, struct counting *counting);
/* Forgets all baselines. */
void task_side_reset(struct task_side *side);
