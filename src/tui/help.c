#include "tui/help.h"

#include <sys/param.h>

#include "base/nls.h"
#include "model/column_table.h"
#include "tui/chart.h"
#include "tui/column_help.h"
#include "tui/pane.h"

#define HEADING_WIDTH 11
#define MOST_LINES 100000

/* Text goes down a page, of which the area shows a part. */
struct sheet {
	struct rect area;
	int line; /* negative while above the area */
};

struct help {
	const struct key_binding *keys; /* NULL on the page of notes */
	int key_count;
	int scroll;
};

static void write_title(struct sheet *sheet, const char *title)
{
	struct canvas canvas = canvas_in(sheet->area, sheet->line++);

	canvas_printf(&canvas, STYLE_HEADING, " %s", title);
	canvas_fill(canvas, STYLE_HEADING);
}

static void write_entry(struct sheet *sheet, int indent, const char *term, const char *text)
{
	struct canvas canvas = canvas_in(sheet->area, sheet->line);
	struct rect rest = sheet->area;

	canvas_printf(&canvas, STYLE_TITLE, " %s", term);
	sheet->line += cells(term) + 2 > indent;
	rest.left += indent;
	rest.width -= indent;
	sheet->line += draw_paragraph(rest, sheet->line, STYLE_PLAIN, text);
}

static void write_keys(struct sheet *sheet, const struct key_binding *keys, int count)
{
	int name_width = 0, help_width = 0;

	for (int i = 0; i < count; i++) {
		name_width = MAX(name_width, cells(keys[i].names));
		help_width = MAX(help_width, cells(_(keys[i].help)));
	}

	/* The few long names are in the first column, so the others can do with less. */
	int width = help_width + HEADING_WIDTH + 2, extra = name_width - HEADING_WIDTH;
	int down = howmany(count, MAX(1, (sheet->area.width - extra) / width));

	write_title(sheet, _("Keys"));
	for (int i = 0; i < count; i++) {
		struct canvas canvas = canvas_in(sheet->area, sheet->line + i % down);

		canvas_take(&canvas, i < down ? 0 : i / down * width + extra);
		canvas_right(&canvas, STYLE_TITLE, 1 + (i < down ? name_width : HEADING_WIDTH - 1),
			     keys[i].names);
		canvas_take(&canvas, 1);
		canvas_text(&canvas, STYLE_PLAIN, _(keys[i].help));
	}
	sheet->line += down + 1;
}

/* A page on columns, each of which is explained once. */
struct glossary {
	struct ui *ui;
	struct sheet *sheet;
	struct column_list written;
};

static bool is_written(const struct glossary *glossary, const struct column *column)
{
	vec_foreach (written, &glossary->written)
		if (!strcmp((*written)->key, column->key))
			return true;
	return false;
}

/* Without a frame, the column is one of the table's. */
static void write_column(struct glossary *glossary, const struct frame *frame,
			 const struct column *column)
{
	if (is_written(glossary, column))
		return;
	vec_push(&glossary->written, column);

	const struct event_list *list = frame ? frame->events : NULL;
	bool looks_up = view_can(ui_view(glossary->ui), SOURCE_SELECTS_EVENTS) &&
			column_help_needs_catalog(column, list);
	AUTO_FREE char *text = column_help(column, list, looks_up ? ui_events(glossary->ui) : NULL);

	write_entry(glossary->sheet, HEADING_WIDTH, column->heading, text);
}

static void write_and_clear(struct glossary *glossary, const struct frame *frame,
			    struct column_list *columns)
{
	vec_foreach (column, columns)
		write_column(glossary, frame, *column);
	columns->count = 0;
}

static void write_shown_columns(struct glossary *glossary)
{
	const struct view *view = ui_view(glossary->ui);
	const struct header *header = ui_header(glossary->ui);
	const struct frame *frame = view_frame(view);
	AUTO_VEC struct column_list columns = { 0 };

	for (enum pane_role role = 0; role < PANE_COUNT; role++) {
		if (!view->panes[role])
			continue;
		pane_list_columns(view->panes[role], &columns);
		write_and_clear(glossary, view->panes[role]->frame, &columns);
	}
	if (frame && (view->query.type == &charts_view || view->query.type == &target_view))
		chart_list_metrics(frame, view->query.subject.scope, &columns);
	write_and_clear(glossary, frame, &columns);
	header_list_memory(header, view, &columns);
	write_and_clear(glossary, frame, &columns);
	frame = chart_list_summary(view, header->summary, &columns);
	write_and_clear(glossary, frame, &columns);
}

static void write_columns(struct sheet *sheet, struct ui *ui)
{
	const struct frame *frame = view_frame(ui_view(ui));
	struct glossary glossary = { .ui = ui, .sheet = sheet };

	write_title(sheet, _("Columns shown"));
	write_shown_columns(&glossary);
	write_entry(sheet, HEADING_WIDTH, "- ~ +",
		    _("Not counted; scaled up from a part of the time; a sum that lacks a part."));
	sheet->line++;
	write_title(sheet, _("Other columns"));
	/* First the figures on offer now, under the headings that they have here. */
	for (size_t i = 0; frame && i < frame->events->columns.count; i++)
		if (frame->events->columns.items[i].kind != COLUMN_IDENTITY)
			write_column(&glossary, frame, &frame->events->columns.items[i]);
	for (size_t i = 0; i < column_table_size; i++)
		write_column(&glossary, NULL, &column_table[i]);
	vec_free(&glossary.written);
}

static void write_notes(struct sheet *sheet, const struct note_list *notes)
{
	vec_foreach (note, notes) {
		write_entry(sheet, 3, "!", note->text);
		sheet->line++;
	}
}

/* Returns the line after the last. */
static int write_sheet(const struct help *help, struct ui *ui, struct sheet sheet)
{
	const struct view *view = ui_view(ui);
	const struct frame *frame = view_frame(view);

	if (help->keys) {
		write_keys(&sheet, help->keys, help->key_count);
		write_columns(&sheet, ui);
		return sheet.line;
	}
	write_title(&sheet, _("Notes"));
	if (frame)
		write_notes(&sheet, &frame->notes);
	write_notes(&sheet, &view->context->notes);
	return sheet.line;
}

static void draw(struct ui *ui, void *state)
{
	struct help *help = state;
	struct rect area = screen_body();
	struct canvas bar = canvas_in(screen_bar(), 0);
	int length = write_sheet(help, ui, (struct sheet){ .area.width = area.width });

	help->scroll = MAX(0, MIN(help->scroll, length - area.height));
	write_sheet(help, ui, (struct sheet){ area, -help->scroll });
	canvas_key_label(&bar, "Esc", _("Back"));
	if (help->scroll + area.height < length)
		canvas_key_label(&bar, "PgDn", _("more"));
	canvas_fill(bar, STYLE_BAR);
}

/* Cursor keys scroll, and any other closes the page. */
static void handle_input(struct ui *ui, void *state, const struct input *input)
{
	struct help *help = state;
	int lines = input_scroll_lines(input, screen_area().height - 2);

	help->scroll = MAX(0, MIN(help->scroll + lines, MOST_LINES));
	if (!lines)
		ui_open_dialog(ui, NULL);
}

static const struct dialog dialog = { sizeof(struct help), true, handle_input, draw, NULL };

void help_open(struct ui *ui, const struct key_binding *keys, size_t count)
{
	*(struct help *)ui_open_dialog(ui, &dialog) = (struct help){ keys, (int)count, 0 };
}

void help_open_notes(struct ui *ui)
{
	struct view_context *context = ui_context(ui);
	const struct frame *frame = feeds_frame(&context->feeds);

	if (frame)
		notes_add_all(&context->read_notes, &frame->notes);
	notes_add_all(&context->read_notes, &context->notes);
	ui_open_dialog(ui, &dialog);
}
