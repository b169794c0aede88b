#include "model/binding.h"

#include <limits.h>
#include <sys/param.h>

#include "base/nls.h"
#include "base/text.h"
#include "model/column_table.h"
#include "model/formula.h"
#include "model/metric.h"

/* Of an event that the user named, and of one that has no short heading in a set. */
#define CHOSEN_PRIORITY PRIORITY_ESSENTIAL
#define UNKNOWN_PRIORITY 40
/* Of the metrics of sets and vendor tables: just below the first level of top-down. */
#define DESCRIBED_PRIORITY 105
/* Takes the columns of minor quantities below those of events. */
#define MINOR_PRIORITY_DROP 40
#define COMMAND_TASK_DETAIL_PRIORITY 60
#define COMMAND_TASK_CMDLINE_WIDTH 24

/* How a set's events are headed, and how much they add to the ratios made from them. */
static const struct {
	const char *heading;
	unsigned char priority;
} role_columns[ROLE_COUNT] = {
	[ROLE_CYCLES] = { "CYC", 20 },		 [ROLE_INSTRUCTIONS] = { "INSN", 45 },
	[ROLE_CACHE_REFERENCES] = { "CREF", 8 }, [ROLE_CACHE_MISSES] = { "CMISS", 12 },
	[ROLE_BRANCHES] = { "BR", 30 },		 [ROLE_BRANCH_MISSES] = { "BRMISS", 48 },
	[ROLE_L1D_LOADS] = { "L1D", 10 },	 [ROLE_L1D_MISSES] = { "L1DMISS", 25 },
	[ROLE_LLC_LOADS] = { "LLC", 10 },	 [ROLE_LLC_MISSES] = { "LLCMISS", 26 },
	[ROLE_DTLB_LOADS] = { "DTLB", 24 },	 [ROLE_DTLB_MISSES] = { "DTLBMISS", 48 },
	[ROLE_CLOCK] = { "CLOCK", 0 },		 [ROLE_SWITCHES] = { "CS", 44 },
	[ROLE_MIGRATIONS] = { "MIGR", 42 },	 [ROLE_FAULTS] = { "FAULT", 43 },
	[ROLE_MINOR_FAULTS] = { "MINFLT", 41 },	 [ROLE_MAJOR_FAULTS] = { "MAJFLT", 42 },
	[ROLE_OFF_CPU] = { "OFFCPU", 85 },	 [ROLE_OFF_CPU_RUNNABLE] = { "RUNQ", 95 },
	[ROLE_OFF_CPU_DISK] = { "DISK", 95 },	 [ROLE_OFF_CPU_LOCK] = { "LOCK", 95 },
	[ROLE_OFF_CPU_SLEEP] = { "SLEEP", 95 },
};

static VEC(struct metric_definition) user_metrics;

/* Arm's tables have an "ipc", which is the same figure as the built-in one. */
static bool may_have_key(const struct metric_definition *metric)
{
	return !column_key_is_reserved(metric->key) ||
	       (metric->description && !strcmp(metric->key, "ipc"));
}

static bool is_taken_by_user(const struct event_list *list, const char *key)
{
	vec_foreach (metric, &list->metrics) {
		if (strcmp(metric->key, key) != 0 || !may_have_key(metric))
			continue;

		AUTO_FREE struct formula *formula = formula_compile(metric->formula, list);

		return formula;
	}
	return false;
}

/* Copies the column's key and heading. */
static void add_column(struct event_list *list, struct column column)
{
	column.key = name_new(column.key);
	column.heading = name_new(column.heading);
	column.width = (unsigned char)MIN(UCHAR_MAX, MAX(column.width, text_width(column.heading)));
	vec_push(&list->columns, column);
}

static bool can_be(const struct event_info *event, int role)
{
	return !event->unsupported && (int)event->role == role;
}

static bool are_comparable(const struct event_info *a, const struct event_info *b)
{
	return a->mode == b->mode && (!a->pmu || !b->pmu || a->pmu == b->pmu);
}

/* A pair from one group is best, as it saw the same time. */
static bool find_pair(const struct event_list *list, struct column *column)
{
	const struct event_info *events = list->events.items;
	int numerator_role = column->event, divisor_role = column->divisor, best = -1;

	for (size_t n = 0; n < list->events.count; n++) {
		for (size_t d = 0; can_be(&events[n], numerator_role) && d < list->events.count;
		     d++) {
			if (!can_be(&events[d], divisor_role) ||
			    !are_comparable(&events[n], &events[d]))
				continue;

			int score = 2 * (events[n].mode == MODE_ALL) +
				    (events[n].group && events[n].group == events[d].group);

			if (score > best) {
				best = score;
				column->event = (int)n;
				column->divisor = (int)d;
			}
		}
	}
	return best >= 0;
}

static void bind_ratio(struct event_list *list, struct column column)
{
	bool names_level = column.divisor == ROLE_CACHE_REFERENCES && list->cache_level;

	if (!find_pair(list, &column))
		return;

	AUTO_FREE char *heading =
		xasprintf("%s%s%s", names_level ? list->cache_level : "", column.heading,
			  mode_suffix(list->events.items[column.event].mode));

	column.heading = heading;
	add_column(list, column);
}

static int find_cycles(const struct event_list *list, enum event_mode mode)
{
	vec_foreach (event, &list->events)
		if (can_be(event, ROLE_CYCLES) && event->mode == mode)
			return (int)(event - list->events.items);
	return NO_ID;
}

static void bind_frequency(struct event_list *list, struct column column)
{
	column.event = find_cycles(list, MODE_ALL);
	if (!strcmp(column.key, "user_ghz"))
		column.event = column.event == NO_ID ? find_cycles(list, MODE_USER) : NO_ID;
	column.divisor = event_list_find_role(list, ROLE_CLOCK);
	if (column.event != NO_ID && !list->times_are_elapsed)
		add_column(list, column);
}

static void bind_formula(struct event_list *list, struct column column,
			 const struct metric_definition *metric)
{
	if (strcmp(metric->key, column.key) != 0)
		return;
	column.formula = formula_compile(metric->formula, list);
	/* One that was asked for by name stays, with dashes. */
	if (!column.formula && !metric->description)
		return;
	column.metric = metric;
	column.event = column.formula ? formula_first_event(column.formula) : NO_ID;
	column.threshold = metric->threshold ? formula_compile(metric->threshold, list) : NULL;
	if (metric->heading)
		column.heading = metric->heading;
	add_column(list, column);
}

static int first_countable(const struct event_list *list)
{
	vec_foreach (event, &list->events)
		if (!event->unsupported && !event->auxiliary)
			return (int)(event - list->events.items);
	return NO_ID;
}

static void bind_builtin(struct event_list *list, struct column column)
{
	if ((column.needs && !(column.needs & list->quantities)) ||
	    is_taken_by_user(list, column.key))
		return;
	if (column.needs && list->quantities_are_minor && column.priority < PRIORITY_ESSENTIAL)
		column.priority = (unsigned char)MAX(1, column.priority - MINOR_PRIORITY_DROP);
	/* The figures of a set of waits or I/O come before the details of a task's time. */
	if (column.needs == QUANTITY_BIT(LIFETIME) && strcmp(column.key, "cpu_ns") != 0 &&
	    list->quantities != column.needs && !list->quantities_are_minor)
		column.priority = COMMAND_TASK_DETAIL_PRIORITY;
	/* Only their arguments tell a command's tasks apart. */
	if (!strcmp(column.key, "cmdline") && list->quantities & QUANTITY_BIT(LIFETIME)) {
		column.priority = UCHAR_MAX;
		column.width = COMMAND_TASK_CMDLINE_WIDTH;
	}
	if (column.compute == metric_ratio) {
		bind_ratio(list, column);
	} else if (column.compute == metric_ghz) {
		bind_frequency(list, column);
	} else if (column.compute == metric_formula) {
		vec_foreach (metric, &list->metrics)
			bind_formula(list, column, metric);
	} else if (column.compute == metric_share || column.compute == metric_total ||
		   column.compute == metric_samples) {
		column.event = first_countable(list);
		if (column.event != NO_ID)
			add_column(list, column);
	} else {
		add_column(list, column);
	}
}

static void bind_user_metric(struct event_list *list, const struct metric_definition *metric)
{
	struct column column = {
		.key = metric->key,
		.heading = metric->key,
		.help = N_("A ratio that you defined."),
		.kind = COLUMN_METRIC,
		.format = FORMAT_RATIO,
		.width = 6,
		.priority = CHOSEN_PRIORITY,
		.is_ratio = true,
		.scopes = EVERY_SCOPE,
		.compute = metric_formula,
		.divisor = NO_ID,
	};

	if (metric->description) {
		bool is_percent = metric->unit && !strcmp(metric->unit, "%");

		column.help = metric->description;
		column.format = is_percent ? FORMAT_PERCENT : FORMAT_REAL;
		column.width = is_percent ? 6 : 9;
		column.priority = DESCRIBED_PRIORITY;
		column.scopes = COUNTED_SCOPES;
	}
	if (may_have_key(metric))
		bind_formula(list, column, metric);
}

static unsigned char event_priority(const struct event_list *list, const struct event_info *event)
{
	bool repeats_role = event->role &&
			    event != &list->events.items[event_list_find_role(list, event->role)];

	if (event->auxiliary || (list->set && repeats_role))
		return 0;
	if (!list->set && !role_is_off_cpu(event->role))
		return CHOSEN_PRIORITY;
	return event->role ? role_columns[event->role].priority : UNKNOWN_PRIORITY;
}

static void bind_event(struct event_list *list, const struct event_info *event,
		       enum column_kind kind)
{
	int index = (int)(event - list->events.items);
	bool is_rate = kind == COLUMN_RATE;
	bool abbreviated = event->role && event_list_find_role(list, event->role) == index;
	AUTO_FREE char *key = xasprintf("%s%s", event->name, is_rate ? "/s" : "");
	AUTO_FREE char *heading = abbreviated
					  ? xasprintf("%s%s%s", role_columns[event->role].heading,
						      mode_suffix(event->mode), is_rate ? "/s" : "")
					  : xasprintf("%s%s%s", event->name, event_suffix(event),
						      is_rate ? "/s" : "");
	struct column column = {
		.key = key,
		.heading = heading,
		.help = is_rate ? N_("The event's count for each second of wall time.")
				: N_("The event's count."),
		.kind = kind,
		.format = event->unit && !strcmp(event->unit, "ns") ? FORMAT_DURATION : FORMAT_SI,
		.width = 6,
		.priority = event_priority(list, event),
		.scopes = EVERY_SCOPE,
		.compute = is_rate ? metric_rate : metric_count,
		.event = index,
		.divisor = NO_ID,
	};

	add_column(list, column);
}

void metrics_define_for_user(const char *key, const char *formula)
{
	vec_push(&user_metrics, metric_definition_of(key, NULL, formula));
}

/* Where its events are counted, it replaces a set's or a vendor's metric of the same name. */
static void add_user_metric(struct event_list *list, const struct metric_definition *own)
{
	vec_foreach (metric, &list->metrics) {
		if (metric->key != own->key || !metric->description)
			continue;

		AUTO_FREE struct formula *formula = formula_compile(own->formula, list);

		if (formula) {
			metric_definition_release(metric);
			*metric = metric_definition_of(own->key, own->heading, own->formula);
		}
	}
	event_list_add_metric(list, own);
}

void event_list_finish(struct event_list *list)
{
	vec_foreach (metric, &user_metrics)
		add_user_metric(list, metric);
	/* A row of JSON cannot hold both. */
	for (size_t i = QUANTITY_FIRST_OPTIONAL; i < QUANTITY_COUNT; i++)
		if (is_taken_by_user(list, quantity_table[i].key) ||
		    is_taken_by_user(list, quantity_table[i].state_key))
			list->quantities &= ~(UINT32_C(1) << i);
	for (size_t i = 0; i < column_table_size; i++) {
		/* Coverage ends the figures: it says how far to trust those before it. */
		if (column_table[i].compute == metric_running) {
			vec_foreach (metric, &list->metrics)
				bind_user_metric(list, metric);
			for (enum column_kind kind = COLUMN_RATE; kind <= COLUMN_COUNT; kind++)
				vec_foreach (event, &list->events)
					if (!event->unsupported)
						bind_event(list, event, kind);
		}
		bind_builtin(list, column_table[i]);
	}
}
