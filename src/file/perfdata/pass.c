#include "file/perfdata/pass.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "base/nls.h"
#include "file/perfdata/events.h"
#include "file/perfdata/format.h"
#include "model/listing.h"

#define RECORDS_PER_PROGRESS 16384

/* perf's own records that begin with plain numbers: their keys, and their sizes as digits. */
static const struct {
	const char *sizes;
	const char *keys[6];
} user_fields[RECORD_TYPE_COUNT] = {
	[RECORD_ATTR] = { "448", { "type", "attr_size", "config" } },
	[RECORD_TRACING_DATA] = { "4", { "payload" } },
	[RECORD_AUXTRACE] = { "8", { "payload" } },
	[RECORD_THREAD_MAP] = { "8", { "threads" } },
	[RECORD_STAT] = { "844888", { "id", "cpu", "thread", "value", "enabled", "running" } },
	[RECORD_STAT_ROUND] = { "88", { "final", "elapsed" } },
	[RECORD_EVENT_UPDATE] = { "88", { "kind", "id" } },
	[RECORD_FEATURE] = { "8", { "feature" } },
};

static void put_user_fields(struct buffer *out, const struct raw_record *raw)
{
	struct scanner body = scanner_of_record(raw);
	uint32_t type = raw->header.type;
	const char *sizes = type < RECORD_TYPE_COUNT ? user_fields[type].sizes : NULL;

	for (size_t i = 0; sizes && sizes[i]; i++) {
		buffer_printf(out, "%s%s=", i ? " " : "", user_fields[type].keys[i]);
		if (sizes[i] == '4')
			buffer_printf(out, "%" PRId32, (int32_t)scan_u32(&body));
		else
			buffer_printf(out, "%" PRIu64, scan_u64(&body));
	}
}

static void put_values(struct buffer *out, const struct readings *readings)
{
	for (size_t i = 0; i < readings->count; i++)
		buffer_printf(out, "%s%" PRIu64,
			      i ? "," : "values=", reading_at(readings, i).value);
}

static void put_sample(struct buffer *out, const struct sample_body *sample, uint64_t fields)
{
	if (sample->period || fields & PERF_SAMPLE_PERIOD)
		buffer_printf(out, "period=%" PRIu64, sample->period);
	else
		buffer_puts(out, "period=-");
	if (fields & PERF_SAMPLE_IP)
		buffer_printf(out, " ip=%#" PRIx64, sample->ip);
	if (fields & PERF_SAMPLE_ADDR)
		buffer_printf(out, " addr=%#" PRIx64, sample->address);
	if (fields & PERF_SAMPLE_CALLCHAIN)
		buffer_printf(out, " callchain=%zu", sample->callchain.count);
	if (sample->readings.count)
		buffer_puts(out, " ");
	put_values(out, &sample->readings);
}

static void put_kernel_fields(struct buffer *out, const struct record *record,
			      const struct recorded_attr *event)
{
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		if (event)
			put_sample(out, &record->sample, event->attr.sample_type);
		else
			buffer_printf(out, "id=%" PRIu64, record->id);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		buffer_printf(out,
			      "start=%#" PRIx64 " length=%#" PRIx64 " offset=%#" PRIx64 " path=%s",
			      record->mmap.mapping.start, record->mmap.mapping.length,
			      record->mmap.mapping.offset, record->mmap.mapping.path);
		break;
	case PERF_RECORD_COMM:
		buffer_printf(out, "exec=%d comm=%s", !!(record->misc & PERF_RECORD_MISC_COMM_EXEC),
			      record->comm);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		buffer_printf(out, "ppid=%d ptid=%d", record->parent.pid, record->parent.tid);
		break;
	case PERF_RECORD_KSYMBOL:
		buffer_printf(out, "start=%#" PRIx64 " length=%#" PRIx32 " name=%s",
			      record->ksymbol.start, record->ksymbol.length, record->ksymbol.name);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		buffer_printf(out, "lost=%" PRIu64, record->lost);
		break;
	case PERF_RECORD_READ:
		put_values(out, &record->read);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		buffer_printf(out, "out=%d", !!(record->misc & PERF_RECORD_MISC_SWITCH_OUT));
		break;
	default:
		break;
	}
}

/* Records about tasks and maps arrive through an event, but say nothing of it. */
static bool concerns_event(uint32_t type)
{
	return type == PERF_RECORD_SAMPLE || type == PERF_RECORD_READ || type == PERF_RECORD_LOST ||
	       type == PERF_RECORD_LOST_SAMPLES || type == PERF_RECORD_THROTTLE ||
	       type == PERF_RECORD_UNTHROTTLE;
}

static struct error *dump_record(struct listing *listing, const struct decoder *decoder,
				 const struct raw_record *raw, const struct record *record)
{
	uint32_t type = raw->header.type;
	const struct recorded_attr *event = record->attr != NO_ID && concerns_event(type)
						    ? &decoder->attrs.items[record->attr]
						    : NULL;
	const char *type_name = record_type_name(type);
	AUTO_VEC struct buffer details = { 0 };

	if (!type_name)
		buffer_printf(&details, "type=%" PRIu32, type);
	else if (type >= RECORD_ATTR)
		put_user_fields(&details, raw);
	else
		put_kernel_fields(&details, record, event);

	const struct field fields[] = {
		{ "offset", 10, FIELD_INTEGER, raw->offset, NULL },
		text_field("type", 15, type_name ? type_name : "UNKNOWN"),
		{ "size", 5, FIELD_INTEGER, raw->header.size, NULL },
		time_field(record->time_ns),
		id_field("cpu", 3, record->cpu),
		id_field("pid", 7, record->pid),
		id_field("tid", 7, record->tid),
		text_field("event", 14, event ? event->name : NULL),
		text_field("fields", 40, details.count ? details.items : NULL),
	};

	return listing->emit(listing, fields, ARRAY_SIZE(fields));
}

struct error *pass_create(struct stream *stream, const struct source_config *config,
			  const struct demand *demand, struct pass **out)
{
	CLEANUP(pass_destroy) struct pass *pass = xcalloc(1, sizeof(*pass));

	pass->config = config;
	demand_copy(&pass->demand, demand);
	metadata_init(&pass->metadata);
	TRY(reader_init(&pass->reader, stream, &pass->metadata));
	/* In a pipe these come first, and tell perf stat's counts from samples. */
	do
		TRY(pass_advance(pass));
	while (pass->raw.bytes &&
	       (pass->raw.header.type == RECORD_ATTR || pass->raw.header.type == RECORD_FEATURE));
	*out = steal(pass);
	return NULL;
}

void pass_destroy(struct pass *pass)
{
	reader_deinit(&pass->reader);
	metadata_deinit(&pass->metadata);
	event_list_unref(pass->events);
	demand_copy(&pass->demand, &(struct demand){ 0 });
	free(pass);
}

struct error *pass_list_events(struct pass *pass)
{
	if (pass->events)
		return NULL;
	return recorded_events_list(&pass->metadata, pass->demand.events, &pass->events);
}

struct error *pass_advance(struct pass *pass)
{
	const struct decoder *decoder = &pass->metadata.decoder;
	const struct raw_record *raw = &pass->raw;

	TRY(reader_next(&pass->reader, &pass->raw));
	if (!raw->bytes)
		return NULL;

	uint32_t type = raw->header.type;

	if (type == PERF_RECORD_SAMPLE || type == PERF_RECORD_READ || type == RECORD_STAT)
		TRY(pass_list_events(pass));
	/* Of perf's own records the header alone is decoded, which may not be in our byte order. */
	if (!record_decode(decoder, type < RECORD_ATTR ? raw->bytes : (const void *)&raw->header,
			   type < RECORD_ATTR ? raw->header.size : sizeof(raw->header),
			   &pass->record))
		return error_short_record(raw);
	if (pass->record.cpu >= RECORDED_CPUS_MAX) {
		if (type == PERF_RECORD_SAMPLE)
			return error_over_limit(raw->offset, _("CPUs"), RECORDED_CPUS_MAX);
		pass->record.cpu = NO_ID;
	}
	if (pass->config->records)
		TRY(dump_record(pass->config->records, decoder, raw, &pass->record));
	return pass->reader.total % RECORDS_PER_PROGRESS
		       ? NULL
		       : stream_report_progress(pass->reader.stream, pass->config);
}

void pass_finish_total(const struct pass *pass, struct frame *total)
{
	struct note_list notes = { 0 };

	/* The state of the file matters most. */
	notes_add_all(&notes, &pass->metadata.notes);
	notes_add_all(&notes, &total->notes);
	notes_deinit(&total->notes);
	total->notes = notes;
	total->kind = FRAME_TOTAL;
	total->is_damaged = pass->metadata.truncated;
	total->last = true;
	reader_count_records(&pass->reader, &total->sampling);
}
