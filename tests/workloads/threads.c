/* threads [THREADS [ROUNDS [GAP_MS]]]: threads named worker-N spin; each starts after a gap. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "workload.h"

static uint64_t rounds;

static void *work(void *unused)
{
	static atomic_uint started;
	char name[24];

	snprintf(name, sizeof(name), "worker-%u", atomic_fetch_add(&started, 1));
	prctl(PR_SET_NAME, name);
	spin(rounds);
	return unused;
}

int main(int argc, char **argv)
{
	size_t count = (size_t)argument(argc, argv, 1, 2);
	uint64_t gap_ms = argument(argc, argv, 3, 0);
	pthread_t *threads = calloc(count, sizeof(*threads));

	if (!threads)
		err(1, "calloc");
	rounds = argument(argc, argv, 2, 0);
	for (size_t i = 0; i < count; i++) {
		pace(gap_ms);
		threads[i] = start_thread(work, NULL);
	}
	for (size_t i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
	return 0;
}
