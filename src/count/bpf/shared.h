/* What the BPF program and its user side share. Both compilers read this file. */
#pragma once

#include <linux/bpf.h>

/* The most counters that are read at a context switch. */
#define TASK_COUNTS_COUNTERS_MAX 64
#define TASK_COUNTS_COMM_SIZE 16
#define TASK_COUNTS_ARGUMENTS_SIZE 1024

/* Constant once the program is loaded, so the verifier removes what they rule out. */
struct task_counts_setup {
	__u64 namespace_device; /* of pmtop's PID namespace; both 0 for the initial one */
	__u64 namespace_inode;
	__u32 counter_count;
	__u32 ancestor; /* if not 0, only this process, from its exec on, and its descendants */
	/* The rest are flags and offsets. */
	__u32 only_named;  /* only the processes in the map "named" */
	__u32 descendants; /* and those that they start */
	__u32 waits;
	__u32 args_and_times; /* arguments, and times at an exit */
	__u32 task_utime, task_stime, task_mm, mm_arg_start, mm_arg_end; /* for those */
};

/* The argument of the program that user space runs on each CPU to end an interval. */
struct task_counts_flush {
	__u64 epoch;	  /* the interval that begins; 0 stops charging on this CPU */
	__u64 start_ns;	  /* when it does; a wait is charged only from then on */
	__u32 pmu_type;	  /* a task has an entry for each core PMU that it ran on */
	__u32 first_slot; /* of this CPU's counters in their map */
	/* These have a bit for each counter. */
	__u64 open;
	__u64 timed; /* open, and not in the group of the open one before, whose times it shares */
	__u64 missing; /* not open, though this CPU has the event */
};

enum task_counts_life {
	LIFE_RUNNING,
	LIFE_ENDED,	/* began to exit in this interval */
	LIFE_LINGERING, /* did so in an earlier one, and ran again before it was gone */
};

enum task_counts_place {
	PLACE_UNSEEN, /* it has had no switch since the program was attached */
	PLACE_ON_CPU,
	PLACE_PREEMPTED,
	PLACE_ASLEEP,
	PLACE_UNINTERRUPTIBLE,
};

/* What outlasts an interval. */
struct task_state {
	__u64 birth;
	__u64 process_birth;
	__u64 serial;
	__u64 ended_epoch; /* the interval in which its exit was recorded */
	__u64 left_ns;	   /* when it last left a CPU */
	__u64 ready_ns;	   /* when it became runnable after that; or 0 */
	__u32 pid, tid, ppid;
	__u8 place;
	__u8 followed; /* it is the ancestor or named, or descends from one */
	__u8 exiting;
	__u8 changed; /* its name, ids or life must be read again */
};

struct task_counts_waits {
	__u64 wait_ns, disk_wait_ns;
};

/* The part of a task's time off the CPU that lies between two times. */
static inline struct task_counts_waits task_waits_between(const struct task_state *task,
							  __u64 start_ns, __u64 end_ns)
{
	struct task_counts_waits waits = { 0, 0 };
	__u64 left_ns = task->left_ns > start_ns ? task->left_ns : start_ns;
	__u64 ready_ns = task->ready_ns;

	/* One that gets a CPU without ever having been woken was runnable from the first. */
	if (!ready_ns)
		ready_ns = task->place == PLACE_UNSEEN ? start_ns : end_ns;
	ready_ns = ready_ns < left_ns ? left_ns : ready_ns;
	ready_ns = ready_ns > end_ns ? end_ns : ready_ns;
	if (task->place == PLACE_UNINTERRUPTIBLE && ready_ns > left_ns)
		waits.disk_wait_ns = ready_ns - left_ns;
	if (task->place != PLACE_ON_CPU)
		waits.wait_ns = end_ns - ready_ns;
	return waits;
}

/* As a process had them when it started, or at its last exec. */
struct task_counts_arguments {
	__u64 serial;
	__u64 length;
	char text[TASK_COUNTS_ARGUMENTS_SIZE];
};

struct task_counts_task {
	__u64 birth; /* when it was created; 0 if that was before the program was attached */
	__u64 process_birth;
	__u64 serial; /* tells tasks apart, even when an exec changes a thread's id */
	__u64 cgroup;
	__u64 utime, stime; /* as the kernel has them, once it exits */
	__u32 pid, tid;	    /* in pmtop's namespace */
	__u32 ppid;	    /* 0 unless the process's creation was seen */
	__u32 uid;
	char comm[TASK_COUNTS_COMM_SIZE];
	__u32 life;
};

/* One task's counts in one interval. Maps hold only as many counters as are in use. */
struct task_counts_entry {
	struct task_counts_task task;
	__u64 time_ns;
	__u64 last_ns; /* when it was last charged */
	struct task_counts_waits waits;
	__u32 sleeps; /* of its switches */
	__u32 switches;
	__u64 unread; /* a bit for each counter that was missing or frozen at times */
	struct bpf_perf_event_value counters[TASK_COUNTS_COUNTERS_MAX];
};

/* What is kept for each CPU rather than each task. */
enum cpu_bucket {
	BUCKET_IDLE,
	BUCKET_FOREIGN,	 /* tasks that have no id in pmtop's namespace */
	BUCKET_OVERFLOW, /* tasks for which a map had no room */
	BUCKET_COUNT,
};
