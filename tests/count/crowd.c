/*
 * crowd SLEEPERS BUSY [CHURN_ROUNDS]: threads named "sleeper" wait and those named "busy" spin,
 * for ever. Given rounds, it also keeps starting threads that spin that long and exit.
 */
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "workloads/workload.h"

#define STACK_SIZE ((size_t)256 * 1024)

static void *sleep_for_ever(void *unused)
{
	prctl(PR_SET_NAME, "sleeper");
	pause();
	return unused;
}

static void *spin_for(void *rounds)
{
	prctl(PR_SET_NAME, rounds ? "brief" : "busy");
	spin((uintptr_t)rounds);
	return NULL;
}

static pthread_t start(void *(*work)(void *), uint64_t rounds)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	if (pthread_create(&thread, &attributes, work, (void *)(uintptr_t)rounds))
		errx(1, "cannot start a thread");
	pthread_attr_destroy(&attributes);
	return thread;
}

int main(int argc, char **argv)
{
	uint64_t churn_rounds = argument(argc, argv, 3, 0);

	for (uint64_t left = argument(argc, argv, 1, 0); left; left--)
		start(sleep_for_ever, 0);
	for (uint64_t left = argument(argc, argv, 2, 0); left; left--)
		start(spin_for, 0);
	puts("ready");
	fflush(stdout);
	for (;;) {
		if (churn_rounds)
			pthread_join(start(spin_for, churn_rounds), NULL);
		else
			pause();
	}
}
