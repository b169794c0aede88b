#include "sample/profile.h"

#include <sys/param.h>

#include "base/nls.h"
#include "base/units.h"
#include "model/late_names.h"
#include "sample/hist_rows.h"
#include "sample/losses.h"
#include "sample/sideband.h"
#include "sample/stack.h"
#include "sample/unwind.h"
#include "sample/waits.h"
#include "sys/clock.h"

/* How long an impatient frame waits for symbols. */
#define TAKE_SLICE_NS (15 * NS_PER_MS)
/* About 8 MB. */
#define FULL_NODES 65536
#define FULL_CALL_NODES (FULL_NODES / 2)
/* Each object may hold two descriptors: a binary and its debug file. */
#define FULL_OBJECTS 1024
#define FULL_OBJECTS_PART 8

#define SUMMED_TASK_SCOPES (TASK_SCOPES & ~SCOPE_BIT(SCOPE_COMM))

/* What a counter stood at in the last sample that read it. */
struct counter {
	uint64_t id;
	pid_t tid; /* NO_ID unless each thread has its own count */
	uint64_t value;
};

struct profile {
	struct profile_setup setup;
	struct demand demand;
	struct sideband sideband;
	struct hists hists;
	struct hist_rows rows; /* the next frame, once it has been given stacks */
	struct wait_sums waits;
	struct losses losses;
	struct table counters;
	struct unwinder unwinder;
	struct stack stack;
	struct object *no_stack; /* stands for the code of a wait that has none */
};

static unsigned int details_needed(const struct profile *profile)
{
	const struct demand *demand = &profile->demand;
	scope_set scopes = demand->scopes | SCOPE_BIT(demand->focus.scope);

	if (!profile->setup.samples && !(scopes & (TASK_SCOPES | CALL_SCOPES)))
		return 0;
	return DETAIL_USER_NAME | DETAIL_CGROUP | (demand->cmdlines ? DETAIL_CMDLINE : 0);
}

struct profile *profile_create(const struct profile_setup *setup)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));

	profile->setup = *setup;
	profile->demand.focus = identity_of(SCOPE_ALL);
	sideband_init(&profile->sideband, setup->symbolizer, setup->live_tasks);
	profile->sideband.details = details_needed(profile);
	profile->no_stack = object_create_plain(UNKNOWN_NAME, "[no stack]", false);
	return profile;
}

void profile_destroy(struct profile *profile)
{
	if (!profile)
		return;
	table_foreach (struct counter *, counter, &profile->counters)
		free(counter);
	table_deinit(&profile->counters);
	vec_free(&profile->losses.by_event);
	vec_free(&profile->unwinder.chain);
	hist_rows_deinit(&profile->rows);
	hists_clear(&profile->hists);
	object_unref(profile->no_stack);
	sideband_deinit(&profile->sideband);
	demand_copy(&profile->demand, &(struct demand){ 0 });
	free(profile);
}

bool profile_configure(struct profile *profile, const struct demand *demand)
{
	struct demand *own = &profile->demand;
	bool changed =
		own->scopes != demand->scopes || !identity_equal(&own->focus, &demand->focus) ||
		(demand->scopes & ANNOTATION_SCOPES && own->function.dso != demand->function.dso);

	demand_copy(own, demand);
	profile->sideband.details = details_needed(profile);
	if (changed)
		profile_restart(profile);
	return changed;
}

/* A wait belongs to the object that called for it, so that takes its stack too. */
static bool has_use_for_stacks(const struct profile *profile)
{
	if (profile->demand.scopes & NAMED_SCOPES)
		return true;
	if (!(profile->demand.scopes & SCOPE_BIT(SCOPE_DSO)))
		return false;
	vec_foreach (recorded, &profile->setup.decoder->attrs)
		if (waits_is_off_cpu(recorded))
			return true;
	return false;
}

/* Stacks that were recorded give every function its TOTAL%. */
bool profile_wants_stacks(const struct profile *profile)
{
	if (!has_use_for_stacks(profile))
		return false;
	vec_foreach (recorded, &profile->setup.decoder->attrs)
		if (recorded->event != NO_ID && recorded->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
			return true;
	return profile->demand.scopes & CALL_SCOPES;
}

void profile_set_decoder(struct profile *profile, const struct decoder *decoder)
{
	profile->setup.decoder = decoder;
}

void profile_restart(struct profile *profile)
{
	hist_rows_deinit(&profile->rows);
	hists_clear(&profile->hists);
	profile->waits = (struct wait_sums){ 0 };
	profile->losses.by_event.count = 0;
}

static bool cpu_in_focus(const struct profile *profile, int id)
{
	const struct identity *focus = &profile->demand.focus;
	const struct machine *machine = profile->setup.machine;
	const struct cpu_info *cpu = machine ? machine_find_cpu(machine, id) : NULL;

	if (!cpu)
		return false;
	if (focus->scope == SCOPE_NODE)
		return cpu->node == focus->node;
	return cpu->socket == focus->socket &&
	       (focus->scope == SCOPE_SOCKET ||
		(cpu->core == focus->core && cpu->core_type == focus->core_type));
}

static bool in_target(const struct target *target, const struct record *sample,
		      const struct task *task)
{
	struct identity id = task_identity(task, SCOPE_PROCESS);

	id.tid = sample->tid;
	return target_has_cpu(target, sample->cpu) && target_has_task(target, &id);
}

static bool in_focus(const struct profile *profile, const struct record *sample,
		     const struct task *task)
{
	const struct identity *focus = &profile->demand.focus;

	if (profile->setup.target && !in_target(profile->setup.target, sample, task))
		return false;
	if (focus->kind != ROW_NORMAL)
		return task->id.kind == focus->kind;
	switch (focus->scope) {
	case SCOPE_CPU:
		return sample->cpu == focus->cpu;
	case SCOPE_CORE:
	case SCOPE_SOCKET:
	case SCOPE_NODE:
		return cpu_in_focus(profile, sample->cpu);
	case SCOPE_CGROUP:
		return task_identity(task, SCOPE_CGROUP).cgroup == focus->cgroup;
	default:
		return focus_has_task(focus, &task->id);
	}
}

static struct error *list_sample(struct profile *profile, const struct record *sample,
				 const struct recorded_attr *event, uint64_t period, name_t comm)
{
	bool has_address = event->attr.sample_type & PERF_SAMPLE_IP;
	struct symbol_info info = { 0 };

	if (has_address)
		info = location_describe(sample_locate(profile->setup.symbolizer, sample));

	const struct field fields[] = {
		time_field(sample->time_ns),
		{ "period", 10, period ? FIELD_INTEGER : FIELD_MISSING, period, NULL },
		text_field("event", 14, event->name),
		id_field("cpu", 3, sample->cpu),
		id_field("pid", 7, sample->pid),
		id_field("tid", 7, sample->tid),
		text_field("comm", 15, comm),
		{ "address", 18, has_address ? FIELD_ADDRESS : FIELD_MISSING, sample->sample.ip,
		  NULL },
		text_field("dso", 20, info.dso),
		text_field("symbol", 24, info.symbol),
	};
	struct listing *listing = profile->setup.samples;
	struct error *error = listing->emit(listing, fields, ARRAY_SIZE(fields));

	symbol_info_release(&info);
	return error;
}

static struct node *code_node(struct profile *profile, struct node *parent, enum node_kind kind,
			      struct location location)
{
	return hists_child(&profile->hists, parent, kind, location.object, location.offset);
}

static struct node *comm_node(struct profile *profile, struct node *root, name_t comm)
{
	return hists_child(&profile->hists, root, NODE_COMM, (void *)(uintptr_t)comm, 0);
}

static void count_code(struct profile *profile, struct node *root, const struct record *sample,
		       const struct recorded_attr *event, struct sums sums, name_t comm)
{
	struct symbolizer *symbolizer = profile->setup.symbolizer;
	bool is_bare_wait = !sample->sample.ip && event->attr.type == PERF_TYPE_SOFTWARE &&
			    event->attr.config == PERF_COUNT_SW_BPF_OUTPUT;
	struct location location = is_bare_wait ? (struct location){ profile->no_stack, 0 }
						: sample_locate(symbolizer, sample);
	struct stack *stack = &profile->stack;
	struct node *node = root;

	if (profile->demand.scopes & CODE_SCOPES & ~CALL_SCOPES)
		node_count(code_node(profile, root, NODE_CODE, location), sums);
	if (!profile_wants_stacks(profile))
		return;
	stack_locate(symbolizer, sample, stack);
	if (is_bare_wait)
		stack->frames[0] = location;
	if (profile->demand.scopes & CALL_SCOPES)
		node = comm_node(profile, root, comm);
	if (profile->demand.scopes & CALL_SCOPES && event->label) {
		CLEANUP(name_unref) name_t label = name_new(event->label);

		node = hists_child(&profile->hists, node, NODE_LABEL, (void *)(uintptr_t)label, 0);
	}
	if (stack->truncated)
		node = hists_child(&profile->hists, node, NODE_TRUNCATED, NULL, 0);
	while (stack->depth)
		node = code_node(profile, node, NODE_CALL, stack->frames[--stack->depth]);
	node_count(node, sums);
}

static void count_under(struct profile *profile, struct node *root, const struct record *sample,
			const struct recorded_attr *event, struct sums sums, struct task *task)
{
	scope_set scopes = profile->demand.scopes;
	struct hists *hists = &profile->hists;

	node_count(root, sums);
	if (scopes & CPU_SCOPES && sample->cpu != NO_ID)
		node_count(hists_child(hists, root, NODE_CPU, NULL, (uint64_t)sample->cpu), sums);
	if (scopes & SUMMED_TASK_SCOPES)
		node_count(hists_child(hists, root, NODE_TASK, task, 0), sums);
	if (scopes & SCOPE_BIT(SCOPE_COMM))
		node_count(comm_node(profile, root, task->id.comm), sums);
	if (profile->demand.stacks_by_task)
		root = hists_child(hists, hists_child(hists, root, NODE_TASK, task, 0), NODE_CPU,
				   NULL, (uint64_t)sample->cpu);
	if (scopes & CODE_SCOPES)
		count_code(profile, root, sample, event, sums, task->id.comm);
}

static struct error *count_sample(struct profile *profile, const struct record *sample, int attr,
				  uint64_t period)
{
	const struct recorded_attr *event = &profile->setup.decoder->attrs.items[attr];
	struct task *task = sideband_thread(&profile->sideband, sample->pid, sample->tid);
	struct sums sums = { period, 1, event->is_estimate ? period : 0 };

	if (!in_focus(profile, sample, task))
		return NULL;
	wait_sums_add(&profile->waits, event, sample);
	if (event->event == NO_ID && event->sum_event == NO_ID)
		return NULL;
	if (event->event != NO_ID)
		count_under(profile, hists_root(&profile->hists, event->event), sample, event, sums,
			    task);
	if (event->sum_event != NO_ID)
		count_under(profile, hists_root(&profile->hists, event->sum_event), sample, event,
			    sums, task);
	if (!profile->setup.samples)
		return NULL;
	return list_sample(profile, sample, event, period, task->id.comm);
}

static bool is_counter(const void *item, const void *wanted)
{
	const struct counter *a = item, *b = wanted;

	return a->id == b->id && a->tid == b->tid;
}

static uint64_t growth_of(struct profile *profile, struct counter now)
{
	uint64_t hash = hash_mix(now.id, (uint64_t)now.tid);
	struct counter *last = table_find(&profile->counters, hash, is_counter, &now);

	if (!last) {
		last = xcalloc(1, sizeof(*last));
		table_add(&profile->counters, hash, last);
	}

	/* A value that fell is that of a new thread with an old one's number. */
	uint64_t growth = now.value >= last->value ? now.value - last->value : now.value;

	*last = now;
	return growth;
}

static void set_time(struct profile *profile, const struct record *sample)
{
	const struct perf_event_attr *attr =
		&profile->setup.decoder->attrs.items[sample->attr].attr;

	symbolizer_set_time(profile->setup.symbolizer,
			    attr->use_clockid && attr->clockid == CLOCK_MONOTONIC ? sample->time_ns
										  : 0);
}

void profile_unwind(struct profile *profile, struct record *sample)
{
	set_time(profile, sample);
	unwind_sample(&profile->unwinder, profile->setup.symbolizer,
		      &profile->setup.decoder->attrs.items[sample->attr].attr, sample);
}

static struct error *feed_sample(struct profile *profile, const struct record *sample)
{
	const struct decoder *decoder = profile->setup.decoder;
	const struct readings *readings = &sample->sample.readings;
	struct record unwound;

	if (sample->attr == NO_ID)
		return NULL;
	set_time(profile, sample);
	if (sample->sample.rest.left && profile_wants_stacks(profile) &&
	    in_focus(profile, sample,
		     sideband_thread(&profile->sideband, sample->pid, sample->tid))) {
		unwound = *sample;
		profile_unwind(profile, &unwound);
		sample = &unwound;
	}
	if (!(readings->format & PERF_FORMAT_ID))
		return count_sample(profile, sample, sample->attr, sample->sample.period);

	pid_t owner = decoder->attrs.items[sample->attr].attr.inherit ? sample->tid : NO_ID;

	for (size_t i = 0; i < readings->count; i++) {
		struct reading reading = reading_at(readings, i);
		int attr = decoder_find_id(decoder, reading.id);

		if (attr == NO_ID)
			continue;

		uint64_t growth =
			growth_of(profile, (struct counter){ reading.id, owner, reading.value });

		if (growth)
			TRY(count_sample(profile, sample, attr, growth));
	}
	return NULL;
}

struct error *profile_feed(struct profile *profile, const struct record *record)
{
	if (record->type == PERF_RECORD_SAMPLE)
		return feed_sample(profile, record);
	losses_apply(&profile->losses, profile->setup.decoder, record);
	sideband_feed(&profile->sideband, record);
	return NULL;
}

struct identity profile_thread(struct profile *profile, pid_t pid, pid_t tid)
{
	return task_identity(sideband_thread(&profile->sideband, pid, tid), SCOPE_THREAD);
}

static bool load_until(struct profile *profile, uint64_t deadline_ns)
{
	struct demand demand = profile->demand;

	demand.stacks = profile_wants_stacks(profile);
	return hists_load(&profile->hists, &demand, deadline_ns) &&
	       (!(demand.scopes & NAMED_SCOPES) ||
		jits_load(symbolizer_jits(profile->setup.symbolizer), deadline_ns));
}

bool profile_work(struct profile *profile)
{
	return !load_until(profile, sys_now_ns() + WORK_SLICE_NS);
}

bool profile_open_files(struct profile *profile)
{
	return profile->demand.scopes & NAMED_SCOPES &&
	       !hists_open(&profile->hists, sys_now_ns() + WORK_SLICE_NS);
}

void profile_name_volatile(struct profile *profile)
{
	if (profile->demand.scopes & NAMED_SCOPES)
		hists_snapshot(&profile->hists);
}

bool profile_is_full(const struct profile *profile, size_t descriptor_limit)
{
	return profile->hists.nodes.count >= FULL_NODES ||
	       profile->hists.objects.count >
		       MIN(FULL_OBJECTS, descriptor_limit / FULL_OBJECTS_PART);
}

void profile_tidy(struct profile *profile)
{
	sideband_tidy(&profile->sideband);
}

/* The rows that an attribute's samples have the fields for. */
static scope_set scopes_of_attr(const struct profile *profile, const struct perf_event_attr *attr)
{
	scope_set scopes = SCOPE_BIT(SCOPE_ALL);

	if (attr->sample_type & PERF_SAMPLE_CPU)
		scopes |= CPU_SCOPES;
	if (attr->sample_type & PERF_SAMPLE_TID)
		scopes |= TASK_SCOPES &
			  ~(profile->sideband.tasks->live ? 0 : SCOPE_BIT(SCOPE_CGROUP));
	if (attr->sample_type & PERF_SAMPLE_IP)
		scopes |= CODE_SCOPES & ~NEIGHBOUR_SCOPES;
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		scopes |= NEIGHBOUR_SCOPES;
	return scopes;
}

static scope_set scopes_on_offer(const struct profile *profile)
{
	scope_set scopes = 0;

	vec_foreach (recorded, &profile->setup.decoder->attrs)
		if (recorded->event != NO_ID)
			scopes |= scopes_of_attr(profile, &recorded->attr);
	return scopes;
}

/* An event without the field that a row goes by has no figure there, rather than 0. */
static void void_unrecorded(const struct profile *profile, struct frame *frame)
{
	const struct value missing = { .state = VALUE_NOT_COUNTED };
	scope_set offered = scopes_on_offer(profile);

	vec_foreach (recorded, &profile->setup.decoder->attrs) {
		scope_set known = scopes_of_attr(profile, &recorded->attr);

		if (recorded->event == NO_ID)
			continue;
		if (!(known & SCOPE_BIT(profile->demand.focus.scope)))
			known = 0;
		for (enum scope scope = 0; scope < SCOPE_COUNT && known != offered; scope++) {
			vec_foreach (row, &frame->rows[scope]) {
				if (!(known & SCOPE_BIT(scope)))
					(*row)->values[recorded->event] = missing;
				if ((*row)->inclusive && !(known & NEIGHBOUR_SCOPES))
					(*row)->inclusive->values[recorded->event] = missing;
			}
		}
	}
}

static void add_late_name(name_t dso, name_t shown, name_t name, void *frame)
{
	late_names_add(&((struct frame *)frame)->late_names, dso, shown, name);
}

/* Borrows the names of the profile's. */
static struct demand demand_on_offer(const struct profile *profile)
{
	struct demand demand = profile->demand;

	demand.scopes &= scopes_on_offer(profile);
	demand.stacks = scopes_on_offer(profile) & NEIGHBOUR_SCOPES && has_use_for_stacks(profile);
	return demand;
}

static struct frame *next_frame(struct profile *profile, struct machine *machine,
				struct event_list *events)
{
	if (!profile->rows.frame)
		profile->rows.frame = frame_create(machine, events);
	return profile->rows.frame;
}

bool profile_is_full_of_stacks(const struct profile *profile)
{
	return profile->hists.call_nodes >= FULL_CALL_NODES;
}

void profile_name_stacks(struct profile *profile, struct machine *machine,
			 struct event_list *events)
{
	struct demand demand = demand_on_offer(profile);

	next_frame(profile, machine, events);
	load_until(profile, NO_DEADLINE);
	hist_rows_add_stacks(&profile->rows, &profile->hists, &demand);
	hists_drop_stacks(&profile->hists);
}

static void note_truncation(const struct profile *profile, struct frame *frame)
{
	/* The recorder's stacks are judged when it is known which of them are shown. */
	if (!profile->demand.stacks_by_task && hist_rows_are_truncated(&profile->rows))
		notes_add(
			&frame->notes, "stacks_truncated",
			profile->sideband.tasks->live
				? _("many stacks could not be followed to their start, so TOTAL%% of outer functions is too low; if they are deep, try --call-graph dwarf,65528")
				: _("many stacks could not be followed to their start, so TOTAL%% of outer functions is too low; if they are deep, record again with --call-graph dwarf,65528"));
}

struct frame *profile_take(struct profile *profile, struct machine *machine,
			   struct event_list *events)
{
	struct frame *frame = frame_ref(next_frame(profile, machine, events));
	struct demand demand = demand_on_offer(profile);

	frame->scopes |= demand.scopes;
	load_until(profile, profile->setup.patient ? NO_DEADLINE : sys_now_ns() + TAKE_SLICE_NS);
	jits_late_names(symbolizer_jits(profile->setup.symbolizer), add_late_name, frame);
	hist_rows_finish(&profile->rows, &profile->hists, &demand);
	note_truncation(profile, frame);
	void_unrecorded(profile, frame);
	losses_report(&profile->losses, frame);
	waits_mark(frame, &profile->waits);
	if (demand.scopes & NAMED_SCOPES || profile->setup.samples)
		symbolizer_notes(profile->setup.symbolizer, &frame->notes);
	profile_restart(profile);
	profile_tidy(profile);
	return frame;
}
