/* The views, and the way down from the machine to a function. */
#pragma once

#include "tui/state.h"

/* In the table of views: whichever kind of task row the user chose. */
#define SCOPE_OF_TASKS SCOPE_COUNT

struct view_info {
	const char *title; /* marked with N_(); NULL to name it after its task rows */
	enum page page;
	enum scope scope; /* of its main table; SCOPE_ALL for none */
};

extern const struct view_info views[VIEW_COUNT];

/* The scope of the view's main table in the present place. */
enum scope view_scope(const struct ui *ui, enum view view);
/* Translated. */
const char *view_title(const struct ui *ui, enum view view);
/* Whether it belongs to the present page, and has something to show here. */
bool view_is_offered(const struct ui *ui, enum view view);
void view_choose(struct ui *ui, enum view view);
/* To the next or the previous view that is offered. */
void view_step(struct ui *ui, int direction);

/* Goes one level down, keeping the focus unless another is given. */
struct place *place_push(struct ui *ui, enum view view, const struct identity *focus);
void place_pop(struct ui *ui);
/* to must be zeroed or hold a place, which is released. Cursors are not copied. */
void place_copy(struct place *to, const struct place *from);
void place_deinit(struct place *place);
void cursor_reset(struct cursor *cursor);

/* Names a row in a few words: "CPU 3", "nginx 812". To be freed. */
char *identity_label(const struct identity *id);
