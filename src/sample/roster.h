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
struct roster {
	struct table tasks; /* by tid */
	uint64_t births;
	bool live; /* /proc may be asked */
	bool cmdlines;
};

void roster_deinit(struct roster *roster);
/* Follows FORK, COMM and EXIT. */
void roster_apply(struct roster *roster, const struct record *record);
/* Finds the thread or adds it. It is borrowed until the roster's next change. */
struct sampled_task *roster_get(struct roster *roster, pid_t pid, pid_t tid);
void roster_want_cmdlines(struct roster *roster, bool wanted);
/* Call once an interval, to forget the tasks that have gone. */
void roster_sweep(struct roster *roster);
