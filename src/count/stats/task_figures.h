/* Puts what /proc says about living tasks into a frame's rows, after their counts. */
#pragma once

#include "count/task_rows.h"

struct figure_sink {
	struct task_table *tasks;
	const struct task_rows_request *request; /* with every scope that has rows */
	struct frame *frame;
	struct row *total;
	uint64_t began_ns; /* what was read of a task since then is not read again */
};

/*
 * Adds figures, one for each quantity, to the total and to the rows that the thread is part of;
 * with NO_ID, the process. A task that waits gets rows if it has none. The start is as /proc has
 * it.
 */
void task_figures_add(const struct figure_sink *sink, pid_t pid, uint64_t start_tick, pid_t tid,
		      const struct quantity *figures, bool is_waiting);
/* Gives the row of a process or a thread its state and resident memory. */
void task_figures_add_levels(const struct figure_sink *sink, struct row *row);
/* As task_read_stat for a process, unless the task table has read that in this interval. */
int task_figures_stat(const struct figure_sink *sink, pid_t pid, struct task_stat *out);
