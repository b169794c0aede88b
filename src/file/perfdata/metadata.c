#include "file/perfdata/metadata.h"

#include "base/ids.h"
#include "base/nls.h"
#include "event/processor.h"
#include "file/perfdata/swap.h"
#include "sample/rings.h"
#include "sys/attribute.h"
#include "sys/clock.h"

static void topology_read_count(struct metadata *metadata, struct scanner *body)
{
	uint32_t count = scan_u32(body);

	if (count > RECORDED_CPUS_MAX)
		body->overrun = true;
	else
		metadata->cpu_count = count;
}

/*
 * Reads a text such as "0-3,8". No feature lists a CPU twice, so a budget for the whole feature
 * keeps a few bytes from asking for endless work.
 */
static struct id_list scan_cpus(struct scanner *body, size_t *budget)
{
	CLEANUP(name_unref) name_t text = scan_string(body);
	struct id_list cpus = { 0 };

	if (text && (!id_list_parse(&cpus, text) || cpus.count > *budget ||
		     (cpus.count && cpus.items[cpus.count - 1] >= RECORDED_CPUS_MAX))) {
		body->overrun = true;
		cpus.count = 0;
	}
	*budget -= cpus.count;
	return cpus;
}

/* Each list is one socket's CPUs, or one core's: its position in the file serves as its number. */
static void read_siblings(struct machine *machine, struct scanner *body, bool of_socket)
{
	uint32_t count = scan_u32(body);
	size_t budget = RECORDED_CPUS_MAX;

	for (int i = 0; (uint32_t)i < count && !body->overrun; i++) {
		AUTO_VEC struct id_list cpus = scan_cpus(body, &budget);

		vec_foreach (id, &cpus) {
			struct cpu_info *cpu = machine_add_cpu(machine, *id);

			*(of_socket ? &cpu->socket : &cpu->core) = i;
		}
	}
}

static void topology_read_cores(struct metadata *metadata, struct scanner *body)
{
	read_siblings(metadata->machine, body, true);
	read_siblings(metadata->machine, body, false);

	/* Since perf 4.4 the kernel's own numbers follow, -1 for a CPU that was offline. */
	if (body->left < 2 * sizeof(uint32_t) * metadata->cpu_count)
		return;
	for (int id = 0; (uint32_t)id < metadata->cpu_count; id++) {
		int core = (int)scan_u32(body);
		int socket = (int)scan_u32(body);

		if (core >= 0 && socket >= 0) {
			struct cpu_info *cpu = machine_add_cpu(metadata->machine, id);

			cpu->core = core;
			cpu->socket = socket;
		}
	}
}

static void topology_read_nodes(struct metadata *metadata, struct scanner *body)
{
	size_t budget = RECORDED_CPUS_MAX;

	for (uint32_t count = scan_u32(body); count && !body->overrun; count--) {
		int node = (int)scan_u32(body);

		scan_part(body, 2 * sizeof(uint64_t)); /* total and free memory */

		AUTO_VEC struct id_list cpus = scan_cpus(body, &budget);

		vec_foreach (id, &cpus)
			machine_add_cpu(metadata->machine, *id)->node = node < 0 ? NO_ID : node;
	}
}

static void topology_read_core_types(struct metadata *metadata, struct scanner *body)
{
	size_t budget = RECORDED_CPUS_MAX;

	for (uint32_t count = scan_u32(body); count && !body->overrun; count--) {
		CLEANUP(name_unref) name_t pmu = scan_string(body);
		AUTO_VEC struct id_list cpus = scan_cpus(body, &budget);

		vec_foreach (id, &cpus)
			name_set(&machine_add_cpu(metadata->machine, *id)->core_type,
				 pmu ? processor_core_type_of_pmu(pmu) : NULL);
	}
}

void metadata_init(struct metadata *metadata)
{
	*metadata = (struct metadata){
		.machine = machine_create(),
		.symbolizer = symbolizer_create(SYMBOLS_RECORDED),
	};
}

static void forget_descriptions(struct metadata *metadata)
{
	vec_foreach (described, &metadata->described)
		name_unref(described->name);
	vec_free(&metadata->described);
}

void metadata_deinit(struct metadata *metadata)
{
	decoder_deinit(&metadata->decoder);
	vec_foreach (scale, &metadata->scales)
		name_unref(scale->unit);
	vec_free(&metadata->scales);
	forget_descriptions(metadata);
	machine_unref(metadata->machine);
	symbolizer_destroy(metadata->symbolizer);
	name_unref(metadata->kernel_release);
	notes_deinit(&metadata->notes);
}

static void apply_descriptions(struct metadata *metadata)
{
	struct decoder *decoder = &metadata->decoder;

	for (size_t i = 0; i < metadata->described.count; i++) {
		const struct event_name *described = &metadata->described.items[i];
		size_t attr = described->id ? (size_t)decoder_find_id(decoder, described->id) : i;

		if (attr >= decoder->attrs.count && i < decoder->attrs.count &&
		    !decoder->attrs.items[i].ids.count)
			attr = i;
		if (attr < decoder->attrs.count && !decoder->attrs.items[attr].name)
			decoder->attrs.items[attr].name = name_ref(described->name);
	}
}

struct error *metadata_add_attr(struct metadata *metadata, struct scanner attr, struct scanner ids,
				uint64_t offset)
{
	struct decoder *decoder = &metadata->decoder;

	if (attr.left < PERF_ATTR_SIZE_VER0)
		return error_damaged(offset, _("an event's attributes have an impossible size"));
	if (decoder->attrs.count == EVENTS_MAX)
		return error_over_limit(offset, _("events"), EVENTS_MAX);
	if (decoder->attr_by_id.count + ids.left / sizeof(uint64_t) > RECORDED_IDS_MAX)
		return error_over_limit(offset, _("event ids"), RECORDED_IDS_MAX);

	size_t index = decoder_add_attr(decoder, attr.at, attr.left, NULL);

	if (attr.swapped)
		swap_attr(&decoder->attrs.items[index].attr);
	metadata->sampled |= decoder->attrs.items[index].attr.sample_period != 0;
	/* Until the events are listed; one that comes later than that stays out. */
	decoder->attrs.items[index].event = NO_ID;
	while (ids.left >= sizeof(uint64_t))
		decoder_add_id(decoder, index, scan_u64(&ids));
	vec_push(&metadata->scales, (struct event_scale){ .factor = 1 });
	apply_descriptions(metadata);
	return NULL;
}

static void read_event_names(struct metadata *metadata, struct scanner *body)
{
	uint32_t count = scan_u32(body);
	uint32_t attr_size = scan_u32(body);

	forget_descriptions(metadata);
	for (uint32_t i = 0; i < count && i < EVENTS_MAX && !body->overrun; i++) {
		scan_part(body, attr_size);

		uint64_t id_count = scan_u32(body);
		name_t name = scan_string(body);
		struct scanner ids = scan_part(body, id_count * sizeof(uint64_t));

		vec_push(&metadata->described, (struct event_name){ scan_u64(&ids), name });
	}
	apply_descriptions(metadata);
}

/* Without a stated size, MD5 and 64-bit ids are padded with zeros. */
static uint8_t unpadded_size(const unsigned char *id)
{
	static const unsigned char zeros[BUILD_ID_MAX];

	for (uint8_t size = 8; size < BUILD_ID_MAX; size += 8)
		if (!memcmp(id + size, zeros, BUILD_ID_MAX - (size_t)size))
			return size;
	return BUILD_ID_MAX;
}

static void read_build_id(struct metadata *metadata, uint16_t misc, struct scanner *entry)
{
	unsigned int mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;

	scan_u32(entry); /* which virtual machine */

	struct scanner field = scan_part(entry, BUILD_ID_FIELD_SIZE);
	CLEANUP(name_unref) name_t path = scan_text(entry, entry->left);

	if (!path || mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return;

	struct build_id id = { .size = misc & MISC_BUILD_ID_SIZE ? field.at[BUILD_ID_MAX]
								 : unpadded_size(field.at) };

	if (id.size > BUILD_ID_MAX) {
		entry->overrun = true;
		return;
	}
	memcpy(id.bytes, field.at, id.size);
	symbolizer_build_id(metadata->symbolizer, path, &id);
}

static void read_build_ids(struct metadata *metadata, struct scanner *body)
{
	while (body->left && !body->overrun) {
		struct perf_event_header header = scan_header(body);
		struct scanner entry = scan_part(body, header.size - sizeof(header));

		read_build_id(metadata, header.misc, &entry);
		body->overrun |= entry.overrun;
	}
}

static void replace_string(name_t *slot, struct scanner *body)
{
	name_unref(*slot);
	*slot = scan_string(body);
}

static void read_host(struct metadata *metadata, struct scanner *body)
{
	replace_string(&metadata->machine->host, body);
}

static void read_release(struct metadata *metadata, struct scanner *body)
{
	replace_string(&metadata->kernel_release, body);
}

static void read_cpu_model(struct metadata *metadata, struct scanner *body)
{
	replace_string(&metadata->machine->cpu_model, body);
}

static void read_clock(struct metadata *metadata, struct scanner *body)
{
	scan_u64(body); /* a version, and which clock */

	uint64_t wall_ns = scan_u64(body);
	uint64_t clock_ns = scan_u64(body);

	if (!body->overrun)
		metadata->wall_minus_clock_ns = wall_ns - clock_ns;
}

static void (*const feature_readers[])(struct metadata *, struct scanner *) = {
	[FEATURE_BUILD_ID] = read_build_ids,
	[FEATURE_HOSTNAME] = read_host,
	[FEATURE_OSRELEASE] = read_release,
	[FEATURE_NRCPUS] = topology_read_count,
	[FEATURE_CPUDESC] = read_cpu_model,
	[FEATURE_EVENT_DESC] = read_event_names,
	[FEATURE_CPU_TOPOLOGY] = topology_read_cores,
	[FEATURE_NUMA_TOPOLOGY] = topology_read_nodes,
	[FEATURE_CLOCK_DATA] = read_clock,
	[FEATURE_HYBRID_TOPOLOGY] = topology_read_core_types,
};

bool metadata_wants_feature(uint64_t feature)
{
	return feature < ARRAY_SIZE(feature_readers) && feature_readers[feature];
}

void metadata_add_feature(struct metadata *metadata, uint64_t feature, struct scanner body,
			  uint64_t offset)
{
	/* perf leaves a feature empty when it could not find out. */
	if (!metadata_wants_feature(feature) || !body.left)
		return;
	feature_readers[feature](metadata, &body);
	if (body.overrun)
		metadata_note_damage(metadata, offset);
}

void metadata_note_damage(struct metadata *metadata, uint64_t offset)
{
	if (!metadata->damaged)
		notes_add(
			&metadata->notes, "damaged",
			_("The file's description of itself is damaged at offset %llu, so names may be missing."),
			(unsigned long long)offset);
	metadata->damaged = true;
}

void metadata_note_truncation(struct metadata *metadata, uint64_t offset)
{
	if (!metadata->truncated)
		notes_add(
			&metadata->notes, "truncated",
			_("The recording is truncated at offset %llu; the figures cover what it holds."),
			(unsigned long long)offset);
	metadata->truncated = true;
}

static struct error *read_attr_record(struct metadata *metadata, struct scanner *body,
				      uint64_t offset)
{
	struct scanner start = *body;

	scan_u32(&start); /* the event's type */

	uint32_t size = scan_u32(&start);
	struct scanner attr = scan_part(body, size ? size : PERF_ATTR_SIZE_VER0);

	return metadata_add_attr(metadata, attr, *body, offset);
}

/* How the pipes of perf 3 name their tracepoints. */
static void read_event_type(struct metadata *metadata, struct scanner *body)
{
	uint64_t config = scan_u64(body);
	CLEANUP(name_unref) name_t name = scan_text(body, body->left);

	vec_foreach (recorded, &metadata->decoder.attrs)
		if (recorded->attr.type == PERF_TYPE_TRACEPOINT &&
		    recorded->attr.config == config && !recorded->name)
			recorded->name = name_ref(name);
}

static void read_event_update(struct metadata *metadata, struct scanner *body)
{
	uint64_t kind = scan_u64(body);
	int attr = decoder_find_id(&metadata->decoder, scan_u64(body));

	if (attr == NO_ID)
		return;
	if (kind == UPDATE_SCALE) {
		uint64_t bits = scan_u64(body);
		double factor;

		memcpy(&factor, &bits, sizeof(factor));
		if (factor > 0 && factor < (double)UINT64_MAX)
			metadata->scales.items[attr].factor = factor;
	} else if (kind == UPDATE_UNIT || kind == UPDATE_NAME) {
		name_t *slot = kind == UPDATE_UNIT ? &metadata->scales.items[attr].unit
						   : &metadata->decoder.attrs.items[attr].name;

		if (!*slot)
			*slot = scan_text(body, body->left);
	}
}

struct error *metadata_add_record(struct metadata *metadata, const struct raw_record *record)
{
	struct scanner body = scanner_of_record(record);
	uint64_t feature;

	switch (record->header.type) {
	case RECORD_ATTR:
		return read_attr_record(metadata, &body, record->offset);
	case RECORD_EVENT_TYPE:
		read_event_type(metadata, &body);
		break;
	case RECORD_BUILD_ID:
		read_build_id(metadata, record->header.misc, &body);
		break;
	case RECORD_EVENT_UPDATE:
		read_event_update(metadata, &body);
		break;
	case RECORD_FEATURE:
		feature = scan_u64(&body);
		metadata_add_feature(metadata, feature, body, record->offset);
		break;
	default:
		break;
	}
	return body.overrun ? error_short_record(record) : NULL;
}

static bool is_ours(const char *recorded, const char *setting)
{
	AUTO_FREE char *ours = sys_read_string("/proc/sys/kernel/%s", setting);

	return recorded && ours && !strcmp(recorded, ours);
}

void metadata_trust_unchanged_binaries(struct metadata *metadata, uint64_t sample_ns,
				       uint64_t modified_ns)
{
	uint64_t since_ns = metadata->wall_minus_clock_ns + sample_ns;

	if (!is_ours(metadata->machine->host, "hostname") ||
	    !is_ours(metadata->kernel_release, "osrelease"))
		return;
	/* Times count from the boot; a recording of an earlier one is no younger than its file. */
	if (!metadata->wall_minus_clock_ns)
		since_ns += sys_wall_ns() - sys_now_ns() + rings_clock_offset_ns();
	if (modified_ns && modified_ns < since_ns)
		since_ns = modified_ns;
	symbolizer_trust_inodes(metadata->symbolizer, since_ns);
}
