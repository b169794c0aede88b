/* sleepers [THREADS [PERIOD_MS]]: prints a line once its threads sleep; they wake each period. */
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "workloads/workload.h"

#define STACK_SIZE ((size_t)256 * 1024)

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
	pthread_attr_t attributes;
	pthread_t thread;

	timeout_ms = period_ms ? period_ms : -1;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	pthread_barrier_init(&started, NULL, count + 1);
	for (unsigned int i = 0; i < count; i++)
		if (pthread_create(&thread, &attributes, doze, NULL))
			errx(1, "cannot start thread %u", i);
	pthread_barrier_wait(&started);
	puts("ready");
	fflush(stdout);
	return pause();
}
