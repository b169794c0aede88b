#include "event/resolve.h"

#include "base/nls.h"
#include "base/text.h"
#include "event/breakpoint.h"
#include "event/common_terms.h"
#include "event/syntax.h"
#include "event/tables.h"
#include "event/terms.h"
#include "event/timers.h"
#include "event/tracepoint.h"
#include "event/vendor.h"

static void encode_generic(struct host *host, const struct generic_event *generic,
			   struct evsel *event)
{
	event->info.role = generic->role;
	name_set(&event->info.unit, generic->role == ROLE_CLOCK ? "ns" : NULL);
	for (size_t i = 0; i < host->cores.count; i++) {
		bool software = generic->type == PERF_TYPE_SOFTWARE;
		struct encoding encoding = { .pmu = software ? host_find_pmu(host, "software")
							     : host->cores.items[i] };

		generic_encode(host, encoding.pmu, generic, &encoding.attr);
		vec_push(&event->encodings, encoding);
		if (software)
			break;
	}
}

static struct error *unknown_pmu(const struct host *host, const char *typed)
{
	struct nearest nearest = { .typed = typed };

	nearest_offer(&nearest, "software");
	vec_foreach (name, &host->pmu_names)
		nearest_offer(&nearest, *name);
	return error_new(ERROR_USAGE, _("this machine has no PMU '%s'; did you mean '%s'?"), typed,
			 nearest.best);
}

static struct error *encode_on_pmus(struct host *host, const char *typed, const char *terms,
				    struct evsel *event)
{
	const struct pmu *pmu = host_find_pmu(host, typed);

	event->pmu_given = pmu;
	if (pmu)
		return terms_encode(host, pmu, terms, event);
	/* So that one command line serves where the core PMUs have other names. */
	if (!strcmp(typed, "cpu")) {
		vec_foreach (core, &host->cores)
			TRY(terms_encode(host, *core, terms, event));
		return NULL;
	}
	vec_foreach (name, &host->pmu_names) {
		pmu = pmu_matches(*name, typed) ? host_find_pmu(host, *name) : NULL;
		if (pmu)
			TRY(terms_encode(host, pmu, terms, event));
	}
	return event->encodings.count ? NULL : unknown_pmu(host, typed);
}

/* An alias without its PMU counts on all that have it; the core PMUs hide any other. */
static struct error *encode_alias(struct host *host, const char *alias, struct evsel *event)
{
	vec_foreach (core, &host->cores)
		if (alias_exists((*core)->name, alias))
			TRY(terms_encode(host, *core, alias, event));
	if (event->encodings.count)
		return NULL;
	vec_foreach (name, &host->pmu_names) {
		const struct pmu *pmu =
			alias_exists(*name, alias) ? host_find_pmu(host, *name) : NULL;

		if (pmu)
			TRY(terms_encode(host, pmu, alias, event));
	}
	return NULL;
}

/* Leaves the event without encodings if the name is not one that sysfs or pmtop knows. */
static struct error *encode_name(struct host *host, const char *name, struct evsel *event)
{
	struct generic_event generic;
	uint64_t config;

	if (generic_find(name, &generic)) {
		encode_generic(host, &generic, event);
	} else if (raw_config_parse(name, &config)) {
		vec_foreach (core, &host->cores)
			TRY(terms_encode(host, *core, name, event));
	} else if (tracepoint_id(name, &config)) {
		struct encoding encoding = { .pmu = host_find_pmu(host, "tracepoint") };

		encoding.attr.type = PERF_TYPE_TRACEPOINT;
		encoding.attr.config = config;
		vec_push(&event->encodings, encoding);
	} else {
		return encode_alias(host, name, event);
	}
	return NULL;
}

/* Leaves the event without encodings if the vendor tables lack the name. */
static struct error *encode_from_table(struct host *host, const char *name, const char *terms,
				       struct evsel *event)
{
	struct pmu_events *table = strchr(name, ':') ? NULL : tables_find(host);
	AUTO_FREE char *all = xasprintf("%s,%s", name, terms);
	const struct pmu_event *entry, *homeless = NULL;

	for (size_t position = 0; table && (entry = pmu_events_next(table, name, &position));) {
		homeless = entry;
		vec_foreach (pmu_name, &host->pmu_names) {
			const struct pmu *pmu = table_event_is_on(host, entry, *pmu_name)
							? host_find_pmu(host, *pmu_name)
							: NULL;

			if (pmu && !evsel_is_on(event, pmu))
				TRY(terms_encode(host, pmu, all, event));
		}
	}
	if (event->encodings.count || !homeless)
		return NULL;
	return error_new(ERROR_UNSUPPORTED, _("%s needs the PMU %s, which this machine lacks"),
			 name, homeless->pmu ? homeless->pmu : "cpu");
}

static void collect_name(const char *name, const char *description UNUSED, void *context)
{
	vec_push((struct string_list *)context, xstrdup(name));
}

static struct error *unknown_event(const struct host *host, const char *typed)
{
	AUTO_STRING_LIST struct string_list known = { 0 };
	struct nearest nearest = { .typed = typed };
	struct generic_event generic;
	struct pmu_events *table = NULL;
	CLEANUP(error_free)
	struct error *no_table = strchr(typed, ':') ? NULL : tables_get(host, &table);

	if (strcmp(typed, "off-cpu") == 0)
		return error_new(ERROR_USAGE,
				 _("off-cpu cannot go with other events; use --off-cpu alone"));
	if (table)
		TRY(pmu_events_fault(table, typed));
	for (size_t i = 0; table && i < table->events.count; i++)
		nearest_offer(&nearest, table->events.items[i]->name);
	for (size_t i = 0; generic_at(i, &generic); i++)
		vec_push(&known, xstrdup(generic.name));
	for (enum event_timer timer = TIMER_DURATION; timer < TIMER_COUNT; timer++)
		vec_push(&known, xstrdup(timer_table[timer].name));
	vec_foreach (name, &host->pmu_names)
		alias_list(*name, &known);
	vendor_foreach(collect_name, &known);
	if (strchr(typed, ':'))
		error_free(tracepoint_match("*", &known));
	vec_foreach (name, &known)
		nearest_offer(&nearest, *name);
	if (no_table && (strpbrk(typed, "._") || tables_have_path()))
		return error_new(
			ERROR_USAGE,
			_("unknown event '%s'; did you mean '%s'? As for vendor names: %s"), typed,
			nearest.best, no_table->text);
	return error_new(ERROR_USAGE, _("unknown event '%s'; did you mean '%s'?"), typed,
			 nearest.best);
}

/* The dummy event counts nothing. It keeps the timer's place wherever counters are handled. */
static void encode_timer(struct host *host, enum event_timer timer, struct evsel *event)
{
	struct generic_event dummy;

	generic_find("dummy", &dummy);
	encode_generic(host, &dummy, event);
	event->info.timer = timer;
	name_set(&event->info.unit, "ns");
}

static struct error *encode_named_event(struct host *host, const char *name, struct evsel *event)
{
	if (starts_with(name, BREAKPOINT_PREFIX))
		return breakpoint_encode(host, name, event);
	if (!timer_find(name))
		return encode_name(host, name, event);
	encode_timer(host, timer_find(name), event);
	return NULL;
}

/* mem-loads/ldlat=30/ is cpu/mem-loads,ldlat=30/ on each PMU that has the event. */
static struct error *add_terms(struct host *host, const char *name, const char *terms,
			       struct evsel *event)
{
	AUTO_FREE char *all = xasprintf("%s,%s", name, terms);
	size_t count = event->encodings.count;
	uint64_t config;

	for (size_t i = 0; i < count; i++) {
		const struct pmu *pmu = event->encodings.items[0].pmu;

		if (!alias_exists(pmu->name, name) && !raw_config_parse(name, &config))
			return error_new(
				ERROR_USAGE,
				_("'%s' takes only terms such as name= and period=; give the others to a PMU, as in cpu/%s/"),
				name, terms);
		vec_remove(&event->encodings, 0);
		TRY(terms_encode(host, pmu, all, event));
	}
	return NULL;
}

/* The terms are those that are left for the PMU. */
static struct error *encode(struct host *host, const struct event_spec *spec, const char *terms,
			    struct evsel *event)
{
	if (spec->terms && host_find_pmu(host, spec->head))
		return encode_on_pmus(host, spec->head, terms, event);
	TRY(encode_named_event(host, spec->head, event));
	if (event->encodings.count)
		return *terms ? add_terms(host, spec->head, terms, event) : NULL;
	if (!spec->terms || !host_has_pmus(host, spec->head))
		TRY(encode_from_table(host, spec->head, terms, event));
	if (!event->encodings.count && !*terms)
		vendor_encode(host, spec->head, event);
	if (event->encodings.count)
		return NULL;
	return spec->terms && !strchr(spec->head, ':')
		       ? encode_on_pmus(host, spec->head, terms, event)
		       : NULL;
}

static void finish(const struct event_spec *spec, struct evsel *event)
{
	AUTO_VEC struct buffer pmus = { 0 };

	vec_foreach (encoding, &event->encodings) {
		modifiers_apply(&spec->modifiers, &encoding->attr);
		buffer_join(&pmus, ",", encoding->pmu->name);
		event->info.mode = attr_mode(&encoding->attr);
	}
	name_set(&event->info.pmu, buffer_text(&pmus));
	event->info.group = spec->group;
	event->mode_given = event->info.mode != MODE_ALL || spec->modifiers.kernel ||
			    spec->modifiers.hypervisor;
}

static struct error *resolve(struct host *host, const struct event_spec *spec,
			     struct evlist *evlist);

/* What is left with a colon in it is a bad modifier, or a pattern for tracepoints. */
static struct error *resolve_pattern(struct host *host, const struct event_spec *spec,
				     struct evlist *evlist)
{
	AUTO_STRING_LIST struct string_list names = { 0 };
	AUTO_FREE char *before_colon = xstrndup(spec->head, strcspn(spec->head, ":"));
	struct generic_event generic;

	if (generic_find(before_colon, &generic))
		return bad_modifiers(spec->text);
	TRY(error_prefix(tracepoint_match(spec->head, &names), "%s", spec->text));
	if (!names.count)
		return unknown_event(host, spec->head);
	vec_foreach (name, &names) {
		AUTO_FREE char *text = xasprintf("%s%s", *name, spec->text + strlen(spec->head));
		struct event_spec match = *spec;

		match.text = text;
		match.head = *name;
		TRY(resolve(host, &match, evlist));
	}
	return NULL;
}

static struct error *resolve(struct host *host, const struct event_spec *spec,
			     struct evlist *evlist)
{
	AUTO_EVENT struct evsel event = { .scale = 1 };
	__attribute__((cleanup(common_terms_deinit))) struct common_terms terms = { 0 };

	if (spec->modifiers.reserves)
		return error_new(ERROR_USAGE,
				 _("'%s' would take counters from other programs; drop the "
				   "modifiers D and e"),
				 spec->text);
	if (evlist->events.count == EVENTS_MAX)
		return too_many_events();
	event.info.name = name_new(spec->text);
	TRY(common_terms_parse(spec->terms, &terms));
	TRY(encode(host, spec, buffer_text(&terms.rest), &event));
	if (!event.encodings.count)
		return strchr(spec->head, ':') && !strstr(spec->head, "::")
			       ? resolve_pattern(host, spec, evlist)
			       : unknown_event(host, spec->head);
	common_terms_apply(&terms, &event);
	finish(spec, &event);
	vec_push(&evlist->events, event);
	event = (struct evsel){ 0 };
	return NULL;
}

struct error *resolve_list(struct host *host, const char *list, struct evlist *evlist)
{
	AUTO_SPECS struct event_specs specs = { 0 };
	unsigned int groups_before = evlist_new_group(evlist) - 1;

	TRY(event_specs_parse(list, &specs));
	vec_foreach (spec, &specs) {
		if (spec->group)
			spec->group += groups_before;
		TRY(resolve(host, spec, evlist));
	}
	return NULL;
}
