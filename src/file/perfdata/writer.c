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

#include "base/nls.h"
#include "base/text.h"
#include "base/write.h"
#include "file/perfdata/describe.h"
#include "sample/record.h"

#define PENDING_BYTES_MAX ((size_t)256 * 1024)
/* Room for each event's later ids, as when threads are attached. Any more go at the end. */
#define SPARE_IDS 1024
#define ATTR_ENTRY_SIZE (WRITTEN_ATTR_SIZE + sizeof(struct section))

struct writer {
	struct record_sink sink;
	char *path;
	int fd;
	bool created; /* rather than found empty */
	bool failed;
	struct machine *machine;
	struct decoder decoder;
	VEC(struct section) id_rooms; /* one for each attribute */
	struct file_header header;
	uint64_t end;	       /* of what has been written */
	struct buffer pending; /* records that go there next */
	struct buffer build_ids;
	struct table identified; /* the hashes of the binaries in build_ids */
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

/* As many ids as fit in their rooms, then the attributes that point to them. */
static struct error *write_attrs(struct writer *writer)
{
	AUTO_VEC struct buffer entries = { 0 };

	for (size_t i = 0; i < writer->decoder.attrs.count; i++) {
		const struct recorded_attr *event = &writer->decoder.attrs.items[i];
		struct section ids = writer->id_rooms.items[i];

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

static struct section take_room(struct writer *writer, uint64_t size)
{
	writer->end += size;
	return (struct section){ writer->end - size, size };
}

static void lay_out(struct writer *writer, const struct decoder *decoder)
{
	struct file_header *header = &writer->header;

	header->magic = PERFDATA_MAGIC;
	header->size = take_room(writer, sizeof(*header)).size;
	header->attr_entry_size = ATTR_ENTRY_SIZE;
	vec_foreach (event, &decoder->attrs) {
		decoder_add_attr(&writer->decoder, &event->attr, sizeof(event->attr), event->name);
		vec_push(&writer->id_rooms,
			 take_room(writer, (2 * event->ids.count + SPARE_IDS) * sizeof(uint64_t)));
		describe_event_name(&writer->pending, event);
	}
	header->attrs = take_room(writer, decoder->attrs.count * ATTR_ENTRY_SIZE);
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

/* Now, while the process still has the file, which may be replaced before the recording ends. */
static void identify_binary(struct writer *writer, const struct record *record)
{
	struct mapping mapping = record->mmap.mapping;
	uint64_t hash = hash_mix(hash_bytes(mapping.path, strlen(mapping.path)), mapping.inode);

	hash = hash_mix(hash, mapping.generation);
	if (table_get(&writer->identified, hash))
		return;
	if (mapping.build_id.size || mapping_build_id(record->pid, &mapping, &mapping.build_id)) {
		table_add(&writer->identified, hash, writer);
		add_build_id(writer, mapping.path, &mapping.build_id, false);
	}
}

static void identify(struct writer *writer, const void *bytes, size_t size)
{
	struct perf_event_header header;
	struct record record;

	memcpy(&header, bytes, sizeof(header));
	if ((header.type != PERF_RECORD_MMAP && header.type != PERF_RECORD_MMAP2) ||
	    !record_decode(&writer->decoder, bytes, size, &record) || !record.mmap.executable)
		return;
	if ((header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL) {
		identify_binary(writer, &record);
	} else if (!writer->kernel_identified) {
		writer->kernel_identified = true;
		mappings_of_kernel(identify_kernel_part, writer);
	}
}

static struct error *writer_write(struct record_sink *sink, const void *record, size_t size)
{
	struct writer *writer = container_of(sink, struct writer, sink);

	identify(writer, record, size);
	buffer_add(&writer->pending, record, size);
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
static int open_empty(const char *path)
{
	int fd = open(path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat status;

	if (fd < 0)
		return -1;
	if (!fstat(fd, &status) && S_ISREG(status.st_mode) && !status.st_size &&
	    status.st_nlink == 1 && status.st_uid == geteuid() && !fchmod(fd, S_IRUSR | S_IWUSR))
		return fd;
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

	if (!created && errno != EEXIST)
		return error_errno(errno, _("cannot write %s"), path);
	if (!created && (fd = open_empty(path)) < 0)
		return error_new(ERROR_SYSTEM, _("%s exists; remove it, or record to another name"),
				 path);

	struct writer *writer = xcalloc(1, sizeof(*writer));

	writer->sink = (struct record_sink){ .describe = writer_describe,
					     .write = writer_write,
					     .end_round = writer_end_round };
	writer->path = xstrdup(path);
	writer->fd = fd;
	writer->created = created;
	writer->machine = machine_ref(machine);
	*out = &writer->sink;
	return NULL;
}

static struct error *complete(struct writer *writer)
{
	struct description description = { &writer->decoder, writer->machine, &writer->build_ids };
	struct file_header *header = &writer->header;

	TRY(flush(writer));
	/* With the size in place first, half-written features are never taken for records. */
	header->data.size = writer->end - header->data.offset;
	TRY(write_header(writer));
	describe_features(&writer->pending, &description, writer->end, header);
	TRY(flush(writer));
	for (size_t i = 0; i < writer->decoder.attrs.count; i++) {
		uint64_t size = writer->decoder.attrs.items[i].ids.count * sizeof(uint64_t);

		if (size > writer->id_rooms.items[i].size)
			writer->id_rooms.items[i] = take_room(writer, size);
	}
	TRY(write_attrs(writer));
	return write_header(writer);
}

struct error *perfdata_writer_finish(struct record_sink *sink)
{
	if (!sink)
		return NULL;

	struct writer *writer = container_of(sink, struct writer, sink);
	struct error *error = writer->header.magic && !writer->failed ? complete(writer) : NULL;

	if (!writer->header.magic && writer->created)
		unlink(writer->path);
	/* A network file system may report a full disk only now. */
	if (close(writer->fd) && !error && !writer->failed)
		error = error_errno(errno, _("cannot write %s"), writer->path);
	table_deinit(&writer->identified);
	vec_free(&writer->build_ids);
	vec_free(&writer->pending);
	vec_free(&writer->id_rooms);
	decoder_deinit(&writer->decoder);
	machine_unref(writer->machine);
	free(writer->path);
	free(writer);
	return error;
}
