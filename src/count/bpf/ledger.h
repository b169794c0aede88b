/* The user side of the BPF program: which CPUs it charges, and what it charged. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "count/bpf/shared.h"

struct ledger;

/*
 * Attaches the program, which charges nothing until it is given CPUs. The ancestor is as in
 * ledger_setup. The error is a few words on why BPF is not available.
 */
struct error *ledger_open(uint32_t counter_count, uint32_t ancestor, struct ledger **out);
void ledger_close(struct ledger *ledger);

struct ledger_counter {
	int fd;		    /* or -1 */
	unsigned int group; /* counters with equal numbers share their times */
	bool expected;	    /* the CPU has the event, so without a descriptor counts are missing */
};

/* Charges from now on. A task has an entry for each lane in which it ran. */
void ledger_add_cpu(struct ledger *ledger, int cpu, uint32_t lane,
		    const struct ledger_counter *counters);
/* Lets go of the CPU's counters, which closing their descriptors would not do. */
void ledger_remove_cpu(struct ledger *ledger, int cpu);

/* Entries are cut off after the counters in use, and last only for the call. */
struct ledger_reader {
	void (*task)(void *context, const struct ledger_entry *entry);
	/* Called for each CPU that has any. */
	void (*rest)(void *context, enum ledger_rest rest, const struct ledger_entry *entry);
	void *context;
};

/* Ends the interval on every CPU, and hands over what was charged, unless reader is NULL. */
struct error *ledger_read(struct ledger *ledger, const struct ledger_reader *reader);
