#include "tui/folds.h"

struct entry {
	struct identity id;
	enum fold fold;
};

static bool has_identity(const void *entry, const void *id)
{
	return identity_equal(&((const struct entry *)entry)->id, id);
}

static struct entry *find(const struct folds *folds, const struct identity *id)
{
	return table_find(&folds->entries, identity_hash(id), has_identity, id);
}

enum fold folds_get(const struct folds *folds, const struct identity *id)
{
	const struct entry *entry = find(folds, id);

	return entry ? entry->fold : FOLD_UNSET;
}

void folds_set(struct folds *folds, const struct identity *id, enum fold fold)
{
	struct entry *entry = find(folds, id);

	if (!entry) {
		entry = xcalloc(1, sizeof(*entry));
		identity_copy(&entry->id, id);
		table_add(&folds->entries, identity_hash(id), entry);
	}
	entry->fold = fold;
}

void folds_deinit(struct folds *folds)
{
	table_foreach (struct entry *, entry, &folds->entries) {
		identity_deinit(&entry->id);
		free(entry);
	}
	table_deinit(&folds->entries);
}
