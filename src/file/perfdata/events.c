#include "file/perfdata/events.h"

#include "base/buffer.h"
#include "base/nls.h"
#include "base/text.h"
#include "event/generic.h"
#include "event/stored_name.h"
#include "model/binding.h"
#include "sample/waits.h"

bool recorded_event_is_dummy(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY;
}

uint32_t recorded_core_type(const struct perf_event_attr *attr)
{
	bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;

	return generic ? (uint32_t)(attr->config >> PERF_PMU_TYPE_SHIFT) : 0;
}

bool recorded_events_are_twins(const struct perf_event_attr *a, const struct perf_event_attr *b)
{
	return recorded_core_type(a) != recorded_core_type(b) && a->type == b->type &&
	       (uint32_t)a->config == (uint32_t)b->config && attr_mode(a) == attr_mode(b);
}

/* A processor trace is an event with no samples. */
static bool is_trace(const char *name)
{
	static const char *const tracers[] = { "intel_pt/", "intel_bts/", "cs_etm/", "arm_spe" };

	return starts_with_any(name, tracers, ARRAY_SIZE(tracers));
}

static void list_attr(struct metadata *metadata, size_t index, struct event_list *list)
{
	struct recorded_attr *recorded = &metadata->decoder.attrs.items[index];
	struct event_scale *scale = &metadata->scales.items[index];
	struct event_info info = event_info_from_attr(&recorded->attr, recorded->name);

	info.sampled = metadata->sampled;
	/* perf stat stores its own timers, such as duration_time, as dummies. */
	info.auxiliary =
		info.sampled && (recorded_event_is_dummy(&recorded->attr) || is_trace(info.name));
	event_widen_clock(&info);
	waits_recognize(&info);
	/* On Zen these are only the first level's misses, and so no divisor for a miss ratio. */
	if (info.role == ROLE_DTLB_LOADS && metadata->machine->cpu_model &&
	    starts_with(metadata->machine->cpu_model, "AMD"))
		info.role = ROLE_NONE;
	/* perf shows clocks in milliseconds, and pmtop in nanoseconds. */
	if (info.role == ROLE_CLOCK || info.sampled)
		scale->factor = 1;
	else if (scale->unit)
		name_set(&info.unit, scale->unit);

	recorded->event = (int)event_list_add(list, &info);
	name_set(&recorded->name, list->events.items[recorded->event].name);
	event_info_release(&info);
}

/* What follows the PMU in "cpu_atom/cycles/P"; NULL unless a core type's event is named so. */
static const char *after_core_pmu(const struct recorded_attr *recorded)
{
	const char *name = recorded->name;

	if (!name || !(recorded_core_type(&recorded->attr) || starts_with(name, "cpu_")))
		return NULL;
	return strchr(name, '/');
}

/* A vendor's event is the same on both by its name. The same code may mean different things. */
static bool are_one_event(const struct recorded_attr *a, const struct recorded_attr *b)
{
	const char *first = after_core_pmu(a), *second = after_core_pmu(b);

	if (recorded_core_type(&a->attr) || recorded_core_type(&b->attr))
		return recorded_events_are_twins(&a->attr, &b->attr);
	return first && second && !strcmp(first, second) && !strchr(first, '=') &&
	       a->attr.type != b->attr.type;
}

/* A listed event that lacks this core type's attribute, or NO_ID. */
static int find_twin(const struct decoder *decoder, const struct recorded_attr *recorded)
{
	vec_foreach (twin, &decoder->attrs) {
		bool fits = twin->event != NO_ID && are_one_event(twin, recorded);

		for (size_t i = 0; fits && i < decoder->attrs.count; i++)
			fits = decoder->attrs.items[i].event != twin->event ||
			       are_one_event(&decoder->attrs.items[i], recorded);
		if (fits)
			return twin->event;
	}
	return NO_ID;
}

/* From "cpu_atom/cycles/P" or "cpu_atom/cycles:P/" to "cycles:P". */
static name_t name_without_pmu(const struct recorded_attr *recorded)
{
	const char *start = after_core_pmu(recorded);
	const char *end = start ? strchrnul(start + 1, '/') : NULL;

	if (!start)
		return name_ref(recorded->name);
	return name_printf("%.*s%s%s", (int)(end - start - 1), start + 1, *end && end[1] ? ":" : "",
			   end + !!*end);
}

/* "cycles" stands for whatever the file made of it: "cycles:P", "cpu_core/cpu-cycles/". */
static bool resembles(const struct recorded_attr *recorded, const char *typed)
{
	CLEANUP(name_unref) name_t name = name_without_pmu(recorded);
	size_t length = strlen(typed);
	struct generic_event asked, stored;

	if (!strncmp(name, typed, length) && (!name[length] || name[length] == ':'))
		return true;
	return generic_find(typed, &asked) &&
	       generic_find_config(recorded->attr.type, recorded->attr.config, &stored) &&
	       asked.type == stored.type && asked.config == stored.config;
}

static bool has_name(const struct event_list *list, name_t name)
{
	vec_foreach (event, &list->events)
		if (event->name == name)
			return true;
	return false;
}

/* Adds the attribute to its twin's event, which takes the name if there is one; or else lists it.
 */
static void join_or_list(struct metadata *metadata, size_t index, const char *typed,
			 struct event_list *list)
{
	struct recorded_attr *recorded = &metadata->decoder.attrs.items[index];

	recorded->event = find_twin(&metadata->decoder, recorded);
	if (recorded->event == NO_ID) {
		list_attr(metadata, index, list);
		return;
	}

	struct event_info *event = &list->events.items[recorded->event];
	CLEANUP(name_unref) name_t name = typed ? name_new(typed) : name_without_pmu(recorded);

	if (name && !has_name(list, name))
		name_set(&event->name, name);
	name_set(&event->pmu, NULL);
}

/* If an event lacks a core type, its ratios need the other events of that type by themselves. */
static bool all_have_twins(const struct decoder *decoder)
{
	vec_foreach (recorded, &decoder->attrs) {
		bool has_twin = !recorded_core_type(&recorded->attr);

		for (size_t i = 0; !has_twin && i < decoder->attrs.count; i++)
			has_twin = are_one_event(recorded, &decoder->attrs.items[i]);
		if (!has_twin)
			return false;
	}
	return true;
}

static bool is_idle_clock(const struct decoder *decoder, const struct recorded_attr *recorded)
{
	if (recorded == decoder->attrs.items || !attr_is_clock(&recorded->attr))
		return false;

	const char *before = recorded[-1].name;

	return starts_with(recorded->name, before) &&
	       strcmp(recorded->name + strlen(before), IDLE_CLOCK_SUFFIX) == 0;
}

/* Whether pmtop -w stored it as a part of another event. */
static bool is_part(const struct decoder *decoder, const struct recorded_attr *recorded)
{
	return waits_is_estimate(recorded) || is_idle_clock(decoder, recorded);
}

static bool list_matches(struct metadata *metadata, const char *typed, bool exactly, bool join,
			 struct event_list *list)
{
	bool found = false;

	for (size_t i = 0; i < metadata->decoder.attrs.count; i++) {
		struct recorded_attr *recorded = &metadata->decoder.attrs.items[i];

		if (is_part(&metadata->decoder, recorded) ||
		    (exactly ? strcmp(recorded->name, typed) != 0 : !resembles(recorded, typed)))
			continue;
		found = true;
		if (recorded->event == NO_ID && join && !exactly)
			join_or_list(metadata, i, typed, list);
		else if (recorded->event == NO_ID)
			list_attr(metadata, i, list);
	}
	return found;
}

static struct error *list_wanted(struct metadata *metadata, const char *wanted,
				 struct event_list *list)
{
	/* One core type's event, by its full name, is divided only by those of the same type. */
	bool join = metadata->sampled && !strchr(wanted, '/') &&
		    (all_have_twins(&metadata->decoder) || !strchr(wanted, ','));

	for (const char *at = wanted; *at; at += *at == ',') {
		AUTO_FREE char *typed = xstrndup(at, event_name_length(at, ","));
		AUTO_VEC struct buffer names = { 0 };

		at += strlen(typed);
		if (list_matches(metadata, typed, true, join, list) ||
		    list_matches(metadata, typed, false, join, list))
			continue;
		vec_foreach (recorded, &metadata->decoder.attrs)
			if (!is_part(&metadata->decoder, recorded))
				buffer_join(&names, ", ", recorded->name);
		return error_new(ERROR_USAGE, _("%s was not recorded; the events are %s"), typed,
				 buffer_text(&names));
	}
	return NULL;
}

static void list_all(struct metadata *metadata, struct event_list *list)
{
	bool join = metadata->sampled && all_have_twins(&metadata->decoder);

	for (size_t i = 0; i < metadata->decoder.attrs.count; i++) {
		if (is_part(&metadata->decoder, &metadata->decoder.attrs.items[i]))
			continue;
		if (join)
			join_or_list(metadata, i, NULL, list);
		else
			list_attr(metadata, i, list);
	}
}

struct error *recorded_events_list(struct metadata *metadata, const char *wanted,
				   struct event_list **out)
{
	CLEANUP(event_list_unref) struct event_list *list = event_list_create();

	if (!metadata->decoder.attrs.count)
		return error_new(ERROR_FORMAT,
				 _("truncated or damaged: the recording describes no event"));
	for (size_t i = 0; i < metadata->decoder.attrs.count; i++)
		list_attr(metadata, i, list);
	/* Now that each attribute has a name of its own, the events are chosen among them. */
	event_list_unref(list);
	list = event_list_create();
	vec_foreach (recorded, &metadata->decoder.attrs)
		recorded->event = NO_ID;
	if (wanted && *wanted)
		TRY(list_wanted(metadata, wanted, list));
	else
		list_all(metadata, list);
	waits_link_attrs(&metadata->decoder);
	vec_foreach (recorded, &metadata->decoder.attrs)
		if (is_idle_clock(&metadata->decoder, recorded))
			recorded->event = recorded[-1].event;
	event_list_finish(list);
	*out = steal(list);
	return NULL;
}
