/* Choosing the source that the options and a demand call for. */
#pragma once

#include "cli/options.h"
#include "event/host.h"
#include "sample/sink.h"

/* The fixed part of what the options say to a source. It points into them. */
struct source_config sources_config(const struct options *options);

/*
 * Opens the input file if there is one, and otherwise counters or a sampler as the demand says,
 * and configures it. The host may be NULL for a file. A sampler hands its records to any sink.
 */
struct error *sources_open(const struct options *options, struct host *host,
			   const struct source_config *config, const struct demand *demand,
			   struct record_sink *sink, struct source **out);
