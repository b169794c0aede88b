/* Where a live sampler sends its records to be saved. An error ends the run. */
#pragma once

#include "base/error.h"
#include "sample/decoder.h"

struct record_sink {
	/*
	 * Called before the first record, and again whenever ids were added. The attributes are
	 * those that were really opened. They have sample_id_all, with the same fields, and
	 * PERF_SAMPLE_IDENTIFIER. The decoder lasts only for the call.
	 */
	struct error *(*describe)(struct record_sink *sink, const struct decoder *decoder);
	/*
	 * One whole record, in order of time. The first, at time 0, are made up from /proc: an
	 * MMAP for the kernel and each module, and COMM and MMAP2 for what already runs.
	 */
	struct error *(*write)(struct record_sink *sink, const void *record, size_t size);
	/* A batch has ended: the place for FINISHED_ROUND. */
	struct error *(*end_round)(struct record_sink *sink);
};

/* Describes the events as they are stored: with call chains in place of copies of the stack. */
struct error *sink_describe_unwound(struct record_sink *sink, const struct decoder *decoder);
