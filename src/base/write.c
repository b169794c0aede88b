#include "base/write.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/nls.h"

int write_all_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t written =
			pwrite(fd, (const char *)bytes + done, size - done, (off_t)(offset + done));

		if (written < 0)
			return -errno;
		done += (size_t)written;
	}
	return 0;
}

static mode_t default_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return DEFFILEMODE & ~mask;
}

static int fill(int fd, const struct buffer *content, mode_t mode, enum durability durability)
{
	int failure = write_all_at(fd, content->items, content->count, 0);

	if (failure)
		return -failure;
	return fchmod(fd, mode) || (durability == REPLACE_SYNCED && fsync(fd)) ? errno : 0;
}

static int write_and_rename(const char *path, const struct buffer *content, mode_t mode,
			    enum durability durability)
{
	/* The suffix hides the file from readers that look for an extension. */
	AUTO_FREE char *temporary = xasprintf("%s.XXXXXX", path);
	int fd = mkostemp(temporary, O_CLOEXEC);

	if (fd < 0)
		return errno;

	int failure = fill(fd, content, mode, durability);

	if (close(fd) && !failure)
		failure = errno;
	if (!failure && rename(temporary, path))
		failure = errno;
	if (failure)
		unlink(temporary);
	return failure;
}

char *path_directory(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? xstrndup(path, (size_t)(slash - path) + 1) : xstrdup(".");
}

struct error *replace_file_check(const char *path)
{
	AUTO_FREE char *directory = path_directory(path);
	struct stat old;
	bool exists = lstat(path, &old) == 0;

	if (exists && S_ISLNK(old.st_mode))
		return error_new(
			ERROR_SYSTEM,
			_("cannot replace %s: it is a symbolic link, not a regular file; name the file that it leads to"),
			path);
	if (exists && !S_ISREG(old.st_mode))
		return error_new(
			ERROR_SYSTEM,
			_("cannot replace %s: it is not a regular file; name one, or a new one"),
			path);
	if (faccessat(AT_FDCWD, directory, W_OK | X_OK, AT_EACCESS))
		return error_errno(errno, _("cannot write %s"), path);
	return NULL;
}

struct error *replace_file(const char *path, const struct buffer *content,
			   enum durability durability)
{
	struct stat old;

	TRY(replace_file_check(path));

	bool exists = lstat(path, &old) == 0;
	mode_t mode = exists ? old.st_mode & ACCESSPERMS : default_mode();
	int failure = write_and_rename(path, content, mode, durability);

	return failure ? error_errno(failure, _("cannot write %s"), path) : NULL;
}
