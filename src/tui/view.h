/* Views: the table of their types, and what each one on the stack of drill-downs is given. */
#pragma once

#include "tui/canvas.h"
#include "tui/feeds.h"
#include "tui/folds.h"
#include "tui/terminal.h"

/* Every view, in the order of the tabs. NAME_view is defined in the file that draws it. */
/* clang-format off */
#define VIEWS(X) \
	X(overview) X(tasks) X(cpus) X(cores) X(sockets) X(nodes) X(target) \
	X(members) \
	X(other_profile) X(symbols) X(tree) X(bottom_up) X(flame) X(objects) X(sampled_tasks) \
	X(callers) X(callees) X(annotate) \
	X(charts) X(events) X(threads)
/* clang-format on */

/* Tab goes round the views of a page; Enter and Esc go from page to page. */
enum page { PAGE_COUNTERS, PAGE_MEMBERS, PAGE_SAMPLES, PAGE_FUNCTION, PAGE_DETAIL };

/* As the scope of a view type: whichever kind of task row the user chose. */
#define SCOPE_OF_TASKS SCOPE_COUNT
/* Rows that a source can be narrowed to. */
#define FOCUS_SCOPES (SCOPE_BIT(SCOPE_CPU) | TASK_SCOPES)

struct pane;
struct view;
struct view_type;

struct view_ops {
	size_t state_size; /* view->state is so many zeroed bytes when the view is opened */
	bool hides_summary;
	/* Optional: whether the type has something to show in place of this view. */
	bool (*is_offered)(const struct view *view, const struct view_type *type);
	/* Called before the two below if the frame, the screen or a setting has changed. */
	void (*layout)(struct view *view, struct rect area);
	void (*draw)(struct view *view);
	/* Cursor keys, the mouse, and keys of the view's own. True drills into the selected row. */
	bool (*input)(struct view *view, const struct input *input);
	/* Optional: is offered every key before its binding. True if it has dealt with it. */
	bool (*take_key)(struct view *view, const struct input *input);
	void (*deinit)(struct view *view);
};

struct view_type {
	const char *title; /* marked with N_(); NULL to name it after its task rows */
	enum page page;
	enum scope scope; /* of its main table; SCOPE_ALL for none */
	const struct view_ops *ops;
	const char *name;	/* in the settings file, for the views of PAGE_COUNTERS */
	scope_set other_scopes; /* that it shows as well */
};

#define DECLARE_VIEW(name) extern const struct view_type name##_view;
VIEWS(DECLARE_VIEW)
/* Both end with NULL. The names are those of the first types. */
extern const struct view_type *const view_types[];
const char *const *view_names(void);

/* The part of a view that decides what the source is asked for. Only ui_ask changes it. */
struct view_query {
	const struct view_type *type;
	enum scope tasks;
	struct identity focus;	 /* what the rows are narrowed to; SCOPE_ALL for nothing */
	struct identity subject; /* the row of a detail page, or the function in view */
	name_t sampled;		 /* the event to sample; NULL for the default */
	bool waits;		 /* time off the CPU is sampled instead */
};

/* Shared by all views, which only read it. */
struct view_context {
	struct ui_setup setup;
	struct preferences preferences;
	struct feeds feeds;
	name_t user; /* only this user's rows are shown; or NULL */
	name_t off_cpu_event;
	struct note_list notes, read_notes; /* the first hold for the whole run */
};

enum pane_role { PANE_MAIN, PANE_CPUS, PANE_COUNT };
enum heatmap_mode { HEATMAP_IF_NEEDED, HEATMAP_ALWAYS, HEATMAP_NEVER };

struct cursor {
	int index;
	int top;	    /* the first line shown */
	bool follows;	    /* the user has chosen a row, and the cursor stays on it */
	struct identity id; /* that row */
};

struct view {
	const struct view_context *context;
	struct view_query query;
	/* These stay when Tab changes the type. */
	name_t sort, filter;
	bool reverse;
	enum heatmap_mode heatmap;
	struct cursor cursors[PANE_COUNT];
	struct folds folds;
	const struct call *zoom; /* the call that fills the flame graph's width; or NULL */
	struct table namesakes;	 /* see tui/row_name.h; made at each layout */
	/* These are the type's. Any pane may be NULL. */
	void *state;
	struct pane *panes[PANE_COUNT];
	struct pane *active; /* has the cursor */
	struct pane *sorted; /* is what the sort keys act on */
	bool is_laid_out;    /* clear it to have layout called again */
};

/* *to must be zeroed or hold a query, which is released. */
void view_query_copy(struct view_query *to, const struct view_query *from);
/* The scope of the main table that a type has for this query. */
enum scope view_query_scope(const struct view_query *query, const struct view_type *type);
/* Adds a view's demand to those of the views below it, and returns its feed. */
enum feed view_add_demand(const struct view_context *context, const struct view_query *query,
			  const struct preferences *preferences, struct demand demands[FEED_COUNT]);
/* Gives a zeroed or open view another query, and fresh state if that is of another type. */
void view_set_query(struct view *view, const struct view_query *query);
/* Leaves it zeroed. */
void view_deinit(struct view *view);

/* Whether the type belongs to the view's page, and has something to show here. */
bool view_offers(const struct view *view, const struct view_type *type);
/* Translated. */
const char *view_title(const struct view *view, const struct view_type *type);
/* The event whose samples are weighed: that of the sorted count or rate, or else the first. */
int view_event(const struct view *view, const struct frame *frame);
/* The event behind the sorted column; NULL where the default, cycles with instructions, is it. */
const struct event_info *view_sorted_event(const struct view *view);
/* Whether its samples are of time off the CPU. */
bool view_shows_waits(const struct view *view);
/* Whether the source has both those and others, for the view's focus. */
bool view_offers_waits(const struct view *view);
void view_set_zoom(struct view *view, const struct call *call);
/* As is_offered, for a type that is made from stacks. */
bool view_offers_stacks(const struct view *view, const struct view_type *type);
/* The frame on show, if it has stacks; or NULL. */
const struct frame *view_stacks(const struct view *view);
/* False for NULL, a task's name, and what only stands in for a function, such as [truncated]. */
bool row_names_function(const struct row *row);
void cursor_reset(struct cursor *cursor);
/* Names a row in a few words: "CPU 3", "nginx 812". To be freed. */
char *identity_label(const struct identity *id);

static inline bool view_can(const struct view *view, enum source_capability capability)
{
	return source_can(view->context->feeds.source, capability);
}

/* The interval or total on show; NULL if there is none yet. */
static inline const struct frame *view_frame(const struct view *view)
{
	return feeds_frame(&view->context->feeds);
}

static inline const struct frame *view_baseline(const struct view *view)
{
	return view->context->feeds.shown->baseline;
}

static inline enum page view_page(const struct view *view)
{
	return view->query.type->page;
}

static inline bool type_needs_stacks(const struct view_type *type)
{
	return SCOPE_BIT(type->scope) & CALL_SCOPES;
}

static inline struct function_id function_of(const struct identity *id)
{
	return (struct function_id){ id->symbol, id->dso, id->address };
}

static inline bool page_shows_samples(enum page page)
{
	return page == PAGE_SAMPLES || page == PAGE_FUNCTION;
}

static inline bool view_shows_samples(const struct view *view)
{
	return page_shows_samples(view_page(view));
}

/* False for NULL, [other] and [idle]. */
static inline bool row_is_one_of(const struct row *row, scope_set scopes)
{
	return row && row->id.kind == ROW_NORMAL && SCOPE_BIT(row->id.scope) & scopes;
}
