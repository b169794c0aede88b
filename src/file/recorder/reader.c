#include "file/recorder/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/calendar.h"
#include "base/nls.h"
#include "file/recorder/block.h"
#include "file/recorder/codec.h"
#include "file/recorder/segments.h"
#include "sys/descriptor.h"
#include "sys/regular.h"

#define SEARCH_BYTES 65536
/* Less than this between two intervals is the jitter of their stamps. */
#define GAP_NS NS_PER_S

/* The intact headers of a directory's blocks, in order. */
struct cursor {
	struct string_list paths;
	bool is_being_written;
	size_t next_path;
	struct regular_file file;
	uint64_t offset; /* of the next block */
	struct note_list notes;
};

struct reader {
	struct source source;
	const struct source_config *config;
	struct time_range range;
	enum collector collector;
	struct cursor cursor;
	struct buffer packed, content;
	scope_set scopes;
	struct frame_list block;
	size_t next_in_block;
	/* Frames share these, or each block would count as another run. */
	struct machine *machine;
	struct event_list *events;
	uint64_t frames, last_wall_ns;
	bool is_past_range;	 /* the last block went beyond its end */
	struct note_list damage; /* since the last frame that was given */
	struct frame *held;	 /* the next to give; it gets the notes on what follows it */
};

static bool is_segment(const char *path)
{
	struct regular_file file;
	char magic[BLOCK_MAGIC_SIZE] = "";

	if (sys_regular_open(&file, path, 0))
		return false;
	sys_regular_read(&file, magic, sizeof(magic), 0);
	sys_regular_close(&file);
	return !memcmp(magic, BLOCK_MAGIC, sizeof(magic));
}

bool recorder_recognize(const char *path)
{
	AUTO_VEC struct segment_list segments = { 0 };
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return errno == ENOTDIR && is_segment(path);

	bool found = !faccessat(fd, RECORDER_LOCK_NAME, F_OK, 0) ||
		     (!segments_list(fd, &segments) && segments.count);

	close(fd);
	return found;
}

static bool is_locked(int directory_fd)
{
	int fd = openat(directory_fd, RECORDER_LOCK_NAME, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct flock lock = { .l_type = F_RDLCK };
	bool locked = fd >= 0 && !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;

	sys_close(&fd);
	return locked;
}

/* The first interval of a segment may begin long before its stamp. */
static bool may_overlap(const struct segment_list *segments, size_t index, struct time_range range)
{
	const struct segment *segment = &segments->items[index];

	return segment->stamp_ns + SEGMENT_SPAN_MAX_NS >= range.from_ns &&
	       (!range.to_ns || !index ||
		MIN(segment->stamp_ns, segment[-1].stamp_ns) <= range.to_ns);
}

static struct error *cursor_init(struct cursor *cursor, const char *path, struct time_range range)
{
	AUTO_VEC struct segment_list segments = { 0 };
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int failure = fd < 0 ? -errno : segments_list(fd, &segments);

	*cursor = (struct cursor){ .file = REGULAR_FILE_CLOSED,
				   .is_being_written = fd >= 0 && is_locked(fd) };
	sys_close(&fd);
	if (failure == -ENOTDIR)
		vec_push(&cursor->paths, xstrdup(path));
	else if (failure)
		return error_errno(failure, _("cannot read"));
	for (size_t i = 0; i < segments.count; i++) {
		AUTO_FREE char *name =
			may_overlap(&segments, i, range) ? segment_name(segments.items[i]) : NULL;

		if (name)
			vec_push(&cursor->paths, xasprintf("%s/%s", path, name));
	}
	return block_check_support();
}

static void cursor_deinit(struct cursor *cursor)
{
	string_list_deinit(&cursor->paths);
	sys_regular_close(&cursor->file);
	notes_deinit(&cursor->notes);
}

static void note_damage(const struct cursor *cursor, uint64_t offset, struct note_list *notes)
{
	notes_add(notes, "damaged",
		  _("%s is damaged or cut short at offset %llu; the intervals there are missing"),
		  basename(cursor->paths.items[cursor->next_path - 1]), (unsigned long long)offset);
}

/* The offset of the next magic from one on, or the file's size. */
static uint64_t search_magic(const struct regular_file *file, uint64_t offset)
{
	char bytes[SEARCH_BYTES];

	for (ssize_t length;
	     (length = sys_regular_read(file, bytes, sizeof(bytes), offset)) >= BLOCK_MAGIC_SIZE;
	     offset += (uint64_t)length - BLOCK_MAGIC_SIZE + 1) {
		const char *found = memmem(bytes, (size_t)length, BLOCK_MAGIC, BLOCK_MAGIC_SIZE);

		if (found)
			return offset + (uint64_t)(found - bytes);
	}
	return file->size;
}

/* A segment that has gone was pruned meanwhile. */
static struct error *open_next_segment(struct cursor *cursor)
{
	const char *path = cursor->paths.items[cursor->next_path++];

	sys_regular_close(&cursor->file);
	cursor->offset = 0;

	int failure = sys_regular_open(&cursor->file, path, 0);

	if (errno_means_denied(failure))
		return error_errno(failure, _("cannot open %s"), path);
	if (failure && failure != -ENOENT)
		note_damage(cursor, 0, &cursor->notes);
	return NULL;
}

/* Leaves the offset after the block. At the end, the header's version is 0. */
static struct error *cursor_next(struct cursor *cursor, struct block_header *out)
{
	unsigned char bytes[BLOCK_HEADER_SIZE];

	while (cursor->offset < cursor->file.size || cursor->next_path < cursor->paths.count) {
		uint64_t offset = cursor->offset, left = excess(cursor->file.size, offset);

		if (!left) {
			TRY(open_next_segment(cursor));
			continue;
		}

		bool has_header = sys_regular_read(&cursor->file, bytes, sizeof(bytes), offset) ==
					  sizeof(bytes) &&
				  block_parse_header(bytes, out);

		if (has_header && out->version != BLOCK_VERSION)
			return error_new(ERROR_UNSUPPORTED,
					 _("this version reads only format %d; use a newer pmtop"),
					 BLOCK_VERSION);
		if (has_header && sizeof(bytes) + out->packed_size <= left) {
			cursor->offset += sizeof(bytes) + out->packed_size;
			return NULL;
		}
		if (!(cursor->is_being_written && cursor->next_path == cursor->paths.count &&
		      (has_header || left < sizeof(bytes))))
			note_damage(cursor, offset, &cursor->notes);
		cursor->offset = search_magic(&cursor->file, offset + 1);
	}
	out->version = 0;
	return NULL;
}

static struct error *no_intervals(const struct note_list *damage)
{
	if (damage->count)
		return error_new(ERROR_FORMAT, "%s", damage->items[0].text);
	return error_new(
		ERROR_FORMAT,
		_("nothing has been recorded there yet; the first intervals are stored after four seconds"));
}

static int compare_stamps(const void *a, const void *b)
{
	return strcmp(strrchr(*(char *const *)a, '-'), strrchr(*(char *const *)b, '-'));
}

struct error *recorder_read_span(const char *path, struct time_range *out)
{
	__attribute__((cleanup(cursor_deinit))) struct cursor cursor;
	struct block_header header;

	TRY(cursor_init(&cursor, path, (struct time_range){ 0 }));
	/* The clock may have stepped back. */
	vec_sort(&cursor.paths, compare_stamps);
	TRY(cursor_next(&cursor, &header));
	if (!header.version)
		return no_intervals(&cursor.notes);
	*out = (struct time_range){ header.from_ns, 0 };
	for (size_t last = cursor.paths.count; !out->to_ns && last-- > 0;) {
		cursor.next_path = last;
		TRY(open_next_segment(&cursor));
		do {
			TRY(cursor_next(&cursor, &header));
			out->to_ns = header.version ? header.to_ns : out->to_ns;
		} while (header.version);
	}
	return NULL;
}

static bool read_block(struct reader *reader, const struct block_header *header)
{
	vec_reserve(&reader->packed, (size_t)header->packed_size + 1);
	return sys_regular_read(&reader->cursor.file, reader->packed.items, header->packed_size,
				reader->cursor.offset - header->packed_size) ==
		       header->packed_size &&
	       block_unpack(header, reader->packed.items, &reader->content) &&
	       codec_read(&reader->content, reader->scopes, &reader->block);
}

static void share_descriptions(struct reader *reader, struct frame *frame)
{
	if (!reader->machine)
		reader->machine = machine_ref(frame->machine);
	if (!reader->events || !event_list_same(reader->events, frame->events)) {
		event_list_unref(reader->events);
		reader->events = event_list_ref(frame->events);
	}
	machine_unref(frame->machine);
	event_list_unref(frame->events);
	frame->machine = machine_ref(reader->machine);
	frame->events = event_list_ref(reader->events);
}

static void note_gap(struct frame *frame, uint64_t from_ns, uint64_t to_ns)
{
	AUTO_FREE char *from = calendar_format(from_ns);
	AUTO_FREE char *to = calendar_format(to_ns);

	frame->has_gap = true;
	if (to_ns > from_ns)
		notes_add(
			&frame->notes, "gap",
			_("there is a gap from %s to %s: nothing is recorded there, or the clock stepped"),
			from, to);
	else
		notes_add(&frame->notes, "gap", _("the clock stepped back from %s to %s"), from,
			  to);
}

/* Times count from the start of the first run that is read, and follow the wall clock's steps. */
static void stamp(struct reader *reader, struct frame *frame)
{
	uint64_t start_ns = frame->wall_ns - frame->interval_ns, last_ns = reader->last_wall_ns;
	uint64_t steady_ns = frame->machine->start_wall_ns + frame->time_ns;

	share_descriptions(reader, frame);
	if (excess(steady_ns, frame->wall_ns) + excess(frame->wall_ns, steady_ns) >= GAP_NS)
		steady_ns = frame->wall_ns;
	frame->time_ns = excess(steady_ns, reader->machine->start_wall_ns);
	frame->number = ++reader->frames;
	frame->collector = reader->collector;
	if (last_ns && excess(start_ns, last_ns) + excess(last_ns, start_ns) >= GAP_NS)
		note_gap(frame, last_ns, start_ns);
	reader->last_wall_ns = frame->wall_ns;
}

static struct error *report_progress(const struct reader *reader)
{
	const struct source_config *config = reader->config;
	const struct cursor *cursor = &reader->cursor;
	double done =
		(double)cursor->next_path - 1 + (double)cursor->offset / (double)cursor->file.size;

	if (!config->progress ||
	    config->progress(config->progress_context, done / (double)cursor->paths.count))
		return NULL;
	return error_new(ERROR_SYSTEM, _("reading was interrupted"));
}

/* A damaged header has no times, but the intact ones around it say whether it matters. */
static struct error *next_header(struct reader *reader, struct block_header *out)
{
	struct time_range range = reader->range;

	TRY(cursor_next(&reader->cursor, out));
	if (!reader->is_past_range && !(out->version && out->to_ns <= range.from_ns))
		notes_add_all(&reader->damage, &reader->cursor.notes);
	notes_deinit(&reader->cursor.notes);
	if (out->version && out->collector == reader->collector)
		reader->is_past_range = range.to_ns && out->to_ns > range.to_ns;
	return NULL;
}

/* *out is NULL at the end. */
static struct error *read_frame(struct reader *reader, struct frame **out)
{
	struct block_header header;

	for (*out = NULL;;) {
		while (reader->next_in_block < reader->block.count) {
			struct frame *frame = reader->block.items[reader->next_in_block++];

			if (frame_is_within(frame, reader->range)) {
				stamp(reader, frame);
				*out = frame_ref(frame);
				return NULL;
			}
		}
		frame_list_deinit(&reader->block);
		reader->next_in_block = 0;
		TRY(next_header(reader, &header));
		if (!header.version)
			return NULL;
		if (header.collector != reader->collector || header.to_ns < reader->range.from_ns ||
		    (reader->range.to_ns && header.from_ns > reader->range.to_ns))
			continue;
		TRY(report_progress(reader));
		if (!read_block(reader, &header))
			note_damage(&reader->cursor,
				    reader->cursor.offset - header.packed_size - BLOCK_HEADER_SIZE,
				    &reader->damage);
	}
}

static struct error *reader_read(struct source *source, struct frame **out)
{
	struct reader *reader = container_of(source, struct reader, source);
	struct note_list *notes = &reader->damage;
	CLEANUP(frame_unref) struct frame *frame = steal(reader->held);

	if (!frame && !reader->frames)
		TRY(read_frame(reader, &frame));
	if (!reader->frames && (notes->count || !range_is_set(reader->range)))
		return no_intervals(notes);
	if (frame) {
		TRY(read_frame(reader, &reader->held));
		frame->is_damaged = notes->count;
		frame->last = !reader->held;
		notes_add_all(&frame->notes, notes);
		notes_deinit(notes);
	}
	*out = steal(frame);
	return NULL;
}

static void reader_destroy(struct source *source)
{
	struct reader *reader = container_of(source, struct reader, source);

	frame_unref(reader->held);
	frame_list_deinit(&reader->block);
	cursor_deinit(&reader->cursor);
	notes_deinit(&reader->damage);
	machine_unref(reader->machine);
	event_list_unref(reader->events);
	vec_free(&reader->packed);
	vec_free(&reader->content);
	free(reader);
}

/* Other rows are made of these. */
static scope_set scopes_to_read(const struct source_config *config, const struct demand *demand)
{
	if (target_narrows(&config->target) || demand->collector == COLLECTOR_SAMPLING)
		return EVERY_SCOPE;
	return demand->scopes | (demand->scopes & CPU_SCOPES ? SCOPE_BIT(SCOPE_CPU) : 0) |
	       (demand->scopes & SCOPE_BIT(SCOPE_COMM) ? PID_SCOPES : 0);
}

struct error *recorder_source_create(const char *path, const struct source_config *config,
				     const struct demand *demand, struct source **out)
{
	static const struct source_ops ops = { .read = reader_read, .destroy = reader_destroy };
	struct reader *reader = xcalloc(1, sizeof(*reader));
	CLEANUP(source_destroy) struct source *source = &reader->source;

	*reader = (struct reader){
		.source.ops = &ops,
		.config = config,
		.range = demand->range,
		.collector = demand->collector,
		.scopes = scopes_to_read(config, demand),
	};
	TRY(cursor_init(&reader->cursor, path, demand->range));
	*out = steal(source);
	return NULL;
}
