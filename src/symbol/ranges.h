/*
 * Address ranges that may overlap, each with the position of its name in some file. They are
 * sorted in short runs, so that however many there are, no step of loading them takes long.
 */
#pragma once

#include <stdint.h>

#include "base/vec.h"

#define RANGE_SIZE_MAX ((1U << 30) - 1)
/* Ranges past this many are ignored. */
#define RANGES_MAX (1 << 22)

struct range {
	uint64_t start;
	uint32_t name;
	unsigned int size : 30;
	unsigned int rank : 2; /* among aliases, the higher is the better name */
};

struct ranges {
	VEC_FIELDS(struct range);
	VEC(uint32_t) longest; /* for each run, its greatest size */
	size_t sorted;
};

/* A size of 0, or one above the limit, adds nothing. */
void ranges_add(struct ranges *ranges, uint64_t start, uint64_t size, uint32_t name,
		unsigned int rank);
void ranges_deinit(struct ranges *ranges);

typedef void range_fn(const struct range *range, void *context);
/* Calls back for every range that holds the address. */
void ranges_find(struct ranges *ranges, uint64_t address, range_fn *each, void *context);
/* The one that starts last, at or below the address; or NULL. It lasts until the next is added. */
const struct range *ranges_find_last(struct ranges *ranges, uint64_t address);
/* The lowest start above the address, or UINT64_MAX. */
uint64_t ranges_next_start(struct ranges *ranges, uint64_t address);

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
