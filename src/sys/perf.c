#include "sys/perf.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sys/privilege.h"

int sys_perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
		  unsigned long flags)
{
	struct perf_event_attr sized = *attr;

	sized.size = sizeof(sized);
	sys_privilege_raise(PRIVILEGE_PERF);

	long fd = TEMP_FAILURE_RETRY(syscall(SYS_perf_event_open, &sized, pid, cpu, group_fd,
					     flags | PERF_FLAG_FD_CLOEXEC));
	int result = fd < 0 ? -errno : (int)fd;

	sys_privilege_lower();
	return result;
}

int sys_perf_open_cgroup(const struct perf_event_attr *attr, const char *directory, int cpu,
			 int group_fd)
{
	int cgroup_fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (cgroup_fd < 0)
		return -errno;

	int result = sys_perf_open(attr, cgroup_fd, cpu, group_fd, PERF_FLAG_PID_CGROUP);

	close(cgroup_fd);
	return result;
}

ssize_t sys_perf_read(int fd, void *out, size_t size)
{
	ssize_t length = read(fd, out, size);

	return length < 0 ? -errno : length;
}

int sys_perf_enable(int fd)
{
	return ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) ? -errno : 0;
}

int sys_perf_disable(int fd)
{
	return ioctl(fd, PERF_EVENT_IOC_DISABLE, 0) ? -errno : 0;
}
