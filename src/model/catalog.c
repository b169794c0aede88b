#include "model/catalog.h"

void catalog_add(struct catalog *catalog, const struct catalog_entry *entry)
{
	struct catalog_entry copy = {
		.name = name_new(entry->name),
		.kind = name_new(entry->kind),
		.description = name_new(entry->description),
		.events = name_new(entry->events),
		.obstacle = name_new(entry->obstacle),
		.needs_counter = entry->needs_counter,
	};

	vec_push(catalog, copy);
}

void catalog_deinit(struct catalog *catalog)
{
	vec_foreach (entry, catalog) {
		name_unref(entry->name);
		name_unref(entry->kind);
		name_unref(entry->description);
		name_unref(entry->events);
		name_unref(entry->obstacle);
	}
	vec_free(catalog);
}
