/* The top-down categories of the built-in sets, and their names in the vendor tables. */
#pragma once

#include "event/pmu_events.h"

/* The metric behind a column's key, if the table has it and a group of its parts. To be freed. */
char *topdown_find_category(const struct pmu_events *table, const char *key);
