#include "tui/ui.h"

#include <malloc.h>
#include <sys/param.h>

#include "base/nls.h"
#include "base/units.h"
#include "tui/chart.h"
#include "tui/pane.h"
#include "tui/row_name.h"
#include "tui/seek.h"
#include "tui/terminal.h"
#include "tui/timeline_bar.h"

#define MOST_VIEWS 256
#define TICKS_PER_TRIM 64
#define MOST_MESSAGE_LINES 4
/* Long enough to mean something, and short enough not to be waited for. */
#define FIRST_FRAME_NS (200 * NS_PER_MS)

struct ui {
	struct view_context context;
	struct view views[MOST_VIEWS]; /* the first is always on PAGE_COUNTERS */
	size_t depth;
	bool counts_tasks; /* they have been shown, so their history goes on under every tab */
	bool fits_file;	   /* the first view has been chosen by what the file has */
	struct catalog sets, events;
	struct rect screen;
	struct header header;
	const struct dialog *keys, *dialog;
	void *dialog_state;
	char *message;
	unsigned int ticks;
	bool has_quit;
};

struct view *ui_view(struct ui *ui)
{
	return &ui->views[ui->depth - 1];
}

struct view_context *ui_context(struct ui *ui)
{
	return &ui->context;
}

const struct header *ui_header(const struct ui *ui)
{
	return &ui->header;
}

static bool can(const struct ui *ui, enum source_capability capability)
{
	return source_can(ui->context.feeds.source, capability);
}

static void set_top_view(struct ui *ui, size_t depth, const struct view_query *query)
{
	struct view *view = &ui->views[depth - 1];
	enum page page = query->type->page;

	if (depth > ui->depth && (page == PAGE_MEMBERS || page == PAGE_DETAIL)) {
		view->sort = name_ref(ui_view(ui)->sort);
		view->reverse = ui_view(ui)->reverse;
	}
	while (ui->depth > depth)
		view_deinit(&ui->views[--ui->depth]);
	ui->depth = depth;
	view->context = &ui->context;
	view_set_query(view, query);
}

static void open_view(struct ui *ui, const struct view_query *query, const char *sort, bool reverse)
{
	set_top_view(ui, ui->depth + 1, query);
	name_set(&ui_view(ui)->sort, sort);
	name_set(&ui_view(ui)->filter, ui->context.setup.selection.filter);
	ui_view(ui)->reverse = reverse;
}

static void open_first_views(struct ui *ui)
{
	const struct ui_setup *setup = &ui->context.setup;
	const struct preferences *preferences = &ui->context.preferences;
	const struct view_type *named = NULL;
	enum scope first = setup->first_scope;
	scope_set tasks = setup->scopes & TASK_SCOPES;
	struct view_query query = { .type = view_types[preferences->view],
				    .tasks = preferences->tasks,
				    .focus = identity_of(SCOPE_ALL),
				    .subject = identity_of(SCOPE_ALL) };

	if (tasks) {
		query.tasks = SCOPE_BIT(first) & tasks ? first : (enum scope)__builtin_ctz(tasks);
		query.type = setup->scopes & SCOPE_BIT(SCOPE_CPU) ? &overview_view : &tasks_view;
	}
	for (const struct view_type *const *type = view_types; *type && !named; type++)
		if ((*type)->scope == first && first != SCOPE_ALL && !(first == SCOPE_CPU && tasks))
			named = *type;
	if (named && named->page == PAGE_COUNTERS)
		query.type = named;
	open_view(ui, &query, preferences->sort, preferences->reverse);
	if (named && named->page == PAGE_SAMPLES) {
		query.type = named;
		query.sampled = preferences->events;
		query.waits = setup->starts_with_waits && can(ui, SOURCE_LIVE);
		open_view(ui, &query, setup->selection.sort, setup->selection.reverse);
	}
}

struct ui *ui_create(const struct ui_setup *setup, const struct preferences *preferences,
		     const struct note_list *notes, struct source *source,
		     const struct dialog *keys)
{
	struct ui *ui = xcalloc(1, sizeof(*ui));

	ui->context = (struct view_context){ .setup = *setup, .preferences = *preferences };
	name_ref(preferences->sort);
	name_ref(preferences->set);
	name_ref(preferences->events);
	name_ref(preferences->metrics);
	name_ref(preferences->category);
	notes_add_all(&ui->context.notes, notes);
	ui->keys = ui->dialog = keys;
	name_set(&ui->context.user, setup->selection.user);
	ui->context.off_cpu_event = name_new(setup->off_cpu_event);
	feeds_init(&ui->context.feeds, source);
	open_first_views(ui);
	if (notes->count)
		ui_say(ui, "%s", notes->items[0].text);
	return ui;
}

void ui_destroy(struct ui *ui)
{
	ui_open_dialog(ui, NULL);
	while (ui->depth)
		view_deinit(&ui->views[--ui->depth]);
	preferences_deinit(&ui->context.preferences);
	feeds_deinit(&ui->context.feeds);
	name_unref(ui->context.user);
	name_unref(ui->context.off_cpu_event);
	notes_deinit(&ui->context.notes);
	notes_deinit(&ui->context.read_notes);
	catalog_deinit(&ui->sets);
	catalog_deinit(&ui->events);
	free(ui->message);
	free(ui);
}

static void restart_timer(struct ui *ui)
{
	const struct view_context *context = &ui->context;
	uint64_t delay_ns = context->preferences.delay_ns;
	bool is_live = can(ui, SOURCE_LIVE);
	bool runs = is_live ? !context->feeds.has_ended : context->feeds.is_playing;

	context->setup.set_timer(context->setup.context,
				 is_live ? MIN(delay_ns, FIRST_FRAME_NS) : delay_ns,
				 runs ? delay_ns : 0);
}

/* The request's strings must be names that outlast any frame. */
static struct error *carry_out(struct ui *ui, const struct ui_request *request)
{
	const struct view_query *first = request->depth > 1 ? &ui->views[0].query : &request->query;
	bool counts_tasks = ui->counts_tasks || first->type->scope == SCOPE_OF_TASKS, reconfigured;
	struct preferences *preferences = &ui->context.preferences;
	struct demand demands[FEED_COUNT] = { 0 };

	if (counts_tasks)
		demands[FEED_MAIN].scopes = SCOPE_BIT(SCOPE_PROCESS) | SCOPE_BIT(first->tasks);
	for (size_t i = 0; i + 1 < request->depth; i++)
		view_add_demand(&ui->context, &ui->views[i].query, &request->preferences, demands);

	enum feed shown =
		view_add_demand(&ui->context, &request->query, &request->preferences, demands);

	TRY(feeds_request(&ui->context.feeds, demands, shown, &reconfigured));
	ui->counts_tasks = counts_tasks;
	name_set(&preferences->set, request->preferences.set);
	name_set(&preferences->events, request->preferences.events);
	name_set(&preferences->metrics, request->preferences.metrics);
	name_set(&preferences->category, request->preferences.category);
	preferences->show_idle = request->preferences.show_idle;
	preferences->idle_is_implied = request->preferences.idle_is_implied;
	preferences->cmdlines = request->preferences.cmdlines;
	preferences->stacks = request->preferences.stacks;
	preferences->tree = request->preferences.tree;
	preferences->searches = request->preferences.searches;
	set_top_view(ui, request->depth, &request->query);
	if (reconfigured)
		restart_timer(ui);
	return NULL;
}

static struct error *try_request(struct ui *ui, struct ui_request request)
{
	CLEANUP(name_unref) name_t set = name_new(request.preferences.set);
	CLEANUP(name_unref) name_t events = name_new(request.preferences.events);
	CLEANUP(name_unref) name_t category = name_new(request.preferences.category);
	struct ui_request own = { request.depth, .preferences = request.preferences };

	if (request.query.type == &other_profile_view) {
		request.query.type = &symbols_view;
		request.query.waits = !request.query.waits;
	}
	own.preferences.set = set;
	own.preferences.events = events;
	own.preferences.category = category;
	/* Turning stacks on or off starts the samples again, which must not drop the last ones. */
	if (ui->context.feeds.has_ended)
		own.preferences.stacks = ui->context.preferences.stacks;
	else
		own.preferences.stacks |=
			type_needs_stacks(request.query.type) && !request.query.waits;
	view_query_copy(&own.query, &request.query);

	struct error *error = carry_out(ui, &own);

	view_query_copy(&own.query, &(struct view_query){ 0 });
	return error;
}

struct ui_request ui_request_at(const struct ui *ui, size_t depth)
{
	return (struct ui_request){ depth, ui->views[depth - 1].query, ui->context.preferences };
}

struct ui_request ui_current(const struct ui *ui)
{
	return ui_request_at(ui, ui->depth);
}

bool ui_ask(struct ui *ui, struct ui_request request)
{
	const struct feeds *feeds = &ui->context.feeds;
	bool showed_samples = view_shows_samples(ui_view(ui));
	bool leaves_past =
		can(ui, SOURCE_LIVE) && feeds->shown->frozen && request.depth > ui->depth;

	if (request.depth > MOST_VIEWS) {
		ui_say(ui, _("Too many views are open; Esc goes back."));
		return false;
	}

	CLEANUP(error_free) struct error *error = try_request(ui, request);

	/* The symbols and stacks of the view before may have taken tens of megabytes. */
	if (showed_samples && !view_shows_samples(ui_view(ui)))
		malloc_trim(0);
	if (error)
		ui_say(ui, "%s", error->text);
	else if (leaves_past && !feeds->shown->frozen && view_shows_samples(ui_view(ui)) &&
		 !ui->message)
		ui_say(ui, _("These samples are of the present, not of the frozen interval."));
	return !error;
}

struct error *ui_start(struct ui *ui, bool set_is_optional)
{
	struct ui_request request = ui_current(ui);

	if (can(ui, SOURCE_SEEKS))
		TRY(seek_open(&ui->context.feeds, &ui->context.setup));
	if (set_is_optional && request.preferences.set && can(ui, SOURCE_SELECTS_EVENTS)) {
		if (ui_ask(ui, request))
			return NULL;
		request.preferences.set = NULL;
	}
	return try_request(ui, request);
}

void ui_step_view(struct ui *ui, int direction)
{
	struct ui_request request = ui_current(ui);
	int count = 0, at = 0;

	for (; view_types[count]; count++)
		if (view_types[count] == request.query.type)
			at = count;
	for (int step = 1; step < count; step++) {
		request.query.type = view_types[(at + count + step * direction) % count];
		/* That tab starts the samples again, so Tab does not go round through it. */
		if (request.query.type == &other_profile_view && direction > 0)
			continue;
		if (view_offers(ui_view(ui), request.query.type)) {
			ui_ask(ui, request);
			return;
		}
	}
}

void ui_add_frame(struct ui *ui, struct frame *frame)
{
	feeds_add(&ui->context.feeds, frame);
	ui_view(ui)->is_laid_out = false;
	if (ui->context.feeds.has_ended) {
		restart_timer(ui);
		ui_say(ui, _("The target has ended; these are its last figures."));
	}
}

/* Goes to a view for which the file has rows. */
static void fit_view_to_file(struct ui *ui, const struct frame *total)
{
	struct ui_request request = ui_current(ui);

	for (enum scope scope = SCOPE_PROCESS; scope <= SCOPE_CGROUP; scope++)
		if (!total->rows[request.query.tasks].count && total->rows[scope].count)
			request.query.tasks = scope;
	ui_ask(ui, request);
	if (!view_offers(ui_view(ui), request.query.type))
		ui_step_view(ui, 1);
	request = ui_current(ui);
	if (request.query.type == &target_view && total->rows[SCOPE_SYMBOL].count) {
		request.depth++;
		request.query.type = &symbols_view;
		ui_ask(ui, request);
	}
	if (!ui->context.setup.starts_with_waits || view_shows_waits(ui_view(ui)))
		return;
	request = ui_current(ui);
	request.query.type = &other_profile_view;
	if (view_offers(ui_view(ui), request.query.type))
		ui_ask(ui, request);
	else
		ui_say(ui, _("This file holds no time off the CPU."));
}

struct error *ui_end_frames(struct ui *ui, struct error *error)
{
	struct feeds *feeds = &ui->context.feeds;
	const struct timeline *whole = &feeds->timelines[FEED_MAIN];

	/* Expired frames leave free pages within the heap, which free() does not give back. */
	if (can(ui, SOURCE_LIVE) && ++ui->ticks % TICKS_PER_TRIM == 0)
		malloc_trim(0);
	if (can(ui, SOURCE_LIVE) || (error && feeds_show_main(feeds) && !feeds_can_seek(feeds)))
		return error;
	if (error) {
		ui_say(ui, "%s", error->text);
		feeds_discard(feeds);
	} else if (!feeds_show_main(feeds) && whole->frozen) {
		timeline_seek(feeds->shown, timeline_position(whole));
		feeds_show_range(feeds, feeds->range);
	} else if (feeds_show_main(feeds) && timeline_total(whole) && !ui->fits_file) {
		ui->fits_file = true;
		fit_view_to_file(ui, timeline_total(whole));
	}
	ui_view(ui)->is_laid_out = false;
	error_free(error);
	return NULL;
}

void ui_tick(struct ui *ui)
{
	struct feeds *feeds = &ui->context.feeds;
	CLEANUP(error_free) struct error *error = seek_step(feeds, ui_view(ui)->sort, 1);

	if (error)
		ui_say(ui, "%s", error->text);
	/* At its end, a recording is followed as it is written. */
	feeds->is_playing =
		!error && (feeds_can_seek(feeds) ||
			   feeds->shown->frozen != history_newest(&feeds->shown->history));
	ui_view(ui)->is_laid_out = false;
	restart_timer(ui);
}

void ui_catch_up(struct ui *ui)
{
	if (ui->context.feeds.is_behind)
		ui_ask(ui, ui_current(ui));
}

bool ui_draw_progress(struct ui *ui, double fraction)
{
	struct rect screen = screen_area();

	if (!can(ui, SOURCE_SEEKS) || memcmp(&screen, &ui->screen, sizeof(screen)) != 0)
		return false;
	timeline_bar_draw(ui_view(ui), ui->header.timeline);
	chart_progress_line(canvas_in(screen_bar(), 0), fraction);
	terminal_update();
	return true;
}

static void lay_out(struct ui *ui)
{
	struct view *view = ui_view(ui);
	struct rect screen = screen_area(), area = screen_body();

	if (view->is_laid_out && !memcmp(&screen, &ui->screen, sizeof(screen)))
		return;
	view->is_laid_out = true;
	ui->screen = screen;
	ui->header = header_layout(view, &area);
	namesakes_find(&view->namesakes, view_shows_samples(view) ? view_frame(view) : NULL);
	view->query.type->ops->layout(view, area);
}

void ui_input(struct ui *ui, const struct input *input)
{
	bool was_playing = ui->context.feeds.is_playing;

	if (!input->name[0])
		return;
	free(steal(ui->message));
	lay_out(ui);
	ui->dialog->input(ui, ui->dialog_state, input);
	if (was_playing != ui->context.feeds.is_playing)
		restart_timer(ui);
}

bool ui_click_header(struct ui *ui, const struct input *click)
{
	struct feeds *feeds = &ui->context.feeds;
	struct ui_request request = ui_current(ui);

	if (input_is_in(click, ui->header.timeline)) {
		seek_moment(feeds, ui_view(ui)->sort,
			    timeline_bar_moment_at(ui_view(ui), click->cell));
		ui_view(ui)->is_laid_out = false;
	} else if (input_is_in(click, ui->header.tabs)) {
		request.query.type = header_tab_at(&ui->header, ui_view(ui), click->cell);
		if (request.query.type)
			ui_ask(ui, request);
	} else {
		return false;
	}
	return true;
}

/* Over the foot of the view, so that nothing moves. */
static void draw_message(const char *message)
{
	struct rect body = screen_body(), unseen = { .width = body.width - 2 };
	int lines = draw_paragraph(unseen, 0, STYLE_BADGE, message);
	struct rect area = rect_take_bottom(&body, MIN(lines, MOST_MESSAGE_LINES));

	for (int line = 0; line < area.height; line++)
		canvas_fill(canvas_in(area, line), STYLE_BADGE);
	draw_paragraph((struct rect){ area.top, 1, area.height, unseen.width }, 0, STYLE_BADGE,
		       message);
}

static void advise_selected(struct ui *ui)
{
	const struct pane *pane = ui_view(ui)->active;
	const struct row *row = pane ? pane_selected(pane) : NULL;

	if (row_is_one_of(row, TASK_SCOPES & ~SCOPE_BIT(SCOPE_COMM)))
		feeds_advise(&ui->context.feeds, &row->id);
}

void ui_draw(struct ui *ui)
{
	lay_out(ui);
	advise_selected(ui);
	screen_erase();
	if (!ui->dialog->covers_view) {
		header_draw(&ui->header, ui_view(ui));
		ui_view(ui)->query.type->ops->draw(ui_view(ui));
	}
	ui->dialog->draw(ui, ui->dialog_state);
	if (ui->message)
		draw_message(ui->message);
	terminal_update();
}

const struct catalog *ui_sets(struct ui *ui)
{
	struct source *source = ui->context.feeds.source;

	if (!ui->sets.count)
		source->ops->list_sets(source, &ui->sets);
	return &ui->sets;
}

const struct catalog *ui_events(struct ui *ui)
{
	struct source *source = ui->context.feeds.source;

	if (!ui->events.count)
		source->ops->list_events(source, &ui->events);
	return &ui->events;
}

name_t ui_set_name(const struct ui *ui)
{
	const struct frame *frame = history_newest(&ui->context.feeds.shown->history);
	name_t chosen = ui->context.preferences.set;

	return chosen || !frame ? chosen : frame->events->set;
}

void *ui_open_dialog(struct ui *ui, const struct dialog *dialog)
{
	if (ui->dialog->deinit)
		ui->dialog->deinit(ui->dialog_state);
	free(ui->dialog_state);
	ui->dialog = dialog ? dialog : ui->keys;
	ui->dialog_state = dialog ? xcalloc(1, dialog->state_size) : NULL;
	return ui->dialog_state;
}

void ui_say(struct ui *ui, const char *format, ...)
{
	free(ui->message);
	ui->message = EXPAND_FORMAT(format);
}

void ui_set_delay(struct ui *ui, const char *typed)
{
	struct view_context *context = &ui->context;
	CLEANUP(error_free)
	struct error *error = context->setup.parse_delay(typed, &context->preferences.delay_ns);

	if (error)
		ui_say(ui, "%s", error->text);
	else
		restart_timer(ui);
}

void ui_save_settings(struct ui *ui)
{
	struct preferences saved = ui->context.preferences;
	const struct view *first = &ui->views[0];
	AUTO_FREE char *path = NULL;

	for (saved.view = 0; view_types[saved.view] != first->query.type;)
		saved.view++;
	saved.tasks = first->query.tasks;
	saved.sort = first->sort;
	saved.reverse = first->reverse;

	CLEANUP(error_free) struct error *error = ui->context.setup.save(&saved, &path);

	if (error)
		ui_say(ui, "%s", error->text);
	else
		ui_say(ui, _("Saved the settings in %s."), path);
	/* The picked events may have become a set. */
	catalog_deinit(&ui->sets);
}

void ui_quit(struct ui *ui)
{
	ui->has_quit = true;
}

bool ui_has_quit(const struct ui *ui)
{
	return ui->has_quit;
}
