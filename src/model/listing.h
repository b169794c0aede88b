/* Output that is a stream of lines rather than frames: the samples or records of a recording. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "model/machine.h"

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

/* These are missing for NO_ID, for a time of 0 and for NULL. */
static inline struct field id_field(const char *key, unsigned char width, int id)
{
	return (struct field){ key, width, id == NO_ID ? FIELD_MISSING : FIELD_INTEGER,
			       (uint64_t)id, NULL };
}

static inline struct field time_field(uint64_t ns)
{
	return (struct field){ "time", 17, ns ? FIELD_NANOSECONDS : FIELD_MISSING, ns, NULL };
}

static inline struct field text_field(const char *key, unsigned char width, const char *text)
{
	return (struct field){ key, width, text ? FIELD_TEXT : FIELD_MISSING, 0, text };
}
