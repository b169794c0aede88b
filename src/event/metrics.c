#include "event/metrics.h"

#include "base/nls.h"
#include "event/packing.h"
#include "event/resolve.h"
#include "event/table_metric.h"
#include "event/terms.h"

#define INTEL_ANY_THREAD (UINT64_C(1) << 21)
#define NAMES_IN_NOTE 3

static bool counts_whole_core(const struct metric_context *context, const struct evsel *event)
{
	const struct encoding *encoding = &event->encodings.items[0];

	return context->smt_on && context->host->processor.vendor == VENDOR_INTEL &&
	       encoding->pmu->kind == PMU_CORE && encoding->attr.type != PERF_TYPE_HW_CACHE &&
	       encoding->attr.config & INTEL_ANY_THREAD;
}

/* Narrows the scopes to those for which all of the events mean something. */
static struct error *check_events(const struct metric_context *context,
				  const struct expression *expression, scope_set *scopes)
{
	vec_foreach (name, &expression->events) {
		CLEANUP(evlist_destroy) struct evlist *evlist = xcalloc(1, sizeof(*evlist));
		AUTO_FREE char *pmu = xstrndup(*name, strcspn(*name, "/"));
		const char *modifiers = strrchr(*name, '/');

		if (modifiers && !host_has_pmus(context->host, pmu))
			return error_new(ERROR_UNSUPPORTED,
					 _("%s needs the PMU %s, which this machine lacks"), *name,
					 pmu);
		if (modifiers && strchr(modifiers, 'R'))
			return error_new(ERROR_UNSUPPORTED,
					 _("%s is a retirement latency, which only sampling gives"),
					 *name);
		TRY(resolve_list(context->host, *name, evlist));
		if (evlist->events.count != 1)
			return error_new(ERROR_FORMAT, _("'%s' is not one event"), *name);
		if (evsel_count_pmus(&evlist->events.items[0], PMU_PACKAGE))
			*scopes &= PACKAGE_SCOPES;
		if (counts_whole_core(context, &evlist->events.items[0]))
			*scopes &= WHOLE_CORE_SCOPES;
	}
	return NULL;
}

static void add_wish(struct event_wishes *wishes, struct expression *expression)
{
	vec_push(wishes, expression->events);
	expression->events = (struct string_list){ 0 };
}

static struct error *add_metric(const struct metric_context *context,
				const struct pmu_metric *metric, bool with_threshold,
				struct event_wishes *wishes, struct evlist *evlist)
{
	AUTO_TABLE_METRIC struct table_metric parsed = { 0 };
	scope_set scopes = EVERY_SCOPE;

	TRY(table_metric_parse(context, metric, &parsed));
	TRY(check_events(context, &parsed.formula, &scopes));

	struct metric_definition definition = table_metric_define(context->table, metric, &parsed);

	definition.scopes = table_metric_scopes(&parsed, scopes);
	vec_push(&evlist->metrics, definition);
	add_wish(wishes, &parsed.formula);
	if (!with_threshold)
		return NULL;

	CLEANUP(error_free)
	struct error *lacking = check_events(context, &parsed.threshold, &scopes);

	/* A mark needs no exact ratio, so these may go wherever there is room. */
	for (size_t i = 0; !lacking && i < parsed.threshold.events.count; i++) {
		struct string_list alone = { 0 };

		vec_push(&alone, xstrdup(parsed.threshold.events.items[i]));
		vec_push(wishes, alone);
	}
	return NULL;
}

struct error *metrics_add(struct host *host, const struct metric_request *request,
			  struct evlist *evlist)
{
	bool smt_on = processor_smt_is_active();
	struct metric_context context = { host, .smt_on = smt_on,
					  .core_wide = !smt_on || request->on_whole_cores };
	AUTO_VEC struct metric_choice choice = { 0 };
	__attribute__((cleanup(event_wishes_deinit))) struct event_wishes wishes = { 0 };
	size_t first_event = evlist->events.count, first_note = evlist->notes.count;

	TRY(tables_get(host, &context.table));
	TRY(table_metrics_choose(context.table, request->list, &choice));
	vec_foreach (chosen, &choice)
		TRY(table_metric_leave_out(chosen,
					   add_metric(&context, chosen->metric,
						      request->with_thresholds, &wishes, evlist),
					   &evlist->notes));
	if (!wishes.count)
		return error_new(ERROR_UNSUPPORTED, "%s", evlist->notes.items[first_note].text);
	TRY(packing_add(host, &wishes, evlist));
	for (size_t i = first_event; i < evlist->events.count; i++)
		evlist->events.items[i].cpus_only =
			counts_whole_core(&context, &evlist->events.items[i]);
	return NULL;
}

/* The first few with these scopes that some row has no figure of; or NULL. To be freed. */
static char *list_metrics(const struct frame *frame, scope_set scopes, bool counts_cpus)
{
	struct buffer names = { 0 };
	size_t count = 0;

	/* Level 1 of top-down has no description, and its recipe has a caveat. */
	vec_foreach (metric, &frame->events->metrics)
		if (metric->scopes == scopes && metric->description &&
		    (!counts_cpus || frame->scopes & ~scopes ||
		     metric_definition_is_withheld(metric)) &&
		    count++ <= NAMES_IN_NOTE)
			buffer_join(&names, ", ", count <= NAMES_IN_NOTE ? metric->key : "...");
	return names.items;
}

void metrics_note_scopes(struct frame *frame, bool counts_cpus)
{
	static const struct {
		scope_set scopes;
		const char *why;
	} reasons[] = {
		{ WHOLE_CORE_SCOPES, N_("with SMT, events of both threads of a core give no figure "
					"for a task or a CPU; use -a --per-core") },
		{ PACKAGE_SCOPES,
		  N_("events of a whole package give no figure for a task or a CPU; "
		     "use -a --per-socket") },
		{ SCOPE_BIT(SCOPE_ALL) | CPU_SCOPES,
		  N_("events of a whole package give no figure for a task; use -a --per-socket") },
		{ SCOPE_BIT(SCOPE_ALL),
		  N_("the formula holds only for the whole machine; use -a") },
		{ SCOPE_BIT(SCOPE_SOCKET),
		  N_("the formula holds only for one socket; use -a --per-socket") },
	};

	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++) {
		AUTO_FREE char *names = list_metrics(frame, reasons[i].scopes, counts_cpus);

		if (names)
			notes_add(&frame->notes, "metric_scope", "%s: %s", names,
				  _(reasons[i].why));
	}
}

static void add_fault(struct tables_report *report, struct error *error)
{
	if (error)
		vec_push(&report->faults, xstrdup(error->text));
	error_free(error);
}

static struct error *check_metric(const struct metric_context *context,
				  const struct pmu_metric *metric)
{
	AUTO_TABLE_METRIC struct table_metric parsed = { 0 };

	return error_prefix(table_metric_parse(context, metric, &parsed), "%s", metric->name);
}

static void check_event(struct host *host, const struct pmu_event *event,
			struct tables_report *report)
{
	vec_foreach (pmu, &host->cores) {
		AUTO_EVENT struct evsel encoded = { 0 };

		/* Without a PMU, there is no format to encode by. */
		if (!table_event_is_on(host, event, (*pmu)->name) ||
		    !string_list_has(&host->pmu_names, (*pmu)->name))
			continue;
		report->core_events++;
		add_fault(report, error_prefix(terms_encode(host, *pmu, event->terms, &encoded),
					       "%s: %s", event->file, event->name));
	}
}

struct error *metrics_check_tables(struct host *host, struct tables_report *out)
{
	struct metric_context context = { host, .smt_on = processor_smt_is_active() };

	TRY(tables_get(host, &context.table));
	pmu_events_read_rest(context.table);
	*out = (struct tables_report){ .origin = context.table->origin,
				       .events = context.table->events.count,
				       .metrics = context.table->metrics.count };
	vec_foreach (fault, &context.table->faults)
		vec_push(&out->faults, xstrdup(fault->text));
	vec_foreach (event, &context.table->events)
		check_event(host, *event, out);
	vec_foreach (metric, &context.table->metrics)
		add_fault(out, check_metric(&context, *metric));
	return NULL;
}
