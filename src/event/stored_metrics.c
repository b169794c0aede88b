#include "event/stored_metrics.h"

#include <strings.h>

#include "base/nls.h"
#include "base/text.h"
#include "event/generic.h"
#include "event/sets.h"
#include "event/syntax.h"
#include "event/table_metric.h"

/* An event's name, without what differs between the ways to write it. */
struct plain_name {
	char *pmu; /* NULL for the one core PMU, or if none was given */
	char *event;
	enum event_mode mode;
};

static const char *const synonyms[][2] = {
	{ "topdown.slots", "slots" },
	{ "cpu-cycles", "cycles" },
	{ "cpu_cycles", "cycles" },
	{ "cpu_clk_unhalted.thread", "cycles" },
	{ "cpu_clk_unhalted.core", "cycles" },
	{ "ls_not_halted_cyc", "cycles" },
	{ "inst_retired.any", "instructions" },
	{ "inst_retired", "instructions" },
	{ "ex_ret_instr", "instructions" },
	{ "cpu_clk_unhalted.ref_tsc", "ref-cycles" },
};

static void plain_name_deinit(struct plain_name *name)
{
	free(name->pmu);
	free(name->event);
}
#define AUTO_PLAIN __attribute__((cleanup(plain_name_deinit)))

/* perf writes modifiers after the slashes or between them, and some versions write @ for them. */
static struct plain_name make_plain(const char *name)
{
	AUTO_FREE char *copy = xstrdup(name);
	struct plain_name plain = { 0 };
	char *rest = copy, *head = strsep(&rest, "/@");
	char *event = rest ? strsep(&rest, "/@") : head;
	char *colon = strchrnul(event, ':');
	AUTO_FREE char *modifiers = xasprintf("%s%s", colon, rest ? rest : "");
	bool user = strchr(modifiers, 'u'), kernel = strchr(modifiers, 'k');

	*colon = '\0';
	if (event != head && strcmp(head, "cpu") != 0 && strcmp(head, "msr") != 0 &&
	    !starts_with(head, "armv8_pmuv3"))
		plain.pmu = xstrdup(head + (starts_with(head, "uncore_") ? strlen("uncore_") : 0));
	for (size_t i = 0; !plain.event && i < ARRAY_SIZE(synonyms); i++)
		if (!strcasecmp(event, synonyms[i][0]))
			plain.event = xstrdup(synonyms[i][1]);
	plain.event = plain.event ? plain.event : xstrdup(event);
	plain.mode = user == kernel ? MODE_ALL : user ? MODE_USER : MODE_KERNEL;
	return plain;
}

/* A name without modifiers takes the usual mode. NULL if the list lacks the event. */
static const struct event_info *find_stored(const struct event_list *list, const char *name,
					    enum event_mode usual)
{
	AUTO_PLAIN struct plain_name wanted = make_plain(name);

	vec_foreach (event, &list->events) {
		AUTO_PLAIN struct plain_name stored = make_plain(event->name);

		if (event->unsupported)
			continue;
		if (!strcasecmp(stored.event, wanted.event) &&
		    !strcmp(stored.pmu ? stored.pmu : "", wanted.pmu ? wanted.pmu : "") &&
		    event->mode == (wanted.mode ? wanted.mode : usual))
			return event;
	}
	return NULL;
}

static const char *first_missing(const struct event_list *list, const struct expression *expression,
				 enum event_mode mode)
{
	vec_foreach (name, &expression->events)
		if (!find_stored(list, *name, mode))
			return *name;
	return NULL;
}

static struct error *lacks_event(const char *name)
{
	return error_new(ERROR_UNSUPPORTED, _("the file lacks the event %s; record it too"), name);
}

/* Gives the events the names that the file has for them. All must be of one mode. */
static struct error *rename_events(const struct event_list *list, struct expression *expression)
{
	for (enum event_mode mode = 0; mode < MODE_COUNT; mode++) {
		if (first_missing(list, expression, mode))
			continue;
		vec_foreach (name, &expression->events) {
			AUTO_FREE char *wanted = *name;

			*name = xstrdup(find_stored(list, wanted, mode)->name);
		}
		return NULL;
	}
	return lacks_event(first_missing(list, expression, MODE_ALL));
}

static struct error *rename_in_text(const struct event_list *list, name_t *text)
{
	AUTO_EXPRESSION struct expression expression = { 0 };

	TRY(expression_parse(*text, NULL, NULL, &expression));
	TRY(rename_events(list, &expression));

	AUTO_FREE char *renamed = expression_text(&expression);

	name_set(text, renamed);
	return NULL;
}

static bool is_defined(const struct event_list *list, const char *key)
{
	vec_foreach (metric, &list->metrics)
		if (!strcasecmp(metric->key, key))
			return true;
	return false;
}

static struct error *add_recipe_metric(const struct recipe_metric *wanted, struct event_list *list)
{
	__attribute__((cleanup(metric_definition_release))) struct metric_definition metric =
		recipe_metric_define(wanted);

	TRY(rename_in_text(list, &metric.formula));
	if (metric.threshold)
		TRY(rename_in_text(list, &metric.threshold));
	event_list_add_metric(list, &metric);
	return NULL;
}

/* Adds the metrics that it can, and says what the first of the others lacks. */
static struct error *add_recipe(const struct recipe *recipe, struct event_list *list)
{
	struct error *first = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(recipe->metrics) && recipe->metrics[i].key; i++) {
		CLEANUP(error_free)
		struct error *error = add_recipe_metric(&recipe->metrics[i], list);

		if (!first)
			first = steal(error);
	}
	return first;
}

void stored_metrics_add_obvious(struct event_list *list)
{
	error_free(add_recipe(&topdown2_recipes[0], list));
}

/* An event under a vendor's name has no role yet. */
static void give_role(struct event_list *list, const struct event_spec *spec)
{
	for (enum event_mode mode = 0; mode < MODE_COUNT; mode++) {
		const struct event_info *event = find_stored(list, spec->text, mode);

		if (event && !event->role)
			list->events.items[event - list->events.items].role =
				generic_role(spec->head);
	}
}

/* The built-in ratios need no definition, only their events. */
static struct error *check_events(const struct recipe *recipe, struct event_list *list)
{
	AUTO_SPECS struct event_specs specs = { 0 };

	TRY(event_specs_parse(recipe->witness ? recipe->witness : recipe->events, &specs));
	vec_foreach (spec, &specs)
		give_role(list, spec);
	vec_foreach (spec, &specs) {
		enum event_role role = generic_role(spec->head);

		if (find_stored(list, spec->text, MODE_ALL) ||
		    (role && event_list_find_role(list, role) != NO_ID))
			return NULL;
	}
	return lacks_event(specs.items[0].text);
}

struct error *stored_metrics_add_set(const struct host *host, const char *name,
				     struct event_list *list)
{
	const struct event_set *set = event_set_find(name);
	CLEANUP(error_free) struct error *first = NULL;
	size_t known = list->metrics.count;

	if (!set)
		return event_set_unknown(name);
	if (list->set && !strcmp(list->set, name))
		return NULL;
	for (const struct recipe *recipe = set->recipes; recipe->events || recipe->inputs;
	     recipe++) {
		if (recipe->design && recipe->design != host->processor.design)
			continue;

		CLEANUP(error_free)
		struct error *error = recipe->metrics[0].key ? add_recipe(recipe, list)
							     : check_events(recipe, list);

		if (!error)
			return NULL;
		if (!first)
			first = steal(error);
	}
	return list->metrics.count > known ? NULL : error_prefix(steal(first), "%s", name);
}

/* Of the events as the tables name them. */
static scope_set scopes_of_events(const struct metric_context *context,
				  const struct expression *formula)
{
	scope_set scopes = EVERY_SCOPE;

	vec_foreach (name, &formula->events) {
		AUTO_PLAIN struct plain_name plain = make_plain(*name);
		const struct pmu_event *event =
			strchr(plain.event, '.') || starts_with(plain.event, "unc_")
				? pmu_events_next(context->table, plain.event, &(size_t){ 0 })
				: NULL;
		const char *pmu = event && event->pmu ? event->pmu : plain.pmu;

		if (pmu && !starts_with(pmu, "cpu_"))
			scopes &= PACKAGE_SCOPES;
		if (context->smt_on && event && strstr(event->terms, "any="))
			scopes &= WHOLE_CORE_SCOPES;
	}
	return scopes;
}

/* Formulas take plain counts, and a file does not say by what an event was scaled. */
static struct error *check_unscaled(const struct event_list *list, const struct expression *formula)
{
	vec_foreach (name, &formula->events) {
		const struct event_info *event = &list->events.items[event_list_find(list, *name)];

		if (event->unit && strcmp(event->unit, "ns") != 0)
			return error_new(
				ERROR_UNSUPPORTED,
				_("the file has %s in %s, and the formula needs its plain count"),
				event->name, event->unit);
	}
	return NULL;
}

static struct error *try_metric(const struct metric_context *context,
				const struct pmu_metric *metric, struct metric_definition *out)
{
	AUTO_TABLE_METRIC struct table_metric parsed = { 0 };

	TRY(table_metric_parse(context, metric, &parsed));

	scope_set scopes = scopes_of_events(context, &parsed.formula);

	TRY(rename_events(context->stored, &parsed.formula));
	TRY(check_unscaled(context->stored, &parsed.formula));

	CLEANUP(error_free)
	struct error *lacking = rename_events(context->stored, &parsed.threshold);

	if (lacking)
		expression_deinit(&parsed.threshold);
	*out = table_metric_define(context->table, metric, &parsed);
	out->scopes = table_metric_scopes(&parsed, scopes);
	return NULL;
}

/* A file does not say whether SMT was on, but the formulas for SMT have events of their own. */
static struct error *add_metric(struct metric_context context, const struct pmu_metric *metric,
				struct event_list *list, struct note_list *notes)
{
	static const bool variants[][2] = { { true, true }, { true, false }, { false, true } };
	struct metric_definition definition = { 0 };
	struct error *error = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(variants) && !definition.key; i++) {
		context.smt_on = variants[i][0];
		context.core_wide = variants[i][1];
		error_free(error);
		error = try_metric(&context, metric, &definition);
	}
	TRY(error);
	if (!context.smt_on)
		notes_add(notes, "smt_assumed_off", "%s",
			  _("the file lacks the events that formulas need with SMT, so its metrics "
			    "hold only if SMT was off"));
	event_list_add_metric(list, &definition);
	metric_definition_release(&definition);
	return NULL;
}

struct error *stored_metrics_add(struct host *host, const char *metrics, struct event_list *list,
				 struct note_list *notes)
{
	struct metric_context context = { host, .stored = list };
	AUTO_VEC struct buffer missing = { 0 };
	AUTO_VEC struct metric_choice choice = { 0 };
	size_t left_out = 0, first_note = notes->count;

	/* A recording has the definitions that it was made with, and needs no tables for those. */
	for (const char *at = metrics; *(at += strspn(at, ", ")); at += strcspn(at, ",")) {
		AUTO_FREE char *name = text_trimmed(at, at + strcspn(at, ","));

		if (!is_defined(list, name))
			buffer_join(&missing, ",", name);
	}
	if (!missing.count)
		return NULL;
	TRY(tables_get(host, &context.table));
	TRY(table_metrics_choose(context.table, missing.items, &choice));
	vec_foreach (chosen, &choice) {
		struct error *error = add_metric(context, chosen->metric, list, notes);

		left_out += error != NULL;
		TRY(table_metric_leave_out(chosen, error, notes));
	}
	if (left_out == choice.count)
		return error_new(ERROR_UNSUPPORTED, "%s", notes->items[first_note].text);
	if (!tables_have_path() && !getenv("PERF_CPUID"))
		notes_add(notes, "metrics_of_this_cpu",
			  _("the formulas are those of this CPU, %s; for another's file, set "
			    "PERF_CPUID"),
			  tables_cpu_id(host));
	return NULL;
}
