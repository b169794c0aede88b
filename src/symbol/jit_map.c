#include "symbol/jit_map.h"

#include <ctype.h>
#include <unistd.h>

#include "sys/descriptor.h"
#include "sys/fs.h"
#include "sys/privilege.h"

#define JIT_NAME_MAX 1024
/* The rest of a longer map is ignored. */
#define MAP_SIZE_MAX (512 << 20)

struct map_line {
	uint64_t start, size;
	const char *name;
};

/* The last number on a line of /proc/PID/status: the innermost pid, or the user for files. */
static bool last_number(const char *status, const char *label, unsigned long *out)
{
	const char *line = strstr(status, label);
	const char *end = line ? strchr(line + 1, '\n') : NULL;
	const char *tab = end ? memrchr(line, '\t', (size_t)(end - line)) : NULL;

	if (tab)
		*out = strtoul(tab, NULL, 10);
	return tab;
}

static void identify_process(struct jit_map *map)
{
	AUTO_VEC struct buffer status = { 0 };
	unsigned long number;

	sys_read_file(&status, "/proc/%d/status", map->pid);
	if (last_number(buffer_text(&status), "\nNSpid:", &number))
		map->own_pid = (pid_t)number;
	if (last_number(buffer_text(&status), "\nUid:", &number))
		map->user = (uid_t)number;
}

/* Anyone can create a file in /tmp, so only the process's user and root are trusted. */
static bool open_path(struct jit_map *map, const char *path, unsigned int flags)
{
	struct regular_file *file = &map->reader.file;

	if (sys_regular_open(file, path, flags | REGULAR_NO_FOLLOW))
		return false;
	if (file->owner != map->user && file->owner != 0)
		sys_regular_close(file);
	return true;
}

/* A map that is written at exit can then no longer be reached through the process. */
static void hold_own_tmp(struct jit_map *map)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/root/tmp", map->pid);
	struct stat theirs, ours;

	sys_privilege_raise(PRIVILEGE_SYMBOLS);
	if (!sys_stat(&theirs, "%s", path) &&
	    (map->own_pid != map->pid || sys_stat(&ours, "/tmp") || theirs.st_dev != ours.st_dev ||
	     theirs.st_ino != ours.st_ino))
		map->own_tmp = sys_regular_hold_directory(path);
	sys_privilege_lower();
}

void jit_map_init(struct jit_map *map, pid_t pid, bool live)
{
	*map = (struct jit_map){ pid, pid, getuid(), live, -1, .reader.file = REGULAR_FILE_CLOSED };
	if (!live)
		return;
	identify_process(map);
	hold_own_tmp(map);
	jit_map_open(map);
}

static void forget(struct jit_map *map)
{
	line_reader_close(&map->reader);
	ranges_deinit(&map->functions);
}

void jit_map_deinit(struct jit_map *map)
{
	forget(map);
	sys_close(&map->own_tmp);
}

bool jit_map_open(struct jit_map *map)
{
	if (jit_map_is_open(map))
		return true;

	AUTO_FREE char *path = xasprintf("/tmp/perf-%d.map", map->own_pid);
	AUTO_FREE char *inside =
		map->own_tmp >= 0 ? xasprintf("/proc/self/fd/%d/%s", map->own_tmp, basename(path))
				  : xasprintf("/proc/%d/root%s", map->pid, path);

	if (!(map->live && open_path(map, inside, REGULAR_PRIVILEGED)) && map->own_tmp < 0 &&
	    map->own_pid == map->pid)
		open_path(map, path, 0);
	return jit_map_is_open(map);
}

static bool parse_line(char *text, struct map_line *out)
{
	uint64_t *numbers[] = { &out->start, &out->size };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		if (!isxdigit((unsigned char)*text))
			return false;
		*numbers[i] = strtoull(text, &text, 16);
		if (!isblank((unsigned char)*text))
			return false;
		text += strspn(text, " \t");
	}
	text[strcspn(text, "\r\n")] = '\0';
	out->name = text;
	return *text;
}

static void add_line(char *text, uint64_t position, void *context)
{
	struct jit_map *map = context;
	struct map_line line;

	if (parse_line(text, &line))
		ranges_add(&map->functions, line.start, line.size, (uint32_t)position, 0);
}

bool jit_map_step(struct jit_map *map)
{
	struct line_reader *reader = &map->reader;

	if (jit_map_is_open(map) && sys_regular_status(&reader->file).size < reader->position) {
		forget(map);
		jit_map_open(map);
	}
	return !jit_map_is_open(map) || reader->position >= MAP_SIZE_MAX ||
	       line_reader_step(reader, add_line, map);
}

/* Runtimes reuse memory, and say so only by naming it again. */
static void keep_latest(const struct range *range, void *context)
{
	const struct range **latest = context;

	if (!*latest || range->name > (*latest)->name)
		*latest = range;
}

name_t jit_map_find(struct jit_map *map, uint64_t address)
{
	const struct range *latest = NULL;
	char text[JIT_NAME_MAX];
	struct map_line line;

	ranges_find(&map->functions, address, keep_latest, (void *)&latest);
	if (!latest)
		return NULL;

	ssize_t length = sys_regular_read(&map->reader.file, text, sizeof(text) - 1, latest->name);

	text[length < 0 ? 0 : length] = '\0';
	if (parse_line(text, &line) && line.start == latest->start && line.size == latest->size)
		return name_new(line.name);
	/* The map was written afresh, as a JVM does when asked for one. */
	forget(map);
	return NULL;
}
