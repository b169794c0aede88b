/* Drawing within bounds. Text may be untrusted: whatever is not printable is replaced. */
#pragma once

#include "tui/theme.h"

struct rect {
	int top, left, height, width;
};

/* Writes along one line, from cell up to end. */
struct pen {
	int line, cell, end;
	bool selected; /* draws everything as the selection */
};

/* The whole screen. */
struct rect screen_area(void);
void screen_erase(void);
void screen_update(void);

/* Each splits up to that many lines off the area, and returns them. */
struct rect rect_take_top(struct rect *area, int height);
struct rect rect_take_bottom(struct rect *area, int height);
bool rect_contains(struct rect area, int line, int cell);

/* Outside the area, the pen has no room. */
struct pen pen_in(struct rect area, int line);
/* Each splits up to that many cells off, and returns a pen for them. */
struct pen pen_take(struct pen *pen, int width);
struct pen pen_take_right(struct pen *pen, int width);

static inline int pen_room(const struct pen *pen)
{
	return pen->end - pen->cell;
}

/* text_width, in the type of coordinates. */
int cells(const char *text);

/* A name, cut short with an ellipsis if need be. */
void pen_text(struct pen *pen, enum style style, const char *text);
/* All of the text or none, so that digits are never cut. */
bool pen_whole(struct pen *pen, enum style style, const char *text);
bool pen_printf(struct pen *pen, enum style style, const char *format, ...) PRINTF_LIKE(3, 4);
/* As many whole words as fit; returns the rest. */
const char *pen_words(struct pen *pen, enum style style, const char *text);
/* The whole text, at the right of a field. */
void pen_right(struct pen *pen, enum style style, int width, const char *text);
void pen_repeat(struct pen *pen, enum style style, const char *glyph, int times);
/* Spaces to the end of the pen's room. */
void pen_fill(struct pen *pen, enum style style);

/* Wraps text from a line of the area, which may lie outside it, and returns the lines needed. */
int draw_paragraph(struct rect area, int line, enum style style, const char *text);
