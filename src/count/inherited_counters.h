/* Inherited counters: on processes with all their threads, or a command with its descendants. */
#pragma once

#include "count/event_groups.h"
#include "task/descendants.h"
#include "task/task_table.h"

struct inherited_counters;

/*
 * Returns a negative errno, and the refusal, unless every process that lives is covered. The tree
 * is for processes with their descendants; the caller updates it before each read.
 */
int inherited_open(struct event_groups *groups, struct task_table *tasks,
		   const struct source_config *config, struct descendants *tree,
		   struct inherited_counters **out, struct refusal *refusal);
void inherited_close(struct inherited_counters *inherited);
/* Fills the "all" row. Processes get a row each on request, unless descendants are counted. */
void inherited_read(struct inherited_counters *inherited, const struct demand *demand,
		    struct frame *frame);

/* Says that a process runs, but the kernel has taken its counters away. */
void note_counting_ended(struct note_list *notes, pid_t pid);
