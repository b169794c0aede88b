#include "sys/regular.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"
#include "sys/descriptor.h"
#include "sys/privilege.h"

static struct regular_file describe(int fd)
{
	struct stat status;

	if (fstat(fd, &status))
		return (struct regular_file){ .fd = fd, .owner = (uid_t)-1 };
	return (struct regular_file){
		.fd = fd,
		.owner = status.st_uid,
		.inode = status.st_ino,
		.size = (uint64_t)status.st_size,
		.modified_ns = timespec_to_ns(status.st_mtim),
		.changed_ns = timespec_to_ns(status.st_ctim),
	};
}

/* Merely opening a device can have effects, so the kind is checked on an O_PATH handle first. */
static int reopen_if_regular(int handle)
{
	struct stat status;

	if (fstat(handle, &status))
		return -errno;
	if (!S_ISREG(status.st_mode))
		return -EINVAL;

	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", handle);
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int sys_regular_open(struct regular_file *file, const char *path, unsigned int flags)
{
	*file = REGULAR_FILE_CLOSED;
	if (flags & REGULAR_PRIVILEGED)
		sys_privilege_raise(PRIVILEGE_SYMBOLS);

	int handle = open(path, O_PATH | O_CLOEXEC | (flags & REGULAR_NO_FOLLOW ? O_NOFOLLOW : 0));
	int fd = handle < 0 ? -errno : reopen_if_regular(handle);

	if (flags & REGULAR_PRIVILEGED)
		sys_privilege_lower();
	sys_close(&handle);
	if (fd < 0)
		return fd;
	*file = describe(fd);
	return 0;
}

int sys_regular_create(struct regular_file *file)
{
	*file = (struct regular_file){ .fd = memfd_create("symbols", MFD_CLOEXEC) };
	return file->fd < 0 ? -errno : 0;
}

int sys_regular_open_vdso(struct regular_file *file)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	*file = REGULAR_FILE_CLOSED;
	if (!header || sys_regular_create(file))
		return -ENOENT;
	/* The section headers come last. */
	if (sys_regular_append(file, header,
			       header->e_shoff + (size_t)header->e_shnum * header->e_shentsize))
		return 0;
	sys_regular_close(file);
	return -EIO;
}

void sys_regular_close(struct regular_file *file)
{
	sys_close(&file->fd);
	*file = REGULAR_FILE_CLOSED;
}

int sys_regular_hold_directory(const char *path)
{
	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

ssize_t sys_regular_read(const struct regular_file *file, void *out, size_t size, uint64_t offset)
{
	ssize_t length = pread(file->fd, out, size, (off_t)offset);

	return length < 0 ? -errno : length;
}

bool sys_regular_append(struct regular_file *file, const void *bytes, size_t size)
{
	bool written = write(file->fd, bytes, size) == (ssize_t)size;

	*file = describe(file->fd);
	return written;
}

struct regular_file sys_regular_status(const struct regular_file *file)
{
	return describe(file->fd);
}

uint32_t sys_regular_generation(const struct regular_file *file)
{
	/* The request is declared with a long, and file systems store an int. */
	uint32_t generation[2] = { 0 };

	return ioctl(file->fd, FS_IOC_GETVERSION, generation) ? 0 : generation[0];
}

bool sys_regular_is_on_overlay(const struct regular_file *file)
{
	struct statfs status;

	return !fstatfs(file->fd, &status) && status.f_type == OVERLAYFS_SUPER_MAGIC;
}
