#include "cli/record.h"

#include "base/nls.h"
#include "cli/message.h"
#include "file/narrow.h"

/* Processes have rows only while they run or wait, so their age would say little. */
#define RECORDED_QUANTITIES \
	((quantity_set)(QUANTITY_BIT(LIFETIME) - (UINT32_C(1) << QUANTITY_FIRST_OPTIONAL)))

static struct demand counts_demand(const struct options *options, const struct demand *shown)
{
	struct demand demand = *shown;

	demand.collector = COLLECTOR_COUNTING;
	demand.scopes &= SCOPE_BIT(SCOPE_ALL) | SCOPE_BIT(SCOPE_THREAD);
	demand.scopes |= SCOPE_BIT(SCOPE_PROCESS);
	if (options->target.kind == TARGET_MACHINE)
		demand.scopes |= SCOPE_BIT(SCOPE_CPU) | SCOPE_BIT(SCOPE_CGROUP);
	demand.quantities |= RECORDED_QUANTITIES;
	demand.cmdlines = true;
	return demand;
}

struct error *record_start(struct record_run *run, const struct options *options,
			   struct source *source, const struct demand *shown)
{
	const struct demand counts = counts_demand(options, shown);
	/* A clock takes no counter from the counts. */
	const struct demand stacks = { .collector = COLLECTOR_SAMPLING,
				       .scopes = SCOPE_BIT(SCOPE_ALL) | SCOPE_BIT(SCOPE_STACK),
				       .events = "cpu-clock",
				       .focus = identity_of(SCOPE_ALL),
				       .stacks_by_task = true,
				       .cmdlines = true };

	TRY(recorder_open(options->record, options->keep, &run->recorder));
	TRY(source->ops->configure(source, &counts));

	struct error *error = source->ops->configure(source, &stacks);

	if (!error || shown->collector == COLLECTOR_SAMPLING)
		return error;
	message_error(error_prefix(error, _("recording without stacks")));
	return NULL;
}

/* A disk that is full now may have room later. */
static void store(struct record_run *run, struct frame *frame)
{
	CLEANUP(error_free) struct error *error = recorder_add(run->recorder, frame);

	if (error && !run->is_failing)
		message_error(
			error_prefix(steal(error), _("intervals are lost until this is mended")));
	run->is_failing = recorder_is_failing(run->recorder);
}

struct error *record_frame(struct record_run *run, struct frame *frame, const struct demand *shown,
			   struct frame **out)
{
	const struct target whole = { .kind = TARGET_MACHINE };

	store(run, frame);
	*out = NULL;
	if (frame->collector != shown->collector)
		return NULL;
	if (frame->collector == COLLECTOR_COUNTING)
		return frame_narrow(frame, &whole, shown, false, out);
	*out = frame_sum_stacks(frame, &whole, shown);

	struct truncation truncation = { 0 };

	truncation_add(&truncation, *out);
	truncation_note(truncation, *out);
	return NULL;
}

struct error *record_finish(struct record_run *run, struct error *error)
{
	CLEANUP(error_free) struct error *unstored = recorder_close(steal(run->recorder));

	if (!error && !unstored && run->is_failing)
		return error_new(ERROR_SYSTEM, _("the last intervals were not recorded"));
	return error ? error : steal(unstored);
}
