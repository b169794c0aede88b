#include "file/perfdata/mapped_files.h"

#include "base/name.h"
#include "sample/rings.h"
#include "symbol/build_id_cache.h"
#include "symbol/jitdump.h"

struct sighting {
	struct mapped_files *files;
	pid_t pid;
};

static uint64_t hash_mapping(const struct mapping *mapping)
{
	uint64_t hash = hash_bytes(mapping->path, strlen(mapping->path));

	hash = hash_mix(hash, hash_bytes(mapping->build_id.bytes, mapping->build_id.size));
	hash = hash_mix(hash, (uint64_t)mapping->major << 32 | mapping->minor);
	return hash_mix(hash_mix(hash, mapping->inode), mapping->generation);
}

/* Now, while the process still has the file, which may be replaced before the recording ends. */
static struct mapped_file *identify(struct mapped_files *files, pid_t pid,
				    const struct mapping *mapping)
{
	CLEANUP(elf_file_close) struct elf_file *elf = mapping_open(pid, mapping);

	if (!elf && !mapping->build_id.size)
		return NULL;

	struct mapped_file *file = xcalloc(1, sizeof(*file));

	file->mapping = *mapping;
	file->mapping.path = name_new(mapping->path);
	file->mapping.time_ns = 0;
	file->index = (uint32_t)files->files.count;
	file->id = elf ? build_id_or_stamp(elf) : mapping->build_id;
	file->is_stamp = elf && !elf->build_id.size;
	file->modified_ns = elf ? elf->file.modified_ns : 0;

	CLEANUP(elf_file_close) struct elf_file *found = build_id_cache_find(mapping, &file->id);

	file->needs_copy = !found;
	files->awaited_files += file->needs_copy;
	vec_push(&files->files, file);
	table_add(&files->by_mapping, hash_mapping(mapping), file);
	return file;
}

/* cp writes over a program in place, and so leaves it its inode. */
static bool was_rewritten(const struct mapped_file *file)
{
	struct regular_file now;

	if (!file->modified_ns || file->mapping.build_id.size ||
	    !mapping_open_file(0, &file->mapping, &now))
		return false;

	bool rewritten = now.modified_ns != file->modified_ns;

	sys_regular_close(&now);
	return rewritten;
}

/* A reader would otherwise go by the path, and so by what took its place. No file has this id. */
static const struct mapped_file unidentified = { .id.size = BUILD_ID_MAX };

/* A jitdump is mapped too, and is written to all the time. */
static bool is_overwritten_program(const struct mapping *mapping)
{
	return !jitdump_pid(mapping->path) && mapping_was_overwritten(mapping);
}

const struct mapped_file *mapped_files_add(struct mapped_files *files, const struct record *record,
					   bool *is_new)
{
	const struct mapping *mapping = &record->mmap.mapping;
	uint64_t hash = hash_mapping(mapping);
	struct mapped_file *file = table_get(&files->by_mapping, hash);

	*is_new = !file || was_rewritten(file);
	if (*is_new) {
		struct mapping timed = *mapping;

		table_take(&files->by_mapping, hash);
		if (mapping_is_anonymous(mapping))
			return NULL;
		timed.time_ns = record->time_ns ? record->time_ns + rings_clock_offset_ns() : 0;
		file = identify(files, record->pid, &timed);
		*is_new = file;
		if (!file && is_overwritten_program(&timed))
			return &unidentified;
	}
	if (file && file->needs_copy)
		ranges_add(&files->awaited, mapping->start, mapping->length, file->index, 0);
	return file;
}

/* The range may be another process's, but only one that has this very file can give it. */
static void open_sampled(const struct range *range, void *context)
{
	const struct sighting *sighting = context;
	struct mapped_file *file = sighting->files->files.items[range->name];

	if (!file->needs_copy || file->asked == sighting->pid)
		return;
	file->asked = sighting->pid;
	file->mapping.start = range->start;
	file->mapping.length = range->size;
	file->elf = elf_file_if_identified(mapping_open(sighting->pid, &file->mapping), &file->id);
	file->needs_copy = !file->elf;
	sighting->files->awaited_files -= !file->needs_copy;
}

void mapped_files_see_sample(struct mapped_files *files, const struct record *sample)
{
	struct sighting sighting = { files, sample->pid };
	struct words chain = sample->sample.callchain;

	ranges_find(&files->awaited, sample->sample.ip, open_sampled, &sighting);
	for (size_t i = 0; i < chain.count; i++)
		ranges_find(&files->awaited, words_at(chain, i), open_sampled, &sighting);
}

void mapped_files_copy(const struct mapped_files *files)
{
	vec_foreach (slot, &files->files) {
		const struct mapped_file *file = *slot;

		if (!file->elf)
			continue;

		/* Several containers may have had the same one. */
		CLEANUP(elf_file_close)
		struct elf_file *found = build_id_cache_find(&file->mapping, &file->id);
		AUTO_FREE char *path =
			xstrndup(file->mapping.path, mapping_path_length(&file->mapping));

		if (!found)
			build_id_cache_add(file->elf, path);
	}
}

void mapped_files_deinit(struct mapped_files *files)
{
	vec_foreach (file, &files->files) {
		elf_file_close((*file)->elf);
		name_unref((*file)->mapping.path);
		free(*file);
	}
	vec_free(&files->files);
	table_deinit(&files->by_mapping);
	ranges_deinit(&files->awaited);
}
