/* Which counters to open for a target: one strategy for its own row, and one for its tasks'. */
#pragma once

#include "count/cpu_counters.h"
#include "count/inherited_counters.h"
#include "count/task_rows.h"
#include "model/advice.h"

struct counting;

/* A way to get the "all" row. */
struct strategy {
	unsigned int targets; /* a bit for each kind that it serves */
	enum access access;   /* the least that it needs */
	/* Leaves *opened false to pass on to the next. */
	struct error *(*open)(struct counting *counting, bool *opened);
	bool has_cpu_rows;
	bool counts_cpus;      /* so those rows have more than times */
	bool has_process_rows; /* without a breakdown */
	bool sums_tasks;       /* so it needs a breakdown */
	bool needs_bpf;	       /* to pick the target's tasks out of all that run */
};

/* A way to tell what each task counted. */
struct breakdown {
	bool (*fits)(const struct counting *counting);
	struct error *(*open)(struct counting *counting);
	int warm_up_reads; /* before the first interval has figures */
	bool reads_cpus;   /* it uses the CPUs' counters, and so sees all that runs */
};

struct counting {
	const struct source_config *config;
	struct target target; /* its cgroup resolved */
	struct demand demand;
	struct event_groups *groups;
	struct descendants tree; /* empty unless the target has one, and it is needed */

	const struct strategy *strategy;
	struct cpu_counters *cpus;
	struct inherited_counters *inherited;

	const struct breakdown *breakdown; /* NULL for none */
	struct attribution *attribution;
	struct task_rows task_rows;
	struct note_list breakdown_notes;
	int only_cpu; /* what the breakdown is limited to, or NO_ID */

	int sharing_timer; /* -1 unless the CPU-wide groups give way half of the time */
	bool cpus_paused;
	int polling_timer; /* -1 unless a command's tasks have to be caught in /proc */
};

static inline bool counting_reads_cpus(const struct counting *counting)
{
	return counting->breakdown && counting->breakdown->reads_cpus;
}

/* BPF cannot tell whether what it fails to place belongs to a cgroup. */
static inline bool counting_reports_everything(const struct counting *counting)
{
	return counting_reads_cpus(counting) && counting->target.kind != TARGET_CGROUP;
}

/* The optional quantities to collect. */
static inline quantity_set counting_quantities(const struct counting *counting)
{
	return counting->groups->list->quantities |
	       (counting->demand.advice ? ADVICE_QUANTITIES : 0);
}

static inline bool counting_is_on_some_cpus(const struct counting *counting)
{
	return counting->target.cpus.count || counting->only_cpu != NO_ID;
}

/* Whether waiting is the subject, so that it is worth BPF and a look at every thread. */
static inline bool counting_is_about_waits(const struct counting *counting)
{
	return counting->groups->list->quantities & QUANTITY_BIT(DISK_WAIT);
}

/* The processes of a target that has descendants, as of the last update; else NULL. */
const struct id_list *counting_tree(struct counting *counting);
/* The demanded scopes that need a breakdown. */
scope_set counting_task_scopes(const struct counting *counting);

/* Both leave the groups alone. Close even after a failure. */
struct error *counting_open(struct counting *counting);
void counting_close(struct counting *counting);
/* Opens or closes the breakdown after a change of the demand. True if it opened one. */
bool counting_follow_demand(struct counting *counting);

/* The kernel serves CPU-wide groups first, so they must step aside for tasks' own to run. */
void counting_share(struct counting *counting, bool sharing);
/* Call when the sharing timer is readable. */
void counting_take_turns(struct counting *counting);
