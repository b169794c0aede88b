#include "tui/actions.h"

#include "base/nls.h"
#include "tui/advice_line.h"

static const struct pane *sorted_pane(struct ui *ui)
{
	static const struct pane none;

	return ui_view(ui)->sorted ? ui_view(ui)->sorted : &none;
}

static void sort_by(struct ui *ui, const char *key)
{
	name_set(&ui_view(ui)->sort, key);
	ui_view(ui)->reverse = false;
}

/* Sorts by the first of the keys that the table has; pressed again, by the next. */
static bool sort_by_any(struct ui *ui, const char *const *keys, size_t count)
{
	const struct pane *pane = sorted_pane(ui);
	size_t start = 0;

	for (size_t i = 0; i < count && ui_view(ui)->sort; i++)
		if (!strcmp(keys[i], ui_view(ui)->sort))
			start = i + 1;
	for (size_t i = 0; pane->frame && i < count; i++) {
		const struct column *column =
			column_find(pane->frame->events, keys[(start + i) % count]);

		if (column && column->scopes & SCOPE_BIT(pane->scope)) {
			sort_by(ui, column->key);
			return true;
		}
	}
	return !pane->frame;
}

static void sort_by_ipc(struct ui *ui)
{
	if (!sort_by_any(ui, (const char *const[]){ "ipc" }, 1))
		ui_say(ui, _("There is no IPC: cycles and instructions are not both counted."));
}

static void sort_by_cpu(struct ui *ui)
{
	const char *key = SCOPE_BIT(sorted_pane(ui)->scope) & CPU_SCOPES ? "busy_pct" : "cpu_pct";

	if (view_shows_samples(ui_view(ui)) || !sort_by_any(ui, &key, 1))
		sort_by_any(ui, (const char *const[]){ "share_pct" }, 1);
}

static void sort_by_misses(struct ui *ui)
{
	static const char *const keys[] = { "cache_miss_pct", "llc_miss_pct",	 "l1d_miss_pct",
					    "dtlb_miss_pct",  "branch_miss_pct", "cache_mpki" };

	if (!sort_by_any(ui, keys, ARRAY_SIZE(keys)))
		ui_say(ui, _("These events count no misses; e tries others."));
}

void action_sort_by(struct ui *ui, int figure)
{
	if (figure == SORT_BY_IPC)
		sort_by_ipc(ui);
	else if (figure == SORT_BY_CPU)
		sort_by_cpu(ui);
	else
		sort_by_misses(ui);
}

void action_step_sort(struct ui *ui, int direction)
{
	const struct pane *pane = sorted_pane(ui);
	int count = (int)pane->columns.count, at = direction > 0 ? -1 : count;

	for (int i = 0; i < count; i++)
		if (pane->columns.items[i] == pane->sort)
			at = i;
	if (count)
		sort_by(ui, pane->columns.items[(at + direction + count) % count]->key);
}

void action_reverse(struct ui *ui)
{
	ui_view(ui)->reverse = !ui_view(ui)->reverse;
}

void action_group_tasks(struct ui *ui, int scope)
{
	struct ui_request request = ui_current(ui);
	struct view_query *query = &request.query;
	bool shows_tasks = query->type->scope == SCOPE_OF_TASKS;

	if (query->type->page == PAGE_FUNCTION || query->type->page == PAGE_DETAIL)
		return;
	query->tasks =
		shows_tasks && (int)query->tasks == scope ? SCOPE_PROCESS : (enum scope)scope;
	if (!shows_tasks)
		query->type = query->type->page == PAGE_SAMPLES ? &sampled_tasks_view : &tasks_view;
	ui_ask(ui, request);
}

void action_toggle_idle(struct ui *ui)
{
	struct ui_request request = ui_current(ui);

	request.preferences.show_idle = !request.preferences.show_idle;
	request.preferences.idle_is_implied = false;
	ui_ask(ui, request);
}

void action_toggle_tree(struct ui *ui)
{
	struct ui_request request = ui_current(ui);
	struct view_query *query = &request.query;
	bool shows_tasks = query->type->scope == SCOPE_OF_TASKS;
	bool has_parents = SCOPE_BIT(query->tasks) & TASK_TREE_SCOPES;

	if (query->type->page == PAGE_SAMPLES && !shows_tasks)
		query->type = query->type == &tree_view ? &symbols_view : &tree_view;
	else if (query->type->page == PAGE_COUNTERS || (shows_tasks && has_parents))
		request.preferences.tree =
			!request.preferences.tree || !shows_tasks || !has_parents;
	if (query->type->page == PAGE_COUNTERS) {
		query->type = shows_tasks ? query->type : &tasks_view;
		query->tasks = has_parents ? query->tasks : SCOPE_PROCESS;
	}
	if (view_offers(ui_view(ui), query->type))
		ui_ask(ui, request);
}

void action_toggle_cmdlines(struct ui *ui)
{
	struct ui_request request = ui_current(ui);

	request.preferences.cmdlines = !request.preferences.cmdlines;
	ui_ask(ui, request);
}

void action_toggle_stacks(struct ui *ui)
{
	const struct view *view = ui_view(ui);
	struct ui_request request = ui_current(ui);

	if (!view_can(view, SOURCE_LIVE)) {
		ui_say(ui, _("A file has stacks if it was recorded with --call-graph."));
		return;
	}
	if (view->context->feeds.has_ended) {
		ui_say(ui, _("The target has ended; these are its last figures."));
		return;
	}
	if (request.query.waits) {
		ui_say(ui, _("Waits always have stacks."));
		return;
	}
	request.preferences.stacks = !request.preferences.stacks;
	if (type_needs_stacks(request.query.type))
		request.query.type =
			view_page(view) == PAGE_FUNCTION ? &annotate_view : &symbols_view;
	if (ui_ask(ui, request) && !view_shows_samples(view))
		ui_say(ui, "%s",
		       request.preferences.stacks ? _("Samples will have stacks; s shows them.")
						  : _("Samples will have no stacks."));
}

/* The next that counts here; NULL if none does. */
static name_t next_set(const struct catalog *sets, name_t present)
{
	size_t start = 0;

	for (size_t i = 0; i < sets->count; i++)
		if (sets->items[i].name == present)
			start = i + 1;
	for (size_t i = start; i < start + sets->count; i++)
		if (!sets->items[i % sets->count].obstacle)
			return sets->items[i % sets->count].name;
	return NULL;
}

/* The next of these that counts here; after the last, NULL for the default. */
static name_t next_sampled_event(const struct catalog *catalog, name_t present)
{
	static const char *const events[] = { "instructions",	  "cache-misses",
					      "branch-misses",	  "L1-dcache-load-misses",
					      "dTLB-load-misses", "page-faults",
					      "context-switches" };
	size_t next = 0;

	for (size_t i = 0; present && i < ARRAY_SIZE(events); i++)
		if (!strcmp(events[i], present))
			next = i + 1;
	for (; next < ARRAY_SIZE(events); next++)
		vec_foreach (entry, catalog)
			if (!entry->obstacle && !strcmp(entry->name, events[next]))
				return entry->name;
	return NULL;
}

/* A file's events are fixed, but the rows can go by each in turn. */
static void sort_by_next_event(struct ui *ui)
{
	const struct pane *pane = sorted_pane(ui);
	const struct event_list *list = pane->frame ? pane->frame->events : NULL;

	if (!list || !list->events.count)
		return;

	size_t next = (size_t)(pane->sort->event + 1) % list->events.count;
	const struct column *column = column_find(list, list->events.items[next].name);

	if (column)
		sort_by(ui, column->key);
}

void action_next_events(struct ui *ui)
{
	struct ui_request request = ui_current(ui);
	struct preferences *wanted = &request.preferences;

	if (!view_can(ui_view(ui), SOURCE_SELECTS_EVENTS) || request.query.waits) {
		sort_by_next_event(ui);
	} else if (view_shows_samples(ui_view(ui))) {
		request.query.sampled = next_sampled_event(ui_events(ui), request.query.sampled);
		ui_ask(ui, request);
	} else {
		wanted->set = next_set(ui_sets(ui), wanted->events ? NULL : ui_set_name(ui));
		wanted->events = wanted->metrics = wanted->category = NULL;
		if (wanted->set)
			ui_ask(ui, request);
		else
			ui_say(ui, _("No event set counts here; pmtop --doctor says why."));
	}
}

/* The selected row, or NULL. The cursor will be on it when the user comes back. */
static const struct row *take_selected(struct ui *ui)
{
	struct pane *pane = ui_view(ui)->active;

	if (!pane)
		return NULL;
	pane_select(pane, pane->cursor->index);
	return pane_selected(pane);
}

/* A request for a view one level down. It keeps the focus, unless another is given. */
static struct ui_request descend(const struct ui *ui, const struct view_type *type,
				 const struct identity *focus, const struct identity *subject)
{
	struct ui_request request = ui_current(ui);

	request.depth++;
	request.query.type = type;
	request.query.focus = focus ? *focus : request.query.focus;
	request.query.subject = subject ? *subject : identity_of(SCOPE_ALL);
	return request;
}

static void open_waits(struct ui *ui, const struct identity *focus)
{
	struct ui_request request = descend(ui, &symbols_view, focus, NULL);

	request.query.waits = true;
	ui_ask(ui, request);
}

/* Of the event that is named, or else that of the sorted column. */
static void open_samples(struct ui *ui, const struct identity *focus, const char *named)
{
	struct ui_request request = descend(ui, &symbols_view, focus, NULL);
	const struct event_info *sorted = view_sorted_event(ui_view(ui));
	const char *name = named || !sorted ? named : sorted->name;
	CLEANUP(name_unref) name_t event = name ? name_new_n(name, strcspn(name, "#")) : NULL;

	if (!view_shows_samples(ui_view(ui)))
		request.query.sampled = event;
	/* Not all that can be counted can be sampled, but cycles or a clock may be. */
	if (!ui_ask(ui, request) && steal(request.query.sampled))
		ui_ask(ui, request);
}

static void follow_lead(struct ui *ui, const struct advice *advice, const struct identity *focus)
{
	struct ui_request request = ui_current(ui);

	if (advice->lead == LEAD_OFF_CPU) {
		open_waits(ui, focus);
	} else if (advice->lead == LEAD_SET) {
		const char *key = advice_sort_key(advice);

		request.preferences.set = advice->name;
		request.preferences.events = request.preferences.category = NULL;
		if (ui_ask(ui, request) && key)
			sort_by(ui, key);
	} else {
		open_samples(ui, focus, advice->lead == LEAD_SAMPLE ? advice->name : NULL);
	}
}

void action_follow_advice(struct ui *ui)
{
	AUTO_ADVICE struct advice advice = target_advice(ui_view(ui));

	if (advice.lead)
		follow_lead(ui, &advice, NULL);
	else
		ui_say(ui, _("There is no advice to follow; Enter drills into a row."));
}

void action_toggle_waits(struct ui *ui)
{
	const struct view *view = ui_view(ui);
	struct ui_request request = ui_current(ui);

	if (!view_offers_waits(view)) {
		ui_say(ui, "%s",
		       view_can(view, SOURCE_LIVE) ? _("Tasks wait, not CPUs; Esc goes back.")
		       : view_shows_waits(view)	   ? _("This file holds only time off the CPU.")
						   : _("This file holds no time off the CPU."));
	} else if (view_shows_samples(view)) {
		while (request.query.type->page == PAGE_FUNCTION)
			request = ui_request_at(ui, request.depth - 1);
		request.query.waits = !request.query.waits;
		ui_ask(ui, request);
	} else {
		const struct row *row = take_selected(ui);

		open_waits(ui, row_is_one_of(row, TASK_SCOPES) ? &row->id
			       : SCOPE_BIT(view->query.subject.scope) & TASK_SCOPES
				       ? &view->query.subject
				       : NULL);
	}
}

static bool check_narrowing(struct ui *ui)
{
	if (!view_can(ui_view(ui), SOURCE_NARROWS))
		ui_say(ui, _("That needs a perf.data file that can be read again."));
	return view_can(ui_view(ui), SOURCE_NARROWS);
}

void action_annotate(struct ui *ui)
{
	const struct row *row = view_shows_samples(ui_view(ui)) ? take_selected(ui) : NULL;

	if (ui_view(ui)->query.type == &annotate_view)
		return;
	if (!row_names_function(row))
		ui_say(ui, _("Only a function can be annotated; select one among the samples."));
	else if (check_narrowing(ui))
		ui_ask(ui, descend(ui, &annotate_view, NULL, &row->id));
}

void action_drill_down(struct ui *ui)
{
	const struct view *view = ui_view(ui);
	const struct row *row = take_selected(ui);

	if (row && pane_is_heatmap(view->active)) {
		action_show_members(ui);
	} else if (row_is_one_of(row, SCOPE_BIT(SCOPE_DSO))) {
		CLEANUP(name_unref) name_t dso = name_ref(row->id.dso);

		if (ui_ask(ui, descend(ui, &symbols_view, NULL, NULL)))
			name_set(&ui_view(ui)->filter, dso);
	} else if (row && row_names_function(row) && view_can(view, SOURCE_CALLERS)) {
		ui_ask(ui,
		       descend(ui, row->id.scope == SCOPE_CALLEE ? &callees_view : &callers_view,
			       NULL, &row->id));
	} else if (row_names_function(row)) {
		action_annotate(ui);
	} else if (row_is_one_of(row, FOCUS_SCOPES) && view_can(view, SOURCE_NARROWS)) {
		AUTO_ADVICE struct advice advice = row_advice(view->active);

		follow_lead(ui, &advice, &row->id);
	} else if (view_page(view) != PAGE_DETAIL || row) {
		action_show_detail(ui);
	} else if (SCOPE_BIT(view->query.subject.scope) & FOCUS_SCOPES && check_narrowing(ui)) {
		action_toggle_samples(ui);
	}
}

void action_show_members(struct ui *ui)
{
	const struct row *row = take_selected(ui);

	if (view_shows_samples(ui_view(ui)) ||
	    !row_is_one_of(row, FOCUS_SCOPES & ~SCOPE_BIT(SCOPE_THREAD)) ||
	    (row->id.scope == SCOPE_CPU && !check_narrowing(ui)))
		return;

	struct ui_request request = descend(ui, &members_view, &row->id, NULL);

	if (row->id.scope != SCOPE_CPU)
		request.query.tasks = row->id.scope == SCOPE_PROCESS ? SCOPE_THREAD : SCOPE_PROCESS;
	ui_ask(ui, request);
}

void action_show_detail(struct ui *ui)
{
	const struct row *row = take_selected(ui);

	if (!view_shows_samples(ui_view(ui)) && row_is_one_of(row, CPU_SCOPES | TASK_SCOPES))
		ui_ask(ui, descend(ui, &charts_view, NULL, &row->id));
}

void action_toggle_samples(struct ui *ui)
{
	const struct view *view = ui_view(ui);
	struct ui_request request = ui_current(ui);
	bool narrows = SCOPE_BIT(view->query.subject.scope) & FOCUS_SCOPES;

	if (view_shows_samples(view)) {
		while (page_shows_samples(request.query.type->page))
			request = ui_request_at(ui, request.depth - 1);
		ui_ask(ui, request);
	} else if (!view_can(view, SOURCE_SAMPLES)) {
		ui_say(ui, _("This file holds no samples."));
	} else if ((!narrows && view->query.focus.scope == SCOPE_ALL) || check_narrowing(ui)) {
		open_samples(ui, narrows ? &view->query.subject : NULL, NULL);
	}
}

void action_back(struct ui *ui)
{
	struct view *view = ui_view(ui);
	size_t depth = ui_current(ui).depth;

	if (depth > 1) {
		ui_ask(ui, ui_request_at(ui, depth - 1));
	} else if (view->filter || view->context->user) {
		name_set(&view->filter, NULL);
		name_set(&ui_context(ui)->user, NULL);
	} else if (view->active) {
		cursor_reset(view->active->cursor);
	}
}
