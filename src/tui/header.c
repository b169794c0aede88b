#include "tui/header.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <time.h>

#include "base/calendar.h"
#include "base/nls.h"
#include "base/units.h"
#include "model/stacks.h"
#include "tui/advice_line.h"
#include "tui/cell_style.h"
#include "tui/chart.h"
#include "tui/row_name.h"
#include "tui/timeline_bar.h"

#define LEAST_NAME_WIDTH 8
#define WIDTH_FOR_CLOCK 44
#define SUMMARY_CHART_HEIGHT 4

/* The least heights of screen that have room for each. */
#define HEIGHT_FOR_TITLE 5
#define HEIGHT_FOR_TABS 7
#define HEIGHT_FOR_SUMMARY 9
#define HEIGHT_FOR_LONG_NOTES 20
#define HEIGHT_FOR_BOTH_SUMMARIES 20
#define HEIGHT_FOR_TARGET_ADVICE 20
#define HEIGHT_FOR_CHARTS 36

static void draw_clock(struct canvas *canvas, const struct frame *frame)
{
	time_t seconds = (time_t)(frame->wall_ns / NS_PER_S);
	struct tm local;
	char text[sizeof("  00:00:00")];

	if (frame->wall_ns && localtime_r(&seconds, &local) &&
	    strftime(text, sizeof(text), "  %H:%M:%S", &local)) {
		struct canvas corner = canvas_take_right(canvas, cells(text));

		canvas_put(&corner, STYLE_STRONG, text);
	}
}

/* With the date, for a file or a range. False if it is not known, or has no room. */
static bool draw_period(struct canvas *canvas, const struct view *view)
{
	const struct feeds *feeds = &view->context->feeds;
	const struct frame *frame = view_frame(view);
	struct time_range span = frame ? frame_span(frame) : feeds->range;

	if (frame ? !frame->wall_ns : !feeds_can_seek(feeds))
		return false;
	if (view_can(view, SOURCE_LIVE) && frame != feeds->marked)
		return false;

	AUTO_FREE char *text = span.from_ns < span.to_ns
				       ? calendar_format_range(span.from_ns, span.to_ns)
				       : calendar_format(span.to_ns);

	if (cells(text) + 2 > canvas_room(canvas))
		return false;

	struct canvas corner = canvas_take_right(canvas, cells(text) + 2);

	return canvas_printf(&corner, STYLE_STRONG, "  %s", text);
}

/* Keeps room at the right for a label and its value, if they leave some for the rest. */
static void draw_setting(struct canvas *canvas, const char *label, const char *value)
{
	int width = cells(label) + cells(value) + 3;

	if (width > canvas_room(canvas))
		return;

	struct canvas field = canvas_take_right(canvas, width);

	canvas_printf(&field, STYLE_LABEL, "  %s ", label);
	canvas_put(&field, STYLE_STRONG, value);
}

static void draw_machine(struct canvas *canvas, const char *target, const struct machine *machine)
{
	const char *const names[] = { target, machine->host };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (names[i] && canvas_room(canvas) >= LEAST_NAME_WIDTH) {
			canvas_put(canvas, STYLE_PLAIN, "  ");
			canvas_words(canvas, STYLE_STRONG, names[i]);
		}
	}
	if (machine->cpus.count && canvas_put(canvas, STYLE_PLAIN, "  "))
		canvas_printf(canvas, STYLE_PLAIN, P_("%zu CPU", "%zu CPUs", machine->cpus.count),
			      machine->cpus.count);
	if (machine->cpu_model && canvas_put(canvas, STYLE_PLAIN, "  "))
		canvas_words(canvas, STYLE_DIM, machine->cpu_model);
}

static void draw_title(const struct view *view, struct rect area)
{
	const struct view_context *context = view->context;
	const struct frame *frame =
		view_frame(view) ? view_frame(view) : feeds_main_frame(&context->feeds);
	struct canvas canvas = canvas_in(area, 0);
	char delay[CELL_TEXT_MAX];
	double seconds = ns_to_seconds(context->preferences.delay_ns);

	canvas_put(&canvas, STYLE_TITLE, " pmtop");

	bool has_period = draw_period(&canvas, view);

	if (!frame)
		return;
	snprintf(delay, sizeof(delay), context->preferences.delay_ns % NS_PER_S ? "%gs" : "%.1fs",
		 seconds);
	if (!has_period && canvas_room(&canvas) > WIDTH_FOR_CLOCK)
		draw_clock(&canvas, frame);
	if (view_can(view, SOURCE_LIVE))
		draw_setting(&canvas, _("every"), delay);
	if (view_can(view, SOURCE_SELECTS_EVENTS) && !view_shows_samples(view))
		draw_setting(&canvas, _("events:"),
			     frame->events->set ? frame->events->set : _("custom"));
	draw_machine(&canvas, context->setup.target, frame->machine);
}

static void draw_count(struct canvas *canvas, const char *label, uint64_t count)
{
	if (count)
		canvas_printf(canvas, STYLE_BAD, "  %s %" PRIu64, label, count);
}

static void draw_sampling(struct rect area, const struct frame *frame)
{
	struct canvas canvas = canvas_in(area, 0);
	struct sample_losses losses = frame_losses(frame);
	AUTO_VEC struct buffer names = { 0 };
	double samples = -1;

	if (frame_is_of_waits(frame)) {
		canvas_printf(&canvas, STYLE_STRONG, " %s", _("Time off the CPU"));
		draw_count(&canvas, _("lost"), losses.lost);
		return;
	}
	for (size_t i = 0; i < frame->events->events.count; i++) {
		const struct event_info *event = &frame->events->events.items[i];

		if (!event->sampled || event->unsupported)
			continue;
		buffer_join(&names, ", ", event->name);
		if (samples < 0)
			samples = (double)frame_all(frame)->values[i].samples;
	}

	struct canvas field = canvas_take(&canvas, canvas_room(&canvas) / 2);

	canvas_printf(&field, STYLE_LABEL, " %s ", _("Sampling"));
	canvas_text(&field, STYLE_STRONG, buffer_text(&names));
	canvas.cell = field.cell;
	draw_count(&canvas, _("lost"), losses.lost);
	draw_count(&canvas, _("throttled"), losses.throttled);
	if (samples >= 0 && frame_gives_rates(frame) && canvas_put(&canvas, STYLE_PLAIN, "  "))
		canvas_printf(&canvas, STYLE_PLAIN, _("%.0f samples/s"),
			      samples / ns_to_seconds(frame->interval_ns));
	if (frame->sampling.frequency_hz && canvas_put(&canvas, STYLE_PLAIN, "  "))
		canvas_printf(&canvas, STYLE_DIM, _("(%.0f Hz for each busy CPU)"),
			      (double)frame->sampling.frequency_hz);
}

/* The target's waiting, memory and I/O, as far as the summary above does not show them. */
static void list_memory_columns(const struct header *header, const struct view *view,
				struct column_list *out)
{
	const struct frame *frame = view_frame(view);
	AUTO_VEC struct column_list counted = { 0 }, summary = { 0 };

	chart_list_summary(view, header->summary, &summary);
	if (frame)
		layout_from_keys(
			frame, SCOPE_ALL,
			"cpu_pressure_pct,memory_pressure_pct,io_pressure_pct,runnable,"
			"free_bytes,cache_bytes,swap_bytes,swap_in_rate,swap_out_rate,"
			"rss_bytes,read_rate,write_rate,throttled_pct,iowait_pct,steal_pct,blocked",
			&counted);
	vec_foreach (column, &counted)
		if (!layout_has(&summary, *column) &&
		    column_cell(*column, frame, frame_all(frame)).state != VALUE_ABSENT)
			vec_push(out, *column);
}

void header_list_memory(const struct header *header, const struct view *view,
			struct column_list *out)
{
	if (header->memory.height)
		list_memory_columns(header, view, out);
}

static bool has_memory_line(const struct header *header, const struct view *view)
{
	AUTO_VEC struct column_list columns = { 0 };

	list_memory_columns(header, view, &columns);
	return columns.count;
}

static void draw_memory(const struct header *header, const struct view *view)
{
	const struct frame *frame = view_frame(view);
	struct canvas canvas = canvas_in(header->memory, 0);
	AUTO_VEC struct column_list columns = { 0 };

	header_list_memory(header, view, &columns);
	canvas_take(&canvas, 1);
	vec_foreach (column, &columns) {
		if (!cell_draw_labelled(
			    &canvas, *column,
			    cell_style(*column, frame, frame_all(frame), view_baseline(view))))
			break;
		canvas_take(&canvas, 1);
	}
}

/* Notes that were read on their own page no longer take room from the tables. */
struct note_summary {
	const char *first_unread;
	size_t unread, read;
};

static struct note_summary summarize_notes(const struct view *view)
{
	const struct frame *frame = view_frame(view);
	const struct note_list *lists[] = { frame ? &frame->notes : NULL, &view->context->notes };
	struct note_summary summary = { .first_unread = "" };

	for (size_t i = !frame; i < ARRAY_SIZE(lists); i++) {
		vec_foreach (note, lists[i]) {
			if (notes_contain(&view->context->read_notes, note))
				summary.read++;
			else if (!summary.unread++)
				summary.first_unread = note->text;
		}
	}
	return summary;
}

static struct rect note_text_area(struct rect area)
{
	return (struct rect){ area.top, area.left + 1, area.height, area.width - 1 };
}

/* The lines that the first unread note needs. */
static int note_height(const struct view *view)
{
	struct rect unseen = { .width = screen_area().width };

	return draw_paragraph(note_text_area(unseen), 0, STYLE_PLAIN,
			      summarize_notes(view).first_unread);
}

static void draw_notes(const struct view *view, struct rect lines)
{
	struct note_summary notes = summarize_notes(view);
	const char *text = notes.first_unread;
	struct rect area = note_text_area(lines);
	bool more = notes.unread > 1 || note_height(view) > area.height;

	for (int line = 0; line < area.height; line++) {
		struct canvas canvas = canvas_in(area, line);

		if (more && line == area.height - 1) {
			struct canvas corner = canvas_take_right(&canvas, cells(_("more")) + 3);

			canvas_put(&corner, STYLE_STRONG, " ! ");
			canvas_put(&corner, STYLE_LABEL, _("more"));
		}
		text = canvas_words(&canvas, STYLE_WARNING, text);
	}
}

PRINTF_LIKE(3, 4)
static void draw_badge(struct canvas *canvas, enum style style, const char *format, ...)
{
	AUTO_FREE char *text = EXPAND_FORMAT(format);

	if (cells(text) + 3 > canvas_room(canvas))
		return;

	struct canvas field = canvas_take_right(canvas, cells(text) + 3);

	canvas_take(&field, 1);
	canvas_printf(&field, style, " %s ", text);
}

/* NULL for one interval. */
static const char *name_of_sum(const struct feeds *feeds, const struct frame *frame)
{
	if (feeds_can_seek(feeds) || frame == feeds->marked)
		return range_is_set(feeds->anchor) ? _("MARKING") : _("RANGE");
	return frame->kind == FRAME_TOTAL ? _("TOTAL") : NULL;
}

/* A badge for each mode that changes which time or which rows are shown. */
static void draw_badges(const struct view *view, struct canvas *canvas)
{
	const struct timeline *timeline = view->context->feeds.shown;
	const struct frame *newest = history_newest(&timeline->history);
	size_t notes_read = summarize_notes(view).read;
	const struct frame *frame = view_frame(view);
	const char *sum = frame ? name_of_sum(&view->context->feeds, frame) : NULL;

	if (sum && frame->interval_ns)
		draw_badge(canvas, STYLE_BADGE, "%s %.1fs", sum, ns_to_seconds(frame->interval_ns));
	else if (sum)
		draw_badge(canvas, STYLE_BADGE, "%s", sum);
	if (view->context->feeds.is_playing)
		draw_badge(canvas, STYLE_BADGE, "%s", _("PLAYING"));
	if (timeline->frozen && view_can(view, SOURCE_LIVE))
		draw_badge(canvas, STYLE_BADGE, "%s -%.1fs", _("FROZEN"),
			   ns_to_seconds(newest->time_ns - timeline->frozen->time_ns));
	if (timeline->baseline)
		draw_badge(canvas, STYLE_BADGE, "%s", _("CHANGE"));
	if (view->filter)
		draw_badge(canvas, STYLE_SELECTED, "/%s", view->filter);
	if (view->context->user)
		draw_badge(canvas, STYLE_SELECTED, "%s %s", _("user"), view->context->user);
	if (notes_read)
		draw_badge(canvas, STYLE_WARNING, "! %zu", notes_read);
}

static void draw_crumb(struct canvas *canvas, const struct view *view, const struct identity *id)
{
	if (id->scope == SCOPE_ALL)
		return;

	AUTO_FREE char *label = identity_label(id);
	struct canvas field = canvas_take(canvas, canvas_room(canvas) / 2);

	canvas_put(&field, STYLE_PLAIN, " ");
	if (id->symbol) {
		struct canvas name = canvas_take(&field, canvas_room(&field) - 3);

		row_name_draw(&name, STYLE_TITLE, view, id);
		field.cell = name.cell;
	} else {
		canvas_text(&field, STYLE_TITLE, label);
	}
	canvas_printf(&field, STYLE_DIM, " %s ", glyphs->crumb);
	canvas->cell = field.cell;
}

/* Draws the line, and returns the type whose tab covers the cell. */
const struct view_type *header_tab_at(const struct header *header, const struct view *view,
				      int cell)
{
	const struct view_type *const *type = view_types, *found = NULL;
	struct canvas canvas = canvas_in(header->tabs, 0);
	int needed = cells(view_title(view, view->query.type)) + 2;

	draw_badges(view, &canvas);
	draw_crumb(&canvas, view, &view->query.focus);
	draw_crumb(&canvas, view, &view->query.subject);
	for (; *type != view->query.type; type++)
		needed += view_offers(view, *type) ? cells(view_title(view, *type)) + 2 : 0;
	/* The tabs begin with the present one if it would not fit otherwise. */
	for (type = needed > canvas_room(&canvas) ? type : view_types; *type; type++) {
		bool is_present = *type == view->query.type;
		int left = canvas.cell;

		if (!is_present && !view_offers(view, *type))
			continue;
		if (!canvas_printf(&canvas, is_present ? STYLE_TAB : STYLE_LABEL, " %s ",
				   view_title(view, *type)))
			break;
		if (cell >= left && cell < canvas.cell)
			found = *type;
	}
	return found;
}

static bool has_advice(const struct view *view)
{
	AUTO_ADVICE struct advice advice = target_advice(view);

	return advice.cause;
}

struct header header_layout(const struct view *view, struct rect *area)
{
	const struct feeds *feeds = &view->context->feeds;
	int height = screen_area().height;
	bool is_roomy = height >= HEIGHT_FOR_SUMMARY, is_live = view_can(view, SOURCE_LIVE);
	struct header header = { .title = rect_take_top(area, height >= HEIGHT_FOR_TITLE) };

	if (view_shows_samples(view)) {
		/* The counters' total is of another time than the samples', so it is left out. */
		bool counts = is_live && feeds->demands[FEED_MAIN].scopes && !feeds->shows_totals;

		header.summary = rect_take_top(area, counts && height >= HEIGHT_FOR_BOTH_SUMMARIES);
		header.sampling = rect_take_top(area, is_roomy);
	} else if (is_roomy && !view->query.type->ops->hides_summary &&
		   view_page(view) != PAGE_DETAIL) {
		header.summary =
			rect_take_top(area, height >= HEIGHT_FOR_CHARTS ? SUMMARY_CHART_HEIGHT : 1);
		header.memory = rect_take_top(area, height >= HEIGHT_FOR_BOTH_SUMMARIES &&
							    has_memory_line(&header, view));
	}
	header.notes = rect_take_top(
		area, MIN(is_roomy + (height >= HEIGHT_FOR_LONG_NOTES), note_height(view)));
	header.timeline = rect_take_top(area, timeline_bar_height(view));
	/* Without advice it is a gap, or the end of a long note, so that the tables stay put. */
	if (header.notes.height > 1 && height < HEIGHT_FOR_CHARTS)
		header.advice = rect_take_bottom(&header.notes, has_advice(view));
	else
		header.advice = rect_take_top(area, height >= HEIGHT_FOR_TARGET_ADVICE);
	header.tabs = rect_take_top(area, height >= HEIGHT_FOR_TABS);
	return header;
}

void header_draw(const struct header *header, const struct view *view)
{
	draw_title(view, header->title);
	chart_summary(view, header->summary);
	if (header->sampling.height && view_frame(view))
		draw_sampling(header->sampling, view_frame(view));
	draw_memory(header, view);
	target_advice_draw(canvas_in(header->advice, 0), view);
	draw_notes(view, header->notes);
	timeline_bar_draw(view, header->timeline);
	header_tab_at(header, view, -1);
}
