#include "file/perfdata/describe.h"

#include <limits.h>
#include <sys/utsname.h>

#include "base/ids.h"
#include "file/perfdata/tracing_data.h"
#include "sample/rings.h"
#include "sys/clock.h"

#define WORD sizeof(uint64_t)
/* perf works out how far it has read in a feature by assuming this padding. */
#define STRING_ALIGN 64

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

	buffer_add_u32(out, (uint32_t)size);
	put_text(out, text ? text : "", size);
}

void describe_header(struct buffer *out, uint32_t type, unsigned int misc, size_t size)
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
	describe_header(out, RECORD_BUILD_ID,
			MISC_BUILD_ID_SIZE |
				(kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER),
			fixed + path_size);
	buffer_add_u32(out, UINT32_MAX); /* the host, rather than a virtual machine */
	buffer_add(out, field, sizeof(field));
	put_text(out, path, path_size);
}

void describe_event_name(struct buffer *out, const struct recorded_attr *event)
{
	if (!event->name || !event->ids.count)
		return;

	size_t name_size = padded_size(event->name, 0);

	describe_header(out, RECORD_EVENT_UPDATE, 0, 3 * WORD + name_size);
	buffer_add_u64(out, UPDATE_NAME);
	buffer_add_u64(out, event->ids.items[0]);
	put_text(out, event->name, name_size);
}

void describe_attr(struct buffer *out, const struct perf_event_attr *attr)
{
	struct perf_event_attr copy = *attr;

	copy.size = WRITTEN_ATTR_SIZE;
	buffer_add(out, &copy, WRITTEN_ATTR_SIZE);
}

static void put_events(struct buffer *out, const struct decoder *decoder)
{
	buffer_add_u32(out, (uint32_t)decoder->attrs.count);
	buffer_add_u32(out, WRITTEN_ATTR_SIZE);
	vec_foreach (event, &decoder->attrs) {
		describe_attr(out, &event->attr);
		buffer_add_u32(out, (uint32_t)event->ids.count);
		put_string(out, event->name);
		buffer_add(out, event->ids.items, event->ids.count * WORD);
	}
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
	uint32_t count = 0;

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
			buffer_add_u32(&lists, (uint32_t)cpu->node);
			buffer_repeat(&lists, '\0', 2 * WORD); /* total and free memory */
		}
		id_list_format(&siblings, &text);
		put_string(&lists, buffer_text(&text));
		count++;
	}
	buffer_add_u32(out, count);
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

		buffer_add_u32(out, (uint32_t)(cpu ? cpu->core : NO_ID));
		buffer_add_u32(out, (uint32_t)(cpu ? cpu->socket : NO_ID));
	}
}

/* One moment by the wall clock and by the records', which gives each sample its time of day. */
static void put_clock(struct buffer *out)
{
	const uint64_t times_ns[] = { sys_wall_ns(), sys_now_ns() - rings_clock_offset_ns() };

	buffer_add_u32(out, 1); /* the version */
	buffer_add_u32(out, RING_CLOCK);
	buffer_add(out, times_ns, sizeof(times_ns));
}

void describe_feature(struct buffer *out, enum feature feature, const struct machine *machine,
		      const struct decoder *decoder, const struct buffer *build_ids)
{
	struct utsname system = { 0 };

	uname(&system);
	switch (feature) {
	case FEATURE_TRACING_DATA:
		tracing_data_put(out, decoder);
		break;
	case FEATURE_BUILD_ID:
		buffer_add(out, build_ids->items, build_ids->count);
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
		buffer_add_u32(out, (uint32_t)possible_cpus(machine));
		buffer_add_u32(out, (uint32_t)machine->cpus.count);
		break;
	case FEATURE_CPUDESC:
		put_string(out, machine->cpu_model);
		break;
	case FEATURE_EVENT_DESC:
		put_events(out, decoder);
		break;
	case FEATURE_CPU_TOPOLOGY:
		put_topology(out, machine);
		break;
	case FEATURE_NUMA_TOPOLOGY:
		put_siblings(out, machine, LEVEL_NODE);
		break;
	case FEATURE_CLOCK_DATA:
		put_clock(out);
		break;
	default:
		break;
	}
}
