#include "symbol/build_id_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/units.h"
#include "base/write.h"

/* The headers, and in a Go program the toolchain's own id. */
#define STAMPED_BYTES 4096
#define COPY_STEP 65536

struct build_id build_id_or_stamp(const struct elf_file *elf)
{
	if (elf->build_id.size)
		return elf->build_id;

	unsigned char bytes[STAMPED_BYTES] = { 0 };
	struct build_id stamp = { .size = BUILD_ID_MAX };

	sys_regular_read(&elf->file, bytes, sizeof(bytes), 0);

	uint64_t fields[] = { elf->file.size, elf->file.modified_ns,
			      crc32_z(0, bytes, sizeof(bytes)) };

	for (size_t i = 0; i < BUILD_ID_MAX; i++)
		stamp.bytes[i] = (uint8_t)(fields[i / 8] >> i % 8 * 8);
	return stamp;
}

char *stamp_path(const struct mapping *mapping)
{
	return xasprintf("[inode %" PRIu64 "]%s", mapping->inode, mapping->path);
}

struct elf_file *elf_file_if_identified(struct elf_file *elf, const struct build_id *id)
{
	struct build_id found = elf ? build_id_or_stamp(elf) : (struct build_id){ 0 };

	if (build_id_equal(&found, id))
		return elf;
	elf_file_close(elf);
	return NULL;
}

struct elf_file *build_id_cache_find(const struct mapping *mapping, const struct build_id *id)
{
	bool is_vdso = strcmp(mapping->path, VDSO_PATH) == 0;
	AUTO_FREE char *path = xstrndup(mapping->path, mapping_path_length(mapping));
	struct elf_file *elf =
		elf_file_if_identified(is_vdso ? elf_file_open_vdso() : elf_file_open(path, 0), id);
	const char *home = getenv("HOME");

	if (elf || !home)
		return elf;

	AUTO_FREE char *digits = build_id_path(id);
	AUTO_FREE char *copy =
		xasprintf("%s/.debug/.build-id/%s/%s", home, digits, is_vdso ? "vdso" : "elf");

	return elf_file_if_identified(elf_file_open(copy, 0), id);
}

/* Those from a position in the path on. A failure shows when the path is used. */
static void make_parents(char *path, size_t from)
{
	for (char *slash = path + from; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, S_IRWXU);
		*slash = '/';
	}
}

static bool copy_content(const struct elf_file *elf, int fd)
{
	struct timespec modified = ns_to_timespec(elf->file.modified_ns);
	char bytes[COPY_STEP];

	for (uint64_t at = 0; at < elf->file.size;) {
		ssize_t length = sys_regular_read(&elf->file, bytes, sizeof(bytes), at);

		if (length <= 0 || write_all_at(fd, bytes, (size_t)length, at))
			return false;
		at += (uint64_t)length;
	}
	return elf_file_is_unchanged(elf) &&
	       !futimens(fd, (struct timespec[]){ modified, modified });
}

static bool copy_file(const struct elf_file *elf, const char *path)
{
	AUTO_FREE char *temporary = xasprintf("%s.XXXXXX", path);
	int fd = mkostemp(temporary, O_CLOEXEC);

	if (fd < 0)
		return false;

	bool copied = copy_content(elf, fd);

	if (!close(fd) && copied && !rename(temporary, path))
		return true;
	unlink(temporary);
	return false;
}

/* perf's layout: PATH/ID/elf, and a link to that directory from .build-id. */
void build_id_cache_add(const struct elf_file *elf, const char *path)
{
	const char *home = getenv("HOME");
	struct stat status;

	/* sudo may keep HOME, where another user decides what the paths lead to. */
	if (!home || stat(home, &status) || status.st_uid != geteuid() || strstr(path, "/../"))
		return;

	struct build_id id = build_id_or_stamp(elf);
	AUTO_FREE char *digits = build_id_path(&id);
	AUTO_FREE char *directory = xasprintf("%s/%.2s%s", path, digits, digits + strlen("ab/"));
	AUTO_FREE char *copy = xasprintf("%s/.debug%s/elf", home, directory);
	AUTO_FREE char *link = xasprintf("%s/.debug/.build-id/%s", home, digits);
	AUTO_FREE char *target = xasprintf("../..%s", directory);

	make_parents(copy, strlen(home));
	make_parents(link, strlen(home));
	if (copy_file(elf, copy) && symlink(target, link) && errno != EEXIST)
		unlink(copy);
}
