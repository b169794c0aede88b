#include "event/available.h"

#include <errno.h>
#include <fnmatch.h>

#include "base/nls.h"
#include "base/table.h"
#include "event/diagnose.h"
#include "event/evlist.h"
#include "event/probe.h"
#include "event/sets.h"
#include "event/tables.h"
#include "event/terms.h"
#include "event/timers.h"
#include "event/tracepoint.h"
#include "event/vendor.h"

struct catalog_builder {
	struct host *host;
	const char *pattern;
	struct catalog *catalog;
	enum access access;
	bool has_pmu;
	struct table seen; /* the names in the catalog */
};

static struct catalog_builder builder_start(struct host *host, const char *pattern,
					    struct catalog *catalog)
{
	return (struct catalog_builder){
		.host = host,
		.pattern = pattern,
		.catalog = catalog,
		.access = diagnose_access(host),
		.has_pmu = !errno_means_unsupported(probe_cycles(host)),
	};
}

static const char *obstacle(const struct catalog_builder *builder, int errnum, bool needs_counter)
{
	if (!errnum)
		return NULL;
	if (builder->access == ACCESS_NONE || errno_means_denied(errnum))
		return _("not permitted");
	return needs_counter && !builder->has_pmu ? _("no PMU") : _("not supported");
}

static bool evlist_needs_counter(const struct evlist *evlist)
{
	vec_foreach (event, &evlist->events)
		if (event->encodings.items[0].pmu->kind == PMU_CORE)
			return true;
	return false;
}

static void list_set(const struct catalog_builder *builder, const struct event_set *set)
{
	const struct recipe *recipe = recipe_choose(builder->host, set->recipes);
	CLEANUP(evlist_destroy) struct evlist *evlist = NULL;
	CLEANUP(error_free)
	struct error *error = evlist_create(builder->host, NULL, set->name, &evlist);
	AUTO_VEC struct buffer events = { 0 };
	struct catalog_entry entry = {
		.name = set->name,
		.kind = "set",
		.description = set->description ? _(set->description) : NULL,
		.needs_counter = !error && evlist_needs_counter(evlist),
	};

	if (recipe) {
		buffer_printf(&events, "%s%s%s", recipe->events ? recipe->events : "",
			      recipe->events && recipe->inputs ? "," : "",
			      recipe->inputs ? recipe->inputs : "");
		entry.events = events.items;
	}
	if (set->is_of_quantities)
		entry.needs_counter = false;
	else
		entry.obstacle =
			obstacle(builder, error ? -ENOENT : recipe_probe(builder->host, recipe),
				 entry.needs_counter);
	catalog_add(builder->catalog, &entry);
}

void list_available_sets(struct host *host, struct catalog *catalog)
{
	struct catalog_builder builder = builder_start(host, NULL, catalog);
	const struct event_set *set;

	for (size_t i = 0; (set = event_set_at(i)); i++)
		list_set(&builder, set);
}

bool catalog_entry_matches(const struct catalog_entry *entry, const char *pattern)
{
	return !pattern || !strcasecmp(entry->kind, pattern) || strcasestr(entry->name, pattern) ||
	       !fnmatch(pattern, entry->name, FNM_CASEFOLD);
}

static bool is_wanted(const struct catalog_builder *builder, const struct catalog_entry *entry)
{
	CLEANUP(name_unref) name_t name = name_new(entry->name);

	return catalog_entry_matches(entry, builder->pattern) &&
	       !table_get(&builder->seen, (uintptr_t)name);
}

static void add(struct catalog_builder *builder, struct catalog_entry entry, int errnum)
{
	entry.obstacle = obstacle(builder, errnum, entry.needs_counter);
	catalog_add(builder->catalog, &entry);
	table_add(&builder->seen,
		  (uintptr_t)builder->catalog->items[builder->catalog->count - 1].name, builder);
}

static void probe_and_add(struct catalog_builder *builder, struct catalog_entry entry)
{
	if (is_wanted(builder, &entry))
		add(builder, entry, probe_list(builder->host, entry.name));
}

static void list_generic(struct catalog_builder *builder, uint32_t type, const char *kind)
{
	struct generic_event generic;

	for (size_t i = 0; generic_at(i, &generic); i++) {
		struct catalog_entry entry = {
			.name = generic.name,
			.kind = kind,
			.description = generic.description ? _(generic.description) : NULL,
			.needs_counter = type != PERF_TYPE_SOFTWARE,
		};

		if (generic.type == type)
			probe_and_add(builder, entry);
	}
	for (enum event_timer timer = TIMER_DURATION;
	     type == PERF_TYPE_SOFTWARE && timer < TIMER_COUNT; timer++)
		probe_and_add(builder, (struct catalog_entry){
					       .name = timer_table[timer].name,
					       .kind = kind,
					       .description = _(timer_table[timer].description) });
}

/* uncore_imc_0 and uncore_imc_1 are offered once, as uncore_imc. */
static char *pmu_family(const struct pmu *pmu)
{
	const char *suffix = strrchr(pmu->name, '_');

	if (pmu->kind != PMU_PACKAGE || !suffix || suffix[1 + strspn(suffix + 1, "0123456789")])
		return xstrdup(pmu->name);
	return xstrndup(pmu->name, (size_t)(suffix - pmu->name));
}

static void list_aliases(struct catalog_builder *builder, const struct pmu *pmu)
{
	AUTO_STRING_LIST struct string_list aliases = { 0 };
	AUTO_FREE char *family = pmu_family(pmu);
	struct generic_event generic;

	alias_list(pmu->name, &aliases);
	vec_foreach (alias, &aliases) {
		AUTO_FREE char *name = xasprintf("%s/%s/", family, *alias);
		AUTO_FREE char *terms = alias_terms(pmu->name, *alias);
		struct catalog_entry entry = {
			.name = name,
			.kind = family,
			.description = terms,
			.needs_counter = pmu->kind == PMU_CORE,
		};

		if (!entry.needs_counter || !generic_find(*alias, &generic))
			probe_and_add(builder, entry);
	}
}

static void list_vendor_event(const char *name, const char *description, void *context)
{
	struct catalog_entry entry = {
		.name = name,
		.kind = "vendor",
		.description = description,
		.needs_counter = true,
	};

	probe_and_add(context, entry);
}

static const struct pmu *first_pmu_with(struct host *host, const struct pmu_event *event)
{
	vec_foreach (name, &host->pmu_names)
		if (table_event_is_on(host, event, *name))
			return host_find_pmu(host, *name);
	return NULL;
}

/* A server has thousands of uncore events, each on dozens of units, so those are not tried. */
static void list_table_events(struct catalog_builder *builder)
{
	struct pmu_events *table = tables_find(builder->host);

	if (!table)
		return;
	pmu_events_read_rest(table);
	vec_foreach (event, &table->events) {
		struct catalog_entry entry = { .name = (*event)->name,
					       .kind = "vendor",
					       .description = (*event)->description };
		const struct pmu *pmu = !(*event)->deprecated && is_wanted(builder, &entry)
						? first_pmu_with(builder->host, *event)
						: NULL;

		entry.needs_counter = pmu && pmu->kind == PMU_CORE;
		if (entry.needs_counter)
			probe_and_add(builder, entry);
		else if (pmu)
			add(builder, entry, builder->access < ACCESS_MACHINE ? -EACCES : 0);
	}
}

/* Closing a tracepoint takes the kernel tens of milliseconds, so they are not tried one by one. */
static void list_tracepoints(struct catalog_builder *builder)
{
	AUTO_STRING_LIST struct string_list names = { 0 };

	error_free(tracepoint_match("*", &names));
	vec_foreach (name, &names) {
		struct catalog_entry entry = { .name = *name, .kind = "tracepoint" };

		if (is_wanted(builder, &entry))
			add(builder, entry, builder->access < ACCESS_OWN_TASKS ? -EACCES : 0);
	}
}

void list_available_events(struct host *host, enum list_depth depth, const char *pattern,
			   struct catalog *catalog)
{
	struct catalog_builder builder = builder_start(host, pattern, catalog);

	catalog->counters = probe_counters(host, host->cores.items[0]);
	list_generic(&builder, PERF_TYPE_HARDWARE, "hardware");
	list_generic(&builder, PERF_TYPE_HW_CACHE, "cache");
	list_generic(&builder, PERF_TYPE_SOFTWARE, "software");
	vec_foreach (name, &host->pmu_names) {
		const struct pmu *pmu = host_find_pmu(host, *name);

		if (pmu)
			list_aliases(&builder, pmu);
	}
	if (depth == LIST_ALL) {
		list_table_events(&builder);
		if (builder.has_pmu && !tables_find(host))
			vendor_foreach(list_vendor_event, &builder);
		list_tracepoints(&builder);
	}
	table_deinit(&builder.seen);
}

static void add_unless_listed(struct catalog_builder *builder, struct catalog_entry entry)
{
	if (is_wanted(builder, &entry))
		add(builder, entry, 0);
}

void list_available_metrics(struct host *host, const char *pattern, struct catalog *catalog)
{
	struct catalog_builder builder = { .host = host, .pattern = pattern, .catalog = catalog };
	struct pmu_events *table = tables_find(host);

	if (!table)
		return;
	pmu_events_read_rest(table);
	vec_foreach (metric, &table->metrics)
		add_unless_listed(&builder,
				  (struct catalog_entry){ .name = (*metric)->name,
							  .kind = "metric",
							  .description = (*metric)->description });
	vec_foreach (metric, &table->metrics)
		vec_foreach (group, &(*metric)->groups)
			add_unless_listed(
				&builder,
				(struct catalog_entry){ .name = *group, .kind = "metricgroup" });
	table_deinit(&builder.seen);
}
