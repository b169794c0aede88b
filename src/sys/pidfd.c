#include "sys/pidfd.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef PIDFD_THREAD
#define PIDFD_THREAD O_EXCL
#endif

int sys_pidfd_open(pid_t id, bool is_thread)
{
	long fd = syscall(SYS_pidfd_open, id, is_thread ? PIDFD_THREAD : 0);

	return fd < 0 ? -errno : (int)fd;
}
