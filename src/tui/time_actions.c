#include "tui/time_actions.h"

#include "base/nls.h"
#include "tui/seek.h"

static struct feeds *paused_feeds(struct ui *ui)
{
	ui_context(ui)->feeds.is_playing = false;
	return &ui_context(ui)->feeds;
}

static void say_error(struct ui *ui, struct error *error)
{
	if (error)
		ui_say(ui, "%s", error->text);
	error_free(error);
}

void action_freeze(struct ui *ui)
{
	struct feeds *feeds = &ui_context(ui)->feeds;
	struct timeline *timeline = feeds->shown;

	if (feeds_can_seek(feeds)) {
		feeds->is_playing = !feeds->is_playing;
	} else if (!source_can(feeds->source, SOURCE_LIVE)) {
		feeds->is_playing = !feeds->is_playing && timeline->history.count > 1;
		if (feeds->is_playing &&
		    timeline_shown(timeline) == history_newest(&timeline->history))
			timeline_seek(timeline, 0);
		feeds->shows_totals &= !feeds->is_playing;
	} else if (timeline->frozen) {
		timeline_thaw(timeline);
		feeds_show_range(feeds, (struct time_range){ 0 });
	} else {
		timeline_freeze(timeline);
	}
}

void action_step_time(struct ui *ui, int moments)
{
	say_error(ui, seek_step(paused_feeds(ui), ui_view(ui)->sort, moments));
}

void action_next_peak(struct ui *ui)
{
	seek_peak(paused_feeds(ui), ui_view(ui)->sort);
}

static bool check_ranges(struct ui *ui)
{
	bool can = feeds_can_mark(&ui_context(ui)->feeds);

	if (!can)
		ui_say(ui,
		       _("Live samples decay, so they cannot be chosen by time; z shows totals."));
	return can;
}

void action_go_to_time(struct ui *ui, const char *typed)
{
	const char *remark;

	if (!check_ranges(ui))
		return;

	struct error *error = seek_typed(paused_feeds(ui), &ui_context(ui)->setup, typed, &remark);

	if (remark)
		ui_say(ui, "%s", remark);
	say_error(ui, error);
}

void action_zoom_time(struct ui *ui, int direction)
{
	say_error(ui, seek_zoom(&ui_context(ui)->feeds, direction));
}

void action_mark_range(struct ui *ui)
{
	struct feeds *feeds = paused_feeds(ui);

	if (!feeds_axis(feeds)->history.count)
		ui_say(ui, _("There are no intervals to go to."));
	else if (check_ranges(ui))
		seek_toggle_mark(feeds);
}

void action_toggle_baseline(struct ui *ui)
{
	struct feeds *feeds = &ui_context(ui)->feeds;
	const struct frame *frame = source_can(feeds->source, SOURCE_LIVE) && !feeds->marked
					    ? timeline_shown(feeds->shown)
					    : feeds_frame(feeds);

	feeds_set_baseline(feeds, feeds->shown->baseline ? NULL : frame);
}

void action_toggle_totals(struct ui *ui)
{
	struct feeds *feeds = paused_feeds(ui);

	if (feeds_can_seek(feeds))
		seek_toggle_window(feeds);
	else
		feeds->shows_totals = !feeds->shows_totals;
}
