/* Who the tasks in a stream of records are. */
#pragma once

#include "base/table.h"
#include "model/row.h"
#include "sample/record.h"

struct sampled_task {
	unsigned int references;
	struct identity id; /* of the thread */
	struct sampled_task
		*leader; /* the main thread, which stands for the process; may be itself */
	unsigned int live_threads; /* of a leader's process, as far as they are known */
	unsigned int quiet_rounds; /* since it was last asked for */
	bool described;		   /* /proc has been asked since its last exec */
};

void sampled_task_ref(struct sampled_task *task);
void sampled_task_unref(struct sampled_task *task);
/* As a row of a task scope other than SCOPE_COMM. The names are borrowed. */
struct identity sampled_task_identity(const struct sampled_task *task, enum scope scope);

/* A zeroed one is empty, and serves a recording. */
struct registry {
	struct table tasks; /* by tid */
	uint64_t births;
	bool live;    /* /proc may be asked */
	bool details; /* and is, as someone wants to know who the tasks are */
	bool cmdlines;
};

void registry_deinit(struct registry *registry);
/* Follows FORK, COMM and EXIT. */
void registry_apply(struct registry *registry, const struct record *record);
/* Finds the thread or adds it. It is borrowed until the registry's next change. */
struct sampled_task *registry_get(struct registry *registry, pid_t pid, pid_t tid);
void registry_want_cmdlines(struct registry *registry, bool wanted);
/* Call once an interval, to forget the tasks that have gone. */
void registry_sweep(struct registry *registry);
