/* From a metric of the vendor tables to a column's definition. */
#pragma once

#include "base/note.h"
#include "event/tables.h"
#include "model/events.h"
#include "model/expression.h"

struct chosen_metric {
	const struct pmu_metric *metric;
	bool is_named; /* rather than a member of a group */
};

struct metric_choice {
	VEC_FIELDS(struct chosen_metric);
};

/* What the constants and functions of the tables' formulas stand for. */
struct metric_context {
	struct host *host;
	struct pmu_events *table;
	const struct event_list *stored; /* a file's events, in place of the host's; or NULL */
	bool smt_on, core_wide;
};

/* In the metric's unit. Its events are named in -e syntax. */
struct table_metric {
	struct expression formula;
	struct expression threshold; /* without steps if there is none, or it cannot be had */
	bool uses_topology;	     /* it divides by a number of packages, dies or cores */
	bool is_of_one_socket;	     /* it takes one uncore unit for a clock, and there are several
					sockets */
};

/* Appends those that a comma-separated list of metrics and groups names, once each. */
struct error *table_metrics_choose(struct pmu_events *table, const char *list,
				   struct metric_choice *choice);
/* The result needs its deinit after a failure too. */
struct error *table_metric_parse(const struct metric_context *context,
				 const struct pmu_metric *metric, struct table_metric *out);
void table_metric_deinit(struct table_metric *parsed);
#define AUTO_TABLE_METRIC __attribute__((cleanup(table_metric_deinit)))
/* For its definition, from the scopes for which all of its events mean something. */
scope_set table_metric_scopes(const struct table_metric *parsed, scope_set of_events);
/* To be released. */
struct metric_definition table_metric_define(const struct pmu_events *table,
					     const struct pmu_metric *metric,
					     const struct table_metric *parsed);
/*
 * Takes the reason why a metric cannot be had. It is an error if the metric was named, and else
 * goes into a note.
 */
struct error *table_metric_leave_out(const struct chosen_metric *chosen, struct error *reason,
				     struct note_list *notes);
