#include "base/symbol_text.h"

#include "base/text.h"

#define OMITTED ".."
#define DEEPEST_KEPT 3

/* The length of a piece of text whose angle brackets enclose nothing, or 0. */
static size_t operator_length(const char *text)
{
	static const char *const operators[] = {
		"operator<=>", "operator<<", "operator>>", "operator<", "operator>", "->",
	};

	for (size_t i = 0; i < ARRAY_SIZE(operators); i++)
		if (starts_with(text, operators[i]))
			return strlen(operators[i]);
	return 0;
}

/* The bracket that closes the one at open, or NULL. */
static const char *closing(const char *open, const char *brackets)
{
	size_t depth = 0;

	for (const char *at = open; *at; at++) {
		size_t skipped = operator_length(at);

		if (skipped)
			at += skipped - 1;
		else if (*at == brackets[0])
			depth++;
		else if (*at == brackets[1] && --depth == 0)
			return at;
	}
	return NULL;
}

/*
 * Empties the brackets that are inside kept others. A bracket that follows no name is left open:
 * Rust's "<T as Trait>::f" and Go's "pkg.(*T).f" have the type there.
 */
static void fold(struct buffer *text, const char *brackets, size_t kept)
{
	AUTO_FREE char *name = xstrdup(buffer_text(text));
	size_t depth = 0;

	buffer_clear(text);
	for (const char *at = name; *at; at++) {
		size_t skipped = operator_length(at);

		if (skipped) {
			buffer_add(text, at, skipped);
			at += skipped - 1;
			continue;
		}
		buffer_add(text, at, 1);
		if (*at == brackets[1] && depth)
			depth--;
		if (*at != brackets[0] || at == name || at[-1] == '.' || depth++ < kept)
			continue;

		const char *end = closing(at, brackets);

		if (!end) {
			buffer_puts(text, at + 1);
			return;
		}
		if ((size_t)(end - at - 1) > strlen(OMITTED)) {
			buffer_puts(text, OMITTED);
			at = end - 1;
		}
	}
}

static void put_end(struct buffer *out, const char *name, size_t width)
{
	size_t left = text_width(name);

	if (left > width && width > strlen(OMITTED)) {
		buffer_puts(out, OMITTED);
		width -= strlen(OMITTED);
	}
	while (*name && left > width) {
		const char *start = name;
		char character[8] = "";

		text_next(&name);
		memcpy(character, start, (size_t)(name - start));
		left -= text_width(character);
	}
	buffer_puts(out, name);
}

void symbol_put_fitted(struct buffer *out, const char *name, size_t width)
{
	AUTO_VEC struct buffer text = { 0 };

	buffer_puts(&text, name);
	for (size_t kept = DEEPEST_KEPT + 1; kept-- && text_width(buffer_text(&text)) > width;)
		fold(&text, "<>", kept);
	if (text_width(buffer_text(&text)) > width)
		fold(&text, "()", 0);
	put_end(out, buffer_text(&text), width);
}
