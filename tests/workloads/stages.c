/* stages LAPS [PERCENT]: parse, sort and emit take 3, 5 and 2 parts, and parse PERCENT more. */
#include "workload.h"

#define ROUNDS 500000

static inline __attribute__((always_inline)) void work(uint64_t rounds, uint64_t seed)
{
	for (uint64_t i = 0; i < rounds; i++) {
		seed = seed * seed + i;
		__asm__ volatile("" : "+r"(seed));
	}
}

__attribute__((noinline)) static void parse(uint64_t percent)
{
	work(3 * (100 + percent) * ROUNDS / 100, 1);
}

__attribute__((noinline)) static void sort(void)
{
	work(5 * (uint64_t)ROUNDS, 2);
}

__attribute__((noinline)) static void emit(void)
{
	work(2 * (uint64_t)ROUNDS, 3);
}

int main(int argc, char **argv)
{
	uint64_t laps = argument(argc, argv, 1, 0), percent = argument(argc, argv, 2, 0);

	for (uint64_t done = 0; more(done, laps); done++) {
		parse(percent);
		sort();
		emit();
	}
	return 0;
}
