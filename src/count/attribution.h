/*
 * Tells what each thread counted: BPF reading the per-CPU counters, or counters
 * on each task. The source filters what it reports, names it and adds it up into rows.
 */
#pragma once

#include "event/evsel.h"
#include "task/task_table.h"

/* One thread's part of an interval. A thread may have several, say one for each cgroup. */
struct task_usage {
	/* ROW_IDLE and ROW_OTHER have only times and values. */
	enum row_kind kind;
	pid_t pid;
	pid_t tid; /* NO_ID for a process as a whole, or for threads that cannot be told apart */
	uint64_t serial, process_serial;	 /* as in struct task_claim */
	uint64_t start_ns, process_start_ns;	 /* likewise */
	uint64_t born_by_ns, process_born_by_ns; /* likewise */
	bool exited;
	bool lingering; /* the tail of an exit that an earlier interval reported */
	bool only_waited;
	/* What is NO_ID, NO_UID or NULL here is asked of /proc, unless the task has exited. */
	pid_t ppid;
	uid_t uid;
	const char *comm;    /* the thread's own */
	const char *cgroup;  /* a path, as /proc/PID/cgroup has it */
	const char *cmdline; /* the process's */
	uint64_t cpu_ns;
	uint64_t wait_ns, disk_wait_ns, voluntary, involuntary; /* if the attribution gives waits */
	uint64_t end_ns; /* when one that has exited last ran; 0 if unknown */
	/* Once in its life, at its exit: the times that the scheduler's ticks found it in each
	 * mode. */
	bool has_tick_times;
	uint64_t tick_user_ns, tick_sys_ns;
	/* One for each event of the list, in its unit; absent for those that have no descriptor. */
	const struct value *values;
};

struct usage_sink {
	/* Copies what it keeps. */
	void (*add)(struct usage_sink *sink, const struct task_usage *usage);
	struct note_list *notes; /* the frame's */
};

/* Must outlast the attribution; a change of events makes a new one. */
struct attribution_setup {
	const struct evlist *evlist;
	/*
	 * For each event, a number below the count of events; those with equal numbers are one
	 * group on every CPU, and share their times. It differs from the list's after a split.
	 */
	const unsigned int *groups;
	pid_t ancestor; /* only this held process, from its exec on, and its descendants; or NO_ID
			 */
	int only_cpu;	/* only what ran here; or NO_ID */
	const struct id_list *processes; /* if not NULL, only these, and then perhaps */
	bool descendants;		 /* all that they start from now on */
	bool wants_waits;
	bool wants_args_and_times; /* even of tasks that /proc never shows */
};

struct attribution;

struct attribution_ops {
	/*
	 * Only for one that reads the CPUs' counters. Gives a CPU's enabled descriptors, one for
	 * each event, with -1 where it is not open; or NULL when they are about to be closed.
	 * Called for each watched CPU before the first collect, and straight after a collect when a
	 * CPU has left or was reopened.
	 */
	void (*set_cpu)(struct attribution *attribution, int cpu, const int *fds);
	/* Reports the time since the last call. The first call only sets the baseline. */
	struct error *(*collect)(struct attribution *attribution, struct usage_sink *sink);
	void (*destroy)(struct attribution *attribution);
};

struct attribution {
	const struct attribution_ops *ops;
	bool gives_waits;
	bool has_unknown_waiter; /* at the last collect: woken long ago, and never seen to run */
};

/*
 * In count/bpf/, in every build. The error is a few words that fit "BPF is not available (%s)",
 * such as "it needs CAP_BPF and CAP_PERFMON".
 */
struct error *bpf_attribution_open(const struct attribution_setup *setup, struct attribution **out);
/* Adds to the processes of the setup. */
void bpf_attribution_follow(struct attribution *attribution, const struct id_list *processes);
