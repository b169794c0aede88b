#include "tui/preferences.h"

void preferences_copy(struct preferences *to, const struct preferences *from)
{
	*to = *from;
	name_ref(to->sort);
	name_ref(to->set);
	name_ref(to->events);
}

void preferences_deinit(struct preferences *preferences)
{
	name_set(&preferences->sort, NULL);
	name_set(&preferences->set, NULL);
	name_set(&preferences->events, NULL);
}
