#include "tui/top_keys.h"

#include "base/nls.h"
#include "tui/actions.h"
#include "tui/prompt.h"
#include "tui/time_actions.h"

static void filter_by_text(struct ui *ui)
{
	prompt_open(ui, PROMPT_FILTER);
}

static void filter_by_user(struct ui *ui)
{
	prompt_open(ui, PROMPT_USER);
}

static void clear_filters(struct ui *ui)
{
	name_set(&ui_view(ui)->filter, NULL);
	name_set(&ui_context(ui)->user, NULL);
}

/* Pressed again, it goes to the tasks. */
static void toggle_view(struct ui *ui, const struct view_type *type, const char *if_missing)
{
	struct ui_request request = ui_current(ui);

	request.query.type = request.query.type == type ? &tasks_view : type;
	if (view_page(ui_view(ui)) != PAGE_COUNTERS)
		ui_say(ui, _("That view is on the first page; Esc goes back."));
	else if (!view_offers(ui_view(ui), request.query.type))
		ui_say(ui, "%s", if_missing);
	else
		ui_ask(ui, request);
}

static void toggle_cpus(struct ui *ui)
{
	toggle_view(ui, &cpus_view, _("There are no such rows here; Tab shows the other views."));
}

static void toggle_nodes(struct ui *ui)
{
	toggle_view(ui, &nodes_view, _("There are no rows for NUMA nodes here; 1 shows the CPUs."));
}

/* Each has an action or else an answer, which fits a line of 80 cells. */
/* clang-format off */
static const struct {
	const char *names;
	void (*act)(struct ui *ui);
	const char *answer;
} top_keys[] = {
	{ "F3 F4 \\ L O", .act = filter_by_text },
	{ "U", .act = filter_by_user },
	{ "=", .act = clear_filters },
	{ "Z", .act = action_freeze },
	{ "p", .act = action_toggle_cmdlines },
	{ "1", .act = toggle_cpus },
	{ "2 3", .act = toggle_nodes },
	{ "k F9", .answer = N_("pmtop sends no signals; use kill with the row's PID.") },
	{ "r F7 F8", .answer = N_("pmtop changes no priorities; use renice with the row's PID.") },
	{ "T S", .answer = N_("For CPU time so far, z shows the totals and P sorts them.") },
	{ "F6 , .", .answer = N_("< and > choose the column to sort by, and R reverses the order.") },
	{ "f", .answer = N_("e and E choose the events, and so the columns; --columns picks among them.") },
	{ "F", .answer = N_("The cursor follows its row once it is moved; t shows the row's tasks.") },
	{ "F2 C A B J j X y 0 4",
	  .answer = N_("The look is chosen in the settings file, which W writes.") },
	{ "K", .answer = N_("Kernel threads are listed like others; u and / filter the rows.") },
	{ "l", .answer = N_("For the load, e leads to the vmstat set; for open files, use lsof.") },
	{ "Y", .answer = N_("v shows the row's details, and Enter its functions.") },
	{ "n #", .answer = N_("The rows fill the screen; --top N limits them.") },
	{ "&", .answer = N_("/ leaves only the rows that match; Down goes to the next.") },
	{ "+ - *", .answer = N_("F5 shows a tree, in which + unfolds a row and - folds it.") },
};
/* clang-format on */

bool top_key_press(struct ui *ui, const struct input *input)
{
	AUTO_FREE char *word = xasprintf(" %s ", input->name);

	for (size_t i = 0; i < ARRAY_SIZE(top_keys); i++) {
		AUTO_FREE char *names = xasprintf(" %s ", top_keys[i].names);

		if (!strstr(names, word))
			continue;
		if (top_keys[i].act)
			top_keys[i].act(ui);
		else
			ui_say(ui, "%s", _(top_keys[i].answer));
		ui_view(ui)->is_laid_out = false;
		return true;
	}
	return false;
}
