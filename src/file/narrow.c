#include "file/narrow.h"

#include <sys/param.h>

#include "base/nls.h"
#include "model/stacks.h"

static size_t event_count(const struct frame *frame)
{
	return frame->events->events.count;
}

static void add_to(struct frame *frame, const struct identity *id, const struct row *part)
{
	row_add(frame_row(frame, id), part, event_count(frame));
}

static void add_to_comm(struct frame *frame, name_t comm, const struct row *part)
{
	struct identity id = identity_of(SCOPE_COMM);

	id.comm = comm;
	id.kind = comm ? ROW_NORMAL : part->id.kind ? part->id.kind : ROW_OTHER;
	add_to(frame, &id, part);
}

scope_set scopes_of_target(const struct target *target)
{
	if (target->kind == TARGET_MACHINE)
		return SCOPE_BIT(target->cpus.count ? SCOPE_CPU : SCOPE_ALL);
	if (target->cpus.count)
		return 0;
	if (target->kind == TARGET_CGROUP)
		return SCOPE_BIT(SCOPE_CGROUP);
	return target->kind == TARGET_THREADS ? SCOPE_BIT(SCOPE_THREAD) : PID_SCOPES;
}

/* The scopes whose rows can be told to be the target's or not. */
static scope_set scopes_within(enum scope whole)
{
	switch (whole) {
	case SCOPE_ALL:
		return EVERY_SCOPE;
	case SCOPE_CPU:
		return SCOPE_BIT(SCOPE_CPU);
	case SCOPE_THREAD:
		return SCOPE_BIT(SCOPE_THREAD);
	default:
		return PID_SCOPES | SCOPE_BIT(whole);
	}
}

/* -p names processes, whatever their threads are called. */
static void list_processes(const struct row_list *rows, const struct target *target,
			   struct id_list *out)
{
	vec_foreach (row, rows)
		if (target->kind == TARGET_PROCESSES && target_has_task(target, &(*row)->id))
			id_list_add(out, (*row)->id.pid);
}

static bool is_targets(const struct target *target, const struct id_list *pids,
		       const struct identity *id)
{
	if (id->scope == SCOPE_THREAD && target->kind == TARGET_PROCESSES)
		return id_list_has(pids, id->pid);
	return id->scope == SCOPE_CPU ? target_has_cpu(target, id->cpu)
				      : target_has_task(target, id);
}

/* A target that did not run has counted 0, if the file would have had its row. */
static void zero_all(struct frame *narrowed, const struct frame *frame, enum scope whole)
{
	struct row *all = frame_all(narrowed);
	bool is_known = !(frame_incomplete_scopes(frame) & SCOPE_BIT(whole)) && whole != SCOPE_CPU;

	for (size_t i = 0; i < event_count(frame); i++) {
		enum value_state state = frame_all(frame)->values[i].state;

		all->values[i].state =
			is_known || !state_has_number(state) ? state : VALUE_NOT_COUNTED;
	}
	if (state_has_number(frame_all(frame)->cpu_time.state))
		all->cpu_time.state = is_known ? VALUE_EXACT : VALUE_NOT_COUNTED;
}

/* Whether a group between the row's and the target's, or the target's itself, has a row too. */
static bool has_row_above(const struct frame *frame, const struct target *target,
			  const struct row *row)
{
	AUTO_FREE char *path = xstrdup(row->id.cgroup);
	struct identity id = identity_of(SCOPE_CGROUP);

	for (char *slash; (slash = strrchr(path, '/')) && slash != path;) {
		*slash = '\0';

		CLEANUP(name_unref) name_t name = name_new(path);

		id.cgroup = name;
		if (target_path_below(target, path) && frame_find(frame, &id))
			return true;
	}
	return false;
}

/* The times in which rows were held up overlap, so the longest is all that is known. */
static struct quantity join_quantity(const struct row_list *rows, size_t index)
{
	struct quantity joined = { 0 };
	uint64_t most = 0;

	vec_foreach (row, rows) {
		quantity_add(&joined, (*row)->quantities[index]);
		most = MAX(most, (*row)->quantities[index].amount);
	}
	if (quantity_table[index].kind == QUANTITY_DURATION && joined.amount > most)
		return (struct quantity){ most, VALUE_PARTIAL };
	return joined;
}

/* Replaces the sums of the figures that a cgroup's row has for its whole subtree. */
static void set_hierarchical(struct row *all, const struct frame *frame,
			     const struct target *target)
{
	AUTO_VEC struct row_list outermost = { 0 };
	bool has_own_row = false, has_inner_rows = false;

	vec_foreach (row, &frame->rows[SCOPE_CGROUP]) {
		if (!target_has_task(target, &(*row)->id))
			continue;
		has_own_row |= !*target_path_below(target, (*row)->id.cgroup);
		if (has_row_above(frame, target, *row))
			has_inner_rows = true;
		else
			vec_push(&outermost, *row);
	}
	for (size_t i = 0; i < QUANTITY_COUNT; i++) {
		enum quantity_kind kind = quantity_table[i].kind;
		struct quantity *figure = &all->quantities[i];

		if (!quantity_is_in(HIERARCHICAL_QUANTITIES, i))
			continue;
		if (target_path_below(target, "/")) {
			*figure = frame_all(frame)->quantities[i];
			continue;
		}
		*figure = join_quantity(&outermost, i);
		/* Idle groups hold memory without a row, and I/O may be of a row's own tasks. */
		if (figure->amount &&
		    (kind == QUANTITY_LEVEL ? !has_own_row
					    : kind == QUANTITY_COUNTER && has_inner_rows))
			figure->state = VALUE_PARTIAL;
	}
}

/* --filter keeps or drops a whole process, so it took nothing if every pid has its row. */
static bool may_lack_rows(const struct frame *frame, enum scope whole, const struct target *target,
			  const struct id_list *pids)
{
	bool has_every_process =
		whole == SCOPE_PROCESS && !target->names.count && pids->count >= target->ids.count;

	return (has_every_process ? frame->top_only : frame_incomplete_scopes(frame)) &
	       SCOPE_BIT(whole);
}

static struct error *cannot_narrow(const struct target *target)
{
	const char *why = _("it has no rows of processes for -p; save them with -P");

	if (target->kind == TARGET_MACHINE)
		why = _("it has no rows of CPUs for -C; save them with -A");
	else if (target->cpus.count)
		why = _("its counts go by CPU or by task, but not by both: drop -C");
	else if (target->kind == TARGET_CGROUP)
		why = _("it has no rows of cgroups for -G; save them with --per-cgroup");
	else if (target->kind == TARGET_THREADS)
		why = _("it has no rows of threads for -t; save them with -H");
	return error_new(ERROR_USAGE, "%s", why);
}

static void note_lacking(struct frame *narrowed, const struct frame *frame, scope_set wanted)
{
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		if (wanted & ~narrowed->scopes & SCOPE_BIT(scope))
			notes_add(
				&narrowed->notes, "rows_not_stored",
				frame->scopes & SCOPE_BIT(scope)
					? _("the file does not say which part of its '%s' rows is that target's")
					: _("the file has no '%s' rows; ask for them when recording"),
				scope_name(scope));
}

struct error *frame_narrow(const struct frame *frame, const struct target *target,
			   const struct demand *demand, bool optional_scopes, struct frame **out)
{
	scope_set usable = frame->scopes & scopes_of_target(target);
	enum scope whole = usable ? (enum scope)__builtin_ctz(usable) : SCOPE_COUNT;

	if (whole == SCOPE_COUNT)
		return cannot_narrow(target);

	struct frame *narrowed = *out = frame_copy_facts(frame);
	scope_set kept = frame->scopes & scopes_within(whole) & ~SCOPE_BIT(SCOPE_ALL);
	bool sums_comms = demand->scopes & SCOPE_BIT(SCOPE_COMM) &&
			  !(kept & SCOPE_BIT(SCOPE_COMM)) && kept & PID_SCOPES;
	enum scope named = kept & SCOPE_BIT(SCOPE_THREAD) ? SCOPE_THREAD : SCOPE_PROCESS;
	AUTO_VEC struct id_list pids = { 0 };
	bool has_any = false;

	list_processes(&frame->rows[whole], target, &pids);
	narrowed->scopes |= (kept & demand->scopes) | (sums_comms ? SCOPE_BIT(SCOPE_COMM) : 0);
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
		vec_foreach (slot, &frame->rows[scope]) {
			const struct row *row = *slot;

			if (scope != whole && !(kept & SCOPE_BIT(scope)))
				continue;
			if (whole != SCOPE_ALL && !is_targets(target, &pids, &row->id))
				continue;
			if (scope == whole) {
				row_add(frame_all(narrowed), row, event_count(frame));
				has_any = true;
			}
			if (SCOPE_BIT(scope) & TASK_SCOPES &&
			    !focus_has_task(&demand->focus, &row->id))
				continue;
			if (kept & (demand->scopes | SCOPE_BIT(SCOPE_CPU)) & SCOPE_BIT(scope))
				add_to(narrowed, &row->id, row);
			if (scope == named && sums_comms)
				add_to_comm(narrowed, row->id.comm, row);
		}
	}
	if (!has_any)
		zero_all(narrowed, frame, whole);
	else if (whole == SCOPE_CGROUP)
		set_hierarchical(frame_all(narrowed), frame, target);
	else if (frame_all(narrowed)->throttled.amount > frame->interval_ns && frame->interval_ns)
		frame_all(narrowed)->throttled.amount = frame->interval_ns;
	if (may_lack_rows(frame, whole, target, &pids))
		row_mark_partial(frame_all(narrowed), event_count(frame));
	if (sums_comms && frame_incomplete_scopes(frame) & SCOPE_BIT(named))
		vec_foreach (row, &narrowed->rows[SCOPE_COMM])
			row_mark_partial(*row, event_count(frame));
	frame_sum_cpus(narrowed, demand->scopes & ~kept);
	if (!optional_scopes)
		note_lacking(narrowed, frame, demand->scopes);
	return NULL;
}

static struct identity task_of_stack(const struct identity *stack, enum scope scope)
{
	struct identity id = identity_of(scope);

	if (stack->pid <= 0 || (scope == SCOPE_CGROUP && !stack->cgroup)) {
		id.kind = stack->pid ? ROW_OTHER : ROW_IDLE;
		return id;
	}
	id.cgroup = stack->cgroup;
	id.cgroup_label = stack->cgroup_label;
	if (scope == SCOPE_CGROUP)
		return id;
	id.pid = stack->pid;
	id.tid = scope == SCOPE_THREAD ? stack->tid : NO_ID;
	id.ppid = stack->ppid;
	id.birth = stack->birth;
	id.comm = stack->comm;
	id.cmdline = stack->cmdline;
	id.user = stack->user;
	return id;
}

static void add_tasks(struct frame *frame, const struct row *stack, scope_set scopes)
{
	static const enum scope summed[] = { SCOPE_PROCESS, SCOPE_THREAD, SCOPE_CGROUP };
	const struct call *root = stack->id.call;

	while (root->parent)
		root = root->parent;
	for (size_t i = 0; i < ARRAY_SIZE(summed); i++) {
		struct identity id = task_of_stack(&stack->id, summed[i]);

		if (summed[i] == SCOPE_THREAD && id.kind == ROW_NORMAL)
			id.comm = root->symbol;
		if (scopes & SCOPE_BIT(summed[i]))
			add_to(frame, &id, stack);
	}
	if (scopes & SCOPE_BIT(SCOPE_COMM))
		add_to_comm(frame, root->symbol, stack);
	if (scopes & CPU_SCOPES && stack->id.cpu != NO_ID)
		row_add(frame_cpu_row(frame, stack->id.cpu), stack, event_count(frame));
}

struct frame *frame_sum_stacks(const struct frame *frame, const struct target *target,
			       const struct demand *demand)
{
	struct frame *summed = frame_copy_facts(frame);
	const struct identity *focus = &demand->focus;

	summed->scopes |= demand->scopes & ~ANNOTATION_SCOPES;
	for (size_t i = 0; i < event_count(frame); i++)
		frame_all(summed)->values[i].state = frame_all(frame)->values[i].state;
	vec_foreach (slot, &frame->rows[SCOPE_STACK]) {
		const struct row *stack = *slot;
		struct identity id = identity_of(SCOPE_STACK);

		id.call = stack->id.call;
		if (!id.call || !target_has_cpu(target, stack->id.cpu) ||
		    !target_has_task(target, &stack->id) || !focus_has_task(focus, &stack->id) ||
		    (focus->scope == SCOPE_CPU && focus->cpu != stack->id.cpu))
			continue;
		row_add(frame_all(summed), stack, event_count(frame));
		add_tasks(summed, stack, demand->scopes);
		if (demand->scopes & CODE_SCOPES)
			add_to(summed, &id, stack);
	}
	frame_sum_cpus(summed, demand->scopes);
	frame_sum_functions(summed, demand->scopes);
	if (demand->scopes & NEIGHBOUR_SCOPES)
		frame_sum_neighbours(summed, &demand->function, demand->scopes);
	if (demand->scopes & ANNOTATION_SCOPES)
		notes_add(
			&summed->notes, "no_lines",
			_("the recorder keeps functions, not their lines; to annotate, sample the program again"));
	return summed;
}

void truncation_add(struct truncation *truncation, const struct frame *frame)
{
	if (!event_count(frame))
		return;
	vec_foreach (slot, &frame->rows[SCOPE_STACK]) {
		const struct call *call = (*slot)->id.call;

		while (call && call_is_code(call))
			call = call->parent;
		truncation->all += (*slot)->values[0].count;
		if (call && call->parent && !strcmp(call->symbol, SYMBOL_TRUNCATED))
			truncation->truncated += (*slot)->values[0].count;
	}
}

void truncation_note(struct truncation truncation, struct frame *frame)
{
	if (100 * truncation.truncated > TRUNCATED_NOTE_PCT * truncation.all)
		notes_add(
			&frame->notes, "stacks_truncated",
			_("many stacks could not be followed to their start, so TOTAL%% of outer functions is too low; if they are deep, record again with --call-graph dwarf,65528"));
}
