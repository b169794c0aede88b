/* The formats of a recording's tracepoints, without which perf refuses to read it. */
#pragma once

#include "base/buffer.h"
#include "sample/decoder.h"

/* Appends the body of FEATURE_TRACING_DATA; nothing if there is no tracepoint. */
void tracing_data_put(struct buffer *out, const struct decoder *decoder);
