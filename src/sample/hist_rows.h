/* From the sums of an interval to the rows of a frame. */
#pragma once

#include "sample/hists.h"

struct stack_sums {
	struct sums all, truncated;
};

/* A frame that is being filled. Set the frame, and zero the rest. */
struct hist_rows {
	struct frame *frame;
	struct stack_sums *stacks; /* one for each event */
};

void hist_rows_deinit(struct hist_rows *rows);
/* Adds only the stacks, which must then be dropped from the sums. */
void hist_rows_add_stacks(struct hist_rows *rows, const struct hists *hists,
			  const struct demand *demand);
/* Adds all the sums, and completes the rows that the demand asks for. */
void hist_rows_finish(struct hist_rows *rows, const struct hists *hists,
		      const struct demand *demand);
/* Whether enough of the first event's weight is in truncated stacks to say so. */
bool hist_rows_are_truncated(const struct hist_rows *rows);
