#include "tui/choice.h"

#include "base/text.h"
#include "model/events.h"

/* Offsets into a list. */
struct item {
	size_t start, end; /* of the name */
	size_t next;	   /* after its closing brace and that one's modifiers, if it has them */
};

static bool next_item(const char *list, struct item *item)
{
	item->start = item->next + strspn(list + item->next, ",{ ");
	item->end = item->start + event_name_length(list + item->start, ",}");
	item->next = item->end + strcspn(list + item->end, ",");
	return item->next > item->start;
}

void choice_names(const char *list, struct string_list *out)
{
	for (struct item item = { 0 }; next_item(list, &item);)
		vec_push(out, xstrndup(list + item.start, item.end - item.start));
}

/* Takes one comma with the name, or the braces of a group that it leaves empty. */
static char *cut_out(const char *list, struct item item)
{
	bool opens = item.start && list[item.start - 1] == '{', closes = list[item.end] == '}';

	if (opens && closes) {
		item.start--;
		item.end = item.next;
	}
	if (list[item.end] == ',')
		item.end++;
	else if (item.start)
		item.start--;
	return xasprintf("%.*s%s", (int)item.start, list, list + item.end);
}

char *choice_toggle(const char *list, const char *event)
{
	for (struct item item = { 0 }; next_item(list, &item);)
		if (item.end - item.start == strlen(event) && starts_with(list + item.start, event))
			return cut_out(list, item);
	return xasprintf("%s%s%s", list, *list ? "," : "", event);
}
