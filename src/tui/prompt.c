#include "tui/prompt.h"

#include "base/nls.h"
#include "base/text.h"
#include "tui/keys.h"
#include "tui/motion.h"

#define MOST_TYPED_BYTES 256

static const char *const labels[] = {
	[PROMPT_FILTER] = N_("Filter:"),
	[PROMPT_USER] = N_("User (empty for all):"),
	[PROMPT_DELAY] = N_("Delay in seconds:"),
};

void prompt_open(struct ui *ui, int prompt)
{
	ui->prompt = (enum prompt)prompt;
	buffer_clear(&ui->typed);
	if (prompt == PROMPT_FILTER && ui_place(ui)->filter)
		buffer_puts(&ui->typed, ui_place(ui)->filter);
}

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

bool prompt_edit(struct ui *ui, const struct input *input)
{
	if (input_is(input, "Backspace"))
		erase_character(&ui->typed);
	else if (input_is(input, "Ctrl-U"))
		buffer_clear(&ui->typed);
	else if (input->typed[0] && ui->typed.count < MOST_TYPED_BYTES)
		buffer_puts(&ui->typed, input->typed);
	else
		return false;
	return true;
}

request_set prompt_input(struct ui *ui, const struct input *input)
{
	enum prompt prompt = ui->prompt;
	bool entered = input_is(input, "Enter"), cancelled = input_is(input, "Esc");

	if (!entered && !cancelled && !prompt_edit(ui, input)) {
		if (motion_lines(input, 1))
			motion_move(ui, input);
		return 0;
	}

	const char *text = ui->typed.count && !cancelled ? ui->typed.items : NULL;

	if (entered || cancelled)
		ui->prompt = PROMPT_NONE;
	if (prompt == PROMPT_FILTER)
		name_set(&ui_place(ui)->filter, text);
	else if (prompt == PROMPT_USER && entered)
		name_set(&ui->user, text);
	ui->stale = true;
	return prompt == PROMPT_DELAY && entered && text ? REQUEST_DELAY : 0;
}

void prompt_draw_field(struct ui *ui, struct pen *pen, const char *label)
{
	const char *text = buffer_text(&ui->typed);

	pen_printf(pen, STYLE_TITLE, " %s ", label);
	while (*text && cells(text) >= pen_room(pen))
		text_next(&text);
	pen_whole(pen, STYLE_STRONG, text);
	pen_whole(pen, STYLE_SELECTED, " ");
}

void prompt_draw(struct ui *ui)
{
	struct pen pen = pen_in(ui->plan.bar, 0);

	prompt_draw_field(ui, &pen, _(labels[ui->prompt]));
	pen_take(&pen, 2);
	keys_draw_label(&pen, "Enter", _("Done"));
	keys_draw_label(&pen, "Esc", _("Cancel"));
}
