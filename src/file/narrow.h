/* Cutting a stored frame down to a target, such as -p's processes, and to a demand's focus. */
#pragma once

#include "model/source.h"

/* The rows from which the target's sums can be made. */
scope_set scopes_of_target(const struct target *target);
/*
 * A new frame with the rows that the demand asks for. Its "all" row is the sum of the target's
 * rows, so it fails if the file has none of that kind.
 */
struct error *frame_narrow(const struct frame *frame, const struct target *target,
			   const struct demand *demand, bool optional_scopes, struct frame **out);
/* The same of samples whose stack rows each name their thread and CPU, from which all rows follow.
 */
struct frame *frame_sum_stacks(const struct frame *frame, const struct target *target,
			       const struct demand *demand);

/* What the stacks of frame_sum_stacks weigh, and those of them that lack their start. */
struct truncation {
	double all, truncated;
};

void truncation_add(struct truncation *truncation, const struct frame *frame);
/* Adds a note if they are many. */
void truncation_note(struct truncation truncation, struct frame *frame);
