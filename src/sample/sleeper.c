#include "sample/sleeper.h"

#include "sys/attribute.h"
#include "sys/privilege.h"
#include "sys/regular.h"
#include "task/proc.h"

#define KTHREADD_PID 2
#define STACK_BYTES 32768

struct system_call {
	long number; /* -1 outside one, as in a page fault */
	uint64_t arguments[6];
	uint64_t sp, pc;
};

static bool is_of_kernel(pid_t pid, const struct task_stat *stat)
{
	return (pid == KTHREADD_PID || stat->ppid == KTHREADD_PID) &&
	       !task_own_namespace(&(struct stat){ 0 });
}

bool is_kernel_thread(pid_t pid, pid_t tid)
{
	struct task_stat stat;

	return pid == tid && !task_read_stat(pid, tid, &stat) && is_of_kernel(pid, &stat);
}

/* "202 0x7f01 0x80 0x2 0x0 0x0 0x0 0x7ffd10 0x7f9a23", "-1 0x7ffd10 0x7f9a23" or "running" */
static bool parse_system_call(char *text, struct system_call *out)
{
	uint64_t words[8];
	size_t count = 0;

	out->number = strtol(text, &text, 10);
	for (; *text == ' ' && count < ARRAY_SIZE(words); count++)
		words[count] = strtoull(text, &text, 16);
	if (count < 2)
		return false;
	if (count == ARRAY_SIZE(words))
		memcpy(out->arguments, words, sizeof(out->arguments));
	out->sp = words[count - 2];
	out->pc = words[count - 1];
	return true;
}

static size_t read_stack(pid_t pid, pid_t tid, uint64_t sp, unsigned char out[STACK_BYTES])
{
	AUTO_FREE char *path = xasprintf("/proc/%d/task/%d/mem", pid, tid);
	struct regular_file memory;

	if (sys_regular_open(&memory, path, REGULAR_PRIVILEGED))
		return 0;

	ssize_t length = sys_regular_read(&memory, out, STACK_BYTES, sp);

	sys_regular_close(&memory);
	return length < 0 ? 0 : (size_t)length;
}

bool sleeper_read(struct unwinder *unwinder, struct wait_site *site, pid_t tid, enum wait_kind *out)
{
	pid_t pid = site->pid;
	struct system_call call = { .number = -1 };
	unsigned char stack[STACK_BYTES];
	struct task_stat stat;

	if (task_read_stat(pid, tid, &stat) || task_has_ended(&stat, tid) ||
	    is_of_kernel(pid, &stat) || stat.state == 'R')
		return false;
	sys_privilege_raise(PRIVILEGE_SYMBOLS);

	AUTO_FREE char *text = sys_read_string("/proc/%d/task/%d/syscall", pid, tid);
	AUTO_FREE char *wchan = sys_read_string("/proc/%d/task/%d/wchan", pid, tid);

	sys_privilege_lower();
	*out = stat.state == 'D' ? WAIT_DISK : WAIT_ANY;
	if (!text)
		return true;
	if (!parse_system_call(text, &call))
		return false;
	memcpy(site->arguments, call.arguments, sizeof(site->arguments));
	site->chain = unwind_from(unwinder, site->symbolizer, pid, call.sp, call.pc, stack,
				  read_stack(pid, tid, call.sp, stack));
	*out = wait_kind_of_sleeper(site, stat.state, wchan, call.number);
	return true;
}
