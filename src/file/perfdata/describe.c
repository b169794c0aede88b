#include "file/perfdata/describe.h"

#include <limits.h>
#include <sys/utsname.h>

#include "base/ids.h"

#define WORD sizeof(uint64_t)
/* perf works out how far it has read in a feature by assuming this padding. */
#define STRING_ALIGN 64

static void put_u32(struct buffer *out, size_t number)
{
	buffer_add(out, &(uint32_t){ (uint32_t)number }, sizeof(uint32_t));
}

static void put_u64(struct buffer *out, uint64_t number)
{
	buffer_add(out, &number, sizeof(number));
}

/* The text with at least one NUL, in as many bytes as keep what follows it aligned. */
static size_t padded_size(const char *text, size_t before)
{
	return (before + strnlen(text, PATH_MAX) + WORD) / WORD * WORD - before;
}

static void put_text(struct buffer *out, const char *text, size_t size)
{
	size_t length = strnlen(text, size - 1);

	buffer_add(out, text, length);
	buffer_repeat(out, '\0', size - length);
}

static void put_string(struct buffer *out, const char *text)
{
	size_t size = (strlen(text ? text : "") / STRING_ALIGN + 1) * STRING_ALIGN;

	put_u32(out, size);
	put_text(out, text ? text : "", size);
}

static void put_header(struct buffer *out, uint32_t type, unsigned int misc, size_t size)
{
	struct perf_event_header header = { type, (uint16_t)misc, (uint16_t)size };

	buffer_add(out, &header, sizeof(header));
}

void describe_build_id(struct buffer *out, const char *path, const struct build_id *id, bool kernel)
{
	size_t fixed = sizeof(struct perf_event_header) + sizeof(int32_t) + BUILD_ID_FIELD_SIZE;
	size_t path_size = padded_size(path, fixed);
	unsigned char field[BUILD_ID_FIELD_SIZE] = { [BUILD_ID_MAX] = id->size };

	memcpy(field, id->bytes, id->size);
	put_header(out, RECORD_BUILD_ID,
		   MISC_BUILD_ID_SIZE | (kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER),
		   fixed + path_size);
	put_u32(out, UINT32_MAX); /* the host, rather than a virtual machine */
	buffer_add(out, field, sizeof(field));
	put_text(out, path, path_size);
}

void describe_event_name(struct buffer *out, const struct recorded_attr *event)
{
	if (!event->name || !event->ids.count)
		return;

	size_t name_size = padded_size(event->name, 0);

	put_header(out, RECORD_EVENT_UPDATE, 0, 3 * WORD + name_size);
	put_u64(out, UPDATE_NAME);
	put_u64(out, event->ids.items[0]);
	put_text(out, event->name, name_size);
}

static void put_events(struct buffer *out, const struct decoder *decoder)
{
	put_u32(out, decoder->attrs.count);
	put_u32(out, WRITTEN_ATTR_SIZE);
	vec_foreach (event, &decoder->attrs) {
		describe_attr(out, &event->attr);
		put_u32(out, event->ids.count);
		put_string(out, event->name);
		buffer_add(out, event->ids.items, event->ids.count * WORD);
	}
}

void describe_attr(struct buffer *out, const struct perf_event_attr *attr)
{
	struct perf_event_attr copy = *attr;

	copy.size = WRITTEN_ATTR_SIZE;
	buffer_add(out, &copy, WRITTEN_ATTR_SIZE);
}

enum level { LEVEL_SOCKET, LEVEL_CORE, LEVEL_NODE };

static bool are_siblings(const struct cpu_info *a, const struct cpu_info *b, enum level level)
{
	if (level == LEVEL_NODE)
		return a->node == b->node;
	return a->socket == b->socket && (level == LEVEL_SOCKET || a->core == b->core);
}

/* The number of sockets, cores or nodes, then the CPUs of each. */
static void put_siblings(struct buffer *out, const struct machine *machine, enum level level)
{
	AUTO_VEC struct buffer lists = { 0 };
	size_t count = 0;

	vec_foreach (cpu, &machine->cpus) {
		AUTO_VEC struct id_list siblings = { 0 };
		AUTO_VEC struct buffer text = { 0 };

		vec_foreach (other, &machine->cpus)
			if (are_siblings(cpu, other, level))
				id_list_add(&siblings, other->id);
		if (!siblings.count || siblings.items[0] != cpu->id ||
		    (level == LEVEL_NODE && cpu->node == NO_ID))
			continue;
		if (level == LEVEL_NODE) {
			put_u32(&lists, (size_t)cpu->node);
			buffer_repeat(&lists, '\0', 2 * WORD); /* total and free memory */
		}
		id_list_format(&siblings, &text);
		put_string(&lists, buffer_text(&text));
		count++;
	}
	put_u32(out, count);
	buffer_add(out, lists.items, lists.count);
}

static size_t possible_cpus(const struct machine *machine)
{
	return machine->cpus.count ? (size_t)machine->cpus.items[machine->cpus.count - 1].id + 1
				   : 0;
}

static void put_topology(struct buffer *out, const struct machine *machine)
{
	put_siblings(out, machine, LEVEL_SOCKET);
	put_siblings(out, machine, LEVEL_CORE);
	for (size_t id = 0; id < possible_cpus(machine); id++) {
		const struct cpu_info *cpu = machine_find_cpu(machine, (int)id);

		put_u32(out, (size_t)(cpu ? cpu->core : NO_ID));
		put_u32(out, (size_t)(cpu ? cpu->socket : NO_ID));
	}
}

static void put_feature(struct buffer *out, enum feature feature,
			const struct description *description)
{
	const struct machine *machine = description->machine;
	struct utsname system = { 0 };

	uname(&system);
	switch (feature) {
	case FEATURE_BUILD_ID:
		buffer_add(out, description->build_ids->items, description->build_ids->count);
		break;
	case FEATURE_HOSTNAME:
		put_string(out, machine->host);
		break;
	case FEATURE_OSRELEASE:
		put_string(out, system.release);
		break;
	case FEATURE_ARCH:
		put_string(out, system.machine);
		break;
	case FEATURE_NRCPUS:
		put_u32(out, possible_cpus(machine));
		put_u32(out, machine->cpus.count);
		break;
	case FEATURE_CPUDESC:
		put_string(out, machine->cpu_model);
		break;
	case FEATURE_EVENT_DESC:
		put_events(out, description->decoder);
		break;
	case FEATURE_CPU_TOPOLOGY:
		put_topology(out, machine);
		break;
	case FEATURE_NUMA_TOPOLOGY:
		put_siblings(out, machine, LEVEL_NODE);
		break;
	default:
		break;
	}
}

void describe_features(struct buffer *out, const struct description *description, uint64_t offset,
		       struct file_header *header)
{
	AUTO_VEC VEC(struct section) sections = { 0 };
	AUTO_VEC struct buffer bodies = { 0 };

	for (enum feature feature = 0; feature <= FEATURE_NUMA_TOPOLOGY; feature++) {
		size_t start = bodies.count;

		put_feature(&bodies, feature, description);
		if (bodies.count == start)
			continue;
		vec_push(&sections, (struct section){ start, bodies.count - start });
		header->features[0] |= UINT64_C(1) << feature;
	}
	vec_foreach (section, &sections) {
		section->offset += offset + sections.count * sizeof(*section);
		buffer_add(out, section, sizeof(*section));
	}
	buffer_add(out, bodies.items, bodies.count);
}
