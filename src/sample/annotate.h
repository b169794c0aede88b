/* The rows of one function's source lines and instructions, sampled or not. */
#pragma once

#include "sample/hists.h"

/* Set the first two, and zero the rest. */
struct annotator {
	struct frame *frame;
	const struct demand *demand;
	struct table functions; /* those that have been disassembled */
	struct table places;	/* the rows that each location counts in */
};

/* Takes a node of code or of a call, whose object is loaded, after its parent. */
void annotator_add(struct annotator *annotator, const struct node *node);
/* Adds to the Self figures of the line and instruction at a node, after annotator_add. */
void annotator_charge(struct annotator *annotator, const struct node *node, struct sums own);
void annotator_deinit(struct annotator *annotator);
