/*
 * What is missing or unusual, why, and what would fix it, each in one translated line.
 *
 * A source repeats a note, with the same text, in every frame for as long as it holds; batch
 * output prints it once. The most important comes first.
 */
#pragma once

#include <stdbool.h>

#include "base/name.h"
#include "base/vec.h"

struct note {
	name_t code; /* for scripts: "cpu_offline" */
	name_t text;
};

struct note_list {
	VEC_FIELDS(struct note);
};

#define NOTES_MAX 256

/* Both leave out what the list already holds, and whatever is beyond NOTES_MAX. */
void notes_add(struct note_list *notes, const char *code, const char *format, ...)
	PRINTF_LIKE(3, 4);
void notes_add_all(struct note_list *notes, const struct note_list *more);
bool notes_contain(const struct note_list *notes, const struct note *note);
/* The first with the code, or NULL. */
const struct note *notes_find(const struct note_list *notes, const char *code);
void notes_deinit(struct note_list *notes);
