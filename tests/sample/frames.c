/* frames LAPS ROUNDS: spends known parts of its time under frames that are hard to unwind. */
#include <signal.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))
/* After a call, this keeps it from becoming a jump. */
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

#ifndef LOCAL_BYTES
#define LOCAL_BYTES 8
#endif

static long unit;

/* Each round waits for the last, so its time does not depend on where the loop lies. */
static inline __attribute__((always_inline)) void inlined_loop(long rounds)
{
	for (unsigned long product = 1; rounds; rounds--) {
		product *= product;
		__asm__ volatile("" : "+r"(product), "+r"(rounds));
	}
}

NOINLINE static void leaf(long parts)
{
	inlined_loop(parts * unit);
}

NOINLINE static void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		leaf(6);
	NO_TAIL_CALL();
}

static int compare(const void *a, const void *b)
{
	leaf(5);
	return *(const int *)a - *(const int *)b;
}

NOINLINE static void sort(void)
{
	int pair[] = { 2, 1 };

	qsort(pair, 2, sizeof(*pair), compare);
	NO_TAIL_CALL();
}

static void handler(int number)
{
	(void)number;
	leaf(4);
	NO_TAIL_CALL();
}

NOINLINE static void interrupted(void)
{
	raise(SIGUSR1);
	NO_TAIL_CALL();
}

NOINLINE static void outer(void)
{
	inlined_loop(3 * unit);
}

NOINLINE static void roomy(void)
{
	char local[LOCAL_BYTES];

	leaf(2);
	__asm__ volatile("" ::"r"(local) : "memory");
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	unit = strtol(argv[2], NULL, 10);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler }, NULL);
	for (long laps = strtol(argv[1], NULL, 10); laps; laps--) {
		recurse(19);
		sort();
		interrupted();
		outer();
		roomy();
	}
	return 0;
}
