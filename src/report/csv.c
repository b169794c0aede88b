/* One heading, then one line for each row of any scope. */
#include "model/column_table.h"
#include "report/encode.h"
#include "report/report.h"

static void add_key(struct report *report, const char *key)
{
	if (!string_list_has(&report->keys, key))
		vec_push(&report->keys, xstrdup(key));
}

static bool is_in_use(const struct report *report, const struct frame *frame,
		      const struct column *column)
{
	if (!(column->scopes & report->config.scopes) ||
	    (!strcmp(column->key, "cmdline") && !column->priority))
		return false;
	if (!strcmp(column->key, "samples"))
		return frame->events->events.items[column->event].sampled;
	if (!strcmp(column->key, "core_type"))
		return frame->machine->cpus.count && frame->machine->cpus.items[0].core_type;
	return column->kind != COLUMN_RATE;
}

static bool names_rows(const struct report *report, const struct column *column)
{
	static const char *const keys[] = { "id", "parent", "file" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (!strcmp(column->key, keys[i]))
			return true;
	return (column->priority >= PRIORITY_NAMES_ROW && strcmp(column->key, "cmdline") != 0) ||
	       (report->config.scopes & ANNOTATION_SCOPES && !strcmp(column->key, "address"));
}

static void choose_keys(struct report *report, const struct frame *frame)
{
	const char *chosen = report->config.columns;
	AUTO_STRING_LIST struct string_list named = { 0 };

	for (enum column_kind kind = 0; kind <= (chosen ? COLUMN_IDENTITY : COLUMN_COUNT); kind++)
		vec_foreach (column, &frame->events->columns)
			if (column->kind == kind && is_in_use(report, frame, column) &&
			    (!chosen || names_rows(report, column)))
				add_key(report, column->key);
	if (!chosen) {
		add_key(report, PARTIAL_KEYS);
		return;
	}
	/* A key that this machine cannot count keeps its place, and stays empty. */
	layout_split_keys(frame->events, chosen, &named);
	vec_foreach (key, &named) {
		const struct column *column = column_find(frame->events, *key);

		if (column)
			add_key(report, column->key);
		else if (!strcasecmp(*key, PARTIAL_KEYS))
			add_key(report, PARTIAL_KEYS);
		else if (!key_is_of_frame(*key))
			add_key(report, *key);
	}
}

static void put_heading(struct report *report)
{
	const char *separator = report->config.separator;

	for (size_t i = 0; i < LEADING_KEY_COUNT; i++) {
		buffer_puts(&report->out, i ? separator : "");
		encode_csv_text(&report->out, frame_keys[i].key, separator);
	}
	vec_foreach (key, &report->keys) {
		buffer_puts(&report->out, separator);
		encode_csv_text(&report->out, *key, separator);
	}
	buffer_puts(&report->out, "\n");
}

static void put_time(struct report *report, void (*encode)(struct buffer *, uint64_t), uint64_t ns)
{
	size_t start = report->out.count;

	if (ns)
		encode(&report->out, ns);
	encode_csv_guard(&report->out, start, report->config.separator);
	buffer_puts(&report->out, report->config.separator);
}

static void put_cell(struct report *report, const struct frame *frame, const struct row *row,
		     const struct column *column)
{
	struct cell cell = column_cell(column, frame, row);
	size_t start = report->out.count;

	if (!state_has_number(cell.state))
		return;
	if (cell.text) {
		encode_csv_text(&report->out, cell.text, report->config.separator);
		return;
	}
	if (column->kind == COLUMN_COUNT)
		encode_count(&report->out, frame, row, (size_t)column->event);
	else
		encode_number(&report->out, column, cell);
	encode_csv_guard(&report->out, start, report->config.separator);
}

/* A mark beside the figure, as text has, would keep programs from reading it as a number. */
static void put_partial_keys(struct report *report, const struct frame *frame,
			     const struct row *row, const struct column_list *columns)
{
	AUTO_VEC struct buffer keys = { 0 };

	vec_foreach (column, columns)
		if (*column && column_cell(*column, frame, row).state == VALUE_PARTIAL)
			buffer_printf(&keys, "%s%s", keys.count ? " " : "", (*column)->key);
	if (keys.count)
		encode_csv_text(&report->out, buffer_text(&keys), report->config.separator);
}

static void put_row(struct report *report, const struct frame *frame, const struct row *row,
		    const struct column_list *columns)
{
	const char *separator = report->config.separator;

	put_time(report, encode_timestamp, frame->wall_ns);
	put_time(report, encode_seconds, frame->time_ns);
	put_time(report, encode_seconds, frame->interval_ns);
	encode_csv_text(&report->out, frame_kind_name(frame->kind), separator);
	buffer_puts(&report->out, separator);
	encode_csv_text(&report->out, scope_name(row->id.scope), separator);
	for (size_t i = 0; i < columns->count; i++) {
		buffer_puts(&report->out, separator);
		if (columns->items[i])
			put_cell(report, frame, row, columns->items[i]);
		else if (!strcmp(report->keys.items[i], PARTIAL_KEYS))
			put_partial_keys(report, frame, row, columns);
	}
	buffer_puts(&report->out, "\n");
}

void csv_write(struct report *report, const struct frame *frame)
{
	AUTO_VEC struct column_list columns = { 0 };

	if (!report->wrote_any) {
		choose_keys(report, frame);
		put_heading(report);
	}
	vec_foreach (key, &report->keys)
		vec_push(&columns, column_find(frame->events, *key));
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		vec_foreach (row, &report->rows[scope])
			put_row(report, frame, *row, &columns);
}
