#include "cli/output.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/nls.h"
#include "base/stall.h"
#include "base/write.h"
#include "cli/baseline.h"
#include "cli/column_keys.h"
#include "cli/files.h"
#include "cli/process_names.h"
#include "cli/profile_notes.h"
#include "file/recorder/reader.h"
#include "report/pprof.h"

#define DEFAULT_WIDTH 80
#define DEFAULT_HEIGHT 24
#define DELAY_TOLERANCE 0.5

/* JSON is a recording, so it has all stacks; or none if cut short, as a part would mislead. */
static bool stores_stacks(const struct options *options)
{
	/* The recorder takes stacks even while it prints counts. */
	if (options->record && options_demand(options).collector == COLLECTOR_COUNTING)
		return false;
	return options->format == REPORT_JSON && options->sampling.call_graph && !options->dump &&
	       !options->selection.top && !options->selection.filter;
}

/* Function rows also tell whether a file has stacks, and which names a mistyped one is near. */
static scope_set scopes_needed(const struct options *options)
{
	scope_set scopes = options->scopes & ~SCOPE_BIT(SCOPE_CALL);

	if (options->scopes & SCOPE_BIT(SCOPE_CALL) || options->flame || options->pprof ||
	    stores_stacks(options))
		scopes |= SCOPE_BIT(SCOPE_STACK) | SCOPE_BIT(SCOPE_SYMBOL);
	if (options->function.symbol || (options->input && options->sampling.call_graph))
		scopes |= SCOPE_BIT(SCOPE_SYMBOL);
	return scopes;
}

static void configure_report(struct output *output)
{
	const struct options *options = output->options;
	struct report_config *config = &output->config;
	bool finite = options->command || options->input;
	struct winsize size;

	options_describe_target(options, &output->subject);
	output->totals = finite || options->summary;
	config->format = options_only_export(options) ? REPORT_NOTES_ONLY : options->format;
	config->notes = stderr;
	config->scopes = options->scopes;
	if (options->format == REPORT_JSON)
		config->scopes |= (scopes_needed(options) & ~SCOPE_BIT(SCOPE_STACK)) |
				  (stores_stacks(options) ? SCOPE_BIT(SCOPE_STACK) : 0);
	config->tree_direction = options->tree_direction;
	config->task_trees = options->task_trees;
	config->hides_cmdlines =
		options->selection.filter && !options->input && !options_show_cmdlines(options);
	config->advises = options_demand(options).advice;
	config->function = options->function;
	config->selection = options->selection;
	config->columns = options->columns;
	config->separator = options->separator;
	config->subject = output->subject.items;
	config->intervals = !finite || options->delay_ns;
	config->dates =
		options->input && (recorder_recognize(options->input) || options->from.kind ||
				   options->to.kind || options->delay_ns >= 60 * NS_PER_S);
	config->clock_times = (!finite || config->dates) && options->delay_ns % NS_PER_S == 0;
	config->comparison = options->baseline ? &output->comparison : NULL;
	config->fits_screen = options->format == REPORT_TEXT && isatty(output->file.fd);
	config->width = DEFAULT_WIDTH;
	config->height = DEFAULT_HEIGHT;
	if (!ioctl(output->file.fd, TIOCGWINSZ, &size) && size.ws_col >= DEFAULT_WIDTH / 2) {
		config->width = size.ws_col;
		config->height = size.ws_row;
	}
}

struct error *output_open(struct output *output, const struct options *options)
{
	*output = (struct output){ .options = options };
	TRY(files_check(options));
	if (options->set && options->input && recorder_recognize(options->input) &&
	    output_demand(output).collector == COLLECTOR_SAMPLING)
		return error_new(ERROR_USAGE,
				 _("the recorder samples only the clock, so -g is for its counts"));
	if (options->baseline)
		TRY(baseline_load(&output->comparison, options, output_demand(output)));
	TRY(report_file_open(&output->file, options));
	output->config.out = output->file.stream;
	configure_report(output);

	struct report_config frames = output->config;

	if (options->dump) {
		frames.format = REPORT_NOTES_ONLY;
		listing_writer_init(&output->dump, &output->config,
				    options->dump == DUMP_SAMPLES ? "sample" : "record");
	}
	output->report = report_create(&frames);
	if (options->prometheus)
		output->prometheus =
			prometheus_create(options->prometheus, output_demand(output).scopes);
	return NULL;
}

static struct error *write_profile(const struct output *output, const char *path,
				   void (*encode)(struct buffer *, const struct frame *,
						  const struct flame_options *))
{
	AUTO_VEC struct buffer content = { 0 };

	if (!path)
		return NULL;
	if (!output->total)
		return error_new(ERROR_SYSTEM,
				 _("%s was not written: the run ended before its totals"), path);
	if (!(output->total->scopes & SCOPE_BIT(SCOPE_STACK)))
		return error_new(
			ERROR_FORMAT,
			_("%s was not written: there are no stacks; record with --call-graph"),
			path);
	encode(&content, output->total,
	       &(struct flame_options){ .title = output->subject.items,
					.comparison = output->config.comparison });
	return replace_file(path, &content, REPLACE_CACHED);
}

struct error *output_close(struct output *output, struct error *error)
{
	error = report_file_close(&output->file, error);
	if (error && error->errnum == EPIPE)
		error_free(steal(error));
	if (!error)
		error = write_profile(output, output->options->flame, flame_write);
	if (!error)
		error = write_profile(output, output->options->pprof, pprof_write);
	report_destroy(output->report);
	listing_writer_deinit(&output->dump);
	prometheus_destroy(output->prometheus);
	comparison_deinit(&output->comparison);
	frame_unref(output->total);
	vec_free(&output->subject);
	return error;
}

struct demand output_demand(const struct output *output)
{
	const struct selection *selection = &output->options->selection;
	struct demand demand = options_demand(output->options);

	demand.scopes = scopes_needed(output->options) | SCOPE_BIT(SCOPE_ALL);
	if (output->options->input && demand.scopes & CODE_SCOPES)
		demand.collector = COLLECTOR_SAMPLING;
	if (!output->totals && !output->options->record && !output->options->tree &&
	    !selection->sort && !selection->reverse && !selection->filter)
		demand.top = selection->top;
	if (output->options->prometheus && output->options->target.kind == TARGET_MACHINE)
		demand.scopes |= SCOPE_BIT(SCOPE_CPU);
	return demand;
}

static struct error *check_all_counted(const struct frame *frame)
{
	const struct row *all = frame_all(frame);

	if (frame->events->lacks_pmu)
		return error_new(ERROR_UNSUPPORTED, _("--strict: %s was not counted"), "cycles");
	vec_foreach (event, &frame->events->events) {
		enum value_state state = all->values[event - frame->events->events.items].state;

		if (!event->auxiliary && (event->unsupported || state >= VALUE_NOT_COUNTED))
			return error_new(ERROR_UNSUPPORTED, _("--strict: %s was not counted"),
					 event->name);
	}
	return NULL;
}

/* Only samples can be cut into intervals, and their reader says why if they cannot. */
static void note_unused_delay(const struct output *output, struct frame *first)
{
	double delay = ns_to_seconds(output->options->delay_ns);
	double length = ns_to_seconds(first->interval_ns);
	bool has_samples = first->sampling.records.count && first->events->events.count &&
			   first->events->events.items[0].sampled;

	if (first->kind != FRAME_INTERVAL) {
		if (!has_samples || first->sampling.last_ns)
			notes_add(&first->notes, "no_intervals",
				  _("the file has only totals, so the delay has no effect"));
	} else if (length > delay * (1 + DELAY_TOLERANCE)) {
		notes_add(
			&first->notes, "own_intervals",
			_("the file's own intervals of %.3g s are shown; a delay cuts only perf.data's samples"),
			length);
	}
}

/* A file has no row of a task that slept, so it cannot tell that from a mistyped name. */
static bool lacks_target(const struct options *options, const struct frame *total)
{
	return options->input && target_narrows(&options->target) &&
	       row_is_idle(frame_all(total), total->events->events.count);
}

const char *output_why_incomplete(const struct output *output)
{
	if (output->has_several_totals)
		return _("the file has several runs; take one with --from and --to");
	if (output->total->is_damaged)
		return _("a part of the file is missing");
	if (lacks_target(output->options, output->total))
		return _("the file has nothing of that target");
	return NULL;
}

static void keep_total(struct output *output, struct frame *total)
{
	output->has_several_totals |= output->total != NULL;
	if (output->total && (output->options->flame || output->options->pprof))
		notes_add(&total->notes, "several_profiles",
			  _("the file has several runs; --flame and --pprof show the last"));
	frame_unref(output->total);
	output->total = frame_ref(total);
}

struct error *output_frame(struct output *output, struct frame *frame)
{
	const struct options *options = output->options;
	bool is_interval = frame->kind == FRAME_INTERVAL;

	if (options->off_cpu && options->input && !frame_is_of_waits(frame))
		return error_new(ERROR_USAGE,
				 _("%s has no time off the CPU: record with --off-cpu -w FILE"),
				 options->input);
	TRY(files_check_sources(options, frame));
	if (options->selection.filter && !options->input)
		process_names_hide_own(frame);
	if (options->baseline)
		baseline_follow(&output->comparison, options, frame);
	if (is_interval && output->prometheus)
		TRY(prometheus_write(output->prometheus, frame));
	if (is_interval ? !output->config.intervals : !output->totals)
		return NULL;
	if (output->checks_keys)
		TRY(column_keys_check(output->options, frame->events));
	column_keys_note_lacking(output->options, frame);
	if (options->input && options->delay_ns && !output->had_interval)
		note_unused_delay(output, frame);
	output->had_interval |= is_interval;
	if (frame->kind == FRAME_TOTAL && lacks_target(options, frame))
		notes_add(
			&frame->notes, "target_not_found",
			_("the file has nothing of that target: it did not run then, was not recorded, or is mistyped"));
	if (frame->kind == FRAME_TOTAL || !output->totals)
		profile_notes_add(options, frame);
	if (frame->kind == FRAME_TOTAL && (options->flame || options->pprof || options->fail_if))
		keep_total(output, frame);

	/* A short last interval may end before every group has had its turn. */
	bool is_strict = options->strict && !frame->cut_short;

	/* A run that fails does not replace an earlier report. */
	if (is_strict && output->file.is_stale)
		TRY(check_all_counted(frame));
	stall_guard_begin();

	int result = report_frame(output->report, frame);

	stall_guard_end();
	if (result < 0)
		return report_file_error(&output->file, result);
	return is_strict ? check_all_counted(frame) : NULL;
}
