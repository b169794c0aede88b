/* Some processes with their descendants, as /proc shows them from one look to the next. */
#pragma once

#include <stdint.h>

#include "base/ids.h"

struct descendants {
	struct id_list
		pids; /* the roots too; an orphan stays, and one that has exited may linger */
	struct id_list seen; /* every process at the last look */
	long newest_pid;
	bool is_settled; /* that pid had been given out before the last look began */
};

/* With are_new, the roots are known to have no children yet. */
void descendants_init(struct descendants *tree, const struct id_list *roots, bool are_new);
void descendants_deinit(struct descendants *tree);
/* Returns whether it found more. One whose parent came and went since the last look is missed. */
bool descendants_update(struct descendants *tree);

struct tree_times {
	uint64_t cpu_ns, sys_ns;
};

/* Of those that live, and all that they have reaped; in whole clock ticks. */
struct tree_times descendants_read_times(const struct descendants *tree);
