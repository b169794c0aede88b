/* One thread's waits and switches from /proc, each in the interval in which it happened. */
#pragma once

#include "count/stats/growth.h"
#include "task/proc.h"

/* A zeroed one stands for a thread's start. */
struct thread_reading {
	uint64_t at_ns;
	struct task_schedstat sched;
	struct task_status status;
	uint64_t block_io_ns;
};

struct thread_waits {
	struct thread_reading last;
	/* What was reported of waits that the kernel accounts only when they end. */
	uint64_t advanced_wait_ns, advanced_disk_ns;
};

struct wait_rules {
	uint64_t interval_ns;
	uint64_t runtime_age_ns; /* see task_runtime_age_ns */
	bool has_delay_accounting;
};

static inline bool state_is_waiting(char state)
{
	return state == 'R' || state == 'D';
}

/* Returns 0 or a negative errno. For a thread that slept throughout, it reads only one file. */
int thread_waits_read(const struct thread_waits *waits, const struct wait_rules *rules, pid_t pid,
		      pid_t tid, struct thread_reading *out);
/* Moves on to the reading. Sets the waits and switches since the last one among the figures. */
void thread_waits_advance(struct thread_waits *waits, const struct wait_rules *rules,
			  const struct thread_reading *now, struct quantity *figures);
