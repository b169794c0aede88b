/*
 * A treap whose nodes are shared between a process and its forks. A change copies only the nodes
 * on its path, so it takes logarithmic time in whatever order mappings come.
 */
#include "symbol/space.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/table.h"

struct space_node {
	struct region region;
	struct space_node *lower, *higher;
	uint32_t priority; /* no less than its children's */
	uint32_t references;
};

static struct space_node *node_create(struct region region)
{
	static uint64_t created;
	struct space_node *node = xcalloc(1, sizeof(*node));

	created++;
	node->region = region;
	node->priority = (uint32_t)hash_mix(hash_mix(0, created), created);
	node->references = 1;
	object_ref(region.object);
	return node;
}

static struct space_node *node_ref(struct space_node *node)
{
	if (node)
		node->references++;
	return node;
}

static void node_unref(struct space_node *node)
{
	if (!node || --node->references)
		return;
	node_unref(node->lower);
	node_unref(node->higher);
	object_unref(node->region.object);
	free(node);
}

/* Trades a reference for one to a node that may be changed. */
static struct space_node *unshare_node(struct space_node *node)
{
	if (node->references == 1)
		return node;

	struct space_node *copy = node_create(node->region);

	copy->priority = node->priority;
	copy->lower = node_ref(node->lower);
	copy->higher = node_ref(node->higher);
	node->references--;
	return copy;
}

/* Consumes the tree. A region that spans the address keeps only its part below. */
static void split(struct space_node *tree, uint64_t address, struct space_node **below,
		  struct space_node **above)
{
	while (tree) {
		tree = unshare_node(tree);
		if (tree->region.start < address) {
			tree->region.end = MIN(tree->region.end, address);
			*below = tree;
			below = &tree->higher;
			tree = tree->higher;
		} else {
			*above = tree;
			above = &tree->lower;
			tree = tree->lower;
		}
	}
	*below = *above = NULL;
}

/* Consumes both. */
static struct space_node *join(struct space_node *below, struct space_node *above)
{
	if (!below || !above)
		return below ? below : above;
	if (below->priority >= above->priority) {
		below = unshare_node(below);
		below->higher = join(below->higher, above);
		return below;
	}
	above = unshare_node(above);
	above->lower = join(below, above->lower);
	return above;
}

const struct region *space_find(const struct space *space, uint64_t address)
{
	const struct space_node *node = space->root;

	while (node && (address < node->region.start || address >= node->region.end))
		node = address < node->region.start ? node->lower : node->higher;
	return node ? &node->region : NULL;
}

const struct region *space_find_above(const struct space *space, uint64_t address)
{
	const struct region *found = NULL;

	for (const struct space_node *node = space->root; node;) {
		if (address < node->region.start)
			found = &node->region;
		node = address < node->region.start ? node->lower : node->higher;
	}
	return found;
}

/* Consumes the replacement, which may be NULL. */
static void replace(struct space *space, uint64_t start, uint64_t end,
		    struct space_node *replacement)
{
	const struct region *last = space_find(space, end);
	struct space_node *below, *within, *above, *rest = NULL;

	if (last && last->start < end)
		rest = node_create((struct region){
			end, last->end, last->offset + (end - last->start), last->object });
	split(space->root, end, &below, &above);
	split(below, start, &below, &within);
	node_unref(within);
	space->root = join(join(below, replacement), join(rest, above));
}

void space_unmap(struct space *space, uint64_t start, uint64_t end)
{
	if (start < end)
		replace(space, start, end, NULL);
}

void space_map(struct space *space, struct region region)
{
	if (region.start < region.end)
		replace(space, region.start, region.end, node_create(region));
}

void space_copy(struct space *to, const struct space *from)
{
	to->root = node_ref(from->root);
}

void space_deinit(struct space *space)
{
	node_unref(steal(space->root));
}
