/* Which row of a baseline is which of another run, where pids and addresses differ. */
#pragma once

#include "model/compare.h"
#include "model/selection.h"

#define PAIRED_SCOPES (CPU_SCOPES | TASK_SCOPES | FUNCTION_ROW_SCOPES | SCOPE_BIT(SCOPE_DSO))

/*
 * Makes a comparison of new frames, in which a row has the same identity on both sides. Tasks and
 * functions that only one side has go by name, and several of one name are added up. The later
 * total gains an empty row for each that is gone.
 */
void comparison_pair(const struct comparison *plain, scope_set scopes, struct comparison *out);
/* What a table's rows are compared by: the column that they are sorted by, or else their cost. */
struct column comparison_column(const struct comparison *paired, const struct selection *selection,
				enum scope scope);
/* As selection_apply. By default, significant changes come first, and then the largest. */
bool comparison_select(const struct comparison *paired, const struct selection *selection,
		       enum scope scope, struct row_list *out);

/* The same for the top-down call trees. It stays empty if the baseline has no stacks of the event.
 */
void comparison_pair_calls(const struct comparison *plain, int event, struct comparison *out);
/* The change in a call with its callees. id is that of a row of the plain later total's tree. */
struct change compare_call(const struct comparison *calls, const struct identity *id, int event);
