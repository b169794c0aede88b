/* Text: making untrusted names safe to show, measuring in terminal cells, and matching. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"

#define WHITE_SPACE " \t\r\n"
#define REPLACEMENT_CHARACTER UINT32_C(0xfffd)

/* Reads one UTF-8 character, whatever the locale, and moves on. A bad one reads as U+FFFD. */
uint32_t text_next(const char **text);
/* True for what could move the cursor, start an escape sequence or reorder a line. */
bool text_is_control(uint32_t character);
void text_put_utf8(struct buffer *out, uint32_t character);
/* Appends a name as UTF-8, with U+FFFD for bad bytes and control characters. */
void text_put_clean_utf8(struct buffer *out, const char *name);

/*
 * Appends text in the locale's encoding, with a stand-in for whatever is not printable, and
 * returns its width. Stops before it would pass max_width cells.
 */
size_t text_put_printable(struct buffer *out, const char *text, size_t max_width);
/* The width that text_put_printable gives. */
size_t text_width(const char *text);

/* Both append printable text in at least width cells, without ever cutting it. */
void text_put_left(struct buffer *out, const char *text, size_t width);
void text_put_right(struct buffer *out, const char *text, size_t width);

static inline bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool starts_with_any(const char *text, const char *const *prefixes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (starts_with(text, prefixes[i]))
			return true;
	return false;
}

/* A copy of what lies between two places, less the white space around it. */
char *text_trimmed(const char *start, const char *end);
/* Where a file's text begins, after any byte order mark. */
size_t text_mark_length(const char *text);

/* Finds the valid name nearest to a mistyped one: offer each candidate, then read best. */
struct nearest {
	const char *typed;
	const char *best; /* points to one of the candidates; NULL if none was offered */
	size_t distance;
};

void nearest_offer(struct nearest *nearest, const char *candidate);
