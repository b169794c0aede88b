#include "tui/view.h"

#include "base/nls.h"
#include "base/units.h"
#include "model/stacks.h"

/* A recording's range is read in about so many parts, for the charts. */
#define RANGE_PARTS 32

/* A file is read once for all of these, since it may be long, or a pipe. */
#define FILE_SCOPES                                                                  \
	(CPU_SCOPES | TASK_SCOPES | SCOPE_BIT(SCOPE_SYMBOL) | SCOPE_BIT(SCOPE_DSO) | \
	 SCOPE_BIT(SCOPE_STACK))

#define VIEW_POINTER(name) &name##_view,
const struct view_type *const view_types[] = { VIEWS(VIEW_POINTER) NULL };

const char *const *view_names(void)
{
	static const char *names[ARRAY_SIZE(view_types)];

	for (size_t i = 0; view_types[i]; i++)
		names[i] = view_types[i]->name;
	return names;
}

void view_query_copy(struct view_query *to, const struct view_query *from)
{
	to->type = from->type;
	to->tasks = from->tasks;
	identity_copy(&to->focus, &from->focus);
	identity_copy(&to->subject, &from->subject);
	name_set(&to->sampled, from->sampled);
	to->waits = from->waits;
}

enum scope view_query_scope(const struct view_query *query, const struct view_type *type)
{
	if (type->page == PAGE_DETAIL && query->subject.scope != SCOPE_PROCESS)
		return SCOPE_ALL;
	return type->scope == SCOPE_OF_TASKS ? query->tasks : type->scope;
}

/* The name of a file's off-CPU event if it has others before it, as perf's do; or NULL. */
static name_t recorded_waits(const struct view_context *context)
{
	const struct frame *frame = feeds_main_frame(&context->feeds);
	int event = frame ? event_list_find_role(frame->events, ROLE_OFF_CPU) : NO_ID;

	return event != NO_ID && !frame_is_of_waits(frame) ? frame->events->events.items[event].name
							   : NULL;
}

static enum feed feed_of(const struct view_context *context, const struct view_query *query)
{
	bool is_live = source_can(context->feeds.source, SOURCE_LIVE);
	/* Panes can pick out a process's threads, so the other processes need not be dropped. */
	bool filters =
		is_live && query->focus.scope == SCOPE_PROCESS && query->tasks <= SCOPE_THREAD;

	if (!source_can(context->feeds.source, SOURCE_NARROWS))
		return FEED_MAIN;
	if (query->type == &annotate_view)
		return FEED_FUNCTION;
	if (page_shows_samples(query->type->page) &&
	    (is_live || query->waits || feeds_can_seek(&context->feeds)))
		return FEED_SAMPLES;
	return query->focus.scope == SCOPE_ALL || filters ? FEED_MAIN : FEED_FOCUS;
}

/* Below the first page, the tabs share their demand, so that Tab starts nothing again. */
static scope_set scopes_of(const struct view_context *context, const struct view_query *query,
			   bool stacks)
{
	/* Callers and callees are made from the stacks of the page that leads to them. */
	enum page page = query->type->page == PAGE_FUNCTION ? PAGE_SAMPLES : query->type->page;
	scope_set scopes = SCOPE_BIT(SCOPE_ALL);

	if (query->type == &annotate_view)
		return scopes | ANNOTATION_SCOPES;
	if (!source_can(context->feeds.source, SOURCE_LIVE))
		return scopes | FILE_SCOPES;
	if (page == PAGE_DETAIL)
		scopes |= SCOPE_BIT(query->subject.scope);
	for (const struct view_type *const *type = view_types; *type; type++)
		if (*type == query->type || ((*type)->page == page && page != PAGE_COUNTERS))
			scopes |= SCOPE_BIT(view_query_scope(query, *type)) | (*type)->other_scopes;
	return (scopes & ~CALL_SCOPES) |
	       (stacks && scopes & CALL_SCOPES ? SCOPE_BIT(SCOPE_STACK) : 0);
}

/* Only samples say on which CPU a task ran. */
static void aim_at_recording(struct demand *demand, enum feed feed, struct time_range range)
{
	if (feed >= FEED_SAMPLES || demand->focus.scope == SCOPE_CPU)
		demand->collector = COLLECTOR_SAMPLING;
	if (feed < FEED_SAMPLES)
		demand->scopes &= ~CODE_SCOPES;
	demand->range = range;
	demand->regroup_ns = excess(range.to_ns, range.from_ns) / RANGE_PARTS;
}

enum feed view_add_demand(const struct view_context *context, const struct view_query *query,
			  const struct preferences *preferences, struct demand demands[FEED_COUNT])
{
	bool is_live = source_can(context->feeds.source, SOURCE_LIVE);
	enum feed feed = feed_of(context, query);
	bool stacks = preferences->stacks || query->waits;
	struct demand demand = { .scopes = scopes_of(context, query, stacks),
				 .regroup_ns = context->setup.regroup_ns,
				 .focus = feed == FEED_MAIN ? identity_of(SCOPE_ALL)
							    : query->focus };

	if (feed == FEED_FUNCTION)
		demand.function = function_of(&query->subject);
	if (is_live && feed >= FEED_SAMPLES) {
		demand.collector = COLLECTOR_SAMPLING;
		demand.events = query->waits ? context->off_cpu_event : query->sampled;
		demand.stacks = stacks;
		demand.scopes |= feed == FEED_FUNCTION ? demands[FEED_SAMPLES].scopes : 0;
	} else if (is_live) {
		demand.events = preferences->events;
		demand.set = preferences->events ? NULL : preferences->set;
		demand.metrics = preferences->metrics;
		demand.category = preferences->category;
		demand.idle_tasks = preferences->show_idle ||
				    (preferences->tree && query->tasks == SCOPE_PROCESS);
		demand.quantities = context->setup.quantities;
		demand.advice = true;
		demand.scopes |= feed == FEED_MAIN ? demands[FEED_MAIN].scopes : 0;
		/* CPUs cost nothing more than the machine's row, and then history has them. */
		demand.scopes |= context->setup.target ? 0 : SCOPE_BIT(SCOPE_CPU);
	} else if (feeds_can_seek(&context->feeds)) {
		aim_at_recording(&demand, feed, context->feeds.range);
	} else if (query->waits) {
		demand.collector = COLLECTOR_SAMPLING;
		demand.events = recorded_waits(context);
	}
	demand.cmdlines = is_live && (preferences->cmdlines || preferences->searches);
	memset(&demands[feed], 0, (FEED_COUNT - feed) * sizeof(*demands));
	demands[feed] = demand;
	return feed;
}

void view_set_query(struct view *view, const struct view_query *query)
{
	if (query->type != view->query.type) {
		if (view->query.type)
			view->query.type->ops->deinit(view);
		free(view->state);
		view->state = query->type ? xcalloc(1, query->type->ops->state_size) : NULL;
		view->active = view->sorted = NULL;
		memset(view->panes, 0, sizeof(view->panes));
	}
	view_query_copy(&view->query, query);
	view->is_laid_out = false;
}

void view_deinit(struct view *view)
{
	view_set_query(view, &(struct view_query){ 0 });
	name_unref(view->sort);
	name_unref(view->filter);
	for (enum pane_role role = 0; role < PANE_COUNT; role++)
		cursor_reset(&view->cursors[role]);
	folds_deinit(&view->folds);
	view_set_zoom(view, NULL);
	table_deinit(&view->namesakes);
	*view = (struct view){ 0 };
}

bool view_offers(const struct view *view, const struct view_type *type)
{
	return type->page == view_page(view) &&
	       (!type->ops->is_offered || type->ops->is_offered(view, type));
}

const char *view_title(const struct view *view, const struct view_type *type)
{
	if (type == &symbols_view || type == &other_profile_view)
		return view_shows_waits(view) == (type == &symbols_view) ? _("Waiting")
									 : _("Functions");
	if (type->title)
		return _(type->title);
	switch (view->query.tasks) {
	case SCOPE_THREAD:
		return _("Threads");
	case SCOPE_COMM:
		return _("Names");
	case SCOPE_CGROUP:
		return _("Cgroups");
	default:
		return _("Processes");
	}
}

int view_event(const struct view *view, const struct frame *frame)
{
	const struct column *column = view->sort ? column_find(frame->events, view->sort) : NULL;

	if (!column || (column->kind != COLUMN_COUNT && column->kind != COLUMN_RATE))
		column = column_find(frame->events, "share_pct");
	return column ? column->event : 0;
}

const struct event_info *view_sorted_event(const struct view *view)
{
	const struct frame *frame = view_frame(view);
	const char *sort = view->sort;
	const struct column *column = frame && sort ? column_find(frame->events, sort) : NULL;

	if (!column || column->event == NO_ID || !strcmp(column->key, "ipc"))
		return NULL;

	const struct event_info *event = &frame->events->events.items[column->event];

	return event->role == ROLE_CYCLES || event->role == ROLE_CLOCK ? NULL : event;
}

bool view_shows_waits(const struct view *view)
{
	const struct frame *frame = view_frame(view);

	return view->query.waits || (frame && frame_is_of_waits(frame));
}

bool view_offers_waits(const struct view *view)
{
	if (view_can(view, SOURCE_LIVE))
		return view->query.focus.scope != SCOPE_CPU;
	return view_can(view, SOURCE_NARROWS) && recorded_waits(view->context);
}

void view_set_zoom(struct view *view, const struct call *call)
{
	call_ref(call);
	call_unref(view->zoom);
	view->zoom = call;
	view->is_laid_out = false;
}

bool view_offers_stacks(const struct view *view, const struct view_type *type UNUSED)
{
	return view_can(view, SOURCE_CALLERS);
}

const struct frame *view_stacks(const struct view *view)
{
	const struct frame *frame = view_frame(view);

	return frame && frame->scopes & SCOPE_BIT(SCOPE_STACK) && view_can(view, SOURCE_CALLERS)
		       ? frame
		       : NULL;
}

bool row_names_function(const struct row *row)
{
	return row_is_one_of(row, SCOPE_BIT(SCOPE_SYMBOL) | TREE_SCOPES) && row->id.dso &&
	       row->id.symbol && row->id.symbol != row->id.dso &&
	       strcmp(row->id.symbol, SYMBOL_LOADING) != 0;
}

void cursor_reset(struct cursor *cursor)
{
	identity_deinit(&cursor->id);
	*cursor = (struct cursor){ 0 };
}

static const char *known(const char *name)
{
	return name ? name : "?";
}

char *identity_label(const struct identity *id)
{
	switch (id->scope) {
	case SCOPE_CPU:
		return xasprintf("CPU %d", id->cpu);
	case SCOPE_CORE:
		return xasprintf(_("core %d"), id->core);
	case SCOPE_SOCKET:
		return xasprintf(_("socket %d"), id->socket);
	case SCOPE_NODE:
		return xasprintf(_("node %d"), id->node);
	case SCOPE_PROCESS:
		return xasprintf("%s %d", known(id->comm), id->pid);
	case SCOPE_THREAD:
		return xasprintf("%s %d/%d", known(id->comm), id->pid, id->tid);
	case SCOPE_COMM:
		return xstrdup(known(id->comm));
	case SCOPE_CGROUP:
		return xstrdup(known(id->cgroup_label ? id->cgroup_label : id->cgroup));
	default:
		return xstrdup(known(id->symbol ? id->symbol : id->dso));
	}
}
