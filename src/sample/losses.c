#include "sample/losses.h"

#include <sys/param.h>

#include "base/nls.h"
#include "base/units.h"

/* What belongs to no sampled event goes to the first, so that it is never hidden. */
static struct sample_losses *losses_of(struct losses *losses, const struct decoder *decoder,
				       int attr)
{
	int event = attr == NO_ID ? NO_ID : decoder->attrs.items[attr].event;
	size_t index = event == NO_ID ? 0 : (size_t)event;

	while (losses->by_event.count <= index)
		vec_push(&losses->by_event, (struct sample_losses){ 0 });
	return &losses->by_event.items[index];
}

/* Adds to one of the two totals, and returns by how much their maximum grew. */
static uint64_t news_in(uint64_t *account, uint64_t other, uint64_t lost)
{
	uint64_t known = MAX(*account, other);

	*account = saturating_add(*account, lost);
	return excess(*account, known);
}

void losses_apply(struct losses *losses, const struct decoder *decoder, const struct record *record)
{
	if (record->type != PERF_RECORD_LOST && record->type != PERF_RECORD_LOST_SAMPLES &&
	    record->type != PERF_RECORD_THROTTLE)
		return;

	struct sample_losses *sum = losses_of(losses, decoder, record->attr);

	if (record->type == PERF_RECORD_THROTTLE) {
		sum->throttled++;
		return;
	}

	uint64_t lost = record->lost;

	/* The kernel's own LOST_SAMPLES, for what the hardware dropped, have a time. */
	if (record->type == PERF_RECORD_LOST)
		lost = news_in(&losses->told_by_rings, losses->told_by_counters, lost);
	else if (!record->time_ns && record->attr != NO_ID &&
		 decoder->attrs.items[record->attr].attr.read_format & PERF_FORMAT_LOST)
		lost = news_in(&losses->told_by_counters, losses->told_by_rings, lost);
	sum->lost = saturating_add(sum->lost, lost);
}

void losses_report(struct losses *losses, struct frame *frame)
{
	size_t count = frame->events->events.count;

	if (count)
		frame->sampling.losses = xcalloc(count, sizeof(*frame->sampling.losses));
	for (size_t i = 0; i < count && i < losses->by_event.count; i++) {
		frame->sampling.losses[i] = losses->by_event.items[i];
		if (frame->sampling.losses[i].lost)
			notes_add(
				&frame->notes, "samples_lost",
				_("samples came faster than they were read and some were lost, so counts are too low; sample less often"));
		if (frame->sampling.losses[i].throttled)
			notes_add(
				&frame->notes, "throttled",
				_("the kernel paused sampling because it was too frequent, so counts are too low; sample less often"));
	}
	losses->by_event.count = 0;
}
