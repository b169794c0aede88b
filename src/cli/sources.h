/* Opening the source that the options name: a file, or the live session. */
#pragma once

#include "cli/options.h"
#include "event/host.h"
#include "sample/sink.h"

/* A source, and what must outlast it. */
struct opened_source {
	struct source *source;
	struct source_config config; /* the front end adds its own policy before it opens */
	struct host *host;
	struct record_sink *sink;
	const char *sampled_set;   /* the events of -g, if they are to be sampled; else NULL */
	uint64_t samples_recorded; /* by -w, once it is closed */
};

/* What the options say to a source. It points into them. */
struct source_config sources_config(const struct options *options);
/* Nothing is counted or read until the source is configured. Needs sources_close in any case. */
struct error *sources_open(struct opened_source *opened, const struct options *options);
/* Returns the error if there is one, or else the one from completing the file of -w. */
struct error *sources_close(struct opened_source *opened, struct error *error);
/*
 * The next live source records to this empty file, as with -w, and unlinks it once it is open. The
 * path must last until then.
 */
void sources_record_nameless(const char *path);
