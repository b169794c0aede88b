/* The text format's table for each scope, and how much of it a terminal gets. */
#include <math.h>
#include <sys/param.h>

#include "base/nls.h"
#include "base/symbol_text.h"
#include "base/text.h"
#include "base/units.h"
#include "model/annotation.h"
#include "report/encode.h"
#include "report/text_table.h"

/* Around the tables of a total, or of an interval: the title, the sums, notes and the prompt. */
#define TOTAL_LINES 8
#define INTERVAL_LINES 4
/* What a comparison adds to a total: the baseline, headings and the legend. */
#define COMPARISON_LINES 4
/* Around a table's rows: a gap, its title and heading, and what it left out. */
#define TABLE_LINES 4
#define MIN_ROWS 10

/* These need their context, and so get a second screen. */
#define LONG_SCOPES (SCOPE_BIT(SCOPE_CALL) | ANNOTATION_SCOPES)

/* CPUs go by number, so the first are not the ones that matter. */
static size_t max_rows(const struct report *report, const struct frame *frame, enum scope scope)
{
	const struct report_config *config = &report->config;
	size_t screens = SCOPE_BIT(scope) & LONG_SCOPES ? 2 : 1;
	size_t around = frame->kind == FRAME_INTERVAL
				? INTERVAL_LINES
				: TOTAL_LINES + frame->events->events.count +
					  (report_comparison(report) ? COMPARISON_LINES : 0);
	size_t tables = (size_t)__builtin_popcount(
		config->scopes &
		~(SCOPE_BIT(SCOPE_ALL) | SCOPE_BIT(SCOPE_ANNOTATED) | SCOPE_BIT(SCOPE_LINE)));

	if (!config->fits_screen || config->selection.top || SCOPE_BIT(scope) & CPU_SCOPES)
		return SIZE_MAX;
	return MAX(excess(excess(screens * config->height, around) / tables, TABLE_LINES),
		   screens * MIN_ROWS);
}

static void put_line(struct report *report, const char *text)
{
	buffer_puts(&report->out, " ");
	text_put_printable(&report->out, text, SIZE_MAX);
	encode_line_end(&report->out);
}

static void put_left_out(struct report *report, size_t count)
{
	AUTO_FREE char *text = xasprintf(
		P_("%zu more row is left out; a pipe or -o FILE gets all, and --top N that many",
		   "%zu more rows are left out; a pipe or -o FILE gets all, and --top N that many",
		   count),
		count);

	if (count)
		put_line(report, text);
}

static double figure(const struct frame *frame, const struct row *row, const char *key)
{
	const struct column *column = column_find(frame->events, key);
	struct cell cell = column ? column_cell(column, frame, row) : (struct cell){ 0 };

	return state_has_number(cell.state) ? cell.number : 0;
}

/* NULL for a table that needs none. */
static char *title_of(const struct report *report, const struct frame *frame, enum scope scope)
{
	const struct report_config *config = &report->config;
	const struct row_list *whole = &frame->rows[SCOPE_ANNOTATED];
	AUTO_VEC struct buffer name = { 0 };

	if (!(SCOPE_BIT(scope) & (NEIGHBOUR_SCOPES | ANNOTATION_SCOPES)))
		return NULL;
	symbol_put_fitted(&name, config->function.symbol,
			  config->fits_screen ? config->width / 2 : SIZE_MAX);
	if (config->function.address)
		buffer_printf(&name, "@%s", config->function.address);
	if (scope == SCOPE_CALLER)
		return xasprintf(_("Callers of %s:"), name.items);
	if (scope == SCOPE_CALLEE)
		return xasprintf(_("Called by %s:"), name.items);
	if (!whole->count)
		return NULL;
	return xasprintf(_("Shares of %s (%s), which has %.1f%% of all:"), name.items,
			 whole->items[0]->id.dso ? whole->items[0]->id.dso : UNKNOWN_NAME,
			 figure(frame, whole->items[0], "share_pct"));
}

static void begin_table(struct table_layout *layout, struct report *report,
			const struct frame *frame, enum scope scope)
{
	AUTO_FREE char *title = title_of(report, frame, scope);

	table_layout_init(layout, report, frame, scope);
	buffer_puts(&report->out, "\n");
	if (title)
		put_line(report, title);
	table_put_heading(&report->out, layout);
}

/* Turns the branches of the row above into those of this one. */
static void put_branches(struct buffer *text, const struct branch *branch)
{
	size_t indent = branch->depth ? (size_t)(branch->depth - 1) * strlen("|- ") : 0;

	for (size_t i = 0; i < text->count; i++)
		if (text->items[i] != '|')
			text->items[i] = ' ';
	if (text->count) {
		text->count = indent;
		text->items[indent] = '\0';
	}
	if (branch->depth)
		buffer_puts(text, branch->is_last ? "`- " : "|- ");
}

/* Every wait has a long stack of functions that only call others. They are sorted last. */
static size_t count_waiters(const struct report *report, const struct frame *frame)
{
	const struct row_list *rows = &report->rows[SCOPE_SYMBOL];
	size_t count = rows->count;

	if (report->config.fits_screen && report_has_default_rows(&report->config) &&
	    frame_is_of_waits(frame))
		while (count > 1 && !row_has_own_waits(frame, rows->items[count - 1]))
			count--;
	return count;
}

static void write_table(struct report *report, const struct frame *frame, enum scope scope)
{
	const struct row_list *rows = &report->rows[scope];
	size_t limit = max_rows(report, frame, scope);
	/* Saying that one row is left out would take its line. */
	size_t shown = rows->count - 1 <= limit ? rows->count : limit;
	AUTO_VEC struct buffer branches = { 0 };
	struct table_layout layout;

	if (scope == SCOPE_SYMBOL)
		shown = MIN(shown, count_waiters(report, frame));
	begin_table(&layout, report, frame, scope);
	for (size_t i = 0; i < shown; i++) {
		if (report->branches[scope].count)
			put_branches(&branches, &report->branches[scope].items[i]);
		table_put_row(&layout, rows->items[i], buffer_text(&branches));
	}
	put_left_out(report, rows->count - shown);
	table_layout_deinit(&layout);
}

static void write_tree(struct report *report, const struct frame *frame)
{
	struct table_layout layout;

	begin_table(&layout, report, report->derived, SCOPE_CALL);

	struct tree_cut cut = text_write_tree(&layout, max_rows(report, frame, SCOPE_CALL));
	AUTO_FREE char *small = xasprintf(
		_("Calls under %g%% are left out; a pipe or -o FILE gets all"), cut.under_pct);

	if (cut.under_pct > 0)
		put_line(report, small);
	put_left_out(report, cut.others);
	table_layout_deinit(&layout);
}

static bool is_hot(const struct frame *frame, const struct row *row, double min_pct)
{
	return fmax(figure(frame, row, "share_pct"), figure(frame, row, "total_pct")) >= min_pct;
}

/* A sample often lands on the instruction after the slow one, so that one is kept too. */
static void choose_hot(const struct frame *frame, const struct row_list *listing, double min_pct,
		       struct row_list *out)
{
	out->count = 0;
	for (size_t i = 0; i < listing->count; i++) {
		const struct row *next = i + 1 < listing->count ? listing->items[i + 1] : NULL;

		if (is_hot(frame, listing->items[i], min_pct) ||
		    (next && next->id.scope == SCOPE_INSTRUCTION && is_hot(frame, next, min_pct)))
			vec_push(out, listing->items[i]);
	}
}

/* Of rows that are all alike, the first are better than none. */
static void fit_listing(const struct frame *frame, const struct row_list *listing, size_t limit,
			struct row_list *out)
{
	static const double limits[] = { 0, 0.01, 0.2, 0.5, 1, 1.5, 2, 3, 4, 5, 7, 10, 15, 25 };

	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		choose_hot(frame, listing, limits[i], out);
		if (i && !out->count) {
			choose_hot(frame, listing, limits[i - 1], out);
			break;
		}
		if (out->count <= limit)
			break;
	}
	out->count = MIN(out->count, limit);
}

static void write_listing(struct report *report, const struct frame *frame)
{
	AUTO_VEC struct row_list listing = { 0 }, shown = { 0 };
	struct table_layout layout;
	name_t file = NULL;

	annotation_order(frame, &listing);
	fit_listing(frame, &listing, max_rows(report, frame, SCOPE_INSTRUCTION), &shown);
	begin_table(&layout, report, frame, SCOPE_INSTRUCTION);
	layout.is_listing = true;
	vec_foreach (row, &shown) {
		if ((*row)->id.file != file) {
			file = (*row)->id.file;
			put_line(report, file ? file : _("Without a line of source:"));
		}
		table_put_row(&layout, *row, "");
	}
	put_left_out(report, listing.count - shown.count);
	table_layout_deinit(&layout);
}

void text_write_tables(struct report *report, const struct frame *frame, enum scope first)
{
	bool is_listing = report_has_default_rows(&report->config);

	for (enum scope scope = first; scope < SCOPE_COUNT; scope++) {
		if (!report->rows[scope].count || scope == SCOPE_ANNOTATED ||
		    (is_listing && scope == SCOPE_LINE))
			continue;
		if (is_listing && scope == SCOPE_INSTRUCTION)
			write_listing(report, frame);
		else if (scope == SCOPE_CALL)
			write_tree(report, frame);
		else
			write_table(report, frame, scope);
	}
}
