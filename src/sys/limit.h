/* The limits on open descriptors, of which every event takes one, and on memory for rings. */
#pragma once

#include <stddef.h>

/* Raises the soft limit as far as is allowed, and returns the limit then in force. */
size_t sys_raise_descriptor_limit(void);
/* Gives a child that is about to run the user's command the limit that pmtop was given. */
void sys_restore_descriptor_limit(void);
/* In bytes; SIZE_MAX if there is none. */
size_t sys_locked_memory_limit(void);
