#include "event/evsel.h"

#include "model/binding.h"

void evsel_deinit(struct evsel *event)
{
	event_info_release(&event->info);
	vec_free(&event->encodings);
}

unsigned int evlist_new_group(const struct evlist *evlist)
{
	unsigned int group = 1;

	vec_foreach (event, &evlist->events)
		if (event->info.group >= group)
			group = event->info.group + 1;
	return group;
}

bool evsel_is_on(const struct evsel *event, const struct pmu *pmu)
{
	vec_foreach (encoding, &event->encodings)
		if (encoding->pmu == pmu)
			return true;
	return false;
}

size_t evsel_count_pmus(const struct evsel *event, enum pmu_kind kind)
{
	size_t count = 0;

	vec_foreach (encoding, &event->encodings)
		count += encoding->pmu->kind == kind;
	return count;
}

void evlist_destroy(struct evlist *evlist)
{
	if (!evlist)
		return;
	vec_foreach (event, &evlist->events)
		evsel_deinit(event);
	vec_foreach (metric, &evlist->metrics)
		metric_definition_release(metric);
	vec_free(&evlist->events);
	vec_free(&evlist->metrics);
	notes_deinit(&evlist->notes);
	name_unref(evlist->set);
	name_unref(evlist->cache_level);
	free(evlist);
}

struct event_list *evlist_describe(const struct evlist *evlist)
{
	struct event_list *list = event_list_create();

	name_set(&list->set, evlist->set);
	name_set(&list->cache_level, evlist->cache_level);
	list->lacks_pmu = evlist->lacks_pmu;
	list->quantities = evlist->quantities;
	list->quantities_are_minor = evlist->quantities_are_minor;
	vec_foreach (event, &evlist->events)
		event_list_add(list, &event->info);
	vec_foreach (metric, &evlist->metrics)
		event_list_add_metric(list, metric);
	event_list_finish(list);
	return list;
}
