#include "report/pprof.h"

#include <sys/param.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/text.h"
#include "base/units.h"
#include "model/hybrid.h"
#include "model/metric.h"

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define GZIP_CHUNK_BYTES 16384

/* The field numbers of profile.proto. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME_NS = 9,
	PROFILE_DURATION_NS = 10,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_SAMPLE_TYPE = 14,
};
enum { VALUE_TYPE_TYPE = 1, VALUE_TYPE_UNIT = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2, SAMPLE_LABEL = 3 };
enum { LABEL_KEY = 1, LABEL_STRING = 2 };
enum { MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINE_FRAMES = 10 };
enum { LOCATION_MAPPING = 2, LOCATION_ADDRESS = 3, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1 };
enum { FUNCTION_NAME = 2 };
enum { FIELD_ID = 1 }; /* of a mapping, a location and a function */

enum wire_type { WIRE_VARINT = 0, WIRE_BYTES = 2 };

/* An element of one of the profile's tables, known by its encoding. */
struct entry {
	uint64_t id;
	struct buffer bytes;
};

struct pprof {
	const struct frame *frame;
	const struct flame_options *options;
	struct buffer out;
	struct table tables[PROFILE_STRING + 1]; /* of entries, by field */
	VEC(int) events;			 /* of the sample types */
};

static void put_varint(struct buffer *out, uint64_t number)
{
	do {
		uint8_t byte = (uint8_t)((number & 0x7f) | (number > 0x7f ? 0x80 : 0));

		buffer_add(out, &byte, 1);
		number >>= 7;
	} while (number);
}

static void put_number(struct buffer *out, unsigned int field, uint64_t number)
{
	put_varint(out, field << 3 | WIRE_VARINT);
	put_varint(out, number);
}

static void put_bytes(struct buffer *out, unsigned int field, const struct buffer *bytes)
{
	put_varint(out, field << 3 | WIRE_BYTES);
	put_varint(out, bytes->count);
	buffer_add(out, buffer_text(bytes), bytes->count);
}

static bool has_bytes(const void *item, const void *wanted)
{
	const struct buffer *a = &((const struct entry *)item)->bytes, *b = wanted;

	return a->count == b->count && !memcmp(buffer_text(a), buffer_text(b), a->count);
}

/* Writes the element unless the table has it. Strings are numbered from 0, and messages from 1. */
static uint64_t intern(struct pprof *pprof, unsigned int field, struct buffer *bytes)
{
	struct table *table = &pprof->tables[field];
	uint64_t hash = hash_bytes(buffer_text(bytes), bytes->count);
	struct entry *entry = table_find(table, hash, has_bytes, bytes);

	if (entry)
		return entry->id;
	entry = xcalloc(1, sizeof(*entry));
	entry->id = table->count + (field != PROFILE_STRING);
	buffer_add(&entry->bytes, buffer_text(bytes), bytes->count);
	table_add(table, hash, entry);
	if (field != PROFILE_STRING)
		put_number(bytes, FIELD_ID, entry->id);
	put_bytes(&pprof->out, field, bytes);
	return entry->id;
}

static uint64_t string_id(struct pprof *pprof, const char *text)
{
	AUTO_VEC struct buffer clean = { 0 };

	text_put_clean_utf8(&clean, text);
	return intern(pprof, PROFILE_STRING, &clean);
}

/* The flags keep pprof from looking for the file to symbolize it again. */
static uint64_t mapping_id(struct pprof *pprof, const char *dso)
{
	AUTO_VEC struct buffer mapping = { 0 };

	put_number(&mapping, MAPPING_FILE, string_id(pprof, dso));
	put_number(&mapping, MAPPING_HAS_FUNCTIONS, true);
	put_number(&mapping, MAPPING_HAS_INLINE_FRAMES, true);
	return intern(pprof, PROFILE_MAPPING, &mapping);
}

/* Without a system name, pprof does not demangle the name and so cannot alter it. */
static void put_line(struct pprof *pprof, struct buffer *location, const char *name)
{
	AUTO_VEC struct buffer function = { 0 }, line = { 0 };

	put_number(&function, FUNCTION_NAME, string_id(pprof, name));
	put_number(&line, LINE_FUNCTION, intern(pprof, PROFILE_FUNCTION, &function));
	put_bytes(location, LOCATION_LINE, &line);
}

/* A task's name is a label of the sample, not a frame. */
static bool is_frame(const struct pprof *pprof, const struct call *call)
{
	const struct call *root = pprof->options->root;

	return call->parent && (!root || call->depth >= root->depth);
}

/* Leaf first. A location is a function with those inlined in it, the innermost first. */
static void put_locations(struct pprof *pprof, struct buffer *ids, const struct call *call)
{
	AUTO_VEC struct buffer location = { 0 };

	for (; is_frame(pprof, call); call = call->parent) {
		put_line(pprof, &location, call->symbol);
		if (call->inlined && is_frame(pprof, call->parent))
			continue;
		if (call->dso)
			put_number(&location, LOCATION_MAPPING, mapping_id(pprof, call->dso));
		if (call->address && !call->inlined)
			put_number(&location, LOCATION_ADDRESS, strtoull(call->address, NULL, 16));
		put_varint(ids, intern(pprof, PROFILE_LOCATION, &location));
		buffer_clear(&location);
	}
}

/* pprof takes the first mapping for the program, which is where a whole stack begins. */
static void put_task(struct pprof *pprof, struct buffer *sample, const struct call *call)
{
	AUTO_VEC struct buffer label = { 0 };

	for (; call->parent; call = call->parent)
		if (call->depth == 1 && call->dso)
			mapping_id(pprof, call->dso);
	put_number(&label, LABEL_KEY, string_id(pprof, "comm"));
	put_number(&label, LABEL_STRING, string_id(pprof, call->symbol));
	put_bytes(sample, SAMPLE_LABEL, &label);
}

static void put_sample(struct pprof *pprof, const struct row *stack)
{
	const struct call *call = stack->id.call ? call_by_function(stack->id.call) : NULL;
	AUTO_VEC struct buffer sample = { 0 }, ids = { 0 }, values = { 0 }, other = { 0 };

	if (!flame_includes(pprof->options, call))
		return;
	if (call) {
		put_task(pprof, &sample, call);
		put_locations(pprof, &ids, call);
	} else {
		put_line(pprof, &other, row_kind_name(ROW_OTHER));
		put_varint(&ids, intern(pprof, PROFILE_LOCATION, &other));
	}
	vec_foreach (event, &pprof->events)
		put_varint(&values,
			   MIN(round_to_u64(metric_weight(pprof->frame, stack, *event).number),
			       (uint64_t)INT64_MAX));
	put_bytes(&sample, SAMPLE_LOCATIONS, &ids);
	put_bytes(&sample, SAMPLE_VALUES, &values);
	put_bytes(&pprof->out, PROFILE_SAMPLE, &sample);
}

/* Another of the first events that counts the same on another type of core. */
static bool has_twin(const struct event_list *list, int event, size_t among)
{
	for (size_t i = 0; i < among; i++)
		if (event_is_on_other_pmu(&list->events.items[event], &list->events.items[i]))
			return true;
	return false;
}

static const char *unit_of(const struct frame *frame, int event)
{
	const char *unit = frame->events->events.items[event].unit;

	if (!state_has_number(frame_all(frame)->values[event].state))
		return "samples";
	if (!unit)
		return "count";
	return strcmp(unit, "ns") == 0 ? "nanoseconds" : unit;
}

static void put_sample_type(struct pprof *pprof, int event)
{
	const struct event_list *list = pprof->frame->events;
	const struct event_info *info = &list->events.items[event];
	bool is_sum = info->role && has_twin(list, event, list->events.count);
	uint64_t name = string_id(pprof, is_sum ? role_name(info->role) : info->name);
	AUTO_VEC struct buffer type = { 0 };

	put_number(&type, VALUE_TYPE_TYPE, name);
	put_number(&type, VALUE_TYPE_UNIT, string_id(pprof, unit_of(pprof->frame, event)));
	put_bytes(&pprof->out, PROFILE_SAMPLE_TYPE, &type);
	if (event == flame_event(pprof->frame, pprof->options))
		put_number(&pprof->out, PROFILE_DEFAULT_SAMPLE_TYPE, name);
	vec_push(&pprof->events, event);
}

static void put_profile(struct pprof *pprof)
{
	const struct frame *frame = pprof->frame;

	string_id(pprof, "");
	for (int event = 0; (size_t)event < frame->events->events.count; event++)
		if (frame->events->events.items[event].sampled &&
		    !has_twin(frame->events, event, (size_t)event) &&
		    state_has_number(metric_weight(frame, frame_all(frame), event).state))
			put_sample_type(pprof, event);
	vec_foreach (stack, &frame->rows[SCOPE_STACK])
		put_sample(pprof, *stack);
	if (frame->wall_ns > frame->interval_ns)
		put_number(&pprof->out, PROFILE_TIME_NS, frame->wall_ns - frame->interval_ns);
	put_number(&pprof->out, PROFILE_DURATION_NS, frame->interval_ns);
	if (pprof->options->title)
		put_number(&pprof->out, PROFILE_COMMENT, string_id(pprof, pprof->options->title));
}

static void *allocate(void *context UNUSED, unsigned int count, unsigned int size)
{
	return xcalloc(count, size);
}

/* With an allocator that cannot fail, neither can zlib. */
static void put_gzipped(struct buffer *out, const struct buffer *plain)
{
	z_stream stream = { .next_in = (const Bytef *)plain->items,
			    .avail_in = (uInt)plain->count,
			    .zalloc = allocate };
	Bytef chunk[GZIP_CHUNK_BYTES];

	deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
		     Z_DEFAULT_STRATEGY);
	for (int status = Z_OK; status == Z_OK;) {
		stream.next_out = chunk;
		stream.avail_out = sizeof(chunk);
		status = deflate(&stream, Z_FINISH);
		buffer_add(out, chunk, sizeof(chunk) - stream.avail_out);
	}
	deflateEnd(&stream);
}

void pprof_write(struct buffer *out, const struct frame *frame, const struct flame_options *options)
{
	struct pprof pprof = { .frame = frame, .options = options };

	put_profile(&pprof);
	put_gzipped(out, &pprof.out);
	for (size_t field = 0; field < ARRAY_SIZE(pprof.tables); field++) {
		table_foreach (struct entry *, entry, &pprof.tables[field]) {
			vec_free(&entry->bytes);
			free(entry);
		}
		table_deinit(&pprof.tables[field]);
	}
	vec_free(&pprof.events);
	vec_free(&pprof.out);
}
