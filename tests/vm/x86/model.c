/* The CPU models, their events, and the made-up rate of each. */
#include "qemu/osdep.h"

#include "pmu.h"

#define CRYSTAL_KHZ 25000

static const struct core skylake = { SKYLAKE, 4, 4, 3, 4, 3000, 100 };
static const struct core icelake = { ICELAKE, 5, 8, 4, 5, 3000, 100 };
static const struct core golden_cove = { GOLDEN_COVE, 5, 8, 4, 6, 3000, 100 };
static const struct core gracemont = { GRACEMONT, 5, 6, 3, 5, 2400, 50 };
static const struct core zen3 = { ZEN3, 1, 6, 0, 6, 3000, 100 };
static const struct core zen4 = { ZEN4, 2, 6, 0, 6, 3000, 100 };

static const struct model models[] = {
	{ 6, 0x55, &skylake }, { 6, 0x6a, &icelake }, { 6, 0x8f, &golden_cove },
	{ 0x19, 0x01, &zen3 }, { 0x19, 0x11, &zen4 }, { 6, 0x97, &golden_cove, &gracemont },
};

/* Codes are as in perf's raw events. */
static const struct event {
	enum kind kinds;
	enum quantity quantity;
	uint64_t code;
} events[] = {
	{ INTEL, CYCLES, 0x003c },
	{ GOLDEN_COVE | GRACEMONT, REF_CYCLES, 0x013c },
	{ SKYLAKE, CRYSTAL_CYCLES, 0x013c },
	{ SKYLAKE, LONE_CRYSTAL_CYCLES, 0x023c },
	{ INTEL, INSTRUCTIONS, 0x00c0 },
	{ INTEL, CACHE_REFERENCES, 0x4f2e },
	{ INTEL, CACHE_MISSES, 0x412e },
	{ INTEL, BRANCHES, 0x00c4 },
	{ INTEL, BRANCH_MISSES, 0x00c5 },
	{ INTEL, LOADS, 0x81d0 },
	{ INTEL, STORES, 0x82d0 },
	{ SKYLAKE | ICELAKE, L1D_MISSES, 0x0151 },
	{ GOLDEN_COVE, L1D_MISSES, 0xe124 },
	{ SKYLAKE | ICELAKE | GRACEMONT, LOAD_WALKS, 0x0e08 },
	{ GOLDEN_COVE, LOAD_WALKS, 0x0e12 },
	{ SKYLAKE | ICELAKE | GRACEMONT, OFFCORE_0, 0x01b7 },
	{ SKYLAKE | ICELAKE, OFFCORE_1, 0x01bb },
	{ GRACEMONT, OFFCORE_1, 0x02b7 },
	{ GOLDEN_COVE, OFFCORE_0, 0x012a },
	{ GOLDEN_COVE, OFFCORE_1, 0x012b },
	{ ICELAKE | GOLDEN_COVE, SLOTS, 0x01a4 },
	{ SKYLAKE, RETIRING_SLOTS, 0x02c2 },
	{ BIG, FRONTEND_SLOTS, 0x019c },
	{ SKYLAKE | ICELAKE, ISSUED_SLOTS, 0x010e },
	{ SKYLAKE, RECOVERY_CYCLES, 0x010d },
	{ SKYLAKE, RECOVERY_CYCLES, 0x100010d },
	{ GRACEMONT, RETIRING_SLOTS, 0x00c2 },
	{ GRACEMONT, BAD_SLOTS, 0x0073 },
	{ GRACEMONT, FRONTEND_SLOTS, 0x0071 },
	{ GRACEMONT, BACKEND_SLOTS, 0x0074 },
	{ AMD, CYCLES, 0x0076 },
	{ ZEN4, REF_CYCLES, 0x100000120 },
	{ AMD, INSTRUCTIONS, 0x00c0 },
	{ AMD, CACHE_REFERENCES, 0xff60 },
	{ AMD, CACHE_MISSES, 0x0964 },
	{ AMD, BRANCHES, 0x00c2 },
	{ AMD, BRANCH_MISSES, 0x00c3 },
	{ AMD, LOADS, 0x0040 },
	{ AMD, L1D_MISSES, 0xc860 },
	{ AMD, LOADS_AND_STORES, 0x0729 },
	{ AMD, WALKS, 0xf045 },
	{ AMD, FRONTEND_CYCLES, 0x0287 },
	{ AMD, FRONTEND_CYCLES, 0x00a9 },
	{ AMD, BACKEND_CYCLES, 0x0187 },
	{ AMD, RETIRING_SLOTS, 0x00c1 },
	{ ZEN4, ISSUED_SLOTS, 0x07aa },
	{ ZEN4, FRONTEND_SLOTS, 0x1000001a0 },
	{ ZEN4, BACKEND_SLOTS, 0x100001ea0 },
	{ ZEN4, SIBLING_SLOTS, 0x1000060a0 },
	{ ZEN4, EMPTY_CYCLES, 0x1060001a0 },
	{ ZEN4, RESTARTS, 0x0096 },
	{ ZEN4, BACKEND_CYCLES, 0x02d6 },
	{ ZEN4, LOAD_WAIT_CYCLES, 0xa2d6 },
	{ ZEN4, MICROCODE_SLOTS, 0x1000000c2 },
};

const struct model *find_model(uint32_t signature)
{
	unsigned family = extract32(signature, 8, 4) + extract32(signature, 20, 8);
	unsigned model = extract32(signature, 4, 4) | extract32(signature, 16, 4) << 4;

	for (unsigned i = 0; i < ARRAY_SIZE(models); i++)
		if (models[i].family == family && models[i].model == model)
			return &models[i];
	fprintf(stderr, "no PMU for family %u, model %u\n", family, model);
	exit(1);
}

/* A cloud lets through the architectural events of the core, but not those of the shared cache. */
static bool passes_filter(enum quantity quantity)
{
	return quantity == CYCLES || quantity == REF_CYCLES || quantity == INSTRUCTIONS ||
	       quantity == BRANCHES || quantity == BRANCH_MISSES || quantity == SLOTS;
}

enum quantity pmu_quantity(const struct pmu *pmu, uint64_t select)
{
	enum quantity quantity = OTHER;

	for (unsigned i = 0; i < ARRAY_SIZE(events); i++)
		if ((events[i].kinds & pmu->core->kind) && events[i].code == (select & SELECT_CODE))
			quantity = events[i].quantity;
	return pmu->cloud && !passes_filter(quantity) ? FILTERED : quantity;
}

static bool shares_core(const struct pmu *pmu)
{
	return pmu->sibling && !pmu->halted && !pmu->sibling->halted;
}

static uint64_t percent(uint64_t whole, unsigned share)
{
	return whole * share / 100;
}

unsigned profile_retiring(const struct profile *profile)
{
	return MAX(0, 100 - profile->frontend - profile->bad - profile->backend);
}

/* From 0.01 to 5 for each 1000 instructions, so that a wrong code shows as a wrong number. */
static uint64_t arbitrary_rate(uint64_t code, uint64_t instructions)
{
	return instructions * (10 + (code * 0x9e3779b97f4a7c15 >> 32) % 4991) / 1000000;
}

uint64_t pmu_rate(const struct pmu *pmu, enum quantity quantity, uint64_t select)
{
	const struct profile *profile = &pmu->profile;
	const struct core *core = pmu->core;
	uint64_t cycles = (uint64_t)core->mhz * 1000;
	uint64_t instructions = percent(cycles * profile->ipc_tenths / 10, core->ipc_percent);
	uint64_t slots = cycles * core->slots / (shares_core(pmu) ? 2 : 1);
	/* Skylake spends half of its bad speculation in recovery, when nothing is issued. */
	uint64_t recovery = core->kind == SKYLAKE ? percent(slots, profile->bad) / 2 : 0;

	if (pmu->halted)
		return 0;
	switch (quantity) {
	case FILTERED:
		return 0;
	case CYCLES:
		return cycles;
	case REF_CYCLES:
		return (uint64_t)X86_PMU_TSC_GHZ * NS_PER_MS;
	case CRYSTAL_CYCLES:
		return CRYSTAL_KHZ;
	case LONE_CRYSTAL_CYCLES:
		return shares_core(pmu) ? 0 : CRYSTAL_KHZ;
	case INSTRUCTIONS:
		return instructions;
	case CACHE_REFERENCES:
		return percent(instructions, 2);
	case CACHE_MISSES:
		return percent(percent(instructions, 2), profile->miss);
	case BRANCHES:
		return percent(instructions, 20);
	case BRANCH_MISSES:
		return percent(percent(instructions, 20), profile->miss) / 5;
	case LOADS:
		return percent(instructions, 30);
	case STORES:
		return percent(instructions, 10);
	case LOADS_AND_STORES:
		return percent(instructions, 40);
	case LOAD_WALKS:
		return percent(percent(instructions, 30), profile->miss) / 20;
	case WALKS:
		return percent(percent(instructions, 40), profile->miss) / 20;
	case L1D_MISSES:
		return percent(percent(instructions, 30), profile->miss) / 2;
	case OFFCORE_0:
	case OFFCORE_1:
		/* Bit 16 asks for any response; anything narrower is taken for a miss. */
		if (pmu->offcore[quantity - OFFCORE_0] & BIT(16))
			return percent(instructions, 1);
		return percent(percent(instructions, 1), profile->miss);
	case SLOTS:
		return slots;
	case RETIRING_SLOTS:
		return percent(slots, profile_retiring(profile));
	case BAD_SLOTS:
		return percent(slots, profile->bad);
	case FRONTEND_SLOTS:
		return percent(slots, profile->frontend);
	case BACKEND_SLOTS:
		return percent(slots, profile->backend);
	case ISSUED_SLOTS:
		return percent(slots, profile_retiring(profile) + profile->bad) - recovery;
	case SIBLING_SLOTS:
		return cycles * core->slots - slots;
	case RECOVERY_CYCLES:
		return recovery / core->slots;
	case FRONTEND_CYCLES:
		return percent(cycles, profile->frontend);
	case BACKEND_CYCLES:
		return percent(cycles, profile->backend);
	case EMPTY_CYCLES:
		return percent(percent(slots, profile->frontend), FETCH_LATENCY_PERCENT) /
		       core->slots;
	case RESTARTS:
		return pmu_rate(pmu, BRANCH_MISSES, 0) * (100 - MISPREDICT_PERCENT) /
		       MISPREDICT_PERCENT;
	case LOAD_WAIT_CYCLES:
		return percent(percent(cycles, profile->backend), MEMORY_PERCENT);
	case MICROCODE_SLOTS:
		return percent(percent(slots, profile_retiring(profile)), HEAVY_PERCENT);
	default:
		return arbitrary_rate(select & SELECT_CODE, instructions);
	}
}
