#include "tui/header.h"

#include <stdio.h>
#include <time.h>

#include "base/nls.h"
#include "base/units.h"
#include "tui/place.h"
#include "tui/summary.h"
#include "tui/timeline.h"

#define LEAST_NAME_WIDTH 8
#define WIDTH_FOR_CLOCK 44

static void draw_clock(struct pen *pen, const struct frame *frame)
{
	time_t seconds = (time_t)(frame->wall_ns / NS_PER_S);
	struct tm local;
	char text[sizeof("  00:00:00")];

	if (frame->wall_ns && localtime_r(&seconds, &local) &&
	    strftime(text, sizeof(text), "  %H:%M:%S", &local)) {
		struct pen corner = pen_take_right(pen, cells(text));

		pen_whole(&corner, STYLE_STRONG, text);
	}
}

/* Keeps room at the right for a label and its value, if they leave some for the rest. */
static void draw_setting(struct pen *pen, const char *label, const char *value)
{
	int width = cells(label) + cells(value) + 3;

	if (width > pen_room(pen))
		return;

	struct pen field = pen_take_right(pen, width);

	pen_printf(&field, STYLE_LABEL, "  %s ", label);
	pen_whole(&field, STYLE_STRONG, value);
}

static void draw_machine(struct pen *pen, const struct ui *ui, const struct machine *machine)
{
	const char *const names[] = { ui->setup.target, machine->host };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (names[i] && pen_room(pen) >= LEAST_NAME_WIDTH) {
			pen_whole(pen, STYLE_PLAIN, "  ");
			pen_words(pen, STYLE_STRONG, names[i]);
		}
	}
	if (machine->cpus.count && pen_whole(pen, STYLE_PLAIN, "  "))
		pen_printf(pen, STYLE_PLAIN, P_("%zu CPU", "%zu CPUs", machine->cpus.count),
			   machine->cpus.count);
	if (machine->cpu_model && pen_whole(pen, STYLE_PLAIN, "  "))
		pen_words(pen, STYLE_DIM, machine->cpu_model);
}

static void draw_title(struct ui *ui, const struct frame *frame)
{
	struct pen pen = pen_in(ui->plan.title, 0);
	char delay[CELL_TEXT_MAX];
	double seconds = ns_to_seconds(ui->preferences.delay_ns);

	pen_whole(&pen, STYLE_TITLE, " pmtop");
	if (!frame)
		return;
	snprintf(delay, sizeof(delay), ui->preferences.delay_ns % NS_PER_S ? "%gs" : "%.1fs",
		 seconds);
	if (pen_room(&pen) > WIDTH_FOR_CLOCK)
		draw_clock(&pen, frame);
	if (!ui->setup.recorded) {
		draw_setting(&pen, _("every"), delay);
		if (!ui_shows_samples(ui))
			draw_setting(&pen, _("events:"),
				     frame->events->set ? frame->events->set : _("custom"));
	}
	draw_machine(&pen, ui, frame->machine);
}

/* Notes that were read on their own page no longer take room from the tables. */
struct note_summary {
	const char *first_unread;
	size_t unread, read;
};

static struct note_summary summarize_notes(struct ui *ui)
{
	const struct frame *frame = ui_frame(ui);
	const struct note_list *lists[] = { frame ? &frame->notes : NULL, &ui->notes };
	struct note_summary summary = { .first_unread = "" };

	for (size_t i = !frame; i < ARRAY_SIZE(lists); i++) {
		vec_foreach (note, lists[i]) {
			if (notes_contain(&ui->read_notes, note))
				summary.read++;
			else if (!summary.unread++)
				summary.first_unread = note->text;
		}
	}
	return summary;
}

static struct rect note_text_area(struct rect area)
{
	return (struct rect){ area.top, area.left + 1, area.height, area.width - 1 };
}

int header_note_height(struct ui *ui)
{
	struct rect unseen = { .width = ui->screen.width };

	return draw_paragraph(note_text_area(unseen), 0, STYLE_PLAIN,
			      summarize_notes(ui).first_unread);
}

static void draw_notes(struct ui *ui)
{
	struct note_summary notes = summarize_notes(ui);
	const char *text = notes.first_unread;
	struct rect area = note_text_area(ui->plan.notes);
	bool more = notes.unread > 1 || header_note_height(ui) > area.height;

	for (int line = 0; line < area.height; line++) {
		struct pen pen = pen_in(area, line);

		if (more && line == area.height - 1) {
			struct pen corner = pen_take_right(&pen, cells(_("more")) + 3);

			pen_whole(&corner, STYLE_STRONG, " ! ");
			pen_whole(&corner, STYLE_LABEL, _("more"));
		}
		text = pen_words(&pen, STYLE_WARNING, text);
	}
}

static void draw_badge(struct pen *pen, enum style style, const char *format, ...)
	PRINTF_LIKE(3, 4);

static void draw_badge(struct pen *pen, enum style style, const char *format, ...)
{
	va_list args;

	va_start(args, format);

	AUTO_FREE char *text = xvasprintf(format, args);

	va_end(args);
	if (cells(text) + 3 > pen_room(pen))
		return;

	struct pen field = pen_take_right(pen, cells(text) + 3);

	pen_take(&field, 1);
	pen_printf(&field, style, " %s ", text);
}

/* Whatever makes the figures other than those of now, and of every row, is said in words. */
static void draw_badges(struct ui *ui, struct pen *pen)
{
	const struct track *track = ui_track(ui);
	const struct frame *newest = history_newest(&track->history);
	size_t notes_read = summarize_notes(ui).read;
	const struct frame *frame = ui_frame(ui);

	if (frame && frame->kind == FRAME_TOTAL && frame->interval_ns)
		draw_badge(pen, STYLE_BADGE, "%s %.1fs", _("TOTAL"),
			   ns_to_seconds(frame->interval_ns));
	else if (frame && frame->kind == FRAME_TOTAL)
		draw_badge(pen, STYLE_BADGE, "%s", _("TOTAL"));
	else if (ui->playing)
		draw_badge(pen, STYLE_BADGE, "%s", _("PLAYING"));
	if (track->held && !ui->setup.recorded)
		draw_badge(pen, STYLE_BADGE, "%s -%.1fs", _("FROZEN"),
			   ns_to_seconds(newest->time_ns - track->held->time_ns));
	if (track->baseline)
		draw_badge(pen, STYLE_BADGE, "%s", _("CHANGE"));
	if (ui_place(ui)->filter)
		draw_badge(pen, STYLE_SELECTED, "/%s", ui_place(ui)->filter);
	if (ui->user)
		draw_badge(pen, STYLE_SELECTED, "%s %s", _("user"), ui->user);
	if (notes_read)
		draw_badge(pen, STYLE_WARNING, "! %zu", notes_read);
}

static void draw_crumb(struct pen *pen, const struct identity *id)
{
	if (id->scope == SCOPE_ALL)
		return;

	AUTO_FREE char *label = identity_label(id);
	struct pen field = *pen;

	field = pen_take(&field, pen_room(pen) / 2);
	pen_whole(&field, STYLE_PLAIN, " ");
	pen_text(&field, STYLE_TITLE, label);
	pen_printf(&field, STYLE_DIM, " %s ", glyphs->crumb);
	pen->cell = field.cell;
}

/* Draws the line, and returns the view whose tab covers a cell. */
static enum view draw_tabs(struct ui *ui, int cell)
{
	const struct place *place = ui_place(ui);
	struct pen pen = pen_in(ui->plan.tabs, 0);
	enum view found = VIEW_COUNT;
	int needed = 0;

	draw_badges(ui, &pen);
	draw_crumb(&pen, &place->focus);
	draw_crumb(&pen, &place->subject);
	for (enum view view = 0; view <= place->view; view++)
		needed += view_is_offered(ui, view) ? cells(view_title(ui, view)) + 2 : 0;
	for (enum view view = needed > pen_room(&pen) ? place->view : 0; view < VIEW_COUNT;
	     view++) {
		int left = pen.cell;

		if (view != place->view && !view_is_offered(ui, view))
			continue;
		if (!pen_printf(&pen, view == place->view ? STYLE_TAB : STYLE_LABEL, " %s ",
				view_title(ui, view)))
			break;
		if (cell >= left && cell < pen.cell)
			found = view;
	}
	return found;
}

enum view header_tab_at(struct ui *ui, int cell)
{
	return draw_tabs(ui, cell);
}

void header_draw(struct ui *ui)
{
	const struct frame *frame = ui_frame(ui);

	draw_title(ui, frame ? frame : ui_main_frame(ui));
	if (frame)
		summary_draw(ui, frame);
	draw_notes(ui);
	timeline_draw(ui);
	draw_tabs(ui, -1);
}
