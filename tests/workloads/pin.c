/* pin COUNTERS COMMAND [ARG...]: pins that many counters on every CPU while the command runs. */
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

static void pin_counter(long cpu)
{
	struct perf_event_attr attribute = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attribute),
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.pinned = 1,
	};
	long fd = syscall(SYS_perf_event_open, &attribute, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	uint64_t count;

	if (fd < 0)
		err(1, "perf_event_open");
	/* A pinned event that found no counter reads as the end of the file. */
	if (read((int)fd, &count, sizeof(count)) != sizeof(count))
		errx(1, "CPU %ld has no free counter", cpu);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: pin COUNTERS COMMAND [ARG...]");
	for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		for (uint64_t left = argument(argc, argv, 1, 0); left; left--)
			pin_counter(cpu);

	pid_t child = fork();
	int status;

	if (child == 0) {
		execvp(argv[2], argv + 2);
		err(127, "%s", argv[2]);
	}
	if (child < 0 || wait(&status) != child)
		err(1, "fork");
	return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
