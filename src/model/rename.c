#include "model/rename.h"

#include "model/late_names.h"

struct renaming {
	const struct table *names;
	struct table calls; /* from each call to its renamed self, a reference */
};

static const struct call *renamed_call(struct renaming *renaming, const struct call *call)
{
	const struct call *found = call ? table_get(&renaming->calls, (uintptr_t)call) : NULL;

	if (found || !call)
		return found;

	struct call renamed = *call;
	name_t name = late_names_find(renaming->names, call->dso, call->symbol);

	renamed.parent = renamed_call(renaming, call->parent);
	renamed.symbol = name ? name : call->symbol;
	renamed.named |= name != NULL;
	found = call_intern(&renamed);
	table_add(&renaming->calls, (uintptr_t)call, (void *)(uintptr_t)found);
	return found;
}

static bool find_identity(struct renaming *renaming, const struct row *row, struct identity *out)
{
	name_t name = late_names_find(renaming->names, row->id.dso, row->id.symbol);

	*out = row->id;
	out->symbol = name ? name : row->id.symbol;
	out->call = renamed_call(renaming, row->id.call);
	return name || out->call != row->id.call;
}

static bool is_renamed(const struct row *row, void *renaming)
{
	return find_identity(renaming, row, &(struct identity){ 0 });
}

/*
 * In recursion, one stack has several of a function's addresses, and must count once. The sums
 * alone tell only that each stack has one leaf, so with any callers they give a lower bound.
 */
static void merge(struct row *sum, const struct row *part, size_t event_count)
{
	if (!sum->inclusive || !part->inclusive) {
		row_add(sum, part, event_count);
		return;
	}
	for (size_t i = 0; i < event_count; i++) {
		struct value *all = &sum->inclusive->values[i];
		const struct value *more = &part->inclusive->values[i];
		bool has_callers = all->samples > sum->values[i].samples ||
				   more->samples > part->values[i].samples;
		bool may_overlap = has_callers && all->samples && more->samples;

		value_add(&sum->values[i], &part->values[i]);
		if (!may_overlap) {
			value_add(all, more);
			continue;
		}
		*all = more->count > all->count ? *more : *all;
		*all = sum->values[i].count > all->count ? sum->values[i] : *all;
		value_mark_partial(all);
	}
}

static bool lacks_callers(const struct row *row, size_t event_count)
{
	for (size_t i = 0; row->inclusive && i < event_count; i++)
		if (row->inclusive->values[i].state == VALUE_PARTIAL)
			return true;
	return false;
}

/* Where the frame has all of its stacks, they give the exact sums. */
static void recount_from_stacks(struct frame *frame)
{
	size_t event_count = frame->events->events.count;
	struct identity other = identity_of(SCOPE_STACK);
	struct table doubtful = { 0 };

	other.kind = ROW_OTHER;
	if (!frame->rows[SCOPE_STACK].count || frame_find(frame, &other))
		return;
	vec_foreach (row, &frame->rows[SCOPE_SYMBOL]) {
		if (!lacks_callers(*row, event_count))
			continue;
		row_free(steal((*row)->inclusive));
		table_add(&doubtful, (uintptr_t)*row, *row);
	}
	vec_foreach (stack, &frame->rows[SCOPE_STACK]) {
		for (const struct call *call = (*stack)->id.call; call && doubtful.count;
		     call = call->parent) {
			struct identity id = identity_of_call(SCOPE_SYMBOL, call);
			struct row *row = call->recurs ? NULL : frame_find(frame, &id);

			if (table_get(&doubtful, (uintptr_t)row))
				row_add(row_inclusive(row, event_count), *stack, event_count);
		}
	}
	table_deinit(&doubtful);
}

void frame_rename_code(struct frame *frame, const struct table *late_names)
{
	struct renaming renaming = { .names = late_names };

	if (!late_names->count)
		return;
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
		if (!(SCOPE_BIT(scope) & CODE_SCOPES))
			continue;
		for (size_t i = 0, count = frame->rows[scope].count; i < count; i++) {
			const struct row *row = frame->rows[scope].items[i];
			struct identity id;

			if (find_identity(&renaming, row, &id))
				merge(frame_row(frame, &id), row, frame->events->events.count);
		}
		frame_drop_rows(frame, scope, is_renamed, &renaming);
		/* The calls that were dropped may have been freed, and their addresses are keys. */
		table_foreach (const struct call *, call, &renaming.calls)
			call_unref(call);
		table_deinit(&renaming.calls);
	}
	recount_from_stacks(frame);
}
