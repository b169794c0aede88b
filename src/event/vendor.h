/* The processor makers' own event names through libpfm4, for what the vendor tables lack. */
#pragma once

#include "event/evsel.h"

/* Whether pmtop was built with the library, and finds it. */
bool vendor_available(void);
/* Adds an encoding for each PMU that has the event. */
void vendor_encode(struct host *host, const char *name, struct evsel *event);

typedef void vendor_visitor(const char *name, const char *description, void *context);

/* Visits the core PMUs' events, named as perf names them: "uops_issued.any". */
void vendor_foreach(vendor_visitor *visit, void *context);
