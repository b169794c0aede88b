/*
 * Tasks' waits, switches, storage I/O and memory from /proc. Only a process whose CPU clock has
 * moved, or that has a thread which is known to wait, is looked at.
 */
#pragma once

#include "count/stats/task_figures.h"

#define WAIT_QUANTITIES (QUANTITY_BIT(WAIT) | QUANTITY_BIT(DISK_WAIT) | SWITCH_QUANTITIES)
#define TASK_TOTALS (WAIT_QUANTITIES | IO_QUANTITIES | QUANTITY_BIT(MAJOR_FAULTS))

/* A zeroed one is ready. */
struct task_stats {
	struct table processes;
	uint64_t round, round_ns;
	uint64_t runtime_age_ns;
	bool has_delay_accounting;
	pid_t scanned_to; /* the next search for waiting threads goes on after this process */
};

struct task_stats_request {
	quantity_set wanted;
	const struct id_list *pids; /* NULL for all of the machine's that the target admits */
	bool is_for_some_rows;	    /* the pids are not the target's, so there is no total */
	bool is_thorough;	    /* even the sleeping threads of a huge process are looked at */
	/* If BPF gave the waits: the tids that it reported, and whether it lacks a waiter's id. */
	const struct table *accounted;
	bool has_unknown_waiter;
	const struct id_list *ran; /* if not NULL, no other process ran, so none need be listed */
};

/* The first call only sets baselines. */
void task_stats_read(struct task_stats *stats, const struct task_stats_request *request,
		     const struct figure_sink *sink);
void task_stats_deinit(struct task_stats *stats);
