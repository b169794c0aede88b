#include "count/bpf/ledger.h"

#include <errno.h>
#include <linux/capability.h>

#include "base/nls.h"
#include "sys/attribute.h"
#include "sys/bpf.h"
#include "sys/privilege.h"
#include "task/proc.h"

/*
 * Maps are allocated whole, as a context switch cannot wait for memory, and a drain visits every
 * bucket. So they are sized for the threads that exist, with this much room for new ones.
 */
#define SPARE_TASKS 32768
#define SPARE_ENTRIES 4096
#define SPARE_ENTRIES_PER_CPU 1024

/* The kernel lets this errno of its own escape from BPF calls. */
#define KERNEL_ENOTSUPP 524

static const unsigned char image[] = {
#include "count/bpf/ledger.inc"
};

struct ledger {
	struct sys_bpf *bpf;
	uint64_t epoch;
	uint32_t counter_count;
	uint32_t entry_size;
	size_t possible_cpus;
	int cpu_limit;		   /* above every possible CPU's number */
	struct ledger_turn *turns; /* each CPU's last; the epoch is 0 if it is not charged */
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

static void find_namespace(struct ledger_setup *setup)
{
	struct stat status;

	if (!task_own_namespace(&status))
		return;
	setup->namespace_device = status.st_dev;
	setup->namespace_inode = status.st_ino;
}

static struct error *explain_refusal(int errnum)
{
	bool capable = sys_has_capability(CAP_SYS_ADMIN) ||
		       (sys_has_capability(CAP_BPF) && sys_has_capability(CAP_PERFMON));

	if (errnum == -EPERM && !capable)
		return error_new(ERROR_DENIED, _("it needs root, or CAP_BPF and CAP_PERFMON"));
	if (errnum == -EPERM)
		return error_new(ERROR_DENIED, _("a container or security policy forbids it"));
	if (errnum == -EINVAL || errnum == -ENOSYS || errnum == -ENOENT ||
	    errnum == -KERNEL_ENOTSUPP)
		return error_new(ERROR_UNSUPPORTED,
				 _("it needs Linux 5.10 or later with CONFIG_BPF_EVENTS"));
	return error_errno(errnum, _("the kernel refused the program"));
}

static int load(struct ledger *ledger, const struct ledger_setup *setup)
{
	uint32_t threads = thread_count();
	uint32_t entries = threads + SPARE_ENTRIES +
			   SPARE_ENTRIES_PER_CPU * (uint32_t)count_cpus("online", NULL);
	const struct sys_bpf_map maps[] = {
		{ ".rodata.setup", .value = setup, .value_size = sizeof(*setup) },
		{ "counters", .entries = (uint32_t)ledger->cpu_limit * ledger->counter_count },
		{ "tasks", .entries = threads + entries + SPARE_TASKS },
		{ "even_entries", .entries = entries, .value_size = ledger->entry_size },
		{ "odd_entries", .entries = entries, .value_size = ledger->entry_size },
		{ "rests", .value_size = ledger->entry_size },
	};

	return sys_bpf_load(image, sizeof(image), maps, ARRAY_SIZE(maps), &ledger->bpf);
}

static int turn(struct ledger *ledger, int cpu, uint64_t epoch)
{
	struct ledger_turn *argument = &ledger->turns[cpu];

	argument->epoch = epoch;

	int result = sys_bpf_run(ledger->bpf, "ledger_turn", cpu, argument, sizeof(*argument));

	return result == -ENXIO ? 0 : result;
}

struct error *ledger_open(uint32_t counter_count, uint32_t ancestor, struct ledger **out)
{
	struct ledger_setup setup = { .counter_count = counter_count, .ancestor = ancestor };
	int highest = 0;
	size_t possible_cpus = count_cpus("possible", &highest);
	struct ledger *ledger = xcalloc(1, sizeof(*ledger));

	*ledger = (struct ledger){
		.epoch = 1,
		.counter_count = counter_count,
		.entry_size = (uint32_t)(offsetof(struct ledger_entry, counters) +
					 counter_count * sizeof(struct bpf_perf_event_value)),
		.possible_cpus = possible_cpus,
		.cpu_limit = highest + 1,
		.turns = xcalloc((size_t)highest + 1, sizeof(struct ledger_turn)),
	};
	find_namespace(&setup);

	int result = load(ledger, &setup);

	/* Running a program on a chosen CPU is the newest thing that the kernel must offer. */
	if (!result)
		result = turn(ledger, 0, 0);
	if (result) {
		ledger_close(ledger);
		return explain_refusal(result);
	}
	*out = ledger;
	return NULL;
}

void ledger_close(struct ledger *ledger)
{
	if (!ledger)
		return;
	/* The kernel frees a map only after a while, and its counters would compete until then. */
	for (int cpu = 0; cpu < ledger->cpu_limit; cpu++)
		ledger_remove_cpu(ledger, cpu);
	sys_bpf_unload(ledger->bpf);
	free(ledger->turns);
	free(ledger);
}

/* A counter that the map refuses reads as missing, and a CPU that is offline stays stopped. */
void ledger_add_cpu(struct ledger *ledger, int cpu, uint32_t lane,
		    const struct ledger_counter *counters)
{
	struct ledger_turn added = { .lane = lane,
				     .first_slot = (uint32_t)cpu * ledger->counter_count };
	const struct ledger_counter *last_open = NULL;

	if (cpu >= ledger->cpu_limit)
		return;
	ledger_remove_cpu(ledger, cpu);
	for (uint32_t i = 0; i < ledger->counter_count; i++) {
		const struct ledger_counter *counter = &counters[i];

		if (counter->fd < 0 ||
		    sys_bpf_set(ledger->bpf, "counters", added.first_slot + i, &counter->fd)) {
			added.missing |= (uint32_t)counter->expected << i;
			continue;
		}
		added.open |= 1U << i;
		if (!last_open || last_open->group != counter->group)
			added.timed |= 1U << i;
		last_open = counter;
	}
	ledger->turns[cpu] = added;
	turn(ledger, cpu, ledger->epoch);
}

void ledger_remove_cpu(struct ledger *ledger, int cpu)
{
	if (cpu >= ledger->cpu_limit || !ledger->turns[cpu].epoch)
		return;
	turn(ledger, cpu, 0);
	for (uint32_t i = 0; i < ledger->counter_count; i++)
		sys_bpf_clear(ledger->bpf, "counters", ledger->turns[cpu].first_slot + i);
}

static int read_rest(const struct ledger *ledger, uint64_t epoch, enum ledger_rest rest,
		     const struct ledger_reader *reader)
{
	size_t size = ledger->possible_cpus * ledger->entry_size;
	AUTO_FREE char *entries = xcalloc(1, size);
	uint32_t index = (uint32_t)(epoch & 1) * REST_COUNT + rest;
	int result = sys_bpf_get(ledger->bpf, "rests", index, entries);
	bool used = false;

	for (size_t at = 0; at < size && !result; at += ledger->entry_size) {
		const struct ledger_entry *entry = (const void *)(entries + at);

		if (!entry->last_ns)
			continue;
		if (reader)
			reader->rest(reader->context, rest, entry);
		used = true;
	}
	return used ? sys_bpf_set(ledger->bpf, "rests", index, memset(entries, 0, size)) : result;
}

static void take_entry(const void *value, void *context)
{
	const struct ledger_reader *reader = context;

	if (reader)
		reader->task(reader->context, value);
}

static int turn_every_cpu(struct ledger *ledger)
{
	ledger->epoch++;
	for (int cpu = 0; cpu < ledger->cpu_limit; cpu++) {
		int result = ledger->turns[cpu].epoch ? turn(ledger, cpu, ledger->epoch) : 0;

		if (result)
			return result;
	}
	return sys_bpf_set(ledger->bpf, ".data", 0, &ledger->epoch);
}

struct error *ledger_read(struct ledger *ledger, const struct ledger_reader *reader)
{
	uint64_t ended = ledger->epoch;
	int result = turn_every_cpu(ledger);

	if (!result)
		result = sys_bpf_drain(ledger->bpf, ended & 1 ? "odd_entries" : "even_entries",
				       take_entry, (void *)reader);
	for (enum ledger_rest rest = 0; rest < REST_COUNT && !result; rest++)
		result = read_rest(ledger, ended, rest, reader);
	return result ? error_errno(result, _("the BPF program's counts cannot be read")) : NULL;
}
