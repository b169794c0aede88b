#include "base/ids.h"

#include <ctype.h>
#include <limits.h>

static size_t lower_bound(const struct id_list *list, int id)
{
	size_t low = 0, high = list->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (list->items[middle] < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool id_list_has(const struct id_list *list, int id)
{
	size_t at = lower_bound(list, id);

	return at < list->count && list->items[at] == id;
}

void id_list_add(struct id_list *list, int id)
{
	size_t at = lower_bound(list, id);

	if (at == list->count || list->items[at] != id)
		vec_insert(list, at, id);
}

static bool take_id(const char **text, long *id)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	*id = strtol(*text, &end, 10);
	*text = end;
	return *id < INT_MAX;
}

bool id_list_parse(struct id_list *list, const char *text)
{
	static const char separators[] = ", \t\n";
	long named = 0;

	for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
		long first, last;

		if (!take_id(&text, &first))
			return false;
		last = first;
		if (*text == '-') {
			text++;
			if (!take_id(&text, &last) || last < first)
				return false;
		}
		if (last - first >= ID_LIST_MAX - named)
			return false;
		named += last - first + 1;
		for (long id = first; id <= last; id++)
			id_list_add(list, (int)id);
	}
	return true;
}

void id_list_format(const struct id_list *list, struct buffer *out)
{
	for (size_t first = 0, last; first < list->count; first = last + 1) {
		last = first;
		while (last + 1 < list->count && list->items[last + 1] == list->items[last] + 1)
			last++;
		buffer_printf(out, "%s%d", first ? "," : "", list->items[first]);
		if (last > first)
			buffer_printf(out, "-%d", list->items[last]);
	}
}
