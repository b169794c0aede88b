/* The frames of a file that perf stat record made: its own intervals, if any, then a total. */
#include "base/nls.h"
#include "base/units.h"
#include "file/perfdata/events.h"
#include "file/perfdata/pass.h"
#include "file/readers.h"
#include "file/stat/core_sums.h"
#include "model/total.h"

#define COMM_SIZE 16
#define STAT_TERM_INTERVAL 1

enum cpu_map_kind { CPU_MAP_LIST, CPU_MAP_MASK, CPU_MAP_RANGE };

/* STAT records hold totals since the start, so each descriptor's last one is kept. */
struct counter {
	uint64_t id;
	uint32_t cpu, thread;
	uint64_t value, enabled_ns, running_ns;
};

struct counted_thread {
	pid_t tid;
	name_t comm;
};

struct counts {
	struct source source;
	struct pass *pass;
	struct core_sums sums;
	struct event_list *events; /* the sums, then those of the pass; NULL until needed */
	VEC(struct counted_thread) threads;
	struct id_list cpus;
	bool cpus_are_indexes; /* until perf 5.17, a record names its CPU by its index in the map */
	bool on_cpus;	       /* rather than on tasks */
	struct table counters;
	struct frame *round; /* the counts since the last STAT_ROUND; NULL if there are none */
	struct frame *total;
	uint64_t time_ns;
	uint64_t delay_ns; /* as given to perf stat -I */
	uint64_t intervals;
};

static void counts_destroy(struct source *source)
{
	struct counts *counts = container_of(source, struct counts, source);

	vec_foreach (thread, &counts->threads)
		name_unref(thread->comm);
	vec_free(&counts->threads);
	vec_free(&counts->cpus);
	table_foreach (struct counter *, counter, &counts->counters)
		free(counter);
	table_deinit(&counts->counters);
	frame_unref(counts->round);
	frame_unref(counts->total);
	vec_free(&counts->sums);
	event_list_unref(counts->events);
	pass_destroy(counts->pass);
	free(counts);
}

static void read_thread_map(struct counts *counts, struct scanner *body)
{
	for (uint64_t left = scan_u64(body); left && !body->overrun; left--) {
		uint64_t tid = scan_u64(body);

		vec_push(&counts->threads,
			 (struct counted_thread){ tid > INT32_MAX ? NO_ID : (pid_t)tid,
						  scan_text(body, COMM_SIZE) });
	}
}

static void add_cpu(struct counts *counts, size_t cpu)
{
	if (cpu < RECORDED_CPUS_MAX)
		id_list_add(&counts->cpus, (int)cpu);
}

static void read_cpu_mask(struct counts *counts, struct scanner *body)
{
	size_t words = scan_u16(body);
	size_t bits = scan_u16(body) == sizeof(uint64_t) ? 64 : 32;

	if (bits == 64)
		scan_u32(body); /* padding */
	for (size_t i = 0; i < words && !body->overrun; i++) {
		uint64_t word = bits == 64 ? scan_u64(body) : scan_u32(body);

		for (size_t bit = 0; bit < bits; bit++)
			if (word >> bit & 1)
				add_cpu(counts, i * bits + bit);
	}
}

static void read_cpu_map(struct counts *counts, struct scanner *body)
{
	uint16_t kind = scan_u16(body);

	if (kind == CPU_MAP_LIST) {
		for (uint16_t left = scan_u16(body); left && !body->overrun; left--)
			add_cpu(counts, scan_u16(body));
	} else if (kind == CPU_MAP_MASK) {
		read_cpu_mask(counts, body);
	} else if (kind == CPU_MAP_RANGE) {
		scan_u16(body); /* whether "any CPU" belongs to it */

		size_t first = scan_u16(body), last = scan_u16(body);

		for (size_t cpu = first; cpu <= last; cpu++)
			add_cpu(counts, cpu);
	}
}

/* A stored value that is no CPU of the map shows that the values are indexes into it. */
static int cpu_of(struct counts *counts, uint32_t stored)
{
	if (stored >= RECORDED_CPUS_MAX)
		return NO_ID;
	if (stored >= counts->cpus.count)
		return (int)stored;
	counts->cpus_are_indexes |= !id_list_has(&counts->cpus, (int)stored);
	return counts->cpus_are_indexes ? counts->cpus.items[stored] : (int)stored;
}

static bool is_counter(const void *item, const void *wanted)
{
	const struct counter *a = item, *b = wanted;

	return a->id == b->id && a->cpu == b->cpu && a->thread == b->thread;
}

static struct value growth_of(struct counts *counts, const struct counter *now)
{
	uint64_t hash = hash_mix(hash_mix(now->id, now->cpu), now->thread);
	struct counter *last = table_find(&counts->counters, hash, is_counter, now);

	if (!last) {
		last = xcalloc(1, sizeof(*last));
		table_add(&counts->counters, hash, last);
	}

	struct counter before = *last;

	*last = *now;
	if (now->value < before.value || now->enabled_ns < before.enabled_ns ||
	    now->running_ns < before.running_ns)
		return (struct value){ .state = VALUE_NOT_COUNTED };
	return value_from_deltas(now->value - before.value, now->enabled_ns - before.enabled_ns,
				 now->running_ns - before.running_ns);
}

static void add_to_row(struct frame *frame, struct row *row, int event, const struct value *value,
		       bool of_task)
{
	value_add(&row->values[event], value);
	/* A CPU's clock runs while it is idle too. */
	if (of_task && event == event_list_find_role(frame->events, ROLE_CLOCK))
		quantity_add(&row->cpu_time, (struct quantity){ value->raw, value->state });
}

static void add_to_thread(struct counts *counts, uint32_t index, int event,
			  const struct value *value)
{
	struct identity id = identity_of(SCOPE_THREAD);

	if (index >= counts->threads.count || counts->threads.items[index].tid == NO_ID)
		return;
	id.tid = counts->threads.items[index].tid;
	id.comm = counts->threads.items[index].comm;
	counts->round->scopes |= SCOPE_BIT(SCOPE_THREAD);
	add_to_row(counts->round, frame_row(counts->round, &id), event, value, true);
}

static struct frame *open_round(struct counts *counts)
{
	if (!counts->events)
		counts->events = core_sums_list(&counts->sums, counts->pass->events);
	if (!counts->round)
		counts->round = frame_create(counts->pass->metadata.machine, counts->events);
	return counts->round;
}

static void read_stat(struct counts *counts, struct scanner *body)
{
	const struct metadata *metadata = &counts->pass->metadata;
	struct counter now;

	now.id = scan_u64(body);
	now.cpu = scan_u32(body);
	now.thread = scan_u32(body);
	now.value = scan_u64(body);
	now.enabled_ns = scan_u64(body);
	now.running_ns = scan_u64(body);

	int attr = decoder_find_id(&metadata->decoder, now.id);
	int event = attr == NO_ID ? NO_ID : metadata->decoder.attrs.items[attr].event;

	if (event == NO_ID)
		return;

	struct frame *round = open_round(counts);
	struct value value = growth_of(counts, &now);
	int cpu = cpu_of(counts, now.cpu);
	bool of_task = now.thread < counts->threads.count &&
		       counts->threads.items[now.thread].tid != NO_ID;

	event += (int)counts->sums.count;
	counts->on_cpus |= cpu != NO_ID;
	value.count *= metadata->scales.items[attr].factor;
	add_to_row(round, frame_all(round), event, &value, of_task && cpu == NO_ID);
	if (cpu != NO_ID && counts->pass->demand.scopes & CPU_SCOPES) {
		round->scopes |= counts->pass->demand.scopes & CPU_SCOPES;
		add_to_row(round, frame_cpu_row(round, cpu), event, &value, false);
	}
	if (cpu == NO_ID && counts->pass->demand.scopes & SCOPE_BIT(SCOPE_THREAD))
		add_to_thread(counts, now.thread, event, &value);
}

static void join_core_types(const struct counts *counts, struct frame *frame)
{
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		vec_foreach (row, &frame->rows[scope])
			core_sums_fill_counted(&counts->sums, *row,
					       counts->on_cpus ? STAT_TARGET_CPUS
							       : STAT_TARGET_TASKS);
}

/* perf writes nothing for an event that it could not open. */
static void mark_unsupported(struct frame *frame)
{
	for (size_t i = 0; i < frame->events->events.count; i++)
		if (frame_all(frame)->values[i].state == VALUE_ABSENT)
			frame_void_event(frame, i, VALUE_NOT_SUPPORTED);
}

static struct frame *close_round(struct counts *counts, uint64_t time_ns)
{
	struct frame *frame = open_round(counts);

	counts->round = NULL;
	join_core_types(counts, frame);
	mark_unsupported(frame);
	frame_sum_cpus(frame, frame->scopes);
	frame->interval_ns = excess(time_ns, counts->time_ns);
	counts->time_ns += frame->interval_ns;
	frame->time_ns = counts->time_ns;
	total_add(&counts->total, frame);
	return frame;
}

static struct frame *read_round(struct counts *counts, struct scanner *body)
{
	bool final = scan_u64(body);
	uint64_t time_ns = scan_u64(body);

	if (!counts->round || body->overrun)
		return NULL;

	CLEANUP(frame_unref) struct frame *frame = close_round(counts, time_ns);

	if (final)
		return NULL;
	frame->number = ++counts->intervals;
	/* Timers are late rather than early, so only the last interval is shorter than asked. */
	frame->cut_short = frame->interval_ns < counts->delay_ns - counts->delay_ns / 10;
	return steal(frame);
}

static void read_config(struct counts *counts, struct scanner *body)
{
	for (uint64_t left = scan_u64(body); left && !body->overrun; left--) {
		uint64_t term = scan_u64(body);
		uint64_t value = scan_u64(body);

		if (term == STAT_TERM_INTERVAL)
			counts->delay_ns = value * NS_PER_MS;
	}
}

static struct error *use_record(struct counts *counts, struct frame **interval)
{
	const struct raw_record *raw = &counts->pass->raw;
	struct scanner body = scanner_of_record(raw);

	if (raw->header.type == RECORD_THREAD_MAP && !counts->threads.count)
		read_thread_map(counts, &body);
	else if (raw->header.type == RECORD_CPU_MAP && !counts->cpus.count)
		read_cpu_map(counts, &body);
	else if (raw->header.type == RECORD_STAT_CONFIG)
		read_config(counts, &body);
	else if (raw->header.type == RECORD_STAT)
		read_stat(counts, &body);
	else if (raw->header.type == RECORD_STAT_ROUND)
		*interval = read_round(counts, &body);
	return body.overrun ? error_short_record(raw) : NULL;
}

static struct error *take_total(struct counts *counts, struct frame **out)
{
	TRY(pass_list_events(counts->pass));
	/* perf reads once more after its last interval, but without a time it would spoil rates. */
	if (!counts->total)
		frame_unref(close_round(counts, counts->time_ns));
	counts->total->number = counts->intervals;
	if (counts->pass->demand.scopes & ~counts->total->scopes & ~SCOPE_BIT(SCOPE_ALL) &&
	    !counts->pass->config->optional_scopes)
		notes_add(
			&counts->total->notes, "no_rows",
			_("perf stat records counts for CPUs or for threads, and no other rows."));
	pass_finish_total(counts->pass, counts->total);
	*out = steal(counts->total);
	return NULL;
}

static struct error *counts_read(struct source *source, struct frame **out)
{
	struct counts *counts = container_of(source, struct counts, source);
	CLEANUP(frame_unref) struct frame *interval = NULL;

	while (counts->pass->raw.bytes && !interval) {
		TRY(use_record(counts, &interval));
		TRY(pass_advance(counts->pass));
	}
	if (!interval)
		return take_total(counts, out);
	*out = steal(interval);
	return NULL;
}

struct source *counts_source_create(struct pass *pass)
{
	static const struct source_ops ops = { .read = counts_read, .destroy = counts_destroy };
	struct counts *counts = xcalloc(1, sizeof(*counts));

	counts->source.ops = &ops;
	counts->pass = pass;
	return &counts->source;
}
