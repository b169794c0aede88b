/*
 * The calls that are wide enough to see are drawn here, for viewers that run no script. All of them
 * are also stored as JSON, from which flame_script.h draws and searches.
 */
#include "report/flame.h"

#include <math.h>
#include <sys/param.h>

#include "base/nls.h"
#include "base/symbol_text.h"
#include "base/text.h"
#include "base/units.h"
#include "model/hybrid.h"
#include "model/metric.h"
#include "model/pairing.h"
#include "model/stacks.h"
#include "report/encode.h"
#include "report/flame_script.h"

/* In pixels. */
#define IMAGE_WIDTH 1200
#define HEADER_HEIGHT 76
#define ROW_HEIGHT 17
#define MIN_BOX_WIDTH 0.5
#define MIN_LABELLED_WIDTH 24

#define LABEL_CELLS 60
#define GREY 0xd0d0d0
#define KERNEL_COLOUR 0x9cc3e6

/* Red, yellow, green and blue, from one step of IPC upwards. */
#define IPC_STEP 0.5
static const uint32_t ipc_colours[] = { 0xee6a5b, 0xf7e08b, 0x9fdca8, 0x7db4e6 };

static const uint32_t change_colours[CHANGE_SHADE_COUNT] = {
	[SHADE_LESS] = 0x6fa8e0,	 [SHADE_PERHAPS_LESS] = 0xc9def3, [SHADE_SAME] = GREY,
	[SHADE_PERHAPS_MORE] = 0xf8cfc8, [SHADE_MORE] = 0xee6a5b,
};

static const struct {
	uint32_t colour;
	const char *label;
} wait_kinds[ROLE_COUNT] = {
	[ROLE_OFF_CPU_RUNNABLE] = { 0xf7d774, N_("runnable") },
	[ROLE_OFF_CPU_DISK] = { 0x9fdca8, N_("disk") },
	[ROLE_OFF_CPU_LOCK] = { 0xee8a7b, N_("lock") },
	[ROLE_OFF_CPU_SLEEP] = { 0x7db4e6, N_("sleep") },
};

struct box {
	const struct row *row;
	unsigned int depth;
	double start, weight;
};

struct graph {
	const struct frame *frame;
	const struct column *ipc; /* NULL unless it gives the colours */
	struct comparison calls;  /* empty unless the change from a baseline gives them */
	int event;
	VEC(struct box) boxes; /* depth first; the first is the whole */
};

int flame_event(const struct frame *frame, const struct flame_options *options)
{
	const struct column *share = column_find(frame->events, "share_pct");
	int named = options->event ? event_list_find(frame->events, options->event) : NO_ID;

	return named == NO_ID && share ? share->event : named;
}

bool flame_includes(const struct flame_options *options, const struct call *call)
{
	while (options->root && call && call != options->root)
		call = call->parent;
	return call || !options->root;
}

/* Siblings go by name, so that two graphs of one program look alike. */
static void place_boxes(struct graph *graph, struct frame *tree,
			const struct flame_options *options)
{
	AUTO_VEC struct row_list rows = { 0 };
	AUTO_VEC VEC(double) next_start = { 0 }; /* by depth */
	double whole = 0;

	call_tree_order(&(struct selection){ .sort = "symbol" }, tree, 0, &rows);
	vec_push(&graph->boxes, (struct box){ .row = frame_all(tree) });
	vec_push(&next_start, 0);
	vec_foreach (row, &rows) {
		const struct call *call = (*row)->id.call;
		double weight = metric_weight(tree, (*row)->inclusive, graph->event).number;

		if (weight <= 0 || !flame_includes(options, call))
			continue;

		unsigned int level =
			(call ? call->depth : 0) - (options->root ? options->root->depth : 0);
		double start = next_start.items[level];

		vec_push(&graph->boxes,
			 (struct box){ *row, level + !options->root, start, weight });
		next_start.items[level] += weight;
		next_start.count = level + 1;
		vec_push(&next_start, start);
		whole = next_start.items[0];
	}
	graph->boxes.items[0].weight = whole;
	if (options->root || whole <= 0)
		vec_remove(&graph->boxes, 0);
}

static const char *name_of(const struct row *row)
{
	if (row->id.scope == SCOPE_ALL)
		return "all";
	return row->id.kind ? row_kind_name(row->id.kind) : row->id.symbol;
}

static uint32_t blend(uint32_t from, uint32_t to, double part)
{
	uint32_t colour = 0;

	part = fmax(0, fmin(1, part));
	for (unsigned int shift = 0; shift < 24; shift += 8)
		colour |= (uint32_t)lround((from >> shift & 0xff) * (1 - part) +
					   (to >> shift & 0xff) * part)
			  << shift;
	return colour;
}

static uint32_t colour_of_ipc(double ipc)
{
	double position = fmax(0, ipc / IPC_STEP - 1);
	size_t below = MIN(round_to_u64(floor(position)), ARRAY_SIZE(ipc_colours) - 2);

	return blend(ipc_colours[below], ipc_colours[below + 1], position - (double)below);
}

static struct cell ipc_of(const struct graph *graph, const struct row *row)
{
	return graph->ipc ? column_cell(graph->ipc, graph->frame, row) : (struct cell){ 0 };
}

static struct change change_of(const struct graph *graph, const struct row *row)
{
	return compare_call(&graph->calls, &row->id, graph->event);
}

static uint32_t colour_of(const struct graph *graph, const struct row *row)
{
	struct cell ipc = ipc_of(graph, row);
	const char *name = name_of(row);
	enum event_role kind = call_wait_kind(graph->frame, row);

	if (graph->calls.now.total)
		return change_colours[change_shade(change_of(graph, row))];
	if (frame_has_wait_kinds(graph->frame))
		return kind ? wait_kinds[kind].colour : GREY;
	if (graph->ipc)
		return state_has_number(ipc.state) ? colour_of_ipc(ipc.number) : GREY;
	if (!row->id.dso)
		return GREY;

	double shade = (double)(hash_bytes(name, strlen(name)) % 64) / 64;

	return row->id.kernel ? blend(KERNEL_COLOUR, 0xc4e0ee, shade)
			      : blend(0xf59a5e, 0xf7d774, shade);
}

/* As an element's content. XML has no way at all to write most control characters. */
static void put_xml(struct buffer *out, const char *text)
{
	while (*text) {
		uint32_t character = text_next(&text);

		if (character == '&')
			buffer_puts(out, "&amp;");
		else if (character == '<')
			buffer_puts(out, "&lt;");
		else if (character == '>')
			buffer_puts(out, "&gt;");
		else if (text_is_control(character) || character == 0xfffe || character == 0xffff)
			text_put_utf8(out, REPLACEMENT_CHARACTER);
		else
			text_put_utf8(out, character);
	}
}

static void put_text(struct buffer *out, const char *attributes, const char *text)
{
	buffer_printf(out, "<text %s>", attributes);
	put_xml(out, text);
	buffer_puts(out, "</text>");
}

static void put_origin(struct buffer *out, const struct row *row)
{
	if (row->id.dso)
		buffer_printf(out, " (%s%s)", row->id.dso, row->id.inlined ? ", inlined" : "");
}

static void put_figures(struct buffer *out, const struct graph *graph, const struct box *box)
{
	const struct row *sums = row_with_callees(box->row);
	unsigned long samples = hybrid_sum(graph->frame->events, sums, graph->event, NO_ID).samples;
	struct cell ipc = ipc_of(graph, box->row);

	buffer_printf(out, "%.2f%%, ", 100 * box->weight / graph->boxes.items[0].weight);
	if (role_is_off_cpu(graph->frame->events->events.items[graph->event].role))
		buffer_printf(out, "%.3f ms", box->weight / (double)NS_PER_MS);
	else
		buffer_printf(out, P_("%lu sample", "%lu samples", samples), samples);
	if (state_has_number(ipc.state))
		buffer_printf(out, ", %s %.2f", graph->ipc->heading, ipc.number);
	if (!graph->calls.now.total)
		return;

	AUTO_FREE char *change = change_describe(change_of(graph, box->row));

	buffer_printf(out, ", %s", change);
}

static double pixels_of(const struct graph *graph, const struct box *box)
{
	return IMAGE_WIDTH * box->weight / graph->boxes.items[0].weight;
}

/* An inner svg element clips its label. */
static void put_box(struct buffer *out, const struct graph *graph, const struct box *box)
{
	double whole = graph->boxes.items[0].weight;
	AUTO_VEC struct buffer details = { 0 }, label = { 0 };

	buffer_puts(&details, name_of(box->row));
	put_origin(&details, box->row);
	buffer_puts(&details, ": ");
	put_figures(&details, graph, box);
	buffer_printf(out, "<svg x=\"%.3f%%\" y=\"%u\" width=\"%.3f%%\" height=\"%d\"><title>",
		      100 * box->start / whole, HEADER_HEIGHT + box->depth * ROW_HEIGHT,
		      100 * box->weight / whole, ROW_HEIGHT);
	put_xml(out, details.items);
	buffer_printf(out, "</title><rect width=\"100%%\" height=\"100%%\" fill=\"#%06x\"/>",
		      colour_of(graph, box->row));
	if (pixels_of(graph, box) >= MIN_LABELLED_WIDTH) {
		symbol_put_fitted(&label, name_of(box->row), LABEL_CELLS);
		put_text(out, "x=\"3\" y=\"12\"", buffer_text(&label));
	}
	buffer_puts(out, "</svg>\n");
}

/* The function's index among the [name, label, origin] of names, which gains it if it is new. */
static size_t function_index(struct frame *seen, struct buffer *names, const struct row *row)
{
	struct identity id = identity_of(SCOPE_SYMBOL);
	CLEANUP(name_unref) name_t name = name_new(name_of(row));
	AUTO_VEC struct buffer label = { 0 }, origin = { 0 };

	id.symbol = name;
	id.dso = row->id.dso;
	id.inlined = row->id.inlined;
	id.call_id = (int)seen->rows[SCOPE_SYMBOL].count;

	int index = frame_row(seen, &id)->id.call_id;

	if (index != id.call_id)
		return (size_t)index;
	symbol_put_fitted(&label, name, LABEL_CELLS);
	put_origin(&origin, row);
	buffer_join(names, ",", "[");
	encode_json_string(names, name);
	buffer_puts(names, ",");
	encode_json_string(names, buffer_text(&label));
	buffer_puts(names, ",");
	encode_json_string(names, buffer_text(&origin));
	buffer_puts(names, "]");
	return (size_t)index;
}

static void put_data(struct buffer *out, const struct graph *graph)
{
	CLEANUP(frame_unref)
	struct frame *seen = frame_create(graph->frame->machine, graph->frame->events);
	AUTO_VEC struct buffer names = { 0 }, calls = { 0 }, figures = { 0 }, words = { 0 };

	vec_foreach (box, &graph->boxes) {
		buffer_clear(&figures);
		put_figures(&figures, graph, box);
		buffer_join(&calls, ",", "[");
		buffer_printf(&calls, "%u,%zu,%.15g,%.15g,\"#%06x\",", box->depth,
			      function_index(seen, &names, box->row), box->start, box->weight,
			      colour_of(graph, box->row));
		encode_json_string(&calls, figures.items);
		buffer_puts(&calls, "]");
	}
	encode_json_string(&words, _("Search"));
	buffer_puts(&words, ",");
	encode_json_string(&words, _("Click a call to zoom, and press Esc to see all."));
	buffer_printf(out,
		      "<metadata id=\"data\">{\"top\":%d,\"row\":%d,\"minBox\":%g,\"minLabel\":%d,"
		      "\"words\":[",
		      HEADER_HEIGHT, ROW_HEIGHT, MIN_BOX_WIDTH, MIN_LABELLED_WIDTH);
	put_xml(out, words.items);
	buffer_puts(out, "],\"names\":[");
	put_xml(out, buffer_text(&names));
	buffer_puts(out, "],\"calls\":[");
	put_xml(out, buffer_text(&calls));
	buffer_puts(out, "]}</metadata>\n");
}

static void put_swatch(struct buffer *out, uint32_t colour, const char *label)
{
	buffer_printf(out, "  <tspan fill=\"#%06x\">\xe2\x96\x88</tspan> ", colour);
	put_xml(out, label);
}

static void put_legend(struct buffer *out, const struct graph *graph)
{
	AUTO_FREE char *width =
		xasprintf(_("Width: %s"), graph->frame->events->events.items[graph->event].name);

	buffer_puts(out, "<text x=\"6\" y=\"44\">");
	put_xml(out, width);
	if (graph->calls.now.total) {
		for (enum change_shade shade = 0; shade < CHANGE_SHADE_COUNT; shade++)
			put_swatch(out, change_colours[shade], change_shade_name(shade));
	} else if (graph->ipc) {
		buffer_puts(out, "   ");
		put_xml(out, graph->ipc->heading);
		put_swatch(out, colour_of_ipc(0.5), "0.5");
		put_swatch(out, colour_of_ipc(1), "1");
		put_swatch(out, colour_of_ipc(1.5), "1.5");
		put_swatch(out, colour_of_ipc(2), "2");
		put_swatch(out, GREY, _("too few samples"));
	} else if (frame_has_wait_kinds(graph->frame)) {
		for (enum event_role kind = ROLE_OFF_CPU_RUNNABLE; kind <= ROLE_OFF_CPU_SLEEP;
		     kind++)
			put_swatch(out, wait_kinds[kind].colour, _(wait_kinds[kind].label));
	} else {
		put_swatch(out, KERNEL_COLOUR, _("kernel"));
	}
	buffer_puts(out, "</text>\n");
}

static void put_image(struct buffer *out, const struct graph *graph, const char *title)
{
	unsigned int depth = 0;

	vec_foreach (box, &graph->boxes)
		if (pixels_of(graph, box) >= MIN_BOX_WIDTH)
			depth = MAX(depth, box->depth);
	buffer_printf(out,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\""
		      " font-family=\"monospace\" font-size=\"12\">\n"
		      "<style>text { white-space: pre } #calls rect { stroke: white }"
		      " #calls { cursor: pointer }</style>\n"
		      "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
		      IMAGE_WIDTH, HEADER_HEIGHT + (depth + 2) * ROW_HEIGHT);
	put_text(out, "x=\"6\" y=\"22\" font-size=\"16\" font-weight=\"bold\"", title);
	put_text(out, "id=\"details\" x=\"6\" y=\"66\"",
		 graph->boxes.count ? "" : _("There are no samples."));
	if (graph->boxes.count) {
		put_legend(out, graph);
		buffer_puts(out, "<g id=\"calls\">\n");
		vec_foreach (box, &graph->boxes)
			if (pixels_of(graph, box) >= MIN_BOX_WIDTH)
				put_box(out, graph, box);
		buffer_puts(out, "</g>\n");
		put_data(out, graph);
		buffer_printf(out, "<script><![CDATA[\n%s]]></script>\n", flame_script);
	}
	buffer_puts(out, "</svg>\n");
}

void flame_write(struct buffer *out, const struct frame *frame, const struct flame_options *options)
{
	CLEANUP(frame_unref) struct frame *tree = frame_call_tree(frame, TREE_TOP_DOWN, 0);
	struct graph graph = { .frame = tree,
			       .ipc = column_find(frame->events, "ipc"),
			       .event = flame_event(frame, options) };

	if (!state_has_number(ipc_of(&graph, frame_all(tree)).state))
		graph.ipc = NULL;
	if (options->comparison)
		comparison_pair_calls(options->comparison, graph.event, &graph.calls);
	if (graph.event != NO_ID)
		place_boxes(&graph, tree, options);
	put_image(out, &graph, options->title ? options->title : "pmtop");
	comparison_deinit(&graph.calls);
	vec_free(&graph.boxes);
}
