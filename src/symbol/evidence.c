#include "symbol/evidence.h"

#include "base/name.h"
#include "symbol/elf_file.h"
#include "sys/clock.h"

struct entry {
	name_t path;
	struct build_id id;
};

struct evidence *evidence_create(void)
{
	return evidence_ref(xcalloc(1, sizeof(struct evidence)));
}

struct evidence *evidence_ref(struct evidence *evidence)
{
	if (evidence)
		evidence->references++;
	return evidence;
}

void evidence_unref(struct evidence *evidence)
{
	if (!evidence || --evidence->references)
		return;
	table_foreach (struct entry *, entry, &evidence->build_ids) {
		name_unref(entry->path);
		free(entry);
	}
	table_deinit(&evidence->build_ids);
	free(evidence);
}

static struct entry *find_entry(const struct evidence *evidence, const char *path)
{
	CLEANUP(name_unref) name_t name = name_new(path);

	return table_get(&evidence->build_ids, (uintptr_t)name);
}

void evidence_add(struct evidence *evidence, const char *path, const struct build_id *id)
{
	struct entry *entry = find_entry(evidence, path);

	if (!id->size)
		return;
	if (!entry) {
		entry = xcalloc(1, sizeof(*entry));
		*entry = (struct entry){ name_new(path), *id };
		table_add(&evidence->build_ids, (uintptr_t)entry->path, entry);
	} else if (!build_id_equal(&entry->id, id)) {
		entry->id.size = 0;
	}
}

struct build_id evidence_build_id(const struct evidence *evidence, const char *path)
{
	const struct entry *entry = find_entry(evidence, path);

	return entry ? entry->id : (struct build_id){ 0 };
}

bool evidence_same_kernel(const struct evidence *evidence)
{
	struct build_id recorded = evidence_build_id(evidence, KERNEL_PATH);

	if (!recorded.size)
		return evidence->trusted_since_ns > sys_wall_ns() - sys_now_ns();

	struct build_id running = build_id_of_kernel();

	return build_id_equal(&recorded, &running);
}

/* perf record keeps a copy of each binary that it sampled. */
static struct elf_file *open_perf_copy(const struct mapping *mapping)
{
	const char *home = getenv("HOME");

	if (!home)
		return NULL;

	AUTO_FREE char *id = build_id_path(&mapping->build_id);
	AUTO_FREE char *path = xasprintf("%s/.debug/.build-id/%s/%s", home, id,
					 strcmp(mapping->path, VDSO_PATH) == 0 ? "vdso" : "elf");

	return elf_file_open(path, 0);
}

static struct elf_file *open_by_build_id(const struct mapping *mapping)
{
	struct elf_file *elf = mapping_open(0, mapping);

	if (elf && build_id_equal(&elf->build_id, &mapping->build_id))
		return elf;
	elf_file_close(elf);
	elf = open_perf_copy(mapping);
	if (elf && build_id_equal(&elf->build_id, &mapping->build_id))
		return elf;
	elf_file_close(elf);
	return NULL;
}

struct elf_file *evidence_open(const struct evidence *evidence, const struct mapping *mapping)
{
	struct mapping known = *mapping;

	if (!known.build_id.size)
		known.build_id = evidence_build_id(evidence, mapping->path);
	if (known.build_id.size)
		return open_by_build_id(&known);
	if (!evidence->trusted_since_ns)
		return NULL;
	if (strcmp(mapping->path, VDSO_PATH) == 0)
		return evidence_same_kernel(evidence) ? elf_file_open_vdso() : NULL;

	CLEANUP(elf_file_close) struct elf_file *elf = mapping_open(0, mapping);

	return elf && elf->file.modified_ns <= evidence->trusted_since_ns ? steal(elf) : NULL;
}
