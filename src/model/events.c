#include "model/events.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"

#define WITHHELD_FORMULA "0 / 0"

void event_info_release(struct event_info *info)
{
	name_set(&info->name, NULL);
	name_set(&info->pmu, NULL);
	name_set(&info->unit, NULL);
}

struct metric_definition metric_definition_of(const char *key, const char *heading,
					      const char *formula)
{
	return (struct metric_definition){ name_new(key), name_new(heading),
					   .formula = name_new(formula) };
}

bool metric_definition_withhold(struct metric_definition *metric, scope_set whole_scopes)
{
	if (!metric->scopes || metric->scopes & whole_scopes)
		return false;
	name_set(&metric->formula, WITHHELD_FORMULA);
	return true;
}

bool metric_definition_is_withheld(const struct metric_definition *metric)
{
	return !strcmp(metric->formula, WITHHELD_FORMULA);
}

void metric_definition_release(struct metric_definition *metric)
{
	name_unref(metric->key);
	name_unref(metric->heading);
	name_unref(metric->formula);
	name_unref(metric->description);
	name_unref(metric->unit);
	name_unref(metric->threshold);
	name_unref(metric->parent);
}

struct event_list *event_list_create(void)
{
	return event_list_ref(xcalloc(1, sizeof(struct event_list)));
}

struct event_list *event_list_ref(struct event_list *list)
{
	list->references++;
	return list;
}

void event_list_unref(struct event_list *list)
{
	if (!list || --list->references)
		return;
	vec_foreach (column, &list->columns) {
		name_unref(column->key);
		name_unref(column->heading);
		free(column->formula);
		free(column->threshold);
	}
	vec_free(&list->columns);
	vec_foreach (event, &list->events)
		event_info_release(event);
	vec_foreach (metric, &list->metrics)
		metric_definition_release(metric);
	vec_free(&list->events);
	vec_free(&list->metrics);
	name_unref(list->set);
	name_unref(list->cache_level);
	free(list);
}

static bool is_taken(const struct event_list *list, name_t name)
{
	vec_foreach (event, &list->events)
		if (event->name == name)
			return true;
	return false;
}

size_t event_list_add(struct event_list *list, const struct event_info *info)
{
	struct event_info copy = *info;

	copy.name = name_new(info->name);
	for (unsigned int repeat = 2; is_taken(list, copy.name); repeat++) {
		name_unref(copy.name);
		copy.name = name_printf("%s#%u", info->name, repeat);
	}
	copy.pmu = name_new(info->pmu);
	copy.unit = name_new(info->unit);
	vec_push(&list->events, copy);
	return list->events.count - 1;
}

struct event_list *event_list_copy(const struct event_list *list)
{
	struct event_list *copy = event_list_create();

	name_set(&copy->set, list->set);
	name_set(&copy->cache_level, list->cache_level);
	copy->times_are_elapsed = list->times_are_elapsed;
	copy->lacks_pmu = list->lacks_pmu;
	copy->quantities = list->quantities;
	copy->quantities_are_minor = list->quantities_are_minor;
	vec_foreach (event, &list->events)
		event_list_add(copy, event);
	vec_foreach (metric, &list->metrics)
		event_list_add_metric(copy, metric);
	return copy;
}

void event_list_add_metric(struct event_list *list, const struct metric_definition *metric)
{
	vec_foreach (known, &list->metrics)
		if (!strcmp(known->key, metric->key))
			return;

	struct metric_definition copy =
		metric_definition_of(metric->key, metric->heading, metric->formula);

	copy.description = name_new(metric->description);
	copy.unit = name_new(metric->unit);
	copy.threshold = name_new(metric->threshold);
	copy.parent = name_new(metric->parent);
	copy.has_children = metric->has_children;
	copy.scopes = metric->scopes;
	vec_push(&list->metrics, copy);
}

void event_list_define(struct event_list *list, const char *key, const char *heading,
		       const char *formula)
{
	event_list_add_metric(list,
			      &(struct metric_definition){ key, heading, .formula = formula });
}

const struct column *column_find(const struct event_list *events, const char *key)
{
	vec_foreach (column, &events->columns)
		if (!strcmp(column->key, key))
			return column;
	vec_foreach (column, &events->columns)
		if (!strcasecmp(column->key, key) || !strcasecmp(column->heading, key))
			return column;
	return NULL;
}

int event_list_find(const struct event_list *list, const char *name)
{
	vec_foreach (event, &list->events)
		if (!event->unsupported && !strcmp(event->name, name))
			return (int)(event - list->events.items);
	return NO_ID;
}

int event_list_find_role(const struct event_list *list, enum event_role role)
{
	vec_foreach (event, &list->events)
		if (!event->unsupported && event->role == role)
			return (int)(event - list->events.items);
	return NO_ID;
}

static name_t described_key(const struct event_list *list, size_t metric)
{
	return metric < list->metrics.count && list->metrics.items[metric].description
		       ? list->metrics.items[metric].key
		       : NULL;
}

bool event_list_same(const struct event_list *a, const struct event_list *b)
{
	if (a == b)
		return true;
	if (a->events.count != b->events.count || a->quantities != b->quantities)
		return false;
	for (size_t i = 0; i < a->events.count; i++) {
		const struct event_info *x = &a->events.items[i], *y = &b->events.items[i];

		if (x->name != y->name || x->mode != y->mode || x->sampled != y->sampled)
			return false;
	}
	/* Two metrics may need the same events. */
	for (size_t i = 0; i < a->metrics.count || i < b->metrics.count; i++)
		if (described_key(a, i) != described_key(b, i))
			return false;
	return true;
}

const char *role_name(enum event_role role)
{
	static const char *const names[ROLE_COUNT] = {
		[ROLE_CYCLES] = "cycles",
		[ROLE_INSTRUCTIONS] = "instructions",
		[ROLE_CACHE_REFERENCES] = "cache_references",
		[ROLE_CACHE_MISSES] = "cache_misses",
		[ROLE_BRANCHES] = "branches",
		[ROLE_BRANCH_MISSES] = "branch_misses",
		[ROLE_L1D_LOADS] = "l1d_loads",
		[ROLE_L1D_MISSES] = "l1d_misses",
		[ROLE_LLC_LOADS] = "llc_loads",
		[ROLE_LLC_MISSES] = "llc_misses",
		[ROLE_DTLB_LOADS] = "dtlb_loads",
		[ROLE_DTLB_MISSES] = "dtlb_misses",
		[ROLE_CLOCK] = "clock",
		[ROLE_SWITCHES] = "switches",
		[ROLE_MIGRATIONS] = "migrations",
		[ROLE_FAULTS] = "faults",
		[ROLE_MINOR_FAULTS] = "minor_faults",
		[ROLE_MAJOR_FAULTS] = "major_faults",
		[ROLE_OFF_CPU] = "off_cpu",
		[ROLE_OFF_CPU_RUNNABLE] = "off_cpu_runnable",
		[ROLE_OFF_CPU_DISK] = "off_cpu_disk",
		[ROLE_OFF_CPU_LOCK] = "off_cpu_lock",
		[ROLE_OFF_CPU_SLEEP] = "off_cpu_sleep",
	};

	return names[role];
}

const char *mode_name(enum event_mode mode)
{
	static const char *const names[MODE_COUNT] = { "all", "user", "kernel" };

	return names[mode];
}

const char *mode_suffix(enum event_mode mode)
{
	static const char *const suffixes[MODE_COUNT] = { "", ":u", ":k" };

	return suffixes[mode];
}

const char *event_suffix(const struct event_info *event)
{
	const char *modifiers = NULL;

	for (const char *at = event->name; (at = strpbrk(at, ":/")); at++)
		modifiers = at;
	return modifiers && strpbrk(modifiers, "uk") ? "" : mode_suffix(event->mode);
}

const char *event_find_terms(const char *text)
{
	const char *slash = strchr(text, '/');

	if (slash && isdigit((unsigned char)slash[1]) &&
	    starts_with(text + strspn(text, WHITE_SPACE), BREAKPOINT_PREFIX))
		return strchr(slash + 1, '/');
	return slash;
}

size_t event_name_length(const char *list, const char *stops)
{
	const char *end = list + strcspn(list, stops), *terms = event_find_terms(list);

	if (!terms || terms > end)
		return (size_t)(end - list);
	end = terms + 1;
	for (bool quoted = false; *end && (quoted || *end != '/'); end++)
		quoted ^= *end == '\'';
	return (size_t)(end - list) + strcspn(end, stops);
}

bool event_widen_clock(struct event_info *event)
{
	if (event->role != ROLE_CLOCK || event->sampled || event->mode == MODE_ALL)
		return false;
	event->mode = MODE_ALL;
	return true;
}
