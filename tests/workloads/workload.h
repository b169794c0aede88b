/* What the workloads share. Wherever they take a number of rounds, 0 means for ever. */
#pragma once

#include <err.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

static inline uint64_t argument(int argc, char **argv, int index, uint64_t otherwise)
{
	if (index >= argc)
		return otherwise;

	char *end;
	uint64_t number = strtoull(argv[index], &end, 10);

	if (end == argv[index] || *end)
		errx(2, "'%s' is not a number", argv[index]);
	return number;
}

static inline bool more(uint64_t done, uint64_t rounds)
{
	return rounds == 0 || done < rounds;
}

/* Exactly two instructions a round on x86-64 and arm64. */
__attribute__((noinline, unused)) static void spin(uint64_t rounds)
{
#if defined(__x86_64__)
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
#elif defined(__aarch64__)
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(rounds) : : "cc");
#else
	while (--rounds)
		__asm__ volatile("");
#endif
}

/* With a small stack, so that there can be thousands. */
static inline pthread_t start_thread(void *(*work)(void *), void *context)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, (size_t)256 * 1024);
	if (pthread_create(&thread, &attributes, work, context))
		errx(1, "cannot start a thread");
	pthread_attr_destroy(&attributes);
	return thread;
}

/* Sleeps until ms after the last call's end was due, so that a series does not drift. */
static inline void pace(uint64_t ms)
{
	static struct timespec due;

	if (!due.tv_sec && !due.tv_nsec)
		clock_gettime(CLOCK_MONOTONIC, &due);

	uint64_t ns = (uint64_t)due.tv_nsec + ms * 1000000;

	due.tv_sec += (time_t)(ns / 1000000000);
	due.tv_nsec = (long)(ns % 1000000000);
	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
}
