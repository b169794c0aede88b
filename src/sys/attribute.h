/* The one-value files of /sys and /proc/sys. Paths are printf formats. */
#pragma once

#include "base/ids.h"

/* The content without trailing white space, to be freed; NULL if it cannot be read. */
char *sys_read_string(const char *path, ...) PRINTF_LIKE(1, 2);
/* These leave *out alone, and return false, if the file is missing or malformed. */
bool sys_read_long(long *out, const char *path, ...) PRINTF_LIKE(2, 3);
bool sys_read_ids(struct id_list *out, const char *path, ...) PRINTF_LIKE(2, 3);
