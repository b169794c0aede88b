/* Where batch mode's frames go: the report, a dump, or the Prometheus file. */
#pragma once

#include "cli/options.h"
#include "cli/report_file.h"
#include "report/prometheus.h"
#include "report/report.h"

struct output {
	const struct options *options;
	struct report_file file;
	struct report_config config;
	struct report *report;
	struct listing_writer dump;
	struct prometheus *prometheus;
	struct comparison comparison; /* of the baseline and the last total */
	struct frame *total;	      /* the last, for --flame, --pprof and --fail-if */
	struct buffer subject;
	bool checks_keys; /* of --sort and --columns, against each frame's events */
	bool had_interval, has_several_totals;
	bool totals; /* are wanted; config.intervals says the same of intervals */
};

/* Needs output_close even if it fails. */
struct error *output_open(struct output *output, const struct options *options);
/* Returns the error if there is one, or else the one from closing; a closed pipe is none. */
struct error *output_close(struct output *output, struct error *error);

/* What a source must be asked for, to feed this output. */
struct demand output_demand(const struct output *output);

/* Why the total, which there must be, does not stand for all that was asked for; or NULL. */
const char *output_why_incomplete(const struct output *output);

/* Writes the frame if its kind is wanted, and applies --strict. */
struct error *output_frame(struct output *output, struct frame *frame);
