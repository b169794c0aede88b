#include "sample/sample_attrs.h"

#include <errno.h>
#include <sys/param.h>

#include "base/nls.h"
#include "base/text.h"
#include "base/units.h"
#include "event/evlist.h"
#include "event/fallback.h"
#include "event/probe.h"
#include "sample/rings.h"
#include "sample/stack.h"
#include "sample/unwind.h"
#include "sample/waits.h"
#include "symbol/kallsyms.h"
#include "sys/attribute.h"

#define DEFAULT_EVENTS "{cycles,instructions}"
/* A prime, so that it does not beat with timers. */
#define DEFAULT_FREQUENCY_HZ 1999
/* A slower clock is not throttled before a CPU has been idle for a second or so. */
#define IDLE_FREQUENCY_MAX_HZ 300
#define IDLE_DIVISOR 7
/* Level 3 would compete for the one counter that has it. */
#define DEFAULT_PRECISION 2
#define DETUNE_DIVISOR 16
/* The kernel sets no timer shorter than this, yet would report the period that was asked for. */
#define CLOCK_PERIOD_MIN_NS (10 * NS_PER_US)

#define DEFAULT_COPY_SIZE 16384
/* Of all threads together. A thread that waits for a millisecond at a time needs a fifth. */
#define DEFAULT_SWITCH_SAMPLES_PER_S 5000

struct trials {
	struct sample_attrs *attrs;
	struct host *host;
	const struct target *target;
	const struct sampling_options *options;
	struct fallback fallback;
	struct perf_event_attr common; /* what all attributes share */
	uint64_t rate_limit_hz;
	bool has_ksymbol;
	bool by_default;
};

void sample_attrs_deinit(struct sample_attrs *attrs)
{
	decoder_deinit(&attrs->decoder);
	vec_free(&attrs->pmus);
	event_list_unref(attrs->events);
	notes_deinit(&attrs->notes);
	*attrs = (struct sample_attrs){ 0 };
}

static uint64_t rate_limit(void)
{
	long limit = 0;

	sys_read_long(&limit, "/proc/sys/kernel/perf_event_max_sample_rate");
	return limit > 0 ? (uint64_t)limit : UINT64_MAX;
}

/* The limit holds for each tick, so an event that comes near it is throttled now and then. */
static uint64_t safe_rate(uint64_t limit_hz)
{
	return MAX(1, limit_hz / 2);
}

bool sample_attrs_follow_limit(struct sample_attrs *attrs, struct perf_event_attr *attr)
{
	uint64_t limit_hz = rate_limit();

	if (!attr->freq || attr->sample_freq <= limit_hz)
		return false;
	attr->sample_freq = safe_rate(limit_hz);
	notes_add(
		&attrs->notes, "frequency_clamped",
		_("the kernel has lowered kernel.perf_event_max_sample_rate to %llu, so new threads and CPUs are sampled less often"),
		(unsigned long long)limit_hz);
	return true;
}

static void choose_common(struct trials *trials)
{
	struct perf_event_attr *common = &trials->common;
	struct perf_event_attr trial = rings_dummy_attr();
	enum target_kind kind = trials->target->kind;

	common->sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			      PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
	common->inherit = !target_is_cpu_wide(trials->target) && kind != TARGET_THREADS;
	common->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;

	/* In the order in which Linux gained them. */
	trial.ksymbol = 1;
	trials->has_ksymbol = !event_probe(&trial, THIS_THREAD, NULL);
	trial.inherit = trial.inherit_thread = 1;
	common->inherit_thread =
		target_excludes_children(trials->target) && !event_probe(&trial, THIS_THREAD, NULL);
	trial.read_format = PERF_FORMAT_LOST;
	if (!event_probe(&trial, THIS_THREAD, NULL))
		common->read_format |= PERF_FORMAT_LOST;
}

/* Some events are shown by their callers, unless a fixed period would copy too many stacks. */
static enum call_graph call_graph_for(const struct sampling_options *options,
				      const struct evsel *first)
{
	if (!options->call_graph && options->names_functions &&
	    role_is_shown_by_caller(first->info.role) && !options->period &&
	    first->encodings.count && !first->encodings.items[0].attr.sample_period)
		return CALL_GRAPH_AUTO;
	return options->call_graph;
}

static struct error *choose_stacks(struct trials *trials, enum call_graph mode)
{
	struct perf_event_attr *common = &trials->common;
	struct perf_event_attr trial = rings_dummy_attr();
	long max_stack = 0;

	if (!mode)
		return NULL;
	sys_read_long(&max_stack, "/proc/sys/kernel/perf_event_max_stack");
	common->sample_max_stack = (uint16_t)MIN(max_stack, STACK_DEPTH_MAX);
	common->sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (mode == CALL_GRAPH_FP)
		return NULL;
	trial.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	trial.sample_regs_user = unwind_register_mask();
	trial.sample_stack_user =
		trials->options->copy_size ? trials->options->copy_size : DEFAULT_COPY_SIZE;
	if (trial.sample_regs_user && event_probe(&trial, THIS_THREAD, NULL) != -EINVAL) {
		common->sample_type |= trial.sample_type;
		common->sample_regs_user = trial.sample_regs_user;
		common->sample_stack_user = trial.sample_stack_user;
		common->exclude_callchain_user = mode == CALL_GRAPH_DWARF;
	} else if (mode == CALL_GRAPH_DWARF) {
		return error_new(
			ERROR_UNSUPPORTED,
			_("unwinding needs x86-64 or arm64, and a pmtop built with libdw; use --call-graph=fp"));
	} else {
		notes_add(
			&trials->attrs->notes, "frame_pointers_only",
			_("stacks follow frame pointers only, so callers may be missing; whole stacks need x86-64 or arm64, and a pmtop built with libdw"));
	}
	return NULL;
}

/* The event's own period= or freq= comes before -c and -F. */
static void choose_rate(struct trials *trials, struct perf_event_attr *attr)
{
	const struct sampling_options *options = trials->options;

	trials->attrs->rate_is_default &=
		!attr->sample_period && !options->frequency_hz && !options->period;
	if (!attr->sample_period) {
		attr->freq = !options->period;
		attr->sample_period =
			options->period ? options->period
			: options->frequency_hz
				? options->frequency_hz
				: MIN(DEFAULT_FREQUENCY_HZ, safe_rate(trials->rate_limit_hz));
	}
	if (attr->freq && attr->sample_freq > trials->rate_limit_hz) {
		attr->sample_freq = trials->rate_limit_hz;
		notes_add(
			&trials->attrs->notes, "frequency_clamped",
			_("sampling at %ld Hz, the most that the kernel allows; raise kernel.perf_event_max_sample_rate for more"),
			(long)attr->sample_freq);
	}
	if (!attr_is_clock(attr) || (attr->freq ? NS_PER_S / attr->sample_freq
						: attr->sample_period) >= CLOCK_PERIOD_MIN_NS)
		return;
	attr->sample_period = attr->freq ? NS_PER_S / CLOCK_PERIOD_MIN_NS : CLOCK_PERIOD_MIN_NS;
	notes_add(
		&trials->attrs->notes, "period_clamped",
		_("sampling the clock with a period of %d ns, the shortest that the kernel allows"),
		(int)CLOCK_PERIOD_MIN_NS);
}

/* Only the kernel's symbols tell the idle loop from the interrupts that an idle CPU serves. */
static void choose_idle(struct trials *trials, struct perf_event_attr *attr)
{
	if (!attr_is_clock(attr) || attr->exclude_kernel || !target_is_cpu_wide(trials->target) ||
	    !kallsyms_hides_addresses())
		return;
	attr->exclude_idle = 1;
	notes_add(
		&trials->attrs->notes, "idle_excluded",
		_("interrupts on idle CPUs are not sampled, as /proc/kallsyms hides its addresses; grant CAP_SYSLOG, with kernel.kptr_restrict below 2"));
}

static struct perf_event_attr sampling_attr(struct trials *trials, struct perf_event_attr attr)
{
	const struct perf_event_attr *common = &trials->common;

	choose_rate(trials, &attr);
	choose_idle(trials, &attr);
	/* Asked for a fixed period and to report it, a software event samples every occurrence. */
	attr.sample_type = common->sample_type | (attr.freq ? PERF_SAMPLE_PERIOD : 0);
	attr.read_format = common->read_format;
	attr.sample_regs_user = common->sample_regs_user;
	attr.sample_stack_user = common->sample_stack_user;
	attr.exclude_callchain_user = common->exclude_callchain_user;
	if (!attr.sample_max_stack)
		attr.sample_max_stack = common->sample_max_stack;
	attr.inherit = common->inherit;
	attr.inherit_thread = common->inherit_thread;
	attr.disabled = attr.sample_id_all = attr.use_clockid = 1;
	attr.clockid = RING_CLOCK;
	return attr;
}

/* Events of one group take turns on the counters together, so their ratio stays true. */
static size_t leader_for(const struct sample_attrs *attrs, const struct evlist *evlist,
			 const struct evsel *event, const struct pmu *pmu)
{
	size_t i = 0;

	for (; i < attrs->pmus.count; i++) {
		int other = attrs->decoder.attrs.items[i].event;

		if (pmu->kind == PMU_CORE && attrs->pmus.items[i].pmu == pmu &&
		    evlist->events.items[other].info.group == event->info.group)
			break;
	}
	return i;
}

/* As in perf, each type of core has its own name for the event: "cpu_atom/cycles/u". */
static char *attr_name(const struct evsel *event, const struct pmu *pmu)
{
	const char *name = event->info.name, *colon = strchrnul(name, ':');

	if (event->encodings.count == 1 || strchr(name, '/'))
		return xstrdup(name);
	return xasprintf("%s/%.*s/%s", pmu->name, (int)(colon - name), name, colon + !!*colon);
}

/* The first event that AMD's IBS may sample, which is where precise events go; or NULL. */
static const struct evsel *find_ibs_event(const struct trials *trials, const struct evlist *evlist)
{
	if (trials->host->processor.vendor != VENDOR_AMD)
		return NULL;
	vec_foreach (event, &evlist->events)
		vec_foreach (encoding, &event->encodings)
			if (trials->by_default || encoding->attr.precise_ip ||
			    starts_with(encoding->pmu->name, "ibs_"))
				return event;
	return NULL;
}

/*
 * The kernel throttles by the samples since the last tick, and an idle CPU has no ticks. A clock
 * that sampled its idle loop would be throttled when work came. So a slower one samples that task.
 */
static void add_idle_clock(struct trials *trials, size_t index)
{
	struct sample_attrs *attrs = trials->attrs;
	struct recorded_attr clock = attrs->decoder.attrs.items[index];

	if (trials->target->kind != TARGET_MACHINE || !attr_is_clock(&clock.attr) ||
	    clock.attr.exclude_kernel || clock.attr.exclude_idle || !clock.attr.freq ||
	    clock.attr.sample_freq <= IDLE_FREQUENCY_MAX_HZ)
		return;
	attrs->decoder.attrs.items[index].attr.exclude_idle = 1;
	clock.attr.sample_freq /= IDLE_DIVISOR;

	AUTO_FREE char *name = xasprintf("%s" IDLE_CLOCK_SUFFIX, clock.name);
	size_t added = decoder_add_attr(&attrs->decoder, &clock.attr, sizeof(clock.attr), name);

	attrs->decoder.attrs.items[added].event = clock.event;
	vec_push(&attrs->pmus, (struct attr_pmu){ .pmu = attrs->pmus.items[index].pmu,
						  .leader = added,
						  .is_for_idle = true });
}

static void add_event(struct trials *trials, struct evlist *evlist, struct evsel *event)
{
	struct sample_attrs *attrs = trials->attrs;
	const struct evsel *ibs = find_ibs_event(trials, evlist);

	for (size_t i = event->encodings.count; i-- > 0;) {
		struct encoding *encoding = &event->encodings.items[i];

		encoding->attr = sampling_attr(trials, encoding->attr);
		/* A precise address does not go with the stack that is copied a moment later. */
		if (trials->by_default && encoding->pmu->kind == PMU_CORE &&
		    !attr_copies_stack(&encoding->attr))
			encoding->attr.precise_ip = DEFAULT_PRECISION;
		/* At one rate, IBS can lock onto another event's interrupt handler. */
		if (ibs && ibs != event && encoding->attr.freq && encoding->pmu->kind == PMU_CORE)
			encoding->attr.sample_freq -= encoding->attr.sample_freq / DETUNE_DIVISOR;
		if (!pmu_serves_any(encoding->pmu, &trials->target->cpus))
			vec_remove(&event->encodings, i);
	}
	fallback_apply(&trials->fallback, evlist, event);
	if (event->info.mode == MODE_USER && !event->mode_given)
		diagnose_limit(trials->host, ACCESS_OWN_TASKS, &attrs->notes);
	vec_foreach (encoding, &event->encodings) {
		size_t leader = leader_for(attrs, evlist, event, encoding->pmu);
		AUTO_FREE char *name = attr_name(event, encoding->pmu);
		size_t index = decoder_add_attr(&attrs->decoder, &encoding->attr,
						sizeof(encoding->attr), name);

		attrs->decoder.attrs.items[index].event = (int)(event - evlist->events.items);
		vec_push(&attrs->pmus, (struct attr_pmu){ .pmu = encoding->pmu, .leader = leader });
		add_idle_clock(trials, index);
	}
	event->info.sampled = !event->info.unsupported;
	event->info.auxiliary = false;
}

/* A clock is a fair substitute for cycles only, and only in the same mode. */
static const char *substitute_for(const struct evsel *event)
{
	if (event->info.role != ROLE_CYCLES)
		return NULL;
	if (event->info.mode == MODE_ALL)
		return "cpu-clock";
	return event->info.mode == MODE_USER ? "cpu-clock:u" : "cpu-clock:k";
}

static struct error *add_events(struct trials *trials, const char *events, const char **substitute)
{
	CLEANUP(evlist_destroy) struct evlist *evlist = NULL;
	struct sample_attrs *attrs = trials->attrs;

	TRY(evlist_create(trials->host, events, NULL, &evlist));
	*substitute = substitute_for(&evlist->events.items[0]);
	TRY(choose_stacks(trials, call_graph_for(trials->options, &evlist->events.items[0])));
	vec_foreach (event, &evlist->events) {
		add_event(trials, evlist, event);
		if (trials->by_default && !attrs->pmus.count)
			break;
	}
	if (attrs->pmus.count) {
		notes_add_all(&attrs->notes, &evlist->notes);
		attrs->events = evlist_describe(evlist);
	}
	return NULL;
}

/* False for a hybrid CPU's core PMUs, even while the other type of core is offline. */
static bool serves_every_cpu(const struct pmu *pmu)
{
	AUTO_VEC struct id_list present = { 0 };
	AUTO_VEC struct id_list served = { 0 };

	if (pmu->kind != PMU_CORE || !sys_read_ids(&served, PMU_DIRECTORY "/%s/cpus", pmu->name))
		return !pmu->cpus.count;
	sys_read_ids(&present, CPU_DIRECTORY "/present");
	return present.count && served.count >= present.count;
}

static void add_unlisted(struct trials *trials, const struct perf_event_attr *attr,
			 const char *name, bool is_lossy)
{
	struct sample_attrs *attrs = trials->attrs;
	size_t index = decoder_add_attr(&attrs->decoder, attr, sizeof(*attr), name);

	attrs->decoder.attrs.items[index].event = NO_ID;
	vec_push(&attrs->pmus, (struct attr_pmu){ .leader = index, .is_lossy = is_lossy });
}

/* Maps and tasks must be followed on every CPU, even where nothing is sampled. */
static void add_tracking(struct trials *trials)
{
	struct sample_attrs *attrs = trials->attrs;
	size_t index = 0;

	if (!attrs->is_off_cpu &&
	    (trials->target->cpus.count || !serves_every_cpu(attrs->pmus.items[0].pmu))) {
		struct perf_event_attr dummy = sampling_attr(trials, rings_dummy_attr());

		dummy.exclude_callchain_kernel = 1;
		index = attrs->pmus.count;
		add_unlisted(trials, &dummy, "dummy:u", false);
	}

	struct perf_event_attr *attr = &attrs->decoder.attrs.items[index].attr;

	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
	attr->ksymbol = trials->has_ksymbol;
}

/*
 * Anyone who may open events gets the records of switches. Their samples are the kernel's, and have
 * a fixed period: by frequency, a burst would raise it, and a sleeping thread not lower it again.
 */
static struct error *add_off_cpu(struct trials *trials)
{
	struct sample_attrs *attrs = trials->attrs;
	const struct sampling_options *options = trials->options;
	struct perf_event_attr dummy = rings_dummy_attr();

	if (trials->target->cpus.count)
		return error_new(ERROR_USAGE,
				 _("a thread waits on no one CPU, so --off-cpu cannot go with -C"));
	TRY(choose_stacks(trials, options->call_graph ? options->call_graph : CALL_GRAPH_AUTO));
	if (!options->period)
		attrs->lossy_per_s = options->frequency_hz ? options->frequency_hz
							   : DEFAULT_SWITCH_SAMPLES_PER_S;
	dummy.sample_period = MAX(1, options->period);
	dummy = sampling_attr(trials, dummy);

	struct perf_event_attr switches = dummy;

	dummy.exclude_callchain_kernel = dummy.context_switch = 1;
	add_unlisted(trials, &dummy, "dummy:u", false);
	switches.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
	switches.exclude_kernel = 0;
	if (!event_probe(&switches, THIS_THREAD, NULL))
		add_unlisted(trials, &switches, "context-switches", true);
	attrs->is_off_cpu = true;
	attrs->events = waits_list_events();
	waits_add_attrs(&attrs->decoder, &dummy);
	return NULL;
}

static struct error *add_or_substitute(struct trials *trials, const char *events)
{
	struct sample_attrs *attrs = trials->attrs;
	const char *substitute;

	TRY(add_events(trials, events ? events : DEFAULT_EVENTS, &substitute));
	if (attrs->events || !substitute)
		return NULL;
	error_free(fallback_finish(&trials->fallback));
	TRY(add_events(trials, substitute, &substitute));
	notes_add(&attrs->notes, "fallback", _("sampling cpu-clock in place of cycles"));
	if (attrs->events)
		attrs->events->lacks_pmu = errno_means_unsupported(probe_cycles(trials->host));
	return NULL;
}

bool sample_attrs_samples_kernel(const struct sample_attrs *attrs)
{
	for (size_t i = 0; i < attrs->pmus.count; i++)
		if (!attrs->decoder.attrs.items[i].attr.exclude_kernel)
			return true;
	return false;
}

struct error *sample_attrs_init(struct sample_attrs *attrs, struct host *host, const char *events,
				const struct target *target, const struct sampling_options *options)
{
	struct trials trials = {
		attrs,
		host,
		target,
		options,
		.rate_limit_hz = rate_limit(),
		.by_default = !events,
		.fallback = { host, &target->cpus, diagnose_access(host),
			      target_is_cpu_wide(target), .notes = &attrs->notes },
	};

	attrs->cpus = &target->cpus;
	attrs->rate_is_default = true;
	choose_common(&trials);

	struct error *error = events && !strcmp(events, OFF_CPU_EVENT)
				      ? add_off_cpu(&trials)
				      : add_or_substitute(&trials, events);
	CLEANUP(error_free) struct error *refusal = fallback_finish(&trials.fallback);

	if (error)
		return error;
	if (!attrs->events)
		return refusal ? steal(refusal)
			       : error_new(ERROR_USAGE,
					   _("%s cannot be sampled on the CPUs that were chosen"),
					   events);
	add_tracking(&trials);
	return NULL;
}
