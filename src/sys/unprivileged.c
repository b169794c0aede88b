#include "sys/unprivileged.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/stall.h"

#define NOBODY 65534
#define PATIENCE_MS 30000
#define SIGNAL_CHECK_MS 100

static bool drop_rights(void)
{
	if (geteuid() == 0 && (setgroups(0, NULL) || setresgid(NOBODY, NOBODY, NOBODY) ||
			       setresuid(NOBODY, NOBODY, NOBODY)))
		return false;

	cap_t none = cap_init();
	bool dropped = none && !cap_set_proc(none);

	cap_free(none);
	return dropped && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
}

static _Noreturn void run_child(char *const *words, char *const *environment, int output)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	sigset_t none;

	sigemptyset(&none);
	if (dup2(output, STDOUT_FILENO) >= 0 && dup2(null, STDIN_FILENO) >= 0 &&
	    dup2(null, STDERR_FILENO) >= 0 && !sigprocmask(SIG_SETMASK, &none, NULL) &&
	    !chdir("/") && drop_rights())
		execve(words[0], words, environment);
	_exit(EXIT_FAILURE);
}

static int await_output(int fd)
{
	for (int waited_ms = 0; waited_ms < PATIENCE_MS; waited_ms += SIGNAL_CHECK_MS) {
		int ready =
			poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, SIGNAL_CHECK_MS);

		if (ready)
			return ready < 0 ? -errno : 0;
		if (stall_pending_signal())
			return -EINTR;
	}
	return -ETIME;
}

static int read_output(int fd, size_t limit, struct buffer *output)
{
	while (output->count <= limit) {
		char bytes[16384];
		int failure = await_output(fd);

		if (failure)
			return failure;

		ssize_t length = read(fd, bytes, sizeof(bytes));

		if (length <= 0)
			return length ? -errno : 0;
		buffer_add(output, bytes, (size_t)length);
	}
	return -EFBIG;
}

int sys_run_unprivileged(char *const *words, char *const *environment, size_t limit,
			 struct buffer *output)
{
	int ends[2], status = 0;

	if (pipe2(ends, O_CLOEXEC))
		return -errno;

	pid_t child = fork();
	int result = child < 0 ? -errno : 0;

	if (!child)
		run_child(words, environment, ends[1]);
	close(ends[1]);
	if (!result)
		result = read_output(ends[0], limit, output);
	close(ends[0]);
	if (child < 0)
		return result;
	if (result)
		kill(child, SIGKILL);
	waitpid(child, &status, 0);
	return result || !status ? result : -ECHILD;
}
