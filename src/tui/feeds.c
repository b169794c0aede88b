#include "tui/feeds.h"

#include "model/total.h"

#define MIB ((size_t)1 << 20)
#define MAIN_BUDGET (8 * MIB)
#define DRILL_DOWN_BUDGET (3 * MIB)
#define SUMMARY_BUDGET (1 * MIB)
#define FILE_BUDGET (128 * MIB)
#define RANGE_BUDGET (16 * MIB)

void feeds_init(struct feeds *feeds, struct source *source)
{
	bool is_live = source_can(source, SOURCE_LIVE);

	*feeds = (struct feeds){ .source = source,
				 .shown = &feeds->timelines[FEED_MAIN],
				 .summary.budget = SUMMARY_BUDGET,
				 .shows_totals = !is_live };
	for (enum feed feed = 0; feed < FEED_COUNT; feed++) {
		struct history *history = &feeds->timelines[feed].history;

		history->budget = feed == FEED_MAIN ? MAIN_BUDGET : DRILL_DOWN_BUDGET;
		if (!is_live)
			*history = (struct history){ .budget = feeds_can_seek(feeds) ? RANGE_BUDGET
										     : FILE_BUDGET,
						     .policy = HISTORY_COARSEN };
	}
}

/* Whether frames of the two may be added up and compared. */
static bool same_timeline(const struct demand *a, const struct demand *b)
{
	return !a->scopes == !b->scopes && identity_equal(&a->focus, &b->focus) &&
	       !memcmp(&a->function, &b->function, sizeof(a->function)) && a->stacks == b->stacks &&
	       (a->collector != COLLECTOR_SAMPLING ||
		(a->events == b->events && a->scopes == b->scopes));
}

static bool same_demand(const struct demand *a, const struct demand *b)
{
	return same_timeline(a, b) && range_equal(a->range, b->range) && a->scopes == b->scopes &&
	       a->events == b->events && a->set == b->set && a->metrics == b->metrics &&
	       a->category == b->category && a->cmdlines == b->cmdlines &&
	       a->idle_tasks == b->idle_tasks;
}

static void clear_but_baseline(struct timeline *timeline)
{
	struct frame *baseline = steal(timeline->baseline);

	timeline_clear(timeline);
	timeline->baseline = baseline;
}

static void assign(struct feeds *feeds, enum feed feed, const struct demand *demand)
{
	struct demand *kept = &feeds->demands[feed];

	if (!same_timeline(kept, demand))
		timeline_clear(&feeds->timelines[feed]);
	else if (feeds_can_seek(feeds))
		clear_but_baseline(&feeds->timelines[feed]);
	else if (kept->events != demand->events || kept->set != demand->set ||
		 kept->metrics != demand->metrics || kept->category != demand->category)
		timeline_thaw(&feeds->timelines[feed]); /* or the new events would not be seen */
	demand_copy(kept, demand);
}

void feeds_deinit(struct feeds *feeds)
{
	for (enum feed feed = 0; feed < FEED_COUNT; feed++)
		assign(feeds, feed, &(struct demand){ 0 });
	history_clear(&feeds->summary);
	timeline_clear(&feeds->overview);
	frame_unref(feeds->marked);
}

/* The demand that a collector follows; NULL if it has none. */
static const struct demand *demand_for(const struct demand demands[FEED_COUNT],
				       enum collector collector)
{
	for (int feed = FEED_COUNT - 1; feed >= 0; feed--)
		if (demands[feed].scopes && demands[feed].collector == collector)
			return &demands[feed];
	return NULL;
}

static struct error *steer_collector(struct feeds *feeds, const struct demand wanted[FEED_COUNT],
				     enum collector collector, bool *reconfigured)
{
	const struct demand *before = demand_for(feeds->demands, collector);
	const struct demand *now = demand_for(wanted, collector);

	if (!now) {
		feeds->source->ops->stop(feeds->source, collector);
	} else if (!before || !same_demand(before, now)) {
		TRY(feeds->source->ops->configure(feeds->source, now));
		*reconfigured = true;
	}
	for (enum feed feed = 0; feed < FEED_COUNT; feed++)
		if ((wanted[feed].scopes ? wanted : feeds->demands)[feed].collector == collector)
			assign(feeds, feed, &wanted[feed]);
	return NULL;
}

struct error *feeds_read_now(struct feeds *feeds, const struct demand *demand,
			     struct timeline *into)
{
	TRY(feeds->source->ops->configure(feeds->source, demand));
	for (;;) {
		CLEANUP(frame_unref) struct frame *frame = NULL;

		TRY(feeds->source->ops->read(feeds->source, &frame));
		if (!frame)
			return NULL;
		timeline_add_recorded(into, frame);
	}
}

/* NULL if the feed has one already, or none is to be had. */
static struct frame *read_baseline(struct feeds *feeds, enum feed feed, struct demand demand)
{
	__attribute__((cleanup(timeline_clear))) struct timeline read = { 0 };

	if (!range_is_set(feeds->baseline_range) ||
	    (feeds->timelines[feed].baseline && same_timeline(&feeds->demands[feed], &demand)))
		return NULL;
	demand.range = feeds->baseline_range;

	CLEANUP(error_free) struct error *error = feeds_read_now(feeds, &demand, &read);

	return error ? NULL : steal(read.total);
}

bool feeds_can_mark(const struct feeds *feeds)
{
	return !source_can(feeds->source, SOURCE_LIVE) ||
	       feeds->shown < &feeds->timelines[FEED_SAMPLES];
}

static void add_up_range(struct feeds *feeds)
{
	frame_unref(steal(feeds->marked));
	if (feeds_can_seek(feeds) || !feeds_can_mark(feeds))
		return;
	if (source_can(feeds->source, SOURCE_LIVE) && !feeds->shown->frozen)
		feeds->range = feeds->anchor = (struct time_range){ 0 };
	if (range_is_set(feeds->range))
		feeds->marked = timeline_sum(feeds->shown, feeds->range);
}

void feeds_show_range(struct feeds *feeds, struct time_range range)
{
	if (feeds_can_mark(feeds))
		feeds->range = range;
	feeds->is_behind = feeds_can_seek(feeds);
	feeds->is_on_peak = false;
	add_up_range(feeds);
}

void feeds_set_baseline(struct feeds *feeds, const struct frame *frame)
{
	frame_unref(steal(feeds->shown->baseline));
	if (frame)
		total_add(&feeds->shown->baseline, frame);
	feeds->anchor = (struct time_range){ 0 };
	if (!feeds_can_seek(feeds))
		return;
	feeds->baseline_range = frame ? feeds->range : (struct time_range){ 0 };
	for (enum feed feed = 0; feed < FEED_COUNT; feed++)
		if (&feeds->timelines[feed] != feeds->shown)
			assign(feeds, feed, &(struct demand){ 0 });
}

struct error *feeds_request(struct feeds *feeds, const struct demand wanted[FEED_COUNT],
			    enum feed shown, bool *reconfigured)
{
	const struct demand *demand = &wanted[shown];

	*reconfigured = feeds->is_behind = false;
	if (source_can(feeds->source, SOURCE_LIVE)) {
		TRY(steer_collector(feeds, wanted, demand->collector, reconfigured));
		for (enum collector other = 0; other < COLLECTOR_COUNT; other++)
			if (other != demand->collector)
				error_free(steer_collector(feeds, wanted, other, reconfigured));
	} else if (!same_demand(&feeds->demands[shown], demand)) {
		CLEANUP(frame_unref) struct frame *baseline = read_baseline(feeds, shown, *demand);

		/* The other feeds keep their frames, so going back reads nothing. */
		TRY(feeds->source->ops->configure(feeds->source, demand));
		assign(feeds, shown, demand);
		if (baseline)
			feeds->timelines[shown].baseline = steal(baseline);
		*reconfigured = true;
	}
	feeds->shown = &feeds->timelines[shown];
	add_up_range(feeds);
	feeds->is_waiting |= *reconfigured && !feeds->has_ended;
	return NULL;
}

void feeds_advise(struct feeds *feeds, const struct identity *id)
{
	struct demand *demand = &feeds->demands[feeds->shown - feeds->timelines];

	if (!demand->advice || feeds->has_ended || identity_equal(&demand->advised, id))
		return;
	identity_copy(&demand->advised, id);
	/* The advice then rests on fewer figures. */
	error_free(feeds->source->ops->configure(feeds->source, demand));
}

void feeds_discard(struct feeds *feeds)
{
	assign(feeds, (enum feed)(feeds->shown - feeds->timelines), &(struct demand){ 0 });
}

static void add_to_summary(struct feeds *feeds, const struct frame *frame)
{
	CLEANUP(frame_unref) struct frame *summary = frame_create(frame->machine, frame->events);

	summary->number = frame->number;
	summary->interval_ns = frame->interval_ns;
	row_add(frame_all(summary), frame_all(frame), frame->events->events.count);
	history_add(&feeds->summary, summary);
}

void feeds_add(struct feeds *feeds, struct frame *frame)
{
	const struct demand *demand = demand_for(feeds->demands, frame->collector);

	feeds->is_waiting = false;
	if (!source_can(feeds->source, SOURCE_LIVE)) {
		timeline_add_recorded(feeds->shown, frame);
		/* Ranges differ in length, so they have an interval's columns, which are rates. */
		if (feeds_can_seek(feeds))
			feeds->shown->total->kind = FRAME_INTERVAL;
		return;
	}
	feeds->has_ended = frame->last;
	if (frame->collector == COLLECTOR_COUNTING) {
		timeline_add_counts(&feeds->timelines[demand - feeds->demands], frame);
		add_to_summary(feeds, frame);
		return;
	}
	/* A function's demand includes that of the list it was picked from, which so goes on. */
	for (enum feed feed = FEED_SAMPLES; feed <= FEED_FUNCTION; feed++)
		if (feeds->demands[feed].scopes && feeds->demands[feed].events == demand->events)
			timeline_add_samples(&feeds->timelines[feed], frame,
					     feeds->demands[feed].scopes);
}

const struct frame *feeds_frame(const struct feeds *feeds)
{
	const struct frame *interval = timeline_shown(feeds->shown);

	if (feeds->marked && !feeds->shows_totals)
		return feeds->marked;
	return feeds->shows_totals || !interval ? timeline_total(feeds->shown) : interval;
}

const struct frame *feeds_main_frame(const struct feeds *feeds)
{
	const struct timeline *timeline = &feeds->timelines[FEED_MAIN];

	return timeline_shown(timeline) ? timeline_shown(timeline) : timeline_total(timeline);
}

ptrdiff_t feeds_summary_position(const struct feeds *feeds)
{
	const struct frame *frozen = feeds->shows_totals ? NULL : feeds->shown->frozen;
	ptrdiff_t index = (ptrdiff_t)feeds->summary.count - 1;

	while (frozen && index >= 0 && feeds->summary.items[index].frame->number > frozen->number)
		index--;
	return index;
}
