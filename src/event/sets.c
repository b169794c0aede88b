#include "event/sets.h"

#include "base/nls.h"
#include "base/text.h"
#include "event/probe.h"
#include "event/terms.h"

#define IPC "{cycles,instructions}"
#define ONLY(...) ((const struct recipe[]){ { __VA_ARGS__ }, { 0 } })

static bool msr_has(const struct host *host UNUSED, const struct recipe *recipe)
{
	return alias_exists("msr", recipe->alias);
}

/* Only Intel has a counter set aside for ref-cycles. */
static bool intel_msr_has(const struct host *host, const struct recipe *recipe)
{
	return host->processor.vendor == VENDOR_INTEL && msr_has(host, recipe);
}

static bool is_amd(const struct host *host, const struct recipe *recipe UNUSED)
{
	return host->processor.vendor == VENDOR_AMD;
}

static bool is_zen(const struct host *host, const struct recipe *recipe UNUSED)
{
	return host->processor.is_zen;
}

static bool power_has(const struct host *host UNUSED, const struct recipe *recipe)
{
	return alias_exists("power", recipe->alias);
}

/* Both mperf and ref-cycles tick at the rate of the TSC, but only while the CPU is not idle. */
const struct recipe busy_frequency_recipes[] = {
	{
		.fits = msr_has,
		.alias = "aperf",
		.inputs = "{msr/aperf/,msr/mperf/,msr/tsc/}",
		.witness = "msr/aperf/",
		.cpus_only = true,
		.metrics = { { "busy_ghz",
			       .formula = "[msr/aperf/] / [msr/mperf/] * [msr/tsc/] / clock_ns" } },
	},
	{
		.fits = intel_msr_has,
		.alias = "tsc",
		.inputs = "ref-cycles,msr/tsc/",
		.witness = "ref-cycles",
		.cpus_only = true,
		.metrics = { { "busy_ghz",
			       .formula = "[cycles] / [ref-cycles] * [msr/tsc/] / clock_ns" } },
	},
	{ 0 },
};

#define L1D "{L1-dcache-loads,L1-dcache-load-misses}"

/* An AMD core cannot count its L3, which is a PMU of its own; its generic pair is the L2. */
static const struct recipe cache_recipes[] = {
	{
		.fits = is_amd,
		.events = IPC "," L1D ",{cache-references,cache-misses}",
		.witness = "L1-dcache-load-misses,cache-misses",
	},
	{
		.events = IPC "," L1D ",{LLC-loads,LLC-load-misses}",
		.witness = "L1-dcache-load-misses,LLC-load-misses",
	},
	{ 0 },
};

#define TLB_MISSES "dTLB-load-misses,iTLB-load-misses"

/* For Zen's divisor, see correct_zen_tlb_roles. */
static const struct recipe tlb_recipes[] = {
	{
		.fits = is_zen,
		.events =
			IPC ",{cpu/event=0x29,umask=0x07,name=loads-and-stores/,dTLB-load-misses},"
			    "iTLB-load-misses",
		.witness = TLB_MISSES,
		.caveat = N_("this CPU's dTLB events count stores as well as loads"),
	},
	{ .events = IPC ",{dTLB-loads,dTLB-load-misses},iTLB-load-misses", .witness = TLB_MISSES },
	{ 0 },
};

#define WATTS(domain) "[power/energy-" domain "/] / seconds"

static const struct recipe power_recipes[] = {
	{
		.fits = power_has,
		.alias = "energy-pkg",
		.events = IPC,
		.inputs = "power/energy-pkg/",
		.extras = "power/energy-cores/,power/energy-ram/",
		.witness = "power/energy-pkg/",
		.metrics = { { "watts", .formula = WATTS("pkg") },
			     { "core_watts", .formula = WATTS("cores") },
			     { "ram_watts", .formula = WATTS("ram") } },
	},
	{
		.fits = power_has,
		.alias = "energy-psys",
		.events = IPC,
		.inputs = "power/energy-psys/",
		.witness = "power/energy-psys/",
		.metrics = { { "watts", .formula = WATTS("psys") } },
	},
	{ 0 },
};

/* The alias is FAMILY, or FAMILY/EVENT. */
static bool family_has(const struct host *host, const struct recipe *recipe)
{
	AUTO_FREE char *family = xstrndup(recipe->alias, strcspn(recipe->alias, "/"));
	const char *event = strchr(recipe->alias, '/');

	vec_foreach (name, &host->pmu_names)
		if (pmu_matches(*name, family) && (!event || alias_exists(*name, event + 1)))
			return true;
	return false;
}

/* clang-format off */
#define TRAFFIC(name, title, event, bytes, sentence)					\
	{ .key = name, .heading = title, .formula = #bytes " * [" event "] / seconds",	\
	  .description = sentence, .unit = "B/s", .scopes = SCOPE_BIT(SCOPE_ALL) | CPU_SCOPES }
#define BANDWIDTH(needed, reads, writes, bytes)						\
	{ .fits = family_has, .alias = needed, .events = IPC,				\
	  .inputs = "{" reads "," writes "}", .witness = reads, .metrics = {		\
		TRAFFIC("memory_read_rate", "MEMRD/s", reads, bytes,			\
			N_("Bytes that the memory controllers read each second.")),	\
		TRAFFIC("memory_write_rate", "MEMWR/s", writes, bytes,			\
			N_("Bytes that the memory controllers write each second.")) } }
/* The kernel scales these to MiB. */
#define INTEL_BANDWIDTH(pmu, reads, writes)						\
	BANDWIDTH(pmu "/" writes, pmu "/" reads "/", pmu "/" writes "/", 1048576)
/* clang-format on */

/* Intel's servers, its older and newer clients; and AMD's CAS commands, of a cache line each. */
static const struct recipe bandwidth_recipes[] = {
	INTEL_BANDWIDTH("uncore_imc", "cas_count_read", "cas_count_write"),
	INTEL_BANDWIDTH("uncore_imc", "data_reads", "data_writes"),
	INTEL_BANDWIDTH("uncore_imc_free_running", "data_read", "data_write"),
	BANDWIDTH("amd_umc", "amd_umc/event=0xa,rdwrmask=1/", "amd_umc/event=0xa,rdwrmask=2/", 64),
	{ 0 },
};

static const struct event_set built_in[] = {
	{ .name = "default",
	  .description = N_("IPC, frequency and cache misses"),
	  .recipes = ONLY(.events = IPC ",{cache-references,cache-misses}",
			  .extras = "context-switches", .witness = "cycles,instructions"),
	  .with_frequency = true },
	{ .name = "ipc",
	  .description = N_("IPC and frequency, on two counters"),
	  .recipes = ONLY(.events = IPC),
	  .with_frequency = true },
	{ .name = "branch",
	  .description = N_("Branch prediction"),
	  .recipes = ONLY(.events = IPC ",{branches,branch-misses}", .witness = "branch-misses") },
	{ .name = "cache",
	  .description = N_("Misses in the first cache and an outer one"),
	  .recipes = cache_recipes },
	{ .name = "tlb",
	  .description = N_("Misses in address translation"),
	  .recipes = tlb_recipes },
	{ .name = "topdown",
	  .description = N_("Where the pipeline's slots go"),
	  .recipes = topdown_recipes },
	{ .name = "topdown2",
	  .description = N_("The same, with each part divided in two"),
	  .recipes = topdown2_recipes },
	{ .name = "power",
	  .description = N_("Watts drawn by each package"),
	  .recipes = power_recipes,
	  .with_frequency = true },
	{ .name = "bandwidth",
	  .description = N_("Memory traffic of each socket"),
	  .recipes = bandwidth_recipes },
	{ .name = "software",
	  .description = N_("Switches, migrations and faults; needs no PMU"),
	  .recipes = ONLY(.events = "{context-switches,cpu-migrations,page-faults}"),
	  .quantities = FALLBACK_QUANTITIES },
	{ .name = "sched",
	  .description = N_("The scheduler at work; needs no PMU"),
	  .recipes = ONLY(.events = "{task-clock,context-switches,cpu-migrations}",
			  .witness = "context-switches") },
	{ .name = "faults",
	  .description = N_("Minor and major page faults; needs no PMU"),
	  .recipes = ONLY(.events = "{page-faults,minor-faults,major-faults}") },
	{ .name = "wait",
	  .description = N_("Why tasks are not running; needs no PMU"),
	  .recipes = ONLY(.events = "task-clock"),
	  .quantities = QUANTITY_BIT(WAIT) | QUANTITY_BIT(DISK_WAIT) | SWITCH_QUANTITIES |
			QUANTITY_BIT(THROTTLED) | PRESSURE_QUANTITIES | QUANTITY_BIT(STEAL),
	  .is_of_quantities = true },
	{ .name = "vmstat",
	  .description = N_("Run queue, memory and I/O, beside IPC; needs no PMU"),
	  .recipes = ONLY(.events = "task-clock", .extras = "cycles,instructions"),
	  .quantities = QUANTITY_BIT(RUNNABLE) | QUANTITY_BIT(BLOCKED) | QUANTITY_BIT(FREE) |
			QUANTITY_BIT(CACHE) | QUANTITY_BIT(SWAP) | QUANTITY_BIT(RSS) |
			SWAPPING_QUANTITIES | IO_QUANTITIES | QUANTITY_BIT(IOWAIT) |
			QUANTITY_BIT(STEAL),
	  .is_of_quantities = true },
};

struct user_set {
	struct event_set set;
	char *events;
	struct recipe recipes[2];
	struct user_set *next;
};

static struct user_set *user_sets;

static const struct event_set *find_user_set(const char *name)
{
	for (const struct user_set *user = user_sets; user; user = user->next)
		if (!strcmp(user->set.name, name))
			return &user->set;
	return NULL;
}

void event_set_define(const char *name, const char *events)
{
	struct user_set **link = &user_sets;

	while (*link && strcmp((*link)->set.name, name) != 0)
		link = &(*link)->next;
	if (!*link) {
		*link = xcalloc(1, sizeof(**link));
		(*link)->set.name = xstrdup(name);
		(*link)->set.recipes = (*link)->recipes;
	}
	free((*link)->events);
	(*link)->recipes[0].events = (*link)->events = xstrdup(events);
}

const struct event_set *event_set_at(size_t index)
{
	for (size_t i = 0; i < ARRAY_SIZE(built_in); i++)
		if (!find_user_set(built_in[i].name) && index-- == 0)
			return &built_in[i];
	for (const struct user_set *user = user_sets; user; user = user->next)
		if (index-- == 0)
			return &user->set;
	return NULL;
}

const struct event_set *event_set_find(const char *name)
{
	const struct event_set *set;

	for (size_t i = 0; (set = event_set_at(i)); i++)
		if (!strcmp(set->name, name))
			return set;
	return NULL;
}

struct error *event_set_unknown(const char *typed)
{
	struct nearest nearest = { .typed = typed };
	const struct event_set *set;

	for (size_t i = 0; (set = event_set_at(i)); i++)
		nearest_offer(&nearest, set->name);
	/* As after perf record -g. */
	if (strchr(typed, '/'))
		return error_new(
			ERROR_USAGE,
			_("-g needs the name of an event set; for stacks, use --call-graph"));
	return error_new(ERROR_USAGE, _("unknown event set '%s'; did you mean '%s'?"), typed,
			 nearest.best);
}

struct metric_definition recipe_metric_define(const struct recipe_metric *metric)
{
	struct metric_definition definition =
		metric_definition_of(metric->key, metric->heading, metric->formula);

	definition.description = metric->description ? name_new(_(metric->description)) : NULL;
	definition.unit = name_new(metric->unit);
	definition.threshold = name_new(metric->threshold);
	definition.parent = name_new(metric->parent);
	definition.has_children = metric->is_category;
	definition.scopes = metric->scopes;
	return definition;
}

const struct recipe *recipe_choose(const struct host *host, const struct recipe *recipes)
{
	for (const struct recipe *recipe = recipes; recipe->events || recipe->inputs; recipe++)
		if (!recipe->fits || recipe->fits(host, recipe))
			return recipe;
	return NULL;
}

int recipe_probe(struct host *host, const struct recipe *recipe)
{
	return probe_list(host, recipe->witness ? recipe->witness : recipe->events);
}
