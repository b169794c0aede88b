#include "base/text.h"

#include <ctype.h>
#include <limits.h>
#include <sys/param.h>
#include <wchar.h>

#define NEAREST_MAX_LENGTH 96

uint32_t text_next(const char **text)
{
	static const uint32_t least[] = { 0, 0x80, 0x800, 0x10000 };
	const unsigned char *byte = (const unsigned char *)(*text)++;

	if (byte[0] < 0x80)
		return byte[0];
	if (byte[0] < 0xc2 || byte[0] > 0xf4)
		return REPLACEMENT_CHARACTER;

	unsigned int trailing = 1U + (byte[0] >= 0xe0) + (byte[0] >= 0xf0);
	uint32_t character = byte[0] & (0x3fU >> trailing);

	for (unsigned int i = 1; i <= trailing; i++, (*text)++) {
		if ((byte[i] & 0xc0) != 0x80)
			return REPLACEMENT_CHARACTER;
		character = character << 6 | (byte[i] & 0x3fU);
	}
	if (character < least[trailing] || character > 0x10ffff ||
	    (character >= 0xd800 && character <= 0xdfff))
		return REPLACEMENT_CHARACTER;
	return character;
}

bool text_is_control(uint32_t character)
{
	return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
	       (character >= 0x2028 && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

void text_put_utf8(struct buffer *out, uint32_t character)
{
	static const unsigned char lead[] = { 0, 0xc0, 0xe0, 0xf0 };
	size_t trailing =
		(size_t)(character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
	unsigned char bytes[4];

	for (size_t i = trailing; i > 0; i--, character >>= 6)
		bytes[i] = (unsigned char)(0x80 | (character & 0x3f));
	bytes[0] = (unsigned char)(lead[trailing] | character);
	buffer_add(out, bytes, trailing + 1);
}

void text_put_clean_utf8(struct buffer *out, const char *name)
{
	while (*name) {
		uint32_t character = text_next(&name);

		text_put_utf8(out, text_is_control(character) ? REPLACEMENT_CHARACTER : character);
	}
}

/* Writes the character in the locale's encoding; returns its width, or -1 if it has none. */
static int encode(uint32_t character, char bytes[MB_LEN_MAX], size_t *length)
{
	*length = wcrtomb(bytes, (wchar_t)character, &(mbstate_t){ 0 });
	return *length == (size_t)-1 ? -1 : wcwidth((wchar_t)character);
}

size_t text_put_printable(struct buffer *out, const char *text, size_t max_width)
{
	size_t total = 0;

	while (*text) {
		uint32_t character = text_next(&text);
		char bytes[MB_LEN_MAX] = { (char)character };
		size_t length = 1;
		int width = 1;

		if (text_is_control(character))
			width = -1;
		else if (character >= 0x80)
			width = encode(character, bytes, &length);
		if (width < 0)
			width = encode(REPLACEMENT_CHARACTER, bytes, &length);
		if (width < 0)
			width = encode('?', bytes, &length);
		if (total + (size_t)width > max_width)
			break;
		total += (size_t)width;
		if (out)
			buffer_add(out, bytes, length);
	}
	return total;
}

size_t text_width(const char *text)
{
	return text_put_printable(NULL, text, SIZE_MAX);
}

/* Levenshtein's, ignoring case. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t a_length = strnlen(a, NEAREST_MAX_LENGTH), b_length = strnlen(b, NEAREST_MAX_LENGTH);
	size_t costs[NEAREST_MAX_LENGTH + 1] = { 0 };

	for (size_t j = 0; j <= b_length; j++)
		costs[j] = j;
	for (size_t i = 0; i < a_length; i++) {
		size_t diagonal = costs[0]++;

		for (size_t j = 0; j < b_length; j++) {
			size_t swap = diagonal + (tolower((unsigned char)a[i]) !=
						  tolower((unsigned char)b[j]));

			diagonal = costs[j + 1];
			costs[j + 1] = MIN(swap, MIN(costs[j], diagonal) + 1);
		}
	}
	return costs[b_length];
}

void nearest_offer(struct nearest *nearest, const char *candidate)
{
	/* An abbreviation is a nearer miss than its length suggests. */
	bool abbreviated = strlen(nearest->typed) > 2 &&
			   !strncmp(candidate, nearest->typed, strlen(nearest->typed));
	size_t distance = edit_distance(nearest->typed, candidate);

	if (abbreviated)
		distance = (distance + 3) / 4;
	if (!nearest->best || distance < nearest->distance) {
		nearest->best = candidate;
		nearest->distance = distance;
	}
}
