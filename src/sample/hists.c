#include "sample/hists.h"

#include "sys/clock.h"
#include "task/task_table.h"

static void node_free(struct node *node)
{
	if (node->kind == NODE_TASK)
		task_unref(node->subject);
	else if (node->kind == NODE_COMM || node->kind == NODE_LABEL)
		name_unref(node->subject);
	call_unref(node->call);
	free(node);
}

void hists_clear(struct hists *hists)
{
	vec_foreach (node, &hists->nodes)
		node_free(*node);
	table_foreach (struct object *, object, &hists->objects)
		object_unref(object);
	vec_foreach (snapshot, &hists->snapshots)
		object_unref(*snapshot);
	vec_free(&hists->snapshots);
	hists->call_nodes = hists->snapshot_nodes = hists->named_nodes = 0;
	hists->latest_root = NULL;
	vec_free(&hists->nodes);
	vec_free(&hists->unloaded);
	table_deinit(&hists->index);
	table_deinit(&hists->objects);
}

static void hold_subject(struct hists *hists, const struct node *node)
{
	if (node->kind == NODE_TASK) {
		task_ref(node->subject);
	} else if (node->kind == NODE_COMM || node->kind == NODE_LABEL) {
		name_ref(node->subject);
	} else if (node->subject && !table_get(&hists->objects, (uintptr_t)node->subject)) {
		table_add(&hists->objects, (uintptr_t)node->subject, object_ref(node->subject));
		vec_push(&hists->unloaded, node->subject);
	}
}

static bool is_same_node(const void *item, const void *wanted)
{
	const struct node *a = item, *b = wanted;

	return a->parent == b->parent && a->kind == b->kind && a->subject == b->subject &&
	       a->number == b->number;
}

static uint64_t hash_node(const struct node *node)
{
	return hash_mix(hash_mix((uintptr_t)node->parent + node->kind, node->number),
			(uintptr_t)node->subject);
}

void hists_drop_stacks(struct hists *hists)
{
	size_t kept = 0;

	table_deinit(&hists->index);
	vec_foreach (slot, &hists->nodes) {
		struct node *node = *slot;

		if (node_is_of_stack(node)) {
			node_free(node);
			continue;
		}
		node->total = (struct sums){ 0 };
		call_unref(steal(node->call));
		table_add(&hists->index, hash_node(node), node);
		hists->nodes.items[kept++] = node;
	}
	hists->nodes.count = kept;
	hists->call_nodes = hists->snapshot_nodes = hists->named_nodes = 0;
}

static struct node *find_or_add(struct hists *hists, const struct node *wanted)
{
	uint64_t hash = hash_node(wanted);
	struct node *node = table_find(&hists->index, hash, is_same_node, wanted);

	if (node)
		return node;
	node = xreallocarray(NULL, 1, sizeof(*node));
	*node = *wanted;
	hold_subject(hists, node);
	table_add(&hists->index, hash, node);
	vec_push(&hists->nodes, node);
	hists->call_nodes += node->kind == NODE_CALL;
	return node;
}

struct node *hists_root(struct hists *hists, int event)
{
	if (!hists->latest_root || hists->latest_root->event != event)
		hists->latest_root =
			find_or_add(hists, &(struct node){ .kind = NODE_EVENT,
							   .event = event,
							   .number = (uint64_t)event });
	return hists->latest_root;
}

struct node *hists_child(struct hists *hists, struct node *parent, enum node_kind kind,
			 void *subject, uint64_t number)
{
	struct node wanted = { .parent = parent,
			       .kind = kind,
			       .event = parent->event,
			       .subject = subject,
			       .number = number };

	return find_or_add(hists, &wanted);
}

bool hists_open(struct hists *hists, uint64_t deadline_ns)
{
	vec_foreach (object, &hists->unloaded)
		if (!object_open(*object, deadline_ns))
			return false;
	return true;
}

void hists_snapshot(struct hists *hists)
{
	for (; hists->snapshot_nodes < hists->nodes.count; hists->snapshot_nodes++) {
		struct node *node = hists->nodes.items[hists->snapshot_nodes];

		if (node->kind < NODE_CODE || !node->subject ||
		    !node_location(node).object->is_volatile)
			continue;

		struct object *snapshot = location_snapshot(node_location(node));

		if (snapshot) {
			vec_push(&hists->snapshots, snapshot);
			node->subject = snapshot;
		}
	}
}

static bool needs_debug_info(const struct demand *demand, const struct object *object)
{
	/* The recorder runs for good, and would hold the debug information of every program. */
	return (demand->stacks && !demand->stacks_by_task) ||
	       (demand->scopes & ANNOTATION_SCOPES &&
		(!demand->function.dso || demand->function.dso == object->dso));
}

/* Even the name of an object needs the kernel's symbols, which tell its modules apart. */
static bool load_objects(struct hists *hists, const struct demand *demand, uint64_t deadline_ns)
{
	for (size_t i = 0; i < hists->unloaded.count;) {
		struct object *object = hists->unloaded.items[i];

		if (!(demand->scopes & NAMED_SCOPES) && !object->kernel) {
			i++;
			continue;
		}
		if (needs_debug_info(demand, object))
			object_want_debug_info(object);

		bool loaded = object_load(object, deadline_ns);

		/* A large library goes to the back, so that it does not hold up the small ones. */
		vec_remove(&hists->unloaded, i);
		if (!loaded)
			vec_push(&hists->unloaded, object);
		if (sys_now_ns() >= deadline_ns)
			return false;
	}
	return true;
}

bool hists_load(struct hists *hists, const struct demand *demand, uint64_t deadline_ns)
{
	if (!load_objects(hists, demand, deadline_ns))
		return false;
	/* Objects keep the names that they find, so that making a frame takes no time for them. */
	while (demand->scopes & NAMED_SCOPES && hists->named_nodes < hists->nodes.count &&
	       deadline_ns != NO_DEADLINE) {
		const struct node *node = hists->nodes.items[hists->named_nodes++];

		if (node->kind >= NODE_CODE && !node_location(node).object->is_volatile)
			location_frames(node_location(node));
		if (sys_now_ns() >= deadline_ns)
			return false;
	}
	return true;
}

bool hists_is_loaded(const struct hists *hists, const struct object *object)
{
	vec_foreach (unloaded, &hists->unloaded)
		if (*unloaded == object)
			return false;
	return true;
}
