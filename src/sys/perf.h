/* The perf_event system calls. Each returns a negative errno on failure. */
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>
#include <sys/types.h>

/* Fills in attr's size, and always sets close-on-exec. */
int sys_perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
		  unsigned long flags);
/* Counts on one CPU while a task of the cgroup with this directory, or below it, runs there. */
int sys_perf_open_cgroup(const struct perf_event_attr *attr, const char *directory, int cpu,
			 int group_fd);
ssize_t sys_perf_read(int fd, void *out, size_t size);
/* Enables a leader, and with it the group. */
int sys_perf_enable(int fd);
int sys_perf_disable(int fd);
