/* Notices that -p names idle processes whose children do the work. */
#pragma once

#include "model/frame.h"
#include "task/descendants.h"

struct idle_parent {
	struct descendants tree;
	uint64_t children_ns, looked_at_ns; /* their CPU time, and when that was read */
	unsigned int looks;
	bool has_busy_children;
};

void idle_parent_init(struct idle_parent *parent, const struct id_list *pids);
void idle_parent_deinit(struct idle_parent *parent);
/* Takes an interval of those processes, and may add a note to it. */
void idle_parent_check(struct idle_parent *parent, const struct id_list *pids, struct frame *frame);
