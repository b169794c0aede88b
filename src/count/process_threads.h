/* Counters on the threads of one process, checked against the scheduler's CPU times. */
#pragma once

#include "base/table.h"
#include "count/attribution.h"
#include "count/counter_fds.h"
#include "model/source.h"

struct counted_thread {
	struct counted_process *process;
	pid_t tid;
	uint64_t serial;     /* the round in which it was found */
	uint64_t runtime_ns; /* the scheduler's figure when last read */
	uint64_t counted_ns; /* what its counters have reported since */
	int64_t ahead_ns;    /* its reports since it was attached, less the scheduler's growth */
	uint64_t baseline_error_ns; /* how much of that growth may yet be from before */
	uint64_t ran_ns;	    /* in the last round that it was read */
	uint64_t found_at_ns, ran_at_ns, ran_in_round, listed_in_round;
	struct counter_fds *counters; /* NULL unless it is attached, as are its values */
	struct value *values;	      /* read, and not yet reported */
	uint64_t values_ns;
};

struct counted_process {
	pid_t pid;
	uint64_t birth, found_at_ns;
	uint64_t cpu_ns;
	int64_t unexplained_ns; /* its CPU time, less what its threads have reported */
	unsigned int thread_count;
	uint64_t listed_in_round;
	struct table threads; /* empty until it first runs */
	size_t attached;
	struct task_credentials credentials; /* when it was attached */
	bool is_new; /* it started after counting did, so its threads' times count from 0 */
	bool is_denied;
	bool was_detached;
};

/* What all processes share. A round is one read of them all. */
struct thread_round {
	struct event_groups *groups;
	const struct target *target;
	bool is_named; /* the user chose the tasks, so even sleepers are attached */
	uint64_t round, now_ns;
	uint64_t runtime_age_ns;
	struct usage_sink *sink; /* NULL between rounds */
	struct value *values;
	VEC(struct counted_thread *) waiting; /* to be attached at the end of the round */
};

/* Returns 0, or a negative errno and the refusal. */
int thread_attach(const struct thread_round *shared, struct counted_thread *thread,
		  struct refusal *refusal);
void thread_detach(struct counted_thread *thread);
void thread_read(struct counted_thread *thread);

/* Reports the round's usage, given how far the process's clock has moved. */
void process_follow(struct thread_round *shared, struct counted_process *process, uint64_t ran_ns);
/* Reports its threads' last counts, and forgets them. */
void process_finish(struct thread_round *shared, struct counted_process *process);
