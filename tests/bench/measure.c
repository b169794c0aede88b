/*
 * measure FILE COMMAND...: writes the command's CPU seconds and peak resident bytes to FILE.
 * A child's peak starts at its parent's size, so the parent must be smaller than Python.
 */
#include <err.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static double seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
	struct rusage usage;
	int status;

	if (argc < 3)
		errx(2, "usage: measure FILE COMMAND...");

	pid_t child = fork();

	if (child == 0) {
		execvp(argv[2], argv + 2);
		err(127, "%s", argv[2]);
	}
	if (child < 0 || wait4(child, &status, 0, &usage) != child)
		err(1, "%s", argv[2]);

	FILE *out = fopen(argv[1], "w");

	if (!out)
		err(1, "%s", argv[1]);
	fprintf(out, "%f %ld\n", seconds(usage.ru_utime) + seconds(usage.ru_stime),
		usage.ru_maxrss * 1024);
	if (fclose(out))
		err(1, "%s", argv[1]);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
