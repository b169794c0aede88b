/* The lines above the tables: title, summary, notes, a file's timeline and the tabs. */
#pragma once

#include "tui/state.h"

/* How many lines the first note needs; 0 if there is none. */
int header_note_height(struct ui *ui);
void header_draw(struct ui *ui);

/* The view whose tab is at a cell, or VIEW_COUNT. */
enum view header_tab_at(struct ui *ui, int cell);
