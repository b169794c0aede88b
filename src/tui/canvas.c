#include "tui/canvas.h"

#include <curses.h>
#include <sys/param.h>

#include "base/text.h"

#define HEIGHT_FOR_BAR 3

struct rect screen_area(void)
{
	return (struct rect){ .height = getmaxy(stdscr), .width = getmaxx(stdscr) };
}

struct rect screen_bar(void)
{
	struct rect area = screen_area();

	return rect_take_bottom(&area, area.height >= HEIGHT_FOR_BAR);
}

struct rect screen_body(void)
{
	struct rect area = screen_area();

	area.height -= screen_bar().height;
	return area;
}

void screen_erase(void)
{
	erase();
}

static int clamp(int wanted, int available)
{
	return MAX(0, MIN(wanted, available));
}

struct rect rect_take_top(struct rect *area, int height)
{
	struct rect part = *area;

	part.height = clamp(height, area->height);
	area->top += part.height;
	area->height -= part.height;
	return part;
}

struct rect rect_take_bottom(struct rect *area, int height)
{
	struct rect part = *area;

	part.height = clamp(height, area->height);
	area->height -= part.height;
	part.top += area->height;
	return part;
}

bool input_is_in(const struct input *input, struct rect area)
{
	return input->is_mouse && input->line >= area.top && input->line < area.top + area.height &&
	       input->cell >= area.left && input->cell < area.left + area.width;
}

struct canvas canvas_in(struct rect area, int line)
{
	int width = line >= 0 && line < area.height ? MAX(0, area.width) : 0;

	return (struct canvas){ .line = area.top + line,
				.cell = area.left,
				.end = area.left + width };
}

struct canvas canvas_take(struct canvas *canvas, int width)
{
	struct canvas part = *canvas;

	part.end = canvas->cell += clamp(width, canvas_room(canvas));
	return part;
}

struct canvas canvas_take_right(struct canvas *canvas, int width)
{
	struct canvas part = *canvas;

	part.cell = canvas->end -= clamp(width, canvas_room(canvas));
	return part;
}

int cells(const char *text)
{
	return (int)text_width(text);
}

/* As much of the text as fits in so many cells. */
static void put(struct canvas *canvas, enum style style, const char *text, int width)
{
	static struct buffer printable;

	if (width <= 0)
		return;
	buffer_clear(&printable);
	width = (int)text_put_printable(&printable, text, (size_t)width);
	theme_use(canvas->selected ? STYLE_SELECTED : style);
	if (width)
		mvaddstr(canvas->line, canvas->cell, buffer_text(&printable));
	canvas->cell += width;
}

static bool fits(const char *text, int width)
{
	/* Looking one wide character further spares measuring all of a long command line. */
	return (int)text_put_printable(NULL, text, (size_t)width + 2) <= width;
}

bool canvas_put(struct canvas *canvas, enum style style, const char *text)
{
	if (!fits(text, canvas_room(canvas)))
		return false;
	put(canvas, style, text, canvas_room(canvas));
	return true;
}

void canvas_text(struct canvas *canvas, enum style style, const char *text)
{
	if (canvas_put(canvas, style, text))
		return;
	put(canvas, style, text, canvas_room(canvas) - 1);
	canvas_put(canvas, style, glyphs->ellipsis);
}

bool canvas_printf(struct canvas *canvas, enum style style, const char *format, ...)
{
	AUTO_FREE char *text = EXPAND_FORMAT(format);

	return canvas_put(canvas, style, text);
}

/* The length in bytes of the words that fit. */
static size_t words_within(const char *text, int width)
{
	size_t fitting = 0;

	for (int used = 0; text[fitting];) {
		size_t length = 1 + strcspn(text + fitting + 1, " ");
		AUTO_FREE char *word = xstrndup(text + fitting, length);

		used += cells(word);
		if (used > width)
			break;
		fitting += length;
	}
	return fitting;
}

static const char *put_bytes(struct canvas *canvas, enum style style, const char *text,
			     size_t length)
{
	AUTO_FREE char *part = xstrndup(text, length);

	canvas_text(canvas, style, part);
	return text + length + strspn(text + length, " ");
}

const char *canvas_words(struct canvas *canvas, enum style style, const char *text)
{
	return put_bytes(canvas, style, text, words_within(text, canvas_room(canvas)));
}

void canvas_right(struct canvas *canvas, enum style style, int width, const char *text)
{
	struct canvas field = canvas_take(canvas, width);

	canvas_repeat(&field, style, " ", canvas_room(&field) - cells(text));
	canvas_put(&field, style, text);
	canvas_fill(field, style);
}

void canvas_repeat(struct canvas *canvas, enum style style, const char *glyph, int times)
{
	times = clamp(times, canvas_room(canvas));
	if (!times)
		return;
	theme_use(canvas->selected ? STYLE_SELECTED : style);
	if (glyph[1]) {
		const wchar_t character[] = { (wchar_t)text_next(&glyph), 0 };
		cchar_t wide;

		setcchar(&wide, character, A_NORMAL, 0, NULL);
		mvhline_set(canvas->line, canvas->cell, &wide, times);
	} else {
		mvhline(canvas->line, canvas->cell, (chtype)glyph[0], times);
	}
	canvas->cell += times;
}

void canvas_fill(struct canvas canvas, enum style style)
{
	canvas_repeat(&canvas, style, " ", canvas_room(&canvas));
}

void canvas_trough(struct canvas canvas)
{
	canvas_repeat(&canvas, STYLE_DIM, glyphs->trough, canvas_room(&canvas));
}

void canvas_key_label(struct canvas *canvas, const char *key, const char *label)
{
	if (cells(key) + cells(label) + 2 > canvas_room(canvas))
		return;
	canvas_printf(canvas, STYLE_BAR_KEY, " %s", key);
	canvas_printf(canvas, STYLE_BAR, " %s", label);
}

int draw_paragraph(struct rect area, int line, enum style style, const char *text)
{
	int count = 0;

	for (; *text; count++) {
		struct canvas canvas = canvas_in(area, line + count);
		size_t length = words_within(text, area.width);

		text = put_bytes(&canvas, style, text,
				 length ? length : 1 + strcspn(text + 1, " "));
	}
	return count;
}
