/* What a column means, down to the event that it counts. */
#pragma once

#include "model/catalog.h"
#include "model/events.h"

/* Whether only a catalog can say what the column's event is. */
bool column_help_needs_catalog(const struct column *column, const struct event_list *list);
/* Translated, and to be freed. The catalog may be NULL. */
char *column_help(const struct column *column, const struct event_list *list,
		  const struct catalog *catalog);
