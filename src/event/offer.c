#include "event/offer.h"

#include <errno.h>
#include <fnmatch.h>

#include "base/nls.h"
#include "base/table.h"
#include "event/diagnose.h"
#include "event/probe.h"
#include "event/sets.h"
#include "event/terms.h"
#include "event/tracepoint.h"
#include "event/vendor.h"

struct survey {
	struct host *host;
	const char *pattern;
	struct catalog *catalog;
	enum access access;
	bool has_pmu;
	struct table seen; /* the names in the catalog */
};

static struct survey survey_start(struct host *host, const char *pattern, struct catalog *catalog)
{
	return (struct survey){
		.host = host,
		.pattern = pattern,
		.catalog = catalog,
		.access = diagnose_access(host),
		.has_pmu = !errno_means_unsupported(probe_cycles(host)),
	};
}

static const char *obstacle(const struct survey *survey, int errnum, bool needs_counter)
{
	if (!errnum)
		return NULL;
	if (survey->access == ACCESS_NONE || errno_means_denied(errnum))
		return _("not permitted");
	return needs_counter && !survey->has_pmu ? _("no PMU") : _("not supported");
}

static bool plan_needs_counter(const struct event_plan *plan)
{
	vec_foreach (event, &plan->events)
		if (event->encodings.items[0].pmu->kind == PMU_CORE)
			return true;
	return false;
}

static void offer_set(const struct survey *survey, const struct event_set *set)
{
	const struct recipe *recipe = recipe_choose(survey->host, set->recipes);
	CLEANUP(event_plan_destroy) struct event_plan *plan = NULL;
	CLEANUP(error_free)
	struct error *error = event_plan_create(survey->host, NULL, set->name, &plan);
	AUTO_VEC struct buffer events = { 0 };
	struct catalog_entry entry = {
		.name = set->name,
		.kind = "set",
		.description = set->description ? _(set->description) : NULL,
		.needs_counter = !error && plan_needs_counter(plan),
	};

	if (recipe) {
		buffer_printf(&events, "%s%s%s", recipe->events ? recipe->events : "",
			      recipe->events && recipe->inputs ? "," : "",
			      recipe->inputs ? recipe->inputs : "");
		entry.events = events.items;
	}
	entry.obstacle = obstacle(survey, error ? -ENOENT : recipe_probe(survey->host, recipe),
				  entry.needs_counter);
	catalog_add(survey->catalog, &entry);
}

void offer_sets(struct host *host, struct catalog *catalog)
{
	struct survey survey = survey_start(host, NULL, catalog);
	const struct event_set *set;

	for (size_t i = 0; (set = event_set_at(i)); i++)
		offer_set(&survey, set);
}

bool offer_matches(const struct catalog_entry *entry, const char *pattern)
{
	return !pattern || !strcasecmp(entry->kind, pattern) || strcasestr(entry->name, pattern) ||
	       !fnmatch(pattern, entry->name, FNM_CASEFOLD);
}

static bool is_wanted(const struct survey *survey, const struct catalog_entry *entry)
{
	CLEANUP(name_unref) name_t name = name_new(entry->name);

	return offer_matches(entry, survey->pattern) && !table_get(&survey->seen, (uintptr_t)name);
}

static void add(struct survey *survey, struct catalog_entry entry, int errnum)
{
	entry.obstacle = obstacle(survey, errnum, entry.needs_counter);
	catalog_add(survey->catalog, &entry);
	table_add(&survey->seen, (uintptr_t)survey->catalog->items[survey->catalog->count - 1].name,
		  survey);
}

static void probe_and_add(struct survey *survey, struct catalog_entry entry)
{
	if (is_wanted(survey, &entry))
		add(survey, entry, probe_list(survey->host, entry.name));
}

static void offer_generic(struct survey *survey, uint32_t type, const char *kind)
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
			probe_and_add(survey, entry);
	}
}

/* uncore_imc_0 and uncore_imc_1 are offered once, as uncore_imc. */
static char *pmu_family(const struct pmu *pmu)
{
	const char *suffix = strrchr(pmu->name, '_');

	if (pmu->kind != PMU_PACKAGE || !suffix || suffix[1 + strspn(suffix + 1, "0123456789")])
		return xstrdup(pmu->name);
	return xstrndup(pmu->name, (size_t)(suffix - pmu->name));
}

static void offer_aliases(struct survey *survey, const struct pmu *pmu)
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
			probe_and_add(survey, entry);
	}
}

static void offer_vendor_event(const char *name, const char *description, void *context)
{
	struct catalog_entry entry = {
		.name = name,
		.kind = "vendor",
		.description = description,
		.needs_counter = true,
	};

	probe_and_add(context, entry);
}

/* Closing a tracepoint takes the kernel tens of milliseconds, so they are not tried one by one. */
static void offer_tracepoints(struct survey *survey)
{
	AUTO_STRING_LIST struct string_list names = { 0 };

	error_free(tracepoint_match("*", &names));
	vec_foreach (name, &names) {
		struct catalog_entry entry = { .name = *name, .kind = "tracepoint" };

		if (is_wanted(survey, &entry))
			add(survey, entry, survey->access < ACCESS_OWN_TASKS ? -EACCES : 0);
	}
}

void offer_events(struct host *host, enum offer_depth depth, const char *pattern,
		  struct catalog *catalog)
{
	struct survey survey = survey_start(host, pattern, catalog);

	catalog->counters = probe_counters(host, host->cores.items[0]);
	offer_generic(&survey, PERF_TYPE_HARDWARE, "hardware");
	offer_generic(&survey, PERF_TYPE_HW_CACHE, "cache");
	offer_generic(&survey, PERF_TYPE_SOFTWARE, "software");
	vec_foreach (name, &host->pmu_names) {
		const struct pmu *pmu = host_find_pmu(host, *name);

		if (pmu)
			offer_aliases(&survey, pmu);
	}
	if (depth == OFFER_ALL) {
		if (survey.has_pmu)
			vendor_foreach(offer_vendor_event, &survey);
		offer_tracepoints(&survey);
	}
	table_deinit(&survey.seen);
}
