#include "cli/message.h"

#include "base/stall.h"
#include "base/text.h"

#define TOPIC_WIDTH 17
#define MARK_WIDTH 5
#define TEXT_WIDTH (80 - TOPIC_WIDTH - MARK_WIDTH)

void message_print(const char *format, ...)
{
	AUTO_VEC struct buffer line = { 0 };
	AUTO_FREE char *text = EXPAND_FORMAT(format);

	text_put_printable(&line, text, SIZE_MAX);
	stall_guard_begin();
	fprintf(stderr, "pmtop: %s\n", buffer_text(&line));
	stall_guard_end();
}

enum exit_status message_error(struct error *error)
{
	if (!error)
		return STATUS_OK;

	enum exit_status status = error->kind == ERROR_USAGE ? STATUS_USAGE : STATUS_FAILURE;

	message_print("%s", error->text);
	error_free(error);
	return status;
}

void topics_put_line(struct topics *topics, const char *mark, const char *text)
{
	AUTO_VEC struct buffer line = { 0 };

	text_put_left(&line, topics->topic ? topics->topic : "", TOPIC_WIDTH - 1);
	buffer_puts(&line, " ");
	buffer_printf(&line, "%-*s", MARK_WIDTH, mark);
	text_put_printable(&line, text, SIZE_MAX);
	fprintf(topics->out, "%s\n", buffer_text(&line));
	topics->topic = NULL;
}

void topics_print(struct topics *topics, const char *mark, const char *format, ...)
{
	AUTO_VEC struct buffer line = { 0 };
	AUTO_FREE char *text = EXPAND_FORMAT(format);

	for (char *rest = text, *word; (word = strsep(&rest, " "));) {
		if (line.count && text_width(line.items) + 1 + text_width(word) > TEXT_WIDTH) {
			topics_put_line(topics, mark, line.items);
			buffer_clear(&line);
			mark = "";
		}
		buffer_join(&line, " ", word);
	}
	topics_put_line(topics, mark, buffer_text(&line));
}
