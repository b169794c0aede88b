/* Metrics and sets for a file, which must have their events already. */
#pragma once

#include "base/note.h"
#include "event/host.h"
#include "model/events.h"

/* These add definitions to a list that is not yet finished. */

/* Top-down, if it has the events that say so on any Intel CPU. */
void stored_metrics_add_obvious(struct event_list *list);
struct error *stored_metrics_add_set(const struct host *host, const char *name,
				     struct event_list *list);
/* By the tables of this machine's CPU, or of $PERF_CPUID. */
struct error *stored_metrics_add(struct host *host, const char *metrics, struct event_list *list,
				 struct note_list *notes);
