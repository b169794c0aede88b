/* Turns what an attribution reports into a frame's process, thread, name and cgroup rows. */
#pragma once

#include "count/attribution.h"
#include "count/event_groups.h"

/* What outlasts an interval. */
struct task_rows {
	struct task_table *tasks;
	VEC(struct task *) reported; /* in the last interval, with a reference each */
	scope_set scopes;	     /* that it had */
	struct table accounted;	     /* the tids that had waits reported in it */
	bool had_others;	     /* some tasks ran that could not be told apart */
};

/* Also for when another attribution takes over. */
void task_rows_reset(struct task_rows *rows);

struct task_rows_request {
	const struct event_groups *groups;
	const struct target *target; /* its cgroup resolved */
	const struct demand *demand;
	scope_set scopes;
	const struct id_list *tree; /* the processes of a target that has descendants; else NULL */
	uint64_t named_at_ns; /* a task that began later only has the id of one that was named */
	uint64_t began_ns;    /* when counting did, which is when a command starts */
	bool is_exhaustive;   /* all that ran is reported, so there is no remainder */
	bool on_some_cpus;    /* so /proc's times, which are for all CPUs, do not apply */
};

/* Also adds all that the target's tasks did to total, whatever the focus. */
struct error *task_rows_collect(struct task_rows *rows, const struct task_rows_request *request,
				struct attribution *attribution, struct frame *frame,
				struct row *total);
/* Appends the processes of the last interval. False if others may have run too. */
bool task_rows_list_processes(const struct task_rows *rows, struct id_list *out);
/* Whether a task is the target's. The thread may be NULL. */
bool task_rows_admit(const struct task_rows_request *request, const struct task_table *tasks,
		     const struct task *process, const struct task *thread);
bool task_rows_need_threads(const struct task_rows_request *request);
/* Of enum task_detail. */
unsigned int task_rows_details(const struct task_rows_request *request);
