/* Who pmtop is on the simulated machine, and its limits: sys/limit.h, privilege.h and bpf.h. */
#include <errno.h>
#include <pwd.h>
#include <unistd.h>

#include "sim/world.h"
#include "sys/bpf.h"
#include "sys/limit.h"
#include "sys/privilege.h"

/* The standard streams, the signal descriptor and the output file. */
#define OTHER_DESCRIPTORS 5

bool world_is_out_of_descriptors(void)
{
	return (long)world.descriptors.count + OTHER_DESCRIPTORS >= world.soft_limit;
}

size_t sys_raise_descriptor_limit(void)
{
	world.soft_limit = world.hard_limit;
	return (size_t)world.soft_limit;
}

void sys_restore_descriptor_limit(void)
{
}

size_t sys_locked_memory_limit(void)
{
	return (size_t)world.locked_limit;
}

bool sys_has_capability(int capability)
{
	return world.capabilities >> capability & 1;
}

bool sys_is_setuid(void)
{
	return false;
}

int sys_privilege_init(void)
{
	return 0;
}

void sys_privilege_raise(enum privilege privilege UNUSED)
{
}

void sys_privilege_lower(void)
{
}

int sys_privilege_drop(void)
{
	return 0;
}

/* The linker's --wrap sends pmtop's calls of these functions here. */
uid_t __real_geteuid(void);
uid_t __wrap_geteuid(void);
uid_t __wrap_getuid(void);
struct passwd *__wrap_getpwuid(uid_t uid);
struct passwd *__wrap_getpwnam(const char *name);
__typeof__(sys_bpf_load) __wrap_sys_bpf_load;

/* The simulated root is whoever runs the test, so that the test's files are its own. */
uid_t __wrap_geteuid(void)
{
	return world.uid ? (uid_t)world.uid : __real_geteuid();
}

uid_t __wrap_getuid(void)
{
	return __wrap_geteuid();
}

struct passwd *__wrap_getpwuid(uid_t uid)
{
	static struct passwd entry;

	entry = (struct passwd){ .pw_name = table_get(&world.users, uid), .pw_uid = uid };
	return entry.pw_name ? &entry : NULL;
}

struct passwd *__wrap_getpwnam(const char *name)
{
	for (size_t i = 0; i < world.users.capacity; i++)
		if (world.users.slots[i].item && !strcmp(world.users.slots[i].item, name))
			return __wrap_getpwuid((uid_t)world.users.slots[i].key);
	return NULL;
}

int __wrap_sys_bpf_load(const void *image UNUSED, size_t size UNUSED,
			const struct sys_bpf_map *maps UNUSED, size_t map_count UNUSED,
			struct sys_bpf **out UNUSED)
{
	return -EPERM;
}
