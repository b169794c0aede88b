#include "model/row.h"

#include <sys/param.h>

#include "base/table.h"

struct identity identity_of(enum scope scope)
{
	return (struct identity){ .scope = scope,
				  .cpu = NO_ID,
				  .core = NO_ID,
				  .socket = NO_ID,
				  .node = NO_ID,
				  .pid = NO_ID,
				  .tid = NO_ID,
				  .ppid = NO_ID,
				  .line = NO_ID,
				  .call_id = NO_ID,
				  .call_parent = NO_ID };
}

struct identity identity_of_call(enum scope scope, const struct call *call)
{
	struct identity id = identity_of(scope);

	id.symbol = call->symbol;
	id.dso = call->dso;
	id.address = call->address;
	id.inlined = call->inlined;
	id.kernel = call->kernel;
	return id;
}

/* What tells two rows of one scope and kind apart. */
struct key {
	uint64_t words[4];
};

/* Which of a function's words its address is. */
#define KEY_ADDRESS 2

static struct key key_of(const struct identity *id)
{
	if (id->kind != ROW_NORMAL)
		return (struct key){ { 0 } };
	switch (id->scope) {
	case SCOPE_CPU:
		return (struct key){ { (uint64_t)id->cpu } };
	case SCOPE_CORE:
		return (struct key){ { (uint64_t)id->socket, (uint64_t)id->core,
				       (uintptr_t)id->core_type } };
	case SCOPE_SOCKET:
		return (struct key){ { (uint64_t)id->socket } };
	case SCOPE_NODE:
		return (struct key){ { (uint64_t)id->node } };
	case SCOPE_PROCESS:
	case SCOPE_THREAD: {
		pid_t own = id->scope == SCOPE_THREAD ? id->tid : id->pid;

		/* Exited tasks that were folded together have only their name. */
		return (struct key){ { (uint64_t)own, id->birth,
				       own == NO_ID ? (uintptr_t)id->comm : 0 } };
	}
	case SCOPE_COMM:
		return (struct key){ { (uintptr_t)id->comm } };
	case SCOPE_CGROUP:
		return (struct key){ { (uintptr_t)id->cgroup } };
	case SCOPE_DSO:
		return (struct key){ { (uintptr_t)id->dso } };
	case SCOPE_SYMBOL:
	case SCOPE_CALLER:
	case SCOPE_CALLEE:
	case SCOPE_INSTRUCTION:
		return (struct key){
			{ (uintptr_t)id->dso,
			  (uintptr_t)id->symbol, [KEY_ADDRESS] = (uintptr_t)id->address,
			  id->inlined }
		};
	case SCOPE_LINE:
		return (struct key){ { (uintptr_t)id->dso, (uintptr_t)id->symbol,
				       (uintptr_t)id->file, (uint64_t)id->line } };
	case SCOPE_CALL:
		return (struct key){ { (uintptr_t)id->call } };
	case SCOPE_STACK:
		return (struct key){ { (uintptr_t)id->symbol, (uintptr_t)id->call, id->birth,
				       (uint64_t)id->cpu << 32 | (uint32_t)id->tid } };
	default:
		return (struct key){ { 0 } };
	}
}

bool identity_equal(const struct identity *a, const struct identity *b)
{
	struct key a_key = key_of(a), b_key = key_of(b);

	return a->scope == b->scope && a->kind == b->kind && !memcmp(&a_key, &b_key, sizeof(a_key));
}

uint64_t identity_hash(const struct identity *id)
{
	struct key key = key_of(id);
	uint64_t hash = hash_mix(0, (uint64_t)id->scope << 8 | id->kind);

	/* Functions of one name collide, so that they can be found without their address. */
	if (SCOPE_BIT(id->scope) & FUNCTION_ROW_SCOPES)
		key.words[KEY_ADDRESS] = 0;
	for (size_t i = 0; i < ARRAY_SIZE(key.words); i++)
		hash = hash_mix(hash, key.words[i]);
	return hash;
}

#define NAMES_OF(id)                                                                            \
	{                                                                                       \
		(id)->core_type, (id)->comm, (id)->cmdline, (id)->user, (id)->cgroup,           \
			(id)->cgroup_label, (id)->symbol, (id)->dso, (id)->address, (id)->file, \
			(id)->text                                                              \
	}

void identity_deinit(struct identity *id)
{
	const name_t names[] = NAMES_OF(id);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		name_unref(names[i]);
	call_unref(id->call);
	*id = identity_of(SCOPE_ALL);
}

void identity_copy(struct identity *to, const struct identity *from)
{
	const name_t names[] = NAMES_OF(from);
	struct identity copy = *from;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		name_ref(names[i]);
	call_ref(from->call);
	identity_deinit(to);
	*to = copy;
}

bool focus_has_task(const struct identity *focus, const struct identity *task)
{
	switch (focus->scope) {
	case SCOPE_PROCESS:
		return focus->pid == task->pid;
	case SCOPE_THREAD:
		return focus->tid == task->tid;
	case SCOPE_COMM:
		return focus->comm == task->comm;
	case SCOPE_CGROUP:
		return focus->cgroup == task->cgroup;
	default:
		return true;
	}
}

struct row *row_create(const struct identity *id, size_t event_count)
{
	struct row *row = xcalloc(1, sizeof(*row) + event_count * sizeof(struct value));

	identity_copy(&row->id, id);
	return row;
}

void row_free(struct row *row)
{
	if (!row)
		return;
	identity_deinit(&row->id);
	row_free(row->inclusive);
	free(row->spread);
	free(row);
}

struct row *row_inclusive(struct row *row, size_t event_count)
{
	struct identity bare = identity_of(row->id.scope);

	if (!row->inclusive)
		row->inclusive = row_create(&bare, event_count);
	return row->inclusive;
}

void row_add(struct row *sum, const struct row *part, size_t event_count)
{
	for (size_t i = 0; i < QUANTITY_COUNT; i++)
		quantity_add(&sum->quantities[i], part->quantities[i]);
	for (size_t i = 0; i < event_count; i++)
		value_add(&sum->values[i], &part->values[i]);
	if (part->inclusive)
		row_add(row_inclusive(sum, event_count), part->inclusive, event_count);
}

void row_extend(struct row *total, const struct row *later, size_t event_count)
{
	/* A task row also goes on counting the threads that have left it. */
	uint64_t tasks = MAX(total->tasks.amount, total->tasks_exited.amount + later->tasks.amount);

	for (size_t i = 0; i < QUANTITY_COUNT; i++)
		quantity_extend(quantity_table[i].kind, &total->quantities[i],
				later->quantities[i]);
	total->tasks.amount = tasks;
	for (size_t i = 0; i < event_count; i++)
		value_add(&total->values[i], &later->values[i]);
	if (later->inclusive)
		row_extend(row_inclusive(total, event_count), later->inclusive, event_count);
}

static void scale(uint64_t *number, double factor, double dither)
{
	*number = (uint64_t)((double)*number * factor + dither);
}

void row_scale(struct row *row, size_t event_count, double factor, double dither)
{
	for (size_t i = 0; i < QUANTITY_COUNT; i++)
		if (quantity_table[i].kind != QUANTITY_LEVEL)
			scale(&row->quantities[i].amount, factor, dither);
	for (struct value *value = row->values; value < row->values + event_count; value++) {
		value->count *= factor;
		scale(&value->raw, factor, dither);
		scale(&value->enabled_ns, factor, dither);
		scale(&value->running_ns, factor, dither);
		scale(&value->covered_ns, factor, dither);
		scale(&value->samples, factor, dither);
	}
	if (row->inclusive)
		row_scale(row->inclusive, event_count, factor, dither);
}

void row_mark_counts_partial(struct row *row, size_t event_count)
{
	for (size_t i = 0; i < event_count; i++)
		if (state_has_number(row->values[i].state))
			value_mark_partial(&row->values[i]);
	if (row->inclusive)
		row_mark_counts_partial(row->inclusive, event_count);
}

void row_mark_partial(struct row *row, size_t event_count)
{
	row_mark_counts_partial(row, event_count);
	for (size_t i = 0; i < QUANTITY_COUNT; i++)
		if (quantity_table[i].state_key && quantity_table[i].kind != QUANTITY_LEVEL &&
		    state_has_number(row->quantities[i].state))
			quantity_add(&row->quantities[i], NOT_COUNTED);
}

bool row_is_idle(const struct row *row, size_t event_count)
{
	for (size_t i = 0; i < event_count; i++)
		if (row->values[i].count != 0 || row->values[i].enabled_ns ||
		    row->values[i].samples)
			return false;
	return !row->cpu_time.amount && !row->wait.amount && !row->disk_wait.amount &&
	       row->id.state[0] != 'R' && row->id.state[0] != 'D' &&
	       (!row->inclusive || row_is_idle(row->inclusive, event_count));
}

void row_copy_spread(struct row *to, const struct row *from, size_t event_count)
{
	if (from->spread)
		to->spread = memcpy(xcalloc(event_count, sizeof(*to->spread)), from->spread,
				    event_count * sizeof(*to->spread));
}

const char *scope_name(enum scope scope)
{
	static const char *const names[SCOPE_COUNT] = {
		[SCOPE_ALL] = "all",
		[SCOPE_CPU] = "cpu",
		[SCOPE_CORE] = "core",
		[SCOPE_SOCKET] = "socket",
		[SCOPE_NODE] = "node",
		[SCOPE_PROCESS] = "process",
		[SCOPE_THREAD] = "thread",
		[SCOPE_COMM] = "comm",
		[SCOPE_CGROUP] = "cgroup",
		[SCOPE_SYMBOL] = "symbol",
		[SCOPE_DSO] = "dso",
		[SCOPE_CALLER] = "caller",
		[SCOPE_LINE] = "line",
		[SCOPE_STACK] = "stack",
		[SCOPE_CALLEE] = "callee",
		[SCOPE_ANNOTATED] = "annotated",
		[SCOPE_INSTRUCTION] = "instruction",
		[SCOPE_CALL] = "call",
	};

	return names[scope];
}

const char *row_kind_name(enum row_kind kind)
{
	static const char *const names[] = { [ROW_OTHER] = "[other]", [ROW_IDLE] = "[idle]" };

	return names[kind];
}
