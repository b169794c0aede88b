/* JSON Lines, which is also the recording format: a row holds all that its metrics come from. */
#include <math.h>

#include "base/units.h"
#include "report/encode.h"
#include "report/report.h"

static void put_separator(struct buffer *out)
{
	if (!strchr("{[", out->items[out->count - 1]))
		buffer_puts(out, ",");
}

/* Returns the buffer, for the value. */
static struct buffer *put_key(struct buffer *out, const char *key)
{
	put_separator(out);
	encode_json_string(out, key);
	buffer_puts(out, ":");
	return out;
}

static void put_literal(struct buffer *out, const char *key, const char *literal)
{
	buffer_puts(put_key(out, key), literal);
}

/* Nothing for NULL. */
static void put_text(struct buffer *out, const char *key, const char *text)
{
	if (text)
		encode_json_string(put_key(out, key), text);
}

static void put_unless_zero(struct buffer *out, const char *key, uint64_t number)
{
	if (number)
		encode_integer(put_key(out, key), number);
}

static void put_id(struct buffer *out, const char *key, int id)
{
	if (id != NO_ID)
		encode_integer(put_key(out, key), (uint64_t)id);
}

static void put_if_true(struct buffer *out, const char *key, bool flag)
{
	if (flag)
		put_literal(out, key, "true");
}

static void begin_line(struct buffer *out, const char *type)
{
	buffer_puts(out, "{");
	put_text(out, "type", type);
}

static void begin_element(struct buffer *out)
{
	put_separator(out);
	buffer_puts(out, "{");
}

static void put_event_infos(struct buffer *out, const struct event_list *events)
{
	put_literal(out, "events", "[");
	vec_foreach (event, &events->events) {
		begin_element(out);
		put_text(out, "name", event->name);
		put_text(out, "mode", mode_name(event->mode));
		put_text(out, "pmu", event->pmu);
		put_text(out, "unit", event->unit);
		put_text(out, "role", role_name(event->role));
		put_unless_zero(out, "group", event->group);
		put_if_true(out, "unsupported", event->unsupported);
		put_if_true(out, "denied", event->denied);
		put_if_true(out, "auxiliary", event->auxiliary);
		put_if_true(out, "sampled", event->sampled);
		buffer_puts(out, "}");
	}
	buffer_puts(out, "]");
}

/* Nothing for none. */
static void put_scopes(struct buffer *out, const char *key, scope_set scopes)
{
	if (!scopes)
		return;
	put_literal(out, key, "{");
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		put_if_true(out, scope_name(scope), scopes & SCOPE_BIT(scope));
	buffer_puts(out, "}");
}

static void put_metric_definitions(struct buffer *out, const struct event_list *events)
{
	put_literal(out, "metrics", "[");
	vec_foreach (metric, &events->metrics) {
		if (!column_find(events, metric->key))
			continue;
		begin_element(out);
		put_text(out, "key", metric->key);
		put_text(out, "heading", metric->heading);
		put_text(out, "formula", metric->formula);
		put_text(out, "description", metric->description);
		put_text(out, "unit", metric->unit);
		put_text(out, "threshold", metric->threshold);
		put_text(out, "parent", metric->parent);
		put_scopes(out, "scopes", metric->scopes);
		buffer_puts(out, "}");
	}
	buffer_puts(out, "]");
}

static void put_quantity_keys(struct buffer *out, const struct event_list *events)
{
	if (!events->quantities)
		return;
	put_literal(out, "quantities", "{");
	for (size_t i = 0; i < QUANTITY_COUNT; i++)
		put_if_true(out, quantity_table[i].key, quantity_is_in(events->quantities, i));
	buffer_puts(out, "}");
	put_if_true(out, "quantities_are_minor", events->quantities_are_minor);
}

static void put_topology(struct buffer *out, const struct machine *machine)
{
	put_literal(out, "topology", "[");
	vec_foreach (cpu, &machine->cpus) {
		begin_element(out);
		put_id(out, "cpu", cpu->id);
		put_id(out, "core", cpu->core);
		put_id(out, "socket", cpu->socket);
		put_id(out, "node", cpu->node);
		put_id(out, "cache", cpu->cache);
		put_text(out, "core_type", cpu->core_type);
		buffer_puts(out, "}");
	}
	buffer_puts(out, "]");
}

static void put_header(struct buffer *out, const struct frame *frame)
{
	const struct machine *machine = frame->machine;

	begin_line(out, "header");
	encode_integer(put_key(out, "format"), JSON_FORMAT);
	if (machine->start_wall_ns) {
		put_literal(out, "start", "\"");
		encode_timestamp(out, machine->start_wall_ns);
		buffer_puts(out, "\"");
	} else {
		put_literal(out, "start", "null");
	}
	put_text(out, "host", machine->host);
	put_unless_zero(out, "cpus", machine->cpus.count);
	put_text(out, "cpu_model", machine->cpu_model);
	put_text(out, "set", frame->events->set);
	put_text(out, "cache_level", frame->events->cache_level);
	put_if_true(out, "times_are_elapsed", frame->events->times_are_elapsed);
	put_event_infos(out, frame->events);
	put_metric_definitions(out, frame->events);
	put_quantity_keys(out, frame->events);
	put_topology(out, machine);
	buffer_puts(out, "}\n");
}

static void put_note(struct buffer *out, const struct frame *frame, const struct note *note)
{
	begin_line(out, "note");
	encode_seconds(put_key(out, "time"), frame->time_ns);
	put_text(out, "code", note->code);
	put_text(out, "text", note->text);
	buffer_puts(out, "}\n");
}

static void put_cell(struct buffer *out, const char *key, const struct column *column,
		     struct cell cell)
{
	if (cell.state == VALUE_ABSENT)
		return;
	put_key(out, key);
	if (!state_has_number(cell.state))
		buffer_puts(out, "null");
	else if (cell.text)
		encode_json_string(out, cell.text);
	else
		encode_number(out, column, cell);
}

static void put_quantity(struct buffer *out, const struct quantity_info *info,
			 struct quantity quantity)
{
	if (info->state_key ? state_has_number(quantity.state) : quantity.amount > 0)
		encode_integer(put_key(out, info->key), quantity.amount);
	else if (info->state_key && info->kind == QUANTITY_LEVEL && quantity.state != VALUE_ABSENT)
		put_literal(out, info->key, "null");
	if (info->state_key && quantity.state != VALUE_EXACT)
		put_text(out, info->state_key, state_name(quantity.state));
}

static void put_spread(struct buffer *out, const struct spread *spread)
{
	encode_real(put_key(out, "stddev"), spread->stddev);
	encode_real(put_key(out, "min"), spread->min);
	encode_real(put_key(out, "max"), spread->max);
}

static void put_value(struct buffer *out, const struct frame *frame, const struct row *row,
		      size_t event)
{
	const struct value *value = &row->values[event];
	bool counted = state_has_number(value->state);

	put_literal(out, frame->events->events.items[event].name, "{");
	put_literal(out, "count", counted ? "" : "null");
	if (counted)
		encode_count(out, frame, row, event);
	put_literal(out, "raw", counted ? "" : "null");
	if (counted)
		encode_integer(out, value->raw);
	if (counted && frame_gives_rates(frame))
		encode_real(put_key(out, "rate"), value->count / ns_to_seconds(frame->interval_ns));
	encode_integer(put_key(out, "enabled_ns"), value->enabled_ns);
	encode_integer(put_key(out, "running_ns"), value->running_ns);
	if (counted && value->covered_ns != value->enabled_ns)
		encode_integer(put_key(out, "covered_ns"), value->covered_ns);
	put_text(out, "state", state_name(value->state));
	if (frame->events->events.items[event].sampled)
		encode_integer(put_key(out, "samples"), value->samples);
	if (frame->sampling.losses && row->id.scope == SCOPE_ALL) {
		encode_integer(put_key(out, "lost"), frame->sampling.losses[event].lost);
		encode_integer(put_key(out, "throttled"), frame->sampling.losses[event].throttled);
	}
	if (counted && row->spread)
		put_spread(out, &row->spread[event]);
	buffer_puts(out, "}");
}

static void put_values(struct buffer *out, const char *key, const struct frame *frame,
		       const struct row *row)
{
	put_literal(out, key, "{");
	for (size_t event = 0; event < frame->events->events.count; event++)
		if (row->values[event].state != VALUE_ABSENT)
			put_value(out, frame, row, event);
	buffer_puts(out, "}");
}

/* Outermost first. */
static void put_calls(struct buffer *out, const struct call *call)
{
	if (call->parent)
		put_calls(out, call->parent);
	begin_element(out);
	put_text(out, "symbol", call->symbol);
	put_text(out, "dso", call->dso);
	put_text(out, "address", call->address);
	put_text(out, "mode", call->kernel ? "k" : NULL);
	put_if_true(out, "inlined", call->inlined);
	put_if_true(out, "unnamed", !call->named);
	buffer_puts(out, "}");
}

/* Nothing for none. */
static void put_function(struct buffer *out, const struct function_id *function)
{
	if (!function->symbol)
		return;
	put_literal(out, "of_function", "{");
	put_text(out, "symbol", function->symbol);
	put_text(out, "address", function->address);
	buffer_puts(out, "}");
}

static void put_change(struct buffer *out, const char *key, struct change change)
{
	static const char *const within_noise[] = {
		[SIGNIFICANCE_UNKNOWN] = "null",
		[SIGNIFICANCE_NOISE] = "true",
		[SIGNIFICANCE_REAL] = "false",
	};

	if (!state_has_number(change.difference.state))
		return;
	put_literal(out, key, "{");
	encode_real(put_key(out, "baseline"), change.before.whole);
	encode_real(put_key(out, "now"), change.now.whole);
	if (change.is_per_second) {
		encode_real(put_key(out, "baseline_rate"), change.before.cell.number);
		encode_real(put_key(out, "now_rate"), change.now.cell.number);
	}
	if (isfinite(change.before.stddev))
		encode_real(put_key(out, "baseline_stddev"), change.before.stddev);
	if (isfinite(change.now.stddev))
		encode_real(put_key(out, "now_stddev"), change.now.stddev);
	put_literal(out, "change_pct", state_has_number(change.percent.state) ? "" : "null");
	if (state_has_number(change.percent.state))
		encode_real(out, change.percent.number);
	put_literal(out, "within_noise", within_noise[change.significance]);
	buffer_puts(out, "}");
}

/* A row that was added up with its namesakes has none of its own. */
static void put_changes(struct buffer *out, const struct comparison *paired,
			const struct identity *id)
{
	const struct frame *frame = paired->now.total;
	const struct row *row = frame_find(frame, id);

	put_literal(out, "changes", "{");
	for (size_t i = 0; row && i < TIME_COLUMN_COUNT; i++)
		put_change(out, time_columns[i].key, compare_row(paired, row, &time_columns[i]));
	vec_foreach (column, &frame->events->columns)
		if (row && (column->kind == COLUMN_METRIC || column->kind == COLUMN_COUNT) &&
		    !time_column_find(column->key))
			put_change(out, column->key, compare_row(paired, row, column));
	buffer_puts(out, "}");
}

/* What belongs to the frame as a whole goes with its first row. */
static void put_frame_facts(struct buffer *out, const struct frame *frame)
{
	const struct sampling_facts *facts = &frame->sampling;

	put_if_true(out, "cut_short", frame->cut_short);
	if (frame->runs) {
		put_literal(out, "interval_spread", "{");
		put_spread(out, &frame->interval_spread);
		buffer_puts(out, "}");
	}
	if (frame->runs && state_has_number(frame_all(frame)->cpu_time.state) &&
	    isfinite(frame->cpu_spread.stddev)) {
		put_literal(out, "cpu_spread", "{");
		put_spread(out, &frame->cpu_spread);
		buffer_puts(out, "}");
	}
	put_unless_zero(out, "frequency_hz", facts->frequency_hz);
	if (!facts->records.count)
		return;
	put_literal(out, "records", "{");
	vec_foreach (record, &facts->records)
		encode_integer(put_key(out, record->type), record->count);
	buffer_puts(out, "}");
	if (facts->last_ns) {
		encode_integer(put_key(out, "first_sample_ns"), facts->first_ns);
		encode_integer(put_key(out, "last_sample_ns"), facts->last_ns);
		encode_seconds(put_key(out, "time_sampled"), facts->last_ns - facts->first_ns);
	}
	if (facts->ratio_pct > 0)
		encode_real(put_key(out, "sampling_ratio_pct"), facts->ratio_pct);
}

/* These two columns fall back to another name, which must not be stored as theirs. */
static bool is_borrowed(const struct column *column, const struct row *row)
{
	return (!row->id.cmdline && !strcmp(column->key, "cmdline")) ||
	       (!row->id.cgroup_label && !strcmp(column->key, "cgroup_label"));
}

static void put_row(struct report *report, const struct frame *frame, const struct row *row)
{
	struct buffer *out = &report->out;

	begin_line(out, frame_kind_name(frame->kind));
	put_unless_zero(out, "frame", frame->number);
	encode_seconds(put_key(out, "time"), frame->time_ns);
	put_literal(out, "interval", frame->interval_ns ? "" : "null");
	if (frame->interval_ns)
		encode_seconds(out, frame->interval_ns);
	put_text(out, "scope", scope_name(row->id.scope));
	if (row->id.kind)
		put_text(out, "kind", row->id.kind == ROW_IDLE ? "idle" : "other");
	for (enum column_kind kind = COLUMN_IDENTITY; kind <= COLUMN_METRIC; kind++)
		vec_foreach (column, &frame->events->columns)
			if (column->kind == kind && !column->is_stored && !is_borrowed(column, row))
				put_cell(out, column->key, column, column_cell(column, frame, row));
	put_unless_zero(out, "birth", row->id.birth);
	for (size_t i = 0; i < QUANTITY_COUNT; i++)
		/* The number of tasks is among the identity columns. */
		if (i != QUANTITY_TASKS && event_list_stores(frame->events, i))
			put_quantity(out, &quantity_table[i], row->quantities[i]);
	put_unless_zero(out, "runs", frame->runs);
	if (row->id.scope == SCOPE_ALL) {
		put_scopes(out, "top_only", report->top_only);
		put_scopes(out, "filtered", report->filtered);
		put_function(out, &report->config.function);
		put_frame_facts(out, frame);
	}
	if (row->id.scope == SCOPE_STACK && row->id.call) {
		put_literal(out, "call_stack", "[");
		put_calls(out, row->id.call);
		buffer_puts(out, "]");
	}

	put_values(out, "events", frame, row);
	if (row->inclusive)
		put_values(out, "inclusive_events", frame, row->inclusive);
	if (report_comparison(report) && row->id.scope != SCOPE_STACK)
		put_changes(out, &report->paired, &row->id);
	buffer_puts(out, "}\n");
}

/* What is gone, and the sums of namesakes. They are no rows of the recording. */
static void put_other_changes(struct report *report, const struct frame *frame, enum scope scope)
{
	const struct frame *paired = report->paired.now.total;
	struct buffer *out = &report->out;
	AUTO_VEC struct row_list rows = { 0 };

	comparison_select(&report->paired, &report->config.selection, scope, &rows);
	vec_foreach (row, &rows) {
		if (frame_find(frame, &(*row)->id))
			continue;
		begin_line(out, "change");
		put_text(out, "scope", scope_name(scope));
		vec_foreach (column, &paired->events->columns)
			if (column->kind == COLUMN_IDENTITY &&
			    strcmp(column->key, "cmdline") != 0 && !is_borrowed(column, *row))
				put_cell(out, column->key, column,
					 column_cell(column, paired, *row));
		put_changes(out, &report->paired, &(*row)->id);
		buffer_puts(out, "}\n");
	}
}

void json_write(struct report *report, const struct frame *frame)
{
	if (!report->events || !event_list_same(report->events, frame->events))
		put_header(&report->out, frame);
	vec_foreach (note, &frame->notes)
		if (!notes_contain(&report->notes, note))
			put_note(&report->out, frame, note);
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		vec_foreach (row, &report->rows[scope])
			put_row(report, frame, *row);
	for (enum scope scope = 0; report_comparison(report) && scope < SCOPE_COUNT; scope++)
		if (report->config.scopes & PAIRED_SCOPES & SCOPE_BIT(scope))
			put_other_changes(report, frame, scope);
}
