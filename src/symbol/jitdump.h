/*
 * jit-PID.dump, in which a runtime logs each function that it generates or moves, with the time.
 * It maps the file, so that a profiler sees the path.
 */
#pragma once

#include "base/name.h"
#include "sys/regular.h"

/* On CLOCK_MONOTONIC, both included. */
struct time_span {
	uint64_t first_ns, last_ns;
};

/* For samples whose times are unknown, or on another clock. */
#define ANY_TIME ((struct time_span){ 0, UINT64_MAX })

struct jitdump;

/* The pid in the name of such a file; 0 for any other path. */
pid_t jitdump_pid(const char *path);
/* Takes the descriptor. */
struct jitdump *jitdump_create(struct regular_file file);
void jitdump_destroy(struct jitdump *dump);
DEFINE_CLEANUP(struct jitdump *, jitdump_destroy)

/* Reads a few hundred records. True if there are no more for now. */
bool jitdump_step(struct jitdump *dump);
uint64_t jitdump_size_read(const struct jitdump *dump);
/* A damaged one names nothing: what it no longer tells may have replaced what it told. */
bool jitdump_is_damaged(const struct jitdump *dump);
/* Whether code was put at the address after the span's first moment, and within it. */
bool jitdump_replaces(struct jitdump *dump, uint64_t address, struct time_span span);
/* The one function that was at the address throughout the span, a new reference; or NULL. */
name_t jitdump_find(struct jitdump *dump, uint64_t address, struct time_span span);
