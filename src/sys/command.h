/* Running the user's command, held before its exec so that counters can be opened on it. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/ids.h"

struct command {
	pid_t pid; /* 0 if there is none */
	int channel;
	bool running;	    /* its exec succeeded */
	uint64_t reaped_ns; /* once finished: its CPU time, with the descendants that it waited for
			     */
};

/* The child gets the signal mask, pmtop's original limits, and none of its capabilities. */
int sys_command_hold(struct command *command, char **words, const sigset_t *mask);
/* Returns once the exec is done, with its negative errno if it failed. */
int sys_command_release(struct command *command);
/*
 * Executes pmtop again, with the name as argv[0], the channel as standard input, and no
 * capabilities from setcap. If the exec fails, the channel closes.
 */
int sys_command_start_self(struct command *command, const char *name);
/* The list is not empty. -EINVAL if the command's cpuset has none of these CPUs. */
int sys_command_set_cpus(const struct command *command, const struct id_list *cpus);
/* Leaves the zombie, whose figures can still be read. */
bool sys_command_has_ended(const struct command *command);
/*
 * Reaps it, and returns its status as a shell would, and the time that it and the descendants that
 * it waited for spent in the kernel. One that was never released never runs.
 */
int sys_command_finish(struct command *command, uint64_t *sys_ns);
