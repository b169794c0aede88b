/* Times as users type and read them, in the local time zone. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* With which calendar_format begins. */
#define DATE_LENGTH 10

enum moment_kind {
	MOMENT_NONE,
	MOMENT_DATE,	   /* nanoseconds since the epoch */
	MOMENT_OF_DAY,	   /* since midnight, as the clock shows it */
	MOMENT_FROM_START, /* of a file */
	MOMENT_FROM_END,
};

struct typed_moment {
	enum moment_kind kind;
	uint64_t ns;
};

/* "90s", "10m", "1.5h", "7d" or "2w". */
bool duration_from_text(const char *text, uint64_t *out_ns);
/* "2026-03-01T14:02:10.5+01:00" or its start, "14:02[:10]", "-10m", "+90s", or seconds alone. */
bool moment_from_text(const char *text, struct typed_moment *out);
/* When the clock last showed that time of day, at or before a time since the epoch. */
uint64_t calendar_latest(uint64_t of_day_ns, uint64_t limit_ns);
/* "2026-03-01 14:02:10", to be freed. */
char *calendar_format(uint64_t wall_ns);
/* "2026-03-01 14:02:10 - 14:07:10", with the second date only if it differs. To be freed. */
char *calendar_format_range(uint64_t from_ns, uint64_t to_ns);
