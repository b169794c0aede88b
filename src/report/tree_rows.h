/* Which calls of a tree a report has. */
#pragma once

#include "model/stacks.h"

/* A terminal has no room for smaller calls. */
#define TREE_LEAST_PCT 0.1

/*
 * As selection_apply, but depth first, and every call keeps those above it: top leaves the largest
 * calls, and filter the paths through those that match. Calls keep the numbers of the whole tree.
 */
bool tree_rows_select(const struct selection *selection, struct frame *tree, struct row_list *out);
