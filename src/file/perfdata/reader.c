#include "file/perfdata/reader.h"

#include <dirent.h>
#include <libgen.h>
#include <sys/stat.h>

#include "base/nls.h"
#include "base/text.h"
#include "file/perfdata/swap.h"
#include "file/perfdata/unpack.h"
#include "sample/record.h"

#define UNTIL_THE_END UINT64_MAX
/* Far beyond any version so far, and small enough to tell from damage. */
#define ATTR_BYTES_MAX 4096
#define HEADER_SIZE sizeof(struct perf_event_header)
/* Other programs number their own types from 32768. Anything above this is not a record. */
#define TYPE_MAX UINT16_MAX
/* Read from one part before another is chosen. */
#define TURN_BYTES 16384

static bool is_within_file(const struct reader *reader, struct section section)
{
	return section.offset <= reader->file_size &&
	       section.size <= reader->file_size - section.offset;
}

/* The section's bytes, until the stream is next used. field is where the file places it. */
static struct error *load(struct reader *reader, struct section section, uint64_t field,
			  struct scanner *out)
{
	size_t available;

	*out = (struct scanner){ .swapped = reader->swapped };
	if (section.size > SECTION_BYTES_MAX)
		return error_over_limit(field, _("bytes in a section"), SECTION_BYTES_MAX);
	if (is_within_file(reader, section)) {
		TRY(stream_seek(reader->stream, section.offset));
		out->at = stream_peek(reader->stream, (size_t)section.size, &available);
		out->left = (size_t)section.size;
		if (available >= section.size)
			return NULL;
	}
	TRY(stream_error(reader->stream));
	return error_new(
		ERROR_FORMAT,
		_("truncated or damaged: offset %llu calls for more than the file's %llu bytes"),
		(unsigned long long)field, (unsigned long long)reader->file_size);
}

static struct error *read_attr(struct reader *reader, struct section entry)
{
	uint64_t ids_field = entry.offset + entry.size - sizeof(struct section);
	unsigned char copy[ATTR_BYTES_MAX];
	struct scanner attr = { .at = copy,
				.left = (size_t)entry.size - sizeof(struct section),
				.swapped = reader->swapped };
	struct scanner bytes, ids;

	TRY(load(reader, entry, offsetof(struct file_header, attrs), &bytes));
	scan_into(&bytes, copy, attr.left);
	TRY(load(reader, scan_section(&bytes), ids_field, &ids));
	return metadata_add_attr(reader->metadata, attr, ids, entry.offset);
}

static struct error *read_attrs(struct reader *reader, const struct file_header *header)
{
	struct section entry = { header->attrs.offset, header->attr_entry_size };
	uint64_t field = offsetof(struct file_header, attrs);

	if (entry.size < PERF_ATTR_SIZE_VER0 + sizeof(struct section) ||
	    entry.size > ATTR_BYTES_MAX)
		return error_damaged(offsetof(struct file_header, attr_entry_size),
				     _("an event's attributes have an impossible size"));

	uint64_t count = header->attrs.size / entry.size;

	if (count > EVENTS_MAX)
		return error_over_limit(field, _("events"), EVENTS_MAX);
	if (!count)
		return error_damaged(field, _("there are no events"));
	for (; count; count--, entry.offset += entry.size)
		TRY(read_attr(reader, entry));
	return NULL;
}

static bool has_feature(const struct file_header *header, unsigned int feature)
{
	return header->features[feature / 64] >> feature % 64 & 1;
}

static struct error *read_feature(struct reader *reader, unsigned int feature, struct section entry)
{
	struct scanner bytes;

	if (!is_within_file(reader, entry)) {
		metadata_note_truncation(reader->metadata, reader->file_size);
		return NULL;
	}
	TRY(load(reader, entry, entry.offset, &bytes));

	struct section section = scan_section(&bytes);
	bool wanted = metadata_wants_feature(feature);

	if (section.offset > INT64_MAX || (wanted && section.size > SECTION_BYTES_MAX)) {
		metadata_note_damage(reader->metadata, entry.offset);
	} else if (!is_within_file(reader, section)) {
		metadata_note_truncation(reader->metadata, reader->file_size);
	} else if (wanted) {
		TRY(load(reader, section, entry.offset, &bytes));
		metadata_add_feature(reader->metadata, feature, bytes, section.offset);
	}
	return NULL;
}

static struct error *read_features(struct reader *reader, const struct file_header *header)
{
	struct section entry = { header->data.offset + header->data.size, sizeof(struct section) };

	for (unsigned int feature = 0; feature < FEATURE_BITS; feature++) {
		if (has_feature(header, feature)) {
			TRY(read_feature(reader, feature, entry));
			entry.offset += entry.size;
		}
	}
	return NULL;
}

/* The map is an array of the writer's longs. Every perf stores one of the first 32 features. */
static void scan_feature_map(struct scanner *bytes, struct file_header *header)
{
	struct scanner again = *bytes;

	for (size_t i = 0; i < ARRAY_SIZE(header->features); i++)
		header->features[i] = scan_u64(bytes);
	if (has_feature(header, FEATURE_HOSTNAME) || !has_feature(header, FEATURE_HOSTNAME + 32))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(header->features); i++) {
		header->features[i] = scan_u32(&again);
		header->features[i] |= (uint64_t)scan_u32(&again) << 32;
	}
}

static struct error *read_file_header(struct reader *reader, uint64_t size,
				      struct file_header *header)
{
	struct section whole = { 0, size < sizeof(*header) ? size : sizeof(*header) };
	struct scanner bytes;

	if (size < offsetof(struct file_header, features) || size > reader->file_size + UINT16_MAX)
		return error_damaged(offsetof(struct file_header, size),
				     _("the header has an impossible size"));
	TRY(load(reader, whole, offsetof(struct file_header, size), &bytes));
	scan_part(&bytes, PIPE_HEADER_SIZE);
	header->attr_entry_size = scan_u64(&bytes);
	header->attrs = scan_section(&bytes);
	header->data = scan_section(&bytes);
	header->event_types = scan_section(&bytes);
	scan_feature_map(&bytes, header);

	if (header->data.offset < whole.size || header->data.offset > INT64_MAX ||
	    header->data.size > INT64_MAX - header->data.offset)
		return error_damaged(offsetof(struct file_header, data),
				     _("the records have an impossible place"));
	return NULL;
}

static void add_part(struct reader *reader, struct stream *stream)
{
	vec_push(&reader->parts, (struct part){ .stream = stream, .data_end = UNTIL_THE_END });
	reader->part = reader->parts.items;
}

static int is_part(const struct dirent *entry)
{
	const char *number = entry->d_name + strlen("data.");

	return starts_with(entry->d_name, "data.") && *number &&
	       !number[strspn(number, "0123456789")];
}

/* The user named the directory, or the main file in it. */
static struct error *open_parts(struct reader *reader)
{
	AUTO_FREE char *name = xstrdup(reader->stream->name);
	struct dirent **entries = NULL;
	struct error *error = NULL;
	struct stat status;

	if (stat(name, &status))
		return error_new(ERROR_USAGE,
				 _("the recording has several files; name its directory"));

	const char *directory = S_ISDIR(status.st_mode) ? name : dirname(name);
	int count = scandir(directory, &entries, is_part, versionsort);

	for (int i = 0; i < count; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", directory, entries[i]->d_name);
		struct stream *stream;

		if (!error && !(error = stream_open(path, false, &stream)))
			add_part(reader, stream);
		free(entries[i]);
	}
	free(entries);
	if (count <= 0)
		return error_new(
			ERROR_FORMAT,
			_("its samples are in data.0 and the following files, which are not in %s; copy the whole directory"),
			directory);
	return error;
}

static struct error *read_file_mode(struct reader *reader, uint64_t header_size)
{
	struct file_header header = { 0 };

	/* The names of the events come after the records. */
	TRY(stream_keep(reader->stream));
	reader->file_size = stream_size(reader->stream);
	TRY(read_file_header(reader, header_size, &header));
	TRY(read_attrs(reader, &header));
	if (has_feature(&header, FEATURE_DIR_FORMAT))
		TRY(open_parts(reader));

	/* The size is filled in last, so a writer that was killed leaves 0, and no features. */
	if (header.data.size)
		reader->part->data_end = header.data.offset + header.data.size;
	if (reader->part->data_end > reader->file_size)
		metadata_note_truncation(reader->metadata, reader->file_size);
	else
		TRY(read_features(reader, &header));
	return stream_seek(reader->stream, header.data.offset);
}

struct error *reader_init(struct reader *reader, struct stream *stream, struct metadata *metadata)
{
	struct scanner start = { 0 };

	*reader = (struct reader){ .stream = stream, .metadata = metadata };
	add_part(reader, stream);
	start.at = stream_peek(stream, PIPE_HEADER_SIZE, &start.left);
	TRY(stream_error(stream));
	if (!perfdata_recognize(start.at, start.left))
		return error_damaged(0, _("this is not perf.data"));
	reader->swapped = start.swapped = scan_u64(&start) != PERFDATA_MAGIC;
	if (reader->swapped)
		reader->native = xcalloc(1, UINT16_MAX);

	uint64_t header_size = scan_u64(&start);

	reader->piped = header_size == PIPE_HEADER_SIZE;
	if (reader->piped)
		return stream_seek(stream, PIPE_HEADER_SIZE);
	return read_file_mode(reader, start.overrun ? sizeof(struct file_header) : header_size);
}

void reader_deinit(struct reader *reader)
{
	vec_foreach (part, &reader->parts) {
		unpacker_destroy(part->unpacker);
		if (part->stream != reader->stream)
			stream_close(part->stream);
	}
	vec_free(&reader->parts);
	free(reader->native);
}

static inline struct error *take_header(struct scanner bytes, struct raw_record *out)
{
	if (bytes.swapped)
		out->header = scan_header(&bytes);
	else
		memcpy(&out->header, bytes.at, HEADER_SIZE);
	if (out->header.size < HEADER_SIZE || !out->header.type || out->header.type > TYPE_MAX)
		return error_damaged(out->offset, _("a record has an impossible type or size"));
	return NULL;
}

static struct error *next_unpacked(struct reader *reader, struct raw_record *out)
{
	struct scanner bytes;

	out->offset = reader->part->packed_offset;
	TRY(unpacker_peek(reader->part->unpacker, HEADER_SIZE, &bytes));
	if (bytes.left < HEADER_SIZE)
		return NULL;
	TRY(take_header(bytes, out));
	if (out->header.type == RECORD_COMPRESSED || out->header.type == RECORD_COMPRESSED2)
		return error_damaged(out->offset, _("a record has an impossible type or size"));
	TRY(unpacker_peek(reader->part->unpacker, out->header.size, &bytes));
	if (bytes.left >= out->header.size) {
		out->bytes = bytes.at;
		unpacker_skip(reader->part->unpacker, out->header.size);
	}
	return NULL;
}

static inline struct scanner peek(struct reader *reader, size_t wanted)
{
	struct scanner bytes = { .swapped = reader->swapped };

	bytes.at = stream_peek(reader->part->stream, wanted, &bytes.left);
	return bytes;
}

static bool starts_with_text(struct scanner bytes)
{
	size_t length = bytes.left < sizeof(uint32_t) ? bytes.left : sizeof(uint32_t);

	/* Every type has zero bytes; but one that was cut short may look like a letter. */
	return (length == sizeof(uint32_t) || (length && bytes.at[length - 1] == '\n')) &&
	       !memchr(bytes.at, '\0', length);
}

/* A pipe that was saved along with standard error has perf's messages between its records. */
static struct scanner peek_past_messages(struct reader *reader)
{
	struct scanner bytes = peek(reader, HEADER_SIZE);

	while (reader->piped && starts_with_text(bytes)) {
		bytes = peek(reader, UINT16_MAX);

		size_t length = strnlen((const char *)bytes.at, bytes.left);
		const unsigned char *last = memrchr(bytes.at, '\n', length);

		if (!last)
			break;
		stream_skip(reader->part->stream, (size_t)(last - bytes.at) + 1);
		bytes = peek(reader, HEADER_SIZE);
	}
	return bytes;
}

static struct error *reach_end(struct reader *reader, bool within_record)
{
	struct scanner unpacked = { 0 };

	TRY(stream_error(reader->part->stream));
	if (reader->part->unpacker)
		TRY(unpacker_peek(reader->part->unpacker, 1, &unpacked));
	if (within_record || unpacked.left)
		metadata_note_truncation(reader->metadata, reader->part->stream->offset);
	return NULL;
}

static struct error *next_stored(struct reader *reader, struct raw_record *out)
{
	uint64_t payload = reader->part->payload;

	reader->part->payload = 0;
	if (payload && !stream_skip(reader->part->stream, payload)) {
		metadata_note_truncation(reader->metadata, stream_size(reader->part->stream));
		return stream_error(reader->part->stream);
	}

	struct scanner bytes = peek_past_messages(reader);

	out->offset = reader->part->stream->offset;
	if (out->offset >= reader->part->data_end)
		return reach_end(reader, false);
	if (bytes.left < HEADER_SIZE)
		return reach_end(reader, bytes.left);
	TRY(take_header(bytes, out));
	if (out->header.size > reader->part->data_end - out->offset)
		return error_damaged(out->offset, _("a record runs past the end of the data"));
	if (bytes.left < out->header.size)
		bytes = peek(reader, out->header.size);
	if (bytes.left < out->header.size)
		return reach_end(reader, true);
	out->bytes = bytes.at;
	stream_skip(reader->part->stream, out->header.size);
	return NULL;
}

static struct error *start_unpacking(struct reader *reader, const struct raw_record *record)
{
	struct scanner piece = scanner_of_record(record);

	if (record->header.type == RECORD_COMPRESSED2)
		piece = scan_part(&piece, scan_u64(&piece));
	if (piece.overrun)
		return error_short_record(record);
	if (!reader->part->unpacker)
		TRY(unpacker_create(&reader->part->unpacker));
	reader->part->packed_offset = record->offset;
	unpacker_feed(reader->part->unpacker, piece, record->offset);
	return NULL;
}

static struct error *expect_payload(struct reader *reader, const struct raw_record *record)
{
	struct scanner body = scanner_of_record(record);

	reader->part->payload =
		record->header.type == RECORD_AUXTRACE ? scan_u64(&body) : scan_u32(&body);
	if (body.overrun)
		return error_short_record(record);
	if (reader->part->payload > reader->part->data_end - reader->part->stream->offset)
		return error_damaged(record->offset, _("a record runs past the end of the data"));
	return NULL;
}

static struct error *follow_user_record(struct reader *reader, const struct raw_record *record)
{
	switch (record->header.type) {
	case RECORD_COMPRESSED:
	case RECORD_COMPRESSED2:
		return start_unpacking(reader, record);
	case RECORD_AUXTRACE:
	case RECORD_TRACING_DATA:
		return expect_payload(reader, record);
	default:
		return metadata_add_record(reader->metadata, record);
	}
}

static void swap_kernel_record(struct reader *reader, struct raw_record *record)
{
	record->bytes = memcpy(reader->native, record->bytes, record->header.size);
	memcpy(reader->native, &record->header, HEADER_SIZE);
	swap_record(&reader->metadata->decoder, record->header, reader->native + HEADER_SIZE);
}

static struct error *next_of_part(struct reader *reader, struct raw_record *out)
{
	*out = (struct raw_record){ .swapped = reader->swapped };
	if (reader->part->unpacker)
		TRY(next_unpacked(reader, out));
	if (!out->bytes)
		TRY(next_stored(reader, out));
	if (!out->bytes)
		return NULL;

	uint32_t type = out->header.type;

	reader->total++;
	reader->counts[record_type_name(type) ? type : 0]++;
	if (type >= RECORD_ATTR)
		return follow_user_record(reader, out);
	if (out->swapped)
		swap_kernel_record(reader, out);
	return NULL;
}

/* The part that is furthest behind, so that few records wait to be sorted. */
static void choose_part(struct reader *reader)
{
	reader->part = reader->parts.items;
	reader->turn_bytes = 0;
	vec_foreach (part, &reader->parts)
		if (part->time_ns < reader->part->time_ns)
			reader->part = part;
}

static struct error *next_of_any_part(struct reader *reader, struct raw_record *out)
{
	if (reader->turn_bytes >= TURN_BYTES)
		choose_part(reader);
	for (*out = (struct raw_record){ 0 }; reader->part->time_ns != UINT64_MAX;
	     choose_part(reader)) {
		struct part *part = reader->part;
		struct error *error = next_of_part(reader, out);

		if (error)
			return part->stream == reader->stream
				       ? error
				       : error_prefix(error, "%s", part->stream->name);
		if (!out->bytes) {
			part->time_ns = UINT64_MAX;
			continue;
		}

		uint64_t time_ns = out->header.type < RECORD_ATTR
					   ? record_time(&reader->metadata->decoder, out->bytes,
							 out->header.size)
					   : 0;

		if (time_ns && time_ns != UINT64_MAX)
			part->time_ns = time_ns;
		reader->turn_bytes += out->header.size;
		break;
	}
	return NULL;
}

struct error *reader_next(struct reader *reader, struct raw_record *out)
{
	return reader->parts.count == 1 ? next_of_part(reader, out) : next_of_any_part(reader, out);
}

static void add_count(struct sampling_facts *facts, const char *type, uint64_t count)
{
	vec_push(&facts->records, (struct record_count){ name_new(type), count });
}

void reader_count_records(const struct reader *reader, struct sampling_facts *facts)
{
	add_count(facts, "TOTAL", reader->total);
	for (uint32_t type = 1; type < RECORD_TYPE_COUNT; type++)
		if (reader->counts[type])
			add_count(facts, record_type_name(type), reader->counts[type]);
	if (reader->counts[0])
		add_count(facts, "UNKNOWN", reader->counts[0]);
}
