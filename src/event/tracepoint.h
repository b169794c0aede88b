/* The kernel's tracepoints, as tracefs lists them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"

/* Appends the names that match a glob such as "sched:sched_*", sorted. Fails if it cannot look. */
struct error *tracepoint_match(const char *pattern, struct string_list *out);
bool tracepoint_id(const char *name, uint64_t *out);
/* Reads a file below the directory of events, such as "sched/sched_switch/format". */
int tracepoint_read_file(struct buffer *out, const char *path);
