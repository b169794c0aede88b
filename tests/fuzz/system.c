/* What the kernel and other processes write: files in /proc, JIT maps and jitdump files. */
#include <unistd.h>

#include "base/write.h"
#include "count/cpu_counters.h"
#include "event/processor.h"
#include "fuzz.h"
#include "symbol/jit.h"
#include "symbol/jitdump.h"
#include "symbol/kallsyms.h"
#include "symbol/mapping.h"
#include "sys/fs.h"
#include "task/cgroup.h"
#include "task/proc.h"

static const struct buffer *every_file;

/* The linker's --wrap sends every call of sys_read_file here. */
__typeof__(sys_read_file) __wrap_sys_read_file, __real_sys_read_file;

PRINTF_LIKE(2, 3) int __wrap_sys_read_file(struct buffer *out, const char *path, ...)
{
	va_list args;

	if (every_file) {
		buffer_clear(out);
		buffer_add(out, every_file->items, every_file->count);
		return 0;
	}
	va_start(args, path);
	AUTO_FREE char *full = xvasprintf(path, args);
	va_end(args);
	return __real_sys_read_file(out, "%s", full);
}

static void read_mapping(const struct mapping *mapping, void *context UNUSED)
{
	require(mapping_path_length(mapping) <= strlen(mapping->path));
}

static void read_task(void)
{
	struct task_stat stat;
	struct task_owner owner;
	uint64_t runtime;

	if (task_read_stat(1, NO_ID, &stat) == 0)
		require(strnlen(stat.comm, COMM_MAX) < COMM_MAX);
	task_read_owner(1, &owner);
	task_read_runtime(1, 1, &runtime);
	name_unref(task_read_cmdline(1));

	CLEANUP(name_unref) name_t cgroup = task_read_cgroup(1, 1);

	name_unref(cgroup_label(cgroup));
	mappings_of_process(1, read_mapping, NULL);
}

static void read_cpuinfo(void)
{
	CLEANUP(machine_unref) struct machine *machine = machine_create();

	processor_identify(machine);
}

static void read_cpu_times(void)
{
	CLEANUP(frame_unref) struct frame *frame = fuzz_frame();
	struct host host = { .machine = frame->machine };
	struct event_groups groups = { .host = &host };
	struct target target = { 0 };
	struct cpu_counters *cpus = cpu_counters_open(&groups, &target, CPUS_TIMES_ONLY);

	frame_cpu_row(frame, 0)->capacity = quantity_exact(frame->interval_ns);
	cpu_counters_sum(cpus, QUANTITY_BIT(IOWAIT) | QUANTITY_BIT(STEAL), frame);
	cpu_counters_sum(cpus, QUANTITY_BIT(IOWAIT) | QUANTITY_BIT(STEAL), frame);
	cpu_counters_close(cpus);
}

/* The addresses worth looking up are those that the lines begin with, and their neighbours. */
static void for_each_address(const struct buffer *input, void (*look_up)(void *, uint64_t),
			     void *table)
{
	for (const char *line = input->items; line; line = strchr(line, '\n')) {
		line += *line == '\n';
		for (uint64_t offset = 0; offset < 3; offset++)
			look_up(table, strtoull(line, NULL, 16) - 1 + offset);
	}
}

static void look_up_kernel(void *symbols, uint64_t address)
{
	struct kernel_function function;

	if (kallsyms_find(symbols, address, &function))
		free(xstrdup(function.name));
}

void fuzz_proc(const struct buffer *input)
{
	AUTO_VEC struct id_list cpus = { 0 };
	CLEANUP(kallsyms_destroy) struct kallsyms *symbols = kallsyms_open(fuzz_file(input));

	while (!kallsyms_step(symbols))
		continue;
	for_each_address(input, look_up_kernel, symbols);
	id_list_parse(&cpus, input->items);

	every_file = input;
	read_task();
	read_cpuinfo();
	read_cpu_times();
	free(cgroup_mount());
	mappings_of_modules(read_mapping, NULL);
	every_file = NULL;
}

static void look_up_jit(void *context, uint64_t address)
{
	struct object *object = context;

	name_unref(object->ops->symbol(object, address));
}

void fuzz_jit(const struct buffer *input)
{
	AUTO_FREE char *path = xasprintf("/tmp/perf-%d.map", getpid());

	require(!replace_file(path, input, REPLACE_CACHED));

	CLEANUP(object_unref) struct object *object = jit_create(getpid(), NULL);

	unlink(path);
	while (!object->ops->step(object))
		continue;
	for_each_address(input, look_up_jit, object);
}

/* The seeds' code lies below 0x100, and their times below 4. */
void fuzz_jitdump(const struct buffer *input)
{
	struct regular_file file;

	require(!sys_regular_open(&file, fuzz_file(input), 0));

	CLEANUP(jitdump_destroy) struct jitdump *dump = jitdump_create(file);

	while (!jitdump_step(dump))
		continue;
	for (uint64_t address = 0; address < 0x100; address += 0x10) {
		for (uint64_t time_ns = 0; time_ns < 4; time_ns++) {
			struct time_span span = { time_ns, 2 * time_ns };
			CLEANUP(name_unref) name_t name = jitdump_find(dump, address, span);

			require(!name || !jitdump_is_damaged(dump));
			jitdump_replaces(dump, address, span);
		}
		name_unref(jitdump_find(dump, address, ANY_TIME));
	}
}
