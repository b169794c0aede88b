#include "base/vec.h"

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	size_t doubled = *capacity ? *capacity * 2 : 4;

	*capacity = needed > doubled ? needed : doubled;
	return xreallocarray(items, *capacity, item_size);
}

void string_list_deinit(struct string_list *list)
{
	vec_foreach (string, list)
		free(*string);
	vec_free(list);
}

bool string_list_has(const struct string_list *list, const char *wanted)
{
	vec_foreach (string, list)
		if (!strcmp(*string, wanted))
			return true;
	return false;
}

static int compare_strings(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

void string_list_sort(struct string_list *list)
{
	vec_sort(list, compare_strings);
}
