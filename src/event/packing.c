/*
 * Best fit, largest first. Which events fit together depends on fixed counters, on events that
 * only some counters take and on shared registers, so the kernel is asked: each group is held
 * open, disabled, and a member that does not fit is refused.
 */
#include "event/packing.h"

#include "base/units.h"
#include "event/diagnose.h"
#include "event/grouping.h"
#include "event/probe.h"
#include "event/resolve.h"
#include "event/syntax.h"
#include "sys/descriptor.h"
#include "sys/perf.h"

/* Of the distinct events; all are on one PMU, and slots is first if it is needed. */
struct evsel_set {
	VEC_FIELDS(const struct evsel *);
};

struct bin {
	struct evsel_set members;
	VEC(int) fds; /* one for each member, and one for the watchdog */
	bool is_closed;
};

struct packer {
	struct host *host;
	struct evlist *distinct;
	VEC(struct evsel_set) sets;
	VEC(struct bin) bins;
	bool has_watchdog;
};

void event_wishes_deinit(struct event_wishes *wishes)
{
	vec_foreach (wish, wishes)
		string_list_deinit(wish);
	vec_free(wishes);
}

static const struct pmu *pmu_of(const struct evsel *event)
{
	return event->encodings.items[0].pmu;
}

static const struct evsel *find_named(const struct evlist *evlist, const char *name)
{
	vec_foreach (event, &evlist->events)
		if (!strcmp(event->info.name, name))
			return event;
	return NULL;
}

static bool contains(const struct evsel_set *set, const struct evsel *event)
{
	vec_foreach (member, set)
		if (*member == event)
			return true;
	return false;
}

/* Arm checks a group's size only if its leader would run, hence enable_on_exec. */
static bool open_member(struct bin *bin, const struct pmu *pmu, struct perf_event_attr attr)
{
	bool on_package = pmu->kind == PMU_PACKAGE, leads = !bin->fds.count;

	attr.disabled = leads;
	if (!on_package) {
		attr.enable_on_exec = leads;
		attr.exclude_user = false;
		attr.exclude_kernel = attr.exclude_hv = true;
	}

	int fd = sys_perf_open(&attr, on_package ? -1 : 0, on_package ? pmu_first_cpu(pmu) : -1,
			       leads ? -1 : bin->fds.items[0], 0);

	if (fd >= 0)
		vec_push(&bin->fds, fd);
	return fd >= 0;
}

static void shrink(struct bin *bin, size_t members, size_t fds)
{
	while (bin->fds.count > fds)
		sys_close(&bin->fds.items[--bin->fds.count]);
	bin->members.count = members;
}

/* Adds all that the bin lacks, or nothing. */
static bool try_adding(const struct packer *packer, struct bin *bin, const struct evsel_set *set)
{
	size_t members = bin->members.count, fds = bin->fds.count;
	bool fits = true;

	for (size_t i = 0; fits && i < set->count; i++) {
		const struct encoding *encoding = &set->items[i]->encodings.items[0];

		if (contains(&bin->members, set->items[i]))
			continue;
		vec_push(&bin->members, set->items[i]);
		fits = open_member(bin, encoding->pmu, encoding->attr);
		/* The kernel does not allow for the counter that its watchdog holds. */
		if (fits && bin->fds.count == 1 && packer->has_watchdog &&
		    encoding->pmu->kind == PMU_CORE)
			open_member(bin, encoding->pmu,
				    encode_named(packer->host, encoding->pmu, "cycles").attr);
	}
	if (!fits)
		shrink(bin, members, fds);
	return fits;
}

static size_t count_missing(const struct bin *bin, const struct evsel_set *set)
{
	size_t missing = 0;

	vec_foreach (event, set)
		missing += !contains(&bin->members, *event);
	return missing;
}

/* Prefers the bins that have most of the events already. */
static bool place(struct packer *packer, const struct evsel_set *set)
{
	for (size_t missing = 0; missing <= set->count; missing++)
		vec_foreach (bin, &packer->bins)
			if (bin->members.items[0]->info.pmu == set->items[0]->info.pmu &&
			    count_missing(bin, set) == missing &&
			    (!missing || (!bin->is_closed && try_adding(packer, bin, set))))
				return true;

	struct bin bin = { 0 };
	bool fits = try_adding(packer, &bin, set);

	if (fits) {
		vec_push(&packer->bins, bin);
	} else {
		vec_free(&bin.members);
		vec_free(&bin.fds);
	}
	return fits;
}

/* What cannot be opened here stays alone, for whoever opens it to explain. */
static void place_or_isolate(struct packer *packer, const struct evsel_set *set)
{
	struct bin bin = { .is_closed = true };

	if (!set->count || place(packer, set))
		return;
	vec_foreach (event, set)
		vec_push(&bin.members, *event);
	vec_push(&packer->bins, bin);
}

/* Slots and its fractions cannot be parted. */
static void scatter(struct packer *packer, const struct evsel_set *set)
{
	AUTO_VEC struct evsel_set slots = { 0 };

	vec_foreach (event, set)
		if (event_is_slots(*event) || event_needs_slots(*event))
			vec_push(&slots, *event);
	place_or_isolate(packer, &slots);
	vec_foreach (event, set)
		if (!contains(&slots, *event))
			place_or_isolate(packer, &(struct evsel_set){ event, 1, 1 });
}

static const struct evsel *find_slots(const struct evlist *distinct, const struct evsel *fraction)
{
	vec_foreach (event, &distinct->events)
		if (event_is_slots(event) && event->info.mode == fraction->info.mode &&
		    pmu_of(event) == pmu_of(fraction))
			return event;
	return NULL;
}

static struct error *resolve_once(struct packer *packer, const char *name)
{
	struct evlist *distinct = packer->distinct;

	if (find_named(distinct, name))
		return NULL;
	TRY(resolve_list(packer->host, name, distinct));
	/* A name= term must not hide it from its formula. */
	name_set(&distinct->events.items[distinct->events.count - 1].info.name, name);
	return NULL;
}

static struct error *resolve_all(struct packer *packer, const struct event_wishes *wishes)
{
	vec_foreach (wish, wishes)
		vec_foreach (name, wish)
			TRY(resolve_once(packer, *name));
	for (size_t i = 0; i < packer->distinct->events.count; i++) {
		const struct evsel *event = &packer->distinct->events.items[i];

		if (!event_needs_slots(event) || find_slots(packer->distinct, event))
			continue;

		const char *suffix = mode_suffix(event->info.mode);
		AUTO_FREE char *slots =
			xasprintf("%s/slots/%s", pmu_of(event)->name, *suffix ? suffix + 1 : "");

		TRY(resolve_once(packer, slots));
	}
	return NULL;
}

static void add_to_set(struct evsel_set *set, const struct evsel *event)
{
	if (!event || contains(set, event))
		return;
	vec_insert(set, event_is_slots(event) ? 0 : set->count, event);
}

/* Divides a wish by PMU. */
static void add_sets(struct packer *packer, const struct string_list *wish)
{
	size_t first = packer->sets.count;

	vec_foreach (name, wish) {
		const struct evsel *event = find_named(packer->distinct, *name);
		size_t at = first;

		if (pmu_of(event)->kind == PMU_SOFTWARE)
			continue;
		while (at < packer->sets.count &&
		       packer->sets.items[at].items[0]->info.pmu != event->info.pmu)
			at++;
		if (at == packer->sets.count)
			vec_push(&packer->sets, (struct evsel_set){ 0 });
		add_to_set(&packer->sets.items[at], event);
		if (event_needs_slots(event))
			add_to_set(&packer->sets.items[at], find_slots(packer->distinct, event));
	}
}

/* Slots must lead its group, so the sets that have it go first. */
static int compare_sets(const void *first, const void *second)
{
	const struct evsel_set *a = first, *b = second;
	int by_slots = ORDER(event_is_slots(b->items[0]), event_is_slots(a->items[0]));

	return by_slots ? by_slots : ORDER(b->count, a->count);
}

static struct error *append_copy(struct evlist *evlist, const struct evsel *event,
				 unsigned int group)
{
	struct evsel copy = *event;

	if (evlist->events.count == EVENTS_MAX)
		return too_many_events();
	name_ref(copy.info.name);
	name_ref(copy.info.pmu);
	name_ref(copy.info.unit);
	copy.info.group = group;
	copy.info.auxiliary = true;
	memset(&copy.encodings, 0, sizeof(copy.encodings));
	vec_foreach (encoding, &event->encodings)
		vec_push(&copy.encodings, *encoding);
	vec_push(&evlist->events, copy);
	return NULL;
}

static struct error *pack(struct packer *packer, const struct event_wishes *wishes,
			  struct evlist *evlist)
{
	AUTO_VEC VEC(const struct evsel_set *) too_large = { 0 };

	TRY(resolve_all(packer, wishes));
	vec_foreach (wish, wishes)
		add_sets(packer, wish);
	vec_sort(&packer->sets, compare_sets);
	vec_foreach (set, &packer->sets)
		if (!place(packer, set))
			vec_push(&too_large, set);
	vec_foreach (set, &too_large)
		scatter(packer, *set);
	vec_foreach (bin, &packer->bins) {
		unsigned int group = evlist_new_group(evlist);

		vec_foreach (member, &bin->members)
			TRY(append_copy(evlist, *member, group));
	}
	vec_foreach (event, &packer->distinct->events)
		if (pmu_of(event)->kind == PMU_SOFTWARE && !find_named(evlist, event->info.name))
			TRY(append_copy(evlist, event, 0));
	return NULL;
}

struct error *packing_add(struct host *host, const struct event_wishes *wishes,
			  struct evlist *evlist)
{
	CLEANUP(evlist_destroy) struct evlist *distinct = xcalloc(1, sizeof(*distinct));
	struct packer packer = { host, distinct, .has_watchdog = diagnose_watchdog_is_on() };

	/* This raises the limit on descriptors. */
	event_descriptors_left();

	struct error *error = pack(&packer, wishes, evlist);

	vec_foreach (bin, &packer.bins) {
		shrink(bin, 0, 0);
		vec_free(&bin->members);
		vec_free(&bin->fds);
	}
	vec_foreach (set, &packer.sets)
		vec_free(set);
	vec_free(&packer.bins);
	vec_free(&packer.sets);
	return error;
}
