#include "tui/pen.h"

#include <curses.h>
#include <sys/param.h>

#include "base/text.h"

struct rect screen_area(void)
{
	return (struct rect){ .height = getmaxy(stdscr), .width = getmaxx(stdscr) };
}

void screen_erase(void)
{
	erase();
}

void screen_update(void)
{
	refresh();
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

bool rect_contains(struct rect area, int line, int cell)
{
	return line >= area.top && line < area.top + area.height && cell >= area.left &&
	       cell < area.left + area.width;
}

struct pen pen_in(struct rect area, int line)
{
	int width = line >= 0 && line < area.height ? MAX(0, area.width) : 0;

	return (struct pen){ .line = area.top + line, .cell = area.left, .end = area.left + width };
}

struct pen pen_take(struct pen *pen, int width)
{
	struct pen part = *pen;

	part.end = pen->cell += clamp(width, pen_room(pen));
	return part;
}

struct pen pen_take_right(struct pen *pen, int width)
{
	struct pen part = *pen;

	part.cell = pen->end -= clamp(width, pen_room(pen));
	return part;
}

int cells(const char *text)
{
	return (int)text_width(text);
}

/* As much of the text as fits in so many cells. */
static void put(struct pen *pen, enum style style, const char *text, int width)
{
	static struct buffer printable;

	if (width <= 0)
		return;
	buffer_clear(&printable);
	width = (int)text_put_printable(&printable, text, (size_t)width);
	theme_use(pen->selected ? STYLE_SELECTED : style);
	if (width)
		mvaddstr(pen->line, pen->cell, buffer_text(&printable));
	pen->cell += width;
}

static bool fits(const char *text, int width)
{
	/* Looking one wide character further spares measuring all of a long command line. */
	return (int)text_put_printable(NULL, text, (size_t)width + 2) <= width;
}

bool pen_whole(struct pen *pen, enum style style, const char *text)
{
	if (!fits(text, pen_room(pen)))
		return false;
	put(pen, style, text, pen_room(pen));
	return true;
}

void pen_text(struct pen *pen, enum style style, const char *text)
{
	if (pen_whole(pen, style, text))
		return;
	put(pen, style, text, pen_room(pen) - 1);
	pen_whole(pen, style, glyphs->ellipsis);
}

bool pen_printf(struct pen *pen, enum style style, const char *format, ...)
{
	va_list args;

	va_start(args, format);

	AUTO_FREE char *text = xvasprintf(format, args);

	va_end(args);
	return pen_whole(pen, style, text);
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

static const char *put_bytes(struct pen *pen, enum style style, const char *text, size_t length)
{
	AUTO_FREE char *part = xstrndup(text, length);

	pen_text(pen, style, part);
	return text + length + strspn(text + length, " ");
}

const char *pen_words(struct pen *pen, enum style style, const char *text)
{
	return put_bytes(pen, style, text, words_within(text, pen_room(pen)));
}

void pen_right(struct pen *pen, enum style style, int width, const char *text)
{
	struct pen field = pen_take(pen, width);

	pen_repeat(&field, style, " ", pen_room(&field) - cells(text));
	pen_whole(&field, style, text);
	pen_fill(&field, style);
}

void pen_repeat(struct pen *pen, enum style style, const char *glyph, int times)
{
	times = clamp(times, pen_room(pen));
	if (!times)
		return;
	theme_use(pen->selected ? STYLE_SELECTED : style);
	if (glyph[1]) {
		const wchar_t character[] = { (wchar_t)text_next(&glyph), 0 };
		cchar_t wide;

		setcchar(&wide, character, A_NORMAL, 0, NULL);
		mvhline_set(pen->line, pen->cell, &wide, times);
	} else {
		mvhline(pen->line, pen->cell, (chtype)glyph[0], times);
	}
	pen->cell += times;
}

void pen_fill(struct pen *pen, enum style style)
{
	pen_repeat(pen, style, " ", pen_room(pen));
}

int draw_paragraph(struct rect area, int line, enum style style, const char *text)
{
	int count = 0;

	for (; *text; count++) {
		struct pen pen = pen_in(area, line + count);
		size_t length = words_within(text, area.width);

		text = put_bytes(&pen, style, text, length ? length : 1 + strcspn(text + 1, " "));
	}
	return count;
}
