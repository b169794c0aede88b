#include "tui/drill.h"

#include "base/nls.h"
#include "tui/pane.h"
#include "tui/place.h"

#define FOCUS_SCOPES (SCOPE_BIT(SCOPE_CPU) | TASK_SCOPES)
#define FUNCTION_SCOPES (SCOPE_BIT(SCOPE_SYMBOL) | SCOPE_BIT(SCOPE_CALLER))
#define MOST_PLACES 32

static bool is_one_of(const struct row *row, scope_set scopes)
{
	return row && row->id.kind == ROW_NORMAL && SCOPE_BIT(row->id.scope) & scopes;
}

/* The selected row, which the cursor will be found on when the user comes back. */
static const struct row *take_selected(struct ui *ui)
{
	struct pane *pane = ui_pane(ui);

	pane_select(pane, pane->cursor->index);
	return ui->places.count < MOST_PLACES ? pane_selected(pane) : NULL;
}

/* The event behind the sorted column; NULL where the default, cycles with instructions, is it. */
static name_t event_to_sample(struct ui *ui)
{
	const struct frame *frame = ui_frame(ui);
	const char *sort = ui_place(ui)->sort;
	const struct column *column = frame && sort ? column_find(frame->events, sort) : NULL;

	if (!column || column->event == NO_ID || !strcmp(column->key, "ipc"))
		return NULL;

	const struct event_info *event = &frame->events->events.items[column->event];

	if (event->role == ROLE_CYCLES || event->role == ROLE_CLOCK)
		return NULL;
	return name_new_n(event->name, strcspn(event->name, "#"));
}

static void open_samples(struct ui *ui, const struct identity *focus)
{
	CLEANUP(name_unref)
	name_t event = ui_shows_samples(ui) ? name_ref(ui_place(ui)->sampled) : event_to_sample(ui);
	struct place *place = place_push(ui, VIEW_SYMBOLS, focus);

	name_set(&place->sampled, event);
}

static bool check_narrowing(struct ui *ui)
{
	if (!ui_can_narrow(ui))
		ui_say(ui, _("That needs a perf.data file that can be read again."));
	return ui_can_narrow(ui);
}

void drill_into_row(struct ui *ui)
{
	const struct row *row = take_selected(ui);

	if (pane_is_map(ui_pane(ui))) {
		drill_into_members(ui);
	} else if (is_one_of(row, SCOPE_BIT(SCOPE_DSO))) {
		name_set(&place_push(ui, VIEW_SYMBOLS, NULL)->filter, row->id.dso);
	} else if (is_one_of(row, FUNCTION_SCOPES) && check_narrowing(ui)) {
		bool has_callers = ui->setup.call_graph || ui->setup.recorded;

		identity_copy(
			&place_push(ui, has_callers ? VIEW_CALLERS : VIEW_LINES, NULL)->subject,
			&row->id);
	} else if (is_one_of(row, FOCUS_SCOPES) && ui_can_narrow(ui)) {
		open_samples(ui, &row->id);
	} else if (ui_page(ui) != PAGE_DETAIL || row) {
		drill_into_detail(ui);
	} else if (SCOPE_BIT(ui_place(ui)->subject.scope) & FOCUS_SCOPES && check_narrowing(ui)) {
		drill_toggle_samples(ui);
	}
}

void drill_into_members(struct ui *ui)
{
	const struct row *row = take_selected(ui);

	if (ui_shows_samples(ui) || !is_one_of(row, FOCUS_SCOPES & ~SCOPE_BIT(SCOPE_THREAD)) ||
	    (row->id.scope == SCOPE_CPU && !check_narrowing(ui)))
		return;

	struct place *place = place_push(ui, VIEW_MEMBERS, &row->id);

	if (row->id.scope != SCOPE_CPU)
		place->tasks = row->id.scope == SCOPE_PROCESS ? SCOPE_THREAD : SCOPE_PROCESS;
}

void drill_into_detail(struct ui *ui)
{
	const struct row *row = take_selected(ui);

	if (!ui_shows_samples(ui) && is_one_of(row, CPU_SCOPES | TASK_SCOPES))
		identity_copy(&place_push(ui, VIEW_CHARTS, NULL)->subject, &row->id);
}

void drill_toggle_samples(struct ui *ui)
{
	const struct identity *subject = &ui_place(ui)->subject;
	const struct frame *frame = ui_main_frame(ui);

	if (ui_shows_samples(ui)) {
		while (ui_shows_samples(ui))
			place_pop(ui);
	} else if (ui->setup.recorded && !(frame && frame->scopes & SCOPE_BIT(SCOPE_SYMBOL))) {
		ui_say(ui, _("This file holds no samples."));
	} else {
		bool narrows = SCOPE_BIT(subject->scope) & FOCUS_SCOPES;

		if ((!narrows && ui_place(ui)->focus.scope == SCOPE_ALL) || check_narrowing(ui))
			open_samples(ui, narrows ? subject : NULL);
	}
}

void drill_back(struct ui *ui)
{
	struct place *place = ui_place(ui);

	if (ui->places.count > 1) {
		place_pop(ui);
	} else if (place->filter || ui->user) {
		name_set(&place->filter, NULL);
		name_set(&ui->user, NULL);
	} else {
		cursor_reset(&place->cursors[place->active]);
	}
}

const char *drill_hint(const struct ui *ui, const struct row *row)
{
	if (is_one_of(row, SCOPE_BIT(SCOPE_DSO)) ||
	    (is_one_of(row, FOCUS_SCOPES) && ui_can_narrow(ui)))
		return _("Enter: functions");
	if (is_one_of(row, FUNCTION_SCOPES) && ui_can_narrow(ui))
		return ui->setup.call_graph || ui->setup.recorded ? _("Enter: callers")
								  : _("Enter: lines");
	if (ui_shows_samples(ui) || !is_one_of(row, CPU_SCOPES | TASK_SCOPES))
		return NULL;
	return _("Enter: details");
}
