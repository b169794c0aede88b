#include "sample/record.h"

#include <sys/mman.h>

#define WORD sizeof(uint64_t)
#define FIRST_USER_TYPE 64
#define FORMAT_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
/* What sample_id_all appends to the records that are not samples. */
#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

/* Reading past the end gives zeros and sets overrun, so one check at the end is enough. */
struct cursor {
	const unsigned char *at, *end;
	bool overrun;
};

static size_t fields_in(uint64_t bits)
{
	return (size_t)__builtin_popcountll(bits);
}

static size_t remaining(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->at);
}

static inline void take(struct cursor *cursor, void *out, size_t size)
{
	if (remaining(cursor) < size) {
		cursor->overrun = true;
		memset(out, 0, size);
		return;
	}
	memcpy(out, cursor->at, size);
	cursor->at += size;
}

static inline uint64_t take_u64(struct cursor *cursor)
{
	uint64_t value;

	take(cursor, &value, sizeof(value));
	return value;
}

static inline uint32_t take_u32(struct cursor *cursor)
{
	uint32_t value;

	take(cursor, &value, sizeof(value));
	return value;
}

static uint16_t take_u16(struct cursor *cursor)
{
	uint16_t value;

	take(cursor, &value, sizeof(value));
	return value;
}

static inline uint64_t take_if(struct cursor *cursor, uint64_t present)
{
	return present ? take_u64(cursor) : 0;
}

/* Process, thread and CPU numbers. */
static inline int take_number(struct cursor *cursor)
{
	int32_t number = (int32_t)take_u32(cursor);

	return number < 0 ? NO_ID : number;
}

static inline void take_task(struct cursor *cursor, struct record *out)
{
	out->pid = take_number(cursor);
	out->tid = take_number(cursor);
}

static struct words take_words(struct cursor *cursor, uint64_t count)
{
	struct words words = { cursor->at, 0 };

	if (count > remaining(cursor) / WORD) {
		cursor->overrun = true;
		return words;
	}
	words.count = (size_t)count;
	cursor->at += words.count * WORD;
	return words;
}

static const char *take_string(struct cursor *cursor)
{
	if (memchr(cursor->at, '\0', remaining(cursor)))
		return (const char *)cursor->at;
	cursor->overrun = true;
	return "";
}

static size_t member_words(uint64_t format)
{
	return 1 + fields_in(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
}

static struct readings take_readings(struct cursor *cursor, uint64_t format)
{
	uint64_t count = format & PERF_FORMAT_GROUP ? take_u64(cursor) : 1;

	if (count > UINT16_MAX) {
		cursor->overrun = true;
		return (struct readings){ 0 };
	}

	uint64_t length = fields_in(format & FORMAT_TIMES) + count * member_words(format);

	return (struct readings){ (size_t)count, format, take_words(cursor, length) };
}

struct reading reading_at(const struct readings *readings, size_t index)
{
	const unsigned char *start = readings->words.bytes;
	struct cursor cursor = { start, start + readings->words.count * WORD, false };
	uint64_t format = readings->format;
	bool group = format & PERF_FORMAT_GROUP;
	struct reading reading = { .value = take_if(&cursor, !group) };

	reading.enabled_ns = take_if(&cursor, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
	reading.running_ns = take_if(&cursor, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	if (group) {
		take_words(&cursor, index * member_words(format));
		reading.value = take_u64(&cursor);
	}
	reading.id = take_if(&cursor, format & PERF_FORMAT_ID);
	reading.lost = take_if(&cursor, format & PERF_FORMAT_LOST);
	return reading;
}

/* A record's body, with 0 for words beyond it. */
static uint64_t word_or_zero(struct cursor body, size_t index)
{
	take_words(&body, index);
	return body.overrun ? 0 : take_u64(&body);
}

static uint64_t word_from_end(struct cursor body, size_t distance)
{
	if (remaining(&body) < distance * WORD)
		return 0;
	body.at = body.end - distance * WORD;
	return take_u64(&body);
}

/* Ids have the same place in the records of every attribute, or nothing could be told apart. */
static uint64_t find_id(const struct perf_event_attr *first, bool sample, struct cursor body)
{
	uint64_t type = first->sample_type;

	if (!sample && !first->sample_id_all)
		return 0;
	if (type & PERF_SAMPLE_IDENTIFIER)
		return sample ? word_or_zero(body, 0) : word_from_end(body, 1);
	if (!(type & PERF_SAMPLE_ID))
		return 0;
	if (sample)
		return word_or_zero(body, fields_in(type & (PERF_SAMPLE_IP | PERF_SAMPLE_TID |
							    PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)));
	return word_from_end(body, 1 + fields_in(type & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)));
}

/* Records that perf made up have id 0, and the first attribute's layout. */
static int attr_of_id(const struct decoder *decoder, uint64_t id)
{
	return decoder->attrs.count == 1 || !id ? 0 : decoder_find_id(decoder, id);
}

static const struct perf_event_attr *layout_of(const struct decoder *decoder, int attr)
{
	return &decoder->attrs.items[attr == NO_ID ? 0 : attr].attr;
}

static inline void take_origin(struct cursor *cursor, uint64_t type, struct record *out)
{
	take_if(cursor, type & PERF_SAMPLE_ID);
	take_if(cursor, type & PERF_SAMPLE_STREAM_ID);
	if (type & PERF_SAMPLE_CPU) {
		out->cpu = take_number(cursor);
		take_u32(cursor);
	}
}

static void decode_sample(struct cursor *body, const struct perf_event_attr *attr,
			  struct record *out)
{
	uint64_t type = attr->sample_type;
	struct sample_body *sample = &out->sample;

	take_if(body, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = take_if(body, type & PERF_SAMPLE_IP);
	if (type & PERF_SAMPLE_TID)
		take_task(body, out);
	out->time_ns = take_if(body, type & PERF_SAMPLE_TIME);
	sample->address = take_if(body, type & PERF_SAMPLE_ADDR);
	take_origin(body, type, out);
	if (type & PERF_SAMPLE_PERIOD)
		sample->period = take_u64(body);
	else /* With a frequency the field holds hertz, and all samples weigh the same. */
		sample->period = attr->freq ? 1 : attr->sample_period;
	sample->readings = type & PERF_SAMPLE_READ ? take_readings(body, attr->read_format)
						   : (struct readings){ 0 };
	sample->callchain = take_words(body, take_if(body, type & PERF_SAMPLE_CALLCHAIN));
}

static void decode_trailer(struct cursor body, const struct perf_event_attr *attr,
			   struct record *out)
{
	uint64_t type = attr->sample_type;
	size_t size = fields_in(type & TRAILER_FIELDS) * WORD;

	if (!attr->sample_id_all || remaining(&body) < size)
		return;
	body.at = body.end - size;
	if (type & PERF_SAMPLE_TID)
		take_task(&body, out);
	out->time_ns = take_if(&body, type & PERF_SAMPLE_TIME);
	take_origin(&body, type, out);
}

static void decode_file_identity(struct cursor *body, uint16_t misc, struct mapping *map)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		uint8_t size_and_padding[4];

		take(body, size_and_padding, sizeof(size_and_padding));
		take(body, map->build_id.bytes, BUILD_ID_MAX);
		if (size_and_padding[0] <= BUILD_ID_MAX)
			map->build_id.size = size_and_padding[0];
		return;
	}
	map->major = take_u32(body);
	map->minor = take_u32(body);
	map->inode = take_u64(body);
	map->generation = take_u64(body);
}

static void decode_mmap(struct cursor *body, struct record *out)
{
	struct mapping *map = &out->mmap.mapping;

	out->mmap = (struct mmap_body){ .executable = !(out->misc & PERF_RECORD_MISC_MMAP_DATA) };
	take_task(body, out);
	map->start = take_u64(body);
	map->length = take_u64(body);
	map->offset = take_u64(body);
	if (out->type == PERF_RECORD_MMAP2) {
		decode_file_identity(body, out->misc, map);

		/* Old versions of perf leave the protection 0. */
		uint32_t protection = take_u32(body);

		if (protection && !(protection & PROT_EXEC))
			out->mmap.executable = false;
		take_u32(body); /* the flags */
	}
	map->path = take_string(body);
}

static void decode_family(struct cursor *body, struct record *out)
{
	out->pid = take_number(body);
	out->parent.pid = take_number(body);
	out->tid = take_number(body);
	out->parent.tid = take_number(body);
}

static void decode_ksymbol(struct cursor *body, struct ksymbol_body *symbol)
{
	symbol->start = take_u64(body);
	symbol->length = take_u32(body);
	take_u16(body); /* the kind of code */
	symbol->removed = take_u16(body) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	symbol->name = take_string(body);
}

static void take_own_id(const struct decoder *decoder, struct cursor *body, struct record *out)
{
	out->id = take_u64(body);
	if (decoder->attrs.count)
		out->attr = attr_of_id(decoder, out->id);
}

static void decode_read(const struct decoder *decoder, struct cursor *body, struct record *out)
{
	take_task(body, out);
	out->read = (struct readings){ 0 };
	if (!decoder->attrs.count)
		return;
	out->read = take_readings(body, layout_of(decoder, out->attr)->read_format);
	if (!out->id && out->read.count && !body->overrun) {
		out->id = reading_at(&out->read, 0).id;
		out->attr = attr_of_id(decoder, out->id);
	}
}

static void decode_other(const struct decoder *decoder, struct cursor *body, struct record *out)
{
	switch (out->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		decode_mmap(body, out);
		break;
	case PERF_RECORD_COMM:
		take_task(body, out);
		out->comm = take_string(body);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		decode_family(body, out);
		break;
	case PERF_RECORD_KSYMBOL:
		decode_ksymbol(body, &out->ksymbol);
		break;
	case PERF_RECORD_LOST:
		take_own_id(decoder, body, out);
		out->lost = take_u64(body);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		out->lost = take_u64(body);
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		take_u64(body); /* the time */
		take_own_id(decoder, body, out);
		break;
	case PERF_RECORD_READ:
		decode_read(decoder, body, out);
		break;
	default:
		break;
	}
}

/* Fills in the common fields that need no layout, and returns a cursor on the body. */
static inline struct cursor begin(const struct decoder *decoder, const void *bytes, size_t size,
				  struct record *out)
{
	struct cursor body = { bytes, (const unsigned char *)bytes + size, false };
	struct perf_event_header header;

	take(&body, &header, sizeof(header));
	out->type = header.type;
	out->misc = header.misc;
	out->attr = out->pid = out->tid = out->cpu = NO_ID;
	out->time_ns = out->id = 0;
	if (decoder->attrs.count && header.type < FIRST_USER_TYPE) {
		out->id = find_id(layout_of(decoder, 0), header.type == PERF_RECORD_SAMPLE, body);
		out->attr = attr_of_id(decoder, out->id);
	}
	return body;
}

bool record_decode(const struct decoder *decoder, const void *bytes, size_t size,
		   struct record *out)
{
	struct cursor body = begin(decoder, bytes, size, out);

	if (out->type == PERF_RECORD_SAMPLE) {
		if (out->attr != NO_ID)
			decode_sample(&body, layout_of(decoder, out->attr), out);
	} else if (out->type < FIRST_USER_TYPE) {
		if (decoder->attrs.count)
			decode_trailer(body, layout_of(decoder, out->attr), out);
		decode_other(decoder, &body, out);
	}
	return !body.overrun;
}

uint64_t record_time(const struct decoder *decoder, const void *bytes, size_t size)
{
	struct record record;
	struct cursor body = begin(decoder, bytes, size, &record);

	if (!decoder->attrs.count || record.type >= FIRST_USER_TYPE)
		return 0;

	const struct perf_event_attr *attr = layout_of(decoder, record.attr);
	uint64_t before = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;

	if (!(attr->sample_type & PERF_SAMPLE_TIME))
		return 0;
	if (record.type == PERF_RECORD_SAMPLE)
		return word_or_zero(body, fields_in(attr->sample_type & before));
	decode_trailer(body, attr, &record);
	return record.time_ns;
}
