#include "tui/advice_line.h"

#include "base/nls.h"
#include "base/units.h"
#include "model/stacks.h"

#define JUDGED_NS (3 * NS_PER_S)

static struct advice judge(const struct view *view, const struct frame *frame,
			   const struct row *row)
{
	const struct timeline *timeline = view->context->feeds.shown;
	ptrdiff_t position = timeline_position(timeline);

	/* Samples are a sum of several seconds already. */
	if (frame != timeline_shown(timeline) || position < 0 || view_shows_samples(view) ||
	    !frame_find(frame, &row->id))
		return advice_of(frame, row);

	CLEANUP(frame_unref)
	struct frame *recent =
		history_recent(&timeline->history, (size_t)position, &row->id, JUDGED_NS);

	return advice_of(recent, frame_find(recent, &row->id));
}

struct advice target_advice(const struct view *view)
{
	const struct frame *frame = view_page(view) == PAGE_COUNTERS ? view_frame(view) : NULL;
	struct advice advice = frame ? judge(view, frame, frame_all(frame)) : (struct advice){ 0 };

	/* Most tasks are asleep, so that says nothing about many together. */
	if (advice.cause == ADVICE_ASLEEP)
		advice_deinit(&advice);
	if (!view_can(view, SOURCE_LIVE) ||
	    (advice.lead == LEAD_SET &&
	     !strcmp(advice.name, frame && frame->events->set ? frame->events->set : "")))
		advice.lead = LEAD_NONE;
	return advice;
}

static bool is_sum_of_tasks(const struct pane *pane)
{
	const struct branch *branch =
		pane->branches.count ? &pane->branches.items[pane->cursor->index] : NULL;

	return branch && pane->scope != SCOPE_CALL && branch->has_children && !branch->is_open;
}

struct advice row_advice(const struct pane *pane)
{
	const struct view *view = pane->view;
	const struct row *row = pane_selected(pane);

	if (!row || is_sum_of_tasks(pane) || view_shows_waits(view))
		return (struct advice){ 0 };

	struct advice advice = judge(view, pane->frame, row);

	/* Waits cannot be narrowed to a CPU, and a column that was chosen says what to sample. */
	if (!view_can(view, SOURCE_LIVE) || view_shows_samples(view) ||
	    !row_is_one_of(row, FOCUS_SCOPES) || advice.lead == LEAD_SET ||
	    (advice.lead == LEAD_OFF_CPU && row->id.scope == SCOPE_CPU) || view_sorted_event(view))
		advice.lead = LEAD_NONE;
	return advice;
}

/* To be freed; NULL if the advice leads nowhere. */
static char *describe_lead(const char *key, const struct advice *advice)
{
	switch (advice->lead) {
	case LEAD_SET:
		return xasprintf(_("%s: the %s columns"), key, advice->name);
	case LEAD_SAMPLE:
		return xasprintf("%s: %s", key, advice->name ? advice->name : _("functions"));
	case LEAD_OFF_CPU:
		return xasprintf(_("%s: where it waits"), key);
	default:
		return NULL;
	}
}

/* The key keeps its room, unless the line is narrow. */
static void draw_with_hint(struct canvas canvas, enum style style, const char *text,
			   const char *hint)
{
	int kept = hint && 3 * cells(hint) < canvas_room(&canvas) ? cells(hint) + 1 : 0;
	struct canvas sentence = canvas_take(&canvas, canvas_room(&canvas) - kept);

	canvas_words(&sentence, style, text);
	canvas.cell = sentence.cell;
	if (hint)
		canvas_printf(&canvas, STYLE_DIM, " %s", hint);
}

void target_advice_draw(struct canvas canvas, const struct view *view)
{
	if (!canvas_put(&canvas, STYLE_PLAIN, " "))
		return;

	AUTO_ADVICE struct advice advice = target_advice(view);
	AUTO_FREE char *hint = describe_lead("x", &advice);

	if (advice.cause)
		draw_with_hint(canvas, STYLE_STRONG, advice.text, hint);
}

/* Where Enter goes without advice; NULL for nowhere. */
static const char *drill_hint(const struct view *view, const struct row *row)
{
	bool narrows = view_can(view, SOURCE_NARROWS);

	if (row_is_one_of(row, SCOPE_BIT(SCOPE_DSO) | (narrows ? FOCUS_SCOPES : 0)))
		return _("Enter: functions");
	if (row_names_function(row) && view_can(view, SOURCE_CALLERS))
		return row->id.scope == SCOPE_CALLEE ? _("Enter: callees") : _("Enter: callers");
	if (row_names_function(row) && narrows)
		return _("Enter: annotate");
	if (view_shows_samples(view) || !row_is_one_of(row, CPU_SCOPES | TASK_SCOPES))
		return NULL;
	return _("Enter: details");
}

static char *describe_waits(const struct frame *frame, const struct row *row)
{
	bool is_call = SCOPE_BIT(row->id.scope) & TREE_SCOPES || !row_has_own_waits(frame, row);
	double pct;

	switch (main_wait_kind(frame, is_call ? row_with_callees(row) : row, &pct)) {
	case ROLE_OFF_CPU_RUNNABLE:
		return xasprintf(_("%.0f%% of its waiting is for a CPU."), pct);
	case ROLE_OFF_CPU_DISK:
		return xasprintf(_("%.0f%% of its waiting is for a disk."), pct);
	case ROLE_OFF_CPU_LOCK:
		return xasprintf(_("%.0f%% of its waiting is for a lock."), pct);
	case ROLE_OFF_CPU_SLEEP:
		return xasprintf(_("%.0f%% of its waiting is plain sleep."), pct);
	default:
		return NULL;
	}
}

/* What there is to say about a row in which no cause stands out. To be freed, or NULL. */
static char *describe_row(const struct pane *pane, const struct row *row)
{
	const struct frame *frame = pane->frame;
	bool is_call = SCOPE_BIT(row->id.scope) & TREE_SCOPES;
	const struct column *column =
		column_find(frame->events, is_call ? "total_pct" : "share_pct");
	struct cell share = column ? column_cell(column, frame, row) : (struct cell){ 0 };
	char *waits = view_shows_waits(pane->view) ? describe_waits(frame, row) : NULL;

	if (waits)
		return waits;
	if (row->id.kind == ROW_OTHER)
		return xstrdup(_("This is what no listed row accounts for."));
	if (is_sum_of_tasks(pane))
		return xstrdup(_("These figures include all that is below it."));
	if (!column || !state_has_number(share.state) || share.state == VALUE_PARTIAL ||
	    !(SCOPE_BIT(row->id.scope) & CODE_SCOPES))
		return NULL;
	return xasprintf(is_call ? _("%.1f%% of the sampled %s passes through here.")
				 : _("%.1f%% of the sampled %s is here."),
			 share.number, frame->events->events.items[column->event].name);
}

void row_advice_draw(struct canvas canvas, const struct pane *pane)
{
	const struct row *row = pane_selected(pane);
	AUTO_ADVICE struct advice advice = row_advice(pane);
	AUTO_FREE char *lead = describe_lead("Enter", &advice);
	AUTO_FREE char *remark = advice.cause ? NULL : describe_row(pane, row);
	const char *text = advice.cause ? advice.text : remark;
	const char *hint = lead ? lead : drill_hint(pane->view, row);

	canvas_printf(&canvas, STYLE_DIM, " %s ", glyphs->branch);
	if (text)
		draw_with_hint(canvas, STYLE_LABEL, text, hint);
	else if (hint)
		canvas_put(&canvas, STYLE_DIM, hint);
}
