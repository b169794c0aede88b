/* The lines above a view: title, summaries, sampling rate, notes, timeline, advice and tabs. */
#pragma once

#include "model/layout.h"
#include "tui/view.h"

struct header {
	struct rect title, summary, memory, sampling, notes, timeline, advice, tabs;
};

/* Takes the lines that the screen has room for from the top of the area. */
struct header header_layout(const struct view *view, struct rect *area);
void header_draw(const struct header *header, const struct view *view);

/* Appends the columns of its line of memory and pressure, if it has that. */
void header_list_memory(const struct header *header, const struct view *view,
			struct column_list *out);
/* The type whose tab is at a cell, or NULL. */
const struct view_type *header_tab_at(const struct header *header, const struct view *view,
				      int cell);
