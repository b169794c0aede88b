#include "sys/fs.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define READ_SIZE 4096

/* Expands the caller's format and arguments into full, or returns from the caller. */
#define EXPAND_PATH(full, format)                                     \
	do {                                                          \
		va_list args;                                         \
		va_start(args, format);                               \
		int needed = vsnprintf(full, PATH_MAX, format, args); \
		va_end(args);                                         \
		if (needed < 0 || needed >= PATH_MAX)                 \
			return -ENAMETOOLONG;                         \
	} while (0)

DEFINE_CLEANUP(DIR *, closedir)

/* For a file that is read at every tick and never replaced, where its descriptor is kept. */
static int *kept_descriptor(const char *path)
{
	static struct {
		const char *path;
		int fd;
	} kept[] = { { "/proc/stat", -1 },
		     { "/proc/meminfo", -1 },
		     { "/proc/vmstat", -1 },
		     { "/sys/devices/system/cpu/online", -1 } };

	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		if (!strcmp(path, kept[i].path))
			return &kept[i].fd;
	return NULL;
}

int sys_read_file(struct buffer *out, const char *path, ...)
{
	char full[PATH_MAX];

	buffer_clear(out);
	EXPAND_PATH(full, path);

	int *kept = kept_descriptor(full);
	int fd = kept && *kept >= 0 ? *kept : open(full, O_RDONLY | O_CLOEXEC);
	ssize_t length;

	if (fd < 0)
		return -errno;
	do {
		vec_reserve(out, out->count + READ_SIZE + 1);

		size_t room = out->capacity - out->count - 1;

		length = kept ? pread(fd, out->items + out->count, room, (off_t)out->count)
			      : read(fd, out->items + out->count, room);
		if (length > 0)
			out->count += (size_t)length;
	} while (length > 0);

	int result = length < 0 ? -errno : 0;

	out->items[out->count] = '\0';
	if (kept)
		*kept = fd;
	else
		close(fd);
	return result;
}

int sys_read_link(struct buffer *out, const char *path, ...)
{
	char full[PATH_MAX], target[PATH_MAX];

	buffer_clear(out);
	EXPAND_PATH(full, path);

	ssize_t length = readlink(full, target, sizeof(target));

	if (length < 0)
		return -errno;
	buffer_add(out, target, (size_t)length);
	return 0;
}

int sys_list_names(struct string_list *out, const char *path, ...)
{
	char full[PATH_MAX];

	EXPAND_PATH(full, path);

	CLEANUP(closedir) DIR *directory = opendir(full);

	if (!directory)
		return -errno;
	for (const struct dirent *entry; (entry = readdir(directory));)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			vec_push(out, xstrdup(entry->d_name));
	return 0;
}

int sys_list_ids(struct id_list *out, const char *path, ...)
{
	char full[PATH_MAX];

	out->count = 0;
	EXPAND_PATH(full, path);

	CLEANUP(closedir) DIR *directory = opendir(full);

	if (!directory)
		return -errno;
	for (const struct dirent *entry; (entry = readdir(directory));)
		if (isdigit((unsigned char)entry->d_name[0]))
			id_list_add(out, (int)strtol(entry->d_name, NULL, 10));
	return 0;
}

int sys_stat(struct stat *out, const char *path, ...)
{
	char full[PATH_MAX];

	EXPAND_PATH(full, path);
	return stat(full, out) ? -errno : 0;
}
