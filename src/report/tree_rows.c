#include "report/tree_rows.h"

#include "base/units.h"

enum mark { DROPPED, KEPT, AT_OR_BELOW_MATCH };

struct ranked_call {
	double total_pct;
	int id;
};

/* The marks are by a call's number, which is its place in rows, from 1. */
static void mark_matches(const struct selection *selection, const struct frame *tree,
			 const struct row_list *rows, enum mark *marks)
{
	AUTO_VEC struct row_list matches = { 0 };

	selection_apply(&(struct selection){ .filter = selection->filter }, tree, SCOPE_CALL,
			&matches);
	vec_foreach (match, &matches)
		if ((*match)->id.call_id != NO_ID)
			marks[(*match)->id.call_id] = AT_OR_BELOW_MATCH;
	vec_foreach (row, rows) {
		const struct identity *id = &(*row)->id;

		if (id->call_parent != NO_ID && marks[id->call_parent] == AT_OR_BELOW_MATCH)
			marks[id->call_id] = AT_OR_BELOW_MATCH;
	}
	for (size_t id = rows->count; id > 0; id--) {
		int parent = rows->items[id - 1]->id.call_parent;

		if (marks[id] && parent != NO_ID && !marks[parent])
			marks[parent] = KEPT;
	}
}

/* A caller is at least as large as its callee, and has the lower number. */
static int compare_calls(const void *first, const void *second)
{
	const struct ranked_call *a = first, *b = second;
	int order = ORDER(b->total_pct, a->total_pct);

	return order ? order : ORDER(a->id, b->id);
}

static bool drop_smallest(const struct frame *tree, const struct row_list *rows, size_t top,
			  enum mark *marks)
{
	const struct column *total = column_find(tree->events, "total_pct");
	AUTO_VEC VEC(struct ranked_call) ranked = { 0 };

	vec_foreach (row, rows)
		if (total && marks[(*row)->id.call_id])
			vec_push(&ranked,
				 (struct ranked_call){ column_cell(total, tree, *row).number,
						       (*row)->id.call_id });
	vec_sort(&ranked, compare_calls);
	for (size_t i = top; i < ranked.count; i++)
		marks[ranked.items[i].id] = DROPPED;
	return ranked.count > top;
}

bool tree_rows_select(const struct selection *selection, struct frame *tree, struct row_list *out)
{
	call_tree_order(selection, tree, 0, out);
	if (!selection->filter && !selection->top)
		return false;

	AUTO_FREE enum mark *marks = xcalloc(out->count + 1, sizeof(*marks));
	size_t kept = 0;

	mark_matches(selection, tree, out, marks);

	bool is_cut = selection->top && drop_smallest(tree, out, selection->top, marks);

	vec_foreach (row, out)
		if (marks[(*row)->id.call_id])
			out->items[kept++] = *row;
	out->count = kept;
	return is_cut;
}
