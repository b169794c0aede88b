/* The row "[other]": what the "all" row has beyond the rows of a task scope. */
#pragma once

#include "count/event_groups.h"
#include "model/frame.h"

void remainder_add_rows(const struct event_groups *groups, struct frame *frame, scope_set scopes);
