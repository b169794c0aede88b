/* The frames of a recording of samples: intervals from the first sample on, then a total. */
#include <sys/param.h>

#include "base/nls.h"
#include "base/text.h"
#include "base/units.h"
#include "file/perfdata/events.h"
#include "file/perfdata/thread_reads.h"
#include "file/readers.h"
#include "model/frame.h"
#include "model/hybrid.h"
#include "model/total.h"
#include "sample/ordered_events.h"
#include "sample/profile.h"
#include "sample/record.h"

/*
 * Records wait for their round to end, and a round holds up to a ring from each CPU. Past this
 * much, as in a file without rounds, the oldest go early.
 */
#define WAITING_BYTES_MAX (32U << 20)
#define WAITING_BYTES_PER_CPU (4U << 20)
#define WAITING_CPUS_MAX 512
/* A longer time without samples is one interval, so that a damaged time cannot run for ever. */
#define EMPTY_INTERVALS_MAX 10000
/* perf record --off-cpu adds its sums at the end, with times that count from this one. */
#define MADE_UP_TIME_NS (UINT64_C(0xffffffff) << 32)
/* pmtop stores a wait when it ends, or else a part of it at least this often. */
#define WAIT_STORED_WITHIN_NS (3 * NS_PER_S)

struct samples {
	struct source source;
	struct pass *pass;
	struct profile *profile;
	struct table reads;

	struct ordered_events order;
	uint64_t safe_ns;      /* nothing earlier is still to come */
	uint64_t round_end_ns; /* the latest time when the last round ended */
	uint64_t early_ns;     /* of the last record that went before it was safe */
	uint64_t queued_ns;    /* of the last record that had a time */
	uint64_t held_ns; /* how long before safe_ns a wait that is still to come may have begun */
	struct record next;	     /* in order of time */
	struct ordered_event queued; /* next's bytes, and its place in the order */
	struct buffer copy;

	uint64_t first_ns, last_ns;
	uint64_t origin_ns, start_ns; /* of the first sample, and of the current interval */
	struct time_range range;      /* the demand's, by the samples' clock */
	uint64_t strays;	      /* samples of no known event */
	uint64_t misplaced;	      /* records that came after a later one had gone early */
	uint64_t intervals;
	struct frame *total;

	bool current_is_used; /* the pass's record */
	bool next_is_held;    /* next lies beyond the interval that was given last */
	bool interval_is_empty;
	bool ended;
};

static void samples_destroy(struct source *source)
{
	struct samples *samples = container_of(source, struct samples, source);

	frame_unref(samples->total);
	vec_free(&samples->copy);
	ordered_events_deinit(&samples->order);
	thread_reads_deinit(&samples->reads);
	profile_destroy(samples->profile);
	pass_destroy(samples->pass);
	free(samples);
}

/* Without what follows the call chain, unless that is a copy of the stack which will be unwound. */
static size_t useful_size(const struct samples *samples)
{
	const struct pass *pass = samples->pass;
	const struct words *chain = &pass->record.sample.callchain;

	if (pass->record.type != PERF_RECORD_SAMPLE ||
	    (attr_copies_stack(&pass->metadata.decoder.attrs.items[pass->record.attr].attr) &&
	     profile_wants_stacks(samples->profile)))
		return pass->raw.header.size;
	return (size_t)(chain->bytes - pass->raw.bytes) + chain->count * sizeof(uint64_t);
}

static void note_sample_time(struct samples *samples, uint64_t time_ns)
{
	if (!samples->first_ns)
		metadata_trust_unchanged_binaries(&samples->pass->metadata, time_ns,
						  samples->pass->reader.stream->modified_ns);
	if (!samples->first_ns || time_ns < samples->first_ns)
		samples->first_ns = time_ns;
	samples->last_ns = MAX(samples->last_ns, time_ns);
}

static bool is_wait(const struct samples *samples, const struct record *record)
{
	return record->type == PERF_RECORD_SAMPLE && record->attr != NO_ID &&
	       samples->pass->metadata.decoder.attrs.items[record->attr].is_wait &&
	       record->sample.period < record->time_ns && record->time_ns < MADE_UP_TIME_NS;
}

static bool divides_time(const struct pass *pass)
{
	return pass->config->delay_ns || range_is_set(pass->demand.range);
}

/* A wait has the time of its end, but belongs to every interval from its beginning on. */
static void queue_wait(struct samples *samples)
{
	const struct record *record = &samples->pass->record;
	uint64_t began_ns = record->time_ns - record->sample.period;

	note_sample_time(samples, began_ns);
	if (!divides_time(samples->pass))
		return;
	samples->queued_ns = began_ns;
	samples->held_ns = WAIT_STORED_WITHIN_NS;
}

/* Deals with the pass's record. True if it has no time, and so is to be used at once. */
static bool queue_current(struct samples *samples)
{
	const struct pass *pass = samples->pass;
	const struct record *record = &pass->record;

	if (record->type == RECORD_FINISHED_ROUND) {
		samples->safe_ns = samples->round_end_ns;
		samples->round_end_ns = samples->order.newest_ns;
	}
	if (record->type >= RECORD_ATTR ||
	    (record->type == PERF_RECORD_LOST_SAMPLES && record->misc & MISC_LOST_TO_FILTER))
		return false;
	if (record->type == PERF_RECORD_SAMPLE && record->attr == NO_ID) {
		samples->strays++;
		return false;
	}
	if (record->time_ns && record->time_ns < MADE_UP_TIME_NS) {
		samples->queued_ns = record->time_ns;
		samples->misplaced += record->time_ns < samples->early_ns;
		if (record->type == PERF_RECORD_SAMPLE)
			note_sample_time(samples, record->time_ns);
		if (is_wait(samples, record))
			queue_wait(samples);
	} else if (record->type != PERF_RECORD_SAMPLE || !samples->queued_ns) {
		return true;
	}
	/* A sample without a time stays behind its neighbour, and so meets the maps that held then.
	 */
	ordered_events_add(&samples->order, samples->queued_ns, pass->raw.bytes,
			   useful_size(samples));
	return false;
}

static bool is_queue_full(const struct samples *samples)
{
	size_t cpus = MIN(samples->pass->metadata.cpu_count, WAITING_CPUS_MAX);

	return samples->order.bytes > MAX(WAITING_BYTES_MAX, cpus * WAITING_BYTES_PER_CPU);
}

static bool take_queued(struct samples *samples)
{
	const struct pass *pass = samples->pass;
	uint64_t safe_ns = excess(samples->safe_ns, samples->held_ns);
	uint64_t limit_ns = !pass->raw.bytes || is_queue_full(samples) ? UINT64_MAX : safe_ns;

	while (ordered_events_take(&samples->order, limit_ns, &samples->queued)) {
		if (samples->queued.time_ns > safe_ns)
			samples->early_ns = samples->queued.time_ns;
		if (record_decode(&pass->metadata.decoder, samples->queued.bytes,
				  samples->queued.size, &samples->next))
			return true;
	}
	return false;
}

/* Fills in samples->next, or sets samples->ended. */
static struct error *find_next(struct samples *samples)
{
	struct pass *pass = samples->pass;

	while (!take_queued(samples)) {
		if (!pass->raw.bytes) {
			samples->ended = true;
			break;
		}
		if (samples->current_is_used)
			TRY(pass_advance(pass));
		samples->current_is_used = true;
		if (pass->raw.bytes && queue_current(samples)) {
			samples->next = pass->record;
			samples->next.time_ns = 0;
			break;
		}
	}
	return NULL;
}

static struct error *feed_next(struct samples *samples)
{
	const struct record *record = &samples->next;

	if (record->type != PERF_RECORD_READ)
		return profile_feed(samples->profile, record);
	if (samples->pass->demand.scopes & SCOPE_BIT(SCOPE_THREAD)) {
		struct identity id = profile_thread(samples->profile, record->pid, record->tid);

		thread_reads_add(&samples->reads, &samples->pass->metadata.decoder, &id, record);
	}
	return NULL;
}

static uint64_t time_of_sample(const struct record *record)
{
	return record->type == PERF_RECORD_SAMPLE && record->time_ns < MADE_UP_TIME_NS
		       ? record->time_ns
		       : 0;
}

static void begin_at(struct samples *samples, uint64_t origin_ns)
{
	struct time_range range = samples->pass->demand.range;
	uint64_t offset_ns = samples->pass->metadata.wall_minus_clock_ns;

	if (!offset_ns)
		offset_ns = -origin_ns;
	samples->range = (struct time_range){ range.from_ns ? range.from_ns - offset_ns : 0,
					      range.to_ns ? range.to_ns - offset_ns : 0 };
	samples->origin_ns = origin_ns;
	samples->start_ns = MAX(origin_ns, samples->range.from_ns);
}

/* A sample without a time is in no range. */
static bool next_is_outside_range(const struct samples *samples)
{
	uint64_t time_ns = time_of_sample(&samples->next);

	return range_is_set(samples->pass->demand.range) &&
	       samples->next.type == PERF_RECORD_SAMPLE &&
	       (!time_ns || !range_has(samples->range, time_ns));
}

/* The range may end between two samples, or after the last. */
static uint64_t within_range(const struct samples *samples, uint64_t time_ns)
{
	time_ns = MAX(time_ns, samples->range.from_ns);
	return samples->range.to_ns ? MIN(time_ns, samples->range.to_ns) : time_ns;
}

/* One on a boundary ends an interval, so a wait goes by the end of its first nanosecond. */
static uint64_t time_of_next(const struct samples *samples)
{
	return is_wait(samples, &samples->next) ? samples->queued.time_ns + 1
						: time_of_sample(&samples->next);
}

/* The first sample begins the first interval. */
static bool next_is_beyond_interval(struct samples *samples)
{
	const struct record *next = &samples->next;
	uint64_t time_ns = time_of_next(samples), delay_ns = samples->pass->config->delay_ns;

	if (time_ns && !samples->origin_ns)
		begin_at(samples,
			 is_wait(samples, next) ? next->time_ns - next->sample.period : time_ns);
	return time_ns && delay_ns &&
	       excess(within_range(samples, time_ns), samples->start_ns) > delay_ns;
}

/* Feeds the part of a wait that lies in the range and this interval, and queues the rest again. */
static struct error *feed_part_of_wait(struct samples *samples)
{
	struct record *wait = &samples->next;
	uint64_t delay_ns = samples->pass->config->delay_ns;
	uint64_t end_ns = within_range(samples, wait->time_ns), until_ns = end_ns;

	if (delay_ns && wait->sample.period / delay_ns <= EMPTY_INTERVALS_MAX)
		until_ns = MIN(end_ns, saturating_add(samples->start_ns, delay_ns));
	wait->sample.period = excess(until_ns, within_range(samples, samples->queued.time_ns));
	if (wait->sample.period) {
		samples->interval_is_empty = false;
		TRY(profile_feed(samples->profile, wait));
	}
	if (until_ns == end_ns)
		return NULL;
	buffer_clear(&samples->copy);
	buffer_add(&samples->copy, samples->queued.bytes, samples->queued.size);
	ordered_events_add(&samples->order, until_ns, samples->copy.items, samples->copy.count);
	return NULL;
}

/* A download may take long, and the screen reads its keys when it is told of progress. */
static struct error *load_symbols(struct samples *samples)
{
	while (profile_work(samples->profile))
		TRY(stream_report_progress(samples->pass->reader.stream, samples->pass->config));
	return NULL;
}

static struct error *feed_interval(struct samples *samples)
{
	for (;; samples->next_is_held = false) {
		if (!samples->next_is_held)
			TRY(find_next(samples));
		if (samples->ended) {
			samples->first_ns = within_range(samples, samples->first_ns);
			samples->last_ns = within_range(samples, samples->last_ns);
			return pass_list_events(samples->pass);
		}
		if (next_is_beyond_interval(samples)) {
			samples->next_is_held = true;
			return NULL;
		}
		if (is_wait(samples, &samples->next) && divides_time(samples->pass)) {
			TRY(feed_part_of_wait(samples));
		} else if (!next_is_outside_range(samples)) {
			samples->interval_is_empty = false;
			TRY(feed_next(samples));
		}
		if (profile_is_full_of_stacks(samples->profile)) {
			TRY(load_symbols(samples));
			profile_name_stacks(samples->profile, samples->pass->metadata.machine,
					    samples->pass->events);
		}
	}
}

/* The first event that was sampled by frequency; with a frame, the first that has samples there. */
static const struct recorded_attr *find_frequency(const struct pass *pass,
						  const struct frame *frame)
{
	vec_foreach (recorded, &pass->metadata.decoder.attrs)
		if (recorded->event != NO_ID && recorded->attr.freq && recorded->attr.sample_freq &&
		    recorded->attr.sample_type & PERF_SAMPLE_TIME &&
		    !recorded_event_is_dummy(&recorded->attr) &&
		    (!frame || frame_all(frame)->values[recorded->event].samples))
			return recorded;
	return NULL;
}

static void note_missing_scopes(const struct samples *samples, struct frame *frame)
{
	scope_set missing = samples->pass->demand.scopes & ~frame->scopes;

	if (samples->pass->config->optional_scopes)
		return;
	if (missing & CPU_SCOPES)
		notes_add(
			&frame->notes, "no_cpus",
			_("The samples do not say which CPU they came from; record with -a or --sample-cpu."));
	if (missing & SCOPE_BIT(SCOPE_CGROUP))
		notes_add(&frame->notes, "no_cgroups", _("Recordings have no rows for cgroups."));
}

static void note_unused_copies(const struct samples *samples UNUSED, struct frame *frame UNUSED)
{
#ifndef HAVE_DW
	vec_foreach (recorded, &samples->pass->metadata.decoder.attrs)
		if (attr_copies_stack(&recorded->attr) && profile_wants_stacks(samples->profile))
			notes_add(
				&frame->notes, "no_unwinding",
				_("The recording's stacks cannot be unwound; build pmtop with libdw."));
#endif
}

/* The samples of a frequency have periods that only they could tell. */
static void void_unweighted(const struct decoder *decoder, struct frame *frame)
{
	vec_foreach (recorded, &decoder->attrs) {
		const struct perf_event_attr *attr = &recorded->attr;

		if (recorded->event == NO_ID || attr_fixed_period(attr) ||
		    attr->sample_type & (PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ) || !attr->freq ||
		    recorded_event_is_dummy(attr))
			continue;
		for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
			vec_foreach (row, &frame->rows[scope])
				for (struct row *part = *row; part; part = part->inclusive)
					part->values[recorded->event].state = VALUE_NOT_COUNTED;
		notes_add(
			&frame->notes, "no_periods",
			_("The samples have no periods, so counts are unknown and shares are those of the samples; record without --no-period."));
	}
}

static void void_untimed(const struct decoder *decoder, struct frame *interval)
{
	vec_foreach (recorded, &decoder->attrs) {
		if (recorded->event == NO_ID || (recorded->attr.sample_type & PERF_SAMPLE_TIME &&
						 !starts_with(recorded->name, "offcpu-time")))
			continue;
		frame_void_event(interval, (size_t)recorded->event, VALUE_NOT_COUNTED);
		notes_add(&interval->notes, "no_times",
			  _("The samples of %s have no times, so it has only totals."),
			  recorded->name);
	}
}

static struct frame *take_frame(struct samples *samples, uint64_t length_ns)
{
	const struct pass *pass = samples->pass;
	struct machine *machine = pass->metadata.machine;
	const struct recorded_attr *paced = find_frequency(pass, NULL);

	if (pass->metadata.wall_minus_clock_ns && samples->origin_ns)
		machine->start_wall_ns = pass->metadata.wall_minus_clock_ns + samples->origin_ns;

	struct frame *frame = profile_take(samples->profile, machine, pass->events);

	samples->start_ns += length_ns;
	frame->number = ++samples->intervals;
	frame->interval_ns = length_ns;
	frame->time_ns = samples->start_ns - samples->origin_ns;
	frame->wall_ns = machine->start_wall_ns ? machine->start_wall_ns + frame->time_ns : 0;
	frame->sampling.frequency_hz = paced ? paced->attr.sample_freq : 0;
	note_missing_scopes(samples, frame);
	note_unused_copies(samples, frame);
	void_unweighted(&pass->metadata.decoder, frame);
	return frame;
}

static uint64_t interval_length(const struct samples *samples)
{
	uint64_t delay_ns = samples->pass->config->delay_ns;

	if (samples->ended)
		return samples->last_ns - samples->start_ns;

	uint64_t passed =
		(within_range(samples, time_of_next(samples)) - samples->start_ns - 1) / delay_ns;

	return samples->interval_is_empty && passed > EMPTY_INTERVALS_MAX ? passed * delay_ns
									  : delay_ns;
}

static struct frame *take_interval(struct samples *samples)
{
	uint64_t delay_ns = samples->pass->config->delay_ns;
	struct frame *frame = take_frame(samples, interval_length(samples));

	samples->interval_is_empty = true;
	frame->cut_short = frame->interval_ns < delay_ns;
	notes_add_all(&frame->notes, &samples->pass->metadata.notes);
	total_add(&samples->total, frame);
	void_untimed(&samples->pass->metadata.decoder, frame);
	return frame;
}

static void describe_sampling(const struct samples *samples, struct frame *total)
{
	const struct recorded_attr *paced = find_frequency(samples->pass, total);
	struct sampling_facts *facts = &total->sampling;

	facts->first_ns = samples->first_ns;
	facts->last_ns = samples->last_ns;
	total->interval_ns = samples->last_ns - samples->first_ns;
	total->time_ns =
		samples->range.from_ns ? samples->last_ns - samples->origin_ns : total->interval_ns;
	if (!paced || !total->interval_ns)
		return;
	facts->frequency_hz = paced->attr.sample_freq;

	struct value sum = hybrid_sum(total->events, frame_all(total), paced->event, NO_ID);

	facts->ratio_pct = 100 * (double)sum.samples / ns_to_seconds(total->interval_ns) /
			   (double)facts->frequency_hz;
}

static struct frame *take_total(struct samples *samples)
{
	const struct pass *pass = samples->pass;
	struct frame *total =
		samples->total ? steal(samples->total)
			       : take_frame(samples, excess(samples->last_ns, samples->start_ns));

	describe_sampling(samples, total);
	/* These counts are of each thread's whole life. */
	if (!range_is_set(pass->demand.range) && !target_narrows(&pass->config->target))
		thread_reads_apply(&samples->reads, pass, total);
	if (samples->strays)
		notes_add(
			&total->notes, "unknown_samples",
			_("Samples of events that the file does not describe are left out (%llu)."),
			(unsigned long long)samples->strays);
	if (samples->misplaced)
		notes_add(
			&total->notes, "out_of_order",
			_("Records that lie too far out of order (%llu) may put samples under the "
			  "wrong name or time; record with a smaller -m."),
			(unsigned long long)samples->misplaced);
	if (!pass->reader.counts[PERF_RECORD_SAMPLE])
		notes_add(&total->notes, "no_samples", _("The recording holds no samples."));
	else if (pass->config->delay_ns && !samples->first_ns)
		notes_add(
			&total->notes, "no_times",
			_("The samples have no times, so there are no intervals; record with -T."));
	pass_finish_total(pass, total);
	return total;
}

static struct error *samples_read(struct source *source, struct frame **out)
{
	struct samples *samples = container_of(source, struct samples, source);
	bool interval_is_due = !samples->ended;

	if (interval_is_due)
		TRY(feed_interval(samples));
	TRY(load_symbols(samples));
	if (interval_is_due && samples->pass->config->delay_ns && samples->origin_ns)
		*out = take_interval(samples);
	else
		*out = take_total(samples);
	return NULL;
}

struct source *samples_source_create(struct pass *pass)
{
	static const struct source_ops ops = { .read = samples_read, .destroy = samples_destroy };
	struct samples *samples = xcalloc(1, sizeof(*samples));

	samples->source.ops = &ops;
	samples->pass = pass;
	samples->profile = profile_create(&(struct profile_setup){
		.decoder = &pass->metadata.decoder,
		.symbolizer = pass->metadata.symbolizer,
		.machine = pass->metadata.machine,
		.target = target_narrows(&pass->config->target) ? &pass->config->target : NULL,
		.samples = pass->config->samples,
		.patient = true,
	});
	profile_configure(samples->profile, &pass->demand);
	return &samples->source;
}
