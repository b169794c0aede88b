#include "model/frame.h"

#include "base/units.h"
#include "model/late_names.h"

/* A span between samples holds up to one period too many, which is then 5% at most. */
#define RATE_MIN_PERIODS 20

struct frame *frame_create(struct machine *machine, struct event_list *events)
{
	struct frame *frame = xcalloc(1, sizeof(*frame));
	struct identity all = identity_of(SCOPE_ALL);

	frame->machine = machine_ref(machine);
	frame->events = event_list_ref(events);
	frame_row(frame, &all);
	return frame_ref(frame);
}

struct frame *frame_copy_facts(const struct frame *frame)
{
	struct frame *copy = frame_create(frame->machine, frame->events);
	size_t event_count = frame->events->events.count;

	copy->kind = frame->kind;
	copy->collector = frame->collector;
	copy->number = frame->number;
	copy->time_ns = frame->time_ns;
	copy->interval_ns = frame->interval_ns;
	copy->wall_ns = frame->wall_ns;
	copy->first_wall_ns = frame->first_wall_ns;
	copy->cut_short = frame->cut_short;
	copy->voids_length = frame->voids_length;
	copy->is_damaged = frame->is_damaged;
	copy->has_gap = frame->has_gap;
	copy->last = frame->last;
	copy->top_only = frame->top_only;
	copy->filtered = frame->filtered;
	copy->sampling.frequency_hz = frame->sampling.frequency_hz;
	if (frame->sampling.losses)
		copy->sampling.losses =
			memcpy(xcalloc(event_count, sizeof(struct sample_losses)),
			       frame->sampling.losses, event_count * sizeof(struct sample_losses));
	notes_add_all(&copy->notes, &frame->notes);
	late_names_add_all(&copy->late_names, &frame->late_names);
	return copy;
}

struct frame *frame_ref(struct frame *frame)
{
	frame->references++;
	return frame;
}

void frame_unref(struct frame *frame)
{
	if (!frame || --frame->references)
		return;
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
		vec_foreach (row, &frame->rows[scope])
			row_free(*row);
		vec_free(&frame->rows[scope]);
	}
	table_deinit(&frame->index);
	notes_deinit(&frame->notes);
	late_names_deinit(&frame->late_names);
	vec_foreach (record, &frame->sampling.records)
		name_unref(record->type);
	vec_free(&frame->sampling.records);
	free(frame->sampling.losses);
	event_list_unref(frame->events);
	machine_unref(frame->machine);
	free(frame);
}

static bool has_identity(const void *row, const void *id)
{
	return identity_equal(&((const struct row *)row)->id, id);
}

struct row *frame_find(const struct frame *frame, const struct identity *id)
{
	return table_find(&frame->index, identity_hash(id), has_identity, id);
}

struct row *frame_row(struct frame *frame, const struct identity *id)
{
	uint64_t hash = identity_hash(id);
	struct row *row = table_find(&frame->index, hash, has_identity, id);

	if (!row) {
		row = row_create(id, frame->events->events.count);
		table_add(&frame->index, hash, row);
		vec_push(&frame->rows[id->scope], row);
		frame->scopes |= SCOPE_BIT(id->scope);
	}
	return row;
}

void frame_drop_rows(struct frame *frame, enum scope scope,
		     bool (*drop)(const struct row *row, void *context), void *context)
{
	struct row_list *rows = &frame->rows[scope];
	size_t kept = 0;

	vec_foreach (row, rows) {
		if (!drop || drop(*row, context)) {
			table_remove(&frame->index, identity_hash(&(*row)->id), *row);
			row_free(*row);
		} else {
			rows->items[kept++] = *row;
		}
	}
	rows->count = kept;
}

void frame_void_event(struct frame *frame, size_t event, enum value_state state)
{
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		vec_foreach (row, &frame->rows[scope])
			for (struct row *part = *row; part; part = part->inclusive)
				part->values[event] = (struct value){ .state = state };
}

void frame_withhold_zeros(struct frame *frame, size_t event)
{
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		vec_foreach (row, &frame->rows[scope])
			for (struct row *part = *row; part; part = part->inclusive)
				value_withhold_zero(&part->values[event]);
}

struct row *frame_cpu_row(struct frame *frame, int cpu)
{
	const struct cpu_info *info = machine_find_cpu(frame->machine, cpu);
	struct identity id = identity_of(SCOPE_CPU);

	id.cpu = cpu;
	if (info) {
		id.core = info->core;
		id.socket = info->socket;
		id.node = info->node;
		id.core_type = info->core_type;
	}
	return frame_row(frame, &id);
}

/* False if it is not known where the CPU sits. */
static bool topology_of(const struct identity *cpu, enum scope scope, struct identity *out)
{
	*out = identity_of(scope);
	if (scope == SCOPE_NODE) {
		out->node = cpu->node;
		return cpu->node != NO_ID;
	}
	out->socket = cpu->socket;
	if (scope == SCOPE_SOCKET)
		return cpu->socket != NO_ID;
	out->core = cpu->core;
	out->core_type = cpu->core_type;
	return cpu->core != NO_ID;
}

void frame_sum_cpus(struct frame *frame, scope_set wanted)
{
	for (enum scope scope = SCOPE_CORE; scope <= SCOPE_NODE; scope++) {
		if (!(wanted & SCOPE_BIT(scope)))
			continue;
		vec_foreach (cpu, &frame->rows[SCOPE_CPU]) {
			struct identity id;

			if (topology_of(&(*cpu)->id, scope, &id))
				row_add(frame_row(frame, &id), *cpu, frame->events->events.count);
		}
	}
}

struct time_range frame_span(const struct frame *frame)
{
	uint64_t end_ns = frame->wall_ns ? frame->wall_ns : frame->time_ns;

	return (struct time_range){ frame->first_wall_ns ? frame->first_wall_ns
							 : excess(end_ns, frame->interval_ns),
				    end_ns };
}

uint64_t frame_middle(const struct frame *frame)
{
	struct time_range span = frame_span(frame);

	return span.to_ns - excess(span.to_ns, span.from_ns) / 2;
}

bool frame_is_within(const struct frame *frame, struct time_range range)
{
	return range_has(range, frame_middle(frame));
}

size_t frame_bytes(const struct frame *frame)
{
	size_t row_bytes = sizeof(struct row) + frame->events->events.count * sizeof(struct value);
	size_t bytes = sizeof(*frame) + frame->index.capacity * sizeof(struct table_slot);

	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
		const struct row_list *rows = &frame->rows[scope];

		bytes += rows->count * row_bytes *
				 (rows->count && rows->items[0]->inclusive ? 2 : 1) +
			 rows->capacity * sizeof(struct row *);
	}
	return bytes;
}

struct cell frame_cell(const struct frame *frame, const struct identity *id, const char *key)
{
	const struct row *row = frame_find(frame, id);
	const struct column *column = row ? column_find(frame->events, key) : NULL;

	return column ? column_cell(column, frame, row) : (struct cell){ .state = VALUE_ABSENT };
}

struct sample_losses frame_losses(const struct frame *frame)
{
	const struct sample_losses *each = frame->sampling.losses;
	struct sample_losses sum = { 0 };

	for (size_t i = 0; each && i < frame->events->events.count; i++) {
		sum.lost += each[i].lost;
		sum.throttled += each[i].throttled;
	}
	return sum;
}

static bool spans_few_periods(const struct frame *frame)
{
	const struct value *values = frame_all(frame)->values;
	int clock = event_list_find_role(frame->events, ROLE_CLOCK);
	double period_ns = 0;
	uint64_t samples = 0;

	for (size_t i = 0; i < frame->events->events.count; i++)
		samples += values[i].samples;
	if (frame->sampling.frequency_hz)
		period_ns = (double)NS_PER_S / (double)frame->sampling.frequency_hz;
	else if (clock != NO_ID && values[clock].samples)
		period_ns = values[clock].count / (double)values[clock].samples;
	return samples && (samples < RATE_MIN_PERIODS ||
			   (double)frame->interval_ns < RATE_MIN_PERIODS * period_ns);
}

bool frame_gives_rates(const struct frame *frame)
{
	bool ends_on_sample = frame->cut_short || frame->sampling.last_ns;

	return frame->interval_ns && !(ends_on_sample && spans_few_periods(frame));
}

bool frame_row_barely_ran(const struct frame *frame, const struct row *row, double min_cpu_pct)
{
	return state_has_number(row->cpu_time.state) &&
	       100 * (double)row->cpu_time.amount < min_cpu_pct * (double)frame->interval_ns;
}

const char *frame_kind_name(enum frame_kind kind)
{
	static const char *const names[FRAME_KIND_COUNT] = {
		[FRAME_INTERVAL] = "row",
		[FRAME_TOTAL] = "total",
		[FRAME_RUN] = "run",
	};

	return names[kind];
}

struct cell frame_seconds(const struct frame *frame)
{
	return cell_exact(frame_gives_rates(frame) ? ns_to_seconds(frame->interval_ns) : 0);
}
