#include "tui/grid.h"

#include <sys/param.h>

#include "base/nls.h"
#include "tui/advice_line.h"
#include "tui/cell_style.h"
#include "tui/chart.h"
#include "tui/row_name.h"

#define LEAST_BAR_WIDTH 10
#define MOST_BAR_WIDTH 40
#define WIDTH_FOR_BAR 60
#define WIDTH_FOR_BAR_AND_SYMBOL 100
#define COMFORTABLE_NAME_WIDTH 32

/* The parts of the top-down bar, in the order of their shades. */
static const char *const stack_keys[SHADE_COUNT] = { "retiring_pct", "bad_spec_pct", "frontend_pct",
						     "backend_pct", "smt_pct" };

static int stack_part(const struct column *column)
{
	for (int part = 0; part < SHADE_COUNT; part++)
		if (!strcmp(column->key, stack_keys[part]))
			return part;
	return -1;
}

/* The bar that the table has, and the column that it follows; NULL for none. */
static struct grid_slot choose_bar(const struct column_list *columns, enum scope scope)
{
	const char *share = SCOPE_BIT(scope) & TREE_SCOPES ? "total_pct" : "share_pct";
	struct grid_slot bar = { .kind = SLOT_BAR, .width = LEAST_BAR_WIDTH };

	vec_foreach (column, columns) {
		const char *key = (*column)->key;

		if (stack_part(*column) >= 0)
			bar = (struct grid_slot){ SLOT_STACK, *column, 0, LEAST_BAR_WIDTH };
		else if (!bar.column && (!strcmp(key, "busy_pct") || !strcmp(key, share)))
			bar.column = *column;
	}
	return bar;
}

/* Indented names and lines of source need more room than others. */
static bool has_long_names(const struct pane *pane)
{
	return pane->branches.count || pane->scope == SCOPE_LINE;
}

/* The last column, a name, is never dropped; a command line gets a third of the width. */
static void fit_columns(const struct pane *pane, struct column_list *columns, int width,
			const struct column *sort)
{
	const struct column *last = columns->count ? columns->items[columns->count - 1] : NULL;
	bool has_name = last && last->stretches && width > 2 * last->width;

	if (has_name && !strcmp(last->key, "cmdline"))
		width -= MAX(last->width, width / 3);
	else if (has_name)
		width -= !has_long_names(pane)			? last->width
			 : SCOPE_BIT(pane->scope) & TASK_SCOPES ? width / 3
								: width / 2;
	columns->count -= has_name;
	layout_fit(columns, (size_t)MAX(0, width), sort);
	if (has_name && columns->count && column_has_marks(columns->items[columns->count - 1]))
		layout_fit(columns, (size_t)MAX(0, width - 1), sort);
	if (has_name)
		vec_push(columns, last);
}

/* A mark may use the first cell of a following number, but not that of a bar or a name. */
static int gap_after(const struct pane *pane, const struct grid_slot *slot)
{
	const struct grid_slot *next = slot + 1;

	if (slot->kind != SLOT_CELL || next == pane->slots.items + pane->slots.count)
		return 1;
	return next->kind == SLOT_CELL ? (int)column_gap(slot->column, next->column) : 2;
}

static void share_spare_width(struct pane *pane, int spare)
{
	struct grid_slot *last = &pane->slots.items[pane->slots.count - 1];
	bool has_name = last->column->stretches;
	int count = (int)pane->slots.count, left = 0;
	int gap = spare >= count + (has_name ? COMFORTABLE_NAME_WIDTH / 2 : 0);

	spare -= gap * count;

	int offered = has_name ? (spare - COMFORTABLE_NAME_WIDTH) / 2 : spare;

	if (has_long_names(pane))
		offered = 0;
	vec_foreach (slot, &pane->slots) {
		if (slot->kind != SLOT_CELL)
			slot->width = MAX(slot->width, MIN(slot->width + offered, MOST_BAR_WIDTH));
		slot->left = left;
		left += slot->width + MAX(gap_after(pane, slot), 1 + gap);
	}
	if (has_name)
		last->width = MAX(0, pane->area.width - last->left);
}

void grid_layout(struct pane *pane)
{
	AUTO_VEC struct column_list columns = { 0 };
	int least = SCOPE_BIT(pane->scope) & CODE_SCOPES & ~SCOPE_BIT(SCOPE_DSO)
			    ? WIDTH_FOR_BAR_AND_SYMBOL
			    : WIDTH_FOR_BAR;
	bool has_bar = pane->area.width >= least && choose_bar(&pane->columns, pane->scope).column;
	int spare = pane->area.width;

	vec_foreach (column, &pane->columns)
		vec_push(&columns, *column);
	fit_columns(pane, &columns, spare - (has_bar ? LEAST_BAR_WIDTH + 2 : 0),
		    pane->sort_was_chosen || pane->area.width >= WIDTH_FOR_BAR ? pane->sort : NULL);

	struct grid_slot bar = choose_bar(&columns, pane->scope);

	vec_foreach (column, &columns) {
		vec_push(&pane->slots,
			 (struct grid_slot){ SLOT_CELL, *column, 0, (*column)->width });
		if (has_bar && bar.column == *column)
			vec_push(&pane->slots, bar);
	}
	vec_foreach (slot, &pane->slots)
		spare -= slot->width + gap_after(pane, slot);
	if (pane->slots.count)
		share_spare_width(pane, spare);
}

static struct canvas slot_canvas(struct canvas line, const struct grid_slot *slot)
{
	canvas_take(&line, slot->left);
	return canvas_take(&line, slot->width + 1);
}

static void draw_headings(const struct pane *pane)
{
	struct canvas line = canvas_in(pane->area, 0);

	canvas_fill(line, STYLE_HEADING);
	vec_foreach (slot, &pane->slots) {
		const struct column *column = slot->column;
		struct canvas canvas = slot_canvas(line, slot);
		bool is_sorted = column == pane->sort && !pane->is_unsorted;
		bool ascending = (column->kind == COLUMN_IDENTITY) != pane->reverse;

		if (slot->kind != SLOT_CELL)
			continue;
		canvas.selected = is_sorted;
		if (column->format == FORMAT_TEXT)
			canvas_text(&canvas, STYLE_HEADING, column->heading);
		else
			canvas_right(&canvas, STYLE_HEADING, slot->width, column->heading);
		if (is_sorted)
			canvas_put(&canvas, STYLE_HEADING,
				   ascending ? glyphs->ascending : glyphs->descending);
		else if (stack_part(column) >= 0 && pane->area.width >= WIDTH_FOR_BAR)
			canvas_put(&canvas, STYLE_SHADE + (unsigned int)stack_part(column),
				   glyphs->shades[stack_part(column)]);
	}
}

static void draw_stack(struct canvas canvas, const struct frame *frame, const struct row *row)
{
	double percentages[SHADE_COUNT] = { 0 };

	vec_foreach (column, &frame->events->columns) {
		int part = stack_part(column);
		struct cell cell = part >= 0 ? column_cell(column, frame, row) : (struct cell){ 0 };

		/* The parts after a missing one would be drawn in its place. */
		if (cell.state > VALUE_PARTIAL)
			return;
		if (state_has_number(cell.state))
			percentages[part] = cell.number;
	}
	chart_stack(canvas, percentages);
}

static void draw_bar(struct canvas canvas, const struct grid_slot *slot, const struct frame *frame,
		     const struct row *row)
{
	struct cell cell = column_cell(slot->column, frame, row);

	/* Bars keep their colours in the selected row. */
	canvas = canvas_take(&canvas, slot->width);
	canvas.selected = false;
	canvas_trough(canvas);
	if (slot->kind == SLOT_STACK)
		draw_stack(canvas, frame, row);
	else if (state_has_number(cell.state))
		chart_bar(canvas,
			  row->id.kernel ? STYLE_KERNEL
					 : STYLE_HEAT + (unsigned int)chart_level(cell.number, 100,
										  HEAT_LEVELS),
			  cell.number / 100);
}

/* A row that the filter found by its command line shows that. */
static bool is_found_by_cmdline(const char *filter, const struct identity *id)
{
	return filter && id->cmdline && id->comm && strcasestr(id->cmdline, filter) &&
	       !strcasestr(id->comm, filter);
}

static void draw_name(struct canvas canvas, const struct grid_slot *slot, const struct pane *pane,
		      const struct row *row)
{
	struct cell cell = column_cell(slot->column, pane->frame, row);
	bool is_title = slot->column->stretches;
	enum style style = row->id.kernel ? STYLE_KERNEL : is_title ? STYLE_STRONG : STYLE_PLAIN;

	if (!state_has_number(cell.state))
		cell.text = is_title ? "-" : "";
	if (!strcmp(slot->column->key, "comm") && is_found_by_cmdline(pane->view->filter, &row->id))
		cell.text = row->id.cmdline;
	if (row->id.kind != ROW_NORMAL || row->id.exited)
		style = STYLE_DIM;
	canvas = canvas_take(&canvas, slot->width);
	canvas_text(&canvas, style, cell.text);
	if (is_title && row->id.exited)
		canvas_printf(&canvas, STYLE_WARNING, " %s", _("(exited)"));
	else if (is_title && row->id.scope > SCOPE_THREAD && row->tasks_exited.amount)
		canvas_printf(&canvas, STYLE_DIM, _(" (%u exited)"),
			      (unsigned int)row->tasks_exited.amount);
}

/*
 * A tree's rows are indented by two cells a level, or by one where those on the screen are deep. If
 * they are deeper still, the outer levels scroll off to the left, and their indent is negative.
 */
static int indent_of(const struct pane *pane, int index)
{
	const struct branch *branches = pane->branches.items;
	int room = pane->slots.items[pane->slots.count - 1].width / 2, deepest = 0;
	int end = MIN(pane->cursor->top + pane_capacity(pane), (int)pane->branches.count);

	if (!pane->branches.count)
		return 0;
	for (int i = pane->cursor->top; i < end; i++)
		deepest = MAX(deepest, branches[i].depth);
	if (2 * deepest <= room)
		return 2 * branches[index].depth;
	return branches[index].depth -
	       MAX(0, MIN(deepest - room, branches[pane->cursor->index].depth));
}

int grid_name_cell(const struct pane *pane, int index)
{
	if (!pane->slots.count)
		return pane->area.left;
	return pane->area.left + pane->slots.items[pane->slots.count - 1].left +
	       MAX(0, indent_of(pane, index));
}

static void draw_branch(struct canvas *canvas, const struct pane *pane, int index)
{
	const struct branch *branch = &pane->branches.items[index];
	const char *marker = branch->is_open ? glyphs->unfolded : glyphs->folded;
	int indent = indent_of(pane, index);

	canvas_take(canvas, indent);
	if (indent < 0)
		marker = glyphs->ellipsis;
	canvas_printf(canvas, STYLE_LABEL, "%s ", branch->has_children ? marker : " ");
}

/* Returns whether a function's name had to be shortened. */
static bool draw_text(struct canvas canvas, const struct pane *pane, const struct grid_slot *slot,
		      int index)
{
	const struct row *row = pane->rows.items[index];

	canvas = canvas_take(&canvas, slot->width);
	if (pane->branches.count && slot->column->stretches)
		draw_branch(&canvas, pane, index);
	if (!strcmp(slot->column->key, "symbol") && row->id.symbol)
		return !row_name_draw(&canvas,
				      row->id.kernel ? STYLE_KERNEL
				      : row->id.dso  ? STYLE_STRONG
						     : STYLE_PLAIN,
				      pane->view, &row->id);
	if (!strcmp(slot->column->key, "text"))
		row_code_draw(canvas, pane->view, &row->id, pane->rows.items[0]->id.file);
	else
		draw_name(canvas, slot, pane, row);
	return false;
}

/* In a listing, code without samples has no figures, and an instruction no line number. */
static bool is_blank(const struct pane *pane, const struct row *row, const struct column *column)
{
	if (pane->scope != SCOPE_LINE || column->stretches)
		return false;
	if (column->kind == COLUMN_IDENTITY)
		return row->id.scope == SCOPE_INSTRUCTION;
	return !pane->baseline && row_is_idle(row, pane->frame->events->events.count);
}

/* Returns whether a function's name had to be shortened. */
static bool draw_row(struct canvas line, const struct pane *pane, int index)
{
	const struct row *row = pane->rows.items[index];
	bool is_shortened = false;
	int after_mark = -1;

	if (line.selected)
		canvas_fill(line, STYLE_SELECTED);
	vec_foreach (slot, &pane->slots) {
		struct canvas canvas = slot_canvas(line, slot);

		if (is_blank(pane, row, slot->column))
			continue;
		if (slot->kind != SLOT_CELL) {
			draw_bar(canvas, slot, pane->frame, row);
		} else if (slot->column->format == FORMAT_TEXT) {
			is_shortened |= draw_text(canvas, pane, slot, index);
		} else {
			struct column narrower = column_after_mark(slot->column);
			struct styled_cell styled =
				cell_style(slot->left == after_mark ? &narrower : slot->column,
					   pane->frame, row, pane->baseline);

			canvas_right(&canvas, styled.style, slot->width, styled.text);
			if (styled.mark == ' ')
				continue;
			canvas_printf(&canvas, STYLE_WARNING, "%c", styled.mark);
			after_mark = slot->left + slot->width + 1;
		}
	}
	return is_shortened;
}

static const char *reason_for_no_rows(const struct pane *pane)
{
	const struct view *view = pane->view;
	const struct feeds *feeds = &view->context->feeds;
	bool is_live = view_can(view, SOURCE_LIVE);

	if (pane->frame && pane->frame->rows[pane->scope].count &&
	    (view->filter || view->context->user) && view->query.type != &flame_view)
		return _("No row matches the filter.");
	if (pane->frame && pane->scope == SCOPE_CALLEE)
		return _("No sample is in a function that this one calls.");
	if (pane->frame && view_shows_waits(view))
		return _("Nothing waited, leaving out kernel threads and pmtop itself.");
	if (pane->frame)
		return view_shows_samples(view) ? _("No samples fell here.") : _("Nothing ran.");
	if (view_shows_samples(view) && feeds->has_ended)
		return _("The target ended before these rows were collected.");
	if (view_shows_samples(view) && is_live && !view_frame(view))
		return _("No figures yet.");
	if (feeds->shown->frozen || !is_live)
		return _("These rows were not collected at that time.");
	return feeds->is_waiting ? _("No figures yet.") : _("These rows are not available here.");
}

void grid_draw_empty(const struct pane *pane)
{
	struct canvas remark = canvas_in(pane->area, MIN(1, pane->area.height - 1));

	if (canvas_put(&remark, STYLE_DIM, " "))
		canvas_words(&remark, STYLE_DIM, reason_for_no_rows(pane));
}

void grid_draw(const struct pane *pane)
{
	int shortened_at = -1;

	if (pane->frame)
		draw_headings(pane);
	for (int line = 1; pane->frame && line < pane->area.height; line++) {
		int index = grid_index_at(pane, pane->area.top + line);
		struct canvas canvas = canvas_in(pane->area, line);

		canvas.selected = pane_is_active(pane) && index == pane->cursor->index;
		if (index >= 0 && draw_row(canvas, pane, index) && canvas.selected)
			shortened_at = line;
	}
	if (pane->frame && pane->rows.count && pane->has_advice && pane_is_active(pane))
		row_advice_draw(canvas_in(pane->area, pane->cursor->index - pane->cursor->top + 2),
				pane);
	if (shortened_at >= 0)
		row_name_draw_whole(pane->area, shortened_at, pane->view, &pane_selected(pane)->id);
	if (!pane->rows.count)
		grid_draw_empty(pane);
}

int grid_index_at(const struct pane *pane, int line)
{
	int offset = line - pane->area.top - 1, index = pane->cursor->top + offset;

	if (pane_is_active(pane) && pane->has_advice && index > pane->cursor->index) {
		if (index == pane->cursor->index + 1)
			return -1;
		index--;
		offset--;
	}
	return offset >= 0 && offset < pane_capacity(pane) && index < (int)pane->rows.count ? index
											    : -1;
}
