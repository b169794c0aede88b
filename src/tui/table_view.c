/* The views that are a table of one scope, and the overview, which has CPUs above tasks. */
#include <sys/param.h>

#include "base/nls.h"
#include "tui/grid.h"
#include "tui/heatmap.h"
#include "tui/tree_pane.h"

/* The least height of screen that has room for a line under the selected tile. */
#define HEIGHT_FOR_TILE_FIGURES 9
#define LEAST_TABLE_HEIGHT 2

struct tables {
	struct pane panes[PANE_COUNT];
};

static struct pane *pane_of(const struct view *view, enum pane_role role)
{
	return &((struct tables *)view->state)->panes[role];
}

/* Whether rows by core, socket or node would say more than the CPUs' or the machine's. */
static bool divides_machine(const struct machine *machine, enum scope scope)
{
	const struct cpu_info *first = machine->cpus.items;

	vec_foreach (cpu, &machine->cpus) {
		if (scope == SCOPE_CORE && cpu != first && cpu->core != NO_ID &&
		    cpu->core == first->core && cpu->socket == first->socket)
			return true;
		if ((scope == SCOPE_SOCKET && cpu->socket != first->socket) ||
		    (scope == SCOPE_NODE && cpu->node != first->node))
			return true;
	}
	return false;
}

static bool is_offered(const struct view *view, const struct view_type *type)
{
	const struct feeds *feeds = &view->context->feeds;
	const struct frame *frame = feeds_main_frame(feeds);
	const struct frame *total = timeline_total(&feeds->timelines[FEED_MAIN]);
	enum scope scope = view_query_scope(&view->query, type);
	bool is_live = view_can(view, SOURCE_LIVE);

	if (type == &other_profile_view)
		return view_offers_waits(view);
	if (type_needs_stacks(type))
		return view_offers_stacks(view, type);
	if (type->page != PAGE_COUNTERS)
		return scope != SCOPE_ALL;
	if (!is_live && total && !total->rows[scope].count &&
	    !(type == &overview_view && total->rows[SCOPE_CPU].count))
		return false;
	if (!(SCOPE_BIT(scope) & CPU_SCOPES) || view->context->setup.scopes & SCOPE_BIT(scope))
		return true;
	if (!frame || (is_live && !frame_all(frame)->capacity.amount))
		return false;
	return scope == SCOPE_CPU || divides_machine(frame->machine, scope);
}

/* Takes what the CPUs need from the top of the area, but no more than most lines. */
static void layout_cpus(struct view *view, struct rect *area, int most)
{
	struct pane *pane = pane_of(view, PANE_CPUS);
	int lines = (int)pane->rows.count;
	bool crowded = lines + 1 + pane->has_advice > most && view->query.type == &overview_view;

	if (pane->scope == SCOPE_CPU && lines &&
	    (view->heatmap == HEATMAP_ALWAYS || (view->heatmap == HEATMAP_IF_NEEDED && crowded))) {
		pane->has_advice = screen_area().height >= HEIGHT_FOR_TILE_FIGURES;
		lines = heatmap_layout(pane, area->width, most - 1 - pane->has_advice);
	}
	lines += 1 + pane->has_advice;
	pane->area = rect_take_top(area, most == area->height ? most : MIN(most, lines));
}

static void layout_overview(struct view *view, struct rect *area)
{
	const struct frame *frame = view_frame(view);
	struct pane *cpus = pane_of(view, PANE_CPUS);
	bool has_tasks = view_can(view, SOURCE_LIVE) ||
			 (frame && frame->scopes & SCOPE_BIT(view->query.tasks));
	int half = area->height / 2 + (area->height > 2 * LEAST_TABLE_HEIGHT);

	if (area->height < 2 * LEAST_TABLE_HEIGHT && has_tasks)
		return;
	pane_fill(cpus, SCOPE_CPU, false);
	if (cpus->rows.count)
		layout_cpus(view, area, has_tasks ? half : area->height);
}

static void layout(struct view *view, struct rect area)
{
	struct pane *rows = pane_of(view, PANE_MAIN), *cpus = pane_of(view, PANE_CPUS);
	enum scope scope = view_query_scope(&view->query, view->query.type);

	for (enum pane_role role = 0; role < PANE_COUNT; role++) {
		pane_reset(pane_of(view, role), view, role);
		pane_of(view, role)->has_advice =
			screen_area().height >= HEIGHT_FOR_ADVICE && view_page(view) != PAGE_DETAIL;
	}
	if (view->query.type == &overview_view)
		layout_overview(view, &area);
	if (SCOPE_BIT(scope) & CPU_SCOPES) {
		pane_fill(cpus, scope, true);
		layout_cpus(view, &area, area.height);
	} else {
		pane_fill(rows, scope, true);
		rows->area = area;
	}
	for (enum pane_role role = 0; role < PANE_COUNT; role++) {
		if (!pane_is_heatmap(pane_of(view, role)))
			grid_layout(pane_of(view, role));
		pane_restore_cursor(pane_of(view, role));
	}
	if (!view->active || !view->active->area.height)
		view->active = rows->area.height || !cpus->area.height ? rows : cpus;
	view->sorted = rows->frame ? rows : cpus;
}

static void draw(struct view *view)
{
	struct pane *cpus = pane_of(view, PANE_CPUS);

	if (pane_is_heatmap(cpus))
		heatmap_draw(cpus);
	else
		grid_draw(cpus);
	grid_draw(pane_of(view, PANE_MAIN));
}

/* Up from the first task leads into the CPUs, and Down from the last CPU leads back. */
static void move_cursor(struct view *view, const struct input *input)
{
	struct pane *pane = view->active;
	struct pane *rows = pane_of(view, PANE_MAIN), *cpus = pane_of(view, PANE_CPUS);
	int lines = input_scroll_lines(input, pane_capacity(pane));
	int index = pane_is_heatmap(pane) ? heatmap_index_after(pane, input, lines)
					  : (pane->rows.count ? pane->cursor->index : 0) + lines;

	if (lines == -1 && index < 0 && pane == rows && cpus->rows.count)
		pane_select(view->active = cpus, (int)cpus->rows.count);
	else if (lines == 1 && index >= (int)pane->rows.count && pane == cpus && rows->area.height)
		pane_select(view->active = rows, 0);
	else if (lines || pane_is_heatmap(pane))
		pane_select(pane, index);
}

static bool is_for_tree(const struct pane *pane, const struct input *input)
{
	return pane->branches.count && !input_scroll_lines(input, 1);
}

static bool handle_input(struct view *view, const struct input *input)
{
	struct pane *pointed = NULL;

	for (enum pane_role role = 0; role < PANE_COUNT; role++)
		if (input_is_in(input, pane_of(view, role)->area))
			pointed = pane_of(view, role);
	if (input_is(input, "m")) {
		view->heatmap =
			pane_is_heatmap(pane_of(view, PANE_CPUS)) ? HEATMAP_NEVER : HEATMAP_ALWAYS;
		view->is_laid_out = false;
	} else if (is_for_tree(pointed ? pointed : view->active, input)) {
		return tree_pane_input(view->active = pointed ? pointed : view->active, input);
	} else if (!input_is(input, "Click")) {
		view->active = pointed ? pointed : view->active;
		move_cursor(view, input);
	} else if (pointed) {
		return pane_click(pointed, input,
				  pane_is_heatmap(pointed) ? heatmap_index_at(pointed, input)
							   : grid_index_at(pointed, input->line));
	}
	return false;
}

static void deinit(struct view *view)
{
	for (enum pane_role role = 0; role < PANE_COUNT; role++)
		pane_deinit(pane_of(view, role));
}

static const struct view_ops ops = {
	.state_size = sizeof(struct tables),
	.is_offered = is_offered,
	.layout = layout,
	.draw = draw,
	.input = handle_input,
	.deinit = deinit,
};

const struct view_type overview_view = { N_("Overview"), PAGE_COUNTERS, SCOPE_OF_TASKS,
					 &ops,		 "overview",	SCOPE_BIT(SCOPE_CPU) };
const struct view_type tasks_view = { NULL, PAGE_COUNTERS, SCOPE_OF_TASKS, &ops, .name = "tasks" };
const struct view_type cpus_view = { N_("CPUs"), PAGE_COUNTERS, SCOPE_CPU, &ops, .name = "cpus" };
const struct view_type cores_view = { N_("Cores"), PAGE_COUNTERS, SCOPE_CORE, &ops,
				      .name = "cores" };
const struct view_type sockets_view = { N_("Sockets"), PAGE_COUNTERS, SCOPE_SOCKET, &ops,
					.name = "sockets" };
const struct view_type nodes_view = { N_("Nodes"), PAGE_COUNTERS, SCOPE_NODE, &ops,
				      .name = "nodes" };
const struct view_type members_view = { NULL, PAGE_MEMBERS, SCOPE_OF_TASKS, .ops = &ops };
/* A tab alone: asking for it changes between Functions and Waiting. */
const struct view_type other_profile_view = { NULL, PAGE_SAMPLES, SCOPE_ALL, .ops = &ops };
const struct view_type symbols_view = { NULL, PAGE_SAMPLES, SCOPE_SYMBOL, .ops = &ops };
const struct view_type objects_view = { N_("Objects"), PAGE_SAMPLES, SCOPE_DSO, .ops = &ops };
const struct view_type sampled_tasks_view = { NULL, PAGE_SAMPLES, SCOPE_OF_TASKS, .ops = &ops };
const struct view_type callers_view = { N_("Callers"), PAGE_FUNCTION, SCOPE_CALLER, .ops = &ops };
const struct view_type callees_view = { N_("Callees"), PAGE_FUNCTION, SCOPE_CALLEE, .ops = &ops };
const struct view_type threads_view = { N_("Threads"), PAGE_DETAIL, SCOPE_THREAD, .ops = &ops };
