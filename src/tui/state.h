/* What the parts of the dashboard share. */
#pragma once

#include "model/layout.h"
#include "tui/pen.h"
#include "tui/track.h"
#include "tui/ui.h"

/* Tab goes round the views of a page; Enter and Esc go from page to page. */
enum page { PAGE_COUNTERS, PAGE_MEMBERS, PAGE_SAMPLES, PAGE_FUNCTION, PAGE_DETAIL };
enum pane_role { PANE_CPUS, PANE_MAIN, PANE_COUNT };
enum overlay { OVERLAY_NONE, OVERLAY_HELP, OVERLAY_NOTES, OVERLAY_PICKER };
enum prompt { PROMPT_NONE, PROMPT_FILTER, PROMPT_USER, PROMPT_DELAY };
enum map_choice { MAP_IF_NEEDED, MAP_ALWAYS, MAP_NEVER };

/*
 * The main track outlasts every drilling down. The other belongs to one focus or one sampler,
 * and starts again with the next.
 */
enum track_role { TRACK_MAIN, TRACK_NARROW, TRACK_COUNT };

struct cursor {
	int index;
	int top;	    /* the first line shown */
	bool follows;	    /* the user has chosen a row, and the cursor stays on it */
	struct identity id; /* that row */
};

/* One level of drilling down. */
struct place {
	enum view view;
	enum scope tasks;
	struct identity focus;	 /* what the source is narrowed to; SCOPE_ALL for nothing */
	struct identity subject; /* the row of a detail page, or the function in view */
	name_t sampled;		 /* the event to sample; NULL for the default */
	name_t sort, filter;
	bool reverse;
	enum pane_role active;
	struct cursor cursors[PANE_COUNT];
};

/* A column's or a bar's place on a table's lines. */
enum slot_kind { SLOT_CELL, SLOT_BAR, SLOT_STACK };

struct slot {
	enum slot_kind kind;
	const struct column *column;
	int left, width; /* one more cell follows, for a mark */
};

/* A CPU's place in the heat map. */
struct spot {
	int line, left;
};

/* A table or a heat map, as last arranged. It points into its frame. */
struct pane {
	const struct frame *frame; /* NULL if it is not shown, or has no figures yet */
	enum scope scope;
	struct rect area;
	struct cursor *cursor;
	struct row_list rows;
	struct column_list columns; /* all of them, whether they fit or not */
	const struct column *sort;
	bool sort_was_chosen;
	bool reverse;
	bool advises; /* a line under the selected row says what it suggests */
	VEC(struct slot) slots;
	VEC(struct spot) spots; /* one for each row in a heat map; else empty */
	int spot_width, label_width;
};

/* Where things were put on the screen. */
struct plan {
	struct rect title, summary, notes, timeline, tabs, body, bar;
	struct rect charts, events;
};

/* What the source was last asked for, and where the user then stood. */
struct course {
	struct demand demand;
	name_t set, events;
	size_t depth;
	struct place place;
	bool answered; /* a frame has come since */
};

struct picker {
	int index, top;
	VEC(const struct catalog_entry *) matches;
};

struct ui {
	struct ui_setup setup;
	struct preferences preferences;
	VEC(struct place) places; /* the first is always on PAGE_COUNTERS */
	name_t user;
	enum map_choice map;
	bool totals;
	bool playing;

	struct course course;
	struct track tracks[TRACK_COUNT];
	struct history trend; /* the target's row alone, so it reaches further back */
	struct note_list notes, read_notes;
	struct catalog sets, events;

	bool stale; /* the plan and the panes must be arranged again */
	struct rect screen;
	struct plan plan;
	struct pane panes[PANE_COUNT];

	enum overlay overlay;
	int scroll; /* of a text overlay, or of a list of events */
	struct picker picker;
	enum prompt prompt;
	struct buffer typed;
	char *message;
};

static inline struct place *ui_place(const struct ui *ui)
{
	return &ui->places.items[ui->places.count - 1];
}

static inline struct pane *ui_pane(struct ui *ui)
{
	return &ui->panes[ui_place(ui)->active];
}

enum page ui_page(const struct ui *ui);
bool ui_shows_samples(const struct ui *ui);
/* The track that the present place draws on. */
struct track *ui_track(struct ui *ui);
/* The interval or total on show; NULL if there is none yet. */
const struct frame *ui_frame(struct ui *ui);
/* The main track's frame on show, which tells what the machine and the source offer; or NULL. */
const struct frame *ui_main_frame(const struct ui *ui);
/* The event set that was chosen, or else the one that the source chose; or NULL. */
name_t ui_set_name(struct ui *ui);
/* Whether the source can be asked for a focus or a function: it is live, or a file of samples. */
bool ui_can_narrow(const struct ui *ui);
/* Call after any change: REQUEST_DEMAND if the source must hear of it. */
request_set ui_review_demand(struct ui *ui);
