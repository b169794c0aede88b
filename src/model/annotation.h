/* The order in which a function's lines and instructions are read. */
#pragma once

#include "model/frame.h"

/*
 * Replaces the list with the line rows in the order of the source, each followed by its instruction
 * rows in that of their addresses. The function's own file comes before those that it inlines.
 */
void annotation_order(const struct frame *frame, struct row_list *out);
/* How much of an event a row has, with what it calls if there are stacks. */
double annotation_weight(const struct frame *frame, const struct row *row, int event);
