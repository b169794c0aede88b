/* The dashboard: a stack of views on one source. It is given frames and keys, and draws itself. */
#pragma once

#include "tui/header.h"

struct ui;

/* What takes the keys and draws the bottom line: the key bar, a prompt, or a page of its own. */
struct dialog {
	size_t state_size;
	bool covers_view;
	void (*input)(struct ui *ui, void *state, const struct input *input);
	void (*draw)(struct ui *ui, void *state);
	void (*deinit)(void *state); /* optional */
};

/* For the event loop. */

/* All is copied but the source. The notes are shown for the whole run. */
struct ui *ui_create(const struct ui_setup *setup, const struct preferences *preferences,
		     const struct note_list *notes, struct source *source,
		     const struct dialog *keys);
void ui_destroy(struct ui *ui);
/* Configures the source. If allowed, an event set that fails gives way to the default one. */
struct error *ui_start(struct ui *ui, bool set_is_optional);
void ui_add_frame(struct ui *ui, struct frame *frame);
/* After the frames of a tick or a file. Takes any error of the read, and returns a fatal one. */
struct error *ui_end_frames(struct ui *ui, struct error *error);
/* The timer has fired for a source that is not live. */
void ui_tick(struct ui *ui);
void ui_input(struct ui *ui, const struct input *input);
/* Asks a recording for the range that keys have chosen. A run of keys then costs one read. */
void ui_catch_up(struct ui *ui);
/* Over the last screen, which must be a recording's. False, and draws nothing, if it is not. */
bool ui_draw_progress(struct ui *ui, double fraction);
bool ui_has_quit(const struct ui *ui);
void ui_draw(struct ui *ui);

/* For keys and dialogs. */

/* A change that the source has a say in. It borrows its strings. */
struct ui_request {
	size_t depth; /* of the stack afterwards: one more opens a view, and fewer go back */
	struct view_query query;	/* of the top view */
	struct preferences preferences; /* only those count that a demand depends on */
};

/* A request for the top view as it is, or for going back to the view at a depth. */
struct ui_request ui_current(const struct ui *ui);
struct ui_request ui_request_at(const struct ui *ui, size_t depth);
/* Makes the change if the source agrees. If not, it says why, and nothing has changed. */
bool ui_ask(struct ui *ui, struct ui_request request);
/* Asks for the next or the previous view that is offered. */
void ui_step_view(struct ui *ui, int direction);
/* Handles a click on the tabs or the timeline; false if it was elsewhere. */
bool ui_click_header(struct ui *ui, const struct input *click);

/* The top of the stack. */
struct view *ui_view(struct ui *ui);
struct view_context *ui_context(struct ui *ui);
/* As it was last laid out. */
const struct header *ui_header(const struct ui *ui);
/* What the source offers, listed when first needed. */
const struct catalog *ui_sets(struct ui *ui);
const struct catalog *ui_events(struct ui *ui);
/* The event set that was chosen, or else the one that the source chose; or NULL. */
name_t ui_set_name(const struct ui *ui);

/* Returns the dialog's state, zeroed. Opening NULL goes back to the key bar. */
void *ui_open_dialog(struct ui *ui, const struct dialog *dialog);
/* One message, shown until the next key. */
void ui_say(struct ui *ui, const char *format, ...) PRINTF_LIKE(2, 3);
void ui_set_delay(struct ui *ui, const char *typed);
void ui_save_settings(struct ui *ui);
void ui_quit(struct ui *ui);
