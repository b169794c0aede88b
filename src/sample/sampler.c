#include "sample/sampler.h"

#include <sys/param.h>
#include <unistd.h>

#include "base/units.h"
#include "sample/budget.h"
#include "sample/off_cpu.h"
#include "sample/profile.h"
#include "sample/sampled_events.h"
#include "sample/synthesize.h"
#include "symbol/kernel.h"
#include "sys/clock.h"

/* A record gets its time before it is written, so the newest wait for those of other CPUs. */
#define SETTLE_NS (2 * NS_PER_MS)
#define SCAN_EVERY_NS (900 * NS_PER_MS)
/* For when frames are rare. It must not come between those of the usual intervals. */
#define CATCH_UP_EVERY_NS (2500 * NS_PER_MS)
#define CATCH_UP_IN_TOTAL_NS NS_PER_S

struct code_size {
	pid_t pid;
	uint64_t size;
};

struct sampler {
	struct source source;
	struct host *host;
	struct task_table *tasks;
	const struct source_config *config;
	struct target target; /* the config's, unless that was refused */
	struct record_sink *sink;
	size_t ids_described;
	uint64_t kernel_end; /* for the sink; 0 unless the kernel is sampled */

	struct rings rings;
	struct ring_sizes ring_sizes; /* that they were made for, before any shrinking */
	struct budget budget;
	struct buffer unwound; /* a sample for the sink */
	struct ordered_events order;
	uint64_t clock_offset_ns;
	uint64_t collected_ns;		  /* on the records' clock */
	struct record_sink own_sink;	  /* dispatches synthesized records */
	VEC(struct code_size) code_sizes; /* of the processes of -t */
	struct sampled_events *sampled;
	name_t events; /* as they were demanded */
	enum call_graph call_graph;
	struct symbolizer *symbolizer;
	struct profile *profile;
	struct off_cpu *off_cpu; /* NULL unless that is what is sampled */

	struct note_list notes, interval_notes;
	struct error *failure; /* from work, for the next read to return */
	uint64_t began_ns, scanned_ns, caught_up_ns;
	bool lost_since_scan;
	bool setting_up; /* so samples are not part of the measurement */
};

static struct sampler *sampler_of(struct source *source)
{
	return container_of(source, struct sampler, source);
}

static bool gives_only_total(const struct sampler *sampler)
{
	return !sampler->config->delay_ns;
}

static void keep_error(struct sampler *sampler, struct error *error)
{
	if (sampler->failure)
		error_free(error);
	else
		sampler->failure = error;
}

/* Clocks and cores go on counting in the idle loop, which is no part of a profile. */
static bool counts_idle_time(const struct sample_attrs *attrs, size_t index)
{
	const struct perf_event_attr *attr = &attrs->decoder.attrs.items[index].attr;
	const struct pmu *pmu = attrs->pmus.items[index].pmu;

	return !attr->exclude_kernel && !attr->exclude_idle &&
	       (attr_is_clock(attr) || (pmu && pmu->kind == PMU_CORE));
}

/* Whether records must wait for them: to tell the idle loop, or one kind of wait from another. */
static bool needs_kernel_symbols(const struct sampler *sampler, const struct sample_attrs *attrs)
{
	if (attrs->is_off_cpu)
		return sample_attrs_samples_kernel(attrs);
	for (size_t i = 0; sampler->target.kind == TARGET_MACHINE && i < attrs->pmus.count; i++)
		if (counts_idle_time(attrs, i))
			return true;
	return false;
}

/* Before Linux 5.13, threads cannot inherit events without child processes doing so. */
static bool is_of_target(const struct target *target, const struct record *record)
{
	if (target->kind == TARGET_THREADS)
		return id_list_has(&target->ids, record->tid);
	return !target_excludes_children(target) || record->pid == NO_ID ||
	       id_list_has(&target->ids, record->pid);
}

static bool is_wanted(const struct sampler *sampler, const struct record *sample)
{
	if (sampler->setting_up)
		return false;
	/* After a change of events, a few samples of the others are still on their way. */
	if (decoder_find_id(&sampler->sampled->attrs.decoder, sample->id) == NO_ID)
		return false;
	if (target_excludes_children(&sampler->target))
		return is_of_target(&sampler->target, sample);
	return sample->pid || !counts_idle_time(&sampler->sampled->attrs, (size_t)sample->attr) ||
	       !kernel_is_idle_at(symbolizer_kernel(sampler->symbolizer), sample->sample.ip);
}

/* A copy of a stack is stored as the call chain that it yields, which is a hundredth of its size.
 */
static struct error *write_to_sink(struct sampler *sampler, struct record *record,
				   const void *bytes, size_t size)
{
	if (record->type != PERF_RECORD_SAMPLE || !record->sample.rest.left)
		return sampler->sink->write(sampler->sink, bytes, size);

	struct words own = record->sample.callchain;

	profile_unwind(sampler->profile, record);
	record_replace_callchain(&sampler->unwound, bytes, own, record->sample.callchain);
	return sampler->sink->write(sampler->sink, sampler->unwound.items, sampler->unwound.count);
}

static struct error *deliver(struct sampler *sampler, struct record *record, const void *bytes,
			     size_t size)
{
	if (sampler->sink)
		TRY(write_to_sink(sampler, record, bytes, size));
	if (record->time_ns)
		record->time_ns += sampler->clock_offset_ns;
	return profile_feed(sampler->profile, record);
}

/* A record may be of no attribute that is opened. */
static struct attr_pmu origin_of(const struct sample_attrs *attrs, const struct record *record)
{
	return record->attr != NO_ID && (size_t)record->attr < attrs->pmus.count
		       ? attrs->pmus.items[record->attr]
		       : (struct attr_pmu){ 0 };
}

static struct error *dispatch(struct sampler *sampler, const void *bytes, size_t size)
{
	const struct sample_attrs *attrs = &sampler->sampled->attrs;
	struct record record;

	if (!record_decode(&attrs->decoder, bytes, size, &record))
		return NULL;

	bool is_switch =
		record.type == PERF_RECORD_SWITCH || record.type == PERF_RECORD_SWITCH_CPU_WIDE;
	bool is_sample = record.type == PERF_RECORD_SAMPLE;
	bool is_throttle =
		record.type == PERF_RECORD_THROTTLE || record.type == PERF_RECORD_UNTHROTTLE;
	struct attr_pmu origin = origin_of(attrs, &record);

	/* That clock is throttled only on a CPU that has long had nothing to do. */
	if (origin.is_for_idle && (is_sample ? record.pid != 0 : is_throttle))
		return NULL;
	if ((is_sample || is_switch) && !is_wanted(sampler, &record))
		return NULL;
	if (origin.is_lossy && !is_sample)
		return NULL;
	/* These only serve to make the samples of waits. */
	if (is_switch || origin.is_lossy)
		return off_cpu_feed(sampler->off_cpu, &record);
	if (record.type == PERF_RECORD_FORK)
		sampled_events_saw_fork(sampler->sampled, &record);
	if (record.type == PERF_RECORD_LOST || record.type == PERF_RECORD_LOST_SAMPLES)
		sampler->lost_since_scan = true;
	if (record.type != PERF_RECORD_FORK || is_of_target(&sampler->target, &record))
		TRY(off_cpu_feed(sampler->off_cpu, &record));
	return deliver(sampler, &record, bytes, size);
}

static struct error *dispatch_synthesized(struct record_sink *sink, const void *bytes, size_t size)
{
	struct sampler *sampler = container_of(sink, struct sampler, own_sink);
	struct record record;

	if (!record_decode(&sampler->sampled->attrs.decoder, bytes, size, &record))
		return NULL;
	return deliver(sampler, &record, bytes, size);
}

/* Anything slow calls this between its steps, or the rings would overflow meanwhile. */
static void drain(struct sampler *sampler)
{
	size_t lossy =
		rings_drain(&sampler->rings, &sampler->sampled->attrs.decoder, &sampler->order);

	budget_spend(&sampler->budget, sampler->sampled, lossy,
		     off_cpu_count_threads(sampler->off_cpu));
}

/* 0 if there is none. An attribute has none while all its CPUs are offline. */
static uint64_t first_id(const struct decoder *decoder)
{
	vec_foreach (recorded, &decoder->attrs)
		if (recorded->ids.count)
			return recorded->ids.items[0];
	return 0;
}

/* The kernel reports a mapping only to the events of the thread that made it. */
static void poll_mappings(struct sampler *sampler)
{
	uint64_t id = first_id(&sampler->sampled->attrs.decoder);

	vec_foreach (process, &sampler->code_sizes) {
		uint64_t size = mappings_code_size(process->pid);

		if (size != process->size && id)
			keep_error(sampler,
				   synthesize_mappings(&sampler->own_sink, id, process->pid,
						       sampler->collected_ns));
		process->size = size;
	}
}

static void end_round(struct sampler *sampler)
{
	if (sampler->sink)
		keep_error(sampler, sampler->sink->end_round(sampler->sink));
}

static void collect(struct sampler *sampler, uint64_t until_ns)
{
	struct ordered_event next;
	bool any = false;

	drain(sampler);
	if (sampler->order.bytes)
		poll_mappings(sampler);
	for (; ordered_events_take(&sampler->order, until_ns - sampler->clock_offset_ns, &next);
	     any = true) {
		sampler->collected_ns = next.time_ns;
		if (!sampler->failure)
			sampler->failure = dispatch(sampler, next.bytes, next.size);
	}
	if (any && !sampler->off_cpu)
		end_round(sampler);
}

/* Waits are held for a while, so only this ends their round. */
static void flush_waits(struct sampler *sampler, uint64_t until_ns)
{
	keep_error(sampler, off_cpu_flush(sampler->off_cpu, until_ns));
	if (sampler->off_cpu)
		end_round(sampler);
}

static void report_loss(void *context, uint64_t id, uint64_t lost)
{
	AUTO_VEC struct buffer record = { 0 };

	synthesize_loss(&record, id, lost);
	keep_error(context, dispatch(context, record.items, record.count));
}

/* The processes that ran before their events were opened, to be freed. A command has not. */
static struct id_list take_adopted(struct sampler *sampler)
{
	struct id_list pids = sampler->sampled->adopted;

	sampler->sampled->adopted = (struct id_list){ 0 };
	if (sampler->target.kind == TARGET_COMMAND)
		pids.count = 0;
	return pids;
}

static void add_waiting_threads(struct sampler *sampler, const struct id_list *pids)
{
	off_cpu_add_processes(sampler->off_cpu, pids,
			      MAX(sampler->sampled->began_ns, sampler->caught_up_ns));
}

/* Tells the sink of new ids, and of those processes. */
static struct error *describe_to_sink(struct sampler *sampler, const struct id_list *pids)
{
	struct sampled_events *sampled = sampler->sampled;
	const struct decoder *decoder = &sampled->attrs.decoder;
	bool first = !sampler->ids_described;

	if (!sampler->sink || (!first && sampler->ids_described == decoder->attr_by_id.count))
		return NULL;
	sampler->ids_described = decoder->attr_by_id.count;
	TRY(sink_describe_unwound(sampler->sink, decoder));

	uint64_t id = first_id(decoder);

	if (!id)
		return NULL;
	if (first)
		TRY(synthesize_kernel(sampler->sink, id, sampler->kernel_end));
	vec_foreach (pid, pids) {
		drain(sampler);
		TRY(synthesize_process(sampler->sink, id, *pid));
	}
	return NULL;
}

/* In batch mode, symbols that will be needed while sampling are loaded before it. */
static void preload(struct sampler *sampler, const struct sample_attrs *attrs, scope_set scopes)
{
	AUTO_VEC struct id_list pids = { 0 };
	scope_set needed = gives_only_total(sampler) ? 0 : scopes;

	if (sampler->config->samples)
		needed = CODE_SCOPES;
	if (((needed & CODE_SCOPES || sampler->sink) && sample_attrs_samples_kernel(attrs)) ||
	    needs_kernel_symbols(sampler, attrs))
		sampler->kernel_end = kernel_text_end(symbolizer_kernel(sampler->symbolizer));
	if (needed & NAMED_SCOPES && target_names_tasks(&sampler->target))
		target_list_processes(&sampler->target, &pids);
	vec_foreach (pid, &pids)
		symbolizer_load_process(sampler->symbolizer, *pid);
}

/*
 * Running processes are described to the sink with the events open, so that none is missed. The
 * measurement begins after that.
 */
static void discard_set_up(struct sampler *sampler)
{
	sampler->sampled->began_ns = sys_now_ns();
	sampler->setting_up = true;
	collect(sampler, sampler->sampled->began_ns);
	sampler->setting_up = false;
}

static bool rings_will_do(struct ring_sizes made, struct ring_sizes wanted)
{
	return made.size >= wanted.size && made.lossy_size == wanted.lossy_size &&
	       made.drains_often == wanted.drains_often;
}

/* The old rings may hold all the locked memory there is, so they go first, with their events. */
static struct error *replace_rings(struct sampler *sampler, struct ring_sizes sizes)
{
	if (sampler->sampled) {
		collect(sampler, sys_now_ns());
		sampled_events_stop(sampler->sampled);
		symbolizer_lost_records(sampler->symbolizer);
	}
	sampler->ring_sizes = sizes;
	budget_reset(&sampler->budget, &sampler->rings);
	rings_deinit(&sampler->rings);
	return rings_init(&sampler->rings, sizes);
}

static struct error *restart_events(struct sampler *sampler)
{
	TRY(replace_rings(sampler, sampler->sampled->attrs.rings));
	return sampled_events_start(sampler->sampled);
}

static void start_off_cpu(struct sampler *sampler)
{
	sampler->off_cpu = off_cpu_create(&(struct off_cpu_setup){
		.target = &sampler->target,
		.decoder = &sampler->sampled->attrs.decoder,
		.symbolizer = sampler->symbolizer,
		.sink = &sampler->own_sink,
		.clock_offset_ns = sampler->clock_offset_ns,
		.time_sliced = sampler->config->time_sliced,
	});
}

static struct error *replace_events(struct sampler *sampler, const char *events,
				    const struct sampling_options *options, scope_set scopes)
{
	CLEANUP(sampled_events_destroy) struct sampled_events *sampled = NULL;

	TRY(sampled_events_create(sampler->host, &sampler->target, events, options, &sampler->rings,
				  &sampled));
	if (!sampler->config->time_sliced)
		preload(sampler, &sampled->attrs, scopes);

	bool new_rings = !rings_will_do(sampler->ring_sizes, sampled->attrs.rings);
	struct error *error = new_rings ? replace_rings(sampler, sampled->attrs.rings) : NULL;

	if (!error)
		error = sampled_events_start(sampled);
	if (error && new_rings && sampler->sampled)
		keep_error(sampler, restart_events(sampler));
	if (error)
		return error;
	sampler->call_graph = options->call_graph;
	/* What the old events wrote of tasks and maps still holds. */
	if (sampler->sampled) {
		sampled->began_ns = sys_now_ns();
		collect(sampler, sampled->began_ns);
	}
	sampled_events_destroy(sampler->sampled);
	sampler->sampled = steal(sampled);
	budget_reset(&sampler->budget, &sampler->rings);
	sampler->caught_up_ns = sys_now_ns();
	notes_deinit(&sampler->interval_notes);
	name_set(&sampler->events, events);
	profile_set_decoder(sampler->profile, &sampler->sampled->attrs.decoder);
	off_cpu_destroy(steal(sampler->off_cpu));

	AUTO_VEC struct id_list pids = take_adopted(sampler);

	TRY(describe_to_sink(sampler, &pids));
	if (!sampler->config->time_sliced)
		discard_set_up(sampler);
	if (sampler->sampled->attrs.is_off_cpu)
		start_off_cpu(sampler);
	add_waiting_threads(sampler, &pids);
	return NULL;
}

static struct error *sampler_configure(struct source *source, const struct demand *demand)
{
	struct sampler *sampler = sampler_of(source);
	CLEANUP(name_unref) name_t events = name_new(demand->events);
	struct sampling_options options = sampler->config->sampling;
	uint64_t now = sys_now_ns();

	if (!options.call_graph && demand->stacks)
		options.call_graph = CALL_GRAPH_AUTO;
	options.names_functions = demand->scopes & SCOPE_BIT(SCOPE_SYMBOL);

	bool reopen = !sampler->sampled || events != sampler->events ||
		      options.call_graph != sampler->call_graph;

	if (reopen) {
		TRY(replace_events(sampler, events, &options, demand->scopes));
	} else {
		collect(sampler, now);
		flush_waits(sampler, now);
	}
	if (profile_configure(sampler->profile, demand) || reopen) {
		profile_restart(sampler->profile);
		sampler->began_ns = reopen ? sampler->sampled->began_ns : now;
	}
	return NULL;
}

/* Catches up with the rings and the target, and returns the time up to which it did. */
static uint64_t catch_up(struct sampler *sampler)
{
	struct sampled_events *sampled = sampler->sampled;
	bool scan = sys_now_ns() - sampler->scanned_ns >= SCAN_EVERY_NS;

	if (scan)
		sampled_events_scan(sampled);
	if (sampler->off_cpu) {
		collect(sampler, sys_now_ns() - SETTLE_NS);
		while (!sampler->config->time_sliced &&
		       off_cpu_work(sampler->off_cpu, sys_now_ns() + WORK_SLICE_NS))
			drain(sampler);
		off_cpu_read_delays(sampler->off_cpu);
	}

	uint64_t now = sampler->caught_up_ns = sys_now_ns();

	collect(sampler, now);
	flush_waits(sampler, now);
	if (sampled_events_check(sampled, report_loss, sampler, &sampler->interval_notes))
		symbolizer_lost_records(sampler->symbolizer);
	if (scan) {
		sampled_events_adopt(sampled, sampler->lost_since_scan);
		sampler->lost_since_scan = false;
		sampler->scanned_ns = now;
	}

	AUTO_VEC struct id_list pids = take_adopted(sampler);

	keep_error(sampler, describe_to_sink(sampler, &pids));
	add_waiting_threads(sampler, &pids);
	return now;
}

/* An event has no samples of the time that it missed, and that is not a count of 0. */
static void mark_incomplete(struct frame *frame, size_t event)
{
	if (!frame_all(frame)->values[event].samples) {
		frame_void_event(frame, event, VALUE_NOT_COUNTED);
		return;
	}
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		vec_foreach (row, &frame->rows[scope])
			for (struct row *part = *row; part; part = part->inclusive)
				value_mark_partial(&part->values[event]);
}

static struct error *sampler_read(struct source *source, struct frame **out)
{
	struct sampler *sampler = sampler_of(source);
	struct sampled_events *sampled = sampler->sampled;
	uint64_t now = catch_up(sampler);

	if (sampler->failure)
		return steal(sampler->failure);
	jits_refresh(symbolizer_jits(sampler->symbolizer));
	while (!sampler->config->time_sliced && profile_work(sampler->profile))
		drain(sampler);

	struct frame *frame =
		profile_take(sampler->profile, sampler->host->machine, sampled->attrs.events);

	notes_add_all(&frame->notes, &sampler->notes);
	notes_add_all(&frame->notes, &sampler->interval_notes);
	notes_deinit(&sampler->interval_notes);
	vec_foreach (event, &sampled->incomplete)
		mark_incomplete(frame, (size_t)*event);
	vec_foreach (event, &sampled->silent)
		if (!id_list_has(&sampled->counting, *event))
			frame_withhold_zeros(frame, (size_t)*event);
	sampled->incomplete.count = sampled->silent.count = 0;
	for (size_t i = 0; i < frame->events->events.count; i++)
		if (frame->events->events.items[i].lacks_core_type)
			value_mark_partial(&frame_all(frame)->values[i]);
	frame->interval_ns = now - sampler->began_ns;
	frame->sampling.frequency_hz = sampled->attrs.frequency_hz;
	sampler->began_ns = now;
	*out = frame;
	return NULL;
}

static int sampler_descriptor(struct source *source)
{
	struct sampler *sampler = sampler_of(source);

	return sampler->sampled ? sampler->rings.alarm.fd : -1;
}

/* A total is read once, and named then, unless something cannot wait for the command's end. */
static void keep_for_total(struct sampler *sampler, bool caught_up)
{
	if (caught_up)
		profile_name_volatile(sampler->profile);
	sampler->source.is_due =
		sampler->failure || profile_is_full(sampler->profile, event_descriptors_left());
}

static bool sampler_work(struct source *source)
{
	struct sampler *sampler = sampler_of(source);
	bool only_total = gives_only_total(sampler);
	bool is_behind = sys_now_ns() - sampler->caught_up_ns >=
			 (only_total ? CATCH_UP_IN_TOTAL_NS : CATCH_UP_EVERY_NS);

	if (!sampler->sampled)
		return false;
	if (needs_kernel_symbols(sampler, &sampler->sampled->attrs) &&
	    !object_load(symbolizer_kernel(sampler->symbolizer), sys_now_ns() + WORK_SLICE_NS)) {
		drain(sampler);
		return true;
	}
	if (is_behind) {
		catch_up(sampler);
		profile_tidy(sampler->profile);
		task_table_sweep(sampler->tasks);
	} else {
		collect(sampler, sys_now_ns() - SETTLE_NS);
	}
	if (only_total)
		keep_for_total(sampler, is_behind);
	if (off_cpu_work(sampler->off_cpu, sys_now_ns() + WORK_SLICE_NS))
		return true;
	/* Batch output waits for symbols anyway, so they are loaded when the interval is over. */
	return sampler->config->time_sliced ? profile_work(sampler->profile)
					    : profile_open_files(sampler->profile);
}

static void sampler_destroy(struct source *source)
{
	struct sampler *sampler = sampler_of(source);

	sampled_events_destroy(sampler->sampled);
	rings_deinit(&sampler->rings);
	ordered_events_deinit(&sampler->order);
	vec_free(&sampler->code_sizes);
	vec_free(&sampler->unwound);
	off_cpu_destroy(sampler->off_cpu);
	profile_destroy(sampler->profile);
	symbolizer_destroy(sampler->symbolizer);
	name_unref(sampler->events);
	notes_deinit(&sampler->notes);
	notes_deinit(&sampler->interval_notes);
	error_free(sampler->failure);
	free(sampler);
}

/* Someone who may not watch whole CPUs is shown their own tasks. */
static void step_down_if_refused(struct sampler *sampler)
{
	if (sampler->target.kind != TARGET_MACHINE)
		return;

	enum access access = diagnose_access(sampler->host);

	if (access == ACCESS_MACHINE || access == ACCESS_NONE)
		return;
	diagnose_limit(sampler->host, ACCESS_MACHINE, &sampler->notes);
	sampler->target.kind = TARGET_USER;
	sampler->target.uid = geteuid();
}

static void list_polled_processes(struct sampler *sampler)
{
	AUTO_VEC struct id_list pids = { 0 };

	if (sampler->target.kind == TARGET_THREADS)
		target_list_processes(&sampler->target, &pids);
	vec_foreach (pid, &pids)
		vec_push(&sampler->code_sizes,
			 (struct code_size){ *pid, mappings_code_size(*pid) });
}

struct error *sampler_open(struct host *host, struct task_table *tasks,
			   const struct source_config *config, struct record_sink *sink,
			   struct source **out)
{
	static const struct source_ops ops = {
		.configure = sampler_configure,
		.read = sampler_read,
		.descriptor = sampler_descriptor,
		.work = sampler_work,
		.destroy = sampler_destroy,
	};

	TRY(target_check(&config->target));

	struct sampler *sampler = xcalloc(1, sizeof(*sampler));
	CLEANUP(source_destroy) struct source *source = &sampler->source;

	source->ops = &ops;
	sampler->host = host;
	sampler->tasks = tasks;
	sampler->config = config;
	sampler->target = config->target;
	sampler->sink = sink;
	sampler->own_sink.write = dispatch_synthesized;
	sampler->clock_offset_ns = rings_clock_offset_ns();
	sampler->symbolizer = symbolizer_create(SYMBOLS_LIVE);
	sampler->profile = profile_create(&(struct profile_setup){
		.symbolizer = sampler->symbolizer,
		.machine = host->machine,
		.samples = config->samples,
		.live_tasks = tasks,
	});
	TRY(rings_init(&sampler->rings, sampler->ring_sizes));
	step_down_if_refused(sampler);
	list_polled_processes(sampler);
	*out = steal(source);
	return NULL;
}
