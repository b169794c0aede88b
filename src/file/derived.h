/*
 * A source that adds the columns of -M and -g to a file's frames, and withholds the metrics that
 * do not hold for the target.
 */
#pragma once

#include "model/source.h"

/* Takes over the file. The rest must outlast the result; either string may be NULL. */
struct source *derived_source_create(struct source *file, const struct target *target,
				     const char *set, const char *metrics);
