/* Giving a total's rows the names that came late. */
#pragma once

#include "model/frame.h"

/* Merges the rows of addresses into those of their functions, in stacks too. */
void frame_rename_code(struct frame *frame, const struct table *late_names);
