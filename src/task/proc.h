/*
 * What /proc says about a task. A tid of NO_ID means the process as a whole. Those that return
 * an int give 0 or a negative errno; those that return a name give a new reference, or NULL.
 */
#pragma once

#include <sys/stat.h>

#include "base/ids.h"
#include "base/units.h"
#include "model/row.h"

/* Kernel threads' names are longer than the 16 bytes of other tasks. */
#define COMM_MAX 64
/* The longest that a tick of the scheduler can be. */
#define SCHEDULER_TICK_NS (10 * NS_PER_MS)

struct task_stat {
	char comm[COMM_MAX];
	char state; /* 'R', 'S', 'Z' and so on */
	pid_t ppid;
	unsigned int threads;
	uint64_t birth;			   /* in clock ticks since boot */
	uint64_t user_ns, sys_ns;	   /* to the nearest clock tick */
	uint64_t reaped_ns, reaped_sys_ns; /* of the descendants that it has waited for */
	uint64_t major_faults;
	uint64_t reaped_faults; /* grows with every child that it waits for */
	uint64_t rss_bytes;
	uint64_t block_io_ns; /* a thread's waits for it; 0 without delay accounting */
};

struct task_schedstat {
	uint64_t run_ns;   /* up to the scheduler's last tick */
	uint64_t delay_ns; /* runnable, up to when it last got a CPU */
	uint64_t slices;
	bool is_accounted; /* if not, there is only a coarser run time */
};

struct task_status {
	char state;
	uint64_t voluntary, involuntary; /* switches */
};

/* Bytes of storage. A process's include those of the children that it has waited for. */
struct task_io {
	uint64_t read, written;
};

struct task_owner {
	pid_t pid; /* the process that a thread belongs to */
	uid_t uid; /* both effective */
	gid_t gid;
};

/* What the exec of a setuid program, or of one with file capabilities, changes. */
struct task_credentials {
	struct task_owner owner;
	uid_t proc_uid; /* of its files in /proc: root's unless it is dumpable */
};

int task_read_stat(pid_t pid, pid_t tid, struct task_stat *out);
/* Takes a process's or a thread's id. */
int task_read_owner(pid_t id, struct task_owner *out);
int task_read_credentials(pid_t pid, struct task_credentials *out);
bool task_credentials_changed(pid_t pid, const struct task_credentials *before);
/* How old the scheduler's CPU time of a running thread can be: a tick, or more under nohz_full. */
uint64_t task_runtime_age_ns(void);
/* A thread's time on a CPU, up to the scheduler's last tick. */
int task_read_runtime(pid_t pid, pid_t tid, uint64_t *out_ns);
int task_read_schedstat(pid_t pid, pid_t tid, struct task_schedstat *out);
int task_read_status(pid_t pid, pid_t tid, struct task_status *out);
int task_read_io(pid_t pid, pid_t tid, struct task_io *out);
/* The arguments joined by spaces. Kernel threads and zombies have none. */
name_t task_read_cmdline(pid_t pid);
/* Of the hierarchy that task/cgroup.h describes. */
name_t task_read_cgroup(pid_t pid, pid_t tid);
/* Of the v1 hierarchy that has the controller. */
name_t task_read_cgroup_of(pid_t pid, pid_t tid, const char *controller);
/* On the whole machine, the caller included; 0 if unknown. */
size_t task_count_runnable(void);
/* The number after the label that begins a line. */
bool proc_find_number(const struct buffer *file, const char *label, uint64_t *out);
/* From arguments that each end in a NUL, which it overwrites. */
name_t cmdline_from_arguments(char *arguments, size_t length);

/* These replace the list. The first gives pmtop's affinity. */
void task_read_own_cpus(struct id_list *out);
int task_list_processes(struct id_list *out);
int task_list_threads(pid_t pid, struct id_list *out);

/* For a process, a main thread that has exited while others live does not count. */
bool task_has_ended(const struct task_stat *stat, pid_t tid);
uint64_t ticks_to_ns(uint64_t ticks);
/* Describes pmtop's own PID namespace. False if that is the machine's first. */
bool task_own_namespace(struct stat *out);
/* False if /proc is missing, or has other ids for tasks than pmtop's system calls. */
bool task_ids_match_proc(void);

/* The number, as text, if the user has no name. */
name_t user_name(uid_t uid);
