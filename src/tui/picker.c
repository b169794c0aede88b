#include "tui/picker.h"

#include <math.h>
#include <sys/param.h>

#include "base/nls.h"
#include "tui/choice.h"
#include "tui/keys.h"
#include "tui/motion.h"
#include "tui/prompt.h"

#define HEAD_LINES 4 /* the search, the choice, its verdict and the headings */
#define DESCRIPTION_LINES 2
#define KIND_WIDTH 11
#define MOST_NAME_WIDTH 44

static const struct catalog_entry *find_entry(const struct catalog *catalog, const char *name)
{
	vec_foreach (entry, catalog)
		if (!strcmp(entry->name, name))
			return entry;
	return NULL;
}

/* What is being counted or sampled, in -e syntax. */
static const char *chosen_list(struct ui *ui)
{
	name_t name = ui_set_name(ui);
	const struct catalog_entry *set = name ? find_entry(&ui->sets, name) : NULL;

	if (ui_shows_samples(ui))
		return ui_place(ui)->sampled ? ui_place(ui)->sampled : "";
	if (ui->preferences.events)
		return ui->preferences.events;
	return set && set->events ? set->events : "";
}

/* Every word must be somewhere in the entry. */
static bool matches(const struct catalog_entry *entry, const struct string_list *words)
{
	vec_foreach (word, words)
		if (!strcasestr(entry->name, *word) && !strcasestr(entry->kind, *word) &&
		    !(entry->description && strcasestr(entry->description, *word)))
			return false;
	return true;
}

enum rank { RANK_EXACT, RANK_BY_NAME, RANK_OTHER, RANK_OBSTRUCTED, RANK_COUNT };

static enum rank rank_of(const struct catalog_entry *entry, const char *search)
{
	if (!strcasecmp(entry->name, search))
		return RANK_EXACT;
	if (entry->obstacle)
		return RANK_OBSTRUCTED;
	return strcasestr(entry->name, search) ? RANK_BY_NAME : RANK_OTHER;
}

static void search(struct ui *ui)
{
	const char *text = buffer_text(&ui->typed);
	struct picker *picker = &ui->picker;
	AUTO_STRING_LIST struct string_list words = { 0 };

	for (const char *at = text; *(at += strspn(at, " ")); at += strcspn(at, " "))
		vec_push(&words, xstrndup(at, strcspn(at, " ")));
	picker->matches.count = 0;
	picker->index = picker->top = 0;
	for (enum rank rank = 0; rank < RANK_COUNT; rank++)
		vec_foreach (entry, &ui->events)
			if (rank_of(entry, text) == rank && matches(entry, &words))
				vec_push(&picker->matches, entry);
}

request_set picker_open(struct ui *ui)
{
	if (ui->setup.recorded) {
		ui_say(ui, _("A file's events cannot be changed."));
		return 0;
	}
	if (!ui->sets.count || !ui->events.count)
		return (ui->sets.count ? 0U : REQUEST_SETS) |
		       (ui->events.count ? 0U : REQUEST_EVENTS);
	ui->overlay = OVERLAY_PICKER;
	buffer_clear(&ui->typed);
	search(ui);
	return 0;
}

/* Text that matches nothing may still be an event, such as r01c2 or cycles:u. */
static void toggle_selected(struct ui *ui)
{
	const struct picker *picker = &ui->picker;
	const char *name = picker->matches.count ? picker->matches.items[picker->index]->name
						 : buffer_text(&ui->typed);
	AUTO_FREE char *list = choice_toggle(chosen_list(ui), name);

	if (ui_shows_samples(ui))
		name_set(&ui_place(ui)->sampled, *list ? name : NULL);
	else if (*list)
		name_set(&ui->preferences.events, list);
	else
		ui_say(ui, _("The last event cannot be removed; add another first."));
}

static struct rect list_area(const struct ui *ui)
{
	struct rect area = ui->screen;

	rect_take_top(&area, HEAD_LINES);
	rect_take_bottom(&area, ui->plan.bar.height);
	rect_take_bottom(&area, area.height > 2 * HEAD_LINES ? DESCRIPTION_LINES + 1 : 0);
	return area;
}

void picker_input(struct ui *ui, const struct input *input)
{
	struct picker *picker = &ui->picker;
	struct rect area = list_area(ui);
	int clicked = picker->top + input->line - area.top;

	if (input_is(input, "Esc")) {
		ui->overlay = OVERLAY_NONE;
	} else if (input_is(input, "Enter")) {
		toggle_selected(ui);
	} else if (input_is(input, "Click") && rect_contains(area, input->line, input->cell) &&
		   clicked < (int)picker->matches.count) {
		picker->index = clicked;
		toggle_selected(ui);
	} else if (prompt_edit(ui, input)) {
		search(ui);
	}
	picker->index += motion_lines(input, area.height);
	picker->index = MAX(0, MIN(picker->index, (int)picker->matches.count - 1));
}

static unsigned int counters_needed(const struct ui *ui, const struct string_list *chosen)
{
	unsigned int needed = 0;

	vec_foreach (name, chosen) {
		AUTO_FREE char *plain = xstrndup(*name, strcspn(*name, ":"));
		const struct catalog_entry *entry = find_entry(&ui->events, *name);

		if (!entry)
			entry = find_entry(&ui->events, plain);
		needed += !entry || (entry->needs_counter && !entry->obstacle);
	}
	return needed;
}

/* The forecast from the number of counters, then what the kernel really gives. */
static void draw_verdict(struct ui *ui, struct pen pen, const struct string_list *chosen)
{
	const struct frame *frame = history_newest(&ui_track(ui)->history);
	struct cell cell = frame ? frame_cell(frame, &frame_all(frame)->id, "running_pct")
				 : (struct cell){ 0 };
	unsigned int needed = counters_needed(ui, chosen), counters = ui->events.counters;

	pen_take(&pen, 1);
	if (!needed)
		pen_words(&pen, STYLE_GOOD, _("No hardware counters needed: not multiplexed."));
	else if (counters && needed <= counters)
		pen_printf(&pen, STYLE_GOOD, _("%u of %u counters: not multiplexed."), needed,
			   counters);
	else if (counters)
		pen_printf(&pen, STYLE_WARNING, _("%u events on %u counters: multiplexed."), needed,
			   counters);
	if (state_has_number(cell.state) && pen_whole(&pen, STYLE_PLAIN, " "))
		pen_printf(&pen, STYLE_DIM, _("MUX%% is now %.0f."), floor(cell.number));
}

static void draw_entry(struct pen pen, enum style style, const char *mark,
		       const struct catalog_entry *entry)
{
	struct pen background = pen;

	pen_fill(&background, style);
	pen_whole(&pen, style, mark);

	struct pen name = pen_take(&pen, MIN(MOST_NAME_WIDTH, pen_room(&pen) * 2 / 5));

	pen_take(&pen, 1);

	struct pen kind = pen_take(&pen, KIND_WIDTH);

	pen_take(&pen, 1);
	pen_text(&name, style == STYLE_PLAIN ? STYLE_STRONG : style, entry->name);
	pen_text(&kind, style == STYLE_PLAIN ? STYLE_LABEL : style, entry->kind);
	if (entry->obstacle || entry->description)
		pen_text(&pen, style, entry->obstacle ? entry->obstacle : entry->description);
}

static void draw_list(struct ui *ui, const struct string_list *chosen)
{
	struct picker *picker = &ui->picker;
	struct rect area = list_area(ui), below = ui->screen;

	picker->top = MAX(MIN(picker->top, picker->index), picker->index + 1 - MAX(1, area.height));
	for (int i = picker->top; i < MIN(picker->top + area.height, (int)picker->matches.count);
	     i++) {
		const struct catalog_entry *entry = picker->matches.items[i];
		struct pen pen = pen_in(area, i - picker->top);

		pen.selected = i == picker->index;
		draw_entry(pen, entry->obstacle ? STYLE_DIM : STYLE_PLAIN,
			   string_list_has(chosen, entry->name) ? " [x] " : " [ ] ", entry);
	}
	rect_take_top(&below, area.top + area.height + 1);
	rect_take_bottom(&below, ui->plan.bar.height);
	below.left++;
	below.width--;
	if (!picker->matches.count)
		draw_paragraph((struct rect){ area.top, 1, area.height, below.width }, 0, STYLE_DIM,
			       _("Nothing matches; Enter tries the text as an event."));
	else if (picker->matches.items[picker->index]->description)
		draw_paragraph(below, 0, STYLE_LABEL,
			       picker->matches.items[picker->index]->description);
}

void picker_draw(struct ui *ui)
{
	AUTO_STRING_LIST struct string_list chosen = { 0 };
	struct pen field = pen_in(ui->screen, 0), list = pen_in(ui->screen, 1);
	struct pen bar = pen_in(ui->plan.bar, 0);

	choice_names(chosen_list(ui), &chosen);
	prompt_draw_field(ui, &field, _("Search events:"));
	pen_printf(&field, STYLE_DIM, "  %zu/%zu", ui->picker.matches.count, ui->events.count);
	pen_printf(&list, STYLE_LABEL, " %s ", ui_shows_samples(ui) ? _("Sampling") : _("events:"));
	pen_text(&list, STYLE_STRONG, chosen_list(ui));
	if (!ui_shows_samples(ui))
		draw_verdict(ui, pen_in(ui->screen, 2), &chosen);
	draw_entry(pen_in(ui->screen, HEAD_LINES - 1), STYLE_HEADING, "     ",
		   &(struct catalog_entry){ .name = "EVENT", .kind = "KIND" });
	draw_list(ui, &chosen);
	keys_draw_label(&bar, "Enter", _("Add or remove"));
	keys_draw_label(&bar, "Esc", _("Done"));
	pen_fill(&bar, STYLE_BAR);
}
