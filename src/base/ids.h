/* Sorted sets of CPU, process or thread ids, and their text form: 0-3,8 */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

/* No list may name more ids than this. */
#define ID_LIST_MAX 65536

struct id_list {
	VEC_FIELDS(int);
};

void id_list_add(struct id_list *list, int id);
bool id_list_has(const struct id_list *list, int id);
/* Adds the ids in text, separated by commas or spaces. False if it is malformed or too long. */
bool id_list_parse(struct id_list *list, const char *text);
void id_list_format(const struct id_list *list, struct buffer *out);
