/* Finds the valid name nearest to a mistyped one. */
#pragma once

#include <stddef.h>

/* Offer each candidate, then read best. */
struct nearest {
	const char *typed;
	const char *best; /* points to one of the candidates; NULL if none was offered */
	size_t distance;
};

void nearest_offer(struct nearest *nearest, const char *candidate);
