#include "tui/track.h"

#include <sys/param.h>

#include "model/total.h"
#include "tui/fade.h"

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

static void add_scopes(struct frame **total, const struct frame *frame, scope_set scopes)
{
	struct frame part = *frame;

	for (enum scope scope = SCOPE_ALL + 1; scope < SCOPE_COUNT; scope++)
		if (!(scopes & SCOPE_BIT(scope)))
			part.rows[scope].count = 0;
	part.scopes = scopes;
	total_add(total, &part);
}

/* A new total takes its past from the longest one that has all of its scopes. */
static void open_total(struct track *track, scope_set scopes)
{
	struct total opened = { .scopes = scopes };
	const struct frame *longest = NULL;

	vec_foreach (total, &track->totals) {
		if (total->scopes == scopes)
			return;
		if (includes(total->scopes, scopes) &&
		    (!longest || total->frame->interval_ns > longest->interval_ns))
			longest = total->frame;
	}
	if (longest)
		add_scopes(&opened.frame, longest, scopes);
	vec_push(&track->totals, opened);
}

static void drop_totals(struct track *track)
{
	vec_foreach (total, &track->totals)
		frame_unref(total->frame);
	vec_free(&track->totals);
}

static void add_to_totals(struct track *track, const struct frame *frame)
{
	/* Nothing could be added to those of other views any more. */
	if (track->total && !event_list_same(track->total->events, frame->events))
		drop_totals(track);
	open_total(track, frame->scopes);
	vec_foreach (total, &track->totals) {
		if (includes(frame->scopes, total->scopes))
			add_scopes(&total->frame, frame, total->scopes);
		if (total->scopes == frame->scopes)
			replace(&track->total, total->frame);
	}
}

void track_add_counts(struct track *track, struct frame *frame)
{
	add_to_totals(track, frame);
	history_add(&track->history, frame);
}

void track_add_samples(struct track *track, struct frame *frame)
{
	CLEANUP(frame_unref) struct frame *faded = fade(history_newest(&track->history), frame);

	add_to_totals(track, frame);
	history_add(&track->history, faded);
}

void track_add_recorded(struct track *track, struct frame *frame)
{
	if (frame->kind == FRAME_TOTAL) {
		replace(&track->total, frame);
		return;
	}
	if (frame->kind == FRAME_INTERVAL)
		total_add(&track->total, frame);
	history_add(&track->history, frame);
}

void track_clear(struct track *track)
{
	history_clear(&track->history);
	track_thaw(track);
	replace(&track->baseline, NULL);
	replace(&track->total, NULL);
	drop_totals(track);
}

struct frame *track_shown(const struct track *track)
{
	return track->held ? track->held : history_newest(&track->history);
}

ptrdiff_t track_position(const struct track *track)
{
	return history_find(&track->history, track_shown(track));
}

void track_freeze(struct track *track)
{
	if (track->held || !track->history.count)
		return;
	replace(&track->held, history_newest(&track->history));
	total_add(&track->held_total, track->total);
}

void track_thaw(struct track *track)
{
	replace(&track->held, NULL);
	replace(&track->held_total, NULL);
}

void track_seek(struct track *track, ptrdiff_t index)
{
	ptrdiff_t last = (ptrdiff_t)track->history.count - 1;

	if (last >= 0)
		replace(&track->held, track->history.items[MAX(0, MIN(index, last))].frame);
}

struct frame *track_total(const struct track *track)
{
	return track->held_total ? track->held_total : track->total;
}
