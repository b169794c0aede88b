/* A program or shared library as an object. Its offsets are offsets in the file. */
#pragma once

#include "symbol/evidence.h"
#include "symbol/object.h"

/* Opens nothing yet. The evidence is NULL for a live process's mapping. */
struct object *binary_create(const struct mapping *mapping, struct evidence *evidence);
/*
 * Opens the file through a live process that maps it from start to end, which is best done while
 * the process lasts. True if it is open. Does nothing for objects of other kinds.
 */
bool binary_attach(struct object *object, pid_t pid, uint64_t start, uint64_t end);

uint64_t binary_hash(const struct mapping *mapping);
/* False as well if the file has since been rewritten in place. */
bool binary_is_mapped_by(const struct object *object, const struct mapping *mapping);
/* Its path if its symbols were wanted and the file could not be had; or NULL. */
const char *binary_missing_path(const struct object *object);
