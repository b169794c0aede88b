#include "sample/synthesize.h"

#include <limits.h>
#include <sys/mman.h>

#include "base/text.h"
#include "base/units.h"
#include "symbol/mapping.h"
#include "task/proc.h"

/* What sample_id_all appends, given the live sample_type. */
struct trailer {
	int32_t pid, tid;
	uint64_t time_ns;
	uint32_t cpu, reserved;
	uint64_t id;
};

struct mmap_fields {
	int32_t pid, tid;
	uint64_t start, length, offset;
};

struct mmap2_fields {
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
};

struct synthesis {
	struct record_sink *sink;
	struct trailer trailer;
	uint64_t text_end;
	struct buffer record;
	struct error *error;
};

static void begin(struct buffer *record, uint32_t type, uint16_t misc)
{
	struct perf_event_header header = { .type = type, .misc = misc };

	buffer_clear(record);
	buffer_add(record, &header, sizeof(header));
}

static void put_text(struct buffer *record, const char *text)
{
	buffer_add(record, text, strnlen(text, PATH_MAX - 1));
	buffer_repeat(record, '\0', sizeof(uint64_t) - record->count % sizeof(uint64_t));
}

static void end(struct buffer *record, const struct trailer *trailer)
{
	buffer_add(record, trailer, sizeof(*trailer));
	record_set_size(record);
}

static void deliver(struct synthesis *synthesis, const char *text)
{
	put_text(&synthesis->record, text);
	end(&synthesis->record, &synthesis->trailer);
	if (!synthesis->error)
		synthesis->error = synthesis->sink->write(synthesis->sink, synthesis->record.items,
							  synthesis->record.count);
}

static void put_mapping(const struct mapping *mapping, void *context)
{
	struct synthesis *synthesis = context;
	pid_t pid = synthesis->trailer.pid;
	bool kernel = pid == KERNEL_PID;
	struct mmap_fields fields = { pid, synthesis->trailer.tid, mapping->start, mapping->length,
				      mapping->offset };
	struct mmap2_fields file = { mapping->major,	    mapping->minor, mapping->inode, 0,
				     PROT_READ | PROT_EXEC, MAP_PRIVATE };

	begin(&synthesis->record, kernel ? PERF_RECORD_MMAP : PERF_RECORD_MMAP2,
	      kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
	buffer_add(&synthesis->record, &fields, sizeof(fields));
	if (!kernel)
		buffer_add(&synthesis->record, &file, sizeof(file));
	deliver(synthesis, mapping->path);
}

static void put_kernel_mapping(const struct mapping *mapping, void *context)
{
	const struct synthesis *synthesis = context;
	struct mapping whole = *mapping;

	if (starts_with(whole.path, KERNEL_PATH))
		whole.length = excess(synthesis->text_end, whole.start);
	put_mapping(&whole, context);
}

static void put_comm(struct synthesis *synthesis, pid_t tid)
{
	int32_t ids[] = { synthesis->trailer.pid, tid };
	struct task_stat stat;

	if (task_read_stat(synthesis->trailer.pid, tid, &stat))
		return;
	begin(&synthesis->record, PERF_RECORD_COMM, 0);
	buffer_add(&synthesis->record, ids, sizeof(ids));
	deliver(synthesis, stat.comm);
}

struct error *synthesize_kernel(struct record_sink *sink, uint64_t id, uint64_t text_end)
{
	struct synthesis synthesis = { .sink = sink,
				       .trailer = { .pid = KERNEL_PID, .id = id },
				       .text_end = text_end };

	mappings_of_kernel(put_kernel_mapping, &synthesis);
	vec_free(&synthesis.record);
	return synthesis.error;
}

struct error *synthesize_process(struct record_sink *sink, uint64_t id, pid_t pid)
{
	struct synthesis synthesis = { .sink = sink,
				       .trailer = { .pid = pid, .tid = pid, .id = id } };
	AUTO_VEC struct id_list tids = { 0 };

	task_list_threads(pid, &tids);
	vec_foreach (tid, &tids)
		put_comm(&synthesis, *tid);
	vec_free(&synthesis.record);
	return synthesis.error ? synthesis.error : synthesize_mappings(sink, id, pid, 0);
}

struct error *synthesize_mappings(struct record_sink *sink, uint64_t id, pid_t pid,
				  uint64_t time_ns)
{
	struct synthesis synthesis = {
		.sink = sink, .trailer = { .pid = pid, .tid = pid, .time_ns = time_ns, .id = id }
	};

	mappings_of_process(pid, put_mapping, &synthesis);
	vec_free(&synthesis.record);
	return synthesis.error;
}

void synthesize_loss(struct buffer *record, uint64_t id, uint64_t lost)
{
	begin(record, PERF_RECORD_LOST_SAMPLES, 0);
	buffer_add(record, &lost, sizeof(lost));
	end(record, &(struct trailer){ .id = id });
}

void synthesize_sample(struct buffer *record, const struct record *sample)
{
	struct words chain = sample->sample.callchain;
	bool in_kernel = chain.count && words_at(chain, 0) == PERF_CONTEXT_KERNEL;
	struct {
		uint64_t id, ip;
		int32_t pid, tid;
		uint64_t time_ns;
		int32_t cpu, reserved;
		uint64_t period, depth;
	} fields = { sample->id,
		     chain.count > 1 ? words_at(chain, 1) : 0,
		     sample->pid,
		     sample->tid,
		     sample->time_ns,
		     sample->cpu,
		     0,
		     sample->sample.period,
		     chain.count };

	begin(record, PERF_RECORD_SAMPLE,
	      in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
	buffer_add(record, &fields, sizeof(fields));
	if (chain.count)
		buffer_add(record, chain.bytes, chain.count * sizeof(uint64_t));
	record_set_size(record);
}
