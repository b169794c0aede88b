/* Turns a sample's instruction pointer and call chain into locations. */
#pragma once

#include "sample/record.h"
#include "symbol/symbolizer.h"

/* Deeper stacks lose their outermost frames. */
#define STACK_DEPTH_MAX 1024

/* From the innermost frame outwards. The objects are borrowed, as symbolizer_locate's are. */
struct stack {
	size_t depth;	/* at least 1 */
	bool truncated; /* the last is not known to be the outermost */
	struct location frames[STACK_DEPTH_MAX];
};

struct location sample_locate(struct symbolizer *symbolizer, const struct record *sample);
void stack_locate(struct symbolizer *symbolizer, const struct record *sample, struct stack *out);
