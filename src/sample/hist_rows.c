#include "sample/hist_rows.h"

#include "base/text.h"
#include "model/stacks.h"
#include "sample/annotate.h"
#include "task/task_table.h"

struct builder {
	struct frame *frame;
	const struct hists *hists;
	const struct demand *demand;
	name_t unknown, loading, truncated;
	struct stack_sums *stacks;
};

static bool wants(const struct builder *builder, scope_set scopes)
{
	return builder->demand->scopes & scopes;
}

static bool is_loaded(const struct builder *builder, const struct node *node)
{
	return hists_is_loaded(builder->hists, node->subject);
}

static name_t dso_of(const struct builder *builder, const struct node *node)
{
	if (node_location(node).object->kernel && !is_loaded(builder, node))
		return name_new(KERNEL_NAME);
	return location_dso(node_location(node));
}

static void add_self(struct builder *builder, const struct identity *id, const struct node *node)
{
	value_add_sums(&frame_row(builder->frame, id)->values[node->event], node->self);
}

/* The function at a node, or one of those inlined there. It borrows the names. */
static struct call call_from(const struct symbol_info *info, const struct node *node)
{
	return (struct call){ .symbol = info->symbol,
			      .dso = info->dso,
			      .address = info->address,
			      .named = info->named,
			      .inlined = info->inlined,
			      .kernel = node_location(node).object->kernel };
}

static bool is_shown_by_caller(const struct builder *builder, const struct node *node)
{
	return builder->demand->stacks &&
	       role_is_shown_by_caller(builder->frame->events->events.items[node->event].role);
}

/* Every wait begins in the kernel. The other events say which object they happen in. */
static bool has_object_of_caller(const struct builder *builder, const struct node *node)
{
	return builder->demand->stacks &&
	       role_is_off_cpu(builder->frame->events->events.items[node->event].role);
}

static void add_object(struct builder *builder, name_t dso, bool kernel, const struct node *node)
{
	struct identity id = identity_of(SCOPE_DSO);

	id.dso = dso;
	id.kernel = kernel;
	if (wants(builder, SCOPE_BIT(SCOPE_DSO)))
		add_self(builder, &id, node);
}

static void add_code(struct builder *builder, const struct node *node)
{
	/* For the kernel's code, that is a search of its symbols. */
	bool needs_dso = wants(builder, SCOPE_BIT(SCOPE_DSO)) || !is_loaded(builder, node);
	CLEANUP(name_unref) name_t dso = needs_dso ? dso_of(builder, node) : NULL;
	struct symbol_info loading = { .symbol = builder->loading, .dso = dso };

	if (!has_object_of_caller(builder, node))
		add_object(builder, dso, node_location(node).object->kernel, node);
	if (!wants(builder, SCOPE_BIT(SCOPE_SYMBOL)) || is_shown_by_caller(builder, node))
		return;

	struct call function = call_from(
		is_loaded(builder, node) ? location_frames(node_location(node))->items : &loading,
		node);
	struct identity id = identity_of_call(SCOPE_SYMBOL, &function);

	add_self(builder, &id, node);
}

/* Extends the node's path by one call. */
static void push_call(struct builder *builder, struct node *node, struct call call)
{
	call.parent = node->call;
	node->call = call_intern(&call);
	call_unref(call.parent);
	if (node->kind != NODE_CALL || !builder->demand->stacks ||
	    !wants(builder, SCOPE_BIT(SCOPE_SYMBOL)) || node->call->recurs)
		return;

	struct identity id = identity_of_call(SCOPE_SYMBOL, node->call);
	struct row *row = frame_row(builder->frame, &id);

	value_add_sums(&frame_inclusive(builder->frame, row)->values[node->event], node->total);
}

static void name_call(struct builder *builder, struct node *node)
{
	node->call = call_ref(node->parent->call);
	if (node->kind == NODE_COMM || node->kind == NODE_LABEL) {
		push_call(builder, node,
			  (struct call){ .symbol = node->subject ? node->subject : builder->unknown,
					 .named = true });
	} else if (node->kind == NODE_TRUNCATED) {
		push_call(builder, node,
			  (struct call){ .symbol = builder->truncated, .named = true });
	} else if (!is_loaded(builder, node)) {
		CLEANUP(name_unref) name_t dso = dso_of(builder, node);

		push_call(builder, node,
			  call_from(&(struct symbol_info){ .symbol = builder->loading, .dso = dso },
				    node));
	} else {
		const struct inline_stack *frames = location_frames(node_location(node));

		for (size_t i = 0; i < frames->count; i++)
			push_call(builder, node, call_from(&frames->items[i], node));
	}
}

static bool is_runtime_library(name_t dso)
{
	static const char *const prefixes[] = { "libc.",     "libc-",  "libpthread", "ld-",
						"libstdc++", "libc++", "[vdso]" };

	return starts_with_any(dso, prefixes, ARRAY_SIZE(prefixes));
}

/* The innermost function outside the kernel and the C library; or failing that, the nearest to it.
 */
static const struct call *own_function(const struct call *leaf)
{
	const struct call *best = NULL;

	for (const struct call *call = leaf; call && call_is_code(call); call = call->parent) {
		if (call->inlined)
			continue;
		if (!call->kernel && !is_runtime_library(call->dso))
			return call;
		if (!best || (best->kernel && !call->kernel))
			best = call;
	}
	return best;
}

/* The process of a stack that lies under a task and a CPU, with its thread's id and cgroup. */
static struct identity owner_of_stack(const struct node *node)
{
	while (node->kind != NODE_CPU)
		node = node->parent;

	const struct task *thread = node->parent->subject;
	struct identity id = task_identity(thread, SCOPE_PROCESS);
	struct identity group = task_identity(thread, SCOPE_CGROUP);

	if (id.kind == ROW_IDLE)
		id.pid = 0;
	id.scope = SCOPE_STACK;
	id.kind = ROW_NORMAL;
	id.cpu = (int)node->number;
	id.tid = thread->id.tid;
	id.cgroup = group.cgroup;
	id.cgroup_label = group.cgroup_label;
	return id;
}

static void add_stack(struct builder *builder, const struct node *node)
{
	struct identity id =
		builder->demand->stacks_by_task ? owner_of_stack(node) : identity_of(SCOPE_STACK);

	sums_add(&builder->stacks[node->event].all, node->self);
	id.call = node->call;
	if (wants(builder, CALL_SCOPES))
		add_self(builder, &id, node);
	if (!is_shown_by_caller(builder, node))
		return;

	const struct call *own = own_function(node->call);

	if (has_object_of_caller(builder, node))
		add_object(builder, own->dso, own->kernel, node);
	id = identity_of_call(SCOPE_SYMBOL, own);
	if (wants(builder, SCOPE_BIT(SCOPE_SYMBOL)))
		add_self(builder, &id, node);
}

static void add_task(struct builder *builder, const struct node *node)
{
	static const enum scope scopes[] = { SCOPE_PROCESS, SCOPE_THREAD, SCOPE_CGROUP };

	for (size_t i = 0; i < ARRAY_SIZE(scopes); i++) {
		if (!wants(builder, SCOPE_BIT(scopes[i])))
			continue;

		struct identity id = task_identity(node->subject, scopes[i]);

		add_self(builder, &id, node);
	}
}

static void add_comm(struct builder *builder, const struct node *node)
{
	struct identity id = identity_of(SCOPE_COMM);

	id.comm = node->subject;
	id.kind = id.comm ? ROW_NORMAL : ROW_OTHER;
	add_self(builder, &id, node);
}

static void add_node(struct builder *builder, const struct node *node)
{
	switch (node->kind) {
	case NODE_EVENT:
		value_add_sums(&frame_all(builder->frame)->values[node->event], node->self);
		break;
	case NODE_CPU:
		value_add_sums(
			&frame_cpu_row(builder->frame, (int)node->number)->values[node->event],
			node->self);
		break;
	case NODE_TASK:
		add_task(builder, node);
		break;
	case NODE_COMM:
		add_comm(builder, node);
		break;
	case NODE_CODE:
		add_code(builder, node);
		break;
	case NODE_CALL:
		add_stack(builder, node);
		break;
	case NODE_LABEL:
	case NODE_TRUNCATED:
		break;
	}
}

/* A line gets the samples that its function does. */
static void annotate_node(const struct builder *builder, struct annotator *annotator,
			  const struct node *node)
{
	const struct node *charged = node;

	annotator_add(annotator, node);
	if (node->kind != (is_shown_by_caller(builder, node) ? NODE_CALL : NODE_CODE) ||
	    !node->self.samples)
		return;
	if (node->kind == NODE_CALL) {
		const struct call *caller = own_function(node->call)->parent;

		while (charged->parent->kind == NODE_CALL && charged->parent->call != caller)
			charged = charged->parent;
	}
	annotator_charge(annotator, charged, node->self);
}

/* Children come after their parents. */
static void sum_calls(const struct hists *hists)
{
	for (size_t i = hists->nodes.count; i-- > 0;) {
		struct node *node = hists->nodes.items[i];

		if (node->kind == NODE_CALL)
			sums_add(&node->total, node->self);
		if (node->kind > NODE_COMM)
			sums_add(&node->parent->total, node->total);
	}
}

/* A precise sample may lie in a function that had returned before its stack was taken. */
static void include_own_samples(const struct frame *frame, struct row *row)
{
	struct row *inclusive = frame_inclusive(frame, row);

	for (size_t i = 0; i < frame->events->events.count; i++)
		if (inclusive->values[i].raw < row->values[i].raw ||
		    inclusive->values[i].samples < row->values[i].samples)
			inclusive->values[i] = row->values[i];
}

/* An event that was sampled but never hit a row counts 0 there. */
static void set_states(const struct frame *frame, struct row *row)
{
	const struct event_info *events = frame->events->events.items;

	for (; row; row = row->inclusive) {
		for (size_t i = 0; i < frame->events->events.count; i++) {
			if (events[i].unsupported)
				row->values[i].state = VALUE_NOT_SUPPORTED;
			else if (events[i].sampled)
				row->values[i].state = VALUE_SAMPLED;
		}
	}
}

static void finish_rows(struct frame *frame, const struct demand *demand)
{
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
		vec_foreach (row, &frame->rows[scope]) {
			if (demand->stacks && SCOPE_BIT(scope) & INCLUSIVE_SCOPES)
				include_own_samples(frame, *row);
			set_states(frame, *row);
		}
	}
	frame_sum_cpus(frame, demand->scopes);
	if (demand->scopes & NEIGHBOUR_SCOPES)
		frame_sum_neighbours(frame, &demand->function, demand->scopes);
	if (!(demand->scopes & (SCOPE_BIT(SCOPE_STACK) | SCOPE_BIT(SCOPE_CALL))))
		frame_drop_rows(frame, SCOPE_STACK, NULL, NULL);
}

static void add_nodes(struct hist_rows *rows, const struct hists *hists,
		      const struct demand *demand, bool only_stacks)
{
	struct frame *frame = rows->frame;

	if (!rows->stacks)
		rows->stacks = xcalloc(frame->events->events.count + 1, sizeof(*rows->stacks));

	CLEANUP(name_unref) name_t unknown = name_new(UNKNOWN_NAME);
	CLEANUP(name_unref) name_t loading = name_new(SYMBOL_LOADING);
	CLEANUP(name_unref) name_t truncated = name_new(SYMBOL_TRUNCATED);
	struct builder builder = { .frame = frame,
				   .hists = hists,
				   .demand = demand,
				   .unknown = unknown,
				   .loading = loading,
				   .truncated = truncated,
				   .stacks = rows->stacks };
	struct annotator annotator = { .frame = frame, .demand = demand };
	const struct event_list *events = frame->events;

	sum_calls(hists);
	vec_foreach (slot, &hists->nodes) {
		struct node *node = *slot;

		if ((size_t)node->event >= events->events.count ||
		    !events->events.items[node->event].sampled)
			continue;
		if (node->total.samples && node->kind >= NODE_COMM)
			name_call(&builder, node);
		if (only_stacks && !node_is_of_stack(node))
			continue;
		if (node->kind == NODE_TRUNCATED)
			sums_add(&builder.stacks[node->event].truncated, node->total);
		if (node->self.samples)
			add_node(&builder, node);
		if (node->kind >= NODE_CODE && wants(&builder, ANNOTATION_SCOPES) &&
		    is_loaded(&builder, node))
			annotate_node(&builder, &annotator, node);
	}
	annotator_deinit(&annotator);
}

void hist_rows_add_stacks(struct hist_rows *rows, const struct hists *hists,
			  const struct demand *demand)
{
	add_nodes(rows, hists, demand, true);
}

void hist_rows_finish(struct hist_rows *rows, const struct hists *hists,
		      const struct demand *demand)
{
	add_nodes(rows, hists, demand, false);
	finish_rows(rows->frame, demand);
}

bool hist_rows_are_truncated(const struct hist_rows *rows)
{
	for (size_t i = 0; i < rows->frame->events->events.count; i++) {
		struct sums all = rows->stacks[i].all, truncated = rows->stacks[i].truncated;

		if (all.period)
			return 100 * (double)truncated.period >
			       TRUNCATED_NOTE_PCT * (double)all.period;
		if (all.samples)
			return 100 * truncated.samples > TRUNCATED_NOTE_PCT * all.samples;
	}
	return false;
}

void hist_rows_deinit(struct hist_rows *rows)
{
	frame_unref(steal(rows->frame));
	free(steal(rows->stacks));
}
