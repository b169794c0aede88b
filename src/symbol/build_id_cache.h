/* perf's copies of binaries, in ~/.debug, for recordings whose binaries are not at their paths. */
#pragma once

#include "symbol/elf_file.h"
#include "symbol/mapping.h"

/*
 * A file's build id or, if it has none, a stamp made of its size, modification time and first
 * bytes, which a copy in the cache shares.
 */
struct build_id build_id_or_stamp(const struct elf_file *elf);
/* Passes the file through if it has that build id or stamp, and else closes it. */
struct elf_file *elf_file_if_identified(struct elf_file *elf, const struct build_id *id);
/*
 * The path under which a recording lists a stamp; to be freed. Under the real one, perf would take
 * it for a build id and refuse the file.
 */
char *stamp_path(const struct mapping *mapping);

/* Opens the file with that build id or stamp, at the mapping's path or in the cache; or NULL. */
struct elf_file *build_id_cache_find(const struct mapping *mapping, const struct build_id *id);
/* Copies the file in, for this user's eyes only. Does nothing without a writable home. */
void build_id_cache_add(const struct elf_file *elf, const char *path);
