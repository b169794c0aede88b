/* Counting the metrics of the vendor tables. */
#pragma once

#include "event/evsel.h"
#include "model/frame.h"

struct metric_request {
	const char *list;     /* metrics and groups, with commas */
	bool on_whole_cores;  /* every row will be of whole cores, so formulas may count on that */
	bool with_thresholds; /* also count the events that only the thresholds need */
};

/* Appends the definitions, and the events that they need. */
struct error *metrics_add(struct host *host, const struct metric_request *request,
			  struct evlist *evlist);
/* Says which of the frame's metrics mean nothing for some of its rows, and why. */
void metrics_note_scopes(struct frame *frame, bool counts_cpus);

struct tables_report {
	const char *origin;
	size_t events, core_events, metrics;
	struct string_list faults;
};

/* Reads all of the tables, parses every metric and encodes every core event. */
struct error *metrics_check_tables(struct host *host, struct tables_report *out);
