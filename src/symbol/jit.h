/*
 * Code that a process generated, as an object whose offsets are addresses. Runtimes name it by
 * appending lines of "start size name" to /tmp/perf-PID.map.
 */
#pragma once

#include "symbol/evidence.h"
#include "symbol/object.h"

/* The evidence is NULL for a live process. */
struct object *jit_create(pid_t pid, struct evidence *evidence);
/* Says that its code ran again, so that the map is checked for growth before it is next used. */
void jit_touch(struct object *object);
