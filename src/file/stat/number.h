/* Numbers as perf stat prints them in any locale, and as a spreadsheet saves them again. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct number {
	double value;
	size_t decimals;
	bool doubtful; /* "1.234", taken as 1234: perf gives no count three decimals */
};

/* Reads a count, whose digits may be grouped, and moves past it. */
bool number_scan(const char **text, struct number *out);
/* Reads a time or a percentage, in which a point or comma is always the decimal mark. */
bool decimal_scan(const char **text, struct number *out);

/* As above, for a number that must be all of the text. */
bool number_parse(const char *text, struct number *out);
bool decimal_parse(const char *text, struct number *out);
