/* Output that is a stream of lines rather than frames: the samples or records of a recording. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum field_type { FIELD_MISSING, FIELD_INTEGER, FIELD_ADDRESS, FIELD_NANOSECONDS, FIELD_TEXT };

struct field {
	const char *key;
	unsigned char width; /* in the text format */
	enum field_type type;
	uint64_t number;
	const char *text; /* untrusted */
};

struct listing {
	/* Every line of a listing has the same keys in the same order. An error ends the run. */
	struct error *(*emit)(struct listing *listing, const struct field *fields, size_t count);
};
