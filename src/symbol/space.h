/* An address space: which object lies where. */
#pragma once

#include "symbol/object.h"

struct region {
	uint64_t start, end;
	uint64_t offset;       /* in the object, of start */
	struct object *object; /* NULL for anonymous memory */
};

/* Disjoint regions, each with a reference to its object. A zeroed one is empty. */
struct space {
	struct space_node *root;
};

/* Replaces whatever the region overlaps. */
void space_map(struct space *space, struct region region);
void space_unmap(struct space *space, uint64_t start, uint64_t end);
/* Both results last until the space changes. The second is the first to start above the address. */
const struct region *space_find(const struct space *space, uint64_t address);
const struct region *space_find_above(const struct space *space, uint64_t address);
/* Into an empty space, in constant time. */
void space_copy(struct space *to, const struct space *from);
void space_deinit(struct space *space);
