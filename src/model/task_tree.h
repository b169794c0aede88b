/* Processes under their parents, and cgroups under theirs. */
#pragma once

#include "model/selection.h"

#define TASK_TREE_SCOPES (SCOPE_BIT(SCOPE_PROCESS) | SCOPE_BIT(SCOPE_CGROUP))

/* Where a row is in a tree. */
struct branch {
	int depth;
	bool has_children, is_open;
	bool is_last; /* of its siblings; set only in a tree of tasks */
};

struct branch_list {
	VEC_FIELDS(struct branch);
};

struct task_tree_request {
	const struct selection *selection;
	enum scope scope;
	/* Optional. A folded row has the sums of all below it, which are not listed. */
	bool (*is_folded)(const struct identity *id, const void *context);
	const void *context;
};

/*
 * Replaces the lists with the selected rows and their ancestors, depth first. Siblings are sorted
 * by the sums of their subtrees. The rows are copies, in the new frame that is returned, whose
 * top_only says if the selection's top left some out.
 */
struct frame *task_tree_select(const struct frame *frame, const struct task_tree_request *request,
			       struct row_list *rows, struct branch_list *branches);
