#include "event/generic.h"

#include <stdio.h>
#include <strings.h>

#include "base/nls.h"

#define HW(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SW(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id

static const struct {
	struct generic_event event;
	const char *alias;
} plain_events[] = {
	{ { "cycles", HW(CPU_CYCLES), ROLE_CYCLES, N_("Core clock cycles") }, "cpu-cycles" },
	{ { "instructions", HW(INSTRUCTIONS), ROLE_INSTRUCTIONS, N_("Instructions retired") },
	  NULL },
	{ { "cache-references", HW(CACHE_REFERENCES), ROLE_CACHE_REFERENCES, N_("Cache accesses") },
	  NULL },
	{ { "cache-misses", HW(CACHE_MISSES), ROLE_CACHE_MISSES, N_("Cache misses") }, NULL },
	{ { "branches", HW(BRANCH_INSTRUCTIONS), ROLE_BRANCHES, N_("Branches retired") },
	  "branch-instructions" },
	{ { "branch-misses", HW(BRANCH_MISSES), ROLE_BRANCH_MISSES, N_("Mispredicted branches") },
	  NULL },
	{ { "bus-cycles", HW(BUS_CYCLES), ROLE_NONE, N_("Bus clock cycles") }, NULL },
	{ { "stalled-cycles-frontend", HW(STALLED_CYCLES_FRONTEND), ROLE_NONE,
	    N_("Cycles with nothing to issue") },
	  "idle-cycles-frontend" },
	{ { "stalled-cycles-backend", HW(STALLED_CYCLES_BACKEND), ROLE_NONE,
	    N_("Cycles waiting for data or a free unit") },
	  "idle-cycles-backend" },
	{ { "ref-cycles", HW(REF_CPU_CYCLES), ROLE_NONE, N_("Cycles at the nominal frequency") },
	  NULL },
	{ { "cpu-clock", SW(CPU_CLOCK), ROLE_CLOCK, N_("Time by the CPU's timer") }, NULL },
	{ { "task-clock", SW(TASK_CLOCK), ROLE_CLOCK, N_("Time on a CPU") }, NULL },
	{ { "page-faults", SW(PAGE_FAULTS), ROLE_FAULTS, N_("Page faults") }, "faults" },
	{ { "context-switches", SW(CONTEXT_SWITCHES), ROLE_SWITCHES, N_("Context switches") },
	  "cs" },
	{ { "cpu-migrations", SW(CPU_MIGRATIONS), ROLE_MIGRATIONS, N_("Moves to another CPU") },
	  "migrations" },
	{ { "minor-faults", SW(PAGE_FAULTS_MIN), ROLE_MINOR_FAULTS, N_("Page faults without I/O") },
	  NULL },
	{ { "major-faults", SW(PAGE_FAULTS_MAJ), ROLE_MAJOR_FAULTS, N_("Page faults with I/O") },
	  NULL },
	{ { "alignment-faults", SW(ALIGNMENT_FAULTS), ROLE_NONE,
	    N_("Unaligned accesses fixed by the kernel") },
	  NULL },
	{ { "emulation-faults", SW(EMULATION_FAULTS), ROLE_NONE,
	    N_("Instructions emulated by the kernel") },
	  NULL },
	{ { "cgroup-switches", SW(CGROUP_SWITCHES), ROLE_NONE,
	    N_("Context switches to another cgroup") },
	  NULL },
	{ { "dummy", SW(DUMMY), ROLE_NONE, NULL }, NULL },
	{ { "bpf-output", SW(BPF_OUTPUT), ROLE_NONE, NULL }, NULL },
};

/* The last two above carry other records, and count nothing. */
#define COUNTING_PLAIN_EVENTS (ARRAY_SIZE(plain_events) - 2)

/* The ways to spell one part of a cache event's name, the usual one first. */
typedef const char *const spellings[5];

static spellings cache_names[PERF_COUNT_HW_CACHE_MAX] = {
	{ "L1-dcache", "l1-d", "l1d", "L1-data" },
	{ "L1-icache", "l1-i", "l1i", "L1-instruction" },
	{ "LLC" },
	{ "dTLB", "d-tlb", "Data-TLB" },
	{ "iTLB", "i-tlb", "Instruction-TLB" },
	{ "branch", "bpu", "btb", "bpc" },
	{ "node" },
};
static spellings operation_names[PERF_COUNT_HW_CACHE_OP_MAX] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};
static spellings result_names[PERF_COUNT_HW_CACHE_RESULT_MAX] = {
	{ "refs", "Reference", "ops", "access" },
	{ "misses", "miss" },
};

static const enum event_role load_roles[PERF_COUNT_HW_CACHE_MAX][PERF_COUNT_HW_CACHE_RESULT_MAX] = {
	[PERF_COUNT_HW_CACHE_L1D] = { ROLE_L1D_LOADS, ROLE_L1D_MISSES },
	[PERF_COUNT_HW_CACHE_LL] = { ROLE_LLC_LOADS, ROLE_LLC_MISSES },
	[PERF_COUNT_HW_CACHE_DTLB] = { ROLE_DTLB_LOADS, ROLE_DTLB_MISSES },
};

/* Nothing is stored to an instruction cache, and the other two are only read. */
static bool cache_has_operation(size_t cache, size_t operation)
{
	if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
		return operation == PERF_COUNT_HW_CACHE_OP_READ;
	return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

static bool cache_event(size_t cache, size_t operation, size_t result, struct generic_event *out)
{
	if (cache >= ARRAY_SIZE(cache_names) || operation >= ARRAY_SIZE(operation_names) ||
	    result >= ARRAY_SIZE(result_names) || !cache_has_operation(cache, operation))
		return false;

	bool misses = result == PERF_COUNT_HW_CACHE_RESULT_MISS;

	*out = (struct generic_event){
		.type = PERF_TYPE_HW_CACHE,
		.config = cache | operation << 8 | result << 16,
		.role = operation == PERF_COUNT_HW_CACHE_OP_READ ? load_roles[cache][result]
								 : ROLE_NONE,
	};
	snprintf(out->name, sizeof(out->name), "%s-%s%s", cache_names[cache][0],
		 operation_names[operation][misses ? 0 : 1], misses ? "-misses" : "");
	return true;
}

/* If the text starts with one of the words, moves past it and any dash, and says which it was. */
static bool take_word(const char **text, spellings *words, size_t count, size_t *which)
{
	for (size_t i = 0; i < count; i++) {
		for (const char *const *word = words[i]; *word; word++) {
			size_t length = strlen(*word);

			if (strncasecmp(*text, *word, length) != 0)
				continue;

			const char *rest = *text + length;

			if (*rest && (*rest != '-' || !rest[1]))
				continue;
			*text = *rest ? rest + 1 : rest;
			*which = i;
			return true;
		}
	}
	return false;
}

static bool find_cache_event(const char *name, struct generic_event *out)
{
	size_t cache, operation = PERF_COUNT_HW_CACHE_OP_READ;
	size_t result = PERF_COUNT_HW_CACHE_RESULT_ACCESS;

	/* A lone "branch" is more likely "branches" mistyped than the predictor's loads. */
	if (!take_word(&name, cache_names, ARRAY_SIZE(cache_names), &cache) || !*name)
		return false;
	take_word(&name, operation_names, ARRAY_SIZE(operation_names), &operation);
	take_word(&name, result_names, ARRAY_SIZE(result_names), &result);
	return !*name && cache_event(cache, operation, result, out);
}

bool generic_find(const char *name, struct generic_event *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(plain_events); i++) {
		const char *alias = plain_events[i].alias;

		if (!strcasecmp(name, plain_events[i].event.name) ||
		    (alias && !strcasecmp(name, alias))) {
			*out = plain_events[i].event;
			return true;
		}
	}
	return find_cache_event(name, out);
}

bool generic_find_config(uint32_t type, uint64_t config, struct generic_event *out)
{
	if (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE)
		config &= PERF_HW_EVENT_MASK;
	if (type == PERF_TYPE_HW_CACHE)
		return cache_event(config & 0xff, config >> 8 & 0xff, (size_t)(config >> 16), out);
	for (size_t i = 0; i < ARRAY_SIZE(plain_events); i++) {
		if (plain_events[i].event.type == type && plain_events[i].event.config == config) {
			*out = plain_events[i].event;
			return true;
		}
	}
	return false;
}

bool generic_at(size_t index, struct generic_event *out)
{
	if (index < COUNTING_PLAIN_EVENTS) {
		*out = plain_events[index].event;
		return true;
	}
	index -= COUNTING_PLAIN_EVENTS;
	for (size_t cache = 0; cache < ARRAY_SIZE(cache_names); cache++)
		for (size_t operation = 0; operation < ARRAY_SIZE(operation_names); operation++)
			for (size_t result = 0; result < ARRAY_SIZE(result_names); result++)
				if (cache_event(cache, operation, result, out) && index-- == 0)
					return true;
	return false;
}

enum event_role generic_role(const char *name)
{
	struct generic_event generic;

	if (generic_find(name, &generic))
		return generic.role;
	if (!strcasecmp(name, "cpu_cycles"))
		return ROLE_CYCLES;
	return strcasecmp(name, "inst_retired") == 0 ? ROLE_INSTRUCTIONS : ROLE_NONE;
}

enum event_mode attr_mode(const struct perf_event_attr *attr)
{
	if (attr->exclude_kernel == attr->exclude_user)
		return MODE_ALL;
	return attr->exclude_kernel ? MODE_USER : MODE_KERNEL;
}
