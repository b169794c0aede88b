#include "tui/row_name.h"

#include <sys/param.h>

#include "base/nls.h"
#include "base/symbol_text.h"
#include "base/text.h"

/* What follows a name may shorten it to this. */
#define LEAST_NAME_WIDTH 12
#define LEAST_FITTED_WIDTH 3
#define INSTRUCTION_INDENT 4

static uint64_t hash_name(const struct identity *id)
{
	return hash_mix((uintptr_t)id->symbol, (uintptr_t)id->dso);
}

static bool has_same_name(const void *first, const void *second)
{
	const struct identity *a = first, *b = second;

	return a->symbol == b->symbol && a->dso == b->dso;
}

void namesakes_find(struct table *namesakes, const struct frame *frame)
{
	struct table seen = { 0 };

	table_deinit(namesakes);
	*namesakes = (struct table){ 0 };
	if (!frame)
		return;
	vec_foreach (row, &frame->rows[SCOPE_SYMBOL]) {
		struct identity *id = &(*row)->id;

		if (id->address)
			table_add(table_find(&seen, hash_name(id), has_same_name, id) ? namesakes
										      : &seen,
				  hash_name(id), id);
	}
	table_deinit(&seen);
}

static char *suffix_of(const struct view *view, const struct identity *id)
{
	if (id->inlined)
		return xasprintf(" %s", _("(inlined)"));
	if (id->address && table_find(&view->namesakes, hash_name(id), has_same_name, id))
		return xasprintf("@%s", id->address);
	return xstrdup("");
}

/* What follows the namespaces and classes. */
static const char *unqualified(const char *name)
{
	const char *start = name;
	int depth = 0;

	for (const char *at = name; *at; at++) {
		depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
		if (!depth && starts_with(at, "::"))
			start = at + strlen("::");
	}
	return start;
}

bool row_name_draw(struct canvas *canvas, enum style style, const struct view *view,
		   const struct identity *id)
{
	const char *name = id->symbol ? id->symbol : row_kind_name(ROW_OTHER);
	AUTO_FREE char *suffix = suffix_of(view, id);
	AUTO_VEC struct buffer fitted = { 0 };
	int room = canvas_room(canvas), width = cells(name);
	bool is_whole = width + cells(suffix) <= room;

	if (room - cells(suffix) >= MIN(width, LEAST_NAME_WIDTH))
		room -= cells(suffix);
	symbol_put_fitted(&fitted, name, (size_t)MAX(LEAST_FITTED_WIDTH, room));

	struct canvas field = canvas_take(canvas, room);

	/* Where not even the function's own name fits, its start says the most. */
	if (starts_with(buffer_text(&fitted), "..") && !strstr(buffer_text(&fitted), "::"))
		canvas_text(&field, style, unqualified(name));
	else
		canvas_text(&field, style, buffer_text(&fitted));
	canvas->cell = field.cell;
	canvas_put(canvas, style >= STYLE_FLAME ? style : STYLE_DIM, suffix);
	return is_whole;
}

/* Moves past as many characters as fit, and returns them, to be freed. */
static char *take_cells(const char **text, int width)
{
	const char *start = *text;

	while (**text) {
		const char *next = *text;

		text_next(&next);

		AUTO_FREE char *character = xstrndup(*text, (size_t)(next - *text));

		if ((width -= cells(character)) < 0)
			break;
		*text = next;
	}
	return xstrndup(start, (size_t)(*text - start));
}

void row_name_draw_whole(struct rect area, int kept_line, const struct view *view,
			 const struct identity *id)
{
	AUTO_FREE char *suffix = suffix_of(view, id);
	AUTO_FREE char *name = xasprintf("%s%s", id->symbol, suffix);
	AUTO_VEC struct buffer fitted = { 0 };
	int width = MAX(1, area.width - 1);
	/* The line after the kept one may be its advice. */
	int below = area.height - kept_line - 2, above = kept_line - 1;
	int height = MIN(howmany(cells(name), width), MAX(above, below));
	struct rect box = { area.top + (height <= below ? area.height - height : 1), area.left,
			    height, area.width };

	symbol_put_fitted(&fitted, name, (size_t)MAX(0, height * width));

	const char *rest = buffer_text(&fitted);

	for (int line = 0; line < height; line++) {
		struct canvas canvas = canvas_in(box, line);
		AUTO_FREE char *part = take_cells(&rest, width);

		canvas_fill(canvas, STYLE_BAR);
		canvas_take(&canvas, 1);
		canvas_text(&canvas, STYLE_BAR, part);
	}
}

bool row_code_matches(const struct view *view, const struct identity *id)
{
	return view->filter && id->text && strcasestr(id->text, view->filter);
}

void row_code_draw(struct canvas canvas, const struct view *view, const struct identity *id,
		   name_t usual_file)
{
	enum style style = id->scope == SCOPE_LINE ? STYLE_STRONG : STYLE_PLAIN;

	if (id->scope == SCOPE_INSTRUCTION) {
		canvas_take(&canvas, usual_file ? INSTRUCTION_INDENT : 0);
		canvas_printf(&canvas, STYLE_DIM, "%s  ", id->address + strlen("0x"));
	} else if (!id->text) {
		canvas_printf(&canvas, STYLE_LABEL, "%s:%d", basename(id->file), id->line);
	} else if (id->file != usual_file) {
		canvas_printf(&canvas, STYLE_LABEL, "%s: ", basename(id->file));
	}
	if (id->text)
		canvas_text(&canvas, row_code_matches(view, id) ? STYLE_MATCH : style, id->text);
}
