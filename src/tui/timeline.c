#include "tui/timeline.h"

#include <math.h>
#include <sys/param.h>

#include "base/units.h"
#include "model/total.h"

/* A row goes when less than this much of one sample is left of it. */
#define LEAST_SAMPLES 0.25
#define MOST_UNNAMED 0.02
#define GOLDEN_RATIO 1.618033988749895

struct decay {
	double factor;
	double dither; /* spread evenly over 0 to 1, so that rounding has no bias over time */
};

static void keep_one_sample(struct row *row, size_t event_count)
{
	for (struct value *value = row->values; value < row->values + event_count; value++) {
		if (value->samples || value->count <= 0)
			continue;
		/* A row that is kept counts as one sample at least; only the total may reach 0. */
		if (row->id.scope == SCOPE_ALL)
			value->count = 0;
		else
			value->samples = 1;
	}
	if (row->inclusive)
		keep_one_sample(row->inclusive, event_count);
}

static bool has_decayed(const struct row *row, void *context)
{
	const struct frame *frame = context;

	for (size_t i = 0; i < frame->events->events.count; i++) {
		const struct value *all = &frame_all(frame)->values[i], *own = &row->values[i];

		if (all->samples && own->count * (double)all->samples >= LEAST_SAMPLES * all->count)
			return false;
	}
	return !row->inclusive || has_decayed(row->inclusive, context);
}

struct thinning {
	struct frame *frame;
	bool drops;
};

/*
 * Rare stacks can be most of a profile, and the tree adds them up. So of two that have decayed, one
 * goes and the other stands for both, which keeps the shares of their callers.
 */
static bool thin_out(const struct row *row, void *context)
{
	struct thinning *thinning = context;

	if (!has_decayed(row, thinning->frame))
		return false;
	thinning->drops = !thinning->drops;
	if (!thinning->drops)
		row_scale(frame_find(thinning->frame, &row->id),
			  thinning->frame->events->events.count, 2, 0);
	return thinning->drops;
}

static void decay_rows(struct frame *frame, enum scope scope, const struct decay *decay)
{
	size_t event_count = frame->events->events.count;
	double dither = decay->dither;

	vec_foreach (row, &frame->rows[scope]) {
		row_scale(*row, event_count, decay->factor, dither);
		/* The samples of stacks are added up, so their rounding must cancel out. */
		if (scope == SCOPE_STACK)
			dither = fmod(dither + GOLDEN_RATIO, 1);
		else
			keep_one_sample(*row, event_count);
	}
}

static void decay_frame(struct frame *frame, const struct decay *decay)
{
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		decay_rows(frame, scope, decay);
	/* A function's cold lines stay, so that its listing does not move. */
	for (enum scope scope = SCOPE_ALL + 1; scope < SCOPE_COUNT; scope++)
		if (scope == SCOPE_STACK)
			frame_drop_rows(frame, scope, thin_out, &(struct thinning){ frame, false });
		else if (!(SCOPE_BIT(scope) & ANNOTATION_SCOPES))
			frame_drop_rows(frame, scope, has_decayed, frame);
	frame->interval_ns = (uint64_t)((double)frame->interval_ns * decay->factor + decay->dither);
}

static bool is_loading(const struct row *row)
{
	return row->id.symbol && !strcmp(row->id.symbol, SYMBOL_LOADING);
}

/* Samples whose symbols were not loaded yet would hold down the named rows' shares for long. */
static bool was_largely_unnamed(const struct frame *frame)
{
	double unnamed = 0;

	vec_foreach (row, &frame->rows[SCOPE_SYMBOL])
		if (is_loading(*row))
			unnamed += row_with_callees(*row)->values[0].count;
	return unnamed > 0 && unnamed > MOST_UNNAMED * frame_all(frame)->values[0].count;
}

/*
 * A new reference: the interval plus the last result, which may be NULL, decayed by the time since.
 * The length decays with the counts, so rates and shares stay true. Losses do not decay.
 */
static struct frame *add_to_decayed(struct frame *before, bool in_place,
				    const struct frame *interval)
{
	struct frame *sum = NULL;

	if (before && !was_largely_unnamed(before)) {
		uint64_t age_ns = MAX(interval->interval_ns, interval->time_ns - before->time_ns);

		if (in_place)
			sum = frame_ref(before);
		else
			total_add(&sum, before);
		decay_frame(sum, &(struct decay){
					 .factor = exp2(-ns_to_seconds(age_ns) /
							DECAY_HALF_LIFE_SECONDS),
					 .dither = fmod((double)interval->number * GOLDEN_RATIO, 1),
				 });
		notes_deinit(&sum->notes);
	}
	total_add(&sum, interval);
	sum->kind = FRAME_INTERVAL;
	sum->number = interval->number;
	return sum;
}

static void replace(struct frame **slot, struct frame *frame)
{
	if (frame)
		frame_ref(frame);
	frame_unref(*slot);
	*slot = frame;
}

static bool includes(scope_set whole, scope_set part)
{
	return (whole & part) == part;
}

/* A shallow copy without the other scopes, to be read at once and not released. */
static struct frame part_of(const struct frame *frame, scope_set scopes)
{
	struct frame part = *frame;

	for (enum scope scope = SCOPE_ALL + 1; scope < SCOPE_COUNT; scope++)
		if (!(scopes & SCOPE_BIT(scope)))
			part.rows[scope].count = 0;
	part.scopes &= scopes;
	return part;
}

static void add_scopes(struct frame **total, const struct frame *frame, scope_set scopes)
{
	struct frame part = part_of(frame, scopes);

	total_add(total, &part);
}

/* A new total starts as a copy of the longest one that has all of its scopes. */
static void open_total(struct timeline *timeline, scope_set scopes)
{
	struct scope_total opened = { .scopes = scopes };
	const struct frame *longest = NULL;

	vec_foreach (total, &timeline->totals) {
		if (total->scopes == scopes)
			return;
		if (includes(total->scopes, scopes) &&
		    (!longest || total->frame->interval_ns > longest->interval_ns))
			longest = total->frame;
	}
	if (longest)
		add_scopes(&opened.frame, longest, scopes);
	vec_push(&timeline->totals, opened);
}

static void drop_totals(struct timeline *timeline)
{
	vec_foreach (total, &timeline->totals)
		frame_unref(total->frame);
	vec_free(&timeline->totals);
}

static void add_to_totals(struct timeline *timeline, const struct frame *frame)
{
	/* Other events start every total again. */
	if (timeline->total && !event_list_same(timeline->total->events, frame->events))
		drop_totals(timeline);
	open_total(timeline, frame->scopes);
	vec_foreach (total, &timeline->totals) {
		if (includes(frame->scopes, total->scopes))
			add_scopes(&total->frame, frame, total->scopes);
		if (total->scopes == frame->scopes)
			replace(&timeline->total, total->frame);
	}
}

void timeline_add_counts(struct timeline *timeline, struct frame *frame)
{
	add_to_totals(timeline, frame);
	history_add(&timeline->history, frame);
}

void timeline_add_samples(struct timeline *timeline, const struct frame *frame, scope_set scopes)
{
	struct frame part = part_of(frame, scopes);
	struct history *history = &timeline->history;
	struct frame *before = history_newest(history);
	/* One that the history has no room to keep beside the next need not be copied. */
	bool in_place =
		before && before != timeline->frozen && frame_bytes(before) > history->budget / 2;
	CLEANUP(frame_unref) struct frame *decayed = add_to_decayed(before, in_place, &part);

	if (in_place)
		history_clear(history);
	add_to_totals(timeline, &part);
	history_add(history, decayed);
}

void timeline_add_recorded(struct timeline *timeline, struct frame *frame)
{
	total_follow(&timeline->total, frame);
	if (frame->kind != FRAME_TOTAL)
		history_add(&timeline->history, frame);
}

void timeline_clear(struct timeline *timeline)
{
	history_clear(&timeline->history);
	timeline_thaw(timeline);
	replace(&timeline->baseline, NULL);
	replace(&timeline->total, NULL);
	drop_totals(timeline);
}

struct frame *timeline_shown(const struct timeline *timeline)
{
	return timeline->frozen ? timeline->frozen : history_newest(&timeline->history);
}

ptrdiff_t timeline_position(const struct timeline *timeline)
{
	return history_find(&timeline->history, timeline_shown(timeline));
}

void timeline_freeze(struct timeline *timeline)
{
	if (timeline->frozen || !timeline->history.count)
		return;
	replace(&timeline->frozen, history_newest(&timeline->history));
	if (timeline->total)
		total_add(&timeline->frozen_total, timeline->total);
}

void timeline_thaw(struct timeline *timeline)
{
	replace(&timeline->frozen, NULL);
	replace(&timeline->frozen_total, NULL);
}

void timeline_seek(struct timeline *timeline, ptrdiff_t index)
{
	ptrdiff_t last = (ptrdiff_t)timeline->history.count - 1;

	if (last >= 0)
		replace(&timeline->frozen, timeline->history.items[MAX(0, MIN(index, last))].frame);
}

static bool is_in_sum(const struct timeline *timeline, const struct frame *frame,
		      struct time_range range)
{
	return frame->machine == timeline_shown(timeline)->machine && frame_is_within(frame, range);
}

struct frame *timeline_sum(const struct timeline *timeline, struct time_range range)
{
	scope_set scopes = EVERY_SCOPE;
	struct frame *sum = NULL;

	/* Rows that were counted for a part of the time would be divided by all of it. */
	vec_foreach (moment, &timeline->history)
		if (is_in_sum(timeline, moment->frame, range))
			scopes &= moment->frame->scopes;
	vec_foreach (moment, &timeline->history)
		if (is_in_sum(timeline, moment->frame, range))
			add_scopes(&sum, moment->frame, scopes);
	if (sum)
		sum->kind = FRAME_INTERVAL;
	return sum;
}

struct frame *timeline_total(const struct timeline *timeline)
{
	return timeline->frozen_total ? timeline->frozen_total : timeline->total;
}
