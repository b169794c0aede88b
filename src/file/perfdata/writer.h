/* Saving a sampler's records as perf.data. */
#pragma once

#include "model/machine.h"
#include "sample/sink.h"

/* Creates the file with mode 0600. Refuses a path that already holds anything. */
struct error *perfdata_writer_create(const char *path, struct machine *machine,
				     struct record_sink **out);
/*
 * Completes the file and frees the sink, once the sampler is destroyed; also after an error, which
 * is not reported twice. A file that was never written to is removed. NULL passes through.
 */
struct error *perfdata_writer_finish(struct record_sink *sink);
