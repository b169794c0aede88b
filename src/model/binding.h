/* The columns of a list of events: the built-in ones that it allows, the user's, its own. */
#pragma once

#include "model/events.h"

/* Makes the list's columns. */
void event_list_finish(struct event_list *list);
/* The user's own ratios, which every list finished from now on gains. */
void metrics_define_for_user(const char *key, const char *formula);
