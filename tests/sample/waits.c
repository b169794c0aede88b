/*
 * waits: sleeps for 600 and 200 ms, while a thread waits for a lock that it holds.
 * waits phases: naps, makes a burst of switches, and waits as long for a lock and for a barrier.
 * waits late: on one CPU, naps for 300 ms in all, and is kept from running for 600 after waking.
 * waits plugins LIBRARY...: loads each, calls its plugin_wait, and unloads it.
 * waits stuck: prints a line, and holds the lock until its input ends.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
/* After a call, this keeps it from becoming a jump. */
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

#define ROUNDS 60
#define ROUND_US 5000
#define LATE_ROUND_US (3LL * ROUND_US)
#define BURST_SWITCHES 4000

static pthread_barrier_t barrier;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

NOINLINE static void long_nap(void)
{
	usleep(600000);
	NO_TAIL_CALL();
}

NOINLINE static void short_nap(void)
{
	usleep(200000);
	NO_TAIL_CALL();
}

NOINLINE static void *take_lock(void *unused)
{
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
	return unused;
}

NOINLINE static void await_input(void)
{
	char byte;

	while (read(STDIN_FILENO, &byte, 1) > 0)
		continue;
}

NOINLINE static void naps(void)
{
	for (int i = 0; i < ROUNDS; i++)
		usleep(ROUND_US);
}

NOINLINE static void burst(void)
{
	prctl(PR_SET_TIMERSLACK, 1);
	for (int i = 0; i < BURST_SWITCHES; i++)
		usleep(10);
	usleep(200000);
	NO_TAIL_CALL();
}

NOINLINE static void meet(void)
{
	pthread_barrier_wait(&barrier);
	NO_TAIL_CALL();
}

NOINLINE static void *hold_lock(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		pthread_mutex_lock(&lock);
		meet();
		usleep(ROUND_US);
		pthread_mutex_unlock(&lock);
		meet();
	}
	return unused;
}

static int go_through_phases(void)
{
	pthread_t thread;

	naps();
	burst();
	pthread_barrier_init(&barrier, NULL, 2);
	pthread_create(&thread, NULL, hold_lock, NULL);
	for (int i = 0; i < ROUNDS; i++) {
		meet();
		take_lock(NULL);
		meet();
	}
	return pthread_join(thread, NULL);
}

static long long start_us;

static long long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

static void sleep_until(long long time_us)
{
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
			&(struct timespec){ time_us / 1000000, time_us % 1000000 * 1000 }, NULL);
}

static int set_priority(int priority)
{
	return pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ priority });
}

/* Takes the CPU just before each nap ends, and keeps it to the end of the round. */
static void *hog(void *unused)
{
	set_priority(2);
	for (long long i = 0; i < ROUNDS; i++) {
		sleep_until(start_us + i * LATE_ROUND_US + ROUND_US * 4 / 5);
		while (now_us() < start_us + (i + 1) * LATE_ROUND_US)
			continue;
	}
	return unused;
}

NOINLINE static void late_naps(void)
{
	for (long long i = 0; i < ROUNDS; i++)
		sleep_until(start_us + i * LATE_ROUND_US + ROUND_US);
}

static int wake_late(void)
{
	pthread_t thread;

	if (set_priority(1))
		return 1;
	start_us = now_us() + 200000;
	pthread_create(&thread, NULL, hog, NULL);
	sleep_until(start_us);
	late_naps();
	short_nap();
	return pthread_join(thread, NULL);
}

static int call_plugins(char **paths)
{
	for (; *paths; paths++) {
		void *library = dlopen(*paths, RTLD_NOW);

		if (!library)
			return 1;
		((void (*)(void))dlsym(library, "plugin_wait"))();
		dlclose(library);
	}
	return 0;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc > 1 && !strcmp(argv[1], "phases"))
		return go_through_phases();
	if (argc > 1 && !strcmp(argv[1], "plugins"))
		return call_plugins(argv + 2);
	if (argc > 1 && !strcmp(argv[1], "late"))
		return wake_late();
	pthread_mutex_lock(&lock);
	pthread_create(&thread, NULL, take_lock, NULL);
	if (argc > 1 && !strcmp(argv[1], "stuck")) {
		puts("ready");
		fflush(stdout);
		await_input();
	} else {
		long_nap();
		short_nap();
	}
	pthread_mutex_unlock(&lock);
	return pthread_join(thread, NULL);
}
