/* children [CHILDREN [ROUNDS [GAP_MS]]]: processes named "child" spin and exit, one at a time. */
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

int main(int argc, char **argv)
{
	uint64_t children = argument(argc, argv, 1, 0), rounds = argument(argc, argv, 2, 100000);
	uint64_t gap_ms = argument(argc, argv, 3, 0);

	for (uint64_t done = 0; more(done, children); done++) {
		pid_t child = fork();

		if (child == 0) {
			prctl(PR_SET_NAME, "child");
			spin(rounds);
			_exit(0);
		}
		if (child < 0 || wait(NULL) != child)
			err(1, "fork");
		if (gap_ms)
			pace(gap_ms);
	}
	return 0;
}
