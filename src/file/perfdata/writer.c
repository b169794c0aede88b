/*
 * The file is readable at every moment. Its header says that the size of the records is 0, as an
 * unfinished perf.data does, until the end; names and build ids, which perf keeps for the end,
 * are also among the records.
 */
#include "file/perfdata/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/nls.h"
#include "base/text.h"
#include "base/write.h"
#include "file/perfdata/describe.h"
#include "file/perfdata/format.h"
#include "file/perfdata/mapped_files.h"
#include "sample/decoder.h"
#include "sample/record.h"
#include "symbol/build_id_cache.h"

#define PENDING_BYTES_MAX ((size_t)256 * 1024)
/* Room for each event's later ids, as when threads are attached. Any more go at the end. */
#define SPARE_IDS 1024
/* After the header, the pid and tid, and the start, length and offset. */
#define MMAP2_DEVICE_OFFSET (5 * sizeof(uint64_t))
#define ATTR_ENTRY_SIZE (WRITTEN_ATTR_SIZE + sizeof(struct section))

struct writer {
	struct record_sink sink;
	char *path;
	int fd;
	bool created; /* rather than found empty */
	mode_t found_mode;
	uint64_t samples;
	bool failed;
	struct machine *machine;
	struct decoder decoder;
	VEC(struct section) id_areas; /* one for each attribute */
	struct file_header header;
	uint64_t end;	       /* of what has been written */
	struct buffer pending; /* records that go there next */
	struct buffer build_ids;
	struct mapped_files files;
	bool kernel_identified;
	bool round_is_open;
};

static struct error *write_at(struct writer *writer, const void *bytes, size_t size,
			      uint64_t offset)
{
	int failure = write_all_at(writer->fd, bytes, size, offset);

	if (!failure)
		return NULL;
	writer->failed = true;
	return error_errno(failure, _("cannot write %s"), writer->path);
}

static struct error *flush(struct writer *writer)
{
	size_t size = writer->pending.count;

	/* A record that was cut short must stay the last. */
	if (writer->failed)
		return NULL;
	TRY(write_at(writer, writer->pending.items, size, writer->end));
	writer->end += size;
	buffer_clear(&writer->pending);
	return NULL;
}

/* As many ids as fit in their areas, then the attributes that point to them. */
static struct error *write_attrs(struct writer *writer)
{
	AUTO_VEC struct buffer entries = { 0 };

	for (size_t i = 0; i < writer->decoder.attrs.count; i++) {
		const struct recorded_attr *event = &writer->decoder.attrs.items[i];
		struct section ids = writer->id_areas.items[i];

		if (ids.size > event->ids.count * sizeof(uint64_t))
			ids.size = event->ids.count * sizeof(uint64_t);
		TRY(write_at(writer, event->ids.items, (size_t)ids.size, ids.offset));
		describe_attr(&entries, &event->attr);
		buffer_add(&entries, &ids, sizeof(ids));
	}
	return write_at(writer, entries.items, entries.count, writer->header.attrs.offset);
}

static struct error *write_header(struct writer *writer)
{
	return write_at(writer, &writer->header, sizeof(writer->header), 0);
}

static struct section reserve(struct writer *writer, uint64_t size)
{
	writer->end += size;
	return (struct section){ writer->end - size, size };
}

static void lay_out(struct writer *writer, const struct decoder *decoder)
{
	struct file_header *header = &writer->header;

	header->magic = PERFDATA_MAGIC;
	header->size = reserve(writer, sizeof(*header)).size;
	header->attr_entry_size = ATTR_ENTRY_SIZE;
	vec_foreach (event, &decoder->attrs) {
		decoder_add_attr(&writer->decoder, &event->attr, sizeof(event->attr), event->name);
		vec_push(&writer->id_areas,
			 reserve(writer, (2 * event->ids.count + SPARE_IDS) * sizeof(uint64_t)));
		describe_event_name(&writer->pending, event);
	}
	header->attrs = reserve(writer, decoder->attrs.count * ATTR_ENTRY_SIZE);
	header->data.offset = writer->end;
}

static struct error *writer_describe(struct record_sink *sink, const struct decoder *decoder)
{
	struct writer *writer = container_of(sink, struct writer, sink);

	if (!writer->header.magic)
		lay_out(writer, decoder);
	if (decoder->attrs.count != writer->decoder.attrs.count)
		return error_new(ERROR_UNSUPPORTED,
				 _("%s: the events of a recording cannot change"), writer->path);
	for (size_t i = 0; i < decoder->attrs.count; i++)
		vec_foreach (id, &decoder->attrs.items[i].ids)
			decoder_add_id(&writer->decoder, i, *id);
	TRY(write_attrs(writer));
	TRY(write_header(writer));
	return flush(writer);
}

static void add_build_id(struct writer *writer, const char *path, const struct build_id *id,
			 bool kernel)
{
	size_t start = writer->build_ids.count;

	describe_build_id(&writer->build_ids, path, id, kernel);
	buffer_add(&writer->pending, writer->build_ids.items + start,
		   writer->build_ids.count - start);
}

static void identify_kernel_part(const struct mapping *mapping, void *writer)
{
	bool is_kernel = starts_with(mapping->path, KERNEL_PATH);

	if (mapping->build_id.size)
		add_build_id(writer, is_kernel ? KERNEL_PATH : mapping->path, &mapping->build_id,
			     true);
}

/*
 * Puts the build id in place of the device and inode, as perf record --buildid-mmap has it. The
 * table goes by path alone, and containers have different files at one path.
 */
static void embed_build_id(char *mmap2, const struct build_id *id)
{
	struct perf_event_header header;
	unsigned char field[sizeof(uint32_t) + BUILD_ID_MAX] = { id->size };

	memcpy(&header, mmap2, sizeof(header));
	header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	memcpy(mmap2, &header, sizeof(header));
	memcpy(field + sizeof(uint32_t), id->bytes, id->size);
	memcpy(mmap2 + MMAP2_DEVICE_OFFSET, field, sizeof(field));
}

/* Returns the build id, if the mapped file has one. */
static const struct build_id *identify_binary(struct writer *writer, const struct record *record)
{
	bool is_new;
	const struct mapped_file *file = mapped_files_add(&writer->files, record, &is_new);

	if (!file)
		return NULL;
	if (is_new) {
		AUTO_FREE char *stamped = file->is_stamp ? stamp_path(&file->mapping) : NULL;

		add_build_id(writer, stamped ? stamped : file->mapping.path, &file->id, false);
	}
	return file->is_stamp ? NULL : &file->id;
}

/* Returns the build id of what an MMAP record maps in user space, or NULL. */
static const struct build_id *identify(struct writer *writer, const void *bytes, size_t size)
{
	struct perf_event_header header;
	struct record record;

	memcpy(&header, bytes, sizeof(header));
	if (header.type == PERF_RECORD_SAMPLE && writer->files.awaited_files &&
	    record_decode(&writer->decoder, bytes, size, &record) && record.attr != NO_ID)
		mapped_files_see_sample(&writer->files, &record);
	if ((header.type != PERF_RECORD_MMAP && header.type != PERF_RECORD_MMAP2) ||
	    !record_decode(&writer->decoder, bytes, size, &record) || !record.mmap.executable)
		return NULL;
	if ((header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL)
		return identify_binary(writer, &record);
	if (!writer->kernel_identified)
		mappings_of_kernel(identify_kernel_part, writer);
	writer->kernel_identified = true;
	return NULL;
}

static struct error *writer_write(struct record_sink *sink, const void *record, size_t size)
{
	struct writer *writer = container_of(sink, struct writer, sink);
	struct perf_event_header header;

	memcpy(&header, record, sizeof(header));
	writer->samples += header.type == PERF_RECORD_SAMPLE;

	const struct build_id *id = identify(writer, record, size);

	buffer_add(&writer->pending, record, size);
	if (id && header.type == PERF_RECORD_MMAP2)
		embed_build_id(writer->pending.items + writer->pending.count - size, id);
	writer->round_is_open = true;
	return writer->pending.count < PENDING_BYTES_MAX ? NULL : flush(writer);
}

static struct error *writer_end_round(struct record_sink *sink)
{
	struct writer *writer = container_of(sink, struct writer, sink);
	struct perf_event_header round = { RECORD_FINISHED_ROUND, 0, sizeof(round) };

	if (!writer->round_is_open)
		return NULL;
	writer->round_is_open = false;
	buffer_add(&writer->pending, &round, sizeof(round));
	return flush(writer);
}

/* An empty file, as mktemp leaves it, is no recording. A link to one is never followed. */
static int open_empty(const char *path, mode_t *mode)
{
	int fd = open(path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat status;

	if (fd < 0)
		return -1;
	if (!fstat(fd, &status) && S_ISREG(status.st_mode) && !status.st_size &&
	    status.st_nlink == 1 && status.st_uid == geteuid() && !fchmod(fd, S_IRUSR | S_IWUSR)) {
		*mode = status.st_mode & ALLPERMS;
		return fd;
	}
	close(fd);
	return -1;
}

struct error *perfdata_writer_create(const char *path, struct machine *machine,
				     struct record_sink **out)
{
	if (!strcmp(path, "-"))
		return error_new(ERROR_USAGE, _("-w needs a file, not standard output"));

	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
	bool created = fd >= 0;
	mode_t found_mode = 0;

	if (!created && errno != EEXIST)
		return error_errno(errno, _("cannot write %s"), path);
	if (!created && (fd = open_empty(path, &found_mode)) < 0)
		return error_new(ERROR_SYSTEM, _("%s exists; remove it, or record to another name"),
				 path);

	struct writer *writer = xcalloc(1, sizeof(*writer));

	writer->sink = (struct record_sink){ .describe = writer_describe,
					     .write = writer_write,
					     .end_round = writer_end_round };
	writer->path = xstrdup(path);
	writer->fd = fd;
	writer->created = created;
	writer->found_mode = found_mode;
	writer->machine = machine_ref(machine);
	*out = &writer->sink;
	return NULL;
}

/* The sections that follow the records, each with its bit in the header. */
static void put_features(struct writer *writer)
{
	AUTO_VEC VEC(struct section) sections = { 0 };
	AUTO_VEC struct buffer bodies = { 0 };

	for (enum feature feature = 0; feature <= FEATURE_CLOCK_DATA; feature++) {
		size_t start = bodies.count;

		describe_feature(&bodies, feature, writer->machine, &writer->decoder,
				 &writer->build_ids);
		if (bodies.count == start)
			continue;
		vec_push(&sections, (struct section){ start, bodies.count - start });
		writer->header.features[0] |= UINT64_C(1) << feature;
	}
	vec_foreach (section, &sections) {
		section->offset += writer->end + sections.count * sizeof(*section);
		buffer_add(&writer->pending, section, sizeof(*section));
	}
	buffer_add(&writer->pending, bodies.items, bodies.count);
}

static struct error *complete(struct writer *writer)
{
	struct file_header *header = &writer->header;

	/* Without any record, the size would be 0, which means unfinished. */
	if (writer->end == header->data.offset)
		describe_header(&writer->pending, RECORD_FINISHED_ROUND, 0,
				sizeof(struct perf_event_header));
	TRY(flush(writer));
	/* With the size in place first, half-written features are never taken for records. */
	header->data.size = writer->end - header->data.offset;
	TRY(write_header(writer));
	put_features(writer);
	TRY(flush(writer));
	for (size_t i = 0; i < writer->decoder.attrs.count; i++) {
		uint64_t size = writer->decoder.attrs.items[i].ids.count * sizeof(uint64_t);

		if (size > writer->id_areas.items[i].size)
			writer->id_areas.items[i] = reserve(writer, size);
	}
	TRY(write_attrs(writer));
	return write_header(writer);
}

/* Leaves the path as it was found. */
static void discard(const struct writer *writer)
{
	if (writer->created)
		unlink(writer->path);
	else if (!ftruncate(writer->fd, 0))
		fchmod(writer->fd, writer->found_mode);
}

uint64_t perfdata_writer_samples(struct record_sink *sink)
{
	return container_of(sink, struct writer, sink)->samples;
}

struct error *perfdata_writer_finish(struct record_sink *sink, bool run_failed)
{
	if (!sink)
		return NULL;

	struct writer *writer = container_of(sink, struct writer, sink);
	struct error *error = NULL;

	if (!writer->header.magic || (run_failed && !writer->samples))
		discard(writer);
	else if (!writer->failed)
		error = complete(writer);
	/* A network file system may report a full disk only now. */
	if (close(writer->fd) && !error && !writer->failed)
		error = error_errno(errno, _("cannot write %s"), writer->path);
	mapped_files_copy(&writer->files);
	mapped_files_deinit(&writer->files);
	vec_free(&writer->build_ids);
	vec_free(&writer->pending);
	vec_free(&writer->id_areas);
	decoder_deinit(&writer->decoder);
	machine_unref(writer->machine);
	free(writer->path);
	free(writer);
	return error;
}
