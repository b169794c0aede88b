/* The kernel's tracepoints, as tracefs lists them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/vec.h"

/* Appends the names that match a glob such as "sched:sched_*", sorted. Fails if it cannot look. */
struct error *tracepoint_match(const char *pattern, struct string_list *out);
bool tracepoint_id(const char *name, uint64_t *out);
