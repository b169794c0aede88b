/* Hardware breakpoints as events: mem:ADDRESS[/LENGTH][:ACCESS]. */
#pragma once

#include "event/evsel.h"

/* The name begins with BREAKPOINT_PREFIX. */
struct error *breakpoint_encode(struct host *host, const char *name, struct evsel *event);
