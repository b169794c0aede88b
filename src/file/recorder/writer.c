#include "file/recorder/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/nls.h"
#include "base/write.h"
#include "file/recorder/block.h"
#include "file/recorder/codec.h"
#include "file/recorder/segments.h"
#include "sys/descriptor.h"

#define NS_PER_DAY (86400 * NS_PER_S)
#define DEFAULT_KEEP ((struct keep){ 7 * NS_PER_DAY, UINT64_C(1) << 30 })
/* What a crash can cost, less an interval. Longer blocks pack better. */
#define BLOCK_NS (3500 * NS_PER_MS)
/* Whole segments are removed, so each is at most this part of what is kept. */
#define SEGMENTS_KEPT 10
/* The wall clock has stepped if it disagrees by this much with the length of an interval. */
#define STEP_NS NS_PER_S

struct open_block {
	struct frame_list frames;
	size_t bytes; /* of memory that they hold */
	uint64_t from_ns, first_end_ns, to_ns;
};

struct recorder {
	char *path;
	int directory_fd, lock_fd;
	struct keep keep;
	struct open_block blocks[COLLECTOR_COUNT];
	int fd; /* of the newest segment; -1 until there is one of this run */
	struct segment segment;
	uint64_t size;
	bool is_failing;
};

static struct error *error_in(const struct recorder *recorder, int errnum)
{
	return error_errno(errnum, _("cannot record in %s"), recorder->path);
}

/* Or a recorder that was started without --keep would remove what an earlier one was to keep. */
static struct error *settle_keep(struct recorder *recorder)
{
	struct keep *keep = &recorder->keep;
	char text[64] = "", *rest;

	if (!keep->age_ns && !keep->bytes &&
	    pread(recorder->lock_fd, text, sizeof(text) - 1, 0) > 0) {
		keep->age_ns = strtoull(text, &rest, 10) * NS_PER_S;
		keep->bytes = strtoull(rest, NULL, 10);
	}
	if (!keep->age_ns && !keep->bytes)
		*keep = DEFAULT_KEEP;

	int length = snprintf(text, sizeof(text), "%20" PRIu64 " %20" PRIu64 "\n",
			      howmany(keep->age_ns, NS_PER_S), keep->bytes);
	int failure = write_all_at(recorder->lock_fd, text, (size_t)length, 0);

	return failure ? error_in(recorder, failure) : NULL;
}

static struct error *lock_directory(struct recorder *recorder)
{
	if (mkdir(recorder->path, S_IRWXU) && errno != EEXIST)
		return error_in(recorder, errno);
	recorder->directory_fd = open(recorder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (recorder->directory_fd < 0)
		return error_in(recorder, errno);
	recorder->lock_fd =
		openat(recorder->directory_fd, RECORDER_LOCK_NAME,
		       O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, S_IRUSR | S_IWUSR);

	struct stat status;

	if (recorder->lock_fd < 0 || fstat(recorder->lock_fd, &status))
		return error_in(recorder, errno);
	if (!S_ISREG(status.st_mode) || status.st_nlink != 1)
		return error_new(ERROR_SYSTEM,
				 _("%s/%s is not a recorder's; record in another directory"),
				 recorder->path, RECORDER_LOCK_NAME);
	if (!fcntl(recorder->lock_fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK }))
		return settle_keep(recorder);
	if (errno != EAGAIN && errno != EACCES)
		return error_in(recorder, errno);
	return error_new(
		ERROR_SYSTEM,
		_("another pmtop is recording in %s; stop it, or record in another directory"),
		recorder->path);
}

struct error *recorder_open(const char *path, struct keep keep, struct recorder **out)
{
	TRY(block_check_support());

	struct recorder *recorder = xcalloc(1, sizeof(*recorder));

	*recorder = (struct recorder){
		.path = xstrdup(path), .directory_fd = -1, .lock_fd = -1, .keep = keep, .fd = -1
	};

	struct error *error = lock_directory(recorder);

	if (error)
		error_free(recorder_close(recorder));
	else
		*out = recorder;
	return error;
}

/* False for a file that only has the name of a segment. */
static bool is_own(const struct recorder *recorder, const char *name)
{
	int fd = openat(recorder->directory_fd, name,
			O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	char magic[BLOCK_MAGIC_SIZE];
	ssize_t length = fd < 0 ? -1 : pread(fd, magic, sizeof(magic), 0);

	sys_close(&fd);
	return length >= 0 && !memcmp(magic, BLOCK_MAGIC, (size_t)length);
}

/* A gap counts as a day at most, so that a wrong clock does not make everything look old. */
static void prune(const struct recorder *recorder, const struct segment_list *segments,
		  uint64_t now_ns)
{
	const struct keep *keep = &recorder->keep;
	/* That of the segment's end, and with room for the one that is about to be written. */
	uint64_t age_ns = 0, bytes = keep->bytes / SEGMENTS_KEPT;

	for (size_t i = segments->count; i-- > 0;) {
		const struct segment *segment = &segments->items[i];
		AUTO_FREE char *name = segment_name(*segment);
		uint64_t since_ns = MIN(excess(now_ns, segment->stamp_ns), NS_PER_DAY);
		struct stat status;

		if (fstatat(recorder->directory_fd, name, &status, AT_SYMLINK_NOFOLLOW) ||
		    !S_ISREG(status.st_mode))
			continue;
		bytes += (uint64_t)status.st_size;
		if (((keep->age_ns &&
		      age_ns + excess(since_ns, SEGMENT_SPAN_MAX_NS) > keep->age_ns) ||
		     (keep->bytes && bytes > keep->bytes)) &&
		    is_own(recorder, name))
			unlinkat(recorder->directory_fd, name, 0);
		age_ns += since_ns;
		now_ns = segment->stamp_ns;
	}
}

static struct error *start_segment(struct recorder *recorder, uint64_t first_end_ns)
{
	AUTO_VEC struct segment_list segments = { 0 };
	int failure = segments_list(recorder->directory_fd, &segments);

	sys_close(&recorder->fd);
	if (failure)
		return error_in(recorder, failure);
	prune(recorder, &segments, first_end_ns);
	recorder->segment = (struct segment){
		segments.count ? segments.items[segments.count - 1].number + 1 : 1,
		first_end_ns - first_end_ns % NS_PER_S,
	};
	recorder->size = 0;

	AUTO_FREE char *name = segment_name(recorder->segment);

	recorder->fd = openat(recorder->directory_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			      S_IRUSR | S_IWUSR);
	return recorder->fd < 0 || fsync(recorder->directory_fd) ? error_in(recorder, errno) : NULL;
}

static bool fits_segment(const struct recorder *recorder, uint64_t first_end_ns, uint64_t to_ns,
			 size_t size)
{
	const struct keep *keep = &recorder->keep;
	uint64_t span_ns = keep->age_ns ? MIN(keep->age_ns / SEGMENTS_KEPT, SEGMENT_SPAN_MAX_NS)
					: SEGMENT_SPAN_MAX_NS;

	return recorder->fd >= 0 && first_end_ns >= recorder->segment.stamp_ns &&
	       to_ns - recorder->segment.stamp_ns < span_ns &&
	       (!keep->bytes || !recorder->size ||
		recorder->size + size <= keep->bytes / SEGMENTS_KEPT);
}

static struct error *append(struct recorder *recorder, const struct buffer *blocks)
{
	int failure = write_all_at(recorder->fd, blocks->items, blocks->count, recorder->size);

	if (!failure && fdatasync(recorder->fd))
		failure = errno;
	if (!failure)
		recorder->size += blocks->count;
	else if (ftruncate(recorder->fd, (off_t)recorder->size))
		sys_close(&recorder->fd);
	return failure ? error_in(recorder, failure) : NULL;
}

static bool is_linked(int fd)
{
	struct stat status;

	return fd >= 0 && (fstat(fd, &status) || status.st_nlink);
}

/* Writes to a removed file succeed, and a removed lock would let a second recorder in. */
static struct error *replace_removed(struct recorder *recorder)
{
	if (!is_linked(recorder->fd))
		sys_close(&recorder->fd);
	if (is_linked(recorder->lock_fd))
		return NULL;
	sys_close(&recorder->fd);
	sys_close(&recorder->lock_fd);
	sys_close(&recorder->directory_fd);

	struct error *error = lock_directory(recorder);

	if (error)
		sys_close(&recorder->lock_fd);
	return error;
}

static struct error *store(struct recorder *recorder, const struct buffer *blocks,
			   uint64_t first_end_ns, uint64_t to_ns)
{
	TRY(replace_removed(recorder));
	if (fits_segment(recorder, first_end_ns, to_ns, blocks->count)) {
		struct error *error = append(recorder, blocks);

		/* A limit on the size of files only ends the segment. */
		if (!error || error->errnum != EFBIG || !recorder->size)
			return error;
		error_free(error);
	}
	TRY(start_segment(recorder, first_end_ns));
	return append(recorder, blocks);
}

static struct error *flush(struct recorder *recorder)
{
	AUTO_VEC struct buffer packed = { 0 };
	uint64_t first_end_ns = UINT64_MAX, to_ns = 0;

	for (enum collector id = 0; id < COLLECTOR_COUNT; id++) {
		struct open_block *block = &recorder->blocks[id];
		AUTO_VEC struct buffer content = { 0 };

		if (!block->frames.count)
			continue;
		codec_write(&block->frames, &content);
		block_pack(&packed,
			   (struct block_header){ .collector = (uint16_t)id,
						  .from_ns = block->from_ns,
						  .to_ns = block->to_ns },
			   &content);
		first_end_ns = MIN(first_end_ns, block->first_end_ns);
		to_ns = MAX(to_ns, block->to_ns);
		frame_list_deinit(&block->frames);
		block->bytes = 0;
	}
	if (!packed.count)
		return NULL;
	recorder->is_failing = true;
	TRY(store(recorder, &packed, first_end_ns, to_ns));
	recorder->is_failing = false;
	return NULL;
}

static bool continues(const struct open_block *block, const struct frame *frame)
{
	uint64_t start_ns = frame->wall_ns - frame->interval_ns;

	return block->frames.items[0]->events == frame->events &&
	       excess(start_ns, block->to_ns) + excess(block->to_ns, start_ns) < STEP_NS &&
	       frame->wall_ns - block->first_end_ns < BLOCK_NS &&
	       block->frames.count < BLOCK_FRAMES_MAX && block->bytes < BLOCK_BYTES_MAX;
}

/* Once every collector has given this tick, if the next would not fit in the block. */
static bool is_due(const struct recorder *recorder, const struct frame *frame)
{
	for (enum collector id = 0; id < COLLECTOR_COUNT; id++)
		if (recorder->blocks[id].to_ns && recorder->blocks[id].to_ns != frame->wall_ns)
			return false;
	return frame->wall_ns + frame->interval_ns -
		       recorder->blocks[frame->collector].first_end_ns >=
	       BLOCK_NS;
}

struct error *recorder_add(struct recorder *recorder, struct frame *frame)
{
	struct open_block *block = &recorder->blocks[frame->collector];
	struct error *error =
		block->frames.count && !continues(block, frame) ? flush(recorder) : NULL;

	if (!block->frames.count) {
		block->from_ns = frame->wall_ns - frame->interval_ns;
		block->first_end_ns = frame->wall_ns;
	}
	block->to_ns = frame->wall_ns;
	block->bytes += frame_bytes(frame);
	vec_push(&block->frames, frame_ref(frame));
	return error || !is_due(recorder, frame) ? error : flush(recorder);
}

bool recorder_is_failing(const struct recorder *recorder)
{
	return recorder->is_failing;
}

struct error *recorder_close(struct recorder *recorder)
{
	if (!recorder)
		return NULL;

	struct error *error = flush(recorder);

	sys_close(&recorder->fd);
	sys_close(&recorder->lock_fd);
	sys_close(&recorder->directory_fd);
	free(recorder->path);
	free(recorder);
	return error;
}
