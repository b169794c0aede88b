#include "file/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/nls.h"
#include "base/units.h"
#include "base/write.h"
#include "sys/descriptor.h"

#define CHUNK_BYTES ((size_t)128 * 1024)

static void adopt(struct stream *stream, int fd, const struct stat *status)
{
	/* Files of /proc claim to be empty, and are best read like pipes. */
	if (!S_ISREG(status->st_mode) || !status->st_size) {
		stream->pipe_fd = fd;
		return;
	}
	off_t origin = lseek(fd, 0, SEEK_CUR);

	stream->file_fd = fd;
	stream->origin = (uint64_t)origin;
	stream->size = origin < status->st_size ? (uint64_t)(status->st_size - origin) : 0;
	stream->modified_ns = timespec_to_ns(status->st_mtim);
}

char *stream_path(const char *path)
{
	AUTO_FREE char *inside = xasprintf("%s/data", path);

	return access(inside, F_OK) ? xstrdup(path) : steal(inside);
}

static int open_path(const char *path)
{
	AUTO_FREE char *file = stream_path(path);

	return open(file, O_RDONLY | O_CLOEXEC | O_NOCTTY);
}

struct error *stream_open(const char *path, bool replayable, struct stream **out)
{
	bool standard = !strcmp(path, "-");
	const char *name = standard ? _("standard input") : path;
	int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open_path(path);
	struct stat status = { 0 };

	if (fd < 0)
		return error_errno(errno, _("cannot open %s"), name);
	fstat(fd, &status);

	CLEANUP(stream_close) struct stream *stream = xcalloc(1, sizeof(*stream));

	stream->name = xstrdup(name);
	stream->pipe_fd = stream->file_fd = -1;
	vec_reserve(&stream->window, CHUNK_BYTES);
	adopt(stream, fd, &status);
	if (S_ISDIR(status.st_mode))
		return error_errno(EISDIR, _("cannot open %s"), name);
	if (replayable)
		TRY(stream_keep(stream));
	*out = steal(stream);
	return NULL;
}

void stream_close(struct stream *stream)
{
	if (!stream)
		return;
	sys_close(&stream->pipe_fd);
	sys_close(&stream->file_fd);
	vec_free(&stream->window);
	free(stream->name);
	free(stream);
}

static const char *temporary_directory(void)
{
	const char *directory = secure_getenv("TMPDIR");

	return directory && *directory ? directory : "/tmp";
}

static void add_to_copy(struct stream *stream, const void *bytes, size_t length, uint64_t offset)
{
	if (stream->errnum)
		return;
	stream->errnum = -write_all_at(stream->file_fd, bytes, length, offset);
	stream->copy_failed = stream->errnum;
}

struct error *stream_keep(struct stream *stream)
{
	if (stream->file_fd >= 0)
		return NULL;

	AUTO_FREE char *path = xasprintf("%s/pmtop-XXXXXX", temporary_directory());

	stream->file_fd = mkostemp(path, O_CLOEXEC);
	if (stream->file_fd < 0) {
		stream->errnum = errno;
		stream->copy_failed = true;
	} else {
		unlink(path);
		add_to_copy(stream, stream->window.items, stream->window.count, 0);
	}
	return stream_error(stream);
}

static size_t read_pipe(struct stream *stream, unsigned char *into, size_t room)
{
	ssize_t got = TEMP_FAILURE_RETRY(read(stream->pipe_fd, into, room));

	if (got <= 0) {
		stream->errnum = got ? errno : 0;
		sys_close(&stream->pipe_fd);
		return 0;
	}
	if (stream->file_fd >= 0)
		add_to_copy(stream, into, (size_t)got, stream->size);
	stream->size += (size_t)got;
	return (size_t)got;
}

/* Reads a pipe up to an offset, if it gets that far. It empties the window. */
static void pull_until(struct stream *stream, uint64_t offset)
{
	stream->window.count = 0;
	stream->window_offset = stream->offset;
	while (stream->size < offset && stream->pipe_fd >= 0 && !stream->errnum) {
		uint64_t missing = offset - stream->size;

		read_pipe(stream, stream->window.items,
			  missing < CHUNK_BYTES ? (size_t)missing : CHUNK_BYTES);
	}
}

static size_t read_at(struct stream *stream, uint64_t offset, unsigned char *into, size_t room)
{
	if (stream->errnum)
		return 0;
	if (offset >= stream->size)
		return stream->pipe_fd >= 0 ? read_pipe(stream, into, room) : 0;

	ssize_t got = pread(stream->file_fd, into, room, (off_t)(stream->origin + offset));

	if (got >= 0)
		return (size_t)got;
	stream->errnum = errno;
	return 0;
}

static void refill(struct stream *stream, size_t wanted)
{
	size_t consumed = (size_t)(stream->offset - stream->window_offset);

	stream->window.count -= consumed;
	stream->window_offset = stream->offset;
	memmove(stream->window.items, stream->window.items + consumed, stream->window.count);
	while (stream->window.count < wanted) {
		/* Growing by what really comes, so that a false size allocates nothing. */
		vec_reserve(&stream->window, stream->window.count + CHUNK_BYTES);

		size_t got = read_at(stream, stream->window_offset + stream->window.count,
				     stream->window.items + stream->window.count, CHUNK_BYTES);

		if (!got)
			return;
		stream->window.count += got;
	}
}

static size_t buffered(const struct stream *stream)
{
	return stream->window.count - (size_t)(stream->offset - stream->window_offset);
}

const void *stream_peek(struct stream *stream, size_t wanted, size_t *available)
{
	if (buffered(stream) < wanted)
		refill(stream, wanted);
	*available = buffered(stream);
	return stream->window.items + (stream->offset - stream->window_offset);
}

bool stream_skip(struct stream *stream, uint64_t length)
{
	if (length <= buffered(stream)) {
		stream->offset += length;
		return true;
	}
	if (__builtin_add_overflow(stream->offset, length, &stream->offset))
		stream->offset = UINT64_MAX;
	pull_until(stream, stream->offset);
	return stream->offset <= stream->size;
}

struct error *stream_seek(struct stream *stream, uint64_t offset)
{
	if (offset >= stream->offset) {
		stream_skip(stream, offset - stream->offset);
		return NULL;
	}
	if (offset < stream->window_offset) {
		if (stream->file_fd < 0)
			return error_new(ERROR_UNSUPPORTED,
					 _("a pipe cannot be read twice; save it to a file"));
		stream->window.count = 0;
		stream->window_offset = offset;
	}
	stream->offset = offset;
	return NULL;
}

struct error *stream_error(const struct stream *stream)
{
	if (!stream->errnum)
		return NULL;
	if (stream->copy_failed)
		return error_errno(stream->errnum, _("cannot copy the pipe to %s (set TMPDIR)"),
				   temporary_directory());
	return error_errno(stream->errnum, _("cannot read"));
}

uint64_t stream_size(struct stream *stream)
{
	if (stream->pipe_fd >= 0)
		pull_until(stream, UINT64_MAX);
	return stream->size;
}

/* 0 while the size is unknown. */
static double fraction_read(const struct stream *stream)
{
	if (stream->pipe_fd >= 0)
		return 0;
	return stream->offset < stream->size ? (double)stream->offset / (double)stream->size : 1;
}

struct error *stream_report_progress(const struct stream *stream,
				     const struct source_config *config)
{
	if (!config->progress || config->progress(config->progress_context, fraction_read(stream)))
		return NULL;
	return error_new(ERROR_SYSTEM, _("reading was interrupted"));
}
