/* What a thread waits for, told from the functions that it is in. */
#pragma once

#include "sample/record.h"
#include "symbol/symbolizer.h"

enum wait_kind { WAIT_ANY, WAIT_RUNNABLE, WAIT_DISK, WAIT_LOCK, WAIT_SLEEP, WAIT_KIND_COUNT };

/* Where a thread blocked. */
struct wait_site {
	struct symbolizer *symbolizer;
	struct table *clues; /* remembers what the kernel's names tell; its items need no freeing */
	uint64_t load_until_ns; /* after this, its program's names are used only if they are loaded
				 */
	pid_t pid;
	struct words chain;
	uint64_t arguments[3]; /* the system call's first */
};

/* By the kernel's part of the chain. WAIT_ANY if the kernel's symbols are hidden. */
enum wait_kind wait_kind_of_sample(const struct wait_site *site);
/* From /proc: its state, its wchan or NULL, and the system call that it is in or -1. */
enum wait_kind wait_kind_of_sleeper(const struct wait_site *site, char state, const char *wchan,
				    long call);
