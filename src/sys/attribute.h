/* The one-value files of /sys and /proc/sys. Paths are printf formats. */
#pragma once

#include "base/ids.h"

#define CPU_DIRECTORY "/sys/devices/system/cpu"

/* The content without white space around it, to be freed; NULL if it cannot be read. */
char *sys_read_string(const char *path, ...) PRINTF_LIKE(1, 2);
/* These leave *out alone, and return false, if the file is missing or malformed. */
bool sys_read_long(long *out, const char *path, ...) PRINTF_LIKE(2, 3);
bool sys_read_ids(struct id_list *out, const char *path, ...) PRINTF_LIKE(2, 3);

static inline void sys_read_online_cpus(struct id_list *out)
{
	sys_read_ids(out, CPU_DIRECTORY "/online");
}
