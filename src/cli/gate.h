/* --fail-if: an expression (model/expression.h) over a total's columns and their changes. */
#pragma once

#include "cli/message.h"
#include "model/compare.h"

/* Refuses what could never be judged, and appends the keys that have to be columns. */
struct error *gate_check(const char *text, bool has_baseline, struct string_list *keys);
/*
 * For a text that passed the check. Prints the figures if it holds, or why it cannot be judged.
 * The comparison is of the total, or NULL.
 */
enum exit_status gate_judge(const char *text, const struct frame *total,
			    const struct comparison *comparison);
