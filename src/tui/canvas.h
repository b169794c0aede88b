/* Drawing within bounds. Text may be untrusted: whatever is not printable is replaced. */
#pragma once

#include "tui/terminal.h"
#include "tui/theme.h"

struct rect {
	int top, left, height, width;
};

/* The part of one line that is left to write on, from cell up to end. */
struct canvas {
	int line, cell, end;
	bool selected; /* draws everything as the selection */
};

/* The whole screen; its bottom line, if it has room for a key bar; and the rest. */
struct rect screen_area(void);
struct rect screen_bar(void);
struct rect screen_body(void);
void screen_erase(void);

/* Each splits up to that many lines off the area, and returns them. */
struct rect rect_take_top(struct rect *area, int height);
struct rect rect_take_bottom(struct rect *area, int height);
/* False for a key. */
bool input_is_in(const struct input *input, struct rect area);

/* Outside the area, the canvas has no room. */
struct canvas canvas_in(struct rect area, int line);
/* Each splits up to that many cells off, and returns a canvas for them. */
struct canvas canvas_take(struct canvas *canvas, int width);
struct canvas canvas_take_right(struct canvas *canvas, int width);

static inline int canvas_room(const struct canvas *canvas)
{
	return canvas->end - canvas->cell;
}

/* text_width, in the type of coordinates. */
int cells(const char *text);

/* A name, cut short with an ellipsis if need be. */
void canvas_text(struct canvas *canvas, enum style style, const char *text);
/* All of the text or none, so that digits are never cut. */
bool canvas_put(struct canvas *canvas, enum style style, const char *text);
bool canvas_printf(struct canvas *canvas, enum style style, const char *format, ...)
	PRINTF_LIKE(3, 4);
/* As many whole words as fit; returns the rest. */
const char *canvas_words(struct canvas *canvas, enum style style, const char *text);
/* The whole text, at the right of a field. */
void canvas_right(struct canvas *canvas, enum style style, int width, const char *text);
void canvas_repeat(struct canvas *canvas, enum style style, const char *glyph, int times);
/* These two cover what is left, with spaces or an empty bar's dots, for text to go over. */
void canvas_fill(struct canvas canvas, enum style style);
void canvas_trough(struct canvas canvas);
/* One entry of a key bar; nothing if it does not fit. */
void canvas_key_label(struct canvas *canvas, const char *key, const char *label);

/* Wraps text from a line of the area, which may lie outside it, and returns the lines needed. */
int draw_paragraph(struct rect area, int line, enum style style, const char *text);
