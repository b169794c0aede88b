/* The kernel as an object, whose offsets are addresses, and a recording's modules. */
#pragma once

#include "base/note.h"
#include "symbol/build_id_table.h"
#include "symbol/object.h"

/* build_ids is NULL for the running kernel, which then covers its modules too. */
struct object *kernel_create(struct build_id_table *build_ids);
/* A recording says where a symbol was, since the kernel moves at every boot. */
void kernel_set_anchor(struct object *object, const char *symbol, uint64_t address);
/* Where its text ends today; 0 if that is hidden. Loads its symbols. */
uint64_t kernel_text_end(struct object *object);
/* Whether the running kernel's idle task waits at the address. Loads its symbols. */
bool kernel_is_idle_at(struct object *object, uint64_t address);
/* Whether a module came or went since the list was read. No record tells of that. */
bool kernel_is_outdated(const struct object *object);
void kernel_notes(const struct object *object, struct note_list *notes);

/* Its offsets count from the mapping's start. */
struct object *module_create(struct object *kernel, const struct mapping *mapping);
