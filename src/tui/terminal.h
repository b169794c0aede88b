/*
 * Taking the terminal over, reading its keys, and always giving it back. Every call of curses that
 * may write is here, between the guards of base/stall.h.
 */
#pragma once

#include "tui/preferences.h"

/* A key or a mouse event. */
struct input {
	char name[16]; /* a character in UTF-8, or "Up", "F1", "Ctrl-L", "Click", "WheelUp" */
	char typed[8]; /* the text that it enters, if any */
	bool is_mouse;
	int line, cell; /* where the mouse was */
};

/* Draws on standard output. Keys come from standard input, or /dev/tty if that is a pipe. */
struct error *terminal_open(const struct preferences *preferences);
/* Harmless if it is not open. */
void terminal_close(void);
/* What to poll for keys. */
int terminal_descriptor(void);

/* Shows what has been drawn. */
void terminal_update(void);
/* Hands the terminal back for a while. */
void terminal_leave(void);
/* Repaints everything at the next update, at the terminal's present size. */
void terminal_reset(void);

/* False if nothing is waiting. */
bool terminal_read(struct input *out);
/* How many lines a cursor key or the wheel moves, given a page's; 0 for any other input. */
int input_scroll_lines(const struct input *input, int page);

static inline bool input_is(const struct input *input, const char *name)
{
	return !strcmp(input->name, name);
}
