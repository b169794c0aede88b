/*
 * crowd SLEEPERS BUSY [CHURN_ROUNDS]: threads named "sleeper" wait and those named "busy" spin,
 * for ever. Given rounds, it also keeps starting threads that spin that long and exit.
 */
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "workloads/workload.h"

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

int main(int argc, char **argv)
{
	uint64_t churn_rounds = argument(argc, argv, 3, 0);

	for (uint64_t left = argument(argc, argv, 1, 0); left; left--)
		start_thread(sleep_for_ever, NULL);
	for (uint64_t left = argument(argc, argv, 2, 0); left; left--)
		start_thread(spin_for, NULL);
	puts("ready");
	fflush(stdout);
	for (;;) {
		if (churn_rounds)
			pthread_join(start_thread(spin_for, (void *)(uintptr_t)churn_rounds), NULL);
		else
			pause();
	}
}
