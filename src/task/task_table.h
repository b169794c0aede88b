/*
 * Who each process and thread is. /proc, BPF and records all feed this one table, so a task has
 * the same key in every row: its id, and its birth in clock ticks since boot.
 */
#pragma once

#include "base/table.h"
#include "task/proc.h"

#define NO_UID ((uid_t)-1)

struct task {
	unsigned int references; /* the table has one; any other keeps it there */
	struct identity id;	 /* a thread's lacks what is its process's: see task_identity */
	struct task *parent;	 /* a thread's process; a process's parent, if that is known */
	uid_t uid;
	uint64_t start_tick;   /* as /proc has it; 0 until it was read */
	uint64_t born_by_tick; /* once it has exited: a later birth is of its id's next task */
	bool has_key;	       /* id.birth is final */
	bool has_own_uid;      /* rather than none, or its parent's */
	bool has_children;     /* or had */
	bool has_cmdline;      /* it was asked for, though there may be none */
	unsigned int idle_sweeps;
	uint64_t seen_ns, described_ns;
	struct task_stat stat; /* as it was read at stat_ns */
	uint64_t stat_ns;

	bool in_records;	   /* records with its id now mean this task */
	bool was_in_records;	   /* they do, or did */
	bool lives_in_records;	   /* a thread whose EXIT has not come */
	unsigned int live_threads; /* how many of those a process has */

	bool has_serial;
	uint64_t serial;  /* what the counters tell it from others of its id by */
	void *accounting; /* the counters' own; freed with the task */
};

/* A zeroed one is empty, and serves a recording. */
struct task_table {
	struct table processes, threads; /* by id; a reused id has several */
	bool live;			 /* its ids are this machine's, now */
	bool in_namespace;		 /* they are those of a PID namespace below the first */
	uint64_t now_ns, suspended_ns;	 /* at the last sweep */
};

void task_table_init_live(struct task_table *table);
void task_table_deinit(struct task_table *table);
/* Call once an interval. Forgets tasks that have exited, or have long been asleep. */
void task_table_sweep(struct task_table *table);

struct task *task_ref(struct task *task);
void task_unref(struct task *task);
/* As a row of a process, a thread or a cgroup. The names are borrowed. */
struct identity task_identity(const struct task *task, enum scope scope);

/* From /proc. Tasks are borrowed until the next sweep; process is NULL to look for a process. */

/* The living task of that id, which is added if it is new. */
struct task *task_table_get(struct task_table *table, struct task *process, pid_t id);
/* Fixes its key, and fills in a missing name and parent. False if /proc no longer has it. */
bool task_identify(struct task_table *table, struct task *task, struct task_stat *out);
/* Also takes over its present name, its parent and whether it has exited. */
bool task_refresh(struct task_table *table, struct task *task, struct task_stat *out);
/* By /proc's figure, so false if that was never read. The time is on the monotonic clock. */
bool task_began_after(const struct task_table *table, const struct task *task, uint64_t time_ns);

enum task_detail {
	DETAIL_USER_NAME = 1 << 0, /* looking one up may ask a directory server */
	DETAIL_CMDLINE = 1 << 1,
	DETAIL_CGROUP = 1 << 2,
	DETAIL_FRESH_CGROUP = 1 << 3, /* read on every call */
};

/* Whether task_describe would read nothing. What it reads may be a few seconds old. */
bool task_is_described(const struct task_table *table, const struct task *task,
		       unsigned int details);
void task_describe(const struct task_table *table, struct task *task, unsigned int details);
void task_set_cgroup(struct task *task, const char *path);
void task_set_owner(struct task *process, uid_t uid, unsigned int details);
void task_set_parent(struct task_table *table, struct task *process, pid_t ppid);

/* From counters */

struct task_claim {
	pid_t id;
	uint64_t serial;   /* stays the same for its life, and differs when its id is reused */
	uint64_t start_ns; /* on the monotonic clock; 0 if unknown */
	bool exited;
	uint64_t born_by_ns; /* a time by which it had started; 0 if unknown */
};

struct task *task_table_claim(struct task_table *table, struct task *process,
			      const struct task_claim *claim);
/* For when other counters take over, with serial numbers of their own. */
void task_table_forget_serials(struct task_table *table);

/* From records, in order of time. Each returns or changes the thread that has the id by then. */

struct task *task_table_thread(struct task_table *table, pid_t pid, pid_t tid);
/* A time of 0 is for a task that ran already. */
struct task *task_table_fork(struct task_table *table, const struct task *creator, pid_t pid,
			     pid_t tid, uint64_t time_ns);
void task_rename(struct task *thread, const char *comm, bool exec);
void task_exit(struct task *thread);
/* For when records stop coming, so that what they told is not taken for the present. */
void task_table_forget_records(struct task_table *table);

/* For those three feeds, which are in feed_*.c, and for joining rows to their tasks. */

static inline bool task_is_process(const struct task *task)
{
	return task->id.scope == SCOPE_PROCESS;
}

/* Each feed takes the time at another moment of the fork. */
static inline bool task_began_near(const struct task *task, uint64_t tick)
{
	return task->id.birth + 1 >= tick && task->id.birth <= tick + 1;
}

struct task *task_table_find(const struct task_table *table, bool process, pid_t id,
			     bool (*fits)(const void *task, const void *context),
			     const void *context);
/* A thread of the process, or if that is NULL, a process. The tick of its birth may be 0. */
struct task *task_table_add(struct task_table *table, struct task *process, pid_t id,
			    uint64_t tick);
void task_table_for_each(struct task_table *table, void (*visit)(struct task *task));
/* From the monotonic clock to clock ticks since boot; 0 stays 0. */
uint64_t task_table_tick(const struct task_table *table, uint64_t start_ns);

struct task *task_mark_seen(const struct task_table *table, struct task *task);
void task_set_birth(const struct task_table *table, struct task *task, uint64_t tick);
void task_set_comm(struct task *task, const char *comm, bool exec);
void task_link_parent(struct task *process, struct task *parent);
/* While no collector followed a task, it may have called exec, or its id may have been reused. */
bool task_was_replaced(struct task *task);
