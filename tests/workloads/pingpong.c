/* pingpong [ROUNDS]: two processes pass a byte back and forth: two switches a round on one CPU. */
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

int main(int argc, char **argv)
{
	uint64_t rounds = argument(argc, argv, 1, 0);
	int ping[2], pong[2];
	char byte = 0;

	if (pipe(ping) || pipe(pong))
		err(1, "pipe");

	pid_t child = fork();

	if (child < 0)
		err(1, "fork");
	if (child == 0) {
		close(ping[1]);
		while (read(ping[0], &byte, 1) == 1 && write(pong[1], &byte, 1) == 1)
			continue;
		return 0;
	}
	close(pong[1]);
	for (uint64_t done = 0; more(done, rounds); done++)
		if (write(ping[1], &byte, 1) != 1 || read(pong[0], &byte, 1) != 1)
			errx(1, "the other process has gone");
	close(ping[1]);
	return wait(NULL) != child;
}
