/* The call tree, top-down and bottom-up. */
#include "base/nls.h"
#include "model/stacks.h"
#include "tui/grid.h"
#include "tui/tree_pane.h"

/* Less would be shown as 0.0. */
#define LEAST_PCT 0.05
/* Top-down, a call with this much starts unfolded. */
#define HOT_PCT 5
/* Unfolding all stops at calls with less. */
#define UNFOLD_ALL_PCT 0.5

struct tree {
	struct pane pane;
	struct stack_tree calls, baseline;
};

/* One pass over the nodes, which finds those that are shown. */
struct walk {
	struct view *view;
	struct stack_tree *calls;
	int event;
	struct table branches; /* by row */
};

/* What a node takes over from those above it. */
struct inherited {
	bool opens_all;
	bool seeks_match; /* there is a search, and none of them matches */
};

static bool is_open(struct walk *walk, const struct tree_node *node, double pct,
		    struct inherited *state)
{
	enum fold fold = folds_get(&walk->view->folds, &node->row->id);

	state->opens_all |= fold == FOLD_OPEN_ALL;
	if (state->seeks_match)
		return true;
	if (fold != FOLD_UNSET)
		return fold != FOLD_CLOSED;
	if (walk->calls->direction == TREE_TOP_DOWN && pct >= HOT_PCT) {
		/* It stays open when it cools, so that the rows keep their places. */
		folds_set(&walk->view->folds, &node->row->id, FOLD_OPEN);
		return true;
	}
	return state->opens_all && pct >= UNFOLD_ALL_PCT;
}

static void visit_children(struct walk *walk, struct tree_node *parent, struct inherited above)
{
	stack_tree_expand(walk->calls, parent);
	vec_foreach (child, &parent->children) {
		struct tree_node *node = *child;
		struct inherited state = above;
		double pct = stack_tree_pct(walk->calls, node->row->inclusive, walk->event);

		state.seeks_match &= !stack_tree_matches(walk->calls, node->row->id.symbol);
		if (pct < LEAST_PCT || (state.seeks_match && !node->leads_to_match))
			continue;

		struct branch *branch = xcalloc(1, sizeof(*branch));

		branch->depth = node->depth;
		branch->has_children = !tree_node_is_leaf(node);
		branch->is_open = branch->has_children && is_open(walk, node, pct, &state);
		table_add(&walk->branches, (uintptr_t)node->row, branch);
		if (branch->is_open)
			visit_children(walk, node, state);
	}
}

static void fill(struct view *view, struct tree *tree)
{
	struct pane *pane = &tree->pane;
	struct walk walk = { view, &tree->calls, view_event(view, tree->calls.frame), { 0 } };
	AUTO_VEC struct row_list ordered = { 0 };

	visit_children(&walk, &tree->calls.root, (struct inherited){ .seeks_match = view->filter });

	struct selection selection = pane_take_frame(pane, tree->calls.frame, SCOPE_CALL, true);

	call_tree_order(&selection, tree->calls.frame, 0, &ordered);
	vec_foreach (row, &ordered) {
		const struct branch *branch = table_get(&walk.branches, (uintptr_t)*row);

		if (!branch)
			continue;
		vec_push(&pane->rows, *row);
		vec_push(&pane->branches, *branch);
		if (tree->baseline.frame && (*row)->id.call)
			stack_tree_find(&tree->baseline, (*row)->id.call);
	}
	pane->baseline = tree->baseline.frame;
	table_foreach (struct branch *, branch, &walk.branches)
		free(branch);
	table_deinit(&walk.branches);
}

static void layout(struct view *view, struct rect area)
{
	struct tree *tree = view->state;
	struct pane *pane = view->active = view->sorted = &tree->pane;
	enum tree_direction direction =
		view->query.type == &tree_view ? TREE_TOP_DOWN : TREE_BOTTOM_UP;

	pane_reset(pane, view, PANE_MAIN);
	pane->area = area;
	pane->has_advice = screen_area().height >= HEIGHT_FOR_ADVICE;
	stack_tree_update(&tree->calls, view_stacks(view), direction, view->filter);
	stack_tree_update(&tree->baseline, view_baseline(view), direction, NULL);
	if (tree->calls.frame)
		fill(view, tree);
	grid_layout(pane);
	pane_restore_cursor(pane);
}

static void draw(struct view *view)
{
	grid_draw(view->active);
}

static bool handle_input(struct view *view, const struct input *input)
{
	return tree_pane_input(view->active, input);
}

static void deinit(struct view *view)
{
	struct tree *tree = view->state;

	pane_deinit(&tree->pane);
	stack_tree_deinit(&tree->calls);
	stack_tree_deinit(&tree->baseline);
}

static const struct view_ops ops = {
	.state_size = sizeof(struct tree),
	.is_offered = view_offers_stacks,
	.layout = layout,
	.draw = draw,
	.input = handle_input,
	.deinit = deinit,
};

const struct view_type tree_view = { N_("Tree"), PAGE_SAMPLES, SCOPE_CALL, .ops = &ops };
const struct view_type bottom_up_view = { N_("Bottom-up"), PAGE_SAMPLES, SCOPE_CALL, .ops = &ops };
