#include "model/stacks.h"

#include <sys/param.h>

#include "model/metric.h"

#define PATHS_AT_ONCE 64
/* All of it, but for rounding. */
#define WHOLE_PCT 99.9

static size_t event_count(const struct frame *frame)
{
	return frame->events->events.count;
}

struct frame *frame_like(const struct frame *frame)
{
	struct frame *made = frame_copy_facts(frame);

	row_add(frame_all(made), frame_all(frame), event_count(frame));
	return made;
}

bool frame_is_of_waits(const struct frame *frame)
{
	const struct column *share = column_find(frame->events, "share_pct");

	return share && role_is_off_cpu(frame->events->events.items[share->event].role);
}

bool row_has_own_waits(const struct frame *frame, const struct row *row)
{
	int any = event_list_find_role(frame->events, ROLE_OFF_CPU);

	return any != NO_ID && row->values[any].count > 0;
}

enum event_role main_wait_kind(const struct frame *frame, const struct row *row, double *pct)
{
	int any = event_list_find_role(frame->events, ROLE_OFF_CPU);
	enum event_role kind = ROLE_NONE;

	*pct = 0;
	if (!row_has_own_waits(frame, row))
		return kind;
	for (enum event_role role = ROLE_OFF_CPU_RUNNABLE; role <= ROLE_OFF_CPU_SLEEP; role++) {
		int event = event_list_find_role(frame->events, role);
		double part = event == NO_ID
				      ? 0
				      : 100 * row->values[event].count / row->values[any].count;

		if (part > *pct) {
			*pct = part;
			kind = role;
		}
	}
	return kind;
}

bool frame_has_wait_kinds(const struct frame *frame)
{
	return event_list_find_role(frame->events, ROLE_OFF_CPU_SLEEP) != NO_ID;
}

enum event_role call_wait_kind(const struct frame *frame, const struct row *row)
{
	double pct;
	enum event_role kind = main_wait_kind(frame, row_with_callees(row), &pct);

	return pct >= WHOLE_PCT ? kind : ROLE_NONE;
}

struct frame *frame_fold_stacks(const struct frame *frame)
{
	struct frame *folded = frame_like(frame);
	AUTO_VEC struct buffer text = { 0 };

	vec_foreach (stack, &frame->rows[SCOPE_STACK]) {
		struct identity id = (*stack)->id;

		buffer_clear(&text);
		if (id.call)
			call_put_folded(&text, steal(id.call));

		CLEANUP(name_unref) name_t symbol = name_new(text.count ? text.items : id.symbol);

		id.symbol = symbol;
		row_add(frame_row(folded, &id), *stack, event_count(frame));
	}
	return folded;
}

/* Finds the row, or adds it with sums of 0 wherever the frame has a count. */
static struct row *zeroed_row(struct frame *frame, const struct identity *id)
{
	struct row *row = frame_row(frame, id);

	if (row->inclusive)
		return row;
	for (size_t i = 0; i < event_count(frame); i++)
		row->values[i].state = frame_inclusive(frame, row)->values[i].state =
			frame_all(frame)->values[i].state;
	return row;
}

static void add_function(struct frame *frame, const struct row *stack)
{
	bool is_own = true;

	for (const struct call *call = stack->id.call; call && call_is_code(call);
	     call = call->parent) {
		struct identity id = identity_of_call(SCOPE_SYMBOL, call);
		struct row *row = zeroed_row(frame, &id);

		if (is_own && !call->inlined)
			row_add(row, stack, event_count(frame));
		if (!call->recurs)
			row_add(row->inclusive, stack, event_count(frame));
		is_own &= call->inlined;
	}
}

void frame_sum_functions(struct frame *frame, scope_set wanted)
{
	vec_foreach (stack, &frame->rows[SCOPE_STACK]) {
		struct identity object = identity_of(SCOPE_DSO);

		object.dso = (*stack)->id.call->dso;
		object.kernel = (*stack)->id.call->kernel;
		if (wanted & SCOPE_BIT(SCOPE_DSO) && object.dso)
			row_add(frame_row(frame, &object), *stack, event_count(frame));
		if (wanted & SCOPE_BIT(SCOPE_SYMBOL))
			add_function(frame, *stack);
	}
}

/* A stack counts once in a row, however often it has the call. */
static void add_neighbour(struct frame *frame, enum scope scope, const struct call *neighbour,
			  const struct row *stack, bool is_own, struct row_list *counted)
{
	bool is_known = neighbour && neighbour->parent;
	CLEANUP(name_unref) name_t unknown = is_known ? NULL : name_new(UNKNOWN_NAME);
	struct identity id = identity_of_call(
		scope, is_known ? neighbour : &(struct call){ .symbol = unknown, .dso = unknown });
	struct row *row = zeroed_row(frame, &id);

	if (is_own)
		row_add(row, stack, event_count(frame));
	vec_foreach (other, counted)
		if (*other == row)
			return;
	vec_push(counted, row);
	row_add(row->inclusive, stack, event_count(frame));
}

static void sum_neighbours(struct frame *frame, const struct row_list *stacks,
			   const struct function_id *function, scope_set wanted)
{
	AUTO_VEC struct row_list counted = { 0 };

	frame->scopes |= wanted & NEIGHBOUR_SCOPES;
	vec_foreach (stack, stacks) {
		const struct call *callee = NULL;
		bool is_own = true, callee_is_own = false;

		counted.count = 0;
		for (const struct call *call = (*stack)->id.call; call && call_is_code(call);
		     callee = call, call = call->parent) {
			bool matches =
				function_matches(function, call->symbol, call->dso, call->address);

			if (matches && wanted & SCOPE_BIT(SCOPE_CALLER))
				add_neighbour(frame, SCOPE_CALLER, call->parent, *stack, is_own,
					      &counted);
			if (matches && callee && wanted & SCOPE_BIT(SCOPE_CALLEE))
				add_neighbour(frame, SCOPE_CALLEE, callee, *stack, callee_is_own,
					      &counted);
			callee_is_own = is_own;
			is_own &= call->inlined && !matches;
		}
	}
}

void frame_sum_neighbours(struct frame *frame, const struct function_id *function, scope_set wanted)
{
	sum_neighbours(frame, &frame->rows[SCOPE_STACK], function, wanted);
}

struct frame *frame_neighbours(const struct frame *frame, const struct function_id *function,
			       scope_set wanted)
{
	struct frame *neighbours = frame_like(frame);

	sum_neighbours(neighbours, &frame->rows[SCOPE_STACK], function, wanted);
	return neighbours;
}

/* NULL for the stacks that a total had no room for. */
static const struct call *call_of_stack(const struct row *stack)
{
	return stack->id.call ? call_by_function(stack->id.call) : NULL;
}

/* A stack's calls, in the direction of the tree. */
struct stack_path {
	const struct row *stack;
	const struct call **calls;
	int length;
	int first_match;	 /* or -1 */
	struct stack_path *next; /* of those that are pending at a node */
};

/* Bottom-up, the task's name is left out. */
static int path_length(const struct call *leaf, enum tree_direction direction)
{
	return leaf && leaf->depth ? (int)leaf->depth + (direction == TREE_TOP_DOWN) : 1;
}

bool stack_tree_matches(const struct stack_tree *tree, name_t symbol)
{
	return tree->search && symbol && strcasestr(symbol, tree->search);
}

/* known holds each name that was tried: the search if it matched, and else the tree. */
static int find_match(struct stack_tree *tree, const struct stack_path *path, struct table *known)
{
	for (int i = 0; i < path->length && path->calls[i]; i++) {
		name_t symbol = path->calls[i]->symbol;
		void *answer = table_get(known, (uintptr_t)symbol);

		if (!answer) {
			answer = stack_tree_matches(tree, symbol) ? (void *)&tree->search : tree;
			table_add(known, (uintptr_t)symbol, answer);
		}
		if (answer != tree)
			return i;
	}
	return -1;
}

/* Each path has its leaf already. A step of one would wait for memory, so several go together. */
static void follow_parents(struct stack_path *paths, size_t count, enum tree_direction direction)
{
	for (int step = 1, longest = 2; step < longest; step++) {
		for (struct stack_path *path = paths; path < paths + count; path++) {
			int at = direction == TREE_TOP_DOWN ? path->length - 1 - step : step;

			longest = MAX(longest, path->length);
			if (step < path->length)
				path->calls[at] =
					path->calls[direction == TREE_TOP_DOWN ? at + 1 : at - 1]
						->parent;
		}
	}
}

static void list_paths(struct stack_tree *tree, const struct row_list *stacks)
{
	size_t room = 0;

	tree->paths = xcalloc(stacks->count, sizeof(*tree->paths));
	for (size_t i = 0; i < stacks->count; i++) {
		int length = path_length(stacks->items[i]->id.call, tree->direction);

		tree->paths[i] = (struct stack_path){ stacks->items[i], NULL, length, -1,
						      tree->root.pending };
		tree->root.pending = &tree->paths[i];
		room += (size_t)length;
	}

	const struct call **calls = tree->calls = xcalloc(room, sizeof(const struct call *));

	for (struct stack_path *path = tree->root.pending; path; path = path->next) {
		path->calls = calls;
		calls[tree->direction == TREE_TOP_DOWN ? path->length - 1 : 0] =
			call_of_stack(path->stack);
		calls += path->length;
	}
	for (size_t i = 0; i < stacks->count; i += PATHS_AT_ONCE)
		follow_parents(&tree->paths[i], MIN(PATHS_AT_ONCE, stacks->count - i),
			       tree->direction);
}

static void find_matches(struct stack_tree *tree)
{
	struct table known = { 0 };

	for (struct stack_path *path = tree->root.pending; path; path = path->next) {
		path->first_match = find_match(tree, path, &known);
		if (path->first_match >= 0)
			row_add(tree->matched, path->stack, event_count(tree->frame));
	}
	table_deinit(&known);
}

void stack_tree_update(struct stack_tree *tree, const struct frame *frame,
		       enum tree_direction direction, name_t search)
{
	if (frame && frame == tree->source && frame->number == tree->frame->number &&
	    frame->interval_ns == tree->frame->interval_ns && direction == tree->direction &&
	    search == tree->search)
		return;
	stack_tree_deinit(tree);
	if (!frame)
		return;
	*tree = (struct stack_tree){
		.frame = frame_like(frame),
		.root.depth = -1,
		.matched = row_create(&frame_all(frame)->id, event_count(frame)),
		.source = frame_ref((struct frame *)frame),
		.direction = direction,
		.search = name_ref(search),
	};
	tree->frame->scopes |= SCOPE_BIT(SCOPE_CALL);
	list_paths(tree, &frame->rows[SCOPE_STACK]);
	if (search)
		find_matches(tree);
}

static void free_children(struct tree_node *node)
{
	vec_foreach (child, &node->children) {
		free_children(*child);
		free(*child);
	}
	vec_free(&node->children);
}

void stack_tree_deinit(struct stack_tree *tree)
{
	free_children(&tree->root);
	frame_unref(tree->frame);
	frame_unref(tree->source);
	row_free(tree->matched);
	name_unref(tree->search);
	free(tree->paths);
	free(tree->calls);
	*tree = (struct stack_tree){ 0 };
}

static bool is_node_of(const void *node, const void *call)
{
	const struct call *own = ((const struct tree_node *)node)->row->id.call;

	return own == call || (own && call && call_is_same_function(own, call));
}

static struct tree_node *add_child(struct stack_tree *tree, struct tree_node *parent,
				   const struct call *call)
{
	struct tree_node *child = xcalloc(1, sizeof(*child));
	struct identity id = call ? identity_of_call(SCOPE_CALL, call) : identity_of(SCOPE_CALL);

	if (call) {
		struct call moved = *call;

		moved.parent = parent->row ? parent->row->id.call : NULL;
		id.call = call_intern(&moved);
	}
	id.kind = call ? ROW_NORMAL : ROW_OTHER;
	child->row = zeroed_row(tree->frame, &id);
	child->parent = parent;
	child->depth = parent->depth + 1;
	call_unref(id.call);
	vec_push(&parent->children, child);
	return child;
}

static struct tree_node *find_or_add_child(struct stack_tree *tree, struct tree_node *parent,
					   const struct call *call, struct table *children)
{
	uint64_t hash = call ? hash_mix((uintptr_t)call->symbol, (uintptr_t)call->address) : 0;
	struct tree_node *child = table_find(children, hash, is_node_of, call);

	if (!child)
		table_add(children, hash, child = add_child(tree, parent, call));
	return child;
}

static void add_values(struct row *sum, const struct row *stack, size_t count)
{
	for (size_t i = 0; i < count; i++)
		value_add(&sum->values[i], &stack->values[i]);
}

void stack_tree_expand(struct stack_tree *tree, struct tree_node *node)
{
	struct table children = { 0 };
	struct tree_node *child = NULL;
	int depth = node->depth + 1;

	while (node->pending) {
		struct stack_path *path = node->pending;
		bool goes_on = depth + 1 < path->length;

		node->pending = path->next;
		if (!child || child->row->id.call != path->calls[depth])
			child = find_or_add_child(tree, node, path->calls[depth], &children);
		add_values(child->row->inclusive, path->stack, event_count(tree->frame));
		if (tree->direction == TREE_TOP_DOWN ? !goes_on : !depth)
			add_values(child->row, path->stack, event_count(tree->frame));
		child->leads_to_match |= path->first_match > depth;
		if (goes_on) {
			path->next = child->pending;
			child->pending = path;
		}
	}
	table_deinit(&children);
}

struct tree_node *stack_tree_find(struct stack_tree *tree, const struct call *call)
{
	struct tree_node *parent = call->parent ? stack_tree_find(tree, call->parent) : &tree->root;

	if (!parent)
		return NULL;
	stack_tree_expand(tree, parent);
	vec_foreach (child, &parent->children)
		if ((*child)->row->id.call == call)
			return *child;
	return NULL;
}

double stack_tree_pct(const struct stack_tree *tree, const struct row *row, int event)
{
	const struct frame *frame = tree->frame;
	double whole = metric_weight(frame, frame_all(frame), event).number;
	double part = metric_weight(frame, row, event).number;

	return whole > 0 ? 100 * part / whole : 0;
}

static bool has_share(const struct frame *tree, const struct row *row, double min_pct)
{
	const struct column *total = min_pct > 0 ? column_find(tree->events, "total_pct") : NULL;

	return !total || column_cell(total, tree, row).number >= min_pct;
}

static void expand_from(struct stack_tree *tree, struct tree_node *node, double min_pct)
{
	stack_tree_expand(tree, node);
	vec_foreach (child, &node->children)
		if (has_share(tree->frame, (*child)->row, min_pct))
			expand_from(tree, *child, min_pct);
}

struct frame *frame_call_tree(const struct frame *frame, enum tree_direction direction,
			      double min_pct)
{
	__attribute__((cleanup(stack_tree_deinit))) struct stack_tree tree = { 0 };

	stack_tree_update(&tree, frame, direction, NULL);
	expand_from(&tree, &tree.root, direction == TREE_BOTTOM_UP ? min_pct : 0);
	return steal(tree.frame);
}

/* Indexes into the sorted rows, plus one; 0 for none. */
struct links {
	size_t first_child, next_sibling;
};

static void list_siblings(const struct row_list *sorted, const struct links *links, size_t first,
			  int parent, struct row_list *out)
{
	for (size_t at = first; at; at = links[at].next_sibling) {
		struct row *row = sorted->items[at - 1];

		vec_push(out, row);
		row->id.call_id = (int)out->count;
		row->id.call_parent = parent;
		list_siblings(sorted, links, links[at].first_child, row->id.call_id, out);
	}
}

void call_tree_order(const struct selection *selection, struct frame *tree, double min_pct,
		     struct row_list *out)
{
	struct selection order = { .sort = selection->sort, .reverse = selection->reverse };
	AUTO_VEC struct row_list sorted = { 0 };
	struct table positions = { 0 };

	selection_apply(&order, tree, SCOPE_CALL, &sorted);

	AUTO_FREE struct links *links = xcalloc(sorted.count + 1, sizeof(*links));

	for (size_t at = 1; at <= sorted.count; at++)
		table_add(&positions, (uintptr_t)sorted.items[at - 1]->id.call, &links[at]);
	for (size_t at = sorted.count; at > 0; at--) {
		const struct call *call = sorted.items[at - 1]->id.call;
		struct links *parent = links;

		if (call && call->parent &&
		    !(parent = table_get(&positions, (uintptr_t)call->parent)))
			continue;
		if (has_share(tree, sorted.items[at - 1], min_pct)) {
			links[at].next_sibling = parent->first_child;
			parent->first_child = at;
		}
	}
	table_deinit(&positions);
	out->count = 0;
	list_siblings(&sorted, links, links->first_child, NO_ID, out);
}
