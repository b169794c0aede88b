/* A descriptor that becomes readable when a task has exited. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Returns the descriptor, or a negative errno. Processes need Linux 5.3, and threads 6.9. */
int sys_pidfd_open(pid_t id, bool is_thread);
