#include "sample/off_cpu.h"

#include <sys/param.h>
#include <unistd.h>

#include "sample/sleeper.h"
#include "sample/synthesize.h"
#include "sample/waits.h"
#include "sample/wakeups.h"
#include "sys/clock.h"
#include "task/proc.h"

/* A wait that has lasted this long is worth a look in /proc. */
#define LONG_WAIT_NS (10 * NS_PER_MS)
/*
 * Waits are alike if their lengths are in the same power of 8, or under 64 microseconds. Copying a
 * stack lengthens a wait by a few microseconds, which must not put it in another group.
 */
#define SHORTEST_BITS 13
#define MAGNITUDE_BITS 3
/* A wait stands for those like it that are no further from it than this. */
#define EXAMPLE_REACH_NS (40 * NS_PER_MS)
/* A thread is switched out once more after its EXIT, so it is remembered for a while. */
#define FORGET_AFTER_NS NS_PER_S
/* A thread that wakes has its schedstat read this often, and less often if there are many. */
#define READ_DELAY_EVERY_NS (50 * NS_PER_MS)
#define READ_DELAY_PER_THREAD_NS (NS_PER_MS / 2)
/* A reading that took longer cannot be placed among the records. */
#define READ_DELAY_WITHIN_NS NS_PER_MS
/* How long the names that tell a lock may take to load between two calls of off_cpu_work. */
#define LOAD_SLICE_NS (15 * NS_PER_MS)
#define LOAD_IN_BATCH_NS (200 * NS_PER_MS)

struct wait_stack {
	enum wait_kind kind;
	uint64_t read_ns; /* when it was read from /proc; 0 if it was sampled */
	size_t count;
	uint64_t chain[];
};

struct span {
	uint64_t began_ns, ended_ns;
};

/* A thread's waits that are alike. */
struct wait_group {
	bool preempted;
	int magnitude;
	struct wait_stack *example; /* of the last that had a stack; or NULL */
	struct span example_span;
	uint64_t pending_ns; /* of those without one, not yet emitted */
	uint64_t pending_wakeups;
	struct span pending_span;
};

/* The run-queue delay in a thread's schedstat. */
struct delay_reading {
	uint64_t time_ns, delay_ns;
	bool is_ahead;	/* of the thread's records, so not yet used */
	bool has_woken; /* since then */
};

struct waiter {
	struct off_cpu *off_cpu;
	pid_t pid, tid;
	int cpu;
	uint64_t began_ns,
		emitted_ns; /* the present wait, and how far it was emitted; 0 on a CPU */
	uint64_t ended_ns;  /* of a thread that has exited or is ignored */
	bool preempted, was_read;
	bool is_assumed;	  /* no record says that it waits, so it may be running */
	struct wait_stack *stack; /* of the present wait, or the one about to begin; or NULL */
	VEC(struct wait_group) groups;
	struct wakeups wakeups;
	struct delay_reading reading;
};

struct off_cpu {
	struct off_cpu_setup setup;
	struct unwinder unwinder;
	struct table waiters; /* by thread id */
	struct table clues;   /* see struct wait_site */
	struct buffer record;
	uint64_t now_ns;	/* on the records' clock, as are the waiters' times */
	uint64_t load_until_ns; /* 0 until a name is wanted */
	struct error *error;
};

struct off_cpu *off_cpu_create(const struct off_cpu_setup *setup)
{
	struct off_cpu *off_cpu = xcalloc(1, sizeof(*off_cpu));

	off_cpu->setup = *setup;
	return off_cpu;
}

static void forget_stacks(struct waiter *waiter)
{
	free(steal(waiter->stack));
	vec_foreach (group, &waiter->groups)
		free(group->example);
	vec_free(&waiter->groups);
}

static void waiter_free(struct waiter *waiter)
{
	forget_stacks(waiter);
	wakeups_clear(&waiter->wakeups);
	free(waiter);
}

void off_cpu_destroy(struct off_cpu *off_cpu)
{
	if (!off_cpu)
		return;
	table_foreach (struct waiter *, waiter, &off_cpu->waiters)
		waiter_free(waiter);
	table_deinit(&off_cpu->waiters);
	table_deinit(&off_cpu->clues);
	vec_free(&off_cpu->unwinder.chain);
	vec_free(&off_cpu->record);
	error_free(off_cpu->error);
	free(off_cpu);
}

size_t off_cpu_count_threads(const struct off_cpu *off_cpu)
{
	return off_cpu ? off_cpu->waiters.count : 0;
}

static struct wait_stack *stack_create(enum wait_kind kind, struct words chain, uint64_t read_ns)
{
	struct wait_stack *stack = xcalloc(1, sizeof(*stack) + chain.count * sizeof(uint64_t));

	*stack = (struct wait_stack){ .kind = kind, .read_ns = read_ns, .count = chain.count };
	for (size_t i = 0; i < chain.count; i++)
		stack->chain[i] = words_at(chain, i);
	return stack;
}

/* Most kernel threads do nothing but wait for work. */
static bool is_ignored(pid_t pid, pid_t tid)
{
	return pid == getpid() || is_kernel_thread(pid, tid);
}

static void write_sample(void *context, const struct wait_sample *wait)
{
	const struct waiter *waiter = context;
	struct off_cpu *off_cpu = waiter->off_cpu;
	struct record_sink *sink = off_cpu->setup.sink;
	struct record sample = { .id = wait_sample_id(wait->kind, wait->is_estimate),
				 .pid = waiter->pid,
				 .tid = waiter->tid,
				 .cpu = wait->cpu,
				 .time_ns = wait->ended_ns,
				 .sample.period = wait->length_ns,
				 .sample.callchain = wait->chain };

	if (!wait->length_ns || off_cpu->error)
		return;
	synthesize_sample(&off_cpu->record, &sample);
	off_cpu->error = sink->write(sink, off_cpu->record.items, off_cpu->record.count);
}

static struct waiter *get_waiter(struct off_cpu *off_cpu, pid_t pid, pid_t tid)
{
	struct waiter *waiter = table_get(&off_cpu->waiters, (uint64_t)tid);

	if (waiter)
		return waiter;
	waiter = xcalloc(1, sizeof(*waiter));
	*waiter = (struct waiter){ .off_cpu = off_cpu, .pid = pid, .tid = tid, .cpu = NO_ID };
	waiter->wakeups = (struct wakeups){ .receive = write_sample, .context = waiter };
	waiter->ended_ns = is_ignored(pid, tid) ? UINT64_MAX : 0;
	table_add(&off_cpu->waiters, (uint64_t)tid, waiter);
	return waiter;
}

static void begin_wait(struct waiter *waiter, uint64_t time_ns, bool preempted, bool is_assumed)
{
	waiter->began_ns = waiter->emitted_ns = waiter->ended_ns ? 0 : time_ns;
	waiter->preempted = preempted;
	waiter->is_assumed = is_assumed;
	waiter->was_read = false;
}

void off_cpu_add_processes(struct off_cpu *off_cpu, const struct id_list *pids, uint64_t since_ns)
{
	AUTO_VEC struct id_list tids = { 0 };

	if (!off_cpu)
		return;

	const struct target *target = off_cpu->setup.target;

	vec_foreach (pid, pids) {
		task_list_threads(*pid, &tids);
		vec_foreach (tid, &tids)
			if ((target->kind != TARGET_THREADS || id_list_has(&target->ids, *tid)) &&
			    !table_get(&off_cpu->waiters, (uint64_t)*tid))
				begin_wait(get_waiter(off_cpu, *pid, *tid),
					   since_ns - off_cpu->setup.clock_offset_ns, false, true);
	}
}

/* The stack may be NULL. */
static void emit(struct waiter *waiter, const struct wait_stack *stack, bool preempted,
		 uint64_t length_ns, uint64_t wakeups)
{
	struct wait_sample sample = { .kind = stack ? stack->kind : WAIT_ANY,
				      .is_estimate = stack && stack != waiter->stack,
				      .cpu = waiter->cpu,
				      .ended_ns = waiter->off_cpu->now_ns,
				      .length_ns = length_ns,
				      .wakeups = wakeups };

	sample.is_whole =
		stack && !sample.is_estimate && sample.ended_ns - length_ns == waiter->began_ns;
	if (preempted)
		sample.kind = WAIT_RUNNABLE;
	if (stack)
		sample.chain = (struct words){ (const unsigned char *)stack->chain, stack->count };
	if (wakeups && !preempted)
		wakeups_hold(&waiter->wakeups, &sample);
	else
		write_sample(waiter, &sample);
}

static bool example_is_near(const struct wait_group *group)
{
	return group->example &&
	       group->pending_span.began_ns <= group->example_span.ended_ns + EXAMPLE_REACH_NS &&
	       group->example_span.began_ns <= group->pending_span.ended_ns + EXAMPLE_REACH_NS;
}

static void emit_pending(struct waiter *waiter, struct wait_group *group)
{
	emit(waiter, example_is_near(group) ? group->example : NULL, group->preempted,
	     group->pending_ns, group->pending_wakeups);
	group->pending_ns = group->pending_wakeups = 0;
}

/* Once the thread's records have come as far as the reading. */
static void use_reading(struct waiter *waiter)
{
	struct delay_reading *reading = &waiter->reading;
	uint64_t unheld_ns = 0;

	if (!reading->is_ahead || reading->time_ns > waiter->off_cpu->now_ns)
		return;
	vec_foreach (group, &waiter->groups)
		unheld_ns += group->preempted ? 0 : group->pending_ns;
	wakeups_settle(&waiter->wakeups, reading->delay_ns, unheld_ns);
	reading->is_ahead = reading->has_woken = false;
}

static void emit_all(struct waiter *waiter)
{
	vec_foreach (group, &waiter->groups)
		emit_pending(waiter, group);
	use_reading(waiter);
	wakeups_release(&waiter->wakeups);
}

static struct wait_group *get_group(struct waiter *waiter, struct span wait)
{
	uint64_t length = excess(wait.ended_ns, wait.began_ns) >> SHORTEST_BITS;
	/* How long others kept the CPU says nothing of where a thread was. */
	int magnitude = waiter->preempted ? 0 : (63 - __builtin_clzll(length | 1)) / MAGNITUDE_BITS;

	vec_foreach (group, &waiter->groups)
		if (group->preempted == waiter->preempted && group->magnitude == magnitude)
			return group;
	vec_push(&waiter->groups,
		 (struct wait_group){ .preempted = waiter->preempted, .magnitude = magnitude });
	return &waiter->groups.items[waiter->groups.count - 1];
}

static bool stacks_are_equal(const struct wait_stack *a, const struct wait_stack *b)
{
	return a->kind == b->kind && a->count == b->count &&
	       memcmp(a->chain, b->chain, a->count * sizeof(*a->chain)) == 0;
}

/* Waits of a rare length are seldom sampled. An example holds while the thread still waits there.
 */
static void renew_examples(struct waiter *waiter, struct span wait)
{
	vec_foreach (group, &waiter->groups)
		if (group->example && stacks_are_equal(group->example, waiter->stack))
			group->example_span.ended_ns = wait.ended_ns;
}

/* The stack of the wait that has ended also serves for those that the last was too far from. */
static void replace_example(struct waiter *waiter, struct span wait)
{
	struct wait_group *group = get_group(waiter, wait);

	renew_examples(waiter, wait);
	if (example_is_near(group))
		emit_pending(waiter, group);
	free(group->example);
	group->example = steal(waiter->stack);
	group->example_span = wait;
	emit_pending(waiter, group);
}

/* Counts the present wait up to now. Those without a stack are added up for a while. */
static void count_wait(struct off_cpu *off_cpu, struct waiter *waiter, bool has_ended)
{
	uint64_t length_ns = excess(off_cpu->now_ns, waiter->emitted_ns);
	struct span wait = { waiter->began_ns, off_cpu->now_ns };

	waiter->emitted_ns += length_ns;
	if (waiter->stack) {
		emit(waiter, waiter->stack, waiter->preempted, length_ns, has_ended);
		if (has_ended && waiter->stack->count)
			replace_example(waiter, wait);
		return;
	}

	struct wait_group *group = get_group(waiter, wait);

	if (wait.ended_ns > group->pending_span.began_ns + EXAMPLE_REACH_NS)
		emit_pending(waiter, group);
	if (!group->pending_ns)
		group->pending_span.began_ns = wait.began_ns;
	group->pending_span.ended_ns = wait.ended_ns;
	group->pending_ns += length_ns;
	group->pending_wakeups += has_ended;
}

static void switch_in(struct off_cpu *off_cpu, struct waiter *waiter)
{
	/* It had woken by the time that /proc was read, so that was of another wait. */
	if (waiter->stack && waiter->stack->read_ns > off_cpu->now_ns)
		free(steal(waiter->stack));
	if (waiter->began_ns)
		count_wait(off_cpu, waiter, true);
	if (waiter->began_ns && waiter->preempted)
		wakeups_add_preemption(&waiter->wakeups, excess(off_cpu->now_ns, waiter->began_ns));
	else
		waiter->reading.has_woken = true;
	free(steal(waiter->stack));
	waiter->began_ns = 0;
}

static struct wait_site site_of(struct off_cpu *off_cpu, const struct waiter *waiter)
{
	if (!off_cpu->load_until_ns)
		off_cpu->load_until_ns =
			sys_now_ns() +
			(off_cpu->setup.time_sliced ? LOAD_SLICE_NS : LOAD_IN_BATCH_NS);
	return (struct wait_site){ .symbolizer = off_cpu->setup.symbolizer,
				   .clues = &off_cpu->clues,
				   .load_until_ns = off_cpu->load_until_ns,
				   .pid = waiter->pid };
}

/* The sample is just older than the record of the switch, but is in another ring. */
static void take_sample(struct off_cpu *off_cpu, struct waiter *waiter, struct record *sample)
{
	const struct perf_event_attr *attr =
		&off_cpu->setup.decoder->attrs.items[sample->attr].attr;
	struct wait_site site = site_of(off_cpu, waiter);

	unwind_arguments(attr, sample, site.arguments, ARRAY_SIZE(site.arguments));
	unwind_sample(&off_cpu->unwinder, site.symbolizer, attr, sample);
	site.chain = sample->sample.callchain;
	free(waiter->stack);
	waiter->stack = stack_create(wait_kind_of_sample(&site), site.chain, 0);
	if (waiter->is_assumed || sample->time_ns > waiter->began_ns)
		waiter->began_ns = 0;
}

static void switch_out(struct waiter *waiter, const struct record *record)
{
	if (waiter->began_ns)
		free(steal(waiter->stack));
	waiter->cpu = record->cpu;
	begin_wait(waiter, record->time_ns, record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT,
		   false);
}

/* Its stacks mean nothing in the maps that follow. */
static void end_program(struct waiter *waiter)
{
	emit_all(waiter);
	forget_stacks(waiter);
	waiter->began_ns = 0;
}

static void forget_reading(struct waiter *waiter)
{
	waiter->wakeups.has_reading = waiter->reading.is_ahead = false;
}

/* Any wait may have ended or begun unseen. */
static void start_again(struct off_cpu *off_cpu)
{
	table_foreach (struct waiter *, waiter, &off_cpu->waiters) {
		free(steal(waiter->stack));
		begin_wait(waiter, off_cpu->now_ns, false, true);
		forget_reading(waiter);
	}
}

/* A new thread waits for a CPU, and has no stack yet. */
static void begin_thread(struct waiter *waiter, const struct record *fork)
{
	waiter->pid = fork->pid;
	waiter->cpu = fork->cpu;
	waiter->ended_ns = is_ignored(fork->pid, fork->tid) ? UINT64_MAX : 0;
	waiter->stack = stack_create(WAIT_RUNNABLE, (struct words){ 0 }, 0);
	begin_wait(waiter, fork->time_ns, true, false);
	wakeups_clear(&waiter->wakeups);
	waiter->wakeups.has_reading = true;
	waiter->reading = (struct delay_reading){ .time_ns = fork->time_ns };
}

static void follow_thread(struct off_cpu *off_cpu, struct waiter *waiter, struct record *record)
{
	use_reading(waiter);
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		if (!waiter->ended_ns)
			take_sample(off_cpu, waiter, record);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		if (record->misc & PERF_RECORD_MISC_SWITCH_OUT)
			switch_out(waiter, record);
		else
			switch_in(off_cpu, waiter);
		break;
	case PERF_RECORD_EXIT:
		end_program(waiter);
		forget_reading(waiter);
		waiter->ended_ns = record->time_ns;
		break;
	case PERF_RECORD_FORK:
		end_program(waiter);
		begin_thread(waiter, record);
		break;
	case PERF_RECORD_COMM:
		if (record->misc & PERF_RECORD_MISC_COMM_EXEC) {
			end_program(waiter);
			waiter->ended_ns = 0;
		}
		/* They were under its old name. */
		wakeups_release(&waiter->wakeups);
		break;
	default:
		break;
	}
}

/* Stacks are named by the maps that hold when they are emitted. */
static void emit_before_mapping(struct off_cpu *off_cpu, const struct record *mmap)
{
	if (!symbolizer_overlaps(off_cpu->setup.symbolizer, mmap->pid, &mmap->mmap.mapping))
		return;
	table_foreach (struct waiter *, waiter, &off_cpu->waiters)
		if (waiter->pid == mmap->pid)
			emit_all(waiter);
}

struct error *off_cpu_feed(struct off_cpu *off_cpu, struct record *record)
{
	if (!off_cpu)
		return NULL;
	off_cpu->now_ns = MAX(off_cpu->now_ns, record->time_ns);
	if (record->type == PERF_RECORD_LOST)
		start_again(off_cpu);
	else if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
		emit_before_mapping(off_cpu, record);
	else if (record->pid > 0 && record->tid > 0)
		follow_thread(off_cpu, get_waiter(off_cpu, record->pid, record->tid), record);
	return steal(off_cpu->error);
}

static uint64_t record_time_now(const struct off_cpu *off_cpu)
{
	return sys_now_ns() - off_cpu->setup.clock_offset_ns;
}

static void read_waiter(struct off_cpu *off_cpu, struct waiter *waiter)
{
	struct wait_site site = site_of(off_cpu, waiter);
	enum wait_kind kind;

	waiter->was_read = true;
	if (sleeper_read(&off_cpu->unwinder, &site, waiter->tid, &kind))
		waiter->stack = stack_create(kind, site.chain, record_time_now(off_cpu));
	else if (waiter->is_assumed)
		waiter->began_ns = 0;
}

static bool can_read_delay(const struct waiter *waiter)
{
	return !waiter->reading.is_ahead && !waiter->ended_ns;
}

static void read_delay(struct waiter *waiter)
{
	struct delay_reading *reading = &waiter->reading;
	struct task_schedstat sched;
	uint64_t before_ns = record_time_now(waiter->off_cpu);
	int failure = task_read_schedstat(waiter->pid, waiter->tid, &sched);

	reading->time_ns = record_time_now(waiter->off_cpu);
	if (failure || reading->time_ns - before_ns > READ_DELAY_WITHIN_NS)
		return;
	reading->delay_ns = sched.delay_ns;
	reading->is_ahead = true;
}

static bool lacks_stack(const struct waiter *waiter, uint64_t now_ns)
{
	return waiter->began_ns && !waiter->stack && !waiter->was_read && !waiter->preempted &&
	       (waiter->is_assumed || waiter->began_ns + LONG_WAIT_NS <= now_ns);
}

/* The first reading is what the others are compared with. */
static bool is_reading_due(const struct waiter *waiter, uint64_t now_ns)
{
	uint64_t every_ns =
		MAX(READ_DELAY_EVERY_NS, waiter->off_cpu->waiters.count * READ_DELAY_PER_THREAD_NS);

	return can_read_delay(waiter) &&
	       (!waiter->reading.time_ns ||
		(waiter->reading.has_woken && waiter->reading.time_ns + every_ns <= now_ns));
}

bool off_cpu_work(struct off_cpu *off_cpu, uint64_t deadline_ns)
{
	if (!off_cpu)
		return false;

	uint64_t now_ns = record_time_now(off_cpu);
	bool has_more = false;

	off_cpu->load_until_ns = 0;
	table_foreach (struct waiter *, waiter, &off_cpu->waiters) {
		bool wants_delay = is_reading_due(waiter, now_ns);
		bool wants_stack = lacks_stack(waiter, now_ns);

		if (wants_delay)
			read_delay(waiter);
		if (wants_stack)
			read_waiter(off_cpu, waiter);
		has_more = (wants_delay || wants_stack) && sys_now_ns() >= deadline_ns;
		if (has_more)
			break;
	}
	off_cpu->load_until_ns = 0;
	return has_more;
}

void off_cpu_read_delays(struct off_cpu *off_cpu)
{
	table_foreach (struct waiter *, waiter, &off_cpu->waiters)
		if (waiter->reading.has_woken && can_read_delay(waiter))
			read_delay(waiter);
}

static bool flush_waiter(void *item, void *context)
{
	struct off_cpu *off_cpu = context;
	struct waiter *waiter = item;

	if (waiter->began_ns && (!waiter->is_assumed || waiter->was_read))
		count_wait(off_cpu, waiter, false);
	emit_all(waiter);
	if (!waiter->ended_ns || excess(off_cpu->now_ns, waiter->ended_ns) < FORGET_AFTER_NS)
		return false;
	waiter_free(waiter);
	return true;
}

struct error *off_cpu_flush(struct off_cpu *off_cpu, uint64_t now_ns)
{
	if (!off_cpu)
		return NULL;
	off_cpu->now_ns = MAX(off_cpu->now_ns, now_ns - off_cpu->setup.clock_offset_ns);
	table_sweep(&off_cpu->waiters, flush_waiter, off_cpu);
	return steal(off_cpu->error);
}
