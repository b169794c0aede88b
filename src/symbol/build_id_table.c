#include "symbol/build_id_table.h"

#include "base/name.h"
#include "symbol/build_id_cache.h"
#include "sys/clock.h"

struct entry {
	name_t path;
	struct build_id id;
};

struct build_id_table *build_id_table_create(void)
{
	return build_id_table_ref(xcalloc(1, sizeof(struct build_id_table)));
}

struct build_id_table *build_id_table_ref(struct build_id_table *table)
{
	if (table)
		table->references++;
	return table;
}

void build_id_table_unref(struct build_id_table *table)
{
	if (!table || --table->references)
		return;
	table_foreach (struct entry *, entry, &table->by_path) {
		name_unref(entry->path);
		free(entry);
	}
	table_deinit(&table->by_path);
	free(table);
}

static struct entry *find_entry(const struct build_id_table *table, const char *path)
{
	CLEANUP(name_unref) name_t name = name_new(path);

	return table_get(&table->by_path, (uintptr_t)name);
}

void build_id_table_add(struct build_id_table *table, const char *path, const struct build_id *id)
{
	struct entry *entry = find_entry(table, path);

	if (!id->size)
		return;
	if (!entry) {
		entry = xcalloc(1, sizeof(*entry));
		*entry = (struct entry){ name_new(path), *id };
		table_add(&table->by_path, (uintptr_t)entry->path, entry);
	} else if (!build_id_equal(&entry->id, id)) {
		entry->id.size = 0;
	}
}

struct build_id build_id_table_find(const struct build_id_table *table, const char *path)
{
	const struct entry *entry = find_entry(table, path);

	return entry ? entry->id : (struct build_id){ 0 };
}

bool build_id_table_same_kernel(const struct build_id_table *table)
{
	struct build_id recorded = build_id_table_find(table, KERNEL_PATH);

	if (!recorded.size)
		return table->trusted_since_ns > sys_wall_ns() - sys_now_ns();

	struct build_id running = build_id_of_kernel();

	return build_id_equal(&recorded, &running);
}

struct build_id build_id_table_id_of(const struct build_id_table *table,
				     const struct mapping *mapping)
{
	return mapping->build_id.size ? mapping->build_id
				      : build_id_table_find(table, mapping->path);
}

struct elf_file *build_id_table_open(const struct build_id_table *table,
				     const struct mapping *mapping)
{
	AUTO_FREE char *stamped = stamp_path(mapping);
	struct build_id id = build_id_table_find(table, stamped);

	if (!id.size)
		id = build_id_table_id_of(table, mapping);
	if (id.size)
		return build_id_cache_find(mapping, &id);
	if (!table->trusted_since_ns)
		return NULL;
	if (strcmp(mapping->path, VDSO_PATH) == 0)
		return build_id_table_same_kernel(table) ? elf_file_open_vdso() : NULL;

	CLEANUP(elf_file_close) struct elf_file *elf = mapping_open(0, mapping);

	return elf && elf->file.modified_ns <= table->trusted_since_ns ? steal(elf) : NULL;
}
