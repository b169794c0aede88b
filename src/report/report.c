#include "report/report.h"

#include <errno.h>

#include "base/text.h"
#include "model/annotation.h"
#include "model/metric.h"
#include "report/encode.h"
#include "report/tree_rows.h"

/* A line for each stack, as flame-graph tools read them. */
static void folded_write(struct report *report, const struct frame *frame)
{
	const struct column *share = column_find(frame->events, "share_pct");

	if (frame->kind != FRAME_TOTAL || !share)
		return;
	vec_foreach (row, &report->rows[SCOPE_STACK]) {
		const struct identity *id = &(*row)->id;
		double weight = metric_weight(frame, *row, share->event).number;

		if (weight == 0)
			continue;
		text_put_clean_utf8(&report->out, id->kind ? row_kind_name(id->kind) : id->symbol);
		buffer_printf(&report->out, " %.0f\n", weight);
	}
}

struct report *report_create(const struct report_config *config)
{
	struct report *report = xcalloc(1, sizeof(*report));

	report->config = *config;
	report->config.scopes |= SCOPE_BIT(SCOPE_ALL);
	return report;
}

void report_destroy(struct report *report)
{
	if (!report)
		return;
	vec_free(&report->out);
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
		vec_free(&report->rows[scope]);
		vec_free(&report->branches[scope]);
	}
	vec_free(&report->heading);
	string_list_deinit(&report->keys);
	notes_deinit(&report->notes);
	notes_deinit(&report->said);
	event_list_unref(report->events);
	free(report);
}

static void choose_source_rows(struct report *report, const struct frame *frame)
{
	AUTO_VEC struct row_list listing = { 0 };

	annotation_order(frame, &listing);
	report->rows[SCOPE_LINE].count = report->rows[SCOPE_INSTRUCTION].count = 0;
	vec_foreach (row, &listing)
		vec_push(&report->rows[(*row)->id.scope], *row);
}

static void choose_scope(struct report *report, const struct frame *frame, enum scope scope,
			 const struct selection *selection)
{
	const struct report_config *config = &report->config;
	struct row_list *rows = &report->rows[scope];
	bool is_cut;

	if (scope == SCOPE_CALL) {
		report->derived = frame_call_tree(
			frame, config->tree_direction,
			config->fits_screen && report_has_default_rows(config) ? TREE_LEAST_PCT
									       : 0);
		is_cut = tree_rows_select(selection, report->derived, rows);
	} else if (config->task_trees & SCOPE_BIT(scope)) {
		report->copies[scope] = task_tree_select(
			frame,
			&(struct task_tree_request){ .selection = selection, .scope = scope }, rows,
			&report->branches[scope]);
		is_cut = report->copies[scope]->top_only;
	} else if (scope == SCOPE_STACK && config->format == REPORT_FOLDED) {
		report->derived = frame_fold_stacks(frame);
		is_cut = selection_apply(selection, report->derived, scope, rows);
	} else if (frame == report->paired.now.total) {
		is_cut = comparison_select(&report->paired, selection, scope, rows);
	} else {
		is_cut = selection_apply(scope == SCOPE_ANNOTATED ? &(struct selection){ 0 }
								  : selection,
					 frame, scope, rows);
	}
	if (is_cut)
		report->top_only |= SCOPE_BIT(scope);
}

/* Arguments can be secret, so they are stored only where they are asked for or are a column. */
static void hide_cmdlines(struct report *report, const struct frame *frame, enum scope scope)
{
	struct frame *tree = report->copies[scope];

	report->copies[scope] = frame_like(frame);
	vec_foreach (row, &report->rows[scope]) {
		struct row *copy = frame_row(report->copies[scope], &(*row)->id);

		row_add(copy, *row, frame->events->events.count);
		name_set(&copy->id.cmdline, NULL);
		*row = copy;
	}
	frame_unref(tree);
}

static void choose_rows(struct report *report, const struct frame *frame)
{
	struct selection selection = report->config.selection;

	/* If the sort column is lacking, the default one is used, and must not be reversed. */
	if (selection.sort && !column_find(frame->events, selection.sort))
		selection.reverse = false;
	report->top_only = frame->top_only;
	report->filtered = frame->filtered;
	if (selection.filter && *selection.filter)
		report->filtered |= report->config.scopes & (TASK_SCOPES | CODE_SCOPES);
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		if (report->config.scopes & SCOPE_BIT(scope))
			choose_scope(report, frame, scope, &selection);
	if (report->config.hides_cmdlines && report->config.format == REPORT_JSON &&
	    !(frame->events->quantities & QUANTITY_BIT(LIFETIME))) {
		hide_cmdlines(report, frame, SCOPE_PROCESS);
		hide_cmdlines(report, frame, SCOPE_THREAD);
	}
	if (report->config.scopes & ANNOTATION_SCOPES && report_has_default_rows(&report->config))
		choose_source_rows(report, frame);
}

static void print_notes(struct report *report, const struct frame *frame)
{
	vec_foreach (note, &frame->notes) {
		AUTO_VEC struct buffer line = { 0 };

		if (notes_contain(&report->notes, note))
			continue;
		text_put_printable(&line, note->text, SIZE_MAX);
		fprintf(report->config.notes, "pmtop: %s\n", buffer_text(&line));
	}
}

static void remember(struct report *report, const struct frame *frame)
{
	struct event_list *before = report->events;

	notes_deinit(&report->notes);
	notes_add_all(&report->notes, &frame->notes);
	notes_add_all(&report->said, &frame->notes);
	report->events = event_list_ref(frame->events);
	event_list_unref(before);
}

int report_frame(struct report *report, const struct frame *frame)
{
	enum report_format format = report->config.format;

	/* A total repeats the notes of all its intervals. */
	if (frame->kind == FRAME_TOTAL)
		notes_add_all(&report->notes, &report->said);
	if (format != REPORT_JSON)
		print_notes(report, frame);
	if (report->config.comparison && frame->kind == FRAME_TOTAL)
		comparison_pair(report->config.comparison, report->config.scopes, &report->paired);

	/* JSON is a recording, so it keeps its own rows. */
	const struct frame *shown = format == REPORT_TEXT && report_comparison(report)
					    ? report->paired.now.total
					    : frame;

	choose_rows(report, shown);
	buffer_clear(&report->out);
	if (format == REPORT_TEXT && frame->kind == FRAME_INTERVAL)
		text_write_interval(report, frame);
	else if (format == REPORT_TEXT && frame->kind == FRAME_TOTAL)
		text_write_total(report, shown);
	else if (format == REPORT_CSV)
		csv_write(report, frame);
	else if (format == REPORT_JSON)
		json_write(report, frame);
	else if (format == REPORT_PERF_CSV)
		perf_csv_write(report, frame);
	else if (format == REPORT_FOLDED)
		folded_write(report, frame);
	comparison_deinit(&report->paired);
	frame_unref(steal(report->derived));
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		frame_unref(steal(report->copies[scope]));
	remember(report, frame);
	report->wrote_any |= report->out.count > 0;

	fwrite(report->out.items, 1, report->out.count, report->config.out);
	return fflush(report->config.out) || ferror(report->config.out) ? -errno : 0;
}
