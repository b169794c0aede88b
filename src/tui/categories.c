#include "tui/categories.h"

#include "base/nls.h"
#include "tui/pane.h"

static bool is_category(const struct column *column)
{
	return column->metric && (column->metric->has_children || column->metric->parent);
}

/* NULL for one at the top of what is counted. */
static const struct column *parent_of(const struct frame *frame, const struct column *column)
{
	vec_foreach (other, &frame->events->columns)
		if (other->key == column->metric->parent)
			return other;
	return NULL;
}

static const struct column *first_category(const struct frame *frame)
{
	vec_foreach (column, &frame->events->columns)
		if (is_category(column) && !parent_of(frame, column))
			return column;
	return NULL;
}

bool categories_are_shown(const struct view *view)
{
	return view_can(view, SOURCE_SELECTS_EVENTS) && !view_shows_samples(view) &&
	       view_frame(view) &&
	       (view->context->preferences.category || first_category(view_frame(view)));
}

/* Follows the largest category down through the levels that are counted. NULL without figures. */
static const struct column *largest_leaf(const struct frame *frame, const struct row *row,
					 const struct column *parent)
{
	const struct column *largest = NULL;
	double most = 0;

	vec_foreach (column, &frame->events->columns) {
		if (!is_category(column) || parent_of(frame, column) != parent)
			continue;

		struct cell cell = column_cell(column, frame, row);

		if (state_has_number(cell.state) && (!largest || cell.number > most)) {
			largest = column;
			most = cell.number;
		}
	}
	return largest ? largest_leaf(frame, row, largest) : parent;
}

static bool ask_for(struct ui *ui, name_t category)
{
	struct ui_request request = ui_current(ui);

	request.preferences.category = category;
	return ui_ask(ui, request);
}

void categories_open(struct ui *ui)
{
	const struct view *view = ui_view(ui);
	const struct frame *frame = view_frame(view);
	const struct row *row = view->active ? pane_selected(view->active) : NULL;
	const struct column *largest = row ? largest_leaf(frame, row, NULL) : NULL;

	if (!largest)
		largest = largest_leaf(frame, frame_all(frame), NULL);
	if (!largest) {
		ui_say(ui, _("No category has a figure yet."));
		return;
	}

	CLEANUP(name_unref) name_t heading = name_ref(largest->heading);

	if (!largest->metric->has_children)
		ui_say(ui, _("%s is the largest, and has no parts."), heading);
	else if (ask_for(ui, largest->key))
		ui_say(ui, _("The parts of %s; * marks those over their thresholds."), heading);
}

void categories_close(struct ui *ui)
{
	const struct column *top = first_category(view_frame(ui_view(ui)));

	if (ui_context(ui)->preferences.category)
		ask_for(ui, top ? top->metric->parent : NULL);
}
