/*
 * Charges what a CPU's counters advanced by to the task that is leaving it.
 *
 * Only helpers are used, and task pointers are opaque keys, so the kernel needs no BTF; the few
 * fields that args_and_times needs are read at offsets that user space finds. Entries change
 * only where nothing else on the CPU can interrupt: at a switch, and in pmtop_flush.
 */
#include "shared.h"

#include <bpf/bpf_helpers.h>
#include <linux/sched.h>
#include <stdbool.h>

char licence[] SEC("license") = "Dual MIT/GPL";

const volatile struct task_counts_setup setup SEC(".rodata.setup") = {};

/* A CPU whose epoch is older missed a flush, as by being offline, and its baseline is stale. */
__u64 oldest_epoch = 1;

/* Of a task's state. Idle kernel threads and frozen tasks are uninterruptible, but add no load. */
#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_NOLOAD 0x400
#define TASK_FROZEN 0x8000

struct cpu_state {
	struct task_counts_flush flush;
	__u64 idle; /* the address of its idle task, once that was seen */
	__u64 since_ns;
	struct bpf_perf_event_value baseline[TASK_COUNTS_COUNTERS_MAX];
};

/* User space sets the sizes that depend on the machine and the events. */
#define MAP(name, kind, key_type, value_type, entries)  \
	struct {                                        \
		__uint(type, BPF_MAP_TYPE_##kind);      \
		__uint(key_size, sizeof(key_type));     \
		__uint(value_size, sizeof(value_type)); \
		__uint(max_entries, entries);           \
	} name SEC(".maps")

MAP(counters, PERF_EVENT_ARRAY, __u32, __u32, 1);
MAP(cpus, PERCPU_ARRAY, __u32, struct cpu_state, 1);
MAP(tasks, HASH, __u64, struct task_state, 1);
/* One epoch's entries are drained while the next one's are charged. */
MAP(even_entries, HASH, __u64, struct task_counts_entry, 1);
MAP(odd_entries, HASH, __u64, struct task_counts_entry, 1);
MAP(buckets, PERCPU_ARRAY, __u32, struct task_counts_entry, 2 * BUCKET_COUNT);
/* From a pid to a time by which its process had started. */
MAP(named, HASH, __u32, __u64, 1);
MAP(scratch, PERCPU_ARRAY, __u32, struct task_counts_arguments, 1);

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(key_size, sizeof(__u64));
	__uint(value_size, sizeof(struct task_counts_arguments));
	__uint(max_entries, 1);
} arguments SEC(".maps");

static const struct task_counts_entry blank_entry;

/* Hashing is much of a switch's cost, so keys are one word. Two alike are a 1 in 2^64 chance. */
static __always_inline __u64 mix(__u64 key, __u64 word)
{
	key = (key ^ word) * 0x9e3779b97f4a7c15;
	return key ^ key >> 32;
}

/* The namespace helper fails late in an exit, and for a task of another namespace. */
static __always_inline void read_ids(struct task_state *task)
{
	struct bpf_pidns_info ids;

	if (!setup.namespace_inode) {
		__u64 both = bpf_get_current_pid_tgid();

		task->pid = both >> 32;
		task->tid = (__u32)both;
	} else if (!bpf_get_ns_current_pid_tgid(setup.namespace_device, setup.namespace_inode, &ids,
						sizeof(ids))) {
		task->pid = ids.tgid;
		task->tid = ids.pid;
	}
}

/* The key is the running task's address. NULL if the map is full. */
static __always_inline struct task_state *current_state(__u64 key)
{
	struct task_state *known = bpf_map_lookup_elem(&tasks, &key);

	/* Its creation and a wakeup happen in another task, which cannot read its ids. */
	if (known && (setup.waits || setup.only_named) && !known->tid)
		read_ids(known);
	if (known)
		return known;

	struct task_state task = { .serial = mix(key, bpf_ktime_get_ns()) };

	read_ids(&task);
	bpf_map_update_elem(&tasks, &key, &task, BPF_NOEXIST);
	return bpf_map_lookup_elem(&tasks, &key);
}

static __always_inline bool is_followed(struct task_state *task)
{
	if (setup.only_named && !task->followed) {
		__u32 pid = task->pid;
		const __u64 *born_by = bpf_map_lookup_elem(&named, &pid);

		task->followed = born_by && task->process_birth <= *born_by;
	}
	return task->followed || !(setup.ancestor || setup.only_named);
}

static __always_inline __u64 read_word(__u64 address)
{
	__u64 word = 0;

	bpf_probe_read_kernel(&word, sizeof(word), (const void *)address);
	return word;
}

static __always_inline void identify(struct task_counts_task *out, struct task_state *task,
				     __u64 epoch)
{
	task->changed = false;
	if (task->exiting && !task->ended_epoch)
		task->ended_epoch = epoch;
	if (task->exiting)
		out->life = task->ended_epoch == epoch ? LIFE_ENDED : LIFE_LINGERING;
	if (setup.args_and_times && task->exiting) {
		out->utime = read_word(bpf_get_current_task() + setup.task_utime);
		out->stime = read_word(bpf_get_current_task() + setup.task_stime);
		task->changed = true;
	}
	out->birth = task->birth;
	out->serial = task->serial;
	out->process_birth = task->process_birth;
	out->pid = task->pid;
	out->tid = task->tid;
	out->ppid = task->ppid;
	out->uid = (__u32)bpf_get_current_uid_gid();
	bpf_get_current_comm(out->comm, sizeof(out->comm));
}

static __always_inline struct task_counts_entry *bucket_entry(const struct cpu_state *cpu,
							      enum cpu_bucket bucket)
{
	__u32 key = (cpu->flush.epoch & 1) * BUCKET_COUNT + bucket;

	return bpf_map_lookup_elem(&buckets, &key);
}

static __always_inline struct task_counts_entry *task_entry(const struct cpu_state *cpu,
							    void *entries, struct task_state *task)
{
	__u64 cgroup = bpf_get_current_cgroup_id();
	__u64 key = mix(task->serial + cpu->flush.pmu_type, cgroup);
	struct task_counts_entry *entry = bpf_map_lookup_elem(entries, &key);

	if (entry && !task->changed)
		return entry;
	read_ids(task);
	if (!task->tid)
		return bucket_entry(cpu, BUCKET_FOREIGN);
	if (!entry) {
		bpf_map_update_elem(entries, &key, &blank_entry, BPF_NOEXIST);
		entry = bpf_map_lookup_elem(entries, &key);
		if (!entry)
			return bucket_entry(cpu, BUCKET_OVERFLOW);
	}
	entry->task.cgroup = cgroup;
	identify(&entry->task, task, cpu->flush.epoch);
	return entry;
}

/* The task got the CPU when that was last charged, so switching in needs no lookup of its own. */
static __always_inline void end_wait(const struct cpu_state *cpu, struct task_state *task,
				     struct task_counts_entry *entry)
{
	struct task_counts_waits waits =
		task_waits_between(task, cpu->flush.start_ns, cpu->since_ns);

	task->place = PLACE_ON_CPU;
	if (!entry)
		return;
	entry->waits.wait_ns += waits.wait_ns;
	entry->waits.disk_wait_ns += waits.disk_wait_ns;
}

/* Where the running task's counts go; NULL for nowhere. Gives its state, if it is followed. */
static __always_inline struct task_counts_entry *current_entry(struct cpu_state *cpu, __u64 address,
							       struct task_state **state)
{
	if (!cpu->idle && !bpf_get_current_pid_tgid())
		cpu->idle = address;
	if (address == cpu->idle)
		return bucket_entry(cpu, BUCKET_IDLE);

	struct task_state *task = current_state(address);

	if (!task)
		return bucket_entry(cpu, BUCKET_OVERFLOW);
	if (!is_followed(task))
		return NULL;

	struct task_counts_entry *entry;

	/* With a constant map in each branch, the kernel inlines the lookups. */
	if (cpu->flush.epoch & 1)
		entry = task_entry(cpu, &odd_entries, task);
	else
		entry = task_entry(cpu, &even_entries, task);
	if (setup.waits)
		end_wait(cpu, task, entry);
	*state = task;
	return entry;
}

/* Moves the baseline whether or not there is an entry, or the next task would get a spike. */
static __always_inline void charge(struct cpu_state *cpu, struct task_counts_entry *entry)
{
	__u64 now = bpf_ktime_get_ns(), enabled = 0, running = 0;

	if (entry) {
		entry->time_ns += now - cpu->since_ns;
		entry->last_ns = now;
		entry->unread |= cpu->flush.missing;
	}
	cpu->since_ns = now;
	for (__u32 i = 0; i < TASK_COUNTS_COUNTERS_MAX && i < setup.counter_count; i++) {
		struct bpf_perf_event_value *baseline = &cpu->baseline[i];
		__u32 slot = cpu->flush.first_slot + i;
		__u64 bit = 1ULL << i, before = baseline->counter;

		if (cpu->flush.timed & bit) {
			enabled = baseline->enabled;
			running = baseline->running;
			bpf_perf_event_read_value(&counters, slot, baseline, sizeof(*baseline));
			enabled = baseline->enabled - enabled;
			running = baseline->running - running;
		} else if (cpu->flush.open & bit) {
			baseline->counter = bpf_perf_event_read(&counters, slot);
		} else {
			continue;
		}
		if (!entry)
			continue;
		/* A failed read leaves zeros. A CPU that was offline leaves frozen times. */
		if ((__s64)enabled <= 0) {
			entry->unread |= bit;
			continue;
		}
		entry->counters[i].counter += baseline->counter - before;
		entry->counters[i].enabled += enabled;
		entry->counters[i].running += running;
	}
}

static __always_inline struct cpu_state *this_cpu(void)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(&cpus, &zero);
}

/* Returns whether it went to sleep. */
static __always_inline bool leave(struct task_state *task, __u64 now, bool preempted, __u32 state)
{
	bool sleeps = !preempted && state;

	task->left_ns = now;
	task->ready_ns = sleeps ? 0 : now;
	if (!sleeps)
		task->place = PLACE_PREEMPTED;
	else if ((state & (TASK_UNINTERRUPTIBLE | TASK_NOLOAD | TASK_FROZEN)) ==
		 TASK_UNINTERRUPTIBLE)
		task->place = PLACE_UNINTERRUPTIBLE;
	else
		task->place = PLACE_ASLEEP;
	return sleeps;
}

/* Its arguments: whether it is a preemption, the two tasks, and from Linux 5.18 the first's state.
 */
SEC("raw_tp/sched_switch")
int pmtop_switch(struct bpf_raw_tracepoint_args *context)
{
	struct cpu_state *cpu = this_cpu();
	struct task_counts_entry *entry = NULL;
	struct task_state *task = NULL;
	__u64 address = context->args[1];

	if (!cpu)
		return 0;
	if (cpu->flush.epoch >= oldest_epoch) {
		entry = current_entry(cpu, address, &task);
		charge(cpu, entry);
	} else if (setup.waits) {
		/* Or a task that ran here would seem to be waiting still. */
		task = current_state(address);
		cpu->since_ns = bpf_ktime_get_ns();
	}
	if (entry)
		entry->switches++;
	if (setup.waits && task &&
	    leave(task, cpu->since_ns, context->args[0] & 1, (__u32)context->args[3]) && entry)
		entry->sleeps++;
	return 0;
}

SEC("raw_tp/sched_wakeup")
int pmtop_wake(struct bpf_raw_tracepoint_args *context)
{
	__u64 key = context->args[0], now = bpf_ktime_get_ns();
	struct task_state *task = bpf_map_lookup_elem(&tasks, &key);

	if (task && !task->ready_ns) {
		task->ready_ns = now;
	} else if (!task && !setup.ancestor) {
		struct task_state unseen = { .serial = mix(key, now), .ready_ns = now };

		bpf_map_update_elem(&tasks, &key, &unseen, BPF_NOEXIST);
	}
	return 0;
}

/* Never attached. It charges a task that has not left the CPU, and changes maps. */
SEC("raw_tp")
int pmtop_flush(const struct task_counts_flush *flush)
{
	struct cpu_state *cpu = this_cpu();
	struct task_state *task;

	if (!cpu)
		return 0;
	charge(cpu, cpu->flush.epoch < oldest_epoch
			    ? NULL
			    : current_entry(cpu, bpf_get_current_task(), &task));
	cpu->flush = *flush;
	return 0;
}

/* Stores the running process's arguments, for the task with the serial number. */
static __always_inline void keep_arguments(__u64 serial)
{
	__u32 zero = 0;
	struct task_counts_arguments *kept = bpf_map_lookup_elem(&scratch, &zero);
	__u64 mm = read_word(bpf_get_current_task() + setup.task_mm);
	__u64 start = read_word(mm + setup.mm_arg_start);
	__u64 length = read_word(mm + setup.mm_arg_end) - start;

	if (length > TASK_COUNTS_ARGUMENTS_SIZE)
		length = TASK_COUNTS_ARGUMENTS_SIZE;
	if (!kept || bpf_probe_read_user(kept->text, length, (const void *)start))
		return;
	kept->serial = serial;
	kept->length = length;
	bpf_map_update_elem(&arguments, &serial, kept, BPF_ANY);
}

SEC("raw_tp/sched_process_exec")
int pmtop_exec(void)
{
	struct task_state *task = current_state(bpf_get_current_task());

	if (setup.args_and_times && task && task->followed)
		keep_arguments(task->serial);
	return 0;
}

/* Runs in the parent, with the child and the clone flags. */
SEC("raw_tp/task_newtask")
int pmtop_create(struct bpf_raw_tracepoint_args *context)
{
	struct task_state *parent = current_state(bpf_get_current_task());
	struct task_state child = { .birth = bpf_ktime_get_ns() };
	__u64 key = context->args[0], flags = context->args[1];

	child.process_birth = child.ready_ns = child.birth;
	child.serial = mix(key, child.birth);
	if (parent) {
		read_ids(parent);
		child.followed = is_followed(parent) && (setup.descendants || flags & CLONE_THREAD);
		child.ppid = flags & (CLONE_THREAD | CLONE_PARENT) ? parent->ppid : parent->pid;
		if (flags & CLONE_THREAD)
			child.process_birth = parent->process_birth;
		else if (setup.args_and_times && child.followed)
			keep_arguments(child.serial);
	}
	bpf_map_update_elem(&tasks, &key, &child, BPF_ANY);
	return 0;
}

/* What the held process did before its exec is pmtop's work, not the command's. */
static __always_inline void follow_if_ancestor(void)
{
	struct task_state *task = current_state(bpf_get_current_task());
	struct cpu_state *cpu = this_cpu();

	if (!task || !cpu || task->followed || task->birth || task->pid != setup.ancestor)
		return;
	charge(cpu, NULL);
	task->followed = true;
	task->place = PLACE_ON_CPU;
}

/* Exec comes through here too, after it has given a thread its leader's id. */
SEC("raw_tp/task_rename")
int pmtop_rename(struct bpf_raw_tracepoint_args *context)
{
	__u64 key = context->args[0];
	struct task_state *task = bpf_map_lookup_elem(&tasks, &key);

	if (task)
		task->changed = true;
	if (setup.ancestor)
		follow_if_ancestor();
	return 0;
}

SEC("raw_tp/sched_process_exit")
int pmtop_exit(void)
{
	struct task_state *task = current_state(bpf_get_current_task());

	if (task) {
		read_ids(task);
		task->exiting = true;
		task->changed = true;
	}
	return 0;
}

SEC("raw_tp/sched_process_free")
int pmtop_free(struct bpf_raw_tracepoint_args *context)
{
	__u64 key = context->args[0];

	bpf_map_delete_elem(&tasks, &key);
	return 0;
}
