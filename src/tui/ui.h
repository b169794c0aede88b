/*
 * The dashboard's state. It is given frames and keys and draws itself; whatever else it needs,
 * it asks of its caller by returning requests.
 */
#pragma once

#include "model/catalog.h"
#include "model/selection.h"
#include "model/source.h"
#include "tui/terminal.h"

enum request {
	REQUEST_QUIT = 1 << 0,
	REQUEST_DEMAND = 1 << 1, /* ui_demand has changed: answer with ui_accept or ui_refuse */
	REQUEST_DELAY = 1 << 2,	 /* ui_typed is a new delay, for ui_preferences */
	REQUEST_SAVE = 1 << 3,
	REQUEST_SETS = 1 << 4,	 /* fill in ui_sets, then give the same input again */
	REQUEST_EVENTS = 1 << 5, /* likewise ui_events */
};

typedef unsigned int request_set;

/* The strings must outlast the ui. */
struct ui_setup {
	struct preferences preferences; /* copied */
	struct selection selection;	/* the filter, the user and the limits to start with */
	const char *columns;		/* keys, in place of the default columns; or NULL */
	const char *target;		/* in a few words; NULL for the machine */
	bool recorded;			/* the frames come from a file */
	bool rereadable;		/* which is no pipe */
	bool call_graph;
	scope_set scopes;	/* the Rows options */
	enum scope first_scope; /* picks the first view, unless it is SCOPE_ALL */
};

struct ui;

struct ui *ui_create(const struct ui_setup *setup);
void ui_destroy(struct ui *ui);

/* What the source should give now. It points into the ui, and lasts until the next input. */
struct demand ui_demand(struct ui *ui);
/* The source has taken the demand up. For a file, its frames follow, then ui_end_of_file. */
void ui_accept(struct ui *ui);
/* Says why, and goes back; may ask for something less instead. */
request_set ui_refuse(struct ui *ui, const char *reason);

void ui_add_frame(struct ui *ui, struct frame *frame);
void ui_end_of_file(struct ui *ui);
/* Whether a file's timeline is running, so that ui_tick is wanted after each delay. */
bool ui_is_playing(const struct ui *ui);
void ui_tick(struct ui *ui);

request_set ui_input(struct ui *ui, const struct input *input);
/* One line, shown until the next key. */
void ui_say(struct ui *ui, const char *format, ...) PRINTF_LIKE(2, 3);

struct preferences *ui_preferences(struct ui *ui);
/* Notes that hold for the whole run, shown after those of the frame. */
struct note_list *ui_notes(struct ui *ui);
struct catalog *ui_sets(struct ui *ui);
struct catalog *ui_events(struct ui *ui);
const char *ui_typed(const struct ui *ui);

void ui_draw(struct ui *ui);
/* In place of ui_draw while a file is read. */
void ui_draw_progress(const char *file, double fraction);
