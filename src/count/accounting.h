/* What the counters keep with each task, and from that the kernel's part of its CPU time. */
#pragma once

#include "count/attribution.h"
#include "task/task_table.h"

struct accounting {
	uint64_t proc_cpu_ns, proc_sys_ns;  /* /proc's figures when it was last there */
	uint64_t life_cpu_ns, life_sys_ns;  /* all that was reported before this interval */
	uint64_t tick_user_ns, tick_sys_ns; /* of its threads that have exited */
	bool was_passed_over; /* it has run since /proc was read, in a row that was not seen */
	/* The rest is of the interval in which it was last reported. */
	bool is_reported, is_new, is_in_proc;
	bool is_deferred;	/* /proc is read only if its row will be seen */
	bool has_unplaced_time; /* a process ran, but in which thread is not known */
	bool spans_cgroups;
	bool has_tick_times;
	bool has_other_threads;	   /* than a process's first */
	uint64_t start_ns, end_ns; /* 0 if unknown */
	uint64_t cpu_ns;
	uint64_t proc_cpu_growth_ns, proc_sys_growth_ns;
	struct row *row, *summary_row;
};

static inline struct accounting *accounting_of(const struct task *task)
{
	return task->accounting;
}

/* For a task's first report in an interval. */
void accounting_begin(struct task *task);
void accounting_add(struct accounting *own, const struct task_usage *usage);
/* As task_refresh, and keeps /proc's times. */
void accounting_refresh(struct task_table *tasks, struct task *task);
/* Returns its kernel time in the interval. is_polled is for a command without BPF. */
struct quantity accounting_end(const struct task *task, bool is_polled);
