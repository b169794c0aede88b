/*
 * Intel's and AMD's core PMUs for QEMU's software emulation, faithful enough for Linux's own
 * drivers.
 *
 * The registers behave as the vendors' manuals say. What they count is made up: each event has a
 * rate in virtual time, set by the CPU's state (halted, kernel, user) and by the running task's
 * profile. Counters are brought up to date whenever that state or a register is about to change,
 * and a timer marks the next overflow.
 *
 * Needs -icount, under which all CPUs and their timers run in one thread, so nothing is locked.
 */
#pragma once

#include "hooks.h"

#define MAX_CPUS 256
#define MAX_GENERAL 8
#define MAX_FIXED 4
#define WIDTH 48
#define COUNT_MASK (BIT_ULL(WIDTH) - 1)
#define NS_PER_MS 1000000

/* Bits of an event select register. */
#define SELECT_USER BIT_ULL(16)
#define SELECT_KERNEL BIT_ULL(17)
#define SELECT_INTERRUPT BIT_ULL(20)
#define SELECT_ANY_THREAD BIT_ULL(21)
#define SELECT_ENABLE BIT_ULL(22)
#define SELECT_CODE 0xfff84ffffULL /* event, unit mask, edge, invert, counter mask */

/* Bits of the global control and status registers; general counters start at 0. */
#define GLOBAL_FIXED 32
#define GLOBAL_METRICS BIT_ULL(48)

/* Bits of AMD's IbsOpCtl. */
#define IBS_ENABLE BIT_ULL(17)
#define IBS_VALID BIT_ULL(18)
#define IBS_COUNT_OPS BIT_ULL(19)

#define FIXED_SLOTS 3

/* Kinds of core, as bits so that an event can belong to several. */
enum kind {
	SKYLAKE = 1,
	ICELAKE = 2,
	GOLDEN_COVE = 4,
	GRACEMONT = 8,
	ZEN3 = 16,
	ZEN4 = 32,
	BIG = SKYLAKE | ICELAKE | GOLDEN_COVE,
	INTEL = BIG | GRACEMONT,
	AMD = ZEN3 | ZEN4,
};

struct core {
	enum kind kind;
	unsigned version; /* of the vendor's architectural PMU */
	unsigned general, fixed;
	unsigned slots; /* in a cycle */
	unsigned mhz;
	unsigned ipc_percent; /* of the profile's IPC */
};

/* Chosen by the family and model on QEMU's command line. */
struct model {
	unsigned family, model;
	const struct core *core;
	const struct core *small; /* on a hybrid, the upper half of the CPUs */
};

/* How code behaves. A task chooses by setting its GS base to these bytes, the first lowest. */
struct profile {
	uint8_t ipc_tenths;
	uint8_t miss, frontend, bad, backend; /* percentages */
};

enum quantity {
	OTHER,
	FILTERED,
	CYCLES,
	REF_CYCLES,
	CRYSTAL_CYCLES,
	LONE_CRYSTAL_CYCLES, /* while the core's other thread is halted */
	INSTRUCTIONS,
	CACHE_REFERENCES,
	CACHE_MISSES,
	BRANCHES,
	BRANCH_MISSES,
	LOADS,
	STORES,
	LOADS_AND_STORES,
	L1D_MISSES,
	LOAD_WALKS,
	WALKS,
	OFFCORE_0,
	OFFCORE_1,
	SLOTS,
	RETIRING_SLOTS,
	BAD_SLOTS,
	FRONTEND_SLOTS,
	BACKEND_SLOTS,
	ISSUED_SLOTS,
	SIBLING_SLOTS,
	RECOVERY_CYCLES,
	FRONTEND_CYCLES,
	BACKEND_CYCLES,
	EMPTY_CYCLES, /* in which the front end fills no slot at all */
	RESTARTS,     /* of the pipeline, other than for a branch */
	LOAD_WAIT_CYCLES,
	MICROCODE_SLOTS,
};

/* Level 2 of top-down: a part each of retiring, bad speculation, front end and back end. */
enum {
	HEAVY_PERCENT = 25,
	MISPREDICT_PERCENT = 80,
	FETCH_LATENCY_PERCENT = 60,
	MEMORY_PERCENT = 70,
};

struct counter {
	uint64_t value;
	uint64_t fraction; /* millionths of an event */
	uint64_t select;   /* for a fixed counter, made from its bits of the fixed control */
	enum quantity quantity;
};

/* The bytes of PERF_METRICS. Each of the last four is a part of the one four before it. */
enum { METRICS = 8, LEVEL_1 = 4 };

struct pmu {
	X86CPU *cpu;
	const struct model *model;
	struct core core[1];
	bool cloud;	     /* behind a hypervisor that filters events */
	struct pmu *sibling; /* the core's other thread */
	QEMUTimer *timer;

	int64_t updated; /* the virtual time up to which everything is counted */
	bool halted, user;
	struct profile profile;

	struct counter counters[MAX_GENERAL + MAX_FIXED]; /* the general ones, then the fixed */
	struct counter aperf, mperf;
	double metrics[METRICS]; /* slots of each class */
	uint64_t control, status, fixed_control, offcore[2];
	bool interrupt_due;

	struct counter ibs;
	uint64_t ibs_control, ibs_address;
	bool ibs_due;
};

/* model.c */
const struct model *find_model(uint32_t signature);
enum quantity pmu_quantity(const struct pmu *pmu, uint64_t select);
/* In events per millisecond. */
uint64_t pmu_rate(const struct pmu *pmu, enum quantity quantity, uint64_t select);
unsigned profile_retiring(const struct profile *profile);

/* counting.c. A change of state goes between an update and a schedule. */
struct pmu *pmu_of(CPUX86State *env);
void pmu_update(struct pmu *pmu);
void pmu_schedule(struct pmu *pmu);
