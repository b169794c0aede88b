/* The settings file as lines of "key = value", whatever they mean. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#define SETTINGS_MAX_BYTES 65536

struct settings_line {
	char *text;  /* as it stands, without its line ending */
	char *key;   /* NULL for a comment or a blank line */
	char *value; /* NULL if there is no equals sign */
};

struct settings_file {
	char *path; /* NULL if there is no home directory */
	VEC(struct settings_line) lines;
};

/* A file that does not exist has no lines. Call settings_file_deinit even after an error. */
struct error *settings_file_read(struct settings_file *file);
void settings_file_deinit(struct settings_file *file);
#define AUTO_SETTINGS_FILE __attribute__((cleanup(settings_file_deinit)))

/* The last line with the key, ignoring case; or NULL. */
struct settings_line *settings_file_find(const struct settings_file *file, const char *key);
void settings_file_append(struct settings_file *file, const char *format, ...) PRINTF_LIKE(2, 3);
/* Changes the line's value, and keeps its comment. */
void settings_line_change(struct settings_line *line, const char *value);
/* All or nothing, through a symbolic link, and never over a read-only or another user's file. */
struct error *settings_file_write(const struct settings_file *file);
