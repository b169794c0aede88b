#include "cli/dashboard.h"

#include <errno.h>
#include <unistd.h>

#include "base/nls.h"
#include "base/stall.h"
#include "base/text.h"
#include "base/write.h"
#include "cli/column_keys.h"
#include "cli/commands.h"
#include "cli/files.h"
#include "cli/loop.h"
#include "cli/process_names.h"
#include "cli/settings.h"
#include "cli/sources.h"
#include "file/span.h"
#include "report/pprof.h"
#include "sample/waits.h"
#include "sys/clock.h"
#include "task/target.h"
#include "tui/chart.h"
#include "tui/keys.h"

#define PROGRESS_PERIOD_NS (100 * NS_PER_MS)

struct dashboard {
	const struct options *options;
	const char *title; /* of the target; empty for the machine */
	struct opened_source opened;
	struct loop loop;
	struct ui *ui;
	bool keys_checked; /* those of --sort and --columns, against the source's events */
	uint64_t next_progress_ns;
	VEC(struct input) keys; /* read from the terminal, but not yet handled */
	bool can_cancel;	/* the progress on show says that Esc does */
	bool is_overtaken;	/* the read was broken off, as a key has made it needless */
};

static void handle_signal(struct dashboard *dashboard, enum wake wake)
{
	if (wake == WAKE_QUIT) {
		stall_note_signal(dashboard->loop.quit_signal);
		ui_quit(dashboard->ui);
	}
	if (wake == WAKE_SUSPEND) {
		terminal_leave();
		loop_suspend();
	}
	if (wake == WAKE_SUSPEND || wake == WAKE_CONTINUE || wake == WAKE_RESIZE)
		terminal_reset();
}

/* One read of a file can take long, so this answers q, Esc and signals. Other keys wait. */
static bool show_progress(void *context, double fraction)
{
	struct dashboard *dashboard = context;
	bool is_cancelled = false;
	struct input input;

	if (sys_now_ns() < dashboard->next_progress_ns)
		return !ui_has_quit(dashboard->ui);
	dashboard->next_progress_ns = sys_now_ns() + PROGRESS_PERIOD_NS;
	handle_signal(dashboard, loop_poll(&dashboard->loop));
	while (terminal_read(&input)) {
		if (input_is(&input, "q"))
			ui_quit(dashboard->ui);
		else if (input_is(&input, "Esc") && dashboard->can_cancel)
			is_cancelled = true;
		else
			vec_push(&dashboard->keys, input);
	}
	if (is_cancelled)
		dashboard->keys.count = 0;
	dashboard->can_cancel = ui_draw_progress(dashboard->ui, fraction);
	if (!dashboard->can_cancel)
		chart_progress(dashboard->title, fraction);
	dashboard->is_overtaken = dashboard->can_cancel && dashboard->loop.is_reading &&
				  dashboard->keys.count && key_moves_in_time(dashboard->keys.items);
	return !ui_has_quit(dashboard->ui) && !is_cancelled && !dashboard->is_overtaken;
}

static void delay_progress(struct dashboard *dashboard)
{
	dashboard->next_progress_ns = sys_now_ns() + PROGRESS_PERIOD_NS;
	dashboard->can_cancel = false;
}

static struct error *take_frame(struct dashboard *dashboard, struct frame *frame)
{
	const struct options *options = dashboard->options;
	bool is_live = source_can(dashboard->opened.source, SOURCE_LIVE);

	if (!dashboard->keys_checked)
		TRY(column_keys_check(options, frame->events));
	dashboard->keys_checked = true;
	if (!is_live ||
	    (frame->number == 1 && frame->collector == options_demand(options).collector))
		column_keys_note_lacking(options, frame);
	if (is_live && options->selection.filter)
		process_names_hide_own(frame);
	ui_add_frame(dashboard->ui, frame);
	if (is_live && frame->number == options->iterations)
		ui_quit(dashboard->ui);
	return NULL;
}

static bool has_key(struct dashboard *dashboard)
{
	struct input input;

	if (!dashboard->keys.count && terminal_read(&input))
		vec_push(&dashboard->keys, input);
	return dashboard->keys.count;
}

/* Keys that wait are handled together and drawn once, but only after frames that are due. */
static void take_keys(struct dashboard *dashboard)
{
	struct ui *ui = dashboard->ui;
	struct feeds *feeds = &ui_context(ui)->feeds;

	feeds->is_behind |= dashboard->is_overtaken;
	dashboard->is_overtaken = false;
	delay_progress(dashboard);
	while (!ui_has_quit(ui) && !dashboard->opened.source->is_due) {
		if (feeds->is_behind &&
		    !(has_key(dashboard) && key_moves_in_time(dashboard->keys.items))) {
			ui_catch_up(ui);
			continue;
		}
		if (!has_key(dashboard))
			break;

		struct input input = dashboard->keys.items[0];

		vec_remove(&dashboard->keys, 0);
		ui_input(ui, &input);
	}
}

static struct error *handle_next(struct dashboard *dashboard)
{
	struct loop *loop = &dashboard->loop;
	enum wake wake;

	if (!loop->is_reading && !loop->source->is_due) {
		loop_allow_interrupts(loop, false);
		ui_draw(dashboard->ui);
	}

	struct error *error = loop_next(loop, &wake);

	if (wake == WAKE_FRAME)
		return take_frame(dashboard, loop->frame);
	if (wake == WAKE_DRAINED)
		TRY(ui_end_frames(dashboard->ui, error));
	if (wake == WAKE_TIMER) {
		delay_progress(dashboard);
		ui_tick(dashboard->ui);
	}
	if (wake == WAKE_DRAINED || wake == WAKE_INPUT || wake == WAKE_TIMER)
		take_keys(dashboard);
	else
		handle_signal(dashboard, wake);
	return NULL;
}

static struct error *take_terminal(struct dashboard *dashboard)
{
	TRY(terminal_open(&ui_context(dashboard->ui)->preferences));
	if (dashboard->options->input)
		chart_progress(dashboard->title, 0);
	return NULL;
}

static struct error *run(struct dashboard *dashboard)
{
	struct ui *ui = dashboard->ui;
	bool is_live = source_can(dashboard->opened.source, SOURCE_LIVE);
	/* A mistake on the command line is fatal, but one in a saved set is not. */
	bool set_is_optional = !dashboard->options->set;

	TRY(loop_catch_signals(&dashboard->loop, true));
	/* A live source fails before the screen is taken over; any other shows its progress there.
	 */
	if (is_live)
		TRY(ui_start(ui, set_is_optional));
	TRY(take_terminal(dashboard));
	dashboard->loop.input_fd = terminal_descriptor();
	delay_progress(dashboard);
	if (!is_live) {
		loop_allow_interrupts(&dashboard->loop, true);
		TRY(ui_start(ui, set_is_optional));
	}
	while (!ui_has_quit(ui))
		TRY(handle_next(dashboard));
	return NULL;
}

static void override_preferences(struct preferences *preferences, const struct options *options)
{
	if (options->delay_ns)
		preferences->delay_ns = options->delay_ns;
	preferences->stacks = options->sampling.call_graph && !options->off_cpu;
	preferences->tree = options->task_trees;
	preferences->searches = options_demand(options).cmdlines;
	preferences->idle_is_implied =
		!preferences->show_idle && target_names_tasks(&options->target);
	if (options->selection.show_idle)
		preferences->show_idle = true;
	if (options->selection.sort)
		name_set(&preferences->sort, options->selection.sort);
	if (options->selection.sort || options->selection.reverse)
		preferences->reverse = options->selection.reverse;
	if (options->events || options->set || options->metrics) {
		name_set(&preferences->metrics, options->metrics);
		name_set(&preferences->events, options->events);
		name_set(&preferences->set, options->set);
	}
}

static void set_timer(void *context, uint64_t first_ns, uint64_t delay_ns)
{
	loop_set_timer(&((struct dashboard *)context)->loop, first_ns, delay_ns);
}

static struct error *resolve_range(struct time_range span, bool has_clock, struct typed_moment from,
				   struct typed_moment to, struct time_range *out)
{
	return span_resolve(&(struct file_span){ span, has_clock }, from, to, out);
}

static bool has_extension(const char *path, const char *extension)
{
	const char *dot = strrchr(path, '.');

	return dot && !strcasecmp(dot, extension);
}

/* No shell has seen what was typed. */
static char *expand_home(const char *path)
{
	const char *home = secure_getenv("HOME");

	return home && starts_with(path, "~/") ? xasprintf("%s%s", home, path + 1) : xstrdup(path);
}

static struct error *export(void *context, const struct export_request *request)
{
	const struct dashboard *dashboard = context;
	struct options options = *dashboard->options;
	AUTO_FREE char *path = expand_home(request->path);
	AUTO_VEC struct buffer title = { 0 }, content = { 0 };
	bool is_svg = has_extension(path, ".svg");

	if (!is_svg && !has_extension(path, ".gz") && !has_extension(path, ".pprof"))
		return error_new(
			ERROR_USAGE,
			_("%s: end the name with .svg for a flame graph, or .pb.gz for pprof"),
			path);
	*(is_svg ? &options.flame : &options.pprof) = path;
	TRY(files_check(&options));
	if (!request->replaces && !access(path, F_OK))
		return error_errno(EEXIST, _("cannot write %s"), path);
	buffer_puts(&title, dashboard->title);
	if (request->focus)
		buffer_join(&title, ": ", request->focus);
	(is_svg ? flame_write : pprof_write)(
		&content, request->frame,
		&(struct flame_options){
			.title = title.count ? title.items : NULL,
			.event = request->frame->events->events.items[request->event].name,
			.root = request->zoom,
		});
	return replace_file(path, &content, REPLACE_CACHED);
}

static struct error *show(struct dashboard *dashboard, const struct preferences *preferences,
			  const struct note_list *mistakes)
{
	const struct options *options = dashboard->options;
	struct source *source = dashboard->opened.source;
	struct ui_setup setup = {
		.selection = options->selection,
		.columns = options->columns,
		.target = *dashboard->title ? dashboard->title : NULL,
		.scopes = options->scopes,
		.first_scope = options->first_scope,
		.quantities = options_demand(options).quantities,
		.off_cpu_event = OFF_CPU_EVENT,
		.starts_with_waits = options->off_cpu,
		.from = options->from,
		.to = options->to,
		.regroup_ns = options_demand(options).regroup_ns,
		.parse_delay = delay_parse,
		.resolve_range = resolve_range,
		.save = settings_save,
		.export = export,
		.set_timer = set_timer,
		.context = dashboard,
	};

	loop_init(&dashboard->loop, source);
	dashboard->keys_checked = source_can(source, SOURCE_SELECTS_EVENTS);
	dashboard->ui = ui_create(&setup, preferences, mistakes, source, &key_bar);

	struct error *error = run(dashboard);

	terminal_close();
	/* A read that the user broke off has not failed. */
	if (ui_has_quit(dashboard->ui))
		error_free(steal(error));
	ui_destroy(dashboard->ui);
	loop_deinit(&dashboard->loop);
	vec_free(&dashboard->keys);
	return error;
}

enum exit_status dashboard_run_titled(const struct options *options, const char *title)
{
	struct dashboard dashboard = { .options = options,
				       .title = title,
				       .opened.config = sources_config(options) };
	struct source_config *config = &dashboard.opened.config;
	struct preferences preferences;
	struct note_list mistakes = { 0 };

	settings_load(&preferences, &mistakes);
	override_preferences(&preferences, options);
	config->delay_ns = options->delay_ns ? options->delay_ns : DEFAULT_DELAY_NS;
	config->best_effort = config->optional_scopes = config->time_sliced = config->rewinds =
		true;
	config->stacks_on_demand = true;
	config->progress = show_progress;
	config->progress_context = &dashboard;

	struct error *error = sources_open(&dashboard.opened, options);

	if (dashboard.opened.sampled_set)
		name_set(&preferences.events, dashboard.opened.sampled_set);
	if (!error)
		error = show(&dashboard, &preferences, &mistakes);
	preferences_deinit(&preferences);
	notes_deinit(&mistakes);
	return message_error(sources_close(&dashboard.opened, error));
}

enum exit_status dashboard_run(const struct options *options)
{
	AUTO_VEC struct buffer target = { 0 };

	options_describe_target(options, &target);
	return dashboard_run_titled(options, buffer_text(&target));
}
