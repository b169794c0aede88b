#include "sys/command.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "sys/limit.h"
#include "sys/privilege.h"

#define SIGNAL_STATUS_BASE 128

static _Noreturn void run_child(int channel, char **words, const sigset_t *mask)
{
	int failure = -sys_privilege_drop();
	char go;

	sys_restore_descriptor_limit();
	if (read(channel, &go, 1) == 1) {
		sigprocmask(SIG_SETMASK, mask, NULL);
		if (!failure && execvp(words[0], words))
			failure = errno;
		send(channel, &failure, sizeof(failure), MSG_NOSIGNAL);
	}
	_exit(EXIT_FAILURE);
}

/* Returns in both processes, each with its end of the channel. In the child, the pid is 0. */
static int fork_with_channel(struct command *command)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -errno;

	pid_t pid = fork();
	int result = pid < 0 ? -errno : 0;

	close(ends[pid != 0]);
	if (result)
		close(ends[0]);
	else
		*command = (struct command){ .pid = pid, .channel = ends[pid == 0] };
	return result;
}

int sys_command_hold(struct command *command, char **words, const sigset_t *mask)
{
	int result = fork_with_channel(command);

	if (!result && !command->pid)
		run_child(command->channel, words, mask);
	return result;
}

/*
 * A mere fork of a program with file capabilities is not dumpable, so its maps could not be read;
 * making it so would show its user the memory of the privileged parent.
 */
int sys_command_start_self(struct command *command, const char *name)
{
	int result = fork_with_channel(command);

	if (result || command->pid)
		return result;
	if (!sys_privilege_drop() && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
	    dup2(command->channel, STDIN_FILENO) == STDIN_FILENO)
		execl("/proc/self/exe", name, (char *)NULL);
	_exit(EXIT_FAILURE);
}

int sys_command_set_cpus(const struct command *command, const struct id_list *cpus)
{
	size_t size = CPU_ALLOC_SIZE((size_t)cpus->items[cpus->count - 1] + 1);
	AUTO_FREE cpu_set_t *set = xcalloc(1, size);

	for (size_t i = 0; i < cpus->count; i++)
		CPU_SET_S((size_t)cpus->items[i], size, set);
	return sched_setaffinity(command->pid, size, set) ? -errno : 0;
}

int sys_command_release(struct command *command)
{
	int failure = 0;

	/* A successful exec closes the other end with nothing said. */
	if (send(command->channel, "", 1, MSG_NOSIGNAL) < 0 ||
	    read(command->channel, &failure, sizeof(failure)) < 0)
		failure = errno;
	command->running = !failure;
	return -failure;
}

bool sys_command_has_ended(const struct command *command)
{
	siginfo_t info = { 0 };

	return command->pid &&
	       (waitid(P_PID, (id_t)command->pid, &info, WEXITED | WNOHANG | WNOWAIT) ||
		info.si_pid);
}

static uint64_t timeval_to_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * NS_PER_US;
}

int sys_command_finish(struct command *command, uint64_t *sys_ns)
{
	struct rusage usage = { 0 };
	int status = 0;

	close(command->channel);
	wait4(command->pid, &status, 0, &usage);
	*sys_ns = timeval_to_ns(usage.ru_stime);
	*command = (struct command){ .reaped_ns = *sys_ns + timeval_to_ns(usage.ru_utime) };
	return WIFSIGNALED(status) ? SIGNAL_STATUS_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}
