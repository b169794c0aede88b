/* Views of a frame's stack rows: folded text, callers and callees, and the call tree. */
#pragma once

#include "model/selection.h"

/* A new frame with this one's times and "all" row, for rows that are made from its own. */
struct frame *frame_like(const struct frame *frame);

/* Whether its first event is time off the CPU. */
bool frame_is_of_waits(const struct frame *frame);
/* False for a function that only calls those that wait. */
bool row_has_own_waits(const struct frame *frame, const struct row *row);
bool frame_has_wait_kinds(const struct frame *frame);
/* The kind that most of a row's waiting is of, and its part; ROLE_NONE if no kind is known. */
enum event_role main_wait_kind(const struct frame *frame, const struct row *row, double *pct);
/* The kind of all the waiting below a call; ROLE_NONE if it is mixed. */
enum event_role call_wait_kind(const struct frame *frame, const struct row *row);

/* A new frame of stack rows alone: one for each folded text, which is its symbol. */
struct frame *frame_fold_stacks(const struct frame *frame);

/* Adds the function and object rows among wanted. Every stack row must have its call. */
void frame_sum_functions(struct frame *frame, scope_set wanted);
/*
 * Adds the caller and callee rows among wanted. A row's inclusive sums are of the stacks with that
 * call. Its own are of those that end in the function that is called, or in what it inlines.
 */
void frame_sum_neighbours(struct frame *frame, const struct function_id *function,
			  scope_set wanted);
/* A new frame of the function's caller and callee rows alone. */
struct frame *frame_neighbours(const struct frame *frame, const struct function_id *function,
			       scope_set wanted);

enum tree_direction {
	TREE_TOP_DOWN,	/* from the tasks' names, through callees */
	TREE_BOTTOM_UP, /* from the sampled functions, through callers */
};

struct stack_path;

struct tree_node {
	struct row *row; /* NULL at the root, whose children are the first level */
	struct tree_node *parent;
	int depth;			  /* 0 in the first level */
	bool leads_to_match;		  /* a stack's first match lies further on */
	VEC(struct tree_node *) children; /* once it is expanded */
	struct stack_path *pending;	  /* until then, the stacks that go on from it */
};

/* A call tree that is built only as far as it is looked at. A zeroed one is empty. */
struct stack_tree {
	struct frame *frame; /* has the call rows of the nodes so far, each after its parent */
	struct tree_node root;
	struct row *matched; /* the sum of the stacks that have a match */

	/* What it was made from. A frame that changes in place gets another number or length. */
	struct frame *source;
	enum tree_direction direction;
	name_t search;
	struct stack_path *paths;
	const struct call **calls;
};

/* Starts again, unless it is of these already. The frame and the search may be NULL. */
void stack_tree_update(struct stack_tree *tree, const struct frame *frame,
		       enum tree_direction direction, name_t search);
void stack_tree_deinit(struct stack_tree *tree);
/* Gives the node its children, in no order. */
void stack_tree_expand(struct stack_tree *tree, struct tree_node *node);
/* Expands the path to a call of a tree in the same direction. NULL if no stack has it. */
struct tree_node *stack_tree_find(struct stack_tree *tree, const struct call *call);
/* Whether the search is a part of the symbol, ignoring case. */
bool stack_tree_matches(const struct stack_tree *tree, name_t symbol);
/* The part of an event that a row's own values, or its inclusive ones, are of all samples. */
double stack_tree_pct(const struct stack_tree *tree, const struct row *row, int event);

static inline bool tree_node_is_leaf(const struct tree_node *node)
{
	return !node->pending && !node->children.count;
}

/*
 * A new frame of call rows, each after its parent. Bottom-up, the callers of a call with less than
 * min_pct of the first event are left out, as there may be very many.
 */
struct frame *frame_call_tree(const struct frame *frame, enum tree_direction direction,
			      double min_pct);
/*
 * Replaces the list with the rows of such a frame that have at least min_pct, depth first and with
 * siblings in the selection's order, and gives them their numbers. Nothing else of it is applied.
 */
void call_tree_order(const struct selection *selection, struct frame *tree, double min_pct,
		     struct row_list *out);
