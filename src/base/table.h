/*
 * A hash table of pointers. A zeroed one is empty. It does not own its items.
 *
 * With an integer key, use table_get, table_add and table_take. With a wider one, pass its
 * hash as the key, and tell colliding items apart through table_find.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct table_slot {
	uint64_t key;
	void *item;
};

struct table {
	struct table_slot *slots;
	size_t capacity;
	size_t count;
};

typedef bool table_match_fn(const void *item, const void *wanted);

void table_deinit(struct table *table);
void *table_get(const struct table *table, uint64_t key);
void *table_find(const struct table *table, uint64_t key, table_match_fn *match,
		 const void *wanted);
/* Never replaces: a key may stand for several items. The item must not be NULL. */
void table_add(struct table *table, uint64_t key, void *item);
void table_remove(struct table *table, uint64_t key, const void *item);
/* Removes and returns the key's item, if there is one. */
void *table_take(struct table *table, uint64_t key);
/* Removes the items for which drop, which may free them, returns true. */
void table_sweep(struct table *table, bool (*drop)(void *item, void *context), void *context);

void *table_next(const struct table *table, size_t *position);
/* Declares item. The body must not add or remove items. */
#define table_foreach(type, item, table)                           \
	for (size_t item##_at = 0; item##_at == 0; item##_at |= 1) \
		for (type(item); ((item) = table_next(table, &item##_at));)

uint64_t hash_bytes(const void *bytes, size_t length);

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}
