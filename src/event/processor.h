/* Which processor this is, as far as that decides what its events mean. */
#pragma once

#include <stdbool.h>

#include "model/machine.h"

enum vendor { VENDOR_OTHER, VENDOR_INTEL, VENDOR_AMD, VENDOR_ARM };

/* The designs whose top-down formulas sysfs does not give away. */
enum design {
	DESIGN_OTHER,
	DESIGN_ZEN4,
	DESIGN_ZEN5,
	DESIGN_NEOVERSE_N2_EARLY, /* before r0p3, its stall events count one slot too many */
	DESIGN_NEOVERSE_N2,
	DESIGN_NEOVERSE_N3,
	DESIGN_NEOVERSE_V1,
	DESIGN_NEOVERSE_V2,
	DESIGN_NEOVERSE_V3,
};

struct processor {
	char id[64];	    /* as the map of the vendor tables has it */
	enum vendor vendor; /* VENDOR_ARM stands for the architecture, whoever made the chip */
	enum design design;
	bool is_zen;
	bool virtualized; /* known to run under a hypervisor */
};

/* Also sets the machine's cpu_model. */
struct processor processor_identify(struct machine *machine);
/* Arm's main id register; 0 on other architectures. */
long processor_midr(int cpu);
bool processor_smt_is_active(void);
/* What cache-misses counts: "L3", "L2", "L1D"; NULL if that is not known. */
const char *processor_cache_level(const struct processor *processor, int cpu);
/* From the name of a hybrid Intel machine's PMU to "P", "E" or "LPE"; any other is returned. */
const char *processor_core_type_of_pmu(const char *pmu_name);
/* The label of a hybrid machine's CPU: "P", "E", "A55". It may point into pmu_name. */
const char *processor_core_type(const char *pmu_name, int cpu);
