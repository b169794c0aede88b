#include "tui/heatmap.h"

#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/nls.h"
#include "base/units.h"
#include "tui/chart.h"
#include "tui/figure.h"
#include "tui/pane.h"
#include "tui/place.h"

#define LABEL_MAX 32
#define CPU_NUMBER_WIDTH 4
#define NUMBER_SPOT_WIDTH 6 /* a figure and its mark */

static const int spot_widths[] = { NUMBER_SPOT_WIDTH, 3, 2, 1 };

static int cache_of(const struct machine *machine, const struct row *row)
{
	const struct cpu_info *cpu = machine_find_cpu(machine, row->id.cpu);

	return cpu ? cpu->cache : NO_ID;
}

static bool same_section(const struct row *a, const struct row *b)
{
	return a->id.socket == b->id.socket && a->id.core_type == b->id.core_type;
}

static int compare_places(const void *first, const void *second, void *machine)
{
	const struct row *a = *(struct row *const *)first, *b = *(struct row *const *)second;
	int caches = ORDER(cache_of(machine, a), cache_of(machine, b));

	if (a->id.socket != b->id.socket)
		return ORDER(a->id.socket, b->id.socket);
	/* Backwards, so that P comes before E, and A78 before A55. */
	if (a->id.core_type != b->id.core_type)
		return strcmp(b->id.core_type ? b->id.core_type : "",
			      a->id.core_type ? a->id.core_type : "");
	return caches ? caches : ORDER(a->id.cpu, b->id.cpu);
}

/* How many rows from this one on share its cache. */
static int group_size(const struct pane *pane, size_t first)
{
	const struct machine *machine = pane->frame->machine;
	struct row *const *rows = pane->rows.items;
	size_t end = first + 1;

	while (end < pane->rows.count && same_section(rows[first], rows[end]) &&
	       cache_of(machine, rows[first]) == cache_of(machine, rows[end]))
		end++;
	return (int)(end - first);
}

/* The socket, if there are several, and the core type. */
static void label_section(const struct pane *pane, const struct row *row, char out[LABEL_MAX])
{
	int length = 0;

	if (pane->rows.items[0]->id.socket != pane->rows.items[pane->rows.count - 1]->id.socket)
		length = snprintf(out, LABEL_MAX, "S%d ", row->id.socket);
	snprintf(out + length, (size_t)(LABEL_MAX - length), "%s",
		 row->id.core_type ? row->id.core_type : "");
}

/* A group that is too long for a line is cut into equal parts. */
static int place_spots(struct pane *pane, int width)
{
	int room = MAX(1, (width - pane->label_width) / pane->spot_width);
	struct spot next = { .line = -1 };

	pane->spots.count = 0;
	for (size_t first = 0; first < pane->rows.count; first = pane->spots.count) {
		int size = group_size(pane, first), part = howmany(size, howmany(size, room));
		bool fits = first && next.left + 1 + size * pane->spot_width <= width &&
			    same_section(pane->rows.items[first - 1], pane->rows.items[first]);

		next.left++;
		for (int i = 0; i < size; i++, next.left += pane->spot_width) {
			if (!fits && i % part == 0)
				next = (struct spot){ next.line + 1, pane->label_width };
			vec_push(&pane->spots, next);
		}
	}
	return next.line + 1;
}

int heatmap_arrange(struct pane *pane, int width, int lines)
{
	int needed = 0, section_width = 0;

	qsort_r(pane->rows.items, pane->rows.count, sizeof(struct row *), compare_places,
		pane->frame->machine);
	vec_foreach (row, &pane->rows) {
		char label[LABEL_MAX];

		label_section(pane, *row, label);
		section_width = MAX(section_width, cells(label));
	}
	pane->label_width = section_width + CPU_NUMBER_WIDTH + 1;
	for (size_t i = 0; i < ARRAY_SIZE(spot_widths) && (!i || needed > lines); i++) {
		pane->spot_width = spot_widths[i];
		needed = place_spots(pane, width);
	}
	return needed;
}

/* The metric that sorts, if CPUs have it; else their first. */
static const struct column *mapped_column(const struct ui *ui, const struct pane *pane)
{
	const char *sort = ui_place(ui)->sort;
	const struct column *column = sort ? column_find(pane->frame->events, sort) : NULL;

	if (column && column->kind != COLUMN_IDENTITY && column->scopes & SCOPE_BIT(SCOPE_CPU) &&
	    strcmp(column->key, "cpu_pct") != 0)
		return column;
	vec_foreach (shown, &pane->columns)
		if ((*shown)->kind != COLUMN_IDENTITY)
			return *shown;
	return pane->sort;
}

struct scale {
	const struct column *column;
	double full;
};

static struct scale scale_of(const struct ui *ui, const struct pane *pane)
{
	struct scale scale = { .column = mapped_column(ui, pane) };

	if (!strcmp(scale.column->key, "busy_pct"))
		scale.full = 100;
	vec_foreach (row, &pane->rows) {
		struct cell cell = column_cell(scale.column, pane->frame, *row);

		if (state_has_number(cell.state))
			scale.full = fmax(scale.full, cell.number);
	}
	return scale;
}

static unsigned int heat_of(const struct scale *scale, int level)
{
	return (unsigned int)(scale->column->sense == SENSE_LOW_IS_BAD ? HEAT_LEVELS - 1 - level
								       : level);
}

static void draw_legend(const struct pane *pane, const struct scale *scale)
{
	struct pen pen = pen_in(pane->area, 0);
	size_t shown = 0;
	char top[CELL_TEXT_MAX];

	cell_format(scale->column, (struct cell){ VALUE_EXACT, scale->full, "" }, top);
	pen_printf(&pen, STYLE_HEADING, " %s ", _("CPUs"));
	pen_printf(&pen, STYLE_HEADING, "%s ", scale->column->heading);
	pen_whole(&pen, STYLE_HEADING, " 0 ");
	for (int level = 0; level < HEAT_LEVELS; level++)
		pen_whole(&pen, STYLE_HEAT + heat_of(scale, level), glyphs->rising[level]);
	pen_printf(&pen, STYLE_HEADING, " %s ", top);
	vec_foreach (spot, &pane->spots)
		shown += spot->line >= pane->cursor->top &&
			 spot->line < pane->cursor->top + pane_capacity(pane);
	if (shown < pane->spots.count)
		pen_printf(&pen, STYLE_HEADING, " %zu/%zu", shown, pane->spots.count);
	pen_fill(&pen, STYLE_HEADING);
}

static void draw_spot(struct ui *ui, struct pen pen, const struct pane *pane, const struct row *row,
		      const struct scale *scale)
{
	struct cell cell = column_cell(scale->column, pane->frame, row);
	struct figure figure = figure_of(scale->column, pane->frame, row, ui_track(ui)->baseline);
	int level = chart_level(cell.number, scale->full, HEAT_LEVELS);
	int width = pane->spot_width - (pane->spot_width > 2);

	if (!state_has_number(cell.state)) {
		pen_right(&pen, STYLE_DIM, width, "-");
	} else if (pane->spot_width == NUMBER_SPOT_WIDTH && cells(figure.text) <= width) {
		pen_right(&pen, STYLE_HEAT_TILE + heat_of(scale, level), width, figure.text);
		pen.selected = false;
		pen_printf(&pen, STYLE_WARNING, "%c", figure.mark);
	} else {
		/* A full block would hide the cursor's colour. */
		pen_repeat(&pen, STYLE_HEAT + heat_of(scale, level),
			   pen.selected ? glyphs->track : glyphs->rising[level], width);
	}
}

static void draw_label(struct pen pen, const struct pane *pane, const struct row *row)
{
	char label[LABEL_MAX], number[CELL_TEXT_MAX];

	pen = pen_take(&pen, pane->label_width - 1);
	label_section(pane, row, label);
	pen_text(&pen, STYLE_LABEL, label);
	snprintf(number, sizeof(number), "%d", row->id.cpu);
	pen_right(&pen, STYLE_DIM, pen_room(&pen), number);
}

/* A spot has room for one figure at most, so the selected CPU's follow the map. */
static void draw_selected(struct ui *ui, const struct pane *pane)
{
	const struct row *row = pane_selected(pane);
	int lines = pane->spots.items[pane->spots.count - 1].line + 1;
	struct pen pen = pen_in(pane->area, 1 + MIN(lines, pane_capacity(pane)));
	AUTO_FREE char *label = identity_label(&row->id);

	pen_printf(&pen, STYLE_STRONG, " %s %s  ", glyphs->branch, label);
	vec_foreach (column, &pane->columns)
		if ((*column)->kind != COLUMN_IDENTITY &&
		    figure_draw_labelled(
			    &pen, *column,
			    figure_of(*column, pane->frame, row, ui_track(ui)->baseline)))
			pen_whole(&pen, STYLE_PLAIN, " ");
}

void heatmap_draw(struct ui *ui, const struct pane *pane)
{
	struct scale scale = scale_of(ui, pane);
	struct rect map = pane->area;
	bool active = pane == ui_pane(ui);

	draw_legend(pane, &scale);
	rect_take_top(&map, 1);
	map.height = MIN(map.height, pane_capacity(pane));
	for (size_t i = 0; i < pane->rows.count; i++) {
		struct spot spot = pane->spots.items[i];
		struct pen pen = pen_in(map, spot.line - pane->cursor->top);

		if (!pen_room(&pen))
			continue;
		if (spot.left == pane->label_width)
			draw_label(pen, pane, pane->rows.items[i]);
		pen_take(&pen, spot.left);
		pen.selected = active && (int)i == pane->cursor->index;
		draw_spot(ui, pen, pane, pane->rows.items[i], &scale);
	}
	if (active && pane->advises && pane->area.height > 2)
		draw_selected(ui, pane);
}

int heatmap_index_at(const struct pane *pane, int line, int cell)
{
	int nearest = -1;

	for (size_t i = 0; i < pane->spots.count; i++)
		if (pane->spots.items[i].line == line &&
		    (nearest < 0 || pane->spots.items[i].left <= cell))
			nearest = (int)i;
	return nearest;
}
