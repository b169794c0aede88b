/* Build ids from a recording, used to verify binaries and the kernel before taking symbols. */
#pragma once

#include "base/table.h"
#include "symbol/mapping.h"

/* Shared with objects, since a recording may give its build ids after its maps. */
struct build_id_table {
	unsigned int references;
	struct table by_path;
	uint64_t trusted_since_ns; /* see symbolizer_trust_inodes; 0 if they are not */
};

struct build_id_table *build_id_table_create(void);
/* NULL, which stands for a live machine, passes through both. */
struct build_id_table *build_id_table_ref(struct build_id_table *table);
void build_id_table_unref(struct build_id_table *table);

void build_id_table_add(struct build_id_table *table, const char *path, const struct build_id *id);
/* Unknown, too, if the path was recorded with two different ones. */
struct build_id build_id_table_find(const struct build_id_table *table, const char *path);
/* The mapping's own, or else that of its path. */
struct build_id build_id_table_id_of(const struct build_id_table *table,
				     const struct mapping *mapping);
/* Whether the recording was made under the kernel that is running now. */
bool build_id_table_same_kernel(const struct build_id_table *table);
/* Opens the mapped file, or perf's cached copy of it; NULL if neither can be verified. */
struct elf_file *build_id_table_open(const struct build_id_table *table,
				     const struct mapping *mapping);
