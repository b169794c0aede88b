/* A merge of ascending runs: with a run for each CPU, a record costs a copy and a few compares. */
#include "sample/ordered_events.h"

/* A longer run is continued in another, so that what was taken from it can be freed. */
#define RUN_BYTES_MAX 32768

struct entry {
	uint64_t time_ns;
	size_t size;
};

/* Entries, each followed by its record. */
struct sorted_run {
	VEC_FIELDS(unsigned char);
	size_t taken;
	uint64_t next_ns, last_ns;
	uint64_t number;
};

static void run_free(struct sorted_run *run)
{
	if (run)
		free(run->items);
	free(run);
}

void ordered_events_deinit(struct ordered_events *order)
{
	vec_foreach (run, &order->heap)
		run_free(*run);
	vec_free(&order->heap);
	run_free(order->spent);
	*order = (struct ordered_events){ 0 };
}

static bool precedes(const struct sorted_run *a, const struct sorted_run *b)
{
	return a->next_ns != b->next_ns ? a->next_ns < b->next_ns : a->number < b->number;
}

static void heap_push(struct ordered_events *order, struct sorted_run *run)
{
	size_t at = order->heap.count;

	vec_push(&order->heap, run);

	struct sorted_run **heap = order->heap.items;

	for (; at && precedes(run, heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = run;
}

static void heap_replace_top(struct ordered_events *order, struct sorted_run *run)
{
	struct sorted_run **heap = order->heap.items;
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < order->heap.count; at = child) {
		if (child + 1 < order->heap.count && precedes(heap[child + 1], heap[child]))
			child++;
		if (!precedes(heap[child], run))
			break;
		heap[at] = heap[child];
	}
	heap[at] = run;
}

void ordered_events_add(struct ordered_events *order, uint64_t time_ns, const void *bytes,
			size_t size)
{
	struct sorted_run *run = order->open;
	struct entry entry = { time_ns, size };
	size_t needed = sizeof(entry) + size;

	if (!run || time_ns < run->last_ns || run->count + needed > RUN_BYTES_MAX) {
		bool is_continued = run && time_ns >= run->last_ns;

		run = order->open = xcalloc(1, sizeof(*run));
		if (is_continued)
			vec_reserve(run, RUN_BYTES_MAX);
		run->next_ns = time_ns;
		run->number = order->runs++;
		heap_push(order, run);
	}
	vec_reserve(run, run->count + needed);
	memcpy(run->items + run->count, &entry, sizeof(entry));
	memcpy(run->items + run->count + sizeof(entry), bytes, size);
	run->count += needed;
	run->last_ns = time_ns;
	order->bytes += size;
	if (time_ns > order->newest_ns)
		order->newest_ns = time_ns;
}

bool ordered_events_take(struct ordered_events *order, uint64_t limit_ns, struct ordered_event *out)
{
	if (!order->heap.count || order->heap.items[0]->next_ns > limit_ns)
		return false;

	struct sorted_run *run = order->heap.items[0];
	struct entry entry;

	memcpy(&entry, run->items + run->taken, sizeof(entry));
	*out = (struct ordered_event){ entry.time_ns, run->items + run->taken + sizeof(entry),
				       entry.size };
	run->taken += sizeof(entry) + entry.size;
	order->bytes -= entry.size;
	if (run->taken < run->count) {
		memcpy(&run->next_ns, run->items + run->taken, sizeof(run->next_ns));
	} else {
		if (order->open == run)
			order->open = NULL;
		run_free(order->spent);
		order->spent = run;
		run = order->heap.items[--order->heap.count];
	}
	heap_replace_top(order, run);
	return true;
}
