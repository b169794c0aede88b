/*
 * Names that came too late for the interval that showed the code as an address, as when a runtime
 * writes its map at exit. A frame carries them to the totals that hold its predecessors.
 */
#pragma once

#include "base/name.h"
#include "base/table.h"

/* What the tables hold. */
struct late_name {
	name_t dso, shown, name;
};

/* The first name for an address stays. A zeroed table is empty. */
void late_names_add(struct table *names, name_t dso, name_t shown, name_t name);
/* Borrowed; NULL if there is none. */
name_t late_names_find(const struct table *names, name_t dso, name_t shown);
void late_names_add_all(struct table *names, const struct table *more);
void late_names_deinit(struct table *names);
