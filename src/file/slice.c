#include "file/slice.h"

#include "base/nls.h"
#include "base/units.h"
#include "file/narrow.h"
#include "model/total.h"

/* From this delay on, groups begin when the wall clock's minutes do. */
#define ALIGNED_DELAY_NS (60 * NS_PER_S)

struct slice {
	struct source source;
	struct source *reader;
	const struct source_config *config;
	struct demand demand;
	bool is_recorder;
	bool has_ended, had_intervals, gave_any;
	struct frame *held; /* read, but of the next group */
	uint64_t groups;
	struct truncation truncation;
};

/* One interval has too few samples to say how many stacks are truncated. */
static struct frame *sum_stacks(struct slice *slice, const struct frame *frame)
{
	struct frame *summed = frame_sum_stacks(frame, &slice->config->target, &slice->demand);

	truncation_add(&slice->truncation, summed);
	if (frame->last)
		truncation_note(slice->truncation, summed);
	return summed;
}

static struct error *narrow(struct slice *slice, struct frame *frame, struct frame **out)
{
	const struct target *target = &slice->config->target;

	if (slice->is_recorder && slice->demand.collector == COLLECTOR_SAMPLING)
		*out = sum_stacks(slice, frame);
	else if (slice->is_recorder || target_narrows(target))
		return frame_narrow(frame, target, &slice->demand, slice->config->optional_scopes,
				    out);
	else
		*out = frame_ref(frame);
	return NULL;
}

/* A stored total is of the whole file, so with a range the caller is left to add one up. */
static struct error *read_wanted(struct slice *slice, struct frame **out)
{
	struct time_range range = slice->demand.range;

	for (*out = steal(slice->held); !*out && !slice->has_ended;) {
		CLEANUP(frame_unref) struct frame *frame = NULL;

		TRY(slice->reader->ops->read(slice->reader, &frame));
		slice->has_ended = !frame || frame->last;
		slice->had_intervals |= frame && frame->kind == FRAME_INTERVAL;
		if (frame && (frame->kind == FRAME_INTERVAL ? frame_is_within(frame, range)
							    : !range_is_set(range)))
			TRY(narrow(slice, frame, out));
	}
	slice->gave_any |= *out != NULL;
	if (slice->gave_any || !range_is_set(range))
		return NULL;
	if (slice->had_intervals || slice->is_recorder)
		return error_new(ERROR_USAGE, _("it has no interval in that range"));
	return error_new(ERROR_USAGE, _("it holds only totals, which cannot be divided by time"));
}

/* An interval that is about as long as the delay stays alone. */
static bool can_join(const struct slice *slice, const struct frame *frame)
{
	return frame->kind == FRAME_INTERVAL && frame->interval_ns && !frame->voids_length &&
	       frame->interval_ns + frame->interval_ns / 2 < slice->demand.regroup_ns;
}

static uint64_t group_of(const struct slice *slice, const struct frame *frame)
{
	uint64_t delay_ns = slice->demand.regroup_ns;
	uint64_t end_ns =
		frame->wall_ns && delay_ns >= ALIGNED_DELAY_NS ? frame->wall_ns : frame->time_ns;

	return excess(end_ns, frame->interval_ns / 2) / delay_ns;
}

static struct error *slice_read(struct source *source, struct frame **out)
{
	struct slice *slice = container_of(source, struct slice, source);
	CLEANUP(frame_unref) struct frame *first = NULL;
	CLEANUP(frame_unref) struct frame *sum = NULL;

	TRY(read_wanted(slice, &first));
	while (first && can_join(slice, first)) {
		TRY(read_wanted(slice, &slice->held));
		if (!slice->held || !can_join(slice, slice->held) ||
		    group_of(slice, slice->held) != group_of(slice, first) ||
		    slice->held->machine != first->machine ||
		    !event_list_same(slice->held->events, first->events))
			break;
		if (!sum)
			total_add(&sum, first);
		total_add(&sum, slice->held);
		frame_unref(steal(slice->held));
	}
	if (sum) {
		sum->kind = FRAME_INTERVAL;
		sum->is_sum = false;
		sum->collector = first->collector;
	}
	*out = sum ? steal(sum) : steal(first);
	if (*out && (*out)->kind == FRAME_INTERVAL && slice->demand.regroup_ns)
		(*out)->number = ++slice->groups;
	return NULL;
}

static void slice_destroy(struct source *source)
{
	struct slice *slice = container_of(source, struct slice, source);

	frame_unref(slice->held);
	source_destroy(slice->reader);
	demand_copy(&slice->demand, &(struct demand){ 0 });
	free(slice);
}

struct source *slice_create(struct source *reader, const struct source_config *config,
			    const struct demand *demand, bool is_recorder)
{
	static const struct source_ops ops = { .read = slice_read, .destroy = slice_destroy };
	struct slice *slice = xcalloc(1, sizeof(*slice));

	*slice = (struct slice){
		.source.ops = &ops, .reader = reader, .config = config, .is_recorder = is_recorder
	};
	demand_copy(&slice->demand, demand);
	return &slice->source;
}
