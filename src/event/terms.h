/* The terms between the slashes of pmu/event=0x3c,edge/, and their aliases in sysfs. */
#pragma once

#include "event/evsel.h"
#include "event/generic.h"

/*
 * Adds an encoding on the PMU to the event, and whatever else the terms tell: a name, a role,
 * a scale and a unit. A term is a format field, a config word, an alias, or a generic or vendor
 * name.
 */
struct error *terms_encode(const struct host *host, const struct pmu *pmu, const char *terms,
			   struct evsel *event);

/* Sets the type and config that count a generic event on this one PMU. */
void generic_encode(const struct host *host, const struct pmu *pmu,
		    const struct generic_event *generic, struct perf_event_attr *attr);
/* "r412e" */
bool raw_config_parse(const char *text, uint64_t *out);

bool alias_exists(const char *pmu_name, const char *alias);
/* Appends a PMU's aliases, sorted. */
void alias_list(const char *pmu_name, struct string_list *out);
/* The terms that it stands for, to be freed; or NULL. */
char *alias_terms(const char *pmu_name, const char *alias);
