/* The pages of text: help on keys and columns, and every note in full. */
#pragma once

#include "tui/ui.h"

struct key_binding {
	const char *names; /* as struct input has them, separated by spaces */
	const char *help;  /* marked with N_() */
	const char *label; /* likewise, for the key bar; or NULL */
	unsigned int rank; /* a narrow bar keeps the highest */
	/* What it does: one of these two. With neither, the key goes to the view. */
	void (*act)(struct ui *ui);
	void (*act_with)(struct ui *ui, int argument);
	int arguments[4]; /* for act_with: one for each name */
};

void help_open(struct ui *ui, const struct key_binding *keys, size_t count);
void help_open_notes(struct ui *ui);
