/* Making untrusted names safe to show, and measuring text in terminal cells. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

#define REPLACEMENT_CHARACTER UINT32_C(0xfffd)

/* Reads one UTF-8 character, whatever the locale, and moves on. A bad byte reads as U+FFFD. */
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

/* Finds the valid name nearest to a mistyped one: offer each, then read best. */
struct nearest {
	const char *typed;
	const char *best; /* points to one of the candidates; NULL if none was offered */
	size_t distance;
};

void nearest_offer(struct nearest *nearest, const char *candidate);
