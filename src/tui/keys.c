#include "tui/keys.h"

#include <limits.h>
#include <stdio.h>

#include "base/nls.h"
#include "tui/actions.h"
#include "tui/categories.h"
#include "tui/export.h"
#include "tui/help.h"
#include "tui/picker.h"
#include "tui/prompt.h"
#include "tui/time_actions.h"
#include "tui/top_keys.h"

#define BIG_STEP 10
#define ESSENTIAL_RANK 6 /* the key bar closes its gaps rather than drop these */

static void open_help(struct ui *ui);
static bool applies(const struct view *view, const struct key_binding *key);

static void repaint(struct ui *ui UNUSED)
{
	terminal_reset();
}

/* clang-format off */
static const struct key_binding key_table[] = {
	/* TRANSLATORS: the key bar's labels share one line, so keep them short. */
	{ "? h F1", N_("this help"), N_("Help"), 13, .act = open_help },
	{ "Tab Shift-Tab", N_("next, previous view"), N_("View"), 11,
	  .act_with = ui_step_view, .arguments = { 1, -1 } },
	{ "Up Down Left Right", N_("move the cursor"), .act = NULL },
	{ "PgUp PgDn Home End", N_("move it further"), .act = NULL },
	{ "Enter", N_("drill into the row"), .act = action_drill_down },
	{ "Esc", N_("go back; clear filters"), N_("Back"), 12, .act = action_back },
	{ "e", N_("next events"), N_("Events"), 10, .act = action_next_events },
	{ "E", N_("pick events"), N_("Pick"), 2, .act = picker_open },
	{ "s", N_("samples or counters"), N_("Samples"), 9, .act = action_toggle_samples },
	{ "o", N_("where tasks wait"), N_("Waiting"), 7, .act = action_toggle_waits },
	{ "x", N_("follow the advice"), .act = action_follow_advice },
	{ "g", N_("stacks on or off"), N_("Stacks"), 9, .act = action_toggle_stacks },
	{ "a", N_("annotate the function"), N_("Annotate"), 10, .act = action_annotate },
	{ "n", N_("next hot line or match"), N_("Next"), 10, .act = NULL },
	{ "+ -", N_("unfold, fold; zoom"), N_("Unfold"), 7, .act = NULL },
	{ "w", N_("write SVG or pprof"), N_("Write"), 7, .act = export_open },
	{ "v", N_("the row's details"), N_("Details"), 5, .act = action_show_detail },
	{ "t", N_("the row's tasks"), .act = action_show_members },
	{ "< >", N_("sort column"), N_("Sort"), 8,
	  .act_with = action_step_sort, .arguments = { -1, 1 } },
	{ "I P M", N_("sort: IPC, CPU, misses"),
	  .act_with = action_sort_by, .arguments = { SORT_BY_IPC, SORT_BY_CPU, SORT_BY_MISSES } },
	{ "R", N_("reverse the order"), .act = action_reverse },
	{ "H", N_("rows by thread"), N_("Threads"), 1,
	  .act_with = action_group_tasks, .arguments = { SCOPE_THREAD } },
	{ "N", N_("rows by name"), .act_with = action_group_tasks, .arguments = { SCOPE_COMM } },
	{ "G", N_("rows by cgroup"), .act_with = action_group_tasks, .arguments = { SCOPE_CGROUP } },
	{ "F5 V", N_("rows as a tree"), N_("Tree"), 5, .act = action_toggle_tree },
	{ "/", N_("filter by text"), N_("Filter"), 7,
	  .act_with = prompt_open, .arguments = { PROMPT_FILTER } },
	{ "u", N_("filter by user"), .act_with = prompt_open, .arguments = { PROMPT_USER } },
	{ "i", N_("idle rows"), .act = action_toggle_idle },
	{ "c", N_("full command lines"), .act = action_toggle_cmdlines },
	{ "m", N_("CPUs as map or table"), .act = NULL },
	{ "d", N_("change the delay"), .act_with = prompt_open, .arguments = { PROMPT_DELAY } },
	{ "Space", N_("freeze; play a file"), N_("Freeze"), 6, .act = action_freeze },
	{ "[ ]", N_("step through history"), N_("Step"), 11,
	  .act_with = action_step_time, .arguments = { -1, 1 } },
	{ "{ }", N_("ten steps at a time"),
	  .act_with = action_step_time, .arguments = { -BIG_STEP, BIG_STEP } },
	{ "^", N_("the next highest peak"), N_("Peak"), 10, .act = action_next_peak },
	{ "( )", N_("timeline: out, in"), N_("Zoom"), 10,
	  .act_with = action_zoom_time, .arguments = { -1, 1 } },
	{ "@", N_("go to a time or range"), N_("Time"), 10,
	  .act_with = prompt_open, .arguments = { PROMPT_TIME } },
	{ "|", N_("begin or end a range"), N_("Range"), 10, .act = action_mark_range },
	{ "b", N_("mark or drop a baseline"), N_("Baseline"), 3, .act = action_toggle_baseline },
	{ "z", N_("totals since the start"), N_("Totals"), 4, .act = action_toggle_totals },
	{ "!", N_("read and fold the notes"), .act = help_open_notes },
	{ "W", N_("save settings"), .act = ui_save_settings },
	{ "Ctrl-L", N_("repaint"), .act = repaint },
	{ "q F10", N_("quit"), N_("Quit"), 14, .act = ui_quit },
};
/* clang-format on */

#define KEYS_END (key_table + ARRAY_SIZE(key_table))

/* Which of the binding's names this is, or -1. */
static int find_name(const struct key_binding *binding, const char *wanted)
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

static bool moves_in_time(const struct key_binding *key)
{
	return key->act_with == action_step_time || key->act_with == action_zoom_time ||
	       key->act == action_next_peak || key->act == action_mark_range;
}

bool key_moves_in_time(const struct input *input)
{
	for (const struct key_binding *key = key_table; key < KEYS_END; key++)
		if (find_name(key, input->name) >= 0)
			return moves_in_time(key);
	return false;
}

static void open_help(struct ui *ui)
{
	help_open(ui, key_table, ARRAY_SIZE(key_table));
}

static void pass_to_view(struct ui *ui, const struct input *input)
{
	struct view *view = ui_view(ui);

	if (view->query.type->ops->input(view, input))
		action_drill_down(ui);
}

static void press(struct ui *ui, const struct input *input)
{
	const struct view_ops *ops = ui_view(ui)->query.type->ops;

	if (ops->take_key && ops->take_key(ui_view(ui), input))
		return;
	for (const struct key_binding *key = key_table; key < KEYS_END; key++) {
		int index = find_name(key, input->name);

		if (index < 0)
			continue;
		if (find_name(key, "+") >= 0 && categories_are_shown(ui_view(ui))) {
			(index ? categories_close : categories_open)(ui);
			ui_view(ui)->is_laid_out = false;
			return;
		}
		/* A view says itself if it needs a layout: moving the cursor must not cost a sort.
		 */
		if (!key->act && !key->act_with) {
			if (view_page(ui_view(ui)) != PAGE_COUNTERS || applies(ui_view(ui), key) ||
			    !top_key_press(ui, input))
				pass_to_view(ui, input);
			return;
		}
		if (key->act)
			key->act(ui);
		else
			key->act_with(ui, key->arguments[index]);
		ui_view(ui)->is_laid_out = false;
		return;
	}
	top_key_press(ui, input);
}

/* Whether the key is worth its room in the bar under this view. */
static bool applies(const struct view *view, const struct key_binding *key)
{
	const struct view_type *type = view->query.type;

	/* Below a recording's first page, the room goes to that page's own keys. */
	if (moves_in_time(key) || find_name(key, "@") >= 0)
		return view_can(view, SOURCE_SEEKS) &&
		       (view_page(view) == PAGE_COUNTERS || key->act_with == action_step_time);
	if (key->act == action_next_events || key->act == picker_open)
		return !view_can(view, SOURCE_SEEKS);
	if (key->act == action_back)
		return view_page(view) != PAGE_COUNTERS;
	if (key->act == action_show_detail)
		return !view_shows_samples(view);
	if (key->act == action_toggle_stacks)
		return type == &symbols_view && view_can(view, SOURCE_LIVE) && !view->query.waits;
	if (key->act == action_toggle_waits)
		return view_offers_waits(view) && !view_shows_samples(view);
	if (key->act == action_toggle_tree)
		return type->scope == SCOPE_OF_TASKS && view_page(view) == PAGE_COUNTERS;
	if (key->act == action_annotate)
		return (type == &symbols_view || type_needs_stacks(type)) &&
		       !view_can(view, SOURCE_SEEKS);
	if (key->act == export_open)
		return view_shows_samples(view) && view_stacks(view);
	if (key->act_with == action_step_sort)
		return type->scope != SCOPE_CALL && type != &annotate_view;
	if (find_name(key, "n") >= 0)
		return type == &annotate_view || (type == &flame_view && view->filter);
	if (find_name(key, "+") >= 0)
		return categories_are_shown(view) || type->scope == SCOPE_CALL ||
		       (type->scope == SCOPE_OF_TASKS && view->context->preferences.tree);
	return true;
}

/* The label follows the state: it names what the key would do now. NULL for none. */
static const char *bar_label(struct ui *ui, const struct key_binding *key)
{
	const struct view *view = ui_view(ui);
	const struct feeds *feeds = &view->context->feeds;

	if (!applies(view, key))
		return NULL;
	if (find_name(key, "+") >= 0 && view->query.type == &flame_view)
		return _("Zoom");
	if (key->act == action_toggle_samples && view_shows_samples(view))
		return _("Counters");
	if (key->act == action_freeze && !view_can(view, SOURCE_LIVE))
		return feeds->is_playing ? _("Pause") : _("Play");
	if (key->act == action_freeze && feeds->shown->frozen)
		return _("Resume");
	return key->label ? _(key->label) : NULL;
}

/* Two one-character keys that go opposite ways share an entry. */
static struct input bar_key(const struct key_binding *key, bool both)
{
	struct input input = { 0 };
	int length = (int)strcspn(key->names, " ");

	snprintf(input.name, sizeof(input.name), "%.*s",
		 both && key->act_with && length == 1 ? INT_MAX : length, key->names);
	return input;
}

static int bar_width(struct ui *ui, unsigned int least_rank, int gap)
{
	int width = 0;

	for (const struct key_binding *key = key_table; key < KEYS_END; key++)
		if (key->rank >= least_rank && bar_label(ui, key))
			width += gap + cells(bar_key(key, true).name) + cells(bar_label(ui, key)) +
				 2;
	return width;
}

/* Draws the bar, and returns the binding whose entry covers a cell, or NULL. */
static const struct key_binding *draw_bar(struct ui *ui, int cell)
{
	struct canvas canvas = canvas_in(screen_bar(), 0);
	const struct key_binding *found = NULL;
	unsigned int least_rank = 1;

	while (bar_width(ui, least_rank, least_rank < ESSENTIAL_RANK) > canvas_room(&canvas))
		least_rank++;
	bool is_roomy = bar_width(ui, least_rank, 1) <= canvas_room(&canvas);

	for (const struct key_binding *key = key_table; key < KEYS_END; key++) {
		int left = canvas.cell;

		if (key->rank < least_rank || !bar_label(ui, key))
			continue;
		canvas_key_label(&canvas, bar_key(key, true).name, bar_label(ui, key));
		canvas_repeat(&canvas, STYLE_BAR, " ", is_roomy);
		if (cell >= left && cell < canvas.cell)
			found = key;
	}
	canvas_fill(canvas, STYLE_BAR);
	return found;
}

static void draw(struct ui *ui, void *state UNUSED)
{
	draw_bar(ui, -1);
}

static void handle_input(struct ui *ui, void *state UNUSED, const struct input *input)
{
	bool is_click = input_is(input, "Click");
	const struct key_binding *key =
		is_click && input_is_in(input, screen_bar()) ? draw_bar(ui, input->cell) : NULL;
	struct input pressed = key ? bar_key(key, false) : *input;

	if (!pressed.is_mouse)
		press(ui, &pressed);
	else if (!is_click || !ui_click_header(ui, input))
		pass_to_view(ui, input);
}

const struct dialog key_bar = { .input = handle_input, .draw = draw };
