#include "tui/keys.h"

#include <limits.h>
#include <stdio.h>

#include "base/nls.h"
#include "tui/action.h"
#include "tui/arrange.h"
#include "tui/drill.h"
#include "tui/help.h"
#include "tui/motion.h"
#include "tui/picker.h"
#include "tui/place.h"
#include "tui/prompt.h"

#define BIG_STEP 10
#define ESSENTIAL_RANK 6 /* the key bar closes its gaps rather than drop these */

static void repaint(struct ui *ui UNUSED)
{
	terminal_reset();
}

/* clang-format off */
const struct binding key_table[] = {
	/* TRANSLATORS: the key bar's labels share one line, so keep them short. */
	{ "? h F1", N_("this help"), N_("Help"), 13, .act = help_open },
	{ "Tab Shift-Tab", N_("next, previous view"), N_("View"), 11,
	  .act_with = view_step, .arguments = { 1, -1 } },
	{ "Up Down Left Right", N_("move the cursor"), .act_on = motion_move },
	{ "PgUp PgDn Home End", N_("move it further"), .act_on = motion_move },
	{ "Enter", N_("drill into the row"), .act = drill_into_row },
	{ "Esc", N_("go back; clear filters"), N_("Back"), 12, .act = drill_back },
	{ "e", N_("next events"), N_("Events"), 10, .ask = action_next_events },
	{ "E", N_("pick events"), N_("Pick"), 2, .ask = picker_open },
	{ "s", N_("samples or counters"), N_("Samples"), 9, .act = drill_toggle_samples },
	{ "v", N_("the row's details"), N_("Details"), 5, .act = drill_into_detail },
	{ "t", N_("the row's tasks"), .act = drill_into_members },
	{ "< >", N_("sort column"), N_("Sort"), 8,
	  .act_with = action_step_sort, .arguments = { -1, 1 } },
	{ "I", N_("sort by IPC"), .act = action_sort_by_ipc },
	{ "P", N_("sort by CPU"), .act = action_sort_by_cpu },
	{ "M", N_("sort by misses"), .act = action_sort_by_misses },
	{ "R", N_("reverse the order"), .act = action_reverse },
	{ "H", N_("rows by thread"), N_("Threads"), 1,
	  .act_with = action_group_tasks, .arguments = { SCOPE_THREAD } },
	{ "N", N_("rows by name"), .act_with = action_group_tasks, .arguments = { SCOPE_COMM } },
	{ "G", N_("rows by cgroup"), .act_with = action_group_tasks, .arguments = { SCOPE_CGROUP } },
	{ "/", N_("filter by text"), N_("Filter"), 7,
	  .act_with = prompt_open, .arguments = { PROMPT_FILTER } },
	{ "u", N_("filter by user"), .act_with = prompt_open, .arguments = { PROMPT_USER } },
	{ "i", N_("idle rows"), .act = action_toggle_idle },
	{ "c", N_("full command lines"), .act = action_toggle_cmdlines },
	{ "m", N_("CPUs as map or table"), .act = action_toggle_map },
	{ "d", N_("change the delay"), .act_with = prompt_open, .arguments = { PROMPT_DELAY } },
	{ "Space", N_("freeze; play a file"), N_("Freeze"), 6, .act = action_freeze },
	{ "[ ]", N_("step through history"), .act_with = action_step_time, .arguments = { -1, 1 } },
	{ "{ }", N_("ten steps at a time"),
	  .act_with = action_step_time, .arguments = { -BIG_STEP, BIG_STEP } },
	{ "b", N_("mark or drop a baseline"), N_("Baseline"), 3, .act = action_toggle_baseline },
	{ "z", N_("totals since the start"), N_("Totals"), 4, .act = action_toggle_totals },
	{ "!", N_("read and fold the notes"), .act = help_open_notes },
	{ "W", N_("save settings"), .requests = REQUEST_SAVE },
	{ "Ctrl-L", N_("repaint"), .act = repaint },
	{ "q F10", N_("quit"), N_("Quit"), 14, .requests = REQUEST_QUIT },
};
/* clang-format on */

const size_t key_table_size = ARRAY_SIZE(key_table);

/* Which of the binding's names this is, or -1. */
static int find_name(const struct binding *binding, const char *wanted)
{
	const char *name = binding->names;

	for (int index = 0; *name; index++) {
		size_t length = strcspn(name, " ");

		if (length == strlen(wanted) && !strncmp(name, wanted, length))
			return index;
		name += length + (name[length] == ' ');
	}
	return -1;
}

static request_set press(struct ui *ui, const struct input *input)
{
	for (const struct binding *key = key_table; key < key_table + key_table_size; key++) {
		int index = find_name(key, input->name);

		if (index < 0)
			continue;
		if (key->act)
			key->act(ui);
		else if (key->act_with)
			key->act_with(ui, key->arguments[index]);
		else if (key->act_on)
			key->act_on(ui, input);
		/* Moving the cursor is the one thing that must not cost a sort. */
		ui->stale |= !key->act_on;
		return key->ask ? key->ask(ui) : key->requests;
	}
	return 0;
}

/* The label follows the state: it names what the key would do now. NULL for none. */
static const char *bar_label(struct ui *ui, const struct binding *key)
{
	if (key->act == drill_back && ui->places.count == 1)
		return NULL;
	if (key->act == drill_into_detail && ui_shows_samples(ui))
		return NULL;
	if (key->act == drill_toggle_samples && ui_shows_samples(ui))
		return _("Counters");
	if (key->act == action_freeze && ui->setup.recorded)
		return ui->playing ? _("Pause") : _("Play");
	if (key->act == action_freeze && ui_track(ui)->held)
		return _("Resume");
	return key->label ? _(key->label) : NULL;
}

/* Two one-character keys that go opposite ways share an entry. */
static struct input bar_key(const struct binding *key, bool both)
{
	struct input input = { 0 };
	int length = (int)strcspn(key->names, " ");

	snprintf(input.name, sizeof(input.name), "%.*s",
		 both && key->act_with && length == 1 ? INT_MAX : length, key->names);
	return input;
}

static int label_width(const char *key, const char *label)
{
	return cells(key) + cells(label) + 2;
}

void keys_draw_label(struct pen *pen, const char *key, const char *label)
{
	if (label_width(key, label) > pen_room(pen))
		return;
	pen_printf(pen, STYLE_BAR_KEY, " %s", key);
	pen_printf(pen, STYLE_BAR, " %s", label);
}

static int bar_width(struct ui *ui, unsigned int least_rank, int gap)
{
	int width = 0;

	for (const struct binding *key = key_table; key < key_table + key_table_size; key++)
		if (key->rank >= least_rank && bar_label(ui, key))
			width += gap + label_width(bar_key(key, true).name, bar_label(ui, key));
	return width;
}

/* Draws the bar, and returns the binding whose entry covers a cell, or NULL. */
static const struct binding *draw_bar(struct ui *ui, int cell)
{
	struct pen pen = pen_in(ui->plan.bar, 0);
	const struct binding *found = NULL;
	unsigned int least_rank = 1;

	while (bar_width(ui, least_rank, least_rank < ESSENTIAL_RANK) > pen_room(&pen))
		least_rank++;
	bool is_roomy = bar_width(ui, least_rank, 1) <= pen_room(&pen);

	for (const struct binding *key = key_table; key < key_table + key_table_size; key++) {
		int left = pen.cell;

		if (key->rank < least_rank || !bar_label(ui, key))
			continue;
		keys_draw_label(&pen, bar_key(key, true).name, bar_label(ui, key));
		pen_repeat(&pen, STYLE_BAR, " ", is_roomy);
		if (cell >= left && cell < pen.cell)
			found = key;
	}
	pen_fill(&pen, STYLE_BAR);
	return found;
}

void keys_draw_bar(struct ui *ui)
{
	draw_bar(ui, -1);
}

static request_set click(struct ui *ui, const struct input *input)
{
	const struct binding *key = NULL;

	if (rect_contains(ui->plan.bar, input->line, input->cell))
		key = draw_bar(ui, input->cell);
	if (key) {
		struct input pressed = bar_key(key, false);

		return press(ui, &pressed);
	}
	motion_click(ui, input);
	return 0;
}

request_set ui_input(struct ui *ui, const struct input *input)
{
	request_set requests = 0;

	if (!input->name[0])
		return 0;
	free(steal(ui->message));
	arrange(ui);
	if (ui->prompt)
		requests = prompt_input(ui, input);
	else if (ui->overlay == OVERLAY_PICKER)
		picker_input(ui, input);
	else if (ui->overlay)
		help_input(ui, input);
	else if (input_is(input, "Click"))
		requests = click(ui, input);
	else if (input_is(input, "WheelUp") || input_is(input, "WheelDown"))
		motion_move(ui, input);
	else
		requests = press(ui, input);
	return requests | ui_review_demand(ui);
}
