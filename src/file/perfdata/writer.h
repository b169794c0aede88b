/* Saving a sampler's records as perf.data. */
#pragma once

#include "model/machine.h"
#include "sample/sink.h"

/* Creates the file with mode 0600. Refuses a path that already holds anything. */
struct error *perfdata_writer_create(const char *path, struct machine *machine,
				     struct record_sink **out);
uint64_t perfdata_writer_samples(struct record_sink *sink);
/*
 * Completes the file and frees the sink, once the sampler is destroyed; also after an error, which
 * is not reported twice. A run that failed before its first sample leaves the path as it was.
 * NULL passes through.
 */
struct error *perfdata_writer_finish(struct record_sink *sink, bool run_failed);
