#include "tui/picker.h"

#include <math.h>
#include <sys/param.h>

#include "base/nls.h"
#include "base/text.h"
#include "tui/prompt.h"

#define HEAD_LINES 4 /* the search, the choice, whether it multiplexes, and the headings */
#define DESCRIPTION_LINES 2
#define KIND_WIDTH 11
#define MOST_NAME_WIDTH 44

struct picker {
	struct buffer typed;
	int index, top;
	VEC(const struct catalog_entry *) matches;
};

/* Offsets into a list in -e syntax, such as {cycles,instructions}:u,cpu/event=1,umask=2/ */
struct item {
	size_t start, end; /* of the name */
	size_t next;	   /* after its closing brace and that one's modifiers, if it has them */
};

static bool next_item(const char *list, struct item *item)
{
	item->start = item->next + strspn(list + item->next, ",{ ");
	item->end = item->start + event_name_length(list + item->start, ",}");
	item->next = item->end + strcspn(list + item->end, ",");
	return item->next > item->start;
}

static void list_names(const char *list, struct string_list *out)
{
	for (struct item item = { 0 }; next_item(list, &item);)
		vec_push(out, xstrndup(list + item.start, item.end - item.start));
}

/* Takes one comma with the name, or the braces of a group that it leaves empty. */
static char *cut_out(const char *list, struct item item)
{
	bool opens = item.start && list[item.start - 1] == '{', closes = list[item.end] == '}';

	if (opens && closes) {
		item.start--;
		item.end = item.next;
	}
	if (list[item.end] == ',')
		item.end++;
	else if (item.start)
		item.start--;
	return xasprintf("%.*s%s", (int)item.start, list, list + item.end);
}

char *picker_toggle(const char *list, const char *event)
{
	for (struct item item = { 0 }; next_item(list, &item);)
		if (item.end - item.start == strlen(event) && starts_with(list + item.start, event))
			return cut_out(list, item);
	return xasprintf("%s%s%s", list, *list ? "," : "", event);
}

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
	const struct catalog_entry *set = name ? find_entry(ui_sets(ui), name) : NULL;

	if (view_shows_samples(ui_view(ui)))
		return ui_view(ui)->query.sampled ? ui_view(ui)->query.sampled : "";
	if (ui_context(ui)->preferences.events)
		return ui_context(ui)->preferences.events;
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

static void search(struct picker *picker, const struct catalog *events)
{
	const char *text = buffer_text(&picker->typed);
	AUTO_STRING_LIST struct string_list words = { 0 };

	for (const char *at = text; *(at += strspn(at, " ")); at += strcspn(at, " "))
		vec_push(&words, xstrndup(at, strcspn(at, " ")));
	picker->matches.count = 0;
	picker->index = picker->top = 0;
	for (enum rank rank = 0; rank < RANK_COUNT; rank++)
		vec_foreach (entry, events)
			if (rank_of(entry, text) == rank && matches(entry, &words))
				vec_push(&picker->matches, entry);
}

/* Text that matches nothing may still be an event, such as r01c2 or cycles:u. */
static void toggle_selected(struct ui *ui, const struct picker *picker)
{
	const char *name = picker->matches.count ? picker->matches.items[picker->index]->name
						 : buffer_text(&picker->typed);
	AUTO_FREE char *list = picker_toggle(chosen_list(ui), name);
	struct ui_request request = ui_current(ui);

	request.query.waits = false;
	if (!view_shows_samples(ui_view(ui)))
		request.preferences.category = NULL;
	if (view_shows_samples(ui_view(ui)))
		request.query.sampled = *list ? name : NULL;
	else if (*list)
		request.preferences.events = list;
	else
		ui_say(ui, _("The last event cannot be removed; add another first."));
	ui_ask(ui, request);
}

static struct rect list_area(void)
{
	struct rect area = screen_body();

	rect_take_top(&area, HEAD_LINES);
	rect_take_bottom(&area, area.height > 2 * HEAD_LINES ? DESCRIPTION_LINES + 1 : 0);
	return area;
}

static void handle_input(struct ui *ui, void *state, const struct input *input)
{
	struct picker *picker = state;
	struct rect area = list_area();
	int clicked = picker->top + input->line - area.top;

	if (input_is(input, "Esc")) {
		ui_open_dialog(ui, NULL);
		return;
	}
	if (input_is(input, "Enter")) {
		toggle_selected(ui, picker);
	} else if (input_is(input, "Click") && input_is_in(input, area) &&
		   clicked < (int)picker->matches.count) {
		picker->index = clicked;
		toggle_selected(ui, picker);
	} else if (prompt_edit(&picker->typed, input)) {
		search(picker, ui_events(ui));
	}
	picker->index += input_scroll_lines(input, area.height);
	picker->index = MAX(0, MIN(picker->index, (int)picker->matches.count - 1));
}

static unsigned int counters_needed(struct ui *ui, const struct string_list *chosen)
{
	unsigned int needed = 0;

	vec_foreach (name, chosen) {
		AUTO_FREE char *plain = xstrndup(*name, strcspn(*name, ":"));
		const struct catalog_entry *entry = find_entry(ui_events(ui), *name);

		if (!entry)
			entry = find_entry(ui_events(ui), plain);
		needed += !entry || (entry->needs_counter && !entry->obstacle);
	}
	return needed;
}

/* The forecast from the number of counters, then what the kernel really gives. */
static void draw_multiplexing(struct ui *ui, struct canvas canvas, const struct string_list *chosen)
{
	const struct frame *frame = history_newest(&ui_context(ui)->feeds.shown->history);
	struct cell cell = frame ? frame_cell(frame, &frame_all(frame)->id, "running_pct")
				 : (struct cell){ 0 };
	unsigned int needed = counters_needed(ui, chosen), counters = ui_events(ui)->counters;

	canvas_take(&canvas, 1);
	if (!needed)
		canvas_words(&canvas, STYLE_GOOD,
			     _("No hardware counters needed: not multiplexed."));
	else if (counters && needed <= counters)
		canvas_printf(&canvas, STYLE_GOOD, _("%u of %u counters: not multiplexed."), needed,
			      counters);
	else if (counters)
		canvas_printf(&canvas, STYLE_WARNING, _("%u events on %u counters: multiplexed."),
			      needed, counters);
	if (state_has_number(cell.state) && canvas_put(&canvas, STYLE_PLAIN, " "))
		canvas_printf(&canvas, STYLE_DIM, _("MUX%% is now %.0f."), floor(cell.number));
}

static void draw_entry(struct canvas canvas, enum style style, const char *mark,
		       const struct catalog_entry *entry)
{
	canvas_fill(canvas, style);
	canvas_put(&canvas, style, mark);

	struct canvas name =
		canvas_take(&canvas, MIN(MOST_NAME_WIDTH, canvas_room(&canvas) * 2 / 5));

	canvas_take(&canvas, 1);

	struct canvas kind = canvas_take(&canvas, KIND_WIDTH);

	canvas_take(&canvas, 1);
	canvas_text(&name, style == STYLE_PLAIN ? STYLE_STRONG : style, entry->name);
	canvas_text(&kind, style == STYLE_PLAIN ? STYLE_LABEL : style, entry->kind);
	if (entry->obstacle || entry->description)
		canvas_text(&canvas, style, entry->obstacle ? entry->obstacle : entry->description);
}

static void draw_list(struct picker *picker, const struct string_list *chosen)
{
	struct rect area = list_area(), below = screen_body();

	picker->top = MAX(MIN(picker->top, picker->index), picker->index + 1 - MAX(1, area.height));
	for (int i = picker->top; i < MIN(picker->top + area.height, (int)picker->matches.count);
	     i++) {
		const struct catalog_entry *entry = picker->matches.items[i];
		struct canvas canvas = canvas_in(area, i - picker->top);

		canvas.selected = i == picker->index;
		draw_entry(canvas, entry->obstacle ? STYLE_DIM : STYLE_PLAIN,
			   string_list_has(chosen, entry->name) ? " [x] " : " [ ] ", entry);
	}
	rect_take_top(&below, area.top + area.height + 1);
	below.left++;
	below.width--;
	if (!picker->matches.count)
		draw_paragraph((struct rect){ area.top, 1, area.height, below.width }, 0, STYLE_DIM,
			       _("Nothing matches; Enter tries the text as an event."));
	else if (picker->matches.items[picker->index]->description)
		draw_paragraph(below, 0, STYLE_LABEL,
			       picker->matches.items[picker->index]->description);
}

static void draw(struct ui *ui, void *state)
{
	struct picker *picker = state;
	AUTO_STRING_LIST struct string_list chosen = { 0 };
	struct canvas field = canvas_in(screen_area(), 0), list = canvas_in(screen_area(), 1);
	struct canvas bar = canvas_in(screen_bar(), 0);

	list_names(chosen_list(ui), &chosen);
	prompt_draw_field(&field, _("Search events:"), &picker->typed);
	canvas_printf(&field, STYLE_DIM, "  %zu/%zu", picker->matches.count, ui_events(ui)->count);
	canvas_printf(&list, STYLE_LABEL, " %s ",
		      view_shows_samples(ui_view(ui)) ? _("Sampling") : _("events:"));
	canvas_text(&list, STYLE_STRONG, chosen_list(ui));
	if (!view_shows_samples(ui_view(ui)))
		draw_multiplexing(ui, canvas_in(screen_area(), 2), &chosen);
	draw_entry(canvas_in(screen_area(), HEAD_LINES - 1), STYLE_HEADING, "     ",
		   &(struct catalog_entry){ .name = "EVENT", .kind = "KIND" });
	draw_list(picker, &chosen);
	canvas_key_label(&bar, "Enter", _("Add or remove"));
	canvas_key_label(&bar, "Esc", _("Done"));
	canvas_fill(bar, STYLE_BAR);
}

static void deinit(void *state)
{
	struct picker *picker = state;

	vec_free(&picker->typed);
	vec_free(&picker->matches);
}

void picker_open(struct ui *ui)
{
	static const struct dialog dialog = { sizeof(struct picker), true, handle_input, draw,
					      deinit };

	if (view_can(ui_view(ui), SOURCE_SELECTS_EVENTS))
		search(ui_open_dialog(ui, &dialog), ui_events(ui));
	else
		ui_say(ui, _("A file's events cannot be changed."));
}
