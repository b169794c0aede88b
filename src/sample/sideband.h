/* Follows tasks and their maps through the records that come beside samples. */
#pragma once

#include "sample/record.h"
#include "symbol/symbolizer.h"
#include "task/task_table.h"

struct sideband {
	struct symbolizer *symbolizer;
	struct task_table *tasks;
	struct task_table own_tasks; /* a recording's */
	size_t exits;		     /* since that was swept */
	unsigned int details;	     /* what /proc is to add about a live task; may be none */
};

/* Both must outlast it. live_tasks is NULL for a recording. */
void sideband_init(struct sideband *sideband, struct symbolizer *symbolizer,
		   struct task_table *live_tasks);
void sideband_deinit(struct sideband *sideband);

/* Takes any record, and ignores the types that it has no use for. */
void sideband_feed(struct sideband *sideband, const struct record *record);
struct task *sideband_thread(struct sideband *sideband, pid_t pid, pid_t tid);
/* Forgets the tasks that have gone. */
void sideband_tidy(struct sideband *sideband);
