/*
 * floor TICKS EVENTS FILE...: the least that a monitor can do ten times a second. It reads a group
 * of so many software events on each CPU, and the files, and writes one line. It parses nothing.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DESCRIPTORS_MAX 1024
#define TICK_US 100000

static int open_group(int cpu, long events)
{
	int leader = -1;

	for (long i = 0; i < events; i++) {
		struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
						.size = sizeof(attr),
						.config = PERF_COUNT_SW_TASK_CLOCK + (__u64)i,
						.read_format = PERF_FORMAT_GROUP };
		int fd = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, leader, 0);

		if (fd < 0)
			err(1, "cannot open an event on CPU %d", cpu);
		leader = i ? leader : fd;
	}
	return leader;
}

int main(int argc, char **argv)
{
	static char buffer[1 << 16];
	int fds[DESCRIPTORS_MAX], cpus = (int)sysconf(_SC_NPROCESSORS_ONLN), count = 0;

	if (argc < 3 || cpus + argc > DESCRIPTORS_MAX)
		errx(2, "usage: floor TICKS EVENTS FILE...");
	for (; count < cpus; count++)
		fds[count] = open_group(count, strtol(argv[2], NULL, 10));
	for (int i = 3; i < argc; i++)
		fds[count++] = open(argv[i], O_RDONLY | O_CLOEXEC);
	for (long ticks = strtol(argv[1], NULL, 10); ticks > 0; ticks--) {
		usleep(TICK_US);
		for (int i = 0; i < count; i++)
			if ((i < cpus ? read(fds[i], buffer, sizeof(buffer))
				      : pread(fds[i], buffer, sizeof(buffer), 0)) < 0)
				err(1, "cannot read");
		if (write(STDOUT_FILENO, "\n", 1) < 0)
			err(1, "cannot write");
	}
	return 0;
}
