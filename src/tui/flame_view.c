/* The flame graph: callees below their callers, each as wide as its share. */
#include <math.h>
#include <sys/param.h>

#include "base/nls.h"
#include "model/pairing.h"
#include "model/stacks.h"
#include "tui/grid.h"
#include "tui/row_name.h"

/* A call that is narrower, in cells, is left out, and so are those under it. */
#define LEAST_WIDTH 0.5
#define TRUNK_PART 0.9
#define LEAST_LABEL_WIDTH 3
#define LEAST_FOOTER_NAME_WIDTH 16
#define HEIGHT_FOR_LEGEND 8
#define HEIGHT_FOR_FIGURES 3

/* The upper ends of all levels but the last. The first two are those of the rules of thumb. */
static const double ipc_limits[IPC_LEVELS - 1] = { 0.5, 0.8, 1.2, 2 };

static const enum style change_styles[CHANGE_SHADE_COUNT] = {
	[SHADE_LESS] = STYLE_FLAME_IPC + IPC_LEVELS - 1,
	[SHADE_PERHAPS_LESS] = STYLE_FLAME_KERNEL,
	[SHADE_SAME] = STYLE_FLAME_NEUTRAL,
	[SHADE_PERHAPS_MORE] = STYLE_FLAME_IPC + 1,
	[SHADE_MORE] = STYLE_FLAME_IPC,
};

struct box {
	const struct tree_node *node;
	int left, right;
	int parent; /* an index, or -1 */
};

struct flame {
	struct pane pane; /* its rows are those of the boxes */
	struct stack_tree calls;
	VEC(struct box) boxes; /* depth first, so those of a level are from left to right */
	struct rect legend, figures;
	int event;
	const struct column *ipc; /* NULL unless both of its events are sampled */
	int levels, top_level;
	/* With a baseline: the paired calls, and the frames that they were made from. */
	struct comparison changes;
	struct frame *compared, *baseline;
};

static double pct_of(const struct flame *flame, const struct tree_node *node)
{
	return stack_tree_pct(&flame->calls, node->row->inclusive, flame->event);
}

static int compare_names(const char *a, const char *b)
{
	return strcmp(a ? a : "", b ? b : "");
}

/* By name, so that a call stays in its place from one interval to the next. */
static int compare_nodes(const void *first, const void *second)
{
	const struct identity *a = &(*(struct tree_node *const *)first)->row->id;
	const struct identity *b = &(*(struct tree_node *const *)second)->row->id;
	int order = compare_names(a->symbol, b->symbol);

	if (!order)
		order = compare_names(a->dso, b->dso);
	return order ? order : compare_names(a->address, b->address);
}

/* Returns its index. */
static int add_box(struct flame *flame, struct box box)
{
	vec_push(&flame->boxes, box);
	vec_push(&flame->pane.rows, box.node->row);
	flame->levels = MAX(flame->levels, box.node->depth + 1);
	return (int)flame->boxes.count - 1;
}

static void place_children(struct flame *flame, struct tree_node *node, int parent, double left,
			   double cells_per_pct)
{
	stack_tree_expand(&flame->calls, node);
	vec_sort(&node->children, compare_nodes);
	vec_foreach (child, &node->children) {
		double width = pct_of(flame, *child) * cells_per_pct;
		struct box box = { *child, (int)lround(left), (int)lround(left + width), parent };

		if (width >= LEAST_WIDTH && box.right > box.left)
			place_children(flame, *child, add_box(flame, box), left, cells_per_pct);
		left += width;
	}
}

/* The call that is zoomed into and its callers fill the width. */
static int place_callers(struct flame *flame, const struct tree_node *node)
{
	if (!node->row)
		return -1;
	return add_box(flame, (struct box){ node, 0, flame->pane.area.width,
					    place_callers(flame, node->parent) });
}

static void place_boxes(struct flame *flame, const struct call *zoom)
{
	struct tree_node *node = zoom ? stack_tree_find(&flame->calls, zoom) : &flame->calls.root;
	double pct = node && node->row ? pct_of(flame, node) : 100;

	if (node && pct > 0)
		place_children(flame, node, place_callers(flame, node), 0,
			       flame->pane.area.width / pct);
}

/* The widest box directly under one, or in the first level for -1; or that index, if none is. */
static int widest_child(const struct flame *flame, int parent)
{
	int widest = parent;

	for (int i = parent + 1; i < (int)flame->boxes.count; i++) {
		const struct box *box = &flame->boxes.items[i];

		if (box->parent == parent &&
		    (widest == parent ||
		     pct_of(flame, box->node) > pct_of(flame, flame->boxes.items[widest].node)))
			widest = i;
	}
	return widest;
}

/* Where the graph begins to branch: the levels above it say little. */
static int end_of_trunk(const struct flame *flame)
{
	int index = widest_child(flame, -1);

	for (int next; (next = widest_child(flame, index)) != index; index = next)
		if (flame->boxes.items[next].right - flame->boxes.items[next].left <
		    TRUNK_PART * flame->pane.area.width)
			break;
	return index;
}

/* The box of the cursor's call, or else of its nearest caller that has one. */
static int find_cursor(const struct flame *flame)
{
	const struct cursor *cursor = flame->pane.cursor;

	for (const struct call *call = cursor->follows ? cursor->id.call : NULL; call;
	     call = call->parent)
		for (size_t i = 0; i < flame->boxes.count; i++)
			if (flame->pane.rows.items[i]->id.call == call)
				return (int)i;
	return flame->levels > flame->pane.area.height ? end_of_trunk(flame)
						       : widest_child(flame, -1);
}

static const struct box *selected_box(const struct flame *flame)
{
	return &flame->boxes.items[flame->pane.cursor->index];
}

/* Keeps a few levels under the cursor in sight. */
static void scroll_to_cursor(struct flame *flame)
{
	int height = flame->pane.area.height, level = selected_box(flame)->node->depth;

	flame->top_level = MAX(flame->top_level, level + height / 3 + 1 - height);
	flame->top_level = MAX(0, MIN(flame->top_level, MIN(level, flame->levels - height)));
}

static void forget_changes(struct flame *flame)
{
	comparison_deinit(&flame->changes);
	frame_unref(steal(flame->compared));
	frame_unref(steal(flame->baseline));
}

/* The tree has a new frame whenever its stacks have changed. */
static void update_changes(struct flame *flame, struct frame *baseline, int event)
{
	if (flame->compared == flame->calls.frame && flame->baseline == baseline &&
	    flame->event == event)
		return;
	forget_changes(flame);
	if (!baseline)
		return;

	struct comparison comparison = comparison_of_frames(baseline, flame->calls.source);

	comparison_pair_calls(&comparison, event, &flame->changes);
	flame->compared = frame_ref(flame->calls.frame);
	flame->baseline = frame_ref(baseline);
}

static void layout(struct view *view, struct rect area)
{
	struct flame *flame = view->state;
	struct pane *pane = view->active = view->sorted = &flame->pane;

	pane_reset(pane, view, PANE_MAIN);
	flame->figures = rect_take_bottom(&area, area.height >= HEIGHT_FOR_FIGURES);
	flame->legend = rect_take_bottom(&area, area.height >= HEIGHT_FOR_LEGEND);
	pane->area = area;
	flame->boxes.count = 0;
	flame->levels = 0;
	stack_tree_update(&flame->calls, view_stacks(view), TREE_TOP_DOWN, view->filter);
	if (!flame->calls.frame)
		return;

	int event = view_event(view, flame->calls.frame);

	update_changes(flame, (struct frame *)view_baseline(view), event);
	flame->event = event;
	flame->ipc = column_find(flame->calls.frame->events, "ipc");
	place_boxes(flame, view->zoom);
	pane_take_frame(pane, flame->calls.frame, SCOPE_CALL, true);
	if (!flame->boxes.count)
		return;
	pane->cursor->index = find_cursor(flame);
	if (!pane->cursor->follows)
		flame->top_level = selected_box(flame)->node->depth - 1;
	scroll_to_cursor(flame);
}

static struct cell ipc_of(const struct flame *flame, const struct row *row)
{
	return flame->ipc ? column_cell(flame->ipc, flame->calls.frame, row) : (struct cell){ 0 };
}

static bool shows_changes(const struct flame *flame)
{
	return flame->changes.now.total;
}

static struct change change_of(const struct flame *flame, const struct row *row)
{
	return compare_call(&flame->changes, &row->id, flame->event);
}

static enum style colour_of(const struct flame *flame, const struct row *row)
{
	struct cell ipc = ipc_of(flame, row);
	enum event_role kind = call_wait_kind(flame->calls.frame, row);
	unsigned int level = 0;

	if (shows_changes(flame))
		return change_styles[change_shade(change_of(flame, row))];
	if (frame_has_wait_kinds(flame->calls.frame))
		return kind ? STYLE_FLAME_WAIT + (kind - ROLE_OFF_CPU_RUNNABLE)
			    : STYLE_FLAME_NEUTRAL;
	if (state_has_number(ipc.state)) {
		while (level < ARRAY_SIZE(ipc_limits) && ipc.number >= ipc_limits[level])
			level++;
		return STYLE_FLAME_IPC + level;
	}
	if (flame->ipc || !row->id.dso)
		return STYLE_FLAME_NEUTRAL;
	if (row->id.kernel)
		return STYLE_FLAME_KERNEL;
	return STYLE_FLAME +
	       (unsigned int)(hash_bytes(row->id.symbol, strlen(row->id.symbol)) % FLAME_TONES);
}

/* The figure and its mark, to be freed. */
static char *format_ipc(const struct flame *flame, struct cell ipc)
{
	char text[CELL_TEXT_MAX], mark = state_mark(ipc.state);

	cell_format(flame->ipc, ipc, text);
	return xasprintf("%s%.*s", text, mark != ' ', &mark);
}

/* What follows a box's name, to be freed; or NULL. */
static char *figure_of(const struct flame *flame, const struct row *row)
{
	struct cell ipc = ipc_of(flame, row);

	if (!shows_changes(flame))
		return state_has_number(ipc.state) ? format_ipc(flame, ipc) : NULL;

	struct change change = change_of(flame, row);

	return change_shade(change) == SHADE_SAME ? NULL : change_format(change, 0);
}

static void draw_box(const struct flame *flame, const struct box *box)
{
	const struct row *row = box->node->row;
	struct canvas line = canvas_in(flame->pane.area, box->node->depth - flame->top_level);
	bool matches = stack_tree_matches(&flame->calls, row->id.symbol);
	enum style style = matches ? STYLE_MATCH : colour_of(flame, row);
	AUTO_FREE char *figure = figure_of(flame, row);

	canvas_take(&line, box->left);

	struct canvas canvas = canvas_take(&line, box->right - box->left);

	if (box == selected_box(flame))
		style = STYLE_FLAME_SELECTED;
	canvas_put(&canvas, style, matches ? "*" : glyphs->edge);
	if (canvas_room(&canvas) >= LEAST_LABEL_WIDTH &&
	    row_name_draw(&canvas, style, flame->pane.view, &row->id) && figure)
		canvas_printf(&canvas, style, " %s", figure);
	canvas_put(&canvas, style, canvas_room(&canvas) > 1 ? " " : "");
	canvas_repeat(&canvas, style, theme_has_colour() ? " " : glyphs->rule,
		      canvas_room(&canvas));
}

static void draw_ipc_legend(struct canvas *canvas)
{
	if (!theme_has_colour()) {
		canvas_words(canvas, STYLE_LABEL, _("IPC follows each name"));
		return;
	}
	canvas_put(canvas, STYLE_LABEL, "IPC ");
	for (unsigned int level = 0; level < ARRAY_SIZE(ipc_limits); level++)
		canvas_printf(canvas, STYLE_FLAME_IPC + level, " <%g ", ipc_limits[level]);
	canvas_printf(canvas, STYLE_FLAME_IPC + IPC_LEVELS - 1, " >=%g ",
		      ipc_limits[IPC_LEVELS - 2]);
	canvas_printf(canvas, STYLE_FLAME_NEUTRAL, " %s ", _("few samples"));
}

static void draw_wait_legend(struct canvas *canvas)
{
	const char *const labels[WAIT_KINDS] = { _("runnable"), _("disk"), _("lock"), _("sleep") };

	for (unsigned int kind = 0; kind < WAIT_KINDS; kind++)
		canvas_printf(canvas, STYLE_FLAME_WAIT + kind, " %s ", labels[kind]);
}

static void draw_change_legend(struct canvas *canvas)
{
	if (!theme_has_colour())
		canvas_words(canvas, STYLE_LABEL, _("a change beyond the noise follows its name"));
	for (enum change_shade shade = 0; theme_has_colour() && shade < CHANGE_SHADE_COUNT; shade++)
		canvas_printf(canvas, change_styles[shade], " %s ", change_shade_name(shade));
}

static void draw_legend(const struct flame *flame)
{
	struct canvas canvas = canvas_in(flame->legend, 0);
	int below = flame->levels - flame->top_level - flame->pane.area.height;

	if (below > 0) {
		AUTO_FREE char *text = xasprintf(" %s%d ", glyphs->descending, below);
		struct canvas corner = canvas_take_right(&canvas, cells(text));

		canvas_put(&corner, STYLE_STRONG, text);
	}
	canvas_take(&canvas, 1);
	if (flame->calls.search) {
		canvas_printf(&canvas, STYLE_MATCH, _("* matches: %.1f%%"),
			      stack_tree_pct(&flame->calls, flame->calls.matched, flame->event));
		canvas_take(&canvas, 2);
	}
	canvas_printf(&canvas, STYLE_LABEL, "%s ", _("width:"));
	canvas_printf(&canvas, STYLE_PLAIN, "%s  ",
		      flame->calls.frame->events->events.items[flame->event].name);
	if (shows_changes(flame)) {
		draw_change_legend(&canvas);
	} else if (flame->ipc) {
		draw_ipc_legend(&canvas);
	} else if (theme_has_colour() && frame_has_wait_kinds(flame->calls.frame)) {
		draw_wait_legend(&canvas);
	} else if (theme_has_colour()) {
		canvas_printf(&canvas, STYLE_FLAME, " %s ", _("program"));
		canvas_printf(&canvas, STYLE_FLAME_KERNEL, " %s ", _("kernel"));
	}
}

static void put_share(struct buffer *out, const struct flame *flame, const char *heading,
		      const struct row *row)
{
	buffer_printf(out, "  %s %.1f%s", heading, stack_tree_pct(&flame->calls, row, flame->event),
		      row->values[flame->event].state == VALUE_PARTIAL ? "+" : "");
}

static void draw_figures(const struct flame *flame)
{
	const struct view *view = flame->pane.view;
	const struct row *row = selected_box(flame)->node->row;
	struct canvas canvas = canvas_in(flame->figures, 0);
	AUTO_VEC struct buffer figures = { 0 };

	put_share(&figures, flame, "TOTAL%", row->inclusive);
	put_share(&figures, flame, "SHARE%", row);
	if (flame->ipc) {
		AUTO_FREE char *figure = format_ipc(flame, ipc_of(flame, row));

		buffer_printf(&figures, "  %s %s", flame->ipc->heading, figure);
	}
	if (shows_changes(flame)) {
		AUTO_FREE char *change = change_describe(change_of(flame, row));

		buffer_printf(&figures, "  %s", change);
	}
	canvas_take(&canvas, 1);

	struct canvas name = canvas_take(
		&canvas, MAX(LEAST_FOOTER_NAME_WIDTH, canvas_room(&canvas) - cells(figures.items)));

	if (!row_name_draw(&name, STYLE_STRONG, view, &row->id) && row->id.symbol &&
	    flame->figures.height)
		row_name_draw_whole(flame->pane.area,
				    selected_box(flame)->node->depth - flame->top_level, view,
				    &row->id);
	canvas.cell = name.cell;
	canvas_put(&canvas, STYLE_PLAIN, figures.items);
	if (row->id.dso)
		canvas_printf(&canvas, STYLE_DIM, "  %s", row->id.dso);
	if (row->id.call != view->zoom)
		canvas_printf(&canvas, STYLE_DIM, "  %s", _("Enter: zoom"));
	else if (row_names_function(row))
		canvas_printf(&canvas, STYLE_DIM, "  %s", _("Enter: callers"));
}

static void draw(struct view *view)
{
	const struct flame *flame = view->state;

	if (!flame->boxes.count) {
		grid_draw_empty(&flame->pane);
		return;
	}
	vec_foreach (box, &flame->boxes)
		if (box->node->depth >= flame->top_level &&
		    box->node->depth < flame->top_level + flame->pane.area.height)
			draw_box(flame, box);
	draw_legend(flame);
	draw_figures(flame);
}

static int index_after_levels(const struct flame *flame, int index, int levels)
{
	for (int step = 0; step < MIN(abs(levels), flame->levels); step++) {
		int parent = flame->boxes.items[index].parent;

		index = levels > 0 ? widest_child(flame, index) : parent < 0 ? index : parent;
	}
	return index;
}

static int index_beside(const struct flame *flame, int index, int direction)
{
	for (int i = index + direction; i >= 0 && i < (int)flame->boxes.count; i += direction)
		if (flame->boxes.items[i].node->depth == flame->boxes.items[index].node->depth)
			return i;
	return index;
}

static int index_of_next_match(const struct flame *flame, int index)
{
	int count = (int)flame->boxes.count;

	for (int i = index + 1; i < index + count; i++)
		if (stack_tree_matches(&flame->calls, flame->pane.rows.items[i % count]->id.symbol))
			return i % count;
	return index;
}

/* -1 if the mouse is on no box. */
static int index_at(const struct flame *flame, const struct input *input)
{
	struct rect area = flame->pane.area;

	vec_foreach (box, &flame->boxes)
		if (input_is_in(input, area) &&
		    input_is_in(input,
				(struct rect){ area.top + box->node->depth - flame->top_level,
					       area.left + box->left, 1, box->right - box->left }))
			return (int)(box - flame->boxes.items);
	return -1;
}

/* False if that changes nothing. */
static bool zoom_in(struct view *view)
{
	struct pane *pane = view->active;
	const struct call *call = pane->rows.count ? pane_selected(pane)->id.call : NULL;

	if (!call || call == view->zoom)
		return false;
	pane_select(pane, pane->cursor->index);
	view_set_zoom(view, call);
	return true;
}

static bool take_key(struct view *view, const struct input *input)
{
	if (input_is(input, "Enter") || input_is(input, "+"))
		return zoom_in(view);
	if (!view->zoom || (!input_is(input, "Esc") && !input_is(input, "-")))
		return false;
	view_set_zoom(view, input_is(input, "-") ? view->zoom->parent : NULL);
	return true;
}

static bool handle_input(struct view *view, const struct input *input)
{
	struct flame *flame = view->state;
	int index = flame->pane.cursor->index;
	int levels = input_scroll_lines(input, flame->pane.area.height);

	if (!flame->boxes.count)
		return false;
	if (levels)
		index = index_after_levels(flame, index, levels);
	else if (input_is(input, "Left") || input_is(input, "Right"))
		index = index_beside(flame, index, input_is(input, "Left") ? -1 : 1);
	else if (input_is(input, "n"))
		index = index_of_next_match(flame, index);
	else if (!input_is(input, "Click") || (index = index_at(flame, input)) < 0)
		return false;
	else if (index == flame->pane.cursor->index)
		return !zoom_in(view);
	pane_select(&flame->pane, index);
	/* A box must stay under the mouse for a second click. */
	if (!input_is(input, "Click"))
		scroll_to_cursor(flame);
	return false;
}

static void deinit(struct view *view)
{
	struct flame *flame = view->state;

	pane_deinit(&flame->pane);
	forget_changes(flame);
	stack_tree_deinit(&flame->calls);
	vec_free(&flame->boxes);
}

static const struct view_ops ops = {
	.state_size = sizeof(struct flame),
	.is_offered = view_offers_stacks,
	.layout = layout,
	.draw = draw,
	.input = handle_input,
	.take_key = take_key,
	.deinit = deinit,
};

const struct view_type flame_view = { N_("Flame"), PAGE_SAMPLES, SCOPE_CALL, .ops = &ops };
