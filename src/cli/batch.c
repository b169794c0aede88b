#include "cli/commands.h"

#include <assert.h>
#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/nls.h"
#include "base/stall.h"
#include "cli/gate.h"
#include "cli/loop.h"
#include "cli/output.h"
#include "cli/record.h"
#include "cli/sources.h"
#include "event/timers.h"
#include "model/runs.h"
#include "model/total.h"
#include "sys/clock.h"
#include "sys/command.h"

#define PROGRESS_PERIOD_NS (500 * NS_PER_MS)
#define PERF_OFF_CPU_EVENT "offcpu-time"

struct batch {
	const struct options *options;
	struct output output;
	struct opened_source opened;
	struct record_run record;
	struct loop loop;
	struct command command;
	int status;		   /* the command's */
	bool cannot_run;	   /* its exec failed, which the status says */
	bool interrupted;	   /* by a signal, so no further run starts */
	uint64_t interrupted_ns;   /* when the last one came */
	uint64_t patient_until_ns; /* after which another signal gives up on the command; or 0 */
	int left_on_signal;	   /* the one that did so, or 0 */
	uint64_t next_progress_ns;
	bool shows_progress;
};

static bool show_progress(void *context, double fraction)
{
	struct batch *batch = context;
	uint64_t now = sys_now_ns();

	if (now >= batch->next_progress_ns) {
		fprintf(stderr, "\rpmtop: %3.0f%%", 100 * fraction);
		batch->next_progress_ns = now + PROGRESS_PERIOD_NS;
		batch->shows_progress = true;
	}
	return true;
}

static void hide_progress(struct batch *batch)
{
	if (batch->shows_progress)
		fprintf(stderr, "\r%*s\r", (int)strlen("pmtop: 100%"), "");
	batch->shows_progress = false;
}

static struct error *flush_total(struct output *output, struct frame **total)
{
	CLEANUP(frame_unref) struct frame *frame = steal(*total);

	return frame ? output_frame(output, frame) : NULL;
}

/* The interval that a signal cuts short is printed only if a total follows it. */
static struct error *take_frame(struct output *output, struct frame *frame, bool is_final,
				struct frame **total)
{
	if (*total && total_ends_before(*total, frame))
		TRY(flush_total(output, total));
	if (!is_final || output->totals)
		TRY(output_frame(output, frame));
	/* A stored total has just been printed, in place of the sum. */
	if (frame->kind == FRAME_INTERVAL && output->totals)
		total_add(total, frame);
	else
		frame_unref(steal(*total));
	return NULL;
}

/*
 * What is typed at the terminal has reached the command already, and may be input to it. SIGHUP
 * and SIGQUIT make many programs reload or report.
 */
static void signal_command(struct batch *batch)
{
	int number = batch->loop.quit_signal;
	uint64_t now = sys_now_ns();

	if (batch->loop.quit_from_terminal)
		return;
	kill(batch->command.pid, number);
	if (number != SIGTERM && number != SIGINT)
		return;
	stall_note_signal(number);
	if (!batch->patient_until_ns)
		batch->patient_until_ns = now + SIGNAL_REPEAT_NS;
	else if (now >= batch->patient_until_ns)
		batch->left_on_signal = number;
}

/* Returns whether the signal ends the run. A command ends it by its exit, unless it will not. */
static bool handle_signal(struct batch *batch, enum wake wake)
{
	bool has_command = batch->options->command, ends = false;

	if (wake == WAKE_CHILD) {
		ends = sys_command_has_ended(&batch->command);
	} else if (wake == WAKE_QUIT) {
		batch->interrupted = true;
		batch->interrupted_ns = sys_now_ns();
		if (has_command)
			signal_command(batch);
		ends = !has_command || batch->left_on_signal;
	}
	if (!ends || !batch->interrupted)
		return ends;
	/* A signal that the command has long outlived is no reason to drop output. */
	if (sys_now_ns() - batch->interrupted_ns < SIGNAL_REPEAT_NS)
		stall_note_signal(batch->loop.quit_signal);
	loop_end_on_repeat();
	return true;
}

/* Of the recorder's frames, only the rows that were asked for are shown. *out may be NULL. */
static struct error *frame_to_show(struct batch *batch, struct frame **out)
{
	if (batch->record.recorder) {
		struct demand shown = output_demand(&batch->output);

		return record_frame(&batch->record, batch->loop.frame, &shown, out);
	}
	*out = frame_ref(batch->loop.frame);
	return NULL;
}

static struct error *watch(struct batch *batch, struct frame **total)
{
	struct loop *loop = &batch->loop;
	uint64_t intervals = 0;

	for (bool is_final = false, is_done = false;;) {
		enum wake wake;
		struct error *error = loop_next(loop, &wake);

		hide_progress(batch);
		TRY(error);
		if (wake == WAKE_FRAME) {
			CLEANUP(frame_unref) struct frame *frame = NULL;

			loop->frame->cut_short |= is_final;
			TRY(frame_to_show(batch, &frame));
			if (!frame)
				continue;
			TRY(take_frame(&batch->output, frame, is_final, total));
			if (frame->kind != FRAME_INTERVAL)
				continue;
			is_done = ++intervals == batch->options->iterations || frame->last;
			/* The other collector's frame of this tick is still to be recorded. */
			if (is_done && !batch->record.recorder)
				return NULL;
		} else if (wake == WAKE_DRAINED) {
			if (is_final || is_done || !source_can(loop->source, SOURCE_LIVE))
				return NULL;
		} else if (handle_signal(batch, wake)) {
			is_final = loop->source->is_due = true;
		}
	}
}

static uint64_t delay_of(const struct options *options)
{
	return options->delay_ns ? options->delay_ns : DEFAULT_DELAY_NS;
}

static struct error *start_command(struct batch *batch)
{
	int result = sys_command_release(&batch->command);

	if (!result)
		return NULL;
	batch->cannot_run = true;
	batch->status = result == -ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
	return error_errno(result, _("cannot run %s"), batch->options->command[0]);
}

/* perf records its off-CPU event beside others. A first, plain reading tells whether it has. */
static bool has_perf_off_cpu(struct batch *batch)
{
	struct source *source = batch->opened.source;
	struct source_config config = batch->opened.config;
	struct demand demand = { .scopes = SCOPE_BIT(SCOPE_ALL),
				 .events = PERF_OFF_CPU_EVENT,
				 .focus = identity_of(SCOPE_ALL) };
	CLEANUP(frame_unref) struct frame *frame = NULL;

	batch->opened.config.samples = batch->opened.config.records = NULL;

	CLEANUP(error_free) struct error *error = source->ops->configure(source, &demand);

	if (!error)
		error = source->ops->read(source, &frame);
	batch->opened.config = config;
	return !error && frame;
}

static struct error *measure(struct batch *batch, struct frame **total)
{
	struct source *source = batch->opened.source;
	struct demand demand = output_demand(&batch->output);
	uint64_t delay_ns = delay_of(batch->options);

	if (batch->opened.sampled_set)
		demand.events = batch->opened.sampled_set;
	if (batch->options->off_cpu && batch->options->input && has_perf_off_cpu(batch))
		demand.events = PERF_OFF_CPU_EVENT;
	TRY(batch->options->record ? record_start(&batch->record, batch->options, source, &demand)
				   : source->ops->configure(source, &demand));
	if (batch->options->command)
		TRY(start_command(batch));
	loop_set_timer(&batch->loop, delay_ns, delay_ns);
	return watch(batch, total);
}

/* Whatever became of the counting, a command that started runs to its end. */
static void finish_command(struct batch *batch, struct frame *total)
{
	struct source *source = batch->opened.source;
	bool started = batch->command.running;
	uint64_t sys_ns;

	for (enum collector id = 0; id < COLLECTOR_COUNT; id++)
		source->ops->stop(source, id);
	loop_set_timer(&batch->loop, 0, 0);
	for (bool ended = !started || sys_command_has_ended(&batch->command);
	     !ended && !batch->left_on_signal;) {
		enum wake wake;

		/* With nothing open, the source has no error to give. */
		error_free(loop_next(&batch->loop, &wake));
		ended = handle_signal(batch, wake);
	}

	if (batch->left_on_signal && !sys_command_has_ended(&batch->command)) {
		batch->status = STATUS_SIGNAL + batch->left_on_signal;
		if (total)
			notes_add(
				&total->notes, "command_running",
				_("the command did not end on the signal, and still runs as process %d"),
				batch->command.pid);
		return;
	}

	int status = sys_command_finish(&batch->command, &sys_ns);

	if (started)
		batch->status = status;
	/* /proc has this only in steps of 10 ms, which is all of a short command. */
	if (total && batch->options->target.kind == TARGET_COMMAND) {
		struct row *all = frame_all(total);

		all->sys_time =
			quantity_kernel_part(all->cpu_time, batch->command.reaped_ns, sys_ns);
		timers_fill(total);
	}
}

static struct error *run_once(struct batch *batch, struct frame **total)
{
	char **words = batch->options->command;

	if (!words)
		return measure(batch, total);

	int result = sys_command_hold(&batch->command, words, &batch->loop.original_mask);

	if (result < 0)
		return error_errno(result, _("cannot run %s"), words[0]);

	struct error *error = measure(batch, total);

	finish_command(batch, *total);
	return error;
}

static struct error *run_series(struct batch *batch)
{
	__attribute__((cleanup(run_list_deinit))) struct run_list runs = { 0 };
	CLEANUP(frame_unref) struct frame *total = NULL;

	while (runs.count < batch->options->repeat && !batch->status && !batch->interrupted) {
		TRY(run_once(batch, &total));
		assert(total);
		total->kind = FRAME_RUN;
		total->number = runs.count + 1;
		TRY(output_frame(&batch->output, total));
		/* A run that failed did other work, and would spoil the mean. */
		if (runs.count &&
		    (batch->status || !event_list_same(total->events, runs.items[0]->events)))
			break;
		vec_push(&runs, steal(total));
	}

	CLEANUP(frame_unref) struct frame *mean = runs_mean(&runs);

	if (runs.count < batch->options->repeat)
		notes_add(&mean->notes, "series_stopped",
			  _("the series stopped early: the figures are of %zu of %llu runs"),
			  runs.count, (unsigned long long)batch->options->repeat);
	return output_frame(&batch->output, mean);
}

static struct error *run_source(struct batch *batch)
{
	CLEANUP(frame_unref) struct frame *total = NULL;

	/* A source that does not wait has nothing to finish, so signals keep their default. */
	if (source_can(batch->opened.source, SOURCE_LIVE))
		TRY(loop_catch_signals(&batch->loop, false));
	batch->output.checks_keys = !source_can(batch->opened.source, SOURCE_SELECTS_EVENTS);
	if (batch->options->repeat)
		return run_series(batch);
	TRY(run_once(batch, &total));
	return flush_total(&batch->output, &total);
}

static struct source_config source_config_of(struct batch *batch)
{
	const struct options *options = batch->options;
	struct output *output = &batch->output;
	struct source_config config = sources_config(options);

	if (config.target.kind == TARGET_COMMAND)
		config.target.ids = (struct id_list){ &batch->command.pid, 1, 1 };
	if (options->record ||
	    (output->config.intervals && output_demand(output).collector == COLLECTOR_SAMPLING))
		config.delay_ns = delay_of(options);
	config.samples = options->dump == DUMP_SAMPLES ? &output->dump.listing : NULL;
	config.records = options->dump == DUMP_RECORDS ? &output->dump.listing : NULL;
	config.progress = isatty(STDERR_FILENO) && !options->dump ? show_progress : NULL;
	config.progress_context = batch;
	config.rewinds = options->off_cpu;
	return config;
}

static struct error *open_and_run(struct batch *batch)
{
	const struct options *options = batch->options;

	batch->opened.config = source_config_of(batch);
	batch->next_progress_ns = sys_now_ns() + PROGRESS_PERIOD_NS;
	if (options->input && !strcmp(options->input, "-"))
		loop_outlast_writer();
	TRY(sources_open(&batch->opened, options));
	loop_init(&batch->loop, batch->opened.source);

	struct error *error = record_finish(&batch->record, run_source(batch));

	loop_deinit(&batch->loop);
	return error;
}

/* The status for --fail-if, which takes the place of a command's own. */
static enum exit_status judge(const struct batch *batch)
{
	const struct options *options = batch->options;
	const struct frame *total = batch->output.total;

	if (batch->status) {
		message_print(_("the command failed with status %d, so --fail-if was not judged"),
			      batch->status);
		return STATUS_FAILURE;
	}
	if (!total || total->runs < options->repeat ||
	    (batch->interrupted && (options->command || options->iterations))) {
		message_print(_("the run ended early, so --fail-if was not judged"));
		return STATUS_NOT_JUDGED;
	}

	const char *why = output_why_incomplete(&batch->output);

	if (why) {
		message_print(_("--fail-if cannot be judged: %s"), why);
		return STATUS_NOT_JUDGED;
	}
	return gate_judge(options->fail_if, total, batch->output.config.comparison);
}

int batch_run(const struct options *options)
{
	struct batch batch = { .options = options };
	struct error *error = output_open(&batch.output, options);

	if (!error)
		error = sources_close(&batch.opened, open_and_run(&batch));

	/* A closed pipe is no error, but must not pass for a judgement. */
	if (options->fail_if && !batch.cannot_run)
		batch.status = error ? STATUS_NOT_JUDGED : (int)judge(&batch);

	bool is_recorded = options->recording && !error;
	bool is_stderr_json =
		options->format == REPORT_JSON && batch.output.file.fd == STDERR_FILENO;
	enum exit_status status = message_error(output_close(&batch.output, error));
	unsigned long samples = (unsigned long)batch.opened.samples_recorded;

	if (is_recorded && !is_stderr_json)
		message_print(P_("wrote %lu sample as perf.data; read it with: pmtop -i %s",
				 "wrote %lu samples as perf.data; read them with: pmtop -i %s",
				 samples),
			      samples, options->recording);
	if (!options->command)
		return status != STATUS_OK ? (int)status : batch.status;
	if (status != STATUS_OK && !batch.cannot_run)
		return STATUS_OWN_FAILURE;
	return batch.status;
}
