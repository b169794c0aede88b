#include "tui/seek.h"

#include <sys/param.h>

#include "base/nls.h"
#include "base/text.h"
#include "base/units.h"
#include "tui/overview.h"
#include "tui/timeline_bar.h"

#define FIRST_WINDOW_NS (900 * NS_PER_S)

static uint64_t length_of(struct time_range range)
{
	return excess(range.to_ns, range.from_ns);
}

static uint64_t middle_of(struct time_range range)
{
	return range.from_ns + length_of(range) / 2;
}

static struct time_range cursor_span(struct feeds *feeds)
{
	const struct frame *frame = timeline_shown(feeds_axis(feeds));

	return frame ? frame_span(frame) : (struct time_range){ 0 };
}

static bool shows_cursor(struct feeds *feeds)
{
	if (feeds_can_seek(feeds))
		return range_equal(feeds->range, cursor_span(feeds));
	return !feeds->shows_totals && !feeds->marked;
}

static void place_cursor(struct feeds *feeds, uint64_t time_ns)
{
	struct timeline *axis = feeds_axis(feeds);

	timeline_seek(axis, history_find_time(&axis->history, time_ns));
	feeds->cursor_ns = time_ns;
}

static void show_cursor(struct feeds *feeds)
{
	struct time_range range = cursor_span(feeds);

	feeds->shows_totals = feeds_can_seek(feeds);
	if (range_is_set(feeds->anchor))
		feeds_show_range(feeds, range_join(feeds->anchor, range));
	else
		feeds_show_range(feeds, feeds_can_seek(feeds) ? range : (struct time_range){ 0 });
}

/* A window may begin and end within a step, so two are spare. */
static uint64_t step_to_fit(struct time_range range, struct time_range interval)
{
	uint64_t steps = (uint64_t)timeline_bar_steps() - 2;

	return step_at_least(MAX(length_of(range) / steps, length_of(interval) / 2));
}

/* A step of 0 is as short as fits. */
static struct error *open_range(struct feeds *feeds, struct time_range range, uint64_t step_ns)
{
	struct time_range first;

	if (feeds_can_seek(feeds)) {
		TRY(overview_find_first(feeds, range, &first));
		TRY(overview_read(feeds, middle_of(range),
				  step_ns ? step_ns : step_to_fit(range, first),
				  timeline_bar_steps()));
	}
	place_cursor(feeds, feeds_can_seek(feeds) ? middle_of(first) : range.from_ns);
	feeds->anchor = (struct time_range){ 0 };
	feeds->shows_totals = feeds_can_seek(feeds);
	feeds_show_range(feeds, range);
	return NULL;
}

struct error *seek_open(struct feeds *feeds, const struct ui_setup *setup)
{
	struct time_range span, range, first;

	TRY(feeds->source->ops->read_span(feeds->source, &span));
	if (setup->from.kind || setup->to.kind) {
		TRY(setup->resolve_range(span, true, setup->from, setup->to, &range));
		return open_range(feeds, range, setup->regroup_ns);
	}
	TRY(overview_find_first(feeds, span, &first));
	range = (struct time_range){ MAX(span.from_ns, excess(span.to_ns, FIRST_WINDOW_NS)),
				     span.to_ns };
	TRY(overview_read(feeds, span.to_ns,
			  setup->regroup_ns ? setup->regroup_ns : step_to_fit(range, first),
			  timeline_bar_steps()));
	place_cursor(feeds, middle_of(cursor_span(feeds)));
	feeds_show_range(feeds, feeds->window);
	return NULL;
}

/* The cursor's time is that of the peak, so that zooming in leads to it. */
void seek_moment(struct feeds *feeds, const char *sort, ptrdiff_t index)
{
	struct timeline *axis = feeds_axis(feeds);

	if (!axis->history.count)
		return;
	timeline_seek(axis, index);

	const char *key = timeline_bar_key(&axis->history, sort);

	feeds->cursor_ns = moment_peak(&axis->history.items[timeline_position(axis)], key).time_ns;
	show_cursor(feeds);
}

/* Goes to the nearest interval outside a recording's window, if there is one. */
static struct error *move_window(struct feeds *feeds, bool is_forward, bool *has_moved)
{
	struct time_range held = history_span(&feeds->overview.history), next;
	uint64_t centre_ns = 0;

	if (is_forward) {
		CLEANUP(error_free)
		struct error *none =
			overview_find_first(feeds, (struct time_range){ held.to_ns, 0 }, &next);

		*has_moved = !none;
		centre_ns = none ? 0 : middle_of(next);
	} else {
		*has_moved = overview_find_before(feeds, held.from_ns, &centre_ns);
	}
	if (!*has_moved)
		return NULL;
	TRY(overview_read(feeds, centre_ns, feeds->overview.history.step_ns, timeline_bar_steps()));
	place_cursor(feeds, is_forward ? centre_ns : held.from_ns - 1);
	return NULL;
}

struct error *seek_step(struct feeds *feeds, const char *sort, int moments)
{
	struct timeline *axis = feeds_axis(feeds);
	ptrdiff_t position = timeline_position(axis), index = position + moments;
	bool has_moved = false;

	if (source_can(feeds->source, SOURCE_LIVE))
		timeline_freeze(axis);
	/* From a file's total, forward leads to its first interval, and back to its last. */
	if (feeds->shows_totals && !axis->frozen)
		index = moments > 0 ? 0 : position;
	else if (range_is_set(feeds->range) && !range_is_set(feeds->anchor) && !shows_cursor(feeds))
		index = position;
	else if (feeds_can_seek(feeds) && (index < 0 || index >= (ptrdiff_t)axis->history.count))
		TRY(move_window(feeds, moments > 0, &has_moved));
	seek_moment(feeds, sort, has_moved ? timeline_position(axis) : index);
	return NULL;
}

void seek_peak(struct feeds *feeds, const char *sort)
{
	struct timeline *axis = feeds_axis(feeds);
	const struct history *history = &axis->history;
	const char *key = history->count ? timeline_bar_key(history, sort) : "";
	ptrdiff_t at = axis->frozen && shows_cursor(feeds) ? timeline_position(axis) : -1;
	double limit = at >= 0 && feeds->is_on_peak ? moment_peak(&history->items[at], key).figure
						    : INFINITY;
	double highest = -INFINITY;
	ptrdiff_t found = -1;

	for (ptrdiff_t i = 0; i < (ptrdiff_t)history->count; i++) {
		double figure = moment_peak(&history->items[i], key).figure;

		if (figure > highest && (figure < limit || (figure == limit && i > at))) {
			highest = figure;
			found = i;
		}
	}
	if (found >= 0 && source_can(feeds->source, SOURCE_LIVE))
		timeline_freeze(axis);
	if (found >= 0)
		seek_moment(feeds, sort, found);
	feeds->is_on_peak = found >= 0;
}

/* An empty text leaves the moment without a kind. */
static struct error *parse_moment(const char *start, const char *end, struct typed_moment *out)
{
	AUTO_FREE char *text = text_trimmed(start, end);

	*out = (struct typed_moment){ 0 };
	if (!*text || moment_from_text(text, out))
		return NULL;
	return error_new(ERROR_USAGE,
			 _("'%s' is not a time: give 03:10, 2026-03-01 03:10, 90s or -10m"), text);
}

static struct error *go_to(struct feeds *feeds, uint64_t time_ns, const char **remark)
{
	struct time_range next = { time_ns, time_ns };

	if (feeds_can_seek(feeds)) {
		uint64_t step_ns = feeds->overview.history.step_ns;

		/* At the very end there is no next interval. */
		error_free(overview_find_first(feeds, (struct time_range){ time_ns, 0 }, &next));
		if (!range_has(feeds->window, middle_of(next)) || next.to_ns >= feeds->span.to_ns)
			TRY(overview_read(feeds, middle_of(next), step_ns, timeline_bar_steps()));
	}
	if (next.from_ns >= time_ns + HISTORY_GAP_NS)
		*remark = _("Nothing was recorded at that time; this is what came next.");
	place_cursor(feeds, middle_of(next));
	show_cursor(feeds);
	return NULL;
}

struct error *seek_typed(struct feeds *feeds, const struct ui_setup *setup, const char *text,
			 const char **remark)
{
	struct timeline *axis = feeds_axis(feeds);
	const char *end = strchr(text, '\0'), *dots = strstr(text, "..");
	/* The title has a range in this form. */
	const char *divider = dots ? dots : strstr(text, " - ");
	struct time_range span = history_span(&axis->history), range;
	struct typed_moment from, to = { 0 };

	*remark = NULL;
	TRY(parse_moment(text, divider ? divider : end, &from));
	if (divider)
		TRY(parse_moment(divider + 2, end, &to));
	if (!axis->history.count)
		return error_new(ERROR_USAGE, _("There are no intervals to go to."));
	if (feeds_can_seek(feeds))
		TRY(feeds->source->ops->read_span(feeds->source, &span));
	TRY(setup->resolve_range(span, history_newest(&axis->history)->wall_ns, from, to, &range));
	if (source_can(feeds->source, SOURCE_LIVE))
		timeline_freeze(axis);
	if (divider)
		return open_range(feeds, range, 0);
	if (from.kind && from.kind != MOMENT_FROM_START && range.from_ns == span.from_ns)
		*remark = _("This is the first interval.");
	return go_to(feeds, from.kind ? range.from_ns : span.to_ns, remark);
}

static bool has_sums(const struct history *history)
{
	vec_foreach (moment, history)
		if (moment->intervals > 1)
			return true;
	return false;
}

/* The tables narrow with the cursor, but do not widen: that could take long to read. */
struct error *seek_zoom(struct feeds *feeds, int direction)
{
	uint64_t step_ns = feeds->overview.history.step_ns;
	bool follows = direction > 0 && shows_cursor(feeds);
	struct time_range span;

	if (!feeds_can_seek(feeds))
		return error_new(
			ERROR_USAGE,
			_("Only the timeline of a directory from --record can be zoomed."));
	TRY(feeds->source->ops->read_span(feeds->source, &span));
	if (direction > 0 && !has_sums(&feeds->overview.history))
		return error_new(ERROR_USAGE, _("Each step is one recorded interval already."));
	if (direction < 0 && feeds->window.from_ns <= span.from_ns &&
	    feeds->window.to_ns >= span.to_ns - 1)
		return error_new(ERROR_USAGE, _("The timeline shows the whole recording already."));
	TRY(overview_read(feeds, feeds->cursor_ns,
			  direction > 0 ? step_below(step_ns) : step_at_least(step_ns + 1),
			  timeline_bar_steps()));
	place_cursor(feeds, feeds->cursor_ns);
	feeds->is_on_peak = false;
	if (follows)
		show_cursor(feeds);
	return NULL;
}

void seek_toggle_mark(struct feeds *feeds)
{
	struct timeline *axis = feeds_axis(feeds);

	if (range_is_set(feeds->anchor)) {
		feeds->anchor = (struct time_range){ 0 };
		return;
	}
	if (source_can(feeds->source, SOURCE_LIVE))
		timeline_freeze(axis);
	else if (!axis->frozen)
		timeline_seek(axis, 0);
	feeds->anchor = cursor_span(feeds);
	show_cursor(feeds);
}

void seek_toggle_window(struct feeds *feeds)
{
	feeds->anchor = (struct time_range){ 0 };
	if (range_equal(feeds->range, feeds->window))
		show_cursor(feeds);
	else
		feeds_show_range(feeds, feeds->window);
}
