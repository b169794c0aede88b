/* The binaries that are mapped, or lately were, so that each is loaded once. */
#pragma once

#include "base/note.h"
#include "symbol/binary.h"

struct binaries {
	struct table entries;
	struct evidence *evidence; /* borrowed; NULL on a live machine */
};

/* A new reference. */
struct object *binaries_get(struct binaries *binaries, const struct mapping *mapping);
/* Frees those that nothing else has held through several calls. */
void binaries_trim(struct binaries *binaries);
void binaries_notes(const struct binaries *binaries, struct note_list *notes);
void binaries_deinit(struct binaries *binaries);
