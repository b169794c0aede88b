/* Which tasks a target stands for. */
#pragma once

#include "model/source.h"

struct thread_id {
	pid_t pid, tid;
};

struct thread_list {
	VEC_FIELDS(struct thread_id);
};

/* Fails, naming it, if a process, thread, cgroup or CPU of the target does not exist. */
struct error *target_check(const struct target *target);
/* Replaces the list. For a command, its own process only; for the machine, every process. */
void target_list_processes(const struct target *target, struct id_list *out);
/* Replaces the list with the threads of those processes, or with the threads that were named. */
void target_list_threads(const struct target *target, struct thread_list *out);
/* True once every process or thread that was named has exited; never for other targets. */
bool target_has_ended(const struct target *target);
/* Replaces the list with the target's CPUs that are online now. */
void target_list_cpus(const struct target *target, struct id_list *out);
