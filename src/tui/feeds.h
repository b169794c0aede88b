/* The dashboard's side of a source: what it has asked for, and the frames that it got. */
#pragma once

#include "model/source.h"
#include "tui/timeline.h"

/* A demand with its timeline. Of two for the same collector, the later one is passed on. */
enum feed {
	FEED_MAIN,     /* all of the target; it lasts for the whole run */
	FEED_FOCUS,    /* narrowed to one CPU or group of tasks */
	FEED_SAMPLES,  /* live samples, or a recording's */
	FEED_FUNCTION, /* the lines and instructions of one function */
	FEED_COUNT,
};

struct feeds {
	struct source *source;
	struct demand demands[FEED_COUNT]; /* without scopes if the feed is unused */
	struct timeline timelines[FEED_COUNT];
	struct timeline *shown;
	struct history summary; /* the counted "all" row alone, so it reaches further back */
	bool shows_totals;
	bool is_playing; /* the timer steps through a file's timeline */
	bool is_waiting; /* no frame has come since the demand changed */
	bool has_ended;	 /* the target has exited */

	/* These three are set only by tui/seek.c. */
	struct time_range anchor; /* the moment at which a range is being marked from; or unset */
	uint64_t cursor_ns;	  /* the time within the cursor's moment that zooming keeps */
	bool is_on_peak;	  /* the cursor was last moved to a peak */
	/* What is on show in place of one interval; or unset. A source that seeks is asked for it.
	 */
	struct time_range range;
	struct frame *marked; /* for any other, its sum from the history; or NULL */

	/* For a source that seeks. Its feeds hold only the range, and show their totals. */
	struct timeline overview;	/* the "all" row over the window; the cursor is in this */
	struct time_range span, window; /* all that is recorded, and the part on the timeline */
	struct time_range baseline_range;
	bool is_behind; /* the range has changed since the last request */
};

void feeds_init(struct feeds *feeds, struct source *source);
void feeds_deinit(struct feeds *feeds);

/*
 * Passes on what has changed, and shows a feed. If the source refuses that one, nothing changes;
 * the others run in the background if they can. The demands' strings must be names.
 */
struct error *feeds_request(struct feeds *feeds, const struct demand wanted[FEED_COUNT],
			    enum feed shown, bool *reconfigured);
/* Has the counters collect what the advice for this row needs. */
void feeds_advise(struct feeds *feeds, const struct identity *id);
void feeds_add(struct feeds *feeds, struct frame *frame);
/* Drops the frames and the demand of the feed on show, after a read that failed. */
void feeds_discard(struct feeds *feeds);

/* Reads all frames of a demand from a source that seeks. No other read may be under way. */
struct error *feeds_read_now(struct feeds *feeds, const struct demand *demand,
			     struct timeline *into);

/* False for live samples, whose frames overlap. */
bool feeds_can_mark(const struct feeds *feeds);
/* An unset range goes back to single intervals. */
void feeds_show_range(struct feeds *feeds, struct time_range range);
/* Copies the frame on show, or with NULL drops the baseline. A recording's holds in every feed. */
void feeds_set_baseline(struct feeds *feeds, const struct frame *frame);

static inline bool feeds_can_seek(const struct feeds *feeds)
{
	return source_can(feeds->source, SOURCE_SEEKS);
}

/* The timeline that the cursor moves on. */
static inline struct timeline *feeds_axis(struct feeds *feeds)
{
	return feeds_can_seek(feeds) ? &feeds->overview : feeds->shown;
}

static inline bool feeds_show_main(const struct feeds *feeds)
{
	return feeds->shown == &feeds->timelines[FEED_MAIN];
}

/* The interval or total on show; NULL if there is none yet. */
const struct frame *feeds_frame(const struct feeds *feeds);
/* The main feed's frame, which tells what the machine and the source offer; or NULL. */
const struct frame *feeds_main_frame(const struct feeds *feeds);
/* The index in the summary of the time on show, or -1. */
ptrdiff_t feeds_summary_position(const struct feeds *feeds);
