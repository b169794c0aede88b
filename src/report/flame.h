/* A frame's stack rows as a flame graph: one SVG that zooms and searches by itself. */
#pragma once

#include "base/buffer.h"
#include "model/compare.h"

/* All may be NULL. */
struct flame_options {
	const char *title;
	const char *event;	 /* the name of the one that gives the widths; else the first */
	const struct call *root; /* of a row of the top-down tree: only it and its callees */
	const struct comparison *comparison; /* of the frame with a baseline: gives the colours */
};

void flame_write(struct buffer *out, const struct frame *frame,
		 const struct flame_options *options);

/* The index of the event that the options choose; NO_ID if the frame has none. */
int flame_event(const struct frame *frame, const struct flame_options *options);
/* Whether a call, which may be NULL, is the options' root or below it. */
bool flame_includes(const struct flame_options *options, const struct call *call);
