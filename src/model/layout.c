#include "model/layout.h"

#include "base/text.h"
#include "model/metric.h"

/* Columns that apply to a scope, but would repeat another or say little there. */
static const struct {
	const char *key;
	scope_set scopes;
} left_out[] = {
	{ "node", SCOPE_BIT(SCOPE_CPU) },      { "socket", SCOPE_BIT(SCOPE_CPU) },
	{ "core", SCOPE_BIT(SCOPE_CPU) },      { "cpu_pct", CPU_SCOPES },
	{ "tasks", SCOPE_BIT(SCOPE_PROCESS) }, { "busy_ghz", TASK_SCOPES },
};

static bool is_left_out(const struct column *column, enum scope scope)
{
	for (size_t i = 0; i < ARRAY_SIZE(left_out); i++)
		if (left_out[i].scopes & SCOPE_BIT(scope) && !strcmp(left_out[i].key, column->key))
			return true;
	return false;
}

static bool is_one_of(const struct column *column, const char *const *keys)
{
	for (; *keys; keys++)
		if (!strcmp(*keys, column->key))
			return true;
	return false;
}

/* The totals of a command's tasks have times and arguments, in place of shares and names. */
static bool is_displaced(const struct column *column, const struct frame *frame, enum scope scope)
{
	static const char *const of_command_tasks[] = { "cpu_ns",      "user_ns", "sys_ns",
							"lifetime_ns", "cmdline", NULL };
	static const char *const of_others[] = { "cpu_pct", "sys_pct", "user", "task_state", NULL };
	static const char *const of_one_cpu[] = { "cpu_pct", "sys_pct", NULL };
	const struct event_list *events = frame->events;
	bool is_of_command = events->quantities & QUANTITY_BIT(LIFETIME) &&
			     frame->kind != FRAME_INTERVAL && SCOPE_BIT(scope) & TASK_SCOPES;

	if (is_of_command && scope == SCOPE_PROCESS && !strcmp(column->key, "comm"))
		return true;
	if (scope == SCOPE_THREAD && !strcmp(column->key, "cmdline"))
		return true;
	if (events->quantities_are_minor && !strcmp(column->key, "task_state"))
		return true;
	/* vmstat's shares are of all CPUs, like BUSY%; these are of one. */
	if (scope == SCOPE_ALL && frame_all(frame)->capacity.amount &&
	    events->quantities & QUANTITY_BIT(RUNNABLE) && is_one_of(column, of_one_cpu))
		return true;
	/* Software events are never multiplexed. */
	if (column->compute == metric_running && events->quantities &&
	    event_list_find_role(events, ROLE_CYCLES) == NO_ID && events->set &&
	    events->quantities != QUANTITY_BIT(LIFETIME))
		return true;
	return is_one_of(column, is_of_command ? of_others : of_command_tasks) &&
	       column->compute != metric_formula;
}

static bool has_any_cell(const struct column *column, const struct frame *frame, enum scope scope)
{
	vec_foreach (row, &frame->rows[scope])
		if (column_cell(column, frame, *row).state != VALUE_ABSENT)
			return true;
	if (frame->rows[scope].count)
		return false;
	/* An empty table keeps the columns that it is likely to need. */
	return column->kind == COLUMN_IDENTITY ||
	       column->compute(column, frame, frame_all(frame)).state != VALUE_ABSENT;
}

static bool is_default(const struct column *column, const struct frame *frame, enum scope scope)
{
	bool sampled = column->event != NO_ID && frame->events->events.items[column->event].sampled;
	bool is_wait = sampled && role_is_off_cpu(frame->events->events.items[column->event].role);

	if (!column->priority || !(column->scopes & SCOPE_BIT(scope)) ||
	    is_left_out(column, scope) || is_displaced(column, frame, scope))
		return false;
	if (column->kind == (frame->kind == FRAME_INTERVAL ? COLUMN_COUNT : COLUMN_RATE))
		return false;
	/* Waits are timed, so their lengths say more than their shares, and their number nothing.
	 */
	if (is_wait ? column->compute == metric_samples
		    : column->kind >= COLUMN_RATE && sampled && SCOPE_BIT(scope) & CODE_SCOPES)
		return false;
	if ((column->compute == metric_share || column->compute == metric_total) && !sampled)
		return false;
	return has_any_cell(column, frame, scope);
}

void layout_default(const struct frame *frame, enum scope scope, struct column_list *out)
{
	out->count = 0;
	vec_foreach (column, &frame->events->columns)
		if (is_default(column, frame, scope))
			vec_push(out, column);
}

/* Commas also stand between the terms of pmu/a=1,b=2/, so a key is tried at each length. */
static size_t key_length(const struct event_list *events, const char *keys)
{
	size_t shortest = strcspn(keys, ",");

	for (size_t length = shortest; memchr(keys, '/', shortest) && keys[length];) {
		length += 1 + strcspn(keys + length + 1, ",");

		AUTO_FREE char *key = xstrndup(keys, length);

		if (column_find(events, key))
			return length;
	}
	return shortest;
}

void layout_split_keys(const struct event_list *events, const char *keys, struct string_list *out)
{
	for (keys += strspn(keys, ", "); *keys; keys += strspn(keys, ", ")) {
		size_t length = key_length(events, keys);

		vec_push(out, text_trimmed(keys, keys + length));
		keys += length;
	}
}

void layout_from_keys(const struct frame *frame, enum scope scope, const char *keys,
		      struct column_list *out)
{
	AUTO_STRING_LIST struct string_list split = { 0 };

	out->count = 0;
	layout_split_keys(frame->events, keys, &split);
	vec_foreach (key, &split) {
		const struct column *column = column_find(frame->events, *key);

		if (column && column->scopes & SCOPE_BIT(scope))
			vec_push(out, column);
	}
}

bool layout_has(const struct column_list *columns, const struct column *wanted)
{
	vec_foreach (column, columns)
		if (*column == wanted)
			return true;
	return false;
}

size_t layout_width(const struct column_list *columns, unsigned int min_priority)
{
	const struct column *next = NULL;
	size_t width = 0;

	for (size_t i = columns->count; i-- > 0;) {
		const struct column *column = columns->items[i];

		if (column->priority >= min_priority) {
			width += column->width + column_gap(column, next);
			next = column;
		}
	}
	return width;
}

void layout_fit(struct column_list *columns, size_t width, const struct column *keep)
{
	while (layout_width(columns, 0) > width) {
		const struct column **least = NULL;

		vec_foreach (column, columns)
			if (*column != keep &&
			    (!least || (*column)->priority <= (*least)->priority))
				least = column;
		if (!least)
			return;
		vec_remove(columns, (size_t)(least - columns->items));
	}
}
