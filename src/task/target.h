/* Which tasks a target stands for. */
#pragma once

#include "model/source.h"

struct thread_id {
	pid_t pid, tid;
};

struct thread_list {
	VEC_FIELDS(struct thread_id);
};

/* True for processes and threads that were given by id. */
bool target_names_tasks(const struct target *target);
/* True for a command, and for processes with their descendants. */
bool target_has_tree(const struct target *target);
/* Fails, naming it, if /proc or a process, thread, cgroup or CPU of the target is not there. */
struct error *target_check(const struct target *target);
/* Whether it can have only some threads of a process. For these two, resolve a cgroup first. */
bool target_splits_processes(const struct target *target);
/* Whether a process is the user's or in the cgroup; with by_thread, any thread of it will do. */
bool target_admits(const struct target *target, pid_t pid, bool by_thread);
/* Replaces the list. For a command, its own process only; for the machine, every process. */
void target_list_processes(const struct target *target, struct id_list *out);
/* Replaces the list with the threads of those processes, or with the threads that were named. */
void target_list_threads(const struct target *target, struct thread_list *out);
/* True once every process or thread that was named has exited; never for other targets. */
bool target_has_ended(const struct target *target);
/*
 * A pidfd for the first live task of -p or -t from index *next on, which is moved past it.
 * -1 if none is left, or if the kernel refuses.
 */
int target_await_exit(const struct target *target, size_t *next);
