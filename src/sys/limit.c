#include "sys/limit.h"

#include <sys/resource.h>

static struct rlimit original;

size_t sys_raise_descriptor_limit(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	if (!original.rlim_max)
		original = limit;

	struct rlimit raised = { limit.rlim_max, limit.rlim_max };

	return (size_t)(setrlimit(RLIMIT_NOFILE, &raised) ? limit.rlim_cur : raised.rlim_cur);
}

void sys_restore_descriptor_limit(void)
{
	if (original.rlim_max)
		setrlimit(RLIMIT_NOFILE, &original);
}

size_t sys_locked_memory_limit(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_MEMLOCK, &limit);
	return (size_t)limit.rlim_cur;
}
