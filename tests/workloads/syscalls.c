/* syscalls [ROUNDS]: one system call a round, so nearly all its time is the kernel's. */
#include <unistd.h>

#include "workload.h"

int main(int argc, char **argv)
{
	uint64_t rounds = argument(argc, argv, 1, 0);

	for (uint64_t done = 0; more(done, rounds); done++)
		getppid();
	return 0;
}
