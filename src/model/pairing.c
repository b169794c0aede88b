#include "model/pairing.h"

#include <math.h>

#include "base/units.h"
#include "model/stacks.h"

enum { BEFORE, NOW, SIDE_COUNT };

/* The rows of one name that have no twin on the other side. */
struct namesakes {
	struct identity name; /* borrows its strings */
	size_t count[SIDE_COUNT];
	const struct identity *last[SIDE_COUNT];
};

struct pairing {
	const struct frame *totals[SIDE_COUNT];
	scope_set scopes;
	struct table namesakes;
};

static struct identity name_of(const struct identity *id)
{
	struct identity name = *id;

	if (SCOPE_BIT(id->scope) & PID_SCOPES && id->kind == ROW_NORMAL) {
		name = identity_of(id->scope);
		name.comm = id->comm;
	} else if (SCOPE_BIT(id->scope) & FUNCTION_ROW_SCOPES) {
		name.address = NULL;
	}
	return name;
}

/* The later side's identity, if both have the row. A birth of 0 or 1 tells no tasks apart. */
static const struct identity *find_twin(const struct pairing *pairing, const struct identity *id)
{
	const struct row *before = frame_find(pairing->totals[BEFORE], id);
	const struct row *now = frame_find(pairing->totals[NOW], id);

	return before && now && (before->id.comm == now->id.comm || id->birth > 1) ? &now->id
										   : NULL;
}

static bool has_name(const void *namesakes, const void *name)
{
	return identity_equal(&((const struct namesakes *)namesakes)->name, name);
}

static void add_namesake(struct pairing *pairing, int side, const struct identity *id)
{
	struct identity name = name_of(id);
	struct namesakes *group =
		table_find(&pairing->namesakes, identity_hash(&name), has_name, &name);

	if (!group) {
		group = xcalloc(1, sizeof(*group));
		group->name = name;
		table_add(&pairing->namesakes, identity_hash(&name), group);
	}
	group->count[side]++;
	group->last[side] = id;
}

/* NULL for the row of a part that its total has folded away. */
static const struct identity *paired_identity(const struct pairing *pairing, int side,
					      const struct identity *id)
{
	const struct row *summed = frame_find(pairing->totals[side], id);
	const struct identity *twin = find_twin(pairing, id);

	if (twin)
		return twin;

	/* A task may have had another name earlier in the total. */
	struct identity name = name_of(summed ? &summed->id : id);
	const struct namesakes *group =
		table_find(&pairing->namesakes, identity_hash(&name), has_name, &name);

	if (!group)
		return NULL;
	if (group->count[BEFORE] > 1 || group->count[NOW] > 1)
		return &group->name;
	if (group->count[NOW])
		return group->last[NOW];
	return frame_find(pairing->totals[NOW], group->last[BEFORE]) ? &group->name
								     : group->last[BEFORE];
}

static size_t event_count(const struct frame *frame)
{
	return frame->events->events.count;
}

/* What frame_like leaves out, and a comparison needs. */
static void copy_run_facts(struct frame *to, const struct frame *from)
{
	to->runs = from->runs;
	to->interval_spread = from->interval_spread;
	to->cpu_spread = from->cpu_spread;
	to->sampling.first_ns = from->sampling.first_ns;
	to->sampling.last_ns = from->sampling.last_ns;
	row_copy_spread(frame_all(to), frame_all(from), event_count(from));
}

typedef struct frame *convert_fn(void *context, int side, const struct frame *frame);

static void convert(const struct comparison *plain, convert_fn *convert_frame, void *context,
		    struct comparison *out)
{
	*out = (struct comparison){ .per_second = plain->per_second, .is_paired = true };
	for (int side = 0; side < SIDE_COUNT; side++) {
		const struct measurement *from = side == NOW ? &plain->now : &plain->before;
		struct measurement *to = side == NOW ? &out->now : &out->before;

		to->total = convert_frame(context, side, from->total);
		vec_foreach (part, &from->parts)
			vec_push(&to->parts, convert_frame(context, side, *part));
	}
}

static struct frame *pair_rows(void *context, int side, const struct frame *frame)
{
	const struct pairing *pairing = context;
	struct frame *paired = frame_like(frame);

	copy_run_facts(paired, frame);
	paired->scopes |= frame->scopes & pairing->scopes;
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
		if (!(pairing->scopes & SCOPE_BIT(scope)))
			continue;
		vec_foreach (row, &frame->rows[scope]) {
			const struct identity *id = paired_identity(pairing, side, &(*row)->id);

			if (!id)
				continue;

			bool is_first = !frame_find(paired, id);
			struct row *sum = frame_row(paired, id);

			row_add(sum, *row, event_count(frame));
			/* Spreads do not add up. */
			free(steal(sum->spread));
			if (is_first)
				row_copy_spread(sum, *row, event_count(frame));
		}
	}
	return paired;
}

static void add_empty_row(struct frame *frame, const struct row *like)
{
	const struct row *all = frame_all(frame);
	struct row *row = frame_row(frame, &like->id);

	row->id.state[0] = '\0';
	row->cpu_time.state = all->cpu_time.state;
	row->sys_time.state = all->sys_time.state;
	for (size_t i = 0; i < event_count(frame); i++) {
		row->values[i].state = all->values[i].state;
		if (like->inclusive)
			frame_inclusive(frame, row)->values[i].state = all->values[i].state;
	}
}

static void add_gone_rows(struct frame *now, const struct frame *before)
{
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		vec_foreach (row, &before->rows[scope])
			if (now->scopes & ~frame_incomplete_scopes(now) & ~CPU_SCOPES &
				    SCOPE_BIT(scope) &&
			    !frame_find(now, &(*row)->id) &&
			    !row_is_idle(*row, event_count(before)))
				add_empty_row(now, *row);
}

void comparison_pair(const struct comparison *plain, scope_set scopes, struct comparison *out)
{
	struct pairing pairing = { .totals = { plain->before.total, plain->now.total },
				   .scopes = scopes & PAIRED_SCOPES };

	for (int side = 0; side < SIDE_COUNT; side++)
		for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
			vec_foreach (row, &pairing.totals[side]->rows[scope])
				if (pairing.scopes & SCOPE_BIT(scope) &&
				    !find_twin(&pairing, &(*row)->id))
					add_namesake(&pairing, side, &(*row)->id);
	convert(plain, pair_rows, &pairing, out);
	add_gone_rows(out->now.total, out->before.total);
	table_foreach (struct namesakes *, group, &pairing.namesakes)
		free(group);
	table_deinit(&pairing.namesakes);
}

struct column comparison_column(const struct comparison *paired, const struct selection *selection,
				enum scope scope)
{
	const struct frame *frame = paired->now.total;
	const struct column *sorted = selection_sort_column(selection, frame, scope);

	if (!selection->sort || sorted->kind == COLUMN_IDENTITY)
		return comparison_cost(paired);
	return column_for_comparing(frame, sorted);
}

struct ranked_row {
	struct row *row;
	bool is_significant;
	double size;
	size_t position;
};

static int compare_ranks(const void *first, const void *second)
{
	const struct ranked_row *a = first, *b = second;

	if (a->is_significant != b->is_significant)
		return a->is_significant ? -1 : 1;
	return a->size != b->size ? ORDER(b->size, a->size) : ORDER(a->position, b->position);
}

static bool ran_on_either_side(const struct comparison *paired, const struct row *row)
{
	const struct row *old = frame_find(paired->before.total, &row->id);

	return !row_is_idle(row, event_count(paired->now.total)) ||
	       (old && !row_is_idle(old, event_count(paired->before.total)));
}

bool comparison_select(const struct comparison *paired, const struct selection *selection,
		       enum scope scope, struct row_list *out)
{
	struct column column = comparison_column(paired, selection, scope);
	struct selection all = *selection;
	bool is_fixed = !(SCOPE_BIT(scope) & (TASK_SCOPES | CODE_SCOPES));
	bool goes_by_change = !selection->sort && !is_fixed;
	AUTO_VEC VEC(struct ranked_row) ranked = { 0 };

	all.top = 0;
	all.show_idle = true;
	selection_apply(&all, paired->now.total, scope, out);
	vec_foreach (row, out) {
		struct change change =
			goes_by_change ? compare_row(paired, *row, &column) : (struct change){ 0 };

		if (is_fixed || selection->show_idle || ran_on_either_side(paired, *row))
			vec_push(&ranked, (struct ranked_row){
						  *row, change.significance == SIGNIFICANCE_REAL,
						  fabs(change.difference.number), ranked.count });
	}
	vec_sort(&ranked, compare_ranks);
	out->count = 0;
	for (size_t i = 0; i < ranked.count && (!selection->top || i < selection->top); i++)
		vec_push(out,
			 ranked.items[goes_by_change && selection->reverse ? ranked.count - 1 - i
									   : i]
				 .row);
	return out->count < ranked.count;
}

/* Another build moves its functions. known holds a reference to each result. */
static const struct call *without_addresses(struct table *known, const struct call *call)
{
	const struct call *found = call ? table_get(known, (uintptr_t)call) : NULL;

	if (found || !call)
		return found;

	struct call plain = *call;

	plain.parent = without_addresses(known, call->parent);
	plain.address = NULL;
	found = call_intern(&plain);
	table_add(known, (uintptr_t)call, (void *)(uintptr_t)found);
	return found;
}

static void forget_calls(struct table *known)
{
	table_foreach (const struct call *, call, known)
		call_unref(call);
	table_deinit(known);
}

static struct frame *pair_calls(void *known, int side UNUSED, const struct frame *frame)
{
	CLEANUP(frame_unref) struct frame *stacks = frame_like(frame);

	vec_foreach (row, &frame->rows[SCOPE_STACK]) {
		struct identity id = identity_of(SCOPE_STACK);

		id.kind = (*row)->id.kind;
		if ((*row)->id.call)
			id.call = without_addresses(known, call_by_function((*row)->id.call));
		row_add(frame_row(stacks, &id), *row, event_count(frame));
	}

	struct frame *tree = frame_call_tree(stacks, TREE_TOP_DOWN, 0);

	copy_run_facts(tree, frame);
	return tree;
}

void comparison_pair_calls(const struct comparison *plain, int event, struct comparison *out)
{
	const struct frame *now = plain->now.total;
	struct column cost = column_of_event_cost(now, event);
	struct table known = { 0 };

	*out = (struct comparison){ 0 };
	if (!(plain->before.total->scopes & SCOPE_BIT(SCOPE_STACK)) ||
	    !state_has_number(compare_row(plain, frame_all(now), &cost).difference.state))
		return;
	convert(plain, pair_calls, &known, out);
	forget_calls(&known);
}

struct change compare_call(const struct comparison *calls, const struct identity *id, int event)
{
	const struct frame *now = calls->now.total;
	struct column cost = column_of_event_cost(now, event);
	struct identity plain = *id;
	struct table known = { 0 };

	plain.call = without_addresses(&known, id->call);

	const struct row *row = frame_find(now, &plain);

	forget_calls(&known);
	return row ? compare_row(calls, row, &cost) : (struct change){ 0 };
}
