/*
 * perf prints when an interval ended, but not when it began. That is the end of the one before,
 * unless lines were taken out: then the span between the two is a multiple of the usual one.
 */
#include "file/stat/series.h"

#include <math.h>

#include "base/units.h"

/* A span under this many times a length has no room for a second interval. */
#define SPAN_SLACK 1.5
/* Times that perf prints for the same stretch agree within this. */
#define TIME_TOLERANCE 0.03
/* A last interval under this share of the one before was ended early. */
#define SHORT_SHARE 0.9
/* "CPUs utilized" has three decimals. */
#define METRIC_ROUNDING 0.0005
/* A summary is scaled as a whole, and so only comes near the sum of scaled intervals. */
#define SUMMARY_TOLERANCE 0.02
#define SCALED_SUMMARY_TOLERANCE 0.25

struct error *series_rewind(struct log_series *series)
{
	series->time = -1;
	TRY(stat_reader_rewind(&series->reader));
	return stat_reader_next(&series->reader, &series->next);
}

void series_deinit(struct log_series *series)
{
	stat_reader_deinit(&series->reader);
	block_deinit(&series->next);
	name_set(&series->first_event, NULL);
}

static bool is_near(double a, double b)
{
	return fabs(a - b) <= TIME_TOLERANCE * fmax(a, b);
}

static double seconds_enabled(const struct stat_line *line)
{
	if (is_clock_event(line->event))
		return line->count.value / (double)NS_PER_S;
	return line->running_pct == 100 ? fmax(line->run_ns, 0) / (double)NS_PER_S : 0;
}

static struct log_extent extent_of(const struct block *block, double seconds)
{
	struct log_extent extent = { .seconds = seconds };

	vec_foreach (line, &block->lines)
		extent.enabled = fmax(extent.enabled, seconds_enabled(line));
	return extent;
}

/* What the block's own lines show its length, or the delay of -I, to be at least. */
static double least_length(const struct block *block)
{
	double least = 0;

	vec_foreach (line, &block->lines) {
		double enabled = seconds_enabled(line);

		if (line->aggr_id)
			least = fmax(least, enabled / fmax(line->cpus, 1));
		if (line->cpus_utilized > 0)
			least = fmax(least, enabled / (line->cpus_utilized + METRIC_ROUNDING));
		if (strcmp(line->event, "duration_time") == 0)
			least = fmax(least, line->count.value / (double)NS_PER_S);
	}
	return least;
}

/* Counters on CPUs are enabled all the time, and so measure it. 0 if these are not such. */
static double measured_length(const struct block *block, struct log_extent usual)
{
	double cpus = usual.seconds > 0 ? usual.enabled / usual.seconds : 0;

	return cpus > 0 && is_near(cpus, round(cpus)) ? extent_of(block, 0).enabled / round(cpus)
						      : 0;
}

/* Whether the CPUs that perf says were utilized would have filled a much shorter time. */
static bool is_shorter_than_span(const struct block *block)
{
	vec_foreach (line, &block->lines)
		if (line->cpus_utilized > METRIC_ROUNDING && seconds_enabled(line) > 0 &&
		    block->span > SPAN_SLACK * seconds_enabled(line) /
					  (line->cpus_utilized - METRIC_ROUNDING))
			return true;
	return false;
}

/* 0 if it cannot be told. A last interval may be of any length, and so is no measure of another. */
static double length_of(const struct block *block, struct log_extent usual, bool usual_is_whole)
{
	double span = block->span, delay = usual.seconds;

	if (block->is_marked || span <= SPAN_SLACK * fmax(delay, least_length(block)))
		return span;

	double measured = measured_length(block, usual);

	if (measured > 0 && is_near(measured, span))
		return span;
	if (measured > 0 && is_near(measured, usual.seconds))
		return measured;
	if (!usual_is_whole)
		return is_shorter_than_span(block) ? 0 : span;
	/* No number of whole intervals makes up this span, so perf was only late. */
	if (!block->starts_report && block->is_continued &&
	    !is_near(span, round(span / delay) * delay))
		return span;
	return 0;
}

static void add_event(struct event_sum *sum, const struct block *block, name_t event)
{
	vec_foreach (line, &block->lines) {
		if (line->event != event || line->repeat)
			continue;
		sum->count += line->count.value;
		if (line->count.decimals)
			sum->rounding += (is_clock_event(event) ? (double)NS_PER_MS : 1) / 2 /
					 pow(10, (double)line->count.decimals);
	}
}

/* The first interval is judged by the second, and each other one by those before it. */
static void start_report(struct log_series *series, const struct block *block)
{
	const struct block *next = &series->next;

	series->time = 0;
	series->lines = block->is_continued ? next->lines.count : 0;
	series->usual = block->is_continued ? extent_of(next, next->time - block->time)
					    : (struct log_extent){ 0 };
	series->lacks_some = false;
	name_set(&series->first_event, block->lines.items[0].event);
	series->sum = (struct event_sum){ 0 };
}

static void follow_interval(struct log_series *series, struct block *block)
{
	if (block->starts_report)
		start_report(series, block);
	block->span = block->time - series->time;
	/* perf leaves out threads that counted nothing, and nothing else. */
	block->lacks_lines = block->lines.count < series->lines &&
			     aggr_id_scope(block->lines.items[0].aggr_id) != SCOPE_THREAD;

	bool usual_is_whole =
		!block->starts_report || (block->is_continued && series->next.is_continued);
	double length = block->starts_report && block->lacks_lines
				? 0
				: length_of(block, series->usual, usual_is_whole);

	block->lacks_length = length <= 0;
	block->elapsed = (struct stat_elapsed){ block->lacks_length ? block->span : length, -1 };
	block->is_short = !block->starts_report && !block->is_continued &&
			  block->elapsed.seconds < SHORT_SHARE * series->usual.seconds;
	if (!block->lacks_length)
		series->usual = extent_of(block, length);
	series->time = block->is_continued ? block->time : -1;
	series->lines = block->lines.count;
	series->lacks_some |= length != block->span || block->lacks_lines;
	add_event(&series->sum, block, series->first_event);
}

/* Only -x labels what --summary adds. Otherwise it shows by matching the intervals before it. */
static bool is_summary(const struct log_series *series, const struct block *last)
{
	const struct block *block = &series->next;

	if (!block->lines.count || block->time >= 0 || block->is_marked)
		return false;

	const struct stat_line *first = &block->lines.items[0];
	double tolerance = first->running_pct < 100 ? SCALED_SUMMARY_TOLERANCE : SUMMARY_TOLERANCE;
	struct event_sum whole = { .rounding = series->sum.rounding };

	if (first->summary || first->event != last->lines.items[0].event)
		return first->summary;
	add_event(&whole, block, series->first_event);

	double surplus = whole.count - series->sum.count;

	return fabs(surplus) <= tolerance * series->sum.count + whole.rounding ||
	       (series->lacks_some && surplus > 0);
}

struct error *series_next(struct log_series *series, struct block *out)
{
	block_deinit(out);
	*out = series->next;
	series->next = (struct block){ .time = -1 };
	if (block_is_empty(out))
		return NULL;
	TRY(stat_reader_next(&series->reader, &series->next));
	out->starts_report = series->time < 0;
	if (out->time < 0)
		return NULL;
	follow_interval(series, out);
	return is_summary(series, out) ? stat_reader_next(&series->reader, &series->next) : NULL;
}
