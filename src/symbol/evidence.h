/* What a recording says about the code that ran, by which files and the kernel are checked. */
#pragma once

#include "base/table.h"
#include "symbol/mapping.h"

/* Shared with objects, since a recording may give its build ids after its maps. */
struct evidence {
	unsigned int references;
	struct table build_ids;
	uint64_t trusted_since_ns; /* see symbolizer_trust_inodes; 0 if they are not */
};

struct evidence *evidence_create(void);
/* NULL, which stands for a live machine, passes through both. */
struct evidence *evidence_ref(struct evidence *evidence);
void evidence_unref(struct evidence *evidence);

void evidence_add(struct evidence *evidence, const char *path, const struct build_id *id);
/* Unknown, too, if the path was recorded with two different ones. */
struct build_id evidence_build_id(const struct evidence *evidence, const char *path);
/* Whether the recording was made under the kernel that is running now. */
bool evidence_same_kernel(const struct evidence *evidence);
/* The file that was mapped, or a copy of it; NULL if nothing here is known to be that. */
struct elf_file *evidence_open(const struct evidence *evidence, const struct mapping *mapping);
