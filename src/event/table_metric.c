#include "event/table_metric.h"

#include <ctype.h>
#include <strings.h>

#include "base/nls.h"
#include "base/text.h"
#include "event/generic.h"
#include "event/resolve.h"
#include "event/timers.h"
#include "sys/attribute.h"
#include "sys/fs.h"

#define GROUP_SUFFIX "_group"
#define FIRST_CORE_PMU "cpu_core"

struct lookup {
	const struct metric_context *context;
	const char *pmu; /* that the metric is for; NULL for any */
	bool uses_topology, reads_first_unit;
};

static char *number_text(double number)
{
	return xasprintf("%.17g", number);
}

/* How many different values the CPUs have in a file of their topology, within their packages. */
static size_t count_units(const struct machine *machine, const char *file)
{
	AUTO_VEC struct id_list units = { 0 };

	vec_foreach (cpu, &machine->cpus) {
		long id = 0;

		sys_read_long(&id, CPU_DIRECTORY "/cpu%d/topology/%s", cpu->id, file);
		id_list_add(&units, (cpu->socket & 0xff) << 16 | (int)(id & 0xffff));
	}
	return units.count;
}

static char *topology_constant(struct lookup *lookup, const char *name)
{
	static const char *const units[][2] = { { "#num_packages", "physical_package_id" },
						{ "#num_dies", "die_id" },
						{ "#num_cores", "core_id" } };
	const struct machine *machine = lookup->context->host->machine;
	AUTO_VEC struct id_list present = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (strcasecmp(name, units[i][0]) != 0)
			continue;
		lookup->uses_topology = true;
		return number_text((double)count_units(machine, units[i][1]));
	}
	if (!strcasecmp(name, "#num_cpus_online"))
		return number_text((double)machine->cpus.count);
	if (!strcasecmp(name, "#num_cpus") && sys_read_ids(&present, CPU_DIRECTORY "/present"))
		return number_text((double)present.count);
	return NULL;
}

static char *constant(struct lookup *lookup, const char *name)
{
	const struct metric_context *context = lookup->context;
	const struct host *host = context->host;
	struct stat status;
	long slots = 0;

	if (!strcasecmp(name, "#smt_on"))
		return number_text(context->smt_on);
	if (!strcasecmp(name, "#core_wide"))
		return number_text(context->core_wide);
	if (!strcasecmp(name, "#system_tsc_freq"))
		return xstrdup("1e9 * [msr/tsc/] / clock_ns");
	if (!strcasecmp(name, "#slots") && !strcmp(tables_cpu_id(host), host->processor.id))
		sys_read_long(&slots, PMU_DIRECTORY "/%s/caps/slots", host->cores.items[0]->name);
	if (slots)
		return number_text((double)slots);
	/* A file may come from a machine of any size. */
	if (context->stored)
		return NULL;
	if (!strcasecmp(name, "#has_pmem"))
		return number_text(!sys_stat(&status, "/sys/firmware/acpi/tables/NFIT"));
	return topology_constant(lookup, name);
}

static bool is_core_event(const char *name)
{
	struct generic_event generic;

	if (generic_find(name, &generic))
		return generic.type != PERF_TYPE_SOFTWARE;
	return !starts_with(name, "unc_") && !timer_find(name);
}

/* In -e syntax and lower case, and on the PMU that the metric is for. */
static char *event_name(const struct lookup *lookup, const char *name)
{
	const char *slash = strrchr(name, '/');
	size_t length = slash ? (size_t)(slash - name) + 1 : strcspn(name, ":");
	AUTO_FREE char *head = xstrndup(name, length);
	const char *modifiers = name + length;

	for (char *letter = head; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	if (!strcmp(head, "tsc"))
		return xstrdup("msr/tsc/");
	if (slash || !lookup->pmu || !is_core_event(head))
		return xasprintf("%s%s", head, modifiers);
	return xasprintf("%s/%s/%s", lookup->pmu, head, modifiers + (*modifiers == ':'));
}

/* On how many PMUs the host has the event. */
static size_t count_sources(struct host *host, const char *event)
{
	CLEANUP(evlist_destroy) struct evlist *evlist = xcalloc(1, sizeof(*evlist));
	CLEANUP(error_free) struct error *error = resolve_list(host, event, evlist);

	return error ? 0 : evlist->events.items[0].encodings.count;
}

/* Formulas take plain counts, whereas an alias from sysfs may have a scale. */
static char *plain_count(const struct metric_context *context, const char *event)
{
	CLEANUP(evlist_destroy) struct evlist *evlist = xcalloc(1, sizeof(*evlist));
	CLEANUP(error_free) struct error *error = NULL;

	if (!context->stored && !strchr(event, '.'))
		error = resolve_list(context->host, event, evlist);
	if (error || !evlist->events.count || evlist->events.items[0].scale == 1)
		return xasprintf("[%s]", event);
	return xasprintf("[%s] / %.17g", event, evlist->events.items[0].scale);
}

static char *call(const struct lookup *lookup, const char *name)
{
	const struct metric_context *context = lookup->context;
	const char *open = strchr(name, '(');
	AUTO_FREE char *argument = xstrndup(open + 1, strcspn(open + 1, ")"));
	AUTO_FREE char *event = event_name(lookup, argument);

	if (starts_with(name, "strcmp_cpuid_str("))
		return number_text(cpu_id_matches(tables_cpu_id(context->host), argument));
	if (starts_with(name, "has_event(") && context->stored)
		/* That a file lacks an event does not say that its machine did. */
		return xstrdup("1");
	if (starts_with(name, "has_event("))
		return number_text(count_sources(context->host, event) > 0);
	if (starts_with(name, "source_count(") && !context->stored)
		return number_text((double)count_sources(context->host, event));
	return NULL;
}

/*
 * Intel's formulas take the TSC's count over the elapsed time for its frequency. That is too high
 * for several CPUs or threads, and too low for a task that sleeps.
 */
static char *formula_of(const struct pmu_metric *metric)
{
	static const char *const spellings[] = { " * TSC / 1e9 / duration_time",
						 " * msr@tsc@ / 1000000000 / duration_time",
						 " * TSC / 1e9 / tma_info_system_time",
						 " * msr@tsc@ / 1e9 / tma_info_system_time" };
	const char *text = metric->expression;

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		const char *found = strstr(text, spellings[i]);

		if (found)
			return xasprintf("%.*s * #system_tsc_freq / 1e9%s", (int)(found - text),
					 text, found + strlen(spellings[i]));
	}
	return xstrdup(text);
}

static char *look_up(void *context, const char *name)
{
	struct lookup *lookup = context;
	const struct pmu_metric *metric =
		pmu_events_find_metric(lookup->context->table, name, lookup->pmu);

	if (metric)
		return formula_of(metric);
	if (*name == '#')
		return constant(lookup, name);
	if (strchr(name, '('))
		return call(lookup, name);
	if (timer_find(name) == TIMER_DURATION)
		return xstrdup("seconds");

	AUTO_FREE char *event = event_name(lookup, name);

	lookup->reads_first_unit |= strstr(event, "_0/") != NULL;
	return plain_count(lookup->context, event);
}

struct error *table_metric_parse(const struct metric_context *context,
				 const struct pmu_metric *metric, struct table_metric *out)
{
	const struct host *host = context->host;
	struct lookup lookup = { context, .pmu = metric->pmu };

	*out = (struct table_metric){ 0 };
	/* Each type of Arm core has its own table, and only the first is read. */
	vec_foreach (pmu, &host->cores)
		if (!context->stored && host_is_hybrid(host) &&
		    host->processor.vendor == VENDOR_ARM &&
		    table_event_is_on(host, &(struct pmu_event){ 0 }, (*pmu)->name))
			lookup.pmu = (*pmu)->name;

	AUTO_FREE char *formula = formula_of(metric);
	struct error *error = expression_parse(formula, look_up, &lookup, &out->formula);

	if (error && error->kind == ERROR_FORMAT)
		return error_prefix(error, "%s", metric->file);
	TRY(error);
	out->uses_topology = lookup.uses_topology;
	out->is_of_one_socket = lookup.reads_first_unit && !context->stored &&
				count_units(host->machine, "physical_package_id") > 1;
	if (metric->scale != 1) {
		unsigned int last = (unsigned int)out->formula.steps.count - 1;

		vec_push(&out->formula.steps, (struct expression_step){ .operation = OP_NUMBER,
									.number = metric->scale });
		vec_push(&out->formula.steps,
			 (struct expression_step){ .operation = OP_MULTIPLY,
						   .operands = { last + 1, last } });
	}
	error = metric->threshold
			? expression_parse(metric->threshold, look_up, &lookup, &out->threshold)
			: NULL;
	if (error)
		expression_deinit(&out->threshold);
	error_free(error);
	return NULL;
}

void table_metric_deinit(struct table_metric *parsed)
{
	expression_deinit(&parsed->formula);
	expression_deinit(&parsed->threshold);
}

scope_set table_metric_scopes(const struct table_metric *parsed, scope_set of_events)
{
	if (of_events == PACKAGE_SCOPES && parsed->uses_topology)
		return SCOPE_BIT(SCOPE_ALL);
	if (of_events == PACKAGE_SCOPES && parsed->is_of_one_socket)
		return SCOPE_BIT(SCOPE_SOCKET);
	return of_events == EVERY_SCOPE ? 0 : of_events;
}

/* Where two types of core have a metric, the P-cores' keeps the name. */
static name_t key_of(const struct pmu_events *table, const struct pmu_metric *metric)
{
	const struct pmu_metric *first =
		pmu_events_find_metric(table, metric->name, FIRST_CORE_PMU);

	return metric->pmu && first && first != metric
		       ? name_printf("%s_%s", metric->name, metric->pmu)
		       : name_new(metric->name);
}

static const struct pmu_metric *parent_of(const struct pmu_events *table,
					  const struct pmu_metric *metric)
{
	vec_foreach (group, &metric->groups) {
		const char *suffix = strrchr(*group, '_');

		if (!suffix || strcmp(suffix, GROUP_SUFFIX) != 0)
			continue;

		AUTO_FREE char *name = xstrndup(*group, (size_t)(suffix - *group));
		const struct pmu_metric *parent = pmu_events_find_metric(table, name, metric->pmu);

		if (parent && parent != metric)
			return parent;
	}
	return NULL;
}

static bool has_children(const struct pmu_events *table, const struct pmu_metric *metric)
{
	AUTO_FREE char *group = xasprintf("%s" GROUP_SUFFIX, metric->name);

	vec_foreach (other, &table->metrics)
		if (string_list_has(&(*other)->groups, group) && parent_of(table, *other) == metric)
			return true;
	return false;
}

static name_t text_of(const struct expression *expression)
{
	AUTO_FREE char *text = expression->steps.count ? expression_text(expression) : NULL;

	return name_new(text);
}

struct metric_definition table_metric_define(const struct pmu_events *table,
					     const struct pmu_metric *metric,
					     const struct table_metric *parsed)
{
	const struct pmu_metric *parent = parent_of(table, metric);
	const char *brief = metric->name;
	bool is_percent =
		metric->unit && (*metric->unit == '%' || starts_with(metric->unit, "percent"));

	brief += starts_with(brief, "tma_") ? strlen("tma_") : 0;
	brief += starts_with(brief, "info_") ? strlen("info_") : 0;
	return (struct metric_definition){
		.key = key_of(table, metric),
		.heading = name_printf("%s%s%s%s", brief, is_percent ? "%" : "",
				       metric->pmu ? ":" : "",
				       metric->pmu ? processor_core_type_of_pmu(metric->pmu) : ""),
		.formula = text_of(&parsed->formula),
		.description = name_new(metric->description ? metric->description : metric->name),
		.unit = name_new(is_percent ? "%" : metric->unit),
		.threshold = text_of(&parsed->threshold),
		.parent = parent ? key_of(table, parent) : NULL,
		.has_children = has_children(table, metric),
	};
}

static bool is_in_group(const struct pmu_metric *metric, const char *name)
{
	vec_foreach (group, &metric->groups)
		if (!strcasecmp(*group, name))
			return true;
	return false;
}

static bool is_called(const struct pmu_metric *metric, const char *name)
{
	size_t length = strlen(metric->name);

	return !strncasecmp(name, metric->name, length) &&
	       (!name[length] ||
		(metric->pmu && name[length] == '_' && !strcmp(name + length + 1, metric->pmu)));
}

static void add_once(struct metric_choice *choice, struct chosen_metric added)
{
	vec_foreach (chosen, choice) {
		if (chosen->metric == added.metric) {
			chosen->is_named |= added.is_named;
			return;
		}
	}
	vec_push(choice, added);
}

static bool choose(const struct pmu_events *table, const char *name, struct metric_choice *choice)
{
	size_t named = 0;
	bool is_found = false;

	vec_foreach (metric, &table->metrics)
		named += is_called(*metric, name);
	/* The P-cores' come first, as a narrow screen drops the last columns. */
	for (int pass = 0; pass < 2; pass++) {
		vec_foreach (metric, &table->metrics) {
			bool is_late =
				(*metric)->pmu && strcmp((*metric)->pmu, FIRST_CORE_PMU) != 0;

			if (is_late != pass ||
			    (!is_called(*metric, name) && !is_in_group(*metric, name)))
				continue;
			/* One type of core may do without a metric, if another has it. */
			add_once(choice, (struct chosen_metric){
						 *metric, named == 1 && is_called(*metric, name) });
			is_found = true;
		}
	}
	return is_found;
}

static struct error *unknown_metric(const struct pmu_events *table, const char *typed)
{
	struct nearest nearest = { .typed = typed };

	TRY(pmu_events_fault(table, typed));
	vec_foreach (metric, &table->metrics) {
		nearest_offer(&nearest, (*metric)->name);
		vec_foreach (group, &(*metric)->groups)
			nearest_offer(&nearest, *group);
	}
	if (!nearest.best)
		return error_new(ERROR_UNSUPPORTED, _("%s has no metrics for this CPU"),
				 table->origin);
	return error_new(ERROR_USAGE, _("unknown metric '%s'; did you mean '%s'?"), typed,
			 nearest.best);
}

struct error *table_metrics_choose(struct pmu_events *table, const char *list,
				   struct metric_choice *choice)
{
	for (const char *at = list; *(at += strspn(at, ", ")); at += strcspn(at, ",")) {
		AUTO_FREE char *name = text_trimmed(at, at + strcspn(at, ","));

		if (!choose(table, name, choice) &&
		    !(pmu_events_read_rest(table) && choose(table, name, choice)))
			return unknown_metric(table, name);
	}
	return choice->count ? NULL : error_new(ERROR_USAGE, _("-M needs the name of a metric"));
}

struct error *table_metric_leave_out(const struct chosen_metric *chosen, struct error *reason,
				     struct note_list *notes)
{
	if (!reason || chosen->is_named)
		return error_prefix(reason, "%s", chosen->metric->name);
	notes_add(notes, "metric_left_out", _("%s is left out: %s"), chosen->metric->name,
		  reason->text);
	error_free(reason);
	return NULL;
}
