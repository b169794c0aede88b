/* convoy: four threads take turns at a lock, and work a little and sleep while they hold it. */
#include <pthread.h>
#include <unistd.h>

#define THREADS 4
#define HOLD_US 20000
#define ROUNDS 100000

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *serve(void *unused)
{
	while (!pthread_mutex_lock(&lock)) {
		for (volatile int round = 0; round < ROUNDS; round++)
			continue;
		usleep(HOLD_US);
		pthread_mutex_unlock(&lock);
		usleep(1);
	}
	return unused;
}

int main(void)
{
	pthread_t thread;

	for (int i = 1; i < THREADS; i++)
		pthread_create(&thread, NULL, serve, NULL);
	serve(NULL);
	return 1;
}
