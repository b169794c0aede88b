#include "cli/baseline.h"

#include <math.h>

#include "base/nls.h"
#include "file/input.h"
#include "file/recorder/reader.h"
#include "model/pairing.h"
#include "model/total.h"

#define LENGTH_TOLERANCE 0.05

/* A file of a live run is of that run's target already, but the recorder has everything. */
static bool takes_target(const struct options *options)
{
	return options->input ||
	       (options->target.kind != TARGET_COMMAND && options->target.kind != TARGET_USER &&
		recorder_recognize(options->baseline));
}

struct error *baseline_load(struct comparison *comparison, const struct options *options,
			    struct demand demand)
{
	struct source_config config = { .from = options->baseline_from,
					.to = options->baseline_to,
					.optional_scopes = true };
	CLEANUP(source_destroy) struct source *source = NULL;
	CLEANUP(frame_unref) struct frame *total = NULL;

	if (takes_target(options))
		config.target = options->target;
	/* The events are matched by name, so the file need not choose among its own. */
	demand.events = demand.set = NULL;
	demand.regroup_ns = 0;
	TRY(input_open(options->baseline, &config, &source));
	TRY(source->ops->configure(source, &demand));
	for (bool has_several = false;;) {
		CLEANUP(frame_unref) struct frame *frame = NULL;

		TRY(source->ops->read(source, &frame));
		if (!frame)
			break;
		has_several |= total && total_ends_before(total, frame);
		if (has_several)
			notes_add(&frame->notes, "several_totals",
				  _("the file has several runs, of which the last is compared"));
		total_follow(&total, frame);
		measurement_add(&comparison->before, frame);
	}
	if (!total)
		return error_new(ERROR_FORMAT,
				 _("%s holds no figures: save a baseline with -j -o FILE"),
				 options->baseline);
	if (!comparison->before.total)
		measurement_add(&comparison->before, total);
	return NULL;
}

/* A command's output ends with its total, and perf.data does not say what it is of. */
static bool is_log(const struct measurement *measurement)
{
	return measurement->total->is_sum && !measurement->total->sampling.records.count &&
	       measurement_has_intervals(measurement);
}

static bool is_per_second(const struct comparison *comparison, const struct options *options)
{
	const struct frame *now = comparison->now.total;

	if (!now->interval_ns || !comparison->before.total->interval_ns)
		return false;
	if (options->from.kind || options->to.kind || options->baseline_from.kind ||
	    options->baseline_to.kind || is_log(&comparison->before))
		return true;
	if (!options->input)
		return !options->command;
	return is_log(&comparison->now) ||
	       (frame_all(now)->capacity.amount && measurement_has_intervals(&comparison->now));
}

static void note_events(const struct comparison *comparison, struct frame *total)
{
	vec_foreach (column, &total->events->columns) {
		if (column->kind != COLUMN_COUNT)
			continue;

		const struct event_info *event = &total->events->events.items[column->event];
		struct change change = compare_row(comparison, frame_all(total), column);

		if (!event->auxiliary && state_has_number(change.now.cell.state) &&
		    !state_has_number(change.before.cell.state))
			notes_add(&total->notes, "baseline_event",
				  _("the baseline did not count %s, or not in the same mode"),
				  event->name);
	}
}

static void note_rows(const struct frame *baseline, const struct options *options,
		      struct frame *total)
{
	scope_set wanted =
		(options->scopes & PAIRED_SCOPES) | (options->flame ? SCOPE_BIT(SCOPE_STACK) : 0);

	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		if (wanted & ~baseline->scopes & SCOPE_BIT(scope))
			notes_add(&total->notes, "baseline_rows",
				  _("the baseline has no '%s' rows; ask for them when saving it"),
				  scope_name(scope));
}

static void note_length(const struct comparison *comparison, struct frame *total)
{
	double before = ns_to_seconds(comparison->before.total->interval_ns);
	double now = ns_to_seconds(total->interval_ns);

	if (comparison->per_second && fabs(now - before) > before * LENGTH_TOLERANCE)
		notes_add(
			&total->notes, "baseline_length",
			_("the baseline lasted %.2f s and this run %.2f s, so they are compared per second"),
			before, now);
}

void baseline_follow(struct comparison *comparison, const struct options *options,
		     struct frame *frame)
{
	const struct frame *baseline = comparison->before.total;

	measurement_add(&comparison->now, frame);
	if (frame->kind != FRAME_TOTAL)
		return;
	comparison->per_second = is_per_second(comparison, options);

	const char *unlike = comparison_why_unlike(comparison);

	if (unlike)
		notes_add(&frame->notes, "baseline_target", "%s", unlike);
	else if (!options->input)
		note_length(comparison, frame);
	note_events(comparison, frame);
	note_rows(baseline, options, frame);
	vec_foreach (note, &baseline->notes)
		if (!notes_find(&frame->notes, note->code))
			notes_add(&frame->notes, "baseline_note", _("the baseline: %s"),
				  note->text);
}
