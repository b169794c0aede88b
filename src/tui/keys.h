/* The one table of keys, behind the bindings, the help screen and the key bar. */
#pragma once

#include "tui/state.h"

struct binding {
	const char *names; /* as struct input has them, separated by spaces */
	const char *help;  /* marked with N_() */
	const char *label; /* likewise, for the key bar; or NULL */
	unsigned int rank; /* a narrow bar keeps the highest */
			   /* What it does: one of these. */
	request_set requests;
	void (*act)(struct ui *ui);
	void (*act_with)(struct ui *ui, int argument);
	void (*act_on)(struct ui *ui, const struct input *input);
	request_set (*ask)(struct ui *ui);
	int arguments[2]; /* for act_with: one for each name */
};

extern const struct binding key_table[];
extern const size_t key_table_size;

void keys_draw_bar(struct ui *ui);
/* One entry of a key bar; nothing if it does not fit. */
void keys_draw_label(struct pen *pen, const char *key, const char *label);
