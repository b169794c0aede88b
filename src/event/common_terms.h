/* The terms that any event may have between its slashes, whatever its PMU: name=, period=. */
#pragma once

#include "event/evsel.h"

struct common_terms {
	char *name;    /* NULL if none was given */
	uint64_t rate; /* a period or a frequency; 0 if none was given */
	bool is_frequency;
	uint16_t max_stack;
	struct buffer rest; /* the other terms, without blanks */
};

/* The terms may be NULL. The result needs its deinit after a failure too. */
struct error *common_terms_parse(const char *terms, struct common_terms *out);
void common_terms_deinit(struct common_terms *terms);
/* Once the event has its encodings. */
void common_terms_apply(const struct common_terms *terms, struct evsel *event);
