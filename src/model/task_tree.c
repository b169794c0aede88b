#include "model/task_tree.h"

#include "model/stacks.h"

struct node {
	const struct row *own; /* NULL for a cgroup that has no row */
	struct row *sum;
	struct node *parent;
	struct node *same_pid;			 /* another process that has had its pid */
	struct node *first_child, *next_sibling; /* of those that are shown */
	bool has_children, is_shown;
};

struct builder {
	const struct task_tree_request *request;
	size_t event_count;
	struct frame *sums, *shown;
	struct node root;
	struct table nodes; /* by their sums' rows */
	struct table pids;  /* the first node of each */
	struct row_list *rows;
	struct branch_list *branches;
};

static struct node *node_of(struct builder *builder, const struct identity *id)
{
	struct row *sum = frame_row(builder->sums, id);
	struct node *node = table_get(&builder->nodes, (uintptr_t)sum);

	if (!node) {
		node = xcalloc(1, sizeof(*node));
		node->sum = sum;
		table_add(&builder->nodes, (uintptr_t)sum, node);
	}
	return node;
}

static void add_row(struct builder *builder, const struct row *row)
{
	struct node *node = node_of(builder, &row->id);
	struct node *first = table_get(&builder->pids, (uint64_t)row->id.pid);

	node->own = row;
	if (first) {
		node->same_pid = first->same_pid;
		first->same_pid = node;
	} else if (row->id.pid != NO_ID) {
		table_add(&builder->pids, (uint64_t)row->id.pid, node);
	}
}

/* Of the processes that have had the pid, the last that began no later than the child. */
static struct node *parent_process(const struct builder *builder, const struct node *child)
{
	const struct identity *id = &child->sum->id;
	struct node *found = table_get(&builder->pids, (uint64_t)id->ppid);

	for (struct node *other = found; other; other = other->same_pid)
		if (other->sum->id.birth <= id->birth &&
		    (other->sum->id.birth > found->sum->id.birth ||
		     found->sum->id.birth > id->birth))
			found = other;
	/* A reused pid, or a damaged file, could close a circle. */
	for (const struct node *above = found; above; above = above->parent)
		if (above == child)
			return NULL;
	return found;
}

static struct node *parent_cgroup(struct builder *builder, const struct node *child)
{
	const char *path = child->sum->id.cgroup, *slash = path ? strrchr(path, '/') : NULL;
	struct identity id = identity_of(SCOPE_CGROUP);

	if (!slash || !strcmp(path, "/"))
		return NULL;

	CLEANUP(name_unref)
	name_t parent = name_new_n(path, (size_t)(slash - path) + (slash == path));

	id.cgroup = parent;
	return node_of(builder, &id);
}

/* Cgroups that have no row are added on the way, and get their own parents in turn. */
static void link_parents(struct builder *builder)
{
	const struct row_list *rows = &builder->sums->rows[builder->request->scope];

	for (size_t i = 0; i < rows->count; i++) {
		struct node *node = node_of(builder, &rows->items[i]->id);

		node->parent = builder->request->scope == SCOPE_CGROUP
				       ? parent_cgroup(builder, node)
				       : parent_process(builder, node);
		if (node->parent)
			node->parent->has_children = true;
	}
}

/* The root's row has only its own tasks, and I/O may be the sum of those too. */
static void keep_hierarchical(struct node *node)
{
	quantity_set covered =
		node->own && node->parent ? HIERARCHICAL_QUANTITIES & ~IO_QUANTITIES : 0;

	for (size_t i = 0; i < QUANTITY_COUNT; i++)
		if (quantity_is_in(HIERARCHICAL_QUANTITIES, i))
			node->sum->quantities[i] = quantity_is_in(covered, i)
							   ? node->own->quantities[i]
							   : (struct quantity){ 0 };
}

static void add_up(struct builder *builder)
{
	table_foreach (struct node *, node, &builder->nodes)
		for (struct node *above = node; node->own && above; above = above->parent)
			row_add(above->sum, node->own, builder->event_count);
	table_foreach (struct node *, node, &builder->nodes) {
		if (builder->request->scope == SCOPE_CGROUP && node->has_children)
			keep_hierarchical(node);
		node->sum->lifetime = node->own ? node->own->lifetime : (struct quantity){ 0 };
	}
}

static void choose_shown(struct builder *builder, const struct frame *frame)
{
	const struct task_tree_request *request = builder->request;
	struct selection order = { .sort = request->selection->sort,
				   .reverse = request->selection->reverse,
				   .min_cpu_pct = request->selection->min_cpu_pct,
				   .show_idle = true };
	AUTO_VEC struct row_list rows = { 0 };

	if (selection_apply(request->selection, frame, request->scope, &rows))
		builder->shown->top_only = SCOPE_BIT(request->scope);
	vec_foreach (row, &rows)
		for (struct node *node = node_of(builder, &(*row)->id); node; node = node->parent)
			node->is_shown = true;
	selection_apply(&order, builder->sums, request->scope, &rows);
	for (size_t i = rows.count; i-- > 0;) {
		struct node *node = node_of(builder, &rows.items[i]->id);
		struct node *parent = node->parent ? node->parent : &builder->root;

		if (node->is_shown) {
			node->next_sibling = parent->first_child;
			parent->first_child = node;
		}
	}
}

/* Returns whether its children are to follow. */
static bool list_node(struct builder *builder, const struct node *node, int depth)
{
	const struct task_tree_request *request = builder->request;
	bool is_folded = node->first_child && request->is_folded &&
			 request->is_folded(&node->sum->id, request->context);
	struct branch branch = { depth, node->first_child, node->first_child && !is_folded,
				 !node->next_sibling };
	const struct row *figures = is_folded ? node->sum : node->own;
	struct row *row = frame_row(builder->shown, &node->sum->id);

	if (figures) {
		row_add(row, figures, builder->event_count);
		row_copy_spread(row, figures, builder->event_count);
	}
	vec_push(builder->rows, row);
	vec_push(builder->branches, branch);
	return branch.is_open;
}

/* Without recursion, as a chain of processes can be as long as there are pids. */
static void list_nodes(struct builder *builder)
{
	int depth = 0;

	for (const struct node *node = builder->root.first_child; node;) {
		if (list_node(builder, node, depth)) {
			node = node->first_child;
			depth++;
			continue;
		}
		for (; !node->next_sibling && node->parent; depth--)
			node = node->parent;
		node = node->next_sibling;
	}
}

struct frame *task_tree_select(const struct frame *frame, const struct task_tree_request *request,
			       struct row_list *rows, struct branch_list *branches)
{
	struct builder builder = { .request = request,
				   .event_count = frame->events->events.count,
				   .sums = frame_like(frame),
				   .shown = frame_like(frame),
				   .rows = rows,
				   .branches = branches };

	rows->count = branches->count = 0;
	vec_foreach (row, &frame->rows[request->scope])
		add_row(&builder, *row);
	link_parents(&builder);
	add_up(&builder);
	choose_shown(&builder, frame);
	list_nodes(&builder);
	table_foreach (struct node *, node, &builder.nodes)
		free(node);
	table_deinit(&builder.nodes);
	table_deinit(&builder.pids);
	frame_unref(builder.sums);
	return builder.shown;
}
