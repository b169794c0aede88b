/* sys/command.h for a command that the script has declared. Any other is really run. */
#include "sys/command.h"

#include <math.h>

#include "sim/world.h"
#include "sys/clock.h"

__typeof__(sys_command_hold) __real_sys_command_hold, __wrap_sys_command_hold;
__typeof__(sys_command_release) __real_sys_command_release, __wrap_sys_command_release;
__typeof__(sys_command_has_ended) __real_sys_command_has_ended, __wrap_sys_command_has_ended;
__typeof__(sys_command_finish) __real_sys_command_finish, __wrap_sys_command_finish;
int __real_kill(pid_t pid, int number);
int __wrap_kill(pid_t pid, int number);

static bool is_simulated(pid_t pid)
{
	return world.command && world.command->pid == pid;
}

int __wrap_sys_command_hold(struct command *command, char **words, const sigset_t *mask)
{
	if (!world.command || strcmp(words[0], world.command->comm) != 0)
		return __real_sys_command_hold(command, words, mask);
	*command = (struct command){ .pid = world.command->pid, .channel = -1 };
	return 0;
}

int __wrap_sys_command_release(struct command *command)
{
	if (!is_simulated(command->pid))
		return __real_sys_command_release(command);
	log_call("\"call\":\"exec\"");
	vec_foreach (descriptor, &world.descriptors)
		if ((*descriptor)->thread == world.command && (*descriptor)->attr.enable_on_exec)
			(*descriptor)->enabled = true;
	world.command->held = false;
	world.command_ends_ns = world.now_ns + world.command_lasts_ns;
	record_exec(world.command);
	command->running = true;
	return 0;
}

uint64_t command_run_due(void)
{
	if (!world.command_ends_ns || world.command->exited)
		return NO_DEADLINE;
	if (world.now_ns < world.command_ends_ns)
		return world.command_ends_ns;
	world_exit(world.command);
	raise(SIGCHLD);
	world.woken = true;
	return NO_DEADLINE;
}

bool __wrap_sys_command_has_ended(const struct command *command)
{
	return is_simulated(command->pid) ? world.command->exited
					  : __real_sys_command_has_ended(command);
}

int __wrap_sys_command_finish(struct command *command, uint64_t *sys_ns)
{
	if (!is_simulated(command->pid))
		return __real_sys_command_finish(command, sys_ns);

	struct usage usage = process_usage(world.command);

	*sys_ns = (uint64_t)round(usage.kernel_ns);
	*command = (struct command){ .reaped_ns = *sys_ns + (uint64_t)round(usage.user_ns) };
	return 0;
}

/* A signal that pmtop passes on must not reach the real process that has the same pid. */
int __wrap_kill(pid_t pid, int number)
{
	if (!is_simulated(pid))
		return __real_kill(pid, number);
	world.command_ends_ns = world.now_ns + 1;
	return 0;
}
