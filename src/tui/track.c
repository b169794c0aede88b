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

static void add_to_totals(struct track *track, const struct frame *frame)
{
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
		if (scope != SCOPE_ALL && !(frame->scopes & SCOPE_BIT(scope)))
			continue;

		struct frame part = *frame;

		memset(part.rows, 0, sizeof(part.rows));
		part.rows[SCOPE_ALL] = frame->rows[SCOPE_ALL];
		part.rows[scope] = frame->rows[scope];
		part.scopes &= SCOPE_BIT(SCOPE_ALL) | SCOPE_BIT(scope);
		total_add(&track->totals[scope], &part);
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
		replace(&track->totals[SCOPE_ALL], frame);
		return;
	}
	if (frame->kind == FRAME_INTERVAL)
		total_add(&track->totals[SCOPE_ALL], frame);
	history_add(&track->history, frame);
}

void track_clear(struct track *track)
{
	history_clear(&track->history);
	track_thaw(track);
	replace(&track->baseline, NULL);
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		replace(&track->totals[scope], NULL);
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
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		if (track->totals[scope])
			total_add(&track->held_totals[scope], track->totals[scope]);
}

void track_thaw(struct track *track)
{
	replace(&track->held, NULL);
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		replace(&track->held_totals[scope], NULL);
}

void track_seek(struct track *track, ptrdiff_t index)
{
	ptrdiff_t last = (ptrdiff_t)track->history.count - 1;

	if (last >= 0)
		replace(&track->held, track->history.items[MAX(0, MIN(index, last))].frame);
}

struct frame *track_total(const struct track *track, enum scope scope)
{
	struct frame *const *totals =
		track->held_totals[SCOPE_ALL] ? track->held_totals : track->totals;

	return totals[totals[scope] ? scope : SCOPE_ALL];
}
