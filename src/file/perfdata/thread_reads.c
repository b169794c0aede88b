#include "file/perfdata/thread_reads.h"

#include <sys/param.h>

#include "base/nls.h"
#include "file/perfdata/events.h"

/* Each CPU's counter is stopped at a moment of its own, so their times never add up exactly. */
#define TIME_TOLERANCE 0.02

struct event_reads {
	int attr;
	uint64_t value;
	uint64_t enabled_ns; /* each CPU's counter is enabled wherever the thread runs */
	uint64_t running_ns;
};

struct read_thread {
	struct identity id;
	VEC(struct event_reads) events;
};

void thread_reads_deinit(struct table *reads)
{
	table_foreach (struct read_thread *, thread, reads) {
		identity_deinit(&thread->id);
		vec_free(&thread->events);
		free(thread);
	}
	table_deinit(reads);
}

static bool is_thread(const void *thread, const void *id)
{
	return identity_equal(&((const struct read_thread *)thread)->id, id);
}

static struct event_reads *reads_of_attr(struct read_thread *thread, int attr)
{
	vec_foreach (event, &thread->events)
		if (event->attr == attr)
			return event;
	vec_push(&thread->events, (struct event_reads){ .attr = attr });
	return &thread->events.items[thread->events.count - 1];
}

void thread_reads_add(struct table *reads, const struct decoder *decoder, const struct identity *id,
		      const struct record *record)
{
	uint64_t hash = identity_hash(id);
	struct read_thread *thread = table_find(reads, hash, is_thread, id);

	if (!thread) {
		thread = xcalloc(1, sizeof(*thread));
		identity_copy(&thread->id, id);
		table_add(reads, hash, thread);
	}
	/* Every member of a group has a record, which repeats the others' values. */
	for (size_t i = 0; i < record->read.count && record->attr != NO_ID; i++) {
		struct reading reading = reading_at(&record->read, i);

		if (record->read.count > 1 && decoder_find_id(decoder, reading.id) != record->attr)
			continue;

		struct event_reads *event = reads_of_attr(thread, record->attr);

		event->value += reading.value;
		event->running_ns += reading.running_ns;
		event->enabled_ns = MAX(event->enabled_ns, reading.enabled_ns);
	}
}

static bool ran_too_little(const struct event_reads *event)
{
	return (double)event->running_ns < (double)event->enabled_ns * (1 - TIME_TOLERANCE);
}

static bool can_multiplex(const struct perf_event_attr *attr)
{
	return attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT;
}

/*
 * Switching between two threads of a process, Linux trades their counts by position in a list,
 * and may so give one event's count and times to another. Then the times no longer add up.
 */
static bool is_mixed_up(const struct read_thread *thread, const struct decoder *decoder)
{
	vec_foreach (event, &thread->events) {
		const struct perf_event_attr *attr = &decoder->attrs.items[event->attr].attr;

		if ((double)event->running_ns > (double)event->enabled_ns * (1 + TIME_TOLERANCE) ||
		    (ran_too_little(event) && !can_multiplex(attr)))
			return thread->events.count > 1;
	}
	return false;
}

static void apply_thread(const struct read_thread *thread, const struct decoder *decoder,
			 struct row *row)
{
	vec_foreach (event, &thread->events) {
		const struct recorded_attr *recorded = &decoder->attrs.items[event->attr];
		/* One core type's event stands still while the thread is on another. */
		bool multiplexed = ran_too_little(event) && can_multiplex(&recorded->attr) &&
				   !recorded_core_type(&recorded->attr);

		if (recorded->event == NO_ID)
			continue;

		struct value *value = &row->values[recorded->event];
		struct value counted =
			value_from_deltas(event->value, event->enabled_ns,
					  multiplexed ? event->running_ns : event->enabled_ns);

		if (value->state == VALUE_SAMPLED)
			*value = (struct value){ .samples = value->samples };
		value_add(value, &counted);
	}
}

/* A thread without samples has no row yet, and none of its events may look counted. */
static struct row *row_of_thread(struct frame *total, const struct identity *focus,
				 const struct identity *id)
{
	struct row *row = frame_find(total, id);

	if (row || (focus->scope != SCOPE_ALL &&
		    !(focus->scope == SCOPE_PROCESS && focus->pid == id->pid)))
		return row;
	row = frame_row(total, id);
	for (size_t i = 0; i < total->events->events.count; i++)
		row->values[i].state = VALUE_SAMPLED;
	return row;
}

void thread_reads_apply(const struct table *reads, const struct pass *pass, struct frame *total)
{
	const struct decoder *decoder = &pass->metadata.decoder;
	size_t exact = 0;

	if (!pass->reader.counts[PERF_RECORD_READ] && decoder->attrs.items[0].attr.inherit_stat)
		notes_add(
			&total->notes, "no_thread_counts",
			_("The recording was made with -s but holds no thread's counts, so all are estimated from samples."));
	table_foreach (struct read_thread *, thread, reads) {
		struct row *row = row_of_thread(total, &pass->demand.focus, &thread->id);

		if (row && is_mixed_up(thread, decoder)) {
			notes_add(
				&total->notes, "thread_counts_mixed",
				_("The kernel mixed up some threads' events, so their counts are estimated from samples; record one event with -s."));
		} else if (row) {
			apply_thread(thread, decoder, row);
			exact++;
		}
	}
	if (reads->count && exact < total->rows[SCOPE_THREAD].count)
		notes_add(
			&total->notes, "thread_counts_partial",
			_("Only threads that ended and left their counts are exact; other rows are estimated from samples."));
}
