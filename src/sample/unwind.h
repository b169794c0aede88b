/* Follows a sample's copy of the user stack to its start, by the binaries' unwind rules. */
#pragma once

#include "sample/record.h"
#include "symbol/symbolizer.h"

/* A zeroed one is ready. */
struct unwinder {
	VEC(uint64_t) chain;
};

/* The registers to sample on this machine; 0 if its stacks cannot be unwound. */
uint64_t unwind_register_mask(void);

/* The arguments of the system call that a sample was taken in; they stay as they are if unknown. */
void unwind_arguments(const struct perf_event_attr *attr, const struct record *sample,
		      uint64_t *out, size_t count);
/* The call chain of a thread of this machine, of whose registers only two are known. */
struct words unwind_from(struct unwinder *unwinder, struct symbolizer *symbolizer, pid_t pid,
			 uint64_t sp, uint64_t pc, const unsigned char *stack, size_t stack_size);

/*
 * Gives a sample that has a copy of its stack an ordinary call chain, which lasts until the next
 * call. One that could not be followed ends with an address that nothing maps.
 */
void unwind_sample(struct unwinder *unwinder, struct symbolizer *symbolizer,
		   const struct perf_event_attr *attr, struct record *sample);
