/* Version 0.6 of the header that trace-cmd.dat(5) describes. */
#include "file/perfdata/tracing_data.h"

#include <endian.h>
#include <unistd.h>

#include "event/tracepoint.h"

static void put_name(struct buffer *out, const char *name)
{
	buffer_add(out, name, strlen(name) + 1);
}

/* A file below tracefs's directory of events. */
static void put_file(struct buffer *out, const char *path)
{
	AUTO_VEC struct buffer content = { 0 };

	tracepoint_read_file(&content, path);
	buffer_add_u64(out, content.count);
	buffer_add(out, buffer_text(&content), content.count);
}

static bool is_recorded(const struct decoder *decoder, const char *name)
{
	uint64_t id;

	if (!tracepoint_id(name, &id))
		return false;
	vec_foreach (recorded, &decoder->attrs)
		if (recorded->attr.type == PERF_TYPE_TRACEPOINT && recorded->attr.config == id)
			return true;
	return false;
}

/* By id, since an event may have been given any name. A system may be listed more than once. */
static void put_systems(struct buffer *out, const struct decoder *decoder)
{
	AUTO_STRING_LIST struct string_list names = { 0 };
	AUTO_VEC struct buffer systems = { 0 };
	uint32_t count = 0;

	error_free(tracepoint_match("*:*", &names));
	vec_foreach (name, &names) {
		if (!is_recorded(decoder, *name))
			continue;

		char *event = *name;
		const char *system = strsep(&event, ":");
		AUTO_FREE char *path = xasprintf("%s/%s/format", system, event);

		put_name(&systems, system);
		buffer_add_u32(&systems, 1);
		put_file(&systems, path);
		count++;
	}
	buffer_add_u32(out, count);
	buffer_add(out, buffer_text(&systems), systems.count);
}

static bool has_tracepoint(const struct decoder *decoder)
{
	vec_foreach (recorded, &decoder->attrs)
		if (recorded->attr.type == PERF_TYPE_TRACEPOINT)
			return true;
	return false;
}

void tracing_data_put(struct buffer *out, const struct decoder *decoder)
{
	static const char *const headers[] = { "header_page", "header_event" };
	const unsigned char machine[] = { BYTE_ORDER == BIG_ENDIAN, sizeof(long) };

	if (!has_tracepoint(decoder))
		return;
	put_name(out, "\027\010Dtracing0.6");
	buffer_add(out, machine, sizeof(machine));
	buffer_add_u32(out, (uint32_t)sysconf(_SC_PAGESIZE));
	for (size_t i = 0; i < ARRAY_SIZE(headers); i++) {
		put_name(out, headers[i]);
		put_file(out, headers[i]);
	}
	buffer_add_u32(out, 0); /* ftrace's own events */
	put_systems(out, decoder);
	/* The sizes of three tables that perf does without: kallsyms, printk formats and comms. */
	buffer_repeat(out, '\0', 2 * sizeof(uint32_t) + sizeof(uint64_t));
}
