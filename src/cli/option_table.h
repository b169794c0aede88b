/* Every option, once: the parser and --help read this table, and a test holds the manual to it. */
#pragma once

#include "cli/options.h"

struct option_spec;
typedef struct error *option_fn(struct options *, const struct option_spec *, const char *argument);

struct option_spec {
	const char *section; /* set on the first option of each */
	const char *name;
	const char *argument; /* its name in the help; NULL for none */
	const char *help;
	option_fn *apply;
	size_t value; /* for apply: a member's offset, or a constant */
	char letter;  /* 0 for none */
	bool implies_batch;
	bool live_only; /* makes no sense with a file */
};

extern const struct option_spec option_table[];
extern const size_t option_table_size;
