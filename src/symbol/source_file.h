/* The source files of a binary, as they are on this machine now. */
#pragma once

#include "base/name.h"
#include "base/table.h"
#include "sys/regular.h"

struct source_line {
	name_t path;
	int number;
	name_t text;   /* with spaces for tabs; NULL if the file is not at hand */
	bool is_newer; /* the file has changed since the binary was made, so there is no text */
};

/* Fills in the last two fields. files, which starts out empty, keeps what has been read. */
void source_files_read(struct table *files, const struct regular_file *binary,
		       struct source_line *line);
void source_files_deinit(struct table *files);
void source_line_release(struct source_line *line);
