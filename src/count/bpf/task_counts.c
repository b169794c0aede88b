#include "count/bpf/task_counts.h"

#include <errno.h>
#include <linux/capability.h>

#include "base/nls.h"
#include "base/text.h"
#include "event/open.h"
#include "sys/attribute.h"
#include "sys/bpf.h"
#include "sys/clock.h"
#include "sys/limit.h"
#include "sys/privilege.h"
#include "task/proc.h"

/*
 * Maps are allocated whole, as a context switch cannot wait for memory, and a drain visits every
 * bucket. So they are sized for the threads that exist, with this much room for new ones.
 */
#define SPARE_TASKS 32768
#define SPARE_ENTRIES 4096
#define SPARE_ENTRIES_PER_CPU 1024

/* Allocated as they are needed. */
#define MOST_ARGUMENTS 16384

/* For its maps, programs and links. */
#define DESCRIPTORS 29

/* The kernel lets this errno of its own escape from BPF calls. */
#define KERNEL_ENOTSUPP 524

static const unsigned char image[] = {
#include "count/bpf/task_counts.inc"
};

struct task_counts {
	struct sys_bpf *bpf;
	struct task_counts_setup setup;
	uint64_t epoch, start_ns;
	uint32_t counter_count;
	uint32_t entry_size;
	size_t possible_cpus;
	int cpu_limit; /* above every possible CPU's number */
	struct task_counts_flush
		*flushes; /* each CPU's last; the epoch is 0 if it is not charged */
};

static uint32_t thread_count(void)
{
	AUTO_FREE char *load = sys_read_string("/proc/loadavg");
	const char *slash = load ? strchr(load, '/') : NULL;

	return slash ? (uint32_t)strtoul(slash + 1, NULL, 10) : 0;
}

/* How many CPUs are in a state, and the highest of them. */
static size_t count_cpus(const char *state, int *highest)
{
	AUTO_VEC struct id_list cpus = { 0 };

	sys_read_ids(&cpus, CPU_DIRECTORY "/%s", state);
	if (highest && cpus.count)
		*highest = cpus.items[cpus.count - 1];
	return cpus.count;
}

static void find_namespace(struct task_counts_setup *setup)
{
	struct stat status;

	if (!task_own_namespace(&status))
		return;
	setup->namespace_device = status.st_dev;
	setup->namespace_inode = status.st_ino;
}

/* Later kernels charge maps to the memory cgroup. */
static bool maps_are_locked_memory(void)
{
	AUTO_FREE char *release = sys_read_string("/proc/sys/kernel/osrelease");

	return release && starts_with(release, "5.10.");
}

static struct error *explain_refusal(int errnum)
{
	bool capable = sys_has_capability(CAP_SYS_ADMIN) ||
		       (sys_has_capability(CAP_BPF) && sys_has_capability(CAP_PERFMON));

	if (errnum == -EPERM && !capable)
		return error_new(ERROR_DENIED, _("it needs root, or CAP_BPF and CAP_PERFMON"));
	if (errnum == -EPERM && maps_are_locked_memory() && !sys_has_capability(CAP_SYS_RESOURCE) &&
	    sys_locked_memory_limit() != SIZE_MAX)
		return error_new(ERROR_DENIED,
				 _("on Linux 5.10 it needs more locked memory; raise ulimit -l"));
	if (errnum == -EMFILE)
		return error_new(ERROR_SYSTEM,
				 _("too few file descriptors are left; raise ulimit -n"));
	if (errnum == -EPERM)
		return error_new(ERROR_DENIED, _("a container or security policy forbids it"));
	if (errnum == -EINVAL || errnum == -ENOSYS || errnum == -ENOENT ||
	    errnum == -KERNEL_ENOTSUPP)
		return error_new(ERROR_UNSUPPORTED,
				 _("it needs Linux 5.10 or later with CONFIG_BPF_EVENTS"));
	return error_errno(errnum, _("the kernel refused the program"));
}

static int load(struct task_counts *counts, const struct task_counts_setup *setup)
{
	uint32_t threads = thread_count();
	uint32_t entries = threads + SPARE_ENTRIES +
			   SPARE_ENTRIES_PER_CPU * (uint32_t)count_cpus("online", NULL);
	struct sys_bpf_map maps[] = {
		{ ".rodata.setup", .value = setup, .value_size = sizeof(*setup) },
		{ "counters", .entries = (uint32_t)counts->cpu_limit * counts->counter_count },
		{ "tasks", .entries = threads + entries + SPARE_TASKS },
		{ "even_entries", .entries = entries, .value_size = counts->entry_size },
		{ "odd_entries", .entries = entries, .value_size = counts->entry_size },
		{ "buckets", .value_size = counts->entry_size },
		{ "named", .entries = setup->only_named ? entries : 1 },
		{ "arguments", .entries = setup->args_and_times ? MOST_ARGUMENTS : 1 },
		{ 0 },
		{ 0 },
	};
	size_t count = ARRAY_SIZE(maps) - 2;

	if (!setup->waits)
		maps[count++] = (struct sys_bpf_map){ "pmtop_wake", .is_unused_program = true };
	if (!setup->args_and_times)
		maps[count++] = (struct sys_bpf_map){ "pmtop_exec", .is_unused_program = true };
	return sys_bpf_load(image, sizeof(image), maps, count, &counts->bpf);
}

static bool find_offsets(struct task_counts_setup *setup)
{
	const struct sys_kernel_field fields[] = {
		{ "task_struct", "utime", &setup->task_utime },
		{ "task_struct", "stime", &setup->task_stime },
		{ "task_struct", "mm", &setup->task_mm },
		{ "mm_struct", "arg_start", &setup->mm_arg_start },
		{ "mm_struct", "arg_end", &setup->mm_arg_end },
	};

	/* The program reads pointers of 64 bits. */
	return sizeof(long) == sizeof(uint64_t) && sys_has_capability(CAP_PERFMON) &&
	       !sys_bpf_find_fields(fields, ARRAY_SIZE(fields));
}

/* Waits need Linux 5.18, and a kernel in lockdown refuses to have its memory read. */
static int load_what_works(struct task_counts *counts, struct task_counts_setup *setup)
{
	bool waits = setup->waits, args_and_times = setup->args_and_times && find_offsets(setup);
	int result = -EINVAL;

	for (int with_args_and_times = args_and_times; with_args_and_times >= 0 && result;
	     with_args_and_times--) {
		for (int with_waits = waits; with_waits >= 0 && result; with_waits--) {
			setup->args_and_times = (uint32_t)with_args_and_times;
			setup->waits = (uint32_t)with_waits;
			result = load(counts, setup);
		}
	}
	counts->setup = *setup;
	return result;
}

static int flush(struct task_counts *counts, int cpu, uint64_t epoch)
{
	struct task_counts_flush *argument = &counts->flushes[cpu];

	argument->epoch = epoch;
	argument->start_ns = counts->start_ns;

	int result = sys_bpf_run(counts->bpf, "pmtop_flush", cpu, argument, sizeof(*argument));

	return result == -ENXIO ? 0 : result;
}

struct error *task_counts_open(struct task_counts_setup *setup, struct task_counts **out)
{
	if (!event_reserve_descriptors(DESCRIPTORS))
		return explain_refusal(-EMFILE);

	uint32_t counter_count = setup->counter_count;
	int highest = 0;
	size_t possible_cpus = count_cpus("possible", &highest);
	struct task_counts *counts = xcalloc(1, sizeof(*counts));

	*counts = (struct task_counts){
		.epoch = 1,
		.start_ns = sys_now_ns(),
		.counter_count = counter_count,
		.entry_size = (uint32_t)(offsetof(struct task_counts_entry, counters) +
					 counter_count * sizeof(struct bpf_perf_event_value)),
		.possible_cpus = possible_cpus,
		.cpu_limit = highest + 1,
		.flushes = xcalloc((size_t)highest + 1, sizeof(struct task_counts_flush)),
	};
	find_namespace(setup);

	int result = load_what_works(counts, setup);

	/* Running a program on a chosen CPU is the newest thing that the kernel must offer. */
	if (!result)
		result = flush(counts, 0, 0);
	if (result) {
		task_counts_close(counts);
		return explain_refusal(result);
	}
	*out = counts;
	return NULL;
}

void task_counts_follow(struct task_counts *counts, uint32_t pid)
{
	uint64_t now_ns = sys_now_ns();

	sys_bpf_set(counts->bpf, "named", pid, &now_ns);
}

void task_counts_close(struct task_counts *counts)
{
	if (!counts)
		return;
	/* The kernel frees a map only after a while, and its counters would compete until then. */
	for (int cpu = 0; cpu < counts->cpu_limit; cpu++)
		task_counts_remove_cpu(counts, cpu);
	sys_bpf_unload(counts->bpf);
	event_release_descriptors(DESCRIPTORS);
	free(counts->flushes);
	free(counts);
}

/* A counter that the map refuses reads as missing, and a CPU that is offline stays stopped. */
void task_counts_add_cpu(struct task_counts *counts, int cpu, uint32_t pmu_type,
			 const struct task_counts_counter *counters)
{
	struct task_counts_flush added = { .pmu_type = pmu_type,
					   .first_slot = (uint32_t)cpu * counts->counter_count };
	const struct task_counts_counter *last_open = NULL;

	if (cpu >= counts->cpu_limit)
		return;
	task_counts_remove_cpu(counts, cpu);
	for (uint32_t i = 0; i < counts->counter_count; i++) {
		const struct task_counts_counter *counter = &counters[i];

		if (counter->fd < 0 ||
		    sys_bpf_set(counts->bpf, "counters", added.first_slot + i, &counter->fd)) {
			added.missing |= (uint64_t)counter->expected << i;
			continue;
		}
		added.open |= UINT64_C(1) << i;
		if (!last_open || last_open->group != counter->group)
			added.timed |= UINT64_C(1) << i;
		last_open = counter;
	}
	counts->flushes[cpu] = added;
	flush(counts, cpu, counts->epoch);
}

void task_counts_remove_cpu(struct task_counts *counts, int cpu)
{
	if (cpu >= counts->cpu_limit || !counts->flushes[cpu].epoch)
		return;
	flush(counts, cpu, 0);
	for (uint32_t i = 0; i < counts->counter_count; i++)
		sys_bpf_clear(counts->bpf, "counters", counts->flushes[cpu].first_slot + i);
}

static int read_bucket(const struct task_counts *counts, uint64_t epoch, enum cpu_bucket bucket,
		       const struct task_counts_reader *reader)
{
	size_t size = counts->possible_cpus * counts->entry_size;
	AUTO_FREE char *entries = xcalloc(1, size);
	uint32_t index = (uint32_t)(epoch & 1) * BUCKET_COUNT + bucket;
	int result = sys_bpf_get(counts->bpf, "buckets", index, entries);
	bool used = false;

	for (size_t at = 0; at < size && !result; at += counts->entry_size) {
		const struct task_counts_entry *entry = (const void *)(entries + at);

		if (!entry->last_ns)
			continue;
		if (reader)
			reader->bucket(reader->context, bucket, entry);
		used = true;
	}
	return used ? sys_bpf_set(counts->bpf, "buckets", index, memset(entries, 0, size)) : result;
}

static void take_entry(const void *value, void *context)
{
	const struct task_counts_reader *reader = context;

	if (reader)
		reader->task(reader->context, value);
}

static void take_arguments(const void *value, void *context)
{
	const struct task_counts_reader *reader = context;

	reader->arguments(reader->context, value);
}

struct waiter_search {
	const struct task_counts_reader *reader;
	uint64_t start_ns, end_ns;
	bool is_filtered;
};

static void take_waiter(const void *value, void *context)
{
	const struct waiter_search *search = context;
	const struct task_state *task = value;
	struct task_counts_waits waits = task_waits_between(task, search->start_ns, search->end_ns);

	if ((waits.wait_ns || waits.disk_wait_ns) &&
	    (task->ready_ns || task->place != PLACE_UNSEEN) &&
	    (task->followed || !search->is_filtered || !task->tid))
		search->reader->waiter(search->reader->context, task, waits);
}

static int flush_every_cpu(struct task_counts *counts)
{
	counts->start_ns = sys_now_ns();
	counts->epoch++;
	for (int cpu = 0; cpu < counts->cpu_limit; cpu++) {
		int result = counts->flushes[cpu].epoch ? flush(counts, cpu, counts->epoch) : 0;

		if (result)
			return result;
	}
	return sys_bpf_set(counts->bpf, ".data", 0, &counts->epoch);
}

struct error *task_counts_read(struct task_counts *counts, const struct task_counts_reader *reader)
{
	uint64_t ended = counts->epoch;
	struct waiter_search search = { reader, counts->start_ns,
					.is_filtered = counts->setup.ancestor ||
						       counts->setup.only_named };
	int result = flush_every_cpu(counts);

	/* At once, as a task that runs and leaves again forgets when it left before. */
	search.end_ns = counts->start_ns;
	if (!result && reader && counts->setup.waits)
		result = sys_bpf_scan(counts->bpf, "tasks", take_waiter, &search);
	if (!result && reader && counts->setup.args_and_times)
		result = sys_bpf_drain(counts->bpf, "arguments", take_arguments, (void *)reader);
	if (!result)
		result = sys_bpf_drain(counts->bpf, ended & 1 ? "odd_entries" : "even_entries",
				       take_entry, (void *)reader);
	for (enum cpu_bucket bucket = 0; bucket < BUCKET_COUNT && !result; bucket++)
		result = read_bucket(counts, ended, bucket, reader);
	return result ? error_errno(result, _("the BPF program's counts cannot be read")) : NULL;
}
