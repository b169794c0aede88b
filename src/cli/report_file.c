#include "cli/report_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/nls.h"
#include "base/stall.h"
#include "base/write.h"
#include "cli/files.h"
#include "file/stream.h"
#include "sys/descriptor.h"

/* Returns 0 or an errno. */
static int drop_old_content(struct report_file *file)
{
	if (file->is_stale && ftruncate(file->fd, 0))
		return errno;
	file->is_stale = false;
	return 0;
}

/* To stdio, a short count is an error. */
static ssize_t write_bytes(void *cookie, const char *bytes, size_t size)
{
	struct report_file *file = cookie;
	bool is_staged = file->staging_fd >= 0;
	size_t done = 0;

	if (!is_staged && drop_old_content(file))
		return 0;
	stall_guard_begin();
	while (done < size) {
		ssize_t written =
			write(is_staged ? file->staging_fd : file->fd, bytes + done, size - done);

		if (written < 0)
			break;
		done += (size_t)written;
	}
	stall_guard_end();
	file->written |= done > 0;
	return (ssize_t)done;
}

/* Nobody follows the report of a file as it grows, and damage may show only at the file's end. */
static bool reads_regular_file(const struct options *options)
{
	struct stat status;

	if (!options->input)
		return false;

	AUTO_FREE char *path = stream_path(options->input);

	return !(strcmp(options->input, "-") == 0 ? fstat(STDIN_FILENO, &status)
						  : stat(path, &status)) &&
	       S_ISREG(status.st_mode);
}

static struct error *open_path(struct report_file *file, const struct options *options)
{
	struct stat status;

	file->path = options->output;
	file->created = lstat(file->path, &status) != 0;
	file->fd = open(file->path,
			O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | (file->created ? O_EXCL : 0),
			DEFFILEMODE);
	if (file->fd < 0 || fstat(file->fd, &status))
		return report_file_error(file, errno);
	file->is_stale = S_ISREG(status.st_mode) && status.st_size;
	/* Any interval may be the first to show that the file is source for the annotation. */
	if (file->is_stale &&
	    (reads_regular_file(options) || options->scopes & ANNOTATION_SCOPES)) {
		AUTO_FREE char *directory = path_directory(file->path);

		file->staging_fd =
			open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
	}
	return NULL;
}

struct error *report_file_open(struct report_file *file, const struct options *options)
{
	*file = (struct report_file){ .fd = files_report_descriptor(options), .staging_fd = -1 };
	if (file->fd < 0)
		TRY(open_path(file, options));
	file->stream = fopencookie(file, "w", (cookie_io_functions_t){ .write = write_bytes });
	if (!file->stream)
		return report_file_error(file, errno);
	/* Messages and the command's own output must not land within a line. */
	if (file->fd == STDERR_FILENO || isatty(file->fd))
		setlinebuf(file->stream);
	stall_set_output(file->fd);
	return NULL;
}

struct error *report_file_error(const struct report_file *file, int errnum)
{
	return file->path ? error_errno(errnum, _("cannot write %s"), file->path)
			  : error_errno(errnum, _("cannot write the output"));
}

/*
 * Copying, unlike renaming, keeps the file's links, owner and mode. The room is taken first, so
 * that a full disk leaves the old content whole. Returns 0 or an errno.
 */
static int commit(struct report_file *file)
{
	if (file->staging_fd < 0)
		return drop_old_content(file);

	off_t size = lseek(file->staging_fd, 0, SEEK_CUR);
	ssize_t copied = 0;

	if (size > 0 && fallocate(file->fd, FALLOC_FL_KEEP_SIZE, 0, size) && errno != EOPNOTSUPP)
		return errno;
	for (off_t offset = 0;
	     (copied = sendfile(file->fd, file->staging_fd, &offset, INT_MAX)) > 0;)
		continue;
	return copied < 0 || ftruncate(file->fd, size) ? errno : 0;
}

struct error *report_file_close(struct report_file *file, struct error *error)
{
	if (!file->stream)
		return error;

	int failure = fclose(steal(file->stream)) ? errno : 0;

	stall_set_output(-1);
	if (!error && !failure)
		failure = commit(file);
	if (file->created && !file->written && (error || failure))
		unlink(file->path);
	if (file->path && close(file->fd) && !failure)
		failure = errno;
	sys_close(&file->staging_fd);
	return failure && !error ? report_file_error(file, failure) : error;
}
