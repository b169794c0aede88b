/* tableless ROUNDS: to be built with frame pointers, and without unwind tables. */
#include <stdlib.h>

static volatile long sum;

static void leaf(long rounds)
{
	for (long i = 0; i < rounds; i++)
		sum++;
}

static void frameless(long rounds);

static void middle(long rounds)
{
	leaf(rounds);
	frameless(rounds);
}

/* It runs with its caller's frame record, whose call is to an address just below its own. */
/* NOLINTNEXTLINE(clang-diagnostic-unknown-attributes): only gcc builds this */
__attribute__((noinline, optimize("O1", "omit-frame-pointer"))) static void frameless(long rounds)
{
	for (long i = 0; i < rounds; i++)
		sum++;
}

int main(int argc, char **argv)
{
	middle(argc > 1 ? strtol(argv[1], NULL, 10) : 0);
	return 0;
}
