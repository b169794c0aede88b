#include "cli/message.h"

#include <stdio.h>

#include "base/text.h"

void message_print(const char *format, ...)
{
	AUTO_VEC struct buffer line = { 0 };
	va_list args;

	va_start(args, format);
	AUTO_FREE char *text = xvasprintf(format, args);
	va_end(args);
	text_put_printable(&line, text, SIZE_MAX);
	fprintf(stderr, "pmtop: %s\n", buffer_text(&line));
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
