/* Moving through time: the cursor, the marked range, and the window of a recording. */
#pragma once

#include "tui/feeds.h"
#include "tui/preferences.h"

/* In each of these, sort is the key that the view is sorted by, or NULL. It picks the peaks. */

/* Chooses what a recording opens on: the setup's range, or else its last minutes. */
struct error *seek_open(struct feeds *feeds, const struct ui_setup *setup);
/* To the moment nearest to an index in feeds_axis. */
void seek_moment(struct feeds *feeds, const char *sort, ptrdiff_t index);
/* Past either end of a recording's window, this moves the window. */
struct error *seek_step(struct feeds *feeds, const char *sort, int moments);
/* To the highest peak or, from a moment, to the next lower. */
void seek_peak(struct feeds *feeds, const char *sort);
/* To "TIME" or "TIME..TIME", or with "" to the end. *remark is NULL, or says where it went. */
struct error *seek_typed(struct feeds *feeds, const struct ui_setup *setup, const char *text,
			 const char **remark);
/* Makes a recording's steps longer for a direction below 0, and else shorter. */
struct error *seek_zoom(struct feeds *feeds, int direction);
/* Begins a range at the cursor, or ends it there. */
void seek_toggle_mark(struct feeds *feeds);
/* Between all of a recording's window and its cursor. */
void seek_toggle_window(struct feeds *feeds);
