/* How functions, lines of source and instructions are written on the screen. */
#pragma once

#include "tui/view.h"

/* Replaces the table with the frame's functions that share a name and an object. It may be NULL. */
void namesakes_find(struct table *namesakes, const struct frame *frame);

/*
 * A function's name, then its address if it has a namesake, or that it is inlined. False if that
 * had to be shortened.
 */
bool row_name_draw(struct canvas *canvas, enum style style, const struct view *view,
		   const struct identity *id);
/* The same in full, over the foot of the area, or its head if a line of it must stay in sight. */
void row_name_draw_whole(struct rect area, int kept_line, const struct view *view,
			 const struct identity *id);

/* A line of source or an instruction. A line of another file than the usual one names it. */
void row_code_draw(struct canvas canvas, const struct view *view, const struct identity *id,
		   name_t usual_file);
/* Whether the view's search is a part of its text. */
bool row_code_matches(const struct view *view, const struct identity *id);
