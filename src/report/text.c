/* The text format: vmstat-style lines for intervals, and a line for each event in totals. */
#include <math.h>
#include <sys/param.h>

#include "base/nls.h"
#include "base/text.h"
#include "base/units.h"
#include "model/advice.h"
#include "model/metric.h"
#include "report/encode.h"
#include "report/text_compare.h"
#include "report/text_table.h"

#define COUNT_WIDTH 18
#define MIN_EVENT_WIDTH 17
#define MAX_EVENT_WIDTH 36
/* A shorter command is mostly its own start. */
#define LEAST_ADVISED_NS (100 * NS_PER_MS)

static void put_heading_if_due(struct report *report, const struct table_layout *layout,
			       bool many_lines)
{
	AUTO_VEC struct buffer heading = { 0 };
	size_t height = report->config.height;

	table_put_heading(&heading, layout);
	if (!many_lines && !strcmp(buffer_text(&heading), buffer_text(&report->heading)) &&
	    (!height || report->lines_since_heading + 2 < height))
		return;
	if (many_lines && report->wrote_any)
		buffer_puts(&report->out, "\n");
	buffer_puts(&report->out, heading.items);
	buffer_clear(&report->heading);
	buffer_puts(&report->heading, heading.items);
	report->lines_since_heading = 0;
}

static void put_date_if_new(struct report *report, const struct frame *frame)
{
	AUTO_FREE char *time = calendar_format(frame->wall_ns);

	if (!strncmp(time, report->date, DATE_LENGTH))
		return;
	snprintf(report->date, sizeof(report->date), "%.*s", DATE_LENGTH, time);
	buffer_printf(&report->out, "%s%s\n", report->wrote_any ? "\n" : "", report->date);
	buffer_clear(&report->heading);
}

void text_write_interval(struct report *report, const struct frame *frame)
{
	const struct row_list *cpus = &report->rows[SCOPE_CPU];
	struct table_layout layout;

	if (report->config.dates && report->config.clock_times && frame->wall_ns)
		put_date_if_new(report, frame);
	/* As in mpstat, the sum heads the CPUs' own table. */
	table_layout_init(&layout, report, frame, cpus->count ? SCOPE_CPU : SCOPE_ALL);
	put_heading_if_due(report, &layout,
			   (report->config.scopes & frame->scopes) != SCOPE_BIT(SCOPE_ALL) ||
				   report->derived);
	table_put_row(&layout, frame_all(frame), "");
	vec_foreach (row, cpus)
		table_put_row(&layout, *row, "");
	table_layout_deinit(&layout);
	text_write_tables(report, frame, SCOPE_CORE);
}

struct total_writer {
	struct buffer *out;
	const struct frame *frame;
	const struct row *all;
	size_t name_width;
};

/* 1,234,567.89 */
static void put_grouped(struct buffer *out, double number, int decimals, size_t width)
{
	AUTO_FREE char *plain = xasprintf("%.*f", decimals, number);
	AUTO_VEC struct buffer grouped = { 0 };
	size_t digits = strspn(plain, "0123456789");

	for (size_t i = 0; plain[i]; i++) {
		if (i && i < digits && (digits - i) % 3 == 0)
			buffer_puts(&grouped, ",");
		buffer_add(&grouped, &plain[i], 1);
	}
	text_put_right(out, buffer_text(&grouped), width);
}

static void put_label(const struct total_writer *writer, char mark, const char *unit,
		      const char *name)
{
	buffer_printf(writer->out, "%c", mark);
	text_put_left(writer->out, unit ? unit : "", 2);
	buffer_puts(writer->out, " ");
	text_put_left(writer->out, name, writer->name_width);
}

static void put_spread(const struct total_writer *writer, const struct spread *spread, double mean)
{
	if (writer->frame->runs > 1 && spread && isfinite(spread->stddev) && mean > 0)
		buffer_printf(writer->out, " +-%5.2f%%", 100 * spread->stddev / mean);
	else if (writer->frame->runs > 1)
		buffer_repeat(writer->out, ' ', 9);
}

static bool put_aside(const struct total_writer *writer, const struct column *column, bool first)
{
	struct cell cell = column_cell(column, writer->frame, writer->all);
	char text[CELL_TEXT_MAX];

	if (!state_has_number(cell.state))
		return false;
	cell_format(column, cell, text);
	buffer_printf(writer->out, first ? " # %6s%c" : "  %s%c", text, state_mark(cell.state));
	text_put_printable(writer->out, column->kind == COLUMN_RATE ? "/s" : column->heading,
			   SIZE_MAX);
	return true;
}

/* The metrics whose numerator the event is, or else its rate. */
static void put_asides(const struct total_writer *writer, int event)
{
	const struct event_list *events = writer->frame->events;
	bool any = false;

	vec_foreach (column, &events->columns)
		if (column_is_event_metric(column) && column->event == event && !column->formula)
			any |= put_aside(writer, column, !any);
	vec_foreach (column, &events->columns)
		if (!any && column->kind == COLUMN_RATE && column->event == event)
			put_aside(writer, column, true);
}

static const char *why_missing(const struct event_info *event, const struct value *value)
{
	if (event->denied)
		return _("<not permitted>");
	return event->unsupported || value->state == VALUE_NOT_SUPPORTED ? _("<not supported>")
									 : _("<not counted>");
}

static void put_event(const struct total_writer *writer, size_t index)
{
	const struct event_info *event = &writer->frame->events->events.items[index];
	const struct value *value = &writer->all->values[index];
	bool is_time = event->unit && !strcmp(event->unit, "ns");
	double shown = is_time ? value->count / (double)NS_PER_MS : value->count;
	AUTO_FREE char *label = xasprintf("%s%s", event->name, event_suffix(event));
	struct buffer *out = writer->out;

	if (!state_has_number(value->state)) {
		text_put_right(out, why_missing(event, value), COUNT_WIDTH);
		put_label(writer, ' ', NULL, label);
		return;
	}

	bool is_small_mean = writer->frame->runs > 1 && shown < 100 && shown != floor(shown);

	put_grouped(out, shown, event->unit || is_small_mean ? 2 : 0, COUNT_WIDTH);
	put_label(writer, state_mark(value->state), is_time ? "ms" : event->unit, label);
	if (writer->all->spread)
		put_spread(writer, &writer->all->spread[index], value->count);
	put_asides(writer, (int)index);
	/* Waits are timed, however few of them have a sample. */
	if (role_is_off_cpu(event->role))
		return;
	if (event->sampled) {
		buffer_puts(out, "  ");
		buffer_printf(out,
			      P_("(%lu sample)", "(%lu samples)", (unsigned long)value->samples),
			      (unsigned long)value->samples);
	} else if (value->running_ns < value->enabled_ns) {
		buffer_printf(out, "  (%.0f%%)", floor(value_running_pct(value)));
	}
}

/* Metrics that belong to no one event. */
static void put_metric_lines(const struct total_writer *writer)
{
	vec_foreach (column, &writer->frame->events->columns) {
		struct cell cell = column_cell(column, writer->frame, writer->all);
		char text[CELL_TEXT_MAX];

		if (!column_is_event_metric(column) || !column->formula ||
		    cell.state == VALUE_ABSENT)
			continue;
		cell_format(column, cell, text);
		text_put_right(writer->out, text, COUNT_WIDTH);
		put_label(writer, state_mark(cell.state), NULL, column->heading);
		put_spread(writer, NULL, 0);
		if (metric_unit(column)) {
			buffer_puts(writer->out, " # ");
			text_put_printable(writer->out, metric_unit(column), SIZE_MAX);
		}
		encode_line_end(writer->out);
	}
}

static void put_duration(const struct total_writer *writer, struct quantity duration,
			 const struct spread *spread, const char *label, const char *key)
{
	if (!state_has_number(duration.state))
		return;
	put_grouped(writer->out, ns_to_seconds(duration.amount), key ? 3 : 6, COUNT_WIDTH);
	put_label(writer, state_mark(duration.state), "s", label);
	put_spread(writer, spread, key ? (double)duration.amount : ns_to_seconds(duration.amount));
	if (key)
		put_aside(writer, column_find(writer->frame->events, key), true);
	encode_line_end(writer->out);
}

/* Those of -g wait and -g vmstat. */
static void put_quantity_lines(const struct total_writer *writer)
{
	const struct event_list *events = writer->frame->events;

	vec_foreach (column, &events->columns) {
		struct cell cell = column_cell(column, writer->frame, writer->all);
		char text[CELL_TEXT_MAX];

		if (!column->needs || events->quantities_are_minor || cell.state == VALUE_ABSENT ||
		    !(column->scopes & SCOPE_BIT(SCOPE_ALL)))
			continue;
		cell_format(column, cell, text);
		text_put_right(writer->out, text, COUNT_WIDTH);
		put_label(writer, state_mark(cell.state), NULL, column->heading);
		put_spread(writer, NULL, 0);
		encode_line_end(writer->out);
	}
}

static void put_advice(struct buffer *out, const struct frame *frame)
{
	AUTO_ADVICE struct advice advice = advice_of(frame, frame_all(frame));
	AUTO_VEC struct buffer line = { 0 }, options = { 0 };
	const char *set = frame->events->set;

	if (!advice.cause)
		return;
	if (advice.lead == LEAD_OFF_CPU)
		buffer_puts(&options, "--off-cpu");
	else if (advice.lead == LEAD_SET && (!set || strcmp(set, advice.name) != 0))
		buffer_printf(&options, "-g %s", advice.name);
	else if (advice.lead == LEAD_SAMPLE)
		buffer_printf(&options, "-S%s%s", advice.name ? " -e " : "",
			      advice.name ? advice.name : "");
	buffer_printf(&line, " %s ", advice.text);
	if (options.count)
		buffer_printf(&line, _("Next: %s"), options.items);
	text_put_printable(out, line.items, SIZE_MAX);
	encode_line_end(out);
	buffer_puts(out, "\n");
}

static void put_figure(const struct total_writer *writer, uint64_t number, const char *label)
{
	put_grouped(writer->out, (double)number, 0, COUNT_WIDTH);
	put_label(writer, ' ', NULL, label);
	encode_line_end(writer->out);
}

static void put_sampling_facts(const struct total_writer *writer, bool with_records)
{
	const struct sampling_facts *facts = &writer->frame->sampling;
	struct sample_losses losses = frame_losses(writer->frame);

	if (facts->ratio_pct > 0) {
		put_grouped(writer->out, facts->ratio_pct, 1, COUNT_WIDTH);
		put_label(writer, ' ', "%", _("of the sampling frequency asked for"));
		encode_line_end(writer->out);
	}
	if (losses.lost)
		put_figure(writer, losses.lost, _("samples lost"));
	if (losses.throttled)
		put_figure(writer, losses.throttled, _("times throttled"));
	if (!with_records)
		return;
	if (facts->records.count)
		buffer_printf(writer->out, "\n %s\n\n", _("Records:"));
	vec_foreach (record, &facts->records)
		put_figure(writer, record->count, record->type);
}

static void put_title(struct report *report, const struct frame *frame)
{
	const char *subject = report->config.subject;
	const struct event_list *events = frame->events;
	AUTO_VEC struct buffer title = { 0 };

	if (frame->runs > 1)
		buffer_printf(&title, _("Mean +- standard deviation of %u runs"), frame->runs);
	else if (frame_is_of_waits(frame))
		buffer_puts(&title, _("Time off the CPU"));
	else if (events->events.count && events->events.items[0].sampled)
		buffer_puts(&title, _("Totals, estimated from samples"));
	else
		buffer_puts(&title, _("Totals"));
	if (subject)
		buffer_printf(&title, ": %s", subject);
	if (report->config.dates && frame->wall_ns) {
		AUTO_FREE char *span =
			calendar_format_range(frame_span(frame).from_ns, frame->wall_ns);

		buffer_printf(&title, ", %s", span);
	}
	buffer_puts(&report->out, "\n ");
	text_put_printable(&report->out, title.items, SIZE_MAX);
	encode_line_end(&report->out);
}

static void put_sums(const struct total_writer *writer)
{
	const struct frame *frame = writer->frame;
	const struct event_list *events = frame->events;
	struct quantity elapsed = { frame->interval_ns,
				    frame->interval_ns ? VALUE_EXACT : VALUE_ABSENT };

	for (size_t i = 0; i < events->events.count; i++) {
		if (writer->all->values[i].state != VALUE_ABSENT &&
		    !events->events.items[i].auxiliary) {
			put_event(writer, i);
			encode_line_end(writer->out);
		}
	}
	put_metric_lines(writer);
	buffer_puts(writer->out, "\n");
	put_duration(writer, elapsed, &frame->interval_spread,
		     frame->sampling.last_ns ? _("sampled") : _("elapsed"), NULL);
	put_duration(writer, writer->all->cpu_time, &frame->cpu_spread, _("on a CPU"),
		     writer->all->capacity.amount ? "busy_pct" : "cpu_pct");
	put_duration(writer, writer->all->sys_time, NULL, _("in the kernel"), "sys_pct");
	put_quantity_lines(writer);
}

void text_write_total(struct report *report, const struct frame *frame)
{
	struct total_writer writer = { &report->out, frame, frame_all(frame), MIN_EVENT_WIDTH };
	const struct event_list *events = frame->events;
	const struct comparison *comparison = report_comparison(report);

	vec_foreach (event, &events->events)
		writer.name_width = MAX(writer.name_width,
					MIN(text_width(event->name) + strlen(event_suffix(event)),
					    MAX_EVENT_WIDTH));

	/* Whoever asks for functions wants those before the sums, but for the change of the whole.
	 */
	bool tables_first =
		!comparison && report->config.fits_screen && report->config.scopes & CODE_SCOPES;

	put_title(report, frame);
	if (tables_first)
		text_write_tables(report, frame, SCOPE_CPU);
	buffer_puts(&report->out, "\n");
	if (comparison)
		text_put_changes(&report->out, comparison);
	else
		put_sums(&writer);
	put_sampling_facts(&writer, !tables_first);
	if (!tables_first)
		text_write_tables(report, frame, SCOPE_CPU);
	if (comparison && report->config.scopes != SCOPE_BIT(SCOPE_ALL))
		text_put_change_legend(&report->out);
	buffer_puts(&report->out, "\n");
	if (report->config.advises && events->events.count && !events->events.items[0].sampled &&
	    frame->interval_ns >= LEAST_ADVISED_NS)
		put_advice(&report->out, frame);
}
