/*
 * Every task has the same IPC on the emulated PMU. Linked into a copy of pmtop, this leaves the
 * kernel's instructions out, so that a loop of system calls has a lower IPC than a plain one.
 */
#include <stdint.h>

#include "sys/perf.h"

__typeof__(sys_perf_open) __real_sys_perf_open, __wrap_sys_perf_open;

int __wrap_sys_perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
			 unsigned long flags)
{
	struct perf_event_attr changed = *attr;

	if (attr->type == PERF_TYPE_HARDWARE &&
	    (uint32_t)attr->config == PERF_COUNT_HW_INSTRUCTIONS)
		changed.exclude_kernel = 1;
	return __real_sys_perf_open(&changed, pid, cpu, group_fd, flags);
}
