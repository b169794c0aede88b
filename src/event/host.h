/* The machine that pmtop runs on: its CPUs and its PMUs. */
#pragma once

#include "base/ids.h"
#include "event/processor.h"
#include "model/machine.h"

#define PMU_DIRECTORY "/sys/bus/event_source/devices"

enum pmu_kind {
	PMU_CORE,     /* has a few counters on each CPU, and multiplexes */
	PMU_SOFTWARE, /* always runs: software events, tracepoints, msr */
	PMU_PACKAGE,  /* counts a whole package, on one of its CPUs, and never for a task */
};

struct pmu {
	char *name;
	uint32_t type;
	enum pmu_kind kind;
	struct id_list cpus; /* where it may be opened; empty for anywhere */
};

struct pmu_list {
	VEC_FIELDS(struct pmu *);
};

struct host {
	struct machine *machine;
	struct processor processor;
	struct pmu_list pmus; /* those looked at so far */
	/* One for each type of core. Without a PMU, a "cpu" that refuses everything. */
	struct pmu_list cores;
	struct string_list pmu_names; /* all that sysfs has, sorted */
};

/* Reads only what is cheap; the rest is read when first needed. */
struct host *host_discover(void);
void host_destroy(struct host *host);
DEFINE_CLEANUP(struct host *, host_destroy)

/* Reads again where a CPU sits, after it came online. */
void host_refresh_cpu(struct host *host, int cpu);

/* NULL if there is none. "software" and "tracepoint" are found even without sysfs. */
const struct pmu *host_find_pmu(struct host *host, const char *name);

static inline bool host_is_hybrid(const struct host *host)
{
	return host->cores.count > 1;
}

static inline bool pmu_serves(const struct pmu *pmu, int cpu)
{
	return !pmu->cpus.count || id_list_has(&pmu->cpus, cpu);
}

/* "uncore_imc" and "imc" stand for uncore_imc_0, uncore_imc_1 and so on. */
bool pmu_matches(const char *name, const char *typed);
bool host_has_pmus(const struct host *host, const char *typed);
/* An empty list stands for every CPU. */
bool pmu_serves_any(const struct pmu *pmu, const struct id_list *cpus);
/* An online CPU that the PMU serves; any online one if it has none. */
int pmu_first_cpu(const struct pmu *pmu);
