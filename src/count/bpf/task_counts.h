/* The user side of the BPF program: which CPUs it charges, and what it charged. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "count/bpf/shared.h"

struct task_counts;

/*
 * Attaches the program, which charges nothing until it is given CPUs. It completes the setup, and
 * turns off waits and args_and_times if the kernel cannot give them. The error is a few words on
 * why BPF is not available.
 */
struct error *task_counts_open(struct task_counts_setup *setup, struct task_counts **out);
/* Adds a process that exists now to those of only_named. */
void task_counts_follow(struct task_counts *counts, uint32_t pid);
void task_counts_close(struct task_counts *counts);

struct task_counts_counter {
	int fd;		    /* or -1 */
	unsigned int group; /* counters with equal numbers share their times */
	bool expected;	    /* the CPU has the event, so without a descriptor counts are missing */
};

/* Charges from now on. A task has an entry for each pmu_type that it ran on. */
void task_counts_add_cpu(struct task_counts *counts, int cpu, uint32_t pmu_type,
			 const struct task_counts_counter *counters);
/* Lets go of the CPU's counters, which closing their descriptors would not do. */
void task_counts_remove_cpu(struct task_counts *counts, int cpu);

/* Entries are cut off after the counters in use, and last only for the call. */
struct task_counts_reader {
	void (*task)(void *context, const struct task_counts_entry *entry);
	/* Called for each CPU that has any. */
	void (*bucket)(void *context, enum cpu_bucket bucket,
		       const struct task_counts_entry *entry);
	/* A task that was still off the CPU at the end, with the waits that it was not charged. */
	void (*waiter)(void *context, const struct task_state *task,
		       struct task_counts_waits waits);
	void (*arguments)(void *context, const struct task_counts_arguments *arguments);
	void *context;
};

/* Ends the interval on every CPU, and hands over what was charged, unless reader is NULL. */
struct error *task_counts_read(struct task_counts *counts, const struct task_counts_reader *reader);
