/* An expression (model/expression.h) that is bound to a list's events, and its value for a row. */
#pragma once

#include "model/frame.h"

/*
 * NULL if the text is malformed, or names an event that the list cannot count. Of an event that
 * is in several groups, it takes the one that runs with most of the others. Release with free.
 */
struct formula *formula_compile(const char *text, const struct event_list *events);
/* Missing if an input is, or on division by zero. With a partial input, it is of that part. */
struct cell formula_evaluate(const struct formula *formula, const struct frame *frame,
			     const struct row *row);
/* The formula [above] / [below], over all the core types that count both. */
struct cell formula_ratio(int above, int below, const struct frame *frame, const struct row *row);
/* The first event that it names, or -1. */
int formula_first_event(const struct formula *formula);
