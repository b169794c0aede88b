/* A function's lines of source, each above its instructions. */
#include <sys/param.h>

#include "base/nls.h"
#include "model/annotation.h"
#include "tui/grid.h"
#include "tui/row_name.h"

/* With fewer samples, which line is the hottest is chance, so the cursor does not settle yet. */
#define SETTLED_SAMPLES 20

struct annotation {
	struct pane pane;
	struct rect footer;
	int event;
	bool hides_instructions;
};

/* An instruction counts only if it has no line to count for it. */
static double heat_at(const struct annotation *annotation, int index)
{
	const struct row *row = annotation->pane.rows.items[index];

	if (row->id.scope == SCOPE_INSTRUCTION && row->id.file)
		return 0;
	return annotation_weight(annotation->pane.frame, row, annotation->event);
}

/* The next in order of heat after a row; the hottest after the last, and after -1. */
static int next_hot(const struct annotation *annotation, int after)
{
	double limit = after < 0 ? 0 : heat_at(annotation, after), best_heat = 0;
	int best = -1;

	for (int i = 0; i < (int)annotation->pane.rows.count; i++) {
		double heat = heat_at(annotation, i);

		if (heat > best_heat &&
		    (after < 0 || heat < limit || (heat == limit && i > after))) {
			best = i;
			best_heat = heat;
		}
	}
	return best < 0 && after >= 0 ? next_hot(annotation, -1) : best;
}

static int next_match(const struct pane *pane)
{
	int count = (int)pane->rows.count;

	for (int step = 1; step <= count; step++) {
		int index = (pane->cursor->index + step) % count;

		if (row_code_matches(pane->view, &pane->rows.items[index]->id))
			return index;
	}
	return -1;
}

/* Leaves room below it for its instructions. */
static void jump_to(struct pane *pane, int index)
{
	if (index < 0)
		return;
	pane->cursor->top = index - pane_capacity(pane) / 3;
	pane_select(pane, index);
}

static void keep_listing_columns(struct pane *pane)
{
	size_t kept = 0;

	vec_foreach (column, &pane->columns) {
		const char *key = (*column)->key;

		if ((*column)->kind == COLUMN_IDENTITY ? !strcmp(key, "line")
						       : strcmp(key, "samples") != 0)
			pane->columns.items[kept++] = *column;
	}
	pane->columns.count = kept;
	vec_push(&pane->columns, column_find(pane->frame->events, "text"));
}

static void drop_instructions(struct row_list *rows)
{
	size_t kept = 0;

	vec_foreach (row, rows)
		if ((*row)->id.scope == SCOPE_LINE || !(*row)->id.file)
			rows->items[kept++] = *row;
	rows->count = kept;
}

static const struct row *function_row(const struct pane *pane)
{
	return pane->rows.count && pane->frame->rows[SCOPE_ANNOTATED].count
		       ? pane->frame->rows[SCOPE_ANNOTATED].items[0]
		       : NULL;
}

static void layout(struct view *view, struct rect area)
{
	struct annotation *annotation = view->state;
	struct pane *pane = view->active = view->sorted = &annotation->pane;
	const struct frame *frame = view_frame(view);

	pane_reset(pane, view, PANE_MAIN);
	annotation->footer = rect_take_bottom(&area, screen_area().height >= HEIGHT_FOR_ADVICE);
	pane->area = area;
	if (!frame || !(frame->scopes & SCOPE_BIT(SCOPE_LINE)))
		return;
	annotation->event = view_event(view, frame);
	pane_take_frame(pane, frame, SCOPE_LINE, true);
	/* The rows are in the order of the source. */
	pane->is_unsorted = true;
	keep_listing_columns(pane);
	annotation_order(frame, &pane->rows);
	if (annotation->hides_instructions)
		drop_instructions(&pane->rows);
	grid_layout(pane);
	pane_restore_cursor(pane);
	if (pane->cursor->follows || !function_row(pane))
		return;
	jump_to(pane, next_hot(annotation, -1));
	pane->cursor->follows =
		row_with_callees(function_row(pane))->values[annotation->event].samples >=
		SETTLED_SAMPLES;
}

static void draw(struct view *view)
{
	const struct annotation *annotation = view->state;
	const struct row *function = function_row(&annotation->pane);
	struct canvas canvas = canvas_in(annotation->footer, 0);

	grid_draw(&annotation->pane);
	if (!function)
		return;

	const struct identity *id = &pane_selected(&annotation->pane)->id;
	unsigned long samples =
		(unsigned long)row_with_callees(function)->values[annotation->event].samples;

	canvas_take(&canvas, 1);
	canvas_printf(&canvas, STYLE_LABEL, P_("%lu sample", "%lu samples", samples), samples);
	canvas_printf(&canvas, STYLE_PLAIN, "  %s  ", id->dso);
	if (!id->file)
		canvas_words(&canvas, STYLE_DIM,
			     _("No source lines: they need debug information."));
	else if (!canvas_printf(&canvas, STYLE_DIM, "%s:%d", id->file, id->line))
		canvas_printf(&canvas, STYLE_DIM, "%s:%d", basename(id->file), id->line);
}

static void show_instructions(struct view *view, bool shows)
{
	struct annotation *annotation = view->state;
	struct pane *pane = &annotation->pane;
	int index = pane->cursor->index;

	while (!shows && index > 0 && pane->rows.items[index]->id.scope != SCOPE_LINE &&
	       pane->rows.items[index]->id.file)
		index--;
	pane_select(pane, index);
	annotation->hides_instructions = !shows;
	view->is_laid_out = false;
}

static bool handle_input(struct view *view, const struct input *input)
{
	struct annotation *annotation = view->state;
	struct pane *pane = &annotation->pane;
	int lines = input_scroll_lines(input, pane_capacity(pane));

	if (!pane->rows.count)
		return false;
	if (lines)
		pane_select(pane, pane->cursor->index + lines);
	else if (input_is(input, "n"))
		jump_to(pane, view->filter ? next_match(pane)
					   : next_hot(annotation, pane->cursor->index));
	else if (input_is(input, "+") || input_is(input, "-"))
		show_instructions(view, input_is(input, "+"));
	else if (input_is(input, "Click") && grid_index_at(pane, input->line) >= 0)
		pane_select(pane, grid_index_at(pane, input->line));
	return false;
}

static bool is_offered(const struct view *view, const struct view_type *type UNUSED)
{
	return view_can(view, SOURCE_NARROWS);
}

static void deinit(struct view *view)
{
	pane_deinit(&((struct annotation *)view->state)->pane);
}

static const struct view_ops ops = {
	.state_size = sizeof(struct annotation),
	.is_offered = is_offered,
	.layout = layout,
	.draw = draw,
	.input = handle_input,
	.deinit = deinit,
};

const struct view_type annotate_view = { N_("Annotate"), PAGE_FUNCTION, SCOPE_LINE, .ops = &ops };
