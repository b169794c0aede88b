/* --record: both collectors run, and every frame goes to the recorder. */
#pragma once

#include "cli/options.h"

struct record_run {
	struct recorder *recorder; /* NULL without --record */
	bool is_failing;	   /* the last write failed, and that has been said */
};

/* Configures the source for all that is recorded. shown is what the output will ask for. */
struct error *record_start(struct record_run *run, const struct options *options,
			   struct source *source, const struct demand *shown);
/* Stores the frame. *out is a new one with the rows that are shown, or NULL if it has none. */
struct error *record_frame(struct record_run *run, struct frame *frame, const struct demand *shown,
			   struct frame **out);
/* Returns the error if there is one, or else the one from storing the last seconds. */
struct error *record_finish(struct record_run *run, struct error *error);
