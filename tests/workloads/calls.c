/* calls [LAPS]: leaf() does all the work, three parts for often() and one for seldom(). */
#include "workload.h"

#define ROUNDS 500000

static volatile uint64_t laps_done;

__attribute__((noinline)) static void count_lap(void)
{
	laps_done++;
}

/* Each function does something after a call, or the compiler would give it no frame. */
__attribute__((noinline)) static void leaf(uint64_t rounds)
{
	count_lap();
	for (uint64_t i = 0; i < rounds; i++)
		__asm__ volatile("" : "+r"(i));
	laps_done++;
}

__attribute__((noinline)) static void often(void)
{
	leaf(3 * (uint64_t)ROUNDS);
	laps_done++;
}

__attribute__((noinline)) static void seldom(void)
{
	leaf(ROUNDS);
	laps_done++;
}

int main(int argc, char **argv)
{
	for (uint64_t done = 0, laps = argument(argc, argv, 1, 0); more(done, laps); done++) {
		often();
		seldom();
	}
	return 0;
}
