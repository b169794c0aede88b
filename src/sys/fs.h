/*
 * Reading /proc and /sys. Like all of sys/, these return a negative errno on failure.
 * Paths are printf formats.
 */
#pragma once

#include <sys/stat.h>

#include "base/ids.h"

/* Replaces the buffer's content with the whole file. */
int sys_read_file(struct buffer *out, const char *path, ...) PRINTF_LIKE(2, 3);
int sys_read_link(struct buffer *out, const char *path, ...) PRINTF_LIKE(2, 3);
/* Appends a directory's entries, less "." and "..", in no particular order. */
int sys_list_names(struct string_list *out, const char *path, ...) PRINTF_LIKE(2, 3);
/* Replaces the list with a directory's numeric entries. */
int sys_list_ids(struct id_list *out, const char *path, ...) PRINTF_LIKE(2, 3);
int sys_stat(struct stat *out, const char *path, ...) PRINTF_LIKE(2, 3);
