#include "sample/waits.h"

#include <sys/param.h>

#include "base/nls.h"
#include "base/text.h"
#include "model/binding.h"
#include "sample/hists.h"

/* The kernel counts its own ids from 1. */
#define FIRST_ID (UINT64_C(1) << 62)
#define PERF_EVENT "offcpu-time"
#define ESTIMATE_SUFFIX "-estimate"
/* A smaller part of a row's waiting that was estimated, or has no kind, leaves no mark. */
#define MARK_PCT 1

static const struct {
	const char *name;
	enum event_role role;
	const char *label;
} kinds[WAIT_KIND_COUNT] = {
	[WAIT_ANY] = { OFF_CPU_EVENT, ROLE_OFF_CPU, NULL },
	[WAIT_RUNNABLE] = { "off-cpu-runnable", ROLE_OFF_CPU_RUNNABLE, "[runnable]" },
	[WAIT_DISK] = { "off-cpu-disk", ROLE_OFF_CPU_DISK, "[disk]" },
	[WAIT_LOCK] = { "off-cpu-lock", ROLE_OFF_CPU_LOCK, "[lock]" },
	[WAIT_SLEEP] = { "off-cpu-sleep", ROLE_OFF_CPU_SLEEP, "[sleep]" },
};

struct event_list *waits_list_events(void)
{
	struct event_list *list = event_list_create();

	for (enum wait_kind kind = 0; kind < WAIT_KIND_COUNT; kind++)
		event_list_add(list, &(struct event_info){ .name = kinds[kind].name,
							   .unit = "ns",
							   .role = kinds[kind].role,
							   .sampled = true });
	event_list_finish(list);
	return list;
}

uint64_t wait_sample_id(enum wait_kind kind, bool is_estimate)
{
	return FIRST_ID + (is_estimate ? WAIT_KIND_COUNT : 0) + kind;
}

/* Of the type that perf gives its own off-CPU samples. */
void waits_add_attrs(struct decoder *decoder, const struct perf_event_attr *like)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
			       PERF_SAMPLE_CALLCHAIN,
		.read_format = like->read_format,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = like->clockid,
		.sample_max_stack = UINT16_MAX,
	};

	for (enum wait_kind kind = 0; kind < WAIT_KIND_COUNT; kind++) {
		size_t index = decoder_add_attr(decoder, &attr, sizeof(attr), kinds[kind].name);

		decoder->attrs.items[index].event = (int)kind;
		decoder_add_id(decoder, index, wait_sample_id(kind, false));
	}
	for (enum wait_kind kind = 0; kind < WAIT_KIND_COUNT; kind++) {
		AUTO_FREE char *name = xasprintf("%s" ESTIMATE_SUFFIX, kinds[kind].name);

		decoder_add_id(decoder, decoder_add_attr(decoder, &attr, sizeof(attr), name),
			       wait_sample_id(kind, true));
	}
	waits_link_attrs(decoder);
}

/* WAIT_KIND_COUNT for any other event. */
static enum wait_kind kind_named(const char *name, const char *suffix)
{
	enum wait_kind kind = 0;

	while (kind < WAIT_KIND_COUNT && !(name && starts_with(name, kinds[kind].name) &&
					   strcmp(name + strlen(kinds[kind].name), suffix) == 0))
		kind++;
	return kind;
}

bool waits_is_estimate(const struct recorded_attr *recorded)
{
	return kind_named(recorded->name, ESTIMATE_SUFFIX) != WAIT_KIND_COUNT;
}

bool waits_is_off_cpu(const struct recorded_attr *recorded)
{
	return recorded->is_wait || (recorded->name && starts_with(recorded->name, PERF_EVENT));
}

void waits_recognize(struct event_info *event)
{
	enum wait_kind kind =
		starts_with(event->name, PERF_EVENT) ? WAIT_ANY : kind_named(event->name, "");

	if (kind == WAIT_KIND_COUNT)
		return;
	event->role = kinds[kind].role;
	name_set(&event->unit, "ns");
}

void waits_link_attrs(struct decoder *decoder)
{
	int events[WAIT_KIND_COUNT];

	for (enum wait_kind kind = 0; kind < WAIT_KIND_COUNT; kind++)
		events[kind] = NO_ID;
	vec_foreach (recorded, &decoder->attrs) {
		recorded->is_estimate = waits_is_estimate(recorded);

		enum wait_kind kind =
			kind_named(recorded->name, recorded->is_estimate ? ESTIMATE_SUFFIX : "");

		if (kind == WAIT_KIND_COUNT)
			continue;
		if (recorded->is_estimate)
			recorded->event = events[kind];
		events[kind] = recorded->event;
		recorded->is_wait = true;
		recorded->label = kinds[kind].label;
		if (kind != WAIT_ANY)
			recorded->sum_event = events[WAIT_ANY];
	}
}

void wait_sums_add(struct wait_sums *sums, const struct recorded_attr *event,
		   const struct record *sample)
{
	if (!event->is_wait)
		return;
	sums->total_ns += sample->sample.period;
	sums->stackless_ns += sample->sample.ip ? 0 : sample->sample.period;
	sums->kindless_ns += event->label ? 0 : sample->sample.period;
}

static bool is_notable(uint64_t part_ns, uint64_t whole_ns)
{
	return part_ns > whole_ns / 100 * MARK_PCT;
}

/* A frame of a file may lack any of them. */
static void find_values(const struct frame *frame, struct row *row,
			struct value *values[WAIT_KIND_COUNT])
{
	for (size_t i = 0; i < frame->events->events.count; i++)
		for (enum wait_kind kind = 0; kind < WAIT_KIND_COUNT; kind++)
			if (frame->events->events.items[i].role == kinds[kind].role)
				values[kind] = &row->values[i];
}

static bool lost_records(const struct frame *frame)
{
	for (size_t i = 0; frame->sampling.losses && i < frame->events->events.count; i++)
		if (frame->sampling.losses[i].lost)
			return true;
	return false;
}

/*
 * The length of every wait is measured, and so is whether it began with a preemption. What may be
 * estimated is the code that it is in, with that its kind, and the part after its wake-up.
 * Returns whether anything was.
 */
static bool mark_row(const struct frame *frame, struct row *row, bool is_code,
		     const struct wait_sums *sums)
{
	struct value absent = { 0 }, *values[WAIT_KIND_COUNT];
	uint64_t known_ns = 0, blocked_estimate_ns = 0;
	bool is_marked = false;

	for (enum wait_kind kind = 0; kind < WAIT_KIND_COUNT; kind++)
		values[kind] = &absent;
	find_values(frame, row, values);
	for (enum wait_kind kind = WAIT_RUNNABLE; kind < WAIT_KIND_COUNT; kind++) {
		known_ns += values[kind]->raw;
		blocked_estimate_ns += kind == WAIT_RUNNABLE ? 0 : value_estimated(values[kind]);
	}

	const struct value *any = values[WAIT_ANY];

	/* That includes waits of no known kind. */
	blocked_estimate_ns =
		MAX(blocked_estimate_ns,
		    excess(value_estimated(any), value_estimated(values[WAIT_RUNNABLE])));

	bool lacks_kinds = sums->kindless_ns &&
			   (any == &absent || is_notable(excess(any->raw, known_ns), any->raw));

	for (enum wait_kind kind = 0; kind < WAIT_KIND_COUNT; kind++) {
		struct value *value = values[kind];
		bool is_blocked = kind > WAIT_RUNNABLE;
		bool is_estimate =
			(is_code || is_blocked) && is_notable(value_estimated(value), value->raw);

		if ((is_blocked && lacks_kinds) || (!is_estimate && lost_records(frame)))
			value_mark_partial(value);
		else if (is_estimate ||
			 (kind != WAIT_ANY && is_notable(blocked_estimate_ns, known_ns)))
			value->state = VALUE_SCALED;
		is_marked |= is_estimate || value->state == VALUE_SCALED;
		value_forget_estimated(value);
	}
	return is_marked;
}

void waits_mark(struct frame *frame, const struct wait_sums *sums)
{
	bool has_estimates = false;

	for (enum scope scope = 0; sums->total_ns && scope < SCOPE_COUNT; scope++)
		vec_foreach (row, &frame->rows[scope])
			for (struct row *part = *row; part; part = part->inclusive)
				has_estimates |=
					mark_row(frame, part, SCOPE_BIT(scope) & CODE_SCOPES, sums);
	if (has_estimates)
		notes_add(
			&frame->notes, "waits_estimated",
			_("figures with ~ are estimated: where a wait's stack was not taken (-c 1 takes all, at a cost), or a thread's delay after wake-ups was shared among its waits"));
	if (is_notable(sums->stackless_ns, sums->total_ns))
		notes_add(
			&frame->notes, "waits_without_stacks",
			_("some waits have no stack, such as a new thread's; -c 1 takes one at every switch, with root or CAP_PERFMON, and waits that began before pmtop need CAP_SYS_PTRACE"));
}
