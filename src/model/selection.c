#include "model/selection.h"

#include "base/units.h"

/* Each rank is sorted by itself, and the ranks keep their order when the sort is reversed. */
enum rank { RANK_NORMAL, RANK_BARELY_RAN, RANK_NOT_A_TASK, RANK_MISSING };

struct entry {
	enum rank rank;
	double number;
	const char *text;
	struct row *row;
};

static const struct column *event_column(const struct frame *frame, int event)
{
	enum column_kind kind =
		frame->kind == FRAME_INTERVAL && frame->interval_ns ? COLUMN_RATE : COLUMN_COUNT;

	vec_foreach (column, &frame->events->columns)
		if (column->kind == kind && column->event == event)
			return column;
	return NULL;
}

/* -g wait sorts by WAIT%, except under -C, where tasks have none. */
static bool goes_by_waiting(const struct frame *frame, enum scope scope)
{
	const struct event_list *events = frame->events;

	if (!events->set || strcmp(events->set, "wait") != 0 || !column_find(events, "wait_pct"))
		return false;
	vec_foreach (row, &frame->rows[scope])
		if ((*row)->wait.state != VALUE_ABSENT)
			return true;
	return !frame->rows[scope].count;
}

static const struct column *default_column(const struct frame *frame, enum scope scope)
{
	const struct event_list *events = frame->events;
	const struct column *share = column_find(events, "share_pct");
	const struct column *cycles =
		event_column(frame, event_list_find_role(events, ROLE_CYCLES));

	if (SCOPE_BIT(scope) & CPU_SCOPES)
		return column_find(events, scope == SCOPE_CORE ? "socket" : scope_name(scope));
	if (share && events->events.items[share->event].sampled)
		return SCOPE_BIT(scope) & TREE_SCOPES ? column_find(events, "total_pct") : share;
	if (goes_by_waiting(frame, scope))
		return column_find(events, "wait_pct");
	if (cycles)
		return cycles;
	if (share && (frame_all(frame)->cpu_time.state == VALUE_ABSENT || !frame->interval_ns))
		return share;
	return column_find(events, "cpu_pct");
}

const struct column *selection_sort_column(const struct selection *selection,
					   const struct frame *frame, enum scope scope)
{
	const struct column *chosen =
		selection->sort ? column_find(frame->events, selection->sort) : NULL;

	return chosen && chosen->scopes & SCOPE_BIT(scope) ? chosen : default_column(frame, scope);
}

static bool matches_text(const struct identity *id, const char *filter)
{
	const char *const names[] = { id->comm,
				      id->cmdline,
				      id->cgroup_label,
				      id->symbol,
				      id->dso,
				      row_kind_name(id->kind),
				      id->scope == SCOPE_CGROUP ? id->cgroup : NULL };
	char *end;
	long number = strtol(filter, &end, 10);

	if (!*end && number >= 0 && (number == id->pid || number == id->tid))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i] && strcasestr(names[i], filter))
			return true;
	return false;
}

static bool is_selected(const struct selection *selection, const struct frame *frame,
			const struct row *row)
{
	const struct identity *id = &row->id;
	bool has_user = id->scope == SCOPE_PROCESS || id->scope == SCOPE_THREAD;

	if (!(SCOPE_BIT(id->scope) & (TASK_SCOPES | CODE_SCOPES)))
		return true;
	if (!selection->show_idle && row_is_idle(row, frame->events->events.count))
		return false;
	if (selection->user && has_user && (!id->user || strcmp(id->user, selection->user) != 0))
		return false;
	return !selection->filter || !*selection->filter || matches_text(id, selection->filter);
}

static enum rank rank_of(const struct selection *selection, const struct frame *frame,
			 const struct column *column, const struct row *row)
{
	if (row->id.kind == ROW_IDLE || (row->id.kind == ROW_OTHER && column->is_ratio))
		return RANK_NOT_A_TASK;
	if (column->is_ratio && frame_row_barely_ran(frame, row, selection->min_cpu_pct))
		return RANK_BARELY_RAN;
	return RANK_NORMAL;
}

static int compare_text(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

static int compare_identities(const struct identity *a, const struct identity *b)
{
	/* Thousands of sleeping tasks tie, and their ids settle nearly all of that. */
	if (a->kind != b->kind)
		return ORDER(a->kind, b->kind);
	if (a->pid != b->pid)
		return ORDER(a->pid, b->pid);
	if (a->tid != b->tid)
		return ORDER(a->tid, b->tid);

	const int numbers[] = { ORDER(a->cpu, b->cpu), ORDER(a->socket, b->socket),
				ORDER(a->core, b->core), ORDER(a->node, b->node),
				ORDER(a->birth, b->birth) };
	const char *const names[][2] = { { a->comm, b->comm },
					 { a->cgroup, b->cgroup },
					 { a->symbol, b->symbol },
					 { a->dso, b->dso },
					 { a->address, b->address } };
	int order = 0;

	for (size_t i = 0; !order && i < ARRAY_SIZE(numbers); i++)
		order = numbers[i];
	for (size_t i = 0; !order && i < ARRAY_SIZE(names); i++)
		order = compare_text(names[i][0], names[i][1]);
	return order;
}

static int compare_entries(const void *first, const void *second, void *direction)
{
	const struct entry *a = first, *b = second;

	if (a->rank != b->rank)
		return ORDER(a->rank, b->rank);

	int order = a->text ? compare_text(a->text, b->text) : ORDER(a->number, b->number);

	/* Functions that only call others have no share of their own. */
	if (!order && a->row->inclusive && b->row->inclusive)
		order = ORDER(a->row->inclusive->values[0].count,
			      b->row->inclusive->values[0].count);
	return order ? ORDER(order, 0) * *(int *)direction
		     : compare_identities(&a->row->id, &b->row->id);
}

bool selection_apply(const struct selection *selection, const struct frame *frame, enum scope scope,
		     struct row_list *out)
{
	const struct column *column = selection_sort_column(selection, frame, scope);
	int direction = (column->kind == COLUMN_IDENTITY) != selection->reverse ? 1 : -1;
	AUTO_FREE struct entry *entries = xcalloc(frame->rows[scope].count, sizeof(*entries));
	size_t count = 0;

	vec_foreach (row, &frame->rows[scope]) {
		if (!is_selected(selection, frame, *row))
			continue;

		struct cell cell = column_cell(column, frame, *row);

		if (state_has_number(cell.state))
			entries[count++] = (struct entry){ rank_of(selection, frame, column, *row),
							   cell.number, cell.text, *row };
		else
			entries[count++] = (struct entry){ .rank = RANK_MISSING, .row = *row };
	}
	qsort_r(entries, count, sizeof(*entries), compare_entries, &direction);
	out->count = 0;
	for (size_t i = 0; i < count && (!selection->top || i < selection->top); i++)
		vec_push(out, entries[i].row);
	return out->count < count;
}
