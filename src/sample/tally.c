#include "sample/tally.h"

#include "sample/registry.h"
#include "sys/clock.h"

void tally_clear(struct tally *tally)
{
	vec_foreach (slot, &tally->nodes) {
		struct node *node = *slot;

		if (node->kind == NODE_TASK)
			sampled_task_unref(node->subject);
		else if (node->kind == NODE_COMM)
			name_unref(node->subject);
		free(node);
	}
	table_foreach (struct object *, object, &tally->objects)
		object_unref(object);
	vec_free(&tally->nodes);
	vec_free(&tally->unloaded);
	table_deinit(&tally->index);
	table_deinit(&tally->objects);
}

static void hold_subject(struct tally *tally, const struct node *node)
{
	if (node->kind == NODE_TASK) {
		sampled_task_ref(node->subject);
	} else if (node->kind == NODE_COMM) {
		name_ref(node->subject);
	} else if (node->subject && !table_get(&tally->objects, (uintptr_t)node->subject)) {
		table_add(&tally->objects, (uintptr_t)node->subject, object_ref(node->subject));
		vec_push(&tally->unloaded, node->subject);
	}
}

static bool same_place(const void *item, const void *wanted)
{
	const struct node *a = item, *b = wanted;

	return a->parent == b->parent && a->kind == b->kind && a->subject == b->subject &&
	       a->number == b->number;
}

static struct node *find_or_add(struct tally *tally, const struct node *wanted)
{
	uint64_t hash = hash_mix(hash_mix((uintptr_t)wanted->parent + wanted->kind, wanted->number),
				 (uintptr_t)wanted->subject);
	struct node *node = table_find(&tally->index, hash, same_place, wanted);

	if (node)
		return node;
	node = xreallocarray(NULL, 1, sizeof(*node));
	*node = *wanted;
	hold_subject(tally, node);
	table_add(&tally->index, hash, node);
	vec_push(&tally->nodes, node);
	return node;
}

struct node *tally_root(struct tally *tally, int event)
{
	struct node wanted = { .kind = NODE_EVENT, .event = event, .number = (uint64_t)event };

	return find_or_add(tally, &wanted);
}

struct node *tally_child(struct tally *tally, const struct node *parent, enum node_kind kind,
			 void *subject, uint64_t number)
{
	struct node wanted = { parent, kind, parent->event, subject, number, 0, 0 };

	return find_or_add(tally, &wanted);
}

bool tally_load(struct tally *tally, bool kernel_only, uint64_t deadline_ns)
{
	for (size_t i = 0; i < tally->unloaded.count;) {
		struct object *object = tally->unloaded.items[i];

		if (kernel_only && !object_is_kernel(object)) {
			i++;
			continue;
		}

		bool loaded = object_load(object, deadline_ns);

		/* A large library goes to the back, so that it does not hold up the small ones. */
		vec_remove(&tally->unloaded, i);
		if (!loaded)
			vec_push(&tally->unloaded, object);
		if (sys_now_ns() >= deadline_ns)
			return false;
	}
	return true;
}

bool tally_is_loaded(const struct tally *tally, const struct object *object)
{
	vec_foreach (unloaded, &tally->unloaded)
		if (*unloaded == object)
			return false;
	return true;
}
