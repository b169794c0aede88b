/* Binary search by address. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* How many items start at or below the address. Each begins with its start, and they ascend. */
static inline size_t count_at_most(const void *items, size_t count, size_t item_size,
				   uint64_t address)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = (low + count) / 2;
		const uint64_t *start = (const void *)((const char *)items + middle * item_size);

		if (*start <= address)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}
