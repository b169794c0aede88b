/* Messages on standard error, exit statuses, and the layout of --doctor and --selftest. */
#pragma once

#include <stdio.h>

#include "base/error.h"

enum exit_status {
	STATUS_OK = 0,
	STATUS_FAILURE = 1,
	STATUS_USAGE = 2,
	STATUS_MISMATCH = 3, /* these two from --selftest */
	STATUS_NOTHING_CHECKED = 4,
	STATUS_HOLDS = 3, /* and these from --fail-if */
	STATUS_NOT_JUDGED = 4,
	STATUS_OWN_FAILURE = 125, /* these three with a command, as env has them */
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNAL = 128, /* plus its number */
};

/* One line after "pmtop: ", with whatever is not printable replaced. */
void message_print(const char *format, ...) PRINTF_LIKE(1, 2);
/* Prints and frees the error, and returns the exit status for its kind; STATUS_OK for NULL. */
enum exit_status message_error(struct error *error);

/* Lines of a topic, a mark and a text, within 80 columns. */
struct topics {
	FILE *out;
	const char *topic; /* of the next line; NULL once it was printed */
};

/* One line, however long. The mark has at most four characters. */
void topics_put_line(struct topics *topics, const char *mark, const char *text);
/* As many lines as the text needs. */
void topics_print(struct topics *topics, const char *mark, const char *format, ...)
	PRINTF_LIKE(3, 4);
