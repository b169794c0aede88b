/*
 * Capabilities given by setcap stay permitted but not effective, and are raised around the few
 * calls that need them. Root keeps its rights throughout, as with any other program.
 */
#pragma once

#include <stdbool.h>

enum privilege {
	PRIVILEGE_PERF,	   /* opening events and mapping rings */
	PRIVILEGE_BPF,	   /* loading programs and using their maps */
	PRIVILEGE_SYMBOLS, /* other users' maps and binaries, and kernel addresses */
};

bool sys_is_setuid(void);
/* Call first: drops for good every capability that pmtop has no use for. */
int sys_privilege_init(void);
/* Raises those of the needed capabilities that are permitted. Neither call changes errno. */
void sys_privilege_raise(enum privilege privilege);
void sys_privilege_lower(void);
/* For a child that is about to run the user's command. */
int sys_privilege_drop(void);
/* Whether a CAP_* value is in the permitted set. */
bool sys_has_capability(int capability);
