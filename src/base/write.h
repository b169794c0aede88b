/* Writing to files, completely. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"

/* Returns 0 or a negative errno. */
int write_all_at(int fd, const void *bytes, size_t size, uint64_t offset);

enum durability {
	REPLACE_CACHED,
	REPLACE_SYNCED, /* the content is on the disk before it takes the name */
};

/*
 * A reader sees all of the old content or all of the new. Keeps an existing file's permissions.
 * Anything but a regular file is refused, a symbolic link too: a privileged caller must not be led
 * elsewhere, and one that trusts it can use realpath.
 */
struct error *replace_file(const char *path, const struct buffer *content,
			   enum durability durability);
/* Fails where replace_file is bound to, so that a mistake shows before the work is done. */
struct error *replace_file_check(const char *path);

/* The directory that holds the file, to be freed. */
char *path_directory(const char *path);
