/* /tmp/perf-PID.map, to which a runtime appends lines of "start size name" for its code. */
#pragma once

#include "base/name.h"
#include "symbol/line_reader.h"
#include "symbol/ranges.h"

struct jit_map {
	pid_t pid;
	pid_t own_pid; /* as the process sees it */
	uid_t user;
	bool live;
	int own_tmp; /* a container's /tmp, else -1 */
	struct line_reader reader;
	struct ranges functions; /* each name is the position of a line */
};

void jit_map_init(struct jit_map *map, pid_t pid, bool live);
void jit_map_deinit(struct jit_map *map);
/* True if it is open, now or already. */
bool jit_map_open(struct jit_map *map);
/* Reads a few hundred lines. True at the end of the file, or if it is not open. */
bool jit_map_step(struct jit_map *map);
/* A new reference, or NULL. A map that turns out to have been written afresh is closed. */
name_t jit_map_find(struct jit_map *map, uint64_t address);

static inline bool jit_map_is_open(const struct jit_map *map)
{
	return map->reader.file.fd >= 0;
}
