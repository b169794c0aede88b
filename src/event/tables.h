/* Finding the vendor tables for this CPU. Nothing is read until they are first asked for. */
#pragma once

#include "base/vec.h"
#include "event/host.h"
#include "event/pmu_events.h"

#define TABLES_INSTALLER "pmtop-tables"

/* Uses only these: a kernel tree, its pmu-events, one CPU's folder, or perf list -j's output. */
void tables_set_path(const char *path);
bool tables_have_path(void);
/* Appends the files or directories in which that path has its tables, whatever the CPU. */
void tables_list_given(struct string_list *out);
/* Appends the directories in which installed tables are looked for. */
void tables_list_installed(struct string_list *out);
/* From that path, the data directories, or else perf. They last as long as the process. */
struct error *tables_get(const struct host *host, struct pmu_events **out);
/* The same, with NULL for any failure. */
struct pmu_events *tables_find(const struct host *host);

/* As mapfile.csv has it, or $PERF_CPUID: "GenuineIntel-6-6A-6", "0x00000000410fd493". */
const char *tables_cpu_id(const struct host *host);
/* The pattern is a regular expression, or on Arm a MIDR, which stands for later revisions too. */
bool cpu_id_matches(const char *id, const char *pattern);
bool table_event_is_on(const struct host *host, const struct pmu_event *event,
		       const char *pmu_name);
