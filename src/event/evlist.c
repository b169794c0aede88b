#include "event/evlist.h"

#include <errno.h>

#include "base/nls.h"
#include "event/diagnose.h"
#include "event/grouping.h"
#include "event/metrics.h"
#include "event/probe.h"
#include "event/resolve.h"
#include "event/sets.h"
#include "event/syntax.h"
#include "event/tables.h"
#include "event/topdown.h"

#define ZEN_LOADS_AND_STORES 0x0729

/* Those that the machine does not have are left out. */
static void add_extras(struct host *host, const char *extras, struct evlist *evlist)
{
	AUTO_SPECS struct event_specs specs = { 0 };

	error_free(event_specs_parse(extras, &specs));
	vec_foreach (spec, &specs)
		error_free(resolve_list(host, spec->text, evlist));
}

static struct error *add_recipe(struct host *host, const struct recipe *recipe, bool optional,
				struct evlist *evlist)
{
	size_t first = evlist->events.count;

	if (recipe->events)
		TRY(resolve_list(host, recipe->events, evlist));

	size_t first_input = evlist->events.count;

	if (recipe->inputs)
		TRY(resolve_list(host, recipe->inputs, evlist));

	size_t first_extra = evlist->events.count;

	if (recipe->extras)
		add_extras(host, recipe->extras, evlist);
	for (size_t i = first; i < evlist->events.count; i++) {
		struct evsel *event = &evlist->events.items[i];

		event->info.auxiliary = recipe->inputs && i >= first_input && !event->info.role;
		event->optional = optional || i >= first_extra;
		event->cpus_only = recipe->cpus_only && i >= first_input;
	}
	for (size_t i = 0; i < ARRAY_SIZE(recipe->metrics) && recipe->metrics[i].key; i++) {
		struct metric_definition metric = recipe_metric_define(&recipe->metrics[i]);

		metric.scopes |= recipe->scopes;
		vec_push(&evlist->metrics, metric);
	}
	if (recipe->caveat)
		notes_add(&evlist->notes, "set_caveat", "%s", _(recipe->caveat));
	return NULL;
}

/* NULL if there is no such set, or this machine lacks its events. */
static const struct recipe *recipe_of(const struct host *host, const char *name)
{
	const struct event_set *set = event_set_find(name);

	return set ? recipe_choose(host, set->recipes) : NULL;
}

static struct error *no_recipe(const char *name)
{
	if (!event_set_find(name))
		return event_set_unknown(name);
	return error_new(ERROR_UNSUPPORTED,
			 _("this machine lacks the events of the set '%s'; see --list"), name);
}

struct error *evlist_of_sampled_set(struct host *host, const char *name, const char **out)
{
	const struct recipe *recipe = recipe_of(host, name);

	if (!recipe)
		return no_recipe(name);
	if (recipe->inputs || recipe->metrics[0].key || event_set_find(name)->is_of_quantities)
		return error_new(
			ERROR_USAGE,
			_("the set '%s' can only be counted; to sample, name events, as in -e cycles"),
			name);
	*out = recipe->events;
	return NULL;
}

static struct error *add_set(struct host *host, const char *name, struct evlist *evlist)
{
	const struct recipe *recipe = recipe_of(host, name);

	if (!recipe)
		return no_recipe(name);

	const struct event_set *set = event_set_find(name);

	evlist->set = name_new(name);
	evlist->quantities |= set->quantities;
	evlist->quantities_are_minor = evlist->quantities && !set->is_of_quantities;
	evlist->needs_no_event = set->is_of_quantities;
	if (set->is_of_quantities && recipe->extras && errno_means_unsupported(probe_cycles(host)))
		diagnose_no_pmu(host, &evlist->notes);
	TRY(error_prefix(add_recipe(host, recipe, false, evlist), "%s", name));
	recipe = set->with_frequency ? recipe_choose(host, busy_frequency_recipes) : NULL;
	if (recipe && !recipe_probe(host, recipe))
		TRY(add_recipe(host, recipe, true, evlist));
	return NULL;
}

/* A refusal of all events is no reason to choose another set: whoever opens them explains it. */
static const char *best_set(struct host *host, struct evlist *evlist)
{
	int result = probe_list(host, "cycles,instructions");

	if (result && diagnose_access(host) == ACCESS_NONE) {
		evlist->quantities = FALLBACK_QUANTITIES;
		return "default";
	}
	if (!errno_means_unsupported(result))
		return "default";
	diagnose_no_pmu(host, &evlist->notes);
	evlist->lacks_pmu = true;
	return "software";
}

/*
 * On Zen, dTLB-loads counts only what missed the first level, and dTLB-load-misses the page walks
 * of loads and stores. The divisor that gives walks for each access, as on Intel, is ls_dispatch.
 */
static void correct_zen_tlb_roles(struct evlist *evlist)
{
	vec_foreach (event, &evlist->events) {
		const struct perf_event_attr *attr = &event->encodings.items[0].attr;

		if (attr->type == PERF_TYPE_RAW && attr->config == ZEN_LOADS_AND_STORES) {
			event->info.role = ROLE_DTLB_LOADS;
		} else if (event->info.role == ROLE_DTLB_LOADS) {
			event->info.role = ROLE_NONE;
			notes_add(
				&evlist->notes, "no_ratio",
				_("%s counts only first-level misses on this CPU, so it gives no miss ratio; use -g tlb"),
				event->info.name);
		}
	}
}

/*
 * A hypervisor can let any event open and then block it, and Linux offers energy domains that a
 * machine lacks. Shares of the slots are often truly 0.
 */
static void mark_doubtful_zeros(const struct host *host, struct evlist *evlist)
{
	bool is_virtual = diagnose_is_virtual(host);

	vec_foreach (event, &evlist->events) {
		struct event_info *info = &event->info;

		if (event->encodings.items[0].pmu->kind != PMU_CORE)
			info->doubtful_zero = info->unit && !strcmp(info->unit, "Joules");
		else if (event_always_occurs(info))
			info->doubtful_zero = info->mode == MODE_ALL;
		else
			info->doubtful_zero = is_virtual && !event_needs_slots(event);
	}
}

/* Keeps the category and its parts, of the built-in second level. */
static struct error *add_built_in_category(struct host *host, const char *key,
					   struct evlist *evlist)
{
	bool has_parts = false;
	const struct recipe *recipe = recipe_choose(host, topdown2_recipes);
	struct pmu_events *table;

	if (recipe)
		TRY(add_recipe(host, recipe, false, evlist));
	for (size_t i = evlist->metrics.count; i-- > 0;) {
		struct metric_definition *metric = &evlist->metrics.items[i];

		if (metric->parent && !strcmp(metric->parent, key)) {
			has_parts = true;
		} else if (strcmp(metric->key, key) != 0) {
			metric_definition_release(metric);
			vec_remove(&evlist->metrics, i);
		}
	}
	evlist->set = name_new("topdown2");
	if (has_parts)
		return NULL;
	TRY(tables_get(host, &table));
	return error_new(ERROR_UNSUPPORTED, _("this CPU cannot divide %s any further"), key);
}

static struct error *add_category(struct host *host, const struct event_request *request,
				  struct evlist *evlist)
{
	const struct pmu_events *table = tables_find(host);
	AUTO_FREE char *name = table ? topdown_find_category(table, request->category) : NULL;

	if (!name)
		return add_built_in_category(host, request->category, evlist);

	AUTO_FREE char *list = xasprintf("%s,%s_group", name, name);

	return metrics_add(
		host,
		&(struct metric_request){ list, request->on_whole_cores, .with_thresholds = true },
		evlist);
}

static struct error *add_requested(struct host *host, const struct event_request *request,
				   struct evlist *evlist)
{
	if (request->category)
		return add_category(host, request, evlist);
	if (request->events)
		TRY(resolve_list(host, request->events, evlist));
	else if (request->set || !request->metrics)
		TRY(add_set(host, request->set ? request->set : best_set(host, evlist), evlist));
	if (!request->metrics)
		return NULL;
	return metrics_add(host,
			   &(struct metric_request){ request->metrics,
						     .on_whole_cores = request->on_whole_cores },
			   evlist);
}

struct error *evlist_create(struct host *host, const char *events, const char *set,
			    struct evlist **out)
{
	return evlist_create_for(host, &(struct event_request){ .events = events, .set = set },
				 out);
}

struct error *evlist_create_for(struct host *host, const struct event_request *request,
				struct evlist **out)
{
	CLEANUP(evlist_destroy) struct evlist *evlist = xcalloc(1, sizeof(*evlist));

	TRY(add_requested(host, request, evlist));
	/* A metric may be a constant on this machine, and still needs rows. */
	if (!evlist->events.count)
		evlist_add_clock(host, evlist);
	if (host->processor.is_zen)
		correct_zen_tlb_roles(evlist);
	TRY(grouping_complete(host, evlist));
	mark_doubtful_zeros(host, evlist);
	evlist->cache_level = name_new(
		processor_cache_level(&host->processor, pmu_first_cpu(host->cores.items[0])));
	*out = steal(evlist);
	return NULL;
}

void evlist_add_clock(struct host *host, struct evlist *evlist)
{
	size_t clock = evlist->events.count;
	unsigned int group = evlist_new_group(evlist);

	vec_foreach (event, &evlist->events)
		if (event->info.role == ROLE_CLOCK)
			return;
	error_free(resolve_list(host, "task-clock", evlist));
	if (clock < evlist->events.count) {
		evlist->events.items[clock].info.group = group;
		evlist->events.items[clock].info.auxiliary = true;
	}
}
