#include "file/replay_decode.h"

#ifdef HAVE_JANSSON

#include <limits.h>
#include <math.h>
#include <time.h>

#include "base/ids.h"
#include "base/nls.h"
#include "base/units.h"
#include "model/binding.h"

#define METRICS_MAX 1024
#define CALLS_MAX 8192

static const char *text_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static double real_at(const json_t *object, const char *key, double otherwise)
{
	const json_t *number = json_object_get(object, key);

	return json_is_number(number) ? json_number_value(number) : otherwise;
}

/* A figure that 64 bits cannot hold is as good as missing. */
static uint64_t whole_or_zero(double number)
{
	uint64_t whole = round_to_u64(number);

	return whole == UINT64_MAX ? 0 : whole;
}

static uint64_t integer_at(const json_t *object, const char *key)
{
	json_int_t exact = json_integer_value(json_object_get(object, key));

	return exact > 0 ? (uint64_t)exact : whole_or_zero(real_at(object, key, 0));
}

static uint64_t nanoseconds_at(const json_t *object, const char *key)
{
	return whole_or_zero(real_at(object, key, 0) * (double)NS_PER_S);
}

static int id_at(const json_t *object, const char *key)
{
	double id = real_at(object, key, NO_ID);

	return id >= 0 && id <= INT_MAX ? (int)id : NO_ID;
}

static bool flag_at(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

static name_t name_at(const json_t *object, const char *key)
{
	return name_new(text_at(object, key));
}

static bool holds(const json_t *object, const char *key, const char *text)
{
	const char *held = text_at(object, key);

	return held && text && strcmp(held, text) == 0;
}

/* "2026-03-01T14:02:10.000Z" */
static uint64_t parse_timestamp(const char *text)
{
	struct tm time = { 0 }, zone = { 0 };
	const char *clock = text ? strptime(text, "%F", &time) : NULL;
	const char *fraction = clock && *clock ? strptime(clock + 1, "%T", &time) : NULL;

	if (!fraction || !strptime(fraction + strspn(fraction, ".0123456789"), "%z", &zone))
		return 0;
	return whole_or_zero((double)(timegm(&time) - zone.tm_gmtoff)) * NS_PER_S +
	       whole_or_zero(*fraction == '.' ? strtod(fraction, NULL) * 1000 : 0) * NS_PER_MS;
}

static struct machine *decode_machine(const json_t *header)
{
	struct machine *machine = machine_create();
	const json_t *topology = json_object_get(header, "topology");

	machine->host = name_at(header, "host");
	machine->cpu_model = name_at(header, "cpu_model");
	machine->start_wall_ns = parse_timestamp(text_at(header, "start"));
	for (size_t i = 0; i < json_array_size(topology) && i < ID_LIST_MAX; i++) {
		const json_t *entry = json_array_get(topology, i);

		if (id_at(entry, "cpu") == NO_ID)
			continue;

		struct cpu_info *cpu = machine_add_cpu(machine, id_at(entry, "cpu"));

		cpu->core = id_at(entry, "core");
		cpu->socket = id_at(entry, "socket");
		cpu->node = id_at(entry, "node");
		cpu->cache = id_at(entry, "cache");
		name_set(&cpu->core_type, text_at(entry, "core_type"));
	}
	return machine;
}

static void add_event(struct event_list *events, const json_t *event)
{
	struct event_info info = {
		.name = text_at(event, "name"),
		.pmu = text_at(event, "pmu"),
		.unit = text_at(event, "unit"),
		.group = (unsigned int)integer_at(event, "group"),
		.unsupported = flag_at(event, "unsupported"),
		.denied = flag_at(event, "denied"),
		.auxiliary = flag_at(event, "auxiliary"),
		.sampled = flag_at(event, "sampled"),
	};

	for (enum event_role role = 0; role < ROLE_COUNT; role++)
		if (holds(event, "role", role_name(role)))
			info.role = role;
	for (enum event_mode mode = 0; mode < MODE_COUNT; mode++)
		if (holds(event, "mode", mode_name(mode)))
			info.mode = mode;
	event_list_add(events, &info);
}

static void add_metric(struct event_list *events, const json_t *stored)
{
	struct metric_definition metric = {
		.key = text_at(stored, "key"),
		.heading = text_at(stored, "heading"),
		.formula = text_at(stored, "formula"),
		.description = text_at(stored, "description"),
		.unit = text_at(stored, "unit"),
		.threshold = text_at(stored, "threshold"),
		.parent = text_at(stored, "parent"),
	};

	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		if (flag_at(json_object_get(stored, "scopes"), scope_name(scope)))
			metric.scopes |= SCOPE_BIT(scope);
	if (metric.key && metric.formula)
		event_list_add_metric(events, &metric);
}

struct error *decode_header(const json_t *line, struct machine **machine,
			    struct event_list **events)
{
	const json_t *infos = json_object_get(line, "events");
	const json_t *metrics = json_object_get(line, "metrics");
	uint64_t format = integer_at(line, "format");
	CLEANUP(event_list_unref) struct event_list *list = event_list_create();

	if (format == 0)
		return error_new(ERROR_FORMAT,
				 _("the header lacks the number of its format; pmtop writes "
				   "\"format\":%d"),
				 JSON_FORMAT);
	if (format != JSON_FORMAT)
		return error_new(ERROR_UNSUPPORTED,
				 _("this version reads only format %d; use a newer pmtop"),
				 JSON_FORMAT);
	if (json_array_size(infos) > EVENTS_MAX)
		return error_new(ERROR_FORMAT, _("a file may have at most %d events"), EVENTS_MAX);
	for (size_t i = 0; i < json_array_size(infos); i++)
		if (text_at(json_array_get(infos, i), "name"))
			add_event(list, json_array_get(infos, i));
	for (size_t i = 0; i < json_array_size(metrics) && i < METRICS_MAX; i++)
		add_metric(list, json_array_get(metrics, i));
	list->set = name_at(line, "set");
	list->cache_level = name_at(line, "cache_level");
	list->times_are_elapsed = flag_at(line, "times_are_elapsed");
	for (size_t i = QUANTITY_FIRST_OPTIONAL; i < QUANTITY_COUNT; i++)
		if (flag_at(json_object_get(line, "quantities"), quantity_table[i].key))
			list->quantities |= UINT32_C(1) << i;
	list->quantities_are_minor = flag_at(line, "quantities_are_minor");
	event_list_finish(list);
	*machine = decode_machine(line);
	*events = steal(list);
	return NULL;
}

enum scope decode_scope(const json_t *line)
{
	enum scope scope = 0;

	while (scope < SCOPE_COUNT && !holds(line, "scope", scope_name(scope)))
		scope++;
	return scope;
}

static struct spread decode_spread(const json_t *object)
{
	return (struct spread){ real_at(object, "stddev", NAN), real_at(object, "min", NAN),
				real_at(object, "max", NAN) };
}

static void decode_sampling(const json_t *line, struct sampling_facts *facts)
{
	json_t *records = json_object_get(line, "records"), *count;
	const char *type;

	facts->frequency_hz = integer_at(line, "frequency_hz");
	facts->ratio_pct = real_at(line, "sampling_ratio_pct", 0);
	facts->first_ns = integer_at(line, "first_sample_ns");
	facts->last_ns = integer_at(line, "last_sample_ns");
	json_object_foreach (records, type, count)
		vec_push(&facts->records,
			 (struct record_count){ name_new(type),
						whole_or_zero(json_number_value(count)) });
}

uint64_t decode_frame_number(const json_t *line)
{
	return integer_at(line, "frame");
}

void decode_frame(const json_t *line, struct frame *frame)
{
	frame->number = decode_frame_number(line);
	frame->time_ns = nanoseconds_at(line, "time");
	frame->interval_ns = nanoseconds_at(line, "interval");
	if (frame->machine->start_wall_ns)
		frame->wall_ns = frame->machine->start_wall_ns + frame->time_ns;
	frame->runs = (unsigned int)integer_at(line, "runs");
	if (frame->runs) {
		frame->interval_spread = decode_spread(json_object_get(line, "interval_spread"));
		frame->cpu_spread = decode_spread(json_object_get(line, "cpu_spread"));
	}
	frame->cut_short = flag_at(line, "cut_short");
	frame->voids_length = !frame->interval_ns;
	for (enum scope scope = SCOPE_ALL + 1; scope < SCOPE_COUNT; scope++) {
		if (flag_at(json_object_get(line, "top_only"), scope_name(scope)))
			frame->top_only |= SCOPE_BIT(scope);
		if (flag_at(json_object_get(line, "filtered"), scope_name(scope)))
			frame->filtered |= SCOPE_BIT(scope);
	}
	decode_sampling(line, &frame->sampling);
}

/* The caller owns the names. Rows such as [other] show their title in place of one. */
static struct identity decode_identity(const json_t *line)
{
	struct identity id = identity_of(decode_scope(line));

	if (json_object_get(line, "kind")) {
		id.kind = holds(line, "kind", "idle") ? ROW_IDLE : ROW_OTHER;
		return id;
	}
	id.cpu = id_at(line, "cpu");
	id.core = id_at(line, "core");
	id.socket = id_at(line, "socket");
	id.node = id_at(line, "node");
	id.pid = id_at(line, "pid");
	id.tid = id_at(line, "tid");
	id.ppid = id_at(line, "ppid");
	id.birth = integer_at(line, "birth");
	id.core_type = name_at(line, "core_type");
	id.comm = name_at(line, "comm");
	id.cmdline = name_at(line, "cmdline");
	id.user = name_at(line, "user");
	id.cgroup = name_at(line, "cgroup");
	id.cgroup_label = name_at(line, "cgroup_label");
	id.symbol = name_at(line, "symbol");
	id.dso = name_at(line, "dso");
	id.address = name_at(line, "address");
	id.file = name_at(line, "file");
	id.line = id_at(line, "line");
	id.text = name_at(line, "text");
	id.inlined = flag_at(line, "inlined");
	id.kernel = holds(line, "mode", "k");
	id.exited = flag_at(line, "exited");
	if (text_at(line, "task_state"))
		id.state[0] = *text_at(line, "task_state");
	return id;
}

/* Extends the path, which the caller owns even after an error. */
static struct error *decode_calls(const json_t *calls, const struct call **path)
{
	if (!json_array_size(calls) || json_array_size(calls) > CALLS_MAX)
		return error_new(ERROR_FORMAT, _("a stack must have from 1 to %d calls"),
				 CALLS_MAX);
	for (size_t i = 0; i < json_array_size(calls); i++) {
		const json_t *entry = json_array_get(calls, i);
		CLEANUP(name_unref) name_t symbol = name_at(entry, "symbol");
		CLEANUP(name_unref) name_t dso = name_at(entry, "dso");
		CLEANUP(name_unref) name_t address = name_at(entry, "address");
		struct call call = { .parent = *path,
				     .symbol = symbol,
				     .dso = dso,
				     .address = address,
				     .named = !flag_at(entry, "unnamed"),
				     .inlined = flag_at(entry, "inlined"),
				     .kernel = holds(entry, "mode", "k") };

		if (!symbol || (!call.named && !dso))
			return error_new(ERROR_FORMAT, _("a call lacks its symbol or its dso"));
		*path = call_intern(&call);
		call_unref(call.parent);
	}
	return NULL;
}

bool decode_is_of_function(const json_t *line, const struct function_id *function)
{
	const json_t *stored = json_object_get(line, "of_function");

	return holds(stored, "symbol", function->symbol) &&
	       (function->address ? holds(stored, "address", function->address)
				  : !text_at(stored, "address"));
}

/* Null stands for what is unknown. Anything else would be read as 0. */
static struct error *check_number(const json_t *object, const char *key, bool may_be_null)
{
	const json_t *value = json_object_get(object, key);

	if (!value || (may_be_null && json_is_null(value)) || real_at(object, key, -1) >= 0)
		return NULL;
	return error_new(ERROR_FORMAT, _("'%s' must be a number, and not negative"), key);
}

static struct error *check_row_numbers(const json_t *line, const struct event_list *events)
{
	static const char *const keys[] = { "frame", "interval", "cpu",	 "core",  "socket", "node",
					    "pid",   "tid",	 "ppid", "birth", "runs" };

	TRY(check_number(line, "time", false));
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		TRY(check_number(line, keys[i], true));
	for (size_t i = 0; i < QUANTITY_COUNT; i++)
		if (event_list_stores(events, i))
			TRY(check_number(line, quantity_table[i].key, true));
	return NULL;
}

static struct error *check_event_numbers(const json_t *event)
{
	static const char *const keys[] = { "raw",     "enabled_ns", "running_ns", "covered_ns",
					    "samples", "lost",	     "throttled" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		TRY(check_number(event, keys[i], true));
	return NULL;
}

static enum value_state state_at(const json_t *object, const char *key)
{
	for (enum value_state state = 0; state < VALUE_STATE_COUNT; state++)
		if (holds(object, key, state_name(state)))
			return state;
	return VALUE_ABSENT;
}

static struct quantity decode_quantity(const json_t *line, const struct quantity_info *info)
{
	struct quantity quantity = { integer_at(line, info->key),
				     info->state_key ? state_at(line, info->state_key)
						     : VALUE_ABSENT };

	if (!json_is_number(json_object_get(line, info->key)))
		quantity.state =
			state_has_number(quantity.state) ? VALUE_NOT_COUNTED : quantity.state;
	else if (quantity.state == VALUE_ABSENT)
		quantity.state = VALUE_EXACT;
	return quantity;
}

static bool decode_value(const json_t *event, struct value *value)
{
	*value = (struct value){
		.count = real_at(event, "count", 0),
		.raw = integer_at(event, "raw"),
		.enabled_ns = integer_at(event, "enabled_ns"),
		.running_ns = integer_at(event, "running_ns"),
		.samples = integer_at(event, "samples"),
		.state = state_at(event, "state"),
	};
	if (!state_has_number(value->state))
		return value->state != VALUE_ABSENT;
	value->covered_ns = json_object_get(event, "covered_ns") ? integer_at(event, "covered_ns")
								 : value->enabled_ns;
	return real_at(event, "count", -1) >= 0;
}

static void decode_extras(const json_t *event, struct frame *frame, struct row *row, size_t index)
{
	size_t event_count = frame->events->events.count;
	struct sampling_facts *facts = &frame->sampling;

	if (json_object_get(event, "stddev")) {
		if (!row->spread)
			row->spread = xcalloc(event_count, sizeof(*row->spread));
		row->spread[index] = decode_spread(event);
	}
	if (json_object_get(event, "lost")) {
		if (!facts->losses)
			facts->losses = xcalloc(event_count, sizeof(*facts->losses));
		facts->losses[index] = (struct sample_losses){ integer_at(event, "lost"),
							       integer_at(event, "throttled") };
	}
}

static struct error *decode_values(const json_t *events, struct frame *frame, struct row *row)
{
	size_t known = 0;

	for (size_t i = 0; i < frame->events->events.count; i++) {
		name_t name = frame->events->events.items[i].name;
		const json_t *event = json_object_get(events, name);

		if (!event)
			continue;
		if (!decode_value(event, &row->values[i]))
			return error_new(ERROR_FORMAT, _("%s lacks a valid count or state"), name);
		TRY(check_event_numbers(event));
		decode_extras(event, frame, row, i);
		known++;
	}
	if (known < json_object_size(events))
		return error_new(ERROR_FORMAT,
				 _("the row has an event that its header does not name"));
	return NULL;
}

struct error *decode_row(const json_t *line, struct frame *frame)
{
	const json_t *inclusive = json_object_get(line, "inclusive_events");
	__attribute__((cleanup(identity_deinit))) struct identity id = decode_identity(line);

	TRY(check_row_numbers(line, frame->events));
	if (id.scope == SCOPE_STACK && id.kind == ROW_NORMAL)
		TRY(decode_calls(json_object_get(line, "call_stack"), &id.call));

	/* Stacks whose names differed only in invalid bytes have become one, so they add up. */
	struct row *row = frame_row(frame, &id);
	size_t event_count = frame->events->events.count;

	if (id.scope == SCOPE_STACK) {
		struct row *part = row_create(&id, event_count);
		struct error *error = decode_values(json_object_get(line, "events"), frame, part);

		row_add(row, part, event_count);
		row_free(part);
		return error;
	}
	for (size_t i = 0; i < QUANTITY_COUNT; i++)
		if (event_list_stores(frame->events, i))
			row->quantities[i] = decode_quantity(line, &quantity_table[i]);
	if (json_is_object(inclusive) && SCOPE_BIT(id.scope) & INCLUSIVE_SCOPES)
		TRY(decode_values(inclusive, frame, frame_inclusive(frame, row)));
	return decode_values(json_object_get(line, "events"), frame, row);
}

#endif
