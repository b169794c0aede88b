/* The call tree as text. As in perf, lines are indented only where the tree forks. */
#include "base/nls.h"
#include "report/text_table.h"
#include "report/tree_rows.h"

#define BRANCH_WIDTH 3
/* With less than this left out, a tree that does not fit rather loses its small calls. */
#define MIN_JOINING_PCT 1
#define MIN_JOINED_CALLS 2

struct node {
	const struct row *row;
	struct node *parent;
	double total_pct, share_pct;
	size_t children;      /* that are shown */
	size_t children_left; /* of those, not yet written */
	size_t indent;	      /* of its children */
	size_t joined;	      /* how many calls its line stands for, if not just itself */
	bool shown;
	bool is_joined; /* to the line of a call above it */
};

/* Depth first, after a node that stands above the roots. */
struct nodes {
	VEC_FIELDS(struct node);
};

static void gather(const struct table_layout *layout, struct nodes *nodes)
{
	const struct row_list *rows = &layout->report->rows[SCOPE_CALL];
	const struct frame *tree = layout->frame;
	const struct column *total = column_find(tree->events, "total_pct");
	const struct column *share = column_find(tree->events, "share_pct");

	vec_reserve(nodes, rows->count + 1);
	vec_push(nodes, (struct node){ .shown = true });
	vec_foreach (row, rows) {
		struct node *parent = &nodes->items[nodes->count - 1];

		while (parent->row && parent->row->id.call_id != (*row)->id.call_parent)
			parent = parent->parent;
		vec_push(nodes,
			 (struct node){
				 .row = *row,
				 .parent = parent,
				 .total_pct = total ? column_cell(total, tree, *row).number : 0,
				 .share_pct = share ? column_cell(share, tree, *row).number : 0,
			 });
	}
}

/* The only call of its caller, which spends its time in one callee. */
static bool only_passes_on(const struct node *node, double min_pct)
{
	return node->shown && node->children == 1 && node->parent->children == 1 &&
	       node->parent->row && node->share_pct < min_pct;
}

/* Gives each run of such calls one line. Returns how many lines that saves. */
static size_t join_runs(struct nodes *nodes, double min_pct)
{
	size_t saved = 0;

	for (struct node *node = nodes->items + nodes->count - 1; node > nodes->items; node--) {
		if (!only_passes_on(node, min_pct))
			continue;
		node->joined++;
		if (only_passes_on(node->parent, min_pct)) {
			node->parent->joined = node->joined;
			node->is_joined = true;
			saved++;
		}
	}
	return saved;
}

/* Returns the number of lines. */
static size_t choose(struct nodes *nodes, double min_pct, bool joins)
{
	size_t lines = 0;

	nodes->items->children = 0;
	for (struct node *node = nodes->items + 1; node < nodes->items + nodes->count; node++) {
		node->children = node->joined = 0;
		node->is_joined = false;
		node->shown = node->parent->shown && node->total_pct >= min_pct;
		node->parent->children += node->shown;
		lines += node->shown;
	}
	return joins ? lines - join_runs(nodes, min_pct) : lines;
}

/* Returns the TOTAL% from which calls are shown. */
static double fit(struct nodes *nodes, size_t max_lines)
{
	static const double limits[] = { TREE_LEAST_PCT,
					 0.2,
					 0.3,
					 0.5,
					 0.7,
					 1,
					 1.2,
					 1.5,
					 2,
					 2.5,
					 3,
					 4,
					 5,
					 6,
					 8,
					 10,
					 15,
					 25,
					 50 };

	double min_pct = 0;

	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		size_t lines = choose(nodes, limits[i], false);

		/* Of calls that are all alike, the first are better than none. */
		if (!lines) {
			choose(nodes, min_pct, true);
			break;
		}
		min_pct = limits[i];
		if (lines <= max_lines ||
		    (min_pct >= MIN_JOINING_PCT && choose(nodes, min_pct, true) <= max_lines))
			break;
	}
	return min_pct;
}

/* Turns the branches of the line above into those of this one. */
static void put_branches(struct buffer *branches, struct node *node)
{
	struct node *parent = node->parent;
	bool forks = parent->row && (parent->children > 1 || !parent->parent->row);

	parent->children_left--;
	node->children_left = node->children;
	if (branches->count > parent->indent) {
		branches->count = parent->indent;
		branches->items[branches->count] = '\0';
	}
	if (forks)
		buffer_puts(branches, parent->children_left ? "|- " : "`- ");
	node->indent = branches->count;
}

/* Below a branch, its line goes on only if it has siblings still to come. */
static void continue_branch(struct buffer *branches)
{
	if (branches->count < BRANCH_WIDTH)
		return;

	char *last = branches->items + branches->count - BRANCH_WIDTH;

	last[0] = last[0] == '|' ? '|' : ' ';
	last[1] = ' ';
}

struct tree_cut text_write_tree(const struct table_layout *layout, size_t max_lines)
{
	AUTO_VEC struct nodes nodes = { 0 };
	AUTO_VEC struct buffer branches = { 0 };
	struct tree_cut cut = { 0 };
	double min_pct = 0;

	gather(layout, &nodes);
	/* What a filter finds may be small. */
	if (choose(&nodes, 0, false) > max_lines ||
	    (max_lines != SIZE_MAX && report_has_default_rows(&layout->report->config)))
		min_pct = fit(&nodes, max_lines);
	nodes.items->children_left = nodes.items->children;
	for (struct node *node = nodes.items + 1; node < nodes.items + nodes.count; node++) {
		if (!node->shown) {
			cut.under_pct = min_pct;
			continue;
		}
		put_branches(&branches, node);
		if (node->is_joined || !max_lines) {
			cut.others++;
			continue;
		}
		if (node->joined >= MIN_JOINED_CALLS) {
			table_put_remark(layout, _("%s... %zu calls"), buffer_text(&branches),
					 node->joined);
			cut.others++;
		} else {
			table_put_row(layout, node->row, buffer_text(&branches));
		}
		max_lines--;
		continue_branch(&branches);
	}
	return cut;
}
