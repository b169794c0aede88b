#include "symbol/binaries.h"

#include "base/nls.h"

/* A compiler that is run again and again is often mapped by nobody. */
#define IDLE_TRIMS_MAX 5

struct entry {
	struct object *object;
	unsigned int idle_trims;
};

static bool is_mapped_by(const void *entry, const void *mapping)
{
	return binary_is_mapped_by(((const struct entry *)entry)->object, mapping);
}

struct object *binaries_get(struct binaries *binaries, const struct mapping *mapping)
{
	uint64_t hash = binary_hash(mapping);
	struct entry *entry = table_find(&binaries->entries, hash, is_mapped_by, mapping);

	if (!entry) {
		entry = xcalloc(1, sizeof(*entry));
		entry->object = binary_create(mapping, binaries->evidence);
		table_add(&binaries->entries, hash, entry);
	}
	entry->idle_trims = 0;
	return object_ref(entry->object);
}

static void free_entry(struct entry *entry)
{
	object_unref(entry->object);
	free(entry);
}

static bool drop_if_idle(void *item, void *context UNUSED)
{
	struct entry *entry = item;

	if (entry->object->references > 1 || ++entry->idle_trims < IDLE_TRIMS_MAX)
		return false;
	free_entry(entry);
	return true;
}

void binaries_trim(struct binaries *binaries)
{
	table_sweep(&binaries->entries, drop_if_idle, NULL);
}

void binaries_notes(const struct binaries *binaries, struct note_list *notes)
{
	const char *first = NULL;

	table_foreach (const struct entry *, entry, &binaries->entries) {
		const char *path = binary_missing_path(entry->object);

		if (path && *path == '/' && (!first || strcmp(path, first) < 0))
			first = path;
	}
	if (first && binaries->evidence)
		notes_add(notes, "binary_missing",
			  _("some code has no names, as no file here has the recorded build id; "
			    "put the same binaries back, such as %s"),
			  first);
	else if (first)
		notes_add(
			notes, "binary_missing", "%s",
			_("some code has no names, as its file is gone, damaged or closed to this "
			  "user; root can read more"));
}

void binaries_deinit(struct binaries *binaries)
{
	table_foreach (struct entry *, entry, &binaries->entries)
		free_entry(entry);
	table_deinit(&binaries->entries);
}
