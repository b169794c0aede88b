#include "sys/privilege.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/capability.h>
#include <unistd.h>

#include "base/alloc.h"

#define CAP_BIT(capability) (UINT64_C(1) << (capability))

/* CAP_SYS_ADMIN stands in for the newer two on old kernels and at Debian's paranoid level 3. */
static const uint64_t needs[] = {
	[PRIVILEGE_PERF] = CAP_BIT(CAP_PERFMON) | CAP_BIT(CAP_SYS_ADMIN) | CAP_BIT(CAP_SYS_PTRACE) |
			   CAP_BIT(CAP_IPC_LOCK),
	[PRIVILEGE_BPF] = CAP_BIT(CAP_BPF) | CAP_BIT(CAP_PERFMON) | CAP_BIT(CAP_SYS_ADMIN),
	[PRIVILEGE_SYMBOLS] =
		CAP_BIT(CAP_SYS_PTRACE) | CAP_BIT(CAP_SYSLOG) | CAP_BIT(CAP_CHECKPOINT_RESTORE),
};

/* What raising may make effective; 0 for root and for a user with no capabilities. */
static uint64_t held;

DEFINE_CLEANUP(cap_t, cap_free)

static int apply(uint64_t permitted, uint64_t effective)
{
	CLEANUP(cap_free) cap_t set = cap_init();

	if (!set)
		return -errno;
	for (cap_value_t capability = 0; capability <= CAP_LAST_CAP; capability++) {
		if (permitted & CAP_BIT(capability))
			cap_set_flag(set, CAP_PERMITTED, 1, &capability, CAP_SET);
		if (effective & CAP_BIT(capability))
			cap_set_flag(set, CAP_EFFECTIVE, 1, &capability, CAP_SET);
	}
	return cap_set_proc(set) ? -errno : 0;
}

bool sys_is_setuid(void)
{
	return getuid() != geteuid() || getgid() != getegid();
}

static uint64_t permitted_set(void)
{
	CLEANUP(cap_free) cap_t set = cap_get_proc();
	uint64_t permitted = 0;

	for (cap_value_t capability = 0; set && capability <= CAP_LAST_CAP; capability++) {
		cap_flag_value_t flag;

		if (!cap_get_flag(set, capability, CAP_PERMITTED, &flag) && flag == CAP_SET)
			permitted |= CAP_BIT(capability);
	}
	return permitted;
}

bool sys_has_capability(int capability)
{
	return permitted_set() & CAP_BIT(capability);
}

int sys_privilege_init(void)
{
	uint64_t useful = needs[PRIVILEGE_PERF] | needs[PRIVILEGE_BPF] | needs[PRIVILEGE_SYMBOLS];

	if (geteuid() == 0)
		return 0;

	uint64_t permitted = permitted_set();

	held = permitted & useful;
	/* Emptying the inheritable set empties the ambient one too. */
	return permitted ? apply(held, 0) : 0;
}

static void make_effective(uint64_t capabilities)
{
	int saved = errno;

	/* Failing to raise only gets a call refused; failing to lower would leave files exposed. */
	if (held && apply(held, held & capabilities) && !capabilities)
		abort();
	errno = saved;
}

void sys_privilege_raise(enum privilege privilege)
{
	make_effective(needs[privilege]);
}

void sys_privilege_lower(void)
{
	make_effective(0);
}

int sys_privilege_drop(void)
{
	return held ? apply(0, 0) : 0;
}
