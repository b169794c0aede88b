/* The stream that the report is written to. The file of -o keeps its content until there is new. */
#pragma once

#include "cli/options.h"

struct report_file {
	FILE *stream;	  /* NULL unless it is open */
	const char *path; /* NULL for a standard stream */
	int fd;
	int staging_fd; /* a nameless file that holds the report until it is complete; or -1 */
	bool created;
	bool is_stale; /* it still has what it held before */
	bool written;
};

/* The structure must not move while it is open. */
struct error *report_file_open(struct report_file *file, const struct options *options);
/*
 * Returns the run's error if there is one, or else the one from closing. If the run failed before
 * it wrote anything, or while it read a regular file or annotated, the path is left as it was.
 */
struct error *report_file_close(struct report_file *file, struct error *error);
struct error *report_file_error(const struct report_file *file, int errnum);
