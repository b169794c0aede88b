/*
 * The binaries of a recording that is being written. Those that were sampled and that a reader
 * would not find at their paths, as in a container, are copied to the build id cache.
 */
#pragma once

#include "base/table.h"
#include "sample/record.h"
#include "symbol/ranges.h"

struct mapped_file {
	struct mapping mapping; /* owns its path */
	uint32_t index;
	struct build_id id;
	uint64_t modified_ns;
	bool is_stamp;	      /* the file has no build id: see build_id_or_stamp */
	bool needs_copy;      /* if it is sampled; cleared once it is open */
	pid_t asked;	      /* the last process that could not give it */
	struct elf_file *elf; /* to be copied */
};

/* A zeroed one is empty. */
struct mapped_files {
	VEC(struct mapped_file *) files;
	struct table by_mapping;
	struct ranges awaited; /* where any process maps a file that needs a copy, by index */
	size_t awaited_files;
};

/* For an MMAP record. NULL if the file cannot be read. */
const struct mapped_file *mapped_files_add(struct mapped_files *files, const struct record *record,
					   bool *is_new);
/* Only of use while there are awaited files. */
void mapped_files_see_sample(struct mapped_files *files, const struct record *sample);
void mapped_files_copy(const struct mapped_files *files);
void mapped_files_deinit(struct mapped_files *files);
