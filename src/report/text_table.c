#include "report/text_table.h"

#include <sys/param.h>
#include <time.h>

#include "base/symbol_text.h"
#include "base/text.h"
#include "base/units.h"
#include "report/encode.h"
#include "report/text_compare.h"

#define TIME_WIDTH 8
#define MAX_NAME_WIDTH 40
/* In a terminal. A line grows wider than that rather than lose more of its name. */
#define MIN_FITTED_WIDTH 16
/* What branches and source text need beyond the width of their column. */
#define WIDE_TEXT_EXTRA 24
#define TASK_TREE_EXTRA 9

/* What --columns names, with whatever else it takes to tell the rows apart. */
static void choose_named(const struct report *report, const struct frame *frame, enum scope scope,
			 struct column_list *out)
{
	AUTO_VEC struct column_list named = { 0 }, usual = { 0 };
	bool names_rows = false;

	layout_from_keys(frame, scope, report->config.columns, &named);
	vec_foreach (column, &named)
		names_rows |= (*column)->kind == COLUMN_IDENTITY;
	if (!names_rows)
		layout_default(frame, scope, &usual);
	vec_foreach (column, &usual)
		if ((*column)->priority >= PRIORITY_NAMES_ROW && !(*column)->stretches)
			vec_push(out, *column);
	vec_foreach (column, &named)
		vec_push(out, *column);
	vec_foreach (column, &usual)
		if ((*column)->stretches)
			vec_push(out, *column);
}

static void choose_default(const struct report *report, const struct frame *frame, enum scope scope,
			   size_t width, struct column_list *out)
{
	const struct selection *selection = &report->config.selection;
	const struct column *sorted =
		selection->sort ? column_find(frame->events, selection->sort) : NULL;
	AUTO_VEC struct column_list usual = { 0 };

	layout_default(frame, scope, &usual);
	vec_foreach (column, &frame->events->columns)
		if (layout_has(&usual, column) ||
		    (column == sorted && column->scopes & SCOPE_BIT(scope)))
			vec_push(out, column);
	layout_fit(out, MAX(width, layout_width(out, PRIORITY_ESSENTIAL)), sorted);
}

static size_t width_needed(const struct report *report, const struct column *column,
			   const struct frame *frame, const struct row_list *rows)
{
	size_t width = column->width;
	size_t limit = report->config.fits_screen && !column->stretches ? report->config.width / 4
									: MAX_NAME_WIDTH;

	for (size_t i = 0; column->format == FORMAT_TEXT && i < rows->count; i++) {
		const char *name = column_cell(column, frame, rows->items[i]).text;

		if (name)
			width = MAX(width, MIN(text_width(name), limit));
	}
	return width;
}

/* An annotation's title names the function and its object. */
static void drop_function_columns(struct column_list *columns)
{
	for (size_t i = columns->count; i-- > 0;)
		if (columns->items[i]->kind == COLUMN_IDENTITY &&
		    columns->items[i]->scopes & SCOPE_BIT(SCOPE_ANNOTATED))
			vec_remove(columns, i);
}

static uint64_t hash_function(const struct identity *id)
{
	return hash_mix((uintptr_t)id->symbol, (uintptr_t)id->dso);
}

static bool is_same_function(const void *item, const void *wanted)
{
	const struct identity *a = item, *b = wanted;

	return a->symbol == b->symbol && a->dso == b->dso && a->address == b->address;
}

static bool is_namesake(const void *item, const void *wanted)
{
	const struct identity *a = item, *b = wanted;

	return a->symbol == b->symbol && a->dso == b->dso && a->address != b->address;
}

static void index_functions(struct table *functions, const struct row_list *rows)
{
	vec_foreach (row, rows) {
		struct identity *id = &(*row)->id;

		if (id->address && !table_find(functions, hash_function(id), is_same_function, id))
			table_add(functions, hash_function(id), id);
	}
}

void table_layout_deinit(struct table_layout *layout)
{
	vec_free(&layout->columns);
	vec_free(&layout->widths);
	table_deinit(&layout->functions);
}

void table_layout_init(struct table_layout *layout, struct report *report,
		       const struct frame *frame, enum scope scope)
{
	size_t width = report->config.width;

	*layout = (struct table_layout){ .report = report, .frame = frame };
	layout->timed = frame->kind == FRAME_INTERVAL && scope <= SCOPE_CPU;
	if (report_comparison(report))
		layout->compared =
			comparison_column(&report->paired, &report->config.selection, scope);
	width -= layout->timed ? TIME_WIDTH + 1U : 0;
	width -= MIN(width, layout->compared.key ? CHANGE_CELLS_WIDTH : 0);
	if (scope == SCOPE_CALL)
		width -= MIN(width, WIDE_TEXT_EXTRA);
	else if (report->config.task_trees & SCOPE_BIT(scope))
		width -= MIN(width, TASK_TREE_EXTRA);
	if (report->config.columns)
		choose_named(report, frame, scope, &layout->columns);
	else
		choose_default(report, frame, scope,
			       SCOPE_BIT(scope) & ANNOTATION_SCOPES ? SIZE_MAX : width,
			       &layout->columns);
	if (SCOPE_BIT(scope) & ANNOTATION_SCOPES && !report->config.columns) {
		drop_function_columns(&layout->columns);
		width -= MIN(width, WIDE_TEXT_EXTRA);
		layout_fit(&layout->columns,
			   MAX(width, layout_width(&layout->columns, PRIORITY_ESSENTIAL)), NULL);
	}
	vec_foreach (column, &layout->columns)
		vec_push(&layout->widths,
			 width_needed(report, *column, frame, &report->rows[scope]));
	if (SCOPE_BIT(scope) & FUNCTION_ROW_SCOPES || scope == SCOPE_CALL) {
		index_functions(&layout->functions, &frame->rows[SCOPE_SYMBOL]);
		index_functions(&layout->functions, &frame->rows[scope]);
	}
}

static size_t gap_after(const struct table_layout *layout, size_t index)
{
	const struct column_list *columns = &layout->columns;

	return column_gap(columns->items[index],
			  index + 1 < columns->count ? columns->items[index + 1] : NULL);
}

void table_put_heading(struct buffer *out, const struct table_layout *layout)
{
	if (layout->timed)
		buffer_printf(out, "%*s ", TIME_WIDTH, "TIME");
	if (layout->compared.key)
		text_put_change_headings(out);
	for (size_t i = 0; i < layout->columns.count; i++) {
		const struct column *column = layout->columns.items[i];

		if (column->format == FORMAT_TEXT)
			text_put_left(out, column->heading, layout->widths.items[i]);
		else
			text_put_right(out, column->heading, column->width);
		buffer_repeat(out, ' ', gap_after(layout, i));
	}
	encode_line_end(out);
}

/* The time of day, or, for what was recorded or is too quick for that, seconds from the start. */
static void put_time(const struct report *report, const struct frame *frame, struct buffer *out)
{
	time_t seconds = (time_t)(frame->wall_ns / NS_PER_S);
	double elapsed = ns_to_seconds(frame->time_ns);
	struct tm local;

	if (report->config.clock_times && frame->wall_ns && localtime_r(&seconds, &local))
		buffer_printf(out, "%02d:%02d:%02d", local.tm_hour, local.tm_min, local.tm_sec);
	else
		buffer_printf(out, "%*.*f", TIME_WIDTH,
			      (elapsed < 1e6) + (elapsed < 1e5) + (elapsed < 1e4), elapsed);
	buffer_puts(out, frame->cut_short ? "<" : " ");
}

static void put_cell(struct buffer *out, const struct table_layout *layout, size_t index,
		     struct cell cell)
{
	const struct column *column = layout->columns.items[index];
	size_t width = layout->widths.items[index];
	char text[CELL_TEXT_MAX];

	if (column->format != FORMAT_TEXT) {
		struct column narrower = column_after_mark(column);
		bool follows_mark = out->count && strchr("~+<", out->items[out->count - 1]);

		cell_format(follows_mark ? &narrower : column, cell, text);
		buffer_printf(out, "%*s%-*c", column->width, text, (int)gap_after(layout, index),
			      state_mark(cell.state));
	} else if (index + 1 == layout->columns.count) {
		text_put_printable(out, cell.text ? cell.text : "-", SIZE_MAX);
	} else {
		buffer_repeat(out, ' ',
			      width + 1 -
				      text_put_printable(out, cell.text ? cell.text : "-", width));
	}
}

/* A name that is too long gives way to its marks, which tell it from others. */
static void describe_symbol(struct buffer *out, const struct table_layout *layout,
			    const struct identity *id, size_t room)
{
	AUTO_VEC struct buffer marks = { 0 };

	if (id->address && table_find(&layout->functions, hash_function(id), is_namesake, id))
		buffer_printf(&marks, "@%s", id->address);
	if (id->inlined)
		buffer_puts(&marks, " (inlined)");
	symbol_put_fitted(out, id->symbol, MAX(excess(room, marks.count), MIN_FITTED_WIDTH));
	buffer_puts(out, buffer_text(&marks));
}

static void describe_source(struct buffer *out, const struct table_layout *layout,
			    const struct identity *id, size_t room)
{
	if (id->scope == SCOPE_INSTRUCTION)
		buffer_printf(out, "%s%s  ", layout->is_listing ? "    " : "",
			      id->address ? id->address : "-");
	else if (!layout->is_listing && id->file)
		buffer_printf(out, "%s: ", basename(id->file));
	for (const char *text = id->text; text && *text && out->count < room;)
		text_put_utf8(out, text_next(&text));
}

/* The last cell has the rest of the line. */
static size_t room_for(const struct table_layout *layout, size_t index, size_t used)
{
	const struct report_config *config = &layout->report->config;

	if (index + 1 < layout->columns.count)
		return layout->widths.items[index];
	return config->fits_screen ? MAX(excess(config->width, used), MIN_FITTED_WIDTH) : SIZE_MAX;
}

/* In a listing, what did not run has no figures, and an instruction's line stands above it. */
static bool is_blank(const struct table_layout *layout, const struct column *column,
		     const struct row *row)
{
	if (!layout->is_listing)
		return false;
	if (column->kind != COLUMN_IDENTITY)
		return row_is_idle(row, layout->frame->events->events.count);
	return row->id.scope == SCOPE_INSTRUCTION && !strcmp(column->key, "line");
}

static void put_column(const struct table_layout *layout, size_t index, const struct row *row,
		       const char *branches, size_t line_start)
{
	struct buffer *out = &layout->report->out;
	const struct column *column = layout->columns.items[index];
	struct cell cell = column_cell(column, layout->frame, row);
	AUTO_VEC struct buffer text = { 0 };

	if (is_blank(layout, column, row)) {
		buffer_repeat(out, ' ', column->width + gap_after(layout, index));
		return;
	}
	if (row->id.scope == SCOPE_ALL && !strcmp(column->key, "cpu")) {
		buffer_printf(out, "%*s ", column->width, "all");
		return;
	}
	if (!strcmp(column->key, "symbol") && cell.text) {
		size_t room = room_for(layout, index, out->count - line_start);

		buffer_puts(&text, branches);
		if (row->id.kind)
			buffer_puts(&text, cell.text);
		else
			describe_symbol(&text, layout, &row->id, excess(room, text.count));
		cell.text = text.items;
	} else if (!strcmp(column->key, "text") && SCOPE_BIT(row->id.scope) & ANNOTATION_SCOPES) {
		describe_source(&text, layout, &row->id,
				room_for(layout, index, out->count - line_start));
		cell.text = buffer_text(&text);
	} else if (column->stretches && index + 1 == layout->columns.count && cell.text) {
		size_t room = room_for(layout, index, out->count - line_start);

		buffer_puts(&text, branches);
		room = MAX(excess(room, text.count), MIN_FITTED_WIDTH) + text.count;
		for (const char *name = cell.text;
		     *name && (text.count < room || strcmp(column->key, "cmdline") != 0);)
			text_put_utf8(&text, text_next(&name));
		cell.text = buffer_text(&text);
	}
	put_cell(out, layout, index, cell);
}

void table_put_row(const struct table_layout *layout, const struct row *row, const char *branches)
{
	struct report *report = layout->report;
	struct buffer *out = &report->out;
	size_t line_start = out->count;

	if (layout->timed)
		put_time(report, layout->frame, out);
	if (layout->compared.key)
		text_put_change_cells(out, &report->paired, row, &layout->compared);
	for (size_t i = 0; i < layout->columns.count; i++)
		put_column(layout, i, row, branches, line_start);
	encode_line_end(out);
	report->lines_since_heading++;
}

void table_put_remark(const struct table_layout *layout, const char *format, ...)
{
	AUTO_FREE char *text = EXPAND_FORMAT(format);
	struct buffer *out = &layout->report->out;

	for (size_t i = 0; i + 1 < layout->columns.count; i++)
		buffer_repeat(out, ' ', layout->widths.items[i] + gap_after(layout, i));
	text_put_printable(out, text, SIZE_MAX);
	encode_line_end(out);
}
