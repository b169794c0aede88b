#include "symbol/ranges.h"

#include <sys/param.h>

#include "base/units.h"

#define RUN_LENGTH 4096

static int compare_starts(const void *a, const void *b)
{
	return ORDER(((const struct range *)a)->start, ((const struct range *)b)->start);
}

static void sort_last_run(struct ranges *ranges)
{
	if (ranges->sorted == ranges->count)
		return;

	size_t first = (ranges->longest.count - 1) * RUN_LENGTH;

	qsort(ranges->items + first, ranges->count - first, sizeof(struct range), compare_starts);
	ranges->sorted = ranges->count;
}

void ranges_add(struct ranges *ranges, uint64_t start, uint64_t size, uint32_t name,
		unsigned int rank)
{
	if (!size || size > RANGE_SIZE_MAX || ranges->count == RANGES_MAX)
		return;
	if (ranges->count % RUN_LENGTH == 0) {
		sort_last_run(ranges);
		vec_push(&ranges->longest, 0);
	}

	uint32_t *longest = &ranges->longest.items[ranges->longest.count - 1];

	*longest = MAX(*longest, (uint32_t)size);
	vec_push(ranges, (struct range){ start, name, size & RANGE_SIZE_MAX, rank & 3 });
}

void ranges_deinit(struct ranges *ranges)
{
	vec_free(&ranges->longest);
	vec_free(ranges);
	ranges->sorted = 0;
}

void ranges_find(struct ranges *ranges, uint64_t address, range_fn *each, void *context)
{
	sort_last_run(ranges);
	for (size_t first = 0; first < ranges->count; first += RUN_LENGTH) {
		const struct range *run = ranges->items + first;
		uint32_t longest = ranges->longest.items[first / RUN_LENGTH];
		size_t i = count_at_most(run, MIN(RUN_LENGTH, ranges->count - first), sizeof(*run),
					 address);

		while (i-- && address - run[i].start < longest)
			if (address - run[i].start < run[i].size)
				each(&run[i], context);
	}
}

const struct range *ranges_find_last(struct ranges *ranges, uint64_t address)
{
	const struct range *last = NULL;

	if (!ranges->items)
		return NULL;
	sort_last_run(ranges);
	for (size_t first = 0; first < ranges->count; first += RUN_LENGTH) {
		const struct range *run = ranges->items + first;
		size_t count = count_at_most(run, MIN(RUN_LENGTH, ranges->count - first),
					     sizeof(*run), address);

		if (count && (!last || run[count - 1].start > last->start))
			last = &run[count - 1];
	}
	return last;
}

uint64_t ranges_next_start(struct ranges *ranges, uint64_t address)
{
	uint64_t next = UINT64_MAX;

	sort_last_run(ranges);
	for (size_t first = 0; first < ranges->count; first += RUN_LENGTH) {
		const struct range *run = ranges->items + first;
		size_t length = MIN(RUN_LENGTH, ranges->count - first);
		size_t count = count_at_most(run, length, sizeof(*run), address);

		if (count < length)
			next = MIN(next, run[count].start);
	}
	return next;
}
