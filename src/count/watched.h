/* A process that the watcher follows, and the counters on its threads. */
#pragma once

#include "base/table.h"
#include "count/attribution.h"
#include "count/tally.h"
#include "model/source.h"

struct watched_thread {
	struct watched_process *process;
	pid_t tid;
	uint64_t birth;	     /* the round in which it was found */
	uint64_t runtime_ns; /* the scheduler's figure when last read */
	uint64_t counted_ns; /* what its counters have reported since */
	uint64_t ran_ns;     /* in the last round that it was read */
	uint64_t ran_at_ns, ran_in_round, listed_in_round;
	struct tally *tally; /* NULL unless it is attached */
};

struct watched_process {
	pid_t pid;
	uint64_t birth;
	uint64_t cpu_ns;
	int64_t unexplained_ns; /* its CPU time, less what its threads have reported */
	unsigned int thread_count;
	uint64_t listed_in_round;
	struct table threads; /* empty until it first runs */
	size_t attached;
	bool is_new; /* it started after watching did, so its threads' times count from 0 */
	bool is_denied;
	bool was_cut_off;
};

/* What all watched processes share. A round is one collection. */
struct watch {
	struct scheme *scheme;
	const struct target *target;
	bool is_named; /* the user chose the tasks, so even sleepers are attached */
	uint64_t round, now_ns;
	struct usage_sink *sink; /* NULL between rounds */
	struct value *values;
	VEC(struct watched_thread *) waiting; /* to be attached at the end of the round */
};

/* Returns 0, or a negative errno and the refusal. */
int watched_attach(const struct watch *watch, struct watched_thread *thread,
		   struct refusal *refusal);
void watched_detach(struct watched_thread *thread);

/* Reports the round's usage, given how far the process's clock has moved. */
void watched_follow(struct watch *watch, struct watched_process *process, uint64_t ran_ns);
/* Reports its threads' last counts, and forgets them. */
void watched_finish(struct watch *watch, struct watched_process *process);
