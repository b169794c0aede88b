/* Every built-in column, and the keys that are taken. */
#pragma once

#include "model/events.h"

/* In display order. */
extern const struct column column_table[];
extern const size_t column_table_size;

/* The keys of CSV that are no column: what each line begins with, and what it ends with. */
#define FRAME_KEY_COUNT 6
#define LEADING_KEY_COUNT 5
#define PARTIAL_KEYS "partial_keys"
extern const struct frame_key {
	const char *key, *help;
} frame_keys[FRAME_KEY_COUNT];

bool key_is_of_frame(const char *key);
/* Whether a user's column may not have the key. With any other, it hides a built-in one. */
bool column_key_is_reserved(const char *key);
/* The optional quantities that a built-in column, named by key or heading, is made from. */
quantity_set column_key_needs(const char *key);
