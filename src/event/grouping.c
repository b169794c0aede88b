#include "event/grouping.h"

#include "event/resolve.h"
#include "event/terms.h"

/* Intel's pseudo-encodings, with event code 0: slots, and the eight fractions of it. */
#define SLOTS_CONFIG 0x0400
#define FIRST_FRACTION_CONFIG 0x8000
#define LAST_FRACTION_CONFIG 0x8700

static const enum event_role ratios[][2] = {
	{ ROLE_CYCLES, ROLE_INSTRUCTIONS },    { ROLE_CACHE_REFERENCES, ROLE_CACHE_MISSES },
	{ ROLE_BRANCHES, ROLE_BRANCH_MISSES }, { ROLE_L1D_LOADS, ROLE_L1D_MISSES },
	{ ROLE_LLC_LOADS, ROLE_LLC_MISSES },   { ROLE_DTLB_LOADS, ROLE_DTLB_MISSES },
};

static bool has_pseudo_encoding(const struct evsel *event, uint64_t first, uint64_t last)
{
	vec_foreach (encoding, &event->encodings) {
		uint64_t config = encoding->attr.config;

		if (encoding->attr.type == PERF_TYPE_RAW && config >= first && config <= last &&
		    !(config & 0xff) && alias_exists(encoding->pmu->name, "slots"))
			return true;
	}
	return false;
}

bool event_is_slots(const struct evsel *event)
{
	return has_pseudo_encoding(event, SLOTS_CONFIG, SLOTS_CONFIG);
}

bool event_needs_slots(const struct evsel *event)
{
	return has_pseudo_encoding(event, FIRST_FRACTION_CONFIG, LAST_FRACTION_CONFIG);
}

/* The slots event that may serve the one at index: in its braces, or like it in none. */
static struct evsel *find_slots(struct evlist *evlist, size_t index)
{
	vec_foreach (event, &evlist->events)
		if (event->info.group == evlist->events.items[index].info.group &&
		    event_is_slots(event))
			return event;
	return NULL;
}

static struct error *add_slots(struct host *host, struct evlist *evlist, size_t index)
{
	static const char *const names[MODE_COUNT] = { "slots", "slots:u", "slots:k" };

	TRY(resolve_list(host, names[evlist->events.items[index].info.mode], evlist));

	struct evsel *slots = &evlist->events.items[evlist->events.count - 1];

	slots->info.auxiliary = true;
	slots->info.group = evlist->events.items[index].info.group;
	return NULL;
}

static void move_back(struct evsel *event, struct evsel *place)
{
	struct evsel moved = *event;

	memmove(place + 1, place, (size_t)(event - place) * sizeof(*event));
	*place = moved;
}

/* Puts slots at the head of the group of the event at index, adding it if it was not typed. */
static struct error *lead_with_slots(struct host *host, struct evlist *evlist, size_t index)
{
	if (!find_slots(evlist, index))
		TRY(add_slots(host, evlist, index));

	unsigned int typed_group = evlist->events.items[index].info.group;
	unsigned int group = typed_group ? typed_group : evlist_new_group(evlist);
	struct evsel *slots = find_slots(evlist, index), *first = NULL;

	vec_foreach (event, &evlist->events) {
		if (event->info.group != typed_group ||
		    !(typed_group || event == slots || event_needs_slots(event)))
			continue;
		event->info.group = group;
		event->keep_group = true;
		if (!first)
			first = event;
	}
	if (slots && first)
		move_back(slots, first);
	return NULL;
}

static bool form_ratio(const struct event_info *a, const struct event_info *b)
{
	for (size_t i = 0; i < ARRAY_SIZE(ratios); i++)
		if ((a->role == ratios[i][0] && b->role == ratios[i][1]) ||
		    (a->role == ratios[i][1] && b->role == ratios[i][0]))
			return a->mode == b->mode && a->pmu == b->pmu;
	return false;
}

static void group_with_partner(struct evlist *evlist, struct evsel *event)
{
	event->info.group = evlist_new_group(evlist);
	vec_foreach (other, &evlist->events) {
		if (!other->info.group && form_ratio(&event->info, &other->info)) {
			other->info.group = event->info.group;
			return;
		}
	}
}

struct error *grouping_complete(struct host *host, struct evlist *evlist)
{
	for (size_t i = 0; i < evlist->events.count; i++)
		if (!evlist->events.items[i].keep_group &&
		    event_needs_slots(&evlist->events.items[i]))
			TRY(lead_with_slots(host, evlist, i));
	vec_foreach (event, &evlist->events)
		if (!event->info.group)
			group_with_partner(evlist, event);
	return NULL;
}
