/* From what the user typed to the events that it names on this machine. */
#pragma once

#include "event/plan.h"

/* Appends the events of a list in -e syntax. Those in braces get new groups, the others none. */
struct error *resolve_list(struct host *host, const char *list, struct event_plan *plan);
void planned_event_deinit(struct planned_event *event);
#define AUTO_EVENT __attribute__((cleanup(planned_event_deinit)))
/* A number that no group of the plan has yet. */
unsigned int plan_new_group(const struct event_plan *plan);
