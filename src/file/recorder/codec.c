/* Each code_ function writes its subject or reads it, so that the two cannot disagree. */
#include "file/recorder/codec.h"

#include <limits.h>

#include "base/ids.h"
#include "base/scanner.h"
#include "base/units.h"
#include "model/binding.h"
#include "model/late_names.h"

#define CALL_DEPTH_MAX 8192
#define METRICS_MAX 4096
#define QUANTITIES_MAX 256
/* Rows times their figures, in one block. */
#define FIGURES_MAX (1 << 24)

/* How a name or a call is given. Numbers from FIRST_KNOWN are those of earlier ones. */
enum { REFERENCE_NONE, REFERENCE_NEW, FIRST_KNOWN };

struct codec {
	struct buffer *output; /* NULL when reading */
	struct scanner input;  /* damage sets its overrun */
	uint64_t figures;

	/* Each is spelled out where it first occurs, and is a number from then on. */
	VEC(name_t) names;
	VEC(const struct call *) calls;
	struct table numbers; /* of both, by address, when writing */
	VEC(int) quantities;  /* this version's index of each that the block has; or NO_ID */
};

static bool is_reading(const struct codec *codec)
{
	return !codec->output;
}

static bool is_sound(const struct codec *codec)
{
	return !codec->input.overrun;
}

static bool require(struct codec *codec, bool condition)
{
	if (!condition && is_reading(codec))
		scan_part(&codec->input, UINT64_MAX);
	return is_sound(codec);
}

static void codec_deinit(struct codec *codec)
{
	vec_foreach (name, &codec->names)
		name_unref(*name);
	vec_foreach (call, &codec->calls)
		call_unref(*call);
	vec_free(&codec->names);
	vec_free(&codec->calls);
	vec_free(&codec->quantities);
	table_deinit(&codec->numbers);
}

/* LEB128. Like those below, it takes what to write, and returns that or what it read. */
static uint64_t code_number(struct codec *codec, uint64_t number)
{
	unsigned char bytes[10];
	size_t count = 0;

	if (!is_reading(codec)) {
		for (uint64_t left = number; !count || left; left >>= 7)
			bytes[count++] = (unsigned char)((left & 0x7f) | (left > 0x7f ? 0x80 : 0));
		buffer_add(codec->output, bytes, count);
		return number;
	}
	for (number = 0; require(codec, codec->input.left && count < sizeof(bytes)); count++) {
		unsigned char byte = *scan_part(&codec->input, 1).at;

		number |= (uint64_t)(byte & 0x7f) << 7 * count;
		if (byte < 0x80)
			return number;
	}
	return 0;
}

static uint64_t code_at_most(struct codec *codec, uint64_t number, uint64_t limit)
{
	number = code_number(codec, number);
	return require(codec, number <= limit) ? number : 0;
}

static bool code_flag(struct codec *codec, bool flag)
{
	return code_at_most(codec, flag, 1);
}

static int code_id(struct codec *codec, int id)
{
	return (int)code_at_most(codec, (uint64_t)id + 1, INT_MAX) - 1;
}

/* For a number that mostly equals another. */
static uint64_t code_beside(struct codec *codec, uint64_t number, uint64_t other)
{
	return code_number(codec, number ^ other) ^ other;
}

static uint64_t code_reference(struct codec *codec, const void *subject, size_t known)
{
	uintptr_t number = subject ? (uintptr_t)table_get(&codec->numbers, (uintptr_t)subject) : 0;

	return code_at_most(codec, number || !subject ? number : REFERENCE_NEW,
			    known + FIRST_KNOWN - 1);
}

static void number_next(struct codec *codec, const void *subject, size_t known)
{
	if (!is_reading(codec))
		table_add(&codec->numbers, (uintptr_t)subject, (void *)(known + FIRST_KNOWN));
}

/* The result is borrowed from the codec. */
static name_t code_name(struct codec *codec, name_t name)
{
	uint64_t reference = code_reference(codec, name, codec->names.count);

	if (reference != REFERENCE_NEW)
		return reference ? codec->names.items[reference - FIRST_KNOWN] : NULL;

	uint64_t length = code_number(codec, name ? strlen(name) : 0);

	if (is_reading(codec)) {
		struct scanner text = scan_part(&codec->input, length);

		name = name_new_n((const char *)text.at, text.left);
	} else {
		buffer_add(codec->output, name_ref(name), (size_t)length);
	}
	number_next(codec, name, codec->names.count);
	vec_push(&codec->names, name);
	return name;
}

/* Roles, scopes and quantities go by their names, as their numbers change between versions. */
static const char *code_text(struct codec *codec, const char *text)
{
	CLEANUP(name_unref) name_t name = is_reading(codec) ? NULL : name_new(text);

	return code_name(codec, name);
}

static bool same_text(const char *a, const char *b)
{
	return a && b && !strcmp(a, b);
}

static void code_owned_name(struct codec *codec, name_t *slot)
{
	name_set(slot, code_name(codec, *slot));
}

/* Likewise borrowed. */
static const struct call *code_call(struct codec *codec, const struct call *known,
				    unsigned int depth)
{
	uint64_t reference = code_reference(codec, known, codec->calls.count);
	struct call call = known ? *known : (struct call){ 0 };

	if (reference != REFERENCE_NEW || !require(codec, depth < CALL_DEPTH_MAX))
		return reference >= FIRST_KNOWN ? codec->calls.items[reference - FIRST_KNOWN]
						: NULL;
	call.parent = code_call(codec, call.parent, depth + 1);
	call.symbol = code_name(codec, call.symbol);
	call.dso = code_name(codec, call.dso);
	call.address = code_name(codec, call.address);
	call.named = code_flag(codec, call.named);
	call.inlined = code_flag(codec, call.inlined);
	call.kernel = code_flag(codec, call.kernel);
	if (!require(codec, call.symbol && (call.named || call.dso) &&
				    (!call.parent || call.parent->depth < CALL_DEPTH_MAX)))
		return NULL;
	known = call_intern(&call);
	number_next(codec, known, codec->calls.count);
	vec_push(&codec->calls, known);
	return known;
}

static void code_machine(struct codec *codec, struct machine *machine)
{
	size_t count = code_at_most(codec, machine->cpus.count, ID_LIST_MAX);

	code_owned_name(codec, &machine->host);
	code_owned_name(codec, &machine->cpu_model);
	machine->start_wall_ns = code_number(codec, machine->start_wall_ns);
	for (size_t i = 0; i < count && is_sound(codec); i++) {
		struct cpu_info *cpu = machine_add_cpu(
			machine, code_id(codec, is_reading(codec) ? 0 : machine->cpus.items[i].id));

		cpu->core = code_id(codec, cpu->core);
		cpu->socket = code_id(codec, cpu->socket);
		cpu->node = code_id(codec, cpu->node);
		cpu->cache = code_id(codec, cpu->cache);
		code_owned_name(codec, &cpu->core_type);
	}
}

static void code_event(struct codec *codec, struct event_list *list, struct event_info event)
{
	const char *role = code_text(codec, role_name(event.role));

	for (enum event_role known = 0; known < ROLE_COUNT; known++)
		if (same_text(role, role_name(known)))
			event.role = known;
	event.name = code_name(codec, event.name);
	event.pmu = code_name(codec, event.pmu);
	event.unit = code_name(codec, event.unit);
	event.mode = (enum event_mode)code_at_most(codec, event.mode, MODE_KERNEL);
	event.group = (unsigned int)code_at_most(codec, event.group, UINT_MAX);
	event.unsupported = code_flag(codec, event.unsupported);
	event.denied = code_flag(codec, event.denied);
	event.auxiliary = code_flag(codec, event.auxiliary);
	event.sampled = code_flag(codec, event.sampled);
	if (is_reading(codec) && require(codec, event.name))
		event_list_add(list, &event);
}

/* SCOPE_COUNT for a name that this version lacks. */
static enum scope scope_called(const char *name)
{
	enum scope scope = 0;

	while (scope < SCOPE_COUNT && !same_text(name, scope_name(scope)))
		scope++;
	return scope;
}

static scope_set code_scopes(struct codec *codec, scope_set scopes)
{
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		if (scopes & SCOPE_BIT(scope))
			code_text(codec, scope_name(scope));
	for (const char *name;
	     (name = code_text(codec, NULL)) && require(codec, scope_called(name) < SCOPE_COUNT);)
		scopes |= SCOPE_BIT(scope_called(name));
	return scopes;
}

static void code_metric(struct codec *codec, struct event_list *list,
			struct metric_definition metric)
{
	name_t *const names[] = { &metric.key,	       &metric.heading, &metric.formula,
				  &metric.description, &metric.unit,	&metric.threshold,
				  &metric.parent };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		*names[i] = code_name(codec, *names[i]);
	metric.scopes = code_scopes(codec, metric.scopes);
	if (is_reading(codec) && require(codec, metric.key && metric.formula))
		event_list_add_metric(list, &metric);
}

static void code_quantity_keys(struct codec *codec, struct event_list *list)
{
	for (size_t i = 0; !is_reading(codec) && i < QUANTITY_COUNT; i++) {
		if (event_list_stores(list, i)) {
			code_text(codec, quantity_table[i].key);
			vec_push(&codec->quantities, (int)i);
		}
	}
	for (const char *key; (key = code_text(codec, NULL)) &&
			      require(codec, codec->quantities.count < QUANTITIES_MAX);) {
		int index = QUANTITY_COUNT - 1;

		while (index >= 0 && !same_text(key, quantity_table[index].key))
			index--;
		if (index >= QUANTITY_FIRST_OPTIONAL)
			list->quantities |= UINT32_C(1) << index;
		vec_push(&codec->quantities, index);
	}
}

static void code_events(struct codec *codec, struct event_list *list)
{
	size_t events = code_at_most(codec, list->events.count, EVENTS_MAX);
	size_t metrics = code_at_most(codec, list->metrics.count, METRICS_MAX);

	code_owned_name(codec, &list->set);
	code_owned_name(codec, &list->cache_level);
	list->lacks_pmu = code_flag(codec, list->lacks_pmu);
	list->quantities_are_minor = code_flag(codec, list->quantities_are_minor);
	for (size_t i = 0; i < events && is_sound(codec); i++)
		code_event(codec, list,
			   is_reading(codec) ? (struct event_info){ 0 } : list->events.items[i]);
	for (size_t i = 0; i < metrics && is_sound(codec); i++)
		code_metric(codec, list,
			    is_reading(codec) ? (struct metric_definition){ 0 }
					      : list->metrics.items[i]);
	code_quantity_keys(codec, list);
}

static enum value_state code_state(struct codec *codec, enum value_state state)
{
	return (enum value_state)code_at_most(codec, state, VALUE_NOT_SUPPORTED);
}

static void code_value(struct codec *codec, struct value *value)
{
	union {
		double real;
		uint64_t bits;
	} count = { value->count }, raw;

	value->state = code_state(codec, value->state);
	if (value->state == VALUE_ABSENT)
		return;
	value->withheld = code_state(codec, value->withheld);
	value->raw = code_number(codec, value->raw);
	raw.real = (double)value->raw;
	count.bits = code_beside(codec, count.bits, raw.bits);
	value->count = require(codec, count.real >= 0 && isfinite(count.real)) ? count.real : 0;
	value->enabled_ns = code_number(codec, value->enabled_ns);
	value->running_ns = code_beside(codec, value->running_ns, value->enabled_ns);
	value->covered_ns = code_beside(codec, value->covered_ns, value->enabled_ns);
	value->samples = code_number(codec, value->samples);
}

static void code_identity(struct codec *codec, struct identity *id)
{
	int *const ids[] = { &id->cpu, &id->core, &id->socket, &id->node,
			     &id->pid, &id->tid,  &id->ppid };
	name_t *const names[] = { &id->core_type, &id->comm,   &id->cmdline,
				  &id->user,	  &id->cgroup, &id->cgroup_label };

	id->kind = (enum row_kind)code_at_most(codec, id->kind, ROW_IDLE);
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		*ids[i] = code_id(codec, *ids[i]);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		*names[i] = code_name(codec, *names[i]);
	id->birth = code_number(codec, id->birth);
	id->exited = code_flag(codec, id->exited);
	id->state[0] = (char)code_at_most(codec, (unsigned char)id->state[0], 'z');
	id->call = code_call(codec, id->call, 0);
}

static void code_row(struct codec *codec, struct frame *frame, enum scope scope, struct row *row)
{
	struct identity id = row ? row->id : identity_of(scope);

	code_identity(codec, &id);
	if (!row)
		row = frame_row(frame, &id);
	vec_foreach (index, &codec->quantities) {
		struct quantity unknown = { 0 };
		struct quantity *quantity = *index == NO_ID ? &unknown : &row->quantities[*index];

		quantity->state = code_state(codec, quantity->state);
		quantity->amount = code_number(codec, quantity->amount);
	}
	for (size_t i = 0; i < frame->events->events.count; i++)
		code_value(codec, &row->values[i]);
}

static void code_notes(struct codec *codec, struct note_list *notes)
{
	size_t count = code_at_most(codec, notes->count, NOTES_MAX);

	for (size_t i = 0; i < count; i++) {
		struct note note = is_reading(codec) ? (struct note){ 0 } : notes->items[i];

		note.code = code_name(codec, note.code);
		note.text = code_name(codec, note.text);
		if (is_reading(codec) && require(codec, note.code && note.text))
			notes_add(notes, note.code, "%s", note.text);
	}
}

static void code_sampling(struct codec *codec, struct sampling_facts *facts, size_t event_count)
{
	facts->frequency_hz = code_number(codec, facts->frequency_hz);
	if (!code_flag(codec, facts->losses))
		return;
	if (is_reading(codec))
		facts->losses = xcalloc(event_count + 1, sizeof(*facts->losses));
	for (size_t i = 0; i < event_count; i++) {
		facts->losses[i].lost = code_number(codec, facts->losses[i].lost);
		facts->losses[i].throttled = code_number(codec, facts->losses[i].throttled);
	}
}

static void code_late_name(struct codec *codec, struct table *names, struct late_name late)
{
	late.dso = code_name(codec, late.dso);
	late.shown = code_name(codec, late.shown);
	late.name = code_name(codec, late.name);
	if (is_reading(codec) && require(codec, late.dso && late.shown && late.name))
		late_names_add(names, late.dso, late.shown, late.name);
}

static void code_late_names(struct codec *codec, struct table *names)
{
	size_t count = code_number(codec, names->count);

	table_foreach (const struct late_name *, late, names)
		code_late_name(codec, names, *late);
	for (size_t i = 0; is_reading(codec) && i < count && is_sound(codec); i++)
		code_late_name(codec, names, (struct late_name){ 0 });
}

static void code_facts(struct codec *codec, struct frame *frame)
{
	frame->wall_ns = code_at_most(codec, frame->wall_ns, INT64_MAX);
	frame->time_ns = code_at_most(codec, frame->time_ns, INT64_MAX);
	frame->interval_ns = code_at_most(codec, frame->interval_ns, frame->wall_ns);
	frame->cut_short = code_flag(codec, frame->cut_short);
	code_notes(codec, &frame->notes);
	code_late_names(codec, &frame->late_names);
	code_sampling(codec, &frame->sampling, frame->events->events.count);
}

static void code_rows(struct codec *codec, const struct frame_list *frames, enum scope scope)
{
	vec_foreach (slot, frames) {
		struct frame *frame = *slot;
		size_t count = code_at_most(codec, frame->rows[scope].count, FIGURES_MAX);

		if (code_flag(codec, frame->scopes & SCOPE_BIT(scope)))
			frame->scopes |= SCOPE_BIT(scope);
		codec->figures += count * (frame->events->events.count + QUANTITY_COUNT);
		for (size_t i = 0; i < count && require(codec, codec->figures < FIGURES_MAX); i++)
			code_row(codec, frame, scope,
				 is_reading(codec) ? NULL : frame->rows[scope].items[i]);
	}
}

void frame_list_deinit(struct frame_list *frames)
{
	vec_foreach (frame, frames)
		frame_unref(*frame);
	vec_free(frames);
}

void codec_write(const struct frame_list *frames, struct buffer *out)
{
	__attribute__((cleanup(codec_deinit))) struct codec codec = { .output = out };
	scope_set scopes = 0;

	code_machine(&codec, frames->items[0]->machine);
	code_events(&codec, frames->items[0]->events);
	code_number(&codec, frames->count);
	vec_foreach (frame, frames) {
		code_facts(&codec, *frame);
		scopes |= (*frame)->scopes;
	}
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
		if (scopes & SCOPE_BIT(scope)) {
			code_text(&codec, scope_name(scope));
			code_rows(&codec, frames, scope);
		}
	}
}

static void read_rows(struct codec *codec, const struct frame_list *frames, scope_set wanted)
{
	while (wanted && codec->input.left) {
		enum scope scope = scope_called(code_text(codec, NULL));

		if (require(codec, scope < SCOPE_COUNT && (scope == SCOPE_STACK ||
							   !(SCOPE_BIT(scope) & CODE_SCOPES))))
			code_rows(codec, frames, scope);
		wanted &= ~SCOPE_BIT(scope);
	}
}

bool codec_read(const struct buffer *content, scope_set wanted, struct frame_list *out)
{
	__attribute__((cleanup(codec_deinit))) struct codec codec = {
		.input = { .at = (const unsigned char *)content->items, .left = content->count }
	};
	CLEANUP(machine_unref) struct machine *machine = machine_create();
	CLEANUP(event_list_unref) struct event_list *events = event_list_create();

	code_machine(&codec, machine);
	code_events(&codec, events);
	event_list_finish(events);
	for (size_t left = code_at_most(&codec, 0, BLOCK_FRAMES_MAX); left; left--) {
		vec_push(out, frame_create(machine, events));
		code_facts(&codec, out->items[out->count - 1]);
	}
	read_rows(&codec, out, wanted | SCOPE_BIT(SCOPE_ALL));
	if (!is_sound(&codec))
		frame_list_deinit(out);
	return is_sound(&codec);
}
