/* Levels 1 and 2 of top-down: the share of pipeline slots lost at each stage, or used. */
#include "event/topdown.h"

#include "base/nls.h"
#include "event/diagnose.h"
#include "event/sets.h"
#include "event/terms.h"

#define PERCENT(share) "100 * max(0, min(1, " share "))"
/* clang-format off */
#define CATEGORY(name, share) { .key = name, .formula = PERCENT(share), .is_category = true }
#define LEVEL_1(frontend, bad_speculation, backend, retiring)				\
	CATEGORY("frontend_pct", frontend), CATEGORY("bad_spec_pct", bad_speculation),	\
	CATEGORY("backend_pct", backend), CATEGORY("retiring_pct", retiring)

/* The limits are those of Intel's method. Of each pair, one is counted and one is the rest. */
#define PART(name, title, whole, share, limit, sentence)				\
	{ .key = name, .heading = title, .formula = PERCENT(share), .parent = whole,	\
	  .threshold = "(" share ") > " #limit, .description = sentence, .unit = "%",	\
	  .is_category = true }
#define REST(whole, part) "(" whole ") - (" part ")"
#define FRONTEND_PARTS(whole, latency)							\
	PART("fetch_latency_pct", "FLAT%", "frontend_pct", latency, 0.1,		\
	     N_("Front-end slots of cycles in which nothing at all was delivered.")),	\
	PART("fetch_bandwidth_pct", "FBW%", "frontend_pct", REST(whole, latency), 0.2,	\
	     N_("Front-end slots of cycles in which too little was delivered."))
#define SPECULATION_PARTS(whole, branches)						\
	PART("branch_mispredicts_pct", "MISP%", "bad_spec_pct", branches, 0.1,		\
	     N_("Pipeline slots lost to mispredicted branches.")),			\
	PART("machine_clears_pct", "CLEAR%", "bad_spec_pct", REST(whole, branches), 0.1, \
	     N_("Pipeline slots lost to other restarts of the pipeline."))
#define BACKEND_PARTS(whole, memory)							\
	PART("memory_bound_pct", "MEM%", "backend_pct", memory, 0.2,			\
	     N_("Back-end slots that waited for caches or memory.")),			\
	PART("core_bound_pct", "CORE%", "backend_pct", REST(whole, memory), 0.1,	\
	     N_("Back-end slots that waited for anything else, such as an execution unit."))
#define RETIRING_PARTS(whole, heavy)							\
	PART("heavy_operations_pct", "HEAVY%", "retiring_pct", heavy, 0.1,		\
	     N_("Slots that retired microcode, or on Intel any instruction of several uops.")), \
	PART("light_operations_pct", "LIGHT%", "retiring_pct", REST(whole, heavy), 0.6,	\
	     N_("Slots that retired any other instruction."))
/* clang-format on */

static bool core_has(const struct host *host, const struct recipe *recipe)
{
	return alias_exists(host->cores.items[0]->name, recipe->alias);
}

static bool core_has_with_smt(const struct host *host, const struct recipe *recipe)
{
	return processor_smt_is_active() && core_has(host, recipe);
}

static bool only_core_has(const struct host *host, const struct recipe *recipe)
{
	return !host_is_hybrid(host) && core_has(host, recipe);
}

static bool is_design(const struct host *host, const struct recipe *recipe)
{
	return host->processor.design == recipe->design &&
	       (!recipe->alias || core_has(host, recipe));
}

static bool is_design_with_watchdog(const struct host *host, const struct recipe *recipe)
{
	return is_design(host, recipe) && diagnose_watchdog_is_on();
}

/* Intel from Ice Lake on, and Atom: four events that add up to all the slots. */
#define INTEL_PARTS "topdown-retiring,topdown-bad-spec,topdown-fe-bound,topdown-be-bound"
#define INTEL_SHARE(part)                                                                    \
	"[topdown-" part "] / ([topdown-retiring] + [topdown-bad-spec] + [topdown-fe-bound]" \
	" + [topdown-be-bound])"
#define INTEL_LEVEL_1                                                                      \
	LEVEL_1(INTEL_SHARE("fe-bound"), INTEL_SHARE("bad-spec"), INTEL_SHARE("be-bound"), \
		INTEL_SHARE("retiring"))
#define INTEL_METRICS .events = "{cycles,instructions}", .metrics = { INTEL_LEVEL_1 }

/* From Sapphire Rapids on, a part of each comes with them. */
#define INTEL_LEVEL_2_EVENTS(event)                                                                                                                           \
	"{" event("slots") "," event("topdown-retiring") "," event("topdown-bad-spec") "," event("topdown-fe-bound") "," event("topdown-be-bound") "," event( \
		"topdown-heavy-ops") "," event("topdown-br-mispredict") "," event("topdown-fetch-lat") "," event("topdown-mem-bound") "}"
#define ON_ANY_CORE(name) name
#define ON_P_CORES(name) "cpu_core/" name ",name=" name "/"
#define INTEL_LEVEL_2                                                                          \
	.alias = "topdown-mem-bound", .witness = "slots", .events = "{cycles,instructions}",   \
	.metrics = { INTEL_LEVEL_1,                                                            \
		     FRONTEND_PARTS(INTEL_SHARE("fe-bound"), INTEL_SHARE("fetch-lat")),        \
		     SPECULATION_PARTS(INTEL_SHARE("bad-spec"), INTEL_SHARE("br-mispredict")), \
		     BACKEND_PARTS(INTEL_SHARE("be-bound"), INTEL_SHARE("mem-bound")),         \
		     RETIRING_PARTS(INTEL_SHARE("retiring"), INTEL_SHARE("heavy-ops")) }

/* Sandy Bridge to Cascade Lake. Five events exceed a thread's four counters, hence two groups. */
#define SKYLAKE_SHARE(slots) "(" slots ") / [topdown-total-slots]"
#define SKYLAKE_ISSUED "[topdown-slots-issued] + [topdown-recovery-bubbles]"
#define SKYLAKE                                                                                 \
	.events = "{cycles,instructions}", .alias = "topdown-total-slots",                      \
	.witness = "topdown-total-slots",                                                       \
	.inputs = "{topdown-total-slots,topdown-fetch-bubbles},"                                \
		  "{topdown-slots-issued,topdown-slots-retired,topdown-recovery-bubbles}",      \
	.metrics = { LEVEL_1(SKYLAKE_SHARE("[topdown-fetch-bubbles]"),                          \
			     SKYLAKE_SHARE(SKYLAKE_ISSUED " - [topdown-slots-retired]"),        \
			     "1 - " SKYLAKE_SHARE("[topdown-fetch-bubbles] + " SKYLAKE_ISSUED), \
			     SKYLAKE_SHARE("[topdown-slots-retired]")) }

/*
 * All five shares come from one group, so they add up. That group must fit the five counters that
 * the NMI watchdog leaves, so the slots that went to the other thread are the remainder.
 */
#define ZEN_EVENTS                                         \
	"cpu/event=0x1a0,umask=0x01,name=frontend-slots/," \
	"cpu/event=0x1a0,umask=0x1e,name=backend-slots/,"  \
	"cpu/event=0xaa,umask=0x07,name=dispatched-ops/,cpu/event=0xc1,name=retired-ops/"
#define ZEN_SHARE(slots, width, cycles) "(" slots ") / (" #width " * [" cycles "])"
#define ZEN_WASTED "[dispatched-ops] - [retired-ops]"
#define ZEN_LEVEL_1(width, cycles)                                                                 \
	LEVEL_1(ZEN_SHARE("[frontend-slots]", width, cycles),                                      \
		ZEN_SHARE(ZEN_WASTED, width, cycles), ZEN_SHARE("[backend-slots]", width, cycles), \
		ZEN_SHARE("[retired-ops]", width, cycles)),                                        \
	{                                                                                          \
		.key = "smt_pct",                                                                  \
		.formula = PERCENT("1 - " ZEN_SHARE(                                               \
			"[frontend-slots] + [backend-slots] + [dispatched-ops]", width, cycles))   \
	}
#define ZEN_METRICS(width, cycles) .witness = "cycles", .metrics = { ZEN_LEVEL_1(width, cycles) }
/* Beside the watchdog, IPC takes turns with the shares. */
#define ZEN(generation, width)                                                                 \
	{ .fits = is_design_with_watchdog,                                                     \
	  .design = (generation),                                                              \
	  .events = "{cycles,instructions}",                                                   \
	  .inputs = "{cpu/event=0x76,name=topdown-cycles/," ZEN_EVENTS "}",                    \
	  ZEN_METRICS(width, "topdown-cycles") },                                              \
	{                                                                                      \
		.fits = is_design, .design = (generation),                                     \
		.inputs = "{cycles,instructions," ZEN_EVENTS "}", ZEN_METRICS(width, "cycles") \
	}

/* Each whole is divided by a ratio of two events that run together, so its parts add up to it. */
#define ZEN_PART(slots, width, above, below) \
	ZEN_SHARE(slots, width, "topdown-cycles") " * " above " / max(1, " below ")"
#define ZEN_PARTS(parts, slots, width, above, below) \
	parts(ZEN_SHARE(slots, width, "topdown-cycles"), ZEN_PART(slots, width, above, below))
#define ZEN_LEVEL_2(generation, width, restarts)                                               \
	{                                                                                      \
		.fits = is_design, .design = (generation), .witness = "cycles",                \
		.inputs = "{cpu/event=0x76,name=topdown-cycles/," ZEN_EVENTS "},"              \
			  "{cpu/event=0x1a0,umask=0x01,name=undelivered-slots/,"               \
			  "cpu/event=0x1a0,umask=0x01,cmask=" #width ",name=empty-cycles/,"    \
			  "cpu/event=0xc3,name=mispredicts/,cpu/" restarts ",name=restarts/}," \
			  "{cpu/event=0xd6,umask=0x02,name=incomplete-cycles/,"                \
			  "cpu/event=0xd6,umask=0xa2,name=load-incomplete-cycles/,"            \
			  "cpu/event=0xc1,name=all-ops/,cpu/event=0x1c2,name=microcode-ops/}", \
		.metrics = {                                                                   \
			ZEN_LEVEL_1(width, "topdown-cycles"),                                  \
			ZEN_PARTS(FRONTEND_PARTS, "[frontend-slots]", width,                   \
				  #width " * [empty-cycles]", "[undelivered-slots]"),          \
			ZEN_PARTS(SPECULATION_PARTS, ZEN_WASTED, width, "[mispredicts]",       \
				  "[mispredicts] + [restarts]"),                               \
			ZEN_PARTS(BACKEND_PARTS, "[backend-slots]", width,                     \
				  "[load-incomplete-cycles]", "[incomplete-cycles]"),          \
			ZEN_PARTS(RETIRING_PARTS, "[retired-ops]", width, "[microcode-ops]",   \
				  "[all-ops]")                                                 \
		}                                                                              \
	}

/*
 * Arm moves the cycles lost after a flush from the stalls to bad speculation: some from the
 * front end and some from the back end. excess is what each cycle adds to two events in error.
 */
#define ARM_SHARE(event, width, excess) "([" event "] / [cycles] - " #excess ") / " #width
#define ARM_FLUSHES(weight) #weight " * [flushes] / [cycles]"
#define ARM_USED(width, excess) "(1 - " ARM_SHARE("stall_slot", width, excess) ")"
#define ARM_RETIRED "[op_retired] / [op_spec]"
#define ARM_BACKEND(width, back) ARM_SHARE("stall_slot_backend", width, 0) " - " ARM_FLUSHES(back)
#define ARM_EVENTS(flush_event)                                                             \
	"{cycles,stall_slot_frontend,stall_slot_backend,stall_slot,cpu/event=" #flush_event \
	",name=flushes/},{op_retired,op_spec"
#define ARM_LEVEL_1(width, excess, front, back)                                           \
	LEVEL_1(ARM_SHARE("stall_slot_frontend", width, excess) " - " ARM_FLUSHES(front), \
		"(1 - " ARM_RETIRED                                                       \
		") * " ARM_USED(width, excess) " + " ARM_FLUSHES((front + back)),         \
		ARM_BACKEND(width, back), ARM_RETIRED " * " ARM_USED(width, excess))
#define ARM_FITS(core) \
	.fits = is_design, .design = (core), .alias = "stall_slot", .witness = "stall_slot"
#define NEOVERSE(core, flush_event, memory_event, width, excess, front, back)       \
	{                                                                           \
		ARM_FITS(core), .inputs = ARM_EVENTS(flush_event) "}", .metrics = { \
			ARM_LEVEL_1(width, excess, front, back)                     \
		}                                                                   \
	}
/* Only the back end can be divided. Event 0x24 is STALL_BACKEND. */
#define NEOVERSE_LEVEL_2(core, flush_event, memory_event, width, excess, front, back)                        \
	{                                                                                                    \
		ARM_FITS(core),                                                                              \
			.inputs = ARM_EVENTS(                                                                \
				flush_event) ",cpu/event=0x24,name=backend-stalls/,cpu/event=" #memory_event \
					     ",name=memory-stalls/}",                                        \
			.metrics = {                                                                         \
				ARM_LEVEL_1(width, excess, front, back),                                     \
				BACKEND_PARTS(                                                               \
					ARM_BACKEND(width, back),                                            \
					"(" ARM_BACKEND(                                                     \
						width,                                                       \
						back) ") * [memory-stalls] / max(1, [backend-stalls])")      \
			}                                                                                    \
	}
/* The events are BR_MIS_PRED and STALL_BACKEND_MEM, or STALL_FRONTEND_FLUSH and _BACKEND_MEMBOUND.
 */
/* clang-format off */
#define NEOVERSES(recipe)						\
	recipe(DESIGN_NEOVERSE_N2_EARLY, 0x10, 0x4005, 5, 1, 1, 3),	\
	recipe(DESIGN_NEOVERSE_N2, 0x10, 0x4005, 5, 0, 1, 3),		\
	recipe(DESIGN_NEOVERSE_V1, 0x10, 0x4005, 8, 0, 4, 0),		\
	recipe(DESIGN_NEOVERSE_V2, 0x10, 0x4005, 8, 0, 1, 3),		\
	recipe(DESIGN_NEOVERSE_N3, 0x8162, 0x8164, 5, 0, 1, 0),		\
	recipe(DESIGN_NEOVERSE_V3, 0x8162, 0x8164, 10, 0, 1, 0)
/* clang-format on */

const struct recipe topdown_recipes[] = {
	{ .fits = core_has,
	  .alias = "slots",
	  .witness = "slots",
	  .inputs = "{slots," INTEL_PARTS "}",
	  INTEL_METRICS },
	{ .fits = core_has,
	  .alias = "topdown-retiring",
	  .witness = "topdown-retiring",
	  .inputs = "{" INTEL_PARTS "}",
	  INTEL_METRICS },
	{ .fits = core_has_with_smt,
	  SKYLAKE,
	  .cpus_only = true,
	  .scopes = WHOLE_CORE_SCOPES,
	  .caveat = N_("with SMT, this CPU's top-down figures hold only for whole cores; "
		       "use --per-core") },
	{ .fits = core_has, SKYLAKE },
	ZEN(DESIGN_ZEN4, 6),
	ZEN(DESIGN_ZEN5, 8),
	NEOVERSES(NEOVERSE),
	{
		.inputs = "{cycles,instructions,stalled-cycles-frontend,stalled-cycles-backend}",
		.witness = "stalled-cycles-frontend,stalled-cycles-backend",
		.metrics = { { "stall_frontend_pct",
			       .formula = PERCENT("[stalled-cycles-frontend] / [cycles]") },
			     { "stall_backend_pct",
			       .formula = PERCENT("[stalled-cycles-backend] / [cycles]") } },
	},
	{ 0 },
};

const struct recipe topdown2_recipes[] = {
	{ .fits = only_core_has, .inputs = INTEL_LEVEL_2_EVENTS(ON_ANY_CORE), INTEL_LEVEL_2 },
	{ .fits = core_has,
	  .inputs = INTEL_LEVEL_2_EVENTS(ON_P_CORES),
	  .caveat =
		  N_("only P-cores count the second level, so all shares are of the time on them"),
	  INTEL_LEVEL_2 },
	ZEN_LEVEL_2(DESIGN_ZEN4, 6, "event=0x96"),
	ZEN_LEVEL_2(DESIGN_ZEN5, 8, "event=0x9f,umask=0x01"),
	NEOVERSES(NEOVERSE_LEVEL_2),
	{ 0 },
};

static bool has_parts(const struct pmu_events *table, const char *name)
{
	AUTO_FREE char *group = xasprintf("%s_group", name);

	vec_foreach (metric, &table->metrics)
		if (string_list_has(&(*metric)->groups, group))
			return true;
	return false;
}

char *topdown_find_category(const struct pmu_events *table, const char *key)
{
	static const char *const level_1[][2] = { { "frontend_pct", "frontend_bound" },
						  { "bad_spec_pct", "bad_speculation" },
						  { "backend_pct", "backend_bound" } };
	static const char *const suffixes[] = { "_pct", "_cpu_atom", "_cpu_lowpower" };
	size_t length = strlen(key);

	for (size_t i = 0; i < ARRAY_SIZE(level_1); i++)
		if (!strcmp(key, level_1[i][0]))
			return topdown_find_category(table, level_1[i][1]);
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (length > strlen(suffixes[i]) &&
		    !strcmp(key + length - strlen(suffixes[i]), suffixes[i]))
			length -= strlen(suffixes[i]);

	AUTO_FREE char *name = xstrndup(key, length);
	AUTO_FREE char *intels = xasprintf("tma_%s", name);

	if (has_parts(table, name))
		return steal(name);
	return has_parts(table, intels) ? steal(intels) : NULL;
}
