/* sleepers [THREADS [PERIOD_MS]]: prints a line once its threads sleep; they wake each period. */
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "workloads/workload.h"

static int timeout_ms;
static pthread_barrier_t started;

static void *doze(void *unused)
{
	pthread_barrier_wait(&started);
	while (poll(NULL, 0, timeout_ms) == 0)
		continue;
	return unused;
}

int main(int argc, char **argv)
{
	unsigned int count = (unsigned int)argument(argc, argv, 1, 1);
	int period_ms = (int)argument(argc, argv, 2, 0);

	timeout_ms = period_ms ? period_ms : -1;
	pthread_barrier_init(&started, NULL, count + 1);
	for (unsigned int i = 0; i < count; i++)
		start_thread(doze, NULL);
	pthread_barrier_wait(&started);
	puts("ready");
	fflush(stdout);
	return pause();
}
