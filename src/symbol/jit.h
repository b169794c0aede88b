/*
 * Code that a process generated, as an object whose offsets are addresses. Its names come from the
 * runtime's jitdump, or else from its map in /tmp. Either may be written long after the code ran.
 */
#pragma once

#include "base/note.h"
#include "symbol/build_id_table.h"
#include "symbol/object.h"

#define JIT_NAME "[jit]"

/* build_ids is NULL for a live process. */
struct object *jit_create(pid_t pid, struct build_id_table *build_ids);
/* The process has mapped a file that is named as a jitdump. */
void jit_add_dump(struct object *object, const struct mapping *mapping);
/*
 * For a sample at a time on CLOCK_MONOTONIC, or at 0 if that is unknown. With a jitdump the
 * location's object is *epoch, which the caller keeps for the next call and may release any time.
 */
struct location jit_locate(struct object *object, struct object **epoch, uint64_t address,
			   uint64_t time_ns);
/* The process has gone, and its pid may be another's from now on. NULL passes through. */
void jit_end(struct object *object);

/* The generated code of all processes. A zeroed one is empty. */
struct jits {
	VEC(struct object *) all; /* references */
	struct table nameless; /* addresses that were shown as such, and whose process has gone */
};

/* An address that was shown as "0x7f12" has turned out to be in that function. */
typedef void late_name_fn(name_t dso, name_t shown, name_t name, void *context);

/* Has the next loading look for what was written since the last, even without new samples. */
void jits_refresh(struct jits *jits);
/* As object_load, for all that were sampled. */
bool jits_load(struct jits *jits, uint64_t deadline_ns);
/* Calls back once for each address whose samples so far, in all processes, now have one name. */
void jits_late_names(struct jits *jits, late_name_fn *each, void *context);
/* Frees those that nothing else holds. */
void jits_trim(struct jits *jits);
void jits_notes(const struct jits *jits, struct note_list *notes);
void jits_deinit(struct jits *jits);
