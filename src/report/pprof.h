/* A frame's stack rows as a gzipped profile.proto, which pprof and continuous profilers read. */
#pragma once

#include "report/flame.h"

/* Every sampled event is a sample type; the options' event is the default one. */
void pprof_write(struct buffer *out, const struct frame *frame,
		 const struct flame_options *options);
