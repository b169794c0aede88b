/* The machine that pmtop runs on: its CPUs and its PMUs. */
#pragma once

#include "base/ids.h"
#include "model/machine.h"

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

struct host {
	struct machine *machine;
	VEC(struct pmu *) pmus;
};

/* Reads only what is cheap; the rest is read when first needed. */
struct host *host_discover(void);
void host_destroy(struct host *host);
DEFINE_CLEANUP(struct host *, host_destroy)

/* Reads again where a CPU sits, after it came online. */
void host_refresh_cpu(struct host *host, int cpu);
