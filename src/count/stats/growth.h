/* A total that the kernel keeps, read once in each round. */
#pragma once

#include "base/units.h"
#include "model/quantity.h"

struct kernel_total {
	uint64_t last;
	uint64_t round; /* in which that was read, from 1; or 0 */
};

/* Not counted unless it was also read in the round before, and has not been reset. */
static inline struct quantity total_growth(struct kernel_total *total, uint64_t round, uint64_t now)
{
	struct kernel_total before = *total;

	*total = (struct kernel_total){ now, round };
	return before.round && before.round + 1 == round && now >= before.last
		       ? quantity_exact(now - before.last)
		       : NOT_COUNTED;
}

static inline struct quantity quantity_at_most(struct quantity quantity, uint64_t most)
{
	return (struct quantity){ quantity.amount < most ? quantity.amount : most, quantity.state };
}
