#include "tui/prompt.h"

#include "base/nls.h"
#include "base/text.h"
#include "tui/time_actions.h"

#define MOST_TYPED_BYTES 256

static const char *const labels[] = {
	[PROMPT_FILTER] = N_("Filter:"),
	[PROMPT_USER] = N_("User (empty for all):"),
	[PROMPT_DELAY] = N_("Delay in seconds:"),
	[PROMPT_TIME] = N_("Go to (03:10, -5m, 03:10..03:20):"),
};

struct prompt {
	enum prompt_kind kind;
	struct buffer typed;
};

static void erase_character(struct buffer *typed)
{
	const char *last = buffer_text(typed);

	for (const char *next = last; *next; text_next(&next))
		last = next;
	if (typed->count) {
		typed->count = (size_t)(last - typed->items);
		typed->items[typed->count] = '\0';
	}
}

bool prompt_edit(struct buffer *typed, const struct input *input)
{
	if (input_is(input, "Backspace"))
		erase_character(typed);
	else if (input_is(input, "Ctrl-U"))
		buffer_clear(typed);
	else if (input->typed[0] && typed->count < MOST_TYPED_BYTES)
		buffer_puts(typed, input->typed);
	else
		return false;
	return true;
}

void prompt_draw_field(struct canvas *canvas, const char *label, const struct buffer *typed)
{
	const char *text = buffer_text(typed);

	canvas_printf(canvas, STYLE_TITLE, " %s ", label);
	while (*text && cells(text) >= canvas_room(canvas))
		text_next(&text);
	canvas_put(canvas, STYLE_STRONG, text);
	canvas_put(canvas, STYLE_SELECTED, " ");
}

static void handle_input(struct ui *ui, void *state, const struct input *input)
{
	struct prompt *prompt = state;
	struct view *view = ui_view(ui);
	bool entered = input_is(input, "Enter"), cancelled = input_is(input, "Esc");

	if (!entered && !cancelled && !prompt_edit(&prompt->typed, input)) {
		if (input_scroll_lines(input, 1))
			view->query.type->ops->input(view, input);
		return;
	}

	const char *text = prompt->typed.count && !cancelled ? prompt->typed.items : NULL;

	if (prompt->kind == PROMPT_FILTER)
		name_set(&view->filter, text);
	else if (prompt->kind == PROMPT_USER && entered)
		name_set(&ui_context(ui)->user, text);
	else if (prompt->kind == PROMPT_TIME && entered)
		action_go_to_time(ui, text ? text : "");
	else if (entered && text)
		ui_set_delay(ui, text);
	view->is_laid_out = false;
	if (entered || cancelled)
		ui_open_dialog(ui, NULL);
}

static void draw(struct ui *ui UNUSED, void *state)
{
	const struct prompt *prompt = state;
	struct canvas canvas = canvas_in(screen_bar(), 0);

	prompt_draw_field(&canvas, _(labels[prompt->kind]), &prompt->typed);
	canvas_take(&canvas, 2);
	canvas_key_label(&canvas, "Enter", _("Done"));
	canvas_key_label(&canvas, "Esc", _("Cancel"));
}

static void deinit(void *state)
{
	vec_free(&((struct prompt *)state)->typed);
}

void prompt_open(struct ui *ui, int kind)
{
	static const struct dialog dialog = { sizeof(struct prompt), false, handle_input, draw,
					      deinit };
	struct prompt *prompt = ui_open_dialog(ui, &dialog);
	struct ui_request request = ui_current(ui);

	if (kind == PROMPT_FILTER && request.query.type->scope == SCOPE_OF_TASKS) {
		request.preferences.searches = true;
		ui_ask(ui, request);
	}
	prompt->kind = (enum prompt_kind)kind;
	if (kind == PROMPT_FILTER && ui_view(ui)->filter)
		buffer_puts(&prompt->typed, ui_view(ui)->filter);
}
