#include "tui/column_help.h"

#include "base/buffer.h"
#include "base/nls.h"
#include "base/text.h"
#include "model/column_table.h"
#include "model/metric.h"

static const char *const role_help[ROLE_COUNT] = {
	[ROLE_CYCLES] = N_("Clock cycles in which the CPU was not halted"),
	[ROLE_INSTRUCTIONS] = N_("Instructions that were completed"),
	[ROLE_CACHE_REFERENCES] = N_("Requests that reached the cache"),
	[ROLE_CACHE_MISSES] = N_("Requests that missed the cache"),
	[ROLE_BRANCHES] = N_("Branch instructions"),
	[ROLE_BRANCH_MISSES] = N_("Branches that were mispredicted"),
	[ROLE_L1D_LOADS] = N_("Loads from the first-level data cache"),
	[ROLE_L1D_MISSES] = N_("Loads that missed the first-level data cache"),
	[ROLE_LLC_LOADS] = N_("Loads that reached the last-level cache"),
	[ROLE_LLC_MISSES] = N_("Loads that missed the last-level cache"),
	[ROLE_DTLB_LOADS] = N_("Loads whose address was looked up in the data TLB"),
	[ROLE_DTLB_MISSES] = N_("Loads that missed the data TLB"),
	[ROLE_CLOCK] = N_("Time by the kernel's clock"),
	[ROLE_SWITCHES] = N_("Context switches, in which a CPU changed tasks"),
	[ROLE_MIGRATIONS] = N_("Moves of a task to another CPU"),
	[ROLE_FAULTS] = N_("Page faults, minor and major"),
	[ROLE_MINOR_FAULTS] = N_("Page faults that needed no I/O"),
	[ROLE_MAJOR_FAULTS] = N_("Page faults that waited for a file or for swap"),
	[ROLE_OFF_CPU] = N_("Time that threads spent off the CPU"),
	[ROLE_OFF_CPU_RUNNABLE] = N_("Time that threads waited for a CPU"),
	[ROLE_OFF_CPU_DISK] = N_("Time that threads waited for a disk"),
	[ROLE_OFF_CPU_LOCK] = N_("Time that threads waited for a lock"),
	[ROLE_OFF_CPU_SLEEP] = N_("Time that threads slept for any other reason"),
};

static const struct event_info *event_of(const struct column *column, const struct event_list *list)
{
	return column->kind == COLUMN_RATE || column->kind == COLUMN_COUNT
		       ? &list->events.items[column->event]
		       : NULL;
}

bool column_help_needs_catalog(const struct column *column, const struct event_list *list)
{
	return event_of(column, list) && !role_help[event_of(column, list)->role];
}

static const char *describe_event(const struct event_info *event, const struct catalog *catalog)
{
	if (role_help[event->role])
		return _(role_help[event->role]);
	for (size_t i = 0; catalog && i < catalog->count; i++)
		if (catalog->items[i].name == event->name && catalog->items[i].description)
			return catalog->items[i].description;
	return _("How often the event occurred");
}

static bool is_users(const struct column *column)
{
	for (size_t i = 0; i < column_table_size; i++)
		if (column_table[i].help == column->help)
			return false;
	return column->metric && !column->metric->description;
}

/* As the settings file has it: without the brackets around events, or a factor of 1. */
static char *describe_formula(const char *formula)
{
	AUTO_VEC struct buffer text = { 0 };

	if (starts_with(formula, "1 * "))
		formula += strlen("1 * ");
	for (; *formula; formula++)
		if (!strchr("[]", *formula))
			buffer_add(&text, formula, 1);
	return xasprintf(_("Your ratio %s."), buffer_text(&text));
}

char *column_help(const struct column *column, const struct event_list *list,
		  const struct catalog *catalog)
{
	const struct event_info *event = event_of(column, list);

	if (is_users(column))
		return describe_formula(column->metric->formula);
	if (metric_unit(column))
		return xasprintf("%s (%s)", column->help, metric_unit(column));
	if (!event)
		return xstrdup(_(column->help));

	const char *text = describe_event(event, catalog);
	size_t length = strlen(text);
	AUTO_FREE char *phrase = xstrndup(text, length - (length && text[length - 1] == '.'));

	/* TRANSLATORS: what an event counts, and its name. */
	return xasprintf(column->kind == COLUMN_RATE ? _("%s (%s), each second.")
						     : _("%s (%s), in all."),
			 phrase, event->name);
}
