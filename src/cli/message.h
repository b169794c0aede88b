/* Saying something on standard error. */
#pragma once

#include "base/error.h"

enum exit_status {
	STATUS_OK = 0,
	STATUS_FAILURE = 1,
	STATUS_USAGE = 2,
	STATUS_OWN_FAILURE = 125, /* these three with a command, as env has them */
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
};

/* One line after "pmtop: ", with whatever is not printable replaced. */
void message_print(const char *format, ...) PRINTF_LIKE(1, 2);
/* Prints and frees the error, and returns the exit status for its kind; STATUS_OK for NULL. */
enum exit_status message_error(struct error *error);
