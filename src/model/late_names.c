#include "model/late_names.h"

#include <stdlib.h>

static bool has_dso(const void *item, const void *dso)
{
	return ((const struct late_name *)item)->dso == dso;
}

name_t late_names_find(const struct table *names, name_t dso, name_t shown)
{
	const struct late_name *found = table_find(names, (uintptr_t)shown, has_dso, dso);

	return found ? found->name : NULL;
}

void late_names_add(struct table *names, name_t dso, name_t shown, name_t name)
{
	if (late_names_find(names, dso, shown))
		return;

	struct late_name *late = xcalloc(1, sizeof(*late));

	*late = (struct late_name){ name_ref(dso), name_ref(shown), name_ref(name) };
	table_add(names, (uintptr_t)shown, late);
}

void late_names_add_all(struct table *names, const struct table *more)
{
	table_foreach (const struct late_name *, late, more)
		late_names_add(names, late->dso, late->shown, late->name);
}

void late_names_deinit(struct table *names)
{
	table_foreach (struct late_name *, late, names) {
		name_unref(late->dso);
		name_unref(late->shown);
		name_unref(late->name);
		free(late);
	}
	table_deinit(names);
}
