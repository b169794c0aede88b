#include "base/nearest.h"

#include <ctype.h>
#include <sys/param.h>

#include "base/text.h"

#define NEAREST_MAX_LENGTH 96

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
	bool abbreviated = strlen(nearest->typed) > 2 && starts_with(candidate, nearest->typed);
	size_t distance = edit_distance(nearest->typed, candidate);

	if (abbreviated)
		distance = (distance + 3) / 4;
	if (!nearest->best || distance < nearest->distance) {
		nearest->best = candidate;
		nearest->distance = distance;
	}
}
