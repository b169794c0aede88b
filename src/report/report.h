/* The batch formats. A report is given frames, and writes each out whole. */
#pragma once

#include <stdio.h>

#include "model/frame.h"
#include "model/selection.h"

enum report_format {
	REPORT_TEXT,
	REPORT_CSV,
	REPORT_JSON,
	REPORT_PERF_CSV,
	REPORT_FOLDED,
	REPORT_NOTES_ONLY,
};

struct report_config {
	enum report_format format;
	FILE *out;
	FILE *notes; /* where the formats other than JSON put them */
	scope_set scopes;
	struct selection selection;
	const char *columns;   /* comma-separated keys; NULL for the defaults */
	const char *separator; /* for the CSV formats */
	const char *subject;   /* what totals are of, such as the command; may be NULL */
	bool intervals;	       /* intervals will be written, not only totals */
	bool clock_times; /* the text format gives the time of day, not seconds from the start */
	const struct frame *baseline; /* totals are compared with this; may be NULL */
	size_t width;		      /* of the text format's lines */
	size_t height;		      /* its heading is repeated within this many; 0 for never */
};

struct report;

struct report *report_create(const struct report_config *config);
void report_destroy(struct report *report);
DEFINE_CLEANUP(struct report *, report_destroy)

/* Returns 0 or a negative errno from writing. */
int report_frame(struct report *report, const struct frame *frame);
