#include "sample/record.h"

#include <sys/mman.h>

#define WORD sizeof(uint64_t)
#define FIRST_USER_TYPE 64
/* Older headers lack these bits of branch_sample_type. */
#define BRANCH_HW_INDEX (1U << 17)
#define BRANCH_COUNTERS (1U << 19)
#define FORMAT_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
/* What sample_id_all appends to the records that are not samples. */
#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

static size_t fields_in(uint64_t bits)
{
	return (size_t)__builtin_popcountll(bits);
}

static inline uint64_t scan_if(struct scanner *scanner, uint64_t present)
{
	return present ? scan_u64(scanner) : 0;
}

/* Process, thread and CPU numbers. */
static inline int scan_number(struct scanner *scanner)
{
	int32_t number = (int32_t)scan_u32(scanner);

	return number < 0 ? NO_ID : number;
}

static inline void scan_task(struct scanner *scanner, struct record *out)
{
	out->pid = scan_number(scanner);
	out->tid = scan_number(scanner);
}

static inline struct words scan_words(struct scanner *scanner, uint64_t count)
{
	struct scanner part =
		scan_part(scanner, count <= SIZE_MAX / WORD ? count * WORD : UINT64_MAX);

	return (struct words){ part.at, part.left / WORD };
}

static const char *scan_terminated(struct scanner *scanner)
{
	if (memchr(scanner->at, '\0', scanner->left))
		return (const char *)scanner->at;
	scanner->overrun = true;
	return "";
}

static size_t member_words(uint64_t format)
{
	return 1 + fields_in(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
}

static inline __attribute__((always_inline)) struct readings scan_readings(struct scanner *scanner,
									   uint64_t format)
{
	uint64_t count = format & PERF_FORMAT_GROUP ? scan_u64(scanner) : 1;

	if (count > UINT16_MAX) {
		scanner->overrun = true;
		return (struct readings){ 0 };
	}

	uint64_t length = fields_in(format & FORMAT_TIMES) + count * member_words(format);

	return (struct readings){ (size_t)count, format, scan_words(scanner, length) };
}

struct reading reading_at(const struct readings *readings, size_t index)
{
	struct scanner scanner = { .at = readings->words.bytes,
				   .left = readings->words.count * WORD };
	uint64_t format = readings->format;
	bool group = format & PERF_FORMAT_GROUP;
	struct reading reading = { .value = scan_if(&scanner, !group) };

	reading.enabled_ns = scan_if(&scanner, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
	reading.running_ns = scan_if(&scanner, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	if (group) {
		scan_words(&scanner, index * member_words(format));
		reading.value = scan_u64(&scanner);
	}
	reading.id = scan_if(&scanner, format & PERF_FORMAT_ID);
	reading.lost = scan_if(&scanner, format & PERF_FORMAT_LOST);
	return reading;
}

/* A record's body, with 0 for words beyond it. */
static inline uint64_t word_or_zero(struct scanner body, size_t index)
{
	scan_part(&body, index * WORD);
	return scan_u64(&body);
}

static uint64_t word_from_end(struct scanner body, size_t distance)
{
	if (body.left < distance * WORD)
		return 0;
	scan_part(&body, body.left - distance * WORD);
	return scan_u64(&body);
}

/* Ids have the same place in the records of every attribute, or nothing could be told apart. */
static inline uint64_t find_id(const struct perf_event_attr *first, bool sample,
			       struct scanner body)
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

static inline void scan_origin(struct scanner *scanner, uint64_t type, struct record *out)
{
	scan_if(scanner, type & PERF_SAMPLE_ID);
	scan_if(scanner, type & PERF_SAMPLE_STREAM_ID);
	if (type & PERF_SAMPLE_CPU) {
		out->cpu = scan_number(scanner);
		scan_u32(scanner);
	}
}

/* Its scanner is a copy that nothing else sees, which lets it stay in registers. */
static inline bool decode_sample(struct scanner copy, const struct perf_event_attr *attr,
				 struct record *out)
{
	struct scanner *body = &copy;
	uint64_t type = attr->sample_type;
	struct sample_body *sample = &out->sample;

	scan_if(body, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = scan_if(body, type & PERF_SAMPLE_IP);
	if (type & PERF_SAMPLE_TID)
		scan_task(body, out);
	out->time_ns = scan_if(body, type & PERF_SAMPLE_TIME);
	sample->address = scan_if(body, type & PERF_SAMPLE_ADDR);
	scan_origin(body, type, out);
	if (type & PERF_SAMPLE_PERIOD)
		sample->period = scan_u64(body);
	else
		sample->period = attr_fixed_period(attr);
	sample->readings = type & PERF_SAMPLE_READ ? scan_readings(body, attr->read_format)
						   : (struct readings){ 0 };
	sample->callchain = scan_words(body, scan_if(body, type & PERF_SAMPLE_CALLCHAIN));
	sample->callchain_limit =
		attr->sample_max_stack ? attr->sample_max_stack : PERF_MAX_STACK_DEPTH;
	sample->rest = copy;
	return !copy.overrun;
}

bool record_user_state(const struct perf_event_attr *attr, const struct record *sample,
		       struct user_state *out)
{
	struct scanner rest = sample->sample.rest;

	if (!attr_copies_stack(attr))
		return false;
	if (attr->sample_type & PERF_SAMPLE_RAW)
		scan_part(&rest, scan_u32(&rest));
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK) {
		uint64_t branches = scan_u64(&rest);

		scan_if(&rest, attr->branch_sample_type & BRANCH_HW_INDEX);
		scan_words(&rest, branches * (attr->branch_sample_type & BRANCH_COUNTERS ? 4 : 3));
	}
	out->abi = scan_u64(&rest);
	out->registers = scan_words(&rest, out->abi ? fields_in(attr->sample_regs_user) : 0);

	/* The room that was set aside, then how much of it was filled. */
	struct scanner stack = scan_part(&rest, scan_u64(&rest));
	uint64_t filled = scan_if(&rest, stack.left);

	out->stack = stack.at;
	out->stack_size = filled < stack.left ? (size_t)filled : stack.left;
	return out->abi && !rest.overrun;
}

void record_set_size(struct buffer *record)
{
	uint16_t size = (uint16_t)record->count;

	memcpy(record->items + offsetof(struct perf_event_header, size), &size, sizeof(size));
}

void record_replace_callchain(struct buffer *out, const void *bytes, struct words own,
			      struct words chain)
{
	buffer_clear(out);
	buffer_add(out, bytes, (size_t)(own.bytes - WORD - (const unsigned char *)bytes));
	buffer_add_u64(out, chain.count);
	buffer_add(out, chain.bytes, chain.count * WORD);
	record_set_size(out);
}

static void decode_trailer(struct scanner body, const struct perf_event_attr *attr,
			   struct record *out)
{
	uint64_t type = attr->sample_type;
	size_t size = fields_in(type & TRAILER_FIELDS) * WORD;

	if (!attr->sample_id_all || body.left < size)
		return;
	scan_part(&body, body.left - size);
	if (type & PERF_SAMPLE_TID)
		scan_task(&body, out);
	out->time_ns = scan_if(&body, type & PERF_SAMPLE_TIME);
	scan_origin(&body, type, out);
}

static void decode_file_identity(struct scanner *body, uint16_t misc, struct mapping *map)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		uint8_t size_and_padding[4] = { 0 };

		scan_into(body, size_and_padding, sizeof(size_and_padding));
		scan_into(body, map->build_id.bytes, BUILD_ID_MAX);
		if (size_and_padding[0] <= BUILD_ID_MAX)
			map->build_id.size = size_and_padding[0];
		return;
	}
	map->major = scan_u32(body);
	map->minor = scan_u32(body);
	map->inode = scan_u64(body);
	map->generation = scan_u64(body);
}

static void decode_mmap(struct scanner *body, struct record *out)
{
	struct mapping *map = &out->mmap.mapping;

	out->mmap = (struct mmap_body){ .executable = !(out->misc & PERF_RECORD_MISC_MMAP_DATA) };
	scan_task(body, out);
	map->start = scan_u64(body);
	map->length = scan_u64(body);
	map->offset = scan_u64(body);
	if (out->type == PERF_RECORD_MMAP2) {
		decode_file_identity(body, out->misc, map);

		/* Old versions of perf leave the protection 0. */
		uint32_t protection = scan_u32(body);

		if (protection && !(protection & PROT_EXEC))
			out->mmap.executable = false;
		scan_u32(body); /* the flags */
	}
	map->path = scan_terminated(body);
}

static void decode_family(struct scanner *body, struct record *out)
{
	out->pid = scan_number(body);
	out->parent.pid = scan_number(body);
	out->tid = scan_number(body);
	out->parent.tid = scan_number(body);
}

static void decode_ksymbol(struct scanner *body, struct ksymbol_body *symbol)
{
	symbol->start = scan_u64(body);
	symbol->length = scan_u32(body);
	scan_u16(body); /* the kind of code */
	symbol->removed = scan_u16(body) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	symbol->name = scan_terminated(body);
}

static void scan_own_id(const struct decoder *decoder, struct scanner *body, struct record *out)
{
	out->id = scan_u64(body);
	if (decoder->attrs.count)
		out->attr = attr_of_id(decoder, out->id);
}

static void decode_read(const struct decoder *decoder, struct scanner *body, struct record *out)
{
	scan_task(body, out);
	out->read = (struct readings){ 0 };
	if (!decoder->attrs.count)
		return;
	out->read = scan_readings(body, layout_of(decoder, out->attr)->read_format);
	if (!out->id && out->read.count && !body->overrun) {
		out->id = reading_at(&out->read, 0).id;
		out->attr = attr_of_id(decoder, out->id);
	}
}

static void decode_other(const struct decoder *decoder, struct scanner *body, struct record *out)
{
	switch (out->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		decode_mmap(body, out);
		break;
	case PERF_RECORD_COMM:
		scan_task(body, out);
		out->comm = scan_terminated(body);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		decode_family(body, out);
		break;
	case PERF_RECORD_KSYMBOL:
		decode_ksymbol(body, &out->ksymbol);
		break;
	case PERF_RECORD_LOST:
		scan_own_id(decoder, body, out);
		out->lost = scan_u64(body);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		out->lost = scan_u64(body);
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		scan_u64(body); /* the time */
		scan_own_id(decoder, body, out);
		break;
	case PERF_RECORD_READ:
		decode_read(decoder, body, out);
		break;
	default:
		break;
	}
}

/* Fills in the common fields that need no layout, and returns a scanner on the body. */
static inline __attribute__((always_inline)) struct scanner
begin(const struct decoder *decoder, const void *bytes, size_t size, struct record *out)
{
	struct scanner body = { .at = bytes, .left = size };
	struct perf_event_header header = { 0 };

	scan_into(&body, &header, sizeof(header));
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

static bool decode_side_band(const struct decoder *decoder, const void *bytes, size_t size,
			     struct record *out)
{
	struct scanner body = begin(decoder, bytes, size, out);

	if (out->type < FIRST_USER_TYPE) {
		if (decoder->attrs.count)
			decode_trailer(body, layout_of(decoder, out->attr), out);
		decode_other(decoder, &body, out);
	}
	return !body.overrun;
}

bool record_decode(const struct decoder *decoder, const void *bytes, size_t size,
		   struct record *out)
{
	struct scanner body = begin(decoder, bytes, size, out);

	if (out->type != PERF_RECORD_SAMPLE)
		return decode_side_band(decoder, bytes, size, out);
	return out->attr == NO_ID || decode_sample(body, layout_of(decoder, out->attr), out);
}

uint64_t record_time(const struct decoder *decoder, const void *bytes, size_t size)
{
	struct record record;
	struct scanner body = begin(decoder, bytes, size, &record);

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
