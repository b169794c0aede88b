/* Replacing a file so that a reader sees all of the old content or all of the new. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum durability {
	REPLACE_CACHED,
	REPLACE_SYNCED, /* the content is on the disk before it takes the name */
};

/*
 * Keeps an existing file's permissions. Anything but a regular file is refused, a symbolic link
 * too: a privileged caller must not be led elsewhere, and one that trusts it can use realpath.
 */
struct error *replace_file(const char *path, const struct buffer *content,
			   enum durability durability);
